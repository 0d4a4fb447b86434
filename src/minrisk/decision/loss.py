"""The loss table."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.inputs.amounts import Amount, RowValues, amounts_of
from minrisk.inputs.labels import Label, by_class, find, label_array, label_text, plain, position
from minrisk.inputs.matrix import Encoded, Schema
from minrisk.inputs.values import finite_array, number
from minrisk.language import tr
from minrisk.messages import InputError, Message, listed, one_of
from minrisk.numerics import Array, frozen
from minrisk.numerics.logs import first_best
from minrisk.storage import Storable

Cost = float | Amount
REJECT = "reject"
_TABLE = Message("The loss table")


def is_reject(action: Label, classes: Sequence[Label]) -> bool:
    """Whether an action declines to decide, and is not a class of that name."""
    return bool(action == REJECT and REJECT not in classes)


def action_name(action: Label, classes: Sequence[Label]) -> str:
    """An action as it is shown. Only rejecting is translated: a class keeps its name."""
    return tr("reject") if is_reject(action, classes) else label_text(action)


class Loss(Storable, kind="loss"):
    """What each action costs under each true class.

    Parameters
    ----------
    decide : mapping of action to mapping of truth to cost
        The cost of the right decision may be left out, and is then 0. Leaving out any other
        is an error. A plain number is the action's cost whatever the truth. Any cost may differ
        by row, as an (n,) array or the name of a column.

    Examples
    --------
    >>> loss = Loss(decide={"pass": {"good": 0, "bad": 50}, "scrap": {"good": 4, "bad": 0}})
    >>> loss.decide([[0.95, 0.05], [0.9, 0.1]], classes=["good", "bad"]).tolist()
    ['pass', 'scrap']
    """

    def __init__(self, *, decide: Mapping[Label, Any]) -> None:
        if not isinstance(decide, Mapping) or not decide:
            raise InputError(
                "decide must map each action to its costs, as in {{action: {{truth: cost}}}}.",
                "For a matrix, use Loss.from_matrix.",
            )
        self._costs = {plain(action): _costs(action, row) for action, row in decide.items()}
        self._tables: dict[tuple[Label, ...], Array] = {}
        self._names = label_array(self.actions)
        self._positive: Label = None
        rows = (row.values() if isinstance(row, dict) else [row] for row in self._costs.values())
        self._cells = [cost for row in rows for cost in row]
        self._amounts = tuple(dict.fromkeys(c for c in self._cells if isinstance(c, Amount)))
        self.cells(self.truths)

    @classmethod
    def binary(cls, *, positive: Label, negative: Label, miss: Any, false_alarm: Any) -> Self:
        """A `miss` decides negative on a positive; a `false_alarm` does the opposite.

        Parameters
        ----------
        positive, negative : label
        miss, false_alarm : float, (n,) array or the name of a column

        Returns
        -------
        Loss
        """
        if positive == negative:
            raise InputError(
                "The positive and the negative class are both {positive!r}.",
                "Name two classes.",
                positive=positive,
            )
        miss, false_alarm = _cost(miss, "miss", 0), _cost(false_alarm, "false_alarm", 0)
        loss = cls(
            decide={
                negative: {negative: 0, positive: miss},
                positive: {negative: false_alarm, positive: 0},
            }
        )
        loss._positive = positive
        return loss

    @classmethod
    def from_threshold(cls, log_odds: float, *, positive: Label, negative: Label) -> Self:
        """The loss under which `positive` is decided where its log odds exceed this value.

        Parameters
        ----------
        log_odds : float
        positive, negative : label

        Returns
        -------
        Loss
        """
        miss = math.exp(-number(log_odds, "log_odds", -700, 700))
        return cls.binary(positive=positive, negative=negative, miss=miss, false_alarm=1)

    @classmethod
    def zero_one(cls, classes: Sequence[Label]) -> Self:
        """Every error costs 1, which gives the minimum-error rule.

        Parameters
        ----------
        classes : sequence of labels

        Returns
        -------
        Loss
        """
        return cls.from_matrix(1 - np.eye(len(classes)), classes=classes, rows="decision")

    @classmethod
    def from_matrix(
        cls,
        M: Any,
        *,
        classes: Sequence[Label],
        rows: Literal["decision", "truth"],
        actions: Sequence[Label] | None = None,
    ) -> Self:
        """A table whose `rows` are decisions (most textbooks) or true classes (MATLAB).

        `actions` names the decisions where they are not the classes themselves. A data frame's
        labelled axes are matched by name.

        Parameters
        ----------
        M : (A, K) array or data frame, or (K, A) with the truth in rows
        classes, actions : sequence of labels
        rows : {"decision", "truth"}

        Returns
        -------
        Loss
        """
        one_of(rows, ["decision", "truth"], "rows")
        classes = list(classes)
        actions = classes if actions is None else list(actions)
        if len(set(classes)) < len(classes) or len(set(actions)) < len(actions):
            raise InputError("A class or an action is named twice.", "Name each once.")
        table = finite_array(M, Message("The loss matrix"))
        table = table if rows == "decision" else table.T
        if table.shape != (len(actions), len(classes)):
            raise InputError(
                "The loss matrix has shape {shape}, but there are {actions} actions and {classes} "
                "classes.",
                "Name any extra actions with `actions`.",
                shape=np.shape(M),
                actions=len(actions),
                classes=len(classes),
            )
        axes = ("index", "columns") if rows == "decision" else ("columns", "index")
        table = table[np.ix_(_order(M, axes[0], actions), _order(M, axes[1], classes))]
        costs = (dict(zip(classes, row, strict=True)) for row in table.tolist())
        return cls(decide=dict(zip(actions, costs, strict=True)))

    @property
    def actions(self) -> tuple[Label, ...]:
        """The actions, in the order given."""
        return tuple(self._costs)

    @property
    def positive(self) -> Label:
        """The positive class of a table made by `binary`, and otherwise None."""
        return self._positive

    @property
    def truths(self) -> tuple[Label, ...]:
        """The true classes that the table names."""
        rows = (row for row in self._costs.values() if isinstance(row, dict))
        return tuple(dict.fromkeys(truth for row in rows for truth in row))

    @property
    def amounts(self) -> tuple[Amount, ...]:
        """The costs that differ by row."""
        return self._amounts

    @property
    def by_row(self) -> bool:
        """Whether any cost differs by row."""
        return bool(self._amounts)

    @property
    def columns(self) -> list[str]:
        """The columns that hold costs."""
        return [amount for amount in self._amounts if isinstance(amount, str)]

    def for_other_rows(self) -> Self:
        """This table without the values of its arrays, which belong to the rows at hand."""
        return self.restore(**self.state()) if self.by_row else self

    def with_reject(self, cost: Any) -> Self:
        """This table plus the action "reject", which costs the same whatever the truth.

        Parameters
        ----------
        cost : float, (n,) array or the name of a column

        Returns
        -------
        Loss
        """
        if REJECT in self._costs:
            raise InputError(
                "The loss table already has an action called {reject!r}.",
                "Set its cost in one place only.",
                reject=REJECT,
            )
        # Negative costs are gains, which make sense only in a table that has others.
        low = -math.inf if any(not isinstance(c, Amount) and c < 0 for c in self._cells) else 0
        loss = type(self)(
            decide={**self._costs, REJECT: _cost(cost, Message("The reject cost"), low)}
        )
        loss._positive = self._positive
        return loss

    @documented("(A, K) array")
    def matrix(self, classes: Sequence[Label]) -> Array:
        """The costs as (actions, classes)."""
        key = tuple(classes)
        if key not in self._tables:
            if self.by_row:
                raise InputError(
                    "Costs that differ by row give each row a rule of its own.",
                    "For a single rule, its figures or its export, give fixed costs.",
                )
            self._tables[key] = frozen(self.cells(key))
        return self._tables[key]

    @documented("list of A lists of K costs")
    def cells(self, classes: Sequence[Label]) -> list[list[Cost]]:
        """The costs as in `matrix`, but as lists, which can hold a cost that differs by row."""
        places = {truth: position(truth, classes, _TABLE) for truth in self.truths}
        return [self._row(action, tuple(classes), places) for action in self._costs]

    def tables(self, classes: Sequence[Label], amounts: Mapping[Amount, Array], n: int) -> Array:
        """The (A, K, n) costs of `n` rows. `amounts` has the values of those that differ by row."""
        values = amounts_of(self._amounts, Encoded(np.empty((n, 0)), Schema(0), amounts), n)
        for costs in values.values() if self._positive is not None else ():
            for row in np.flatnonzero(costs < 0)[:1]:
                raise InputError(
                    "An error cannot cost {cost:g}.", "Give costs of 0 or more.", cost=costs[row]
                )
        rows = self.cells(classes)
        return np.array(
            [[values[c] if isinstance(c, Amount) else np.full(n, c) for c in row] for row in rows]
        )

    def _row(
        self, action: Label, classes: tuple[Label, ...], places: Mapping[Label, int]
    ) -> list[Cost]:
        given = self._costs[action]
        if not isinstance(given, dict):
            return [given] * len(classes)
        costs: dict[int | None, Cost] = {find(action, classes): 0.0}
        costs |= {places[truth]: c for truth, c in given.items()}
        if absent := [label for k, label in enumerate(classes) if k not in costs]:
            raise InputError(
                "The loss table has no cost for deciding {action!r} when the truth is {absent}.",
                "Only the cost of a right decision may be left out.",
                action=action,
                absent=listed(absent),
            )
        return [costs[k] for k in range(len(classes))]

    @documented("(n, A) array")
    def risk(self, P: Any, classes: Sequence[Label]) -> Array:
        """Conditional risks (n, A) from probabilities (n, K) whose columns are `classes`."""
        P = probabilities(P, classes)
        if self.by_row:
            return (self.tables(classes, {}, len(P)) * P.T).sum(axis=1).T
        return P @ self.matrix(classes).T

    @documented("(n,) array of actions")
    def decide(self, P: Any, classes: Sequence[Label]) -> Array:
        """The action of least risk for each row of any classifier's probabilities."""
        P = probabilities(P, classes)
        costs = self.tables(classes, {}, len(P)) if self.by_row else self.matrix(classes)
        return self._names[least_risk(gains(costs), P.T)]

    def to_dict(self) -> dict[Label, Any]:
        """The table as the `decide` argument that makes it."""
        return {a: dict(row) if isinstance(row, dict) else row for a, row in self._costs.items()}

    def state(self) -> dict[str, Any]:
        # Pairs, because JSON would turn labels that are keys into text.
        def kept(cost: Cost) -> float | str | None:
            return None if isinstance(cost, RowValues) else cost

        rows = [
            [[t, kept(c)] for t, c in r.items()] if isinstance(r, dict) else kept(r)
            for r in self._costs.values()
        ]
        return {"actions": self.actions, "rows": rows, "positive": self._positive}

    @classmethod
    def restore(cls, actions: Any, rows: Any, positive: Label) -> Self:
        def cost(kept: Any) -> Any:
            return RowValues(None) if kept is None else kept

        costs = (
            {t: cost(c) for t, c in row} if isinstance(row, list) else cost(row) for row in rows
        )
        loss = cls(decide=dict(zip(actions, costs, strict=True)))
        loss._positive = positive
        return loss

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loss) and (self.actions, self._costs) == (
            other.actions,
            other._costs,
        )

    def __hash__(self) -> int:
        return hash(self.actions)

    def __repr__(self) -> str:
        return f"Loss(decide={self._costs!r})"


