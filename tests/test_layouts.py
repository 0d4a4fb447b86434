"""Small files on which a choice of encoding, header, sheet or array can go silently wrong."""

from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from commands import run
from scipy.io import savemat
from xlsxwriter import Workbook

from minrisk import InputError
from minrisk.io import read_table
from minrisk.io.tables.reader import MemoryFile, read_batches
from minrisk.io.tables.table import FileOptions

CASES = Path(__file__).parent / "data" / "cases"


def pasted(text, **options):
    return read_table(MemoryFile("pasted", text.encode()), **options)


@pytest.mark.parametrize(
    ("command", "features", "counts"),
    [
        ("omega-gbk.csv --lang zh", ["t/℃", "w"], {"ω1": 20, "ω2": 20}),
        ("omega-gbk.csv --encoding gbk", ["t/℃", "w"], {"ω1": 20, "ω2": 20}),
        ("quotes.csv", ["x1"], {"-1": 6, "1": 6}),
        ("units.csv", ["h", "w"], {"bad": 20, "good": 20}),
        ("notes-first.xlsx", ["u", "v"], {"a": 6, "b": 6}),
        ("hidden.xlsx", ["a", "b"], {"A": 6, "B": 6}),
        ("hidden.xlsx --sheet old", ["a", "b"], {"A": 4, "B": 4}),
        ("merged.xlsx", ["a", "b"], {"A": 6, "B": 6}),
        ("two-headers.xlsx", ["u", "v"], {"a": 6, "b": 6}),
        ("remarks.xlsx", ["u", "v"], {"a": 6, "b": 6}),
        ("short-header.data", ["U", "V"], {"GRASS": 6, "SKY": 6}),
        ("small.arff", ["size", "finish"], {"bad": 4, "ok": 4}),
        ("small.libsvm", ["x1", "x2"], {"-1": 3, "1": 3}),
        ("small.npz", ["x1", "x2"], {"0": 6, "1": 6}),
        ("printed.txt", ["x1", "x2"], {"0": 4, "1": 4}),
    ],
)
def test_cases(command, features, counts):
    name, *options = command.split()
    model = run("fit", CASES / name, *options, "--json").json
    assert model["features"] == features
    assert dict(zip(map(str, model["classes"]), model["counts"], strict=True)) == counts


@pytest.mark.parametrize(("name", "part"), [("train-test.mat", "dat_tr"), ("structs.mat", "train")])
def test_training_and_test_sets_are_asked_about(name, part):
    assert run("fit", CASES / name).refused(part, "--sheet")
    assert sum(run("fit", CASES / name, "--sheet", part, "--json").json["counts"]) == 20


@pytest.mark.parametrize("name", ["fisher-x1-x6.m", "fisher-wrapped.m"])
def test_groups_of_arrays_are_classes(name):
    assert run("fit", CASES / name).refused("--sheet", "x1,x2,x3;x4,x5,x6")
    rows = read_table(CASES / name, sheet="x1,x2,x3;x4,x5,x6").frame.to_numpy()
    a, b = (rows[rows[:, 3] == k, :3] for k in (1, 2))
    w = np.linalg.solve(35 * (np.cov(a.T) + np.cov(b.T)), a.mean(0) - b.mean(0))
    np.testing.assert_allclose(w, [-0.0798, 0.2005, -0.0478], atol=5e-5)


def test_a_field_of_two_structs_does_not_make_two_classes():
    assert run("fit", CASES / "structs.mat", "--sheet", "X").refused("train.X", "test.X")


def test_an_encoding_is_named_and_checked():
    path = CASES / "omega-gbk.csv"
    assert "GB18030" in run("fit", path, locale="zh_CN.UTF-8").err
    assert "UTF-8" not in run("fit", CASES / "units.csv").err
    assert run("fit", path, "--encoding", "utf8").refused("not text in UTF-8", "--encoding")
    assert run("fit", path, "--encoding", "hex").refused("no encoding called 'hex'")


