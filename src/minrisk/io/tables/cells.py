"""What the text of a cell means: a number, a gap or a word. Whole columns at a time."""

import re
import unicodedata

import polars as pl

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


def plain_text(text: str) -> str:
    """Text with full-width forms and typographic minus signs turned into ASCII."""
    text = re.sub(_MINUS, "-", unicodedata.normalize("NFKC", text))
    return visible(text)


def visible(text: str) -> str:
    """Text without characters of no width."""
    return re.sub("[\u200b-\u200f\u2060\ufeff]", "", text)


def is_number(cell: str, commas: bool = True) -> bool:
    """Whether one cell reads as a number; `commas` allows them inside it."""
    cell = plain_text(re.sub(GROUP_SPACE, "", cell) if "," in cell else cell).strip()
    return bool(_NUMBER.fullmatch(cell) or (commas and _COMMA_NUMBER.fullmatch(cell)))


def words(column: pl.Series) -> pl.Series:
    """Text without invisible characters or outer spaces, and null for a gap."""
    text = column.cast(pl.String).str.replace_all(_INVISIBLE, "").str.strip_chars()
    return text.replace(list(MISSING), None)


def numbers(column: pl.Series, decimal_comma: bool = False) -> tuple[pl.Series, pl.Series]:
    """A column as Float64, and the positions of the cells that are neither numbers nor gaps."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return column.cast(pl.Float64), pl.Series(dtype=pl.UInt32)
    column = column.cast(pl.String)
    values = column.cast(pl.Float64, strict=False)
    odd = values.is_null() & column.is_not_null()
    if decimal_comma:
        odd |= column.str.contains(".", literal=True)
        column = column.str.replace_all(GROUP_SPACE, "")
    if (odd := odd.arg_true()).is_empty():
        return values, odd
    text = _with_points(_ascii(column.gather(odd)), decimal_comma)
    read = text.str.strip_suffix("%").str.strip_chars().cast(pl.Float64, strict=False)
    read = (read / 100).zip_with(text.str.ends_with("%").fill_null(False), read)
    gap = text.is_null() | text.str.to_lowercase().is_in(_MISSING_NUMBER)
    return values.scatter(odd, read), odd.filter(read.is_null() & ~gap)


def _with_points(text: pl.Series, decimal_comma: bool) -> pl.Series:
    """Numbers with no marks between thousands, and a point before the decimals."""
    if decimal_comma:
        mark, groups = ".", r"(\.\d{3})+(,\d+)?"
    else:
        # 1,234 alone could be either kind of number, so it stays unread.
        mark, groups = ",", r"((,\d{3})+\.\d+|(,\d{3}){2,})"
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}{groups}$").fill_null(False)
    text = text.str.replace_all(mark, "", literal=True).zip_with(grouped, text)
    return text.str.replace(",", ".", literal=True) if decimal_comma else text


def _ascii(column: pl.Series) -> pl.Series:
    return words(column.str.normalize("NFKC").str.replace_all(_MINUS, "-"))


def holds_numbers(column: pl.Series) -> bool:
    """Whether a column is meant as numbers: at least half of its filled cells look like one."""
    if column.dtype != pl.String:
        return bool(column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null))
    text = _ascii(column.drop_nulls().gather_every(1 + len(column) // 5_000)).drop_nulls()
    text = (
        text.filter(~text.str.to_lowercase().is_in(_MISSING_NUMBER))
        if text.n_unique() > 2
        else text
    )
    like = text.str.contains(_NUMBER_LIKE) | text.cast(pl.Float64, strict=False).is_not_null()
    return bool(2 * like.sum() >= len(text))
