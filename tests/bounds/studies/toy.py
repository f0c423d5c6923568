"""A study that costs nothing, and an executor that shows what it was given."""

import os
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path

from bounds.studies.framework import Study, Table

# The quick pac study, as the first release stored it. It is never to be changed.
VERSION_1 = Path(__file__).parent / "version1"


def measure(number):
    return [{"note": "=a|b", "third": number / 3}, {"note": "plain", "third": -number / 3}]


TOY = Study(
    name="pac",
    columns={"number": int, "note": str, "third": float},
    runs=lambda full: [{"number": number} for number in range(6 if full else 4)],
    measure=measure,
    tables=lambda rows: [Table("Caption.", ["note", "rows"], [[rows[0]["note"], len(rows)]])],
    draw=lambda figure, rows: figure.set_size_inches(1, 1),
)


def threads(number):
    import numpy as np

    # Long enough that a BLAS with several threads would split the sum.
    values = np.random.default_rng(number).standard_normal(1_000_000)
    return [{"note": f"{os.environ['OPENBLAS_NUM_THREADS']} {values @ values!r}", "third": 0}]


def die(number):
    os._exit(1)


THREADS, DYING = replace(TOY, measure=threads), replace(TOY, measure=die)


class Inline(Executor):
    """Makes each run as it is submitted, and lists them."""

    def __init__(self):
        self.runs = []

    def submit(self, function, *arguments):
        self.runs.append(arguments[-1])
        future = Future()
        future.set_result(function(*arguments))
        return future


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
