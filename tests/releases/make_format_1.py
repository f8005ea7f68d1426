"""Record format-1.tar.xz. Run it with commit 838fe20 installed, and name that checkout:

    python tests/releases/make_format_1.py CHECKOUT

A home keeps the paths of its files, so the work is done in a folder whose name says nothing about the machine.
"""

import csv
import json
import shutil
import sys
import tarfile
from pathlib import Path

HERE, CHECKOUT, FOLDER = Path(__file__).parent.resolve(), Path(sys.argv[1]).resolve(), Path("/tmp/format-1")
sys.path.insert(0, str(CHECKOUT / "tests"))

import pytest  # noqa: E402
from snapshots import contents  # noqa: E402

from mathmark.flows.session import keep_analytics_off  # noqa: E402
from support.loopback import Status  # noqa: E402
from support.workspace import Workspace, judgement  # noqa: E402

COMMANDS = {
    "two-providers": "run --model openai/gpt-6-luna --model gemini/gemini-4-hydrogen --dataset university_bank.csv "
    "--limit 6 --samples 2 --temperature 0.7 --price 1,4 --judge gemini/judge",
    "imported": "import replies.csv --model elsewhere",
    "unfinished": "run --model openai/gpt-6-luna --dataset university_bank.csv --strategy zero-shot",
}


def answer(request):
    if request.wants_json:
        return judgement(request, 4)
    if len(workspace.server.requests) in failing:
        return Status(400, message="This request was turned away.")
    known = next((row["answer"] for row in bank if row["question"] in request.prompt), "")
    slips = len(workspace.server.requests) % 3 == 0
    return "First, 7 + 8 = 16.\n\nSo \\boxed{16}." if slips else f"It follows that\n\n\\boxed{{{known}}}."


def anonymous(member):
    # Reports are megabytes of scripts, and are made again on request.
    keep = not member.name.endswith((".html", ".lock"))
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False) if keep else None


keep_analytics_off()
FOLDER.mkdir()
shutil.copy(CHECKOUT / "examples" / "university_bank.csv", FOLDER)
bank, failing = list(csv.DictReader((FOLDER / "university_bank.csv").read_text().splitlines())), []
with Workspace(FOLDER, pytest.MonkeyPatch()) as workspace:
    workspace.server.answer = answer
    with (FOLDER / "replies.csv").open("w", newline="") as file:
        replies = [[row["question"], row["answer"], f"It is \\boxed{{{row['answer']}}}."] for row in bank[:5]]
        csv.writer(file).writerows([["question", "answer", "response"], *replies, ["What is 2 + 2?", "4", "It is 5."]])
    for name, command in COMMANDS.items():
        sent = len(workspace.server.requests)
        failing = [sent + 4, sent + 9] if name == "unfinished" else []
        workspace.cli(*command.split(), "--name", name, code=int(bool(failing)))
    wrong = workspace.value("SELECT response_id FROM results WHERE model = 'elsewhere' AND NOT correct")
    workspace.cli("review", "set", wrong, "correct", "--reviewer", "first", "--run", "imported")
    record = {"commands": COMMANDS, "url": workspace.server.url, "contents": contents(workspace.home)}
    (FOLDER / "record.json").write_text(json.dumps(record))
with tarfile.open(HERE / "format-1.tar.xz", "w:xz") as archive:
    archive.add(FOLDER, ".", filter=anonymous)
shutil.rmtree(FOLDER)
