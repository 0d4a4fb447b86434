"""Tables of validation, ROC and prior estimates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from minrisk.decision.loss import action_name
from minrisk.decision.training import Baseline, Record
from minrisk.evaluation.assumptions import ClassCheck
from minrisk.evaluation.calibration import Calibration
from minrisk.evaluation.cross_validation import CrossValidation
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.file_errors import FileError
from minrisk.evaluation.priors import PriorEstimate
from minrisk.evaluation.validation import Candidate, candidate_names
from minrisk.inputs.labels import Label, label_text, texts
from minrisk.language import tr
from minrisk.report.blocks import Paragraph, Table, cell_text, prose, short
from minrisk.report.tables import Columns, by_columns, cut, names_classes, rate_table
from minrisk.study.summaries import FixedAction, RocSummary


def span(interval: Sequence[float]) -> str:
    """An interval, to three digits."""
    low, high = (cell_text(float(f"{end:.3g}")) for end in interval)
    return f"[{low}, {high}]"


def method_name(method: str) -> str:
    """What a way of holding rows out is called."""
    return {
        "leave-one-out": tr("leave-one-out"),
        "k-fold": tr("k-fold cross-validation"),
        "random splits": tr("random splits"),
        "later rows": tr("validation on later rows"),
        "test": tr("test set"),
        "overlapping": tr("rows that overlap the training set"),
    }[method]


def row_list(rows: Sequence[object], most: int = 12) -> str:
    """Row numbers, cut short."""
    return ", ".join([*map(str, rows[:most]), *["..."] * (len(rows) > most)])


def headline(result: Evaluation | Record, classes: Sequence[Label]) -> str:
    """`against_fixed_action`, as plain text."""
    return against_fixed_action(result, classes).text


def against_fixed_action(result: Evaluation | Record, classes: Sequence[Label]) -> Paragraph:
    """The rule's cost beside the best fixed action's. The lack of a saving comes first."""
    fixed, (low, _) = result.baseline, result.baseline.saving_interval
    costs = prose(
        "The rule costs {cost} per row ({method}, {rows} rows); always deciding {action}, the best"
        " fixed action, costs {fixed}.",
        cost=cell_text(result.mean_loss),
        method=method_name(result.method),
        rows=f"{result.rows:,.0f}",
        action=action_name(fixed.action, classes),
        fixed=cell_text(fixed.cost),
    )
    saving = prose(
        "The saving is {saving} per row, with the {level} interval {interval}.",
        saving=cell_text(round(fixed.saving, 14)),
        level=f"{result.level:.0%}",
        interval=span(fixed.saving_interval),
    )
    if low > 0:
        return costs + saving
    if fixed.saving > 1e-12 * abs(fixed.cost):
        return prose("No saving is shown beyond chance.") + costs + saving
    return prose("No saving: a fixed action does as well or better.") + costs + saving


def reliability_table(calibration: Calibration) -> Table:
    """Posteriors against what happened, with the log loss and the Brier score."""
    columns: Columns = {
        tr("Posterior"): [f"{low:g} - {high:g}" for low, high in calibration.bins],
        tr("Count"): [round(count) for count in calibration.counts.tolist()],
        tr("Mean posterior"): calibration.predicted.round(4).tolist(),
        tr("Observed share"): calibration.observed.round(4).tolist(),
        tr("{level:.0%} interval", level=calibration.level): [
            span(ends) for ends in calibration.intervals.round(4)
        ],
    }
    note = prose(
        "Log loss {log_loss}; Brier score {brier}.",
        log_loss=cell_text(calibration.log_loss),
        brier=cell_text(calibration.brier),
    )
    if calibration.worst_bin is not None:
        note += prose(
            "The posteriors are far off, above all in the bin {bin}.",
            bin=columns[tr("Posterior")][calibration.worst_bin],
        )
    caption = tr("Reliability of the posteriors, all classes pooled")
    if calibration.positive is not None:
        caption = tr("Reliability of P({label} | x)", label=label_text(calibration.positive))
    return by_columns(caption, columns, note.text)


def confusion_table(result: Evaluation) -> Table:
    """The counts of each decision."""
    caption = tr("Confusion table ({method})", method=method_name(result.method))
    table, notes = rate_table(caption, result), []
    if names_classes(result):
        notes.append(
            tr("{errors} of {rows} rows are wrong.", errors=result.errors, rows=result.rows)
        )
    if result.overlap and result.method == "overlapping":
        notes.append(tr("About {share} of them are training rows.", share=f"{result.overlap:.0%}"))
    return replace(table, note=" ".join([*notes, table.note]).strip())


def weighting_note(result: Evaluation) -> str:
    """Say so if rates are averaged under priors other than the sample's shares."""
    if abs(result.confusion.sum(axis=1) / result.rows - result.priors).max() < 1e-9:
        return ""
    return tr("The error rate and mean loss weight the classes by their priors.")


def measure_table(result: Evaluation) -> Table:
    """Rates and mean loss, with intervals."""
    loss = (tr("Mean loss"), result.mean_loss if result.priced else None, result.mean_loss_interval)
    measures = [
        (tr("Error rate"), result.error, result.error_interval),
        (tr("Miss rate"), result.miss_rate, result.miss_rate_interval),
        (tr("False-alarm rate"), result.false_alarm_rate, result.false_alarm_rate_interval),
        loss,
        (tr("Training error rate"), result.training_error, None),
    ]
    rows = [
        [name, float(value), span(ends) if ends else ""]
        for name, value, ends in (measures if names_classes(result) else [loss])
        if value is not None
    ]
    notes = [weighting_note(result)]
    if (swaying := result.influential_rows) is not None and len(swaying):
        notes.append(tr("Rows that sway the model: {rows}.", rows=row_list(swaying.tolist())))
    note = " ".join(notes).strip()
    caption = tr("Performance ({method})", method=method_name(result.method))
    return Table(caption, [tr("Measure"), tr("Value"), tr("95% interval")], rows, note)


