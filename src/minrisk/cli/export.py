"""minrisk export"""

from minrisk import commands
from minrisk.cli import options as o
from minrisk.cli.options import Command
from minrisk.messages import Message

COMMAND = Command(
    lambda *paths, **options: commands.export(*paths, **options),
    Message("Write a model as Python, MATLAB, C, SQL or Excel formulas."),
    "MODEL.json|STUDY.toml",
    lambda: [
        o.own(
            o.output("FILE", Message("The file to write: .py, .m, .c, .sql or .xlsx.")), o.PRIORS
        ),
        o.COSTS,
    ],
    [
        "export model.json -o rule.py",
        "export model.json -o rule.xlsx --positive abnormal --miss 10 --false-alarm 1",
        "export study.toml -o lab.m",
    ],
    Message(
        "The rule keeps the model's priors, costs and threshold, unless others are given. A study "
        "becomes a commented program, .py or .m, that solves it."
    ),
    takes_lang=True,
)
