"""Sentences that interpret a part's result. Each is chosen and filled in from its numbers."""

from collections.abc import Iterator, Mapping

from minrisk.evaluation.validation import candidate_names
from minrisk.inputs.labels import label_text
from minrisk.language import tr
from minrisk.plots.style import class_text
from minrisk.report.blocks import (
    Paragraph,
    cell_text,
    joined,
    lesson,
    percent,
    prose,
    short,
    together,
    vector,
)
from minrisk.report.evidence_tables import against_fixed_action, method_name, weighting_note
from minrisk.report.part_tables import action_text, boundaries, reach
from minrisk.report.recommendation import in_words
from minrisk.report.results import is_borne_out
from minrisk.report.tables import (
    in_class_order,
    names_classes,
    projected,
    threshold_names,
    unit_direction,
)
from minrisk.study.advice import Advice
from minrisk.study.rows import DecidedRow, DecidedRows
from minrisk.study.run import MOST_FEATURES, Result
from minrisk.study.summaries import RuleSummary

_CLOSE_CALL = 0.75
_MOST_NAMED = 12


def analysis(part: Result) -> Iterator[Paragraph]:
    """The paragraphs that apply."""
    for write in (
        _minimum_error,
        _minimum_risk,
        _fisher,
        _held_out,
        comparison,
        _splits,
        _criteria,
    ):
        yield from together(write(part))


def _counts(part: Result, counts: Mapping[str, int]) -> str:
    """Such as "18 as normal, 6 as abnormal"; of one sample, just its decision."""
    taken = {
        a: action_text(a, part.model.classes)
        for a in in_class_order(counts, part.model.classes)
        if counts[a]
    }
    if sum(counts.values()) == 1:
        return joined(taken.values())
    return joined(
        prose("{count} as {action}", count=counts[a], action=taken[a]).text for a in taken
    )


def _minimum_error(part: Result) -> Iterator[Paragraph]:
    rule, model, rows = part.minimum_error, part.model, part.rows
    if part.problem.only_fisher:
        return
    if rows and rows.total > 1:
        counts = _counts(part, rows.minimum_error_counts)
        yield prose("The minimum-error rule classifies {counts}.", counts=counts)
    elif rows:
        counts = _counts(part, rows.minimum_error_counts)
        yield prose("Likelihood times prior is largest for {label}.", label=counts)
    if rows and (unusual := rows.unusual_rows):
        yield prose(
            "Posteriors mean little for a sample that is unlike every class, as with no. {rows}.",
            rows=joined(unusual),
        )
    if len(regions := rule.regions or ()) > 1:
        cuts = boundaries(regions, reach(part))
        yield prose("The minimum-error decision changes at $x$ = {cuts}.", cuts=cuts)
    if len(regions) == 3 and len(model.classes) == 2 and model.covariances:
        yield prose(
            "There are two boundaries because the variances differ: {wide} has the "
            "larger one, so its density falls more slowly and wins in both tails.",
            wide=class_text(regions[0].action),
        )
        yield from _far_side(part, model.classes.index(regions[1].action))
    if rule.exact and not rule.held_out:
        yield prose(
            "If the densities are as modelled, the error rate is {error}, and no rule "
            "can do better.",
            error=percent(rule.exact.error),
        )


def _far_side(part: Result, narrow: int) -> Iterator[Paragraph]:
    """The closest call beyond the `narrow` class, on the side away from the wide one."""
    model, wide = part.model, 1 - narrow
    assert model.means
    assert model.covariances
    means = [mean[0] for mean in model.means]
    close = [
        (row.posterior[narrow], row.row, x)
        for row in (part.rows.listed if part.rows else ())
        if isinstance(x := row.values[0], float)
        and (x - means[narrow]) * (means[wide] - means[narrow]) < 0
        and 0.5 < row.posterior[narrow] < _CLOSE_CALL
    ]
    if not close:
        return
    posterior, row, x = min(close)
    gaps = [abs(x - m) / c[0][0] ** 0.5 for m, c in zip(means, model.covariances, strict=True)]
    yield prose(
        "That is why sample {row}, $x$ = {x}, is only barely {narrow} (posterior {posterior}), "
        "although it lies on the side away from {wide}: it is {own} standard deviations from "
        "the mean of {narrow}, and {other} from that of {wide}.",
        row=str(row),
        x=x,
        posterior=posterior,
        narrow=class_text(model.classes[narrow]),
        wide=class_text(model.classes[wide]),
        own=f"{gaps[narrow]:.1f}",
        other=f"{gaps[wide]:.1f}",
    )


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
            yield from (prose("In terms of the posterior, the rule reads:"), next(in_words(part)))
    if (rows := part.rows) and rows.total > 1:
        yield prose(
            "The minimum-risk rule decides {counts}, and departs from the minimum-error rule on "
            "{flips} of the {total} samples.",
            counts=_counts(part, rows.minimum_risk_counts),
            flips=rows.flip_count,
            total=rows.total,
        )
    if rows and rows.flips:
        yield _flip(rows.flips[0], rule)
        if others := [row.row for row in rows.flips[1:]]:
            yield prose("The same holds for no. {rows}.", rows=joined(others))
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
        new=action_text(new, rule.classes),
        posterior=max(row.posterior),
        least=risks[new],
        other=risks.get(old, others),
    )


