"""What the text of a cell means: a number, a gap or a word. Whole columns at a time."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from minrisk.inputs.cells import are_categories

MISSING = ("", "?", "？", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null")
# Among numbers these are gaps too; among words they could be real values.
_MISSING_NUMBER = ("na", "n/a", "nan", "null", "none", "-", "--", "—", "/")

CODE = r"^\s*(0\d|\d{16,}\s*$)"
"""Digits that a number would not keep: 007, or a long identifier."""
GROUP_SPACE = "[\u00a0\u202f]"
"""Beside decimal commas, these stand between thousands."""

_INVISIBLE = r"[\p{Cf}\x00-\x08\x0b-\x1f\x7f]"
_MINUS = "[−–—]"
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?%?|inf|infinity)", re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[-+]?(\d[\d.,]*)?,\d+(\.\d+)?(e[-+]?\d+)?%?", re.IGNORECASE)
_NUMBER_LIKE = r"^[-+]?[\d.,' ]*\d([eE][-+]?\d+)? ?%?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_CURRENCY = "[$€£¥￥₹₩₽]"
_PRICE = rf"^([-+]?){_CURRENCY}\s*|\s*{_CURRENCY}$"


def plain_text(text: str) -> str:
    """Text with full-width forms and typographic minus signs turned into ASCII."""
    if text.isascii():
        return text
    text = re.sub(_MINUS, "-", unicodedata.normalize("NFKC", text))
    return visible(text)


def visible(text: str) -> str:
    """Text without characters of no width."""
    return re.sub("[\u200b-\u200f\u2060\ufeff]", "", text)


def is_number(cell: str, commas: bool = True) -> bool:
    """Whether one cell reads as a number; `commas` allows them inside it."""
    cell = plain_text(re.sub(GROUP_SPACE, "", cell) if "," in cell else cell).strip()
    cell = re.sub(_PRICE, r"\1", cell) if commas else cell
    return bool(_NUMBER.fullmatch(cell) or (commas and _COMMA_NUMBER.fullmatch(cell)))


def is_plain(column: pl.Series) -> bool:
    """Whether each cell is one value that can be written as text or as a number."""
    return not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object))


def words(column: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Text without invisible characters, outer spaces or single quotes, and null for a gap.

    The user's spellings of `missing` add to the usual ones, or replace them if one is empty.
    """
    column = column.alias("")
    if column.dtype == pl.Duration:
        column = numbers(column).values
    text = column.cast(pl.String).str.replace_all(_INVISIBLE, "").str.strip_chars()
    gaps = {*missing, *(() if "" in missing else MISSING)}
    return text.str.replace("^'([^']*)'$", "${1}").replace(list(gaps), None)


class Numbers(NamedTuple):
    """A column's `values`, with the positions of some of its cells.

    `odd` cells hold more than digits, a sign, an exponent and the decimal mark. Of those, the
    `bad` ones are neither numbers nor gaps.
    """

    values: pl.Series
    odd: pl.Series
    bad: pl.Series


def numbers(
    column: pl.Series, decimal_comma: bool | None = None, missing: Sequence[str] = ()
) -> Numbers:
    """A column as Float64.

    Until `decimal_comma` is settled, a point marks decimals and 1,234 is no number.
    """
    name, column = column.name, column.alias("")
    odd = bad = pl.Series(dtype=pl.UInt32)
    if column.dtype == pl.Duration:
        values = column.dt.total_nanoseconds() / 1e9
    elif column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        values = column.cast(pl.Float64)
    else:
        values, odd, bad = _parsed(column.cast(pl.String), decimal_comma, missing)
    if codes := [float(plain_text(m)) for m in missing if is_number(m, False) and "%" not in m]:
        values = values.replace(codes, None)
    return Numbers(values.alias(name).rechunk(), odd, bad)


