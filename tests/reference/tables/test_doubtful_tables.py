"""Tables that could be misread in silence: the right numbers, and the flag that settles a doubt."""

import bz2
import gzip
import io
import pickle
import tarfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reference.tables.cells import Layout
from reference.tables.lists import read_truth, read_values
from reference.tables.pools import Reading, read_pool
from reference.tables.reader import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DECIMALS = np.random.default_rng(0).uniform(-1, 1, (12, 3)).round(4)
WHOLE = np.random.default_rng(0).integers(3, 90, (12, 3))
LABELS = [1, 0] * 6
SHUFFLED = [7, 2, 9, 0, 11, 4, 1, 10, 3, 8, 5, 6]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, label="-1", **flags):
    """The features and the signs."""
    Path("t").write_bytes(content.encode() if isinstance(content, str) else content)
    pool = read_pool("t", Reading(label=label, **flags), unit_ball=False)
    return pool.points.tolist(), pool.labels and pool.labels.signs.tolist()


def refusal(content, label="-1", **flags):
    with pytest.raises(ValueError, match=r"^t: ") as error:
        read(content, label, **flags)
    return str(error.value)


def table(header, *columns, separator=","):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    return "\n".join([header, *rows]).lstrip("\n") + "\n"


def saved(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("0,1", DECIMALS[:2, :2]),
        ("0,1,2", WHOLE),
        ("0,1,2,0", np.c_[DECIMALS, LABELS]),
        ("0,0,1,2", np.c_[LABELS, WHOLE]),
        ("0,1,0", np.c_[DECIMALS[:, :2], LABELS]),
        ("1,2,3", DECIMALS),
        ("400,410,420", DECIMALS),
    ],
)
def test_numbers_that_may_be_a_header_name_the_flag(header, values):
    text = table(header, *values.T)
    assert "if it holds names, use --header yes" in refusal(text, None)
    assert read(text, None, header=True) == (values.tolist(), None)
    first = list(map(float, header.split(",")))
    assert read(text, None, header=False) == ([first, *values.tolist()], None)


@pytest.mark.parametrize(
    ("name", "cells", "argument"),
    [
        ("id", WHOLE[:, 0] + np.array(SHUFFLED) * 100, "'id'"),
        ("PassengerId", WHOLE[:, 0], "'PassengerId'"),
        ("#", WHOLE[:, 0], "'#'"),
        ("No.", WHOLE[:, 0], "'No.'"),
        ("user_id", WHOLE[:, 0], "'user_id'"),
        ("farm", ["mill", "river"] * 6, "'farm'"),
        ("Unnamed: 0.1", WHOLE[:, 0], "'Unnamed: 0.1'"),
        ("month", ["12/2020", "1/2021"] * 6, "'month'"),
        ("day", ["03/14", "11/25"] * 6, "'day'"),
        ("season", ["2019/20", "2021/22"] * 6, "'season'"),
    ],
)
def test_a_column_that_may_be_no_feature_needs_the_flag(name, cells, argument):
    text = table(f"{name},a,b,c,y", cells, *DECIMALS.T, LABELS)
    assert refusal(text).endswith(f"--ignore {argument}")
    assert read(text, ignore=(argument.strip("'"),))[0] == DECIMALS.tolist()


def test_a_feature_may_count_the_rows():
    assert np.ravel(read(table("x,y", range(1, 13), LABELS))[0]).tolist() == list(range(1, 13))


@pytest.mark.parametrize("words", [("yes", "no"), ("Yes", "NO"), ("TRUE", "false")])
@pytest.mark.parametrize("header", ["waxed,y", ""])
def test_yes_and_no_are_a_feature(header, words):
    assert read(table(header, words * 2, "abba"))[0] == [[1], [0], [1], [0]]
    assert "'NA' is not a finite number" in refusal(table(header, [*words, "NA"], "aba"))


