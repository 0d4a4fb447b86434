"""What each column is: settled once, asked about when unsure, and never a leak."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from commands import run
from sklearn.datasets import load_digits, load_iris

import minrisk as mr
from minrisk.inputs.leaks import leak_notices
from minrisk.inputs.sample import Sample
from minrisk.io import read_labelled
from minrisk.io.tables import chunks
from minrisk.io.tables.labelled import read_rows
from minrisk.io.tables.reader import MemoryFile

CASES = Path(__file__).parent / "data" / "cases"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text(content, name="f.csv"):
    Path(name).write_text(content, "utf-8")
    return name


def posterior(label, rows, *fitting):
    assert run("fit", *fitting, "-o", "m.json").status == 0
    decided = run("decide", "m.json", text(rows, "q.csv")).rows
    return [float(row[f"posterior_{label}"]) for row in decided]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("stray-comma.csv", ["'a'", "1.747", "--decimal"]),
        ("thousands.csv", ["'a'", "1,001", "--decimal"]),
        ("sentinel.csv", ["'h'", "--missing -999"]),
        ("ids.data", ["an id or a date", "--ignore x1"]),
        ("one-hot.csv", ["--label dent,stain,other"]),
        ("fate.csv", ["--ignore fate", "--features"]),
        ("label-first.data", ["--label x1"]),
    ],
)
def test_questions(name, words):
    assert run("fit", CASES / name).refused(*words)
    assert run("evaluate", CASES / name).refused(*words)


@pytest.mark.parametrize(
    ("name", "keywords", "features", "counts"),
    [
        ("counter.csv", {}, ["x"], {"bad": 20, "good": 20}),
        ("serial.csv", {}, ["h", "w"], {"bad": 20, "good": 20}),
        ("ids.data", {"ignore": 1}, ["x2"], {2: 20, 4: 20}),
        ("one-hot.csv", {"label": "2-4"}, ["x"], {"dent": 20, "other": 20, "stain": 20}),
        ("fate.csv", {"features": "h,fate"}, ["h", "fate"], {"bad": 20, "good": 20}),
        ("label-first.data", {"label": 1}, ["x2", "x3", "x4", "x5"], {0: 20, 1: 20}),
        ("outcome.csv", {}, ["sex", "h"], {0: 20, 1: 20}),
        ("quotes.csv", {}, ["x1"], {-1: 6, 1: 6}),
    ],
)
def test_roles(name, keywords, features, counts):
    data = read_labelled(CASES / name, **keywords)
    assert data.X.columns == features
    assert dict(zip(*np.unique(data.y, return_counts=True), strict=True)) == counts


def test_numbers():
    assert read_labelled(CASES / "thousands.csv", decimal=".").X["a"].mean() == 1008.5
    means = run("fit", CASES / "price.csv", "--json").json["means"]
    assert [row[0] for row in means] == pytest.approx([9031.5, 1231.5])
    means = run("fit", CASES / "sentinel.csv", "--missing", "-999", "--json").json["means"]
    assert [row[0] for row in means] == pytest.approx([170, 170], abs=3)
    assert read_labelled(CASES / "sentinel.csv", missing="").X["h"].min() == -999


@pytest.mark.parametrize("options", [["--lang", "zh"], ["--encoding", "gbk"]])
def test_gbk(options):
    result = run("fit", CASES / "omega-gbk.csv", *options, "--json")
    assert result.json["classes"] == ["ω1", "ω2"]
    assert "t/℃" in result.err


def test_a_totals_row_is_left_out():
    data = read_labelled(CASES / "total.csv", text("id,h,w\n1,150,50\n2,151,52\n3,155,51\n"))
    heights = data.X["h"][data.y == "total"]
    assert (len(heights), heights.mean()) == (20, pytest.approx(170.19))
    assert any("line 22" in note for note in data.notes)


def test_later_files_are_read_as_in_training():
    run("fit", CASES / "income.csv", "-o", "m.json")
    assert run("decide", "m.json", CASES / "income-query.csv").rows[0]["decision"] == "bad"
    assert read_rows(CASES / "income-query.csv", model=mr.load("m.json"))["income"] == [5300]
    run("fit", CASES / "sentinel.csv", "--missing", "-999", "-o", "m.json")
    assert np.isnan(read_rows(text("h,w\n-999,60\n"), model=mr.load("m.json"))["h"]).all()
    assert run("decide", "m.json", text("h;w\n1.747;60,5\n")).refused("--decimal")


@pytest.mark.parametrize(
    ("name", "options", "label", "rows", "expected"),
    [
        ("region-na.csv", ["--missing", ""], "a", "region\nNA\n", [0.75]),
        ("yes-no.csv", [], "b", "w\nno\nNo\n", [0.75, 0.75]),
        ("codes.csv", ["--categorical", "line"], "bad", "line\n1\n2\n3\n", [3 / 13, 0.85, 3 / 13]),
        ("doors.csv", [], "b", "doors\n5more\n", [0.6]),
        ("discrete.csv", ["--categorical", "all", "--smoothing", 0], -1, "X1,X2\n2,S\n", [0.75]),
        ("discrete.csv", ["--categorical", "all"], -1, "X1,X2\n2,S\n", [16 / 25]),
    ],
)
def test_categories(name, options, label, rows, expected):
    assert posterior(label, rows, CASES / name, *options) == pytest.approx(expected, abs=1e-3)
    assert "Categorical: " in run("fit", CASES / name, *options).err


def test_a_flag_is_the_same_from_every_format():
    frame = pl.read_parquet(CASES / "flag.parquet")
    frame.write_csv("flag.csv")
    X, y = frame[:, :-1], frame[:, -1]
    for path in ("flag.csv", CASES / "flag.parquet"):
        data = read_labelled(path)
        for model in (mr.fit(data.X, data.y), mr.fit(X, y)):
            assert np.unique(model.posterior(X)[:, 1]) == pytest.approx([71 / 171, 31 / 33])


@pytest.mark.parametrize("dtype", ["category", "string", None])
def test_declared_codes_in_a_frame(dtype):
    frame = pd.read_csv(CASES / "codes.csv")
    X = frame[["line"]].astype(dtype or int)
    sample = Sample.of(X, frame["class"], categorical=None if dtype else ["line"])
    found = mr.fit(sample.X, sample.y).posterior(pd.DataFrame({"line": [1, 2, 3]}))
    assert found[:, 0] == pytest.approx([3 / 13, 17 / 20, 3 / 13])


def test_declared_codes_in_parquet():
    frame = pl.read_csv(CASES / "codes.csv").cast({"line": pl.String})
    frame.write_parquet("f.parquet")
    assert posterior("bad", "line\n2\n", "f.parquet") == pytest.approx([17 / 20])


def test_a_leak_in_a_large_sorted_file(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 4_096)
    x = np.random.default_rng(0).normal(size=3_000).round(3)
    rows = [f"{v},{i % 2 + 2 * (i >= 2_000)},{'ab'[i >= 2_000]}" for i, v in enumerate(x)]
    assert run("fit", text("\n".join(["x,bin,class", *rows]))).refused("--ignore bin")
    rows = [f"{v},{i % 2},{'ab'[i >= 2_000]}" for i, v in enumerate(x)]
    assert run("fit", text("\n".join(["x,bin,class", *rows]))).status == 0


def test_a_block_of_flags_labels_a_test_file_too():
    run("fit", CASES / "one-hot.csv", "--label", "2-4", "-o", "m.json")
    confusion = run("evaluate", "m.json", CASES / "one-hot.csv", "--json").json["confusion"]
    assert np.sum(confusion, axis=1).tolist() == [20, 20, 20]
    assert run("fit", CASES / "label-first.data", "--label", "1-2").refused("line 1", "one class")


@pytest.mark.parametrize(
    ("name", "label", "code"),
    [
        ("counter.csv", "Class", "numbers-rows"),
        ("fate.csv", "class", "gives-label"),
        ("one-hot.csv", "other", "gives-label"),
    ],
)
def test_the_library_warns_of_leaks(name, label, code):
    frame = pl.read_csv(CASES / name)
    notices = leak_notices(Sample.of(frame.drop(label), frame[label]))
    assert [(notice.code, notice.serious) for notice in notices] == [(code, True)]


def test_measurements_are_no_leak():
    X, y = load_iris(return_X_y=True)
    for rows, labels in [(X, y), (X[:100] * 10, y[:100]), load_digits(return_X_y=True)]:
        assert leak_notices(Sample.of(rows, labels)) == []


def test_every_row_is_decided():
    run("fit", CASES / "plain.csv", "-o", "m.json")
    names = [row["name"] for row in run("decide", "m.json", CASES / "query-hash.csv").rows]
    assert names == ["x1", "# 2", "% fat", "x4"]
    query = text("# A remark\nname,h,w\n# 1,170,60\nx,171,61\n# The end\n")
    assert [row["name"] for row in run("decide", "m.json", query).rows] == ["# 1", "x"]
    run("fit", CASES / "plain.csv", "--features", "h", "-o", "m.json")
    assert len(run("decide", "m.json", text("h\n170\n\n171\n")).rows) == 3


def labelled(labels, name="h"):
    return text("\n".join([f"{name},class", *(f"{i * i % 7}.5,{c}" for i, c in enumerate(labels))]))


@pytest.mark.parametrize(
    ("cell", "word"),
    [
        (lambda i: 45_352 + i * i % 11, "date"),
        (lambda i: 1.7e9 + i * 3.25, "date"),
        (lambda i: f"{950 + i * i:,}".replace(",", "."), "--decimal"),
        (lambda i: "1,75" if i == 9 else f"1.7{i:02}", "--decimal"),
    ],
)
def test_doubtful_columns(cell, word):
    rows = (f"{cell(i)};{i * i % 7};{'ab'[i % 2]}" for i in range(30))
    assert run("fit", text("\n".join(["u;v;class", *rows]))).refused("'u'", word)


def test_a_full_stop_makes_no_class():
    assert run("fit", labelled(["good", "good.", "bad"] * 4), "--json").json["counts"] == [4, 8]


def test_labels_that_are_one_number():
    path = labelled(["1.1", "1.10", "1.2"] * 4)
    assert "Read '1.1', '1.10' as 1.1" in run("fit", path).err
    assert run("fit", path, "--map", "1.10=v1.10", "--json").json["counts"] == [4, 4, 4]


def test_a_key_of_map_must_match():
    path = labelled(["good", "fair", "bad"] * 4)
    assert run("fit", path, "--map", "fiar=good").refused("'fiar'", "'fair'")
    run("fit", path, "-o", "m.json")
    assert run("evaluate", "m.json", path, "--map", "9=best").refused("'best'")
    assert "No row has the label '9'" in run("evaluate", "m.json", path, "--map", "9=good").err


def test_odd_columns():
    assert read_labelled(labelled("abababab", "^a$")).X.columns == ["^a$"]
    waits = pl.Series([1_500, 2_000, 7_000, 9_000]).cast(pl.Duration("ms"))
    pl.DataFrame({"wait": waits, "class": list("aabb")}).write_parquet("f.parquet")
    assert read_labelled("f.parquet").X["wait"].tolist() == [1.5, 2, 7, 9]
    assert run("fit", CASES / "plain.csv", "--ignore", "1-3").refused("no column left")


def test_study_keys():
    path = json.dumps(str(CASES / "codes.csv"))
    text(f'version = 1\n[[part]]\ndata = {path}\ncategorical = "line"\nmissing = -9\n', "s.toml")
    assert "Categorical: 'line'" in run("report", "s.toml", "-o", "r.html").err


def written(seed):
    """A table, and its bytes in some way that people write it."""
    chance = random.Random(seed)
    pick, n = chance.choice, chance.randint(12, 60)
    decimal, mark = pick([(".", ","), (".", ";"), (".", "\t"), (",", ";"), (",", "\t"), (",", ",")])
    rows, lines = [[] for _ in range(n)], [[] for _ in range(n)]
    for _ in range(chance.randint(1, 3)):
        # With no other sign of decimal commas, 1.234 can only be read as a decimal.
        digits = pick([0, 1, 2, 3] if decimal == "." or lines[0] else [1, 2])
        scale, group, sign = pick([9, 900, 9e3, 9e6]), pick(["", ","]), pick(["", "", "$"])
        for row, line in zip(rows, lines, strict=True):
            value = round(chance.uniform(0, scale), digits)
            cell = f"{sign}{value:{group}.{digits}f}"
            cell = cell.translate(str.maketrans(".,", ",.")) if decimal == "," else cell
            gap = chance.random() < 0.05
            row.append(np.nan if gap else value)
            line.append(pick(["", "?", "NA"]) if gap else cell)
    labels = [pick(["good", "坏", "so, so"]) for _ in range(n)]
    header = [*"uvw"[: len(rows[0])], "class"]
    encoding = pick(["utf-8", "utf-8-sig", "utf-16"])
    with Path("f.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(
            file, delimiter=mark, quoting=pick([0, 1]), lineterminator=pick(["\n", "\r\n"])
        )
        writer.writerows([header, *([*line, c] for line, c in zip(lines, labels, strict=True))])
    return rows, labels, decimal


@pytest.mark.parametrize("seed", range(150))
def test_a_table_is_read_back_or_refused(seed):
    rows, labels, decimal = written(seed)
    source = MemoryFile("f.csv", Path("f.csv").read_bytes())
    try:
        data = read_labelled(source)
    except mr.InputError:
        data = read_labelled(source, decimal=decimal)  # The question has an answer.
    np.testing.assert_array_equal(data.X, rows)
    assert data.y.tolist() == labels
