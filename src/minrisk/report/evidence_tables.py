"""Tables of validation, ROC and prior estimates."""

from collections.abc import Sequence

from minrisk.language import tr
from minrisk.report.blocks import Table, cell_text, short
from minrisk.report.tables import by_columns, cut, names_classes, rate_table


def span(interval: Sequence[float]) -> str:
    """An interval, to three digits."""
    low, high = (cell_text(float(f"{end:.3g}")) for end in interval)
    return f"[{low}, {high}]"


def method_name(method: str) -> str:
    """What a way of holding rows out is called."""
    names = {
        "leave-one-out": tr("leave-one-out"),
        "k-fold": tr("k-fold cross-validation"),
        "test": tr("test set"),
    }
    return names[method]


def row_list(rows: Sequence[int], most: int = 12) -> str:
    """Row numbers, cut short."""
    return ", ".join([*map(str, rows[:most]), *["..."] * (len(rows) > most)])


def confusion_table(result: Record) -> Table:
    """The counts of each decision."""
    caption = tr("Confusion table ({method})", method=method_name(result["method"]))
    table = rate_table(caption, result, result["confusion"])
    if not names_classes(result):
        return table
    note = tr("{errors} of {rows} rows are wrong.", errors=result["errors"], rows=result["rows"])
    return Table(table.caption, table.header, table.rows, f"{note} {table.note}".strip())


def measure_table(result: Record) -> Table:
    """Rates and mean loss, with intervals."""
    names = {
        "error": tr("Error rate"),
        "miss_rate": tr("Miss rate"),
        "false_alarm_rate": tr("False-alarm rate"),
        "mean_loss": tr("Mean loss"),
        "training_error": tr("Training error rate"),
        "auc": "AUC",
    }
    rows = [
        [name, float(result[key]), span(ends) if (ends := result.get(f"{key}_interval")) else ""]
        for key, name in names.items()
        if key in result and (names_classes(result) or key in ("mean_loss", "auc"))
    ]
    note = ""
    if rows_that_sway := result.get("influential_rows"):
        note = tr("Rows that sway the model: {rows}.", rows=row_list(rows_that_sway))
    caption = tr("Performance ({method})", method=method_name(result["method"]))
    return Table(caption, [tr("Measure"), tr("Value"), tr("95% interval")], rows, note)


def splits_table(result: Record) -> Table:
    """The mean and spread over splits."""
    columns = {
        tr("Measure"): [tr("Error rate"), tr("Mean loss")],
        tr("Mean"): [result["error"], result["mean_loss"]],
        tr("Standard deviation"): [result["error_sd"], result["loss_sd"]],
    }
    return by_columns(tr("Over {splits} splits", splits=result["splits"]), columns)


def ranking_table(ranking: list[Record], *, errors: bool = True) -> Table:
    """Densities and feature sets side by side, with held-out error rates if `errors`."""
    columns: dict[str, Sequence[object]] = {
        tr("Density"): [row["density"] + " *" * row["best"] for row in ranking]
    }
    if len({tuple(row["features"]) for row in ranking}) > 1:
        columns[tr("Features")] = [row_list(row["features"], 5) for row in ranking]
    columns |= {
        tr("Method"): [method_name(row["method"]) for row in ranking],
        tr("Training error rate"): [row["training_error"] for row in ranking],
        tr("Held-out error rate"): [row["error"] for row in ranking],
        tr("Mean loss"): [row["mean_loss"] for row in ranking],
    }
    if not errors:
        del columns[tr("Held-out error rate")]
    note = tr("* has the least held-out loss.")
    return cut(by_columns(tr("Comparison of models"), columns, note))


def roc_table(roc: Record) -> Table:
    """The AUC, and the operating point with the costs that choose it."""
    rows: list[list[object]] = [["AUC", f"{cell_text(roc['auc'])} {span(roc['auc_interval'])}"]]
    if point := roc.get("point"):
        ratios = point["cost_ratio_range"]
        theory = point["bayes_probability" if roc.get("probabilities") else "bayes_threshold"]
        rows += [
            [tr("Threshold"), point["threshold"]],
            [tr("Theoretical Bayes threshold"), theory],
            [tr("False-alarm rate"), point["fpr"]],
            [tr("Miss rate"), 1 - point["tpr"]],
            [tr("Cost of a miss"), point["miss"]],
            [tr("Cost of a false alarm"), point["false_alarm"]],
            [tr("Mean loss"), point["risk"]],
            [tr("Best for miss / false alarm in"), span(ratios) if ratios else tr("no range")],
        ]
    caption = tr("ROC analysis, with {positive} as the positive class", positive=roc["positive"])
    return Table(caption, [tr("Measure"), tr("Value")], rows)


def prior_table(estimate: Record) -> Table:
    """Estimated priors with their intervals."""
    columns = {
        tr("Class"): estimate["classes"],
        tr("Prior"): estimate["priors"],
        tr("95% interval"): [span(ends) for ends in estimate["interval"]],
    }
    return cut(by_columns(tr("Estimated priors"), columns))


def trial_table(model: Record) -> Table:
    """The densities that "auto" tried."""
    trials = model["trials"]
    columns = {
        tr("Density"): [t["density"] + " *" * (t["density"] == model["density"]) for t in trials],
        tr("Held-out error rate"): [t["error"] for t in trials],
        tr("Mean loss"): [t["mean_loss"] for t in trials],
        tr("Brier score"): [t["brier"] for t in trials],
    }
    return by_columns(tr("Comparison of models"), columns, tr("* has the least held-out loss."))


def assumption_table(checks: list[Record]) -> Table:
    """Mardia's skewness and kurtosis of each class."""
    columns = {
        tr("Class"): [c["label"] for c in checks],
        tr("Skewness"): [c["skewness"] for c in checks],
        tr("p (skewness)"): [short(c["skewness_p"]) for c in checks],
        tr("Kurtosis"): [c["kurtosis"] for c in checks],
        tr("Kurtosis if Gaussian"): [c["size"] * (c["size"] + 2) for c in checks],
        tr("p (kurtosis)"): [short(c["kurtosis_p"]) for c in checks],
    }
    return cut(by_columns(tr("Mardia's tests of the Gaussian assumption"), columns))
