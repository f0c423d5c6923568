"""What each JSON file may hold. One model gives both a format's checks and its JSON Schema.

Nothing is coerced: "1" and true are not numbers, though 1.0 is whole, as JSON Schema has it.
pydantic is slow to load, so import this module inside the function that needs it.
"""

import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic.json_schema import models_json_schema

from reference.base.class_checks import FINAL_KINDS
from reference.base.limits import refuse_above
from reference.files.disk import MOST_ROWS, MOST_STAGES, quoted
from reference.problems.scaling import METHODS

TRACE_VERSION = 2  # see trace_version
CASE_VERSION = 2  # only a kernel case needs it; any other is written as version 1

# Values, each with the words for it in a message.


def _plain(value: Any) -> Any:
    """A program in Python may hand over a JSON form that still holds arrays, tensors or tuples."""
    if hasattr(type(value), "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _number(value: Any) -> Any:
    """None for what is no int or float: even in strict mode, pydantic would round a Fraction."""
    if type(value) not in (int, float):
        value = _plain(value)
    return value if type(value) in (int, float) and abs(value) <= sys.float_info.max else None


def _whole(value: Any) -> Any:
    return int(value) if type(value := _number(value)) is float and value.is_integer() else value


def _must_be(wanted: str, value: object) -> str:
    if (value := _plain(value)) is None or isinstance(value, bool):
        shown = {None: "null", True: "true", False: "false"}[value]
    elif isinstance(value, Mapping | list):
        shown = "a list" if isinstance(value, list) else "an object"
    else:
        shown = quoted(value) if isinstance(value, str | int | float) else type(value).__name__
    return f"must be {wanted}, not {shown}"


def _one(wanted: str, prepare: Callable[[Any], Any] = _plain) -> WrapValidator:
    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(prepare(value))
        except ValidationError:
            raise ValueError(_must_be(wanted, value)) from None

    return WrapValidator(validate)


def _each(wanted: str, prepare: Callable[[Any], Any] = _plain) -> WrapValidator:
    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        if not isinstance(items := _plain(value), list):
            raise ValueError(_must_be("a list", value))
        try:
            return handler(list(map(prepare, items)))
        except ValidationError as error:
            if not (place := error.errors()[0]["loc"]):
                raise
            raise ValueError(f"[{place[0]}] {_must_be(wanted, items[int(place[0])])}") from None

    return WrapValidator(validate)


def _rectangular(rows: list[list[float]]) -> list[list[float]]:
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"[{i}] must be {len(rows[0])} long, as row 0 is, not {len(row)}")
    return rows


T = TypeVar("T")
Items = Annotated[list[T], Field(fail_fast=True)]
Filled = Annotated[list[T], Field(fail_fast=True, min_length=1)]
Rows = Annotated[Filled[T], AfterValidator(_rectangular)]

Text = Annotated[str, _one("text")]
Flag = Annotated[bool, _one("true or false")]
Whole = Annotated[int, Field(ge=0), _one("a whole number, 0 or more", _whole)]
Count = Annotated[int, Field(ge=1), _one("a whole number, 1 or more", _whole)]
Number = Annotated[float, _one("a finite number", _number)]
Positive = Annotated[float, Field(gt=0), _one("a number in (0, inf)", _number)]
NotNegative = Annotated[float, Field(ge=0), _one("a number in [0, inf)", _number)]
UpToOne = Annotated[float, Field(gt=0, le=1), _one("a number in (0, 1]", _number)]
Scalar = Annotated[str | bool | int | Number, _one("text, a finite number, true or false")]

_Exact = Annotated[int, Field(ge=-(2**53), le=2**53)]  # past this, doubles give another number
_Probability = Annotated[float, Field(ge=0, le=1)]
Numbers = Annotated[Items[float], _each("a finite number", _number)]
Wholes = Annotated[Items[_Exact], _each("a whole number", _whole)]
Points = Annotated[Items[Annotated[int, Field(ge=0)]], _each("a whole number, 0 or more", _whole)]
Signs = Annotated[Filled[Literal[-1, 1]], _each("-1 or 1", _whole)]
Features = Annotated[Filled[float], _each("a finite number", _number)]
Probabilities = Annotated[Filled[_Probability], _each("a number in [0, 1]", _number)]