def test_the_advised_position_is_not_the_name_of_another_column():
    text = pd.DataFrame(DECIMALS, index=[SHUFFLED, SHUFFLED]).assign(y=LABELS).to_csv()
    assert "--ignore -5" in refusal(text, "y")
    assert read(text, "y", ignore=("-5",))[0] == DECIMALS.tolist()


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0)])
def test_a_stray_quote_swallows_no_rows(separator, order):
    def written(*texts):
        columns = [["text", *texts], ["x", 1, 2, 3, 4, 5], ["y", 1, 0, 1, 0, 1]]
        return table("", *(columns[j] for j in order), separator=separator)

    for closing in ('it ended"', "never"):
        text = written("a", '"so it began', "c", closing, "e")
        assert "line 3 opens a quote" in refusal(text, "y", ignore=("text",))
    for cell in ('"Dune" is long', f'"two\nlines{separator} ""quoted"""', "w" * 140_000):
        found = read(written("a", cell, "c", "d", "e"), "y", ignore=("text",))
        assert found == ([[1], [2], [3], [4], [5]], [1, -1, 1, -1, 1])


def test_whole_numbers_are_not_rounded_into_one():
    times = [1_700_000_000_000_000_000 + k for k in (0, 1, 2048)]
    for content in (table("t", times), saved(np.array(times))):
        assert "has numbers that a float cannot tell apart" in refusal(content, None)
    assert read(table("t", times[::2]), None)[0] == [[times[0]], [times[2]]]


@pytest.mark.parametrize(
    ("separator", "cells", "point", "comma"),
    [
        (";", ["950", "1.250", "2.400"], [950, 1.25, 2.4], [950, 1250, 2400]),
        (";", ["-12.345", "1.251", "2.401"], [-12.345, 1.251, 2.401], [-12345, 1251, 2401]),
        ("\t", ["950", "1.250", "2.401"], [950, 1.25, 2.401], [950, 1250, 2401]),
    ],
)
def test_points_that_may_separate_thousands_name_the_flag(separator, cells, point, comma):
    text = table(f"x{separator}y", cells, "aba", separator=separator)
    assert "use --decimal point or --decimal comma" in refusal(text)
    assert read(text, decimal=".")[0] == [[x] for x in point]
    assert read(text, decimal=",")[0] == [[x] for x in comma]


@pytest.mark.parametrize("trusted", [False, True])
def test_two_points_in_a_number_show_that_they_separate_thousands(trusted):
    assert read("x;y\n1.250;a\n2.400.000;b\n", trusted=trusted)[0] == [[1250], [2_400_000]]


def test_a_last_row_that_adds_up_the_others_is_refused():
    text = table("a,b,c", *np.vstack([WHOLE, WHOLE.sum(axis=0)]).T)
    assert "line 14 (row 12): it is the sum or mean of the other rows" in refusal(text, None)
    assert "line 4 (row 2): it is the sum" in refusal(",a\np,2\nq,3\nTotal,5\n", None)
    assert read("a\n2\n3\n5\n", None)[0] == [[2], [3], [5]]


@pytest.mark.parametrize(
    "text",
    [
        table("", *WHOLE.T, LABELS),
        table("0,1,0,1", LABELS, LABELS, LABELS, LABELS),
        table("0,0,0,1", *DECIMALS.T, LABELS),
        table("1,0,0,1", *DECIMALS.T, LABELS),
        table("uv_index,acid,PAID,y", *WHOLE.T, LABELS),
        table("ID,index,c,y", *DECIMALS.T, LABELS),
        table("x,y", ["1/3", "-2/7", "0", "1/2000"], "abab"),
        table("x,y", ["8/10", "7/10", "10/10", "0/10"], "abab"),
        "x,y\n1.250,a\n2.400,b\n",
        "x,y\n950,a\n1.251,b\n",
        "x;z;y\n950;0.5;a\n1.250;1;b\n",
        "x,y\n1,+\n2,-\n",
        "x,y\n1,+\n2,\N{MINUS SIGN}\n",
        "x,y\n1,2|3\n4,5|6\n",
        "[1],[2],y\n0.5,2,a\n0.7,3,b\n",
        "PAR1,y\n0.5,a\n0.7,b\n",
    ],
    ids=range(16),
)
def test_an_ordinary_table_keeps_every_row(text):
    has_header = any(map(str.isalpha, text.split()[0]))
    assert len(read(text)[0]) == text.count("\n") - has_header


