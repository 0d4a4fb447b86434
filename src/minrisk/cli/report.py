"""minrisk report"""

from typing import Any

from minrisk import commands, language
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import show_json
from minrisk.cli.typed import parse_setting
from minrisk.messages import InputError, Message

CODE = Flag(
    "code", "python|matlab", Message("The program that the report lists; python by default.")
)


def _run(*paths: str, json: bool = False, **options: Any) -> None:
    if not (json or "output" in options):
        raise InputError(
            "The report has no name.",
            "Name it with -o report.docx (or .html, .pdf), or pass --json.",
        )
    result = commands.report(*paths, **options)
    if json:
        with language.using(options.get("lang") or result.study.language or language.current()):
            show_json(result)


COMMAND = Command(
    _run,
    Message("Write a finished report from a study file, or straight from data."),
    "STUDY.toml | FILE...",
    lambda: [
        o.own(
            o.output("FILE", Message("A .docx, .html or .pdf; repeatable."), repeats=True),
            Flag("kind", "lab|decision", Message("For students (default) or engineers.")),
            CODE,
            Flag("diagnostics", "", Message("Add reliability, ROC and tests of the Gaussians.")),
            Flag("rows", "FILE", Message("Rows to decide.")),
            Flag("test", "FILE", Message("Labelled rows to test on."), repeats=True),
            Flag("volume", "N", Message("State the saving for this many items."), parse_setting),
            Flag("currency", "NAME", Message("The unit of the costs, such as EUR.")),
            o.CAPACITY,
            o.EXPLAIN,
            o.PRIORS,
            o.JSON,
        ),
        o.COSTS,
        o.fitting(),
        o.READING,
    ],
    [
        "report study.toml -o report.docx",
        "report data.csv --kind decision --positive bad --miss 20 --false-alarm 1 -o r.html",
    ],
    Message("-o model.json saves the model that the report describes."),
    takes_lang=True,
)
