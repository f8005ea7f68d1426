"""Time the viewer's answers on a synthetic run, beside one count of the view `results`.

    python benchmarks/viewer_load.py [--replies N] [--home FOLDER] [--opening-only]

DuckDB makes the run: four models, hashed ids, shards of 10,000 replies of about 600 characters. A `--home` that already
has a run is used as it is. The viewer is a new process, and each request is the first of its kind.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import duckdb
import psutil
from playwright.sync_api import sync_playwright

from mathmark.home import Home
from mathmark.warehouse.layout import run_files, table_files
from mathmark.warehouse.queries import query
from mathmark.warehouse.runs import find_run
from mathmark.warehouse.store import RunStore

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.warehouse import SUBJECTS, add_run, varied_replies

MODELS, SHARD = 4, 10_000
RESPONSE_ID = "'r' || left(md5(n::TEXT), 15) AS response_id"
PROBLEM_ID = "'p' || left(md5('p' || {}), 15)"
WORKING = "repeat('Line ' || md5(n::TEXT) || ' follows from $x^2 + 2x + 1 = (x + 1)^2$.' || chr(10) || chr(10), 8)"
BROWSER_SETTLES_MS = 2000
WATCH_FOR_REPLIES = """
new MutationObserver((_, observer) => {
  if (!document.querySelector(".card .reply")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => console.log(performance.now() / 1000)));
}).observe(document, { childList: true, subtree: true });
"""
# What differs from row to row, where `n` numbers the rows.
VARIED = {
    "problems": f"""{PROBLEM_ID.format("n")} AS problem_id, {PROBLEM_ID.format("n")} AS stem_id, n + 1 AS source_row,
        {list(SUBJECTS)}[1 + n % 4] AS subject, 1 + n % 5 AS level, question || ' ' || md5(n::TEXT) AS question""",
    "responses": f"""{RESPONSE_ID}, {PROBLEM_ID.format(f"(n // {MODELS})")} AS problem_id,
        'model-' || n % {MODELS} AS model, {WORKING} || response AS response""",
    "verdicts": f"""{RESPONSE_ID}, n::TEXT AS extracted, 'The answer ' || n || ' was compared.' AS reason,
        CASE WHEN n % 50021 = 0 THEN 'undecided' WHEN hash(n) % 4 = 0 THEN 'wrong' ELSE 'correct' END AS outcome""",
    "step_checks": RESPONSE_ID,
}


def build(home, replies):
    run = add_run(home, varied_replies({"model": 2}, 1, 1))
    for table, varied in VARIED.items():
        [template] = run_files(home, table, run.run_id)
        rows = replies // MODELS if table == "problems" else replies
        for start in range(0, rows, SHARD):
            duckdb.execute(
                f"""COPY (
                    SELECT template.* REPLACE ({varied})
                    FROM read_parquet($1, hive_partitioning = false) AS template, range($2, $3) AS numbers(n)
                ) TO $4 (COMPRESSION zstd, ROW_GROUP_SIZE 4096)""",
                [str(template), start, min(rows, start + SHARD), str(template.with_stem(f"shard-{start:09}"))],
            )
        template.unlink()
    RunStore(home, run.run_id).publish("metrics", "leaderboard", query("FROM leaderboard", home=home))


def timed(name, process, action):
    before, began = sum(process.cpu_times()[:2]), time.perf_counter()
    found = action()
    wall, cpu = time.perf_counter() - began, sum(process.cpu_times()[:2]) - before
    print(f"| {name} | {wall:.2f} | {cpu:.2f} |", flush=True)
    return found


def measure_requests(address, server):
    def ask(title, name, body=None, **parameters):
        parts = urlsplit(address)
        url = f"http://{parts.netloc}/api/{name}?{parts.query}&{urlencode(parameters, doseq=True)}"
        request = urllib.request.Request(url, body and json.dumps(body).encode(), {"content-type": "application/json"})
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return timed(title, server, lambda: json.load(opener.open(request)))

    def wanted(problem):
        return {"problem": f"{problem['dataset']}/{problem['id']}", "ref": [r["ref"] for r in problem["replies"]]}

    ask("a second page", "page", start=20)
    ask("the first page of one model's wrong replies", "page", model="model-1", outcome="not_right")
    total = ask("counting those", "count", model="model-1", outcome="not_right")["problems"]
    last = ask("their last page", "page", model="model-1", outcome="not_right", start=total - 1)["problems"][0]
    ask("a problem's replies in full", "whole", **wanted(last))
    ask("a link to a problem", "problem", **wanted(last))
    ask("a filter that one reply in 50,000 passes", "page", outcome="undecided")
    ask("a search of all the text", "page", word=["follows", "c4ca4238a0b9"])
    ask("the start of the review queue", "queue", early=1)
    ask("the whole review queue", "queue")
    ask("a reply to review", "review", **wanted(last))


def until_idle(server):
    while server.cpu_percent(interval=0.5) > 5:
        pass


def measure_opening(address, server):
    """The page's own clock runs from the start of navigation to the frame after its first replies are in place."""
    timed("finding the first page, while the browser starts", server, lambda: until_idle(server))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script(WATCH_FOR_REPLIES)
        page.wait_for_timeout(BROWSER_SETTLES_MS)
        before = sum(server.cpu_times()[:2])
        with page.expect_console_message(timeout=120_000) as shown:
            page.goto(address, wait_until="commit")
        cpu = sum(server.cpu_times()[:2]) - before
        print(
            f"| opening the run in Chromium, until its first replies show | {float(shown.value.text):.2f} | {cpu:.2f} |"
        )
        timed("joining the run for counts, once, after that", server, lambda: until_idle(server))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=1_000_000)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--opening-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home.at(options.home or folder)
        if not table_files(home, "runs"):
            build(home, options.replies)
        command = [sys.executable, "-c", "from mathmark.cli import main; main()", "view", find_run(home).run_id]
        print("| request | seconds | server's CPU s |\n| --- | ---: | ---: |")
        sql = "SELECT count(*) FROM results WHERE NOT correct"
        timed("yardstick: one count of `results`", psutil.Process(), lambda: query(sql, home=home))
        environment = os.environ | {"MATHMARK_HOME": str(home.root)}
        server = psutil.Popen([*command, "--port", "0", "--no-browser"], stdout=subprocess.PIPE, env=environment)
        try:
            address = timed("starting, until the address is printed", server, server.stdout.readline).decode().strip()
            measure_opening(address, server)
            if not options.opening_only:
                measure_requests(address, server)
            peak = next(line for line in Path(f"/proc/{server.pid}/status").read_text().splitlines() if "HWM" in line)
            print(f"\nThe server's peak memory: {int(peak.split()[1]) / 1024:.0f} MB")
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
