"""From typed words to a command's arguments and keywords; and `--help`."""

import argparse
import re
from collections.abc import Sequence
from functools import partial
from glob import glob
from os.path import exists  # Path.exists raises on a long typed answer.
from textwrap import fill
from typing import Any

from minrisk.cli.options import LANG, Command, Flag
from minrisk.language import tr
from minrisk.messages import InputError, suggestion

HELP = ("-h", "--help")


def parser_of(name: str, command: Command) -> tuple[argparse.ArgumentParser, list[Flag]]:
    """The parser of one command, with its help in the language in force, and its options."""
    about = [message.text() for message in (command.summary, command.details) if message]
    parser = argparse.ArgumentParser(
        usage=argparse.SUPPRESS,
        description="\n\n".join([usage(f"{name} {command.arguments}"), *map(fill, about)]),
        epilog="\n  minrisk ".join([tr("Examples:"), *command.examples]),
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=32),
        add_help=False,
        allow_abbrev=False,
    )
    (title, first), *rest = command.groups()
    groups = [(title, [*first, LANG]), *rest]
    for title, flags in groups:
        group = parser.add_argument_group(title.text())
        for flag in flags:
            how: dict[str, Any] = {
                "action": argparse.BooleanOptionalAction if flag.negatable else "store_true"
            }
            how = {"action": "append", "metavar": flag.form} if flag.form else how
            text = flag.help.text().replace("%", "%%")
            group.add_argument(
                *flag.names, dest=flag.keyword, default=argparse.SUPPRESS, help=text, **how
            )
    return parser, [flag for _, flags in groups for flag in flags]


def usage(words: str) -> str:
    """The first line of a help page."""
    return tr("Usage: minrisk {words} [OPTIONS]", words=words.strip())


def parsed(
    parser: argparse.ArgumentParser, flags: Sequence[Flag], words: Sequence[str]
) -> tuple[list[str], dict[str, Any]]:
    """The arguments, with patterns expanded because Windows' shells do not, and the keywords."""
    known = {name: flag for flag in flags for name in flag.names}
    known |= {f"--no-{flag.keyword}": flag for flag in flags if flag.negatable}
    options, arguments, rest = list[str](), list[str](), iter(words)
    # Each value is tied to its option here, or argparse would take "-4,-1" for another one.
    for word in rest:
        name, tied, value = (
            word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:])
        )
        if word == "--":
            arguments += rest
        elif name in known and not known[name].form:
            options.append(name)
        elif name in known:
            if (value := value if tied else next(rest, None)) is None:  # type: ignore[assignment]
                raise InputError(
                    "{name} needs a value.",
                    "Add {form} after it.",
                    name=name,
                    form=known[name].form,
                )
            options.append(f"{known[name].names[0]}={value}")
        elif re.match(r"--?[^\W\d]", word):
            raise InputError(
                "No such option: {name}.",
                "--help lists the options.",
                name=name,
                hint=suggestion(name, known),
            )
        else:
            arguments += ([] if exists(word) else sorted(glob(word))) or [word]  # noqa: PTH110, PTH207
    keywords = vars(parser.parse_args(options))
    for flag in (flag for flag in flags if flag.form and flag.keyword in keywords):
        values = list(map(flag.value, keywords[flag.keyword]))
        keywords[flag.keyword] = values if flag.repeats else values[-1]
    return arguments, keywords


def as_option(flags: Sequence[Flag], keyword: str, value: str) -> str:
    """A setting as the command line takes it."""
    name = next((f for f in flags if f.keyword == keyword), Flag(keyword, "", LANG.help)).names[0]
    return {"True": name, "False": f"--no-{name[2:]}"}.get(value, f"{name} {value}".strip())