def splits_table(result: CrossValidation) -> Table:
    """The mean and spread over splits."""
    columns: Columns = {
        tr("Measure"): [tr("Error rate"), tr("Mean loss")],
        tr("Mean"): [result.error, result.mean_loss],
        tr("Standard deviation"): [result.error_sd, result.loss_sd],
    }
    return by_columns(tr("Over {splits} splits", splits=result.splits), columns)


def repeated_table(splits: Mapping[str, CrossValidation], *, priced: bool) -> Table:
    """Each model's mean and spread over the same splits."""
    found = splits.values()
    columns: Columns = {
        tr("Model"): list(splits),
        tr("Splits"): [each.splits for each in found],
        tr("Error rate"): [each.error for each in found],
        tr("Standard deviation"): [each.error_sd for each in found],
    }
    if priced:
        columns[tr("Mean loss")] = [each.mean_loss for each in found]
    return cut(by_columns(tr("Errors over repeated splits"), columns))


def ranking_table(ranking: Sequence[Candidate], *, errors: bool = True) -> Table:
    """Densities and feature sets side by side, with held-out error rates if `errors`."""
    names = zip(candidate_names(ranking, features=False), ranking, strict=True)
    columns: Columns = {tr("Density"): [name + " *" * row.best for name, row in names]}
    if len({row.features for row in ranking}) > 1:
        columns[tr("Features")] = [row_list(row.features, 5) for row in ranking]
    columns |= {
        tr("Method"): [method_name(row.method) for row in ranking],
        tr("Training error rate"): [row.training_error for row in ranking],
        tr("Held-out error rate"): [row.error for row in ranking],
        tr("Mean loss"): [row.mean_loss for row in ranking],
    }
    # The spread is that of the splits as they are, which priors do not weight.
    if spreads := [row.splits.loss_sd for row in ranking if row.splits and not row.learner.priors]:
        columns[tr("Standard deviation")] = spreads
    if not errors:
        del columns[tr("Held-out error rate")]
    best = next(row for row in ranking if row.best).evaluation
    fixed = fixed_action_text(best.baseline, best.classes)
    note = prose("* has the least held-out loss.") + Paragraph((fixed,))
    return cut(by_columns(tr("Comparison of models"), columns, note.text))


def file_table(tests: Sequence[FileError]) -> Table:
    """Each model on each test file."""
    columns: Columns = {
        tr("Model"): [test.model for test in tests],
        tr("Test file"): [test.file for test in tests],
        tr("Rows"): [test.rows for test in tests],
        tr("Errors"): [test.errors for test in tests],
        tr("Error rate"): [test.error for test in tests],
    }
    if tests[0].mean_loss is not None:
        columns[tr("Mean loss")] = [test.mean_loss for test in tests]
    seen = dict.fromkeys(test.file for test in tests if test.overlap)
    notes = (tr("{file} holds training rows, which flatter a model.", file=file) for file in seen)
    return cut(by_columns(tr("Errors on each test file"), columns, " ".join(notes)))


def fixed_action_text(fixed: Baseline | FixedAction, classes: Sequence[Label]) -> str:
    """What a rule has to beat."""
    return prose(
        "Always deciding {action}, the best fixed action, costs {fixed}.",
        action=action_name(fixed.action, classes),
        fixed=cell_text(fixed.cost),
    ).text


def roc_table(roc: RocSummary) -> Table:
    """The AUC, and the operating point with the costs that choose it."""
    rows: list[list[object]] = [["AUC", f"{cell_text(roc.auc)} {span(roc.auc_interval)}"]]
    if point := roc.point:
        ratios = point.cost_ratio_range
        theory = point.bayes_probability if roc.probabilities else point.bayes_threshold
        rows += [
            [tr("Threshold"), point.threshold],
            [tr("Theoretical Bayes threshold"), theory],
            [tr("False-alarm rate"), point.fpr],
            [tr("Miss rate"), 1 - point.tpr],
            [tr("Cost of a miss"), point.miss],
            [tr("Cost of a false alarm"), point.false_alarm],
            [tr("Mean loss"), point.expected_risk],
            [tr("Best for miss / false alarm in"), span(ratios) if ratios else tr("no range")],
        ]
    caption = tr("ROC analysis, with {positive} as the positive class", positive=roc.positive)
    return Table(caption, [tr("Measure"), tr("Value")], rows)


def prior_table(estimate: PriorEstimate) -> Table:
    """Estimated priors with their intervals."""
    columns: Columns = {
        tr("Class"): texts(estimate.classes),
        tr("Prior"): estimate.priors.tolist(),
        tr("95% interval"): [span(ends) for ends in estimate.interval],
    }
    return cut(by_columns(tr("Estimated priors"), columns))


def assumption_table(checks: Sequence[ClassCheck]) -> Table:
    """Mardia's skewness and kurtosis of each class."""
    columns: Columns = {
        tr("Class"): [label_text(c.label) for c in checks],
        tr("Skewness"): [c.skewness for c in checks],
        tr("p (skewness)"): [short(c.skewness_p) for c in checks],
        tr("Kurtosis"): [c.kurtosis for c in checks],
        tr("Kurtosis if Gaussian"): [c.size * (c.size + 2) for c in checks],
        tr("p (kurtosis)"): [short(c.kurtosis_p) for c in checks],
    }
    return cut(by_columns(tr("Mardia's tests of the Gaussian assumption"), columns))
