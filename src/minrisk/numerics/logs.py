"""Sums and comparisons of scores laid out as (classes, rows)."""

import math

import numpy as np

from minrisk.numerics import Array

# Scores this close are equal but for rounding.
TIE = 1e-12


def surely_finite(scores: Array) -> bool:
    """A quick test for NaN and infinity, which values beyond 1e150 may fail too."""
    return math.isfinite(np.vdot(scores, scores))


def log_sum_exp(scores: Array) -> Array:
    """log Σ exp over the first axis."""
    top = scores.max(axis=0)
    top = np.where(np.isfinite(top), top, 0.0)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(scores - top).sum(axis=0))


def softmax(scores: Array, out: Array | None = None) -> Array:
    """Turn log scores into probabilities. `scores` is overwritten."""
    out = scores if out is None else out
    if len(scores) == 2 and scores.size > 1024:
        return _logistic(scores, out)
    if scores.size == len(scores) <= 32:  # One row: NumPy's calls would cost more than the work.
        top = max(values := scores.ravel().tolist())
        total = sum(values := [math.exp(value - top) for value in values])
        out.flat[:] = [value / total for value in values]
        return out
    scores -= np.maximum.reduce(scores)
    np.exp(scores, out=scores)
    return np.divide(scores, np.add.reduce(scores), out=out)


def _logistic(scores: Array, out: Array) -> Array:
    """`softmax` of two rows with one exponential, which is most of its cost."""
    odds, other = scores
    with np.errstate(over="ignore", divide="ignore"):
        np.exp(np.subtract(odds, other, out=odds), out=odds)
        np.add(odds, 1, out=other)
        np.divide(1, other, out=out[1])
        np.divide(1, odds, out=odds)
        odds += 1
        np.divide(1, odds, out=out[0])
    return out


def log_softmax(scores: Array, out: Array | None = None) -> Array:
    """Turn log scores into log probabilities. `scores` is overwritten."""
    scores -= np.maximum.reduce(scores)
    # Leaving the largest term out of the sum keeps log P = -1e-30 from rounding to 0.
    top = scores == 0
    rest = np.add.reduce(np.exp(scores) - top) + (np.add.reduce(top) - 1)
    return np.subtract(scores, np.log1p(rest), out=scores if out is None else out)


def log_odds(k: int, scores: Array, out: Array) -> None:
    """Put the log odds of class `k` against the rest into `out`."""
    others = scores[1 - k] if len(scores) == 2 else log_sum_exp(np.delete(scores, k, axis=0))
    np.subtract(scores[k], others, out=out)


def first_best(scores: Array, *, relative: bool = False) -> Array:
    """The index of the highest score in each column; ties go to the first.

    Every decision in the package is made here. Log scores tie within an absolute margin,
    and negated risks within a `relative` one.
    """
    top = np.maximum.reduce(scores)
    ahead = scores >= (top * (1 + TIE) if relative else np.subtract(top, TIE, out=top))
    if scores.shape[1] < 512 or len(scores) > 255:
        return ahead.argmax(axis=0)
    # argmax down a short axis is slow, and a maximum of bytes is not.
    countdown = np.arange(len(scores) - 1, -1, -1, dtype=np.uint8)[:, None]
    return countdown[0] - np.maximum.reduce(ahead.view(np.uint8) * countdown)
