"""What some shells do to a command and others do not, so that it means the same in all."""

import os
import re
from collections.abc import Iterable, Sequence
from glob import glob
from os.path import lexists  # Path.exists raises on a long typed answer.
from pathlib import Path

from minrisk.files import locked_by
from minrisk.messages import InputError

# The Command Prompt knows no single quotes, and no shell knows those of a Chinese keyboard.
_QUOTED = re.compile(r"(?<=[\0=])(?:'([^']*)'|[“”]([^“”]*)[“”]|[‘’]([^‘’]*)[‘’])(?=\0)")


def unquoted(words: Sequence[str]) -> list[str]:
    """The words, with those between quotes that the shell passed on made into one."""

    def inside(match: re.Match[str]) -> str:
        text = match[0] if lexists(match[0].replace("\0", " ")) else match[0][1:-1]
        return text.replace("\0", " ")

    return _QUOTED.sub(inside, "\0".join(["", *words, ""])).split("\0")[1:-1]


def at_home(word: str) -> str:
    """A path with any ~ for the home folder spelt out."""
    return str(Path(word).expanduser()) if word[:2] in ("~/", f"~{os.sep}") else word


def is_pattern(word: str) -> bool:
    """Whether a word stands for several files. A name that exists is that file."""
    return bool({"*", "?"} & set(word)) and not lexists(word)


def _matches(pattern: str) -> list[str]:
    # Brackets are plain, because browsers give names such as data[1].csv.
    found = glob(pattern.replace("[", "[[]"))  # noqa: PTH207
    if names := sorted(name for name in found if not locked_by(name)):
        return names
    raise InputError(
        "No file matches {pattern}.", "Check the pattern and the folder.", pattern=pattern
    )


def expanded(words: Iterable[str]) -> list[str]:
    """The files that the words name."""
    names = [
        name
        for word in map(at_home, words)
        for name in (_matches(word) if is_pattern(word) else [word])
    ]
    # A shell that expands *.xlsx itself passes an open workbook's lock file along with it.
    paths = set(map(Path, names))
    return [name for name in names if locked_by(name) not in paths]
