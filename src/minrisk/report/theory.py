"""The aims and principles of a lab report: only those that the study uses."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from minrisk.language import tr
from minrisk.methods.gaussians import Lda
from minrisk.methods.registry import METHODS
from minrisk.report.blocks import Block, Formula, Heading, Items, prose, together
from minrisk.study.run import Result, StudyResult


def _outer(vector: str) -> str:
    # LibreOffice cannot raise a bare bracket to a power, or start a sum's term with one.
    return rf"{{\left({vector}\right) \left({vector}\right)^{{T}}}}"


def aims(result: StudyResult) -> Iterator[Block]:
    """What the lab sets out to teach."""
    parts = result.parts
    applies = {
        prose(
            "Compute posteriors from priors and class-conditional densities, and "
            "decide by minimum error."
        ): bool(parts),
        prose(
            "Decide by minimum risk under a loss table, and see how the losses move the boundary."
        ): any(part.minimum_risk for part in parts),
        prose("Find Fisher's best projection and classify along it."): any(
            part.fisher for part in parts
        ),
        prose(
            "Estimate a classifier from labelled samples, and measure it on samples "
            "that it has not seen."
        ): any(part.rule.held_out for part in parts),
        prose("Estimate the density of one class from its samples."): bool(result.estimates),
    }
    yield Items([aim for aim, wanted in applies.items() if wanted])


def principles(parts: Sequence[Result]) -> Iterator[Block]:
    """The formulas behind the results."""
    if not parts:
        return
    yield Heading(tr("Minimum-error decisions"), 2)
    yield prose(
        r"With $c$ classes, priors $P(\omega_i)$ and class-conditional densities "
        r"$p(x \mid \omega_i)$, Bayes' formula gives the posterior of each class "
        "once $x$ is observed:"
    )
    yield Formula(
        r"P(\omega_i \mid x) = \frac{p(x \mid \omega_i)\,P(\omega_i)}"
        r"{\sum_{j=1}^{c} p(x \mid \omega_j)\,P(\omega_j)}"
    )
    yield prose(
        r"Deciding $\omega_i$ at $x$ is wrong with probability $1 - P(\omega_i \mid x)$, which is "
        "least for the class with the largest posterior. The error rate is the average of that "
        "probability over all $x$, so a rule that makes it least at every $x$ has the least "
        "error rate of any rule."
    )
    if any(part.minimum_risk for part in parts):
        yield from _risk()
    yield from _densities(parts)
    if fishers := [part.fisher for part in parts if part.fisher]:
        yield from _fisher(two=any(fisher.w for fisher in fishers))
    if methods := {part.rule.held_out.method for part in parts if part.rule.held_out}:
        yield Heading(tr("Validation"), 2)
        methods |= {"random splits" for part in parts if part.problem.splitting.test_share}
        ways = {
            "leave-one-out": prose(
                "Leave-one-out classifies each sample with a model fitted on all the others."
            ),
            "k-fold": prose(
                "In k-fold validation, each of $k$ groups of samples is classified by a model "
                "fitted on the rest."
            ),
            "random splits": prose(
                "A random split sets a share of each class aside for testing, and fits a model to "
                "the rest."
            ),
            "later rows": prose(
                "Samples in time order are classified by a model fitted on earlier ones alone."
            ),
        }
        why = prose("The error on the training samples flatters a classifier.")
        yield from together([why, *(ways[name] for name in ways if name in methods)])


def _risk() -> Iterator[Block]:
    yield Heading(tr("Minimum-risk decisions"), 2)
    yield prose(
        r"Errors differ in cost. If $\lambda(\alpha_i, \omega_j)$ is the loss of "
        r"action $\alpha_i$ when the truth is $\omega_j$, the conditional risk of "
        "that action is"
    )
    yield Formula(
        r"R(\alpha_i \mid x) = \sum_{j=1}^{c} \lambda(\alpha_i, \omega_j)\,P(\omega_j \mid x)"
    )
    yield prose(
        "The action of least conditional risk is taken. For two classes and two "
        r"actions this is a test of the likelihood ratio. With $\lambda_{ij}$ short for "
        r"$\lambda(\alpha_i, \omega_j)$, it decides $\omega_1$ if"
    )
    yield Formula(
        r"l(x) = \frac{p(x \mid \omega_1)}{p(x \mid \omega_2)} > \frac{P(\omega_2)}{P(\omega_1)}"
        r" \cdot \frac{\lambda_{12} - \lambda_{22}}{\lambda_{21} - \lambda_{11}}"
    )
    yield prose(
        "Under the 0-1 loss, a right decision costs 0 and every error costs 1. Then "
        r"$R(\alpha_i \mid x) = 1 - P(\omega_i \mid x)$, and the least risk is the largest "
        "posterior: minimum error is a special case of minimum risk."
    )


def _densities(parts: Sequence[Result]) -> Iterator[Block]:
    numeric = [part for part in parts if part.problem.model.schema.numeric]
    counted = [p for p in parts if p.problem.has_likelihoods and p.problem.model.schema.categories]
    used = {
        p.model.density
        for p in parts
        if p.problem.model.schema.numeric or not p.problem.has_likelihoods
    }
    methods = {name: method for name, method in METHODS.items() if name in used}
    normal = {"given", *(name for name, method in methods.items() if issubclass(method, Lda))}
    gaussian = [part.model for part in numeric if part.model.density in normal]
    others = dict.fromkeys(method.principle for method in methods.values() if method.principle)
    stages = list(_stages([part.model.options or {} for part in parts]))
    if gaussian or others or stages or counted:
        densities = all(part.problem.has_likelihoods for part in parts)
        yield Heading(tr("Class-conditional densities") if densities else tr("The model"), 2)
    yield from stages
    if gaussian:
        yield prose("Within each class, the numeric features are taken to be Gaussian:")
        if all(len(model.features) == 1 for model in gaussian):
            yield Formula(
                r"p(x \mid \omega_i) = \frac{1}{\sqrt{2\pi}\,\sigma_i}"
                r" \exp\left(-\frac{\left(x - \mu_i\right)^2}{2\sigma_i^2}\right)"
            )
        else:
            yield Formula(
                r"p(x \mid \omega_i) = \frac{1}{\left(2\pi\right)^{d/2} \sqrt{\det \Sigma_i}}"
                r" \exp\left(-\frac{1}{2} \left(x - \mu_i\right)^{T} \Sigma_i^{-1}"
                r" \left(x - \mu_i\right)\right)"
            )
    if fitted := [model.options for model in gaussian if model.options]:
        divisor = "n_i - 1" if fitted[0].get("ddof", 1) else "n_i"
        yield prose("Unknown parameters are estimated from the $n_i$ samples of each class:")
        yield Formula(r"\hat{\mu}_i = \frac{1}{n_i} \sum_{x \in \omega_i} x")
        yield Formula(
            rf"\hat{{\Sigma}}_i = \frac{{1}}{{{divisor}}} \sum_{{x \in \omega_i}} "
            + _outer(r"x - \hat{\mu}_i")
        )
    for sentence, latex in others:
        yield from (prose(sentence.template, **sentence.values), Formula(latex))
    if counted:
        yield prose(
            "A feature whose values are categories is counted, and taken to be independent of "
            "the others within a class. If $m$ of a class's $n_i$ samples have the value "
            "$v$, one of $S$, then with the smoothing $a$ (1 unless stated)"
        )
        yield Formula(r"P(v \mid \omega_i) = \frac{m + a}{n_i + S\,a}")
    if any(each.added_count for part in parts for each in part.problem.learners[:1]):
        yield prose("Estimated priors are smoothed by adding $b$ to the size of each class:")
        yield Formula(r"P(\omega_i) = \frac{n_i + b}{n + c\,b}")


def _stages(options: Sequence[Mapping[str, Any]]) -> Iterator[Block]:
    transforms = {each.get("transform") for each in options}
    if "normal" in transforms:
        yield prose(
            "Each numeric feature is first replaced by its normal score, the normal quantile of "
            "its rank. Below, $x$ stands for those scores."
        )
    if "log" in transforms:
        yield prose(
            "The features are first put on a logarithmic scale. Below, $x$ is on that scale."
        )
    if any(each.get("calibrate") for each in options):
        yield prose(
            "The model below only gives scores. They are calibrated into posteriors on samples "
            "that it has not seen."
        )


def _fisher(*, two: bool) -> Iterator[Block]:
    yield Heading(tr("Fisher's linear discriminant"), 2)
    yield prose(
        "Fisher's method projects the samples onto a line, $y = w^T x$, on which "
        "the classes lie far apart and each is compact. With class means $m_i$, "
        "the within-class and between-class scatter matrices are"
    )
    yield Formula(r"S_w = \sum_i \sum_{x \in \omega_i} " + _outer("x - m_i"))
    yield Formula("S_b = " + (_outer("m_1 - m_2") if two else r"\sum_i n_i " + _outer("m_i - m")))
    yield prose("The best direction maximises Fisher's criterion:")
    solution = r"w = S_w^{-1} (m_1 - m_2)" if two else r"S_b\,w = J\,S_w\,w"
    yield Formula(r"J(w) = \frac{w^{T} S_b\,w}{w^{T} S_w\,w}")
    yield Formula(solution)
    if two:
        yield prose(
            r"A sample is given to $\omega_1$ if its projection exceeds a threshold "
            "$y_0$. With projected means $M_1$, $M_2$ and pooled variance $s^2$, the "
            "threshold that allows for the priors is"
        )
        yield Formula(
            r"y_0 = \frac{M_1 + M_2}{2} - \frac{s^2}{M_1 - M_2} \ln \frac{P(\omega_1)}{P(\omega_2)}"
        )
        yield prose(
            "If both classes are Gaussian with the same covariance, the Bayes boundary is a plane "
            "at right angles to this same $w$, and with $y_0$ Fisher's rule is the minimum-error "
            "rule. If the covariances differ, the Bayes boundary is curved, and Fisher's plane "
            "only approximates it."
        )
    yield prose(
        "$S_w$ is singular if there are too few samples for the features, or if a feature is "
        "constant or follows from others. The remedies are to drop such features, to reduce the "
        "dimension by principal components first, or to add a small amount to the diagonal."
    )
