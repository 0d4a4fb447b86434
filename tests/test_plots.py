import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import stats

import minrisk as mr
from minrisk import lab, plots
from minrisk.decision.policy import Policy
from minrisk.decision.source import Source
from minrisk.inputs.labels import encode
from minrisk.inputs.matrix import Schema, training_rows

# A missing glyph and a collapsed layout are both warnings.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CURVES = [plots.densities, plots.posteriors, plots.risks]


def drawn(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def cuts(ax):
    return [line.get_xdata()[0] for line in drawn(ax, "boundary")]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def vertices(ax):
    return np.concatenate([p.vertices for edge in drawn(ax, "boundary") for p in edge.get_paths()])


def lab_figure(function):
    return function(lab.cell_model(), lab.cells(), lab.cell_loss(), ax=plots.blank())


def fisher_figure(function):
    X, y = lab.fisher_samples()
    return function(mr.fisher(X, y), X, y, queries=lab.fisher_queries(), ax=plots.blank())


def rings():
    spreads = {"in": 1, "out": 4}
    densities = {name: mr.Gaussian([0, 0], cov=v * np.eye(2)) for name, v in spreads.items()}
    return mr.BayesModel(densities)


@pytest.mark.parametrize("function", CURVES)
def test_lab_boundaries_decisions_and_flip(function):
    ax = lab_figure(function)
    assert cuts(ax) == pytest.approx([-4.115630261, -0.4177030720])
    assert [text.get_text() for text in ax.texts] == ["−4.116", "−0.418"]
    assert [len(marks.get_xdata()) for marks in drawn(ax, "samples")] == [19, 5]
    assert drawn(ax, "flips")[0].get_xdata().tolist() == [-0.4221]


def test_curves_match_scipy():
    ax = plots.densities(lab.cell_model(), weighted=True, ax=plots.blank())
    x, height = drawn(ax, "curve")[0].get_data()
    assert height == pytest.approx(0.9 * stats.norm(-2, 0.5).pdf(x))
    x, risk = drawn(lab_figure(plots.risks), "curve")[0].get_data()
    normal, abnormal = 0.9 * stats.norm(-2, 0.5).pdf(x), 0.1 * stats.norm(2, 2).pdf(x)
    assert risk == pytest.approx(2 * abnormal / (normal + abnormal))


def test_discrete_curves_have_whole_values_only():
    model = mr.BayesModel({"a": stats.poisson(2), "b": stats.poisson(8)})
    ax = plots.densities(model, ax=plots.blank())
    x, mass = drawn(ax, "curve")[1].get_data()
    assert (x == x.round()).all()
    assert mass == pytest.approx(stats.poisson(8).pmf(x))
    assert cuts(ax) == pytest.approx([4.5])  # The masses cross at 6 / ln 4.


def test_no_posterior_where_no_class_can_occur():
    model = mr.BayesModel({"a": stats.uniform(0, 1), "b": stats.uniform(2, 1)})
    x, p = drawn(plots.posteriors(model, ax=plots.blank()), "curve")[0].get_data()
    assert np.isnan(p[(x > 1) & (x < 2)]).all()
    assert (p[(x > 0) & (x < 1)] == 1).all()


def test_poles_and_heavy_tails_leave_the_curves_visible():
    model = mr.BayesModel({"a": stats.gamma(0.5), "b": stats.cauchy(3)})
    ax = plots.densities(model, ax=plots.blank())
    assert 1 / np.pi < ax.get_ylim()[1] < 10
    assert np.ptp(ax.get_xlim()) < 40


def test_thinning_keeps_the_shares_of_simulated_rows():
    x, _ = lab.cell_model().sample(50_000)
    ax = plots.posteriors(lab.cell_model(), x, ax=plots.blank())
    shown = np.concatenate([marks.get_xdata() for marks in drawn(ax, "samples")])
    assert (shown > 2).mean() == pytest.approx(0.05, abs=0.02)


def test_close_boundary_values_stay_apart():
    loss = lab.cell_loss().with_reject(0.5)
    ax = plots.risks(lab.cell_model(), loss=loss, ax=plots.blank())
    plots.render(ax)
    ax.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1, 1, 1, 1]


