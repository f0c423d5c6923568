"""Writes the fixed cases: `python -m tests.reference.conformance.case_makers.make FOLDER`.

Users' reports name cases by id, so add new cases and leave the published ones as they are. The
files are what counts: numpy's random streams may change between versions.
"""

import sys
from pathlib import Path

from tests.reference.conformance.case_makers import (
    finite_edges,
    finite_runs,
    linear_edges,
    linear_runs,
)


def main(folder: str) -> None:
    for module in (linear_edges, linear_runs, finite_edges, finite_runs):
        for case in module.cases():
            case.save(Path(folder) / f"{case.id}.json")


if __name__ == "__main__":
    main(*sys.argv[1:])