@pytest.mark.parametrize(
    "cells",
    [
        "1 -1 - 1",
        "-1 -1 - -1",
        "1 0 - 1",
        "yes no \N{EM DASH} no",
        "1 1 ? 1",
        "1 1 null 1",
        r"1 1 \N",
    ],
)
@pytest.mark.parametrize("positive", [None, "1"])
def test_a_mark_for_a_missing_label_names_its_line(cells, positive):
    with pytest.raises(ValueError, match=r"line 4 \(row 2\), column 'y': the label is missing"):
        read(table("x,y", WHOLE[: len(cells.split()), 0], cells.split()), positive=positive)


def test_none_is_a_class_and_so_is_a_dash_beside_a_plus():
    assert read(table("x,y", [5, 3, 8], ["some", "none", "some"]))[1] == [1, -1, 1]
    assert read(table("x,y", [5, 3, 8], "+-+"))[1] == [1, -1, 1]
    assert "missing ('-')" in refusal(table("x,y", [5, 3], ["spam", "-"]), positive="spam")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("sep=;\nx0\n0,49\n-1,10\n", None),
        ("x|y\n0,49|a\n-1,10|b\n", "y"),
        ("# a note, with a comma\n0,49;a\n-1,10;b\n", "1"),
        ("0,49|a\n-1,10|b\n", "1"),
        ("x;name;y\n0,49;p;a\n-1,10;q;b\n", "y"),
        ("x, cm\tname\ty\n0,49\tp\ta\n-1,10\tq\tb\n", "y"),
    ],
)
def test_a_decimal_comma_is_not_the_separator(text, label):
    assert read(text, label, ignore=("name",) * ("name" in text))[0] == [[0.49], [-1.1]]


def test_a_row_split_at_its_decimal_comma_is_no_header():
    assert read("1;2,5;3\n1;2;3,5\n4;5;6,5\n", None)[0] == [[1, 2.5, 3], [1, 2, 3.5], [4, 5, 6.5]]


def test_one_column_of_decimal_commas_is_told_from_a_title_above_two():
    Path("f").write_text("probability\n0,5\n0,25\n1\n")
    assert read_truth("f").probabilities.tolist() == [0.5, 0.25, 1]
    Path("f").write_text("Thresholds\n0,1\n1,1\n")
    assert read_values("f", Layout(header=False)) == [[Fraction(0), 1], [1, 1]]
    assert read("x\n3,7\n4\n", None) == ([[3.7], [4]], None)
    text = "Numbers\n3,7\n4,9\n"
    assert "or be a title above two columns" in refusal(text, None)
    assert read(text, None, header=True) == ([[3.7], [4.9]], None)
    assert read(text, None, header=False)[0] == [[3, 7], [4, 9]]


@pytest.mark.parametrize(
    "text", ["#1,ann,yes\n#2,bob,no\n#3,cy,maybe\n", "#red,gold,no\nt2,1,no\nt3,2,yes\nt4,1,no\n"]
)
def test_an_id_that_starts_with_a_hash_is_no_header(text):
    found = read_table("t", Layout(), text.encode())
    assert (found.names, found.text(0)) == ((), [row.split(",")[0] for row in text.split()])


@pytest.mark.parametrize("mark", ["", "#", "# "])
def test_a_header_is_found_above_ids_that_start_with_a_hash(mark):
    text = f"{mark}task,who,label\n#1,ann,yes\n#2,ann,no\n"
    found = read_table("t", Layout(expected=["task"]), text.encode())
    assert (found.names, found.text(0)) == (("task", "who", "label"), ["#1", "#2"])


def test_records_of_many_fields_are_read():
    values = np.random.default_rng(0).random((3, 501))
    content = saved(np.rec.fromarrays(values.T, names=[f"feature_{j}" for j in range(501)]))
    assert read(content, None) == (values.tolist(), None)


