"""New rows against the rows that a model was fitted on."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Encoded, Schema
from minrisk.language import tr
from minrisk.messages import Message, listed
from minrisk.monitoring.moves import moved_columns, plausible, with_ties
from minrisk.monitoring.reasons import cell_text
from minrisk.numerics import Array
from minrisk.numerics.deciles import EDGES, GAPS, ColumnSummary, deciles

_MOST_ROWS, _MOST_NUMBERS = 4096, 2**20
_MOST_NAMED = 8
# Pounds and kilograms are about the nearest units that are worth telling from a change.
_LEAST_FACTOR = 1.8


@dataclass(frozen=True)
class Move:
    """How a `column` moved: by its "unit", its "gaps" or its "values".

    `factor` is the size of the new values over that of the old, where the unit seems changed.
    """

    column: str
    kind: Literal["unit", "gaps", "values"]
    notice: Message
    factor: float | None = None


@dataclass(frozen=True)
class Drift:
    """What has changed since training. `str(drift)` says it in words.

    Attributes
    ----------
    columns : list of str
        The names of the columns that moved; `moves` says how.
    decisions : dict of action to (float, float)
        The share in training and now, of each action whose share has changed.
    notices : tuple of str
    checked : bool
        False if the model keeps no summary to compare with.
    """

    columns: list[str]
    moves: tuple[Move, ...]
    decisions: dict[Label, tuple[float, float]]
    notices: tuple[Message, ...]
    checked: bool

    def __str__(self) -> str:
        return "\n".join(notice.text() for notice in self.notices) or tr("No drift was found.")


class DriftCheck:
    """Counts the decisions of any number of batches, and keeps a random sample of their rows."""

    def __init__(self, model: BayesModel, policy: Policy) -> None:
        self._model, self._policy = model, policy
        self._random, self._counts = np.random.default_rng(0), np.zeros(len(policy.actions))
        self._most = min(_MOST_ROWS, max(_MOST_NUMBERS // model.schema.size, 256))
        # The rows with the lowest random keys are a sample, and the same one for any batching.
        self._keys, self._rows = np.empty(0), np.empty((0, model.schema.size))

    def add(self, rows: Encoded, chosen: Array) -> None:
        """Take in a batch, with the index of each row's action."""
        self._counts += np.bincount(chosen, minlength=len(self._counts))
        keys, old = np.r_[self._keys, self._random.random(len(rows))], len(self._keys)
        limit = np.partition(keys, self._most)[self._most] if len(keys) > self._most else 1
        kept = np.flatnonzero(keys < limit)
        added = self._model.schema.rows(rows)[kept[kept >= old] - old]
        self._keys, self._rows = keys[kept], np.vstack([self._rows[kept[kept < old]], added])

    def result(self) -> Drift:
        """The drift of all rows so far."""
        summary = self._model.training and self._model.training.columns
        moves = _moves(self._model.schema, summary, self._rows) if summary else ()
        notices = [move.notice for move in moves[:_MOST_NAMED]]
        if rest := [move.column for move in moves[_MOST_NAMED:]]:
            notices.append(Message("These columns have moved too: {names}.", names=listed(rest)))
        if notices:
            notices.append(
                Message(
                    "The new rows are unlike the training rows, so the decisions may be wrong.",
                    "Check where they come from; if the change is real, fit again on recent rows.",
                )
            )
        if not summary:
            notices.append(
                Message(
                    "This model keeps no summary of training columns, so drift cannot be checked.",
                    "Fit it again from its rows to get one.",
                )
            )
        decisions = self._changed_decisions()
        notices += [
            Message(
                "The decision {action!r} goes to {now:.1%} of these rows, against {before:.1%} in"
                " training.",
                action=action,
                now=now,
                before=before,
            )
            for action, (before, now) in decisions.items()
        ]
        return Drift([m.column for m in moves], moves, decisions, tuple(notices), bool(summary))

    def _changed_decisions(self) -> dict[Label, tuple[float, float]]:
        training, n = self._model.training, self._counts.sum()
        if not (n and training and (record := training.record) and record.describes(self._policy)):
            return {}
        if record.confusion is None or not (tested := record.confusion.sum(axis=1)).all():
            return {}
        mix, now = training.counts / training.counts.sum(), self._counts / n
        before = mix / tested @ record.confusion
        noise = 1 / n + mix**2 @ (1 / tested) * max(1, tested.sum() / record.rows)
        low, high = plausible(now, noise, len(now))
        changed = np.flatnonzero((before < low) | (before > high))
        return {self._policy.actions[a]: (float(before[a]), float(now[a])) for a in changed}


