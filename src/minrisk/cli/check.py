"""minrisk check"""

from typing import Any

from minrisk import commands, language
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_result
from minrisk.cli.typed import parse_setting
from minrisk.messages import InputError, Message


def _run(*paths: str, json: bool = False, **options: Any) -> int:
    if not paths:
        raise InputError("No study is named.", "Name a study file, or a lab such as cells.")
    marks = commands.check(*paths, **options)
    with language.using(marks.language):
        show_result(marks, json)
    return 0 if marks.passed else 1


COMMAND = Command(
    _run,
    Message("Check your own program's answer, and name the mistake behind a wrong one."),
    "STUDY [ANSWER]...",
    lambda: [
        o.own(
            Flag("decisions", "VALUES", Message("Names, or codes such as 0010.")),
            Flag("posteriors", "VALUES", Message("Of one class, or of all.")),
            Flag("boundaries", "VALUES", Message("Or Fisher's threshold.")),
            Flag("direction", "VALUES", Message("Fisher's w, at any scale.")),
            Flag("rule", "error|risk", Message("Of answers that name none; by default either.")),
            Flag("part", "N", Message("By default whichever part fits."), parse_setting),
            o.output("FILE", Message("Save a row of marks for each student.")),
            o.JSON,
        )
    ],
    ["check cells --decisions 100000000000110111000101", "check study.toml answers -o marks.xlsx"],
    Message(
        "STUDY is a study file, or a lab by its name in 'init'. ANSWER is a student's file, which"
        " must answer all of the study's questions, or a folder of them. VALUES are judged alone:"
        " typed, pasted, a file, or - for standard input. Exit status 1 means a wrong or missing"
        " answer."
    ),
    takes_lang=True,
)
