import gzip
import io
import os
import threading
import tracemalloc
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reference.base.limits import TooLargeError
from reference.tables.cells import Layout
from reference.tables.columns import as_floats, as_labels
from reference.tables.lists import read_values
from reference.tables.pools import Reading, read_pool
from reference.tables.reader import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROWS = "0.5,-1250,yes\n0.25,3,no\n-0.125,4000,yes\n1.5,7,no\n"
CLEAN = "x,y,label\n" + ROWS
FEATURES = [[0.5, -1250], [0.25, 3], [-0.125, 4000], [1.5, 7]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, label="-1", **options):
    """The names, features and labels of a pool."""
    Path("t").write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_table("t", Layout(**options))
    column = table.find(label)
    features = as_floats(table, [j for j in table.numeric_columns() if j != column])
    return table.names, features.tolist(), as_labels(table, column).signs.tolist()


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def from_r(*row_names):
    rows = (f"{name},{row}\n" for name, row in zip(row_names, ROWS.split(), strict=True))
    return '"x" "y" "label"\n' + "".join(rows).replace(",", " ")


FRAME = pd.DataFrame(FEATURES, index=[7, 2, 9, 0]).assign(label=["yes", "no"] * 2)
SAME = {
    "clean": CLEAN,
    "no header": ROWS,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "space after comma": CLEAN.replace(",", ", "),
    "tab after comma": CLEAN.replace(",", ",\t"),
    "decimal commas": EUROPEAN,
    "decimal commas, no header": EUROPEAN.partition("\n")[2],
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()
    ),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "empty lines": "\n" + CLEAN.replace("\n", "\n \n\n"),
    "empty rows at the end": CLEAN + ",,\n,,\n",
    "a space after a quote": CLEAN.replace("0.5,", '"0.5" ,'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on data": "x,y,label\n" + ROWS.replace("\n", ",\n"),
    "declared separator": "sep=;\n" + EUROPEAN,
    "utf-8 mark": ROWS.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    **{name: f"\ufeff{CLEAN}".encode(name) for name in ("utf-16-be", "utf-32-le", "utf-32-be")},
    "gzip": gzip.compress(CLEAN.encode()),
    "letter case": CLEAN.replace("yes", "YES", 1).replace("no", "No", 1),
    "labels with spaces": CLEAN.replace(",", "\t")
    .replace("yes", "class 2")
    .replace("no", "class 1"),
    "numeric labels": CLEAN.replace("yes", "1.0", 1).replace("yes", "+1").replace("no", "0"),
    "labels + and -": CLEAN.replace("yes", "+").replace("no", "-"),
    "labels 9 and 10": CLEAN.replace("yes", "10").replace("no", "9"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "exponents and ratios": CLEAN.replace("0.25", "1/4").replace("4000", "4E+03"),
    "savetxt header": "# " + CLEAN,
    "savetxt header and spaces": "# " + CLEAN.replace(",", " "),
    "npy": saved(np.save, np.column_stack([FEATURES, [1, 0, 1, 0]])),
    "npz": saved(np.savez_compressed, y=["b", "a", "b", "a"], X=np.float32(FEATURES)),
    "records": saved(np.save, np.rec.fromarrays([*np.transpose(FEATURES), [True, False] * 2])),
    "title": "My pool\n\n" + CLEAN,
    "padded title": "My pool,,\n,,\n" + CLEAN,
    "title with a year": "Survey,2024\n" + CLEAN,
    "title with a number, no header": "Samples,4\n\n" + ROWS,
    "title with a comma above decimal commas": "Survey, May\n\n" + EUROPEAN.partition("\n")[2],
    "padded titles with numbers": "2024,,\nSamples,4,\n" + CLEAN,
    "title, no header": "My pool\n" + ROWS,
    "title as wide as the table": "My first pool\n" + CLEAN.replace(",", " "),
    "two titles as wide as the table": "Source,lab,May\nBy,me,you\n\n" + CLEAN,
    "a column called No": CLEAN.replace("x,", "No,"),
    "comments": "# a\n" + CLEAN.replace("no\n", "no\n# b\n", 1),
    "code fence": f"```csv\n{CLEAN}```\n",
    "pandas index": FRAME.to_csv(),
    "pandas index of words": FRAME.set_axis(list("pqrs")).to_csv(),
    "pandas names beside a word": FRAME.to_csv(index=False),
    "R row names": from_r('"1"', '"2"', '"3"', '"4"'),
    "R row names with gaps": from_r('"1"', '"3"', '"4"', '"9"'),
    "R row names with gaps, unquoted": from_r(1, 3, 4, 10),
    "R row names, shuffled": from_r('"7"', '"3"', '"4"', '"1"'),
    "R row names, resampled": from_r('"2"', '"1"', '"2.1"', '"1.1"'),
    "R row names that are words": from_r('"Fiat 128"', '"Valiant"', '"Merc 230"', '"Volvo"'),
    "thousands commas": CLEAN.replace("4000", '"4,000"'),
    "thousands points": EUROPEAN.replace("4000", "4.000"),
    "windows-1252": CLEAN.replace("x", "größe").encode("cp1252"),
    "npz extras": saved(np.savez, X=FEATURES, f=[0.1] * 4, y=[1, 0] * 2, seed=1),
}


@pytest.mark.parametrize("form", SAME)
def test_every_ordinary_form_reads_like_the_clean_file(form):
    assert read(SAME[form])[1:] == (FEATURES, [1, -1, 1, -1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_keep_their_letters(encoding):
    assert read(CLEAN.replace("x", "größe €").encode(encoding))[0] == ("größe €", "y", "label")


def test_a_large_array_is_copied_once():
    array = np.random.default_rng(0).random((200_000, 11)).round()
    np.save("a.npy", array)
    tracemalloc.start()
    try:
        pool = read_pool("a.npy", Reading(label="-1"), unit_ball=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.array_equal(pool.points, array[:, :10])
    assert peak < 1.5 * pool.points.nbytes


def zipped(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, "")
    return stream.getvalue()


REFUSED = [
    *((CLEAN.replace("0.25", bad), "line 3 (row 1), column 'x'") for bad in
      ("", "nan", "inf", "1e999", "n/a", "#DIV/0!", "about 3", "1_0", "(0.25)", "1/0")),
    (CLEAN.replace("0.25", "9" * 320 + "/3"), "is not a finite number"),
    *((ROWS.replace("0.5", bad), "line 1 (row 0), column 0") for bad in ("", "NA", "oops", "nan")),
    ("NA,NA,maybe\n" + ROWS, "line 1"),
    ("0.5,1\n" + ROWS, "line 1 has 2 cells where the table has 3"),
    (CLEAN + "0.5,1\n", "line 6 has 2 cells"),
    (CLEAN + "0,5,1,no\n", "line 6 has 4 cells"),
    (CLEAN + CLEAN, "line 6"),
    ("x,y,label\ncm,kg,\n" + ROWS, "line 2"),
    (CLEAN.replace("0.25", '"0.25'), "line 3 opens a quote"),
    (CLEAN.replace("no", "", 1), "line 3 (row 1), column 'label': the label is missing"),
    (CLEAN + "1,2,maybe\n", "line 6 (row 4), column 'label': labels must have two values, but"
     " there are 'yes', 'no', 'maybe'"),
    ("x;label\n1,250;a\n2,500;b\n", "line 2 (row 0), column 'x': '1,250' may be 1250 or 1.250"),
    ("x;label\n0,5;a\n0.5;b\n", "line 3 (row 1), column 'x': '0.5' has another decimal mark"),
    ("x,y,label\n1,5 kg,a\n2,6 kg,b\n", "'5 kg' is not a finite number"),
    ("", "empty"),
    (" \n\n", "empty"),
    ("x,y,label\n", "no row under it"),
    (CLEAN.encode("utf-16-le"), "not a table in plain text"),
    *(("".encode(name), "empty") for name in ("utf-8-sig", "utf-16", "utf-32")),
    (CLEAN.encode("utf-16") + b"1", "not a table in plain text"),
    ("Survey, spring\n\n4,6.25,0\n11,4.5,1\n31,0.25,0\n", "line 1 may be a title"),
    ("Survey, spring\n11,6.25,0\n4,4.5,1\n31,0.25,0\n", "line 1 may be a title"),
    ("x,y,label,,\n1,0.5,3,yes,,\n2,0.25,8,no,,\n", "the last column has no name"),
    (from_r(7, 3, 4, 1), "may be a title, or R's names"),
    (gzip.compress(CLEAN.encode())[:-9], "gzip data is damaged"),
    (zipped("xl/workbook.xml"), "spreadsheet"),
    ('{"pool": []}', "not a table"),
    (saved(np.save, np.array([{}, {}])), "numpy cannot load it"),
    (saved(np.save, np.zeros((2, 2, 2))), "shape (2, 2, 2)"),
    (saved(np.save, np.zeros((0, 2))), "empty"),
    (saved(np.save, np.ones((2, 2)) * 1j), "complex"),
    (saved(np.save, np.ones((9, 2)))[:-8], "numpy cannot load it"),
    (saved(np.save, [[0, 1], [np.nan, 0]]), "row 1, column 0"),
    (saved(np.savez, a=FEATURES, b=FEATURES), "several matrices"),
]  # fmt: skip


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_a_doubtful_file_is_refused_with_its_line_and_cause(caplog, content, cause):
    with pytest.raises(ValueError, match=r"^t: ") as error:
        read(content)
    assert cause in str(error.value)
    assert not caplog.records


def test_flags_settle_what_the_content_cannot():
    doubtful = "x;label\n1,250;a\n2,500;b\n"
    assert read(doubtful, decimal=",")[1] == [[1.25], [2.5]]
    assert read(doubtful, decimal=".")[1] == [[1250], [2500]]
    wavelengths = "400,410,class\n1,2,0\n3,4,1\n"
    assert read(wavelengths, header=True)[1] == [[1, 2], [3, 4]]
    assert read(wavelengths, "class", expected=["class"])[1] == [[1, 2], [3, 4]]
    assert len(read("0,1,2,0\n0.5,1,1,1\n", header=False)[1]) == 2


def test_a_comma_inside_quotes_is_no_separator():
    assert read('x label\n0.5 "b, c"\n1.5 a\n')[1:3] == ([[0.5], [1.5]], [1, -1])


def test_a_first_row_that_happens_to_count_is_data():
    assert read("0,1,yes\n0.6,0.8,no\n") == ((), [[0, 1], [0.6, 0.8]], [1, -1])


def test_a_column_is_found_by_name_or_position():
    table = read_table("t", Layout(header=True), b"a,A,Label,1,b,b\n0,0,0,0,0,0\n")
    assert [table.find(wanted) for wanted in ("A", "label", "1", "0", "-1")] == [1, 2, 3, 0, 5]
    with pytest.raises(ValueError, match="columns 4 and 5 are both called 'b'"):
        table.find("b")
    with pytest.raises(ValueError, match=r"no column 'Lable'; give one of 'Label', .* 0 to 5"):
        table.find("Lable")


@pytest.mark.parametrize("header", ["task,labeller,label\n", ""])
def test_a_table_of_text_keeps_every_row_as_written(header):
    table = read_table(
        "t", Layout(), f'{header}007 a,Ann Lee,yes\n#2,"Bo, Jr",no\n007 a,=1,no\n'.encode()
    )
    assert table.text(0) == ["007 a", "#2", "007 a"]
    assert table.text(1) == ["Ann Lee", "Bo, Jr", "=1"]


@pytest.mark.parametrize(
    ("cells", "positive", "signs"),
    [
        ("0 0", None, [-1, -1]),
        ("False FALSE", None, [-1, -1]),
        ("1 1", None, [1, 1]),
        ("g g", None, [1, 1]),
        ("g h", "G", [1, -1]),
        ("0 1", "0.0", [1, -1]),
        ("none some", None, [-1, 1]),
    ],
)
def test_which_label_is_positive(cells, positive, signs):
    table = read_table("t", Layout(), "".join(f"1,{cell}\n" for cell in cells.split()).encode())
    assert as_labels(table, 1, positive).signs.tolist() == signs


def test_a_positive_label_that_never_occurs_is_refused():
    with pytest.raises(ValueError, match="no label is 'spma': column 1 holds 'spam'"):
        as_labels(read_table("t", Layout(), b"1,spam\n2,spam\n"), 1, "spma")
    with pytest.raises(ValueError, match="no label is 'ja': column 'label' holds 'yes', 'no'"):
        as_labels(read_table("t", Layout(), CLEAN.encode()), 2, "ja")


@pytest.mark.parametrize(
    "text", ["0.1,1/3\n1,1e-3\n", "0,1;1/3\n1;0,001\n", "a b\n.1 2/6\n1. 0.001"]
)
def test_decimals_and_ratios_are_exact(tmp_path, text):
    (tmp_path / "f").write_text(text)
    assert read_values(tmp_path / "f", Layout()) == [
        [Fraction(1, 10), Fraction(1, 3)],
        [1, Fraction(1, 1000)],
    ]


def test_binary_floats_count_at_their_binary_value():
    np.save("f.npy", [[0.1]])
    assert read_values("f.npy", Layout()) == [[Fraction(3602879701896397, 2**55)]]


@pytest.mark.parametrize("bad", ["1.5", "-1/3", "1e-999999999", "nan"])
def test_values_outside_the_unit_interval_name_their_cell(tmp_path, bad):
    (tmp_path / "f").write_text(f"1,0\n0.5,{bad}\n1,1\n")
    with pytest.raises(ValueError, match=r"line 2 \(row 1\), column 1"):
        read_values(tmp_path / "f", Layout())


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MOST_BYTES", b"1,1\n" * 51),
        ("MOST_BYTES", gzip.compress(b"1,1\n" * 51)),
        ("MOST_ROWS", b"1,1\n" * 201),
        ("MOST_COLUMNS", b"1," * 200 + b"1\n"),
        ("MOST_CELLS", b"1,1\n" * 101),
        ("MOST_CELLS", saved(np.save, np.ones((101, 2)))),
        ("MOST_BYTES", saved(np.savez_compressed, np.ones(99))),
    ],
    ids=range(7),
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, content):
    (tmp_path / "f").write_bytes(content)
    read_table(tmp_path / "f", Layout())
    monkeypatch.setattr(f"reference.files.disk.{limit}", 300 if content.startswith(b"PK") else 200)
    with pytest.raises(TooLargeError, match="the limit is"):
        read_table(tmp_path / "f", Layout())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[CLEAN], daemon=True).start()
    assert read_table(pipe, Layout()).row_count == 4
