"""Whether the classes look Gaussian."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.inputs.labels import Label, label_text
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, Message
from minrisk.methods.statistics import refuse_too_wide
from minrisk.numerics import Array
from minrisk.numerics.moments import class_rows
from minrisk.numerics.rank import independent_columns, inverse_factor, resolution

MOST_ROWS = 2_000


def significance(classes: int) -> float:
    """The p below which a class fails. It falls with many classes, or some would by chance."""
    return min(0.005, 0.02 / classes)


@dataclass(frozen=True)
class ClassCheck:
    """Mardia's tests on one class's complete rows, in `size` independent columns.

    For a Gaussian, `skewness` is near 0 and `kurtosis` near size · (size + 2). `distances` are
    the sorted squared Mahalanobis distances, and `expected` the values that they would have.
    `suggestion` is "auto", the density to try instead, if the class is clearly not Gaussian.
    """

    label: Label
    rows: int
    size: int
    skewness: float
    skewness_p: float
    kurtosis: float
    kurtosis_p: float
    distances: Array = field(repr=False)
    expected: Array = field(repr=False)
    suggestion: str | None
    advice: Message


@dataclass(frozen=True, repr=False)
class GaussianCheck:
    """One `ClassCheck` per class. `str` gives the advice."""

    classes: tuple[ClassCheck, ...]

    @property
    def gaussian(self) -> bool:
        """Whether no class clearly calls for another density."""
        return not any(check.suggestion for check in self.classes)

    def __repr__(self) -> str:
        return "\n".join(check.advice.text() for check in self.classes)


@documented("GaussianCheck")
def check_gaussian(X: Any, y: Any) -> GaussianCheck:
    """Test whether each class's numeric columns look Gaussian, by their skewness and kurtosis.

    A departure has to be both significant and large, since with many rows any is significant.
    """
    sample = Sample.of(X, y)
    if not (columns := sample.schema.numeric):
        raise InputError("There is no numeric column to check.", "Give rows of numbers.")
    refuse_too_wide(len(columns), 1, "pooled")
    sample = sample.numeric()
    sample.schema.refuse_infinity(rows := sample.X.array())
    complete = np.isfinite(rows).min(axis=1)
    members = zip(sample.classes, class_rows(sample.y.codes, len(sample.classes)), strict=True)
    checks = []
    for label, at in members:
        some = np.random.default_rng(1).permutation(at[complete[at]])[:MOST_ROWS]
        checks.append(_check(label, rows[some], significance(len(sample.classes))))
    return GaussianCheck(tuple(checks))


def _check(label: Label, X: Array, level: float) -> ClassCheck:
    from scipy.special import betaincinv, chdtrc, ndtr

    n, name, d = len(X), label_text(label), 0
    if n >= 8:
        centred = X - X[0] - (X - X[0]).mean(axis=0)
        cov = centred.T @ centred / n
        kept = independent_columns(cov, resolution(X[0]))
        d = int(kept.sum())
    if not d or n < 2 * d + 6:
        advice = Message("Class {label} has too few complete rows to check.", label=name)
        unknown = (math.nan, math.nan, math.nan, math.nan)
        return ClassCheck(label, n, d, *unknown, np.empty(0), np.empty(0), None, advice)
    centred, cov = centred[:, kept], cov[np.ix_(kept, kept)]
    white = centred @ inverse_factor(cov).T
    products = white @ white.T
    distances = np.sort(products.diagonal())
    skewness, kurtosis = (
        float((products * products * products).mean()),
        float(np.square(distances).mean()),
    )
    terms, usual = d * (d + 1) * (d + 2) / 6, d * (d + 2) * (n - 1) / (n + 1)
    small_sample = (d + 1) * (n + 1) * (n + 3) / ((n + 1) * (d + 1) - 6)
    skewness_p = float(chdtrc(terms, small_sample * skewness / 6))
    variance = (
        8 * d * (d + 2) * (n - 3) * (n - d - 1) * (n - d + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    )
    kurtosis_p = float(2 * ndtr(-abs(kurtosis - usual) / math.sqrt(variance)))
    # Two modes along one column hardly move the joint kurtosis, so each is looked at too.
    flattest = (np.square(np.square(centred) / cov.diagonal()).mean(axis=0)).min()
    significant = kurtosis_p < level
    heavy = significant and kurtosis > 1.15 * usual
    skewed = skewness_p < level and skewness - 6 * terms / n > 0.25
    # Outliers skew a sample too; real skewness is still there without them.
    lopsided = np.abs(np.median(white, axis=0)).max() > 0.12 + 2 / math.sqrt(n)
    better: str | None = "auto"
    if (significant and kurtosis < 0.85 * usual) or flattest < min(2.2, 3 - 3 * math.sqrt(24 / n)):
        advice = Message("Class {label} is flat or has several modes.", label=name)
    elif skewed and (lopsided or not heavy):
        advice = Message("Class {label} is skewed.", label=name)
    elif heavy:
        advice = Message("Class {label} has heavy tails or outliers.", label=name)
    else:
        better = None
        advice = Message("Class {label} shows no clear departure from a Gaussian.", label=name)
    # A row's distance from its own sample follows a beta law, not quite a chi-square.
    expected = (n - 1) * betaincinv(d / 2, (n - d - 1) / 2, (np.arange(n) + 0.5) / n)
    tests = (skewness, skewness_p, kurtosis, kurtosis_p)
    return ClassCheck(label, n, d, *tests, distances, expected, better, advice)
