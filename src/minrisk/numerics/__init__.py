"""Array routines with no notion of labels, files or decisions."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

EPSILON = float(np.finfo(np.float64).eps)
# Terms up to this size may cancel: times EPSILON it is the error in a log density.
LARGEST_TERM = 2e5


class Rows(Protocol):
    """A matrix that hands out runs of rows, so that it need never be converted whole."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Any, /) -> Any: ...


def frozen(values: Any) -> Array:
    """A read-only float64 copy."""
    array = np.array(values, dtype=np.float64)
    array.setflags(write=False)
    return array


def picked(X: Rows, rows: Any) -> Array:
    """``X[rows]``, by `take` where that is several times quicker."""
    if isinstance(X, np.ndarray) and X.flags.c_contiguous and isinstance(rows, np.ndarray):
        return X.compress(rows, axis=0) if rows.dtype == bool else X.take(rows, axis=0)
    return X[rows]
