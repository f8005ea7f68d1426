from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.datasets import labels
from mathmark.datasets.problems import require_fit
from mathmark.datasets.text import standardise
from mathmark.errors import InputError
from support.banks import load_bank, write_file

PROSE = "Each term is smaller than the one before it and none is negative, so the sequence has a limit."


@pytest.fixture
def bank(tmp_path):
    def load(content, **options):
        name = "bank.csv" if isinstance(content, str) else "bank.jsonl"
        return load_bank(write_file(tmp_path / name, content), **options)

    return load


@pytest.mark.parametrize(
    ("cells", "reference", "solution"),
    [
        ({"answer": "007"}, "007", None),
        ({"answer": "none"}, "none", None),
        ({"answer": ["1", 2]}, "1, 2", None),
        ({"answer": "Twice 600 is <<2*600=1200>>1200\n#### 1,200"}, "1,200", "Twice 600 is 1200"),
        (
            {"solution": r"\boxed{0.5}, so \boxed{\frac{1}{2}}"},
            r"\frac{1}{2}",
            r"\boxed{0.5}, so \boxed{\frac{1}{2}}",
        ),
        ({"answer": "3", "solution": r"\boxed{4}"}, "3", r"\boxed{4}"),
        ({"solution": "Halve it.\n**Answer:** 21."}, "21", "Halve it.\n**Answer:** 21."),
        ({"solution": "x = 4"}, "x = 4", None),
        ({"solution": "Take 3 away, then halve: 4"}, None, "Take 3 away, then halve: 4"),
        ({"solution": "#### Method\nHalve the total."}, None, "#### Method\nHalve the total."),
        ({"answer": PROSE}, None, PROSE),
        ({"answer": "x = 1, y = 2, z = 3 or so"}, "x = 1, y = 2, z = 3 or so", None),
        ({"answer": "y = 2x + 1 = 2 * 3 + 1 = 7"}, None, "y = 2x + 1 = 2 * 3 + 1 = 7"),
        ({"answer": "N/A"}, None, None),
        ({"answer": "See solution", "solution": PROSE}, None, PROSE),
    ],
)
def test_references_and_solutions_are_told_apart(bank, cells, reference, solution):
    (problem,) = bank([{"question": "Find it.", **cells}]).problems
    assert (problem.reference, problem.solution) == (reference, solution)
    assert problem.marked_by == ("rules" if reference else "judge")


@pytest.mark.parametrize(
    ("cells", "marked_by"),
    [
        ({"question": "Show that p = 1/4."}, "judge"),
        ({"question": "Find p, and prove that it is the only one."}, "judge"),
        ({"question": "Find, with proof, the least p."}, "judge"),
        ({"question": "Show that p is a root. Hence find p."}, "judge"),
        ({"question": "Find p.", "rubric": "1 the value; 6 proves that no less will do"}, "judge"),
        ({"question": "Find p.", "rubric": "M1 differentiate; A1 the value"}, "rules"),
        ({"question": "Find p. Show your work."}, "rules"),
        ({"question": "One can\nshow that p is rational. Find p."}, "rules"),
        ({"question": "Ann can prove 4 lemmas a day. How many days does one take?"}, "rules"),
        ({"question": "The charts show that sales rose. By how much?"}, "rules"),
        ({"question": "Find p.", "type": "Proofs"}, "judge"),
        ({"question": "Show that p = 1/4.", "marked_by": "rules"}, "rules"),
    ],
)
def test_a_proof_goes_to_the_judge_even_with_an_answer(bank, cells, marked_by):
    assert bank([{"answer": "1/4", **cells}]).problems[0].marked_by == marked_by


