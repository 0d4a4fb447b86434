"""Matrices as MATLAB and Octave print them, with no brackets."""

import re

_NAME = r"^(?:(\w+) =|# name: (\w+))[ \t]*$"
_SCALE = r"^ *(?:1\.0+e([-+]\d+) \*|Common scale factor is 1\.?0*e([-+]\d+)) *$"
_SPAN = r"\d+(?: (?:through|and|至) \d+)?"
_COLUMNS = rf"^ *(?:(?:Columns?|列) {_SPAN}:?|{_SPAN} 列) *$"
_NOISE = r"^(?:>>.*|#.*| *\d+[×x]\d+ .*)$"
_PRINTED = re.compile(rf"{_NAME}\s+(?:[-+.\d]|# type)|{_SCALE}|{_COLUMNS}", re.M)


def as_code(text: str) -> str:
    """Printed matrices as the assignments that would make them; any other text as it is."""
    if not _PRINTED.search(text[:20_000]):
        return text
    first, *rest = re.split(_NAME, text, flags=re.M)
    named = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    blocks = [(shown or saved, block) for shown, saved, block in named] or [("x", first)]
    return "".join(f"{name} = [{_rows(block)}];\n" for name, block in blocks)


def _rows(block: str) -> str:
    """A matrix's rows, with its runs of columns joined and its common factor applied."""
    scale = re.search(_SCALE, block, re.M)
    exponent = f"e{scale[1] or scale[2]}" if scale else ""
    runs = re.split(_COLUMNS, re.sub(f"{_SCALE}|{_NOISE}", "", block, flags=re.M), flags=re.M)
    rows: dict[int, list[str]] = {}
    for run in runs:
        for i, cells in enumerate(filter(None, map(str.split, run.split("\n")))):
            rows.setdefault(i, []).extend(cell + exponent * cell[-1].isdigit() for cell in cells)
    return ";".join(map(" ".join, rows.values()))
