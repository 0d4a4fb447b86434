"""minrisk init"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command
from minrisk.messages import Message


def _run(*template: str, **options: Any) -> None:
    commands.init(*template, **options)


COMMAND = Command(
    _run,
    Message("Write a commented study file to start from, with the lab data that it needs."),
    "[TEMPLATE]",
    lambda: [o.own(o.output("FILE", Message("study.toml by default.")))],
    ["init fisher", "init data -o mine.toml --lang zh"],
    Message(
        "The templates are cells (default), estimated, likelihoods, fisher, lab (all four), "
        "course (the demo) and data."
    ),
)
