"""What each JSON file may hold. A format's model gives both its checks and its JSON Schema.

Nothing is coerced: "1" and true are not numbers, though 1.0 is whole, as JSON Schema has it.
pydantic is slow to load, so import this module inside the function that needs it.
"""

import sys
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Tag,
    ValidationError,
    model_validator,
)
from pydantic.json_schema import models_json_schema
from pydantic_core import PydanticKnownError

from reference.base.inputs import as_choice
from reference.classes.checked import FINAL_KINDS
from reference.files.disk import quoted
from reference.problems.scaling import METHODS

NEWEST_VERSION = {"case": 2, "trace": 2}  # a file is written in the earliest that can hold it


def _plain(value: Any) -> Any:
    """A program in Python may hand over a JSON form that still holds arrays, tensors or tuples."""
    if hasattr(type(value), "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _number(value: Any) -> Any:
    """Even in strict mode, pydantic would round a Fraction, and take true for the literal 1."""
    number = value if type(value) in (int, float) else _plain(value)
    if type(number) not in (int, float):
        raise PydanticKnownError("float_type")
    if not abs(number) <= sys.float_info.max:
        raise PydanticKnownError("finite_number")
    return number


def _whole(value: Any) -> Any:
    number = _number(value)
    return int(number) if type(number) is float and number.is_integer() else number


def _rectangular(rows: list[list[float]]) -> list[list[float]]:
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"row {i} must be {len(rows[0])} long, as row 0 is, not {len(row)}")
    return rows


T = TypeVar("T")
Items = Annotated[list[T], Field(fail_fast=True), BeforeValidator(_plain)]
Filled = Annotated[list[T], Field(fail_fast=True, min_length=1), BeforeValidator(_plain)]
Rows = Annotated[Filled[T], AfterValidator(_rectangular)]
# Go writes an empty list as null.
ItemsOrNull = Annotated[Items[T] | None, AfterValidator(lambda items: items or [])]

_NUMBER, _WHOLE = BeforeValidator(_number), BeforeValidator(_whole)
Whole = Annotated[int, Field(ge=0), _WHOLE]
Count = Annotated[int, Field(ge=1), _WHOLE]
Label = Annotated[int, Field(ge=-(2**53), le=2**53), _WHOLE]  # past this, doubles skip integers
Number = Annotated[float, _NUMBER]
Positive = Annotated[float, Field(gt=0), _NUMBER]
NotNegative = Annotated[float, Field(ge=0), _NUMBER]
UpToOne = Annotated[float, Field(gt=0, le=1), _NUMBER]
Probability = Annotated[float, Field(ge=0, le=1), _NUMBER]
Numbers = Items[Number]
Features = Filled[Number]
Signs = Filled[Annotated[Literal[-1, 1], _WHOLE]]

# Where a key may take several forms, a message calls each by its tag.
Name = Annotated[T, Tag("name")]
Scalar = str | bool | int | Annotated[Number, Tag("number")]
OneWidth = Annotated[Positive, Tag("number")]
StageWidths = Annotated[Items[Positive], Tag("list")]


class Document(BaseModel):
    """A JSON object. Unknown keys are ignored, and null is as good as leaving a key out."""

    model_config = ConfigDict(
        strict=True, allow_inf_nan=False, defer_build=True, validate_assignment=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, cls):
            return given
        if not isinstance(given, Mapping):
            raise PydanticKnownError("dict_type")
        return {key: _plain(given[key]) for key in cls.model_fields if key in given}

    @classmethod
    def check(cls, document: object, name: str, prefix: str = "") -> Self:
        """The checked document, or a ValueError of one line.

        Messages call the whole document `name`, and put `prefix` before a place inside it.
        """
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise ValueError(_one_line(error, name, prefix)) from None

    @classmethod
    def check_keys(cls, record: object, keys: Iterable[str]) -> dict[str, Any]:
        """Check those of an object's attributes that are among `keys` and that this format has."""
        checked = cls.model_construct()
        shared = [key for key in keys if key in cls.model_fields]
        try:
            for key in shared:
                setattr(checked, key, _plain(getattr(record, key)))
        except ValidationError as error:
            raise ValueError(_one_line(error, cls.__name__, "")) from None
        return {key: getattr(checked, key) for key in shared}


