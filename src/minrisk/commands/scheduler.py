"""The Dask cluster that `scheduler` names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.scores import Scores
from minrisk.files import PathLike
from minrisk.inputs.matrix import Encoded
from minrisk.messages import InputError, needs_extra, setting
from minrisk.numerics import Array
from minrisk.numerics.blocks import serial, spans
from minrisk.progress import track

T = TypeVar("T")
Client: TypeAlias = Any
"""A Dask client, or None where the work is done here."""
_LEAST_ROWS = 256


def connect(address: str | None) -> AbstractContextManager[Client]:
    """For a `with` block: the cluster's client, or None if there is no `address`."""
    if not address:
        return nullcontext()
    try:
        import distributed
    except ImportError:
        raise needs_extra(setting("scheduler"), "dask") from None
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers at {address} ({error}).",
            "Check the address.",
            address=address,
            error=str(error),
        ) from None


def not_distributable() -> InputError:
    """The error for a job that would gather every row in one place."""
    return InputError(
        "This density or these options need all rows at once, so the job cannot be distributed.",
        "Set `density` to 'qda', 'lda' or 'naive' and leave such options out, or drop `scheduler`.",
    )


def shared_paths(paths: Sequence[PathLike]) -> list[Path]:
    """The paths as workers in another folder need them."""
    if not all(Path(path).is_file() for path in paths):
        raise InputError(
            "With `scheduler`, every input must be a file that the workers can read.",
            "Check the paths.",
        )
    return [Path(path).absolute() for path in paths]


def _serially(work: Callable[..., T], *args: Any) -> T:
    with serial():
        return work(*args)


def each_task(client: Client, work: Callable[[int], T], count: int) -> Iterator[T]:
    """`work(0)`, `work(1)`, ... in order, each done by a worker."""
    for task in track(client.map(partial(_serially, work), range(count), pure=False), count):
        yield task.result()
        task.release()


class _ClusterModel(BayesModel):
    """A model that shares each batch out among the workers, for the steps that may be slow."""

    def __init__(self, model: BayesModel, client: Client) -> None:
        vars(self).update(vars(model))
        self._client, self._copy = client, client.submit(lambda: model, pure=False)

    def _shared_out(self, work: Callable[[BayesModel, Encoded], Array], X: Any) -> list[Array]:
        rows, threads = self.schema.rows(X), max(1, sum(self._client.nthreads().values()))
        step = max(_LEAST_ROWS, -(-rows.shape[0] // threads))
        tasks = [
            self._client.submit(
                _serially, work, self._copy, Encoded(rows[span], self.schema), pure=False
            )
            for span in spans(rows.shape[0], step) or [slice(0)]
        ]
        return self._client.gather(tasks)

    def scores(self, X: Any, truth: Array | None = None, weights: Array | None = None) -> Scores:
        logs = self._shared_out(lambda model, part: model.scores(part).logs, X)
        return Scores(np.hstack(logs), truth, weights, X.amounts if isinstance(X, Encoded) else {})

    def unusual(self, X: Any, **level: float) -> Array:
        return np.hstack(self._shared_out(lambda model, part: model.unusual(part, **level), X))


@contextmanager
def scoring_on(address: str | None, model: BayesModel) -> Iterator[BayesModel]:
    """The same model, whose rows are scored by the cluster's workers if there is an `address`."""
    with connect(address) as client:
        yield _ClusterModel(model, client) if client else model
