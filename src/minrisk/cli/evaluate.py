"""minrisk evaluate"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_result
from minrisk.cli.typed import parse_number, parse_setting
from minrisk.messages import Message


def _run(*paths: str, json: bool = False, **options: Any) -> None:
    show_result(commands.evaluate(*paths, **options), json)


COMMAND = Command(
    _run,
    Message("Measure a rule: on test rows, or on held-out training rows."),
    "[MODEL.json] FILE...",
    lambda: [
        o.own(
            o.PRIORS,
            o.FOLDS,
            Flag(
                "test_share",
                "0..1",
                Message("Use random splits that hold out this share."),
                parse_number,
            ),
            Flag("repeats", "N", Message("Rounds of k-fold, or random splits."), parse_setting),
            Flag(
                "subset", "COLS", Message("A set of features to compare; repeatable."), repeats=True
            ),
            Flag(
                "test",
                "FILE",
                Message("A file of labelled rows to test on; repeatable."),
                repeats=True,
            ),
            o.SEED,
            o.FIGURES,
            o.SCHEDULER,
            o.JSON,
        ),
        o.COSTS,
        o.fitting(),
        o.READING,
    ],
    [
        "evaluate model.json test1.txt --map 1=MALE,2=FEMALE",
        "evaluate fisher-train.csv --density lda,qda,fisher --subset x1,x2 --subset x2,x3",
        "evaluate train.csv --density knn --neighbours 1,3,5 --test a.csv --test b.csv",
    ],
    Message(
        "`priors` decide, and also weight the classes' errors. A list for `density` or for any of "
        "its options, or several `subset`, gives a comparison."
    ),
)
