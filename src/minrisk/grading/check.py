"""Check a student's answer against a study, and name the mistake behind a wrong one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from minrisk.decision.formula import numeral
from minrisk.grading.answers import Answer, Objective, Topic
from minrisk.grading.mistakes import Attempt, describe, mistaken
from minrisk.inputs.labels import Label, label_text
from minrisk.language import Language, tr
from minrisk.messages import InputError, listed
from minrisk.methods.fisher import Fisher
from minrisk.numerics import Array
from minrisk.results import hidden
from minrisk.study.problem import Problem

Grade = Literal["right", "minimum_error_only", "too_few_digits", "wrong", "unreadable"]


class Difference(NamedTuple):
    """A wrong value `at` a position from 1; at None, the count of values is wrong."""

    at: int | None
    given: str
    expected: str


@dataclass(frozen=True)
class Verdict:
    """What one answer was checked as, and how it fared. Each of `mistakes` explains it alone."""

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

    @classmethod
    def unreadable(cls, name: str) -> "Verdict":
        """The verdict on an answer that cannot be read."""
        return cls(name, "unreadable", False, None, None, None, None, None)


@dataclass(frozen=True)
class Marks:
    """A verdict on each of the `answers`. `of_class` says that several files were marked."""

    answers: Sequence[Verdict]
    language: Language = hidden("en")
    of_class: bool = hidden(False)


Differences = list[Difference]


@dataclass(frozen=True)
class _Question:
    """One thing that an answer could be an answer to."""

    part: Problem
    topic: Topic
    differences: Differences
    diagnose: Callable[[int], list[tuple[str, ...]]]
    rule: Objective | None = None
    priors_number: int = 1
    loss_number: int = 0

    def distance(self) -> tuple[bool, int]:
        # A wrong count of values is a worse fit than any wrong values.
        return any(d.at is None for d in self.differences), len(self.differences)


def judge(parts: Sequence[Problem], answer: Answer, rule: Objective | None = None) -> Verdict:
    """Say whether `answer` is right. Without a `rule` or a heading that names one, either is."""
    rule = rule or answer.rule
    questions = _questions(parts, answer, rule)
    best = min(questions, key=_Question.distance)
    verdict: Grade = "wrong" if best.differences else "right"
    mistakes: list[tuple[str, ...]] = []
    if answer.coarse and best.topic != "decisions":
        # Few digits are enough only if there are no more, as in a textbook's w = (1, 1).
        exact = min(_questions(parts, replace(answer, exact=True), rule), key=_Question.distance)
        if not exact.differences:
            best = exact
        elif not best.differences:
            verdict = "too_few_digits"
    elif best.differences:
        explained = ((q, q.diagnose(count)) for count in (1, 2) for q in questions)
        best, mistakes = next((pair for pair in explained if pair[1]), (best, []))
    if verdict == "right" and best.rule == "error" and rule is None and best.part.losses:
        verdict = "minimum_error_only"
    right = verdict in ("right", "minimum_error_only")
    asked = best.part.title, best.topic, best.rule, best.priors_number, best.loss_number
    diagnosis = [tr(", and ").join(map(describe, names)) for names in mistakes]
    return Verdict(answer.name, verdict, right, *asked, best.differences, mistakes, diagnosis)


def _questions(parts: Sequence[Problem], answer: Answer, rule: Objective | None) -> list[_Question]:
    if not answer.cells:
        raise InputError(
            "{name} has no values to check.", "Give what your program printed.", name=answer.name
        )
    questions = [
        question
        for part in parts
        for topic in ([answer.topic] if answer.topic else _TOPICS)
        for question in _TOPICS[topic](part, answer, rule)
    ]
    if not questions:
        raise InputError(
            "{name} has {count} value(s) ({cells}), which fit nothing that this study asks "
            "for; it has {rows} rows to decide.",
            "Give one decision (a class's name or code) or posterior per row, the boundaries "
            "of one feature, or one number per feature for Fisher's direction.",
            name=answer.name,
            count=len(answer.cells),
            cells=listed(answer.cells, 4),
            rows=" / ".join(str(n) for n in map(_row_count, parts) if n) or 0,
        )
    return questions


def _under_each_rule(
    part: Problem,
    topic: Topic,
    rule: Objective | None,
    compare: Callable[[Attempt], Differences | None],
) -> Iterator[_Question]:
    # Losses count from 1, and 0 is minimum error. The likeliest question comes first.
    numbers = [] if rule == "error" or topic == "posteriors" else [*range(1, len(part.losses) + 1)]
    if rule != "risk" or not numbers:
        numbers.insert(1, 0)
    for (i, priors), number in product(enumerate(part.priors), numbers):
        model = part.model.with_priors(priors) if i else part.model
        right = Attempt(part, model, part.losses[number - 1] if number else None)

        def diagnose(count: int, right: Attempt = right) -> list[tuple[str, ...]]:
            return [a.mistakes for a in mistaken(right, count) if compare(a) == []]

        if (differences := compare(right)) is not None:
            name: Objective | None = (
                None if topic == "posteriors" else "risk" if number else "error"
            )
            yield _Question(part, topic, differences, diagnose, name, i + 1, number)


def _numbered(part: Problem, actions: Sequence[Label]) -> list[Label]:
    """The actions in the order that codes count them, which is the same under every rule."""
    classes, positive = part.model.classes, part.positive
    if part.sample and not all(label_text(label).isdecimal() for label in classes):
        # Sorted order means nothing to a student, whose ω2 is the class that can be missed.
        classes = tuple(sorted(classes, key=lambda label: label == positive))
    return [c for c in classes if c in actions] + [a for a in actions if a not in classes]


def _row_count(part: Problem) -> int:
    return 0 if part.rows is None else len(part.rows)


def _decisions(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[_Question]:
    def compare(attempt: Attempt) -> Differences | None:
        actions = attempt.model.policy(attempt.loss).actions
        numbered = _numbered(part, actions)
        codes = answer.choices(numbered, part.positive, _row_count(part))
        if codes is None or len(codes) != _row_count(part):
            return None
        given, expected = np.array([actions.index(a) for a in numbered])[codes], attempt.decisions()
        return [
            Difference(int(i) + 1, label_text(actions[given[i]]), label_text(actions[expected[i]]))
            for i in np.flatnonzero((given != expected) & (expected >= 0))
        ]

    return _under_each_rule(part, "decisions", rule, compare)


def _off(
    answer: Answer, expected: Array, places: Array | None = None, floor: float = 0
) -> Differences:
    numbers = answer.numbers()
    assert numbers is not None
    values, slack = numbers
    agree = (np.abs(values - expected) <= slack + floor) | (np.isnan(values) & np.isnan(expected))
    places = np.arange(len(values)) if places is None else places
    return [
        Difference(int(places[i]) + 1, answer.cells[i], numeral(expected[i], 7))
        for i in np.flatnonzero(~agree)
    ]


def _posteriors(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[_Question]:
    n, K, numbers = _row_count(part), len(part.model.classes), answer.numbers()
    if numbers is None or len(answer.cells) not in (n, n * K):
        return iter(())
    # Unless they are said to be posteriors, only fractions can be.
    if not answer.topic and ((np.abs(numbers[0] - 0.5) > 0.5).any() or not (numbers[0] % 1).any()):
        return iter(())
    rows, named = np.arange(n), answer.named_class(part.model.classes)

    def compare(attempt: Attempt) -> Differences:
        P = attempt.posterior()
        if len(answer.cells) == n:
            layouts = [(P[:, k], rows) for k in (range(K) if named is None else [named])]
        else:
            layouts = [(P.ravel(), rows.repeat(K)), (P.T.ravel(), np.tile(rows, K))]
        # A posterior found as 1 - p has no digits below the rounding of 1.
        return min((_off(answer, *layout, floor=1e-14) for layout in layouts), key=len)

    return _under_each_rule(part, "posteriors", rule, compare)


def _boundaries(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[_Question]:
    if (numbers := answer.numbers()) is None or not part.model.source.measured:
        return iter(())
    # Unless they are said to be boundaries, whole numbers are more likely codes.
    if not answer.topic and (len(answer.cells) > 4 or "." not in "".join(answer.cells)):
        return iter(())
    if part.only_fisher or len(part.model.features) != 1:
        return _fisher_threshold(part, answer, numbers[0])
    order = [i for i in numbers[0].argsort() if np.isfinite(numbers[0][i])]
    rising = replace(answer, cells=tuple(answer.cells[i] for i in order))

    def compare(attempt: Attempt) -> Differences:
        cuts = attempt.boundaries()
        cuts = attempt.reachable(cuts) if len(order) < len(cuts) else cuts
        if len(cuts) == len(order) > 0:
            return _off(rising, cuts)
        return [Difference(None, ", ".join(rising.cells), ", ".join(numeral(c, 7) for c in cuts))]

    return _under_each_rule(part, "boundaries", rule, compare)


def _fisher(part: Problem) -> Fisher | None:
    return part.discriminant() if len(part.model.classes) == 2 else None


def _fisher_threshold(part: Problem, answer: Answer, values: Array) -> Iterator[_Question]:
    """A threshold or offset, along the unit direction, w, or the pooled covariance's w."""
    if len(values) != 1 or not (result := _fisher(part)):
        return
    middle = result.with_threshold("midpoint").offset
    size = np.linalg.norm(result.w)
    scales = np.outer(
        [1, -1], [1, size, size * (result.counts.sum() - 2 * result.method.ddof)]
    ).ravel()

    def off(offset: float) -> Differences:
        return _off(answer, offset * scales[[np.abs(values - offset * scales).argmin()]])

    def diagnose(count: int) -> list[tuple[str, ...]]:
        wrong = {"prior_sign": 2 * middle - result.offset, "no_priors": middle}
        return [(name,) for name, offset in wrong.items() if not off(offset)]

    yield _Question(part, "boundaries", off(result.offset), diagnose)


