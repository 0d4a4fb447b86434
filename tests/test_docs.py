"""The examples in the docs run, and print what the docs show.

An example is a `python` block, or a `console` block of `$ minrisk` commands. A `text` block
directly after it is its output, in which a line of `...` stands for lines left out.
"""

import io
import math
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from decimal import Decimal
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import minrisk as mr
from minrisk.cli import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"(?ms)^```(python|console)\n(.*?)^```\n(?:\s*^```text\n(.*?)^```\n)?")
STYLE = re.compile(r"\x1b\[[\d;]*m")
FRACTION = re.compile(r"-?\d+(?:\.\d*)?e[-+]\d+|-?\d+\.\d+")


def examples(page):
    return EXAMPLE.findall(page.read_text("utf-8"))


class Terminal(io.TextIOWrapper):
    """A reader sees tables, where a pipe would get CSV."""

    def isatty(self):
        return True


def output_of(kind, code, namespace):
    """Run an example, and return both of its streams in the order that a terminal shows."""
    screen = io.BytesIO()
    out, err = (cls(screen, "utf-8", write_through=True) for cls in (Terminal, io.TextIOWrapper))
    with redirect_stdout(out), redirect_stderr(err):
        if kind == "python":
            exec(code, namespace)
        else:
            for line in code.splitlines():
                assert line.startswith("$ minrisk "), f"Output belongs in a text block: {line}"
                with pytest.raises(SystemExit) as stop:
                    main(shlex.split(line)[2:])
                assert not stop.value.code, (line, screen.getvalue().decode())
    return STYLE.sub("", screen.getvalue().decode())


def tokens(text):
    """Numbers and single characters, less what depends on the system or the terminal's width."""
    text = re.sub(r"[\u2500-\u257f]", " ", text).replace("\\", "/")
    return re.findall(rf"{FRACTION.pattern}|\S", text)


def same(shown, printed):
    """Another machine's arithmetic may change a fraction's last digit, or any past the sixth."""
    if not (FRACTION.fullmatch(shown) and FRACTION.fullmatch(printed)):
        return shown == printed
    last_digit = 10.0 ** min(Decimal(text).as_tuple().exponent for text in (shown, printed))
    return math.isclose(float(shown), float(printed), rel_tol=1e-6, abs_tol=1.5 * last_digit + 1e-9)


def shows(shown, printed):
    found = tokens(printed)
    starts = [0]
    for passage in map(tokens, re.split(r"(?m)^ *\.\.\. *$", shown)):
        ends = [
            start + len(passage)
            for start in starts
            if start + len(passage) <= len(found)
            and all(map(same, passage, found[start : start + len(passage)]))
        ]
        if not ends:
            return False
        starts = range(ends[0], len(found) + 1)
    return ends[-1] == len(found)


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("risk 0.1234\nrows 24\nWrote a/b.csv", True),
        ("risk   0.1235 rows 24\nWrote a\\b.csv", True),
        ("...\nrows 24\n...", True),
        ("risk 0.1234\n...\nWrote a/b.csv", True),
        ("risk 0.1236\n...", False),
        ("risk -0.1234\n...", False),
        ("...\nrows 25\n...", False),
        ("rows 24\n...", False),
        ("...\nrows 24", False),
        ("...\nrows 24\n...\nrisk 0.1234\n...", False),
    ],
)
def test_only_layout_and_last_digits_may_differ(shown, agrees):
    assert shows(shown, "risk 0.1234\nrows 24\nWrote a/b.csv\n") == agrees


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "400")
    plt.switch_backend("agg")
    namespace = {}
    for kind, code, shown in examples(page):
        printed = output_of(kind, code, namespace)
        assert not shown or shows(shown, printed), f"{code}\nprints\n\n{printed}"
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("module", [mr, mr.io, mr.plots, mr.estimators], ids=lambda m: m.__name__)
def test_the_reference_lists_every_public_name(module):
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in module.__all__ if not re.search(f"`{name}[`(.]", reference)] == []
