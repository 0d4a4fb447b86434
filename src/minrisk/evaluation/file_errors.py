"""Each model's error on each test file."""

from collections.abc import Mapping
from dataclasses import dataclass

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.evaluation.evaluate import TestedRows, priced_policy
from minrisk.inputs.sample import Sample


@dataclass(frozen=True)
class FileError:
    """A `model` on the `rows` of a `file`, of which the share `overlap` were its training rows."""

    model: str
    file: str
    rows: int
    errors: int
    error: float
    mean_loss: float | None = None
    overlap: float | None = None


def file_errors(
    models: Mapping[str, BayesModel], tests: Mapping[str, Sample], loss: Loss | None
) -> list[FileError]:
    """Plain shares of each file's rows. A model may use only some of their columns."""
    found = []
    for name, model in models.items():
        policy = priced_policy(model, loss)
        for file, test in tests.items():
            rows = test.select(test.schema.positions(model.features))
            seen = TestedRows.of(model, policy, rows.X, rows.y).evaluation(model, None, None)
            cost = seen.mean_loss if seen.priced else None
            found.append(
                FileError(name, file, seen.rows, seen.errors, seen.error, cost, seen.overlap)
            )
    return found
