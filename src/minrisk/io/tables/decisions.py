"""Decisions as a table beside the input's own columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.inputs.labels import texts
from minrisk.io.tables import cells
from minrisk.io.tables.queries import QueryBatch
from minrisk.messages import InputError, Message, listed


def decision_columns(scores: Scores, policy: Policy) -> pl.DataFrame:
    """`decision`, `posterior_<class>` and `risk_<action>`."""
    actions, posterior = texts(policy.actions), scores.posterior(policy).T
    names = [f"posterior_{c}" for c in texts(policy.classes)] + [f"risk_{a}" for a in actions]
    values = map(pl.Series, names, [*posterior, *scores.risk(policy).T])
    return pl.DataFrame([pl.Series("decision", actions).gather(scores.choose(policy)), *values])


def decision_frames(
    model: BayesModel,
    loss: Loss | None,
    batches: Iterable[QueryBatch],
    unusual: "UnusualRows | None" = None,
) -> Iterator[pl.DataFrame]:
    """Each batch's own columns, then the decision on each row."""
    names, policy = None, model.policy(loss)
    for queries in batches:
        given = queries.table.frame
        if queries.table.decimal_comma:
            given = pl.DataFrame([_with_points(column) for column in given.iter_columns()])
        names = names or given.columns
        if set(names) != set(given.columns):
            raise InputError(
                "{source} has other columns than the first file.",
                "Decide it alone.",
                source=queries.table.source,
            )
        added = decision_columns(model.scores(queries.X), policy).hstack(
            unusual.columns(model, queries) if unusual else []
        )
        yield beside(given.select(pl.selectors.by_name(names)), added)


@dataclass
class UnusualRows:
    """Counts the rows that are unlike every class, and if `marked` gives them a column."""

    marked: bool
    count: int = 0
    lines: list[int] = field(default_factory=list)

    def columns(self, model: BayesModel, batch: QueryBatch) -> list[pl.Series]:
        """Look at one batch."""
        unusual = pl.Series("unusual", model.unusual(batch.X))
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


def _with_points(column: pl.Series) -> pl.Series:
    """Decimal commas as points, like those of the results. Every other cell stays as it is."""
    values = cells.numbers(column, decimal_comma=True)[0]
    marked = values.is_not_null() & column.str.contains("[,.]")
    return values.cast(pl.String).zip_with(marked.fill_null(False), column)


def beside(given: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Join columns. An input column with the name of a result is kept as input_<name>."""
    taken = [*given.columns, *added.columns]
    clashes = {name: _unused(name, taken) for name in given.columns if name in added.columns}
    return given.rename(clashes).hstack(added)


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"input_{name}", taken) if name in taken else name
