"""The paper's claims in the paper's order, each beside its formula.

Read `algorithm_1` and `algorithm_2`, each followed by its `_rates`, then `batches` and
`final_model`. They share `conditions` and `measures`, and `algebra` for the steps of proofs.
`capacity` and `concentration` have the lemmas that need no run, and `errata` the counterexamples.
"""
