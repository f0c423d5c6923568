import csv
import json
from pathlib import Path

import numpy as np
import pytest

from bounds.commands import crowd as command
from bounds.commands.dispatch import dispatch
from reference import crowd
from reference.crowd import posterior, queries
from reference.crowd.queries import UTILITIES
from tests.reference.crowd import tiny

TASKS = ["t1", "t2", "t3", "t4", "t5", "t6"]
PEOPLE = ["ann", "bob", "cai"]


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [*filter(None, [header]), *rows])


def features(tasks=TASKS, values=tiny.FEATURES, header=("task", "x", "y")):
    return table(header, ([task, *row] for task, row in zip(tasks, values, strict=True)))


def answers(tasks=TASKS, people=PEOPLE, words=(-1, 1), given=tiny.LABELS):
    return [
        [tasks[task], people[who], words[int(given[task, who] > 0)]]
        for task, who in np.argwhere(given)
    ]


def labels(header=("task", "labeller", "label"), **changes):
    return table(header, answers(**changes))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(posterior, "_SWEEPS_PER_STEP", 1)

    def run(*flags, features=features(), labels=labels(), files=("f.csv", "l.csv")):  # noqa: B008
        Path("f.csv").write_text(features)
        Path("l.csv").write_text(labels)
        quick = ["--components", "2", "--sweeps", "20", "--chains", "1"]
        return dispatch([command], ["crowd", *files, *quick, *flags]), *capsys.readouterr()

    return run


@pytest.fixture
def report(run):
    def report(*flags, **tables):
        status, out, err = run("--json", *flags, **tables)
        assert status == 0, err
        return json.loads(out) | {"stderr": err}

    return report


def weights(document):
    return [[*row["weights"], row["intercept"]] for row in document["labellers"]]


def chances(document):
    return [row["probability"] for row in document["predictions"]]


@pytest.mark.parametrize("method", queries.METHODS)
@pytest.mark.parametrize("utility", UTILITIES)
def test_raw_tables_give_what_the_library_gives(report, method, utility):
    model = "--raw", "--seed", "3", "--alpha", "9", "--variance", "2"
    found = report(*model, "--target", "bob", "--method", method, "--utility", utility)
    fitted = crowd.fit(
        tiny.FEATURES, tiny.LABELS, components=2, sweeps=20, seed=3, alpha=9, variance=2
    )
    assert weights(found) == [[*row, 0] for row in fitted.weights.tolist()]
    assert chances(found) == fitted.predict(tiny.FEATURES, 1).tolist()
    assert found["queries"] == [
        {"task": TASKS[task], "labeller": PEOPLE[who], "score": score}
        for task, who, score in crowd.rank_queries(
            fitted, 1, method=method, utility=utility, seed=3
        )
    ]
    assert found["stderr"] == ""


def test_two_opposed_labellers_are_told_apart_in_the_tables_units(report):
    heights = np.linspace(1500, 2000, 40)
    tall = np.where(heights > 1800, 1, -1)
    tasks = [f"person {number}" for number in range(40)]
    found = report(
        *("--target", "bob", "--sweeps", "300"),
        features=features(tasks, heights[:, None], ("id", "millimetres")),
        labels=labels(tasks=tasks, words=("no", "yes"), given=np.column_stack([tall, -tall])),
    )
    slopes, intercepts = np.transpose(weights(found))
    assert np.sign(slopes).tolist() == [1, -1]
    assert -intercepts / slopes == pytest.approx([1800, 1800], abs=25)
    assert [row["label"] for row in found["predictions"]][::39] == ["yes", "no"]
    assert found["queries"] == []


@pytest.mark.parametrize("scale", [1e-200, 1e6, 1e200])
def test_the_scale_of_a_feature_makes_no_difference(report, scale):
    scaled = report("--target", "ann", features=features(values=(tiny.FEATURES + 7) * [scale, 1]))
    assert chances(scaled) == pytest.approx(chances(report("--target", "ann")))


def test_a_constant_feature_gets_no_weight(report):
    values = np.column_stack([tiny.FEATURES, np.full(6, 1e9)])
    found = report(features=features(values=values, header=("task", "x", "y", "year")))
    assert weights(found) == [[x, y, 0, constant] for x, y, constant in weights(report())]


