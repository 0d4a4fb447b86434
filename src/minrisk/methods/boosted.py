"""Boosted trees. LightGBM grows them, and a model holds and applies them as plain numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.decision.source import Source
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, Message
from minrisk.methods.base import Fit, Learner, Method
from minrisk.methods.folds import InnerFolds
from minrisk.methods.logistic import Member
from minrisk.methods.transforms import Design, Transformed
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, each_block

MOST_ROWS = 100_000
_LEAVES = 16
_SETTINGS = {
    "num_leaves": _LEAVES,
    "learning_rate": 0.2,
    "extra_trees": True,  # Random cuts give smoother, better calibrated scores.
    "feature_fraction": 0.8,
    "min_data_in_leaf": 2,
    "lambda_l2": 10,
    "max_bin": 63,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "num_threads": 1,  # The folds run side by side instead, and any machine gives the same trees.
    "verbosity": -1,
}
_ROUNDS_BETWEEN_LOOKS = 10
# Growth ends once a look gains less than this share of the log loss of the priors alone.
_LEAST_GAIN = 0.002
_MOST_ROUNDS = 500
_MOST_TREES = 4_000


@dataclass(frozen=True)
class Trees(Source, kind="trees"):
    """`bias` (K,) plus the `leaves` (T, 16) that a row reaches, each tree for one of `classes`.

    At a node a row goes `left` if its value in `columns` is at most `limits`, and else `right`.
    These are (T, 15); a child below 0 is the leaf ~child. `counts` are the rows in each leaf.
    """

    size: int
    bias: Array
    classes: Array
    columns: Array
    limits: Array
    left: Array
    right: Array
    leaves: Array
    counts: Array

    @cached_property
    def _tables(self) -> list[tuple[int, Array, Array]]:
        """Each column, its limits, and for each interval between them every tree's possible leaves.

        The leaves are bits. Only the one that a row reaches is possible in all its columns.
        """
        T, trees = len(self.leaves), np.arange(len(self.leaves))
        below = np.zeros((T, 2 * _LEAVES), dtype=np.uint16)
        below[:, ~np.arange(_LEAVES)] = 1 << np.arange(_LEAVES)
        for node in reversed(range(_LEAVES - 1)):  # Children come after their parents.
            below[:, node] = below[trees, self.left[:, node]] | below[trees, self.right[:, node]]
        tables = []
        for j in np.unique(self.columns[self.left != 0]).tolist():
            tree, split = np.nonzero((self.columns == j) & (self.left != 0))
            limits, rank = np.unique(self.limits[tree, split], return_inverse=True)
            low, high = np.full((2, len(limits) + 1, T), 2**_LEAVES - 1, dtype=np.uint16)
            np.bitwise_and.at(low, (rank, tree), ~below[tree, self.right[tree, split]])
            np.bitwise_and.at(high, (rank + 1, tree), ~below[tree, self.left[tree, split]])
            possible = np.bitwise_and.accumulate(low[::-1])[::-1] & np.bitwise_and.accumulate(high)
            tables.append((j, limits, possible))
        return tables

    @property
    def step(self) -> int:
        return block_rows(2 * len(self.leaves), least=16)

    def reached(self, block: Array) -> Array:
        """(m, T): the place in the flattened `leaves` of the leaf that each row reaches."""
        possible = np.full((len(block), len(self.leaves)), 2**_LEAVES - 1, dtype=np.uint16)
        for j, limits, table in self._tables:
            possible &= table.take(limits.searchsorted(block[:, j]), axis=0)
        # The lowest bit that is set; a tree's unused leaves lie above it.
        return np.bitwise_count(~possible & (possible - 1)) + _LEAVES * np.arange(len(self.leaves))

    def exact(self, block: Array) -> Array:
        owners = (self.classes == np.arange(len(self.bias))[:, None]).astype(np.float64)
        return owners @ self.leaves.take(self.reached(block)).T + self.bias[:, None]


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            "Boosted trees need LightGBM, which cannot load its OpenMP library.",
            "On macOS run 'brew install libomp'; on Linux install libgomp. Or name another "
            "`density`, such as 'logistic'.",
        ) from error
    return lightgbm


def boosted_member(Z: Array, folds: InnerFolds) -> Member:
    """The mean of the splits' models, grown until their held-out log loss stops falling."""
    lightgbm, sample, K = _lightgbm(), folds.sample, len(folds.sample.classes)
    settings = _SETTINGS | (
        {"objective": "binary"} if K == 2 else {"objective": "multiclass", "num_class": K}
    )
    rows = lightgbm.Dataset(Z, sample.y.codes, weight=sample.weights, params=settings).construct()

    def part(mask: Array) -> Any:
        # In LightGBM 4.7 for Windows, Dataset.subset can crash or give wrong trees.
        weights = None if sample.weights is None else sample.weights[mask]
        return rows.create_valid(Z[mask], sample.y.codes[mask], weight=weights, params=settings)

    boosters = []
    for seed, split in enumerate(folds.splits):
        train, test = map(part, split)
        boosters.append(
            lightgbm.Booster(settings | {"seed": seed}, train).add_valid(test, "held out")
        )
    losses, sizes = np.empty(len(boosters)), [split.test.sum() for split in folds.splits]

    def grow(span: slice) -> None:
        # Each thread prints to standard output until it has read the settings itself.
        lightgbm.Dataset(np.zeros((1, 1)), params=_SETTINGS).construct()
        for i in range(len(boosters))[span]:
            for _ in range(_ROUNDS_BETWEEN_LOOKS):
                boosters[i].update()
            losses[i] = boosters[i].eval_valid()[0][2]

    worthwhile = _LEAST_GAIN * sum(sizes) * -(np.exp(folds.log_shares) @ folds.log_shares)
    least, rounds, most = np.inf, 0, min(_MOST_ROUNDS, max(_MOST_TREES // K, 20))
    for grown in range(_ROUNDS_BETWEEN_LOOKS, most + 1, _ROUNDS_BETWEEN_LOOKS):
        each_block(grow, len(boosters), 1)
        if (loss := losses @ sizes) < least - worthwhile:
            least, rounds = loss, grown
        elif grown > rounds + _ROUNDS_BETWEEN_LOOKS:
            break
    logs = np.zeros((K, len(Z)))
    for booster, split in zip(boosters, folds.splits, strict=True):
        scores = booster.predict(Z[split.test], raw_score=True, num_iteration=rounds, num_threads=1)
        logs[int(K == 2) :, split.test] = scores.T
    if sample.order is not None:  # No split has learnt from the latest rows.
        boosters = [lightgbm.train(settings, rows, rounds)]
    source = _mean_of(
        [booster.model_to_string(rounds) for booster in boosters], Z.shape[1], -folds.log_shares
    )
    return Member(source, logs - folds.log_shares[:, None])


def _mean_of(models: Sequence[str], size: int, bias: Array) -> Trees:
    """LightGBM hands out its trees as text alone, with all their digits."""

    def table(key: str, width: int, dtype: type) -> Array:
        lines = [line.split() for model in models for line in re.findall(f"\n{key}=(.*)", model)]
        return np.array([line + ["0"] * (width - len(line)) for line in lines], dtype=dtype)

    nodes = {
        "split_feature": np.intp,
        "threshold": float,
        "left_child": np.intp,
        "right_child": np.intp,
    }
    leaves, K = table("leaf_value", _LEAVES, float) / len(models), len(bias)
    classes = np.ones(len(leaves), np.intp) if K == 2 else np.arange(len(leaves)) % K
    columns, limits, left, right = (table(key, _LEAVES - 1, dtype) for key, dtype in nodes.items())
    return Trees(
        size,
        bias,
        classes,
        columns,
        limits,
        left,
        right,
        leaves,
        table("leaf_count", _LEAVES, np.intp),
    )


@dataclass(frozen=True, kw_only=True)
class Boosted(Method):
    """Gradient-boosted trees."""

    name = "boosted"
    folds = 5
    title = Message("gradient-boosted trees")
    principle = (
        Message("Boosting adds up small trees, each fitted to what the earlier ones got wrong:"),
        r"P(\omega_i \mid x) \propto \exp \sum_t f_{it}(x)",
    )

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        folds = InnerFolds.of(sample, MOST_ROWS)
        design = Design.of(folds.sample)
        trees = boosted_member(design(folds.sample.X.array()), folds).source
        return folds.fit(sample, Transformed(design, trees, sample.schema.size))
