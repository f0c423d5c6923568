"""Files, in two halves: users' tables in `tables`, and our own `traces` and `cases` beside it.

`formats` says what the JSON files may hold. Both halves read through `disk`, and write through
`writing`.
"""
