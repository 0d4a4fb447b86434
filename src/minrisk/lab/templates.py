"""Commented study files to start from."""

from pathlib import Path

from minrisk import language
from minrisk.files import read_bytes, write_bytes
from minrisk.io.study_file import parse_study
from minrisk.lab import FOLDER
from minrisk.messages import InputError, Message, one_of
from minrisk.study.loading import load_study, named_files
from minrisk.study.problem import Study

_PARTS = ("cells", "estimated", "likelihoods", "fisher")
LABS = ("lab", "course", *_PARTS)
TEMPLATES = (*LABS, "data")


def template(name: str) -> str:
    """The text of a study file, in the current language. "lab" has all four labs."""
    one_of(name, TEMPLATES, Message("The template"))
    folder = FOLDER / "studies" / language.current()
    pieces = ("head", *(_PARTS if name == "lab" else [name]))
    return "\n".join((folder / f"{piece}.toml").read_text(encoding="utf-8") for piece in pieces)


def bundled_study(name: str) -> Study:
    """One of the labs, with its own data."""
    return load_study(parse_study(template(name), name), FOLDER.joinpath, name)


def write_template(name: str, path: Path, data_of: str | None = None) -> list[Path]:
    """Write a template, and the lab data that it or `data_of` names. No file is overwritten."""
    text = template(name)
    data = [FOLDER / file for file in named_files(parse_study(template(data_of or name), name))]
    files = {path: text.encode()} | {
        path.with_name(f.name): f.read_bytes() for f in data if f.exists()
    }
    written = [target for target in files if not target.exists()]
    for target, content in files.items():
        if target not in written and read_bytes(target).split() != content.split():
            raise InputError(
                "{path} exists, and is not this release's copy of the lab's file.",
                "Rename or remove that file, or use another folder with `output`.",
                path=target,
            )
    for target in written:
        write_bytes(target, files[target])
    return written
