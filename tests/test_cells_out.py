"""Every input row comes out, with its cells as written."""

import csv
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import fastexcel
import polars as pl
import pytest
from commands import run
from xlsxwriter import Workbook

from minrisk.io import write_table
from minrisk.io.tables import chunks

CASES = Path(__file__).parent / "data" / "cases"
TYPED = ["xlsx", "parquet", "json"]
FORMATS = ["csv", *TYPED]


@pytest.fixture(autouse=True)
def _model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("fit", CASES / "plain.csv", "-o", "m.json").status == 0


def read(path):
    path = Path(path)
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            names, *rows = csv.reader(file)
        return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    if path.suffix == ".xlsx":
        return fastexcel.read_excel(path).load_sheet(0, eager=True).to_pydict()
    return {column.name: column.to_list() for column in pl.read_parquet(path)}


def decided(source, format):
    if format == "json":
        rows = run("decide", "m.json", source, "--json").json["rows"]
        return {name: [row[name] for row in rows] for name in rows[0]}
    result = run("decide", "m.json", source, "-o", f"out.{format}")
    assert result.status == 0, result.err
    return read(f"out.{format}")


def query(**columns):
    rows = zip(*columns.values(), strict=True)
    lines = ["h,w," + ",".join(columns), *("170.50,60," + ",".join(row) for row in rows)]
    Path("q.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return "q.csv"


@pytest.mark.parametrize("format", FORMATS)
def test_codes_and_decimal_commas(format):
    out = decided(CASES / "query-codes.csv", format)
    assert out["part"] == ["100.200", "012.300"]
    assert out["lot"] == ["12E3", "15E2"]
    assert out["ver"] == ["1.10", "1.1"]
    assert out["h"] == (["170,5", "171"] if format == "csv" else [170.5, 171])


@pytest.mark.parametrize("format", FORMATS)
def test_rows_that_look_like_remarks(format):
    assert decided(CASES / "query-hash.csv", format)["name"] == ["x1", "# 2", "% fat", "x4"]


@pytest.mark.parametrize("format", FORMATS)
def test_text_that_a_number_would_change(format):
    cells = ["1234567890123456789", "007", "+1", "1.0", "-0", "5%", "NA", "２", "inf", "2024-01-02"]
    columns = {f"c{j}": ["1", cell] for j, cell in enumerate(cells)}
    out = decided(query(**columns), format)
    assert {name: out[name] for name in columns} == columns


@pytest.mark.parametrize("format", TYPED)
def test_numbers_are_judged_over_the_whole_column(format, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 80)
    columns = {"n": ["3"] * 30 + ["-2.5"], "code": ["3"] * 30 + ["03"], "late": [""] * 30 + ["4"]}
    out = decided(query(**columns), format)
    assert out["n"] == [3] * 30 + [-2.5]
    assert out["code"] == columns["code"]
    assert out["late"][-1] == 4


def test_a_text_file_keeps_its_cells_beside_json():
    result = run("decide", "m.json", query(tag=["a"]), "--json", "-o", "out.csv")
    assert (result.json["rows"][0]["h"], read("out.csv")["h"]) == (170.5, ["170.50"])


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["^a$", "*", "^.*$"])
def test_a_name_that_looks_like_a_pattern(name, format):
    assert decided(query(**{name: ["p", "q"]}), format)[name] == ["p", "q"]


@pytest.mark.parametrize("format", FORMATS)
def test_the_types_of_parquet(format):
    given = {
        "id": [1234567890123456789],
        "day": [date(2024, 1, 2)],
        "old": [date(1850, 1, 2)],
        "at": [datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)],
        "clock": [time(3, 4, 5, 600000)],
        "took": [timedelta(seconds=90)],
        "price": [Decimal("1.10")],
    }
    pl.DataFrame({"h": [170.0], "w": [60.0], **given}).write_parquet("q.parquet")
    text = ["1234567890123456789", "2024-01-02", "1850-01-02", "2024-01-02 03:04:05+00:00"]
    text = dict(zip(given, [*text, "03:04:05.600", "PT1M30S", "1.10"], strict=True))
    json = {"at": "2024-01-02T03:04:05Z", "clock": "03:04:05.600000", "took": "PT90S"}
    expected = {
        "csv": text,
        "xlsx": text | {"day": datetime(2024, 1, 2)},
        "json": text | json | {"id": 1234567890123456789},
        "parquet": {name: cell for name, (cell,) in given.items()},
    }
    out = decided("q.parquet", format)
    assert {name: out[name][0] for name in given} == expected[format]


def test_a_workbook_keeps_its_dates_and_codes():
    with Workbook("q.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["day", "code", "n", "h", "w"])
        sheet.write_row(1, 0, [date(2024, 1, 2), "007", 12, 170.5, 60])
    out = decided("q.xlsx", "xlsx")
    assert (out["day"], out["code"], out["n"]) == ([datetime(2024, 1, 2)], ["007"], [12])
    out = decided("q.xlsx", "csv")
    assert (out["day"], out["code"], out["n"]) == (["2024-01-02"], ["007"], ["12"])


def test_a_cell_too_long_for_a_worksheet():
    source = query(note=["short", "x" * 40_000])
    result = run("decide", "m.json", source, "-o", "out.xlsx")
    assert "column 'note' is cut short in row 3" in result.err
    out, whole = read("out.xlsx"), decided(source, "parquet")
    assert out["note"] == ["short", "x" * 32_767]
    assert out["decision"] == whole["decision"]
    assert len(whole["note"][1]) == 40_000


def test_markup_stays_text_in_a_worksheet():
    write_table(pl.DataFrame({"note": ["<r>a & b</r>"], "n": [1]}), "out.xlsx")
    assert read("out.xlsx") == {"note": ["<r>a & b</r>"], "n": [1]}


def test_the_decisions_beside_a_report_have_the_inputs_columns(monkeypatch):
    monkeypatch.setattr("minrisk.report.write.render", lambda *_: b"")
    Path("study").mkdir()
    ids = [f"{i:04}" for i in range(50)]
    Path(query(id=ids)).rename("study/q.csv")
    part = f"data = '{(CASES / 'plain.csv').as_posix()}'\nrows = 'q.csv'"
    Path("study/s.toml").write_text(f"version = 1\n[[part]]\n{part}")
    assert run("report", "study/s.toml", "-o", "r.html").status == 0
    assert read("r-decisions.csv")["id"] == ids
    assert read("r-decisions.csv") == decided("study/q.csv", "csv")
