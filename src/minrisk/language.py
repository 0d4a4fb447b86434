"""The language of messages, tables, figures and reports.

English text is the key into the catalogues under ``locale/``.
"""

import locale
import os
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]

_chosen: ContextVar[Language | None] = ContextVar("language", default=None)


def chosen() -> Language | None:
    """The language that `using` or `choose` has set, if any."""
    return _chosen.get()


def current() -> Language:
    """The language in force; English unless inside `using`."""
    return _chosen.get() or "en"


@contextmanager
def using(language: Language) -> Iterator[None]:
    """Write text and draw figures in `language` inside the block."""
    token = _chosen.set(language)
    try:
        yield
    finally:
        _chosen.reset(token)


def choose(language: Language | None) -> None:
    """Use `language`, or else the locale's, from now on in this context."""
    _chosen.set(language or of_locale())


def of_locale() -> Language:
    """The language that the user's locale asks for."""
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    # Windows spells its locales out: "Chinese (Simplified)_China".
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


@cache
def catalogue(language: Language) -> dict[str, str]:
    """Every translation into `language`."""
    files = sorted((Path(__file__).parent / "locale" / language).glob("*.toml"))
    tables = (tomllib.loads(file.read_text(encoding="utf-8")) for file in files)
    return {english: text for table in tables for english, text in table.items()}


def tr(template: str, /, **values: object) -> str:
    """Translate `template` and fill in its fields."""
    return catalogue(current()).get(template, template).format(**values)


def text_width(text: str) -> int:
    """The room that text takes. A Chinese character takes that of two letters."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
