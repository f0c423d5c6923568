"""`poolproof vectors`: writes the cases, a reference trace for each, and the JSON Schemas."""

import argparse
import json
from pathlib import Path
from typing import Any

from bounds.commands.conform import add_case_arguments
from bounds.commands.dispatch import FINE
from bounds.commands.output import print_json, say
from reference import fast
from reference.base.progress import report_progress
from reference.conformance.cases import fixed_cases, is_large, reference_trace
from reference.files.traces import trace_to_json
from reference.files.writing import Kind, check_outputs, json_kind, write_json, write_whole

NAME = "vectors"
SUMMARY = "Write the conformance cases, a reference trace for each, and the JSON Schemas."
_MARKS = ("title", "format", "id", "catches", "reference_for")  # these tell our files from others


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder, which is made if need be")
    add_case_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from reference.files.formats import schema

    folder = Path(arguments.folder)
    cases = fixed_cases(arguments.algorithm, large=arguments.large)
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is not a folder; name a folder, or one to be made")
    schemas = {f"{kind}.schema.json": schema(kind) for kind in ("case", "trace")}
    documents = dict(schemas)
    for done, case in enumerate(cases):
        report_progress("reference traces made", done, len(cases))
        select = fast.select if is_large(case) else None
        trace = trace_to_json(reference_trace(case, select))
        documents[f"{case.id}.case.json"] = case.to_json()
        documents[f"{case.id}.trace.json"] = trace | {"reference_for": case.id}

    folder.mkdir(parents=True, exist_ok=True)
    check_outputs((folder / name, _kind(document)) for name, document in documents.items())
    for name, document in documents.items():
        if name in schemas:
            write_whole(folder / name, json.dumps(document, indent=2) + "\n")
        else:
            write_json(folder / name, document)
    if arguments.json:
        listed = [{"id": c.id, "algorithm": c.algorithm, "catches": c.catches} for c in cases]
        print_json({"folder": str(folder), "cases": listed, "files": list(documents)})
    else:
        say(f"Wrote {len(cases)} cases, a reference trace for each, and two schemas to {folder}.")
        say("Correct programs differ in their picks, so do not compare traces: judge yours with")
        say("poolproof validate TRACE.json --case ID.case.json")
    return FINE


def _kind(document: dict[str, Any]) -> Kind:
    """Only a file that this command wrote may be replaced: not the user's own trace of a case."""
    marks = {key: document.get(key) for key in _MARKS}
    return json_kind("a file that 'poolproof vectors' wrote", **marks)
