"""minrisk priors"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_result
from minrisk.cli.typed import parse_shares
from minrisk.messages import Message


def _run(*paths: str, json: bool = False, **options: Any) -> None:
    show_result(commands.priors(*paths, **options), json)


COMMAND = Command(
    _run,
    Message("Estimate the real priors from unlabelled rows or from decided counts."),
    "[MODEL.json] [FILE]...",
    lambda: [
        o.own(
            Flag(
                "confusion",
                "TABLE",
                Message("A file of held-out confusions, with both axes named."),
            ),
            Flag("counts", "A=N,B=M", Message("How often each decision was made."), parse_shares),
            o.output("MODEL", Message("Save the model with these priors.")),
            o.FIGURES,
            o.JSON,
        ),
        o.COSTS,
        o.READING,
    ],
    [
        "priors model.json cells.csv -o adjusted.json",
        "priors --confusion confusion.csv --counts normal=760,abnormal=240",
    ],
    Message("The figures show how the boundary and the risk move with the prior of `positive`."),
)
