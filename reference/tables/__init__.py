"""Users' tables, read by fixed rules. What the rules leave open is refused, and never guessed.

`reader` makes a Table (`cells`), with `delimited` for text. `columns` makes numbers and labels of
it, `features` and `pools` a pool, and `picks` a list of picks. `problems` puts the files together.
"""
