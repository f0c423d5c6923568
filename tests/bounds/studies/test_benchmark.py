from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import reference
from bounds.studies import benchmark, benchmark_memory, benchmark_workloads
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
    items = {name: benchmark.ITEMS[name] for name in ("designs", "embeddings", "explain")}
    quick = {name: lambda _, item=item: item(False) for name, item in items.items()}
    monkeypatch.setattr(benchmark, "ITEMS", quick)
    assert benchmark.main(["--full"]) == 0
    table, notes = capsys.readouterr().out.split("\n\n")
    assert [line.split()[1] for line in table.splitlines()[2:]] == [row.name for row in WORKLOADS]
    assert "at d = 2, explain takes at most" in notes
    assert "a counted run on 3e+10 points takes" in notes
    assert "On linear-d10-large, fast allocates" in notes
    assert "On unit-rows-d128, validate takes" in notes
    assert "Sherman-Morrison's time to make the 5 picks" in notes
    assert "On 2,000 points of rank 10, the classical design takes" in notes


@pytest.mark.slow
def test_the_three_peaks_of_memory_are_measured():
    assert [" peaks at " in line for line in benchmark_memory.measure_memory(False)] == [True] * 3


def test_other_stages_are_marked_and_fail_the_run(monkeypatch, capsys):
    def backwards(*stage):
        return reference.select(*stage)[::-1]

    monkeypatch.setattr(benchmark.fast, "select", backwards)
    assert benchmark.main(["--only", "linear-d2-tiny"]) == 1
    assert capsys.readouterr().out.splitlines()[2].count("†") == 4


@pytest.mark.slow
def test_a_jobs_peak_of_memory_is_its_own_and_not_the_benchmarks():
    np.ones(50_000_000)  # 400 MB
    _, idle = benchmark_memory._cost("pass")
    _, busy = benchmark_memory._cost("numpy.ones(25_000_000)")
    assert busy - idle == pytest.approx(200, rel=0.1)


def test_the_kit_is_timed_by_default_and_without_draws(monkeypatch, capsys):
    clock = [0]

    def check_selector(select, draws=100):
        assert select(np.array([[0.1, 0], [0, 0.9], [0.8, 0]]), 0.5) == [1, 2]
        clock[0] += 2 + draws / 20

    monkeypatch.setattr(benchmark, "local_processes", ThreadPoolExecutor)
    monkeypatch.setattr(reference.conformance, "check_selector", check_selector)
    monkeypatch.setattr(benchmark_workloads.time, "process_time", lambda: clock[0])
    assert benchmark.main(["--only", "kit"]) == 0
    note = capsys.readouterr().out.splitlines()[-1]
    assert ("takes 7 s" in note, "3.5 times as long" in note) == (True, True)
