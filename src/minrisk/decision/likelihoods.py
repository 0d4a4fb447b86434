"""Bayes' rule when p(x | class) is given as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.rule import Rule
from minrisk.decision.source import Source
from minrisk.inputs.labels import Label, Priors, plain, prior_array
from minrisk.inputs.matrix import Schema
from minrisk.inputs.values import finite_array
from minrisk.messages import InputError
from minrisk.numerics import Array


@dataclass(frozen=True)
class GivenLikelihoods(Source):
    """Rows that hold p(x | class) itself, in one column for each class."""

    size: int
    measured = False

    def exact(self, block: Array) -> Array:
        return np.log(block.T)


class Likelihoods:
    """Observations known only by their likelihoods, as when they are read off a curve.

    Parameters
    ----------
    likelihoods : mapping of label to number or (n,) array
        p(x | class) for one observation or several.
    priors : mapping of label to probability, optional
        Equal if left out.

    Examples
    --------
    >>> cell = Likelihoods({"normal": 0.2, "abnormal": 0.4}, {"normal": 0.9, "abnormal": 0.1})
    >>> cell.posterior().round(3)
    array([[0.818, 0.182]])
    """

    def __init__(self, likelihoods: Mapping[Label, Any], priors: Priors = None) -> None:
        if not isinstance(likelihoods, Mapping) or len(likelihoods) < 2:
            raise InputError(
                "`likelihoods` must name two classes or more.", "Give each class its p(x | class)."
            )
        self.classes = tuple(map(plain, likelihoods))
        self.priors = prior_array(priors, self.classes)
        self.values = finite_array([np.ravel(v) for v in likelihoods.values()], "likelihoods").T
        if (self.values < 0).any():
            raise InputError("A likelihood is negative.", "Give p(x | class), not its logarithm.")
        for row in np.flatnonzero(~(self.values[:, self.priors > 0] > 0).any(axis=1))[:1]:
            raise InputError(
                "Observation {row} is impossible in every class.", "Check it.", row=row + 1
            )
        schema = Schema(len(self.classes))
        self.model = BayesModel.of(
            GivenLikelihoods(schema.size), schema, Policy(self.classes, self.priors)
        )

    @documented("(n, K) array")
    def posterior(self) -> Array:
        """P(class | x), as (n, K)."""
        return self.model.posterior(self.values)

    @documented("(n, A) array")
    def risk(self, loss: Loss | None = None) -> Array:
        """The conditional risk of each action, as (n, A)."""
        return self.model.risk(self.values, loss)

    @documented("(n,) array of actions")
    def decide(self, loss: Loss | None = None) -> Array:
        """The action of least risk, or with no loss the most probable class."""
        return self.model.decide(self.values, loss)

    @documented("Rule")
    def rule(self, loss: Loss | None = None) -> Rule:
        """The decision rule written out, with its likelihood-ratio threshold."""
        return self.model.rule(loss)
