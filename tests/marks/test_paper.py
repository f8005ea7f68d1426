"""A lecturer's way through the example paper, with a model and a judge that follow a script."""

import csv
import json

import pytest

from mathmark.home import Home
from mathmark.warehouse.layout import table_files
from support.loopback import Status
from support.workspace import REPOSITORY, judgement, material_of

PAPER = REPOSITORY / "examples" / "paper.csv"
STRONG, WEAK, JUDGE = "openai/strong", "openai/weak", "openai/judge"
# By a word of each question: the strong model's answer, the weak one's, and the marks that the judge gives each.
SCRIPT = {
    "When": ("2", "3", [1, 1, 1], [1, 1, 0]),
    "Hence": ("20", "15", [1, 1], [1, 1]),
    "Solve": ("3, 4", "3", [2, 1, 1], [2, 1, 0]),
    "dice": (r"\frac19", r"\frac19", [1, 1, 1], [1, 1, 1]),
    "Prove": ("", "", [2, 4, 1], [2, 0, 0]),
}


def sitting(request):
    asked = material_of(request)["question"] if request.wants_json else request.messages[-1]["content"]
    script = next(script for word, script in SCRIPT.items() if word in asked)
    if not request.wants_json:
        weak = request.model == "weak"
        return f"By {'rough' if weak else 'careful'} work." + f" So \\boxed{{{script[weak]}}}." * bool(script[weak])
    material = material_of(request)
    weak = "rough" in material["steps"][0]["text"]
    scheme = material.get("criteria") or [{"criterion": "own", "out_of": out_of} for out_of in (2, 1, 1)]
    criteria = [each | {"comment": "Seen.", "awarded": n} for each, n in zip(scheme, script[2 + weak], strict=True)]
    mark = 2 if weak and "dice" not in asked else 5
    return judgement(request, mark, criteria=criteria, rubric_marks=sum(script[2 + weak]))


@pytest.fixture
def exam(workspace):
    workspace.server.answer = sitting
    return workspace


def marks(exam, *run):
    papers = exam.json("marks", *run, "--pass-mark", "50")
    return [(row["marks_awarded"], row["marks_open"], row["marks_available"], row["result"]) for row in papers]


def rewritten(path, change):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | change(row) for row in rows)
    return rows


def test_a_paper_is_marked_judged_and_reviewed(exam):
    printed = exam.cli("run", "--model", STRONG, "--model", WEAK, "--dataset", PAPER).stdout
    assert printed.index("12/20, 8 open") < printed.index("3/20, 8 open") < printed.index("accuracy")
    assert marks(exam) == [(12, 8, 20, "pass"), (3, 8, 20, "open")]

    exam.cli("judge", "--judge", JUDGE)
    assert marks(exam) == [(19, 0, 20, "pass"), (12, 0, 20, "pass")]
    estimates = exam.json("run", "--model", STRONG, "--model", WEAK, "--dataset", PAPER, "--judge", JUDGE, "--dry-run")
    assert [(row["requests"], row["cached"]) for row in estimates if row["role"] == "judge"] == [(10, 10)]
    shown = [material_of(request) for request in exam.server.requests if request.wants_json]
    followed = {each["steps"][0]["text"][:8]: each["earlier_parts"] for each in shown if "earlier_parts" in each}
    assert followed["By rough"] == [
        {
            "question": "When is the ball highest?",
            "reference_answer": "2",
            "student_wrote": r"By rough work. So \boxed{3}.",
        }
    ]
    assert len(followed) == 2 and sum("earlier_parts" in each for each in shown) == 2
    lost = "SELECT criterion FROM criterion_marks WHERE marks_awarded = 0 ORDER BY 1"
    assert exam.rows(lost) == [("2 concludes",), ("4 adds and takes out a factor",), ("A1 the time",), ("own",)]

    sheet = exam.folder / "review.csv"
    exam.cli("review", "export", "--out", sheet)
    rows = rewritten(sheet, lambda row: {"verdict": row["verdict_so_far"]})
    [accepted] = [row for row in rows if row["doubts"] == "a sample of accepted proofs"]
    assert (accepted["marks_so_far"], accepted["out_of"], accepted["scheme"][:8]) == ("7.0", "8.0", "2 writes")
    assert "1/2 2 concludes" in accepted["judge_criteria"] and len(rows) == 5
    assert "No paper's mark changed" in exam.cli("review", "import", sheet, "--reviewer", "first").stderr
    assert marks(exam) == [(19, 0, 20, "pass"), (12, 0, 20, "pass")]

    proof = next(row["response_id"] for row in rows if row["model"] == WEAK and row["source_id"] == "4")
    hence = next(row["response_id"] for row in rows if row["source_id"] == "1 b")
    exam.cli("review", "set", proof, "correct", "--marks", "5.5", "--reviewer", "first")
    assert "was 15.5/20, and is 14.5/20" in exam.cli("review", "set", hence, "--marks", 1, "--reviewer", "first").stderr
    said = "people changed 1 verdict (of 5 reviewed), the marks of 2 replies and 0 references"
    exam.cli("marks", "--out", "marks.csv")
    exam.cli("review", "export", "--all", "--out", "again.csv")
    exam.cli("export", "--name", "marks", "--format", "csv", "--out", "table.csv")
    [report] = exam.home.glob("runs/*/report.html")
    for path in [report, *(exam.folder / name for name in ("marks.csv", "again.csv", "table.csv"))]:
        assert said in path.read_text(), path
    summary = [json.loads(line) for line in report.with_name("summary.jsonl").read_text().splitlines()]
    assert [(row["marks_awarded"], row["verdicts_changed"]) for row in summary] == [(19, 1), (14.5, 1)]
    exam.cli("review", "undo", proof, "--reviewer", "first")
    assert marks(exam)[1] == (11, 0, 20, "pass")


