"""Run the command line inside the test process."""

import csv
import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from minrisk.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def refused(self, *words):
        return self.status == 2 and not self.out and all(word in self.err for word in words)


def run(*args, locale="en_US.UTF-8"):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status = 0
    with redirect_stdout(out), redirect_stderr(err), mock.patch.dict(os.environ, LC_ALL=locale):
        try:
            main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code or 0
    texts = (stream.buffer.getvalue().decode().replace(os.linesep, "\n") for stream in (out, err))
    return Result(status, *texts)
