"""No file of the user's is replaced unasked, and a failed run leaves nothing behind."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import run

from minrisk import InputError
from minrisk.io import read_loss

MODEL = ["--gaussian", "a:mean=-2,var=1", "--gaussian", "b:mean=2,var=1"]
COMMAND = [sys.executable, "-m", "minrisk"]
ROWS = "x\n" + "".join(f"{i / 7:.4f}\n" for i in range(50))
STUDY = """version = 1
[[part]]
gaussians = { a = { mean = -2, var = 1 }, b = { mean = 2, var = 1 } }
rows = "q.csv"
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="Uses Linux's devices and signals.")


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("minrisk.report.write.render", lambda *_: b"report")
    Path("q.csv").write_text(ROWS)


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def report(more=""):
    Path("s.toml").write_text(STUDY + more)
    result = run("report", "s.toml", "-o", "r.html")
    assert result.status == 0, result.err
    return result.err


def test_a_report_keeps_a_table_of_the_users():
    Path("r-decisions.csv").write_text("mine")
    for _ in range(2):
        assert (
            "Kept r-decisions.csv, which may be yours; the new one is r-decisions (2)" in report()
        )
    assert Path("r-decisions.csv").read_text() == "mine"
    assert names() == ["q.csv", "r-decisions (2).csv", "r-decisions.csv", "r.html", "s.toml"]


def test_a_report_replaces_its_own_table_until_it_is_edited():
    report()
    first = (table := Path("r-decisions.csv")).read_bytes()
    assert "Kept" not in report("priors = { a = 0.9, b = 0.1 }")
    assert table.read_bytes() != first
    before = table.stat()
    table.write_bytes(edited := table.read_bytes().replace(b",b,", b",a,"))
    os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Kept" in report()
    assert table.read_bytes() == edited


def test_figures_replace_only_their_own():
    for _ in range(2):
        assert "Kept" not in run("decide", *MODEL, "--figures", "f").err
    drawn = names("f")
    (mine := Path("f", drawn[0])).write_text("mine")
    assert "Kept" in run("decide", *MODEL, "--figures", "f").err
    assert mine.read_text() == "mine"
    assert names("f") == sorted([*drawn, f"{mine.stem} (2).png"])


def test_the_demo_replaces_only_its_own():
    assert run("demo", "-o", "d").status == 0
    made = names("d")
    mine = [Path("d/report.html"), min(Path("d").glob("*.png"))]
    for path in mine:
        path.write_text("mine")
    assert run("demo", "-o", "d").err.count("Kept") == 2
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert len(names("d")) == len(made) + 2


@linux
@pytest.mark.parametrize("name", ["nodir/../q.csv", "./q.csv/", "soft.csv", "hard.csv", "up/q.csv"])
def test_no_spelling_overwrites_an_input(name):
    Path("soft.csv").symlink_to("q.csv")
    Path("hard.csv").hardlink_to("q.csv")
    Path("up").symlink_to(".")
    assert run("decide", "q.csv", *MODEL, "-o", name).refused("also an input")
    assert Path("q.csv").read_text() == ROWS
    assert names() == ["hard.csv", "q.csv", "soft.csv", "up"]


def test_letter_case_does_not_overwrite_an_input():
    one_file = Path("Q.CSV").exists()
    assert run("decide", "q.csv", *MODEL, "-o", "Q.CSV").status == (2 if one_file else 0)
    assert Path("q.csv").read_text() == ROWS


@linux
def test_a_file_on_standard_input_is_an_input(monkeypatch):
    with Path("q.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert run("decide", "-", *MODEL, "-o", "q.csv").refused("also an input")


def test_no_stray_folder():
    assert run("decide", "q.csv", *MODEL, "-o", "nodir/../out.csv").status == 0
    assert run("decide", "absent.csv", *MODEL, "-o", "new/deep/out.csv").refused("absent.csv")
    assert run("decide", "q.csv", *MODEL, "-o", f"new/{'x' * 300}.csv").refused("Cannot write")
    assert names() == ["out.csv", "q.csv"]


def with_room(size, *words):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        [*COMMAND, *words], preexec_fn=limit, capture_output=True, text=True, env=environment
    )


