"""The loss that a user states, in options or in a study file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.inputs.labels import Label, position
from minrisk.io.tables.loss_file import read_loss
from minrisk.io.tables.reader import TableSource
from minrisk.io.tables.roles import ColumnSelection
from minrisk.messages import InputError


@dataclass(frozen=True)
class Costs:
    """A whole `loss` table or its file, or the costs of two errors; and the cost of rejecting."""

    loss: Loss | TableSource | None = None
    positive: Label = None
    miss: float | str | None = None
    false_alarm: float | str | None = None
    reject: float | str | None = None

    @property
    def file(self) -> TableSource | None:
        """The loss table's file, if it has one."""
        return None if isinstance(self.loss, Loss) else self.loss

    @property
    def stated(self) -> bool:
        """Whether any cost is given."""
        return replace(self, positive=None) != Costs()

    def reading(
        self, selection: ColumnSelection, model: BayesModel | None = None
    ) -> ColumnSelection:
        """`selection` with the columns that hold these costs, or else those of `model`."""
        table = self.loss if self.stated or not model else model.loss
        names = [c for c in (self.miss, self.false_alarm, self.reject) if isinstance(c, str)]
        return replace(
            selection, amounts=[*names, *(table.columns if isinstance(table, Loss) else ())]
        )

    def table(self, classes: Sequence[Label]) -> Loss | None:
        """The loss over these classes; None if no cost is given."""
        table = read_loss(self.file, classes) if self.file else cast(Loss | None, self.loss)
        if (self.miss, self.false_alarm) != (None, None):
            table = self._binary(classes)
        if table is not None:
            table.cells(classes)
        if self.reject is None:
            return table
        return (table or Loss.zero_one(classes)).with_reject(self.reject)

    def _binary(self, classes: Sequence[Label]) -> Loss:
        if self.loss is not None:
            raise InputError(
                "There is a loss table, and also `miss` or `false_alarm`.",
                "Give one or the other, not both.",
            )
        if self.positive is None or self.miss is None or self.false_alarm is None:
            raise InputError("`positive`, `miss` and `false_alarm` go together.", "Give all three.")
        if self.miss == self.false_alarm == 0:
            raise InputError("Both costs are 0, so no decision is better.", "Make one above 0.")
        if len(classes) != 2:
            raise InputError(
                "There are {count} classes, not two.",
                "Give a whole loss table.",
                count=len(classes),
            )
        k = position(self.positive, classes, "positive")
        return Loss.binary(
            positive=classes[k],
            negative=classes[1 - k],
            miss=self.miss,
            false_alarm=self.false_alarm,
        )
