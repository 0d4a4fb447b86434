"""How a text file separates its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from minrisk.io.tables.cells import GROUP_SPACE, is_number, plain_text
from minrisk.io.tables.layout import common_width
from minrisk.messages import InputError

_QUOTED = r'"(?:[^"]|"")*"'
_SINGLE_QUOTED = r"^\s*'([^']+)'$"
_ANY = ",;，；、"
_GLUED = re.compile(r"[-+.\de]*\d([\s,;]+[-+.\de]*\d)*[\s,;]*", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """Cells end at one of `marks`; if `spaced`, also at any run of white space."""

    marks: str
    spaced: bool = False

    @property
    def commas_in_numbers(self) -> bool:
        return "," not in self.marks

    def _cell(self) -> str:
        if self.spaced:
            ending = rf"[^\S\n]*[{self.marks}][^\S\n]*|[^\S\n]+" if self.marks else r"[^\S\n]+"
            return rf"(?:{_QUOTED}|[^\s{self.marks}]*)(?:{ending})"
        return rf"(?: *{_QUOTED} *|[^\n{self.marks}]*)[{self.marks}]"

    def records(self, text: str) -> pl.Series:
        """The lines of `text`, with those joined that a quoted cell runs across."""
        if '"' not in text or self.spaced:
            return pl.Series([text.removesuffix("\n")]).str.split("\n").explode(empty_as_null=False)
        pattern = rf"(?:{self._cell()})*(?: *{_QUOTED} *|[^\n]*)\n"
        found = pl.Series([text.removesuffix("\n") + "\n"]).str.extract_all(pattern)
        return found.explode(empty_as_null=False).str.strip_suffix("\n")

    def split(self, records: pl.Series) -> pl.Series:
        """Each record as a list of its cells, without quotes or outer spaces."""
        if self.spaced:
            records = records.str.strip_chars()
        cell = pl.element().str.strip_chars_end()
        if not self.spaced:
            cell = pl.element().str.head(-1).str.strip_chars()
        elif self.marks:
            cell = cell.str.strip_chars_end(self.marks).str.strip_chars_end()
        cells = (records + (self.marks[:1] or " ")).str.extract_all(self._cell()).list.eval(cell)
        if not records.str.contains('"', literal=True).any():
            return cells
        cell = pl.element()
        inner = cell.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
        quoted = cell.str.contains(f"^{_QUOTED}$")
        return cells.list.eval(pl.when(quoted).then(inner).otherwise(cell))


# In order of preference: a later one must fit strictly more lines.
_DIALECTS = (
    Dialect("\t"),
    Dialect(";"),
    Dialect(","),
    Dialect("|"),
    Dialect(";；"),
    Dialect(",，"),
    Dialect("", spaced=True),
    Dialect(_ANY, spaced=True),
)
_ONE_COLUMN = Dialect("\x1f")


def find_dialect(text: str, source: str) -> Dialect:
    """The dialect under which most lines of `text` have the same number of clean cells."""
    scores: dict[Dialect, float] = {}
    lines = [line for line in text.split("\n") if line.strip()]
    if all(is_number(line) for line in lines[1:]) and re.fullmatch(
        r"[^\W\d][^\s,;，|]*\s*", lines[0]
    ):
        return _ONE_COLUMN
    for dialect in _DIALECTS:
        if dialect.spaced or any(mark in text for mark in dialect.marks):
            rows = [row for row in dialect.split(dialect.records(text)).to_list() if any(row)]
            if rows and (found := common_width(rows))[0] > 1:
                clean = [
                    fit and _is_clean(row, dialect) for row, fit in zip(rows, found[1], strict=True)
                ]
                scores[dialect] = (sum(clean) + sum(found[1]) / 1e4) / len(rows)
                if scores[dialect] >= 1:
                    break
    if not scores or 2 * sum(is_number(line, commas=False) for line in lines) > len(lines):
        return _ONE_COLUMN
    best = max(scores, key=scores.__getitem__)
    if best.spaced and not best.marks and re.search(r"\d,\d", "\n".join(lines[-20:])):
        if "." in "".join(lines[-20:]):
            return _DIALECTS[-1]
        raise InputError(
            "{source} separates cells by spaces and has commas between digits, which could be"
            " decimal marks or separators.",
            "Use decimal points, or ; between the cells.",
            source=source,
        )
    return best


def unquoted(frame: pl.DataFrame, in_cells: bool) -> pl.DataFrame:
    """Names and cells without the single quotes that MATLAB, Python and Weka put around text."""
    columns = []
    for column in frame.iter_columns():
        name = re.sub(_SINGLE_QUOTED, r"\1", column.name)
        cells = column.alias("")  # Polars takes a name such as ^a$ for a pattern.
        if in_cells and cells.dtype == pl.String and cells.str.ends_with("'").any():
            cells = cells.str.replace(_SINGLE_QUOTED, "$1")
        columns.append(cells.alias(column.name if name in frame else name))
    return pl.DataFrame(columns)


def _is_clean(cells: Sequence[str], dialect: Dialect) -> bool:
    """Whether no cell is several numbers, or still holds a separator at its end."""
    for written in cells[:40]:
        cell = plain_text(re.sub(GROUP_SPACE, "", written) if dialect.marks == ";" else written)
        if cell.endswith((",", ";")) or (_GLUED.fullmatch(cell) and re.search(r"[\s,;]", cell)):
            quoted = dialect.marks == "," and " " not in cell
            if not is_number(cell, dialect.commas_in_numbers or quoted):
                return False
    return True
