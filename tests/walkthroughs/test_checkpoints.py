import json
import os
import shlex
import sys

import pypdfium2

from mathmark.datasets import sources
from support.walkthrough import walkthrough
from support.workspace import REPOSITORY

# The stand-in server ignores the question, so a checkpoint that says only n is right on n problems in ten.
ANSWERS = [1, 2, 2, 3, 3, 3, 4, 4, 4, 4]
SAYS = {
    "seed-1/checkpoint-100": [1],
    "seed-2/checkpoint-100": [2],
    "seed-1/checkpoint-200": [3, 4],
    "seed-2/checkpoint-200": [4],
}


def test_from_checkpoints_to_a_paper(workspace, monkeypatch):
    def bank(name, answers):
        return workspace.write(
            f"{name}.jsonl", [{"question": f"{name} {n}?", "answer": a} for n, a in enumerate(answers)]
        )

    def downloaded(name, _address, _split, scratch):
        return sources._copy(bank(name, ANSWERS), scratch)

    monkeypatch.setattr(sources, "_download", downloaded)
    engine = shlex.join([sys.executable, "-S", str(REPOSITORY / "tests/support/engine.py")])
    os.chmod(workspace.write("bin/vllm", f'#!/bin/sh\nexec {engine} "$4" "$2"\n'), 0o700)  # noqa: PTH101
    monkeypatch.setenv("PATH", str(workspace.folder / "bin"), prepend=os.pathsep)
    for folder, says in SAYS.items():
        workspace.write(f"{folder}/weights.bin", json.dumps({"says_in_turn": says}))
    bank("train", [3, 7])
    with walkthrough(workspace, "checkpoints") as page:
        page.run("run")
        assert {name for (name,) in workspace.rows("SELECT name FROM runs")} == {
            f"suite-{folder.replace('/', '-')}" for folder in SAYS
        }
        page.run("table")
        assert page.run("compare").count("2 → 2") == 3
        page.run("export")
        page.run("run")
        page.run("select")
    paper = workspace.folder / "paper"
    table = (paper / "results.tex").read_text()
    assert table.count(r"15.0\%") == 3 and "grpo (step 200)" in table and r"\textbf" in table
    for name in ("average", "length-aime24"):
        drawn = pypdfium2.PdfDocument(paper / f"training-{name}.pdf")[0].get_textpage().get_text_range()
        assert all(label in "".join(drawn.split()) for label in ("Trainingstep", "200", "meanof2seeds"))
    assert (workspace.folder / "next-round.jsonl").read_text() == '{"question": "train 0?", "answer": 3}\n'
