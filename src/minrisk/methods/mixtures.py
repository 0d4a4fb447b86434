"""A Gaussian mixture per class, by EM."""

from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np

from minrisk.densities.gaussian import Gaussian
from minrisk.densities.mixture import Mixture
from minrisk.inputs.labels import by_class, label_text
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import whole
from minrisk.messages import Message, NoticeKind
from minrisk.methods.base import DensityMethod, Fit, option
from minrisk.methods.em import ClassRows, expect
from minrisk.methods.gaussians import Qda, gaussian_start
from minrisk.methods.incomplete import MAX_ROUNDS, rows_by_class
from minrisk.methods.scales import at_least, variance_floor
from minrisk.methods.weights import scaled_weights
from minrisk.numerics import Array
from minrisk.numerics.covariance import Covariance
from minrisk.numerics.moments import Moments, class_moments
from minrisk.progress import track

MAX_COMPONENTS = 100
SEARCH_COMPONENTS = 12
SEARCH_ROWS = 10_000
_PATIENCE = 50
_COMPONENTS = NoticeKind("components", "Mixture components: {counts}.")


@dataclass(frozen=True)
class MixtureSearch:
    """Fits mixtures to one class, whose single Gaussian is `base`.

    Each component borrows d rows' worth of the components' pooled covariance, and none may be
    narrower than `floor`, so none can collapse onto a few rows or a repeated value.
    """

    base: Gaussian
    keep: float
    borrowed: Array
    floor: Array
    tied: bool = False
    """Whether all components share one covariance, which takes far fewer rows to estimate."""

    def maximise(self, moments: Moments) -> Mixture:
        """The M step. A component left with less than one row is dropped."""
        moments = moments.take(np.flatnonzero(moments.count >= min(1, moments.count.max())))
        count, d = moments.count, self.base.covariance.rank
        pooled = moments.scatter.sum(axis=0) / count.sum()
        own = (moments.scatter + d * pooled) / (count + d)[:, None, None]
        own = pooled[None] if self.tied else own
        matrices = at_least(self.keep * own + self.borrowed, self.floor)
        spreads = cycle(Covariance.each(matrices, self.base.covariance.used))
        return Mixture(list(map(Gaussian.of, moments.mean, spreads)), count / count.sum())

    def climb(
        self, rows: ClassRows, mixture: Mixture, rounds: int, goal: float = -np.inf
    ) -> tuple[float, Mixture]:
        """Run EM; return the log likelihood reached, and the mixture.

        It gives up once it gains too slowly to reach `goal`.
        """
        height = -np.inf
        for _ in track(range(rounds)):
            step = expect(rows, mixture.components, mixture.weights)
            gain, height = abs(step.log_likelihood - height), step.log_likelihood
            mixture = self.maximise(step.moments)
            if gain < 1e-5 * rows.count or height + _PATIENCE * gain < goal:
                break
        return height, mixture

    def of_size(self, rows: ClassRows, size: int, goal: float = -np.inf) -> tuple[float, Mixture]:
        """The best of a few seeded starts, run to the end."""
        X, used, tries = rows.completed(self.base), self.base.covariance.used, []
        standard = (X - self.base.mean)[:, used] / self.base.sd[used]
        # Columns of noise mislead k-means, so one start favours flat columns: modes show there.
        second, fourth = (rows.weights @ standard**p / rows.count for p in (2, 4))
        flatness = np.square(second) / np.maximum(fourth, 1e-300)
        views = [standard * (flatness / flatness.max(initial=1e-300)) ** 4, standard, standard]
        for seed, view in enumerate(views if size > 1 else views[:1]):
            codes = _clusters(view, rows.weights, size, np.random.default_rng(seed + 1))
            start = self.maximise(class_moments(X, codes, size, "full", rows.weights))
            tries.append(self.climb(rows, start, 8, goal))
        return self.climb(
            rows, max(tries, key=lambda t: round(t[0] - tries[0][0], 6))[1], MAX_ROUNDS, goal
        )

    def _penalty(self, rows: ClassRows, size: int) -> float:
        """BIC's: half the number of parameters, times log n."""
        d = self.base.covariance.rank
        parameters = size * (d + 1) + (1 if self.tied else size) * d * (d + 1) / 2
        return float(parameters * np.log(rows.count) / 2)

    def by_bic(self, rows: ClassRows, sizes: range, score: float) -> tuple[float, Mixture | None]:
        """The best mixture that beats `score`, if any. Three sizes in vain end the search."""
        best, misses = None, 0
        for size in sizes:
            height, mixture = self.of_size(rows, size, score + self._penalty(rows, size))
            height -= self._penalty(rows, len(mixture.weights))
            if height > score + 1e-6:
                score, best, misses = height, mixture, 0
            elif (misses := misses + 1) == 3:
                break
        return score, best

    def best(self, rows: ClassRows, size: int | None) -> Mixture:
        """The mixture of `size` components, or the one with the best BIC, tied or not."""
        some, d, search = rows.thinned(SEARCH_ROWS), self.base.covariance.rank, self
        mixture = None
        if d and size:
            mixture = self.of_size(some, min(size, len(some)))[1]
        elif d:
            most = min(SEARCH_COMPONENTS, int(some.count // (2 * d + 2)))
            score, mixture = self.by_bic(some, range(1, most + 1), -np.inf)
            tied = replace(self, tied=True)
            if simpler := tied.by_bic(some, range(2, most + 1), score)[1]:
                search, mixture = tied, simpler
        if mixture is None or len(mixture.weights) == 1:
            return Mixture([self.base])
        return mixture if some is rows else search.climb(rows, mixture, MAX_ROUNDS)[1]


def _clusters(X: Array, weights: Array, size: int, random: np.random.Generator) -> Array:
    """k-means from centres that are drawn far apart."""
    centres, far = np.zeros((size, X.shape[1])), weights
    nearest = np.full(len(X), np.inf)
    for centre in centres:
        centre[:] = X[random.choice(len(X), p=far / far.sum())]
        nearest = np.minimum(nearest, np.square(X - centre).sum(axis=1))
        far = nearest * weights if nearest.any() else weights
    for _ in range(6):
        # Rounding the scores keeps a change of unit from breaking a tie the other way.
        codes = np.round(X @ centres.T - np.square(centres).sum(axis=1) / 2, 9).argmax(axis=1)
        members = (codes == np.arange(size)[:, None]) * weights
        filled = members.any(axis=1)
        centres[filled] = (members @ X)[filled] / members.sum(axis=1, keepdims=True)[filled]
    return codes.astype(np.uint8)


@dataclass(frozen=True, kw_only=True)
class MixtureMethod(DensityMethod):
    """A Gaussian mixture for each class."""

    name = "mixture"
    title = Message("Gaussian mixtures")
    principle = (
        Message(
            "A class with several modes is a mixture of normal densities, fitted by the EM "
            "algorithm:"
        ),
        r"p(x \mid \omega_i) = \sum_{m} \pi_{im}\,N(x; \mu_{im}, \Sigma_{im})",
    )

    components: Any = option(
        "N", Message("Components in each class, or by class; by default chosen by BIC.")
    )

    def fit_numeric(self, sample: Sample) -> Fit:
        given, labels = self.components, sample.classes
        sizes = (
            by_class(given, labels, "components")
            if hasattr(given, "items")
            else [given] * len(labels)
        )
        sizes = [None if n is None else whole(n, "components", 1, MAX_COMPONENTS) for n in sizes]
        start = gaussian_start(sample, Qda(ddof=self.ddof))
        floor = variance_floor(sample, start)
        # The importance of a class as a whole says nothing about its shape.
        classes = [
            ClassRows(rows.X, scaled_weights(rows.weights)) for rows in rows_by_class(sample)
        ]
        parts = zip(start.gaussians(), *start.borrowed(), strict=True)
        jobs = zip((MixtureSearch(*part, floor) for part in parts), classes, sizes, strict=True)
        mixtures = [search.best(rows, size) for search, rows, size in track(jobs, len(classes))]
        counts = (
            f"{label_text(c)} {len(m.weights)}" for c, m in zip(labels, mixtures, strict=True)
        )
        return start.fit(mixtures, _COMPONENTS(counts=", ".join(counts)))
