"""Where scores come from, and the one blocked pass behind every prediction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.densities.base import Density, Scorer, scorer_for
from minrisk.densities.categorical import refuse_uncounted
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.matrix import Schema
from minrisk.messages import InputError, Message
from minrisk.numerics import Array, Rows
from minrisk.numerics.blocks import block_rows, each_block
from minrisk.numerics.logs import surely_finite
from minrisk.storage import Storable


class Source(Storable, ABC):
    """Gives log p(x | class) for rows of `size` features, up to a constant for each row.

    Exact risk, formulas and sampling need class `densities`. Other sources have none, so nothing
    can reach past a transform or a calibration to the densities behind it.
    """

    size: int
    densities: tuple[Density, ...] = ()
    discrete = False
    measured = True
    """Whether the columns are features, and not likelihoods."""
    silent_outside = False
    """Whether a row that is impossible in every class gets the priors, and not an error."""
    has_fast_path = False
    """Whether `joint` may fail on rows that `exact` can score."""

    @abstractmethod
    def exact(self, block: Array) -> Array:
        """The (K, m) scores of an (m, d) block, in which NaN is a missing value."""

    def joint(self, block: Array, log_priors: Array) -> Array:
        """The scores plus (K, 1) `log_priors`."""
        return self.exact(block) + log_priors

    def log_densities(self, block: Array) -> Array:
        """`exact`, with no constant left out if there are densities."""
        return self.exact(block)

    @property
    def step(self) -> int:
        """Rows in a block."""
        return block_rows(self.size)

    @property
    def gaussians(self) -> tuple[Gaussian, ...]:
        """The class densities if all are Gaussian, and else nothing."""
        found = tuple(density for density in self.densities if isinstance(density, Gaussian))
        return found if len(found) == len(self.densities) else ()

    def densities_for(self, what: Message) -> tuple[Density, ...]:
        """The class densities, or an error that says `what` needs them."""
        if not self.densities:
            raise InputError(
                "This model has no class densities, so it does not allow {what}.",
                "Fit a `density` such as 'qda' with no stages, or measure it on held-out rows.",
                what=what,
            )
        return self.densities

    def landmarks(self) -> Array:
        """One feature: points close enough together to follow every bend of the scores."""
        densities = self.densities_for(Message("decision intervals"))
        return np.concatenate([density.landmarks() for density in densities])

    def unusual(self, block: Array, level: float, counts: Array) -> Array:
        """Mark the rows that are unlike every class; `counts` are the training rows of each."""
        marked = np.full(len(block), bool(self.densities))
        for density, count in zip(self.densities, counts.tolist(), strict=False):
            if marked.any():
                marked[marked] = density.unusual(block[marked], level, count)
        return marked


class ClassDensities(Source, kind="densities"):
    """One density for each class."""

    def __init__(self, densities: Iterable[Density]) -> None:
        self.densities = tuple(densities)
        first = self.densities[0]
        self.size, self.discrete = first.size, first.discrete
        self.silent_outside = first.silent_outside

    def state(self) -> dict[str, Any]:
        return {"densities": self.densities}

    @cached_property
    def _scorer(self) -> Scorer:
        return scorer_for(self.densities)

    @property
    def has_fast_path(self) -> bool:  # type: ignore[override]
        return type(self._scorer).__call__ is not Scorer.__call__

    @cached_property
    def step(self) -> int:
        return self._scorer.step

    def exact(self, block: Array) -> Array:
        return self._scorer.exact(block)

    def joint(self, block: Array, log_priors: Array) -> Array:
        return self._scorer.joint(block, log_priors)

    def log_densities(self, block: Array) -> Array:
        return Scorer(self.densities).exact(block)


def map_scores(
    source: Source,
    schema: Schema,
    X: Rows,
    log_priors: Array,
    out: Array,
    finish: Callable[[Array, Array], object] | None = None,
) -> None:
    """Call `finish(log joint scores, part of out)` on each block; rows are `out`'s last axis.

    Without `finish`, `out` gets the scores alone, and the priors only say what is possible.
    """
    # A prior of 0 waits until the scores are checked, or every row would look broken.
    early = finish is not None and surely_finite(log_priors)
    before = log_priors if early else np.zeros_like(log_priors)

    def work(span: slice) -> None:
        block = X[span]
        scores = source.joint(block, before)
        # NaN and infinity in the input reach the scores, which are far fewer to check.
        if not surely_finite(scores) and len(
            rows := np.flatnonzero(~np.isfinite(scores).all(axis=0))
        ):
            if np.isinf(odd := block[rows]).any():
                schema.refuse_infinity(X)
            refuse_uncounted(source.densities, odd, span.start + rows)
            slow = source.exact(odd) if source.has_fast_path else scores[:, rows] - before
            scores[:, rows] = _settled(slow, source, log_priors, span.start + rows) + before
        if finish is None:
            out[:, span] = scores
        else:
            finish(scores if early else scores + log_priors, out[..., span])

    if X.shape[0]:
        each_block(work, X.shape[0], source.step)


def _settled(scores: Array, source: Source, log_priors: Array, rows: Array) -> Array:
    """Deal with log densities that are not finite, or refuse the row."""
    if surely_finite(scores):
        return scores
    poles = np.isposinf(scores)
    alone = poles.sum(axis=0) == 1
    scores[:, alone] = np.where(poles[:, alone], 0, -np.inf)
    top = (scores + log_priors).max(axis=0)
    if source.silent_outside:
        scores[:, top == -np.inf] = 0
        top[top == -np.inf] = 0
    for row in rows[~np.isfinite(top)][:1]:
        raise InputError(
            "Row {row} has no posterior: it lies outside every class's density, or so far out"
            " that the distance overflows.",
            "Check its values and their units.",
            row=row + 1,
        )
    return scores
