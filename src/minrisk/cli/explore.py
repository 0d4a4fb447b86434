"""minrisk explore"""

from importlib.util import find_spec

from minrisk import language
from minrisk.cli import options as o
from minrisk.cli.options import Command, Flag
from minrisk.cli.output import note
from minrisk.cli.typed import parse_setting
from minrisk.messages import Message, needs_extra


def _run(
    *files: str, part: int | None = None, port: int | None = None, no_browser: bool = False
) -> None:
    if not (find_spec("nicegui") and find_spec("tomli_w")):
        raise needs_extra("minrisk explore", "explore")
    from minrisk.explore.opening import opened
    from minrisk.explore.server import serve

    def announce(address: str) -> None:
        note(Message("The page is at {address} (Ctrl-C stops it).", address=address))

    serve(opened(files, part), port, language.current(), not no_browser, announce)


COMMAND = Command(
    _run,
    Message("Watch decisions move as priors and losses change, in a local web page."),
    "[STUDY.toml | MODEL.json | DATA...]",
    lambda: [
        o.own(
            Flag(
                "part",
                "N",
                Message("The part of a study to open; by default the first."),
                parse_setting,
            ),
            Flag("port", "N", Message("8765 by default, or any that is free."), parse_setting),
            Flag("no_browser", "", Message("Only print the address.")),
        )
    ],
    ["explore --lang zh", "explore study.toml", "explore parts.csv"],
)
