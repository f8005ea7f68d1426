import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.cli.files import problems as problems_command
from mathmark.errors import InputError
from mathmark.files.notices import recorded_warnings
from support.banks import load_bank, write_file

STORIES = [("Ida has 14 stamps and buys 3 more.", "17"), ("Ravi had 30 stamps and lost 8 of them.", "22")]
ASK = "How many stamps are there now?"
OPTIONS = ["ten", "six", "two", "nine"]
SHOWN = "(A) ten\n(B) six\n(C) two\n(D) nine"


@pytest.fixture
def bank(tmp_path):
    def load(content, name=None, **options):
        name = name or ("bank.csv" if isinstance(content, str) else "bank.jsonl")
        return load_bank(write_file(tmp_path / name, content), **options)

    return load


def read(found):
    return [(problem.full_text, problem.reference) for problem in found.problems]


@pytest.mark.parametrize("header", ["Body", "passage", "context", "story", "problem"])
def test_the_setting_is_asked_with_its_question(bank, header):
    asked = "subquestion" if header == "problem" else "Question"
    rows = [{header: story, asked: ASK, "Answer": answer} for story, answer in STORIES]
    found = bank([*rows, {header: None, asked: "Halve 8.", "Answer": 4}])
    assert read(found) == [*[(f"{story}\n\n{ASK}", answer) for story, answer in STORIES], ("Halve 8.", "4")]


def test_a_passage_and_a_table_are_both_asked(bank):
    row = {"passage": "Sales for the two years.", "table": [["2020", 4], ["2021", 6]], "question": "Sum?", "answer": 10}
    assert read(bank([row])) == [("Sales for the two years.\n\n2020 | 4\n\n2021 | 6\n\nSum?", "10")]


def test_a_shared_instruction_does_not_make_one_question_of_all_rows(bank):
    found = bank([{"instruction": "Halve this.", "input": str(2 * n), "output": n} for n in (1, 2)])
    assert read(found) == [("Halve this.\n\n2", "1"), ("Halve this.\n\n4", "2")]
    assert len({problem.stem_id for problem in found.problems}) == 2


@pytest.mark.parametrize(
    "rows",
    [
        [{"question": f"{ASK} Say it {'again ' * n}", "vorgabe": s, "answer": a} for n, (s, a) in enumerate(STORIES)],
        [{"vorgabe": s, "question": f"How many after {n} days?", "answer": a} for n, (s, a) in enumerate(STORIES)],
        [{"question": "Simplify.", "vorgabe": f"x+{n}x", "answer": f"{n + 1}x"} for n in (1, 2)],
    ],
)
def test_an_unknown_column_that_the_questions_need_stops_the_read(bank, rows):
    with pytest.raises(InputError, match=r"would not see 'vorgabe'.*--column stem=vorgabe"):
        bank(rows)
    assert bank(rows, columns={"stem": "vorgabe"}).problems[0].stem == rows[0]["vorgabe"]
    assert bank(rows, columns={"stem": ""}).problems[0].stem is None


def test_a_cluster_is_only_the_column_that_the_user_names(bank):
    rows = [{"question": f"Halve {2 * n}.", "answer": n, "cluster": n, "template": 7.0} for n in (1, 2)]
    assert [each.cluster for each in bank(rows).problems] == [None, None]
    assert [each.cluster for each in bank(rows, columns={"cluster": "template"}).problems] == ["7", "7"]
    rows = [{"context": story, "question": ASK, "answer": answer} for story, answer in STORIES]
    assert read(bank(rows, columns={"cluster": "context"})) == read(bank(rows))


def test_other_text_is_named_and_short_columns_are_kept(bank):
    rows = [
        {"question": f"Halve {2 * n}.", "answer": n, "remark": f"{who} thinks that this one is too easy."}
        | {"year": 2020.0 + n, "meta": {"tags": ["a", "b"]}, "difficulty": 4.5}
        for n, who in enumerate(["Jo", "Al"])
    ]
    with recorded_warnings() as warnings:
        kept = json.loads(bank(rows).problems[1].other_columns)
    assert (kept["year"], kept["meta.tags"], kept["difficulty"]) == ("2021", "a, b", "4.5")
    assert "the text under 'remark' is not used" in warnings[0]


