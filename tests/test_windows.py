"""A command means the same in every shell, and a beginner's slip gets its result or its cure."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xlsxwriter
from commands import run

from minrisk import lab

KNOWN = ["--gaussian", "normal:mean=-2,var=0.25", "--gaussian", "abnormal:mean=2,var=4"]
windows = pytest.mark.skipif(sys.platform != "win32", reason="Only Windows locks files so.")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (place := tmp_path / "桌面" / "实验[1]").mkdir(parents=True)
    monkeypatch.chdir(place)
    for file in lab.FOLDER.glob("*.csv"):
        shutil.copy(file, place)


def table(name, per_class):
    rows = [
        f"{k * 5 + i + per_class / 100},{c}" for k, c in enumerate("男女") for i in range(per_class)
    ]
    Path(name).write_text("\n".join(["x,class", *rows]), "utf-8")


def fitted_rows(*words):
    return sum(run("fit", *words, "--label", "class", "--json").json["counts"])


def process(*words, code="", **env):
    program = f"{code}\nfrom minrisk.cli import main; main()"
    return subprocess.run(
        [sys.executable, "-c", program, *words], capture_output=True, env=os.environ | env
    )


def test_a_pattern_is_expanded_and_brackets_are_part_of_a_name():
    table("data1.csv", 3)
    assert run("fit", "data[1].csv").refused("data[1].csv")
    table("data[1].csv", 4)
    assert fitted_rows("data[1].csv") == 8
    assert fitted_rows("data*.csv") == fitted_rows(Path.cwd() / "data*.csv") == 14
    assert run("fit", "none*.csv").refused("No file matches none*.csv")


def test_a_pattern_in_an_option_stays_in_it():
    for name, n in [("train.csv", 5), ("test1.csv", 3), ("test2.csv", 4)]:
        table(name, n)
    report = ["report", "train.csv", "--density", "lda", "--json"]
    named = run(*report, "--test", "test1.csv", "--test", "test2.csv").json
    assert run(*report, "--test", "test*.csv").json == named
    assert run(*report, "--test", "test1.csv").json != named
    # As a shell passes the pattern without its quotes.
    assert run(*report, "--test", "test1.csv", "test2.csv").refused("test2.csv", "quotes")
    assert run("report", "--test", "test1.csv", "test2.csv", "train.csv").refused("quotes")
    assert run(*report, "--test", "t*.csv").refused("train.csv", "Narrow")
    assert run("report", "t*.csv", "--test", "test1.csv", "--json").refused("test1.csv", "Narrow")
    assert run(*report, "--rows", "test*.csv").refused("--rows takes one file")


def test_excels_lock_file_is_never_data():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1.5, 2, 3, 7, 8, 9.5])
        sheet.write_column(0, 1, ["class", *"aaabbb"])
    Path("~$a.xlsx").write_bytes(b"\x05owner".ljust(165))
    assert fitted_rows("*.xlsx") == fitted_rows("a.xlsx", "~$a.xlsx") == 6
    assert run("fit", "~$a.xlsx").refused("lock file", "Name a.xlsx")


def test_a_tilde_is_the_home_folder(monkeypatch):
    table("mine.csv", 3)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path.cwd()))
    assert run("fit", "~/mine.csv", "-o", "~/m.json").status == 0
    assert Path("m.json").exists()


def test_piped_json_reads_the_same_in_any_code_page():
    Path("d.csv").write_text("x,class\n1,男\n2,男\n4,男\n7,𠮷\n8,𠮷\n10,𠮷\n", "utf-8")
    piped = process("fit", "d.csv", "--json", PYTHONIOENCODING="gbk").stdout
    for encoding in ("gbk", "utf-8", "cp437"):
        assert json.loads(piped.decode(encoding))["classes"] == ["男", "𠮷"]


@windows
def test_a_file_that_another_program_holds():
    import _winapi

    alone = _winapi.CreateFile("cells-labelled.csv", _winapi.GENERIC_READ, 0, 0, 3, 0, 0)
    try:
        assert run("fit", "cells-labelled.csv").refused("Close it in Excel")
        assert run("decide", "cells.csv", *KNOWN, "-o", "cells-labelled.csv").refused("Close it")
    finally:
        _winapi.CloseHandle(alone)


def test_a_lock_that_shows_only_on_reading(monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("minrisk.io.tables.chunks.encoding_of", locked)
    assert run("fit", "cells-labelled.csv").refused("Close it in Excel")


def test_an_old_processor_is_told_of_the_build_for_it():
    # polars asks the processor only on x86, so its own check is given the flag and the answer.
    old = """
