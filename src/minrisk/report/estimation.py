"""The sections of a lab report on one class's density."""

from collections.abc import Iterator, Sequence

import numpy as np

from minrisk.densities.gaussian import Gaussian
from minrisk.language import tr
from minrisk.report.blocks import (
    Block,
    Formula,
    Heading,
    Paragraph,
    joined,
    lesson,
    prose,
    together,
    vector,
)
from minrisk.report.density_tables import density_tables
from minrisk.report.exhibits import pictures
from minrisk.report.figures import estimate_figure
from minrisk.report.task import normal_text
from minrisk.study.estimates import DensitySummary


def principles(summaries: Sequence[DensitySummary]) -> Iterator[Block]:
    """The formulas of the methods that are used."""
    if not (used := {each.method for found in summaries for each in found.estimates}):
        return
    yield Heading(tr("Density estimation"), 2)
    if "ml" in used:
        yield prose(
            "Maximum likelihood (ml) takes the Gaussian under which the $n$ samples are most "
            "probable. Its covariance divides by $n$, and so is a little too small:"
        )
        yield Formula(r"\hat{\mu} = \frac{1}{n} \sum_{j=1}^{n} x_j")
        gap = r"\left(x_j - \hat{\mu}\right)"
        yield Formula(rf"\hat{{\Sigma}} = \frac{{1}}{{n}} \sum_{{j=1}}^{{n}} {{{gap} {gap}^{{T}}}}")
    if "bayes" in used:
        yield prose(
            r"The Bayesian estimate (bayes) knows the covariance $\Sigma$, and gives the mean a "
            r"prior $N(\mu_0, \Sigma_0)$. After $n$ samples with mean $m$, the mean has the "
            r"posterior $N(\mu_n, \Sigma_n)$, and a new sample has the density "
            r"$N(\mu_n, \Sigma + \Sigma_n)$:"
        )
        yield Formula(r"\Sigma_n^{-1} = \Sigma_0^{-1} + n\,\Sigma^{-1}")
        yield Formula(r"\mu_n = \Sigma_n \left(\Sigma_0^{-1} \mu_0 + n\,\Sigma^{-1} m\right)")
    if "parzen" in used:
        yield prose(
            r"A Parzen estimate (parzen) assumes no shape. It puts a window $\varphi$ of width "
            "$h$ and volume $V$ on each sample, and averages them:"
        )
        yield Formula(
            r"\hat{p}(x) = \frac{1}{n\,V} \sum_{j=1}^{n} \varphi\left(\frac{x - x_j}{h}\right)"
        )
    if "knn" in used:
        yield prose(
            "The nearest-neighbour estimate (knn) grows a ball around $x$ until it holds $k$ "
            "samples. If its volume is then $V$,"
        )
        yield Formula(r"\hat{p}(x) = \frac{k}{n\,V}")


def task(found: DensitySummary) -> Iterator[Block]:
    """What is given, and what is asked."""
    text = prose(
        "The task is to estimate a density from {rows} samples of one class, measured on "
        "{features}, by {methods}.",
        rows=found.rows,
        features=joined(found.features),
        methods=joined(each.name for each in found.estimates),
    )
    for prior, known in (each.given for each in found.estimates if each.given):
        text += prose(
            "The prior on the mean is {prior}, and the known covariance is {covariance}.",
            prior=normal_text(prior),
            covariance=vector(map(vector, known.cov.tolist())),
        )
    if any(each.window == "box" for each in found.estimates):
        text += prose("The window is a box of edge $h$.")
    elif any(each.window for each in found.estimates):
        text += prose("The window is a Gaussian of standard deviation $h$.")
    yield text


def results(found: DensitySummary) -> Iterator[Block]:
    """The parameters, the densities that were asked for, and the figure."""
    tables = list(density_tables(found))
    for table in tables:
        if found.values is not None and table is tables[-1]:
            yield prose(
                "{exhibit} gives each estimate at the points that were asked for."
            ) + lesson(prose("Where the methods disagree, the samples say little."))
        elif table is tables[0]:
            yield prose(
                "{exhibit} lists the estimates, with the parameters of those that are Gaussian."
            )
        else:
            yield prose("{what}: see {exhibit}.", what=table.caption) + lesson(
                prose(
                    "The diagonal holds the variances; the rest shows how features vary together."
                )
            )
        yield table
    yield from pictures(estimate_figure(found))


def analysis(found: DensitySummary) -> list[Paragraph]:
    """What each method's result shows."""
    return together(_findings(found))


def _findings(found: DensitySummary) -> Iterator[Paragraph]:
    mean, spread = found.X.mean(axis=0), found.X.std(axis=0)
    yield prose(
        "The samples have the mean {mean} and the standard deviation {spread}.",
        mean=vector(mean.tolist()),
        spread=vector(spread.tolist()),
    )
    readings = {
        "ml": prose(
            "Maximum likelihood keeps just the mean and covariance, so it needs a bell shape."
        ),
        "bayes": prose("The more samples there are, the less the prior on the mean matters."),
        "parzen": prose(
            "A window much narrower than the samples' spread gives spikes at single samples, and "
            "one as wide flattens the peak."
        ),
        "knn": prose(
            "A larger $k$ smooths the nearest-neighbour estimate, but its tails fall so slowly "
            "that it never integrates to 1."
        ),
    }
    for each in found.estimates:
        if each.given and each.mean is not None:
            yield prose(
                "The Bayesian mean {mean} lies {gap} from the samples' mean, because of the prior.",
                mean=vector(each.mean.tolist()),
                gap=float(np.linalg.norm(each.mean - mean)),
            )
        yield lesson(readings[each.method])


def conclusion(found: DensitySummary) -> Paragraph:
    """The outcome in a sentence or two."""
    sentences = [
        prose(
            "By {method}, the density is {density}.",
            method=each.name,
            density=normal_text(Gaussian(each.mean, cov=each.covariance)),
        )
        for each in found.estimates
        if each.mean is not None
    ]
    if free := [each.name for each in found.estimates if each.mean is None]:
        sentences.append(
            prose(
                "The estimates by {methods} assume no shape, but depend on their settings.",
                methods=joined(free),
            )
        )
    return together(sentences)[0]
