"""Sentences that interpret a part's record. Each is chosen and filled in from its numbers."""

from collections.abc import Iterator

from minrisk.decision.loss import REJECT
from minrisk.language import tr
from minrisk.plots.style import class_text
from minrisk.report import findings
from minrisk.report.blocks import Paragraph, joined, percent, prose, short, together, vector
from minrisk.report.part_tables import boundaries
from minrisk.report.results import is_borne_out
from minrisk.report.tables import action_name, in_class_order, names_classes, threshold_names


def _counts(part: Record, rule: str) -> str:
    counts = part["rows"][f"{rule}_counts"]
    return joined(
        prose("{count} as {action}", count=f"{counts[a]:,}", action=class_text(action_name(a))).text
        for a in in_class_order(counts, part["model"]["classes"])
        if counts[a]
    )


def _decided(part: Record, rule: str) -> Paragraph:
    risk = rule == "minimum_risk"
    name = tr("the minimum-risk rule") if risk else findings.plain_rule_name(part)
    if part["rows"]["total"] == 1:
        decision = class_text(action_name(part["rows"]["example"][rule]))
        return prose("Under {rule}, the decision is {action}.", rule=name, action=decision)
    return prose("Under {rule}, the decisions are {counts}.", rule=name, counts=_counts(part, rule))


def analysis(part: Record) -> Iterator[Paragraph]:
    """The paragraphs that apply."""
    evidence = (findings.held_out, findings.comparison, findings.roc, findings.assumption)
    for write in (_minimum_error, _minimum_risk, _fisher, *evidence, _priors):
        yield from together(write(part))


def _minimum_error(part: Record) -> Iterator[Paragraph]:
    rule, model = part["minimum_error"], part["model"]
    if model["density"] == "fisher":
        return
    if "rows" in part:
        yield _decided(part, "minimum_error")
        if unusual := part["rows"].get("unusual_rows"):
            yield prose(
                "Posteriors mean little for a sample that is unlike every class, as with "
                "no. {rows}.",
                rows=joined(unusual),
            )
    if len(regions := rule.get("regions", ())) > 1:
        yield prose("The minimum-error decision changes at $x$ = {cuts}.", cuts=boundaries(rule))
    if len(regions) == 3 and len(model["classes"]) == 2 and "covariances" in model:
        yield prose(
            "There are two boundaries because the variances differ: {wide} has the "
            "larger one, so its density falls more slowly and wins in both tails.",
            wide=class_text(regions[0]["action"]),
        )
    if "exact" in rule:
        yield prose(
            "If the densities are as modelled, the error rate is {error}, and no rule "
            "can do better.",
            error=percent(rule["exact"]["error"]),
        )
        if not is_borne_out(part):
            yield prose("Held-out samples show far more errors, so the densities fit poorly.")


def _minimum_risk(part: Record) -> Iterator[Paragraph]:
    if "minimum_risk" not in part:
        return
    before, after = part["minimum_error"], part["minimum_risk"]
    if None not in (before["threshold"], after["threshold"]) and set(after["actions"]) == set(
        after["classes"]
    ):
        values = {"before": short(before["threshold"]), "after": short(after["threshold"])}
        if values["before"] != values["after"]:
            favoured = after["classes"][values["after"] > values["before"]]
            yield prose(
                "The losses move the likelihood-ratio threshold from {before} to {after}. "
                "Misjudging {favoured} costs more, so its region grows.",
                favoured=class_text(favoured),
                **values,
            )
    if rows := part.get("rows"):
        yield _decided(part, "minimum_risk")
        if rows["total"] > 1:
            yield prose(
                "It departs from the minimum-error rule on {flips} of the {total} samples.",
                flips=f"{rows['flip_count']:,}",
                total=f"{rows['total']:,}",
            )
        for row in rows["flips"][:3]:
            yield _flip(row, after)
    if "advice" in part:
        yield from _trade(part)


def _flip(row: Record, rule: Record) -> Paragraph:
    risks = dict(zip(rule["actions"], row["risk"], strict=True))
    old, new = row["minimum_error"], row["minimum_risk"]
    others = min(risk for action, risk in risks.items() if action != new)
    return prose(
        "Sample {row} is {old} with probability {posterior}, but deciding {new} "
        "risks only {least} against {other}.",
        row=row["row"],
        old=class_text(old),
        new=class_text(action_name(new)),
        posterior=short(max(row["posterior"])),
        least=short(risks[new]),
        other=short(risks.get(old, others)),
    )


def _costs(advice: Record) -> Paragraph:
    return prose(
        "The minimum-risk rule's mean loss is {cost}, against {other} for minimum error.",
        cost=short(advice["cost"]),
        other=short(advice["minimum_error_cost"]),
    )


