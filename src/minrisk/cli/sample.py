"""minrisk sample"""

from collections.abc import Sequence
from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.typed import parse_setting
from minrisk.messages import InputError, Message


def _run(*path: str, gaussian: Sequence[Any] = (), **options: Any) -> None:
    if len(densities := dict(gaussian)) < len(gaussian):
        raise InputError("A class of `gaussian` repeats.", "Give each once.")
    if "output" not in options:
        raise InputError("No file is named for the rows.", "Add `output=rows.csv`.")
    commands.sample(*path, gaussian=densities, **options)


COMMAND = Command(
    _run,
    Message("Draw random rows from a model into a file."),
    "[MODEL.json]",
    lambda: [
        o.own(
            o.output("FILE", Message("Save the rows: .csv, .tsv, .xlsx or .parquet.")),
            o.GAUSSIAN,
            Flag("count", "N", Message("How many rows; 100 by default."), parse_setting),
            Flag("per_class", "", Message("Draw that many of each class, and not by the priors.")),
            o.PRIORS,
            o.SEED,
        )
    ],
    [
        "sample model.json --count 500 --seed 1 -o rows.csv",
        "sample --gaussian a:mean=0,var=1 --gaussian b:mean=2,var=1 --per-class -o rows.csv",
    ],
)
