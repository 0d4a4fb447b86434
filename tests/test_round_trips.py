"""A table that is written in any format is read back as it was, or refused."""

import sys

import h5py
import numpy as np
import polars as pl
import pyreadstat
import pytest
from commands import run
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file
from xlsxwriter import Workbook

from minrisk import InputError
from minrisk.io import read_table


def frame_of(X, y):
    return pl.DataFrame(np.c_[X, y], [*(f"v{j}" for j in range(X.shape[1])), "kind"], orient="row")


def xlsx(path, X, y):
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([frame_of(X, y).columns, *frame_of(X, y).rows()]):
            sheet.write_row(i, 0, row)


def arff(path, X, y):
    head = "".join(f"@attribute {name} numeric\n" for name in frame_of(X, y).columns)
    path.write_text(f"@relation r\n{head}@data\n{frame_of(X, y).write_csv(include_header=False)}")


def mat_73(path, X, y):
    with h5py.File(path, "w", userblock_size=512) as file:
        group = file.create_group("train")
        group.attrs["MATLAB_class"] = np.bytes_("struct")
        for name, values in {"X": X, "y": y[:, None] * 1.0}.items():
            group.create_dataset(name, data=values.T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def to_stream(write):
    def to_path(path, X, y):
        with path.open("wb") as stream:
            write(stream, X, y)

    return to_path


def as_text(show):
    return lambda path, X, y: path.write_text(show(X, y))


def lines(X, end):
    return end.join(" ".join(map(repr, row)) for row in X.tolist())


WRITERS = {
    "xlsx": xlsx,
    "arff": arff,
    "parquet": lambda path, X, y: frame_of(X, y).write_parquet(path),
    "libsvm": to_stream(lambda file, X, y: dump_svmlight_file(X, y, file, zero_based=False)),
    "npy": to_stream(lambda file, X, y: np.save(file, np.c_[X, y])),
    "npz": to_stream(lambda file, X, y: np.savez_compressed(file, X=X, y=y)),
    "mat 4": to_stream(lambda file, X, y: savemat(file, {"X": X, "y": y}, format="4")),
    "mat 7": to_stream(lambda file, X, y: savemat(file, {"s": {"X": X, "y": y}})),
    "mat 7.3": mat_73,
    "spss": lambda path, X, y: pyreadstat.write_sav(frame_of(X, y), str(path)),
    "stata": lambda path, X, y: pyreadstat.write_dta(frame_of(X, y), str(path)),
    "stata 8": lambda path, X, y: pyreadstat.write_dta(frame_of(X, y), str(path), version=8),
    "numpy print": as_text(lambda X, y: str(np.c_[X, y])),
    "numpy repr": as_text(lambda X, y: f"X = {X!r}\ny = {y!r}"),
    "matlab code": as_text(lambda X, y: f"X = [{lines(X, ';')}];\ny = {y.tolist()}';"),
    "matlab print": as_text(lambda X, y: "X =\n\n" + lines(np.c_[X, y], "\n")),
}


@pytest.mark.parametrize("form", WRITERS)
def test_read_back_or_refused(form, tmp_path):
    refused = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        n, d = rng.integers(4, 40), rng.integers(1, 14)
        X = (rng.normal(size=(n, d)) * 10.0 ** rng.integers(0, 4, d)).round(rng.integers(0, 4))
        y = rng.permutation(np.arange(n) % 2 + rng.integers(-1, 2))
        WRITERS[form](path := tmp_path / str(seed), X, y)
        try:
            table = read_table(path)
        except InputError:
            refused += 1
        else:
            np.testing.assert_array_equal(table.frame.to_numpy(), np.c_[X, y], f"seed {seed}")
    assert refused <= 2


def test_spss_labels_and_missing_codes(tmp_path):
    frame = pl.DataFrame({"age": [30.0, 99.0, 41.0], "sex": [1.0, 2.0, 9.0]})
    labels = {"sex": {1: "男", 2: "女", 9: "refused"}, "age": {99: "unknown"}}
    gaps = {"age": [99], "sex": [9]}
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(frame, str(path), variable_value_labels=labels, missing_ranges=gaps)
    read = read_table(path).frame
    assert read.rows() == [(30, "男"), (None, "女"), (41, None)]
    assert read["sex"].dtype == pl.Categorical


def test_stata_labels(tmp_path):
    frame, path = pl.DataFrame({"sex": [1, 2, None]}), tmp_path / "a.dta"
    pyreadstat.write_dta(frame, str(path), variable_value_labels={"sex": {1: "m", 2: "f"}})
    assert read_table(path).frame["sex"].to_list() == ["m", "f", None]


def test_arff_categories_and_gaps(tmp_path):
    head = "@RELATION r\n@ATTRIBUTE 身高 REAL\n@ATTRIBUTE line {1,2}\n@ATTRIBUTE c {男,女}\n"
    (path := tmp_path / "a.arff").write_text(head + "@DATA\n1.5,1,男\n?,?,女\n", encoding="utf-8")
    frame = read_table(path).frame
    assert (frame.columns[0], frame.rows()) == ("身高", [(1.5, "1", "男"), (None, None, "女")])
    assert frame["line"].dtype == pl.Categorical


def test_arff_quotes_and_long_rows(tmp_path):
    head = "@relation r\n@attribute h real\n@attribute c {x,'y z'}\n@data\n% first\n1,x\n"
    (path := tmp_path / "a.arff").write_text(head + "2,'y z'\n")
    assert read_table(path).frame.rows() == [(1, "x"), (2, "y z")]
    path.write_text(head + "2,x,3\n")
    assert run("fit", path).refused("more cells", "2,x,3")


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(("save", "name"), [(np.save, "a.npy"), (np.savez, "a.npz")])
def test_nothing_is_unpickled(save, name, tmp_path):
    save(tmp_path / name, np.array([Marker(tmp_path / "ran")]))
    assert run("fit", tmp_path / name).refused("cannot be read")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("form", "module"),
    [("spss", "pyreadstat"), ("mat 7.3", "pymatreader"), ("libsvm", "sklearn.datasets")],
)
def test_a_missing_library_names_its_extra(form, module, tmp_path, monkeypatch):
    WRITERS[form](path := tmp_path / "a", np.ones((4, 2)), np.arange(4))
    monkeypatch.setitem(sys.modules, module, None)
    assert run("fit", path).refused('".[formats]"')
