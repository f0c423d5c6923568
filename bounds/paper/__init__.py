"""The paper's claims in the paper's order, each beside its formula.

Read `algorithm_1` and `algorithm_2`, each followed by its `_rates`, then `batches` and
`final_model`. What they share is in `measures`, and for the steps of proofs in `algebra`.
`capacity` and `concentration` have the lemmas that need no run, and `errata` the counterexamples.
"""
