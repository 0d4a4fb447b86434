"""The command line. Each command parses, calls its function in `minrisk.commands`, and prints."""

import atexit
import errno
import gc
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import partial
from importlib import import_module

from minrisk import __version__, language
from minrisk.cli.options import Command
from minrisk.cli.output import note, progress, show_warning
from minrisk.cli.parser import HELP, as_option, flags_of, help_of, parsed, usage, wrapped
from minrisk.files import reason
from minrisk.language import tr
from minrisk.messages import DataWarning, InputError, Message, listed, naming, one_of
from minrisk.progress import display, listener

COMMANDS = (
    "demo",
    "fit",
    "decide",
    "fisher",
    "evaluate",
    "roc",
    "priors",
    "density",
    "sample",
    "export",
    "init",
    "report",
    "check",
    "explore",
)


def _command(name: str) -> Command:
    return import_module(f"{__name__}.{name}").COMMAND


def _takers(option: str) -> list[str]:
    return [name for name in COMMANDS if any(option in f.names for f in flags_of(_command(name)))]


def _overview() -> str:
    lines = [wrapped(_command(name).summary.text(), f"  {name}", 12) for name in COMMANDS]
    about = tr("Bayes decisions: posteriors, minimum-risk rules and Fisher's discriminant.")
    closing = tr("'minrisk COMMAND --help' describes one, and --version shows the version.")
    return "\n".join(
        [
            usage("COMMAND"),
            "",
            about,
            "",
            tr("Commands:"),
            *lines,
            "",
            closing,
            "",
            tr("Examples:"),
            "  minrisk demo",
        ]
    )


def _dispatch(words: list[str]) -> int:
    if not words or words[0].startswith("-"):
        print(f"minrisk {__version__}" if "--version" in words else _overview())
        return 0 if {"--version", *HELP} & set(words) else 2
    one_of(words[0], COMMANDS, Message("The command"))
    command = _command(words[0])
    flags = flags_of(command)
    naming.set(partial(as_option, flags))
    if set(HELP) & set(words):
        print(help_of(words[0], command))
        return 0
    arguments, keywords = parsed(flags, words[1:], _takers)
    if not command.takes_lang:
        keywords.pop("lang", None)
    if "..." not in command.arguments and (extra := arguments[len(command.arguments.split()) :]):
        raise InputError(
            "{words} is more than this command takes.",
            "--help shows how to use it.",
            words=listed(extra),
        )
    return command.run(*arguments, **keywords) or 0


def _run(words: list[str]) -> int:
    # The language comes first, since every message after it is in that language.
    asked = re.findall(r"\0--lang[\0=](en|zh)(?=\0)", "\0" + "\0".join(words) + "\0")
    language.choose(asked[-1] if asked else None)
    display.set(progress if sys.stderr.isatty() else None)
    listener.set(note)
    try:
        status = _dispatch(words)
        sys.stdout.flush()
        return status
    except InputError as error:
        note(Message("Error: {error}", error=error.message))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # Whatever read the output has had enough.
        _drop_output()
        return 1
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _drop_output()
        full = Message(
            "The output is incomplete: {reason}.",
            "Check that the disk has room.",
            reason=reason(error),
        )
        note(Message("Error: {error}", error=full))
        return 2


def _drop_output() -> None:
    """Or Python would try to write the rest as it exits, and fail again."""
    with suppress(io.UnsupportedOperation):
        stdout = sys.stdout.fileno()
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python at once, which would leave drafts behind."""
    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread has signals.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def main(args: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends with a message and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console's code page may lack a symbol; that is no reason to stop.
            stream.reconfigure(errors="replace")
    # Imports make many objects and no garbage, and collecting among them takes a tenth longer.
    gc.set_threshold(50_000)
    with warnings.catch_warnings(), _unwinding_on_sigterm():
        warnings.showwarning = show_warning
        warnings.simplefilter("default", DataWarning)
        status = copy_context().run(_run, list(sys.argv[1:] if args is None else args))
    if not status:
        # Nothing is left to close, and a last collection would take a tenth of a second.
        atexit.register(gc.freeze)
    sys.exit(status)
