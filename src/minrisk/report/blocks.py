"""The parts that a terminal page or a document is made of."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from minrisk import language
from minrisk.decision.formula import numeral
from minrisk.language import tr

_HAN = "[\u4e00-\u9fff]"
# Where a value meets the words around it, Chinese has a space only next to Latin or a digit.
_TIGHT = re.compile(f"(?<={_HAN}) ?\0 ?(?={_HAN})")
_LOOSE = re.compile(f"(?<={_HAN})\0(?=[!-~])|(?<=[!-~])\0(?={_HAN})")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Formula:
    """LaTeX: on a line of its own as a block, or within a paragraph."""

    latex: str


@dataclass(frozen=True)
class Paragraph:
    spans: tuple[str | Formula, ...]

    def __add__(self, other: "Paragraph") -> "Paragraph":
        gap = () if language.current() == "zh" else (" ",)
        return Paragraph((*self.spans, *gap, *other.spans))

    @property
    def text(self) -> str:
        return "".join(span if isinstance(span, str) else span.latex for span in self.spans)


@dataclass(frozen=True)
class Items:
    """A numbered list."""

    items: Sequence[Paragraph]


@dataclass(frozen=True)
class Picture:
    """A PNG image; `name` suits a file."""

    name: str
    caption: str
    png: bytes


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Blank:
    """A marked place for the reader to write in."""

    prompt: str


@dataclass(frozen=True)
class Table:
    """Cells are text or numbers. `note` goes under the table."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def texts(self) -> list[list[str]]:
        """The cells as they are shown."""
        return [[cell_text(cell) for cell in row] for row in self.rows]

    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so align right."""
        columns = zip(*self.rows, strict=True) if self.rows else [()] * len(self.header)
        return [any(isinstance(cell, int | float) for cell in column) for column in columns]


Block = Heading | Formula | Paragraph | Items | Picture | Code | Blank | Table


@dataclass(frozen=True)
class Document:
    """A report's content, the same for every format. `cover` pairs field names with values."""

    title: str
    cover: Sequence[tuple[str, str]]
    blocks: Sequence[Block]
    lang: language.Language


def prose(template: str, /, **values: object) -> Paragraph:
    """A translated paragraph. Only the template's own $...$ is mathematics; values stay text."""
    pieces = language.catalogue(language.current()).get(template, template).split("$")
    shown = {name: f"\0{_worded(value)}\0" for name, value in values.items()}

    def filled(piece: str) -> str:
        return _LOOSE.sub(" ", _TIGHT.sub("", piece.format(**shown))).replace("\0", "")

    return Paragraph(tuple(Formula(p) if i % 2 else filled(p) for i, p in enumerate(pieces)))


def _worded(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return cell_text(short(value) if isinstance(value, float) else value)


def together(sentences: Iterable[Paragraph]) -> list[Paragraph]:
    """The sentences as one paragraph, or none if there are none."""
    found = list(sentences)
    return [sum(found[1:], found[0])] if found else []


def short(value: float) -> float:
    """A number to four digits, which is enough in a sentence."""
    return float(f"{value:.4g}")


def said(text: str) -> Paragraph:
    """A paragraph of text that is already in the reader's language."""
    return Paragraph((text,))


def joined(items: Iterable[object], most: int = 12) -> str:
    """Items in a sentence, cut short if there are many."""
    shown = [cell_text(item) for item in items]
    return tr(", ").join(shown[:most] + ["…"] * (len(shown) > most))


def percent(share: float) -> str:
    """A share to three digits."""
    return f"{numeral(100 * share, 3)}%"


def cell_text(cell: object) -> str:
    """A number to six significant digits, a gap as a dash, and text as it is."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "-"
    return numeral(cell) if isinstance(cell, float) else str(cell)


def vector(values: Iterable[object]) -> str:
    """Numbers in brackets, cut short if there are many."""
    shown = [cell_text(value) for value in values]
    return shown[0] if len(shown) == 1 else f"({', '.join(shown[:8] + ['...'] * (len(shown) > 8))})"
