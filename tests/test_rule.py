import numpy as np
import pytest
from cases import DENSITIES, SQUARE_LABELS, SQUARES, blobs
from numpy.testing import assert_allclose, assert_array_equal

import minrisk as mr
from minrisk import lab
from minrisk.decision.rule import rule_of


@pytest.mark.parametrize("density", DENSITIES)
def test_boundary_of_the_two_squares(density):
    rule = mr.fit(SQUARES, SQUARE_LABELS, density).rule()
    assert rule.boundary == "x1 + x2 = 6"
    assert "x1 + x2 = 6" in str(rule)
    assert "x_{1} + x_{2} = 6" in rule.latex


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize(("shift", "total"), [(-0.3, "0"), (-0.1, "0.4"), (100, "200.6")])
def test_rounding_adds_no_terms_to_a_straight_boundary(density, shift, total):
    model = mr.fit(np.array(SQUARES) * 0.1 + shift, SQUARE_LABELS, density)
    assert model.rule().boundary == f"x1 + x2 = {total}"


def test_rule_of_the_lab():
    rule = lab.cell_model().rule(lab.cell_loss())
    assert_allclose(rule.threshold, 2 * 0.1 / (4 * 0.9))
    roots = np.roots([rule.quadratic[0, 0], rule.linear[0], rule.constant])
    assert_allclose(np.sort(roots), [-4.115630261, -0.4177030720])
    assert "decide normal if l(x) > 0.0555556" in rule.text


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize("positive", [0, 1])
def test_coefficients_give_the_decisions(density, positive):
    X, y = blobs(n=400, classes=2)
    model = mr.fit(X, y, density)
    loss = mr.Loss.binary(positive=positive, negative=1 - positive, miss=5, false_alarm=2)
    rule, first = model.rule(loss), model.decide(X, loss) == 0
    values = np.array([x @ rule.quadratic @ x + rule.linear @ x + rule.constant for x in X])
    assert_array_equal(values > 0, first)
    ratio = model.densities[0].pdf(X) / model.densities[1].pdf(X)
    assert_array_equal(ratio > rule.threshold, first)


@pytest.mark.parametrize("density", DENSITIES)
def test_largest_discriminant_is_the_decision(density):
    X, y = blobs(classes=4)
    model = mr.fit(X, y, density)
    values = [g(X) for g in model.rule().discriminants.values()]
    assert_array_equal(np.argmax(values, axis=0), model.decide(X))
    assert ("^2" in model.rule().text) == (density != "lda")


def test_reject_makes_two_thresholds():
    rule = mr.fit(SQUARES, SQUARE_LABELS).rule(mr.Loss.zero_one([1, 2]).with_reject(0.2))
    assert_allclose(rule.thresholds, [1 / 4, 4])
    assert "else decide reject if l(x) > 0.25" in rule.text


def test_action_that_always_wins():
    loss = mr.Loss.zero_one([1, 2]).with_reject(0)
    assert mr.fit(SQUARES, SQUARE_LABELS).rule(loss).text == "always decide reject"


def test_labels_stay_text_in_latex():
    model = mr.BayesModel({"5%_$": mr.Gaussian(0, var=1), "b": mr.Gaussian(1, var=1)})
    assert r"\text{5\%\_\$}" in model.rule().latex


@pytest.mark.parametrize("columns", [["town", "age"], ["town"]])
def test_text_columns_have_coefficients(columns):
    table = {"town": list("xxxyxyyy"), "age": [1.0, 2, 3, 2, 5, 6, 7, 6]}
    model = mr.fit({name: table[name] for name in columns}, list("aaaabbbb"), "lda")
    rule = rule_of(model.source, model.schema, model.policy())
    # Smoothed counts are 4 to 2, and the means 2 and 6 have a pooled variance of 2/3.
    terms = "0.693147 [town = x] - 0.693147 [town = y]"
    assert (f"-6 age + {terms} + 24" if "age" in columns else terms) in rule.text
    assert r"\text{[town = x]}" in rule.latex
