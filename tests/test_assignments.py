"""What other courses' assignments ask for, checked against the books and closed forms."""

import re

import numpy as np
import polars as pl
import pytest
from commands import run
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

import minrisk as mr
from minrisk.inputs.sample import Sample
from minrisk.methods.folds import splits

# Example 4.1 of Li Hang's 统计学习方法.
LI_HANG = "X1,X2,Y\n" + "\n".join(
    map(",".join, zip("111112222233333", "SMMSSSMMLLLMMLL", "nnyynnnyyyyyyyn", strict=True))
).replace(",n", ",-1").replace(",y", ",1")
# Duda, Hart and Stork, chapter 2, examples 1 and 2.
DUDA = ["--gaussian", "a:mean=3 6,var=0.5 2", "--gaussian", "b:mean=3 -2,var=2 2"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "discrete.csv").write_text(LI_HANG)
    (tmp_path / "query.csv").write_text("X1,X2\n2,S\n")
    return tmp_path


@pytest.mark.parametrize(
    ("options", "factors", "joint"),
    [
        ("--smoothing 0", [[2 / 6, 3 / 9], [3 / 6, 1 / 9]], [1 / 15, 1 / 45]),
        ("--prior-smoothing 1", [[3 / 9, 4 / 12], [4 / 9, 2 / 12]], [28 / 459, 5 / 153]),
    ],
)
def test_li_hangs_examples_are_worked_through(options, factors, joint):
    run("fit", "discrete.csv", "--categorical", "all", *options.split(), "-o", "m.json")
    working = run("decide", "m.json", "query.csv", "--working", "--json").json["working"]
    [row] = working["rows"]
    assert list(row["factors"]) == ["X1 = 2", "X2 = S"]
    assert np.allclose(list(row["factors"].values()), factors)
    assert working["tables"]["X2"]["S"] == pytest.approx(factors[1])
    assert row["joint"] == pytest.approx(joint)
    assert row["posterior"][0] == pytest.approx(joint[0] / sum(joint))


def test_gaussian_working_matches_the_book():
    working = run("decide", *DUDA, "--values", "1 2", "--working", "--json").json["working"]
    first, [pair], [row] = working["gaussians"][0], working["bounds"], working["rows"]
    assert np.allclose(first["inverse"], [[2, 0], [0, 0.5]])
    assert first["determinant"] == pytest.approx(1)
    assert first["discriminant"]["linear"] == pytest.approx([6, 3])
    assert pair["bhattacharyya"]["distance"] == pytest.approx(4.11157, abs=1e-5)
    assert pair["bhattacharyya"]["bound"] == pytest.approx(0.008191, abs=1e-6)
    assert pair["chernoff"]["bound"] <= pair["bhattacharyya"]["bound"]
    assert row["mahalanobis"] == pytest.approx([4, 10**0.5])
    log_density = stats.multivariate_normal([3, -2], 2).logpdf([1, 2])
    assert row["discriminants"][1] == pytest.approx(log_density + np.log(2 * np.pi * 0.5))


def test_a_study_shows_its_working(folder):
    (folder / "s.toml").write_text(
        "version = 1\n[[part]]\ndata = 'discrete.csv'\ncategorical = 'all'\nrows = 'query.csv'\n"
        "working = true\noptions = { prior_smoothing = 1 }\n"
    )
    working = run("report", "s.toml", "--json").json["parts"][0]["model"]["working"]
    assert working["rows"][0]["posterior"][0] == pytest.approx(0.651, abs=5e-4)
    assert run("report", "s.toml", "-o", "r.html").status == 0
    assert "Conditional probabilities of X2" in (folder / "r.html").read_text("utf-8")


def labelled(name, seed, n=30):
    y = np.arange(n) % 2
    X = np.random.default_rng(seed).normal(size=(n, 2)) + y[:, None]
    np.savetxt(name, np.c_[X, y], delimiter=",", header="u,v,class", comments="")
    return X, y


def test_a_list_compares_each_value_on_each_test_file(folder):
    X, y = labelled("train.csv", 0)
    tests = {"a.csv": labelled("a.csv", 1), "b.csv": labelled("b.csv", 2, 20)}
    words = "train.csv --density knn --scale 1 --neighbours 1,3,5 --test a.csv --test b.csv"
    found = run("evaluate", *words.split(), "--figures", "f", "--json").json
    assert [c["options"]["neighbours"] for c in found["comparison"]] == [1, 3, 5]
    expected = {
        (f"knn neighbours={k}", name): (KNeighborsClassifier(k).fit(X, y).predict(Q) != truth).sum()
        for k in (1, 3, 5)
        for name, (Q, truth) in tests.items()
    }
    assert {(t["model"], t["file"]): t["errors"] for t in found["tests"]} == expected
    assert (folder / "f" / "comparison.png").exists()
    (folder / "s.toml").write_text(
        "version = 1\n[[part]]\ndata = 'train.csv'\ntest = ['a.csv', 'b.csv']\ndensity = 'knn'\n"
        "options = { scale = 1, neighbours = [1, 3, 5] }\n"
    )
    [part] = run("report", "s.toml", "--json").json["parts"]
    assert {(t["model"], t["file"]): t["errors"] for t in part["tests"]} == expected


