"""A student's answer, as numbers that remember how many digits were given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np

from minrisk.inputs.labels import Label, label_text
from minrisk.numerics import Array

Topic = Literal["decisions", "posteriors", "boundaries", "direction"]
Objective = Literal["error", "risk"]
"""What a decision rule minimises."""

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?%?|nan|[-+]?inf", re.IGNORECASE)
_CODE = re.compile(r"(?:w|ω|omega|class|类别?|第)?[_ ]?(\d{1,9})(?:\.0*)?(?:e\+00)?类?")
# The lab's classes go by two names, whichever language the study is in.
_SYNONYMS = {"正常": "normal", "异常": "abnormal", "正常细胞": "normal", "异常细胞": "abnormal"}
_WORDS = {"false": "0", "true": "1", "第一类": "1", "第二类": "2", "第三类": "3"}


def _folded(label: Label) -> str:
    text = re.sub(r"(?<=\d)\.0*$", "", label_text(label).casefold())
    return _SYNONYMS.get(text, text)


@dataclass(frozen=True)
class Answer:
    """The `cells` of an answer. `topic` is None if its shape has to tell.

    The `heading` that it stood under may name a class or a rule. `exact` takes 1 as 1.000...
    """

    name: str
    cells: tuple[str, ...]
    topic: Topic | None = None
    heading: str = ""
    exact: bool = False

    @property
    def rule(self) -> Objective | None:
        """The rule that the heading names."""
        if re.search("risk|风险", self.heading, re.I):
            return "risk"
        return "error" if re.search("error|错误率", self.heading, re.I) else None

    def named_class(self, classes: Sequence[Label]) -> int | None:
        """The position of the one class that the heading names."""
        words = set(map(_folded, re.findall(r"[^\W_]+", self.heading)))
        words.add(_folded(self.heading.partition("_")[2]))
        named = [k for k, label in enumerate(classes) if _folded(label) in words]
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
        if codes.min() > 0 and "true" not in words:
            codes = codes - 1
        elif len(actions) == 2 and positive == actions[0]:
            codes = 1 - codes  # 1 marks the positive class.
        return codes if 0 <= codes.min() <= codes.max() < len(actions) else None
