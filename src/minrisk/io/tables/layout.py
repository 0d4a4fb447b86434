"""Find the header and the first row of data among a file's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from minrisk.inputs.matrix import default_names
from minrisk.io.tables.cells import CODE, MISSING, is_number, plain_text, visible
from minrisk.io.tables.table import check_width, name_key
from minrisk.messages import InputError, Message, listed

Row = tuple[int, list[str]]
"""A line number and its cells."""

LABEL_NAMES = ("class", "label", "target", "类别", "标签", "类", "分类")
UNNAMED = "unnamed"


@dataclass(frozen=True)
class Layout:
    """`names` has one entry per cell of a row; None marks a column that is only margin.

    `numeric` marks the columns that lose nothing by being read straight into numbers.
    """

    names: list[str | None]
    named: bool
    first_line: int
    numeric: list[bool]
    notes: tuple[Message, ...]


def filled(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1].strip()), 0)


def common_width(rows: Sequence[Sequence[str]]) -> tuple[int, list[bool]]:
    """The width that fits most rows, and which rows it fits. Trailing separators are free."""
    ranges = [(filled(cells), len(cells)) for cells in rows]
    counts = Counter(ranges)

    def fitting(width: int) -> int:
        return sum(n for (low, high), n in counts.items() if low <= width <= high)

    width = max({low for low, _ in counts}, key=lambda w: (fitting(w), w))
    return width, [low <= width <= high for low, high in ranges]


class _Column:
    """What the first rows show of one column."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.seen = Counter(map(str.strip, cells))
        present = [cell for cell in cells[-30:] if cell.strip() not in MISSING]
        self.numeric = bool(present) and 2 * sum(map(is_number, present)) >= len(present)
        self.fractional = 2 * sum("." in cell for cell in present) > len(present)
        self.coded = self.numeric and any(re.match(CODE, cell) for cell in self.seen)


def find_layout(
    rows: Sequence[Row], source: str, header: bool | None, spaced: bool = False
) -> Layout:
    """Lay out non-blank `rows`. In a `spaced` file a title's words look like cells."""
    width, fits = common_width([cells for _, cells in rows])
    check_width(width, source)
    body = {i: cells[:width] for i, (_, cells) in enumerate(rows) if fits[i]}
    columns = [_Column(cells) for cells in zip(*body.values(), strict=True)]
    if len(rows) > 2 and _numbers_the_columns(rows[0][1]) and not _is_data(rows[1][1], columns):
        rows, body = rows[1:], {i - 1: cells for i, cells in body.items() if i}
    names_at, start = _header_and_start(rows, body, columns, header)
    if start >= len(rows):
        raise InputError(
            "{source} has no rows of data under line {line}.",
            "Check the file.",
            source=source,
            line=rows[-1][0],
        )
    names = None if names_at is None else body[names_at]
    if names is None and start and header is None:
        names = _short_header(rows[start - 1], list(body.values()), width, source, spaced)
    used = [bool(name.strip()) for name in names] if names else [False] * width
    for cells in (cells for i, cells in body.items() if i >= start):
        used = [before or bool(cell.strip()) for before, cell in zip(used, cells, strict=True)]
    titles = start - bool(names) if names_at is None else names_at
    notes = [Message("Skipped {n} title line(s).", n=titles)] if titles else []
    if names_at is not None and start > names_at + 1:
        notes.append(Message("Skipped the units in line {line}.", line=rows[start - 1][0]))
    numeric = [column.numeric and not column.coded for column in columns]
    return Layout(_names(names, used, source), bool(names), rows[start][0], numeric, tuple(notes))


def _header_and_start(
    rows: Sequence[Row], body: dict[int, list[str]], columns: list[_Column], header: bool | None
) -> tuple[int | None, int]:
    """The indices of the header, if there is one, and of the first row of data."""
    full = [i for i, cells in body.items() if not _is_title(cells)] or [min(body)]
    start = next((i for i, (_, cells) in enumerate(rows) if _is_data(cells, columns)), len(rows))
    if start != full[0] and not any(column.numeric for column in columns):
        start = full[0] + 1  # Among words alone, only the first full row can be a header.
    above = [i for i in full if i < start]
    if not above:
        return (start, start + 1) if header and start in body else (None, start)
    if header is False:
        return None, above[-1]
    under = above[-1]
    if under - 1 in above and _is_units(body[under], body[under - 1], columns):
        return under - 1, under + 1
    # Of two full lines the first is a title, unless the second has gaps, numbers or repeats.
    at = max(above, key=lambda i: (_count_names(body[i], columns), i))
    return at, at + 1


