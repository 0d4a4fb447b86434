"""minrisk roc"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_result
from minrisk.cli.typed import parse_number
from minrisk.messages import Message


def _run(*paths: str, json: bool = False, **options: Any) -> None:
    show_result(commands.roc(*paths, **options), json)


COMMAND = Command(
    _run,
    Message("Choose a threshold from costs, or find the costs of a threshold."),
    "[MODEL.json] FILE...",
    lambda: [
        o.own(
            *o.TWO_COSTS,
            Flag(
                "false_alarm_rate",
                "RATE",
                Message("Cap the false-alarm rate."),
                parse_number,
                spelt="--max-false-alarm",
            ),
            Flag(
                "miss_rate", "RATE", Message("Cap the miss rate."), parse_number, spelt="--max-miss"
            ),
            Flag(
                "level",
                "C",
                Message("The confidence that a cap holds on new rows: 0.95, or 0 for these only."),
                parse_number,
            ),
            Flag(
                "threshold",
                "T",
                Message("Find the costs that choose this threshold."),
                parse_number,
            ),
            Flag("scores", "COL", Message("Use another classifier's scores.")),
            o.output("MODEL", Message("Save the model with the threshold.")),
            o.PRIORS,
            o.FOLDS,
            o.FIGURES,
            o.JSON,
        ),
        o.fitting(),
        o.READING,
    ],
    [
        "roc cells-labelled.csv --positive abnormal --miss 6 --false-alarm 1 -o tuned.json",
        "roc results.csv --scores p --label truth --positive bad --max-miss 0.01",
    ],
    Message("Scores are log odds. Training rows are always scored held out."),
)
