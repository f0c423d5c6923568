"""The paper's claims in the paper's order, each beside its formula.

Read `algorithm_1`, `algorithm_1_rates` and `algorithm_2`; `measures` holds what they share, and
`final_model` checks the last step of both algorithms.
`capacity` and `concentration` have the lemmas that need no run, and `errata` the counterexamples.
"""
