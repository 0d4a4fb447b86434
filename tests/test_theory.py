"""Exact risk, rules without priors, and bounds, against closed forms and peers."""

from itertools import pairwise

import gx2
import numpy as np
import pytest
from cases import random_cov
from scipy import integrate, optimize, special, stats

import minrisk as mr
from minrisk import lab


def model_of(means, covs, priors=None):
    parts = {k: mr.Gaussian(m, cov=c) for k, (m, c) in enumerate(zip(means, covs, strict=True))}
    return mr.BayesModel(parts, priors and dict(enumerate(priors)))


def on_a_line(means, d=1, priors=None):
    return model_of(np.outer(means, np.ones(d)) / d**0.5, [np.eye(d)] * len(means), priors)


def test_lab_neyman_pearson():
    rule = mr.neyman_pearson(lab.cell_model(), positive="abnormal", false_alarm_rate=0.01)
    assert rule.regions()[1][:2] == pytest.approx((-3.702791439, -0.8305418941), abs=1e-8)
    assert (rule.false_alarm_rate, rule.miss_rate) == pytest.approx((0.01, 0.07631814688), abs=1e-9)
    assert rule.decide([-3.71, -3.7]).tolist() == ["abnormal", "normal"]


def test_lab_minimax():
    rule = mr.minimax(lab.cell_model())
    assert rule.regions()[1][:2] == pytest.approx((-3.359238905, -1.174094428), abs=1e-8)
    assert 1 - rule.confusion.diagonal() == pytest.approx([0.05256568087] * 2, abs=1e-9)
    assert rule.priors[0] == pytest.approx(0.2173096658, abs=1e-9)


@pytest.mark.parametrize("rate", [1e-9, 0.05, 0.9])
def test_neyman_pearson_in_space(rate):
    rule = mr.neyman_pearson(on_a_line([0, 2], 3), positive=1, false_alarm_rate=rate)
    assert rule.false_alarm_rate == pytest.approx(rate, rel=1e-6)
    assert rule.miss_rate == pytest.approx(stats.norm.cdf(stats.norm.isf(rate) - 2), abs=1e-8)


@pytest.mark.parametrize("d", [1, 3])
def test_minimax_with_a_loss(d):
    cut = optimize.brentq(lambda t: 5 * stats.norm.cdf(t - 2) - stats.norm.sf(t), -5, 5)
    loss = mr.Loss.binary(positive=1, negative=0, miss=5, false_alarm=1)
    assert mr.minimax(on_a_line([0, 2], d), loss).risk == pytest.approx(stats.norm.sf(cut), 1e-8)


@pytest.mark.parametrize(("d", "tolerance"), [(1, 1e-8), (2, 5e-4)])
@pytest.mark.parametrize("outer", [1, 3])
def test_minimax_of_three_classes(d, tolerance, outer):
    sf = stats.norm.sf
    cut = optimize.brentq(lambda t: 2 * sf(t) - outer * sf(2 - t), 0, 2)
    # A price for each true class, whatever the wrong decision.
    costs = (1 - np.eye(3)) * [outer, 1, outer]
    loss = mr.Loss.from_matrix(costs, classes=range(3), rows="decision")
    rule = mr.minimax(on_a_line([-2, 0, 2], d), loss)
    assert rule.risk == pytest.approx(2 * sf(cut), abs=tolerance)


def test_an_easy_class_has_no_least_favourable_prior():
    rule = mr.minimax(on_a_line([0, 2, 30]))
    assert rule.priors == pytest.approx([0.5, 0.5, 0], abs=1e-5)
    assert rule.risk == pytest.approx(stats.norm.sf(1), abs=1e-7)


def test_minimax_where_rejecting_everything_is_nearly_best():
    rule = mr.minimax(on_a_line([0, 1], 2), mr.Loss.zero_one([0, 1]).with_reject(0.3))
    cut = 0.5 + np.log(0.7 / 0.3)
    wrong, rejected = stats.norm.sf(cut), stats.norm.cdf(cut) - stats.norm.cdf(1 - cut)
    assert rule.risk == pytest.approx(wrong + 0.3 * rejected, abs=1e-8)