def test_text_is_standardised_and_the_original_kept(bank):
    original = " Is  “x²”\xa0– 3 − ½ esti\x02mated?\r\n\r\n\r\n  $\x0crac{1}{2} \times 4$ "
    (problem,) = bank([{"question": original}]).problems
    assert problem.question == 'Is "x²" - 3 - ½ estimated?\n\n  $\\frac{1}{2} \\times 4$'
    assert problem.original_question == original


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(" \t\r\n\x02\x0c\xa0\u200be\u0301−“rac1"))
def test_standardising_twice_changes_nothing_more(text):
    assert standardise(standardise(text)) == standardise(text)


def test_ids_follow_the_text_not_its_layout_or_place(bank):
    first = bank([{"question": "Add 1\nand 2.", "answer": 3}, {"question": "Add 1 and 3.", "answer": 4}])
    second = bank("Answer,Problem\n4,Add 1 and 3.\n3,Add 1  and 2.\n")
    assert [p.problem_id for p in first.problems] == [p.problem_id for p in reversed(second.problems)]
    assert first.problems[0].problem_id != first.problems[1].problem_id


def test_every_row_is_accounted_for(bank, caplog):
    rows = ["Add 1 and 2.,3,", "Add 1 and 2.,3,", "Add 1 and 2.,4,", ",5,", "Add 2 and 2.,4,roughly"]
    rows += ["# ask Bo,,", "question,answer,tolerance", "Total,19,"]
    found = bank("\n".join(["question,answer,tolerance", *rows]))
    assert [problem.source_row for problem in found.problems] == [2, 4]
    assert len({problem.problem_id for problem in found.problems}) == 2
    assert {row.source_row: row.reason for row in found.rejected} == {
        3: "duplicate of row 2",
        5: "has no question",
        6: "its tolerance 'roughly' is neither like 0.01 nor like 1%",
        7: "is a comment",
        8: "repeats the header",
        9: "is a total or a dividing line",
    }
    assert found.rejected[1].content == '{"question": "", "answer": "5", "tolerance": ""}'
    assert "row 4: an earlier row has the same question with another reference" in caplog.text


def test_a_reference_that_became_a_date_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    for row in [("question", "answer"), ("Halve 1.", datetime(2026, 1, 2)), ("Halve 2.", 1)]:
        book.active.append(row)
    book.save(tmp_path / "bank.xlsx")
    (rejected,) = load_bank(tmp_path / "bank.xlsx").rejected
    assert rejected.reason == "the spreadsheet turned its reference into a date (2026-01-02)"


def numbered(separator, answers, marks="1"):
    rows = [[f"1.{n}", f"Find value {n}.", f'"{answer}"', f'"{marks}"'] for n, answer in enumerate(answers.split(), 1)]
    return "\n".join(map(separator.join, [["id", "question", "answer", "marks"], *rows]))


@pytest.mark.parametrize(
    ("text", "references"),
    [
        (numbered(";", "2,5 1.250 1,250 1.250,5"), "2.5 1250 1.250 1250.5"),
        (numbered(";", "1,250 7", marks="1,5"), "1.250 7"),
        (numbered(";", "2,5 0,75", marks="1.5"), "2.5 0.75"),
        (numbered("\t", "2,5 0,05"), "2.5 0.05"),
        (numbered(",", "2,5 0,05"), "2.5 0.05"),
        (numbered(";", "1.250 7", marks="1.5"), None),
        (numbered("\t", "-2,1 0.5 1,200"), None),
        (numbered("\t", "-2,1 7", marks="1.5"), None),
        (numbered("\t", "1.250 1,200"), None),
        (numbered(",", "-2,1 1.250 1,200"), None),
        (numbered(",", "-2,1 3,4 0.5"), None),
    ],
)
def test_a_file_shows_how_it_writes_decimals(bank, caplog, text, references):
    found = [each.reference for each in bank(text).problems]
    assert found == references.split() if references else all(f'"{each}"' in text for each in found)
    assert bool(caplog.messages) == bool(references)


