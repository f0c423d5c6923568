"""Cases that are far out on one axis, such as the number of features, and tiny on all the others.

`cores` has small cases in which any slip changes a decision, `patterns` has cases that invite a
shortcut, `moves` carries a case out along an axis, and `extremes` lists the axes and their cases.

No number here comes from a BLAS, and those from a logarithm are rounded, so the cases are the same
on every machine. Settings have at most six digits, since a program must print them again.
"""
