"""The paper's results, each beside its formula. The steps of their proofs are in `bounds.proofs`.

For Algorithm 1, read `linear_fits`, `linear_labels`, `linear_regret`, `linear_rates` and
`linear_risk`. Algorithm 2 follows in the modules named `general`, and then come `batches` and
`final_model`. `capacity` and `concentration` have the lemmas that need no run, and `errata` has the
counterexamples.

The pool has T points in d dimensions. Stage l has the width K_l and the threshold eps_l, and asks
for T_l labels. A run has L stages and N labels. In a total, K stands for K_L.
"""
