"""`--reader`, against a loopback model."""

import json

import pytest

from mathmark.judging.model_roles import roles_inquiry
from mathmark.models.spec import ModelSpec
from mathmark.papers.blocks import Block, BlockRole, Document
from mathmark.papers.corrections import reconciled
from support.workspace import MODEL, doubler, material_of

READER = ("--reader", "openai/reader", "--price", "1,1")
# The rules take the last paragraph for a part of the answer above it.
PAPER = "1. Double 3.\n\n**Answer:** 6\n\n2. Double 5.\n\n**Answer:** 10\n\nNext, Double 7.\n\n**Answer:** 14\n"


def reading(request):
    if not request.wants_json:
        return doubler(request)
    blocks = material_of(request)["blocks"]
    roles = [{"block": each["block"], "role": "question" if "Double" in each["text"] else "answer"} for each in blocks]
    return json.dumps({"roles": [each | {"text": "Treble 9."} for each in roles]})


def readings_asked(workspace):
    return sum(request.wants_json for request in workspace.server.requests)


def test_a_reading_is_paid_for_once_and_differences_stop_a_run(workspace, caplog):
    caplog.set_level("INFO", "mathmark")
    paper, workspace.server.answer = workspace.write("paper.md", PAPER), reading
    run = ("run", "--model", MODEL, "--dataset", paper, *READER)
    assert [row["role"] for row in workspace.json(*run, "--dry-run")] == ["reader", "solver"]
    assert "budget" in workspace.cli("problems", paper, *READER, "--budget", 0, code=1).output
    assert not workspace.server.requests

    assert "--accept-reading" in workspace.cli(*run, code=2).output and "reader was paid $0.00" in caplog.text
    read = workspace.json("problems", paper, *READER, "--out", "reading.md")
    assert [each["question"] for each in read["problems"]] == ["Double 3.", "Double 5.", "Next, Double 7."]
    assert any("openai/reader reads it as question" in each["reason"] for each in read["doubts"])
    assert workspace.json("problems", "reading.md", *READER)["doubts"] == []
    assert len(workspace.server.requests) == caplog.text.count("was paid") == 1

    assert "budget" in workspace.cli(*run, "--accept-reading", "--new-replies", "--budget", 0, code=1).output
    workspace.cli("resume", "--budget", 5)
    problems = workspace.rows("SELECT problem_id FROM problems ORDER BY source_row")
    assert problems == [(each["problem_id"],) for each in read["problems"]]
    assert workspace.value("SELECT spent_usd FROM costs WHERE role = 'reader'") > 0
    assert "openai/reader" in json.loads(workspace.value("SELECT protocol FROM runs"))["reader"]
    next(workspace.home.glob("warehouse/problems/run_id=2*/*.parquet")).write_bytes(b"damaged")
    workspace.cli("doctor", "--repair")
    assert workspace.rows("SELECT problem_id FROM problems ORDER BY source_row") == problems
    assert readings_asked(workspace) == 2


def test_an_unusable_reading_is_asked_for_again_and_then_an_error(workspace):
    workspace.server.answer = lambda request: '{"roles": [{"block": 1, "role": "question", "of": 0}]}'
    result = workspace.cli("problems", workspace.write("paper.md", PAPER), *READER, code=2)
    assert "exactly once" in result.output and readings_asked(workspace) == 3


@pytest.mark.parametrize(
    ("roles", "fault"),
    [
        ([("cover", 0), ("cover", 0)], "no block opens"),
        ([("part", 0), ("question", 0)], "block 1 must belong"),
        ([("question", 0), ("solution", 2)], "block 2 must belong"),
        ([("question", 0), ("solution", -1)], "block 2 must belong"),
        ([("question", 0), ("choice", 0)], "not one of the roles"),
    ],
)
def test_roles_that_make_no_paper_are_refused(roles, fault):
    inquiry = roles_inquiry(ModelSpec(name=MODEL), Document([Block("Text", 1, 1)] * 2))
    entries = [{"block": number, "role": role, "of": of} for number, (role, of) in enumerate(roles, 1)]
    with pytest.raises(ValueError, match=fault):
        inquiry.read(json.dumps({"roles": entries}))


def test_agreement_settles_a_guess_and_one_difference_is_one_doubt():
    ours = [
        BlockRole("question", doubt="?"),
        BlockRole("unknown"),
        BlockRole("text"),
        BlockRole("option"),
        BlockRole("solution", of=0),
    ]
    theirs = [
        BlockRole("question"),
        BlockRole("cover"),
        BlockRole("question"),
        BlockRole("text"),
        BlockRole("solution"),
    ]
    roles = reconciled(Document([Block("Some text", 1, 1)] * 5), ours, theirs, "it")
    assert [(each.kind, bool(each.doubt)) for each in roles] == [
        ("question", False), ("cover", False), ("question", True), ("option", False), ("solution", True),
    ]  # fmt: skip


def test_an_import_stops_at_a_papers_doubts_until_they_are_accepted(workspace):
    paper = workspace.write("paper.md", "1. Double 3.\n\n**Answer:** 6\n\n3. Double 5.\n\n**Answer:** 10\n")
    replies = workspace.write("replies.csv", "question,response\nDouble 5.,\\boxed{11}\nDouble 3.,\\boxed{6}\n")
    command = ("import", replies, "--dataset", paper, "--model", "elsewhere")
    assert "--accept-reading" in workspace.cli(*command, code=2).output
    workspace.cli(*command, "--accept-reading")
    assert {*workspace.rows("SELECT source_id FROM problems")} == {("1",), ("3",)}
