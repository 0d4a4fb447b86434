"""The command, what is refused, and what each exported file does with bad rows."""

import ast
import ctypes
import runpy
import sqlite3
from contextlib import closing
from functools import partial

import duckdb
import exported
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from commands import run
from scipy import stats
from sklearn.linear_model import LogisticRegression

import minrisk as mr

# N(0, 1) against N(2, 1): the log odds of "bad" are 2x - 2 plus those of the priors.
MODEL = mr.BayesModel({"good": mr.Gaussian(0, var=1), "bad": mr.Gaussian(2, var=1)}, features="x")
TABLE = {"size": [1.0, 2, 4, 3, 5, 7], "grade": [10, 10, 20, 20, 30, 30]}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save("model.json")


def graded():
    return mr.fit(TABLE, list("aaabbb"), "naive", categorical="grade")


def test_the_command_applies_priors_and_costs(saved):
    costs = ["--positive", "bad", "--miss", 6, "--false-alarm", 1]
    result = run("export", "model.json", "-o", "rule.py", "--priors", "good=0.9,bad=0.1", *costs)
    assert (result.status, result.out) == (0, "")
    rule, boundary = runpy.run_path("rule.py"), 1 + np.log(9 / 6) / 2
    assert rule["decide"]([boundary - 1e-9, boundary + 1e-9]).tolist() == ["good", "bad"]
    assert rule["posterior"]([1]) == pytest.approx(np.array([[0.9, 0.1]]))


def test_the_command_keeps_a_tuned_threshold_until_costs_replace_it(saved):
    MODEL.with_threshold(4, positive="bad").save("model.json")
    run("export", "model.json", "-o", "tuned.py")
    assert runpy.run_path("tuned.py")["decide"]([2.9, 3.1]).tolist() == ["good", "bad"]
    assert "tuned threshold" in run("export", "model.json", "-o", "rule.py", "--reject", 0.2).err
    assert runpy.run_path("rule.py")["decide"]([1, 2.9]).tolist() == ["reject", "bad"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("model.json", "--output"),
        ("-o rule.py", "model file"),
        ("model.json -o rule.r", ".xlsx"),
        ("model.json -o model.json", "also an input"),
        ("model.json -o my-rule.c", "rule.c"),
        ("model.json -o 2nd.m", "rule.m"),
        ("model.json -o max.m", "MATLAB"),
        ("model.json -o rule.py --positive bad", "--miss"),
        ("model.json -o rule.py --positive bad --miss amount --false-alarm 1", "fixed costs"),
    ],
)
def test_a_slip_is_refused_and_writes_nothing(words, said, saved, tmp_path):
    assert run("export", *words.split()).refused(said)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_foreign_code_is_refused_by_name(tmp_path):
    with pytest.raises(mr.InputError, match="gamma"):
        mr.BayesModel({0: stats.gamma(2), 1: stats.gamma(3)}).export(tmp_path / "rule.py")
    with pytest.raises(mr.InputError, match="LogisticRegression"):
        mr.fit(TABLE, list("aaabbb"), LogisticRegression()).export(tmp_path / "rule.c")


def test_what_passes_the_limits_of_formulas_is_refused(tmp_path):
    wide = mr.BayesModel({k: mr.Gaussian(np.full(1200, k), var=1) for k in (0, 1)})
    for name in ("rule.sql", "rule.xlsx"):
        with pytest.raises(mr.InputError, match="fewer features"):
            wide.export(tmp_path / name)
    twins = {k: mr.Gaussian([k, k], var=1) for k in (0, 1)}
    with pytest.raises(mr.InputError, match="tell them apart"):
        mr.BayesModel(twins, features=["a", "A"]).export(tmp_path / "rule.sql")


