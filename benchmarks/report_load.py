"""Time writing a report, and opening it in headless Chromium, on synthetic runs of growing size.

    python benchmarks/report_load.py [--replies N]... [--models N] [--samples N] [--texts FILE.jsonl]

`--texts` takes real `question` and `response` texts from a file, in turn; otherwise they are made up.
Writing is timed in a new process, imports included, beside a query that only counts the runs.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from mathmark.home import Home
from mathmark.warehouse.catalog import current_catalog

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.warehouse import add_run, varied_replies

WRITE = """
import sys, pathlib, mathmark.home, mathmark.report.html as report
report.write_report(mathmark.home.Home.at(sys.argv[1]), [], pathlib.Path(sys.argv[1]) / "report.html")
"""
ONE_QUERY = """
import sys, mathmark.warehouse.queries as queries
queries.query("SELECT count(*) FROM runs", home=sys.argv[1])
"""
PEAK = """
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line)
print(peak.split()[1], file=open(sys.argv[2], "w"))
"""
OPENINGS = 3


def build(home, replies, models, samples, texts):
    skills = {f"model-{number}": 0.8 - 0.1 * number for number in range(models)}
    rows = varied_replies(skills, replies // (models * samples), samples)
    add_run(home, map(with_text, rows, itertools.cycle(texts)))
    current_catalog(home)


def with_text(reply, text):
    working = text.get("response") or "Each line of the working follows from $x^2 + 2x + 1 = (x + 1)^2$.\n\n" * 20
    question = text.get("question") or reply["question"]
    return reply | {
        "question": question,
        "response": f"{reply['response']}\n\n{working}",
        "step_scores": None,
    }


def cost(code, home):
    """CPU seconds and peak megabytes of a new Python process."""
    peak = home.root / "peak"
    arguments = [sys.executable, "-c", code + PEAK, str(home.root), str(peak)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, arguments, os.environ), 0)
    if status:
        raise SystemExit("The measured process failed.")
    return usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024


def opening(path):
    """Median seconds until the page has loaded, until all of it is drawn, and of its main thread's CPU."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(OPENINGS):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto(path.as_uri())
            ready = page.wait_for_selector("html[data-ready]").get_attribute("data-ready")
            loaded = page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd")
            metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
            times.append((loaded / 1000, float(ready) / 1000, metrics["ThreadTime"]))
            page.close()
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, action="append")
    parser.add_argument("--models", type=int, default=1)
    parser.add_argument("--samples", type=int, default=10)
    parser.add_argument("--texts", type=Path)
    options = parser.parse_args()
    texts = list(map(json.loads, options.texts.read_bytes().splitlines())) if options.texts else [{}]
    print("| replies | CPU s | x one query | peak MB | file MB | loaded, s | all drawn, s | page CPU s |")
    print("| ---: " * 8 + "|")
    for replies in options.replies or [5_000, 10_000, 20_000]:
        with tempfile.TemporaryDirectory() as folder:
            home = Home.at(folder)
            build(home, replies, options.models, options.samples, texts)
            (seconds, peak), (yardstick, _) = cost(WRITE, home), cost(ONE_QUERY, home)
            page = home.root / "report.html"
            loaded, ready, busy = opening(page)
            print(
                f"| {replies:,} | {seconds:.1f} | {seconds / yardstick:.1f} | {peak:.0f} "
                f"| {page.stat().st_size / 1e6:.1f} | {loaded:.1f} | {ready:.1f} | {busy:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
