"""Turn a document into Word, HTML or PDF."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from minrisk import language
from minrisk.files import PathLike
from minrisk.messages import InputError, needs_extra
from minrisk.report.blocks import Document
from minrisk.report.pandoc_tree import Tree

_TEMPLATES = Path(__file__).parent / "templates"
_PANDOC: dict[str, list[str | Path]] = {
    "docx": ["docx"],
    "html": ["html", "--mathml", "--embed-resources", "--template", _TEMPLATES / "report.html"],
    "pdf": ["typst", "--template", _TEMPLATES / "report.typ"],
}
_OLDEST_PANDOC = (3, 1, 2)  # The first that writes typst.


@cache
def _version(program: str) -> tuple[int, ...]:
    try:
        answer = subprocess.run([program, "--version"], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):  # As when built for another processor.
        return ()
    return tuple(map(int, re.findall(rb"\d+", answer.partition(b"\n")[0])))


def pandoc() -> str:
    """The first pandoc that runs: the one named by the user, the bundled one, an installed one."""
    package = find_spec("pypandoc")
    bundled = package and package.origin and Path(package.origin).parent / "files"
    found = (
        os.environ.get("PYPANDOC_PANDOC"),
        shutil.which("pandoc", path=bundled) if bundled else None,
        shutil.which("pandoc"),
    )
    for program in filter(None, found):
        if _version(program) >= _OLDEST_PANDOC:
            return str(Path(program).absolute())
    raise InputError(
        "Reports need pandoc {version} or newer, and none that runs on this computer was found.",
        "Install it from https://pandoc.org/installing.html (on a Mac: brew install pandoc).",
        version=".".join(map(str, _OLDEST_PANDOC)),
    )


def format_of(path: PathLike) -> str:
    """The format that a report's name asks for, if it can be written."""
    name = Path(path).suffix.lower().removeprefix(".")
    if name not in _PANDOC:
        raise InputError(
            "Cannot write a report to {path}.", "End the name in .docx, .html or .pdf.", path=path
        )
    if name == "pdf" and not find_spec("typst"):
        raise needs_extra("PDF", "pdf")
    pandoc()
    return name


def render(document: Document, format: str) -> bytes:
    """The content of a "docx", "html" or "pdf" file."""
    target, *options = _PANDOC[format]
    with TemporaryDirectory() as name, language.using(document.lang):
        folder = Path(name)
        tree = json.dumps(Tree(str(target), folder).of(document)).encode()
        command = [pandoc(), "-f", "json", "-t", target, *options, "-o", "report"]
        subprocess.run(command, input=tree, cwd=folder, check=True, capture_output=True)
        if format == "pdf":
            import typst
            from noto_cjk_sans_otc import FONT_PATH

            return typst.compile(folder / "report", font_paths=[Path(FONT_PATH).parent])
        content = (folder / "report").read_bytes()
    if format == "docx":
        from minrisk.report.word import restyle

        return restyle(content, document.lang == "zh")
    return content
