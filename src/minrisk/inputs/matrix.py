"""Rows of features from lists, arrays and data frames."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from minrisk.inputs.cluster import is_lazy
from minrisk.inputs.labels import sorted_labels
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.numerics import Array, Rows, picked
from minrisk.numerics.blocks import block_rows, spans
from minrisk.storage import Storable

Categorical = Sequence[str | int] | str | int | None


class StackedColumns:
    """A frame's columns, stacked only a block at a time."""

    def __init__(self, columns: Sequence[Array]) -> None:
        self.columns = columns
        self.shape = (len(columns[0]), len(columns))

    def __getitem__(self, rows: Any) -> Array:
        return np.array([column[rows] for column in self.columns], dtype=np.float64).T


@dataclass(frozen=True)
class Schema(Storable, kind="features"):
    """The features that a model takes.

    `names` is None for a model that matches columns by position. `categories` lists the
    values of each categorical column, which the mathematics sees as 0, 1, 2, ...

    The rest says how the training file was written, for reading later ones: the decimal mark of
    each column that had commas in its numbers, and the user's spellings of a `missing` value.
    """

    size: int
    names: tuple[str, ...] | None = None
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    decimals: Mapping[int, str] = field(default_factory=dict, compare=False)
    missing: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def restore(
        cls, size: int, names: Any, categories: Any, decimals: Any = (), missing: Any = ()
    ) -> Self:
        texts = {int(j): tuple(values) for j, values in categories.items()}
        marks = {int(j): mark for j, mark in dict(decimals).items()}
        return cls(size, names, texts, marks, tuple(missing))

    @property
    def features(self) -> tuple[str, ...]:
        """The names, or x1, x2, ... if there are none."""
        return self.names or default_names(self.size)

    @property
    def has_default_names(self) -> bool:
        """Whether the features are called as those of an array, or of a file with no header."""
        return all(re.fullmatch(r"x\d*", name) for name in self.features)

    @property
    def numeric(self) -> list[int]:
        """The positions of the columns that are not categorical."""
        return [j for j in range(self.size) if j not in self.categories]

    @property
    def on_a_line(self) -> bool:
        """Whether there is one feature, and it is a number."""
        return self.size == 1 and not self.categories

    def positions(self, names: Sequence[str | int], first: int = 0) -> list[int]:
        """The columns given by name, or else by position counted from `first`."""
        places: dict[str, int] = {str(j + first): j for j in range(self.size)}
        by_name = places | {name: j for j, name in enumerate(self.features)}
        names, found = [names] if isinstance(names, str | int) else list(names), []
        for name in names or [""]:
            # A number is a position before it is a name.
            j = places.get(str(name)) if not isinstance(name, str) else None
            if (j := by_name.get(str(name)) if j is None else j) is None:
                raise InputError(
                    "There is no feature {name!r}.",
                    "The features are {features}.",
                    name=name,
                    features=listed(self.features),
                    hint=suggestion(name, self.features),
                )
            found.append(j)
        return list(dict.fromkeys(found))

    def quote(self, columns: Array) -> str:
        """The names of the marked columns, for a message."""
        features = self.features
        return listed(features[j] for j in np.flatnonzero(columns))

    def select(self, columns: Sequence[int]) -> "Schema":
        """The schema of these columns alone."""
        kept = {i: self.categories[j] for i, j in enumerate(columns) if j in self.categories}
        marks = {i: self.decimals[j] for i, j in enumerate(columns) if j in self.decimals}
        names = self.features
        return Schema(len(columns), tuple(names[j] for j in columns), kept, marks, self.missing)

    def rows(self, X: Any, notices: list[Message] | None = None) -> Rows:
        """`X` in this schema's column order. Unseen categories are added to `notices`."""
        if isinstance(X, Encoded):
            if X.schema is self or X.schema == self:
                return X.rows
            X = X.decoded() if self._matches_by_name(X.schema) else X.values()
        if type(array := X) is not np.ndarray or X.ndim > 2:
            X = dict(X.items()) if self._is_named_row(X) else X
            if is_frame(X):
                return self._from_columns(self._matched(frame_columns(X)[0]), notices)
            array = _array(X)
        if array.ndim < 2:
            array = array.reshape((-1, 1) if self.size == 1 else (1, -1))
        self._check_width(array.shape[1])
        if array.dtype.kind in "fiub" and not self.categories:
            return array
        return self._from_columns(list(array.T), notices)

    def widened(self, X: Any) -> "Schema":
        """This schema with the categories of a further batch `X` too."""
        if not self.categories:
            return self
        from minrisk.inputs.cells import categories_of, distinct

        if is_frame(X):
            columns = self._matched(frame_columns(X)[0])
        else:
            self._check_width(len(columns := list(_array(X).reshape(len(X), -1).T)))
        found = {
            j: categories_of(distinct(columns[j], self.features[j]), self.features[j], True)
            for j in self.categories
        }
        return self | replace(self, categories=found)

    def __or__(self, other: "Schema") -> "Schema":
        """The same columns, with the categories of both."""
        if self.categories == other.categories:
            return self
        from minrisk.inputs.cells import refuse_many_categories

        both = {j: sorted_labels({*v, *other.categories[j]}) for j, v in self.categories.items()}
        for j, values in both.items():
            refuse_many_categories(self.features[j], len(values))
        return replace(self, categories=both)

    def _matches_by_name(self, other: "Schema") -> bool:
        """Whether names say where `other`'s columns go; x1, x2, ... count only if both use them."""
        if not (self.names and other.names):
            return False
        shared = not set(self.names).isdisjoint(other.names)
        return shared or not (self.has_default_names or other.has_default_names)

    def _is_named_row(self, X: Any) -> bool:
        """Whether `X` is one row of a pandas frame, whose index holds the column names."""
        series = getattr(X, "ndim", None) == 1 and hasattr(X, "keys")
        return series and self.size > 1 and not set(self.names or ()).isdisjoint(map(str, X.keys()))

    def _check_width(self, width: int) -> None:
        if width != self.size:
            raise InputError(
                "X has {width} features, but the model takes {size} ({features}).",
                "Give one row per observation.",
                width=width,
                size=self.size,
                features=listed(self.features),
            )

    def _matched(self, columns: dict[str, Any]) -> list[Any]:
        if self.names is None:
            self._check_width(len(columns))
            return list(columns.values())
        if absent := [name for name in self.names if name not in columns]:
            raise InputError(
                "The model needs column {absent}, but X has only {columns}.",
                "Add it, or rename the column that holds it.",
                hint=suggestion(absent[0], set(columns) - set(self.names)),
                absent=listed(absent),
                columns=listed(columns),
            )
        return [columns[name] for name in self.names]

    def _from_columns(self, columns: list[Any], notices: list[Message] | None) -> Rows:
        from minrisk.inputs.cells import category_codes, numbers

        return StackedColumns(
            [
                category_codes(column, name, self.categories[j], notices)
                if j in self.categories
                else numbers(column, name)
                for j, (name, column) in enumerate(zip(self.features, columns, strict=True))
            ]
        )

    def refuse_infinity(self, X: Rows) -> None:
        """Name the first infinite cell of `X`, if there is one."""
        for span in spans(X.shape[0], block_rows(self.size)):
            for row, column in np.argwhere(np.isinf(X[span]))[:1]:
                raise InputError(
                    "Row {row}, column {name!r} is infinite (rows count from 1).",
                    "Correct it, or write NaN for a missing value.",
                    row=span.start + row + 1,
                    name=self.features[column],
                )


