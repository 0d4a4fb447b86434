"""From typed words to a command's arguments and keywords; and `--help`."""

import re
from collections import deque
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import takewhile
from os.path import lexists  # Path.exists raises on a long typed answer.
from shutil import get_terminal_size
from typing import Any

from minrisk.cli.options import LANG, Command, Flag, Group
from minrisk.cli.shell import at_home, expanded, is_pattern, unquoted
from minrisk.files import real
from minrisk.language import text_width, tr
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.progress import tell

HELP = ("-h", "--help")
# Word and Chinese keyboards turn hyphens into dashes.
_OPTION = re.compile(r"[-–—－]+(?P<name>[^\W\d][^=]*)(=(?P<value>.*))?", re.DOTALL)
_NUMBERS = re.compile(r"(?=.*[\d;\[\]])[-+−\d.eE/,，;；\[\]\s]+")
_COMMAS = (",", "，")
# A line may break at a space or beside a wide character, but never before closing punctuation.
_PIECE = re.compile(r"[（“]*(?:[\u2e80-\uffef]|[^\s\u2e80-\uffef]+)[，。、；：）”]*\s*")
_HELP_COLUMN = 28


def wrapped(text: str, head: str = "", indent: int = 0) -> str:
    """`text` within the terminal, from column `indent`; textwrap takes Chinese for narrow."""
    room = max(get_terminal_size().columns - 1 - indent, 20)
    lines = [""]
    for piece in _PIECE.findall(text):
        if lines[-1] and text_width(lines[-1] + piece.rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    start = f"{head}\n{'':{indent}}" if head and len(head) + 2 > indent else head.ljust(indent)
    return start + f"\n{'':{indent}}".join(map(str.rstrip, lines))


def groups_of(command: Command) -> list[Group]:
    """A command's options under their headings, with those that every command has."""
    (title, first), *rest = command.groups()
    return [(title, [*first, LANG]), *rest]


def flags_of(command: Command) -> list[Flag]:
    """All the options of a command."""
    return [flag for _, group in groups_of(command) for flag in group]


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


def parsed(
    flags: Sequence[Flag], words: Sequence[str], takers: Callable[[str], list[str]]
) -> tuple[list[str], dict[str, Any]]:
    """The arguments and the keywords. `takers` lists the commands that have an option."""
    known = {name: flag for flag in flags for name in flag.names}
    keywords, arguments, rest = dict[str, Any](), list[str](), deque(unquoted(words))
    # argparse would take the value "-4,-1" for an option, and answers slips only in English.
    while rest:
        name, tied = _option(word := rest.popleft(), known)
        if word == "--":
            arguments += rest
            break
        if not name:
            arguments.append(word)
            continue
        if not (flag := known.get(name)):
            raise _unknown(name, known, takers(name))
        if not flag.form and (tied is not None or (arguments and rest and _is_bare(rest[0]))):
            raise InputError("{name} takes no value.", "Give it alone, or leave it out.", name=name)
        if not flag.form:
            keywords[flag.keyword] = name == flag.names[0]
            continue
        if tied is None and (not rest or _option(rest[0], known)[0] in known):
            raise InputError(
                "{name} needs a value.", "Add {form} after it.", name=name, form=flag.form
            )
        text = rest.popleft() if tied is None else tied
        if flag.repeats and rest and _are_numbers(text, rest[0]):
            rest.appendleft(name)
        text = _whole(text, rest)
        _refuse_stray(flag, list(takewhile(lambda w: not _OPTION.match(w), rest)), arguments)
        _store(flag, text, keywords)
    files = expanded(arguments)
    for flag in (flag for flag in flags if flag.names_rows and flag.keyword in keywords):
        keywords[flag.keyword] = _rows(flag, keywords[flag.keyword], arguments)
    return files, keywords


def _option(word: str, known: Container[str]) -> tuple[str, str | None]:
    """The option that a word names, if any, and a value that is tied to it."""
    if not (match := _OPTION.fullmatch(word)):
        return "", None
    name = "--" + match["name"].lower().replace("_", "-")
    if name in known or word.startswith("--"):
        return name, match["value"]
    if word[:2] in known:
        return word[:2], word[2:].removeprefix("=") or None
    return ("", None) if lexists(word) else (word.partition("=")[0], None)


def _unknown(name: str, known: Iterable[str], takers: list[str]) -> InputError:
    hint = Message("It belongs to {commands}.", commands=listed(takers)) if takers else None
    return InputError(
        "No such option: {name}.",
        "--help lists the options.",
        name=name,
        hint=hint or suggestion(name, known),
    )


def _are_numbers(*words: str) -> bool:
    return all(_NUMBERS.fullmatch(word) and not lexists(word) for word in words)


def _is_bare(word: str) -> bool:
    """Whether a word is neither an option nor, by the look of it, a file."""
    named = lexists(word) or is_pattern(word) or re.search(r"\.[A-Za-z]|[/\\]", word)
    return not (named or word in ("-", "--") or _OPTION.match(word))


def _whole(value: str, rest: deque[str]) -> str:
    """A value with the words that go on with it: more numbers, or more of a list."""
    while rest and not lexists(word := rest[0]) and not _OPTION.fullmatch(word):
        if _are_numbers(value, word):
            value += " "
        elif "=" in value and "=" in word and not value.endswith(_COMMAS):
            value += ","
        elif not (value.endswith(_COMMAS) and len(value) > 1) and not word.startswith(_COMMAS):
            break
        value += rest.popleft()
    return value


def _refuse_stray(flag: Flag, following: list[str], arguments: list[str]) -> None:
    """Words after an option's value are arguments, unless they may be meant as more of it."""
    if len(arguments) + len(following) < 2 or not following or following[0] == "--":
        return
    word = following[0]
    if flag.names_rows:
        raise InputError(
            "It is unclear whether {word} belongs to `{name}`.",
            "If it does, put the pattern in double quotes or repeat `{name}`; if not, put it "
            "before the options.",
            word=word,
            name=flag.keyword,
        )
    if arguments and _is_bare(word):
        raise InputError(
            "{word!r} follows the value of `{name}`, and is not a file.",
            "Join a list with commas, and put a value that has spaces in double quotes.",
            word=word,
            name=flag.keyword,
        )


def _store(flag: Flag, text: str, keywords: dict[str, Any]) -> None:
    value = flag.value(at_home(text))
    if flag.repeats or flag.names_rows:
        value = [*keywords.get(flag.keyword, []), value]
    elif flag.keyword in keywords:
        tell(
            Message("`{name}` is given again, so only {text} counts.", name=flag.keyword, text=text)
        )
    keywords[flag.keyword] = value


def _rows(flag: Flag, words: list[str], arguments: list[str]) -> list[str] | str:
    """The files of an option. A pattern may not make one file serve as an argument too."""
    files = expanded(words)
    shared = set(map(real, files)) & set(map(real, expanded(arguments)))
    if caught := shared - (set(map(real, words)) & set(map(real, arguments))):
        raise InputError(
            "A pattern makes {file} both training data and part of `{name}`.",
            "Narrow the pattern, or name the files.",
            file=min(caught).name,
            name=flag.keyword,
        )
    if len(files) > 1 and not flag.repeats:
        raise InputError(
            "`{name}` takes one file, not {files}.",
            "Name one; 'minrisk decide' takes many.",
            name=flag.keyword,
            files=listed(files),
        )
    return files if flag.repeats else files[0]


def as_option(flags: Sequence[Flag], keyword: str, value: str) -> str:
    """A setting as the command line takes it."""
    name = next((f for f in flags if f.keyword == keyword), Flag(keyword, "", LANG.help)).names[0]
    return {"True": name, "False": f"--no-{name[2:]}"}.get(value, f"{name} {value}".strip())
