"""Both algorithms from the definition alone, in small steps that a subclass can get wrong.

It imports nothing of poolproof's, and runs as a program too: plain.py CASE.json TRACE.json.
"""

import json
import sys
from math import e, log, sqrt
from pathlib import Path

import numpy as np

SETTINGS = ("algorithm", "delta", "width", "omega", "pseudo_dimension", "empty_stage")


def sign(margins):
    return np.where(margins >= 0, 1, -1)


class Plain:
    dtype = np.float64
    first_stage = 1
    log = staticmethod(log)

    def __init__(self, case, oracle, complete):
        self.case, self.oracle, self.complete = case, oracle, complete
        self.linear = case["algorithm"] == "linear"
        table = np.array(case["pool" if self.linear else "values"], dtype=self.dtype)
        self.points = table if self.linear else table.T  # one row for each point
        self.size, self.columns = self.points.shape
        self.random = np.random.default_rng(case["seed"])
        self.pool, self.stages = np.arange(self.size), []

    @classmethod
    def minimal(cls, case, oracle):
        """A run that writes only the required keys."""
        return cls(case, oracle, complete=False).run()

    @classmethod
    def full(cls, case, oracle):
        """A run that writes its fits, its final classifier and its predictions too."""
        return cls(case, oracle, complete=True).run()

    def run(self):
        number = self.first_stage
        while True:
            self.stages.append(self.stage(number))
            self.pool = self.shrunken(self.stages[-1])
            # The second test ends the runs of programs that would go on for ever.
            if self.stops(number, len(self.pool)) or number == 14:
                break
            number += 1
        trace = {name: self.case[name] for name in SETTINGS if name in self.case}
        trace |= {"format": "poolproof-trace", "version": 1, "size": self.size}
        trace["stages"] = [self.written(stage) for stage in self.stages]
        return trace | (self.output() if self.complete else {})

    def stage(self, number):
        queried = np.array(self.select(self.floor(self.threshold(number))), dtype=int)
        labels = self.ask(queried)
        model = self.stage_model(queried, labels)
        rest = self.unqueried(queried)
        margins = self.margins(model)[rest]
        sure = self.is_confident(margins, number)
        return {
            "queried": queried,
            "labels": labels,
            "confident": rest[sure],
            "pseudo_labels": self.pseudo_labels(rest[sure], margins[sure]),
            "model": model,
        }

    def written(self, stage):
        lists = {key: value.tolist() for key, value in stage.items() if key != "model"}
        return lists | (self.named(stage["model"]) if self.complete else {})

    def named(self, model):
        return {"weights": model.tolist()} if self.linear else {"function": model}

    def ask(self, queried):
        return np.array(self.oracle(queried), dtype=int)

    def unqueried(self, queried):
        return self.pool[~np.isin(self.pool, queried)]

    def shrunken(self, stage):
        return self.pool[~np.isin(self.pool, np.append(stage["queried"], stage["confident"]))]

    def so_far(self, key):
        return np.concatenate([np.arange(0)] + [stage[key] for stage in self.stages])

    # The threshold

    def threshold(self, number):
        return 2.0**-number / self.width(number, self.size, self.case["delta"])

    def width(self, number, size, delta):
        if not isinstance(self.case["width"], str):
            return self.case["width"]
        union = self.union(number) / delta
        if self.linear:
            return self.linear_width(union, size)
        if self.case["width"] == "finite":
            return self.finite_width(union, self.columns)
        return sqrt(self.covering_square(union, size, self.case["pseudo_dimension"]))

    def union(self, number):
        return max(1, number * (number + 1))

    def linear_width(self, union, size):
        return sqrt(2 * self.log(2 * union * size)) + 1

    def finite_width(self, union, functions):
        return sqrt(1 + 2 * self.log(union * functions))

    def covering_square(self, union, size, dimension):
        cover = (e * size * size / dimension) ** dimension
        return (
            8 * self.log(2 * union * cover) + 2 * (8 + sqrt(8 * self.log(8 * union * size**2))) + 1
        )

    def floor(self, threshold):
        return threshold**2

    # Selection

    def select(self, floor):
        picks, left = [], self.pool
        self.start()
        while len(left):
            scores = self.scores(left)
            if scores.max() <= floor:
                break
            picks.append(self.choose(left, scores, floor))
            self.add(picks[-1])
            left = left[left != picks[-1]]
        return picks

    def choose(self, left, scores, floor):
        return left[self.among(np.flatnonzero(scores == scores.max()))]

    def among(self, tied):
        """The tie rule, for points and for functions."""
        return int(tied[0])

    def start(self):
        if self.linear:
            self.matrix = np.eye(self.columns, dtype=self.dtype)
        else:
            first, second = self.pairs()
            self.gaps = (self.points[:, first] - self.points[:, second]) ** 2
            self.sums = np.ones(len(first), dtype=self.dtype)

    def pairs(self):
        return np.triu_indices(self.columns, 1)

    def add(self, point):
        if self.linear:
            self.matrix += np.outer(self.points[point], self.points[point])
        else:
            self.sums += self.gaps[point]

    def scores(self, left):
        if self.linear:
            return (self.points[left] @ np.linalg.inv(self.matrix) * self.points[left]).sum(axis=1)
        return (self.gaps[left] / self.sums).max(axis=1, initial=0)

    # The fit and the confident set

    def stage_model(self, queried, labels):
        if not len(queried) and self.case.get("empty_stage") == "paper":
            return None
        return self.fit(queried, labels)

    def fit(self, queried, labels):
        rows, labels = self.points[queried], labels.astype(self.dtype)
        if self.linear:
            return self.ridge(rows, labels)
        return self.least(self.losses(rows, labels[:, None]))

    def ridge(self, rows, labels):
        return np.linalg.solve(
            np.eye(self.columns, dtype=self.dtype) + rows.T @ rows, labels @ rows
        )

    def losses(self, rows, labels):
        return ((rows - (1 + labels) / 2) ** 2).sum(axis=0)

    def least(self, losses):
        return self.among(np.flatnonzero(losses == losses.min()))

    def margins(self, model):
        if model is None:
            return np.zeros(self.size)
        return self.points @ model if self.linear else self.points[:, model] - 0.5

    def is_confident(self, margins, number):
        return np.abs(margins) > 2.0**-number

    def pseudo_labels(self, confident, margins):
        return sign(margins)

    # Stopping, and the output

    def omega(self):
        return self.columns if self.linear else self.case["omega"]

    def stops(self, number, left):
        return left == 0 or self.omega() == 0 or left < self.omega() * 4 ** (number - 1)

    def output(self):
        model = self.final_model(self.so_far("confident"), self.so_far("pseudo_labels"))
        return self.named(model) | {"predictions": self.predictions(model).tolist()}

    def final_model(self, confident, pseudo_labels):
        if not self.linear:
            wrong = sign(self.points[confident] - 0.5) != pseudo_labels[:, None]
            return self.least(wrong.sum(axis=0))
        if not len(confident):
            return self.fit(self.so_far("queried"), self.so_far("labels"))
        signed = pseudo_labels[:, None] * self.points[confident].astype(float)
        return self.svm(signed).astype(self.dtype)

    def svm(self, signed, cost=1.0):
        """The usual quadratic programs, which neither the reference nor the judge solves."""
        from scipy.optimize import linprog

        count, zero = len(signed), np.zeros(self.columns)
        if linprog(zero, -signed, -np.ones(count), bounds=(None, None)).success:
            return _quadratic(signed, 0, cost)
        return self.soft_margin(signed, cost)

    def soft_margin(self, signed, cost=1.0):
        return _quadratic(signed, len(signed), cost)

    def predictions(self, model):
        predictions = sign(self.margins(model))
        predictions[self.so_far("confident")] = self.so_far("pseudo_labels")
        return predictions


def _quadratic(signed, extra, cost):
    """min |w|^2/2 + cost sum(s), with signed @ w + s >= 1, for `extra` slacks s >= 0."""
    import clarabel
    from scipy import sparse

    count, columns = signed.shape
    is_weight = np.append(np.ones(columns), np.zeros(extra))
    margins = sparse.hstack([sparse.csc_matrix(signed), sparse.eye(count, extra)])
    rows = sparse.vstack([margins, sparse.eye(columns + extra, format="csr")[columns:]])
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    solver = clarabel.DefaultSolver(
        sparse.diags(is_weight, format="csc"),
        cost * (1 - is_weight),
        sparse.csc_matrix(-rows),
        -np.append(np.ones(count), np.zeros(extra)),
        [clarabel.NonnegativeConeT(count + extra)],
        settings,
    )
    return np.array(solver.solve().x[:columns])


def main(run, case_path, trace_path):
    case = json.loads(Path(case_path).read_text())
    Path(trace_path).write_text(json.dumps(run(case, np.array(case["labels"]).take)))


if __name__ == "__main__":
    main(Plain.minimal, *sys.argv[1:])