def gains(matrix: Array) -> Array:
    """Each cost's shortfall from the best one for that truth; all 0 or negative.

    It gives the same decisions as the costs, and no sum of its terms can cancel.
    """
    return matrix.min(axis=0) - matrix


def least_risk(gain: Array, posterior: Array) -> Array:
    """The index of the best action for each column of a (K, m) `posterior`.

    `gain` is (A, K), or (A, K, m) if it differs by row.
    """
    expected = gain @ posterior if gain.ndim == 2 else (gain * posterior).sum(axis=1)
    return first_best(expected, relative=True)


def checked_loss(loss: object) -> Loss:
    """Refuse a bare matrix or mapping where a `Loss` belongs."""
    if not isinstance(loss, Loss):
        raise InputError(
            "loss must be a Loss, not a {kind}.",
            "Use Loss.binary(...), Loss(decide=...) or Loss.from_matrix(...), which name "
            "both axes.",
            kind=type(loss).__name__,
        )
    return loss


def _order(M: Any, axis: str, labels: Sequence[Label]) -> list[int]:
    """Where each of `labels` is on an axis of a frame; in order if the axis names none."""
    places = list(range(len(labels)))
    names = list(getattr(M, axis, ())) if hasattr(M, "columns") else []
    if names == places or all(find(name, labels) is None for name in names):
        return places
    return by_class(
        dict(zip(names, places, strict=True)),
        labels,
        Message("The loss matrix's {axis}", axis=axis),
    )


