"""Arrays pasted from MATLAB code or a document."""

import re
from collections.abc import Callable

import numpy as np

from minrisk.io.tables.cells import plain_text
from minrisk.io.tables.table import FileOptions
from minrisk.messages import InputError, Message
from minrisk.numerics import Array

_OPENING = r"(?:(?<!\w)(\w+)[ \t]*=\s*(?:[\w.]+\()?|^[ \t]*)\[(?=[\s\[.]*[-+]?\.?(?:\d|nan|inf))"
_ARRAY = re.compile(_OPENING + r"((?:[^\[\]]|\[[^\[\]]*\])*)(\]?)[ \t]*(')?", re.M | re.I)
_CELL = r"[^\s,;、]+"
_FLOAT = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)"


def pasted_arrays(
    head: str, source: str, reading: FileOptions, whole: Callable[[], str]
) -> dict[str, Array]:
    """The arrays of a text that begins with `head`; nothing if it is a table."""
    start = _code(head[:20_000])
    opening = re.search(_OPENING, start, re.M | re.I)
    # In a table, a bracket can only be inside a quoted or later cell.
    if opening and not re.match(r"\[\d+\] *[^\W\d]", start[opening.start() :]):
        return _arrays(_code(whole()), source)
    one_line = ";" in start.strip().rstrip(";") and "\n" not in start.strip() and " " in start
    if one_line or (reading.one_feature and _is_wrapped_list(start)):
        values = parse_array(whole(), source)
        return {"x": values.reshape(1, -1) if reading.one_feature and not one_line else values}
    return {}


def _code(text: str) -> str:
    """Plain text without its comments."""
    return re.sub(
        r"[%#].*", "", plain_text(text.replace("…", "...").replace("【", "[").replace("】", "]"))
    )


def _is_wrapped_list(text: str) -> bool:
    """Whether lines of bare numbers are one list, rather than a value with a label or number."""
    if re.search(r"[^-+\d.eE\s,;、]", text):
        return False
    rows = [re.findall(r"[-+]?\.?\d[-+\d.eE]*", line) for line in text.split("\n") if line.strip()]
    if len(rows) < 2 or len(rows[0]) < 3:
        return len(rows) == 1
    whole = [all("." not in cell for cell in column) for column in zip(*rows, strict=False)]
    return "..." in text or len(rows[-1]) < len(rows[0]) or not any(whole)


def _arrays(code: str, source: str) -> dict[str, Array]:
    found = list(_ARRAY.finditer(code))
    if len(found) > 1 and not any(match[1] for match in found):
        return {"x": parse_array(";".join(match[2] for match in found), source)}  # A row a line.
    arrays: dict[str, Array] = {}
    for match in found:
        name, body, closed, transposed = match[1] or "x", *match.groups()[1:]
        line = code.count("\n", 0, match.start(2)) + 1
        if not closed:
            raise InputError(
                "{source}, line {line}: the array {name} has no closing ].",
                "Add it.",
                source=source,
                line=line,
                name=name,
            )
        if name in arrays:
            raise InputError(
                "{source}, line {line} sets {name} a second time.",
                "Rename one.",
                source=source,
                line=line,
                name=name,
            )
        values = parse_array(body, source, line)
        arrays[name] = values.T if transposed else values
    return arrays


def _place(source: str, line: int | None) -> str:
    return Message("{source}, line {line}", source=source, line=line) if line else source


def parse_array(text: str, source: str, line: int | None = None) -> Array:
    """Numbers as a matrix. Rows end at ; or ], or else at line ends that give equal rows."""
    text = re.sub(r"\.\.\.[ \t]*([^\W\d].*)?(\n|$)", "\v", _code(text))
    text = re.sub(r"\][ \t]*,?", ";", text).replace("[", " ")
    for offset, part in enumerate(re.split("[\n\v]", text)):
        for cell in re.findall(_CELL, part):
            if not re.fullmatch(_FLOAT, cell, re.I):
                raise InputError(
                    "{place} holds {cell!r}, which is not a number.",
                    "Correct it.",
                    place=_place(source, line and line + offset),
                    cell=cell,
                )
    marked = ";" in text.strip("; \t\n\v")
    # A document wraps long rows, so a line end counts only where ; alone gives no matrix.
    for ends in (";", "[;\n]") if marked else ("\n",):
        rows = [row for part in re.split(ends, text) if (row := re.findall(_CELL, part))]
        if len(lengths := set(map(len, rows))) == 1:
            return np.array(rows, dtype=np.float64)
    if marked or not rows:
        sizes = Message("{a} and {b}", a=min(lengths), b=max(lengths)) if rows else 0
        raise InputError(
            "{place}: the array has rows of {sizes} numbers.",
            "Give every row the same number.",
            place=_place(source, line),
            sizes=sizes,
        )
    return np.array([re.findall(_CELL, text)], dtype=np.float64)
