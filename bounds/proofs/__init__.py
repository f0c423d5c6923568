"""The paper's proofs: the links that `explain` measures, and the identities that sympy checks."""
