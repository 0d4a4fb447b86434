"""Small tables with class names on both axes: losses and confusion counts."""

import re
from collections.abc import Sequence

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.inputs.labels import Label
from minrisk.io.tables import cells
from minrisk.io.tables.reader import TableSource, read_batches
from minrisk.io.tables.spellings import key_of, matcher
from minrisk.io.tables.table import FileOptions
from minrisk.messages import InputError
from minrisk.numerics import Array

_AXES = re.compile(
    r"(?P<decision>deci|action|predict|决策|判决|判为|判定|预测|行动)"
    r"|truth|true|actual|real|state|真实|实际|状态",
    re.IGNORECASE,
)


def read_crossed(
    source: TableSource, classes: Sequence[Label] = ()
) -> tuple[list[Label], list[Label], Array]:
    """The decisions, the true classes, and the numbers as (decisions, truths).

    Names that are among `classes` in another spelling come back as those classes.
    """
    table = next(read_batches(source, FileOptions(header=True)))
    corner, *across = table.columns
    index = matcher(tuple(classes), None)

    def known(name: str | None) -> Label:
        k = index.get(key_of(name, "keep"), index.get(key_of(name)))
        return name if k is None else classes[k]

    # The first axis that the corner names is the one down the rows.
    if not (axis := _AXES.search(corner)) or not across:
        a, b = [*classes, "a", "b"][:2]
        raise InputError(
            "{source} does not say which axis is the decision.",
            "Write that in its corner cell, as in\n\n  decision\\truth,{a},{b}\n  {a},0,2\n  "
            "{b},4,0\n\nor as truth\\decision if its rows are the true classes.",
            source=table.source,
            a=a,
            b=b,
        )
    names = table.frame[corner]
    down = list(map(known, cells.words(names)))
    if None in down:
        raise InputError(
            "{source}, line {line} needs a name first.",
            "Start it with a class or a decision.",
            source=table.source,
            line=table.lines[down.index(None)],
        )
    values = np.column_stack([table.numbers(name).to_numpy() for name in across])
    columns = list(map(known, across))
    decisions, truths, values = (
        (down, columns, values) if axis["decision"] else (columns, down, values.T)
    )
    for a, t in np.argwhere(np.isnan(values)):
        if decisions[a] != truths[t]:
            raise InputError(
                "{source} has no number for deciding {decision!r} when the truth is {truth!r}.",
                "Fill it in.",
                source=table.source,
                decision=decisions[a],
                truth=truths[t],
            )
    return decisions, truths, np.nan_to_num(values)


def read_loss(source: TableSource, classes: Sequence[Label] = ()) -> Loss:
    """Read a loss table whose corner cell is ``decision\\truth`` or ``truth\\decision``.

    Parameters
    ----------
    source : path
    classes : sequence, optional
        Names in the file that spell one of these differently are read as that class.

    Returns
    -------
    Loss
    """
    actions, truths, costs = read_crossed(source, classes)
    return Loss.from_matrix(costs, classes=truths, actions=actions, rows="decision")
