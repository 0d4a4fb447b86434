"""The intermediate values that a solution by hand shows."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from minrisk.decision.bounds import Bound, bhattacharyya, chernoff, mahalanobis
from minrisk.decision.formula import Polynomial, without_rounding
from minrisk.decision.model import BayesModel
from minrisk.densities.base import Density
from minrisk.densities.categorical import Categorical
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import label_text, texts
from minrisk.inputs.matrix import Encoded
from minrisk.methods.fisher import FisherMethod
from minrisk.numerics import Array

_MOST_ROWS = 40
_MOST_PAIRED_CLASSES = 8


@dataclass(frozen=True)
class GaussianWorking:
    """A class's normal density over the `numeric` features.

    Its `discriminant` is ln p(x | class) + ln P(class), less the (d/2) ln 2π that classes share.
    """

    mean: Array
    covariance: Array
    inverse: Array
    determinant: float
    discriminant: Polynomial | None = None


@dataclass(frozen=True)
class PairBounds:
    """Upper bounds on the least error rate between two `classes`."""

    classes: list[str]
    bhattacharyya: Bound
    chernoff: Bound


@dataclass(frozen=True)
class WorkedRow:
    """One row under each class. `joint` is the likelihood times the prior.

    Where columns are categories, the likelihood is the product of the `factors`. A model without
    densities has only `ratios` in its place: the likelihoods over the largest of them.
    """

    values: list[float | str]
    likelihoods: Array | None
    joint: Array | None
    posterior: Array
    mahalanobis: Array | None = None
    discriminants: Array | None = None
    factors: dict[str, list[float]] | None = None
    ratios: Array | None = None


@dataclass(frozen=True)
class Working:
    """A model's intermediate values, with those of the first `rows` out of `total`.

    Lists follow `classes`. `tables` holds P(value | class) by column and value.
    """

    classes: list[str]
    priors: Array
    numeric: list[str]
    gaussians: list[GaussianWorking]
    bounds: list[PairBounds]
    tables: dict[str, dict[str, list[float]]]
    rows: list[WorkedRow]
    total: int

    @classmethod
    def of(cls, model: BayesModel, X: Encoded | None = None) -> Self:
        source, schema = model.source, model.schema
        # Fisher's densities lie along its direction, and its own summary has their working.
        projected = model.training is not None and model.training.density == FisherMethod.name
        normal = bool(source.gaussians) and not projected
        return cls(
            texts(model.classes),
            model.priors,
            [schema.features[j] for j in schema.numeric],
            [] if projected else _gaussians(model),
            _bounds(model) if normal else [],
            {schema.features[j]: _table(model, j) for j in schema.categories if _counted(model)},
            _rows(model, X[:_MOST_ROWS], normal) if X else [],
            len(X) if X else 0,
        )


def _counted(model: BayesModel) -> list[Categorical]:
    return [part for part in model.source.densities if isinstance(part, Categorical)]


def _log_priors(model: BayesModel) -> Array:
    return model.policy().log_priors.ravel()


def _gaussians(model: BayesModel) -> list[GaussianWorking]:
    parts: list[Density | None] = [part.numeric for part in _counted(model)]
    found = [part for part in parts or model.source.densities if isinstance(part, Gaussian)]
    if len(found) < len(model.classes):
        return []
    return [
        GaussianWorking(
            g.mean,
            g.cov,
            g.covariance.precision + 0.0,
            float(np.exp(g.covariance.log_det)),
            None if parts else Polynomial.log_density(g).plus(log_prior),
        )
        for g, log_prior in zip(without_rounding(found, 1e-12), _log_priors(model), strict=True)
    ]


def _bounds(model: BayesModel) -> list[PairBounds]:
    possible = [label for label, prior in zip(model.classes, model.priors, strict=True) if prior]
    return [
        PairBounds(texts(pair), bhattacharyya(model, pair), chernoff(model, pair))
        for pair in (combinations(possible, 2) if len(possible) <= _MOST_PAIRED_CLASSES else ())
    ]


def _table(model: BayesModel, column: int) -> dict[str, list[float]]:
    shares = np.transpose([part.probabilities[column] for part in _counted(model)])
    return dict(zip(texts(model.schema.categories[column]), shares.tolist(), strict=True))


def _rows(model: BayesModel, X: Encoded, normal: bool) -> list[WorkedRow]:
    block, posterior = X.array().astype(np.float64), model.posterior(X)
    if model.source.measured and not model.source.densities:
        logs = model.scores(X).logs.T
        ratios = np.exp(logs - logs.max(axis=1, keepdims=True))
        return [
            WorkedRow(_values(model, row), None, None, posterior[i], ratios=ratios[i])
            for i, row in enumerate(block)
        ]
    likelihoods, distances, discriminants = np.exp(model.log_likelihood(X)), None, None
    if normal:
        measured = [g.measure(block) for g in model.source.gaussians]
        distances = mahalanobis(model, X)
        discriminants = _log_priors(model) - np.transpose(
            [(m.distance + m.log_det) / 2 for m in measured]
        )
    return [
        WorkedRow(
            _values(model, row) if model.source.measured else [],
            likelihoods[i],
            likelihoods[i] * model.priors,
            posterior[i],
            None if distances is None else distances[i],
            None if discriminants is None else discriminants[i],
            _factors(model, row) or None,
        )
        for i, row in enumerate(block)
    ]


def _values(model: BayesModel, row: Array) -> list[float | str]:
    categories = model.schema.categories
    return [
        label_text(categories[j][int(value)]) if j in categories and value >= 0 else value
        for j, value in enumerate(row.tolist())
    ]


def _factors(model: BayesModel, row: Array) -> dict[str, list[float]]:
    """One for each category that the row has, and one for all its numbers."""
    if not (parts := _counted(model)):
        return {}
    schema, values = model.schema, _values(model, row)
    factors = {
        f"{schema.features[j]} = {values[j]}": [p.probabilities[j][int(row[j])] for p in parts]
        for j in schema.categories
        if isinstance(values[j], str)
    }
    if schema.numeric:
        factors[", ".join(schema.features[j] for j in schema.numeric)] = [
            p.numeric.pdf(row[None, schema.numeric])[0] for p in parts if p.numeric
        ]
    return factors
