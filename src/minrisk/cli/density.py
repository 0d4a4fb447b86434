"""minrisk density"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_result
from minrisk.cli.typed import parse_rows, parse_setting
from minrisk.messages import Message


def _run(*paths: str, json: bool = False, **options: Any) -> None:
    show_result(commands.density(*paths, **options), json)


COMMAND = Command(
    _run,
    Message("Estimate the density of one class."),
    "FILE...",
    lambda: [
        o.own(
            Flag("method", "NAMES", Message("Any of ml, bayes, parzen and knn.")),
            Flag("of_class", "CLASS", Message("The class to take from labelled rows.")),
            Flag(
                "values",
                "NUMBERS",
                Message('Points at which to give p(x): "1 2; 3 4".'),
                parse_rows,
            ),
            Flag(
                "bandwidth",
                "H",
                Message("parzen: one or a list; by default chosen."),
                parse_setting,
            ),
            Flag("window", "gaussian|box", Message("The window's shape.")),
            Flag("neighbours", "K", Message("knn: one or a list; by default √n."), parse_setting),
            Flag(
                "prior_mean",
                "M",
                Message("bayes: the centre of the prior on the mean."),
                parse_rows,
            ),
            Flag(
                "prior_var", "V", Message("bayes: that prior's variance or covariance."), parse_rows
            ),
            Flag(
                "var", "V", Message("bayes: the class's known variance or covariance."), parse_rows
            ),
            o.output("FILE", Message("Write a report: .docx, .html or .pdf.")),
            o.FIGURES,
            o.JSON,
        ),
        o.reading_without("categorical", "group", "time"),
    ],
    [
        "density cells-labelled.csv --of-class normal --figures figures",
        "density cells.csv --bandwidth 1,0.1 --neighbours 1,3,5 --values -2",
    ],
    Message("With no `method`, it uses those whose options are given, or else ml, parzen and knn."),
)
