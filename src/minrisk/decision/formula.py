"""Numbers, names and quadratic polynomials, written as plain text or LaTeX."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minrisk import language
from minrisk.densities.gaussian import Gaussian
from minrisk.numerics import Array
from minrisk.numerics.covariance import Covariance

_ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "\n": " ",
}


def latex_text(text: object) -> str:
    """Any text as literal words inside a formula."""
    return r"\text{" + "".join(_ESCAPES.get(c, c) for c in str(text)) + "}"


def set_off(name: object) -> str:
    """A name that ends a phrase. Chinese puts a space before a Latin word or a number."""
    text = str(name)
    return " " * (language.current() == "zh" and text[:1].isascii()) + text


def latex_name(name: str) -> str:
    """A feature's name: x1 becomes a subscripted symbol, and a word stays a word."""
    if match := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        return f"{match[1]}_{{{match[2]}}}" if match[2] else name
    return latex_text(name)


def numeral(value: float, digits: int = 6, *, latex: bool = False) -> str:
    """A number to `digits` significant digits."""
    if math.isinf(value):
        return "-" * (value < 0) + (r"\infty" if latex else "∞")
    text = f"{value + 0.0:.{digits}g}"
    mantissa, _, power = text.partition("e")
    return rf"{mantissa} \times 10^{{{int(power)}}}" if latex and power else text


@dataclass(frozen=True)
class Polynomial:
    """xᵀ `quadratic` x + `linear` · x + `constant`."""

    quadratic: Array
    linear: Array
    constant: float

    @classmethod
    def log_density(cls, gaussian: Gaussian) -> "Polynomial":
        """ln p(x), without the (d/2) ln 2π that all classes share."""
        cov = gaussian.covariance
        distance = np.square(cov.whiten(gaussian.mean)).sum()
        return cls(-cov.precision / 2, cov.solve(gaussian.mean), -(distance + cov.log_det) / 2)

    def __call__(self, X: Array) -> Array:
        return ((X @ self.quadratic + self.linear) * X).sum(axis=-1) + self.constant

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        def difference(a: Array | float, b: Array | float) -> Array:
            # What is left of two equal terms is rounding, and would print as 1e-17 x².
            gap = np.subtract(a, b)
            return np.where(np.abs(gap) > 1e-13 * np.abs(a), gap, 0.0)

        return Polynomial(
            difference(self.quadratic, other.quadratic),
            difference(self.linear, other.linear),
            float(difference(self.constant, other.constant)),
        )

    def plus(self, constant: float) -> "Polynomial":
        """The polynomial with `constant` added."""
        return Polynomial(self.quadratic, self.linear, self.constant + constant)

    def extended(self, linear: Array) -> "Polynomial":
        """The polynomial with further variables, which have these coefficients."""
        quadratic = np.pad(self.quadratic, (0, len(linear)))
        return Polynomial(quadratic, np.r_[self.linear, linear], self.constant)

    def _terms(self, names: Sequence[str], latex: bool) -> list[tuple[float, str]]:
        names = [latex_name(name) if latex else name for name in names]
        square, times = ("{{{}}}^2", r"{}\,{}") if latex else ("{}^2", "{} {}")
        terms = [
            (self.quadratic[i, i], square.format(names[i]))
            if i == j
            else (2 * self.quadratic[i, j], times.format(names[i], names[j]))
            for i, j in np.argwhere(np.triu(self.quadratic))
        ]
        return terms + [(self.linear[j], names[j]) for j in np.flatnonzero(self.linear)]

    def written(self, names: Sequence[str], digits: int = 6, *, latex: bool = False) -> str:
        """The polynomial as a sum of terms."""
        return _sum([*self._terms(names, latex), (self.constant, "")], digits, latex)

    def equation(self, names: Sequence[str], digits: int = 6, *, latex: bool = False) -> str | None:
        """Where the polynomial is 0, scaled to a leading coefficient of 1; None if constant."""
        terms = self._terms(names, latex)
        if not terms or not math.isfinite(self.constant):
            return None
        lead = terms[0][0]
        left = _sum([(c / lead, name) for c, name in terms], digits, latex)
        return f"{left} = {numeral(-self.constant / lead, digits, latex=latex)}"


def without_rounding(gaussians: Sequence[Gaussian], noise: float) -> list[Gaussian]:
    """The same classes, with what is within `noise` of 0, or of the first class, made exactly so.

    Otherwise a straight boundary gains a term such as 1e-15 x1 x2, and is scaled by it.
    """

    def cleaned(cov: Covariance) -> Covariance:
        if cov.diagonal:
            return cov
        # The nearer a matrix is to singular, the more its small entries matter.
        inflation = max(1.0, (cov.precision.diagonal() * cov.variances).max())
        sd = np.sqrt(cov.variances)
        real = np.abs(cov.values) > noise / inflation * np.outer(sd, sd)
        return cov if real.all() else Covariance(cov.values * real, cov.used)

    def is_shared(cov: Covariance) -> bool:
        first = gaussians[0].covariance
        if cov is first:
            return True
        # Variances that differ settle it, without a product of matrices.
        moved = np.abs(cov.variances - first.variances) > 2 * noise * cov.rank * first.variances
        if moved[first.used].any():
            return False
        return bool(np.abs(shared.whiten(shared.whiten(cov.matrix - first.matrix).T)).max() < noise)

    shared, result = cleaned(gaussians[0].covariance), []
    for g in gaussians:
        cov = shared if is_shared(g.covariance) else cleaned(g.covariance)
        result.append(Gaussian.of(g.mean * (np.abs(g.mean) > 1e-14 * g.sd), cov))
    return result


def _sum(terms: list[tuple[float, str]], digits: int, latex: bool) -> str:
    text = ""
    for coefficient, name in (term for term in terms if term[0]):
        size = numeral(abs(coefficient), digits, latex=latex)
        factors = [name] if size == "1" and name else filter(None, [size, name])
        sign = (" - " if coefficient < 0 else " + ") if text else "-" * int(coefficient < 0)
        text += sign + (r"\," if latex else " ").join(factors)
    return text or "0"