@pytest.mark.parametrize(
    "cells",
    [
        lambda n: {"choices": OPTIONS, "answer": n},
        lambda n: {"choices": OPTIONS, "answer": n + 1.0},
        lambda n: {"choices": OPTIONS, "gold": [n]},
        lambda n: {"choices": OPTIONS, "answerIdx": n},
        lambda n: {"choices": str(OPTIONS), "answer": n},
        lambda n: {"choices": str(OPTIONS).replace(",", ""), "answer": n},
        lambda n: {"options": " | ".join(OPTIONS), "correct": "ABCD"[n]},
        lambda n: {"options": [f"({a}){b}" for a, b in zip("ABCD", OPTIONS, strict=True)], "label": "ABCD"[n]},
        lambda n: {"options": [f"{a}. {b}" for a, b in zip("abcd", OPTIONS, strict=True)], "label": n, "answer": None},
        lambda n: {"choices": {"text": OPTIONS, "label": list("1234")}, "answerKey": n + 1},
        lambda n: {"choices": [{"label": a, "text": b} for a, b in zip("ABCD", OPTIONS, strict=True)], "answer": n},
        lambda n: {**dict(zip("ABCD", OPTIONS, strict=True)), "answer": "ABCD"[n]},
        lambda n: {**{f"Option {k}": text for k, text in enumerate([*OPTIONS, ""], 1)}, "Correct option": n + 1},
        lambda n: {**{f"choice{k}": text for k, text in enumerate(OPTIONS)}, "answer": n},
    ],
)
def test_options_in_any_layout_are_lettered_once_and_the_answer_is_a_letter(bank, cells):
    found = bank([{"question": f"Pick {n}.", **cells(n)} for n in (0, 2, 3)])
    assert read(found) == [(f"Pick {n}.\n\n{SHOWN}", "ABCD"[n]) for n in (0, 2, 3)]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.permutations(range(7)), st.integers(0, 3)), min_size=1, max_size=5), st.integers(0, 1))
def test_a_position_names_its_option_or_the_file_is_refused(tmp_path_factory, drawn, first):
    rows = [
        {"question": f"Pick {n}.", "choices": [value + 10 for value in values[:4]], "answer": place + first}
        for n, (values, place) in enumerate(drawn)
    ]
    path = write_file(tmp_path_factory.mktemp("bank") / "bank.jsonl", rows)
    is_clear = any(place == 3 * first for _, place in drawn)
    if not is_clear:
        with pytest.raises(InputError, match="whether the first is 0 or 1"):
            load_bank(path)
    found = load_bank(path, columns={} if is_clear else {f"option_from_{first}": "answer"})
    assert [problem.reference for problem in found.problems] == ["ABCD"[place] for _, place in drawn]


def test_numbers_that_could_be_values_or_positions_need_the_users_word(bank):
    rows = [{"question": f"Pick {n}.", "choices": [3, 0, 1, 2], "answer": n} for n in (0, 1)]
    with pytest.raises(InputError, match="own value or its position"):
        bank(rows)
    assert [reference for _, reference in read(bank(rows, columns={"option_text": "answer"}))] == ["0", "1"]
    rows.append({"question": "Pick 40.", "choices": [40, 50], "answer": 40})
    assert [reference for _, reference in read(bank(rows))] == ["0", "1", "40"]
    found = bank(rows, columns={"option_from_0": "answer"})
    assert [reference for _, reference in read(found)] == ["A", "B"]
    assert "option 40, counted from 0, but it has 2" in found.rejected[0].reason


def test_one_stray_answer_does_not_turn_positions_into_values(bank):
    found = bank([{"question": f"Pick {n}.", "choices": OPTIONS, "answer": n} for n in (0, 2, 7)])
    assert ([reference for _, reference in read(found)], len(found.rejected)) == (["A", "C"], 1)
    rows = [{"question": f"Pick {n}.", "choices": ["2 cm", "9 cm", "0 cm"], "answer": n} for n in (0, 2, 9)]
    assert [reference for _, reference in read(bank(rows))] == ["0", "2", "9"]