@pytest.mark.parametrize(
    ("flags", "tables"),
    [
        ((), {"labels": labels(words=(0, 1))}),
        ((), {"labels": labels(words=("no", "yes"))}),
        (("--positive", "cat"), {"labels": labels(words=("dog", "Cat"))}),
        ((), {"labels": labels(None)}),
        ((), {"labels": labels(None, words=("no", "yes"))}),
        ((), {"labels": labels(("image", "who", "said"), words=("no", "yes"))}),
        ((), {"labels": labels(people=["2", "9", "10"])}),
        ((), {"labels": table(None, answers()[::-1])}),
        ((), {"labels": table(["Label", "worker", "task"], (row[::-1] for row in answers()))}),
        ((), {"features": features(header=None)}),
        (
            ("--ignore", "cost"),
            {
                "features": features(
                    range(6), np.c_[tiny.FEATURES, range(6)], ("image", "x", "y", "cost")
                ),
                "labels": labels(("image", "who", "said"), tasks=range(6)),
            },
        ),
        ((), {"features": features(header=("", "x", "y"))}),
        (
            (),
            {
                "features": features(range(5, -1, -1), header=("Unnamed: 0", "x", "y")),
                "labels": labels(tasks=range(5, -1, -1)),
            },
        ),
        ((), {"features": features().replace(",", ";").replace(".", ",")}),
        ((), {"features": table(None, tiny.FEATURES), "labels": labels(tasks=np.arange(6.0))}),
        (
            ("--id", "0"),
            {
                "features": features(range(11, 17), header=None),
                "labels": labels(None, tasks=range(11, 17), people=[1, 2, 3], words=(0, 1)),
            },
        ),
        (
            ("--task", "b", "--labeller", "c", "--label", "-1"),
            {"labels": table("abcd", ([9, *row] for row in answers()))},
        ),
    ],
)
def test_other_ways_to_write_the_tables_give_the_same_weights(report, flags, tables):
    assert weights(report(*flags, **tables)) == weights(report())


def test_numpy_files_give_the_same_weights(report):
    np.save("f.npy", tiny.FEATURES)
    np.save("l.npy", np.array(answers(range(6), range(3)), dtype=float))
    found = report("--target", "0", files=("f.npy", "l.npy"))
    assert weights(found) == weights(report())
    assert found["stderr"] == ""


@pytest.mark.parametrize("flags", [("--header", "no"), ("--decimal", "comma")])
def test_flags_for_text_are_refused_on_numpy_files(run, flags):
    np.save("f.npy", tiny.FEATURES)
    np.save("l.npy", np.array(answers(range(6), range(3)), dtype=float))
    status, _, err = run(*flags, files=("f.npy", "l.npy"))
    assert status == 2
    assert flags[0] in err


def test_header_speaks_for_the_one_table_that_is_text(report):
    np.save("f.npy", tiny.FEATURES)
    given = labels(None, tasks=range(6))
    found = report("--header", "no", labels=given, files=("f.npy", "l.csv"))
    assert weights(found) == weights(report())


def test_ids_are_text_and_stay_text(run, report):
    tasks = ["007", "7", "=1+1", "#4", "none", "[red]é\x1b[2J"]
    tables = {"features": features(tasks), "labels": labels(tasks=tasks)}
    assert weights(report(**tables)) == weights(report())
    _, out, _ = run("--target", "ann", "--predictions", "out.csv", **tables)
    assert "[red]é\\x1b[2J" in out
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["task"] for row in rows] == ["007", "7", "'=1+1", *tasks[3:]]
    assert [float(row["probability"]) for row in rows] == chances(report("--target", "ann"))


@pytest.mark.parametrize("header", [None, ("task", "labeller", "label")])
@pytest.mark.parametrize("first", ["#1", "#red", "task"])
def test_the_first_row_is_neither_lost_nor_invented(report, first, header):
    tasks = [first, *TASKS[1:]]
    given = labels(header, tasks=tasks, people=["gold", 1, 2], words=("no", "yes"))
    found = report(features=features(tasks, header=("id", "x", "y")), labels=given)
    assert found["label_count"] == 11


@pytest.mark.parametrize("row", [0, 6])
@pytest.mark.parametrize(("name", "summary"), [("Total", np.sum), ("MEAN:", np.mean)])
def test_a_row_that_sums_up_the_others_is_refused(run, row, name, summary):
    values = tiny.FEATURES + 7
    summed = np.insert(values, row, summary(values, axis=0).round(2), axis=0)
    status, _, err = run(features=features([*TASKS[:row], name, *TASKS[row:]], summed))
    assert status == 2
    assert f"line {row + 2} " in err


def test_a_task_that_is_only_called_a_total_is_kept(report):
    tasks = [*TASKS[:5], "total"]
    found = report(features=features(tasks), labels=labels(tasks=tasks))
    assert weights(found) == weights(report())


def test_ids_among_the_features_are_refused(run, report):
    given = features(values=np.c_[tiny.FEATURES, [7, 3, 9, 4, 1, 8]], header=("task", *"xy", "id"))
    assert "--ignore 'id'" in run(features=given)[2]
    assert report("--ignore", "id", features=given) == report()


