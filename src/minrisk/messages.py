"""What the library tells its user: errors, notices and other messages.

A message is a template with values, and a separate fix. In a template, `label` or `case=fold`
between backticks names a setting, which each interface writes in its own way.
"""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

from minrisk import language

Naming = Callable[[str, str], str]
"""Writes a setting, given its keyword and a value that may be empty."""

_HAN = r"[\u4e00-\u9fff]"
_SETTING = re.compile("`([^`=]+)=?([^`]*)`")


def as_keyword(name: str, value: str) -> str:
    """A setting as Python takes it."""
    literal = value in ("", "True", "False") or value.isdecimal()
    return f"{name}={value if literal else repr(value)}"


naming: ContextVar[Naming] = ContextVar("naming", default=as_keyword)


class Message(str):
    """A sentence whose own text is English, and that `text` gives in the reader's terms.

    Values may be messages themselves. Two have a meaning of their own: a `hint` follows the
    fix, and a `naming` overrides the interface's.
    """

    template: str
    fix: str
    values: dict[str, Any]

    def __new__(cls, template: str, fix: str = "", /, **values: Any) -> Self:
        message = super().__new__(cls, _written("en", as_keyword, template, fix, values))
        message.template, message.fix, message.values = template, fix, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.template, self.fix), self.values

    def text(self) -> str:
        """The message in the language in force, with settings as the interface names them."""
        return _written(language.current(), naming.get(), self.template, self.fix, self.values)


def _written(
    lang: language.Language, name: Naming, template: str, fix: str, values: dict[str, Any]
) -> str:
    name = values.get("naming") or name
    shown = {
        key: _written(lang, name, v.template, v.fix, v.values) if isinstance(v, Message) else v
        for key, v in values.items()
    }

    def setting(match: re.Match[str]) -> str:
        text = name(match[1].format(**shown), match[2].format(**shown))
        return text.replace("{", "{{").replace("}", "}}")

    translated = [language.catalogue(lang).get(part, part) for part in (template, fix)]
    for key in (key for key, v in values.items() if isinstance(v, Message) and lang == "zh"):
        translated = [_spaced(part, key, shown[key]) for part in translated]
    parts = [_SETTING.sub(setting, part).format(**shown) for part in translated]
    return ("" if lang == "zh" else " ").join(filter(None, [*parts, shown.get("hint")]))


def _spaced(template: str, key: str, phrase: str) -> str:
    """Chinese has a space beside Latin text and none within itself; `phrase` may be either."""
    before, after = (" " * edge.isascii() for edge in (phrase[:1], phrase[-1:]))
    field = f"{{{key}}}"
    template = re.sub(f"(?<={_HAN}) ?{re.escape(field)}", before + field, template)
    return re.sub(f"{re.escape(field)} ?(?={_HAN})", field + after, template)


def setting(name: str) -> Message:
    """What a message calls the thing `name`: a keyword, unless it is a message already."""
    return name if isinstance(name, Message) else Message("`{name}`", name=name)


class Notice(Message):
    """A message that a model keeps, under the `code` of its kind."""

    code: str
    serious: bool


@dataclass(frozen=True)
class NoticeKind:
    """Makes notices. A model file holds the `code`, so a code is never changed or dropped."""

    code: str
    template: str
    fix: str = ""
    serious: bool = False
    by_code: ClassVar[dict[str, "NoticeKind"]] = {}

    def __post_init__(self) -> None:
        self.by_code[self.code] = self

    def __call__(self, **values: object) -> Notice:
        notice = Notice(self.template, self.fix, **{k: str(v) for k, v in values.items()})
        notice.code, notice.serious = self.code, self.serious
        return notice


class InputError(ValueError):
    """Input that cannot be used. Its `message` names the cause and the fix."""

    def __init__(self, template: str, fix: str, /, **values: Any) -> None:
        self.message = Message(template, fix, **values)
        super().__init__(_for_reader(self.message))

    def __reduce__(self) -> tuple[Any, ...]:
        message = self.message
        return partial(type(self), message.template, message.fix, **message.values), ()


class DataWarning(UserWarning):
    """The data needed a repair, or a result should not be trusted as it stands."""


def _for_reader(message: Message) -> str:
    with language.using(language.chosen() or language.of_locale()):
        return message.text()


def warn(messages: Iterable[Message], depth: int = 0) -> None:
    """Raise one warning, at the caller of a public function, for all but mild notices."""
    if serious := [m for m in messages if not isinstance(m, Notice) or m.serious]:
        warnings.warn("\n".join(map(_for_reader, serious)), DataWarning, stacklevel=3 + depth)


@contextmanager
def errors_at(place: str, naming: Naming | None = None) -> Iterator[None]:
    """Say where any error in the block arose, and name settings as that place does."""
    try:
        yield
    except InputError as error:
        inner = error.message
        cause = Message(inner.template, **{**inner.values, "hint": ""})
        values = {**inner.values, "where": place, "cause": cause, "naming": naming}
        raise InputError("{where}: {cause}", inner.fix, **values) from None


def listed(items: Iterable[object], most: int = 8) -> str:
    """Quote items for a message, cutting a long list short."""
    shown = [repr(str(item)) if isinstance(item, str) else str(item) for item in items]
    rest = f", ... (+{len(shown) - most})" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggestion(word: object, choices: Iterable[object]) -> Message | None:
    """The hint that offers the choice nearest to a mistyped word, if one is near."""
    from difflib import get_close_matches

    folded = {str(choice).casefold(): choice for choice in choices}
    near = get_close_matches(str(word).casefold(), folded, n=1)
    return Message("Did you mean {word}?", word=listed([folded[near[0]]])) if near else None


def needs_extra(what: str, extra: str) -> InputError:
    """The error for a feature whose optional packages are not installed."""
    return InputError(
        '{what} needs the extra "{extra}".',
        'In minrisk\'s folder, run pip install ".[{extra}]".',
        what=what,
        extra=extra,
    )


def one_of(value: object, choices: Iterable[object], name: str) -> None:
    """Refuse a value of the setting `name` that is not among `choices`."""
    if value not in (choices := list(choices)):
        raise InputError(
            "{name} cannot be {value!r}.",
            "It must be one of {choices}.",
            name=setting(name),
            value=value,
            choices=listed(choices, 20),
            hint=suggestion(value, choices),
        )