def _one_line(error: ValidationError, name: str, prefix: str) -> str:
    """The first few faults, each with pydantic's place and message."""
    faults = []
    for fault in error.errors()[:4]:
        place = prefix + ".".join(map(str, fault["loc"])) if fault["loc"] else name
        given = fault["input"]
        shown = f" (given {quoted(given)})" if isinstance(given, str | int | float) else ""
        faults.append(f"{place}: {fault['msg']}{shown}")
    return " ".join("; ".join(faults).splitlines())


class _Envelope(Document):
    format: str
    version: Count


def check_envelope(document: object, kind: str, newest: int) -> None:
    """Refuse another kind of file, or a later version, before looking at anything else in it."""
    found = _Envelope.check(document, f"the {kind}")
    if found.format != (expected := f"poolproof-{kind}"):
        raise ValueError(f"format must be {expected!r}, not {quoted(found.format)}")
    if found.version > newest:
        raise ValueError(
            f"this {kind} has version {found.version}, and this poolproof reads none later than"
            f" version {newest}; upgrade poolproof"
        )


# Traces and cases. Each has one model, to which a subclass adds the keys of one algorithm.

Omega = Annotated[NotNegative, Field(description="The weight in the stopping rule, used as given.")]
PseudoDimension = Annotated[Positive, Field(description="V in K_l, used as given.")]
_WIDTH = "The rule for K_l, or a number to use in every stage."
_TRACE_WIDTH = "The rule for K_l, one number for every stage, or one for each."
_FUNCTION = "A row of the values, or null for the constant 1/2."
_LABELS = "Each is -1 or 1 in a trace that conforms."


class TraceStage(Document):
    """One stage. Points are positions in the original pool, from 0. A null list is empty."""

    queried: ItemsOrNull[Whole] = Field(description="Q_l, in pick order.")
    labels: ItemsOrNull[Label] = Field(description=_LABELS)
    confident: ItemsOrNull[Whole] = Field(description="C_l, in any order.")
    pseudo_labels: ItemsOrNull[Label] = Field(description=_LABELS)
    threshold: NotNegative | None = Field(None, description="eps_l.")
    weights: Numbers | None = None
    function: Whole | None = Field(None, description=_FUNCTION)


class _Trace(Document):
    format: Literal["poolproof-trace"]
    version: Annotated[int, Field(ge=1, le=NEWEST_VERSION["trace"]), _WHOLE]
    size: Count = Field(description="T, the number of points in the pool.")
    delta: UpToOne
    function_class: Literal["finite", "linear", "kernel"] | None = None
    selection: Literal["greedy", "admissible"] | None = None
    batch_size: Count | None = None
    positive: Scalar | None = Field(None, description="The user's label that stands for +1.")
    column_names: Any = Field(None, description="Those of the pool, if it was a DataFrame.")
    source: Any = Field(None, description="How poolproof read the pool. Others leave it out.")
    stages: ItemsOrNull[TraceStage] = Field(description="Every stage in order, empty ones too.")
    final: Literal[*FINAL_KINDS, "consistent-ridge", "plain-ridge"] | None = Field(  # type: ignore[valid-type]
        None, description="What the final classifier was trained on."
    )
    weights: Numbers | None = None
    function: Whole | None = Field(None, description=_FUNCTION)
    predictions: Items[Label] | None = Field(None, description="The final label of every point.")


class LinearTrace(_Trace):
    """A run of Algorithm 1."""

    algorithm: Literal["linear"]
    width: Name[Literal["paper", "narrow"]] | OneWidth | StageWidths = Field(
        description=_TRACE_WIDTH
    )
    final_rule: Literal["svm", "ridge"] | None = Field(None, description="If left out, svm.")


class NonlinearTrace(_Trace):
    """A run of Algorithm 2."""

    algorithm: Literal["nonlinear"]
    width: Name[Literal["paper", "finite", "narrow"]] | OneWidth | StageWidths = Field(
        description=_TRACE_WIDTH
    )
    omega: Omega
    pseudo_dimension: PseudoDimension
    empty_stage: Literal["paper", "repaired"]
    final_rule: Literal["svm"] | None = Field(None, description="Only Algorithm 1 has another.")


