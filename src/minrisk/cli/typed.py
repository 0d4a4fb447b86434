"""Options' values, typed as text. Each parser takes the text and the option's keyword."""

import re
import unicodedata
from typing import Any

from minrisk.messages import InputError, Message, as_keyword, errors_at, one_of, setting


def parse_number(text: str, name: str) -> float:
    """A number, or a fraction such as 1/3."""
    top, slash, bottom = unicodedata.normalize("NFKC", text).replace("−", "-").partition("/")
    try:
        return float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        raise InputError(
            "`{name}`: {text!r} is not a number.",
            "Write it as in 0.3 or 1/3.",
            name=name,
            text=text.strip(),
        ) from None


def parse_cost(text: str, name: str) -> float | str:
    """A number, or the name of a column."""
    try:
        return parse_number(text, name)
    except InputError:
        if not any(map(str.isalpha, text)):
            raise
        return text


def parse_capacity(text: str, name: str) -> dict[str, float | str]:
    """Places for each action, as in scrap=200 or scrap=5%."""
    pairs = parse_pairs(unicodedata.normalize("NFKC", text), name, "scrap=200,review=5%")
    return {
        a: size if size.endswith("%") else parse_number(size, name) for a, size in pairs.items()
    }


def parse_setting(text: str, name: str) -> Any:
    """A whole number, a number or a list of numbers; or else the text itself.

    Semicolons separate lists.
    """
    if not re.match(r"[-+−.\d]", text) or re.search(r",[a-z]+(,|$)", text):
        return text
    if ";" in text:
        return [
            [parse_setting(v.strip(), name) for v in part.split(",")] for part in text.split(";")
        ]
    numbers = [
        int(part) if part.isdecimal() else parse_number(part, name) for part in text.split(",")
    ]
    return numbers[0] if len(numbers) == 1 else numbers


def parse_pairs(text: str, name: str, example: str = "1=MALE,2=FEMALE") -> dict[str, str]:
    """name=value pairs separated by commas. A value may hold commas of its own."""
    parts = re.split(r"[,，;；](?=[^,，;；]*=)", text.replace("＝", "="))
    pairs = [[side.strip() for side in part.rsplit("=", 1)] for part in parts]
    if any(len(pair) != 2 or not all(pair) for pair in pairs):
        raise InputError(
            "`{name}` needs name=value pairs, not {text!r}.",
            "Write them as in {example}.",
            name=name,
            text=text,
            example=example,
        )
    if len({key for key, _ in pairs}) < len(pairs):
        raise InputError(
            "`{name}` gives a name twice in {text!r}.", "Give each once.", name=name, text=text
        )
    return {pair[0]: pair[1] for pair in pairs}


def parse_shares(text: str, name: str) -> dict[str, float]:
    """A number for each class, as in a=0.9,b=0.1."""
    pairs = parse_pairs(text, name, "normal=0.9,abnormal=0.1")
    return {label: parse_number(value, name) for label, value in pairs.items()}


def parse_priors(text: str, name: str) -> dict[str, float] | str:
    """Priors by class, or the word equal."""
    return text if text == "equal" else parse_shares(text, name)


def parse_rows(text: str, name: str) -> Any:
    """Numbers as a matrix, with ; between its rows."""
    from minrisk.io.tables.pasted import parse_array

    return parse_array(text, setting(name))


def parse_gaussian(text: str, name: str) -> tuple[str, Any]:
    """A class and its density, as in normal:mean=-2,var=0.25."""
    from minrisk.densities.gaussian import Gaussian

    example = "normal:mean=-2,var=0.25"
    label, _, rest = text.replace("：", ":").rpartition(":")
    given = parse_pairs(rest, name, example)
    for key in given:
        one_of(key, ["mean", "var", "sd", "cov"], Message("A parameter of `{name}`", name=name))
    if not label.strip() or "mean" not in given:
        raise InputError(
            "`{name}` needs a class and its mean, not {text!r}.",
            "Write them as in {example}.",
            name=name,
            text=text,
            example=example,
        )
    with errors_at(setting(name).text(), as_keyword):
        return label.strip(), Gaussian(
            **{key: parse_rows(value, name).squeeze() for key, value in given.items()}
        )
