"""Prints the table of results.md: python docs/scripts/real_data.py DATA_FOLDER TRACE_FOLDER"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from reference import fast

DATA_SETS = {"magic": ("magic.dat", "g"), "shuttle": ("shuttle.csv.gz", "1")}
DRAWS = 20
POOLPROOF = Path(sys.executable).with_name("poolproof")


def ridge_error(pool, labels, known):
    """The error on the whole pool of Algorithm 1's stage model, fitted to the known labels."""
    rows = pool[known]
    weights = np.linalg.solve(np.eye(pool.shape[1]) + rows.T @ rows, rows.T @ labels[known])
    return np.mean(np.where(pool @ weights >= 0, 1, -1) != labels)


def shown_error(trace, labels):
    """With a dagger if no hyperplane fits the run's pseudo-labels."""
    return f"{np.mean(trace.predictions != labels):.2%}" + " †" * (trace.final == "plain-ridge")


def run(table, positive, scale, trace):
    """The command's summary, and the scaled pool with its labels."""
    with TemporaryDirectory() as scratch:
        case_file = Path(scratch) / "case.json"
        reading = ["--label", "-1", "--positive", positive, "--scale", scale, "--intercept"]
        outputs = ["--trace", trace, "--write-case", case_file, "--json", "--fast"]
        summary = json.loads(subprocess.check_output([POOLPROOF, "run", table, *reading, *outputs]))
        case = json.loads(case_file.read_text())
    return summary, np.array(case["pool"]), np.array(case["labels"])


def main(data, traces):
    traces.mkdir(parents=True, exist_ok=True)
    print("| data | scale | labels | SVM | ridge | random labels | all labels", end=" ")
    print("| narrow: labels | narrow: ridge |\n|---|---" + "|--:" * 7 + "|")
    for name, (file, positive) in DATA_SETS.items():
        for scale in ("longest", "rows"):
            summary, pool, labels = run(
                data / file, positive, scale, traces / f"{name}-{scale}.json"
            )
            size, used = summary["size"], summary["label_count"]
            draws = (np.random.default_rng(seed).permutation(size)[:used] for seed in range(DRAWS))
            random = [ridge_error(pool, labels, known) for known in draws]
            ridge, narrow = (
                fast.run_linear(pool, labels, classifier="ridge", width=width)
                for width in ("paper", "narrow")
            )
            print(
                f"| {name} | {scale} | {used:,} ({used / size:.0%}) | {summary['error']:.2%}"
                f" | {shown_error(ridge, labels)}"
                f" | {np.mean(random):.2%} ± {np.std(random, ddof=1):.2%}"
                f" | {ridge_error(pool, labels, np.arange(size)):.2%}"
                f" | {narrow.label_count:,} | {shown_error(narrow, labels)} |"
            )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
