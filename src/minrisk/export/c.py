"""A rule as one C99 file, which allocates nothing and keeps no state."""

from itertools import accumulate

from minrisk.export.listing import body, commented, filled, literal, number_lines
from minrisk.export.program import Constant, Named, Step, written
from minrisk.export.rule import ExportedRule

_FORMS = {name: f"{name}({{}})" for name in ("exp", "log", "log1p", "asinh", "tanh")} | {
    "abs": "fabs({})",
    "gap": "isnan({})",
    "where": "({} ? {} : {})",
}
# Each routine takes its result first, and then its parts and these lengths.
_LENGTHS = {
    "take": "{1.size}",
    "product": "{0.size}, {1.size}",
    "total": "{0.size}",
    "largest": "{0.size}",
    "lookup": "{size}",
    "interpolate": "{1.size}",
    "with_gaps": "{size}, {1.size}",
    "distances": "{1.size}, {0.size}",
    "bells": "{1.size}, {0.size}",
    "boxes": "{1.size}, {0.size}",
    "nearest": "{1.size}, {0.size}, {size}",
    "trees": "{1.size}, {6.values.shape[1]}, {size}",
}


def _entry(leaf: Named | float) -> str:
    if isinstance(leaf, Named):
        return f"{leaf}[{'i' if leaf.size > 1 else 0}]"
    return literal(leaf, "NAN")


def _statement(step: Step) -> str:
    array = f"double {step}[{step.size}]"
    if step.operation == "join":
        parts = [part for part in step.parts if isinstance(part, Named)]
        starts = accumulate((part.size for part in parts), initial=0)
        copies = (
            f"memcpy({step} + {start}, {part}, {part.size} * sizeof(double));"
            for part, start in zip(parts, starts, strict=False)
        )
        return "\n".join([f"{array};", *copies])
    if step.operation:
        lengths = _LENGTHS[step.operation].format(*step.parts, size=step.size)
        return f"{array};\n{step.operation}({step}, {', '.join(map(str, step.parts))}, {lengths});"
    value = written(step.parts[0], _FORMS, _entry)
    if step.size == 1:
        return f"{array} = {{{value}}};"
    return f"{array};\nfor (int i = 0; i < {step.size}; i++) {step}[i] = {value};"


def _definition(constant: Constant) -> str:
    kind = "double" if constant.values.dtype.kind == "f" else "int"
    text = ",\n    ".join("\n    ".join(lines) for lines in number_lines(constant.values))
    shape = " * ".join(map(str, constant.values.shape))
    text = f"\n    {text}\n" if len(text) > 50 or "\n" in text else text
    return f"static const {kind} {constant}[{shape}] = {{{text}}};"


def _string(text: str) -> str:
    """UTF-8 in any compiler's code page. A question mark could begin a trigraph."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in text.encode()) + '"'


def c_source(rule: ExportedRule) -> str:
    """The text of the file."""
    schema, steps = rule.model.schema, rule.program.steps
    spellings = [
        f"    {{{j}, {_string(text)}, {code}}},"
        for j, codes in rule.codes.items()
        for text, code in codes.items()
    ]
    return filled(
        "c.txt",
        [*(step.operation for step in steps), "categories" if spellings else ""],
        summary=commented(rule.summary(), "//"),
        name=rule.name,
        size=schema.size,
        count=len(rule.classes),
        features=", ".join(map(_string, schema.features)),
        classes=", ".join(map(_string, rule.classes)),
        actions=", ".join(map(_string, rule.actions)),
        levels=", ".join(str(len(schema.categories.get(j, ()))) for j in range(schema.size)),
        spellings="\n".join(spellings),
        steps=body(steps, _statement, "//"),
        constants="\n".join(map(_definition, rule.program.constants)),
    )
