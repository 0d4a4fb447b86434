"""The Word, HTML and PDF files."""

import csv
import html
import re
import zipfile
from importlib.util import find_spec

import docx
import numpy as np
import pytest
from commands import run

from minrisk.lab import FOLDER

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
    sentence = "".join(text.split()).partition("6classes:")[2].partition("Thetraining")[0]
    assert [label for label in LABELS if label.replace(" ", "") not in sentence] == []
