"""Pins what outside programs may rely on. A line of public_surface.txt may be added, never lost."""

import dataclasses
import importlib
import inspect
import re
import typing
from pathlib import Path

import pytest

import bounds
import reference
from bounds.catalogue import CLAIMS, ERRATA, FORMULAS
from bounds.commands.dispatch import build_parser
from bounds.commands.entry import commands

ROOT = Path(__file__).parent.parent
PINNED = ROOT / "tests/public_surface.txt"


def public_names():
    for path in sorted(
        [*ROOT.glob("reference/**/__init__.py"), *ROOT.glob("bounds/**/__init__.py")]
    ):
        package = importlib.import_module(".".join(path.parent.relative_to(ROOT).parts))
        for name in getattr(package, "__all__", ()):
            yield package.__name__, name, getattr(package, name)


def signature(function):
    found = inspect.signature(function)
    shown = [
        one.replace(annotation=one.empty) for one in found.parameters.values() if one.name[0] != "_"
    ]
    return str(found.replace(parameters=shown, return_annotation=found.empty))


def surface():
    for package, name, value in public_names():
        made_by_us = value in (
            reference.Learner,
            reference.FunctionClass,
            reference.crowd.Posterior,
        )
        callable_ = (
            callable(value)
            and not made_by_us
            and not (inspect.isclass(value) and issubclass(value, Exception))
        )
        yield f"{package}.{name}{signature(value) if callable_ else ''}"
    for owner, methods in [
        (reference.Learner, "linear nonlinear ask tell"),
        (reference.FunctionClass, "squared_diversity fit final_model dimension_bracket restrict"),
        (reference.crowd.Posterior, "predict samples"),
        (reference.conformance.Case, "load save"),
    ]:
        yield from (
            f"{owner.__name__}.{name}{signature(getattr(owner, name))}" for name in methods.split()
        )
    yield from (f"claim {one.id}({one.arguments})" for one in (CLAIMS | ERRATA).values())
    yield from (f"formula {one.id}({', '.join(one.parameters)})" for one in FORMULAS.values())
    (subparsers,) = build_parser(commands())._subparsers._group_actions
    for command, parser in subparsers.choices.items():
        yield from (
            f"poolproof {command} {flag}"
            for flag in parser._option_string_actions
            if flag not in {"-h", "--help"}
        )


def test_names_signatures_claims_and_flags_are_as_pinned():
    assert sorted(surface()) == PINNED.read_text().splitlines()


def public_callables():
    for package, name, value in public_names():
        if inspect.isfunction(value):
            yield f"{package}.{name}", value
        elif inspect.isclass(value):
            for method, function in inspect.getmembers(value, inspect.isroutine):
                ours = getattr(function, "__module__", None) or ""
                if ours.startswith(("reference", "bounds")) and (
                    method == "__init__" or not method.startswith("_")
                ):
                    yield f"{package}.{name}.{method}", function


def test_help_shows_each_signature_as_it_is_written():
    expanded = re.compile(r"\b(numpy|typing|collections|pathlib|reference|bounds)\.|Union|Ref\(")
    shown = {name: str(inspect.signature(function)) for name, function in public_callables()}
    assert "select: 'Selector | None'" in shown["reference.fast.run_linear"]
    assert [name for name, text in shown.items() if expanded.search(text)] == []


def test_type_hints_can_be_resolved():
    for name, function in public_callables():
        # The strategies' return type belongs to hypothesis, which is optional.
        if not name.endswith("_strategy"):
            assert typing.get_type_hints(function).keys() == function.__annotations__.keys()
    assert typing.get_type_hints(reference.fast.run_linear)["return"] is reference.Trace


def results():
    three = reference.FiniteClass([[0, 0], [0, 1], [0.5, 0.5]])
    trace = reference.run_nonlinear(three, [1, 1])
    report = bounds.check(trace, three)
    return [
        (trace, "label_count classifier"),
        (trace.stages[0], "queried labels confident pseudo_labels threshold weights function"),
        (trace.classifier, "kind weights function predict"),
        (three, "values size"),
        (reference.Learner.linear([[1]]), "done trace"),
        (reference.g_optimal_design([[1]]), "weights value logdet gap"),
        (reference.scale_to_unit_ball([[0], [1]])[1], "apply"),
        (report, "ok rows"),
        (bounds.claim("lemma-10"), "id statement kind provenance arguments evaluate"),
        (bounds.formula("lemma-10"), "parameters expression text latex"),
        (bounds.eluder_sequence(three, 0), "points pairs squared_scale"),
        (bounds.shattered_set(three), "points levels"),
    ]


def test_results_keep_their_attributes():
    for result, names in results():
        assert [name for name in names.split() if not hasattr(result, name)] == []
    fields = [field.name for field in dataclasses.fields(bounds.claims.report.Row)]
    assert fields == [
        "id",
        "quantity",
        "stage",
        "kind",
        "observed",
        "bound",
        "status",
        "reason",
        "vacuous",
        "ours",
        "ratio",
    ]


def test_every_public_name_is_documented():
    docs = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    assert [name for _, name, _ in public_names() if not re.search(rf"[`.]{name}\b", docs)] == []


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError):
        _ = bounds.no_such_name
