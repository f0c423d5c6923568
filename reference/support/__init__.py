"""What the algorithms need that is not in the papers: input checks, solvers, progress."""
