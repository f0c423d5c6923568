import csv
import os
import socket
from pathlib import Path

import pytest

from reference.files.writing import check_outputs, format_kind, write_csv, write_whole


def check(outputs, inputs):
    check_outputs([(path, format_kind("poolproof-trace")) for path in outputs], inputs)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), SystemExit(), OSError(28, "No space")])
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
        check([tmp_path / alias], [None, pool])


def test_a_users_file_is_found_by_way_of_a_folder_that_does_not_exist(tmp_path):
    (tmp_path / "jan.csv").write_text("mine")
    with pytest.raises(ValueError, match="exists and is not"):
        check([tmp_path / "missing/../jan.csv"], [])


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
        check([f"{tmp_path}/{name}" for name in outputs], [])
    assert not list(tmp_path.iterdir())


def test_text_in_a_csv_stays_text(tmp_path):
    write_csv(tmp_path / "t", ["=a", "b"], [["@x", -1.5], [" -2+3", "-1"], ['a,"b"\nc', "\t=1"]])
    with (tmp_path / "t").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=a", "b"], ["'@x", "-1.5"], ["' -2+3", "-1"], ['a,"b"\nc', "'\t=1"]]


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}"])
@pytest.mark.parametrize("mode", ["wb", "ab"])
def test_an_open_descriptor_is_written_in_turn(tmp_path, name, mode):
    with (tmp_path / "log").open(mode, buffering=0) as log:
        if not (path := Path(name.format(log.fileno()))).exists():
            pytest.skip(f"there is no {path}")
        log.write(b"before ")
        check([path, path], [])
        write_whole(path, "ours")
        log.write(b" after")
    assert (tmp_path / "log").read_text() == "before ours after"


@pytest.mark.parametrize(("descriptor", "alias"), [(1, "/dev/stdout"), (2, "/dev/stderr")])
def test_the_file_behind_a_standard_stream_is_added_to(tmp_path, descriptor, alias):
    (path := tmp_path / "log").write_text("old ")
    usual = os.dup(descriptor)
    try:
        with path.open("a") as log:
            os.dup2(log.fileno(), descriptor)
        write_whole(alias, "one ")
        write_whole(path, "two")
    finally:
        os.dup2(usual, descriptor)
        os.close(usual)
    assert path.read_text() == "old one two"


def test_a_descriptor_may_be_a_socket():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        write_whole(f"/dev/fd/{ours.fileno()}", "text")
        assert theirs.recv(9) == b"text"


def test_a_stream_that_cannot_work_or_would_do_harm_is_refused(tmp_path):
    (path := tmp_path / "pool").write_text("old")
    with path.open() as reading, path.open("a") as adding:
        for descriptor in (reading.fileno(), 987):
            with pytest.raises(OSError, match=f"/dev/fd/{descriptor}"):
                check([f"/dev/fd/{descriptor}"], [])
        with pytest.raises(ValueError, match="also an input"):
            check([f"/dev/fd/{adding.fileno()}"], [path])
        with pytest.raises(ValueError, match="another output"):
            check([f"/dev/fd/{adding.fileno()}", path], [])
    assert path.read_text() == "old"


def test_a_drive_that_numbers_every_file_0_has_different_files(tmp_path, monkeypatch):
    def unnumbered(stat):
        def wrapped(*arguments, **keywords):
            mode, _, _, *rest = stat(*arguments, **keywords)
            return os.stat_result((mode, 0, 0, *rest))

        return wrapped

    given, old = tmp_path / "given", tmp_path / "old"
    given.write_text("input")
    old.write_text('{"format": "poolproof-trace"}')
    monkeypatch.setattr(os, "stat", unnumbered(os.stat))
    monkeypatch.setattr(os, "fstat", unnumbered(os.fstat))
    check([old], [given])
    write_whole(old, "new")
    assert old.read_text() == "new"
    with pytest.raises(ValueError, match="also an input"):
        check([given], [given])