def _change(old: str, new: str) -> str:
    if old == new:
        return prose("stays at {value}", value=old).text
    return prose("goes from {old} to {new}", old=old, new=new).text


def _trade(part: Result, advice: Advice) -> Iterator[Paragraph]:
    rule, plain = part.rule, part.minimum_error
    before, after = (r.test if part.test_advice else r.held_out or r.exact for r in (plain, rule))
    basis = method_name(part.evidence.method) if part.evidence else tr("from the densities")
    loss = _change(cell_text(advice.minimum_error_cost), cell_text(advice.cost))
    yield prose(
        "From minimum error to minimum risk, the mean loss ({basis}) {change}.",
        basis=basis,
        change=loss,
    )
    if names_classes(rule) and before and after:
        error = _change(percent(before.error), percent(after.error))
        yield prose("Meanwhile the error rate {change}.", change=error)
        if after.error > before.error and advice.cost < advice.minimum_error_cost:
            yield lesson(prose("The rule accepts more of the cheap errors to avoid costly ones."))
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
        first, second = (projected(fisher, mean[0]) for mean in fisher.projected_means)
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
    if fisher.pca:
        yield prose(
            "The features were first reduced to principal components, {count} in all, which "
            "guards against a singular $S_w$.",
            count=fisher.pca,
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
    if fisher.scores and len(fisher.scores) > 1:
        score, row = min((abs(score), i) for i, score in enumerate(fisher.scores, start=1))
        yield prose(
            "The closest call is sample {row}, which lies {gap} from the threshold.",
            row=str(row),
            gap=projected(fisher, score),
        )
    if fisher.held_out and not part.problem.only_fisher:
        yield prose(
            "Fisher's rule gets {errors} of {rows} held-out samples wrong.",
            errors=fisher.held_out.errors,
            rows=fisher.held_out.rows,
        )


def _splits(part: Result) -> Iterator[Paragraph]:
    if not part.splits:
        return
    name, best = min(part.splits.items(), key=lambda item: item[1].mean_loss)
    if len(part.splits) > 1:
        yield prose("Over the repeated splits, none does better than {model}.", model=name)
    if best.splits > 1:
        yield prose(
            "From one split to another, the error rate of {model} runs from {low} to {high}.",
            model=name,
            low=percent(best.errors.min()),
            high=percent(best.errors.max()),
        )
        yield lesson(prose("That is why one split alone is a poor guide."))


def _criteria(part: Result) -> Iterator[Paragraph]:
    criteria = part.criteria or {}
    if rule := criteria.get("neyman_pearson"):
        yield prose(
            "By the densities, the Neyman-Pearson rule's error rates, class by class, are "
            "{errors}.",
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


def conclusion(part: Result) -> Paragraph:
    """A part's outcome in a few sentences."""
    return together(_outcome(part))[0]


def _decided(part: Result, rows: DecidedRows) -> Iterator[Paragraph]:
    name, counts = _plain_rule_name(part), _counts(part, rows.minimum_error_counts)
    if rows.total == 1:
        yield prose("Under {rule}, the decision is {action}.", rule=name, action=counts)
    elif part.problem.only_fisher and rows.total <= _MOST_NAMED:
        decisions = joined(row.minimum_error for row in rows.listed)
        yield prose("In order, the new samples go to classes {decisions}.", decisions=decisions)
    else:
        yield prose("Under {rule}, the decisions are {counts}.", rule=name, counts=counts)
    if part.minimum_risk:
        counts = _counts(part, rows.minimum_risk_counts)
        yield prose("Minimum risk gives {counts}.", counts=counts)


def _outcome(part: Result) -> Iterator[Paragraph]:
    rule, name = part.minimum_error, _plain_rule_name(part)
    if (fisher := part.fisher) and fisher.direction and fisher.offset is not None:
        yield prose(
            "Fisher's unit direction is {direction}, and the threshold ({name}) is {threshold}.",
            direction=vector(map(short, unit_direction(fisher))),
            name=threshold_names()[fisher.threshold].lower(),
            threshold=projected(fisher, -fisher.offset),
        )
    if part.rows:
        yield from _decided(part, part.rows)
    if rule.held_out:
        error = percent(rule.held_out.error)
        if weighting_note(rule.held_out):
            yield prose(
                "Weighted by the priors, the held-out error rate of {rule} is {error}.",
                rule=name,
                error=error,
            )
        else:
            yield prose("The held-out error rate of {rule} is {error}.", rule=name, error=error)
    elif rule.exact:
        error = percent(rule.exact.error)
        yield prose("The least possible error rate is {error}.", error=error)
    elif not part.rows:
        yield prose("The rule is to decide the class with the largest posterior.")
    yield from _tested(part)
    if (advice := part.leading_advice) and part.minimum_risk:
        yield prose(
            "The minimum-risk rule's mean loss is {cost}, against {other} for minimum error.",
            cost=advice.cost,
            other=advice.minimum_error_cost,
        )
    if part.evidence and part.minimum_risk:
        yield against_fixed_action(part.evidence, part.model.classes)


def _plain_rule_name(part: Result) -> str:
    """What the rule that knows no losses is called."""
    return tr("Fisher's rule") if part.problem.only_fisher else tr("the minimum-error rule")


def _held_out(part: Result) -> Iterator[Paragraph]:
    """How the rule does on rows that it has not seen."""
    if not (result := (rule := part.minimum_error).held_out):
        return
    yield prose(
        "By {method}, {rule} gets {errors} of {rows} samples wrong, against {training} "
        "on its own training samples.",
        method=method_name(result.method),
        rule=_plain_rule_name(part),
        errors=result.errors,
        rows=result.rows,
        training=result.training_errors,
    )
    if weighting_note(result) and result.errors:
        yield prose(
            "The held-out errors are {share} of the samples, but the classes' shares in them "
            "are not the priors, so each class's error rate is weighted by its prior.",
            share=percent(result.errors / result.rows),
        )
    low, high = map(percent, result.error_interval)
    yield prose(
        "That gives an error rate of {error}, with a 95% interval from {low} to {high}.",
        error=percent(result.error),
        low=low,
        high=high,
    )
    if rule.exact and not part.problem.only_fisher:
        yield prose(
            "The fitted densities themselves imply {error}.", error=percent(rule.exact.error)
        )
        yield lesson(
            prose(
                "That figure takes the estimates as the truth, whereas the held-out one is "
                "counted on real samples: it varies by chance, but assumes no density."
            )
        )
        if not is_borne_out(part):
            yield prose("Held-out samples show far more errors, so the densities fit poorly.")
    if len(part.model.features) > MOST_FEATURES:
        yield prose(
            "With more than {most} features, the report leaves out the error rate that the "
            "densities imply, the check that the classes are Gaussian, and the AUC over held-out "
            "pairs.",
            most=MOST_FEATURES,
        )
    if departing := [label_text(c.label) for c in part.assumption or () if c.suggestion]:
        yield prose(
            "These classes are clearly not Gaussian: {classes}. Trust the held-out figures, and "
            "not those that take the densities as true.",
            classes=joined(departing),
        )
    if (rows := result.influential_rows) is not None and len(rows):
        yield prose(
            "The model is swayed most by sample no. {rows}; check the data there.",
            rows=joined(rows[:5]),
        )
    if (test := rule.test) and not test.overlap:
        yield prose(
            "The test set is a second, independent count, and gives {error}.",
            error=percent(test.errors / test.rows),
        )


def _tested(part: Result) -> Iterator[Paragraph]:
    """Each rule's errors on the test set."""
    if not (test := part.minimum_error.test):
        return
    name, error = _plain_rule_name(part), percent(test.errors / test.rows)
    values = {"rule": name, "errors": test.errors, "rows": test.rows, "error": error}
    if test.overlap:
        yield prose(
            "On rows of which about {share} are training rows, {rule} gets {errors} of "
            "{rows} wrong ({error}), which flatters it.",
            share=f"{test.overlap:.0%}",
            **values,
        )
    else:
        yield prose("On the test set, {rule} gets {errors} of {rows} wrong ({error}).", **values)
    if (priced := part.minimum_risk and part.minimum_risk.test) and names_classes(priced):
        yield prose("The minimum-risk rule gets {errors} of them wrong.", errors=priced.errors)


def comparison(part: Result) -> Iterator[Paragraph]:
    """Which model did best, and whether that may be chance."""
    if not (ranking := part.comparison):
        return
    best = next(row for row in ranking if row.best)
    yield prose(
        "Of the {count} models compared, none has less held-out loss than {model}: {loss}.",
        count=len(ranking),
        model=next(n for n, row in zip(candidate_names(ranking), ranking, strict=True) if row.best),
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