import polars._cpu_check as cpu, minrisk.cli
cpu._read_cpu_flags = lambda: {"avx2": False}
minrisk.cli._dispatch = lambda words: cpu.check_cpu_flags("+avx2")
"""
    done = process("fit", "cells-labelled.csv", code=old)
    assert done.returncode == 2
    assert b'pip install "polars[rtcompat]"' in done.stderr


@pytest.mark.parametrize(
    "typed",
    [
        "--values -3.98 2.5 --priors normal=0.9,abnormal=0.1",
        "--values -3.98, 2.5 --priors normal=0.9, abnormal=0.1",
        "--values '-3.98; 2.5' --priors normal=0.9 abnormal=0.1",
        "--values=“-3.98 2.5” --priors ‘normal=0.9，abnormal=0.1’",
        "-values [ -3.98 2.5 ] —Priors normal=0.9,abnormal=0.1",
    ],
)
def test_words_as_the_command_prompt_splits_them(typed):
    careful = ["--values", "-3.98 2.5", "--priors", "normal=0.9,abnormal=0.1"]
    rows = run("decide", *KNOWN, *typed.split()).rows
    assert [row["decision"] for row in rows] == ["normal", "abnormal"]
    assert rows == run("decide", *KNOWN, *careful).rows


@pytest.mark.parametrize("typed", ["-output m.json", "-o=m.json", "-om.json", "-o 'm.json'"])
def test_the_output_gets_the_name_that_was_meant(typed):
    assert run("fit", "cells-labelled.csv", *typed.split()).status == 0
    assert Path("m.json").exists()


@pytest.mark.parametrize(
    ("typed", "cure"),
    [
        ("--loss '0 6;1 0'", "decision\\truth,abnormal,normal"),
        ("--loss [0 6; 1 0]", "--positive, --miss and --false-alarm"),
        ("--priors 0.9 0.1", "normal=0.9,abnormal=0.1"),
        ("--miss 6 1", "'6 1' is not a number"),
        ("--density lda qda", "commas"),
        ("--label --json", "--label needs a value"),
        ("--json=false", "takes no value"),
        ("--header false", "takes no value"),
        ("--priors normal=90%,abnormal=10%", "as in 0.3"),
        ("--test cells.csv", "belongs to 'evaluate', 'report'"),
        ("--lable class", "'--label'"),
    ],
)
def test_a_slip_is_answered_with_its_cure(typed, cure):
    result = run("fit", "cells-labelled.csv", *typed.split())
    assert result.refused(cure), result.err


def test_a_name_that_was_cut_short_is_completed():
    table("my data.csv", 3)
    assert run("fit", "my", "data.csv").refused("Did you mean 'my data.csv'")
    assert run("fit", "cells-labelled").refused("Did you mean 'cells-labelled.csv'")
    assert fitted_rows("'my", "data.csv'") == 6


def test_each_number_counts_for_an_option_that_repeats():
    Path("d.csv").write_text("x,class\n1,a\n3,a\n-999,a\n7,b\n9,b\n-1,b\n")
    fit = ["fit", "d.csv", "--json", "--missing", "-999"]
    assert run(*fit, "-1").json == run(*fit, "--missing", "-1").json != run(*fit).json


def test_an_option_given_twice_is_not_dropped_in_silence():
    result = run("fit", "cells-labelled.csv", "--density", "lda", "--density", "qda")
    assert "only qda counts" in result.err


def test_files_may_still_follow_options():
    assert run("fit", "--density", "lda", "cells-labelled.csv", "-o", "m.json").status == 0
    assert len(run("decide", "m.json", "--reject", "0.2", "cells.csv").rows) == 24


def test_rows_to_decide_have_one_name():
    for command in ("fisher", "report"):
        assert run(command, "fisher-train.csv", "--rows", "fisher-query.csv", "--json").json
