"""Workbooks, Parquet, MAT files and pasted arrays."""

import zipfile

import numpy as np
import polars as pl
import pytest
from commands import run
from scipy.io import savemat
from xlsxwriter import Workbook

from minrisk import InputError
from minrisk.io import read_loss, read_table
from minrisk.io.tables import binary, guards
from minrisk.io.tables.reader import MemoryFile

X = np.random.default_rng(0).normal(size=(12, 3))
Y = np.repeat([1, 2], 6)


def workbook(path, **sheets):
    with Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 1, row)
    return path


def test_xlsx_keeps_digits_and_line_numbers(tmp_path):
    rows = [(1.234567890123456e-12, "男"), (0.3333333333333333, "女\ufeff"), (1e20, "男")]
    table = read_table(workbook(tmp_path / "a.xlsx", s=[[], ["Survey"], [], ["h", "c"], *rows]))
    assert table.frame["h"].to_list() == [h for h, _ in rows]
    assert table.frame["c"].to_list() == ["男", "女", "男"]
    assert table.lines.to_list() == [5, 6, 7]


def test_choice_of_sheet(tmp_path):
    notes = [["Made in May"], ["Ask Li"]]
    path = workbook(tmp_path / "a.xlsx", empty=[], notes=notes, a=[["h"], [1]], b=[["h"], [2]])
    assert [read_table(path, sheet=s).frame.item() for s in ("a", "b", 4)] == [1, 2, 2]
    with pytest.raises(InputError, match="any of the sheets 'a', 'b'"):
        read_table(path)
    with pytest.raises(InputError, match="no sheet 'c'"):
        read_table(path, sheet="c")
    with pytest.raises(InputError, match="is empty"):
        read_table(path, sheet="empty")


def test_ods(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    row = f"<table:table-row>{cell}{cell}</table:table-row>"
    rows = row.format(1.5, 1) + row.format(2.25, 2)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<d><table:table table:name="s">{rows}</table:table></d>')
    assert read_table(tmp_path / "a.ods").frame.rows() == [(1.5, 1), (2.25, 2)]


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_CELLS"])
def test_workbook_limits(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(guards, limit, 3)
    path = workbook(tmp_path / "a.xlsx", s=[["h", "c"], [1, "a"]])
    assert run("fit", path).refused("limit", "CSV")


def test_parquet_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "BATCH_CELLS", 1)
    frame = pl.DataFrame({"h": np.arange(2_500) + 0.5, "c": ["a", "b"] * 1_250})
    frame.write_parquet(path := tmp_path / "数据 [1].dat")
    assert read_table(path).frame.equals(frame)


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "y": Y},
        {"patterns": X.T, "targets": Y[:, None], "prior": 0.5},
        {"X": X, "y": np.array(["first"] * 6 + ["second"] * 6, object)},
        {"X": X, "y": np.eye(2)[Y - 1]},
        {"X": X.T, "y": np.eye(2)[Y - 1].T},
        {"data": {"X": X, "y": Y}},
        {"data": np.c_[X, Y]},
        {"data": np.c_[X, Y].T},
        {"a": X[:6], "b": X[6:]},
        {"a": np.c_[X, Y][:6], "b": np.c_[X, Y][6:]},
    ],
)
def test_mat_layouts(variables, tmp_path):
    savemat(tmp_path / "a.mat", variables)
    means = run("fit", tmp_path / "a.mat", "--json").json["means"]
    np.testing.assert_allclose(means, [X[:6].mean(0), X[6:].mean(0)])


def test_train_and_test_arrays_are_not_classes(tmp_path):
    savemat(path := tmp_path / "a.mat", {"train": np.c_[X, Y], "test": np.c_[X, Y][:8]})
    assert run("fit", path).refused("train (12 x 4)", "--sheet")
    assert run("fit", path, "--sheet", "train", "--json").json["counts"] == [6, 6]


@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ("x = [1 2; 3 4\n5 6];", [(1, 2), (3, 4), (5, 6)]),
        ("x = [1 2\n3; 4 5\n6];", [(1, 2, 3), (4, 5, 6)]),
        ("X = np.array([[1, 2],\n [3, 4]])", [(1, 2), (3, 4)]),
        ("x = [1 2 ... part 1\n3]; % cm", [(1,), (2,), (3,)]),
        ("x1=[1 2\n3 4];\ny1=[5 6\n7 8];", [(1, 5), (2, 6), (3, 7), (4, 8)]),
        ("x1=[1 2];y1=[3 4];x2=[5 6];y2=[7 8];", [(1, 3, 1), (2, 4, 1), (5, 7, 2), (6, 8, 2)]),
        ("w1=[1 2];\nw2=[3 4];", [(1, "w1"), (2, "w1"), (3, "w2"), (4, "w2")]),
        ("w1=[1 2;3 4];w2=[5 6;7 8];", [(1, 2, "w1"), (3, 4, "w1"), (5, 6, "w2"), (7, 8, "w2")]),
    ],
)
def test_pasted_arrays(code, rows):
    assert read_table(MemoryFile("pasted", code.encode())).frame.rows() == rows


@pytest.mark.parametrize(
    "code",
    [
        "x = [-3.9847 -3.5549 -1.2401\n-0.978 0.7932 2.8531];",
        "x = [-3.9847, -3.5549 -1.2401 -0.978\n0.7932, 2.8531\n];",
        "x = [-3.9847 -3.5549 ...\r\n-1.2401 -0.978 ...\r\n0.7932 2.8531];",
        "x=[−3.9847，−3.5549，−1.2401，\n−0.978，0.7932，2.8531]；",
        "-3.9847 -3.5549 -1.2401 -0.978\n0.7932 2.8531\n",
    ],
)
def test_a_wrapped_list_is_one_feature(code, tmp_path):
    (path := tmp_path / "cells.m").write_bytes(code.encode())
    model = ["--gaussian", "a:mean=-2,var=1", "--gaussian", "b:mean=2,var=1"]
    rows = run("decide", path, *model).rows
    assert [float(row["x"]) for row in rows] == [-3.9847, -3.5549, -1.2401, -0.978, 0.7932, 2.8531]
    assert [row["decision"] for row in rows] == list("aaaabb")


@pytest.mark.parametrize(
    "table",
    [
        "decision\\truth,a,b\na,0,6\nb,1,0\n",
        "truth\\decision,b,a\na,1,0\nb,0,6\n",
        "决策\\真实\ta\tb\na\t0\t6\nb\t1\t0\n",
    ],
)
def test_loss_file_follows_its_corner(table):
    loss = read_loss(MemoryFile("loss.csv", table.encode()))
    risks = dict(zip(loss.actions, loss.risk([[0.75, 0.25]], ["a", "b"])[0], strict=True))
    assert risks == {"a": 1.5, "b": 0.75}


def test_loss_file_without_a_corner():
    with pytest.raises(InputError, match=r"decision\\truth,a,b"):
        read_loss(MemoryFile("loss.csv", b",a,b\na,0,6\nb,1,0\n"))
