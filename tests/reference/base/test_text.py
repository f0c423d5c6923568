import builtins
import io
import sys
from types import SimpleNamespace

import pytest
import rich.jupyter

from reference.base.text import table_text

TABLE = "a    b\n──────\nx  1.5"


def table():
    return table_text(["a", "b"], [["x", "1.5"]], numeric=["b"])


def closed():
    (stream := io.StringIO()).close()
    return stream


@pytest.mark.parametrize("stdout", [SimpleNamespace(write=pytest.fail), None, closed()])
def test_a_table_needs_nothing_of_stdout(stdout, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stdout)
    assert table() == TABLE


def test_a_table_displays_nothing_in_a_notebook(monkeypatch):
    shell, shown = type("ZMQInteractiveShell", (), {}), []
    monkeypatch.setattr(builtins, "get_ipython", shell, raising=False)
    monkeypatch.setattr(rich.jupyter, "display", lambda *parts: shown.append(parts))
    assert (table(), shown) == (TABLE, [])


def test_a_table_can_be_printed_where_only_ascii_can(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert table().isascii()
