"""The learners of Mohri's lecture "Learning with Finite Hypothesis Sets"."""

from reference.pac.boolean import CNF, DNF, Conjunction
from reference.pac.colouring import colour_graph
from reference.pac.elimination import learn_cnf, learn_conjunction, learn_dnf_as_cnf
from reference.pac.minimisation import minimise_empirical_risk
from reference.pac.proper import learn_dnf
from reference.pac.rectangles import learn_rectangle
from reference.pac.universal import learn_subset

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
