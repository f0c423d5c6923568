"""The runs of docs/results.md. POOLPROOF_DATA names the folder that holds the two files."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bounds.commands import run
from bounds.commands.dispatch import dispatch
from reference import conformance, fast, scale_to_unit_ball
from reference.files.traces import load_trace


@pytest.mark.parametrize("scale", ["longest", "rows"])
@pytest.mark.parametrize(
    ("name", "header", "positive"), [("magic.dat", None, "g"), ("shuttle.csv.gz", 0, "1")]
)
def test_a_run_on_real_data_finishes_and_saves_labels(
    tmp_path, capsys, name, header, positive, scale
):
    folder = os.environ.get("POOLPROOF_DATA")
    if folder is None or not (path := Path(folder) / name).exists():
        pytest.skip(f"set POOLPROOF_DATA to a folder that holds {name}")
    flags = ["--label", "-1", "--positive", positive, "--scale", scale, "--intercept", "--json"]
    assert dispatch([run], ["run", str(path), *flags, "--trace", str(tmp_path / "t")]) == 0
    summary, trace = json.loads(capsys.readouterr().out), load_trace(tmp_path / "t")

    frame = pd.read_csv(path, header=header)
    labels = np.where(frame.iloc[:, -1].astype(str) == positive, 1, -1)
    assert summary["label_count"] < len(frame) / 2
    assert summary["error"] == np.mean(trace.predictions != labels)
    # Both scalings keep each row's direction, so the signs can be had from z-scores alone.
    rows = np.column_stack([stats.zscore(frame.iloc[:, :-1]), np.ones(len(frame))])
    for stage in trace.stages:
        assert np.array_equal(stage.labels, labels[stage.queried])
        assert np.array_equal(stage.pseudo_labels, np.sign(rows[stage.confident] @ stage.weights))

    pool, _ = scale_to_unit_ball(frame.iloc[:, :-1], scale, intercept=True)
    ridge = fast.run_linear(pool, labels, classifier="ridge")
    assert conformance.validate(ridge, pool)
    assert np.mean(ridge.predictions != labels) < (0.215 if name == "magic.dat" else 0.004)
