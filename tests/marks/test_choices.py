"""A spreadsheet that says "best N of M", from its reading to the moderator's script."""

import pytest

from mathmark.errors import InputError
from support.banks import load_bank, write_file


def paper(rules, sections="      "):
    cells = zip(["1", "2a", "2b", "3", "4", "5"], [5, 4, 6, 10, 10, 10], sections, rules, strict=True)
    rows = [f"{label},Halve {2 * n}.,{n},{','.join(map(str, rest))}" for n, (label, *rest) in enumerate(cells)]
    return "\n".join(["id,question,answer,marks,section,best", *rows])


@pytest.mark.parametrize(
    ("rules", "sections", "total", "groups"),
    [
        (["3", "", "", "", "", ""], "      ", 30, ["best 3 of 1, 2, 3, 4, 5"]),
        (["", "2 of 4", "", "2 of 4", "2 of 4", "2 of 4"], "      ", 25, ["best 2 of 2, 3, 4, 5"]),
        (["all", "Answer any TWO", "", "", "", ""], "AB    ", 25, ["best 2 of 2, 3, 4, 5 (section B)"]),
        (["1"] * 6, "AAABBB", 20, ["best 1 of 1, 2 (section A)", "best 1 of 3, 4, 5 (section B)"]),
        ([""] * 6, "AAABBB", 45, []),
    ],
)
def test_a_rule_holds_for_its_questions_or_its_section(tmp_path, rules, sections, total, groups):
    found = load_bank(write_file(tmp_path / "a.csv", paper(rules, sections)))
    assert found.total_marks == total
    assert sorted({problem.choice_group for problem in found.problems} - {None}) == groups


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (["3 of 6", "", "", "", "", ""], "covers 5 of the questions"),
        (["", "", "", "2", "", ""], "row 5: the rule"),
        (["some", "", "", "", "", ""], "not like 3"),
        (["2", "2", "3", "2", "2", "2"], "two rules"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused(tmp_path, rules, cause):
    with pytest.raises(InputError, match=cause):
        load_bank(write_file(tmp_path / "a.csv", paper(rules)))


def test_three_of_five_answered_rightly_earn_full_marks_and_a_script(workspace, tmp_path):
    bank = workspace.write("paper.csv", paper(["3 of 5", "", "", "", "", ""]))
    answers = [("good", "3", 3), ("good", "4", 4), ("good", "2a", 1), ("good", "2b", 2), ("good", "1", 0)]
    rows = [{"model": m, "id": label, "response": f"<b>So</b> \\boxed{{{n}}}"} for m, label, n in answers]
    rows += [{"model": "poor", "id": label, "response": "\\boxed{3}"} for label in ("3", "4", "1")]
    workspace.cli("import", write_file(tmp_path / "replies.jsonl", rows), "--dataset", bank)
    papers = workspace.json("marks", "--pass-mark", "50", "--script", script := tmp_path / "scripts.html")
    figures = [(each["marks_awarded"], each["marks_open"], each["marks_available"], each["result"]) for each in papers]
    assert figures == [(30, 0, 30, "pass"), (10, 20, 30, "open")]
    page = script.read_text()
    assert "<span>good</span><span>30/30</span>" in page and "<span>poor</span><span>10/30, 20 open</span>" in page
    assert "<span>Question 1</span><span>5/5, not among the best 3</span>" in page
    assert "&lt;b&gt;So" in page and "<b>So" not in page
    assert "no sitting 2" in workspace.cli("marks", "--script", script, "--sitting", 2, code=2).output
