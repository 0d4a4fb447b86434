"""A loss table bound to a model's classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.decision.loss import Loss, checked_loss, gains, least_risk
from minrisk.inputs.amounts import Amount
from minrisk.inputs.labels import Label, find, label_array, position
from minrisk.messages import InputError, listed, setting
from minrisk.numerics import Array
from minrisk.numerics.logs import first_best, softmax
from minrisk.storage import Storable


@dataclass(frozen=True)
class TunedCut(Storable, kind="cut"):
    """Decide `positive` where log p(x | positive) - log p(x | other) exceeds `log_ratio`."""

    positive: Label
    log_ratio: float

    def __post_init__(self) -> None:
        if math.isnan(self.log_ratio):
            raise InputError("The threshold is NaN.", "Give a number.")


class Policy:
    """Turns (K, m) log densities into actions, under priors and a loss.

    With no loss the actions are the classes and every error costs 1. With a tuned `cut`, that
    picks the class, and the loss only names and prices the action. `bias` is what deciding adds
    to the log densities: the log priors, or the cut.
    """

    def __init__(
        self,
        classes: tuple[Label, ...],
        priors: Array,
        loss: Loss | None = None,
        cut: TunedCut | None = None,
    ) -> None:
        self.classes, self.priors, self.loss, self.cut = classes, priors, loss, cut
        self.actions = classes if loss is None else checked_loss(loss).actions
        self.names = label_array(self.actions)
        with np.errstate(divide="ignore"):
            self.bias = self.log_priors = np.log(priors)[:, None]
        self.by_row = loss is not None and loss.by_row
        if loss is not None:
            loss.cells(classes) if self.by_row else loss.matrix(classes)  # A typo is refused now.
        if cut is not None:
            # The shift goes to whichever side keeps an infinite threshold at -inf.
            k = classes.index(cut.positive)
            self.bias = np.zeros((2, 1))
            self.bias[k if cut.log_ratio > 0 else 1 - k] = -abs(cut.log_ratio)

    @cached_property
    def plain(self) -> "Policy":
        """The minimum-error policy of the same priors."""
        return Policy(self.classes, self.priors)

    def untuned(self) -> "Policy":
        """This policy, for a job that ranks rows by risk and so would ignore a tuned cut."""
        if self.cut:
            raise InputError(
                "`capacity` ranks rows by their risk, but the model has a tuned threshold.",
                "Give other costs, or use a model from fit.",
            )
        return self

    @cached_property
    def suited(self) -> Array:
        """(K,): the action that names each class, or else the cheapest one for it."""
        if self.loss is None:
            return np.arange(len(self.classes))
        # A cost that is worth stating for each row is that of a wrong action.
        cheapest = np.nan_to_num(self.fixed_costs, nan=np.inf).argmin(axis=0)
        return np.where(self.right.any(axis=1), self.right.argmax(axis=1), cheapest)

    def positive(self, named: Label = None) -> int | None:
        """Which of two classes can be missed: the one named, the loss's, the cut's or the rarer."""
        stated = (named, self.loss and self.loss.positive, self.cut and self.cut.positive)
        for label in stated:
            if label is not None:
                return positive_index(self.classes, label)
        return self.rarest if len(self.classes) == 2 else None

    @property
    def rarest(self) -> int:
        """The class of least prior; the last of equals."""
        return len(self.priors) - 1 - int(self.priors[::-1].argmin())

    def class_risks(self, rates: Array) -> Array:
        """(K,): the mean cost in each class, given P(action | class) as (K, A)."""
        return (rates * self.costs.T).sum(axis=1)

    @cached_property
    def costs(self) -> Array:
        """The loss table as (actions, classes)."""
        if self.loss is None:
            return 1 - np.eye(len(self.classes))
        return self.loss.matrix(self.classes)

    @cached_property
    def gains(self) -> Array:
        """What each action falls short of the best one, for each truth."""
        return gains(self.costs)

    @property
    def fixed_costs(self) -> Array:
        """`costs`, with NaN for those that differ by row."""
        if not (self.loss and self.by_row):
            return self.costs
        rows = self.loss.cells(self.classes)
        return np.array([[np.nan if isinstance(c, Amount) else c for c in row] for row in rows])

    @cached_property
    def right(self) -> Array:
        """(K, A): 1 where the action names the true class."""
        named = [find(action, self.classes) for action in self.actions]
        places = np.array([-1 if k is None else k for k in named])
        return (places == np.arange(len(self.classes))[:, None]).astype(np.int8)

    @cached_property
    def wrong(self) -> Array:
        """(K, A): 1 where the action names another class."""
        return self.right.any(axis=0) - self.right

    def choose(self, log_densities: Array) -> Array:
        """The index of the action for each column."""
        return self.choose_joint(log_densities + self.bias)

    def choose_joint(self, biased: Array) -> Array:
        """`choose`, for scores that already hold `bias`. They are overwritten."""
        if self.loss is None:
            return first_best(biased)
        if self.cut is not None:
            return self.suited[first_best(biased)]
        return least_risk(self.gains, softmax(biased))

    def risks(self, log_joint: Array, out: Array) -> None:
        """Put the (A, m) conditional risks into `out`. `log_joint` is overwritten."""
        out[:] = self.costs @ softmax(log_joint)

    def ladder(self) -> tuple[list[int], list[float]]:
        """Two classes: the actions in use as log p(x|ω1)/p(x|ω2) rises, and the steps between."""
        first, second = self.costs.T
        shift = float(self.bias[1, 0] - self.bias[0, 0])
        if self.cut is not None:
            return self.suited[::-1].tolist(), [shift]
        rungs, steps = [int(np.lexsort((first, second))[0])], []
        # Walk the lower envelope of the actions' risks, from certain ω2 to certain ω1.
        while len(better := np.flatnonzero(first < first[rungs[-1]])):
            odds = (second[better] - second[rungs[-1]]) / (first[rungs[-1]] - first[better])
            best = np.lexsort((first[better], odds))[0]
            rungs.append(int(better[best]))
            steps.append(math.log(odds[best]) + shift)
        return rungs, steps


def positive_index(classes: Sequence[Label], positive: Label, what: str = "positive") -> int:
    """The index of the positive class, for a job or a setting `what` that needs two classes."""
    if len(classes) != 2:
        raise InputError(
            "{what} needs two classes, but there are {classes}.",
            "Leave it out, or merge the classes into two.",
            what=setting(what),
            classes=listed(classes),
        )
    return position(positive, classes, "positive")