def _parsed(column: pl.Series, decimal_comma: bool | None, missing: Sequence[str]) -> Numbers:
    values = (_pointed(column) if decimal_comma else column).cast(pl.Float64, strict=False)
    if values.null_count() == column.null_count():
        return Numbers(values, none := pl.Series(dtype=pl.UInt32), none)
    odd = (values.is_null() & column.is_not_null()).arg_true()
    text = _with_points(_bare(column.gather(odd), missing), decimal_comma)
    read = text.str.strip_suffix("%").str.strip_chars().cast(pl.Float64, strict=False)
    read = (read / 100).zip_with(text.str.ends_with("%").fill_null(False), read)
    gap = text.is_null() | text.str.to_lowercase().is_in(_MISSING_NUMBER)
    return Numbers(values.scatter(odd, read), odd, odd.filter(read.is_null() & ~gap))


def _grouped(decimal: str) -> str:
    """The pattern of a number with marks between its thousands."""
    mark = "," if decimal == "." else "."
    return rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d+)?$"


def _with_points(text: pl.Series, decimal_comma: bool | None) -> pl.Series:
    """Numbers with no marks between thousands, and a point before the decimals."""
    decimal, mark = ",." if decimal_comma else ".,"
    grouped = text.str.contains(_grouped(decimal))
    if decimal_comma is None:
        grouped &= ~text.str.contains(_EITHER)
    text = text.str.replace_all(mark, "", literal=True).zip_with(grouped.fill_null(False), text)
    return _pointed(text) if decimal_comma else text


def _pointed(text: pl.Series) -> pl.Series:
    """A decimal comma as a point. Any point that was there already spoils the number."""
    return text.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)


def _bare(column: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Cells in ASCII, without spaces between thousands or the column's one currency sign."""
    if not missing and column.dtype == pl.String and column.str.contains("^[-+.,0-9]+$").all():
        return column.alias("")
    text = words(column, ["", *MISSING, *missing]).str.replace_all(GROUP_SPACE, "")
    text = text.str.normalize("NFKC").str.replace_all(_MINUS, "-")
    if len(signs := text.str.extract(f"({_CURRENCY})").drop_nulls()):
        text = text.str.replace(_PRICE.replace(_CURRENCY, f"[{signs[0]}]"), "${1}")
    return words(text)


def has_commas(column: pl.Series) -> bool:
    """Whether any cell is text with a comma."""
    return column.dtype == pl.String and column.str.contains(",", literal=True).any()


def straddles_thousand(column: pl.Series) -> bool:
    """Whether cells such as 998 stand beside cells such as 1.001, which may then be thousands."""
    return column.str.contains(r"^-?\d{3}$").any() and column.str.contains(_EITHER).any()


def decimal_marks(column: pl.Series) -> tuple[Counter[str], pl.Series]:
    """How many cells show each decimal mark, and those like 1,234 or 1.234 that could be either."""
    text = _bare(column).drop_nulls()
    either = text.str.contains(_EITHER)
    clear = text.filter(~either)
    shown = {
        mark: int(
            clear.str.contains(rf"{_grouped(mark)}|^[-+]?\d*[{mark}]\d+([eE][-+]?\d+| ?%)?$").sum()
        )
        for mark in ".,"
    }
    return +Counter(shown), text.filter(either)


def holds_numbers(column: pl.Series, missing: Sequence[str] = (), declared: bool = False) -> bool:
    """Whether a column is meant as numbers; `declared` says that its file gave it its type."""
    if column.dtype != pl.String:
        return bool(column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null, pl.Duration))
    some = column.alias("").drop_nulls().gather_every(1 + len(column) // 5_000)
    text = _bare(some, missing).drop_nulls()
    if text.n_unique() > 2:
        text = text.filter(~text.str.to_lowercase().is_in(_MISSING_NUMBER))
    values = text.cast(pl.Float64, strict=False)
    like = text.str.contains(_NUMBER_LIKE) | values.is_not_null()
    if like.all():
        return not declared or text.is_empty()
    # A number that needs more than a cast has marks in it, and so is no grade.
    figures = Counter(values.filter(like).fill_null(0.5).to_list())
    return not are_categories(Counter(text.filter(~like).to_list()), figures, declared)