def test_the_right_answer_is_shuffled_among_its_distractors(bank):
    wrong = {f"Incorrect Answer {k}": f"wrong {k}" for k in (1, 2, 3)}
    found = read(bank([{"Question": f"Pick {n}.", "Correct Answer": "right", **wrong} for n in range(20)]))
    assert all(f"({reference}) right" in text and text.count("wrong") == 3 for text, reference in found)
    assert {reference for _, reference in found} == set("ABCD")


def test_an_answer_that_is_a_long_options_text_is_its_letter(bank):
    long = "the mean of the first sample is larger than that of the second"
    assert read(bank([{"question": "Which holds?", "choices": ["neither", long], "answer": long}]))[0][1] == "B"


def test_a_formulas_letters_are_no_options(bank):
    rows = [{"question": f"Add 1, 2 and {c}.", "a": 1, "b": 2, "c": c, "answer": c + 3} for c in (7, 8)]
    assert read(bank(rows))[0] == ("Add 1, 2 and 7.", "10")


def test_letters_without_their_options_stop_the_read(bank):
    rows = [{"question": f"Which is {n}?", "alternativas": OPTIONS, "answer": "BC"[n]} for n in (0, 1)]
    with pytest.raises(InputError, match="--column choices=alternativas"):
        bank(rows)


def test_answers_can_alternate_between_two_columns(bank):
    rows = [{"question": "Pick.", "options": OPTIONS, "label": "B"}, {"question": "Halve 8.", "answer": "4"}]
    assert [reference for _, reference in read(bank(rows))] == ["B", "4"]


@pytest.mark.parametrize("columns", [{}, {"reference": "reward_model"}, {"reference": "reward_model.ground_truth.0"}])
def test_a_reference_inside_an_object(tmp_path, columns):
    row = {"prompt": [{"role": "user", "content": "Halve 8."}], "reward_model": {"ground_truth": ["4"], "style": "x"}}
    pq.write_table(pa.Table.from_pylist([row | {"extra_info": {"answer": "8 / 2"}}]), tmp_path / "a.parquet")
    assert read(load_bank(tmp_path / "a.parquet", columns=columns)) == [("Halve 8.", "4")]


def test_objects_that_a_csv_export_wrote_out(bank):
    text = """prompt,reward_model\n"[{'content': 'Halve 8.', 'role': 'user'}]","{'ground_truth': '4'}"\n"""
    assert read(bank(text)) == [("Halve 8.", "4")]


def test_an_object_never_becomes_a_reference(bank):
    rows = [{"question": "Solve.", "answer": {"x": 1, "y": 2}}]
    with pytest.raises(InputError, match=r"holds objects.*'answer\.x', 'answer\.y'"):
        bank(rows)
    found = bank([*rows, {"question": "Halve 8.", "answer": 4}, {"question": "Halve 2.", "answer": 1}])
    assert "its reference is an object with 'x', 'y'" in found.rejected[0].reason


def test_what_benchmarks_say_beside_an_answer(bank):
    rows = [
        {"question": "List them.", "answer": [1, 2], "answer_type": "list of integer", "error": None},
        {"question": "Estimate.", "answer": ["3.1"], "answer_type": "float", "error": "1e-1", "solution": ["A.", "B."]},
        {"question": "Twice 4?", "answer": "So 2*4=<<2*4=8>>8\nA: 8"},
    ]
    listed, estimated, worked = bank(rows).problems
    assert (listed.reference, estimated.tolerance, estimated.solution) == ("[1, 2]", "1e-1", "A.\n\nB.")
    assert (worked.reference, worked.solution) == ("8", "So 2*4=8")


