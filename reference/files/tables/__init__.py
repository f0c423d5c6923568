"""Users' tables, as people save them, and the pools and problems that they hold.

In order: `reader` makes a Table (`cells`), with `delimited` for the layout of text; `columns` makes
numbers and labels of it; `pools` makes a pool of those; `problems` puts the files together.
"""