def test_a_class_keeps_its_style_whatever_the_order_of_actions():
    loss = mr.Loss.binary(positive="normal", negative="abnormal", miss=1, false_alarm=1)
    plain, swapped = (
        [c.get_color() for c in drawn(plots.risks(lab.cell_model(), None, cost, ax=ax), "curve")]
        for cost, ax in ((None, plots.blank()), (loss, plots.blank()))
    )
    assert plain == swapped[::-1] != swapped


def test_each_rule_has_its_own_circle_and_line_style():
    loss = mr.Loss.binary(positive="out", negative="in", miss=1, false_alarm=3)
    ax = plots.regions({"error": rings(), "risk": (rings(), loss)}, ax=plots.blank())
    first, second = drawn(ax, "boundary")
    for edge, odds in ((first, 4), (second, 12)):
        radii = np.hypot(*edge.get_paths()[0].vertices.T)
        assert radii == pytest.approx(np.sqrt(8 / 3 * np.log(odds)), abs=1e-3)
    assert first.get_linestyle() != second.get_linestyle()


def test_three_class_boundaries_lie_between_the_two_nearest_means():
    means = np.array([[0, 0], [3, 0], [1, 3]])
    model = mr.BayesModel({k: mr.Gaussian(m, cov=np.eye(2)) for k, m in enumerate(means)})
    ax = plots.regions(model, ax=plots.blank())
    distances = np.sort(np.linalg.norm(vertices(ax)[:, None] - means, axis=2))
    assert len(drawn(ax, "boundary")) == 3
    # Where the three meet, a line may run on for one cell of the mesh.
    assert distances[:, 0] == pytest.approx(distances[:, 1], abs=0.03)


def test_rules_are_matched_by_column_name():
    frame = pd.DataFrame({"a": [0, 2, 2, 0, 4, 6, 6, 4], "b": [0, 0, 2, 2] * 2})
    y = [0] * 4 + [1] * 4
    rules = {"ab": mr.fit(frame, y), "ba": mr.fisher(frame[["b", "a"]], y)}
    assert vertices(plots.regions(rules, frame, y, ax=plots.blank()))[:, 0] == pytest.approx(3)


def test_fisher_direction_is_seen_from_the_side():
    ax = fisher_figure(plots.fisher_scatter)
    step = np.diff(drawn(ax, "direction")[0].get_data_3d()).ravel()
    unit = np.array([-0.36118144, 0.90707259, -0.21625744])
    assert step / np.linalg.norm(step) == pytest.approx(unit)
    up, around = np.radians([ax.elev, ax.azim])
    eye = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    assert abs(eye @ unit) < 0.1


def test_projection_counts_every_row_and_marks_the_threshold():
    ax = fisher_figure(plots.projection)
    assert cuts(ax) == pytest.approx([0.79088473])
    assert [bars.get_data().values.sum() for bars in drawn(ax, "counts")] == [36, 36]
    assert [len(marks.get_xdata()) for marks in drawn(ax, "samples")] == [2, 3]


def test_many_rows_are_thinned_but_a_rare_class_survives():
    X = np.random.default_rng(1).normal(size=(200_000, 2))
    X[-1] = np.nan
    y = np.where(np.arange(len(X)) < 10, "out", "in")
    axes = [plots.regions(rings(), training_rows(X), encode(y), ax=plots.blank()) for _ in "ab"]
    (common, rare), (again, _) = (drawn(ax, "samples") for ax in axes)
    assert 1000 < len(common.get_xdata()) < 3000
    assert len(rare.get_xdata()) == 10
    assert np.array_equal(common.get_xydata(), again.get_xydata())
    assert "of 200,000" in " ".join(legend(axes[0]))


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("function", [*CURVES, plots.fisher_scatter, plots.projection])
def test_legend_is_beside_the_data_and_inside_the_figure(function, language):
    with mr.language.using(language):
        ax = lab_figure(function) if function in CURVES else fisher_figure(function)
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert ax.bbox.x1 < box.x0 < box.x1 <= ax.figure.bbox.x1
    assert ("判为" in "".join(legend(ax))) == (language == "zh")


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_labels_are_literal_and_chinese_survives_a_later_savefig(format, tmp_path):
    before = dict(mpl.rcParams.copy().items())
    names = ["$\\nonsense{$", "_a", "正常"]
    X = np.random.default_rng(0).normal(size=(30, 2))
    frame = {"$\\bad{$": X[:, 0], "体重": X[:, 1]}
    ax = plots.regions(mr.fit(frame, names * 10), frame, names * 10, ax=plots.blank())
    ax.set_xticks([0], ["零"])
    ax.figure.savefig(tmp_path / f"figure.{format}")
    assert legend(ax)[:3] == names
    assert ax.get_xlabel() == "$\\bad{$"
    assert dict(mpl.rcParams.copy().items()) == before