@dataclass(frozen=True)
class Encoded:
    """Rows that are already numbers, with their schema; accepted wherever X is.

    `amounts` has the (n,) values of each cost that differs by row.
    """

    rows: Rows
    schema: Schema
    amounts: Mapping[Any, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.rows.shape[0]

    def __getitem__(self, rows: Any) -> "Encoded":
        amounts = {name: values[rows] for name, values in self.amounts.items()}
        return Encoded(picked(self.rows, rows), self.schema, amounts)

    @classmethod
    def joined(cls, parts: Sequence["Encoded"]) -> "Encoded":
        """Batches with the same columns, as one."""
        amounts = {
            name: np.concatenate([p.amounts[name] for p in parts]) for name in parts[0].amounts
        }
        return Encoded(np.concatenate([part.array() for part in parts]), parts[0].schema, amounts)

    def array(self) -> Array:
        """All rows as one float64 array."""
        return np.asarray(self.rows[:], dtype=np.float64)

    def column(self, j: int) -> Array:
        """One column, without stacking the others."""
        rows = self.rows
        return rows.columns[j] if isinstance(rows, StackedColumns) else rows[:][:, j]

    def decoded(self) -> dict[str, Array]:
        """Each column by name. A categorical one holds its texts, and None for a gap."""
        columns = list(self.array().T)
        for j, texts in self.schema.categories.items():
            codes = np.nan_to_num(columns[j], nan=-1).astype(np.intp)
            columns[j] = np.array([*texts, None], dtype=object)[codes]
        return dict(zip(self.schema.features, columns, strict=True))

    def values(self) -> Array:
        """`decoded` as one (n, d) array, which holds objects if there are categories."""
        return np.array([*self.decoded().values()]).T if self.schema.categories else self.array()

    def cells(self) -> list[list[Any]]:
        """The rows as the user knows them: categories as their text, and gaps as None."""
        return [[v if v == v else None for v in row] for row in self.values().tolist()]

    def select(self, columns: Sequence[int]) -> "Encoded":
        """These columns alone."""
        return Encoded(self.rows[:][:, list(columns)], self.schema.select(columns), self.amounts)


def default_names(size: int) -> tuple[str, ...]:
    """What features are called when they have no names."""
    return ("x",) if size == 1 else tuple(f"x{j + 1}" for j in range(size))


def training_rows(X: Any, categorical: Categorical = None) -> Encoded:
    """Rows to learn from, and the schema that they imply. A plain vector is one feature.

    `categorical` declares columns of codes, by name or position from 0, or is "all".
    """
    if isinstance(X, Encoded):
        if categorical is None:
            return Encoded(X.rows, X.schema, X.amounts)
        known = X.schema
        named = training_rows(X.decoded(), [*known.categories, *_declared(known, categorical)])
        return Encoded(named.rows, replace(known, categories=named.schema.categories), X.amounts)
    names, types = None, dict[int, str]()
    if is_frame(X):
        by_name, types = frame_columns(X)
        names, columns = tuple(by_name), list(by_name.values())
    else:
        array = _array(X)
        array = array.reshape(-1, 1) if array.ndim < 2 else array
        if array.size and array.dtype.kind in "fiub" and categorical is None:
            return Encoded(array, Schema(array.shape[1]))
        columns = list(array.T)
    if not columns or not len(columns[0]):
        raise InputError("X is empty.", "Give at least one row and one feature.")
    from minrisk.inputs.cells import categories_of, distinct, is_text

    schema = Schema(len(columns), names)
    declared = {*_declared(schema, categorical), *(j for j in types if types[j] == "category")}
    found = {}
    for j, name in enumerate(schema.features):
        if j in declared or is_text(columns[j]):
            columns[j] = distinct(columns[j], name)
            found[j] = categories_of(columns[j], name, j in declared, j in types)
    schema = replace(schema, categories={j: values for j, values in found.items() if values})
    return Encoded(schema._from_columns(columns, None), schema)


def batch_rows(X: Any, categorical: Categorical, earlier: Schema | None) -> Encoded:
    """`training_rows` for one batch of many. The first settles which columns are categorical."""
    if earlier:
        return Encoded((schema := earlier.widened(X)).rows(X), schema)
    rows = training_rows(X, categorical)
    # Such a column has passed for numbers only if it has no values yet.
    texts = [*_declared(rows.schema, categorical), *(frame_columns(X)[1] if is_frame(X) else ())]
    categories = {
        j: rows.schema.categories.get(j, ()) for j in sorted({*texts, *rows.schema.categories})
    }
    return replace(rows, schema=replace(rows.schema, categories=categories))


def _declared(schema: Schema, categorical: Categorical) -> Sequence[int]:
    if isinstance(categorical, str) and categorical == "all":
        return range(schema.size)
    if isinstance(categorical, str | int):
        return schema.positions([categorical])
    return schema.positions(categorical) if categorical is not None and len(categorical) else []


def is_frame(X: Any) -> bool:
    """Whether `X` has named columns."""
    return hasattr(type(X), "columns") or isinstance(X, dict)


def frame_columns(X: Any) -> tuple[dict[str, Any], dict[int, str]]:
    """The columns by name, and the places of those whose type is "category" or "text".

    Text stays a series, as an array of it would take an object for each row.
    """
    if isinstance(X, dict):
        columns = {str(name): np.atleast_1d(_array(values)) for name, values in X.items()}
        if len({column.shape for column in columns.values()}) > 1:
            raise InputError("The columns of X differ in length.", "Give each one value per row.")
        if any(column.ndim > 1 for column in columns.values()):
            raise InputError("The columns of X hold lists.", "Give each one value per row.")
        return columns, {}
    import narwhals as nw

    _refuse_lazy(X)
    try:
        frame = nw.from_native(X, eager_only=True)
    except TypeError:
        raise InputError(
            "X is a {kind}, which is not a table in memory.",
            "Collect it first.",
            kind=type(X).__name__,
        ) from None
    except nw.exceptions.DuplicateError:
        twice = [name for name, count in Counter(X.columns).items() if count > 1]
        raise InputError(
            "X has column {twice} twice.", "Rename one.", twice=listed(twice)
        ) from None
    kinds = {nw.Categorical: "category", nw.Enum: "category", nw.Boolean: "category"}
    columns, types = {}, {}
    for j, column in enumerate(frame.iter_columns()):
        kind = column.dtype.base_type()
        text = kind in (nw.String, nw.Categorical, nw.Enum)
        columns[str(column.name)] = column.to_native() if text else column.to_numpy()
        if kind in kinds:
            types[j] = kinds[kind]
        # The objects of pandas declare nothing.
        elif kind is nw.String and str(getattr(column.to_native(), "dtype", "")) != "object":
            types[j] = "text"
    return columns, types


def _array(X: Any) -> Array:
    if type(X) is np.ndarray:
        array = X
    elif hasattr(X, "toarray"):
        raise InputError("X is a sparse matrix.", "Pass X.toarray() instead.")
    elif isinstance(X, np.ma.MaskedArray):
        array = np.ma.filled(X.astype(np.float64), np.nan)
    else:
        _refuse_lazy(X)
        try:
            array = np.asarray(X)
        except ValueError:
            raise InputError(
                "The rows of X differ in length.", "Give each every feature."
            ) from None
        if array.dtype.kind == "U":
            array = np.asarray(X, dtype=object)
    if array.ndim > 2:
        raise InputError(
            "X has shape {shape}.", "Give a table with one row per observation.", shape=array.shape
        )
    return array


def _refuse_lazy(X: Any) -> None:
    if is_lazy(X):
        raise InputError(
            "This step cannot be distributed, and would collect the whole Dask collection.",
            "Pass X.compute() if that is what you want.",
        )
