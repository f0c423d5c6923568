"""Writes the fixed cases: `python -m reference.conformance.vectors.make FOLDER`.

Users' reports name cases by id, so add new cases and leave the published ones as they are.
"""

import sys
from pathlib import Path

from reference.conformance.vectors import finite_edges, finite_runs, linear_edges, linear_runs


def main(folder: str) -> None:
    for module in (linear_edges, linear_runs, finite_edges, finite_runs):
        for case in module.cases():
            case.save(Path(folder) / f"{case.id}.json")


if __name__ == "__main__":
    main(*sys.argv[1:])
