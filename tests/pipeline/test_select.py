import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathmark.files.reading import read_rows
from mathmark.files.rows import SourceFile
from mathmark.files.sifting import sift
from mathmark.home import Home
from support.warehouse import add_run, marked

NUMBERS = range(5)


def imported(workspace, bank):
    """Problem n is solved in n samples of four."""
    replies = [
        {"question": f"Double {n}.", "response": rf"\boxed{{{2 * n + (sample >= n)}}}"}
        for n in NUMBERS
        for sample in range(4)
    ]
    workspace.cli("import", workspace.write("replies.jsonl", replies), "--dataset", bank, "--model", "policy")


def test_problems_in_the_range_are_written_as_their_own_rows(workspace):
    rows = [{"question": f"Double {n}.", "answer": 2 * n, "extra_info": {"index": n, "ids": [n]}} for n in NUMBERS]
    pq.write_table(pa.Table.from_pylist(rows), "bank.parquet")
    imported(workspace, "bank.parquet")
    assert (
        "3 of the run's 5"
        in workspace.cli("select", "--min-rate", 0.25, "--max-rate", 0.75, "--out", "o.parquet").output
    )
    assert pq.read_table("o.parquet").equals(pq.read_table("bank.parquet").slice(1, 3))
    for arguments, message in [
        ("--out bank.parquet", "the run was made from"),
        ("--out o.csv", "end the name of o.csv in .parquet"),
        ("--min-rate 10 --out o.parquet", "shares from 0 to 1"),
        ("--min-rate 0.1 --max-rate 0.2 --out o.parquet", "None of the 5"),
        ("--model other --out o.parquet", "--model among"),
        ("--shortest --out o.parquet", "need --traces"),
        ("--traces --out o.parquet", "in .jsonl"),
    ]:
        assert message in workspace.cli("select", *arguments.split(), code=2).output
    assert pq.read_table("o.parquet").num_rows == 3 and pq.read_table("bank.parquet").num_rows == 5


def test_a_part_is_not_written_without_its_stem(workspace):
    bank = "id,stem,question,answer\n1a,Let x be 2.,Double 2.,4\n1b,,Double 4.,8\n2,,Double 3.,6\n"
    workspace.evaluate(dataset=workspace.write("bank.csv", bank))
    assert "lose their stems" in workspace.cli("select", "--max-rate", 0, "--out", "o.csv", code=2).output
    assert not (workspace.folder / "o.csv").exists()
    workspace.cli("select", "--min-rate", 1, "--out", "o.csv")
    assert (workspace.folder / "o.csv").read_text() == bank.replace("1b,,Double 4.,8\n", "")


@pytest.mark.parametrize(
    ("name", "encoding", "head", "rows"),
    [
        (
            "a.jsonl",
            "utf-8",
            "\ufeff\n",
            ['{"question":  "é", "n": 1.50}\r\n', '{"question": "b"}\n', '{"question": "c"}'],
        ),
        ("a.csv", "utf-8", "Sheet 1\n\nquestion;answer\r\n", ['"a\nb";1,5\r\n', "é;2\r\n", "c;3"]),
        ("a.csv", "cp1252", "question, answer\n", ['é, "1\n2"\n', "b, 2\n", "c, 3\n"]),
        ("a.tsv", "utf-16", "question\tanswer\n", ["é\t1\n", "b\t2\n", "c\t3\n"]),
    ],
)
def test_rows_are_numbered_as_the_reader_numbers_them(tmp_path, name, encoding, head, rows):
    path, out = tmp_path / name, tmp_path / f"out-{name}"
    path.write_bytes("".join([head, *rows]).encode(encoding))
    _, second, _ = read_rows(path, expected=["question", "answer"], encoding=encoding)
    sift(SourceFile(path, name, frozenset({"question", "answer"}), encoding), out, lambda n, _: n != second.number)
    assert out.read_bytes() == (head + rows[0] + rows[2]).encode(encoding)


def test_traces_are_the_right_replies_that_are_fit_to_learn_from(workspace):
    finding = {"step": 0, "claim": "1 = 2", "true_value": "1"}
    replies = marked("111110", "000000", "111111")
    changes = [
        {"response": "Short.", "reasoning": "A very long thought."},
        {"response": "A plain one."},
        {"response": "Bad.", "findings": [finding]},
        {"response": "?", "sure": False},
        {"response": "!", "finish_reason": "length"},
    ]
    for reply, change in zip(replies, changes, strict=False):
        reply |= change
    lacking = [{"problem": 3, "correct": True}, {"problem": 3, "sample": 1, "outcome": "call_failed"}]
    add_run(Home.at(), [*replies, *lacking, *marked("1", model="other")])

    def traces(*flags):
        said = workspace.cli("select", "--traces", "--model", "model", "--max-rate", 0.9, *flags, "--out", "t.jsonl")
        return [json.loads(line) for line in (workspace.folder / "t.jsonl").read_text().splitlines()], said.output

    rows, said = traces()
    assert rows[0]["messages"] == [
        {"role": "user", "content": "What is 0 + 1?"},
        {"role": "assistant", "content": "<think>\nA very long thought.\n</think>\n\nShort."},
    ]
    assert [(row["problem_id"], row["reference"]) for row in rows] == [("p0", "1")] * 3
    assert "1 cut off after the answer, 1 whose verdict is unsure" in said
    for flags, text in ((["--shortest"], "Bad."), (["--shortest", "--no-findings"], "A plain one.")):
        assert [row["messages"][1]["content"] for row in traces(*flags)[0]] == [text]
    assert "model, other" in workspace.cli("select", "--traces", "--out", "t.jsonl", code=2).output
