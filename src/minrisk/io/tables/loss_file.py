"""Small tables with class names on both axes: losses and confusion counts."""

import os
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import product
from pathlib import Path

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.inputs.labels import Label, label_text
from minrisk.io.tables import cells
from minrisk.io.tables.reader import TableSource, name_of, read_batches
from minrisk.io.tables.spellings import key_of, matcher
from minrisk.io.tables.table import FileOptions
from minrisk.messages import InputError, Message
from minrisk.numerics import Array

_AXES = re.compile(
    r"(?P<decision>deci|action|predict|决策|判决|判为|判定|预测|行动)"
    r"|truth|true|actual|real|state|真实|实际|状态",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"((grand|sub) ?)?totals?|sums?|mean|average|[合总小共]计|总和|平均值?", re.IGNORECASE
)


def _is_typed(source: TableSource) -> bool:
    """Whether a matrix was typed where the name of its file belongs."""
    numbers = r"[-+\d.,，;；\s\[\]]*\d[-+\d.,，;；\s\[\]]*"
    path = isinstance(source, str | Path) and not os.path.lexists(source)
    return path and bool(re.fullmatch(numbers, Path(name_of(source)).name))


def read_crossed(
    source: TableSource, classes: Sequence[Label] = (), otherwise: Message | None = None
) -> tuple[list[Label], list[Label], Array]:
    """The decisions, the true classes, and the numbers as (decisions, truths).

    Names that are among `classes` in another spelling come back as those classes. `otherwise`
    tells of a way to do without the file.
    """
    a, b = [*classes, "a", "b"][:2]
    if _is_typed(source):
        raise InputError(
            "{numbers!r} is not a file, and bare numbers do not say which axis is the decision.",
            "Save a table like this as a .csv file, and name that:\n\n  decision\\truth,{a},{b}\n  "
            "{a},0,2\n  {b},4,0\n\nThere, each row is a decision.",
            numbers=Path(name_of(source)).name,
            a=a,
            b=b,
            hint=otherwise,
        )
    table = next(read_batches(source, FileOptions(header=True)))
    # A class may be called "true", so a corner that is not first must name both axes.
    first, *others = table.columns
    moved = [name for name in others if len(_AXES.findall(name)) > 1 and not _AXES.search(first)]
    corner = moved[0] if moved else first
    across = [name for name in table.columns if name != corner]
    index = matcher(tuple(classes), None)

    def known(name: str | None) -> Label:
        k = index.get(key_of(name, "keep"), index.get(key_of(name)))
        return name if k is None else classes[k]

    # The first axis that the corner names is the one down the rows.
    if not (axis := _AXES.search(corner)) or not across:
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
    try:
        values = np.column_stack([table.numbers(name).to_numpy() for name in across])
    except InputError as error:  # The reader's own fixes are settings that this file does not take.
        cause = Message(error.message.template, **{**error.message.values, "hint": ""})
        raise InputError(
            "{cause}",
            "Write plain numbers such as 0.5, and remove any column of remarks.",
            cause=cause,
        ) from None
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


def _is_slip(word: str, name: str) -> bool:
    """Whether `word` is `name` but for one slip of the hand, or nearly all of a long name."""
    word, name = (re.sub(r"\W", "", text.casefold()) or text for text in (word, name))
    one_wrong = len(word) == len(name) > 1 and sum(map(str.__ne__, word, name)) == 1
    swapped = sorted(word) == sorted(name)
    return one_wrong or swapped or SequenceMatcher(None, word, name).ratio() >= 0.8


def _refuse_false_actions(
    actions: list[Label], truths: list[Label], costs: Array, source: str
) -> None:
    """Any name can be an action, so totals and misspelt classes would pass for actions."""
    own = [action for action in actions if action not in truths]
    # One price whatever the truth is how rejecting is written, even where it equals the sum.
    last = costs[-1]
    adds_up = len(costs) > 2 and np.ptp(last) > 0 and np.allclose(last, costs[:-1].sum(0), atol=0)
    for action in own:
        if _TOTAL.fullmatch(label_text(action).strip(":： ")) or (
            adds_up and action == actions[-1]
        ):
            raise InputError(
                "{source}: {action!r} looks like a total, not a decision.",
                "Remove it. If it is a decision, put it first and give it another name.",
                source=source,
                action=action,
            )
    # A table that names no decision after a class has words of its own, such as a1 for w1.
    undecided = [truth for truth in truths if truth not in actions] if own != actions else []
    for action, truth in product(own, undecided):
        if _is_slip(label_text(action), label_text(truth)):
            raise InputError(
                "{source} has the decision {action!r}, but none for the class {truth!r}.",
                "Correct the spelling, or give the decision a name unlike the class's.",
                source=source,
                action=action,
                truth=truth,
            )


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
    otherwise = Message("For two classes, `positive`, `miss` and `false_alarm` need no file.")
    actions, truths, costs = read_crossed(source, classes, otherwise)
    _refuse_false_actions(actions, truths, costs, name_of(source))
    return Loss.from_matrix(costs, classes=truths, actions=actions, rows="decision")
