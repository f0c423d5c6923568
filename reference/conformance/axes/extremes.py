"""The axes, how far the fixed cases go on each, and how such a case is made."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from reference.conformance.axes import cores, moves, patterns
from reference.conformance.stream import rounded
from reference.files.cases import Case


@dataclass(frozen=True, eq=False)
class Axis:
    """One respect in which a case can be extreme."""

    name: str
    meaning: str  # what a value on this axis measures
    catches: str  # the mistakes that its cases are there to catch
    default: tuple[float, ...]  # the values that every check runs
    large: tuple[float, ...]  # the values that `large` adds
    makers: dict[str, Callable[[Any], Case]]  # for each family, makes the case at a value


def _finite_rows(size: int) -> Case:
    case = cores.close_calls_finite(moves.with_points(cores.close_calls(stage=2), size - 2))
    return replace(case, omega=rounded(size / 2, digits=1))  # so the run ends after stage 2


def _borderline(nearness: float, stage: int) -> Case:
    return moves.with_borderline_points(cores.close_calls(nearness, stage), nearness, stage)


def _sparse_kernel(share: float) -> Case:
    return replace(moves.as_kernel(cores.sparse(share, size=61), bandwidth=0.8), width=0.7)


# fmt: off
AXES = (
    Axis("features", "features, of which the last decides a pick",
         "features dropped, or replaced by a sketch", (301,), (521, 1_031, 2_101),
         {"linear": lambda count: moves.with_features(cores.close_calls(), count),
          "kernel": lambda count: moves.with_features(cores.close_calls_kernel(), count)}),
    Axis("functions", "functions, of which the last decide the picks and the fit",
         "functions or pairs dropped", (301,), (1_031,),
         {"finite": lambda count: moves.with_functions(
              cores.close_calls_finite(cores.close_calls(stage=2)), count)}),
    Axis("rows", "points, of which the last is the best",
         "points dropped or sampled; an index that wraps", (5_003,), (2**20 + 1_001,),
         {"linear": lambda size: moves.with_points(cores.close_calls(), size),
          "finite": _finite_rows}),
    Axis("picks", "picks in one stage",
         "a full buffer; updates or labels lost late in a stage", (2_101,), (17_001,),
         {"linear": lambda picks: cores.many_picks(picks, longest=0.25),
          "finite": lambda picks: moves.as_finite(cores.many_picks(picks, longest=1))}),
    Axis("stages", "stages at the paper's width, with picks in each",
         "K_l frozen or taken from a table; a cap on the stages", (8,), (11,),
         {"linear": cores.paper_width,
          "finite": cores.paper_width_finite}),
    Axis("delay", "the stage that has the first picks and pseudo-labels",
         "2^-l or 4^(l-1) frozen; a run that ends after some empty stages", (8,), (11,),
         {"linear": lambda stage: moves.with_stages(
              cores.close_calls(stage=stage, sides=(-1,)), stage),
          "finite": lambda stage: moves.with_stages(
              cores.close_calls_finite(cores.close_calls(stage=stage), stage=stage), stage),
          "kernel": lambda stage: cores.close_calls_kernel(stage=stage)}),
    Axis("threshold", "eps^2, where squared lengths fall to it from 1",
         "a floor under eps^2; a stop relative to the first score", (2.5e-13,), (),
         {"linear": lambda square: moves.with_features(cores.falling_lengths(square, 1), 3),
          "finite": lambda square: moves.as_finite(cores.falling_lengths(square, 1))}),
    Axis("lengths", "a bound on every squared length in the pool",
         "short points taken for 0; an absolute tolerance on ties", (1e-10,), (),
         {"linear": lambda longest: moves.with_features(
              cores.falling_lengths(2.5e-13, longest), 3),
          "finite": lambda longest: moves.as_finite(cores.falling_lengths(2.5e-13, longest))}),
    Axis("bandwidth", "the bandwidth, with the pool in the same units",
         "a floor or a cap on distances; a constant added to the bandwidth", (1e-6, 1e6), (),
         {"kernel": lambda unit: moves.rescaled(cores.close_calls_kernel(), unit)}),
    Axis("gain", "the share by which one pick lowers a score, where some dozens end the stage",
         "small updates skipped", (2.5e-5, 1.5625e-8), (),
         {"linear": cores.small_gains,
          "finite": lambda gain: moves.as_finite(cores.small_gains(gain))}),
    Axis("nearness", "the relative gap to the threshold, to a tie and to the confident test",
         "a jitter on the ridge; a slack in a comparison", (0.04, 1e-4, 1e-8), (),
         {"linear": lambda gap: moves.with_features(_borderline(gap, 1), 5),
          "finite": lambda gap: cores.close_calls_finite(_borderline(gap, 2), gap),
          "kernel": cores.close_calls_kernel}),
    Axis("sparsity", "the share of cells that are not 0",
         "a sparse path that loses signs, empty rows or cells", (0.08, 0.01), (),
         {"linear": cores.sparse,
          "finite": lambda share: moves.as_finite(cores.sparse(share)),
          "kernel": _sparse_kernel}),
    Axis("spectrum", "features whose variances follow a power law, as embeddings' do",
         "a fit by too few iterations; weak directions dropped", (), (128,),
         {"linear": cores.power_law}),
    Axis("margin", "the margin of the final SVM",
         "a thin margin taken for none; a large cost in place of a hard margin", (8e-6,), (),
         {"linear": cores.thin_margin}),
    Axis("overlap", "pseudo-labels under a soft margin, at least",
         "a soft margin fitted to a sample", (), (5_001,),
         {"linear": cores.soft_margin}),
    Axis("cells", "features of 5,003 points, with gaps of 1e-8",
         "a large pool held in low precision; a last tile dropped", (67,), (263,),
         {"linear": lambda count: moves.with_features(
              moves.with_points(cores.close_calls(1e-8), 5_003), count)}),
    Axis("rank", "points on 512 features with a power law, nearly all of them picked",
         "a dual form that forgets picks; too few iterations on many features", (), (401,),
         {"linear": lambda size: cores.power_law(512, size, width=1.6)}),
    Axis("redundancy", "points with a constant feature, and with features that repeat others",
         "an intercept or a repeated feature dropped", (1_031,), (),
         {"linear": patterns.redundant}),
    Axis("roundness", "the most by which a squared length falls short of 1",
         "nearly normalised points taken for unit vectors", (1e-4, 1e-8), (),
         {"linear": patterns.nearly_round}),
    Axis("binary", "cells of a row, or picks, to be counted where the table has only two values",
         "a count held in 8 bits", (301,), (),
         {"linear": patterns.binary,
          "finite": patterns.binary_finite}),
    Axis("whitening", "features that are uncorrelated over the pool",
         "A taken for a diagonal matrix", (17,), (),
         {"linear": patterns.whitened}),
    Axis("balance", "the share of the label -1 among 301 picks",
         "labels weighted by class; a shortcut for one class", (0.01, 0), (),
         {"linear": patterns.lopsided}),
    Axis("needle", "functions, of which two differ at just one of 1,031 points",
         "close pairs pruned; functions merged on a sample of points", (67,), (),
         {"finite": patterns.needle}),
    Axis("reversal", "picks in stage 1, whose labels stage 2 first confirms and then overturns",
         "functions ruled out by an earlier stage, or by the first labels", (101,), (),
         {"finite": patterns.reversal}),
)
# fmt: on


@dataclass(frozen=True, eq=False)
class Extreme:
    """Names the fixed case of one family at one value of an axis, and makes it on demand."""

    axis: Axis
    family: str
    value: float

    @property
    def id(self) -> str:
        large = "large-" if self.value in self.axis.large else ""
        return f"{self.family}-{large}{self.axis.name}-{self.value}"

    @property
    def kind(self) -> str:
        """The family, by the name that `fixed_cases` takes."""
        return self.family.replace("finite", "nonlinear")

    def case(self) -> Case:
        return _made(self)


@cache
def _made(extreme: Extreme) -> Case:
    case = extreme.axis.makers[extreme.family](extreme.value)
    return replace(case, id=extreme.id, catches=extreme.axis.catches)


DEFAULT = tuple(Extreme(a, family, v) for a in AXES for family in a.makers for v in a.default)
LARGE = tuple(Extreme(a, family, v) for a in AXES for family in a.makers for v in a.large)
