"""Record format-2.tar.xz and manual.json. Run it with commit f1914f0 installed, and name that checkout:

    python tests/releases/make_format_2.py CHECKOUT

A home keeps the paths of its files, so the work is done in a folder whose name says nothing about the machine.
"""

import csv
import json
import re
import shutil
import sqlite3
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

HERE, CHECKOUT, FOLDER = Path(__file__).parent.resolve(), Path(sys.argv[1]).resolve(), Path("/tmp/format-2")
sys.path.insert(0, str(CHECKOUT / "tests"))

import pytest  # noqa: E402
from snapshots import contents  # noqa: E402

from mathmark.flows.session import keep_analytics_off  # noqa: E402
from support.loopback import Hang, Status  # noqa: E402
from support.workspace import Workspace, judgement, wait_until  # noqa: E402

BANK = "--dataset examples/university_bank.csv"
COMMANDS = {
    "two-providers": f"run --model openai/gpt-6-luna --model gemini/gemini-4-hydrogen {BANK} --limit 6 "
    "--samples 2 --temperature 0.7 --price 1,4 --judge gemini/judge",
    "imported": "import replies.csv --model elsewhere",
    "limited": f"run --model openai/gpt-6-luna {BANK} --strategy zero-shot --limit 8",
    "budgeted": "run --model openai/gpt-6-luna --dataset doubles.jsonl --max-tokens 50 --price 1000,1000 --budget 0.3",
    "killed": "run --model vllm/policy --base-url {url} --dataset doubles.jsonl --concurrency 1",
}


def answer(request):
    if request.wants_json:
        return judgement(request, 4)
    if fault := faults.get(len(workspace.server.requests)):
        return fault
    known = next((row["answer"] for row in bank if row["question"] in request.prompt), "2")
    slips = len(workspace.server.requests) % 3 == 0
    return "First, 7 + 8 = 16.\n\nSo \\boxed{16}." if slips else f"It follows that\n\n\\boxed{{{known}}}."


def anonymous(member):
    # Reports are megabytes of scripts, and are made again on request.
    keep = not member.name.endswith((".html", ".lock"))
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False) if keep else None


def manual():
    """The examples of each language, and the views and columns that docs/warehouse.md names."""
    pages = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    found = {
        language: {
            f"{page.stem}-{number}": code
            for page in pages
            for number, code in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))
        }
        for language in ("sh", "python", "toml", "sql")
    }
    named = set(re.findall(r"`(\w+)`", (CHECKOUT / "docs" / "warehouse.md").read_text()))
    columns = workspace.rows("SELECT table_name, list(column_name) FROM duckdb_columns() GROUP BY 1 ORDER BY 1")
    return found | {"columns": {view: " ".join(sorted(named & set(had))) for view, had in columns if view in named}}


keep_analytics_off()
shutil.copytree(CHECKOUT / "examples", FOLDER / "examples")
bank, faults = list(csv.DictReader((FOLDER / "examples/university_bank.csv").read_text().splitlines())), {}
with Workspace(FOLDER, pytest.MonkeyPatch()) as workspace:
    server, asked = workspace.server, {}
    server.answer = answer
    workspace.bank(12)
    with (FOLDER / "replies.csv").open("w", newline="") as file:
        replies = [[row["question"], row["answer"], f"It is \\boxed{{{row['answer']}}}."] for row in bank[:5]]
        csv.writer(file).writerows([["question", "answer", "response"], *replies, ["What is 2 + 2?", "4", "It is 5."]])
    commands = {name: command.format(url=server.openai_url) for name, command in COMMANDS.items()}
    for name, command in commands.items():
        sent = len(server.requests)
        if name == "limited":
            faults = dict.fromkeys([sent + 3, sent + 6], Status(400, message="This request was turned away."))
        if name == "killed":
            faults = {sent + 6: Hang()}
            process = workspace.spawn(*command.split(), "--name", name)
            wait_until(lambda sent=sent: len(server.requests) == sent + 6)
            time.sleep(0.5)
            process.kill()
            process.wait()
        else:
            workspace.cli(*command.split(), "--name", name, code=int(name in ("limited", "budgeted")))
        asked[name] = len(server.requests) - sent - sum(number > sent for number in faults)
    wrong = workspace.value("SELECT response_id FROM results WHERE model = 'elsewhere' AND NOT correct")
    workspace.cli("review", "set", wrong, "correct", "--reviewer", "first", "--run", "imported")
    workspace.cli("review", "reference", "waiting-a", "16", "--reviewer", "first", "--run", "two-providers")
    workspace.cli("tag", "imported", "paper")
    workspace.cli("pack", "two-providers", "imported", "--out", "runs.zip")
    with closing(sqlite3.connect(workspace.home / "cache.sqlite")) as cache:
        cache.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    record = {"commands": commands, "answered": asked, "url": server.url, "contents": contents(workspace.home)}
    (FOLDER / "record.json").write_text(json.dumps(record))
    (HERE / "manual.json").write_text(json.dumps(manual(), indent=1, ensure_ascii=False) + "\n")
with tarfile.open(HERE / "format-2.tar.xz", "w:xz") as archive:
    archive.add(FOLDER, ".", filter=anonymous)
shutil.rmtree(FOLDER)
