"""A rule as a function file for MATLAB and Octave."""

import re
from itertools import groupby
from textwrap import indent

from minrisk.export.listing import body, commented, filled, literal, number_lines
from minrisk.export.program import Constant, Step, written
from minrisk.export.rule import ExportedRule
from minrisk.messages import InputError

_FORMS = {name: f"{name}({{}})" for name in ("exp", "log", "log1p", "asinh", "tanh", "abs")} | {
    "gap": "isnan({})",
    "where": "where({}, {}, {})",
    "*": ".*",
    "/": "./",
}
_CALLS = {
    "take": "{0}(:, {1} + 1)",
    "product": "{1} * {0}'",
    "total": "sum({0}, 2)",
    "largest": "max({0}, [], 2)",
    "trees": "trees({all}, {size})",
    "nearest": "nearest({0}, {1}, {2}, {3}, {4}, {size})",
    "join": "[{all}]",
    "": "{0}",
}
_KEYWORDS = (
    "break case catch classdef continue do else elseif end for function global if otherwise "
    "parfor persistent return spmd switch try until while"
)


def _statement(step: Step) -> str:
    parts = [written(part, _FORMS, lambda leaf: literal(leaf, "NaN")) for part in step.parts]
    call = _CALLS.get(step.operation, step.operation + "({all})")
    return f"{step} = {call.format(*parts, all=', '.join(parts), size=step.size)};"


def _definition(constant: Constant) -> str:
    text = ";\n    ".join(" ...\n    ".join(lines) for lines in number_lines(constant.values))
    start = " ...\n    " if "\n" in text else ""
    return f"{constant} = [{start}{text}];"


def matlab_string(text: str) -> str:
    """An expression for exactly this text."""
    runs = ((plain, "".join(run)) for plain, run in groupby(text, lambda c: c >= " "))
    parts = [
        "'" + run.replace("'", "''") + "'" if plain else f"char({list(map(ord, run))})"
        for plain, run in runs
    ]
    return parts[0] if len(parts) == 1 else "[" + ", ".join(parts or ["''"]) + "]"


def matlab_function(rule: ExportedRule) -> str:
    """The text of the file."""
    steps = rule.program.steps
    categories = [
        f"    X(:, {j + 1}) = category_codes(X(:, {j + 1}), "
        f"{{{', '.join(map(matlab_string, codes))}}}, {list(codes.values())});\n"
        for j, codes in rule.codes.items()
    ]
    extras = {"category_codes": bool(categories), "one_feature": rule.x.size == 1}
    text = filled(
        "matlab.txt",
        [*(step.operation for step in steps), *(name for name in extras if extras[name])],
        summary=commented(rule.summary(), "%  "),
        name=rule.name,
        size=rule.x.size,
        count=len(rule.classes),
        actions=", ".join(map(matlab_string, rule.actions)),
        categories="".join(categories),
        steps=body(steps, _statement, "%"),
        constants=indent("\n".join(map(_definition, rule.program.constants)), "    "),
    )
    return unclashed(rule.name, text)


def unclashed(name: str, text: str) -> str:
    """The `text` of the function file `name`, if that name means nothing else there."""
    code = re.sub(r"(?m)^\s*%.*|\A.*", "", text)
    if name in _KEYWORDS.split() or re.search(rf"\b{name}\(", code):
        raise InputError(
            "The name {name!r} already has a meaning in MATLAB or in the rule.",
            "Choose another name for the file, such as rule.m.",
            name=name,
        )
    return text
