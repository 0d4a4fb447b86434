"""Seeded problems, and their Gaussian answers by brute force, with no use of minrisk.

A loss is written as ``{action: {truth: cost}}``, and classes are in sorted order.
"""

from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import multivariate_normal

SHAPES = {"good": ([0, 0, 0], 1), "bad": ([1.4, 0.8, -0.5], 1.4), "worn": ([-1, 1.5, 0.5], 0.8)}
MIXING = np.array([[1, 0.5, 0], [0, 1, 0.3], [0, 0, 1]])


def draw(seed, **counts):
    """Shuffled rows of overlapping classes: a frame of the columns u, v and w, and the labels."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(list(counts), list(counts.values())))
    X = [random.normal(*SHAPES[label]) for label in y] @ MIXING
    return pd.DataFrame(X.round(6), columns=list("uvw")), y


def write_rows(path, X, y):
    pd.DataFrame(X).assign(kind=y).to_csv(path, index=False)


def write_loss(path, costs):
    pd.DataFrame(costs).T.to_csv(path, index_label="decision\\truth")


def write_study(path, **part):
    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
        return str(value).lower() if isinstance(value, bool) else repr(value)

    keys = [f"{key} = {toml(value)}" for key, value in part.items() if value is not None]
    Path(path).write_text("\n".join(["version = 1", "[[part]]", *keys]))


@contextmanager
def streaming():
    """Make the command line read even small files in several batches."""
    with (
        mock.patch("minrisk.commands.evaluating.STREAM_BYTES", 0),
        mock.patch("minrisk.io.tables.chunks.CHUNK_BYTES", 1_024),
    ):
        yield


def posterior(X, y, queries, density="qda", priors=None):
    """P(class | query). Fisher's directions with the Bayes threshold lose nothing of "lda"."""
    X, classes = np.asarray(X), np.unique(y)
    groups = [X[y == label] for label in classes]
    own = [np.atleast_2d(np.cov(rows.T)) for rows in groups]
    scatter = sum((len(rows) - 1) * cov for rows, cov in zip(groups, own, strict=True))
    pooled = [scatter / (len(X) - len(classes))] * len(classes)
    naive = [np.diag(np.diag(cov)) for cov in own]
    covariances = {"qda": own, "naive": naive, "lda": pooled, "fisher": pooled}[density]
    joint = [
        multivariate_normal.logpdf(queries, rows.mean(axis=0), cov)
        + np.log(priors[label] if priors else len(rows) / len(X))
        for label, rows, cov in zip(classes, groups, covariances, strict=True)
    ]
    return softmax(np.column_stack(joint), axis=1)


def held_out_posterior(X, y, density="qda", priors=None):
    """The posterior of each row, from a refit without it."""
    X = np.asarray(X)
    folds = ~np.eye(len(y), dtype=bool)
    return np.vstack([posterior(X[kept], y[kept], X[~kept], density, priors) for kept in folds])


def zero_one(classes):
    return {action: {truth: int(action != truth) for truth in classes} for action in classes}


def decisions(P, costs):
    """The action of least risk for each row of posteriors."""
    table = np.array([[row[truth] for truth in sorted(row)] for row in costs.values()])
    return np.array(list(costs))[(P @ table.T).argmin(axis=1)]


def measures(y, decided, costs, priors=None):
    """The confusion table, error and mean loss. Only the name of another class is an error."""
    classes = np.unique(y).tolist()
    weights = [priors[truth] / (y == truth).sum() for truth in y] if priors else None
    paid = [costs[action][truth] for truth, action in zip(y, decided, strict=True)]
    return {
        "confusion": {
            (truth, action): int(((y == truth) & (decided == action)).sum())
            for truth in classes
            for action in costs
        },
        "error": np.average(np.isin(decided, classes) & (decided != y), weights=weights),
        "mean_loss": np.average(paid, weights=weights),
    }
