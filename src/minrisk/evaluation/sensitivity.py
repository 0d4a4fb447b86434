"""How the rule and its risk move with a prior."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.model import bayes_model
from minrisk.decision.policy import Policy
from minrisk.decision.regions import Region, regions
from minrisk.decision.risk import risk_function
from minrisk.inputs.labels import Label, position
from minrisk.numerics import Array


@dataclass(frozen=True)
class PriorSensitivity:
    """What it costs if the prior of the class `positive` is not the one that is `assumed`.

    For each true prior in `priors`, `bayes_risk` is the risk of the best rule, and `fixed_risk`
    that of the model's own rule. With one feature, `regions` holds the decision intervals at each
    prior.
    """

    positive: Label
    assumed: float
    priors: Array
    bayes_risk: Array
    fixed_risk: Array
    regions: list[list[Region]] | None
    classes: tuple[Label, ...]
    feature: str

    @property
    def regret(self) -> Array:
        """What keeping the model's rule costs at each prior."""
        return np.maximum(self.fixed_risk - self.bayes_risk, 0)


@documented("PriorSensitivity")
def prior_sensitivity(model: Any, loss: Loss | None = None, *, positive: Label) -> PriorSensitivity:
    """Vary one class's prior, while the others keep their proportions."""
    model = bayes_model(model)
    k = position(positive, model.classes, "positive")
    risk, own_policy = risk_function(model.source), model.policy(loss)
    own = np.arange(len(model.classes)) == k
    others = np.where(own, 0, model.priors if model.priors[~own].any() else 1)
    # The risk bends most near 0 and 1, so the points crowd there.
    grid = np.union1d(np.sin(np.linspace(0, np.pi / 2, 43)[1:-1]) ** 2, model.priors[k])
    priors = np.outer(grid, own) + np.outer(1 - grid, others / others.sum())
    policies = [Policy(model.classes, row, own_policy.loss) for row in priors]
    best = [risk(policy).risk for policy in policies]
    fixed = priors @ own_policy.class_risks(risk(own_policy).confusion)
    intervals = [regions(model.source, p) for p in policies] if model.schema.on_a_line else None
    assumed = float(model.priors[k])
    return PriorSensitivity(
        model.classes[k],
        assumed,
        grid,
        np.array(best),
        fixed,
        intervals,
        model.classes,
        model.features[0],
    )
