"""The forms that rows and labels come in, and the messages for those that cannot be used."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import A_LABELS, A_POSTERIOR, A_QUERIES, DENSITIES, A
from numpy.testing import assert_allclose

import minrisk as mr

FORMS = {
    "list": lambda X: X.tolist(),
    "columns": np.asfortranarray,
    "reversed": lambda X: X[::-1].copy()[::-1],
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "masked": np.ma.array,
    "dict": lambda X: {"a": X[:, 0], "b": X[:, 1]},
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "arrow": lambda X: pd.DataFrame(X).astype("float64[pyarrow]"),
    "polars": lambda X: pl.DataFrame(X, schema={"a": pl.Int16, "b": pl.Float32}, orient="row"),
} | {t: lambda X, t=t: X.astype(t) for t in ["u1", "i8", "f2", "f4", ">f8", "longdouble", "O"]}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("density", DENSITIES)
def test_forms_of_rows(form, density):
    model = mr.fit(FORMS[form](A), A_LABELS, density, ddof=0)
    posterior = model.posterior(FORMS[form](A_QUERIES))
    assert posterior.dtype == np.float64
    assert_allclose(posterior[:, 1], A_POSTERIOR[density], atol=1e-6)


@pytest.mark.parametrize(
    "form",
    [
        list,
        tuple,
        np.array,
        pd.Series,
        pd.Categorical,
        pl.Series,
        pd.DataFrame,
        lambda y: pl.DataFrame({"label": y}),
    ],
)
@pytest.mark.parametrize("names", [["well", "ill"], [5, -1], [True, False]])
def test_forms_of_labels(form, names):
    model = mr.fit(A, form([names[k] for k in A_LABELS]))
    assert model.classes == tuple(sorted(names))
    assert model.decide(A_QUERIES).tolist() == names


def test_polars_columns_are_matched_by_name_and_extras_ignored():
    model = mr.fit(pl.DataFrame({"a": A[:, 0], "b": A[:, 1]}), A_LABELS, ddof=0)
    queries = pl.DataFrame({"id": ["p", "q"], "b": [5, 2], "a": [1, 5]})
    assert_allclose(model.posterior(queries)[:, 1], A_POSTERIOR["qda"], atol=1e-6)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_plain_vector_is_rows_for_one_feature_and_a_row_otherwise(form):
    assert mr.fit(form(A[:, 0]), A_LABELS).decide(form([1, 5])).tolist() == [0, 1]
    assert mr.fit(A, A_LABELS).decide(form([5, 2])).tolist() == [1]


def test_row_of_a_pandas_frame_is_matched_by_name():
    model = mr.fit(pd.DataFrame(A, columns=["a", "b"]), A_LABELS, ddof=0)
    posterior = model.posterior(pd.Series({"b": 5, "a": 1}))
    assert_allclose(posterior[0, 1], A_POSTERIOR["qda"][0], atol=1e-6)


def test_single_number_and_no_rows():
    assert mr.fit(A[:, 0], A_LABELS).decide(6).tolist() == [1]
    assert mr.fit(A, A_LABELS).posterior(np.empty((0, 2))).shape == (0, 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": []}, "X is empty"),
        ({"X": [[1, 2], [3]]}, "differ in length"),
        ({"X": np.zeros((8, 2, 2))}, "one row per observation"),
        ({"X": np.where(A == 4, np.inf, A)}, "Row 4, column 'x2' is infinite"),
        ({"X": A * 1e200}, "too large"),
        ({"X": A * 1j}, "complex"),
        ({"X": [*A[:7].tolist(), [7, "7,5"]]}, "Row 8, column 'x2' holds '7,5'"),
        ({"X": pd.DataFrame(A, columns=["a", "a"])}, "'a' twice"),
        ({"X": pl.DataFrame(A).lazy()}, "Collect it"),
        ({"X": {"a": A}}, "hold lists"),
        ({"y": [[0], [0, 1]]}, "one label per row"),
        ({"y": [0, 1]}, "8 rows but y has 2"),
        ({"y": [*"aaabbbb", None]}, "Row 8 has no label"),
        ({"y": [0, 0, np.nan, 0, 1, 1, 1, 1]}, "Row 3 has no label"),
        ({"y": np.arange(8) / 7}, "continuous"),
        ({"density": "ldaa"}, "Did you mean 'lda'"),
        ({"priors": {0: 0.5, 2: 0.5}}, "2, which is not a class"),
        ({"weights": [1, 2]}, "each of the 8 rows"),
        ({"weights": [1] * 7 + [-1]}, "row 8 is negative"),
        ({"weights": [0] * 8}, "All weights are zero"),
        ({"ddof": 2}, "ddof"),
        ({"shrinkage": 1.5}, "between 0 and 1"),
    ],
)
def test_bad_training_input(changes, message):
    with pytest.raises(mr.InputError, match=message):
        mr.fit(**{"X": A, "y": A_LABELS} | changes)


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize(
    ("X", "message"),
    [([1, 2, 3], "3 features"), ([[1, 2], [-np.inf, 0]], "Row 2, column 'x1' is infinite")],
)
def test_bad_queries(density, X, message):
    with pytest.raises(mr.InputError, match=message):
        mr.fit(A, A_LABELS, density).decide(X)


@pytest.mark.parametrize(
    ("spread", "message"),
    [
        ({}, "exactly one"),
        ({"var": 1, "sd": 1}, "exactly one"),
        ({"sd": -1}, "above 0"),
        ({"var": np.eye(2)}, "as cov="),
        ({"cov": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"cov": [[1, 2], [2, 1]]}, "not positive definite"),
    ],
)
def test_bad_spreads(spread, message):
    with pytest.raises(mr.InputError, match=message):
        mr.Gaussian([0, 0], **spread)


@pytest.mark.parametrize(
    "series",
    [
        pd.Series,
        lambda values: pd.Series(values, dtype="category"),
        pl.Series,
        lambda values: pl.Series(values, dtype=pl.Categorical),
    ],
)
def test_text_series_give_the_labels_of_a_list(series):
    x, y = [5, 1, 6, 2, 9, 10], ["b", "a", "b", "a", "c", "c"]
    model = mr.fit(x, series(y))
    assert model.classes == ("a", "b", "c")
    assert model.training.means.ravel().tolist() == [1.5, 5.5, 9.5]
    with pytest.raises(mr.InputError, match="Row 3 has no label"):
        mr.fit(x, series(["b", "a", None, "a", "b", "c"]))


def test_fractions_are_classes_in_a_categorical_series():
    y = pd.Series([0.5, 1.5, 2.5] * 4, dtype="category")
    model = mr.fit(range(12), y)
    assert model.classes == (0.5, 1.5, 2.5)
    assert model.training.means.ravel().tolist() == [4.5, 5.5, 6.5]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_text_with_no_rows(frame):
    rows = frame({"town": list("uvuv")})
    assert mr.fit(rows, list("aabb")).posterior(rows.head(0)).shape == (0, 2)


class TestRowsFromAFile:
    """Each step is compared with the same one on the pandas frame that was written."""

    @pytest.fixture(autouse=True)
    def people(self, tmp_path):
        random = np.random.default_rng(0)
        self.y = np.repeat(["a", "b"], 30)
        self.frame = pd.DataFrame(random.normal(size=(60, 3)), columns=["height", "weight", "age"])
        self.frame["height"] += 2 * (self.y == "b")
        self.colours = self.frame.assign(colour=["blue"] * 10 + ["green", "red"] * 25)
        self.path = tmp_path / "people.csv"

    def read(self, frame, header=True):
        frame.assign(label=self.y[frame.index]).to_csv(self.path, index=False, header=header)
        return mr.io.read_labelled(self.path)

    def test_indexing_is_that_of_an_array(self):
        X, array, at = self.read(self.frame).X, self.frame.to_numpy(), np.s_
        keys = [
            0,
            -1,
            np.int64(2),
            [],
            [3, 1],
            ...,
            None,
            True,
            array > 0,
            pd.Series(self.y == "a"),
        ]
        keys += [at[2, 1], at[:, 0], at[..., -1], at[5:9, ::-1], at[3, 1:], at[:, [2, 2, 0]]]
        keys += [at[[0, 1], [2, 0]], at[[4, 2], 1], at[:, None], at[:, [True, False, True]]]
        for key in [*keys, np.ix_([0, 1], [2, 0]), at[[1, 2], ...], at[[1, 2], 1:]]:
            assert np.shape(X[key]) == array[key].shape
            assert_allclose(X[key], array[key])
        with pytest.raises(IndexError):
            X[60]

    def test_other_uses_of_an_array(self):
        X, array = self.read(self.frame).X, self.frame.to_numpy()
        uses = [len, list, np.cov, lambda X: X - X.mean(axis=0), lambda X: X.T @ X]
        for use in [*uses, lambda X: X[0] == X, lambda X: list(X[1]), lambda X: X[1][2]]:
            assert_allclose(use(X), use(array))
        with pytest.raises(ValueError, match="read-only"):
            X.sort()
        with pytest.raises(TypeError):
            X += 1

    def test_columns_go_by_name(self):
        X = self.read(self.colours).X
        assert_allclose(X["height"], self.frame["height"])
        assert_allclose(X[["age", "height"]], self.frame[["age", "height"]])
        assert list(X["colour"]) == list(np.asarray(X)[:, 3]) == list(self.colours["colour"])
        assert X[0]["colour"] == X[0, "colour"] == "blue"
        assert all(word in repr(X) for word in ("(60, 4)", "height", "green"))
        with pytest.raises(mr.InputError, match="Did you mean 'height'"):
            X["hieght"]

    def test_labels_are_an_array(self):
        y = self.read(self.frame).y
        assert set(y) == set(np.unique(y)) == {"a", "b"}
        assert list(y != "a") == list(self.y != "a")

    def test_any_model_finds_its_columns_and_categories(self):
        model, later = mr.fit(self.colours.drop(columns="age"), self.y), self.colours[10:]
        X, expected = self.read(later.iloc[:, ::-1]).X, model.posterior(later)
        assert_allclose(model.posterior(X), expected)
        assert_allclose(model.posterior(X[3]), expected[[3]])
        with pytest.raises(mr.InputError, match="needs column 'height'"):
            model.posterior(X[:, :3])

    def test_an_unseen_category_is_reported(self):
        model = mr.fit(self.colours[10:], self.y[10:])
        with pytest.warns(mr.DataWarning, match="'blue', not seen"):
            model.posterior(self.read(self.colours).X)

    def test_without_names_on_either_side_columns_go_by_position(self):
        named, unnamed = mr.fit(self.frame, self.y), mr.fit(self.frame.to_numpy(), self.y)
        expected = named.posterior(self.frame)
        assert_allclose(unnamed.posterior(self.read(self.frame).X), expected)
        assert_allclose(named.posterior(self.read(self.frame, header=False).X), expected)

    def test_scikit_learn_takes_them(self):
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import cross_val_score, train_test_split

        for estimator, frame in [
            (mr.estimators.BayesClassifier(), self.colours),
            (LogisticRegression(), self.frame),
        ]:
            rows = self.read(frame)
            ours, theirs = (
                cross_val_score(estimator, X, y, scoring="neg_log_loss", error_score="raise", cv=3)
                for X, y in [(rows.X, rows.y), (frame, self.y)]
            )
            assert_allclose(ours, theirs)
        train, test, y, _ = train_test_split(rows.X, rows.y, random_state=0)
        expected = train_test_split(self.frame, self.y, random_state=0)
        fitted = mr.estimators.BayesClassifier().fit(train, y)
        assert list(fitted.feature_names_in_) == list(self.frame)
        assert_allclose(
            fitted.predict_proba(test[:, ::-1]),
            mr.fit(expected[0], expected[2]).posterior(expected[1]),
        )

    def test_a_model_of_some_rows_knows_only_their_categories(self):
        rows, later = self.read(self.colours), self.colours[10:]
        model = mr.fit(rows.X[10:], rows.y[10:])
        assert_allclose(model.posterior(later), mr.fit(later, self.y[10:]).posterior(later))

    def test_plots_take_them(self):
        from matplotlib.figure import Figure

        frame = self.frame[["height", "age"]]
        rows = self.read(self.frame.iloc[:, ::-1])
        ax = mr.plots.regions(mr.fit(frame, self.y), rows.X, rows.y, ax=Figure().subplots())
        points = [line.get_xydata() for line in ax.lines if line.get_gid() == "samples"]
        assert_allclose(np.concatenate(points), frame)
