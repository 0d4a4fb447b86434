"""How long the web page takes from a changed field to the painted result, in Chromium."""

import statistics
import tempfile
import time

import polars as pl

from benchmarks.timing import Report, classes
from tests.browsing import CHROMIUM, browser, opened, served

CHANGE = """(input, value) => new Promise(done => {
    const start = performance.now();
    const stop = () => done(performance.now() - start);
    const painted = () => requestAnimationFrame(() => setTimeout(stop));
    const watcher = new MutationObserver(() => { watcher.disconnect(); painted(); });
    watcher.observe(document.querySelector('[data-frame]'), {attributeFilter: ['data-frame']});
    input.value = value;
    input.dispatchEvent(new Event('input'));
    input.dispatchEvent(new Event('change'));
})"""


def measure(report: Report, title: str, page: object, loading: str = "") -> None:
    cells = [loading]
    for card in ("priors", "loss"):
        field, times = page.locator(f"[data-name={card}] input").nth(1), []
        for i in range(21):
            page.wait_for_timeout(150)
            times.append(field.evaluate(CHANGE, f"{0.21 + i / 50:.2f}"))
        cells.append(f"{statistics.median(times[1:]):.0f} ms (worst {max(times[1:]):.0f})")
    report.row(title, *cells)


def run() -> None:
    if not CHROMIUM:
        print("\nThe page's benchmark needs Chromium.")
        return
    report = Report("Page", "First results", "Changing a prior", "Changing a loss")
    with tempfile.TemporaryDirectory() as folder, served(folder) as address, browser() as chromium:
        measure(report, "The lab", opened(chromium, address))
        for d, K in ((2, 2), (8, 4)):
            X, y = classes((100_000, d, K))
            content = pl.DataFrame(X).with_columns(label=y).write_csv().encode()
            file = {"name": f"{d}.csv", "mimeType": "text/csv", "buffer": content}
            page = opened(chromium, address)
            start = time.perf_counter()
            page.locator("input[type=file]").set_input_files(file)
            page.get_by_text(f"{d}.csv: 100,000 rows").wait_for()
            loading = f"{time.perf_counter() - start:.1f} s"
            # A change costs the same under any model, so the slow one is not waited for.
            page.get_by_role("combobox", name="Density").click()
            page.get_by_role("option", name="qda").click()
            page.locator("[data-name=fitting]", has_text="(qda)").wait_for(state="attached")
            page.locator("[data-name=fitting]").wait_for(state="hidden")
            measure(report, f"100,000 x {d} x {K}", page, loading)
