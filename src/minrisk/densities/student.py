"""The multivariate Student t density."""

from typing import Any, Self

import numpy as np

from minrisk.densities.base import Density, mass_from_tails, standard_grid
from minrisk.densities.gaussian import Gaussian, distance_limits, standard_normal
from minrisk.inputs.values import number
from minrisk.numerics import Array
from minrisk.numerics.gaps import Marginal


class StudentT(Density, kind="t"):
    """A bell with heavy tails: the fewer `dof`, the heavier.

    Parameters
    ----------
    mean : number or (d,) array
        The centre.
    dof : float
        The degrees of freedom.
    scale : number, (d,) array or (d, d) array
        In squared units, like a variance; the covariance is ``scale * dof / (dof - 2)``.
    """

    def __init__(self, mean: Any, *, dof: float, scale: Any) -> None:
        spread = {"cov" if np.ndim(scale) == 2 else "var": scale}
        self.core, self.dof = Gaussian(mean, **spread), number(dof, "dof", 0, ends=False)
        self.size = self.core.size

    @classmethod
    def restore(cls, core: Gaussian, dof: float) -> Self:
        """A t density with the centre and scale of `core`."""
        self = cls.__new__(cls)
        self.core, self.dof, self.size = core, number(dof, "dof", 0, ends=False), core.size
        return self

    def state(self) -> dict[str, Any]:
        return {"core": self.core, "dof": self.dof}

    @property
    def mean(self) -> Array:
        """The centre, as (d,)."""
        return self.core.mean

    @property
    def scale(self) -> Array:
        """The scale matrix, as (d, d)."""
        return self.core.cov

    def score(self, block: Array) -> Array:
        return student_log_density(self.core.measure(block), self.dof)

    def unusual(self, block: Array, level: float, count: float) -> Array:
        measured = self.core.measure(block)
        return measured.distance > distance_limits(self.size, level, self.dof)[measured.observed]

    @property
    def draws(self) -> int:
        return self.size + 1

    def from_uniform(self, uniform: Array) -> Array:
        from scipy.special import chdtri

        stretch = np.sqrt(self.dof / chdtri(self.dof, uniform[:, :1]))
        return self.mean + self.core.covariance.colour(standard_normal(uniform[:, 1:])) * stretch

    def mass(self, edges: Array) -> Array:
        from scipy.special import stdtr

        z = (edges - self.mean[0]) / (self.core.sd[0] or 1)
        return mass_from_tails(stdtr(self.dof, z), stdtr(self.dof, -z))

    def landmarks(self) -> Array:
        return self.mean[0] + self.core.sd[0] * standard_grid()

    def __repr__(self) -> str:
        return f"<StudentT of {self.size} feature(s), dof {self.dof:.4g}>"


def student_log_density(measured: Marginal, dof: float) -> Array:
    """The t log density of rows measured against its scale matrix."""
    from scipy.special import gammaln

    same = isinstance(measured.observed, int)
    sizes = measured.observed if same else np.arange(np.max(measured.observed) + 1)
    constants = gammaln((dof + sizes) / 2) - gammaln(dof / 2) - sizes * np.log(dof * np.pi) / 2
    tail = (dof + measured.observed) * np.log1p(measured.distance / dof)
    return (constants if same else constants[measured.observed]) - (measured.log_det + tail) / 2
