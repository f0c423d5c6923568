import csv
import os

import pytest

from reference.files.writing import check_outputs, write_csv, write_whole


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left")])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    (path := tmp_path / "out").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        write_whole(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_a_link_and_the_permissions_survive(tmp_path):
    (target := tmp_path / "target").touch(mode=0o600)
    (link := tmp_path / "link").symlink_to(target)
    write_whole(link, "new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_whole(pipe, "text")
    assert os.read(reader, 9) == b"text"
    os.close(reader)


@pytest.mark.parametrize("alias", ["pool", "folder/../pool", "soft", "hard"])
def test_an_input_is_refused_as_an_output_under_any_name(tmp_path, alias):
    (pool := tmp_path / "pool").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft").symlink_to(pool)
    (tmp_path / "hard").hardlink_to(pool)
    with pytest.raises(ValueError, match="is also an input"):
        check_outputs([tmp_path / alias], [None, pool])


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["a", "a"], "another output"),
        (["no/a"], "no folder"),
        (["."], "folder"),
        (["a/"], "folder"),
    ],
)
def test_an_output_that_cannot_work_is_refused_beforehand(tmp_path, outputs, cause):
    with pytest.raises(ValueError, match=cause):
        check_outputs([f"{tmp_path}/{name}" for name in outputs], [])
    assert not list(tmp_path.iterdir())


def test_text_in_a_csv_stays_text(tmp_path):
    write_csv(tmp_path / "t", ["=a", "b"], [["@x", -1.5], [" -2+3", "-1"], ['a,"b"\nc', "\t=1"]])
    with (tmp_path / "t").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=a", "b"], ["'@x", "-1.5"], ["' -2+3", "-1"], ['a,"b"\nc', "'\t=1"]]
