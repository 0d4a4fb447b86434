"""A rule as a Python module that needs only NumPy."""

from pprint import pformat

from minrisk.export.listing import WIDTH, body, commented, filled, literal, number_lines
from minrisk.export.program import Constant, Step, written
from minrisk.export.rule import ExportedRule
from minrisk.inputs.labels import Label, label_text

_FORMS = {name: f"np.{name}({{}})" for name in ("exp", "log", "log1p", "tanh", "abs")} | {
    "asinh": "np.arcsinh({})",
    "gap": "np.isnan({})",
    "where": "np.where({}, {}, {})",
}
_CALLS = {
    "take": "{0}[:, {1}]",
    "product": "{1} @ {0}.T",
    "total": "{0}.sum(axis=1, keepdims=True)",
    "largest": "{0}.max(axis=1, keepdims=True)",
    "trees": "trees({all}, {size})",
    "nearest": "nearest({0}, {1}, {2}, {3}, {4}, {size})",
    "join": "np.hstack([{all}])",
    "": "{0}",
}


def _statement(step: Step) -> str:
    parts = [written(part, _FORMS, lambda leaf: literal(leaf, "np.nan")) for part in step.parts]
    call = _CALLS.get(step.operation, step.operation + "({all})")
    return f"{step} = " + call.format(*parts, all=", ".join(parts), size=step.size)


def _definition(constant: Constant) -> str:
    rows = ["\n     ".join(lines) for lines in number_lines(constant.values)]
    text = ",\n    ".join(f"[{row}]" for row in rows)
    if constant.values.ndim == 2:
        text = f"[\n    {text},\n]"
    elif "\n" in text:
        text = f"\n    {text}\n"
    return f"{constant} = np.array({text})"


def _labels(labels: tuple[Label, ...]) -> str:
    plain = [x if type(x) in (str, int, float, bool) else label_text(x) for x in labels]
    mixed = len(set(map(type, plain))) > 1
    return f"np.array({plain}{', dtype=object' * mixed})"


def python_module(rule: ExportedRule) -> str:
    """The text of the module."""
    model, steps = rule.model, rule.program.steps
    return filled(
        "python.txt",
        (step.operation for step in steps),
        summary=commented(rule.summary(), "#"),
        features=pformat(list(model.features), width=WIDTH, compact=True),
        by_name=model.schema.names is not None,
        codes=pformat(rule.codes, width=WIDTH, sort_dicts=False),
        classes=_labels(model.classes),
        actions=_labels(model.policy().actions),
        steps=body(steps, _statement, "#"),
        constants="\n".join(map(_definition, rule.program.constants)),
    )
