"""Our own results, which are not the paper's and not peer reviewed. docs/sharper.md proves them.

`plausible` finds the truths that a run's labels leave possible, and from them bounds its regret.
`risk` goes on to the excess risk, and `certificate` reports both. `greedy` bounds a stage's labels,
and `forecast` a run's. `settings` has the claims behind width="narrow" and classifier="ridge".
"""