@linux
@pytest.mark.parametrize("size", [500, 3000])
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk(name, size):
    Path(name).write_text("before")
    done = with_room(size, "decide", "q.csv", *MODEL, "-o", name)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: Cannot write {name}")
    assert "Traceback" not in done.stderr
    assert (names(), Path(name).read_text()) == ([name, "q.csv"], "before")


@linux
@pytest.mark.parametrize("words", [["q.csv"], ["q.csv", "--json"], [], ["--help"]])
def test_a_full_standard_output(words):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "decide", *words, *MODEL], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 2
    assert done.stderr.endswith("No space left on device. Check that the disk has room.\n")


@linux
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_sigterm_leaves_no_draft(name):
    command = [*COMMAND, "decide", "-", *MODEL, "-o", f"new/{name}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while not list(Path().glob("new/.minrisk-*")):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.2)
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    assert names() == ["q.csv"]


def test_a_locked_input(monkeypatch):
    def locked(path, *how, plain=Path.open, **more):
        if path.name == "q.csv":
            raise PermissionError(errno.EACCES, "Permission denied")
        return plain(path, *how, **more)

    monkeypatch.setattr(Path, "open", locked)
    assert run("decide", "q.csv", *MODEL).refused("q.csv", "locked", "Excel")
    assert run("fit", "q.csv").refused("q.csv", "locked", "Excel")


def loss(text):
    Path("loss.csv").write_text(text.replace(" ", "\n"), "utf-8")
    return read_loss("loss.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("decision,normal,abnormal normal,0,6 abnormla,1,0", "'abnormla', but none for"),
        ("decision,good,bad good,0,6 bat,1,0 retest,1,1", "'bat', but none for"),
        ("truth,good,baad good,0,1 bad,6,0", "'baad', but none for"),
        ("决策,正常,异常 正常,0,6 异长,1,0", "'异长', but none for"),
        ("decision,good,bad **good**,0,6 bad,1,0", "but none for the class 'good'"),
        ("decision,a,b a,0,6 b,1,0 Total,1,6", "'Total' looks like a total"),
        ("decision,a,b a,0,6 b,1,0 Gesamt,1,6", "'Gesamt' looks like a total"),
        ("truth,a,b,合计 a,0,1,1 b,1,0,1", "'合计' looks like a total"),
    ],
)
def test_a_typo_or_a_total_is_no_action(text, cause):
    with pytest.raises(InputError, match=cause):
        loss(text)


@pytest.mark.parametrize(
    "text",
    [
        "decision,good,bad pass,0,9 scrap,2,0 retest,1,1 reject,1,2",
        "decision,pass,fail pass,0,9 scrap,2,0",
        "decision,good,defect good,0,9 reject,2,0",
        "decision,a,b a,0,1 b,1,0 reject,1,1",
        "decision,w1,w2 a1,0,6 a2,1,0",
        "decision,accepted,rejected accept,0,6 reject,1,0",
        "决策,合格,废品 合格,0,6 报废,1,0",
    ],
)
def test_real_actions_stay(text):
    assert list(loss(text).actions) == [row.split(",")[0] for row in text.split()[1:]]


def test_the_names_of_a_loss_file_may_stand_last():
    assert loss("b,a,decision/truth 6,0,a 0,1,b").matrix(["a", "b"]).tolist() == [[0, 6], [1, 0]]


@pytest.mark.parametrize("cell", ["#DIV/0!", "some"])
def test_a_cost_that_is_no_number_is_named(cell):
    with pytest.raises(InputError, match=f"line 2, column 'a' holds '{cell}'.*Write plain numbers"):
        loss(f"decision,a,b a,{cell},6.5 b,1,0 retest,0.5,0.75")