@pytest.mark.parametrize("shape", [(2,), (2, 1)])
def test_records_may_hold_vectors_records_dates_and_either_byte_order(shape):
    fields = [("x", ">f8", 2), ("more", [("z", "i2")]), ("day", "M8[D]"), ("y", ">U3")]
    rows = [([1, 2], (3,), "2020-01-02", "yes"), ([4, 5], (6,), "2020-01-03", "no")]
    found = read(saved(np.array(rows, fields).reshape(shape)), positive="yes", ignore=("day",))
    assert found == ([[1, 2, 3], [4, 5, 6]], [1, -1])


@pytest.mark.parametrize("labels", [[b"\xe9", b"e"], [b"\xc3\xa9", b"e"], [b"\xe9", b"\x81"]])
def test_labels_may_be_any_bytes(labels):
    assert read(saved(np.rec.fromarrays([[0.5, 0.7], labels])), positive="é")[1] == [1, -1]


ARFF = "% a, b\n@RELATION r\n@attribute 'x 1' real\n@attribute y {a,b}\n\n@data\n.5,b\n% c,d\n2,a\n"


def test_arff_is_read_with_its_names_and_lines():
    assert read(ARFF, "y") == ([[0.5], [2]], [1, -1])
    assert read(ARFF.replace(".5,b", ".5,'b, c'"), "y", positive="b, c")[1] == [1, -1]
    with pytest.raises(ValueError, match=r"line 9 \(row 1\), column 'x 1'"):
        read(ARFF.replace("2,a", "?,a"))


def tarred():
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("pool.csv"))
    return gzip.compress(stream.getvalue())


FRAME = pd.DataFrame(DECIMALS, columns=list("abc"))
OTHERS = [
    ("libsvm", "+1 1:0.5 3:-2e-1\n-1 2:1\n"),
    ("libsvm", "# made by a tool\n0 qid:1 0:0.5\r\n1 qid:1 1:1\r\n"),
    ("sparse ARFF", ARFF.replace(".5,b", "{0 .5, 1 b}")),
    ("ARFF file declares 1 columns", ARFF.replace("@attribute y {a,b}", "")),
    ("JSON", FRAME.to_json(orient="records")),
    ("JSON", FRAME.to_json(orient="records", indent=2).encode("utf-16")),
    ("JSON", FRAME.to_json(orient="records", lines=True)),
    ("JSON", "[0.5, 0.25,\n 1]\n"),
    ("HTML", FRAME.to_html()),
    ("Feather", b"ARROW1\0\0\xff\xff\xff\xff"),
    ("tar archive", tarred()),
    ("bzip2", bz2.compress(b"1,2\n", 1)),
    ("pickle", pickle.dumps([[1, 2]], protocol=2)),
    ("Matrix Market", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 0.5\n"),
]


@pytest.mark.parametrize(("kind", "content"), OTHERS, ids=range(len(OTHERS)))
def test_another_format_is_refused_whole(kind, content):
    assert refusal(content, None), kind


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "header", "line"),
    [
        ('x\n0.1\n""\n0.2\n', None, 3),
        ('x\n""\n0.1\n0.2\n', None, 2),
        ('x\n0.1\n0.2\n""\n', None, 4),
        ('""\n0.1\n0.2\n', None, 1),
        ('x\n0,1\n" "\n0,2\n0,3\n', True, 3),
        ('label\nspam\n""\nham\n', None, 3),
    ],
)
def test_an_empty_cell_in_the_only_column_is_no_empty_line(text, header, line, ending):
    said = refusal(text.replace("\n", ending), "0" if "spam" in text else None, header=header)
    assert said.startswith(f"t: line {line} ")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("x,y\n1,2\n,\n3,4\n", "3"),
        ("x\ty\n\t\n\t\n1\t2\n3\t4\n", "2"),
        ('1;2\n"";""\n3;4\n', "2"),
        ("x\n1\n\n3\n", "3"),
    ],
)
def test_a_blank_row_that_may_be_a_point_without_values_is_refused(text, line):
    assert f"line {line} is a row with no values" in refusal(text, None)


@pytest.mark.parametrize("first", ["0.5,0.2", "0.5;0.2;0.1", "0.5,0.2,"])
def test_a_longer_row_of_numbers_is_not_the_name_of_a_column(first):
    table = read_table("t", Layout(), f"{first}\n0.3\n".encode())
    assert (table.names, table.text(0)) == ((), [first, "0.3"])


