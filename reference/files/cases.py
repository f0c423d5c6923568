"""Cases and their files: all that a program needs for one run."""

import math
from dataclasses import dataclass, fields
from types import NoneType
from typing import Any, Self

import numpy as np

from reference.base.arrays import Floats, Record, Signs
from reference.base.inputs import as_numbers, as_probabilities, as_unit_ball_pool
from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.kernel_features import GaussianKernel
from reference.files.disk import FilePath, naming, read_json, refuse_shape
from reference.files.writing import write_json
from reference.problems.problem import Problem
from reference.running.trace import RULE_SETTINGS


@dataclass(frozen=True, eq=False, kw_only=True)
class Case(Record):
    """A problem with its labels and settings, which is all that a program needs for one run.

    The algorithm "linear" needs a `pool`. The algorithm "nonlinear" needs a finite class's
    `values`, `omega` and `pseudo_dimension` as numbers, and `empty_stage`. In place of `values` it
    may have a `pool`, with `kernel="gaussian"` and a `bandwidth`. `exact` says that the values are
    binary fractions that floats hold exactly, so the judge allows no rounding when it decides which
    points are confident. `catches` names the bug that the case is there to catch.
    """

    id: str
    catches: str | None = None
    seed: int = 0
    algorithm: str
    delta: float = 0.05
    width: str | float = "paper"
    omega: float | None = None
    pseudo_dimension: float | None = None
    empty_stage: str | None = None
    kernel: str | None = None
    bandwidth: float | None = None
    exact: bool = False
    pool: Floats | None = None
    values: Floats | None = None
    labels: Signs

    _shown = ("id", "algorithm", "delta", "width", "kernel", "pool", "values")

    def __post_init__(self) -> None:
        from reference.files.formats import MODELS, as_algorithm

        as_algorithm(self.algorithm)
        # One set of rules for files and for Python, so that every Case can be saved and loaded.
        kind, model = self.kind, MODELS["case"][self.kind]
        for name, value in vars(self).items():
            key = model.model_fields.get(name)
            if value is None and key is not None and key.is_required():
                raise ValueError(f"a {kind} case needs {name}")
            if value is not None and (key is None or key.annotation is NoneType):
                raise ValueError(f"a {kind} case has no {name}; leave it out")
        settings = [name for name in vars(self) if name not in ("pool", "values", "labels")]
        checked = model.check_keys(self, settings)
        checked["exact"] = bool(checked["exact"])
        if kind == "nonlinear":
            checked["values"] = as_probabilities(self.values, "values", axes=2)
        elif kind == "linear":
            checked["pool"] = as_unit_ball_pool(self.pool)
        else:
            checked["pool"] = as_numbers(self.pool, "pool", axes=2)
        points = checked["values"].T if kind == "nonlinear" else checked["pool"]
        refuse_shape(*points.shape)
        vars(self).update(checked, labels=_as_signs(self.labels, len(points)))
        self._freeze(np.int64, "labels")

    @property
    def kind(self) -> str:
        """The algorithm, or "kernel" for Algorithm 2 on a kernel class."""
        return "kernel" if self.kernel and self.algorithm == "nonlinear" else self.algorithm

    @property
    def size(self) -> int:
        """T, the number of points."""
        return len(self.labels)

    @property
    def table(self) -> Floats:
        """A row for each point, and a column for each feature or function."""
        return np.asarray(self.values).T if self.pool is None else self.pool

    def problem(self) -> Problem:
        """The pool or the class, with the labels."""
        if self.bandwidth is not None:
            kernel_class = KernelClass(self.pool, GaussianKernel(self.bandwidth))
            return Problem(function_class=kernel_class, labels=self.labels)
        if self.pseudo_dimension is None:
            return Problem(pool=self.pool, labels=self.labels)
        finite = FiniteClass(self.values, pseudo_dimension_bound=math.ceil(self.pseudo_dimension))
        return Problem(function_class=finite, labels=self.labels)

    def to_json(self) -> dict[str, Any]:
        """Returns a copy of the case, made of plain lists and numbers."""
        version = 1 if self.kernel is None else 2  # the oldest that can hold it
        document: dict[str, Any] = {"format": "poolproof-case", "version": version}
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None and value is not False:
                document[field.name] = value.tolist() if isinstance(value, np.ndarray) else value
        if document.get("pseudo_dimension", 0.5) % 1 == 0:  # a typed reader may want an integer
            document["pseudo_dimension"] = int(document["pseudo_dimension"])
        return document

    @classmethod
    def from_json(cls, document: object) -> Self:
        """The case that a parsed file describes. Unknown keys are ignored."""
        from reference.files.formats import check_file

        given = check_file(document, "case")
        del given["format"], given["version"]
        return cls(**given)

    def save(self, path: FilePath) -> None:
        """Write the case as JSON. A failure leaves no partial file. Returns nothing."""
        write_json(path, self.to_json())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Return the Case in a file.

        >>> import tempfile
        >>> case = Case(id="two", algorithm="linear", pool=[[0.6, 0.8], [1, 0]], labels=[1, -1])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     case.save(f"{folder}/two.case.json")
        ...     Case.load(f"{folder}/two.case.json") == case
        True
        """
        with naming(path):
            return cls.from_json(read_json(path))


def prescribed_by(case: Case) -> dict[str, Any]:
    """The settings of any run on the case. One that a case cannot hold is at its default."""
    return {name: getattr(case, name, default) for name, default in RULE_SETTINGS.items()}


def _as_signs(labels: Any, size: int) -> Floats:
    signs = as_numbers(labels, "labels", axes=1)
    if len(signs) != size:
        raise ValueError(f"labels has {len(signs)} entries; it needs {size}, one for each point")
    if (wrong := np.flatnonzero(np.abs(signs) != 1)).size:
        raise ValueError(f"labels[{wrong[0]}] is {signs[wrong[0]]:g}; a case's labels are -1 or 1")
    return signs
