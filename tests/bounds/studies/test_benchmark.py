import sys
from dataclasses import replace

import numpy as np
import pytest

import reference
from bounds.studies import benchmark, benchmark_designs, benchmark_workloads
from bounds.studies.benchmark_workloads import WORKLOADS


@pytest.mark.parametrize("threshold", [0.1, 2])
@pytest.mark.parametrize("name", ["ten_line_loop", "sherman_morrison", "pivoted_cholesky"])
def test_the_peers_pick_as_the_reference_does(name, threshold):
    stage = reference.LinearClass(reference.problems.linear(800, 3).pool), np.arange(0, 800, 2)
    picks = getattr(benchmark_workloads, name)(*stage, threshold)
    assert picks.tolist() == reference.select(*stage, threshold).tolist()


@pytest.mark.slow
def test_every_workload_runs_and_gets_a_row(monkeypatch, capsys):
    monkeypatch.setattr(benchmark, "WORKLOADS", [replace(row, size=30) for row in WORKLOADS])
    monkeypatch.setattr(benchmark, "_MOST_REPEATS", 1)
    monkeypatch.setattr(benchmark, "_EMBEDDING_SHAPE", (50, 8))
    monkeypatch.setattr(benchmark_designs, "SIZE", 200)
    monkeypatch.setattr(benchmark_designs, "RANK", 2)
    assert benchmark.main(["--full"]) == 0
    table, notes = capsys.readouterr().out.split("\n\n")
    assert [line.split()[1] for line in table.splitlines()[2:]] == [row.name for row in WORKLOADS]
    assert "times as long on 30 points" in notes
    assert "a counted run on 3e+10 points takes" in notes
    assert "On linear-d10-large, fast allocates" in notes
    assert "On unit-rows-d128, validate takes" in notes
    assert "Sherman-Morrison's time to make the 5 picks" in notes
    assert "On 200 points of rank 2, the classical design takes" in notes


def test_designs_are_timed_on_a_system_that_does_not_report_memory(monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.setattr(benchmark_designs, "SIZE", 200)
    monkeypatch.setattr(benchmark_designs, "RANK", 2)
    line = benchmark_designs.measure_designs(full=True)
    assert "the relaxed design takes" in line
    assert "MB" not in line


def test_other_stages_are_marked_and_fail_the_run(monkeypatch, capsys):
    def backwards(*stage):
        return reference.select(*stage)[::-1]

    monkeypatch.setattr(benchmark.fast, "select", backwards)
    assert benchmark.main(["--only", "linear-d2-tiny"]) == 1
    assert capsys.readouterr().out.splitlines()[2].count("†") == 4
