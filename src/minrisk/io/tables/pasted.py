"""Arrays pasted from MATLAB or NumPy code, their output, or a document."""

import re
from collections.abc import Callable

import numpy as np

from minrisk.io.tables.arrays import unreadable
from minrisk.io.tables.cells import plain_text
from minrisk.io.tables.printed import as_code
from minrisk.io.tables.table import FileOptions
from minrisk.messages import InputError, Message
from minrisk.numerics import Array

_CALL = r"(?:(?P<call>[\w.]+)\(\s*)?"
_NUMBERS = r"(?=[\s\[.]*[-+]?\.?(?:\d|nan|inf))"
_NAMED = r"(?<![\w.])(?P<name>[\w.]+)[ \t]*=\s*"
_OPENING = rf"(?:{_NAMED}|^[ \t]*){_CALL}\[{_NUMBERS}"
_ARRAY = re.compile(
    rf"(?:{_NAMED}|^[ \t]*(?=(?:[\w.]+\(\s*)?\[{_NUMBERS})){_CALL}"
    r"\[(?P<body>(?:[^\[\]]|\[[^\[\]]*\])*)(?P<closed>\]?)(?(call)[^()\n]*(?:\([^()]*\))?\)?)"
    r"[ \t]*(?P<turned>\.?'|\.T\b)?[ \t]*(?P<operator>\.?[-+*/^]|\.\w)?",
    re.M | re.I,
)
_CONSTRUCTOR = r"(\w+\.)?(array|asarray|mat|matrix|tensor|double)"
_WORD = r"""(?:'[^'\n]*'|"[^"\n]*")"""
_ELISION = r"\.\.\. +[-\d]|\.\.\.,|\]\s*\n\s*\.\.\."
_STATEMENT = r"(?:^|(?<=;))[ \t]*(?P<text>(?P<name>[\w.]+)(?:\([^=\n]*\))?[ \t]*=(?!=)[^;\n]*)"
_CELL = r"[^\s,;、]+"
_FLOAT = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)"


def pasted_arrays(
    head: str, source: str, reading: FileOptions, whole: Callable[[], str]
) -> dict[str, Array | InputError]:
    """The arrays of a text that begins with `head`; nothing if it is a table."""
    start = _code(as_code(head[:20_000]))
    opening = re.search(_OPENING, start, re.M | re.I)
    # In a table, a bracket can only be inside a quoted or later cell.
    if opening and not re.match(r"\[\d+\] *[^\W\d]", start[opening.start() :]):
        return _arrays(_code(as_code(whole())), source)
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


def _arrays(code: str, source: str) -> dict[str, Array | InputError]:
    """Every variable that the code sets. One that is not written in brackets is empty."""
    found = list(_ARRAY.finditer(code))
    if len(found) > 1 and not any(match["name"] or "[" in match["body"] for match in found):
        rows = ";".join(match["body"] for match in found)  # A row a line.
        return {"x": parse_array(rows, source)}
    arrays: dict[str, Array | InputError] = {}
    for i, match in enumerate(found):
        name = match["name"] or ("x" if len(found) == 1 else f"array{i + 1}")
        line = code.count("\n", 0, match.start("body")) + 1
        try:
            if name in arrays:
                raise InputError(
                    "{source}, line {line} sets {name} a second time.",
                    "Rename one.",
                    source=source,
                    line=line,
                    name=name,
                )
            arrays[name] = _array(match, name, source, line)
        except InputError as error:
            arrays[name] = error
    read = {match.start("name") for match in found}
    for match in re.finditer(_STATEMENT, code, re.M):
        if match.start("name") not in read:
            # A later change to an array is not made, so the summary quotes it.
            known = match["name"] in arrays
            arrays[match["text"][:40] if known else match["name"]] = np.empty((0, 0))
    return arrays


def _array(match: re.Match[str], name: str, source: str, line: int) -> Array:
    body, call = match["body"], match["call"]
    if not match["closed"]:
        raise InputError(
            "{source}, line {line}: the array {name} has no closing ].",
            "Add it.",
            source=source,
            line=line,
            name=name,
        )
    if not body.strip():
        return np.empty((0, 0))
    if re.search(_ELISION, body):
        raise InputError(
            "{source}, line {line}: the array {name} has '...' in place of some values.",
            "Write them all out, or save the array with numpy.save.",
            source=source,
            line=line,
            name=name,
        )
    if re.fullmatch(rf"(?:[\s,;]*{_WORD})+[\s,;]*", body):
        return np.array([[word[1:-1] for word in re.findall(_WORD, body)]])
    computed = match["operator"] or (call and not re.fullmatch(_CONSTRUCTOR, call))
    formula = re.search(r"[(*:]", re.sub(r"\.\.\..*", "", body))
    if computed or formula or not re.match(_NUMBERS, body, re.I):
        raise unreadable(name, source)
    # In Python, a line end never ends a row.
    values = parse_array(body.replace("\n", "\v") if call or "[" in body else body, source, line)
    return values.T if match["turned"] else values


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
