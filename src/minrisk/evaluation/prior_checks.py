"""Check estimated priors against evidence that does not need the model's posteriors to be right."""

from typing import Any, cast

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.training import Training
from minrisk.inputs.cluster import summed
from minrisk.inputs.labels import named
from minrisk.inputs.matrix import Encoded
from minrisk.messages import InputError, Message
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows

_MOST_COLUMNS = 256
_DRAWS = 4_000
# Kolmogorov's distance passes this in one sample of twenty.
_FAR = 1.36
# A model that is borne out need not answer to class means that say this much less than it does.
_WEAKER = 2.0
_DOUBT = Message(
    "These rows do not bear out the model's posteriors, so the estimate may be biased, and the "
    "interval is widened to what the class means alone allow.",
    "Fit the model with `density=auto` or `calibrate=True`, and check that only the class shares "
    "have changed.",
)


def constrained_inverse(information: Array) -> tuple[Array, Array]:
    """The inverse over changes that sum to 0, and the classes that the data cannot place."""
    K = len(information)
    basis = np.linalg.svd(np.eye(K) - 1 / K)[0][:, :-1]
    values, vectors = np.linalg.eigh(basis.T @ information @ basis)
    vectors, seen = basis @ vectors, values > 1e-13 * abs(information.trace())
    inverse = vectors[:, seen] / values[seen] @ vectors[:, seen].T
    return inverse, (np.abs(vectors[:, ~seen]) > 1e-6).any(axis=1)


def cross_checked(
    model: BayesModel, X: Any, priors: Array, interval: Array, z: float
) -> tuple[Array, Message | None]:
    """A fitted model's (K, 2) `interval`, widened as far as its posteriors are in doubt."""
    training = cast(Training, model.training)
    by_means = _interval_by_means(model, training, X, priors, z)
    calibrated = training.density in ("auto", "scores") or training.options.get("calibrate")
    trusted = calibrated or _densities_fit(model, training, X, priors)
    weak = np.ptp(by_means, axis=1) > _WEAKER * np.ptp(interval, axis=1)
    apart = (by_means[:, 0] > interval[:, 1]) | (by_means[:, 1] < interval[:, 0])
    both = np.c_[np.minimum(interval, by_means)[:, 0], np.maximum(interval, by_means)[:, 1]]
    doubted = apart.any() or (weak.any() and not trusted)
    return np.where(weak[:, None] & (not doubted), interval, both), _DOUBT if doubted else None


def _interval_by_means(
    model: BayesModel, training: Training, X: Any, priors: Array, z: float
) -> Array:
    """The mean of the new rows is the class means, mixed by the priors, whatever the densities."""
    K, known = len(priors), np.flatnonzero(np.isfinite(training.means).all(axis=0))
    columns = known[:: len(known) // _MOST_COLUMNS + 1]
    centre = priors @ training.means[:, columns]

    adjusted = model.with_priors(named(model.classes, priors))

    def moments(part: Any, *_: Any) -> Array:
        rows = model.schema.rows(part, [])
        total = np.zeros((K, len(columns) + 1, len(columns) + 1))
        for start in range(0, rows.shape[0], step := block_rows(rows.shape[1])):
            block = np.asarray(rows[start : start + step], dtype=np.float64)
            terms = np.c_[block[:, columns] - centre, np.ones(len(block))]
            for k, weights in enumerate(adjusted.posterior(Encoded(block, model.schema)).T):
                total[k] += terms.T * weights @ terms
        return total

    sums = summed(moments, X)
    n, whole = sums[:, -1, -1].sum(), sums.sum(axis=0)
    # Gaps may fall unevenly on the classes, so only complete columns serve.
    spread = whole.diagonal()[:-1] / n - np.square(whole[-1, :-1] / n)
    used = np.flatnonzero(spread > 1e-12 * whole.diagonal()[:-1] / n)
    if not len(used):
        return np.tile([0.0, 1.0], (K, 1))
    scale = np.sqrt(spread[used])
    means, mean = (
        (training.means[:, columns] - centre)[:, used] / scale,
        whole[-1, used] / n / scale,
    )
    squares = sums[:, used][:, :, used] / np.outer(scale, scale)
    covariance = squares.sum(axis=0) / n - np.outer(mean, mean)
    cross = sums[:, -1, used, None] / scale[:, None] * means[:, None]
    sizes = sums[:, -1, -1, None, None]
    scatter = squares - cross - cross.swapaxes(1, 2) + sizes * means[..., None] * means[:, None]
    # One row of the overall spread stands in for a class that the new rows lack.
    errors = (scatter + covariance) / (sizes + 1) / training.counts[:, None, None]
    metric = np.linalg.inv(covariance + np.eye(len(used)) * (len(used) / n + 1e-6))
    # Noise in the class means makes them look farther apart than they are (Fuller's correction).
    excess = np.einsum("ij,kji->k", metric, errors)
    inverse, blind = constrained_inverse(means @ metric @ means.T - np.diag(excess))
    shares = priors + inverse @ (means @ metric @ mean + excess * priors)
    noise = covariance / n + np.einsum("k,kij->ij", np.square(shares.clip(0, 1)), errors)
    response = inverse @ means @ metric
    variance = (response @ noise @ response.T).diagonal()
    half = np.where(blind, np.inf, z * np.sqrt(np.maximum(variance, 0)))
    return np.clip(np.c_[shares - half, shares + half], 0, 1)


def _densities_fit(model: BayesModel, training: Training, X: Any, priors: Array) -> bool:
    """Whether the rows are as likely as rows that the model draws itself, within chance."""
    random = np.random.default_rng(0)
    try:
        densities = model.source.densities_for(Message("sampling"))
        sizes = np.ceil(priors * _DRAWS + 1e-6).astype(int).tolist()
        drawn = np.vstack([d.sample(m, seed=random) for d, m in zip(densities, sizes, strict=True)])
    except InputError:
        return False

    def height(block: Array) -> Array:
        logs = model.source.log_densities(block) + np.log(priors + 1e-300)[:, None]
        return np.logaddexp.reduce(logs, axis=0)

    own = model.each_block(Encoded(drawn, model.schema), height)
    marks = np.quantile(own, np.linspace(0.025, 0.975, 39), method="lower") + 1e-9

    def below(heights: Array) -> Array:
        return (heights[:, None] <= np.r_[marks, np.inf]).sum(axis=0)

    seen = summed(lambda part, *_: below(model.each_block(part, height)), X)
    noise = 1 / seen[-1] + 1 / len(own) + (np.square(priors) / training.counts).sum()
    return bool(np.abs(seen / seen[-1] - below(own) / len(own)).max() < _FAR * np.sqrt(noise))
