"""Everything in a part that an answer could be an answer to, and how far it is from each."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from minrisk.decision.formula import numeral
from minrisk.grading.answers import Answer
from minrisk.grading.headings import Objective, Topic, basis_of
from minrisk.grading.mistakes import Attempt, mistaken
from minrisk.grading.rates import rates
from minrisk.inputs.labels import Label, label_text
from minrisk.methods.fisher import OFFSET_RULES, Fisher
from minrisk.numerics import Array
from minrisk.study.problem import Problem


class Difference(NamedTuple):
    """A wrong value `at` a position from 1; at None, the count of values is wrong."""

    at: int | None
    given: str
    expected: str


Differences = list[Difference]


@dataclass(frozen=True)
class Reading:
    """What an answer could mean. `other_threshold` is a rule of Fisher's that gives it."""

    part: Problem
    topic: Topic
    differences: Differences
    diagnose: Callable[[int], list[tuple[str, ...]]]
    rule: Objective | None = None
    priors_number: int = 1
    loss_number: int = 0
    other_threshold: str | None = None

    def distance(self) -> tuple[bool, int]:
        # A wrong count of values is a worse fit than any wrong values.
        return any(d.at is None for d in self.differences), len(self.differences)


def _under_each_rule(
    part: Problem,
    topic: Topic,
    rule: Objective | None,
    compare: Callable[[Attempt], Differences | None],
) -> Iterator[Reading]:
    # Losses count from 1, and 0 is minimum error. The likeliest question comes first.
    numbers = [] if rule == "error" or topic == "posteriors" else [*range(1, len(part.losses) + 1)]
    if rule != "risk" or not numbers:
        numbers.insert(0 if topic == "error_rate" else 1, 0)
    for (i, priors), number in product(enumerate(part.priors), numbers):
        model = part.model.with_priors(priors) if i else part.model
        right = Attempt(part, model, part.losses[number - 1] if number else None)

        def diagnose(count: int, right: Attempt = right) -> list[tuple[str, ...]]:
            slow = topic in ("error_rate", "bayes_risk") and len(part.model.features) > 1
            return [] if slow else [a.mistakes for a in mistaken(right, count) if compare(a) == []]

        if (differences := compare(right)) is not None:
            name: Objective | None = (
                None if topic == "posteriors" else "risk" if number else "error"
            )
            yield Reading(part, topic, differences, diagnose, name, i + 1, number)


def _numbered(part: Problem, actions: Sequence[Label]) -> list[Label]:
    """The actions in the order that codes count them, which is the same under every rule."""
    classes, positive = part.model.classes, part.positive
    if part.sample and not all(label_text(label).isdecimal() for label in classes):
        # Sorted order means nothing to a student, whose ω2 is the class that can be missed.
        classes = tuple(sorted(classes, key=lambda label: label == positive))
    return [c for c in classes if c in actions] + [a for a in actions if a not in classes]


def of_another_model(part: Problem, answer: Answer) -> bool:
    """Whether the heading names a compared density or subset, and not the part's main model."""
    words = set(re.findall(r"[a-z-]+", answer.heading.casefold()))
    others = set(part.model_names) - set(part.model_names[:1])
    features = set(part.model.features)
    subset = set() < set(re.findall(r"\w+", answer.heading)) & features < features
    if answer.topic in ("direction", "boundaries"):
        return False
    return bool(words & others) or (bool(part.subsets) and subset and not answer.cells[1:])


def row_count(part: Problem) -> int:
    return 0 if part.rows is None else len(part.rows)


