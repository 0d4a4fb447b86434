"""What a model remembers of its fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minrisk.decision.policy import Policy
from minrisk.inputs.labels import Label
from minrisk.messages import Notice, NoticeKind
from minrisk.numerics import Array
from minrisk.numerics.deciles import ColumnSummary
from minrisk.numerics.sketch import RowSketch
from minrisk.storage import Storable

FAR_OFF = NoticeKind(
    "far-off",
    "This Gaussian model's posteriors are far off: of the held-out rows that it gave a class with"
    " a probability of about {predicted}, {observed} had that class.",
    "Run 'minrisk fit' again with `density=auto`, which calibrates them.",
)


@dataclass(frozen=True)
class Trial(Storable, kind="trial"):
    """How one density did on held-out rows."""

    density: str
    error: float
    mean_loss: float
    brier: float


@dataclass(frozen=True)
class Baseline(Storable, kind="baseline"):
    """The cheapest `action` to take on every row, and its `cost` per row.

    `saving` is that cost minus the rule's mean loss on the same rows. A negative saving means that
    the rule does worse than always taking that action.
    """

    action: Label
    cost: float
    saving: float
    saving_interval: tuple[float, float]


@dataclass(frozen=True)
class Record(Storable, kind="record"):
    """What a model's way of fitting cost on held-out `rows`, under these `priors` and `costs`."""

    method: str
    rows: int
    level: float
    mean_loss: float
    mean_loss_interval: tuple[float, float]
    baseline: Baseline
    priors: Array
    costs: Array
    confusion: Array | None = None
    """(K, A): the held-out rows of each class that got each of the policy's actions."""

    def describes(self, policy: Policy) -> bool:
        """Whether `policy` decides as the rule that was measured."""
        same_costs = np.array_equal(self.costs, policy.fixed_costs, equal_nan=True)
        return policy.cut is None and same_costs and np.allclose(self.priors, policy.priors, atol=0)


@dataclass(frozen=True)
class Training(Storable, kind="training"):
    """How a model was fitted: `fit`'s options, and each class's count and mean.

    `density` is what was fitted, and `asked` the name that it was asked for by, such as "auto",
    which chose from the `trials`. `label` is the class column of its file, and `record` its
    held-out cost, if that was measured. New rows are compared with its `columns`.
    """

    density: str
    asked: str
    counts: Array
    means: Array
    options: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    label: str | None = None
    trials: tuple[Trial, ...] = ()
    sketch: RowSketch | None = None
    record: Record | None = None
    columns: ColumnSummary | None = None
