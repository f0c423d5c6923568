"""Cases that are extreme on one axis, such as the number of features, and tiny on all the others.

Start with `extremes`, which lists the axes and says how each of their cases is made. Most take a
small case from `cores`, in which any slip changes a decision, and enlarge it with a function from
`moves`. The rest come from `patterns`, and tempt a program to take a shortcut.

The cases must be the same on every machine. So no floating-point number here comes from a BLAS, and
any that comes from a logarithm is rounded.
"""
