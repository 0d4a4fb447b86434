"""Estimate the real class shares when the training sample was biased."""

from collections.abc import Callable, ItemsView, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.model import bayes_model
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.intervals import wilson, z_value
from minrisk.evaluation.prior_checks import constrained_inverse, cross_checked
from minrisk.inputs.cluster import is_lazy, summed
from minrisk.inputs.labels import Label, by_class, named
from minrisk.inputs.values import finite_array
from minrisk.messages import InputError, Message, listed, warn
from minrisk.numerics import Array

# An interval wider than this leaves the priors open.
_VAGUE = 0.5
_FEW = 10


@dataclass(frozen=True)
class PriorEstimate:
    """Estimated class shares. Pass the whole result to `model.with_priors` to decide by them.

    Attributes
    ----------
    classes : tuple
    priors : (K,) array
    interval : (K, 2) array
        The lower and upper confidence limit of each prior.
    notices : tuple of str
        Reasons to doubt the estimate, if there are any.
    """

    classes: tuple[Label, ...]
    priors: Array
    interval: Array
    notices: tuple[Message, ...]

    def items(self) -> ItemsView[Label, float]:
        """Each class with its prior."""
        return named(self.classes, self.priors).items()


@documented("PriorEstimate")
def estimate_priors(model: Any, X: Any, *, level: float = 0.95) -> PriorEstimate:
    """The class shares of unlabelled rows, by maximum likelihood (EM).

    For a fitted model the interval also covers the sampling error of the fit. The shares are then
    estimated a second way, from the class means alone, which works even if the densities are
    wrong. The interval is widened to cover that one too, unless that one is much vaguer and
    nothing speaks against the model.
    """
    model, z = bayes_model(model), z_value(level)
    likelihoods = model.with_priors("equal").posterior(X)
    if is_lazy(likelihoods):
        likelihoods = likelihoods.persist()
    elif not len(likelihoods):
        raise InputError("X is empty.", "Give the unlabelled rows.")

    def over_rows(work: Callable[[Array], Array]) -> Array:
        return summed(lambda part, *_: work(np.asarray(part).T), likelihoods)

    def sums(shares: Array) -> Array:
        return over_rows(lambda part: _likelihood_sums(part, 1.0, shares))

    priors = most_likely_shares(sums, len(model.classes))
    total = sums(priors)
    n = float(priors @ total[:-1, -1])
    inverse, blind = constrained_inverse(total[:-1, :-1])
    if not (training := model.training):
        return _estimate(model.classes, priors, _interval(priors, inverse.diagonal(), blind, n, z))
    noise = over_rows(partial(_pull_spreads, priors, n * inverse)) / n / training.counts
    # The noise grows with the true shares, so an estimate that is too low must not shrink it.
    shares = priors
    for _ in range(3):
        interval = _interval(priors, inverse.diagonal() + noise @ np.square(shares), blind, n, z)
        shares = interval[:, 1]
    return _estimate(model.classes, priors, *cross_checked(model, X, priors, interval, z))


def _pull_spreads(priors: Array, inverse: Array, likelihoods: Array) -> Array:
    """How much one row's pull on each prior varies in each class, as (K, K) sums over rows.

    The estimate is off by the mean pull of a new row. A fit knows the mean pull in a class as
    well as that class's training rows would tell it, or better.
    """
    ratios = likelihoods / (priors @ likelihoods)
    pulls = inverse @ ratios
    # In class k the mean pull is the step from the priors to that class alone.
    centres = np.eye(len(priors)) - priors
    return np.column_stack(
        [
            np.square(pulls - centre[:, None]) @ ratio
            for centre, ratio in zip(centres, ratios, strict=True)
        ]
    )


