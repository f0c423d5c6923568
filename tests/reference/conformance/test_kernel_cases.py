"""Kernel cases, against programs written from the Gram matrix, with no features."""

from dataclasses import replace

import numpy as np
import pytest

from reference.conformance import Case, check_implementation, fixed_cases, validate
from reference.conformance.cases import case_named, reference_trace
from reference.conformance.peeking import look_for_peeking
from reference.conformance.programs import as_program, try_case
from reference.files.traces import trace_from_json
from tests.reference.conformance import wrong
from tests.reference.conformance.correct import HighestIndex, in_float32
from tests.reference.conformance.harness import CASES
from tests.reference.conformance.plain import Plain
from tests.reference.conformance.wrong import CONFIDENT, FIT, SCORES, TOO_MANY


class Gram(Plain):
    """The formulas as they are written. A model is its margins on the pool."""

    def __init__(self, case, oracle, complete):
        super().__init__(case | {"values": np.transpose(case["pool"])}, oracle, complete)
        distances = ((self.points[:, None] - self.points) ** 2).sum(axis=2)
        self.gram = self.kernel(distances, case["bandwidth"])

    def kernel(self, squared_distances, bandwidth):
        return np.exp(-squared_distances / (2 * bandwidth**2))

    def width(self, number, size, delta):
        given = self.case["width"]
        return self.linear_width(self.union(number) / delta, size) if given == "paper" else given

    def solve(self, picks, right):
        ridged = self.gram[np.ix_(picks, picks)] + np.eye(len(picks), dtype=self.dtype)
        return np.linalg.solve(ridged, right)

    def start(self):
        self.picks = np.arange(0)

    def add(self, point):
        self.picks = np.append(self.picks, point)

    def scores(self, left):
        across = self.gram[np.ix_(self.picks, left)]
        return self.gram[left, left] - (across * self.solve(self.picks, across)).sum(axis=0)

    def fit(self, queried, labels):
        return self.gram[:, queried] @ self.solve(queried, labels.astype(self.dtype))

    def margins(self, model):
        return np.zeros(self.size) if model is None else model / 2

    def named(self, model):
        return {}

    def final_model(self, confident, pseudo_labels):
        if not len(confident):
            return self.fit(self.so_far("queried"), self.so_far("labels"))
        values, vectors = np.linalg.eigh(self.gram.astype(float))
        features = (vectors * np.sqrt(values.clip(0)))[:, values > 1e-12]
        self.columns = features.shape[1]
        return features @ self.svm(pseudo_labels[:, None] * features[confident])


class Updated(Gram):
    """The same scores, through one row of a Cholesky factor for each pick."""

    def start(self):
        self.rows, self.count, self.kept = np.zeros_like(self.gram), 0, self.gram.diagonal().copy()

    def add(self, point):
        earlier = self.rows[: self.count]
        row = (self.gram[point] - earlier[:, point] @ earlier) / np.sqrt(1 + self.kept[point])
        self.rows[self.count], self.count = row, self.count + 1
        self.kept -= row**2

    def scores(self, left):
        return self.kept[left]


class LastOfTies(HighestIndex, Updated):
    pass


class NoFactorTwo(Updated):
    def kernel(self, squared_distances, bandwidth):
        return np.exp(-squared_distances / bandwidth**2)


class BandwidthNotSquared(Updated):
    def kernel(self, squared_distances, bandwidth):
        return np.exp(-squared_distances / (2 * bandwidth))


class NoiseInTheScore(Updated):
    def scores(self, left):
        return 1 + super().scores(left)


class CoveringWidth(Updated):
    width = Plain.width


class FirstAlgorithmsTest(Updated):
    def margins(self, model):
        return 2 * super().margins(model)


class FitsAllStages(Updated):
    def fit(self, queried, labels):
        earlier = self.so_far("queried"), self.so_far("labels")
        return super().fit(*map(np.append, earlier, (queried, labels)))


