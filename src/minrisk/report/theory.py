"""The aims and principles of a lab report: only those that the study uses."""

from collections.abc import Iterator, Sequence

from minrisk.language import tr
from minrisk.report.blocks import Block, Formula, Heading, Items, prose

_DISTANCE = r"\left(x - \mu_i\right)^{T} \Sigma_i^{-1} \left(x - \mu_i\right)"


def _outer(vector: str) -> str:
    # LibreOffice cannot raise a bare bracket to a power, or start a sum's term with one.
    return rf"{{\left({vector}\right) \left({vector}\right)^{{T}}}}"


def uses(parts: Sequence[Record], key: str) -> bool:
    """Whether any part's record has `key`."""
    return any(key in part for part in parts)


def densities(parts: Sequence[Record]) -> set[str]:
    """The main density of each part."""
    return {part["model"]["density"] for part in parts}


def is_validated(parts: Sequence[Record]) -> bool:
    """Whether any part has labelled rows."""
    return any("held_out" in part["minimum_error"] for part in parts)


def aims(parts: Sequence[Record]) -> Iterator[Block]:
    """What the lab sets out to teach."""
    items = [
        prose(
            "Compute posteriors from priors and class-conditional densities, and "
            "decide by minimum error."
        )
    ]
    if uses(parts, "minimum_risk"):
        items.append(
            prose(
                "Decide by minimum risk under a loss table, and see how the losses move "
                "the boundary."
            )
        )
    if uses(parts, "fisher"):
        items.append(prose("Find Fisher's best projection and classify along it."))
    if is_validated(parts):
        items.append(
            prose(
                "Estimate a classifier from labelled samples, and measure it on samples "
                "that it has not seen."
            )
        )
    yield Items(items)


def principles(parts: Sequence[Record]) -> Iterator[Block]:
    """The formulas behind the results."""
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
        "Deciding the class with the largest posterior makes the error rate "
        "least. The program works with logarithms throughout, so that small "
        "densities do not underflow."
    )
    if uses(parts, "minimum_risk"):
        yield from _risk()
    yield from _densities(parts)
    if uses(parts, "fisher"):
        yield from _fisher([part["fisher"] for part in parts if "fisher" in part])
    if is_validated(parts):
        yield Heading(tr("Validation"), 2)
        yield prose(
            "The error on the training samples flatters a classifier. Leave-one-out "
            "classifies each sample with a model fitted on all the others; k-fold "
            "validation does so a group at a time."
        )
    if uses(parts, "roc"):
        yield prose(
            "The ROC curve plots the detection rate against the false-alarm rate as "
            "the threshold moves. The area under it (AUC) measures how well the "
            "classes separate, and the cheapest threshold is where a line of equal "
            "cost touches the curve."
        )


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


def _densities(parts: Sequence[Record]) -> Iterator[Block]:
    used = densities(parts)
    if not used - {"likelihoods", "fisher"}:
        return
    yield Heading(tr("Class-conditional densities"), 2)
    gaussian = [
        p["model"] for p in parts if p["model"]["density"] in ("given", "qda", "lda", "naive")
    ]
    if gaussian:
        yield prose("Each class is taken to be normal:")
        if all(len(model["features"]) == 1 for model in gaussian):
            yield Formula(
                r"p(x \mid \omega_i) = \frac{1}{\sqrt{2\pi}\,\sigma_i}"
                r" \exp\left(-\frac{\left(x - \mu_i\right)^2}{2\sigma_i^2}\right)"
            )
        else:
            yield Formula(
                r"p(x \mid \omega_i) = \frac{1}{\left(2\pi\right)^{d/2} \sqrt{\det \Sigma_i}}"
                rf" \exp\left(-\frac{{1}}{{2}} {_DISTANCE}\right)"
            )
    if fitted := [model for model in gaussian if "options" in model]:
        divisor = "n_i - 1" if fitted[0]["options"]["ddof"] else "n_i"
        yield prose("Unknown parameters are estimated from the $n_i$ samples of each class:")
        yield Formula(r"\hat{\mu}_i = \frac{1}{n_i} \sum_{x \in \omega_i} x")
        yield Formula(
            rf"\hat{{\Sigma}}_i = \frac{{1}}{{{divisor}}} \sum_{{x \in \omega_i}} "
            + _outer(r"x - \hat{\mu}_i")
        )
    if "mixture" in used:
        yield prose(
            "A class with several modes is a mixture of normal densities, fitted by "
            "the EM algorithm:"
        )
        yield Formula(r"p(x \mid \omega_i) = \sum_{m} \pi_{im}\,N(x; \mu_{im}, \Sigma_{im})")
    if used & {"t", "predictive"}:
        yield prose(
            "Student's t density has heavier tails than the normal, the more so the "
            r"smaller $\nu$ is:"
        )
        yield Formula(
            rf"p(x \mid \omega_i) \propto \left(1 + \frac{{{_DISTANCE}}}{{\nu_i}}\right)"
            r"^{-\left(\nu_i + d\right)/2}"
        )
    if "parzen" in used:
        yield prose(
            r"The Parzen estimate averages one window $\varphi$ of width $h$ per "
            "training sample:"
        )
        yield Formula(
            r"\hat{p}(x \mid \omega_i) = \frac{1}{n_i} \sum_{x_k \in \omega_i}"
            r" \frac{1}{h^d}\,\varphi\left(\frac{x - x_k}{h}\right)"
        )
    if "knn" in used:
        yield prose(
            "If $k_i$ of the $k$ nearest samples, which fill a volume $V$, belong to "
            "a class, its density is estimated as"
        )
        yield Formula(r"\hat{p}(x \mid \omega_i) = \frac{k_i}{n_i V}")


def _fisher(records: Sequence[Record]) -> Iterator[Block]:
    yield Heading(tr("Fisher's linear discriminant"), 2)
    yield prose(
        "Fisher's method projects the samples onto a line, $y = w^T x$, on which "
        "the classes lie far apart and each is compact. With class means $m_i$, "
        "the within-class and between-class scatter matrices are"
    )
    two = any("w" in record for record in records)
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
