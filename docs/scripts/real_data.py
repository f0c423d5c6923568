"""Prints the table of real-data.md: python docs/scripts/real_data.py DATA_FOLDER TRACE_FOLDER"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

DATA_SETS = {"magic": ("magic.dat", "g"), "shuttle": ("shuttle.csv.gz", "1")}
DRAWS = 20
POOLPROOF = Path(sys.executable).with_name("poolproof")


def ridge_error(pool, labels, known):
    """The error on the whole pool of Algorithm 1's stage model, fitted to the known labels."""
    rows = pool[known]
    weights = np.linalg.solve(np.eye(pool.shape[1]) + rows.T @ rows, rows.T @ labels[known])
    return np.mean(np.where(pool @ weights >= 0, 1, -1) != labels)


def run(table, positive, scale, trace):
    """The command's summary, and the scaled pool with its labels."""
    with TemporaryDirectory() as scratch:
        case_file = Path(scratch) / "case.json"
        reading = ["--label", "-1", "--positive", positive, "--scale", scale, "--intercept"]
        outputs = ["--trace", trace, "--write-case", case_file, "--json"]
        summary = json.loads(subprocess.check_output([POOLPROOF, "run", table, *reading, *outputs]))
        case = json.loads(case_file.read_text())
    return summary, np.array(case["pool"]), np.array(case["labels"])


def main(data, traces):
    traces.mkdir(parents=True, exist_ok=True)
    print("| data | scale | stages | labels used | error | all labels | as many random labels |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, (file, positive) in DATA_SETS.items():
        for scale in ("longest", "rows"):
            summary, pool, labels = run(
                data / file, positive, scale, traces / f"{name}-{scale}.json"
            )
            size, used = summary["size"], summary["label_count"]
            draws = (np.random.default_rng(seed).permutation(size)[:used] for seed in range(DRAWS))
            random = [ridge_error(pool, labels, known) for known in draws]
            print(
                f"| {name} | {scale} | {len(summary['stages'])} | {used:,} ({used / size:.0%})"
                f" | {summary['error']:.2%} | {ridge_error(pool, labels, np.arange(size)):.2%}"
                f" | {np.mean(random):.2%} ± {np.std(random, ddof=1):.2%} |"
            )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