@pytest.mark.parametrize(
    ("typed", "tried"),
    [("1,0.1", [[1, 0.1]]), ("1;0.1", [1, 0.1]), ("1,2,3", [1, 2, 3]), ("1,2;3", [[1, 2], 3])],
)
def test_a_bandwidth_for_each_column_stays_one_setting(typed, tried):
    labelled("train.csv", 0)
    found = run("evaluate", "train.csv", "--density", "lda,parzen", "--bandwidth", typed, "--json")
    assert [c["options"].get("bandwidth") for c in found.json["comparison"]] == [None, *tried]


def test_a_comparison_takes_seeded_random_splits():
    X, y = labelled("train.csv", 0)
    words = "evaluate train.csv --density lda,qda --test-share 0.4 --repeats 3 --seed 7 --json"
    found = run(*words.split()).json["comparison"][0]
    wrong = [
        LinearDiscriminantAnalysis().fit(X[train], y[train]).predict(X[test]) != y[test]
        for train, test in splits(Sample.of(X, y), 1, 3, 7, 0.4)
    ]
    assert found["error"] == pytest.approx(np.mean(wrong))
    assert found["mean_loss_interval"] == [None, None]


def test_the_four_estimates_of_one_class(folder):
    (folder / "x.csv").write_text("x\n0\n1\n5\n")
    options = "--prior-mean 0 --prior-var 1 --var 1 --bandwidth 1,0.1 --neighbours 2 --values 0.5"
    words = f"density x.csv --method ml,bayes,parzen,knn {options} --figures f --json"
    found = run(*words.split()).json["estimates"]
    expected = [
        stats.norm(2, (14 / 3) ** 0.5).pdf(0.5),
        stats.norm(1.5, 1.25**0.5).pdf(0.5),
        *(stats.norm([0, 1, 5], h).pdf(0.5).mean() for h in (1, 0.1)),
        2 / (3 * 1),
    ]
    assert [each["densities"][0] for each in found] == pytest.approx(expected)
    assert (folder / "f" / "density.png").exists()
    assert run("density", "x.csv", "--method", "bayes").refused("--prior-mean")
    assert run("density", "x.csv", "--method", "ml", "--neighbours", 2).refused("--neighbours")


def test_a_class_is_taken_from_labelled_rows():
    X, y = labelled("train.csv", 0)
    words = ["train.csv", "--of-class", 1, "--neighbours", 3, "--values", "0 0", "--json"]
    radius = np.sort(np.hypot(*X[y == 1].T))[2]
    [found] = run("density", *words).json["estimates"]
    assert found["densities"] == pytest.approx([3 / (15 * np.pi * radius**2)])
    assert run("density", "train.csv").refused("--of-class")


def test_drawn_rows_follow_the_model_and_the_seed(folder):
    for name, seed in [("a.csv", 1), ("b.csv", 1), ("c.csv", 2)]:
        run("sample", *DUDA, "--count", 2000, "--per-class", "--seed", seed, "-o", name)
    a, b, c = ((folder / f"{name}.csv").read_bytes() for name in "abc")
    assert a == b != c
    model = run("fit", "a.csv", "--json").json
    assert model["counts"] == [2000, 2000]
    assert np.allclose(model["means"], [[3, 6], [3, -2]], atol=0.12)
    assert np.allclose(model["covariances"], [np.diag([0.5, 2]), np.diag([2, 2])], atol=0.25)


STUDY = """version = 1
diagnostics = true

[[draw]]
file = "train.csv"
gaussians.a = { mean = [3, 6], var = [0.5, 2] }
gaussians.b = { mean = [3, 3], var = 2 }
count = 30
per_class = true
seed = 4

[[draw]]
file = "test.csv"
model = "model.json"
priors = { a = 0.8, b = 0.2 }

[[part]]
title = "Random splits"
data = "train.csv"
test = "test.csv"
density = ["qda", "lda"]
fisher = false
test_share = 0.3
repeats = 5
seed = 1

[[part]]
title = "Folds"
data = "train.csv"
fisher = false
folds = 4
seed = 2

[[estimate]]
title = "Class a"
data = "train.csv"
of_class = "a"
features = "x1"
method = ["ml", "bayes", "parzen", "knn"]
values = [2.5, 3]
bandwidth = [1, 0.1]
window = "gaussian"
neighbours = 5
prior_mean = 1
prior_var = 0.5
var = 0.5
"""


@pytest.fixture
def study(folder):
    (folder / "s.toml").write_text(STUDY)
    mr.BayesModel({"a": mr.Gaussian([3, 6], var=1), "b": mr.Gaussian([3, 3], var=2)}).save(
        "model.json"
    )
    return run("report", "s.toml", "--json").json


