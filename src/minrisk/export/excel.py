"""A rule as a workbook of formulas: rows on the first sheet, and the model on the last."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from minrisk.export.formulas import FUNCTIONS, Formulas
from minrisk.export.program import Constant
from minrisk.export.rule import ExportedRule
from minrisk.language import tr

_MOST_COLUMNS, _MOST_ARGUMENTS, _LONGEST_FORMULA = 16_384, 255, 8_000
# Formulas are ready for this many rows, or fewer if that would take too many cells.
_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 1_000, 100, 100_000
_ROW = "#"
"""Stands for the row's number in a formula, which never holds the user's text."""


class _AllDigits(float):
    """XlsxWriter formats numbers to 16 digits, and a float needs 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


class _Workings(Formulas):
    """Columns from `first` on, and blocks of constants on the sheet Model."""

    language = "Excel"
    forms = FUNCTIONS | {"gap": "ISNA({})", "where": "IF({}, {}, {})"}
    gap = "NA()"

    def __init__(self, first: int) -> None:
        self.first = first
        self.columns: list[tuple[str, str]] = []
        self.model: list[list[Any]] = []
        self._tops: dict[Constant, int] = {}

    def column(self, name: str, formula: str, note: str = "") -> str:
        place = self.first + len(self.columns)
        if place >= _MOST_COLUMNS or len(formula) + 4 * formula.count(_ROW) > _LONGEST_FORMULA:
            raise self.too_large()
        self.columns.append((name, formula))
        return f"${xl_col_to_name(place)}{_ROW}"

    def block(self, name: str, rows: Sequence[Sequence[Any]]) -> int:
        """Add rows to the sheet Model, beside their name; return the place of the first."""
        top = len(self.model)
        self.model += [[name if i == 0 else "", *row] for i, row in enumerate(rows)]
        return top

    def across(self, name: str, values: Sequence[Any]) -> str:
        """Add one row, and return its range."""
        row = self.block(name, [values])
        return "Model!" + xl_range_abs(row, 1, row, len(values))

    def _top(self, constant: Constant) -> int:
        if constant not in self._tops:
            self._tops[constant] = self.block(
                constant.name, np.atleast_2d(constant.values).tolist()
            )
        return self._tops[constant]

    def number(self, constant: Constant, *place: int) -> str:
        row, column = map(int, (0, *place)[-2:])
        return "Model!" + xl_rowcol_to_cell(self._top(constant) + row, 1 + column, True, True)

    def largest(self, entries: Sequence[str]) -> str:
        if len(entries) > _MOST_ARGUMENTS:
            raise self.too_large()
        return f"MAX({', '.join(entries)})"

    def lookup(self, table: Constant, code: str, column: int) -> str:
        top = self._top(table)
        cells = xl_range_abs(top, 1 + column, top + table.size - 1, 1 + column)
        return f"IF(ISNA({code}), 0, INDEX(Model!{cells}, {code} + 1))"

    def interpolate(self, x: str, knots: Constant, heights: Constant) -> str:
        slopes = np.append(np.diff(heights.values) / np.diff(knots.values), 0)
        at, to = (self.across(c.name, c.values.tolist()) for c in (knots, heights))
        slope = self.across("SLOPES", slopes.tolist())
        x = self.column("bounded", f"MAX({x}, INDEX({at}, 1))")
        i = self.column("knot", f"MATCH({x}, {at}, 1)")
        return f"INDEX({slope}, {i}) * ({x} - INDEX({at}, {i})) + INDEX({to}, {i})"


def _formulas(rule: ExportedRule) -> tuple[_Workings, list[str]]:
    """The workings, and the formulas of the results that stand between them and the inputs."""
    features, categories = rule.model.features, rule.codes
    sheet = _Workings(first=len(features) + len(rule.classes) + 1)
    cells = [f"${xl_col_to_name(j)}{_ROW}" for j in range(len(features))]
    sheet.column("filled", f"SUMPRODUCT(1 - ISBLANK({cells[0]}:{cells[-1]}))")
    x, faults = [], []
    for j, cell in enumerate(cells):
        if j in categories:
            texts = sheet.across(features[j], list(categories[j]))
            codes = sheet.across("", list(categories[j].values()))
            # EXACT heeds case, and has no wildcards.
            same = f'EXACT({texts}, {cell} & "")'
            value = f"IF(SUMPRODUCT({same} * 1) = 0, NA(), SUMPRODUCT({same} * {codes}))"
        else:
            value = f"IF(ISNUMBER({cell}), {cell}, NA())"
            faults.append(f"IF(ISNUMBER({cell}), 0, LEN({cell}))")
        x.append(sheet.column(f"x_{j + 1}", value))
    faults += [f"ISERROR({cells[j]}) * 1" for j in categories]
    unreadable = sheet.column("unreadable", " + ".join(faults))
    posteriors, action = sheet.compute(rule, x)
    decision = f"INDEX({sheet.across('ACTIONS', rule.actions)}, {action} + 1)"
    return sheet, [
        f"IFERROR(IF({unreadable} = 0, {result}, NA()), NA())" for result in [*posteriors, decision]
    ]


