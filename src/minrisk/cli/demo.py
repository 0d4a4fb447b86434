"""minrisk demo"""

from typing import Any

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command
from minrisk.cli.output import show_result
from minrisk.cli.report import CODE
from minrisk.messages import Message


def _run(**options: Any) -> None:
    show_result(commands.demo(**options), json=False)


COMMAND = Command(
    _run,
    Message("Solve the bundled lab, and write its report, figures, data and study file."),
    "",
    lambda: [o.own(o.output("DIR", Message("Where to write; minrisk-demo by default.")), CODE)],
    ["demo -o lab --lang zh --code matlab"],
)