def test_a_study_draws_the_rows_that_the_command_does(study, folder):
    densities = ["--gaussian", "a:mean=3 6,var=0.5 2", "--gaussian", "b:mean=3 3,var=2"]
    run("sample", *densities, "--count=30", "--per-class", "--seed=4", "-o", "a.csv")
    run("sample", "model.json", "--priors", "a=0.8,b=0.2", "-o", "b.csv")
    for own, typed in (("train.csv", "a.csv"), ("test.csv", "b.csv")):
        own, typed = pl.read_csv(own), pl.read_csv(typed)
        assert own[:, :2].to_numpy() == pytest.approx(typed[:, :2].to_numpy(), abs=1e-4)
        assert own["class"].equals(typed["class"])
    assert study["draws"][0]["counts"] == {"a": 30, "b": 30}


def test_a_study_replaces_its_own_draws_but_no_other_file(study, folder):
    (folder / "s.toml").write_text(STUDY.replace("count = 30", "count = 20"))
    assert run("report", "s.toml", "--json").status == 0
    assert len(pl.read_csv("train.csv")) == 40
    (folder / "train.csv").write_text("mine")
    assert run("report", "s.toml", "--json").refused("train.csv", "Remove it")
    assert (folder / "train.csv").read_text() == "mine"


def test_a_studys_splits_match_a_peer(study):
    rows = pl.read_csv("train.csv")
    X, y = rows[:, :2].to_numpy(), rows["class"].to_numpy()
    errors = [
        1 - LinearDiscriminantAnalysis().fit(X[fit], y[fit]).score(X[test], y[test])
        for fit, test in splits(Sample.of(X, y), 1, 5, 1, 0.3)
    ]
    found = study["parts"][0]["splits"]["lda"]
    assert (found["error"], found["error_sd"]) == pytest.approx(
        (np.mean(errors), np.std(errors, ddof=1))
    )
    held = study["parts"][1]["minimum_error"]["held_out"]
    assert held == held | {"method": "k-fold", "rows": 60}
    typed = run("evaluate", "train.csv", "--folds=4", "--seed=2", "--json").json
    assert held["confusion"] == typed["confusion"]


def test_a_study_estimates_one_density(study):
    x = pl.read_csv("train.csv").filter(pl.col("class") == "a")["x1"].to_numpy()
    ml, bayes, wide, _, knn = study["estimates"][0]["estimates"]
    assert ml["densities"] == pytest.approx(stats.norm(x.mean(), x.std()).pdf([2.5, 3]))
    assert bayes["mean"] == pytest.approx([(1 + x.sum()) / 31])
    assert wide["densities"][1] == pytest.approx(stats.norm.pdf(3 - x).mean())
    assert knn["densities"][1] == pytest.approx(5 / 30 / (2 * np.sort(abs(x - 3))[4]))


def test_the_report_has_the_draws_splits_estimates_and_diagnostics(study, folder):
    assert run("report", "s.toml", "-o", "r.html").status == 0
    text = re.sub(r"\s+", " ", (folder / "r.html").read_text("utf-8"))
    wanted = ["Samples drawn", "repeated splits", "estimated densities", "Mardia", "one at a time"]
    assert [words for words in wanted if words not in text] == []


def test_density_writes_a_report(folder):
    labelled("train.csv", 0)
    assert run("density", "train.csv", "--of-class=1", "-o", "r.html").status == 0
    text = (folder / "r.html").read_text("utf-8")
    assert "log_share_per_volume" in text
    assert "Minimum" not in text


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("folds = 4", "folds = 4\ntest_share = 0.2", ["part 2", "folds and test_share"]),
        ("test_share = 0.3", "test_share = 30", ["test_share"]),
        ('file = "test.csv"', 'file = "./train.csv"', ["twice"]),
        ('file = "test.csv"', 'file = "test.toml"', ["draw 2", ".csv"]),
        ('model = "model.json"', "", ["draw 2", "gaussians or model"]),
        ("neighbours = 5", "neighbors = 5", ["estimate 1", "'neighbours'"]),
        ("prior_var = 0.5", "", ["estimate 1", "prior_var"]),
    ],
)
def test_bad_assignment_keys_are_named(study, folder, old, new, words):
    (folder / "s.toml").write_text(STUDY.replace(old, new))
    assert run("report", "s.toml", "--json").refused(*words)


def test_a_model_without_densities_shows_its_ratios():
    labelled("train.csv", 0, 31)
    run("fit", "train.csv", "--density", "logistic", "-o", "m.json")
    asked = ["decide", "m.json", "--values", "0.3 1", "--working"]
    [row] = run(*asked, "--json").json["working"]["rows"]
    joint = np.array([16, 15]) * row["ratios"]
    assert row["posterior"] == pytest.approx(joint / joint.sum())
    assert "Relative likelihood" in run(*asked).out
