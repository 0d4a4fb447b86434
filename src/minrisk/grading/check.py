"""Judge one answer against a study, and name the mistake behind a wrong one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from minrisk.grading.answers import Answer
from minrisk.grading.headings import Objective, Topic
from minrisk.grading.mistakes import describe
from minrisk.grading.readings import (
    BY_SHAPE,
    READERS,
    Difference,
    Reading,
    of_another_model,
    row_count,
)
from minrisk.language import tr
from minrisk.messages import InputError, listed
from minrisk.results import hidden
from minrisk.study.problem import Problem

Grade = Literal[
    "right", "minimum_error_only", "other_threshold", "too_few_digits", "wrong", "unreadable"
]


@dataclass(frozen=True)
class Verdict:
    """What one answer was checked as, and how it fared. Each of `mistakes` explains it alone.

    `threshold` names the rule that gives a threshold of Fisher's, if it is not the study's.
    """

    answer: str
    verdict: Grade
    right: bool
    part: str | None
    topic: Topic | None
    rule: Objective | None
    priors_number: int | None
    loss_number: int | None
    differences: Sequence[Difference] = ()
    mistakes: Sequence[tuple[str, ...]] = ()
    diagnosis: Sequence[str] = ()
    threshold: str | None = None
    heading: str | None = None
    reading: Reading | None = hidden()

    @classmethod
    def unreadable(cls, name: str) -> "Verdict":
        """The verdict on an answer that cannot be read."""
        return cls(name, "unreadable", False, None, None, None, None, None)


def judge(
    parts: Sequence[Problem],
    answer: Answer,
    rule: Objective | None = None,
    awaited: Callable[[Reading], bool] = lambda reading: False,
) -> Verdict:
    """Say whether `answer` is right. `rule` holds unless it names its own; with none, either does.

    An answer that fits several readings, or none, is taken for one that is `awaited`.
    """
    rule = answer.rule or rule
    readings = sorted(_readings(parts, answer, rule), key=lambda reading: not awaited(reading))
    if all(reading.differences for reading in readings):
        readings = list(filter(awaited, readings)) or readings
    best = min(readings, key=Reading.distance)
    verdict: Grade = "wrong" if best.differences else "right"
    mistakes: list[tuple[str, ...]] = []
    if answer.coarse and best.topic not in ("decisions", "counts"):
        # Few digits are enough only if there are no more, as in a textbook's w = (1, 1).
        exact = min(_readings(parts, replace(answer, exact=True), rule), key=Reading.distance)
        if not exact.differences:
            best, verdict = exact, "right"
        elif not best.differences:
            verdict = "too_few_digits"
    elif best.differences and (others := [r for r in readings if r.other_threshold]):
        best = others[0]
        verdict = "wrong" if "threshold" in (best.part.questions or ()) else "other_threshold"
    elif best.differences:
        explained = ((r, r.diagnose(count)) for count in (1, 2) for r in readings)
        best, mistakes = next((pair for pair in explained if pair[1]), (best, []))
        if best.topic == "decisions" and any(
            not r.differences for r in _readings(parts, replace(answer, from_one=True), rule)
        ):
            mistakes.insert(0, ("ones",))
    if verdict == "right" and best.rule == "error" and rule is None and best.part.losses:
        verdict = "minimum_error_only" if best.topic in BY_SHAPE else verdict
    right = verdict in ("right", "minimum_error_only", "other_threshold")
    asked = best.part.title, best.topic, best.rule, best.priors_number, best.loss_number
    diagnosis = [tr(", and ").join(map(describe, names)) for names in mistakes]
    found = best.differences, mistakes, diagnosis, best.other_threshold
    return Verdict(answer.name, verdict, right, *asked, *found, answer.heading or None, best)


def _readings(parts: Sequence[Problem], answer: Answer, rule: Objective | None) -> list[Reading]:
    if not answer.cells:
        raise InputError(
            "{name} has no values to check.", "Give what your program printed.", name=answer.name
        )
    parts = [part for part in parts if part.title == answer.part] or parts
    readings = [
        reading
        for part in parts
        if not of_another_model(part, answer)
        for topic in ([answer.topic] if answer.topic else BY_SHAPE)
        for reading in READERS[topic](part, answer, rule)
    ]
    if not readings:
        raise InputError(
            "{name} has {count} value(s) ({cells}), which fit nothing that this study asks "
            "for; it has {rows} rows to decide.",
            "Give one decision (a class's name or code) or posterior per row, the boundaries "
            "of one feature, or one number per feature for Fisher's direction.",
            name=answer.name,
            count=len(answer.cells),
            cells=listed(answer.cells, 4),
            rows=" / ".join(str(n) for n in map(row_count, parts) if n) or 0,
        )
    return readings
