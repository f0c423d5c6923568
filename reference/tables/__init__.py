"""Users' tables, read by fixed rules. What the rules leave open is refused, and never guessed.

`reader` and `text` make a Table (`cells`), `columns` makes numbers and labels of it, and from those
come `pools` and `lists`.
"""
