"""A rule as one query, in the SQL that SQLite and DuckDB share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from textwrap import indent

import numpy as np

from minrisk.export.formulas import FUNCTIONS, Formulas
from minrisk.export.listing import commented, filled
from minrisk.export.program import Constant
from minrisk.export.rule import ExportedRule
from minrisk.messages import InputError, listed

# SQLite's limits: the columns of a table, and the depth of an expression.
_MOST_COLUMNS, _MOST_TERMS = 2_000, 990


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _case(branches: Iterable[tuple[object, object]], subject: str = "", otherwise: str = "") -> str:
    lines = [f"WHEN {test} THEN {value}" for test, value in branches]
    words = [f"CASE {subject}".strip(), *lines, *[f"ELSE {otherwise}"] * bool(otherwise), "END"]
    return ("\n        " if len(" ".join(words)) > 120 and len(lines) > 1 else " ").join(words)


class _Query(Formulas):
    """Each column joins the first stage at which all that it uses is known."""

    language = "SQL"
    forms = FUNCTIONS | {"gap": "{} IS NULL", "where": "CASE WHEN {} THEN {} ELSE {} END"}
    gap = "NULL"

    def __init__(self, inputs: Iterable[str]) -> None:
        self.depths = dict.fromkeys(inputs, 0)
        self.stages: dict[int, list[str]] = defaultdict(list)

    def column(self, name: str, formula: str, note: str = "") -> str:
        # No keyword ends in an underscore or a digit.
        name += "_" * name[-1].isalpha()
        depth = 1 + max(self.depths.get(word, 0) for word in re.findall(r"\w+", formula))
        self.depths[name] = depth
        self.stages[depth].append(f"-- {note}\n" * bool(note) + f"{formula} AS {name}")
        if len(self.depths) >= _MOST_COLUMNS - 2 or formula.count(" + ") > _MOST_TERMS:
            raise self.too_large()
        return name

    def literal(self, value: float) -> str:
        # Without an exponent DuckDB reads a decimal, and rounds what is computed from it.
        text = repr(value)
        return text if "e" in text or isinstance(value, int) else f"{text}e0"

    def number(self, constant: Constant, *place: int) -> str:
        return self.literal(constant.values[place].item())

    def largest(self, entries: Sequence[str]) -> str:
        # The two engines have no name in common for it.
        tests = (
            " AND ".join(f"{entry} >= {later}" for later in entries[i + 1 :])
            for i, entry in enumerate(entries)
        )
        return _case(zip(tests, entries[:-1], strict=False), otherwise=entries[-1])

    def lookup(self, table: Constant, code: str, column: int) -> str:
        return _case(((i, self.number(table, i, column)) for i in range(table.size)), code, "0")

    def interpolate(self, x: str, knots: Constant, heights: Constant) -> str:
        slopes = map(self.literal, (np.diff(heights.values) / np.diff(knots.values)).tolist())
        at, to = ([self.number(c, i) for i in range(c.size)] for c in (knots, heights))
        pieces = (
            (f"{x} < {at[i + 1]}", f"{slope} * ({x} - {at[i]}) + {to[i]}")
            for i, slope in enumerate(slopes)
        )
        return _case([(f"{x} < {at[0]}", to[0]), *pieces, (f"{x} >= {at[-1]}", to[-1])])


def _check_names(rule: ExportedRule) -> None:
    names = rule.model.features
    folded = [name.encode().lower() for name in names]
    texts = [*names, *rule.classes, *rule.actions, *(t for c in rule.codes.values() for t in c)]
    twins = [name for name in names if folded.count(name.encode().lower()) > 1 or not name]
    if unfit := twins + [text for text in texts if "\0" in text]:
        raise InputError(
            "SQL cannot hold the names {names}, or cannot tell them apart.",
            "Rename them, and fit the model again.",
            names=listed(unfit),
        )


def sql_query(rule: ExportedRule) -> str:
    """The text of the query."""
    _check_names(rule)
    inputs, checks, categories = {}, [], rule.codes
    for j, feature in enumerate(rule.model.features):
        # SQLite would take a bare quoted name for a string if the column is absent.
        cell = "numbered." + _quoted(feature, '"')
        text, number = f"CAST({cell} AS TEXT)", f"CAST({cell} AS DOUBLE)"
        if j in categories:
            codes = ((_quoted(spelt, "'"), code) for spelt, code in categories[j].items())
            inputs[f"x_{j + 1}"] = _case(codes, text)
        else:
            present = f"LOWER({text}) NOT IN ('', 'nan')"
            inputs[f"x_{j + 1}"] = _case([(present, number)])
            # SQLite casts any word to 0.
            checks.append(
                f"{present}\n            AND ({number} <> {cell} OR ABS({number}) > 1e308)"
            )
    query = _Query(inputs)
    posteriors, action = query.compute(rule, list(inputs))
    inputs["unreadable"] = _case([(check, 1) for check in checks], "", "0") if checks else "0"
    results = [
        f"answers.{posterior} AS " + _quoted(f"P({label})", '"')
        for label, posterior in zip(rule.classes, posteriors, strict=True)
    ]
    names = (_quoted(name, "'") for name in rule.actions)
    results.append(_case(enumerate(names), f"answers.{action}") + " AS decision")
    stages = [
        f"stage{depth} AS MATERIALIZED (SELECT *,\n"
        + indent(",\n".join(columns), "    ")
        + f"\n  FROM stage{depth - 1})"
        for depth, columns in sorted(query.stages.items())
    ]
    return filled(
        "sql.txt",
        (),
        summary=commented(rule.summary(), "--"),
        inputs=",\n    ".join(f"{formula} AS {name}" for name, formula in inputs.items()),
        stages=",\n".join(stages),
        results=",\n    ".join(results),
        outputs=", ".join([*posteriors, action]),
        blanks=", ".join(["NULL"] * (len(posteriors) + 1)),
        last=len(stages),
    )
