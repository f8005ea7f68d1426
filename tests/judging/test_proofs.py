"""A problem that is marked on its argument, though it has a short answer."""

import pytest

from support.workspace import MODEL, judgement, material_of

GUIDELINES = "(Partial)\n 1. Found the answer.\n(Almost)\n 1. Did not check it."


def test_a_short_answer_earns_nothing_until_a_judge_marks_it_on_the_scale(workspace):
    def answer(request):
        if not request.wants_json:
            return r"\boxed{2}"
        # The second problem first gets a mark that the scale does not have.
        marks = 1 if "prime" in material_of(request)["question"] else 3 if len(request.messages) == 2 else 0
        return judgement(request, 1, rubric_marks=marks)

    workspace.server.answer = answer
    rows = [
        {"Problem": "Find all even primes.", "Short Answer": "2"},
        {"Problem": "Show that 1 < 2.", "Short Answer": " "},
    ]
    bank = workspace.write("bench.jsonl", [row | {"Grading guidelines": GUIDELINES} for row in rows])
    said = workspace.cli("run", "--model", MODEL, "--dataset", bank, "--strategy", "zero-shot").stdout
    assert sorted(request.prompt for request in workspace.server.requests) == [
        "Find all even primes.\n\nState your answer, and prove it in full. The proof is what is marked.",
        "Show that 1 < 2.",
    ]
    assert "2 open" in said and "0.0%" not in said
    assert "mathmark judge" in workspace.cli("table", code=2).stderr

    workspace.cli("judge", "--judge", "openai/judge")
    assert workspace.rows("SELECT rubric_marks FROM judgements ORDER BY 1") == [(0,), (1,)]
    assert workspace.json("table")[0]["bench"] == pytest.approx(1 / 14)
