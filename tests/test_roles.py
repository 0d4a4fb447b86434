"""Labels, features and refusals, from the command line."""

from pathlib import Path

import numpy as np
import pytest
from commands import run

X = np.random.default_rng(1).normal([170, 60], 8, (12, 2)).round(2)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def file(header, row, labels=("a", "b"), name="数据 [1].csv"):
    lines = [
        row.format(i=i + 1, h=h, w=w, c=labels[i % len(labels)], k=i % 2)
        for i, (h, w) in enumerate(X)
    ]
    Path(name).write_text("\n".join([header, *lines]), "utf-8")
    return name


@pytest.mark.parametrize(
    ("header", "row", "options", "said"),
    [
        ("c,h,w", "{c},{h},{w}", [], "label 'c': a 6, b 6"),
        ("", "{h} {w} {k}", [], "12 rows"),
        ("", "{k} {h} {w}", ["--label", 1], "label 'x1'"),
        ("编号,h,w,c", "{i}0,{h},{w},{c}", [], "'编号': serial"),
        (",h,w,c", "{i},{h},{w},{c}", [], "serial"),
        ("", "{i},{h},{w},{c}", [], "'x1': serial"),
        ("h,w,k,c", "{h},{w},{k},{c}", [], "'k': a copy of the label"),
        ("who,h,w,c", "p{i},{h},{w},{c}", [], "'who': names"),
        ("h,w,z,c", "{h},{w},{i}{h},{c}", ["--ignore", "z"], "'z', as asked"),
        ("h,w,z,c", "{h},{w},{i}{h},{c}", ["--features", "1-2"], "'h', 'w'"),
    ],
)
def test_columns(header, row, options, said):
    result = run("fit", file(header, row), *options, "--json")
    np.testing.assert_allclose(result.json["means"], [X[::2].mean(0), X[1::2].mean(0)])
    assert said in result.err


@pytest.mark.parametrize(
    ("labels", "options", "counts"),
    [
        (["1", "2", "1.0", "2", "1.0000e+00", "2"], [], [6, 6]),
        (["Male", "女", " male ", "\ufeff女", "MALE", "女\u200b"], [], [6, 6]),
        (["F", "M", "f"], ["--case", "fold"], [8, 4]),
        (["F", "M", "f"], ["--case", "keep"], [4, 4, 4]),
        (["a", "b", "?"], [], [4, 4]),
    ],
)
def test_spellings(labels, options, counts):
    path = file("h,w,c", "{h},{w},{c}", labels)
    assert run("fit", path, *options, "--json").json["counts"] == counts


def test_one_class_per_file():
    paths = [file("", "{h}\t{w}\t", name=name) for name in ("MALE.TXT", "FEMALE.TXT")]
    fitted = run("fit", *paths, "--json").json
    assert (fitted["classes"], fitted["counts"]) == (["FEMALE", "MALE"], [12, 12])


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "{h} {w}"), ("", "{i} {h} {w} {c}"), ("", "{c} {h} {w}"), ("W,note,H", "{w},n{i},{h}")],
)
def test_files_are_matched_to_a_model(header, row):
    run("fit", train := file("h,w,c", "{h},{w},{c}"), "-o", "m.json")
    results = [run("decide", "m.json", p).rows for p in (train, file(header, row, name="q.txt"))]
    assert [r["posterior_a"] for r in results[0]] == [r["posterior_a"] for r in results[1]]


def test_codes_are_named_and_mapped():
    run("fit", file("h,w,c", "{h},{w},{c}"), "-o", "m.json")
    test = file("", "{h}1 {w} {c}", "112", "test.txt")
    assert run("evaluate", "m.json", test).refused("1, 2", "--map")
    confusion = run("evaluate", "m.json", test, "--map", "1=b,2=a", "--json").json["confusion"]
    assert np.sum(confusion, axis=1).tolist() == [4, 8]


@pytest.mark.parametrize(
    ("header", "row", "labels", "words"),
    [
        ("h,c", "{h},{c}", "FMf", ["'F' (4 rows)", "'f' (4 rows)", "--case"]),
        ("h,c", "{h},{c}", "a", ["one class", "--label"]),
        ("h,w", "{h},{w}", "a", ["continuous", "--label"]),
        ("h,h,c", "{h},{w},{c}", "ab", ["'h' more than once", "Rename"]),
        ("h,w,c", "{h},{w},{c}", [*"ababa", "b,7"], ["line 7 has 4 cells", "Correct"]),
        ("h,w,c", "{h},{c},{k}", ["1", "2", "inf"], ["line 4", "infinite"]),
        ("h,w,class", "{h}cm,{w},{c}", "ab", ["line 2", "cm'"]),
        ("h,w,class", "({h}),{w},{c}", "ab", ["line 2", "not a number"]),
    ],
)
def test_bad_tables(header, row, labels, words):
    assert run("fit", file(header, row, labels), "-o", "m.json").refused(*words)
    assert len(list(Path().iterdir())) == 1


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (b"", "empty"),
        (b" \r\n\r\n", "empty"),
        (b"h,c\n", "no rows"),
        (bytes(range(256)) * 4, "binary"),
        (b"PK\x03\x04broken", "damaged"),
        (b"PAR1\x15broken", "damaged"),
        (b"MATLAB 5.0 MAT-file", "damaged"),
        (b"MATLAB 7.3 MAT-file", "damaged"),
        ((b"1," * 100_001 + b"1\n") * 2, "limit is 100,000"),
        (b"".join(b"1.5,c%d\n" % (i // 2) for i in range(20_004)), "at most 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(content, word):
    Path("f.csv").write_bytes(content)
    assert run("fit", "f.csv").refused("f.csv", word)


def test_a_folder_or_nothing():
    Path("data").mkdir()
    assert run("fit", "data").refused("folder")
    assert run("fit", "absent.csv").refused("absent.csv")


def test_a_few_rising_points_without_a_header_are_a_feature():
    Path("points.m").write_text("w1 = [1 2; 2 1; 3 5];\nw2 = [6 6; 7 5; 8 9];\n")
    means = run("fit", "points.m", "--json").json["means"]
    np.testing.assert_allclose(means, [[2, 8 / 3], [7, 20 / 3]])


def test_an_error_rate_that_is_not_the_share_of_wrong_rows_says_why():
    path, weighted = file("h,w,c", "{h},{w},{c}"), "weight the classes by their priors"
    assert weighted in run("evaluate", path, "--priors", "a=0.9,b=0.1").out
    assert weighted not in run("evaluate", path).out