@pytest.mark.parametrize(
    "text",
    [numbered(";", "1.250 7"), numbered(";", "2,5", marks="1.5"), numbered("\t", "2,5 7"), numbered(",", "2,5 0,75")],
)
def test_an_answer_that_can_be_read_in_two_ways_stops_the_read(bank, text):
    with pytest.raises(InputError, match="row 2: the file does not show whether it writes decimals with a comma"):
        bank(text)


def test_parts_are_asked_with_their_stem(bank):
    rows = [
        "1,Let x = 2.,a,Find 3x.",
        ",,b,Find 4x.",
        "1,Let x = 2!,c,Find 5x.",
        "2,Add 1 and 1.,,Add 1 and 1.",
    ]
    problems = bank("\n".join(["qid,full question,subid,subquestion", *rows, "3,,a,Find 6y."])).problems
    assert [(problem.source_id, problem.full_text) for problem in problems] == [
        ("1 a", "Let x = 2.\n\nFind 3x."),
        ("1 b", "Let x = 2.\n\nFind 4x."),
        ("1 c", "Let x = 2!\n\nFind 5x."),
        ("2", "Add 1 and 1."),
        ("3 a", "Find 6y."),
    ]
    assert len({problem.stem_id for problem in problems[:3]}) == 1
    assert problems[3].stem_id == problems[3].problem_id


def test_open_parts_without_a_stem_get_their_earlier_parts(bank):
    problems = bank("id,problem\n1-i,Let f(x) = x^4. Sketch f.\n1-ii,Is f convex?\n2-i,Define a norm.").problems
    assert [problem.stem is not None for problem in problems] == [False, True, False]
    assert "Let f(x) = x^4." in problems[1].stem
    assert problems[0].stem_id == problems[1].stem_id != problems[2].stem_id


def test_a_question_column_of_numbers_is_not_the_question(bank):
    (problem,) = bank("Question,Text,Answer\nQ1,Add 1 and 2.,3\n").problems
    assert (problem.source_id, problem.question) == ("Q1", "Add 1 and 2.")


def test_choices_marks_and_tolerances(bank):
    rows = [
        {
            "question": "Which is prime?",
            "choices": [4, 5],
            "answer": "B",
            "marks": "2 marks",
            "tol": "± 0,5 %",
        },
        {"question": "Estimate pi.", "answer": "3.14"},
    ]
    first, second = bank(rows, tolerance="0.01").problems
    assert (first.question, first.marks, first.tolerance) == ("Which is prime?\n\n(A) 4\n(B) 5", 2, "0.5%")
    assert second.tolerance == "0.01"


def test_diagrams_stay_unless_stripped_and_the_id_is_the_same(bank):
    rows = [{"problem": "Find the area. [asy]draw((0,0)--(1,1));[/asy] Be exact.", "answer": "1"}]
    (kept,), (stripped,) = bank(rows).problems, bank(rows, strip_diagrams=True).problems
    assert (kept.question, stripped.question) == (rows[0]["problem"], "Find the area. Be exact.")
    assert kept.problem_id == stripped.problem_id
    assert kept.has_diagram and stripped.has_diagram


def test_the_users_labels_win_and_rules_fill_the_rest(bank):
    rows = [
        {"problem": "Find the area of the triangle.", "type": "counting_and_probability", "level": "Level 5"},
        {"problem": "Find the area of the hexagon.", "level": "Level ?", "tier": "Primary"},
        {"problem": "Aya walks 9 km each day at a steady speed. How many minutes does it take her?"},
    ]
    first, second, third = bank(rows).problems
    assert (first.subject, first.subject_source, first.level) == ("Counting & Probability", "user", 5)
    assert (first.tier, first.tier_source, first.problem_type_source) == ("advanced", "rule", "rule")
    assert (second.subject, second.subject_source, second.level) == ("Geometry", "rule", None)
    assert (second.tier, second.tier_source) == ("primary", "user")
    assert (third.subject, third.tier, third.tier_source) == ("Prealgebra", None, None)