def _write_rows(book: Any, rule: ExportedRule, workings: _Workings, results: list[str]) -> int:
    """The first sheet. Returns how many of its rows have formulas."""
    sheet, size, first = book.add_worksheet(tr("Items")), rule.x.size, workings.first
    typed = book.add_format({"bold": True, "bottom": 1, "bg_color": "#FFF2CC"})
    computed = book.add_format({"bold": True, "bottom": 1, "bg_color": "#DDEBF7"})
    share, text = book.add_format({"num_format": "0.0000"}), book.add_format({"num_format": "@"})
    names = [*rule.model.features, *(f"P({label})" for label in rule.classes), "decision"]
    for j, name in enumerate([*names, *(name for name, _ in workings.columns)]):
        sheet.write_string(0, j, name, typed if j < size else computed)
        # As text, a category such as 007 or 1-2 stays as it is typed.
        style = text if j in rule.model.schema.categories else share if j >= size else None
        width = min(40, max(12, len(name.encode()) + 2))
        sheet.set_column(j, j, width, style, {"level": 1, "hidden": True} if j >= first else {})
    sheet.freeze_panes(1, 0)
    # Every formula waits for the row to be filled, so that an empty result is its true value.
    filled, (_, count), *rest = f"${xl_col_to_name(first)}{_ROW}", *workings.columns
    formulas = [f'=IF({filled} = "", "", {f})' for f in [*results, *(f for _, f in rest)]]
    formulas.insert(len(results), f'=IF({count} = 0, "", 1)')
    rows = max(_LEAST_ROWS, min(_MOST_ROWS, _MOST_CELLS // len(formulas) // 100 * 100))
    for row in range(1, rows + 1):
        for j, formula in enumerate(formulas, size):
            sheet.write_formula(row, j, formula.replace(_ROW, str(row + 1)), None, "")
    return rows


def _write_table(sheet: Any, rows: Sequence[Sequence[Any]], width: int) -> None:
    sheet.set_column(0, 0, width)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            if isinstance(value, str):
                sheet.write_string(i, j, value)
            else:
                sheet.write_number(i, j, _AllDigits(value))


def _guide(rule: ExportedRule, rows: int) -> list[list[Any]]:
    model, policy = rule.model, rule.model.policy()
    sentences = [
        tr("Type or paste rows under the yellow headings of the first sheet."),
        tr("{rows:,} rows are ready. For more, copy a whole row down.", rows=rows),
        tr("An empty cell, or a category not seen in training, is a missing value."),
        tr("#N/A means no answer: text in place of a number, or a row outside every class."),
        tr("So does a gap in a column that the model correlates with others."),
        tr("A tuned threshold decides.") if policy.cut else tr("The least expected cost decides."),
    ]
    costs = zip(rule.actions, policy.costs.tolist(), strict=True)
    return [
        *([sentence] for sentence in sentences),
        [],
        [tr("True class"), *rule.classes],
        [tr("Prior"), *model.priors.tolist()],
        *([tr("Cost of deciding {action}", action=action), *row] for action, row in costs),
        [tr("These numbers are a record. To change them, export the rule again.")],
        [],
        *(
            [tr("Categories of {name}", name=model.features[j]), *texts]
            for j, texts in model.schema.categories.items()
        ),
    ]


def excel_workbook(rule: ExportedRule) -> bytes:
    """The content of the file."""
    workings, results = _formulas(rule)
    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        rows = _write_rows(book, rule, workings, results)
        _write_table(book.add_worksheet(tr("Guide")), _guide(rule, rows), 32)
        _write_table(book.add_worksheet("Model"), workings.model, 18)
    return content.getvalue()
