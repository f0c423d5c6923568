"""Worst cases of claims, and counterexamples to conjectures.

`climb` is the search. It changes `instances` by `moves`, scores them in `trials`, and ends with a
`witness`. `conjectures` makes a claim of a user's own inequality.
"""