def _numbers_the_columns(cells: list[str]) -> bool:
    return len(cells) > 1 and cells == [str(j + 1) for j in range(len(cells))]


def _is_units(cells: list[str], names: list[str], columns: list[_Column]) -> bool:
    """Whether a row under full `names` has its words in brackets, or over the numbers alone."""
    words = {j: word for j, cell in enumerate(cells) if (word := plain_text(cell).strip(" -/"))}
    if not all(names) or any(word in MISSING or word[0].isdigit() for word in words.values()):
        return False
    bare = [j for j, word in words.items() if not re.fullmatch(r"[(\[].*[)\]]", word)]
    return not bare or (len(words) < len(cells) and all(columns[j].numeric for j in bare))


def _count_names(cells: list[str], columns: list[_Column]) -> int:
    pairs = zip(map(str.strip, cells), columns, strict=True)
    once = (cell for cell, column in pairs if column.seen[cell] == 1)
    return sum(cell not in MISSING and not is_number(cell) for cell in once)


def _is_title(cells: list[str]) -> bool:
    """A title has one cell, even when a spreadsheet pads it with separators."""
    if len(cells) > 2:
        return sum(map(bool, cells)) < 2
    return filled(cells) < len(cells)


def _is_data(cells: list[str], columns: list[_Column]) -> bool:
    """Whether a row is like the rows further down, and so neither a title nor a header."""
    cells, width = [cell.strip() for cell in cells], len(columns)
    if not filled(cells) <= width <= len(cells):
        return 2 * sum(map(is_number, cells)) > filled(cells)  # A ragged row, to be refused.
    pairs = [pair for pair in zip(cells, columns, strict=False) if pair[0] not in MISSING]
    if _has_numbers_as_names(pairs):
        return False
    if any(name_key(cell) in LABEL_NAMES and column.seen[cell] == 1 for cell, column in pairs):
        return False
    figures = [plain_text(cell) for cell, column in pairs if column.numeric]
    if any(not column.numeric and column.seen[cell] > 1 for cell, column in pairs):
        # A word that recurs is a value, unless names stand over all the numbers.
        all_names = bool(figures) and all(re.match(r"[^\W\d]", cell) for cell in figures)
        return not all_names
    # A typo such as 6o.5 starts like a number, and a name does not.
    like_numbers = all(re.match(r"[-+.]*\d|[-+]?inf$", cell, re.I) for cell in figures)
    return bool(figures) and like_numbers and (width == 1 or any(map(is_number, cells)))


def _has_numbers_as_names(pairs: list[tuple[str, _Column]]) -> bool:
    """The 0, 1, 2, ... of pandas, or years or wavelengths beside a name for the labels."""
    if len(pairs) < 3 or pairs[-1][1].seen[pairs[-1][0]] > 1:
        return False
    if all(cell == str(j) for j, (cell, _) in enumerate(pairs)):
        return True
    *figures, (_, labels) = pairs
    if labels.numeric or list(labels.seen.values()).count(1) > 1:
        return False
    if not all(cell.isdecimal() and column.fractional for cell, column in figures):
        return False
    return all(int(a) < int(b) for (a, _), (b, _) in pairwise(figures))


def _short_header(
    row: Row, body: list[list[str]], width: int, source: str, spaced: bool
) -> list[str] | None:
    line, cells = row
    size = filled(cells)
    if size == width - 1 and [cells[0] for cells in body[:3]] == ["1", "2", "3"] and size > 1:
        return ["", *cells[:size]]  # R writes no name over its row names.
    if spaced or size < 2 or any(cell.startswith(" ") or is_number(cell) for cell in cells):
        return None
    first, *rest = map(_Column, zip(*body, strict=True))
    if size == width - 1 and not first.numeric and all(column.numeric for column in rest):
        # The names are those of the numbers. Words that recur are labels, and others row names.
        return [LABEL_NAMES[0] if len(first.seen) < len(body) else "", *cells[:size]]
    raise InputError(
        "{source}, line {line} has {size} names, but the rows have {width} cells.",
        "Give each column a name, or put # before the line if it is a title.",
        source=source,
        line=line,
        size=size,
        width=width,
    )


def _names(header: list[str] | None, used: list[bool], source: str) -> list[str | None]:
    kept = [j for j, in_use in enumerate(used) if in_use]
    if header:
        names = {j: visible(header[j]).strip() or f"{UNNAMED} {i + 1}" for i, j in enumerate(kept)}
    else:
        names = dict(zip(kept, default_names(len(kept)), strict=True))
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InputError(
            "{source} has the column name {twice} more than once.",
            "Rename one, or pass `header=False` if that line is data.",
            source=source,
            twice=listed(twice),
        )
    return [names.get(j) for j in range(len(used))]