def test_save_goes_by_extension_and_keeps_the_old_file_on_failure(tmp_path):
    ax = plots.blank()
    for name, start in {"a.PNG": b"\x89PNG", "a.svg": b"<?xml", "a.pdf": b"%PDF"}.items():
        plots.save(ax, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert int.from_bytes(plots.render(ax.figure)[16:20]) == 6.4 * 200
    (tmp_path / "a.doc").write_text("old")
    with pytest.raises(mr.InputError, match="svg"):
        plots.save(ax, tmp_path / "a.doc")
    assert (tmp_path / "a.doc").read_text() == "old"


def test_threads_draw_the_same_picture():
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: plots.render(lab_figure(plots.risks)), range(2))
    assert first == second


def test_pyplot_is_used_only_without_an_axes():
    script = """
import sys, matplotlib
from minrisk import lab, plots
plots.render(plots.risks(lab.cell_model(), ax=plots.blank()))
assert "matplotlib.pyplot" not in sys.modules
matplotlib.use("agg")
assert plots.risks(lab.cell_model()) is sys.modules["matplotlib.pyplot"].gca()
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_bad_input_names_the_fix():
    X, y = np.random.default_rng(0).normal(size=(20, 4)), [0, 1] * 10
    with pytest.raises(mr.InputError, match=r"plots\.projection"):
        plots.fisher_scatter(mr.fisher(X, y), X, y)
    with pytest.raises(mr.InputError, match=r"plots\.regions"):
        plots.posteriors(rings())
    with pytest.raises(mr.InputError, match="two continuous features"):
        plots.regions(lab.cell_model())
    with pytest.raises(mr.InputError, match="Give a BayesModel"):
        plots.densities(mr.fisher(X, y))
    with pytest.raises(mr.InputError, match="rising order"):
        plots.risks(lab.cell_model(), limits=(5, -5))


class Logistic(Source):
    """Log odds of b that equal the sum of the features, with no densities behind them."""

    def __init__(self, size):
        self.size = size

    def exact(self, block):
        return np.array([np.zeros(len(block)), block.sum(axis=1)])


def logistic_model(size):
    loss = mr.Loss.binary(positive="b", negative="a", miss=1, false_alarm=4)
    return mr.BayesModel.of(Logistic(size), Schema(size), Policy(("a", "b"), np.full(2, 0.5), loss))


@pytest.mark.parametrize("where", [{"x": [-4, 1, 4]}, {"limits": (-4, 4)}])
def test_curves_need_no_densities_and_follow_the_models_own_rule(where):
    model = logistic_model(1)
    ax = plots.posteriors(model, **where, ax=plots.blank())
    x, p = drawn(ax, "curve")[1].get_xydata().T
    assert p == pytest.approx(1 / (1 + np.exp(-x)))
    assert cuts(ax) == pytest.approx([np.log(4)])
    tuned = model.with_threshold(-2, positive="b")
    assert cuts(plots.risks(tuned, **where, ax=plots.blank())) == pytest.approx([-2])
    with pytest.raises(mr.InputError, match="densities"):
        plots.densities(model, **where, ax=plots.blank())


def test_regions_need_no_densities_and_follow_the_models_own_rule():
    model = logistic_model(2)
    for rule, level in [(model, np.log(4)), (model.with_threshold(-2, positive="b"), -2)]:
        ax = plots.regions(rule, [[-3, -3], [3, 3]], ax=plots.blank())
        assert vertices(ax).sum(axis=1) == pytest.approx(level)
    with pytest.raises(mr.InputError, match="Give rows"):
        plots.regions(model, ax=plots.blank())
