"""The cost of decisions, and the time of a fit, beside stock models.

``python -m benchmarks.costs FOLDER`` takes the Parquet files of a folder. Each has a column
`label` of "bad" and "good", and a table in the folder's README.md has its name in the first
column and its miss cost in the third. Without a folder it takes the sets of `cost_sets`.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.cost_sets import CostSet, from_folder, gaussian_sets, other_sets
from benchmarks.timing import Report, duration
from minrisk.estimators import BayesClassifier

STOCK = ("Logistic", "Boosting", "Calibrated")


def prepared(classifier: Any) -> Any:
    """A classifier on one-hot text and standardised, median-filled numbers."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, classifier)


def rivals() -> dict[str, Callable[[], Any]]:
    def boosting() -> Any:
        return HistGradientBoostingClassifier(random_state=0)

    found = {
        "auto": lambda: BayesClassifier("auto"),
        "Logistic": lambda: prepared(LogisticRegression(max_iter=1000)),
        "Boosting": lambda: prepared(boosting()),
        "Calibrated": lambda: prepared(CalibratedClassifierCV(boosting(), cv=3)),
    }
    if find_spec("catboost"):
        from catboost import CatBoostClassifier

        found["CatBoost"] = lambda: prepared(
            CatBoostClassifier(verbose=False, allow_writing_files=False)
        )
    return found


def measure(make: Callable[[], Any], data: CostSet) -> tuple[float, float]:
    """The held-out cost as a share of the best fixed action's, and the median seconds of a fit."""
    warnings.simplefilter("ignore")
    X, y, times = data.X, data.y, []
    P = np.empty((len(y), y.max() + 1))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        start, model = time.perf_counter(), make().fit(X.iloc[train], y[train])
        times.append(time.perf_counter() - start)
        P[test] = model.predict_proba(X.iloc[test])
    shares = [
        costs[(P @ costs.T).argmin(axis=1), y].mean() / costs[:, y].mean(axis=1).min()
        for costs in data.tables
    ]
    return float(np.mean(shares)), float(np.median(times))


def race(sets: Iterable[CostSet]) -> None:
    makers, rows = rivals(), {}
    table = Report("Set", "Rows x columns", *makers, "auto / best stock")
    for data in sets:
        row = rows[data.name] = {name: measure(make, data) for name, make in makers.items()}
        ratio = row["auto"][0] / min(row[name][0] for name in STOCK)
        size = "{:,} x {}".format(*data.X.shape)
        table.row(data.name, size, *(f"{cost:.3f}" for cost, _ in row.values()), f"{ratio:.2f}")
    best = np.array([min(row[name][0] for name in STOCK) for row in rows.values()])
    means = (gmean([row[name][0] for row in rows.values()] / best) for name in makers)
    table.row("Geometric mean over the best stock model", "", *(f"{m:.3f}" for m in means), "")
    slow = [name for name in ("Calibrated", "CatBoost") if name in makers]
    table = Report("Set", "auto's fit", *(f"{name}, times as long" for name in slow))
    ratios = np.array([[row[name][1] / row["auto"][1] for name in slow] for row in rows.values()])
    for (name, row), each in zip(rows.items(), ratios, strict=True):
        table.row(name, duration(row["auto"][1]), *(f"{r:.1f}" for r in each))
    table.row("Geometric mean", "", *(f"{r:.1f}" for r in gmean(ratios)))


def run() -> None:
    race(other_sets())
    table = Report("Gaussian classes", "qda", "auto", "Ratio")
    for data in gaussian_sets():
        plain, auto = (measure(lambda n=n: BayesClassifier(n), data)[0] for n in ("qda", "auto"))
        table.row(data.name, f"{plain:.3f}", f"{auto:.3f}", f"{auto / plain:.3f}")


if __name__ == "__main__":
    race(from_folder(Path(sys.argv[1]))) if sys.argv[1:] else run()
