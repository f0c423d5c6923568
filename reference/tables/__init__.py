"""Users' tables, read by fixed rules. What the rules leave open is refused, and never guessed.

`reader` makes a Table (`cells`), with `delimited` and `header` for text. `columns` makes numbers
and labels of it. From those come `features` and `pools`, `probabilities`, and `picks`.
"""