def priors_from_confusion(
    confusion: Any, counts: Any, *, classes: Sequence[Label] | None = None, level: float = 0.95
) -> PriorEstimate:
    """The class shares that best explain how often a classifier made each decision.

    Parameters
    ----------
    confusion : (K, A) array, labelled data frame, or the result of `evaluate`
        From held-out rows, with the truth in rows. The sampling error of counts enters the
        interval; rates, whose rows sum to 1, are taken as exact.
    counts : (A,) array, or mapping of decision to count
        How often each decision was made on the new rows.
    classes : sequence of labels, optional
    level : float
        The confidence of the intervals.

    Returns
    -------
    PriorEstimate

    Examples
    --------
    >>> priors_from_confusion([[900, 100], [200, 800]], [760, 240]).priors.round(6)
    array([0.8, 0.2])
    """
    actions = classes
    if isinstance(confusion, Evaluation):
        classes, actions, confusion = confusion.classes, confusion.actions, confusion.confusion
    elif hasattr(confusion, "columns") and hasattr(confusion, "index"):
        rows, actions = list(confusion.index), list(confusion.columns)
        classes = rows if classes is None else classes
        values = dict(zip(rows, np.asarray(confusion), strict=True))
        if rows != list(range(len(rows))):
            confusion = by_class(values, tuple(classes), "confusion")
        actions = classes if actions == list(range(len(classes))) == rows else actions
    table = np.atleast_2d(finite_array(confusion, "confusion"))
    if hasattr(counts, "items"):
        counts = by_class(counts, tuple(actions or range(table.shape[1])), "counts")
    decided = finite_array(counts, "counts")
    classes = tuple(range(len(table)) if classes is None else classes)
    if table.shape != (len(classes), *decided.shape) or len(classes) < 2:
        raise InputError(
            "`confusion` has shape {shape}, and `counts` has shape {counts_shape}.",
            "Give a row for each of two or more true classes, and a count for each column.",
            shape=table.shape,
            counts_shape=decided.shape,
        )
    totals = table.sum(axis=1)
    if (table < 0).any() or (decided < 0).any() or not totals.all() or not decided.any():
        raise InputError(
            "A count is negative, or a class or `counts` has none.",
            "Counts must be 0 or more, with some for every true class and some decisions.",
        )
    possible = table.any(axis=0)
    if decided[~possible].any():
        raise InputError(
            "Decision {position} was made, but never occurs in the confusion table.",
            "Build the table from more rows.",
            position=np.argmax(~possible & (decided > 0)) + 1,
        )
    table, decided = table[:, possible], decided[possible]
    rates = table / totals[:, None]
    priors = most_likely_shares(
        partial(_likelihood_sums, rates[:, decided > 0], decided[decided > 0]), len(rates)
    )
    # Half a count in every cell keeps an outcome that was not seen from looking impossible.
    expected = (priors @ rates * decided.sum() + 0.5) / (decided.sum() + len(decided) / 2)
    noise = _multinomial(expected, decided.sum())
    doubt = np.zeros(len(decided))
    if not np.allclose(totals, 1, atol=0.02):
        # A rate from few counts is more likely too low than too high (Agresti and Coull).
        padded = table + (table < _FEW) * 4 / len(decided)
        doubt = priors @ (rates - padded / padded.sum(axis=1, keepdims=True))
        for prior, row in zip(priors, padded + 0.5, strict=True):
            noise += prior**2 * _multinomial(row / row.sum(), row.sum())
    inverse, blind = constrained_inverse(rates / expected @ rates.T)
    response = inverse @ (rates / expected)
    variance = (response @ noise @ response.T).diagonal()
    interval = _interval(priors, variance, blind, decided.sum(), z_value(level))
    interval += np.sort(np.c_[response @ doubt, np.zeros(len(priors))])
    return _estimate(classes, priors, interval.clip(0, 1))


def _likelihood_sums(likelihoods: Array, counts: Array | float, shares: Array) -> Array:
    """Σ counts · log(shares @ likelihoods), as [[curvature, slope], [slope, height]]; it adds."""
    mixed, total = shares @ likelihoods, np.empty((len(shares) + 1,) * 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = likelihoods / mixed
        total[:-1, :-1], total[-1, -1] = slopes * counts @ slopes.T, (counts * np.log(mixed)).sum()
        total[-1, :-1] = total[:-1, -1] = (slopes * counts).sum(axis=1)
    return total


def most_likely_shares(sums: Callable[[Array], Array], K: int) -> Array:
    """Maximise a likelihood on the simplex, given its `_likelihood_sums` at any shares.

    EM crawls near its fixed point, so Newton steps under the bounds finish the climb.
    """
    from scipy.optimize import nnls

    shares = np.full(K, 1 / K)
    for _ in range(5):
        shares = shares * sums(shares)[-1, :-1]
        shares /= (n := shares.sum())
    here = sums(shares) / n
    for _ in range(200):
        curvature = here[:-1, :-1] + np.diag(1e-9 * (here.diagonal()[:-1] + 1))
        lower = np.linalg.cholesky(curvature)
        target = np.linalg.solve(lower, curvature @ shares + here[-1, :-1] - 1)
        step, floor = nnls(lower.T, target)[0] - shares, here[-1, -1] - 1e-15
        # Subtracting the sum of the shares makes the free maximum land on the simplex.
        while (
            np.abs(step).max() > 1e-16
            and not (here := sums(shares + step) / n)[-1, -1] - step.sum() >= floor
        ):
            step /= 2
        shares = shares + step
        if np.abs(step).max() < 1e-10:
            break
    return shares / shares.sum()


def _multinomial(p: Array, n: float) -> Array:
    return (np.diag(p) - np.outer(p, p)) / n


def _interval(priors: Array, variance: Array, blind: Array, n: float, z: float) -> Array:
    half = np.where(blind, 1, z * np.sqrt(np.maximum(variance, 0)))
    # The normal interval is too short for a rare class; even n labelled rows leave Wilson's.
    low, high = wilson(priors * n, n, z)
    limits = np.minimum(priors - half, low), np.maximum(priors + half, high)
    return np.clip(np.column_stack(limits), 0, 1)


def _estimate(
    classes: tuple[Label, ...], priors: Array, interval: Array, doubt: Message | None = None
) -> PriorEstimate:
    notices = [doubt] if doubt else []
    if not doubt and (vague := np.ptp(interval, axis=1) > _VAGUE).any():
        notices.append(
            Message(
                "Classes {names} cannot be told apart well enough, with this many rows, to "
                "estimate their priors.",
                "Use more rows or better features.",
                names=listed(classes[k] for k in np.flatnonzero(vague)),
            )
        )
    warn(notices, depth=1)
    return PriorEstimate(classes, priors, interval, tuple(notices))