def test_a_chats_earlier_turns_are_asked_too_and_leave_the_id_alone(bank):
    def chat(*said):
        return [{"conversations": [{"from": a, "value": b} for a, b in said]}]

    last = [("human", "Add 4 and 4."), ("gpt", r"It is \boxed{11}.")]
    found = bank(chat(("system", "Work in base 7."), *last))
    assert read(found) == [("Work in base 7.\n\nAdd 4 and 4.", "11")]
    assert found.problems[0].problem_id == bank(chat(*last)).problems[0].problem_id
    longer = chat(("human", "Work in base 7."), ("gpt", "I will."), *last)
    assert "User: Work in base 7.\n\nAssistant: I will." in bank(longer).problems[0].stem
    assert read(bank(longer, columns={"stem": ""})) == [("Add 4 and 4.", "11")]


@pytest.mark.parametrize(
    "cells",
    [
        lambda ask, n: {"informal_statement": ask, "problem_name": "One half", "numeric_answer": n},
        lambda ask, n: {"QuestionBody": ask, "solution_1": rf"So $\boxed{{{n}}}$.", "solution_2": "Draw it."},
        lambda ask, n: {"original_text": ask, "exact_answer": n, "answer_explanation": "Divide it by two."},
        lambda ask, n: {"data": {"problem": ask, "answer": n}},
        lambda ask, n: {"context": ask, "answer": n},
        lambda ask, n: {"enonce": ask, "label": "Algebra", "final_ans": n},
        lambda ask, n: {f"task {n}": {"question": ask, "answer": n}},
    ],
)
def test_names_that_no_table_lists(bank, cells):
    asks = {n: f"What is half of {2 * n}?" for n in (1, 2)}
    assert read(bank([cells(ask, n) for n, ask in asks.items()])) == [(ask, str(n)) for n, ask in asks.items()]


@pytest.mark.parametrize(
    "cells",
    [
        {"question_en": "Halve the number 8.", "question_de": "Halbiere die 8.", "answer": 4},
        {"question": "Halve 1.", "Answer (exact)": "1/2", "Answer (decimal)": "0.5"},
    ],
)
def test_two_columns_that_fit_equally_stop_the_read(bank, cells):
    with pytest.raises(InputError, match="several columns that may hold the"):
        bank([cells])


def test_the_answers_unit_is_asked_for_but_a_courses_is_not(bank, caplog):
    rows = [{"question": f"How long is {n * 12} months?", "answer": n} for n in (1, 2)]
    found = bank([rows[0] | {"unit": " years"}, rows[1] | {"unit": None}])
    assert [text for text, _ in read(found)] == [
        "How long is 12 months?\n\nGive the answer in this unit: years",
        "How long is 24 months?",
    ]
    assert [each.problem_id for each in found.problems] == [each.problem_id for each in bank(rows).problems]
    for unit in ("Unit 3", "3", "Algebra", "Fractions"):
        assert read(bank([row | {"unit": unit} for row in rows])) == read(bank(rows))
    assert caplog.text.count("--column unit=unit") == 1


@pytest.mark.parametrize(
    ("cells", "reference", "marked_by"),
    [
        ({"solution": r"The roots are $\boxed{1}$ and $\boxed{5}$."}, "1, 5", "rules"),
        ({"answer": r"$x = \boxed{2}$, $y = \boxed{2}$"}, "x = 2, y = 2", "rules"),
        ({"solution": r"The least is $\boxed{1}$. The greatest is $\boxed{5}$."}, "1, 5", "judge"),
        ({"solution": r"So $\boxed{0.5}$. Written another way, it is $\boxed{\frac12}$."}, r"\frac12", "rules"),
        ({"solution": r"So $\boxed{\textbf{(C)}\ 25}$. By a second method, $\boxed{25}$."}, "25", "rules"),
        ({"solution": r"First $\boxed{1}$. Then $\boxed{5}$.", "answer": 5}, "5", "rules"),
        ({"solution": "None."}, None, "judge"),
        ({"answer": "None"}, "None", "rules"),
        ({"answer": "None", "solution": r"So $\boxed{4}$."}, "4", "rules"),
        ({"answer": "None", "question": "Prove that 8 is even."}, None, "judge"),
    ],
)
def test_several_boxes_and_the_word_none(bank, cells, reference, marked_by):
    (problem,) = bank([{"question": "Find them.", **cells}]).problems
    assert (problem.reference, problem.marked_by) == (reference, marked_by)


