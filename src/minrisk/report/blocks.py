"""The parts that a terminal page or a document is made of."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from minrisk import language
from minrisk.decision.formula import numeral
from minrisk.language import tr

_HAN = "[\u4e00-\u9fff]"
# Where a value meets the words around it, Chinese has a space only next to Latin or a digit.
_TIGHT = re.compile(f"(?<={_HAN}) ?\0 ?(?={_HAN})")
_LOOSE = re.compile(f"(?<={_HAN})\0(?=[!-~])|(?<=[!-~])\0(?={_HAN})")
_SENTENCE_GAP = re.compile(r"(?<=\.) (?=[A-Z])|(?<=。)(?=.)")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_typeset: ContextVar[bool] = ContextVar("typeset", default=False)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Formula:
    """LaTeX: on a line of its own as a block, or within a paragraph."""

    latex: str


@dataclass(frozen=True)
class Citation:
    """The name and number of the next table or figure."""


@dataclass(frozen=True)
class Lesson:
    """A general explanation, which a document gives only the first time that it comes up."""

    paragraph: "Paragraph"


@dataclass(frozen=True)
class Paragraph:
    """Text, which remembers the `addends` that it is the sum of."""

    spans: tuple[str | Formula | Citation | Lesson, ...]
    addends: tuple["Paragraph", ...] = field(default=(), compare=False, repr=False)

    def __add__(self, other: "Paragraph") -> "Paragraph":
        gap = () if language.current() == "zh" else (" ",)
        return Paragraph((*self.spans, *gap, *other.spans), (*self.sentences, *other.sentences))

    @property
    def sentences(self) -> tuple["Paragraph", ...]:
        return self.addends or (self,)

    @property
    def text(self) -> str:
        return "".join(map(_span_text, self.spans))


def _span_text(span: str | Formula | Citation | Lesson) -> str:
    match span:
        case Formula(latex):
            return latex
        case Lesson(paragraph):
            return paragraph.text
        case Citation():
            return "#"
    return span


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
    language: str = "python"


@dataclass(frozen=True)
class PageBreak:
    """What follows starts a new page."""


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


Block = Heading | Formula | Paragraph | Items | Picture | Code | PageBreak | Blank | Table


@dataclass(frozen=True)
class Document:
    """A report's content, the same for every format. `cover` pairs field names with values."""

    title: str
    cover: Sequence[tuple[str, str]]
    blocks: Sequence[Block]
    lang: language.Language


def prose(template: str, /, **values: object) -> Paragraph:
    """A translated paragraph. Only the template's own $...$ is mathematics; values stay text.

    The field {exhibit} cites the next table or figure.
    """
    shown = {name: f"\0{_worded(value)}\0" for name, value in values.items()}

    def span(piece: str) -> str | Formula | Citation:
        if piece == "{exhibit}":
            return Citation()
        if piece.startswith("$"):
            return Formula(piece.strip("$"))
        return _LOOSE.sub(" ", _TIGHT.sub("", piece.format(**shown))).replace("\0", "")

    translated = language.catalogue(language.current()).get(template, template)
    sentences = (re.split(r"(\$.*?\$|\{exhibit\})", s) for s in _SENTENCE_GAP.split(translated))
    return together(Paragraph(tuple(map(span, pieces))) for pieces in sentences)[0]


def _worded(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return cell_text(short(value) if isinstance(value, float) and not _typeset.get() else value)


def lesson(paragraph: Paragraph) -> Paragraph:
    """The paragraph, marked as one that need not be said twice."""
    return Paragraph((Lesson(paragraph),))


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
    return f"{cell_text(float(f'{100 * share:.3g}'))}%"


@contextmanager
def typeset_numbers() -> Iterator[None]:
    """Inside the block, numbers are written as a book has them, and not as a terminal does."""
    token = _typeset.set(True)
    try:
        yield
    finally:
        _typeset.reset(token)


def _book_numeral(value: float) -> str:
    """Four decimals, within four to six significant digits; whole digits are never dropped."""
    size = abs(value)
    if 1e5 <= size < 1e12:
        return f"{value:.0f}"
    mantissa, _, power = numeral(value, 4 + (size >= 1) + (size >= 10)).partition("e")
    return f"{mantissa}\u00a0×\u00a010{superscript(int(power))}" if power else mantissa


def superscript(power: int) -> str:
    """An exponent in raised digits."""
    return str(power).translate(_RAISED)


def cell_text(cell: object) -> str:
    """A number to at most six significant digits, a gap as a dash, and text as it is."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "-"
    if not isinstance(cell, float):
        return str(cell)
    return _book_numeral(cell) if _typeset.get() else numeral(cell)


def denoised(value: float, scale: float) -> float:
    """0 for what is only the rounding error of numbers as large as `scale`."""
    return 0.0 if abs(value) < 1e-11 * abs(scale) else value


def vector(values: Iterable[object]) -> str:
    """Numbers in brackets, cut short if there are many."""
    shown = [cell_text(value) for value in values]
    return shown[0] if len(shown) == 1 else f"({', '.join(shown[:8] + ['...'] * (len(shown) > 8))})"
