"""Labelled rows, checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minrisk.inputs.amounts import Amount, amounts_of, without_columns
from minrisk.inputs.labels import Label, Labels, code_type, encode
from minrisk.inputs.matrix import Categorical, Encoded, Schema, training_rows
from minrisk.inputs.splitting import group_codes, order_ranks
from minrisk.inputs.values import row_weights
from minrisk.messages import InputError
from minrisk.numerics import Array


@dataclass(frozen=True)
class Sample:
    """Checked rows with their labels. Indexing drops the classes that are left without rows.

    Splits keep rows with the same code in `groups` together, and test only on rows that come
    later in `order`.
    """

    X: Encoded
    y: Labels
    weights: Array | None = None
    groups: Array | None = None
    order: Array | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        weights: Any = None,
        categorical: Categorical = None,
        groups: Any = None,
        order: Any = None,
        amounts: Sequence[Amount] = (),
    ) -> "Sample":
        """Check what the user passed. Columns that are `amounts` are costs, and no features."""
        rows = training_rows(without_columns(X, amounts), categorical)
        if amounts:
            rows = replace(rows, amounts=amounts_of(amounts, X, len(rows)))
        n = len(rows)
        sample = cls(
            rows,
            encode(y, n),
            row_weights(weights, n),
            group_codes(groups, n),
            order_ranks(order, n),
        )
        if sample.weights is not None and not sample.weights.all():
            if not sample.weights.any():
                raise InputError("All weights are zero.", "Give some rows a weight above 0.")
            rows.schema.refuse_infinity(rows.rows)
            return sample[sample.weights > 0]
        return sample._without_empty_classes() if isinstance(y, Labels) else sample

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, rows: Any) -> "Sample":
        """These rows, under the same classes even if one is left empty."""
        beside = (self.weights, self.groups, self.order)
        return Sample(self.X[rows], self.y[rows], *(None if a is None else a[rows] for a in beside))

    def __getitem__(self, rows: Any) -> "Sample":
        return self.rows(rows)._without_empty_classes()

    @classmethod
    def joined(cls, samples: Sequence["Sample"]) -> "Sample":
        """Batches with the same classes and columns, as one."""
        first = samples[0]
        X = Encoded.joined([s.X for s in samples])
        y = Labels(first.classes, np.concatenate([s.y.codes for s in samples]))
        return cls(
            X,
            y,
            None if first.weights is None else np.concatenate([s.row_weights for s in samples]),
        )

    def _without_empty_classes(self) -> "Sample":
        present = self.y.counts > 0
        if present.all():
            return self
        classes = tuple(self.classes[k] for k in np.flatnonzero(present))
        codes = (present.cumsum() - 1).astype(code_type(len(classes)))[self.y.codes]
        return replace(self, y=Labels(classes, codes))

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.y.classes

    @property
    def schema(self) -> Schema:
        return self.X.schema

    @property
    def row_weights(self) -> Array:
        """Each row's weight; 1 if none were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def counts(self) -> Array:
        """Each class's total weight."""
        return np.bincount(self.y.codes, self.weights, len(self.classes)).astype(np.float64)

    def select(self, columns: Sequence[int]) -> "Sample":
        """These columns alone."""
        return replace(self, X=self.X.select(columns))

    def numeric(self) -> "Sample":
        """The columns that are not categorical."""
        return self.select(self.schema.numeric)


@dataclass(frozen=True)
class PlacedRows:
    """One batch of many, and the place of its first row among all, counted from 0."""

    sample: Sample
    start: int = 0

    @property
    def places(self) -> Array:
        return self.start + np.arange(len(self.sample))
