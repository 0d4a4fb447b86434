"""Parzen scoring beside SciPy, and mixture EM and nearest neighbours beside scikit-learn."""

import warnings
from functools import partial

import numpy as np
from scipy.stats import gaussian_kde
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

import minrisk as mr
from benchmarks.timing import Race, best_times, classes
from minrisk.methods.em import ClassRows, expect
from minrisk.methods.mixtures import MixtureSearch


def parzen(race: Race, n: int, d: int) -> None:
    rows, queries = np.split(classes((2 * n, d, 1))[0], 2)
    peer = gaussian_kde(rows.T)
    ours = mr.Parzen(rows, bandwidth=peer.factor * rows.std(axis=0))
    jobs = [
        partial(ours.logpdf, queries),
        partial(peer.logpdf, queries.T),
        partial(peer, queries.T),
    ]
    seconds, *theirs = best_times(jobs, rounds=2)
    for method, time in zip(("logpdf", "pdf"), theirs, strict=True):
        race.result("Parzen", f"{n:,} x {n:,} x {d}", f"`gaussian_kde.{method}`", seconds, time)


def mixture(race: Race, n: int, d: int, size: int) -> None:
    X, y = classes((n, d, size))
    start, rows = mr.Mixture(mr.fit(X, y).source.densities), ClassRows(X)
    search = MixtureSearch(start.components[0], 1.0, np.zeros((d, d)), np.full(d, 1e-9))

    def ours() -> None:
        search.maximise(expect(rows, start.components, start.weights).moments)

    def theirs(rounds: int) -> None:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            GaussianMixture(size, max_iter=rounds, tol=0, init_params="random_from_data").fit(X)

    # The difference between two fits leaves out the peer's start and its last E step.
    one, long, short = best_times([ours, partial(theirs, 6), partial(theirs, 1)], rounds=2)
    race.result(
        "Mixture, one EM round",
        f"{n:,} x {d} x {size}",
        "`GaussianMixture`",
        one,
        (long - short) / 5,
    )


def neighbours(race: Race, n: int, d: int) -> None:
    X, y = classes((2 * n, d, 2))
    ours = mr.fit(X[:n], y[:n], "knn", neighbours=15, scale=1)
    peer = KNeighborsClassifier(15, n_jobs=-1).fit(X[:n], y[:n])
    jobs = [partial(ours.posterior, X[n:]), partial(peer.predict_proba, X[n:])]
    race.result(
        "15 nearest neighbours",
        f"{n:,} x {n:,} x {d}",
        "`KNeighborsClassifier`",
        *best_times(jobs, rounds=2),
    )


def run() -> None:
    race = Race()
    for d in (2, 8):
        parzen(race, 10_000, d)
    mixture(race, 200_000, 8, 4)
    for d in (3, 16):
        neighbours(race, 10_000, d)