@pytest.mark.parametrize("question", ["Halve 8.", "Take the number 8. " * 20])
def test_a_copy_of_the_question_is_no_news(bank, caplog, question):
    caplog.set_level("INFO", "mathmark")
    (problem,) = bank([{"problem": question, "question": question, "answer": 4}]).problems
    assert (problem.other_columns, caplog.text) == (None, "")


@pytest.mark.parametrize(
    ("text", "subject", "problem_type"),
    [
        (
            "Mia has 9 plums and her brother gives her 4 more on the way home. How many does she have now?",
            "Prealgebra",
            "word problem",
        ),
        ("Solve $3x + 1 = 7$.", "Algebra", "computational"),
        ("Prove that every prime above 2 is odd.", "Number Theory", "proof"),
        (r"Evaluate $\cos 75^\circ$.", "Precalculus", "computational"),
        ("Explain what an unbiased estimator is.", "Statistics", "conceptual"),
        ("Find the present value of the annuity.", "Finance", "computational"),
    ],
)
def test_label_rules(text, subject, problem_type):
    wording = labels.Wording(text)
    assert (labels.guess_subject(wording), labels.guess_problem_type(wording)) == (subject, problem_type)


def test_length_levels_end_at_25_30_35_and_40_words():
    counts = [1, 25, 26, 30, 31, 35, 36, 40, 41, 500]
    assert [labels.length_level("word " * count) for count in counts] == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


def test_unknown_columns_can_be_mapped(bank):
    text = "Blatt 3\nFrage;Antwort\nHalbiere 1.;0,5\n"
    with pytest.raises(InputError, match=r"'Frage', 'Antwort'.*--column question=HEADER"):
        bank(text)
    (problem,) = bank(text, columns={"question": "frage", "answer": "Antwort"}).problems
    assert (problem.question, problem.reference) == ("Halbiere 1.", "0.5")


@pytest.mark.parametrize(("text", "message"), [("", "no rows"), ("question,answer\n,3", "no usable problem")])
def test_a_bank_without_problems_is_refused(bank, text, message):
    with pytest.raises(InputError, match=message):
        bank(text)


@pytest.mark.parametrize("cell", ["", "n/a", "two"])
def test_a_gap_in_the_marks_stops_a_run(bank, cell):
    text = f"question,answer,marks\nHalve 2.,1,3\nHalve 4.,2,{cell}\nHalve 6.,3,0\n,-,-\n"
    loaded = bank(text)
    with pytest.raises(InputError, match=r"row 3: the marks are missing.*--column marks="):
        require_fit("bank.csv", loaded, loaded.problems[:1])
    assert bank(text, columns={"marks": ""}).refusal is None
    assert bank(text.replace(f"2,{cell}\n", "2,0\n")).refusal is None


def test_rows_set_aside_are_told_and_too_many_stop_a_run(bank, caplog):
    def with_lost(count):
        rows = [f"Halve {2 * n}.,{'#NAME?' if n < count else n}" for n in range(40)]
        return bank("\n".join(["question,answer", *rows, "Total,40"]))

    assert with_lost(8).refusal is None
    assert "The row is set aside" in caplog.text
    assert "39 of 40 rows were set aside" in with_lost(39).refusal


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"subject": "Math", "subfield": "Geometry", "difficulty": "Competition"}, ("Geometry", None)),
        ({"domain": ["Mathematics -> Algebra -> Polynomials"], "difficulty": 7.5}, ("Algebra", 7)),
        ({"topic": "Alge\u0300bre"}, ("Alg\xe8bre", None)),
        ({"problem_type": ["Combinatorics", "Algebra"]}, ("Combinatorics", None)),
    ],
)
def test_benchmarks_own_labels_are_read_without_a_warning(bank, caplog, cells, expected):
    (problem,) = bank([{"problem": "Halve 2.", "answer": "1"} | cells]).problems
    assert (problem.subject, problem.level, problem.problem_type) == (*expected, "computational")
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