def test_the_name_of_the_only_column_may_hold_spaces():
    for header in (None, True):
        assert read("size in cm\n0.5\n0.25\n", None, header=header)[0] == [[0.5], [0.25]]
    assert read('My report\n""\nx\n0.5\n0.25\n', None)[0] == [[0.5], [0.25]]
    text = "size in cm\n3,5\n4,25\n"
    assert "or be a title above two columns" in refusal(text, None)
    assert read(text, None, header=True)[0] == [[3.5], [4.25]]


def test_one_name_above_row_numbers_and_a_column_names_the_flag():
    text = "x\n1,0.5\n2,0.25\n4,0.75\n"
    assert "line 1 may be a title, or R's names" in refusal(text, None)
    assert read(text, None, header=True)[0] == [[0.5], [0.25], [0.75]]
    assert read(text, None, header=False)[0] == [[1, 0.5], [2, 0.25], [4, 0.75]]


def test_a_named_function_with_the_values_0_and_1_is_not_taken_for_a_header():
    Path("f").write_text("low,0,1\nhigh,1,1\nnever,0,0\n")
    with pytest.raises(ValueError, match="line 1 may be data, or number the columns"):
        read_values("f", Layout())
    assert read_values("f", Layout(header=False)) == [[0, 1], [1, 1], [0, 0]]


def test_a_stray_quote_is_seen_beside_a_gap_in_an_ignored_column():
    text = 'x\tage\ty\ttext\n1\tNA\t1\t"so\n2\t30\t0\tends"\n3\t41\t1\tc\n4\t52\t0\td\n'
    assert "line 2 opens a quote" in refusal(text, "y", ignore=("age", "text"))


def test_a_comment_above_rising_numbers_names_no_column():
    assert read("# sensor run\n1 .5 1\n2 .3 0\n3 .7 1\n")[0] == [[1, 0.5], [2, 0.3], [3, 0.7]]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_ditto_marks_swallow_no_row(ending):
    text = 'a,y,t\n.1,1,ok\n.2,0,"\n.3,1,"\n.4,0,x\n'.replace("\n", ending)
    assert "line 3 opens a quote" in refusal(text, "y", ignore=("t",))


def test_numbers_beside_an_empty_corner_name_the_flag():
    text = pd.DataFrame([[5, 12], [3, 25]], ["FR", "DE"], [2019, 2020]).to_csv()
    assert "use --header yes" in refusal(text, None, ignore=("0",))
    assert read(text, None, header=True)[0] == [[5, 12], [3, 25]]
    assert "use --header yes" in refusal("7,3,y\n5,2,1\n4,9,0\n")


@pytest.mark.parametrize("last", ["Total,15.1,1.5", "All,15,1.5", "Total,15,.5", "Average,5,.5"])
def test_a_row_that_is_called_a_summary_and_is_one_is_refused(last):
    text = ",a,b\nx,5,.5\ny,3,.3\nz,7,.7\n"
    assert "line 5 (row 3): it is the sum or mean" in refusal(text + last, None)
    assert len(read(text + last.partition(",")[0] + ",9,.1", None)[0]) == 4


def test_a_label_that_recurs_calls_no_row_a_summary():
    assert len(read("x,y\n3,average\n7,good\n5,average\n")[0]) == 3


def test_a_decimal_comma_that_was_asked_for_is_no_separator():
    assert read("1,5\n2,5\n3,7\n", None, decimal=",")[0] == [[1.5], [2.5], [3.7]]


def test_data_above_a_row_of_words_is_no_title():
    assert "line 3" in refusal("1,2,\n3,4,\nfoo,bar,\n5,6,\n7,8,\n", None)


def test_the_name_that_pandas_gives_a_single_column_names_the_flag():
    text = pd.Series([0.5, 1, 1e-5]).to_csv(index=False)
    assert "use --header yes" in refusal(text, None)
    assert read(text, label=None, header=True) == ([[0.5], [1], [1e-5]], None)
