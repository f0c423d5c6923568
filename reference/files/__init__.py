"""Our own files: `traces` and `cases`. `formats` says what each JSON file may hold.

Every file, a user's table too, is read through `disk` and written through `writing`.
"""
