"""The judge. It restates the rules, and never calls `active` for them.

Start at `replay.validate`. For each stage it calls on `picks` and `fits`, and at the end on
`final`. These take their formulas from `rules` and `optima`, and answer with a `verdict`.
`picks` gets its scores from `diversities`, and for a pool of points from `sweep`.
"""
