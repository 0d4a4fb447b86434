"""Sentences that interpret a part's result. Each is chosen and filled in from its numbers."""

from collections.abc import Iterator

from minrisk.evaluation.assumptions import SIGNIFICANCE
from minrisk.inputs.labels import label_text
from minrisk.language import tr
from minrisk.plots.style import class_text
from minrisk.report.blocks import Paragraph, joined, percent, prose, said, short, together, vector
from minrisk.report.evidence_tables import headline, method_name
from minrisk.report.part_tables import action_text, boundaries
from minrisk.report.results import is_borne_out, weighting_note
from minrisk.report.tables import in_class_order, names_classes, threshold_names
from minrisk.study.advice import Advice
from minrisk.study.rows import DecidedRow, DecidedRows
from minrisk.study.run import Result
from minrisk.study.summaries import RuleSummary

_NOTABLE_AUC_GAP = 0.005


def _decided(part: Result, rows: DecidedRows, *, risk: bool) -> Paragraph:
    name = tr("the minimum-risk rule") if risk else _plain_rule_name(part)
    counts = rows.minimum_risk_counts if risk else rows.minimum_error_counts
    taken = {a: action_text(a) for a in in_class_order(counts, part.model.classes) if counts[a]}
    if rows.total == 1:
        return prose(
            "Under {rule}, the decision is {action}.", rule=name, action=joined(taken.values())
        )
    each = (prose("{count} as {action}", count=counts[a], action=taken[a]) for a in taken)
    return prose(
        "Under {rule}, the decisions are {counts}.", rule=name, counts=joined(p.text for p in each)
    )


def analysis(part: Result) -> Iterator[Paragraph]:
    """The paragraphs that apply."""
    evidence = (held_out, comparison, _roc, assumption)
    for write in (_minimum_error, _minimum_risk, _fisher, *evidence, _priors):
        yield from together(write(part))


def _minimum_error(part: Result) -> Iterator[Paragraph]:
    rule, model = part.minimum_error, part.model
    if part.problem.only_fisher:
        return
    if part.rows:
        yield _decided(part, part.rows, risk=False)
        if unusual := part.rows.unusual_rows:
            yield prose(
                "Posteriors mean little for a sample that is unlike every class, as with "
                "no. {rows}.",
                rows=joined(unusual),
            )
    if len(regions := rule.regions or ()) > 1:
        yield prose("The minimum-error decision changes at $x$ = {cuts}.", cuts=boundaries(regions))
    if len(regions) == 3 and len(model.classes) == 2 and model.covariances:
        yield prose(
            "There are two boundaries because the variances differ: {wide} has the "
            "larger one, so its density falls more slowly and wins in both tails.",
            wide=class_text(regions[0].action),
        )
    if rule.exact:
        yield prose(
            "If the densities are as modelled, the error rate is {error}, and no rule "
            "can do better.",
            error=percent(rule.exact.error),
        )
        if not is_borne_out(part):
            yield prose("Held-out samples show far more errors, so the densities fit poorly.")


def _minimum_risk(part: Result) -> Iterator[Paragraph]:
    if not (rule := part.minimum_risk):
        return
    before, after = part.minimum_error.threshold, rule.threshold
    if before is not None and after is not None and set(rule.actions) == set(rule.classes):
        before, after = short(before), short(after)
        if before != after:
            yield prose(
                "The losses move the likelihood-ratio threshold from {before} to {after}. "
                "Misjudging {favoured} costs more, so its region grows.",
                favoured=class_text(rule.classes[after > before]),
                before=before,
                after=after,
            )
    if rows := part.rows:
        yield _decided(part, rows, risk=True)
        if rows.total > 1:
            yield prose(
                "It departs from the minimum-error rule on {flips} of the {total} samples.",
                flips=rows.flip_count,
                total=rows.total,
            )
        for row in rows.flips[:3]:
            yield _flip(row, rule)
    if advice := part.leading_advice:
        yield from _trade(part, advice)


def _flip(row: DecidedRow, rule: RuleSummary) -> Paragraph:
    risks = dict(zip(rule.actions, row.risk, strict=True))
    old, new = row.minimum_error, row.minimum_risk
    others = min(risk for action, risk in risks.items() if action != new)
    return prose(
        "Sample {row} is {old} with probability {posterior}, but deciding {new} "
        "risks only {least} against {other}.",
        row=str(row.row),
        old=class_text(old),
        new=action_text(new),
        posterior=max(row.posterior),
        least=risks[new],
        other=risks.get(old, others),
    )


def _costs(advice: Advice) -> Paragraph:
    return prose(
        "The minimum-risk rule's mean loss is {cost}, against {other} for minimum error.",
        cost=advice.cost,
        other=advice.minimum_error_cost,
    )


