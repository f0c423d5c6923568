"""Users' tables, as people save them, and the pools and problems that they hold.

In order: `reader` makes a Table (`cells`), with `delimited` for the layout of text, `gaps` for its
blank rows and `foreign` for other formats; `columns` makes numbers and labels of it; `features`
doubts those numbers; `pools` makes a pool of them; `problems` puts the files together. `picks`
reads a list of picks.
"""
