"""Run exported rules as their users would.

Each runner takes `jobs`, a mapping of file to (model, rows), and gives for each file the decisions
as text and the posteriors. A row with no answer has None and NaN.
"""

import csv
import ctypes
import os
import runpy
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest


def program(name):
    if not (shutil.which(name) or os.environ.get("CI")):
        pytest.skip(f"{name} is not installed")
    return name


def call(*words, folder):
    done = subprocess.run(list(map(str, words)), cwd=folder, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")


def unanswered(model):
    return None, [np.nan] * len(model.classes)


def python(jobs):
    for path, (model, rows) in jobs.items():
        rule, answers = runpy.run_path(str(path)), []
        for row in rows:
            try:
                answers.append((str(rule["decide"]([row])[0]), rule["posterior"]([row])[0]))
            except ValueError:
                answers.append(unanswered(model))
        yield answers


def c(jobs):
    folder = next(iter(jobs)).parent
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
    call(program("gcc"), *strict, "-shared", "-fPIC", *jobs, "-o", "all.so", "-lm", folder=folder)
    library = ctypes.CDLL(str(folder / "all.so"))
    for path, (model, rows) in jobs.items():
        count, answers = len(model.policy().actions), []
        actions = (ctypes.c_char_p * count).in_dll(library, f"{path.stem}_actions")
        for row in rows:
            x = list(row)
            for j in model.schema.categories:
                code = library[f"{path.stem}_category"]
                code.restype = ctypes.c_double
                x[j] = code(j, None if x[j] is None else str(x[j]).encode())
            x, posterior = np.array(x, dtype=float), np.empty(len(model.classes))
            action = library[f"{path.stem}_decide"](x.ctypes, posterior.ctypes)
            answers.append((actions[action].decode() if action >= 0 else None, posterior))
        yield answers


def octave(jobs):
    def cell(value):
        if isinstance(value, str):
            return f"char({list(value.encode())})"
        return "NaN" if value is None else repr(value).lower()

    folder = next(iter(jobs)).parent
    script = ["1;", "function say(f, d, p, names), for i = 1:numel(d)"]
    script += ["fprintf(f, '%s', sprintf('%02x', double(names{d(i)})));"]
    script += ["fprintf(f, ' %.17g', p(i, :)); fprintf(f, '\\n'); end, end"]
    for path, (_, rows) in jobs.items():
        table = ";".join(",".join(map(cell, row)) for row in rows)
        # An error names its row. The rows before it are then run together, and the rest after.
        script.append(f"""X = {{{table}}}; f = fopen('{path.stem}.out', 'w');
            if ~any(cellfun(@ischar, X(:))), X = cellfun(@double, X); end
            while rows(X)
              try, [d, p, names] = {path.stem}(X); say(f, d, p, names); break
              catch fault
                bad = sscanf(fault.message, 'Row %d'); if isempty(bad), rethrow(fault); end
                [d, p, names] = {path.stem}(X(1:bad - 1, :)); say(f, d, p, names);
                fprintf(f, '-\\n'); X = X(bad + 1:end, :);
              end
            end
            fclose(f);""")
    (folder / "main.m").write_text("\n".join(script))
    call(program("octave-cli"), "--norc", "--no-history", "main.m", folder=folder)
    for path, (model, _) in jobs.items():
        lines = map(str.split, path.with_suffix(".out").read_text().splitlines())
        yield [
            (bytes.fromhex(name).decode(), list(map(float, rest))) if rest else unanswered(model)
            for name, *rest in lines
        ]


def database(connect, jobs):
    for path, (model, rows) in jobs.items():
        columns = ", ".join(
            '"{}" {}'.format(name.replace('"', '""'), "TEXT" if is_text(rows, j) else "DOUBLE")
            for j, name in enumerate(model.features)
        )
        with closing(connect(":memory:")) as base:
            base.execute(f"CREATE TABLE items ({columns})")
            marks = ", ".join([f"({', '.join('?' * len(model.features))})"] * len(rows))
            base.execute(f"INSERT INTO items VALUES {marks}", [v for row in rows for v in row])
            found = base.execute(path.read_bytes().decode()).fetchall()
        yield [(row[-1], row[-1 - len(model.classes) : -1]) for row in found]


def is_text(rows, j):
    return any(isinstance(row[j], str) for row in rows)


def sqlite(jobs):
    return database(sqlite3.connect, jobs)


def duckdb(jobs):
    import duckdb

    return database(duckdb.connect, jobs)


def calc(jobs):
    import openpyxl

    folder = next(iter(jobs)).parent
    for path, (_, rows) in jobs.items():
        book = openpyxl.load_workbook(path)
        sheet = book.worksheets[0]
        sheet.delete_rows(len(rows) + 2, sheet.max_row)
        for i, row in enumerate(rows, 2):
            for j, value in enumerate(row, 1):
                cell = sheet.cell(i, j, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(path)
    # UTF-8, and values in full rather than as they are shown.
    form = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    call(program("soffice"), profile, "--headless", "--convert-to", form, *jobs, folder=folder)
    for path, (model, _) in jobs.items():
        start, stop = len(model.features), len(model.features) + len(model.classes)
        with path.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
            yield [
                unanswered(model)
                if set(row[start : stop + 1]) in ({"#N/A"}, {""})
                else (row[stop], list(map(float, row[start:stop])))
                for row in list(csv.reader(file))[1:]
            ]
