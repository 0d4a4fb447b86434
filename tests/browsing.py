"""Start the page's server, and a browser that talks to nothing else."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
TIMEOUT = 90_000
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def served(folder, *files):
    """The address of a running `minrisk explore`, which must print no traceback."""
    command = [sys.executable, "-m", "minrisk", "explore", "--port=0", "--no-browser", "--lang=en"]
    with subprocess.Popen(
        [*command, *files], cwd=folder, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(m[0] for line in server.stderr if (m := re.search(r"http\S+/", line)))
        finally:
            server.terminate()
        printed = server.stderr.read()
        assert "Traceback" not in printed, printed


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def opened(chromium, address):
    """A page that is connected to its server."""
    page = chromium.new_page(viewport={"width": 1024, "height": 768})
    page.set_default_timeout(TIMEOUT)
    page.goto(address)
    page.wait_for_function("window.did_handshake")
    return page
