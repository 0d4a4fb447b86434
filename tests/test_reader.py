"""Text files in every form give the table that a clean file gives."""

import random

import pytest

from minrisk import InputError
from minrisk.io import read_table
from minrisk.io.tables import chunks, text
from minrisk.io.tables.reader import MemoryFile

ROWS = [(170.5, -6.25, "男"), (160.25, 5.5, "女"), (180.75, -7.5, "男"), (155.5, 4.75, "女")]
BODY = "".join(f"{a},{b},{c}\n" for a, b, c in ROWS)
CLEAN = "身高,体重,性别\n" + BODY
FORMS = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "trailing tabs": CLEAN.replace(",", "\t").replace("\n", "\t\t\n"),
    "spaces": CLEAN.replace(",", "   "),
    "mixed": CLEAN.replace(",", "\t", 5).replace(",", " "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Class survey\n\n" + CLEAN,
    "padded title": "Class survey,,\n" + CLEAN,
    "comments": "# measured in May\n" + CLEAN + "# end\n",
    "savetxt": "# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "full width": CLEAN.replace(",", "，").replace("-", "−").replace("7", "７"),
    "blank column": CLEAN.replace(",", ",,"),
}


def read(data, **options):
    return read_table(
        MemoryFile("f.txt", data.encode() if isinstance(data, str) else data), **options
    )


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    table = read(FORMS[form])
    assert (table.columns, table.frame.rows()) == (["身高", "体重", "性别"], ROWS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("data", [CLEAN, BODY, BODY.replace(",", "，")])
def test_encodings(data, encoding):
    assert read(data.encode(encoding)).frame.rows() == ROWS


def test_utf_8_with_signs_but_no_letters():
    assert read("x = [1.5 2.5 ...\n −3.5，4.5\n 5];").frame["x"][2] == -3.5


def test_windows_1252():
    table = read("Größe;Klasse\n1,5;groß\n2,5;klein\n".encode("cp1252"))
    assert table.frame.to_dict(as_series=False) == {
        "Größe": [1.5, 2.5],
        "Klasse": ["groß", "klein"],
    }


@pytest.mark.parametrize(
    ("data", "values"),
    [
        ("h;c\n1.500,5;a\n2.250;b\n", [1500.5, 2250]),
        ("h;w;c\n1\u00a0500,5;1,5;a\n2\u00a0250;2,5;b\n", [1500.5, 2250]),
        ('h,c\n"1,500.5",a\n"2,250,000",b\n', [1500.5, 2250000]),
        ("h,c\n?,a\nNA,b\nNaN,a\n,b\n2.5,a\n", [None, None, None, None, 2.5]),
        ("c,h\n#b,2.5\na,3\n#b,4\n", [2.5, 3, 4]),
        ("h,c,\n1.5,a,\n2.5,b,check\n3,a,\n4,b,\n", [1.5, 2.5, 3, 4]),
    ],
)
def test_numbers(data, values):
    assert read(data).frame["h"].to_list() == values


def test_header_is_detected_or_given():
    assert read(BODY).columns == ["x1", "x2", "x3"]
    assert read("2019,2020,kind\n.1,.2,a\n.2,.3,b\n.1,.1,a\n.1,.1,b\n").columns[0] == "2019"
    assert read("1,2\n3,4\n", header=True).frame.rows() == [(3, 4)]
    assert read("a,b\nc,d\n", header=False).frame.rows() == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("h,c\n1.5,a\n\n6o.5,b\n2,a\n", r"line 4, column 'h' holds '6o\.5'"),
        ("h,c\nabout 2,a\n1.5,b\n2,a\n", "line 2.*'about 2'"),
        ("6o.5,a\n1.5,b\n2,a\n", r"line 1.*'6o\.5'"),
        ("h,w,c\n#DIV/0!,1,a\n1.5,2,b\n2,3,a\n", "line 2.*#DIV/0!"),
        ("h\tc\n1,500\ta\n2,250\tb\n", "decimals or thousands"),
        ("1 2 a\n 3 b\n4 5 a\n6 7 b\n", "line 2 has 2 cells"),
        ("h,,c\n" + "1,,a\n" * 300 + "1,2,a\n", "line 302"),
        ("x = [1 2 ...\n3 4o];", "line 2 holds '4o'"),
        ("x = [1, 2, ..., 9];", r"'\.\.\.'"),
        ("x = [1 2; 3];", "rows of 1 and 2"),
        ("x = [1 2 3", "no closing"),
    ],
)
def test_faults_are_quoted(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def outcome(data):
    try:
        table = read(data.encode("utf-8-sig"))
    except InputError as error:
        return str(error)
    return table.columns, table.frame.rows(), table.lines.to_list()


def untidy_file(seed):
    pick = random.Random(seed).choice
    mark, end = pick(",;\t "), pick(["\n", "\r\n"])
    order = pick([(0, 1, 2), (2, 0, 1)])
    odd = pick(["", "?", "NA", " 2", "6o.5", '"3.5"', "−1", "1e3", "nan"])
    word = pick(["a", "", "NA", " b", '"p, q"', "男", '5"'] + ['"p\nq"'] * (mark != " "))
    extra = pick(
        ["", "# note", mark * 2, "1", f"1{mark}2", mark.join("1234"), mark.join("123") + mark]
    )
    rows = [("u", "v", "kind")] + [(f"{i}.5", f"-{i}", "ab"[i % 2]) for i in range(40)]
    rows += [
        (pick([odd, "1.5"]), pick([odd, "2"]), pick([word, "a"])) for _ in range(pick([0, 30]))
    ]
    lines = [mark.join(row[j] for j in order) for row in rows]
    if odd != "6o.5" and mark != " ":  # With two faults, either could be reported first.
        lines.insert(pick(range(30, len(lines) + 1)), extra)
    return end.join(lines) + pick([end, ""])


@pytest.mark.parametrize("seed", range(100))
def test_fast_path_and_chunks_change_nothing(seed, monkeypatch):
    data = untidy_file(seed)
    with monkeypatch.context() as patch:
        patch.setattr(text._Form, "_clean", lambda *_: None)
        expected = outcome(data)
    assert outcome(data) == expected
    if isinstance(expected, tuple):
        monkeypatch.setattr(chunks, "CHUNK_BYTES", 100 + seed)
        assert outcome(data) == expected


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_encoded_chunks(encoding, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**18 + 1)
    rows = [(i + 0.5, "上\n海" if i % 3 else "北京") for i in range(40_000)]
    data = "x,城市\r\n" + "".join(f'{x},"{city}"\r\n' for x, city in rows)
    assert read(data.encode(encoding)).frame.rows() == rows
