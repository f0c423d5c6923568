"""The fixed cases, as JSON, and the script that made them.

The files are what counts: numpy's random streams may change between versions.
"""
