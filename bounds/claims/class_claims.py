"""Claims about a class of functions on a set of points. They need no run."""

from fractions import Fraction
from typing import Any

import numpy as np

from bounds.claims.framework import Measurement, Measurements, define, require
from bounds.dimensions.covers import count_labellings, smallest_cover
from bounds.dimensions.eluder import eluder_dimension
from bounds.dimensions.shattering import pseudo_dimension
from bounds.formulas import classes
from reference.active.dimension import diversity_dimension
from reference.active.finite import FiniteClass
from reference.active.information import log_determinant
from reference.active.linear import RidgeClass
from reference.active.protocol import FunctionClass
from reference.active.selection import as_function_class
from reference.support.arrays import Floats
from reference.support.inputs import as_number, as_numbers


@define(
    "remark-6",
    "sure",
    "For a linear or kernel class with Gram matrix G and kappa = max k(x, x), Dim lies between "
    "logdet(I + G) and this (corrected by erratum-5). For a finite class the upper bound holds "
    "with G = 2 Fc' Fc, for Fc the values with each column centred, and kappa = max D(x, {})^2.",
    classes.REMARK_6,
)
def remark_6(function_class: FunctionClass) -> Measurements:
    known = isinstance(as_function_class(function_class), FiniteClass | RidgeClass)
    require(known, "it needs a linear, kernel or finite class")
    dimension = diversity_dimension(function_class)  # first, since it refuses a large class
    logdet = log_determinant(_features(function_class))
    if isinstance(function_class, RidgeClass):
        yield Measurement("logdet(I + G), below Dim", logdet, dimension)
    largest = function_class.squared_diversity(np.arange(0)).max()
    bound = classes.REMARK_6(logdet=logdet, largest=largest)
    yield Measurement("Dim", dimension, bound, trivial=function_class.size)


def _features(function_class: Any) -> Floats:
    if isinstance(function_class, FiniteClass):
        exact = function_class.exact_values()
        return np.asarray(np.sqrt(2) * (exact - exact.sum(axis=0) / len(exact)).astype(float).T)
    return np.asarray(function_class.features)


@define(
    "lemma-23",
    "sure",
    "Eq. 4, with its constant: for every eta >= 1, the eluder dimension at the scale "
    "T^(-1/(2 eta)) bounds Dim.",
    classes.LEMMA_23,
    classes.LEMMA_23_SCALE,
)
def lemma_23(function_class: FiniteClass, eta: float = 1) -> Measurements:
    size = as_function_class(function_class).size
    bound = lemma_23_bound(function_class, size, eta)
    yield Measurement("Dim", diversity_dimension(function_class), bound, trivial=size)


def lemma_23_bound(function_class: FiniteClass, size: int, eta: float) -> float:
    """For a pool of `size` points, each of which is one of the class's."""
    # Rounded to binary, a scale of 1/3 would count gaps of exactly 1/3 as wider than it.
    scale = Fraction(classes.LEMMA_23_SCALE(size=size, eta=eta)).limit_denominator(10**9)
    eluder = eluder_dimension(function_class, scale)
    return classes.LEMMA_23(size=size, eta=eta, eluder_dimension=eluder)


@define(
    "lemma-25",
    "sure",
    "Halfspaces through the origin label T >= d points in only so many ways.",
    classes.LEMMA_25,
)
def lemma_25(pool: Any) -> Measurements:
    points = as_numbers(pool, "pool", axes=2)
    size, dimension = points.shape
    require(size >= dimension, "it needs T >= d")
    bound = classes.LEMMA_25(size=size, dimension=dimension)
    yield Measurement("labellings", count_labellings(points), bound, trivial=2**size)


@define(
    "lemma-26",
    "sure",
    "On T >= V >= 1 points, a class of pseudo-dimension at most V has a small cover of radius "
    "0 < r <= 1 in the sup norm.",
    classes.LEMMA_26,
)
def lemma_26(function_class: FiniteClass, radius: float) -> Measurements:
    as_number(radius, "radius", "(0, 1]")
    capacity = max(1, pseudo_dimension(function_class))
    bound = classes.LEMMA_26(size=function_class.size, pseudo_dimension=capacity, radius=radius)
    cover = smallest_cover(function_class, radius)
    yield Measurement("smallest cover", len(cover), bound, trivial=len(function_class.values))
