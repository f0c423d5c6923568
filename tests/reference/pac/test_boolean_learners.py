from contextlib import suppress
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference.base.limits import TooLargeError
from reference.pac import (
    CNF,
    DNF,
    Conjunction,
    learn_cnf,
    learn_conjunction,
    learn_dnf,
    learn_dnf_as_cnf,
    proper,
)
from reference.pac.learners import clause_count, every_clause
from tests.reference.pac.formulas import (
    cnf_labels,
    cube,
    dnf_labels,
    every_term,
    literal_lists,
    samples,
)

ALL_LABELLINGS = list(product([False, True], repeat=8))


def assert_consistent_and_inside(learned, points, labels, truth):
    assert learned.predict(points).tolist() == labels
    assert not (learned.predict(cube(learned.variables)) & ~np.array(truth)).any()


def test_the_worked_example():
    rows = ["011011", "011111", "001101", "011111", "100110", "010011"]
    learned = learn_conjunction([list(map(int, row)) for row in rows], [1, 1, 0, 1, 0, 1])
    assert learned == Conjunction(6, (-1, 2, 5, 6))
    assert str(learned) == "not x1 and x2 and x5 and x6"


@pytest.mark.parametrize(
    "learn", [learn_conjunction, lambda x, y: learn_cnf(x, y, 2), lambda x, y: learn_dnf(x, y, 2)]
)
@pytest.mark.parametrize("count", [0, 2])
def test_without_a_positive_example_the_answer_is_always_false(learn, count):
    assert not learn(np.ones((count, 3)), [0] * count).predict(cube(3)).any()


@given(literal_lists(4, 3), samples(4))
def test_a_learned_conjunction_is_consistent_and_implies_the_target(term, points):
    labels = dnf_labels([term], points)
    learned = learn_conjunction(points, labels)
    assert_consistent_and_inside(learned, points, labels, dnf_labels([term], cube(4)))


@given(st.lists(literal_lists(4, 2, least=1), max_size=3), samples(4))
def test_a_learned_cnf_is_consistent_and_implies_the_target(clauses, points):
    labels = cnf_labels(clauses, points)
    learned = learn_cnf(points, labels, 2)
    assert_consistent_and_inside(learned, points, labels, cnf_labels(clauses, cube(4)))


@given(st.lists(literal_lists(4, 3, least=1), min_size=1, max_size=3), samples(4))
def test_both_dnf_learners_are_consistent(terms, points):
    labels = dnf_labels(terms, points)
    as_cnf = learn_dnf_as_cnf(points, labels, len(terms))
    assert_consistent_and_inside(as_cnf, points, labels, dnf_labels(terms, cube(4)))
    as_dnf = learn_dnf(points, labels, len(terms))
    assert len(as_dnf.terms) <= len(terms)
    assert dnf_labels(as_dnf.terms, points) == labels


@given(samples(3), st.data())
def test_a_conjunction_is_refused_just_if_none_is_consistent(points, data):
    labels = [data.draw(st.booleans()) for _ in points]
    possible = any(dnf_labels([term], points) == labels for term in every_term(3))
    if possible:
        assert learn_conjunction(points, labels).predict(points).tolist() == labels
    else:
        with pytest.raises(ValueError, match="no conjunction is consistent"):
            learn_conjunction(points, labels)


@given(st.lists(literal_lists(4, 4), max_size=3))
def test_expanding_a_dnf_keeps_its_truth_table(terms):
    formula = DNF(4, terms)
    expanded = formula.to_cnf()
    truth = dnf_labels(terms, cube(4))
    assert cnf_labels(expanded.clauses, cube(4)) == truth
    assert formula.predict(cube(4)).tolist() == expanded.predict(cube(4)).tolist() == truth
    assert all(len(clause) <= len(terms) for clause in expanded.clauses)


def test_the_expansion_in_the_slides_has_nine_clauses():
    clauses = DNF(6, [[1, 2, 3], [4, 5, 6]]).to_cnf().clauses
    assert sorted(clauses) == [(u, v) for u in (1, 2, 3) for v in (4, 5, 6)]