def test_python_needs_only_numpy_and_matches_frames_by_name(tmp_path):
    (model := graded()).export(path := tmp_path / "rule.py")
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    assert imports == ["import numpy as np"]
    rule, expected = runpy.run_path(str(path)), model.posterior(TABLE)
    turned = dict(reversed(TABLE.items()))
    for X in (pd.DataFrame(turned), pl.DataFrame(turned), np.array([*TABLE.values()]).T):
        assert rule["posterior"](X) == pytest.approx(expected, abs=1e-12)
    masked = np.ma.array([[9, 10]], mask=[[True, False]])
    assert rule["posterior"](masked) == pytest.approx(model.posterior([[None, 10]]))
    assert rule["posterior"](np.empty((0, 2))).shape == (0, 2)
    for X, said in (([[1, 10], [np.inf, 10]], "Row 2"), ([[1, 2, 3]], "shape")):
        with pytest.raises(ValueError, match=said):
            rule["decide"](X)


def test_python_does_not_take_codes_for_missing_texts(tmp_path):
    mr.fit({"home": ["own", "rent"] * 3}, list("aaabbb"), "naive").export(tmp_path / "rule.py")
    with pytest.raises(ValueError, match="not numbers"):
        runpy.run_path(str(tmp_path / "rule.py"))["decide"](np.array([0, 1]))


def test_c_refuses_infinity_and_a_number_that_is_no_code(tmp_path):
    graded().export(tmp_path / "rule.c")
    gcc = exported.program("gcc")
    exported.call(gcc, "-O2", "-shared", "-fPIC", "rule.c", "-o", "rule.so", "-lm", folder=tmp_path)
    decide = ctypes.CDLL(str(tmp_path / "rule.so")).rule_decide
    rows = np.array([[1, 0], [7, 2], [np.inf, 0], [1, 10], [1, 0.5], [1, -1]])
    assert [decide(row.ctypes, None) for row in rows] == [0, 1, -1, -1, -1, -1]


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect], ids=["sqlite", "duckdb"])
def test_sql_keeps_the_table_and_reads_numbers_that_are_stored_as_text(connect, tmp_path):
    MODEL.with_priors({"good": 0.4, "bad": 0.6}).export(path := tmp_path / "rule.sql")
    with closing(connect(":memory:")) as base:
        base.execute("CREATE TABLE items (id INTEGER, x TEXT)")
        base.execute("INSERT INTO items VALUES (9, '-1.5'), (3, '2'), (3, ''), (5, 'inf')")
        found = [(row[0], row[-1]) for row in base.execute(path.read_text("utf-8")).fetchall()]
        assert found == [(9, "good"), (3, "bad"), (3, "bad"), (5, None)]
        base.execute("ALTER TABLE items RENAME x TO y")
        with pytest.raises((sqlite3.Error, duckdb.Error), match="x"):
            base.execute(path.read_text("utf-8"))


def test_the_work_of_sqlite_grows_in_step_with_the_rows(tmp_path):
    MODEL.export(path := tmp_path / "rule.sql")

    def work(count):
        with closing(sqlite3.connect(":memory:")) as base:
            base.execute("CREATE TABLE items (x REAL)")
            base.executemany("INSERT INTO items VALUES (?)", [[i] for i in range(count)])
            base.set_progress_handler(partial((ticks := []).append, 1), 100)
            assert len(base.execute(path.read_text("utf-8")).fetchall()) == count
        return len(ticks)

    assert work(2_000) < 11 * work(200)


def test_a_workbook_holds_names_as_text_and_numbers_in_full(tmp_path):
    mean = 0.1 + 0.2
    densities = {"=1+1": mr.Gaussian(mean, var=1), "{=2}": mr.Gaussian(2, var=3)}
    mr.BayesModel(densities, features=["=cmd|'calc'!A0"]).export(path := tmp_path / "rule.xlsx")
    items, *others = openpyxl.load_workbook(path).worksheets
    cells = [*items[1], *(cell for sheet in others for row in sheet for cell in row)]
    assert "f" not in {cell.data_type for cell in cells}
    assert {"=1+1", "{=2}", "=cmd|'calc'!A0", mean} <= {cell.value for cell in cells}
