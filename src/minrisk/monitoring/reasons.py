"""Why a row has the log odds that it has."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.inputs.labels import Label, position
from minrisk.inputs.matrix import Encoded, Schema
from minrisk.language import tr
from minrisk.monitoring.shapley import Paths
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, each_block
from minrisk.numerics.logs import log_sum_exp

# Infinite log odds count as this on the way, since steps between infinities have no size.
_CERTAIN = 1000.0
# A contribution below this is rounding, and no reason.
_NOTHING = 1e-9


@dataclass(frozen=True)
class Explanation:
    """Log odds as `base + contributions.sum(axis=1)`.

    Attributes
    ----------
    base : (n,) array
        The log odds of the reference row.
    contributions : (n, d) array
        What each of `features` adds by differing from that row.
    features : tuple of str
    reference : dict of feature to value
        The typical row that all others are compared with.
    """

    base: Array
    contributions: Array
    features: tuple[str, ...]
    reference: dict[str, Any]


def explain(model: BayesModel, X: Any, positive: Label) -> Explanation:
    """Split each row's log odds of `positive` against the rest among the columns."""
    k, rows = position(positive, model.classes, "positive"), _checked(model, X)
    return _explained(model, rows, np.full(len(rows), k))


def strongest(model: BayesModel, X: Any, chosen_classes: Array, count: int = 3) -> list[list[str]]:
    """`count` lists of n texts: the column that speaks most for each row's class, the next, ...

    A text is empty where no further column speaks for that class.
    """
    rows = _checked(model, X)
    parts, cells = _explained(model, rows, np.asarray(chosen_classes)).contributions, rows.array()
    ranks = np.argsort(-parts, axis=1, kind="stable").T[:count].tolist()
    names = model.features

    def reason(i: int, j: int) -> str:
        if (part := parts[i, j]) < _NOTHING:
            return ""
        size = f"{part:+.1f}" if 0.1 <= part < 1e6 else f"{part:+.1g}"
        return f"{names[j]} = {cell_text(model.schema, j, cells[i, j], 15)} ({size})"

    found = [[reason(i, j) for i, j in enumerate(columns)] for columns in ranks]
    return found + [[""] * len(rows) for _ in range(count - len(found))]


def cell_text(schema: Schema, column: int, value: float, digits: int) -> str:
    """An encoded value as the user knows it."""
    if np.isnan(value):
        return tr("(missing)")
    if column in schema.categories:
        return schema.categories[column][int(value)]
    return f"{float(f'{value:.{digits}g}') + 0.0:.15g}"


def _checked(model: BayesModel, X: Any) -> Encoded:
    """The rows, if the model can score them all."""
    rows = model.encoded(X, model.policy().plain)
    model.log_posterior(rows)
    return rows


def _reference(model: BayesModel) -> Array:
    """A typical row. The mean of a skewed column is not one, except in a Gaussian's eyes."""
    training = model.training
    if training and training.columns and not model.source.gaussians:
        return training.columns.typical(list(model.schema.categories))
    if training:
        return np.average(training.means, axis=0, weights=training.counts)
    if gaussians := model.source.gaussians:
        return np.mean([g.mean for g in gaussians], axis=0)
    drawn = model.schema.rows(model.with_priors("equal").sample(1001)[0])
    return np.median(drawn[:], axis=0)


def _log_odds(model: BayesModel, classes: Array, block: Array) -> Array:
    """Each row's log odds of its own class. One that no class can give has those of the priors."""
    source, log_priors = model.source, model.policy().log_priors
    scores = source.joint(block, np.zeros_like(log_priors))
    if source.has_fast_path and (failed := ~np.isfinite(scores).all(axis=0)).any():
        scores[:, failed] = source.exact(block[failed])
    own = classes == np.arange(len(scores))[:, None]

    def odds(joint: Array) -> Array:
        return np.where(own, joint, 0).sum(axis=0) - log_sum_exp(np.where(own, -np.inf, joint))

    found = odds(scores + log_priors)
    return np.where(np.isnan(found), odds(log_priors), found) if np.isnan(found).any() else found


def _explained(model: BayesModel, rows: Encoded, classes: Array) -> Explanation:
    paths = Paths(_reference(model), model.features)
    parts = np.empty((1 + model.schema.size, len(rows)))

    def fill(span: slice) -> None:
        block = np.asarray(rows.rows[span], dtype=np.float64)
        odds = partial(_log_odds, model, classes[span])
        split = paths.split(
            lambda mixed: np.nan_to_num(odds(mixed), posinf=_CERTAIN, neginf=-_CERTAIN), block
        )
        # An infinity goes to the part that did most to bring it about.
        certain = np.flatnonzero(np.isinf(total := odds(block)))
        split[(split * np.sign(total))[:, certain].argmax(axis=0), certain] = total[certain]
        parts[:, span] = split

    if len(rows):
        step = min(model.source.step, block_rows(len(paths.steps), least=1024))
        each_block(fill, len(rows), step)
    typical = Encoded(paths.reference[None], model.schema).cells()[0]
    return Explanation(
        parts[0], parts[1:].T, model.features, dict(zip(model.features, typical, strict=True))
    )


def reasons(model: BayesModel, policy: Policy, X: Encoded, chosen: Array) -> list[list[str]]:
    """What speaks most for the class that each decision suits; for a reject, the likeliest."""
    suits = policy.suited == chosen[:, None]
    logs = np.nan_to_num(model.log_posterior(X))
    classes = np.where(suits | ~suits.any(axis=1, keepdims=True), logs, -np.inf).argmax(axis=1)
    return strongest(model, X, classes)