def _direction(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[_Question]:
    numbers = answer.numbers()
    if (
        numbers is None
        or not np.isfinite(numbers[0]).all()
        or not (result := _fisher(part))
        or len(answer.cells) != len(result.features)
    ):
        return
    values, slack = numbers

    def off(direction: Array) -> Differences:
        # Each component allows a range of scales; the answer is right if they overlap.
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = np.sort([(values - slack) / direction, (values + slack) / direction], axis=0)
        low, high = np.nanmax(ends[0], initial=-np.inf), np.nanmin(ends[1], initial=np.inf)
        fitted = values @ direction / (direction @ direction)
        scale = (low + high) / 2 if low <= high and low * high > 0 else fitted
        return _off(answer, (scale if np.isfinite(scale) and scale else 1) * direction)

    def diagnose(count: int) -> list[tuple[str, ...]]:
        gap, moments = result.means[0] - result.means[1], result.statistics.moments
        wrong = {"no_within": gap, "not_inverted": result.within @ gap}
        if moments.kind == "full":
            summed = (moments.scatter / np.maximum(moments.count - 1, 1)[:, None, None]).sum(axis=0)
            wrong["covariance_sum"] = np.linalg.lstsq(summed, gap)[0]
        return [(name,) for name, direction in wrong.items() if not off(direction)]

    yield _Question(part, "direction", off(result.direction), diagnose)


_TOPICS: dict[Topic, Callable[[Problem, Answer, Objective | None], Iterator[_Question]]] = {
    "decisions": _decisions,
    "posteriors": _posteriors,
    "direction": _direction,
    "boundaries": _boundaries,
}
