"""The paper's claims in the paper's order, each beside its formula and the links of its proof.

For Algorithm 1, read `algorithm_1_fits` and `algorithm_1`, and then its `_regret`, `_rates` and
`_risk`. Algorithm 2 follows in the same order, and then `batches` and `final_model`. They share
`conditions` and `measures`, and `algebra` for the steps of proofs. `capacity` and `concentration`
have the lemmas that need no run, and `errata` the counterexamples.
"""
