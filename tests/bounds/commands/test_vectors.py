import json
import shutil

import jsonschema
import pytest

from bounds.commands import validate, vectors
from bounds.commands.dispatch import dispatch
from tests.reference.conformance.harness import CASES, leave_out_the_middle_cases


def poolproof(*arguments):
    return dispatch([validate, vectors], list(map(str, arguments)))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module", autouse=True)
def _quick_cases():
    with pytest.MonkeyPatch.context() as patch:
        leave_out_the_middle_cases(patch)
        yield


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors") / "made" / "here"
    assert poolproof("vectors", folder) == 0
    return folder


@pytest.mark.slow
def test_every_case_comes_with_a_trace_that_conforms_and_both_fit_their_schemas(written):
    assert len(contents(written)) == 2 * len(CASES) + 2
    for name, case in CASES.items():
        paths = {kind: written / f"{name}.{kind}.json" for kind in ("case", "trace")}
        assert poolproof("validate", paths["trace"], "--case", paths["case"]) == 0
        for kind, path in paths.items() if case.size < 100 else ():
            schema = json.loads((written / f"{kind}.schema.json").read_text())
            jsonschema.Draft202012Validator(schema).validate(json.loads(path.read_text()))


def test_kernel_cases_are_written_on_request_and_they_alone_as_version_2(written, tmp_path):
    assert {json.loads(path.read_text())["version"] for path in written.glob("*.case.json")} == {1}
    assert poolproof("vectors", tmp_path, "--algorithm", "kernel") == 0
    case, trace = (tmp_path / f"kernel-line.{kind}.json" for kind in ("case", "trace"))
    assert [json.loads(path.read_text())["version"] for path in (case, trace)] == [2, 1]
    assert poolproof("validate", trace, "--case", case) == 0
    jsonschema.validate(*(json.loads(p.read_text()) for p in (case, written / "case.schema.json")))


@pytest.mark.slow
def test_a_second_run_replaces_its_own_files_and_leaves_the_others(written, tmp_path, capsys):
    folder = shutil.copytree(written, tmp_path / "copy")
    (folder / "notes.json").write_text("mine")
    (folder / "linear-ball.case.json").unlink()
    (folder / "case.schema.json").write_text('{"title": "poolproof case, version 2"}')
    assert poolproof("vectors", folder, "--json") == 0
    assert contents(folder) == contents(written) | {"notes.json": b"mine"}
    assert set(json.loads(capsys.readouterr().out)["files"]) == set(contents(written))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("case.schema.json", '{"title": "my own schema"}'),
        ("linear-ball.trace.json", '{"format": "poolproof-trace", "version": 1}'),
        ("linear-grid.case.json", "not JSON"),
    ],
)
def test_a_users_file_in_the_way_stops_everything(tmp_path, capsys, name, text):
    (tmp_path / name).write_text(text)
    assert poolproof("vectors", tmp_path) == 2
    assert name in capsys.readouterr().err
    assert contents(tmp_path) == {name: text.encode()}


def test_a_file_is_no_folder(tmp_path, capsys):
    (tmp_path / "file").write_text("mine")
    assert poolproof("vectors", tmp_path / "file") == 2
    assert "not a folder" in capsys.readouterr().err