def _trade(part: Result, advice: Advice) -> Iterator[Paragraph]:
    rule, plain = part.rule, part.minimum_error
    before, after = (r.test if part.test_advice else r.held_out or r.exact for r in (plain, rule))
    if not names_classes(rule):
        yield _costs(advice)
    elif before and after:
        yield prose(
            "From minimum error to minimum risk, the error rate goes from {error} to "
            "{then} and the mean loss from {old} to {new}.",
            error=percent(before.error),
            then=percent(after.error),
            old=advice.minimum_error_cost,
            new=advice.cost,
        )
    if (share := rule.reject_rate) is not None:
        yield prose("It rejects {share}, and those do not count as errors.", share=percent(share))
    if advice.cost > advice.minimum_error_cost and part.evidence:
        yield prose(
            "On these held-out samples the minimum-risk rule is not the cheaper one: "
            "they are too few to show its gain, or the model does not fit."
        )


def _fisher(part: Result) -> Iterator[Paragraph]:
    if not (fisher := part.fisher):
        return
    if fisher.offsets and fisher.criterion is not None:
        first, second = (mean[0] for mean in fisher.projected_means)
        gap = (first - second) / fisher.projected_variances[0] ** 0.5
        yield prose(
            "Along Fisher's direction the class means are {first} and {second}, which "
            "is {gap} within-class standard deviations apart; J = {criterion}.",
            first=first,
            second=second,
            gap=float(f"{gap:.3g}"),
            criterion=fisher.criterion,
        )
        shift = fisher.offsets["bayes"] - fisher.offsets["midpoint"]
        if abs(shift) > 1e-9 * abs(first - second):
            yield prose(
                "The prior correction moves the threshold {shift} from the midpoint, "
                "which widens the region of the more probable class {label}.",
                shift=abs(shift),
                label=fisher.classes[shift < 0],
            )
    else:
        yield prose(
            "Fisher's first direction carries {share} of the separation between the classes.",
            share=percent(fisher.explained[0]),
        )
    if fisher.decisions and fisher.decisions_by_threshold:
        columns = zip(*fisher.decisions_by_threshold.values(), strict=True)
        if split := [i + 1 for i, decisions in enumerate(columns) if len(set(decisions)) > 1]:
            yield prose(
                "The threshold rules disagree only near the boundary: on no. {rows}.",
                rows=joined(split),
            )
        else:
            yield prose(
                "All the threshold rules give the same decisions: {decisions}.",
                decisions=joined(fisher.decisions),
            )
    if fisher.held_out and not part.problem.only_fisher:
        yield prose(
            "Fisher's rule gets {errors} of {rows} held-out samples wrong.",
            errors=fisher.held_out.errors,
            rows=fisher.held_out.rows,
        )


def _priors(part: Result) -> Iterator[Paragraph]:
    moved = part.sensitivity
    if moved and is_borne_out(part) and not part.problem.only_fisher:
        low, high = map(vars, moved.points)
        yield prose(
            "If the prior of {label} were really {prior} instead of {assumed}, the rule's risk "
            "under the model would be {kept}, against {remade} for a rule made for that prior.",
            label=class_text(moved.positive),
            assumed=moved.assumed,
            **low,
        )
        yield prose("At a prior of {prior}, the two would be {kept} and {remade}.", **high)
    criteria = part.criteria or {}
    if rule := criteria.get("neyman_pearson"):
        yield prose(
            "The Neyman-Pearson rule fixes the false-alarm rate and misses as little as it can; "
            "its error rates, class by class, are {errors}.",
            errors=joined(map(percent, rule.class_errors)),
        )
    if (rule := criteria.get("minimax")) and rule.priors and rule.risk is not None:
        yield prose(
            "The minimax rule keeps the {measure} at or below {bound} whatever the "
            "priors; the least favourable ones are {priors}.",
            measure=(tr("Mean loss") if part.minimum_risk else tr("Error rate")).lower(),
            bound=rule.risk if part.minimum_risk else percent(rule.risk),
            priors=vector(map(short, rule.priors)),
        )


def conclusion(part: Result, titled: bool = False) -> Paragraph:
    """A part's outcome in a few sentences."""
    title = [prose("{title}:", title=part.title)] * titled
    return together([*title, *_outcome(part)])[0]


def _outcome(part: Result) -> Iterator[Paragraph]:
    rule, name = part.minimum_error, _plain_rule_name(part)
    if (fisher := part.fisher) and fisher.direction and fisher.offset is not None:
        yield prose(
            "Fisher's unit direction is {direction}, and the threshold ({name}) is {threshold}.",
            direction=vector(map(short, fisher.direction)),
            name=threshold_names()[fisher.threshold].lower(),
            threshold=-fisher.offset,
        )
    if part.rows:
        yield _decided(part, part.rows, risk=False)
        if part.minimum_risk:
            yield _decided(part, part.rows, risk=True)
    if rule.held_out:
        error = percent(rule.held_out.error)
        yield prose("The held-out error rate of {rule} is {error}.", rule=name, error=error)
    elif rule.exact:
        error = percent(rule.exact.error)
        yield prose("The least possible error rate is {error}.", error=error)
    elif not part.rows:
        yield prose("The rule is to decide the class with the largest posterior.")
    yield from _tested(part)
    if (advice := part.leading_advice) and part.minimum_risk:
        yield _costs(advice)
    if part.evidence and part.minimum_risk:
        yield said(headline(part.evidence))


