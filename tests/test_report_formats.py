"""The Word, HTML and PDF files."""

import csv
import html
import os
import re
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from types import SimpleNamespace

import docx
import numpy as np
import pytest
from commands import run

from minrisk.lab import FOLDER
from minrisk.report import formats

LABELS = ["$x$", "<script>", "#let", "a_b\\c", "*", '"q" [a]']
FORMATS = ["docx", "html", *["pdf"] * bool(find_spec("typst"))]


def written(folder, *arguments):
    outputs = [word for name in FORMATS for word in ("-o", folder / f"r.{name}")]
    result = run("report", *arguments, *outputs)
    assert result.status == 0, result.err
    return folder


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    costs = ["--positive", "abnormal", "--miss", 6, "--false-alarm", 1]
    folder = tmp_path_factory.mktemp("chinese")
    return written(folder, FOLDER / "cells-labelled.csv", *costs, "--lang", "zh")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("hostile"), np.random.default_rng(0)
    rows = [(x, label) for k, label in enumerate(LABELS) for x in random.normal(3 * k, 1, 8)]
    with (folder / "d.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("$y$ #set", "label"), *rows])
    return written(folder, folder / "d.csv", "--density", "lda")


def xml(folder, part):
    with zipfile.ZipFile(folder / "r.docx") as archive:
        names = [name for name in archive.namelist() if name.startswith(f"word/{part}")]
        return "".join(archive.read(name).decode() for name in names)


def test_word_is_set_like_a_hand_in(chinese):
    document = docx.Document(chinese / "r.docx")
    page, body = document.sections[0], document.styles["Body Text"]
    assert (page.page_width.cm, page.page_height.cm) == pytest.approx((21, 29.7), abs=0.01)
    assert body.font.size.pt == 12
    assert 'w:eastAsia="宋体"' in body.element.xml
    assert " PAGE " in xml(chinese, "footer")
    assert all("tblBorders" in table._tbl.xml for table in document.tables)


def test_word_has_native_equations(chinese):
    text = xml(chinese, "document")
    assert text.count("<m:oMathPara>") > 10
    assert "<m:f>" in text
    assert not re.search(r"\\(frac|omega|sum|left)", text)
    # LibreOffice shows an error in place of a bare bracket with a power.
    assert not re.search(r"<m:t>\)</m:t></m:r></m:e><m:sup>", text)


def test_word_numbers_every_caption(chinese):
    document, text = docx.Document(chinese / "r.docx"), xml(chinese, "document")
    for kind, items in {"Table": document.tables, "Figure": document.inline_shapes}.items():
        numbers = re.findall(rf"SEQ {kind}[^>]*><w:r><w:t>(\d+)<", text)
        assert len(items) > 3
        assert list(map(int, numbers)) == list(range(1, len(items) + 1))


def test_html_needs_nothing_else(chinese):
    text = (chinese / "r.html").read_text("utf-8")
    sources = re.findall(r'(?:src|href)="([^"]{0,15})', text)
    assert "data:image/png;" in sources
    assert all(source.startswith(("data:", "#")) for source in sources)
    assert not re.search(r"<script|<link|@import|url\(", text)
    assert "<mfrac>" in text
    assert "实验目的" in text


@pytest.mark.skipif("pdf" not in FORMATS, reason="needs the extra 'pdf'")
def test_pdf_is_a4_with_a_chinese_font(chinese):
    content = (chinese / "r.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert re.search(rb"MediaBox ?\[0 0 595\.\d+ 841\.\d+\]", content)
    assert re.search(rb"CJK|SimSun|Songti", content)


def test_labels_stay_text_in_word(hostile):
    classes = docx.Document(hostile / "r.docx").tables[0]
    assert {row.cells[0].text for row in classes.rows[1:]} == set(LABELS)
    in_formulas = "".join(re.findall(r"<m:t[^>]*>([^<]*)<", xml(hostile, "document")))
    assert [label for label in LABELS if label not in html.unescape(in_formulas)] == []


def test_labels_stay_text_in_html(hostile):
    text = (hostile / "r.html").read_text("utf-8")
    assert "<script" not in text
    cells = {html.unescape(" ".join(c.split())) for c in re.findall(r"<td[^>]*>([^<]*)<", text)}
    assert cells >= set(LABELS)


@pytest.mark.skipif("pdf" not in FORMATS, reason="needs the extra 'pdf'")
def test_labels_stay_text_in_pdf(hostile):
    pypdf = pytest.importorskip("pypdf")
    text = "".join(page.extract_text() for page in pypdf.PdfReader(hostile / "r.pdf").pages)
    sentence = "".join(text.split()).partition("6classes:")[2].partition("Theclassifier")[0]
    assert [label for label in LABELS if label.replace(" ", "") not in sentence] == []


def test_word_does_not_open_in_compatibility_mode(chinese):
    assert re.search(r'"compatibilityMode"[^>]*w:val="15"', xml(chinese, "settings"))


def test_word_cites_each_caption_by_its_own_number(chinese):
    text = xml(chinese, "document")
    cited = re.findall(r"REF (\w+) [^>]*><w:r><w:t>(\d+)<", text)
    marked = re.findall(r'w:name="(_Ref\w+)"/><w:fldSimple[^>]*><w:r><w:t>(\d+)<', text)
    assert cited == marked
    assert len(cited) == text.count(" SEQ ")


@pytest.mark.skipif("pdf" not in FORMATS, reason="needs the extra 'pdf'")
def test_the_page_to_sign_stands_alone(tmp_path):
    costs = ["--positive", "abnormal", "--miss", 6, "--false-alarm", 1, "--density", "qda"]
    written(tmp_path, FOLDER / "cells-labelled.csv", *costs, "--kind", "decision")
    first = pytest.importorskip("pypdf").PdfReader(tmp_path / "r.pdf").pages[0].extract_text()
    assert "Approved by" in first
    assert "Appendix" not in first
    assert xml(tmp_path, "document").count('w:type="page"') == 1


def test_the_demo_writes_both_programs_and_all_the_data(tmp_path):
    assert run("demo", "-o", tmp_path).status == 0
    assert {"lab.m", "cells-labelled.csv"} <= {path.name for path in tmp_path.iterdir()}
    plain = os.environ | {"MPLBACKEND": "Agg", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        [sys.executable, "lab.py"], cwd=tmp_path, env=plain, capture_output=True, check=True
    )
    assert b"-4.11" in done.stdout


@pytest.fixture
def foreign_pandoc(tmp_path, monkeypatch):
    """Makes the bundled pandoc one that cannot run, and gives the folder of the true one."""
    true = os.path.split(formats.pandoc())
    (files := tmp_path / "files").mkdir()
    (files / true[1]).write_bytes(b"\xcf\xfa\xed\xfe")
    (files / true[1]).chmod(0o755)
    package = SimpleNamespace(origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr(formats, "find_spec", lambda _: package)
    monkeypatch.delenv("PYPANDOC_PANDOC", raising=False)
    monkeypatch.setenv("PATH", str(files))
    return true[0]


@pytest.mark.parametrize("words", [["demo"], ["report", FOLDER / "cells-labelled.csv"]])
def test_without_a_pandoc_that_runs_the_fix_is_named(foreign_pandoc, tmp_path, words):
    assert run(*words, "-o", tmp_path / "r.html").refused("pandoc.org/installing")
    assert not (tmp_path / "r.html").exists()


def test_an_installed_pandoc_stands_in(foreign_pandoc, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", foreign_pandoc)
    assert run("report", FOLDER / "cells-labelled.csv", "-o", tmp_path / "r.html").status == 0
