import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from commands import run

import minrisk as mr

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    namespace = {}
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), namespace)
        for line in re.findall(r"^\$ minrisk (.*)", code, re.M):
            result = run(*shlex.split(line))
            assert result.status == 0, (line, result.err)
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
