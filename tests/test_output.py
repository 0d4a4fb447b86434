"""What `decide` writes, and where."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import fastexcel
import polars as pl
import pytest
from commands import run

from minrisk.io.tables import chunks

MODEL = ["--gaussian", "正常:mean=-2,var=1", "--gaussian", "异常:mean=2,var=1"]
COMMAND = [sys.executable, "-m", "minrisk", "decide", *MODEL]
ROWS = "id,=note(),x\n007,=1+1,-1.50\n010,@李,2\n011,-2+3,-3\n"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(ROWS, "utf-8")


def decide(name):
    result = run("decide", "in.csv", *MODEL, "-o", name)
    assert result.status == 0, result.err
    return Path(name)


def test_csv_keeps_cells_and_defuses_formulas():
    content = decide("结果 [1].csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    assert [line.split(",")[:4] for line in content.decode("utf-8-sig").splitlines()] == [
        ["id", "'=note()", "x", "decision"],
        ["007", "'=1+1", "-1.50", "正常"],
        ["010", "'@李", "2", "异常"],
        ["011", "'-2+3", "-3", "正常"],
    ]


@pytest.mark.parametrize("name", ["结果 [1].xlsx", "结果 [1].parquet"])
def test_typed_formats(name):
    content = decide(name).read_bytes()
    if name.endswith("xlsx"):
        frame = fastexcel.read_excel(content).load_sheet(0).to_polars()
        with zipfile.ZipFile(name) as book:
            assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
    else:
        frame = pl.read_parquet(content)
    assert frame.columns[:4] == ["id", "=note()", "x", "decision"]
    assert frame[:2, :4].rows() == [("007", "=1+1", -1.5, "正常"), ("010", "@李", 2, "异常")]


def test_codes_survive_json_and_decimal_commas():
    assert run("decide", "in.csv", *MODEL, "--json").json["rows"][0]["id"] == "007"
    Path("in.csv").write_text("id;x\n007;-1,5\n008;2,25\n")
    rows = run("decide", "in.csv", *MODEL).rows
    assert [(row["id"], row["x"]) for row in rows] == [("007", "-1,5"), ("008", "2,25")]


def test_parquet_types_follow_the_last_batch(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 50)
    Path("in.csv").write_text("x,tag\n" + "1,5\n" * 40 + "2.5,b\n")
    frame = pl.read_parquet(decide("out.parquet"))
    assert frame[:, :2].rows() == [(1, "5")] * 40 + [(2.5, "b")]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_late_fault_leaves_no_file(name, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 50)
    Path("in.csv").write_text("x\n" + "1.5\n" * 60 + "6o.5\n")
    assert run("decide", "in.csv", *MODEL, "-o", name).refused("line 62", "6o.5")
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_standard_input_on_a_gbk_console():
    done = subprocess.run(
        [*COMMAND, "-", "--lang", "zh"],
        input="x,note\n-1,好😀\n".encode("utf-8-sig"),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "gbk"},
    )
    assert done.returncode == 0
    assert "1 个样本" in done.stderr.decode("gbk")
    assert any("正常".encode(encoding) in done.stdout for encoding in ("gbk", "utf-8"))


def test_a_closed_pipe_is_quiet():
    Path("in.csv").write_text("x\n" + "1.5\n" * 50_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "in.csv"], **pipes) as process:
        assert b"decision" in process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