def _decisions(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[Reading]:
    def compare(attempt: Attempt) -> Differences | None:
        actions = attempt.model.policy(attempt.loss).actions
        numbered = _numbered(part, actions)
        codes = answer.choices(numbered, part.positive, row_count(part))
        if codes is None or len(codes) != row_count(part):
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


def _per_row(
    part: Problem, answer: Answer, table: Array, labels: Sequence[Label]
) -> Differences | None:
    """Compare with an (n, labels) table: one of its columns, or all of it either way round."""
    (n, width), numbered = table.shape, _numbered(part, labels)
    rows, ordered = np.arange(n), table[:, [labels.index(label) for label in numbered]]
    if len(answer.cells) == n:
        named = answer.named(numbered)
        layouts = [(ordered[:, k], rows) for k in (range(width) if named is None else [named])]
    elif len(answer.cells) == table.size:
        layouts = [(t.ravel(), rows.repeat(width)) for t in (table, ordered)]
        layouts += [(t.T.ravel(), np.tile(rows, width)) for t in (table, ordered)]
    else:
        return None
    # A posterior found as 1 - p has no digits below the rounding of 1.
    return min((_off(answer, *layout, floor=1e-14) for layout in layouts), key=len)


def _posteriors(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[Reading]:
    if (numbers := answer.numbers()) is None or not row_count(part):
        return iter(())
    # Unless they are said to be posteriors, only fractions can be.
    if not answer.topic and ((np.abs(numbers[0] - 0.5) > 0.5).any() or not (numbers[0] % 1).any()):
        return iter(())

    def compare(attempt: Attempt) -> Differences | None:
        return _per_row(part, answer, attempt.posterior(), attempt.model.classes)

    return _under_each_rule(part, "posteriors", rule, compare)


def _risks(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[Reading]:
    if answer.numbers() is None or not row_count(part):
        return iter(())

    def compare(attempt: Attempt) -> Differences | None:
        model, loss = attempt.model, attempt.loss
        return _per_row(part, answer, model.risk(part.rows, loss), model.policy(loss).actions)

    return _under_each_rule(part, "risks", answer.rule or "risk", compare)


def _counts(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[Reading]:
    names = replace(answer, cells=answer.cells[::2])
    counts = replace(answer, cells=answer.cells[1::2])
    if not 0 < row_count(part) == sum(map(float, counts.cells)):
        return iter(())  # They count something else, such as the training rows.

    def compare(attempt: Attempt) -> Differences | None:
        actions = attempt.model.policy(attempt.loss).actions
        numbered = _numbered(part, actions)
        if (codes := names.choices(numbered, part.positive, len(names.cells))) is None:
            return None
        decided = attempt.decisions()
        return _off(counts, np.array([sum(decided == actions.index(numbered[k])) for k in codes]))

    return _under_each_rule(part, "counts", rule, compare)


def _rate(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[Reading]:
    if answer.topic is None or answer.numbers() is None or len(answer.cells) != 1:
        return iter(())
    priced = answer.topic == "bayes_risk"

    def compare(attempt: Attempt) -> Differences | None:
        first = None
        for value, tolerance in rates(attempt, priced, basis_of(answer.heading)):
            if not (differences := _off(answer, np.array([value]), floor=tolerance)):
                return []
            first = first or differences
        return first

    return _under_each_rule(
        part, answer.topic, answer.rule or ("risk" if priced else None), compare
    )


def _boundaries(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[Reading]:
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


def _fisher_threshold(part: Problem, answer: Answer, values: Array) -> Iterator[Reading]:
    """A threshold or offset, along the unit direction, w, or the pooled covariance's w."""
    if len(values) != 1 or not (result := _fisher(part)):
        return
    rules = [r for r in OFFSET_RULES if r != "gaussian" or result.statistics.moments.kind == "full"]
    offsets = {rule: result.with_threshold(rule).offset for rule in rules}
    size = np.linalg.norm(result.w)
    scales = np.outer(
        [1, -1], [1, size, size * (result.counts.sum() - 2 * result.method.ddof)]
    ).ravel()

    def off(offset: float) -> Differences:
        return _off(answer, offset * scales[[np.abs(values - offset * scales).argmin()]])

    def diagnose(count: int) -> list[tuple[str, ...]]:
        return [] if off(2 * offsets["midpoint"] - offsets["bayes"]) else [("prior_sign",)]

    differences = off(result.offset)
    other = next((rule for rule in rules if differences and not off(offsets[rule])), None)
    yield Reading(part, "boundaries", differences, diagnose, other_threshold=other)


def _direction(part: Problem, answer: Answer, rule: Objective | None) -> Iterator[Reading]:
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

    yield Reading(part, "direction", off(result.direction), diagnose)


READERS: dict[Topic, Callable[[Problem, Answer, Objective | None], Iterator[Reading]]] = {
    "decisions": _decisions,
    "posteriors": _posteriors,
    "direction": _direction,
    "boundaries": _boundaries,
    "risks": _risks,
    "counts": _counts,
    "error_rate": _rate,
    "bayes_risk": _rate,
}
BY_SHAPE: tuple[Topic, ...] = ("decisions", "posteriors", "direction", "boundaries")
"""What values without a heading may be."""
