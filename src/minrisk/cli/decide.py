"""minrisk decide"""

from collections.abc import Sequence
from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_frames, show_result
from minrisk.cli.typed import parse_rows, parse_shares
from minrisk.messages import InputError, Message


def _run(*paths: str, json: bool = False, gaussian: Sequence[Any] = (), **options: Any) -> None:
    if len(densities := dict(gaussian)) < len(gaussian) or len(gaussian) == 1:
        raise InputError(
            "The classes of `gaussian` are too few, or repeat.",
            "Give it once for each class, and for two classes or more.",
        )
    options.setdefault("output", None if json or "working" in options else show_frames)
    show_result(commands.decide(*paths, gaussian=densities, collect=json, **options), json)


COMMAND = Command(
    _run,
    Message("Decide rows by minimum error or minimum risk."),
    "[MODEL.json] [FILE]...",
    lambda: [
        o.own(
            o.output("FILE", Message("Save the decisions.")),
            o.GAUSSIAN,
            Flag(
                "likelihoods", "A=L,B=M", Message("p(x | class) of one observation."), parse_shares
            ),
            Flag(
                "values", "NUMBERS", Message('Rows typed in place of FILE: "1 2; 3 4".'), parse_rows
            ),
            o.PRIORS,
            Flag("flag_unusual", "", Message("Add a column for rows unlike every class.")),
            o.CAPACITY,
            o.EXPLAIN,
            o.WORKING,
            o.FIGURES,
            o.SCHEDULER,
            o.JSON,
        ),
        o.COSTS,
        o.READING,
    ],
    [
        "decide model.json cells.csv --positive abnormal --miss 2 --false-alarm 4",
        "decide cells.csv --gaussian normal:mean=-2,var=0.25 --gaussian abnormal:mean=2,var=4",
        "decide --likelihoods normal=0.2,abnormal=0.4 --priors normal=0.9,abnormal=0.1",
    ],
    Message("With no rows, it prints the rule itself with its error rate and risk."),
)
