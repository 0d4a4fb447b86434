"""A student's answer, as numbers that remember how many digits were given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from minrisk.grading.headings import Objective, Topic
from minrisk.inputs.labels import Label, label_text
from minrisk.numerics import Array

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?%?|nan|[-+]?inf", re.IGNORECASE)
_CODE = re.compile(r"(?:w|ω|omega|class|类别?|第)?[_ ]?(\d{1,9})(?:\.0*)?(?:e\+00)?类?")
# The lab's classes go by two names, whichever language the study is in.
_SYNONYMS = {"正常": "normal", "异常": "abnormal", "正常细胞": "normal", "异常细胞": "abnormal"}
_WORDS = {"false": "0", "true": "1", "第一类": "1", "第二类": "2", "第三类": "3"}


def _folded(label: Label) -> str:
    text = re.sub(r"(?<=\d)\.0*$", "", label_text(label).casefold())
    return _SYNONYMS.get(text, text)


def spellings(labels: Sequence[Label]) -> str:
    """A pattern for any way to write one of `labels` in words; the longest is tried first."""
    known = set(map(_folded, labels))
    names = known | {word for word, name in _SYNONYMS.items() if name in known}
    written = sorted((name for name in names if not NUMBER.fullmatch(name)), key=len, reverse=True)
    codes = r"(?:w|ω|omega|class|类别?)[_ ]?\d+类?|第? ?[\d一二三]+ ?类|true|false"
    return "|".join([*map(re.escape, written), codes])


@dataclass(frozen=True)
class Answer:
    """The `cells` of an answer. `topic` is None if its shape has to tell.

    The `heading` that it stood under may name a class. The `rule` and the title of the `part` are
    those that the student gave. `exact` takes 1 as 1.000..., and `from_one` as the first class.
    """

    name: str
    cells: tuple[str, ...]
    topic: Topic | None = None
    heading: str = ""
    rule: Objective | None = None
    part: str | None = None
    exact: bool = False
    from_one: bool = False

    def named(self, labels: Sequence[Label]) -> int | None:
        """The position of the one class or action that the heading names or numbers."""
        words = set(map(_folded, re.findall(r"[正异]常|[^\W_]+", self.heading)))
        words.add(_folded(self.heading.partition("_")[2]))
        named = [k for k, label in enumerate(labels) if _folded(label) in words]
        if not named:
            numbers = re.findall(r"(?:[wωα]|omega|alpha|class |\(a|^r)_?(\d)", self.heading, re.I)
            named = [int(number) - 1 for number in numbers if 0 < int(number) <= len(labels)]
        return named[0] if len(named) == 1 else None

    def numbers(self) -> tuple[Array, Array] | None:
        """The values, and how far each may be off: half a unit in its last digit."""
        if not all(map(NUMBER.fullmatch, self.cells)):
            return None
        typed = [Decimal(c.rstrip("%")).scaleb(-2 * c.endswith("%")) for c in self.cells]
        values = np.array(typed, dtype=float)
        places = np.array([int(v.as_tuple().exponent) if v.is_finite() else 0 for v in typed])
        # A bare 1 among four-place numbers is 1.0000 with its zeros dropped.
        bare = np.array([not re.search(r"\.\d|e", cell, re.I) for cell in self.cells])
        if not bare.all():
            places[bare] = np.minimum(places[bare], places[~bare].max())
        # NumPy pads a rounded array with zeros when it prints exponents: 0.0001 is 1.000e-04.
        padded = np.array(["e" in cell.lower() for cell in self.cells])
        if padded.sum() > 3:
            trimmed = (Decimal(f"{v:.15g}").normalize() for v in values[np.isfinite(values)])
            finest = min((int(v.as_tuple().exponent) for v in trimmed), default=0)
            places[padded] = np.maximum(places[padded], finest)
        rounding = 0 if self.exact else 0.5000001 * 10.0 ** places.clip(-300, 300)
        return values, rounding + 1e-9 * np.abs(np.nan_to_num(values, posinf=0, neginf=0))

    @property
    def coarse(self) -> bool:
        """Whether it has under about two significant digits, so that wrong answers round to it."""
        if (numbers := self.numbers()) is None:
            return False
        values, slack = numbers
        return bool(slack.min() > 0.04 * np.abs(values[np.isfinite(values)]).max(initial=0))

    def choices(self, actions: Sequence[Label], positive: Label, rows: int) -> Array | None:
        """Decisions as positions in `actions`: by name, by 1, 2, ..., or by 0 and 1."""
        run_together = len(self.cells) == 1 < rows
        cells = self.cells
        if run_together:
            cells = tuple(re.findall("|".join([*sorted(_SYNONYMS)[::-1], "."]), cells[0]))
        known, words = list(map(_folded, actions)), list(map(_folded, cells))
        if set(words) <= set(known):
            return np.array([known.index(word) for word in words])
        words = [word for word in words if word not in ("class", "omega")]
        digits = [_CODE.fullmatch(_WORDS.get(word, word)) for word in words]
        codes = np.array([int(match[1]) for match in digits if match])
        if not 0 < len(codes) == len(words):
            return None
        # Bare ones alone fit both ways of counting; 0 and 1 is the one that the lab sets.
        flags = positive is not None and not self.from_one and set(map(_folded, cells)) == {"1"}
        if codes.min() > 0 and "true" not in words and not flags:
            codes = codes - 1
        elif len(actions) == 2 and positive == actions[0]:
            codes = 1 - codes  # 1 marks the positive class.
        return codes if 0 <= codes.min() <= codes.max() < len(actions) else None
