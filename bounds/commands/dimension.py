"""`poolproof dimension`: Dim, the eluder dimension and the pseudo-dimension of a finite class."""

import argparse
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from bounds.commands.dispatch import FINE
from bounds.commands.output import print_json, say
from bounds.commands.sources import add_layout_arguments, layout_of
from bounds.dimensions.covers import shattered_set
from bounds.dimensions.eluder import EluderBracket, eluder_dimension_bracket, eluder_sequence
from reference.base.limits import TooLargeError
from reference.classes.finite import FiniteClass
from reference.diversity.dimension import diversity_dimension
from reference.tables.cells import Layout, plain_number
from reference.tables.lists import read_values

NAME = "dimension"
SUMMARY = "Compute Dim, the eluder dimension and the pseudo-dimension of a finite class."

_LONGEST_FRACTION_SHOWN = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("values", metavar="VALUES", help="a finite class, one function to a row")
    parser.add_argument(
        "--scale",
        default="0",
        metavar="E",
        help="the scale of the eluder dimension, such as 0.25 or 1/4 (default: 0)",
    )
    add_layout_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    scale = _scale(arguments.scale)
    function_class = FiniteClass(read_values(arguments.values, Layout(**layout_of(arguments))))
    refusals: dict[str, str] = {}

    def searched(name: str, search: Callable[..., Any], *extra: Any) -> Any:
        try:
            return search(function_class, *extra)
        except TooLargeError as refusal:
            refusals[name] = str(refusal)
            return None

    exact = searched("diversity_dimension", diversity_dimension)
    sequence = searched("eluder_dimension", eluder_sequence, scale)
    if sequence is None:
        bracket = searched("eluder_dimension_bracket", eluder_dimension_bracket, scale)
    else:
        bracket = EluderBracket(len(sequence.points), len(sequence.points), sequence)
    shattered = searched("pseudo_dimension", shattered_set)
    result = {
        "functions": len(function_class.values),
        "size": function_class.size,
        "diversity_dimension": None if exact is None else float(exact),
        "diversity_dimension_exact": None if exact is None else _written(exact),
        "diversity_dimension_bracket": function_class.dimension_bracket(),
        "scale": float(scale),
        "eluder_dimension": sequence and len(sequence.points),
        "eluder_sequence": sequence and sequence.points,
        "eluder_dimension_bracket": bracket and (bracket.low, bracket.high),
        "eluder_bracket_sequence": bracket and bracket.sequence.points,
        "pseudo_dimension": shattered and len(shattered.points),
        "shattered_points": shattered and shattered.points,
        "refusals": refusals,
    }
    (print_json if arguments.json else _print)(result)
    return FINE


def _scale(text: str) -> Fraction:
    plain = plain_number(text, ".")
    if plain is None or not 0 <= (scale := Fraction(plain)) <= 1:
        raise ValueError(f"--scale must be a number in [0, 1], such as 0.25 or 1/4, not {text!r}")
    return scale


def _written(value: Fraction) -> str:
    """Through Decimal, since str() refuses an int of thousands of digits."""
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    return f"{top}" if bottom == 1 else f"{top}/{bottom}"


def _print(result: dict[str, Any]) -> None:
    say(f"{result['functions']:,} functions on {result['size']:,} points, which count from 0")
    pseudo_dimension = _counted("shattered set", result["shattered_points"])
    lines = {
        "diversity_dimension": f"Dim: {_dim(result)}",
        "eluder_dimension": f"Eluder dimension at scale {result['scale']:g}: {_eluder(result)}",
        "pseudo_dimension": f"Pseudo-dimension: {pseudo_dimension}",
    }
    for name, line in lines.items():
        say(line)
        if name in result["refusals"]:
            say(f"  not searched: {result['refusals'][name]}")


def _dim(result: dict[str, Any]) -> str:
    if (exact := result["diversity_dimension_exact"]) is None:
        return "between {:.6g} and {:.6g}".format(*result["diversity_dimension_bracket"])
    fraction = f"{exact} = " if "/" in exact and len(exact) <= _LONGEST_FRACTION_SHOWN else ""
    return f"{fraction}{result['diversity_dimension']:.9g}"


def _eluder(result: dict[str, Any]) -> str:
    at_least = _counted("sequence", result["eluder_bracket_sequence"])
    low, high = result["eluder_dimension_bracket"] or (None, None)
    return at_least if low == high else f"between {at_least} and {high}"


def _counted(kind: str, points: tuple[int, ...] | None) -> str:
    if points is None:
        return "unknown"
    return f"{len(points)} (the {kind} {', '.join(map(str, points))})" if points else "0"