def test_each_learner_recovers_just_the_functions_of_its_class():
    points = cube(3)
    conjunctions = {tuple(dnf_labels([term], points)) for term in every_term(3)}
    two_terms = {tuple(dnf_labels(pair, points)) for pair in product(every_term(3), repeat=2)}
    two_cnf = {(True,) * 8}
    for clause in product([1, -1, 2, -2, 3, -3], repeat=2):
        table = cnf_labels([clause], points)
        two_cnf |= {tuple(np.logical_and(table, other).tolist()) for other in two_cnf}
    assert (len(conjunctions), len(two_terms), len(two_cnf)) == (28, 158, 166)
    assert conjunctions < two_terms < two_cnf

    def recovered(learn):
        answers = {}
        for labels in ALL_LABELLINGS:
            with suppress(ValueError):
                answers[labels] = learn(points, labels)
        assert all(tuple(one.predict(points)) == y for y, one in answers.items() if one)
        return {y for y, one in answers.items() if one}

    assert recovered(learn_conjunction) == conjunctions
    assert recovered(lambda x, y: learn_cnf(x, y, 2)) == two_cnf
    assert recovered(lambda x, y: learn_dnf(x, y, 2)) == two_terms
    assert {y for y in ALL_LABELLINGS if learn_dnf(points, y, 2) is not None} == two_terms


@pytest.mark.parametrize(("variables", "size"), [(1, 1), (2, 5), (3, 2), (10, 3)])
def test_the_clauses_are_the_distinct_tuples_that_are_not_always_true(variables, size):
    literals = [sign * at for at in range(1, variables + 1) for sign in (1, -1)]
    tuples = {frozenset(one) for one in product(literals, repeat=size)}
    useful = {one for one in tuples if all(a != -b for a, b in combinations(one, 2))}
    clauses = list(every_clause(variables, size))
    assert set(map(frozenset, clauses)) == useful
    assert len(clauses) == len(useful) == clause_count(variables, size)


def test_there_are_1160_clauses_of_three_literals_on_ten_variables():
    assert clause_count(10, 3) == 1160


def test_formulas_print_as_they_read():
    assert str(DNF(3, [[2, 1], [-3]])) == "(x1 and x2) or (not x3)"
    assert str(CNF(3, [[2, 1], []])) == "(x1 or x2) and (false)"
    assert [str(one(2, [])) for one in (Conjunction, CNF, DNF)] == ["true", "true", "false"]


@pytest.mark.parametrize("labels", [[1, 0], [1, -1], [True, False], np.array([[1.0], [0.0]])])
def test_labels_may_be_written_in_any_of_the_usual_ways(labels):
    assert learn_conjunction([[1, 0], [0, 0]], labels).literals == (1, -2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: learn_conjunction([[0, 2]], [1]), r"points\[0\]\[1\] is 2"),
        (lambda: learn_conjunction([0, 1], [1]), "table of rows"),
        (lambda: learn_conjunction([[0], [1]], [1]), "one for each example"),
        (lambda: learn_conjunction([[0], [1]], ["no", "yes"]), "use 0 and 1"),
        (lambda: learn_conjunction([[0], [1]], [np.nan, 1]), "use 0 and 1"),
        (lambda: learn_conjunction([[0], [1]], [[0], 1]), "not labels"),
        (lambda: learn_conjunction([[0], [1], [1]], [-1, 0, 1]), "use 0 and 1"),
        (lambda: learn_cnf([[0]], [1], 0), "clause_size must be"),
        (lambda: learn_dnf([[0]], [1], 1.5), "terms must be"),
        (lambda: Conjunction(2, [0]), "0 is no literal"),
        (lambda: CNF(2, [[3]]), "from 1 to 2"),
        (lambda: DNF(2, [1, 2]), "come in a list"),
        (lambda: Conjunction(2, [1]).predict([[0, 1, 1]]), "3 columns; it needs 2"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_too_many_clauses_are_refused():
    with pytest.raises(TooLargeError, match="smaller k"):
        learn_cnf(np.ones((1, 100)), [1], 4)
    with pytest.raises(TooLargeError, match="fewer examples"):
        learn_cnf(np.ones((10_000, 50)), np.ones(10_000), 3)
    with pytest.raises(TooLargeError, match="shorter terms"):
        DNF(60, np.arange(1, 61).reshape(6, 10)).to_cnf()


@pytest.mark.parametrize("limit", ["MAX_TRIES", "MAX_CELLS_READ"])
def test_a_long_search_is_refused_and_never_called_impossible(monkeypatch, limit):
    parity = cube(3).sum(axis=1) % 2
    assert learn_dnf(cube(3), parity, 3) is None
    monkeypatch.setattr(proper, limit, 3)
    with pytest.raises(TooLargeError, match="learn_dnf_as_cnf"):
        learn_dnf(cube(3), parity, 3)
