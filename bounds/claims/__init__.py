"""What results are written in: a `formula` is a bound, and a `claim` yields a `Check` of it."""
