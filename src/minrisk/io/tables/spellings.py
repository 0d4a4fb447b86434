"""Many spellings of a label or category, read as one value."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Literal

import numpy as np
import polars as pl

from minrisk.inputs.labels import MAX_CLASSES, Label, label_text, sorted_labels
from minrisk.io.tables import cells
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.numerics import Array

LetterCase = Literal["fold", "keep"]
_SHORT_WORDS = ("no", "ok")


def _value(text: str) -> str | int | float:
    """1, 1.0 and 1.0000e+00 are one label."""
    text = " ".join(text.split())
    if not cells.is_number(text, commas=False) or text.endswith(("%", "f", "F", "y", "Y")):
        return text
    digits = cells.plain_text(text)
    number = int(digits) if digits.isdecimal() else float(digits)
    return int(number) if number % 1 == 0 else number


def key_of(label: Label, case: LetterCase | None = None) -> Label:
    """What equal labels have in common. Short codes keep their case unless it is folded."""
    value = _value(label_text(label))
    if not isinstance(value, str):
        return value
    # Two Chinese characters are a word already, and have no case to confuse.
    word = sum(map(str.isalpha, value)) >= 3 or value.casefold() in _SHORT_WORDS
    value = cells.plain_text(value).removesuffix("." * word)
    return value.casefold() if case == "fold" or (word and case is None) else value


class Spellings:
    """Gives each value a code as batches arrive, and names the codes at the end."""

    def __init__(
        self,
        column: str | None,
        source: str,
        case: LetterCase | None,
        renames: Mapping[str, str] | None = None,
        missing: Sequence[str] = (),
    ) -> None:
        self.column, self.source, self.case = column, source, case
        self.renames, self.missing = renames or {}, missing
        self.loose = {key_of(old, case): old for old in self.renames}
        self.renamed: set[str] = set()
        # Each number's spellings, and the words that were taken for gaps.
        self.figures: dict[Label, set[str]] = {}
        self.gap_words: set[str] = set()
        self.codes: dict[Label, int] = {}
        self.seen: list[Counter[Label]] = []

    @property
    def place(self) -> Message:
        """Where the values stand; with no column, they are the names of files."""
        if self.column is None:
            return Message("The list of files")
        return Message("Column {name!r} of {source}", name=self.column, source=self.source)

    def encode(self, column: pl.Series) -> Array:
        """Each cell's code; -1 for a gap."""
        if not cells.is_plain(column):
            raise InputError(
                "{place} holds lists or records, not values.", "Leave it out.", place=self.place
            )
        tally = column.alias("value").value_counts().sort("value")
        if tally.height > 2 * MAX_CLASSES:
            raise self.unlike_labels(tally["value"].head(3).to_list(), tally.height)
        texts = cells.words(tally["value"], self.missing)
        if column.dtype == pl.String:
            gaps = tally["value"].filter(texts.is_null()).str.strip_chars()
            self.gap_words.update(filter(str.isalpha, gaps.drop_nulls()))
            for text in texts.drop_nulls():
                if not isinstance(value := _value(self._renamed(text)), str):
                    self.figures.setdefault(value, set()).add(self._renamed(text))
        codes = [
            -1 if text is None else self.add(text, n)
            for text, n in zip(texts, tally["count"], strict=True)
        ]
        return (
            column.alias("")
            .replace_strict(tally["value"], codes, default=-1, return_dtype=pl.Int32)
            .to_numpy()
        )

    def add(self, text: str, count: int) -> int:
        """The code of one spelling that occurs `count` times."""
        text = self._renamed(text)
        return self._count(key_of(text, self.case), Counter({_value(text): count}))

    def _renamed(self, text: str) -> str:
        key = key_of(text, self.case)
        # 1.1 and 1.10 can be told apart only by their exact spelling.
        old = text if text in self.renames or isinstance(key, float) else self.loose.get(key)
        if old is None or old not in self.renames:
            return text
        self.renamed.add(old)
        return self.renames[old]

    def refuse_idle_renames(self) -> None:
        """Stop at a key of `map` that matches nothing, while a label is left that it could mean."""
        targets = {key_of(new, self.case) for new in self.renames.values()}
        idle = [old for old in self.renames if old not in self.renamed]
        if idle and not targets.issuperset(self.codes):
            raise InputError(
                "{place} has no label {idle}, which `map` names.",
                "Its labels are {labels}.",
                place=self.place,
                idle=listed(idle),
                labels=listed(self.names()),
                hint=suggestion(idle[0], self.names()),
            )

    def absorb(self, other: "Spellings") -> list[int]:
        """Count what `other` has seen; return its codes as this one's."""
        self.renamed |= other.renamed
        self.gap_words |= other.gap_words
        for value, written in other.figures.items():
            self.figures.setdefault(value, set()).update(written)
        return [self._count(key, seen) for key, seen in zip(other.codes, other.seen, strict=True)]

    def _count(self, key: Label, spellings: Counter[Label]) -> int:
        code = self.codes.setdefault(key, len(self.codes))
        if code == len(self.seen):
            self.seen.append(Counter())
        self.seen[code].update(spellings)
        if len(self.seen) > MAX_CLASSES:
            raise self.unlike_labels(list(self.codes)[:3], len(self.seen))
        return code

    def unlike_labels(self, examples: list[Label], count: int) -> InputError:
        """The error for a column of measurements or names."""
        return InputError(
            "{place} has {count:,} different values ({examples}, ...), so it looks continuous "
            "or like names, not like classes (at most {limit:,}).",
            "Name the class column with `label`, and leave others out with `ignore`.",
            place=self.place,
            count=count,
            examples=listed(examples),
            limit=MAX_CLASSES,
        )

    @property
    def counts(self) -> Array:
        """The rows of each code."""
        return np.array([spellings.total() for spellings in self.seen])

    def names(self) -> list[Label]:
        """Each word's commonest spelling, and a short code's capital one."""
        names = [
            min(seen, key=lambda s: (len(str(s)) > 2 and -seen[s], str(s))) for seen in self.seen
        ]
        return list(map(str, names)) if any(isinstance(n, str) for n in names) else names

    def settled(self) -> tuple[tuple[Label, ...], Array]:
        """The sorted values, and each code's place among them."""
        names = self.names()
        values = sorted_labels(names)
        place = {value: k for k, value in enumerate(values)}
        return values, np.array([place[name] for name in names], dtype=np.intp)

    def refuse_ambiguous_case(self) -> None:
        """Stop at short codes such as F and f, which may or may not be one class."""
        alike: dict[Label, list[str]] = {}
        for name, count in zip(self.names(), self.counts, strict=True):
            alike.setdefault(key_of(name, "fold"), []).append(
                Message("{name!r} ({count} rows)", name=name, count=count)
            )
        if self.case is None and (groups := [g for g in alike.values() if len(g) > 1]):
            sets = [
                reduce(lambda a, b: Message("{a} and {b}", a=a, b=b), sorted(g)) for g in groups[:5]
            ]
            raise InputError(
                "{place} has labels that differ only in letter case: {labels}.",
                "Pass `case=fold` if they are one class, or `case=keep` if they are not.",
                place=self.place,
                labels=reduce(lambda a, b: Message("{a}; {b}", a=a, b=b), sets),
            )

    def notices(self) -> list[Message]:
        """Say which spellings were merged, and which words were taken for gaps."""
        merged = [*zip(self.names(), self.seen, strict=True), *self.figures.items()]
        notes = [
            Message(
                "Read {spellings} as {name}.", spellings=listed(sorted(map(str, s))), name=repr(n)
            )
            for n, s in merged
            if len(s) > 1
        ]
        gaps = Message(
            "{place}: read {words} as missing.",
            "If that is a value, give `missing` an empty text.",
            place=self.place,
            words=listed(sorted(self.gap_words)),
        )
        return notes[:5] + [gaps] * bool(self.gap_words and not self.missing)


def matcher(known: tuple[Label, ...], case: LetterCase | None) -> Mapping[Label, int]:
    """Look up a model's classes or categories by `key_of`; exact spellings win."""
    loose = {key_of(label, case): k for k, label in enumerate(known)}
    return loose | {key_of(label, "keep"): k for k, label in enumerate(known)}
