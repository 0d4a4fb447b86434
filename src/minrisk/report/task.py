"""One problem of a study in words: what is given, and what is asked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import label_text
from minrisk.language import tr
from minrisk.methods.registry import METHODS
from minrisk.plots.style import class_text
from minrisk.report import tables
from minrisk.report.blocks import (
    Block,
    Paragraph,
    Table,
    cell_text,
    joined,
    lesson,
    prose,
    said,
    together,
    vector,
)
from minrisk.report.workings import symbols
from minrisk.study.draws import Draw
from minrisk.study.run import Result
from minrisk.study.summaries import RuleSummary

_MOST_FEATURES = 4


def task(part: Result, parts: Sequence[Result] = (), *, lab: bool = False) -> Iterator[Block]:
    """What is given, and in a `lab` what is asked, which may be as in an earlier one of `parts`."""
    yield from together(_given(part, lab))
    if remarks := [*part.remarks, *part.model.notices]:
        yield said(" ".join(remark.text() for remark in remarks))
    yield from _parameters(part, lab)
    if rule := part.minimum_risk:
        yield from together(_losses(part, rule))
        yield tables.loss_table(rule.loss)
    if lab:
        asked, earlier = list(_asked(part)), takewhile(lambda other: other is not part, parts)
        if alike := [other.title for other in earlier if list(_asked(other)) == asked]:
            asked = [prose('The task is the same as for "{title}".', title=alike[-1])]
        yield from together(asked)


def drawn_samples(draws: Sequence[Draw]) -> Iterator[Block]:
    """Where the rows that a study draws come from."""
    if not draws:
        return
    yield prose(
        "The samples of {exhibit} are drawn at random; the same seed gives the same samples again."
    )
    rows = [
        [draw.file, draw.seed, label, count, draw.model or normal_text(draw.gaussians[label])]
        for draw in draws
        for label, count in draw.counts.items()
    ]
    header = [tr("File"), tr("Seed"), tr("Class"), tr("Rows"), tr("Drawn from")]
    yield tables.cut(Table(tr("Samples drawn"), header, rows))


def normal_text(density: Gaussian) -> str:
    """Such as "N(0, 1)", with the mean and the covariance."""
    return f"N({vector(density.mean.tolist())}, {vector(map(vector, density.cov.tolist()))})"


def _model_name(part: Result) -> str:
    """A fitted model in words, with its stages."""
    model, schema = part.model, part.problem.model.schema
    name, options = METHODS[model.density].title.text(), model.options or {}
    stages = {"normal": tr("on normal scores"), "log": tr("on logarithms")}
    details = [stages[options["transform"]]] if options.get("transform") else []
    details += [tr("calibrated")] * bool(options.get("calibrate"))
    if part.problem.has_likelihoods and not schema.numeric:
        name = tr("a table of frequencies for each feature (discrete naive Bayes)")
    return tr("{topic} ({rule})", topic=name, rule=joined(details)) if details else name


def _given(part: Result, lab: bool) -> Iterator[Paragraph]:
    model, schema = part.model, part.problem.model.schema
    classes = symbols("ω", list(map(class_text, model.classes))) if lab else joined(model.classes)
    about = {"count": len(model.classes), "classes": classes}
    if model.counts:
        yield prose(
            "A training set of {rows} labelled samples, measured on {features}, has {count} "
            "classes: {classes}.",
            rows=round(sum(model.counts)),
            features=joined(model.features),
            **about,
        )
        yield prose("The classifier uses {density}.", density=_model_name(part))
        if part.problem.has_likelihoods and schema.numeric and schema.categories:
            yield prose(
                "That is for the numeric features alone; each categorical one ({features}) has a "
                "table of frequencies.",
                features=joined(model.features[j] for j in schema.categories),
            )
        return
    yield prose("Each sample belongs to one of {count} classes: {classes}.", **about)
    yield prose(
        "Before anything is measured, their probabilities are the priors {priors}.",
        priors=joined(model.priors),
    )
    if model.features:
        yield prose(
            "What is measured is {features}, whose density in each class is Gaussian and known.",
            features=joined(model.features),
        )
    elif part.rows and part.rows.total == 1:
        given = joined(part.rows.example.likelihoods or ())
        yield prose("One sample's likelihoods, class by class, are {values}.", values=given)
    else:
        yield prose("The likelihoods of each sample are given as numbers.")


def _parameters(part: Result, lab: bool) -> Iterator[Block]:
    model, size = part.model, len(part.model.features)
    # Means describe only a model that is made of them, and a long vector tells nobody anything.
    made_of_means = model.covariances or part.problem.only_fisher
    means = model.means if made_of_means and size <= _MOST_FEATURES else None
    if model.counts and means and lab:
        text = prose("{exhibit} gives each class's size and prior, and the mean of its samples.")
    elif model.counts:
        text = prose("{exhibit} gives each class's size and prior.")
    else:
        text = prose("{exhibit} collects what is known of the classes.")
    if lab and size == 1 and model.covariances:
        text += lesson(prose(r"In $N(\mu, \sigma^2)$ the second number is the variance."))
        text += prose(
            r"The standard deviations $\sigma$, the square roots of the variances, are {values}.",
            values=joined(math.sqrt(cov[0][0]) for cov in model.covariances),
        )
        text += lesson(prose("Passing one where a routine expects the other gives wrong results."))
    yield text
    yield tables.class_table(replace(model, means=means if lab or size == 1 else None))
    if means and not lab and size > 1:
        yield prose("{exhibit} gives the mean of each feature in each class.")
        yield tables.labelled_matrix(
            tr("Class means"), tr("Class"), model.classes, model.features, means
        )
    if model.covariances and 1 < size <= _MOST_FEATURES:
        yield prose("The covariance matrices are in {exhibit}.") + lesson(
            prose("The diagonal holds the variances; the rest shows how features vary together.")
        )
        yield tables.covariance_table(model)


def _losses(part: Result, rule: RuleSummary) -> Iterator[Paragraph]:
    yield prose("{exhibit} gives the loss of each decision (row) under each true class (column).")
    costs, positive = rule.loss.decide, part.problem.positive
    if positive is None or not tables.names_classes(rule):
        return
    (other,) = set(rule.classes) - {(rare := label_text(positive))}
    yield prose(
        "Taking {positive} for {negative} (a miss) costs {miss}, and the opposite error (a false "
        "alarm) costs {false_alarm}.",
        positive=class_text(rare),
        negative=class_text(other),
        miss=cell_text(costs[other][rare]),
        false_alarm=cell_text(costs[rare][other]),
    )
    if not (costs[rare][rare] or costs[other][other]) and len(costs) == 2:
        yield lesson(prose("A right decision costs nothing, so only the ratio of the two matters."))


def _asked(part: Result) -> Iterator[Paragraph]:
    """What the lab asks of this part."""
    total = part.rows.total if part.rows else 0
    if part.problem.only_fisher:
        yield prose("The task is to find Fisher's direction and a threshold along it.")
        if total:
            yield prose("They are then used on new samples, {rows} in all.", rows=total)
        return
    if total > 1:
        yield prose(
            "The task is to find the posteriors of {rows} unlabelled samples, and to decide each "
            "by minimum error.",
            rows=total,
        )
    else:
        yield prose("The task is to find the posteriors, and to decide by minimum error.")
    if part.minimum_risk:
        yield prose("The same is then decided by minimum risk, and the two rules are compared.")
    if part.fisher:
        yield prose("Fisher's discriminant is found as well, for comparison.")
