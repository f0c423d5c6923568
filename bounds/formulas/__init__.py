"""Each bound once, as a sympy expression. Its number, text and LaTeX all come from that."""