@pytest.mark.parametrize(
    "twins",
    [("ann", "Ann"), ("Jos\xe9", "Jose\u0301"), ("7", "7.0"), ("7", "+7"), ("100000", "1e+05")],
)
def test_labellers_spelled_nearly_alike_are_refused(run, twins):
    status, _, err = run(labels=labels(people=[*twins, "cai"]))
    assert status == 2
    assert "may be one id" in err


def test_a_label_that_the_target_gave_is_not_overruled(report):
    tasks, values = [f"t{number}" for number in range(30)], np.linspace(-2, 2, 30)[:, None]
    given = np.where(values > 0, 1, -1)
    given[-1], given[-2] = -1, 0
    found = report(
        *("--target", "ann", "--predictions", "out.csv"),
        features=features(tasks, values, ("task", "x")),
        labels=labels(tasks=tasks, words=("ham", "spam"), given=given),
    )
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == ["ham"] * 15 + ["spam"] * 14 + ["ham"]
    assert (found["predictions"][-1]["label"], chances(found)[-1] > 0.5) == ("ham", True)


def test_predictions_are_added_to_an_open_stream(run):
    Path("log").write_text("hi\n")
    with Path("log").open("a") as log:
        assert run("--target", "ann", "--predictions", f"/dev/fd/{log.fileno()}")[0] == 0
    assert Path("log").read_text().startswith("hi\ntask,label,probability\nt1,")


def test_a_repeated_row_counts_once(report):
    found = report(labels=labels() + "t1,ann,1\n")
    assert weights(found) == weights(report())
    assert found["stderr"] == ""


def test_labels_of_one_kind_are_read(report):
    assert report(labels=labels(words=(1, 1)))["label_count"] == 11


def test_queries_can_be_limited(report):
    found = report("--target", "ann", "--ask", "bob", "--ask", "cai", "--queries", "2")
    assert len(found["queries"]) == 2
    assert {row["labeller"] for row in found["queries"]} <= {"bob", "cai"}


def test_chains_that_disagree_draw_a_warning(report):
    stuck = features(values=30 * tiny.FEATURES)
    found = report("--raw", "--chains", "3", "--target", "ann", features=stuck)
    assert found["chains_agree"] is False
    assert "chains disagree" in found["stderr"]


def test_chains_that_agree_do_not(report):
    found = report("--raw", "--chains", "2", "--sweeps", "800")
    assert (found["chains_agree"], found["stderr"]) == (True, "")


def test_the_text_shows_weights_predictions_and_queries(run, report):
    found = report("--target", "ann")
    lines = [line.split() for line in run("--target", "ann")[1].splitlines()]
    shown = next(line for line in lines if line[:2] == ["bob", "5"])
    assert list(map(float, shown[3:])) == pytest.approx(weights(found)[1], rel=1e-3)
    assert ["t6", found["predictions"][5]["label"], f"{chances(found)[5]:.3f}"] in lines
    assert lines[-7][:2] == [found["queries"][0]["task"], found["queries"][0]["labeller"]]
    assert "--target" in run()[1]


def test_too_many_pairs_are_refused_before_any_sampling(run, monkeypatch):
    monkeypatch.setattr(queries, "MAX_PAIRS", 3)
    assert run("--target", "ann", "--queries", "0")[0] == 0
    monkeypatch.delattr(posterior, "warm_up")
    status, _, err = run("--target", "ann")
    assert status == 2
    assert "7 task-labeller pairs" in err
    assert "--ask" in err