class _Case(Document):
    format: Literal["poolproof-case"]
    version: Annotated[int, Field(ge=1, le=NEWEST_VERSION["case"]), _WHOLE]
    id: str
    catches: str | None = Field(None, description="The bug that this case is there to catch.")
    seed: Whole = Field(description="The only randomness that a program may use.")
    delta: UpToOne
    exact: bool | None = Field(
        None, description="The values are dyadic, and the confident test gets no tolerance."
    )
    labels: Signs


class LinearCase(_Case):
    """A pool for Algorithm 1."""

    algorithm: Literal["linear"]
    width: Name[Literal["paper"]] | OneWidth = Field(description=_WIDTH)
    pool: Rows[Features] = Field(description="One point to a row.")


class _CaseForAlgorithm2(_Case):
    algorithm: Literal["nonlinear"]
    width: Name[Literal["paper", "finite"]] | OneWidth = Field(description=_WIDTH)
    omega: Omega
    pseudo_dimension: PseudoDimension
    empty_stage: Literal["paper", "repaired"]


class NonlinearCase(_CaseForAlgorithm2):
    """A finite class for Algorithm 2."""

    values: Rows[Filled[Probability]] = Field(
        description="One function to a row, one point to a column."
    )


class KernelCase(_CaseForAlgorithm2):
    """A kernel class for Algorithm 2."""

    version: Annotated[Literal[2], _WHOLE]
    kernel: Literal["gaussian"] = Field(description="exp(-|x - z|^2 / (2 bandwidth^2)).")
    bandwidth: Positive
    pool: Rows[Features] = Field(description="One point to a row, of any length.")
    values: None = None


MODELS: dict[str, dict[str, type[Document]]] = {
    "case": {"linear": LinearCase, "nonlinear": NonlinearCase, "kernel": KernelCase},
    "trace": {"linear": LinearTrace, "nonlinear": NonlinearTrace},
}
_DESCRIPTIONS = {
    "case": "A problem and the settings to run it with. Unknown keys are ignored. The reader also"
    " checks that rows have one length, that there is one label for each point, and that no row"
    " of Algorithm 1's pool is longer than 1.",
    "trace": "The record of one run. Unknown keys are ignored. The reader also checks that indices"
    " are below size, and that each list of labels is as long as its list of points."
    " A width that is narrow or a list, and the final_rule ridge, need version 2.",
}


def check_file(document: Any, kind: str) -> dict[str, Any]:
    """The checked values of a "trace" or a "case". A key that holds null is left out."""
    check_envelope(document, kind, NEWEST_VERSION[kind])
    model = MODELS[kind][as_algorithm(document.get("algorithm"))]
    if kind == "case" and _is_kernel_case(document):
        model = KernelCase
    checked = model.check(document, f"the {kind}")
    return {key: value for key, value in checked if value is not None}


def as_algorithm(name: Any) -> str:
    return as_choice(name, "algorithm", ("linear", "nonlinear"))


def _is_kernel_case(case: Any) -> bool:
    """In a whole case of version 1, `kernel` is an unknown key, and is ignored."""
    lacks_values = case["algorithm"] == "nonlinear" and case.get("values") is None
    return case.get("kernel") is not None and (case["version"] > 1 or lacks_values)


def schema(kind: str) -> dict[str, Any]:
    """The JSON Schema of a "trace" or a "case"."""
    models = MODELS[kind].values()
    choices, definitions = models_json_schema([(model, "validation") for model in models])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"poolproof {kind}, version {NEWEST_VERSION[kind]}",
        "description": _DESCRIPTIONS[kind],
        "oneOf": list(choices.values()),
        **definitions,
    }


# Smaller documents, which need no schema.


class TruthFile(Document):
    probabilities: Numbers
    weights: Numbers | None = None
    # JSON has no number for a hard margin's alpha.
    alpha: Annotated[NotNegative, Tag("number")] | Name[Literal["inf"]] | None = None
    epsilon0: UpToOne | None = None


class SourceRecord(Document):
    label: str | None = None
    positive: str | None = None
    ignore: Items[str] | None = None
    columns: Items[str] | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    scale: Literal[*METHODS] | None = None  # type: ignore[valid-type]
    intercept: bool | None = None
    bandwidth: Positive | None = None
    files: dict[str, str | None]
    fingerprints: dict[str, str | None]


class StudyManifest(Document):
    setting: Literal["quick", "full"]
    revision: Count
    study: str
    release: str
    runs: Filled[Any]
