"""minrisk fisher"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_result
from minrisk.messages import Message


def _run(*paths: str, json: bool = False, **options: Any) -> None:
    show_result(commands.fisher(*paths, **options), json)


COMMAND = Command(
    _run,
    Message("Find Fisher's direction and its thresholds."),
    "FILE...",
    lambda: [
        o.own(
            Flag("rows", "FILE", Message("Rows to decide.")),
            o.output("MODEL", Message("Save the model here.")),
            o.PRIORS,
            o.FIGURES,
            o.JSON,
        ),
        o.fitting("fisher"),
        o.reading_without("group", "time"),
    ],
    ["fisher fisher-train.csv --rows fisher-query.csv --priors 1=0.6,2=0.4"],
)
