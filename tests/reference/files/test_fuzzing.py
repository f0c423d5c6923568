"""A reader gives the right result or a one-line ValueError, whatever the bytes."""

import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bounds.commands.source_record import Source
from reference.files.cases import Case
from reference.files.traces import load_trace, trace_from_json, trace_to_json
from reference.tables.cells import Layout
from reference.tables.lists import read_truth, read_values
from reference.tables.pools import Reading, read_pool

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

DOCUMENTS = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("version1/*.json"))]
READERS = [
    lambda path: read_pool(path, Reading()),
    lambda path: read_pool(path, Reading(label="-1", scale="rows", header=True)),
    lambda path: read_pool(path, Reading(label="a", decimal=",")),
    lambda path: read_values(path, Layout(header=False)),
    lambda path: read_values(path, Layout()),
    read_truth,
    load_trace,
    Case.load,
]
PIECES = [
    *',;\t| \n\n\r"#.-/e01x',
    *("0.5", "1,250", "1e999", "nan", "true", "a", "é", "\0", "²", "sep=;\n", "```", "0,1,2\n"),
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


def saved(save):
    save(stream := io.BytesIO(), np.eye(3))
    return stream.getvalue()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file"


def complaint(read, given):
    try:
        read(given)
    except ValueError as error:
        return str(error)
    return None


def survives(path, content):
    path.write_bytes(content)
    for read in READERS:
        if (message := complaint(read, path)) is not None:
            assert message.startswith((f"{path}: ", "--"))
            assert "\n" not in message


@given(pieces=st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text(path, pieces):
    survives(path, "".join(pieces).encode())


@given(
    content=st.sampled_from(
        [
            *DOCUMENTS,
            *map(saved, (np.save, np.savez, np.savez_compressed)),
            gzip.compress(b"0,1", mtime=0),
        ]
    ),
    data=st.data(),
)
def test_any_damage_to_a_good_file(path, content, data):
    start = data.draw(st.integers(0, len(content)))
    lost = data.draw(st.sampled_from([0, 1, 1, 2, len(content)]))
    survives(path, content[:start] + data.draw(st.binary(max_size=2)) + content[start + lost :])


@given(content=st.sampled_from(DOCUMENTS), value=JSON, data=st.data())
def test_any_value_anywhere_in_a_document(path, content, value, data):
    document = inner = json.loads(content)
    while True:
        key = data.draw(
            st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner)))
        )
        if not (isinstance(inner[key], dict | list) and inner[key] and data.draw(st.booleans())):
            break
        inner = inner[key]
    inner[key] = value
    survives(path, json.dumps(document).encode())
    if complaint(trace_from_json, document) is None:
        trace = trace_from_json(document)
        assert trace_from_json(trace_to_json(trace)) == trace


@given(
    record=st.dictionaries(
        st.sampled_from(
            ["label", "ignore", "header", "scale", "bandwidth", "files", "fingerprints"]
        ),
        JSON,
    )
)
def test_any_record_of_a_source(record):
    message = complaint(Source.from_json, {"files": {}, "fingerprints": {}} | record)
    assert message is None or message.startswith("the trace's source")


@given(
    pool=arrays(
        float,
        st.tuples(st.integers(2, 6), st.integers(1, 3)),
        elements=st.floats(-1e9, 1e9) | st.integers(-2000, 2000).map(lambda n: n / 8),
    ),
    separator=st.sampled_from(",;\t "),
    mark=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from(["", "names", "title"]),
    words=st.sampled_from([("1", "0"), ("yes", "no"), ("b, c", "a 2")]),
)
def test_a_written_table_is_read_back_exactly_or_called_ambiguous(
    path, pool, separator, mark, ending, quoting, above, words
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    if above == "title":
        writer.writerow(["Measurements"])
    if above:
        writer.writerow([*"xyz"[: pool.shape[1]], "label"])
    for i, row in enumerate(pool.tolist()):
        writer.writerow([*(repr(number).replace(".", mark) for number in row), words[i % 2]])
    path.write_bytes(text.getvalue().encode())

    def read(path):
        found = read_pool(path, Reading(label="-1"), unit_ball=False)
        assert found.points.tolist() == pool.tolist()
        assert found.labels.signs.tolist() == ([1, -1] * 3)[: len(pool)]

    message = complaint(read, path)
    assert message is None or "use --decimal" in message


@seed(0)
@given(
    pool=arrays(
        int, st.tuples(st.integers(3, 8), st.integers(1, 3)), elements=st.integers(0, 1300)
    ),
    unit=st.sampled_from([1, 8, 1000]),
    names=st.booleans(),
    index=st.sampled_from(["none", "pandas", "R"]),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " .", "|."]),
    texts=st.lists(st.text('ab ,;"\n1#', max_size=6), min_size=8, max_size=8) | st.none(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_an_export_gives_the_same_numbers_or_is_refused(
    path, pool, unit, names, index, marks, texts, encoding
):
    frame = pd.DataFrame(pool / unit if unit > 1 else pool, index=2 * np.arange(len(pool)) + 1)
    frame = frame.add_prefix("é") if names else frame
    frame = frame.assign(text=texts[: len(pool)]) if texts else frame
    frame["y"] = np.arange(len(pool)) % 2
    rows = {"index": index != "none", "index_label": False if index == "R" else None}
    frame.to_csv(path, sep=marks[0], decimal=marks[1], encoding=encoding, **rows)

    def read(path):
        reading = Reading(label="y", ignore=("text",) if texts else ())
        found = read_pool(path, reading, unit_ball=False)
        assert found.points.tolist() == (pool / unit).tolist()
        assert found.labels.signs.tolist() == ([-1, 1] * 4)[: len(pool)]

    complaint(read, path)