def _trade(part: Record) -> Iterator[Paragraph]:
    key = "held_out" if "held_out" in part["minimum_risk"] else "exact"
    old, new = part["advice"]["minimum_error_cost"], part["advice"]["cost"]
    rule = part["minimum_risk"]
    if not names_classes(rule):
        yield _costs(part["advice"])
    elif key in rule:
        errors = [percent(part[name][key]["error"]) for name in ("minimum_error", "minimum_risk")]
        yield prose(
            "From minimum error to minimum risk, the error rate goes from {error} to "
            "{then} and the mean loss from {old} to {new}.",
            error=errors[0],
            then=errors[1],
            old=short(old),
            new=short(new),
        )
    if REJECT in rule["actions"] and key in rule:
        a = rule["actions"].index(REJECT)
        classes = zip(part["model"]["priors"], rule[key]["confusion"], strict=True)
        share = sum(prior * row[a] / sum(row) for prior, row in classes)
        yield prose("It rejects {share}, and those do not count as errors.", share=percent(share))
    if new > old and key == "held_out":
        yield prose(
            "On these held-out samples the minimum-risk rule is not the cheaper one: "
            "they are too few to show its gain, or the densities do not fit."
        )


def _fisher(part: Record) -> Iterator[Paragraph]:
    if not (record := part.get("fisher")):
        return
    if "w" in record:
        first, second = (mean[0] for mean in record["projected_means"])
        gap = (first - second) / record["projected_variances"][0] ** 0.5
        yield prose(
            "Along Fisher's direction the class means are {first} and {second}, which "
            "is {gap} within-class standard deviations apart; J = {criterion}.",
            first=short(first),
            second=short(second),
            gap=float(f"{gap:.3g}"),
            criterion=short(record["criterion"]),
        )
        shift = record["offsets"]["bayes"] - record["offsets"]["midpoint"]
        if abs(shift) > 1e-9 * abs(first - second):
            yield prose(
                "The prior correction moves the threshold {shift} from the midpoint, "
                "which widens the region of the more probable class {label}.",
                shift=short(abs(shift)),
                label=record["classes"][shift < 0],
            )
    else:
        yield prose(
            "Fisher's first direction carries {share} of the separation between the classes.",
            share=percent(record["explained"][0]),
        )
    if "decisions_by_threshold" in record:
        columns = zip(*record["decisions_by_threshold"].values(), strict=True)
        if split := [i + 1 for i, decisions in enumerate(columns) if len(set(decisions)) > 1]:
            yield prose(
                "The threshold rules disagree only near the boundary: on no. {rows}.",
                rows=joined(split),
            )
        else:
            yield prose(
                "All the threshold rules give the same decisions: {decisions}.",
                decisions=joined(record["decisions"]),
            )
    if part["model"]["density"] != "fisher":
        yield prose(
            "Fisher's rule gets {errors} of {rows} held-out samples wrong.",
            errors=record["held_out"]["errors"],
            rows=record["held_out"]["rows"],
        )


def _priors(part: Record) -> Iterator[Paragraph]:
    moved = part.get("sensitivity")
    if moved and is_borne_out(part) and part["model"]["density"] != "fisher":
        low, high = ({key: short(v) for key, v in point.items()} for point in moved["points"])
        yield prose(
            "If the prior of {label} were really {prior} instead of {assumed}, the rule's risk "
            "under the model would be {kept}, against {remade} for a rule made for that prior.",
            label=class_text(moved["positive"]),
            assumed=short(moved["assumed"]),
            **low,
        )
        yield prose("At a prior of {prior}, the two would be {kept} and {remade}.", **high)
    if rule := part.get("criteria", {}).get("neyman_pearson"):
        yield prose(
            "The Neyman-Pearson rule fixes the false-alarm rate and misses as little as it can; "
            "its error rates, class by class, are {errors}.",
            errors=joined(map(percent, rule["class_errors"])),
        )
    if rule := part.get("criteria", {}).get("minimax"):
        yield prose(
            "The minimax rule keeps the error rate at or below {error} whatever the "
            "priors; the least favourable ones are {priors}.",
            error=percent(max(rule["class_errors"])),
            priors=vector(map(short, rule["priors"])),
        )


def conclusion(part: Record, titled: bool = False) -> Paragraph:
    """A part's outcome in a few sentences."""
    title = [prose("{title}:", title=part["title"])] * titled
    return together([*title, *_outcome(part)])[0]


def _outcome(part: Record) -> Iterator[Paragraph]:
    rule, name = part["minimum_error"], findings.plain_rule_name(part)
    if "w" in (fisher := part.get("fisher", {})):
        yield prose(
            "Fisher's unit direction is {direction}, and the threshold ({name}) is {threshold}.",
            direction=vector(map(short, fisher["direction"])),
            name=threshold_names()[fisher["threshold"]].lower(),
            threshold=short(-fisher["offset"]),
        )
    if "rows" in part:
        yield from (_decided(part, key) for key in ("minimum_error", "minimum_risk") if key in part)
    if "held_out" in rule:
        error = percent(rule["held_out"]["error"])
        yield prose("The held-out error rate of {rule} is {error}.", rule=name, error=error)
    elif "exact" in rule:
        error = percent(rule["exact"]["error"])
        yield prose("The least possible error rate is {error}.", error=error)
    elif "rows" not in part:
        yield prose("The rule is to decide the class with the largest posterior.")
    yield from findings.tested(part)
    if "advice" in part and "minimum_risk" in part:
        yield _costs(part["advice"])