def drift(model: BayesModel, X: Any) -> Drift:
    """Compare rows in memory with the model's training rows."""
    policy = model.policy()
    rows = model.encoded(X, policy.plain)
    model.schema.refuse_infinity(rows.rows)
    # Only a record needs the decisions, and rows that are far enough out have none.
    scored = model.training and model.training.record and not policy.by_row
    check = DriftCheck(model, policy)
    check.add(rows, model.scores(rows).choose(policy) if scored else np.empty(0, np.intp))
    return check.result()


def _moves(schema: Schema, training: ColumnSummary, rows: Array) -> tuple[Move, ...]:
    if not len(rows):
        return ()
    new = ColumnSummary.of(rows, np.zeros(len(rows), np.intp), 1, None, training.edges)
    before, now, edges = training.pooled, new.pooled, deciles(rows)
    return tuple(
        _rescaled(schema, j, training.edges[j], edges[j])
        or _shifted(schema, j, training.edges[j], before[j], now[j])
        for j in np.flatnonzero(moved_columns(training, new)).tolist()
    )


@np.errstate(all="ignore")
def _rescaled(schema: Schema, j: int, old: Array, new: Array) -> Move | None:
    """A change of unit stretches the size of the deciles and their spread alike."""
    size, spread = np.log([np.abs(new).sum() / np.abs(old).sum(), new.std() / old.std()])
    alike = abs(size - spread) < min(abs(size) / 3, 1)
    if j in schema.categories or not (alike and abs(size) > math.log(_LEAST_FACTOR)):
        return None
    name, factor = schema.features[j], math.exp(size)
    notice = Message(
        "Column {name!r} seems to be in another unit: its values are about {factor} times those"
        " in training.",
        "Convert it to the unit that the model was fitted on.",
        name=name,
        factor=cell_text(schema, j, factor, 2 if 0.05 < factor < 20 else 1),
    )
    return Move(name, "unit", notice, factor)


def _shifted(schema: Schema, j: int, edges: Array, before: Array, now: Array) -> Move:
    """The move in words, by the share that changed most."""
    name, before, now = schema.features[j], with_ties(before), with_ties(now)
    change = np.abs(now - before)
    # New gaps take rows from every other share, and so they come first.
    if change[GAPS] > change.max() / 2:
        notice = Message(
            "Column {name!r} is missing or unknown in {now:.0%} of these rows, against"
            " {before:.0%} in training.",
            name=name,
            now=now[GAPS],
            before=before[GAPS],
        )
        return Move(name, "gaps", notice)
    if j in schema.categories:  # Their order means nothing.
        largest, change[: GAPS + 1] = change.max(), 0
        if change.max() < largest / 2:
            notice = Message("Column {name!r} has another mix of categories.", name=name)
            return Move(name, "values", notice)
    # Of equal changes, the one nearest the median says most.
    places = np.delete(np.arange(len(change)), GAPS)
    at = places[(change - np.abs(before - 0.5) / 1000)[places].argmax()]
    sign, edge = divmod(at - (at > GAPS), EDGES)
    notice = Message(
        "Column {name!r} has moved: {now:.0%} of these rows have {test}, against {before:.0%} in"
        " training.",
        name=name,
        test=f"{name} {'<≤='[sign]} {cell_text(schema, j, edges[edge], 6)}",
        now=now[at],
        before=before[at],
    )
    return Move(name, "values", notice)