class Document(BaseModel):
    """A JSON object. Unknown keys are ignored, and null is as good as leaving a key out."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {key: _plain(given[key]) for key in cls.model_fields if key in given}

    @classmethod
    def check(cls, document: object, name: str, prefix: str = "") -> Self:
        """The checked document, or a ValueError about its first fault.

        Messages call the whole document `name`, and put `prefix` before a place inside it.
        """
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            fault = error.errors()[0]
        kind, way, context = fault["type"], fault["loc"], fault.get("ctx", {})
        if kind == "value_error" and not way:
            raise context["error"]
        if kind == "missing":
            way, problem = way[:-1], f"lacks the required key {way[-1]!r}; add it"
        elif kind == "too_short":
            problem = "is empty; it needs at least one number"
        elif kind == "value_error":
            problem = str(context["error"])
        else:
            wanted = {"list_type": "a list", "literal_error": context.get("expected")}
            problem = _must_be(wanted.get(kind) or "a JSON object", fault["input"])
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in way)
        place = prefix + steps[1:] if way else name
        raise ValueError(place + ("" if problem.startswith("[") else " ") + problem)


# What the formats share.


class _Envelope(Document):
    format: Text
    version: Count


def check_envelope(document: object, kind: str, newest: int) -> None:
    """Refuse another kind of file, or a later version, before looking at anything else in it."""
    found = _Envelope.check(document, f"the {kind}")
    if found.format != (expected := f"poolproof-{kind}"):
        raise ValueError(f"format {_must_be(repr(expected), found.format)}")
    if found.version > newest:
        raise ValueError(
            f"this {kind} has version {found.version}, and this poolproof reads none later than"
            f" version {newest}; upgrade poolproof"
        )


class Settings(Document):
    """What a case prescribes and a trace repeats."""

    algorithm: Literal["linear", "nonlinear"]


_WIDTH = Field(description="The rule for K_l, or a number to use in every stage.")


class LinearSettings(Settings):
    algorithm: Literal["linear"] = Field(description="Algorithm 1.")
    delta: UpToOne
    width: Annotated[Literal["paper"] | Positive, _one("'paper' or a positive number"), _WIDTH]


class NonlinearSettings(Settings):
    algorithm: Literal["nonlinear"] = Field(description="Algorithm 2.")
    delta: UpToOne
    width: Annotated[
        Literal["paper", "finite"] | Positive,
        _one("'paper', 'finite' or a positive number"),
        _WIDTH,
    ]
    omega: NotNegative = Field(description="The weight in the stopping rule, used as given.")
    pseudo_dimension: Positive = Field(description="V in K_l, used as given.")
    empty_stage: Literal["paper", "repaired"]


def check_settings(document: object, name: str) -> dict[str, Any]:
    """The checked settings alone, of a "case" or a "trace" that was made in Python."""
    linear, nonlinear = (
        (_LinearRun, _NonlinearRun) if name == "the trace" else (LinearSettings, NonlinearSettings)
    )
    model = linear if Settings.check(document, name).algorithm == "linear" else nonlinear
    return dict(model.check(document, name))


# Traces. Beyond a case's settings, they may have those that are not the paper's.

_RUN_WIDTH = Field(description="The rule for K_l, one number for every stage, or one for each.")


def trace_version(settings: Mapping[str, Any]) -> int:
    """The earliest version that can hold these settings."""
    width, final_rule = settings["width"], settings["final_rule"]
    return 2 if isinstance(width, list | tuple) or width == "narrow" or final_rule == "ridge" else 1


class _LinearRun(LinearSettings):
    width: Annotated[  # type: ignore[assignment]
        Literal["paper", "narrow"] | Positive | Items[Positive],
        _one("'paper', 'narrow', a positive number or a list of them"),
        _RUN_WIDTH,
    ]
    final_rule: Literal["svm", "ridge"] | None = Field(None, description="If left out, svm.")


class _NonlinearRun(NonlinearSettings):
    width: Annotated[  # type: ignore[assignment]
        Literal["paper", "finite", "narrow"] | Positive | Items[Positive],
        _one("'paper', 'finite', 'narrow', a positive number or a list of them"),
        _RUN_WIDTH,
    ]
    final_rule: Literal["svm"] | None = Field(None, description="Only Algorithm 1 has another.")


_FUNCTION = Field(description="A row of the values, or null for the constant 1/2.")


class TraceStage(Document):
    """One stage. Points are positions in the original pool, from 0."""

    queried: Points = Field(description="Q_l, in pick order.")
    labels: Wholes = Field(description="Each is -1 or 1 in a trace that conforms.")
    confident: Points = Field(description="C_l, in any order.")
    pseudo_labels: Wholes = Field(description="Each is -1 or 1 in a trace that conforms.")
    threshold: NotNegative | None = Field(None, description="eps_l.")
    weights: Numbers | None = None
    function: Annotated[Whole | None, _FUNCTION] = None


class _Trace(Document):
    format: Literal["poolproof-trace"]
    version: Annotated[int, Field(ge=1, le=TRACE_VERSION), _one("a known version", _whole)]
    size: Count = Field(description="T, the number of points in the pool.")
    function_class: Literal["finite", "linear", "kernel"] | None = None
    selection: Literal["greedy", "admissible"] | None = None
    batch_size: Count | None = None
    positive: Scalar | None = Field(None, description="The user's label that stands for +1.")
    source: Any = Field(None, description="How poolproof read the pool. Others leave it out.")
    stages: Items[TraceStage] = Field(description="Every stage in order, empty ones too.")
    final: Literal[*FINAL_KINDS, "consistent-ridge", "plain-ridge"] | None = Field(  # type: ignore[valid-type]
        None, description="What the final classifier was trained on."
    )
    weights: Numbers | None = None
    function: Annotated[Whole | None, _FUNCTION] = None
    predictions: Wholes | None = Field(None, description="The final label of every point.")

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        refuse_above(self.size, MOST_ROWS, of="points", instead="check the trace's size")
        refuse_above(len(self.stages), MOST_STAGES, of="stages", instead="no run has so many")
        for i, stage in enumerate(self.stages):
            for points, labels in (("queried", "labels"), ("confident", "pseudo_labels")):
                _in_the_pool(f"stages[{i}].{points}", listed := getattr(stage, points), self.size)
                _one_for_each(f"stages[{i}].{labels}", getattr(stage, labels), len(listed))
        if self.predictions is not None:
            _one_for_each("predictions", self.predictions, self.size)
        given = dict(self)
        if isinstance(widths := given["width"], list) and len(widths) != len(self.stages):
            wanted = f"{len(self.stages)} long, with one entry for each stage"
            raise ValueError(f"width {_must_be(wanted, len(widths))}")
        if self.version < (needed := trace_version(given)):
            wanted = f"{needed} with this width or final_rule"
            raise ValueError(f"version {_must_be(wanted, self.version)}")
        return self


def _in_the_pool(place: str, points: list[int], size: int) -> None:
    for i, point in enumerate(points):
        if point >= size:
            raise ValueError(f"{place}[{i}] {_must_be(f'a point from 0 to {size - 1}', point)}")


def _one_for_each(place: str, labels: list[int], count: int) -> None:
    if len(labels) != count:
        wanted = f"{count} long, with one entry for each point"
        raise ValueError(f"{place} {_must_be(wanted, len(labels))}")


class LinearTrace(_Trace, _LinearRun):
    """A run of Algorithm 1."""


class NonlinearTrace(_Trace, _NonlinearRun):
    """A run of Algorithm 2."""


# Cases.


class _CaseIdentity(Document):
    id: Text
    catches: Text | None = Field(None, description="The bug that this case is there to catch.")
    seed: Whole = Field(description="The only randomness that a program may use.")


class CaseArguments(_CaseIdentity):
    """What `Case` takes in Python, besides the settings and the arrays."""

    exact: Flag
    kernel: Literal["gaussian"] | None = None
    bandwidth: Positive | None = None


class _Case(_CaseIdentity):
    format: Literal["poolproof-case"]
    version: Annotated[int, Field(ge=1, le=CASE_VERSION), _one("a known version", _whole)]
    exact: Flag | None = Field(
        None, description="The values are dyadic, and the confident test gets no tolerance."
    )
    labels: Signs


class LinearCase(_Case, LinearSettings):
    """A pool for Algorithm 1."""

    pool: Rows[Features] = Field(description="One point to a row.")


class NonlinearCase(_Case, NonlinearSettings):
    """A finite class for Algorithm 2."""

    values: Rows[Probabilities] = Field(description="One function to a row, one point to a column.")


class KernelCase(_Case, NonlinearSettings):
    """A kernel class for Algorithm 2."""

    version: Annotated[Literal[2], _one("2 in a kernel case", _whole)]
    kernel: Literal["gaussian"] = Field(description="exp(-|x - z|^2 / (2 bandwidth^2)).")
    bandwidth: Positive
    pool: Rows[Features] = Field(description="One point to a row, of any length.")
    values: Annotated[None, _one("left out of a kernel case")] = None


# The two public formats: each has a version, and a model for each algorithm.

_FORMATS: dict[str, tuple[int, dict[str, type[Document]]]] = {
    "case": (
        CASE_VERSION,
        {"linear": LinearCase, "nonlinear": NonlinearCase, "kernel": KernelCase},
    ),
    "trace": (TRACE_VERSION, {"linear": LinearTrace, "nonlinear": NonlinearTrace}),
}
_DESCRIPTIONS = {
    "case": "A problem and the settings to run it with. Unknown keys are ignored. The reader also"
    " checks that rows have one length, that there is one label for each point, and that no row"
    " of Algorithm 1's pool is longer than 1.",
    "trace": "The record of one run. Unknown keys are ignored. The reader also checks that indices"
    " are below size, and that each list of labels is as long as its list of points."
    " A width that is narrow or a list, and the final_rule ridge, need version 2.",
}


def check_file(document: object, kind: str) -> dict[str, Any]:
    """The checked values of a "trace" or a "case", without the envelope and without nulls."""
    newest, models = _FORMATS[kind]
    check_envelope(document, kind, newest)
    name = f"the {kind}"
    model = models[Settings.check(document, name).algorithm]
    if kind == "case" and _is_kernel_case(document):
        model = KernelCase
    checked = model.check(document, name)
    return {
        key: value
        for key, value in checked
        if value is not None and key not in _Envelope.model_fields
    }


def _is_kernel_case(case: Any) -> bool:
    """In a whole case of version 1, `kernel` is an unknown key, and is ignored."""
    lacks_values = case["algorithm"] == "nonlinear" and case.get("values") is None
    return case.get("kernel") is not None and (case["version"] > 1 or lacks_values)


def schema(kind: str) -> dict[str, Any]:
    """The JSON Schema of a "trace" or a "case"."""
    newest, models = _FORMATS[kind]
    choices, definitions = models_json_schema([(model, "validation") for model in models.values()])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"poolproof {kind}, version {newest}",
        "description": _DESCRIPTIONS[kind],
        "oneOf": list(choices.values()),
        **definitions,
    }


# Smaller documents, which need no schema.


class TruthFile(Document):
    probabilities: Numbers
    weights: Numbers | None = None
    # JSON has no number for a hard margin's alpha.
    alpha: Annotated[NotNegative | Literal["inf"], _one("a number in [0, inf) or 'inf'")] | None = (
        None
    )
    epsilon0: UpToOne | None = None


class _FileNames(Document):
    pool: Text | None = None
    values: Text | None = None


class _Fingerprints(Document):
    features: Text | None = None
    labels: Text | None = None
    points: Text | None = None
    values: Text | None = None


class SourceRecord(Document):
    label: Text | None = None
    positive: Text | None = None
    ignore: Annotated[Items[str], _each("a column's name")] | None = None
    header: Flag | None = None
    decimal: Literal[".", ","] | None = None
    scale: Literal[*METHODS] | None = None  # type: ignore[valid-type]
    intercept: Flag | None = None
    bandwidth: Positive | None = None
    files: _FileNames
    fingerprints: _Fingerprints


class StudyManifest(Document):
    setting: Literal["quick", "full"]
    revision: Count
    study: Text
    release: Text
    runs: Any