def test_a_corrected_reference_lasts_until_it_is_undone_and_asks_no_model(exam):
    paper = PAPER.read_text().replace("add up to 9.,\\frac{1}{9}", "add up to 9.,\\frac{1}{6}")
    paper += "5,,,Round pi.,3,5,,roughly\n"
    paper = exam.write("paper.csv", paper.replace("rubric\n", "rubric,tolerance\n"))
    result = exam.cli("run", "--model", STRONG, "--dataset", paper, "--judge", JUDGE, "--limit", 4, "--no-shuffle")
    assert "8 are for problems that were not selected" in result.stderr and "5 are on rows" in result.stderr
    asked = len(exam.server.requests)
    state = (
        "SELECT reference, outcome, marks_from FROM results JOIN reply_marks USING (response_id) WHERE source_id = '3'"
    )
    assert exam.rows(state) == [(r"\frac{1}{6}", "wrong", "judge")]

    assert "no problem" in exam.cli("review", "reference", "9z", "1/9", code=2).stderr
    assert "0 before, 1 now" in exam.cli("review", "reference", "3", "1/9", "--reviewer", "first").stderr
    assert exam.rows(state) == [("1/9", "correct", "answer")] and len(exam.server.requests) == asked
    assert marks(exam) == [(12, 13, 25, "open")]

    # Repairing does all that a resume does, with the judge's call for the new reference made first.
    exam.cli("judge")
    assert [material_of(request)["reference_answer"] for request in exam.server.requests[asked:]] == ["1/9"]
    for path in [*table_files(Home(exam.home), "verdicts"), *table_files(Home(exam.home), "problems")]:
        path.write_bytes(b"damaged")
    exam.cli("doctor", "--repair")
    assert exam.rows(state) == [("1/9", "correct", "judge")]
    protocol = json.loads(exam.value("SELECT protocol FROM runs"))
    assert list(protocol["corrected_references"].values()) == [r"\frac{1}{6} became 1/9, by first"]
    assert "and 1 reference." in exam.cli("leaderboard").stderr

    exam.cli("review", "reference", "row 5", "--undo")
    assert exam.rows(state) == [(r"\frac{1}{6}", "wrong", "open")]
    assert "no mean mark while 1 reply" in exam.cli("table", "--marks", code=2).stderr
    assert "corrected_references" not in exam.value("SELECT protocol FROM runs")
    assert exam.value("SELECT count(*) FROM reference_corrections") == 2 and len(exam.server.requests) == asked + 1


def test_parts_in_one_conversation_wait_for_a_failed_part_and_keep_it_when_corrected(exam):
    def conversations(word):
        own = [request.messages for request in exam.server.requests if word in str(request.messages)]
        return [[each["content"] for each in messages if each["role"] == "assistant"] for messages in own]

    def answer(request):
        return r"<think>Hm.</think> \boxed{15}" if "Hence" in str(request.messages) else r"<think>Hm.</think> \boxed{2}"

    exam.server.answer = lambda request: (
        Status(400, message="Not this one.") if "When" in request.prompt else answer(request)
    )
    options = {"dataset": PAPER, "limit": 2, "shuffle": False, "parts_together": True, "self_correct": 1}
    assert not exam.evaluate(**options).complete and conversations("Hence") == []
    exam.server.answer = answer
    assert exam.evaluate(**options).complete
    assert conversations("Hence") == [[r"\boxed{2}"], [r"\boxed{2}", r"\boxed{15}"]]
    assert '"parts_together": true' in exam.value("SELECT protocol FROM runs")
