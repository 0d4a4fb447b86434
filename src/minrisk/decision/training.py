"""What a model remembers of its fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from minrisk.messages import Notice
from minrisk.numerics import Array
from minrisk.numerics.sketch import RowSketch
from minrisk.storage import Storable


@dataclass(frozen=True)
class Trial(Storable, kind="trial"):
    """How one density did on held-out rows."""

    density: str
    error: float
    mean_loss: float
    brier: float


@dataclass(frozen=True)
class Training(Storable, kind="training"):
    """How a model was fitted: `fit`'s options, and each class's count and mean.

    `density` is what was fitted, and `asked` the name that it was asked for by, such as "auto",
    which chose from the `trials`. `label` is the class column of its file.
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
