"""What a study asks of a student."""

from collections.abc import Sequence
from dataclasses import dataclass

from minrisk.grading.headings import Objective, Topic
from minrisk.grading.readings import Reading, row_count
from minrisk.io.study_file import QuestionName
from minrisk.messages import InputError, listed
from minrisk.study.problem import Problem

SUBJECTS: dict[QuestionName, tuple[Topic, Objective | None]] = {
    "posteriors": ("posteriors", None),
    "error-decisions": ("decisions", "error"),
    "error-boundaries": ("boundaries", "error"),
    "error-rate": ("error_rate", "error"),
    "conditional-risks": ("risks", "risk"),
    "risk-decisions": ("decisions", "risk"),
    "risk-boundaries": ("boundaries", "risk"),
    "bayes-risk": ("bayes_risk", "risk"),
    "direction": ("direction", None),
    "threshold": ("boundaries", None),
}


@dataclass(frozen=True, eq=False)
class Question:
    """A question on the main priors and loss of a `part`."""

    part: Problem
    name: QuestionName

    @property
    def rule(self) -> Objective | None:
        return SUBJECTS[self.name][1]

    def takes(self, reading: Reading | None) -> bool:
        """Whether an answer that is read so is an answer to this question."""
        return (
            reading is not None
            and reading.part is self.part
            and (reading.topic, reading.rule) == SUBJECTS[self.name]
            and max(reading.priors_number, reading.loss_number) == 1
        )


def questions_of(parts: Sequence[Problem]) -> list[Question]:
    """The questions that the parts name, or else the usual ones."""
    return [Question(part, name) for part in parts for name in dict.fromkeys(_names(part))]


def _names(part: Problem) -> Sequence[QuestionName]:
    if part.limits:
        raise InputError(
            "Part {title!r} has a capacity, and answers under one cannot be checked.",
            "Remove it from the study, or choose another `part`.",
            title=part.title,
        )
    possible = [name for name, subject in SUBJECTS.items() if _can_ask(part, *subject)]
    if part.questions is None:
        usual = ["error-decisions", "risk-decisions"]
        if part.only_fisher:
            usual.append("direction")
        elif not row_count(part):
            usual += ["risk-boundaries" if part.losses else "error-boundaries"]
        return [name for name in possible if name in usual]
    if impossible := [name for name in part.questions if name not in possible]:
        raise InputError(
            "Part {title!r} has no answer to the question {names}.",
            "Add the rows or the loss that it needs, or choose from {possible}.",
            title=part.title,
            names=listed(impossible),
            possible=listed(possible, len(SUBJECTS)),
        )
    return part.questions


def _can_ask(part: Problem, topic: Topic, rule: Objective | None) -> bool:
    measured = part.model.source.measured
    on_a_line = measured and len(part.model.features) == 1 and not part.only_fisher
    if rule == "risk" and not part.losses:
        return False
    if topic in ("decisions", "posteriors", "risks"):
        return row_count(part) > 0
    if rule:
        return on_a_line if topic == "boundaries" else measured
    return not on_a_line and bool(part.fisher) and len(part.model.classes) == 2
