"""`poolproof search`: look for the instance that comes closest to breaking a claim."""

import argparse

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say
from bounds.commands.sources import apart_from, given_flags
from reference.files.writing import check_outputs, format_kind
from reference.judge.replay import LEVELS

NAME = "search"
SUMMARY = "Search for the worst case of a claim, or replay a saved one."

_SEARCH_FLAGS = ("quantity", "level", "tries", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a sure or on-E claim, such as lemma-10")
    parser.add_argument("--quantity", help="the quantity to make large (default: the closest one)")
    parser.add_argument("--level", choices=LEVELS, help="the rule for picks (default: greedy)")
    parser.add_argument(
        "--tries", type=int, metavar="N", help="instances to try (default: about a minute's worth)"
    )
    parser.add_argument("--seed", type=int, help="the seed of the search (default: 0)")
    parser.add_argument("--out", metavar="FILE", help="save the worst instance as a witness file")
    parser.add_argument("--replay", metavar="FILE", help="measure a saved witness again; no search")


def execute(arguments: argparse.Namespace) -> int:
    from bounds.search.climb import worst_case
    from bounds.search.witness import load_witness

    check_outputs([(arguments.out, format_kind("poolproof-witness"))], [arguments.replay])
    given = given_flags(arguments, _SEARCH_FLAGS)
    if arguments.replay is None:
        witness = worst_case(arguments.id, **given)
    elif given:
        raise ValueError(f"--replay makes no search, so it takes no --{min(given)}")
    else:
        witness = load_witness(arguments.replay, arguments.id)
    if arguments.out is not None:
        witness.save(arguments.out)
    with apart_from(arguments.out):
        if arguments.json:
            measured = ("stage", "observed", "bound", "ratio", "refutes")
            print_json(witness.to_json() | {name: getattr(witness, name) for name in measured})
        else:
            for line in str(witness).splitlines():
                say(line)
    return FAILED if witness.refutes else FINE