def _costs(action: Label, row: Any) -> dict[Label, Cost] | Cost:
    name = Message("A cost of deciding {action!r}", action=action)
    if isinstance(row, Mapping):
        return {plain(truth): _cost(cost, name) for truth, cost in row.items()}
    return _cost(row, name)


def _cost(value: Any, name: str, low: float = -math.inf) -> Cost:
    """A number; or by row, an array or a name. Text such as "6" is a slip and no name."""
    if type(value) is float and low < value < math.inf:  # A large table has a million of these.
        return value
    if isinstance(value, RowValues) or (isinstance(value, str) and any(map(str.isalpha, value))):
        return value
    if np.ndim(value) == 1:
        return RowValues(
            frozen(amounts_of([given := RowValues(np.asarray(value))], None, len(value))[given])
        )
    return number(value, name, low)


def probabilities(P: Any, classes: Sequence[Label]) -> Array:
    """Any classifier's probabilities, checked, as (n, K) in the order of `classes`."""
    names = list(getattr(P, "columns", ()))
    table = np.atleast_2d(finite_array(P, Message("P")))
    if table.ndim != 2 or table.shape[1] != len(classes):
        raise InputError(
            "P has shape {shape}.",
            "Give a column for each of {classes}.",
            shape=table.shape,
            classes=listed(classes),
        )
    order = [find(label, names) for label in classes]
    if None not in order:
        table = table[:, np.array(order)]
    bad = (table < 0).any(axis=1) | (np.abs(table.sum(axis=1) - 1) > 1e-3)
    if bad.any():
        raise InputError(
            "Row {row} of P is {values}.",
            "Give probabilities, which are 0 or more and sum to 1, and not scores.",
            row=bad.argmax() + 1,
            values=table[bad.argmax()].tolist(),
        )
    return table


def amounts_in(loss: Loss | None) -> tuple[Amount, ...]:
    """The costs of any loss that differ by row."""
    return () if loss is None else checked_loss(loss).amounts