def random_pair(d, seed):
    """Two classes, and their log likelihood ratio as x q2 x + q1 x + q0."""
    random = np.random.default_rng(seed)
    means, covs = random.normal(size=(2, d)) / d**0.5, [random_cov(random, d) for _ in "ab"]
    covs[1] += (covs[0] - covs[1]) * (1 - 2 / d)
    a, b = np.linalg.inv(covs)
    offset = means[1] @ b @ means[1] - means[0] @ a @ means[0]
    offset += np.linalg.slogdet(covs[1])[1] - np.linalg.slogdet(covs[0])[1]
    return means, covs, {"q2": (b - a) / 2, "q1": a @ means[0] - b @ means[1], "q0": offset / 2}


@pytest.mark.parametrize("seed", range(12))
def test_risk_in_the_plane_against_quadrature(seed):
    # In two dimensions gx2's default method is good to about 1e-5 only.
    means, covs, form = random_pair(2, seed)
    result = model_of(means, covs).bayes_risk()
    for mean, cov, got in zip(means, covs, result.confusion[:, 1], strict=True):
        root, (q2, q1, q0) = np.linalg.cholesky(cov), form.values()
        S, t = root.T @ q2 @ root, (2 * q2 @ mean + q1) @ root
        # For a fixed first normal u, the log ratio is a v² + b(u) v + c(u) in the second.
        a, b = S[1, 1], np.polynomial.Polynomial([t[1], 2 * S[0, 1]])
        c = np.polynomial.Polynomial([mean @ q2 @ mean + q1 @ mean + q0, t[0], S[0, 0]])
        square = b * b - 4 * a * c

        def mass(u, a=a, b=b, square=square):
            ends = (-b(u) + np.array([-1, 1]) * max(square(u), 0) ** 0.5) / (2 * a)
            inside = np.ptp(special.ndtr(ends))
            return (inside if a > 0 else 1 - inside) * np.exp(-u * u / 2) / np.sqrt(2 * np.pi)

        kinks = square.roots().real.clip(-9, 9)
        expected = integrate.quad(mass, -10, 10, points=kinks, epsabs=1e-11, epsrel=0, limit=200)
        assert got == pytest.approx(expected[0], abs=1e-8)


@pytest.mark.parametrize("d", [5, 8, 20, 200])
@pytest.mark.filterwarnings("ignore")
def test_risk_against_gx2(d):
    means, covs, form = random_pair(d, d)
    terms = [
        gx2.norm_quad_to_gx2_params(m, c, form, merge=False)
        for m, c in zip(means, covs, strict=True)
    ]
    exact = {"method": "imhof", "AbsTol": 1e-12, "RelTol": 1e-11}
    expected = [float(gx2.cdf(np.log(0.7 / 0.3), *term, **exact)) for term in terms]
    result = model_of(means, covs, [0.3, 0.7]).bayes_risk()
    assert result.confusion[:, 1] == pytest.approx(expected, abs=1e-8)
    assert result.tolerance <= 1e-8


@pytest.mark.parametrize("gap", [1e-6, 0.1, 2, 12, 60, 1e4])
@pytest.mark.parametrize("change", [0, 1e-15, 1e-12, -1e-10])
@pytest.mark.parametrize("d", [2, 200])
def test_equal_and_nearly_equal_covariances(gap, change, d):
    cov = random_cov(np.random.default_rng(0), d)
    mean = np.linalg.cholesky(cov)[:, 0] * gap
    result = model_of([0 * mean, mean], [cov, cov * (1 + change)]).bayes_risk()
    assert result.risk == pytest.approx(stats.norm.sf(gap / 2), abs=1e-8)
    assert result.risk == pytest.approx(stats.norm.sf(gap / 2), rel=1e-5, abs=1e-300)
    assert result.tolerance <= 1e-8


@pytest.mark.parametrize("d", [2, 3, 200])
@pytest.mark.parametrize("ratio", [1.0001, 1.2, 4, 1e6])
@pytest.mark.parametrize("prior", [0.5, 0.1, 0.99])
def test_equal_means(d, ratio, prior):
    radius = max(0, (d * np.log(ratio) + 2 * np.log(prior / (1 - prior))) / (1 - 1 / ratio))
    model = model_of(np.zeros((2, d)), [np.eye(d), ratio * np.eye(d)], [prior, 1 - prior])
    expected = stats.chi2.cdf([radius, radius / ratio], d)
    assert model.bayes_risk().confusion[:, 0] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("ratio", [1e-8, 0.3, 1.00001, 1.01, 4, 1e8])