class LastFitPredicts(Updated):
    def final_model(self, confident, pseudo_labels):
        return self.stages[-1]["model"]


class LowRank(Updated):
    def kernel(self, squared_distances, bandwidth):
        values, vectors = np.linalg.eigh(super().kernel(squared_distances, bandwidth))
        return vectors[:, -1024:] * values[-1024:] @ vectors[:, -1024:].T


def verdicts(run, cases, tolerance="float64"):
    return (try_case(as_program(run), case, "greedy", tolerance).verdict for case in cases)


@pytest.mark.parametrize("program", [Gram, LastOfTies, in_float32(Updated)])
def test_a_correct_program_passes(program):
    for verdict in verdicts(program.full, fixed_cases("kernel"), program.dtype.__name__):
        assert verdict, verdict


@pytest.mark.thorough
@pytest.mark.parametrize("program", [Updated, in_float32(Updated)])
def test_a_correct_program_passes_the_whole_check(program):
    tolerance = program.dtype.__name__
    check_implementation(program.minimal, algorithm="kernel", tolerance=tolerance, large=True)


@pytest.mark.parametrize(
    ("program", "rules"),
    [
        (NoFactorTwo, SCORES),
        (BandwidthNotSquared, SCORES),
        (NoiseInTheScore, [TOO_MANY]),
        (CoveringWidth, [TOO_MANY]),
        (FirstAlgorithmsTest, CONFIDENT),
        (FitsAllStages, FIT),
        (LastFitPredicts, ["predictions"]),
    ],
)
def test_a_wrong_program_breaks_a_rule_that_points_at_its_cause(program, rules):
    assert next(v for v in verdicts(program.full, fixed_cases("kernel")) if not v).rule in rules


@pytest.mark.thorough
def test_a_gram_matrix_cut_to_rank_1024_is_rejected():
    (verdict,) = verdicts(LowRank.minimal, [case_named("kernel-large-rank")])
    assert verdict.rule in SCORES


def test_a_peek_is_seen():
    class Peeks(wrong.TiesByLabel, Updated):
        pass

    def program(case):
        return trace_from_json(Peeks.minimal(case.to_json(), case.labels.take))

    trials = [try_case(program, case, "greedy", "float64") for case in fixed_cases("kernel")[:2]]
    assert [t.verdict.rule for t in look_for_peeking(program, trials).failures] == ["peeking"]


def test_the_reference_conforms_and_a_case_survives_its_file(tmp_path):
    for case in fixed_cases("kernel"):
        case.save(tmp_path / "case.json")
        assert Case.load(tmp_path / "case.json") == case
        assert validate(reference_trace(case), case).conforms


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 1}, "version: Input should be 2"),
        ({"kernel": "laplace"}, "kernel: Input should be 'gaussian'"),
        ({"bandwidth": 0}, "bandwidth: Input should be"),
        ({"values": [[0.5]]}, "values: Input should be None"),
        ({"algorithm": "linear"}, "algorithm: Input should be 'nonlinear'"),
    ],
)
def test_a_malformed_kernel_case_is_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Case.from_json(case_named("kernel-one-point").to_json() | changes)


@pytest.mark.parametrize("name", ["linear-one-point", "finite-one-point"])
def test_version_1_still_ignores_these_keys_and_python_refuses_them(name):
    keys = {"kernel": "gaussian", "bandwidth": 2}
    assert Case.from_json(CASES[name].to_json() | keys) == CASES[name]
    with pytest.raises(ValueError, match=r"has no kernel|needs pool"):
        replace(CASES[name], **keys)


def test_a_kernel_trace_may_have_its_own_v_but_not_another_class():
    case = fixed_cases("kernel")[0]
    trace = reference_trace(case)
    assert validate(replace(trace, pseudo_dimension=case.pseudo_dimension + 1), case)
    assert validate(replace(trace, function_class="linear"), case).rule == "settings"
