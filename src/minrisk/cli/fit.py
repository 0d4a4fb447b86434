"""minrisk fit"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command
from minrisk.cli.output import show_result
from minrisk.messages import Message


def _run(*paths: str, json: bool = False, **options: Any) -> None:
    show_result(commands.fit(*paths, **options), json)


COMMAND = Command(
    _run,
    Message("Estimate class densities from labelled rows."),
    "FILE...",
    lambda: [
        o.own(
            o.output("MODEL", Message("Save the model here.")),
            o.PRIORS,
            o.SCHEDULER,
            o.WORKING,
            o.JSON,
        ),
        o.fitting(),
        o.COSTS,
        o.READING,
    ],
    [
        "fit cells-labelled.csv --priors normal=0.9,abnormal=0.1 -o model.json",
        "fit MALE.TXT FEMALE.TXT --density lda -o model.json",
    ],
    Message(
        "Give labelled rows, or one file per class; - is standard input. The model keeps any "
        "costs, and decides by them."
    ),
)
