"""The learners of Mohri's lecture "Learning with Finite Hypothesis Sets"."""

from reference.pac.boolean import CNF, DNF, Conjunction
from reference.pac.learners import (
    learn_cnf,
    learn_conjunction,
    learn_dnf_as_cnf,
    learn_rectangle,
    learn_subset,
    minimise_empirical_risk,
)
from reference.pac.proper import colour_graph, learn_dnf

__all__ = [
    "CNF",
    "DNF",
    "Conjunction",
    "colour_graph",
    "learn_cnf",
    "learn_conjunction",
    "learn_dnf",
    "learn_dnf_as_cnf",
    "learn_rectangle",
    "learn_subset",
    "minimise_empirical_risk",
]
