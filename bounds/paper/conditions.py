"""The conditions that several claims about runs share. The others stand beside their claims."""

from itertools import pairwise
from typing import Any

import numpy as np

from bounds.claims.claim import ARITHMETIC, SOLVER, UnmetError
from bounds.claims.run import Run
from bounds.paper.observed import FIT_OPEN, fit_error_within, nearest_member, true_margins

admissible = "every pick has a diversity above the threshold"
sampled = "the pool is a random sample"


def does_not_fall(K: float, next_K: float) -> bool:
    return next_K >= K


def rising_width(run: Run) -> bool:
    """the width K_l does not fall with l

    The sums over stages put K_L for every K_l. Only a user's own width can fall.
    """
    return all(does_not_fall(stage.K, later.K) for stage, later in pairwise(run.stages))


def guaranteed_width(run: Run) -> bool:
    """the width follows a named rule, or is at least the paper's in every stage

    Any other width gives up the guarantee of delta.
    """
    if isinstance(run.trace.width, str):
        return True
    return all(run.paper_width(stage.l) * (1 - ARITHMETIC) <= stage.K for stage in run.stages)


def known_truth(run_or_problem: Any) -> bool:
    """the problem has a truth, which gives f*"""
    return run_or_problem.truth is not None


def truth_in_class(run: Run) -> bool:
    """f* is in the class, with w* given if the model is linear"""
    return distance_from_class(run) <= SOLVER


def distance_from_class(run: Run) -> float:
    if run.class_name == "linear":
        if run.truth is None or run.truth.weights is None:
            raise UnmetError("the truth has no weights")
        if np.linalg.norm(run.true_weights) > 1 + SOLVER:
            raise UnmetError("the truth has |w*| > 1")
    return float(np.abs(nearest_member(run).margins - true_margins(run)).max())


def accurate_fits(run: Run) -> bool:
    """the good event E holds, which says that every stage's fit is accurate

    There is no allowance for rounding, which is safe in a conclusion but not in a premise.
    """
    checks = (fit_error_within(run, stage, 2.0**-stage.l) for stage in run.stages)
    verdicts = {check.holds(rounding=0) for check in checks}
    if False not in verdicts and None in verdicts:
        raise UnmetError(FIT_OPEN, "undecided")
    return False not in verdicts


def known_noise(run: Run) -> bool:
    """the pool is a random sample with low noise, and the truth gives alpha and epsilon0"""
    return run.truth is not None and None not in (run.truth.alpha, run.truth.epsilon0)


def no_kernel(run: Run) -> bool:
    """F is not given by a kernel, whose pseudo-dimension may be infinite"""
    return run.class_name != "kernel"


def fits_in_class(run: Run) -> bool:
    """each stage's fit is in F, even if it queried nothing (see erratum-1 and empty_stage)

    In a linear or kernel class the constant 1/2 is the first function anyway.
    """
    harmless = run.trace.empty_stage == "repaired" or run.class_name in {"linear", "kernel"}
    return harmless or all(stage.labels for stage in run.stages)


def enough_points(run: Run) -> bool:
    """T >= d"""
    return run.d <= run.T


def named_model(run: Run) -> bool:
    """the trace names its final model, by its weights or its function"""
    return run.classifier is not None and run.final_margins is not None


GOOD_EVENT = (known_truth, accurate_fits)
GUARANTEE = (known_truth, truth_in_class, guaranteed_width)  # so that E is likely
LOW_NOISE = (known_truth, known_noise)