@pytest.mark.parametrize("along", [0, 0.5, 8])
@pytest.mark.parametrize("across", [0, 1e-3, 1, 10])
@pytest.mark.parametrize("prior", [0.5, 1 / 3])
def test_one_variance_differs(ratio, along, across, prior):
    means, sds = np.array([[0, 0, 0], [along, across, 0]]), [1, ratio**0.5]
    result = model_of(means, [np.eye(3), np.diag([ratio, 1, 1])], [prior, 1 - prior]).bayes_risk()
    for mean, sd, got in zip(means, sds, result.confusion[:, 0], strict=True):
        # The log odds are a parabola in the first feature plus a normal term from the second.
        x = np.polynomial.Polynomial([mean[0], sd])
        odds = ((x - along) ** 2 / ratio - x**2 + np.log(ratio) + across**2) / 2
        odds += np.log(prior / (1 - prior)) - across * mean[1]
        roots = np.concatenate([(odds - t * across).roots() for t in (-8, -2, 0, 2, 8)])
        edges = np.unique(np.clip([-12, 0, 12, *roots[np.isreal(roots)].real], -12, 12))

        def mass(z, odds=odds):
            side = special.ndtr(odds(z) / across) if across else odds(z) > 0
            return side * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

        pieces = pairwise(edges)
        expected = sum(integrate.quad(mass, *piece, epsabs=1e-11)[0] for piece in pieces)
        assert got == pytest.approx(expected, abs=1e-8)
    assert result.tolerance <= 1e-8


def test_identical_classes_and_zero_priors():
    assert on_a_line([0, 0], 3, [0.3, 0.7]).bayes_risk().risk == pytest.approx(0.3)
    assert on_a_line([0, 1], 3, [0, 1]).bayes_risk().risk == 0


def test_reject():
    result = on_a_line([0, 2], 4).bayes_risk(mr.Loss.zero_one([0, 1]).with_reject(0.1))
    low, high = stats.norm.cdf(1 + np.log(9) / 2 * np.array([-1, 1]))
    assert result.confusion[0] == pytest.approx([low, 1 - high, high - low], abs=1e-9)
    assert result.risk == pytest.approx(1 - high + 0.1 * (high - low), abs=1e-9)


@pytest.mark.parametrize(("K", "d"), [(3, 2), (4, 10), (10, 3)])
def test_sampling_keeps_its_tolerance(K, d):
    result = on_a_line(2 * np.arange(K), d).bayes_risk()
    edges = np.r_[-np.inf, 2 * np.arange(K - 1) + 1, np.inf]
    expected = np.diff(stats.norm.cdf(edges - 2 * np.arange(K)[:, None]))
    assert np.abs(result.confusion - expected).max() <= result.tolerance < 0.01


def test_bounds_against_quadrature():
    random = np.random.default_rng(1)
    means, covs = random.normal(size=(2, 2)), [random_cov(random, 2) for _ in "ab"]
    model, grid = model_of(means, covs, [0.3, 0.7]), np.mgrid[-12:12:0.05, -12:12:0.05].T
    a, b = (stats.multivariate_normal(m, c).logpdf(grid) for m, c in zip(means, covs, strict=True))

    def bound(s):
        return 0.3**s * 0.7 ** (1 - s) * np.exp(s * a + (1 - s) * b).sum() * 0.05**2

    best = optimize.minimize_scalar(bound, bounds=(0, 1))
    assert mr.bhattacharyya(model).bound == pytest.approx(bound(0.5), abs=1e-9)
    assert mr.chernoff(model).bound == pytest.approx(best.fun, abs=1e-9)
    assert model.bayes_risk().error < best.fun


@pytest.mark.parametrize("gap", [2, 76, 1000])
def test_chernoff_of_far_classes(gap):
    result = mr.chernoff(on_a_line([0, gap], 2))
    assert (result.s, result.distance) == pytest.approx((0.5, gap**2 / 8), rel=1e-6)


def test_a_bound_takes_its_classes_from_an_array():
    model = on_a_line([0, 2, 6], 3)
    assert mr.bhattacharyya(model, np.array(model.classes[1:])).distance == pytest.approx(4**2 / 8)


def test_mahalanobis():
    model = model_of([[0, 0], [3, 0]], [np.eye(2), np.diag([9, 4])])
    np.testing.assert_allclose(mr.mahalanobis(model, [[3, 4]]), [[5, 2]])
