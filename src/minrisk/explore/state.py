"""All of a visitor's work, as one immutable value. A change gives a new one, or raises."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from minrisk import lab
from minrisk.decision.model import BayesModel
from minrisk.explore.given import FITTING_KEYS, Given
from minrisk.explore.live import Frame, Live
from minrisk.explore.naming import controls_in
from minrisk.explore.stakes import Stakes
from minrisk.inputs.labels import texts
from minrisk.language import tr
from minrisk.messages import InputError, Message
from minrisk.study.problem import Problem

MAX_CLASSES = 12
# Up to this many values, any model is fitted in a second or two.
_SMALL_DATA = 1_000


@dataclass(frozen=True)
class Pending:
    """Files that cannot be used until a `question` is settled, or another class's file comes."""

    given: Given
    question: Message


@dataclass(frozen=True)
class State:
    """What was `given` and last fitted, and its `stakes`.

    `earlier` holds the stakes of every set of classes that data has had, so that they come back.
    `asked` is the row, among those that are drawn, whose reasons are shown. While a slow fit of
    `awaited` is under way, `given` is another model of the same rows.
    """

    given: Given
    live: Live
    stakes: Stakes
    earlier: Mapping[tuple[str, ...], Stakes] = field(default_factory=dict)
    pending: Pending | None = None
    asked: int | None = None
    awaited: Given | None = None

    @classmethod
    def of(cls, given: Given) -> Self:
        """Fit what is given, and start from its own costs."""
        problem = given.problem()
        if len(problem.model.classes) > MAX_CLASSES:
            raise InputError(
                "There are {count} classes, and the page shows {limit} at most.",
                "Check `label`, or use the command line.",
                count=len(problem.model.classes),
                limit=MAX_CLASSES,
            )
        policy = problem.model.policy(problem.loss)
        stakes = Stakes.of(policy, problem.named_positive, stated=problem.sample is None)
        return cls(given, Live(problem, given.queries(problem)), stakes)

    @classmethod
    def begun(cls, given: Given) -> Self:
        """Fit what is given; or if that may take long, a quick model until it is `completed`."""
        state = cls.of(given.quick())
        return replace(state, awaited=given) if state._is_large else cls.of(given)

    @property
    def _is_large(self) -> bool:
        return len(self.problem.sample or ()) * self.problem.model.schema.size > _SMALL_DATA

    def completed(self, fitted: "State") -> Self:
        """Take the model that is awaited, and keep the stakes that were set meanwhile."""
        if fitted.given is not self.awaited:
            return self
        return replace(self, given=fitted.given, live=fitted.live, awaited=None)

    @classmethod
    def lab(cls) -> Self:
        """The cell lab, with its priors and losses."""
        stakes = Stakes.of(lab.cell_model().policy(lab.cell_loss()), stated=True)
        return replace(cls.of(Given.lab()), stakes=stakes)

    @property
    def problem(self) -> Problem:
        """The problem as it was fitted."""
        return self.live.problem

    @property
    def names(self) -> tuple[str, ...]:
        """The classes as they are shown."""
        return tuple(texts(self.problem.model.classes))

    @property
    def priors(self) -> tuple[float, ...]:
        """The priors that were set, or else the shares of the rows."""
        return self.stakes.priors or tuple(self.problem.model.priors.tolist())

    @property
    def model(self) -> BayesModel:
        """The model under the visitor's priors and loss."""
        stakes, model = self.stakes, self.problem.model
        loss = stakes.loss(model.classes)
        return model.with_priors(stakes.named_priors(model.classes)).with_loss(loss)

    @cached_property
    def frame(self) -> Frame:
        """What to draw."""
        stakes, classes = self.stakes, self.problem.model.classes
        loss = stakes.loss(classes, tr("reject"))
        return self.live.frame(stakes.named_priors(classes), loss, stakes.positive, self.asked)

    def translated(self) -> Self:
        """The same work in the current language."""
        if not self.given.is_lab:
            return replace(self)
        known, fresh = self.given.keys, Given.lab()
        pairs = zip(fresh.keys.gaussians or (), (known.gaussians or {}).values(), strict=True)
        return self.with_known(title=fresh.keys.title, gaussians=dict(pairs))

    def with_stakes(self, **changes: Any) -> Self:
        """Change fields of the stakes."""
        return replace(self, stakes=replace(self.stakes, **changes))

    def with_prior(self, k: int, value: float) -> Self:
        """Set one prior; the others keep their proportions."""
        others = [p * (j != k) for j, p in enumerate(self.priors)]
        others = others if any(others) else [float(j != k) for j in range(len(others))]
        scale = (1 - value) / sum(others)
        return self.with_stakes(
            priors=tuple(value if j == k else scale * p for j, p in enumerate(others))
        )

    def with_known(self, **keys: Any) -> Self:
        """Change the given densities, or the rows to decide."""
        changed = self.of(self.given.with_keys(**keys))
        return replace(self, given=changed.given, live=changed.live, asked=None)

    def at_corner(self, corner: int) -> Self:
        """Set the cost of a miss so that the rule sits on this corner of the ROC curve."""
        if self.stakes.rejecting:
            raise InputError(
                "A point of this curve is a rule that never rejects.",
                "Turn reject off to pick one.",
            )
        return replace(self, stakes=self.stakes.with_log_cost_ratio(self._cost_ratios[corner]))

    def stepped(self, way: int) -> Self:
        """Go to the next corner with fewer misses, or for a `way` of -1 with fewer false alarms."""
        miss, false_alarm = (math.log(max(regret, 1e-300)) for regret in self.stakes.regrets)
        ahead = [way * (ratio - miss + false_alarm) for ratio in self._cost_ratios]
        if beyond := [(step, corner) for corner, step in enumerate(ahead) if step > 1e-4]:
            return self.at_corner(min(beyond)[1])
        raise InputError("The curve has no further point that way.", "Type a cost instead.")

    @property
    def _cost_ratios(self) -> list[float]:
        """The ln(miss / false alarm) that chooses each corner."""
        k, logs = self.stakes.positive, self.frame.policy.log_priors[:, 0]
        assert k is not None
        return list((logs[1 - k] - logs[k] - self.live.curve(k).corners[:, 2]).clip(-600, 600))

    @property
    def draft(self) -> Given:
        """The files and choices that the visitor is working on."""
        return self.pending.given if self.pending else self.awaited or self.given

    def switched(self, other: Self) -> Self:
        """Go to `other` work. Data gets back the stakes that its classes had before."""
        earlier = {**self.earlier, **({self.names: self.stakes} if self.problem.sample else {})}
        stakes = earlier.get(other.names, other.stakes) if other.problem.sample else other.stakes
        return replace(other, stakes=stakes, earlier=earlier)

    def trying(self, *candidates: Given) -> Self:
        """Fit the first that can be fitted. Failing that, the last waits if it may be mended."""
        for given in candidates:
            try:
                return self.switched(self.begun(given))
            except InputError as error:
                failure = error
        # No encoding makes text of a picture.
        binary = any(b"\0" in content for content in given.data.values())
        if given.columns or controls_in(failure.message) - ({"encoding"} if binary else set()):
            return replace(self, pending=Pending(given, failure.message))
        raise failure

    def choosing(self, key: str, value: Any) -> Self:
        """Read or fit the same files with another value of one key."""
        given = self.draft.with_choice(key, value)
        if key in FITTING_KEYS and self._is_large and not self.pending:
            return replace(self, awaited=given)
        return self.trying(given)

    def with_dropped(self, files: Mapping[str, bytes]) -> Self:
        """Files with labels replace the last ones; those of one class join others of their kind."""
        old, new = self.draft, Given.of_data(files)
        for key in FITTING_KEYS if old.data else ():
            new = new.with_choice(key, old.choice(key))
        if not old.columns or old.with_data(files).columns != old.columns:
            return self.trying(new)
        training = self.problem.model.training
        joins = self.pending or not (training and training.label)
        joined = [old.with_data(old.data | dict(files))] if joins else []
        return self.trying(old.with_data(files), *joined)

    def without(self, name: str) -> Self:
        """Remove one file. After the last, the work before it is back, or else the lab."""
        if rest := {other: file for other, file in self.draft.data.items() if other != name}:
            return self.trying(self.draft.with_data(rest))
        if self.pending and name not in self.given.data:
            return replace(self, pending=None)
        return self.switched(self.lab())