@pytest.mark.parametrize(
    "top", ["h,w,c\ncm,kg,", "h,w,c\n[cm],[kg],[-]", "h,w,c\n（厘米）,（千克）,", "1,2,3\nh,w,c"]
)
def test_two_header_rows(top):
    table = pasted(f"{top}\n1.5,2,a\n2.5,3,b\n3.5,4,a\n")
    assert (table.columns, table.frame["h"].to_list()) == (["h", "w", "c"], [1.5, 2.5, 3.5])


def test_a_workbook_keeps_dates_and_text(tmp_path):
    with Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["day", "moment", "code", "version"])
        chinese, plain = (book.add_format({"num_format": number}) for number in (31, 22))
        for i, texts in enumerate([("007", "1.10"), ("012", "1.1")], 1):
            sheet.write_datetime(i, 0, date(2024, 3, i), chinese)
            sheet.write_datetime(i, 1, datetime(2024, 3, i, 6 * (i - 1)), plain)
            sheet.write_row(i, 2, texts)
    [table] = read_batches(path, FileOptions())
    assert table.frame.rows() == [
        (date(2024, 3, 1), datetime(2024, 3, 1), "007", "1.10"),
        (date(2024, 3, 2), datetime(2024, 3, 2, 6), "012", "1.1"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "[[1500. 2000.]\n [2500.  500.]]",
        "array([[1500.,\n  2000.],\n [2500., 500.]], dtype=float32)",
        "X = np.array([[1500, 2500], [2000, 500]]).T",
        ">> X\n\nX =\n\n   1.0e+03 *\n\n    1.5000    2.0000\n    2.5000    0.5000\n\n>> ",
        "X =\n\n  Column 1\n\n  1500\n  2500\n\n  Column 2\n\n  2000\n  500\n",
        "# name: X\n# type: matrix\n# rows: 2\n# columns: 2\n 1500 2000\n 2500 500\n",
    ],
)
def test_printed_matrices(text):
    assert pasted(text).frame.rows() == [(1500, 2000), (2500, 500)]


@pytest.mark.parametrize(
    "y", ["[ones(2,1); 2*ones(2,1)]", "[1 1 2 2]*2", "[1:4]", "[a b]", "repmat([1 2],1,2)"]
)
def test_an_array_that_cannot_be_read_is_named(y):
    code = f"X = [1 2; 3 4; 5 6; 7 8];\ny = {y};"
    with pytest.raises(InputError, match="the array y "):
        pasted(code)
    assert pasted(code, sheet="X").frame.shape == (4, 2)


def test_a_variable_that_is_not_used_is_named():
    assert "'y'" in pasted("X = [1 2; 3 4];\ny = ones(2,1);").notes[-1]


def test_a_later_change_is_quoted():
    assert "'X = X*10'" in pasted("X = [1 2; 3 4]; X = X*10;").notes[-1]


def test_a_first_row_with_a_typo_is_not_the_header():
    with pytest.raises(InputError, match="line 2, column 'h' holds 'about 1'"):
        pasted("h,w,c\nabout 1,2.5,z\n2.5,3,b\n3.5,4,a\n4.5,5,a\n5.5,6,b\n")


@pytest.mark.parametrize("show", [str, repr])
@pytest.mark.parametrize("shape", [(600, 2), (1200,), (2, 600)])
def test_a_shortened_print_is_refused(show, shape):
    with pytest.raises(InputError, match="in place of some values"):
        pasted(show(np.arange(1200.0).reshape(shape)))


def test_an_image_stack_is_named(tmp_path):
    savemat(path := tmp_path / "a.mat", {"images": np.ones((4, 2, 2)), "y": [1, 1, 2, 2]})
    assert run("fit", path).refused("the array images", "--sheet")


@pytest.mark.parametrize("name", ["−", "±°µ§¥£", "$€"])
def test_valid_utf_8_wins_however_little_it_looks_like_prose(name, tmp_path):
    (path := tmp_path / "signs.csv").write_text(f"x,sign\n1,{name}\n2,{name}\n", "utf-8")
    assert read_table(path).frame["sign"].to_list() == [name, name]
