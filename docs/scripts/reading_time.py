"""Prints the reading times of results.md: python docs/scripts/reading_time.py"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from reference.tables.pools import Reading, read_pool

ROWS = (10_000, 100_000, 1_000_000)
FORMS = {"decimal points": {}, "decimal commas": str.maketrans(",.", ";,")}


def seconds(path):
    start = time.process_time()
    read_pool(path, Reading(label="-1", scale="rows"))
    return time.process_time() - start


def main(path):
    features = np.random.default_rng(0).normal(size=(ROWS[0], 10))
    block = "".join(",".join(f"{x:.6f}" for x in row) + f",{row[0] > 0}\n" for row in features)
    print("| form | " + " | ".join(f"{rows:,} rows" for rows in ROWS) + " |")
    print("|---|" + "--:|" * len(ROWS))
    for form, marks in FORMS.items():
        times = []
        for rows in ROWS:
            path.write_text(block.translate(marks) * (rows // ROWS[0]))
            times.append(f"{min(seconds(path) for _ in range(2)):.2f} s")
        print(f"| {form} | " + " | ".join(times) + " |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch) / "pool.csv")
