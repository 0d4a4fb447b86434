"""From typed words to a command's arguments and keywords; and `--help`."""

import re
from collections.abc import Sequence
from glob import glob
from os.path import exists  # Path.exists raises on a long typed answer.
from shutil import get_terminal_size
from typing import Any
from unicodedata import east_asian_width

from minrisk.cli.options import LANG, Command, Flag, Group
from minrisk.language import tr
from minrisk.messages import InputError, suggestion

HELP = ("-h", "--help")
# A line may break at a space or beside a wide character, but never before closing punctuation.
_PIECE = re.compile(r"[（“]*(?:[\u2e80-\uffef]|[^\s\u2e80-\uffef]+)[，。、；：）”]*\s*")
_HELP_COLUMN = 28


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def wrapped(text: str, head: str = "", indent: int = 0) -> str:
    """`text` within the terminal, from column `indent`; textwrap takes Chinese for narrow."""
    room = max(get_terminal_size().columns - 1 - indent, 20)
    lines = [""]
    for piece in _PIECE.findall(text):
        if lines[-1] and _width(lines[-1] + piece.rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    start = f"{head}\n{'':{indent}}" if head and len(head) + 2 > indent else head.ljust(indent)
    return start + f"\n{'':{indent}}".join(map(str.rstrip, lines))


def groups_of(command: Command) -> list[Group]:
    """A command's options under their headings, with those that every command has."""
    (title, first), *rest = command.groups()
    return [(title, [*first, LANG]), *rest]


def help_of(name: str, command: Command) -> str:
    """The help page of one command, in the language in force."""
    parts = [usage(f"{name} {command.arguments}")]
    parts += [wrapped(about.text()) for about in (command.summary, command.details) if about]
    for title, flags in groups_of(command):
        lines = [tr("{where}: {cause}", where=title.text(), cause="").rstrip()]
        for flag in flags:
            head = f"  {', '.join(flag.names)} {flag.form}".rstrip()
            lines.append(wrapped(flag.help.text(), head, _HELP_COLUMN))
        parts.append("\n".join(lines))
    return "\n\n".join([*parts, "\n  minrisk ".join([tr("Examples:"), *command.examples])])


def usage(words: str) -> str:
    """The first line of a help page."""
    return tr("Usage: minrisk {words} [OPTIONS]", words=words.strip())


def parsed(flags: Sequence[Flag], words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """The arguments, with patterns expanded because Windows' shells do not, and the keywords."""
    known = {name: flag for flag in flags for name in flag.names}
    keywords, arguments, rest = dict[str, Any](), list[str](), iter(words)
    # argparse would take the value "-4,-1" for an option, and answers slips only in English.
    for word in rest:
        name, tied, value = (
            word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:])
        )
        if word == "--":
            arguments += rest
        elif name in known and not known[name].form:
            keywords[known[name].keyword] = name == known[name].names[0]
        elif name in known:
            if (value := value if tied else next(rest, None)) is None:  # type: ignore[assignment]
                raise InputError(
                    "{name} needs a value.",
                    "Add {form} after it.",
                    name=name,
                    form=known[name].form,
                )
            flag, given = known[name], known[name].value(value)
            keywords[flag.keyword] = (
                [*keywords.get(flag.keyword, []), given] if flag.repeats else given
            )
        elif re.match(r"--?[^\W\d]", word):
            raise InputError(
                "No such option: {name}.",
                "--help lists the options.",
                name=name,
                hint=suggestion(name, known),
            )
        else:
            arguments += ([] if exists(word) else sorted(glob(word))) or [word]  # noqa: PTH110, PTH207
    return arguments, keywords


def as_option(flags: Sequence[Flag], keyword: str, value: str) -> str:
    """A setting as the command line takes it."""
    name = next((f for f in flags if f.keyword == keyword), Flag(keyword, "", LANG.help)).names[0]
    return {"True": name, "False": f"--no-{name[2:]}"}.get(value, f"{name} {value}".strip())
