"""Figures, each with its caption and the sentences that cite it and say what to see."""

from collections.abc import Iterator, Mapping

from matplotlib.axes import Axes

from minrisk.language import tr
from minrisk.plots.canvas import png
from minrisk.report.blocks import Block, Paragraph, Picture, lesson, prose


def _wording() -> dict[str, tuple[str, Paragraph, Paragraph]]:
    return {
        "flowchart": (
            tr("Flow of the program"),
            prose("{exhibit} shows the steps from the data to the results."),
            prose("The program itself is listed in the appendix."),
        ),
        "densities": (
            tr("Class-conditional densities"),
            prose("{exhibit} shows the class-conditional densities."),
            prose(
                "They know nothing of the priors, so the minimum-error boundaries lie where the "
                "curves cross only if the priors are equal."
            ),
        ),
        "posteriors": (
            tr("Posteriors and the minimum-error regions"),
            prose("{exhibit} shows the posteriors, which take the priors into account."),
            prose(
                "They sum to 1 at every $x$. The highest curve decides, and the decision changes "
                "where another curve overtakes it."
            ),
        ),
        "risks": (
            tr("Conditional risks and the minimum-risk regions"),
            prose("{exhibit} shows the conditional risk of each action."),
            prose("Here the lowest curve decides, and its height is the loss to expect at $x$."),
        ),
        "regions": (
            tr("Decision regions"),
            prose("{exhibit} shows how the plane is divided among the decisions."),
            prose("Samples near a boundary are the doubtful ones, on which rules may disagree."),
        ),
        "fisher-scatter": (
            tr("The samples and Fisher's direction"),
            prose("{exhibit} draws the direction through the training samples."),
            prose(
                "It need not join the class means: it turns away from directions in which the "
                "classes are widely spread."
            ),
        ),
        "fisher-projection": (
            tr("The samples after projection"),
            prose("{exhibit} shows the samples after projection."),
            prose("The less the classes overlap there, the fewer errors the rule makes."),
        ),
        "reliability": (
            tr("Stated probabilities against what happened"),
            prose("{exhibit} plots the observed shares against the posteriors."),
            prose("Reliable posteriors lie along the diagonal."),
        ),
        "comparison": (
            tr("Errors of the settings compared"),
            prose("{exhibit} shows how the errors change with the setting."),
            prose("A wide gap between the training and held-out errors is a sign of overfitting."),
        ),
        "density": (
            tr("The estimated densities"),
            prose("{exhibit} draws the estimates over the samples."),
            prose("A good estimate is high where samples crowd, without following single ones."),
        ),
        "roc": (
            tr("Held-out ROC curve"),
            prose("{exhibit} is the ROC curve of the held-out samples."),
            prose(
                "It plots the detection rate against the false-alarm rate as the threshold "
                "moves. The area under it (AUC) is 1 if the classes separate fully, and 0.5 for "
                "a guess."
            ),
        ),
        "prior-risk": (
            tr("Risk as the true prior moves"),
            prose("{exhibit} shows what a wrong prior would cost."),
            prose(
                "The risk of a fixed rule is a straight line in the prior. It touches the curve "
                "of least risk at the assumed prior, and the gap elsewhere is the price."
            ),
        ),
        "qq": (
            tr("Q-Q plot of squared Mahalanobis distances"),
            prose(
                "{exhibit} sets each sample's distance from its class mean against what a "
                "Gaussian would give."
            ),
            prose("Points far off the diagonal show outliers, or tails of another shape."),
        ),
    }


def pictures(drawn: Mapping[str, Axes], *names: str) -> Iterator[Block]:
    """Each figure after its sentences; only those among `names`, if any are given."""
    for name, ax in drawn.items():
        if name in (names or drawn):
            caption, citation, reading = _wording()[name]
            yield citation + lesson(reading)
            yield Picture(name, caption, png(ax))