@pytest.mark.parametrize(
    ("flags", "tables", "message"),
    [
        ((), {"labels": labels() + "t9,ann,1\n"}, "line 13 (row 11), column 'task': f.csv has no"),
        ((), {"labels": labels() + "t1,ann,-1\n"}, "opposite label on line 2"),
        ((), {"labels": labels() + "t5,,1\n"}, "labeller is missing"),
        ((), {"labels": labels() + "t5,ann,\n"}, "label is missing"),
        ((), {"labels": labels() + "t5,ann,2\n"}, "two values"),
        ((), {"labels": "task,label\nt1,1\n"}, "three columns"),
        ((), {"labels": table("abcd", ([*row, 9] for row in answers()))}, "--task"),
        ((), {"features": features() + "t1,0,0\n"}, "'t1' is also on line 2"),
        ((), {"features": features() + "t7,nan,0\n"}, "line 8"),
        ((), {"features": "task,colour\nt1,red\n"}, "column 'colour' holds text"),
        (
            (),
            {"features": table(None, tiny.FEATURES), "labels": labels(tasks=range(1, 7))},
            "numbered 0 to 5",
        ),
        ((), {"files": ("f.csv", "gone.csv")}, "gone.csv"),
        (("--task", "0", "--label", "0"), {}, "different columns"),
        (("--target", "anne"), {}, "the labellers are 'ann'"),
        (("--target", "ann", "--ask", "dee"), {}, "--ask 'dee'"),
        (("--predictions", "out.csv"), {}, "--predictions needs --target"),
        (("--target", "ann", "--predictions", "l.csv"), {}, "also an input"),
        (("--target", "ann", "--queries", "-1"), {}, "--queries"),
        (("--queries", "3"), {}, "--queries needs --target"),
        (("--method", "one-step"), {}, "--method needs --target"),
        (("--utility", "entropy"), {}, "--utility needs --target"),
        (("--target", "ann", "--queries", "0", "--ask", "bob"), {}, "--ask has no effect"),
        (("--positive", "spma"), {"labels": labels(words=("ham", "spam"))}, "'spma'"),
        (("--positive", "spma"), {"labels": labels(words=("spam", "spam"))}, "'spma'"),
        (("--positive", "spam"), {"labels": labels(words=("-", "spam"))}, "missing"),
        (("--positive", "spam"), {"labels": labels(words=("NA", "spam"))}, "missing"),
        ((), {"features": features() + "Total,50,60\n"}, "'Total' seems to sum up"),
        ((), {"features": features([*TASKS[:5], "NA"])}, "task is missing ('NA')"),
        ((), {"features": features(["7", "7.0", *TASKS[2:]])}, "'7' and '7.0'"),
        (
            (),
            {
                "features": table(None, [*tiny.FEATURES, (0.5, 0.5)]),
                "labels": labels(tasks=range(1, 7)),
            },
            "do not start at 0",
        ),
        (
            (),
            {
                "features": features([3, 0, 2, 1, 5, 4], header=("image", "x", "y")),
                "labels": labels(tasks=range(6)),
            },
            "'image' may hold the task ids",
        ),
        (("--sweeps", "0"), {}, "sweeps"),
        (("--components", "1000"), {}, "limit is 2,000"),
        (("--raw",), {"features": features(values=1e9 * tiny.FEATURES)}, "standardise"),
    ],
)
def test_bad_input_is_named(run, flags, tables, message):
    status, out, err = run(*flags, **tables)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("poolproof: error:")
    assert message in err.splitlines()[-1]


@pytest.mark.parametrize("gap", ["NA", "nan", "NULL", "?", "-"])
def test_a_word_for_a_gap_is_no_labeller(run, gap):
    status, _, err = run(labels=labels(people=["7", gap, "8"]))
    assert status == 2
    assert f"the labeller is missing ('{gap}')" in err


@pytest.mark.parametrize("pair", [("ab", "AB"), ("1.1", "1.10"), ("mean", "Total Recall")])
def test_tasks_with_rows_of_their_own_are_two_tasks(report, pair):
    tasks = [*pair, *TASKS[2:]]
    found = report(features=features(tasks), labels=labels(tasks=tasks))
    assert (weights(found), found["stderr"]) == (weights(report()), "")


def test_only_one_of_the_tables_may_have_a_header(report):
    given = labels(("a", "b", "c"), words=("no", "yes"))
    found = report(labels=given, features=features(header=None))
    assert found == report(labels=labels(words=("no", "yes")), features=features(header=None))


def test_tasks_without_features_are_told_what_would_do(run, report):
    status, _, said = run(features="task\n" + "\n".join(TASKS))
    assert status == 2
    assert "one column for each task would do" in said
    assert report(features=features(values=np.eye(6), header=["task", *"abcdef"]))["features"]


@pytest.mark.parametrize("share", [0.5, 0.85])
@pytest.mark.parametrize("informative", [False, True])
def test_a_fit_that_is_little_better_than_chance_draws_a_warning(report, informative, share):
    rng, tasks = np.random.default_rng(0), [f"t{number}" for number in range(300)]
    values = rng.standard_normal((300, 2))
    hidden = values[:, 0] if informative else rng.standard_normal(300)
    truth = np.where(hidden > np.quantile(hidden, 1 - share), 1, -1)
    given = truth[:, None] * rng.choice([1, -1], (300, 3), p=[0.95, 0.05])
    found = report(features=features(tasks, values), labels=labels(tasks=tasks, given=given))
    assert ("little better than" in found["stderr"]) != informative


def test_a_column_of_text_is_not_offered_as_the_labels(run):
    said = str(run(features=features(values=[[0.5, "red"], [0.7, "blue"]] * 3)))
    assert "--ignore" in said
    assert "--label" not in said