@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_an_arrow_file(tmp_path, writer):
    table = pa.table({"question": ["Halve 8."], "answer": [4]})
    with writer(str(path := tmp_path / "a.arrow"), table.schema) as file:
        file.write_table(table)
    assert read(load_bank(path)) == [("Halve 8.", "4")]
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="not a readable Arrow file"):
        load_bank(path)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.tsv", "{0} Now, how many?\t{1}"),
        ("a.csv", '"{0} Now, how many?",{1}'),
        ("a.csv", "q{1};{0} Now, how many?;{1}"),
    ],
)
def test_a_table_without_a_header(bank, caplog, name, line):
    found = bank("\n".join(line.format(*story) for story in STORIES), name)
    assert read(found) == [(f"{story} Now, how many?", answer) for story, answer in STORIES]
    assert "has no header row. From row 1 on" in caplog.text


def test_a_sheet_without_a_header(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Week 3"], *STORIES]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(load_bank(tmp_path / "a.xlsx")) == STORIES


def test_a_title_of_two_cells_is_no_header(bank):
    rows = [f"q{n},{story},{answer}" for n, (story, answer) in enumerate(STORIES)]
    assert read(bank("\n".join(["Author,Ann", *rows]))) == STORIES


def test_objects_in_a_document_stored_by_column(bank):
    columns = {"question": {"0": "Halve 8."}, "reward_model": {"0": {"ground_truth": "4"}}}
    assert read(bank(json.dumps(columns), "a.json")) == [("Halve 8.", "4")]


def test_options_without_a_header(bank):
    found = bank("Is 7 a prime or is it not?,Yes,No,Both,Neither,A\nWhat is 2^3?,6,8,9,5,B\n")
    assert read(found)[0] == ("Is 7 a prime or is it not?\n\n(A) Yes\n(B) No\n(C) Both\n(D) Neither", "A")


@pytest.mark.parametrize(
    "text", ["What is half of 8 if you please?,4,5\n", "Take the number 8 from the box, and say what half of it is\n"]
)
def test_an_unusual_table_without_a_header_is_not_guessed(bank, text):
    with pytest.raises(InputError, match="no header row"):
        bank(text)
    assert len(bank(text, columns={"question": "column 1", "reference": "column 2"}).problems) == 1


def test_a_row_whose_cells_slipped_is_set_aside(bank):
    rows = ["Halve 2.,1,Algebra", "Halve 4.,2,Algebra", '"Halve 6.,3",Algebra', "Halve 8.,4"]
    found = bank("\n".join(["question,answer,topic", *rows]))
    assert [reference for _, reference in read(found)] == ["1", "2", "4"]
    assert "'Algebra' stands under 'answer'" in found.rejected[0].reason


def test_json_under_another_name_and_a_space_after_a_quote(bank):
    assert read(bank([{"content": "Halve 8.", "Short Answer": 4}], "test.txt")) == [("Halve 8.", "4")]
    assert read(bank('question,answer\n"Say ""4"" , please" ,"4" ')) == [('Say "4" , please', "4")]


def test_show_prints_each_whole_prompt(tmp_path):
    row = {"id": "q1", "passage": STORIES[0][0], "question": ASK, "choices": OPTIONS, "answer": "B", "marks": 3}
    path = str(write_file(tmp_path / "a.jsonl", [row | {"year": 2020}]))
    shown = CliRunner().invoke(problems_command, [path, "--show"]).stdout
    assert f"=== q1 (row 1) ===\n{STORIES[0][0]}\n\n{ASK}\n\n{SHOWN}\n\nWork through" in shown
    assert "Reference: B\nMarks: 3\n" in shown
    (listed,) = json.loads(CliRunner().invoke(problems_command, [path, "--json"]).stdout)["problems"]
    assert (listed["stem"], listed["question"]) == (STORIES[0][0], f"{ASK}\n\n{SHOWN}")
    assert listed["other_columns"] == {"year": "2020"}
