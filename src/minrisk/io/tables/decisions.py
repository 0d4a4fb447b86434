"""Decisions as a table beside the input's own columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.inputs.labels import texts
from minrisk.inputs.matrix import Encoded
from minrisk.io.tables.queries import QueryBatch, QueryFiles
from minrisk.io.tables.reader import TableSource
from minrisk.io.tables.roles import ColumnSelection
from minrisk.io.tables.writing import OutputBatch
from minrisk.messages import InputError, Message, listed
from minrisk.monitoring.reasons import reasons
from minrisk.numerics import Array

Extra = Callable[[QueryBatch, Array], Sequence[pl.Series]]
"""Looks at a batch and the index of each row's action, and may add columns."""


def decision_columns(scores: Scores, policy: Policy, chosen: Array | None = None) -> pl.DataFrame:
    """`decision`, `posterior_<class>` and `risk_<action>`."""
    actions, posterior = texts(policy.actions), scores.posterior(policy).T
    names = [f"posterior_{c}" for c in texts(policy.classes)] + [f"risk_{a}" for a in actions]
    values = map(pl.Series, names, [*posterior, *scores.risk(policy).T])
    return pl.DataFrame(
        [
            pl.Series("decision", actions).gather(
                scores.choose(policy) if chosen is None else chosen
            ),
            *values,
        ]
    )


def reason_columns(model: BayesModel, policy: Policy, X: Encoded, chosen: Array) -> list[pl.Series]:
    """`reason_1`, `reason_2`, ... for the `chosen` actions."""
    found = reasons(model, policy, X, chosen)
    return [pl.Series(f"reason_{i}", each, pl.String) for i, each in enumerate(found, 1)]


def written_rows(
    sources: Sequence[TableSource], model: BayesModel, selection: ColumnSelection
) -> QueryFiles:
    """Rows to decide, with their cells as they were written."""
    reading = replace(selection.reading, keep_text=True)
    return QueryFiles(sources, model, replace(selection, reading=reading))


def decided_batches(
    model: BayesModel,
    loss: Loss | None,
    rows: QueryFiles,
    extras: Sequence[Extra] = (),
    allocated: Array | None = None,
    scored: Iterator[Array] | None = None,
) -> Iterator[OutputBatch]:
    """Each batch's own columns, then the decision on each row, unless that is `allocated`.

    `scored` has each batch's (K, n) scores, if an earlier pass has kept them.
    """
    names, policy, done = None, model.policy(loss), 0
    for batch in rows:
        given = batch.table.frame
        names = names or given.columns
        if set(names) != set(given.columns):
            raise InputError(
                "{source} has other columns than the first file.",
                "Decide it alone.",
                source=batch.table.source,
            )
        batch = replace(batch, X=replace(batch.X, rows=(values := batch.X.array())))
        scores = Scores(next(scored), amounts=batch.X.amounts) if scored else model.scores(batch.X)
        done += len(values)
        chosen = (
            scores.choose(policy) if allocated is None else allocated[done - len(values) : done]
        )
        more = [column for extra in extras for column in extra(batch, chosen)]
        added = decision_columns(scores, policy, chosen).hstack(more)
        numbers = {
            names.index(name): values[:, j]
            for j, name in enumerate(rows.roles.features)
            if j not in model.schema.categories
        }
        plain = {names.index(name) for name, bare in rows.notation.plain.items() if bare}
        yield OutputBatch(beside(pl.DataFrame(map(given.get_column, names)), added), numbers, plain)


def decision_frames(
    model: BayesModel, loss: Loss | None, rows: QueryFiles
) -> Iterator[pl.DataFrame]:
    """The batches with their decisions, for a text file."""
    return (batch.written for batch in decided_batches(model, loss, rows))


@dataclass
class UnusualRows:
    """Counts the rows that are unlike every class, and if `marked` gives them a column."""

    model: BayesModel
    marked: bool
    count: int = 0
    lines: list[int] = field(default_factory=list)

    def __call__(self, batch: QueryBatch, chosen: Array) -> list[pl.Series]:
        """Look at one batch."""
        unusual = pl.Series("unusual", self.model.unusual(batch.X))
        self.count += int(unusual.sum())
        self.lines = [*self.lines, *batch.table.lines.filter(unusual).head(8)][:8]
        return [unusual] if self.marked else []

    def notes(self) -> list[Message]:
        """After the last batch: what to tell the user."""
        notice = Message(
            "{n} row(s) are unlike every class, so their posteriors mean little: line {lines}.",
            n=f"{self.count:,}",
            lines=listed(self.lines) + ", ..." * (self.count > len(self.lines)),
        )
        return [notice] if self.count else []


def beside(given: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Join columns. An input column with the name of a result is kept as input_<name>."""
    taken = [*given.columns, *added.columns]
    kept = [c.alias(_unused(c.name, taken)) if c.name in added else c for c in given.iter_columns()]
    return pl.DataFrame([*kept, *added.iter_columns()])


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"input_{name}", taken) if name in taken else name