def _plain_rule_name(part: Result) -> str:
    """What the rule that knows no losses is called."""
    return tr("Fisher's rule") if part.problem.only_fisher else tr("the minimum-error rule")


def held_out(part: Result) -> Iterator[Paragraph]:
    """How the rules do on rows that they have not seen."""
    name = _plain_rule_name(part)
    if result := part.minimum_error.held_out:
        yield prose(
            "By {method}, {rule} gets {errors} of {rows} samples wrong, against {training} "
            "on its own training samples.",
            method=method_name(result.method),
            rule=name,
            errors=result.errors,
            rows=result.rows,
            training=result.training_errors,
        )
        if weighting_note(result):
            yield prose(
                "That is {share} of the samples, but the classes' shares in them are not the "
                "priors, so each class's error rate is weighted by its prior.",
                share=percent(result.errors / result.rows),
            )
        low, high = map(percent, result.error_interval)
        yield prose(
            "The held-out error rate is {error}, with a 95% interval from {low} to {high}.",
            error=percent(result.error),
            low=low,
            high=high,
        )
        if (rows := result.influential_rows) is not None and len(rows):
            yield prose(
                "The model is swayed most by sample no. {rows}; check the data there.",
                rows=joined(rows[:5]),
            )
    yield from _tested(part)


def _tested(part: Result) -> Iterator[Paragraph]:
    """Each rule's errors on the test set."""
    rules = {
        _plain_rule_name(part): part.minimum_error,
        tr("the minimum-risk rule"): part.minimum_risk,
    }
    for name, rule in rules.items():
        if not (rule and (test := rule.test) and names_classes(test)):
            continue
        error = percent(test.errors / test.rows)
        values = {"rule": name, "errors": test.errors, "rows": test.rows, "error": error}
        if test.overlap:
            yield prose(
                "On rows of which about {share} are training rows, {rule} gets {errors} of "
                "{rows} wrong ({error}), which flatters it.",
                share=f"{test.overlap:.0%}",
                **values,
            )
        else:
            yield prose(
                "On the test set, {rule} gets {errors} of {rows} wrong ({error}).", **values
            )


def comparison(part: Result) -> Iterator[Paragraph]:
    """Which model did best, and whether that may be chance."""
    if not (ranking := part.comparison):
        return
    best = next(row for row in ranking if row.best)
    subsets = len({row.features for row in ranking}) > 1
    yield prose(
        "Of the {count} models compared, none has less held-out loss than {model}: {loss}.",
        count=len(ranking),
        model=best.density + f" ({joined(best.features, 5)})" * subsets,
        loss=best.mean_loss,
    )
    if part.choice and part.choice.mean_loss > best.mean_loss:
        yield prose(
            "Picking the best flatters it: if other samples pick the model for each sample, the "
            "loss is {loss}, and that is the figure to expect.",
            loss=part.choice.mean_loss,
        )
    if all(row.mean_loss <= best.mean_loss_interval[1] for row in ranking):
        yield prose("All the others lie within its 95% interval, so the differences may be chance.")


def _roc(part: Result) -> Iterator[Paragraph]:
    """The AUC and the cheapest threshold."""
    if not (curve := part.roc):
        return
    yield prose(
        "With {positive} as the positive class, the AUC is {auc}.",
        positive=class_text(curve.positive),
        auc=curve.auc,
    )
    if curve.pair_auc is not None and abs(curve.pair_auc - curve.auc) > _NOTABLE_AUC_GAP:
        yield prose(
            "Pooling leave-one-out scores biases it; holding out pairs gives {auc}.",
            auc=curve.pair_auc,
        )
    if point := curve.point:
        yield prose(
            "The cheapest point on the curve detects {tpr} with {fpr} false alarms, "
            "at log odds of {threshold}; theory puts the threshold at {bayes}.",
            tpr=percent(point.tpr),
            fpr=percent(point.fpr),
            threshold=point.threshold,
            bayes=round(point.bayes_threshold, 12),
        )
        yield prose("That point was picked on these very samples, so the rule keeps to theory.")


def assumption(part: Result) -> Iterator[Paragraph]:
    """The outcome of the check of the Gaussian assumption."""
    checks = part.assumption or ()
    if checks and all(c.kurtosis_p >= 0 and not c.suggestion for c in checks):
        yield prose(
            "At the {level} level, Mardia's tests find no class that departs from a Gaussian.",
            level=SIGNIFICANCE,
        )
    elif departing := [label_text(check.label) for check in checks if check.suggestion]:
        yield prose(
            "These classes are clearly not Gaussian: {classes}. Trust the held-out figures, and "
            "not those that take the densities as true.",
            classes=joined(departing),
        )
    else:
        yield from (said(check.advice.text()) for check in checks[:8])
