import pytest

from mathmark.datasets.imports import read_replies
from mathmark.datasets.specs import FileSpec
from support.banks import load_bank, write_file

HEADER = "Q No.,Part,Question,Model Answer,Marks,Topic"
BAG = "A bag holds 3 red and 5 blue balls."


@pytest.fixture
def bank(tmp_path):
    def load(*rows, header=HEADER):
        return load_bank(write_file(tmp_path / "bank.csv", "\n".join([header, *rows])))

    return load


def stems(found):
    return [problem.stem for problem in found.problems]


@pytest.mark.parametrize(
    ("top", "first", "second"),
    [
        ("1,", ",(a)", ",(b)"),
        ("1,", "1,a", "1,b"),
        ("Q1,", "1.0,i", "1.0,ii"),
        ("1.,", "1a,", "1b,"),
        ("1,", "(a),", "(b),"),
        (",", ",a", ",b"),
    ],
)
def test_a_row_without_an_answer_is_the_stem_of_its_parts(bank, top, first, second):
    rows = [f"{top},{BAG},,5,Urns", "# check,,,,,", f"{first},How many are red?,3,,", f"{second},And in all?,8,,Sums"]
    found = bank(*rows, "2,,Prove that 7 is prime.,,,", "3,a,Halve 8.,4,,")
    assert stems(found) == [BAG, BAG, None, None]
    assert [problem.subject for problem in found.problems[:2]] == ["Urns", "Sums"]
    assert found.problems[0].stem_id == found.problems[1].stem_id != found.problems[2].stem_id
    assert [(row.source_row, "stem" in row.reason) for row in found.rejected] == [(2, True), (3, False)]


@pytest.mark.parametrize("number", ["", "1"])
def test_stems_nest_and_can_be_added_to(bank, number):
    rows = ["1,,Top.,", ",a,Inner.,", ",i,One?,1", ",ii,Two?,2", f"{number},,Later.,", ",b,Three?,3"]
    found = bank(*rows, header="Q,Part,Question,Answer")
    assert stems(found) == ["Top.\n\nInner.", "Top.\n\nInner.", "Top.\n\nLater."]
    assert found.problems[-1].source_id == "1 b"


@pytest.mark.parametrize(("answer", "part"), [("3", "a"), ("", "b")])
def test_a_row_that_is_itself_asked_stays_a_problem(bank, answer, part):
    first, second = bank(f"1,,Let y = 3. State y.,{answer},,", f"1,{part},Double it.,6,,").problems
    assert first.question in second.stem


@pytest.mark.parametrize("labels", [("3,a", "3,b"), ("3,a", ",b"), ("3a,", "3b,"), ("3-i,", "3-ii,")])
@pytest.mark.parametrize("question", ["Hence add 2.", "Find g(5).", "What is the gradient?"])
def test_an_answered_part_gets_its_earlier_parts(bank, labels, question):
    repeated = f"{labels[1]},{question},6,,"
    found = bank(f"{labels[0]},Let g(t) = 7t. Find g(11).,77,,", repeated, repeated)
    assert "Let g(t) = 7t." in found.problems[1].stem and "77" not in found.problems[1].stem
    assert [row.reason for row in found.rejected] == ["duplicate of row 3"]


@pytest.mark.parametrize(
    "rows",
    [
        ("1a,,Solve 2x = 8.,4,,", "1b,,Solve 3x = 9.,3,,"),
        ("2019-A,,Name the least prime.,2,,", "2019-B,,Name the least square.,1,,"),
        ("41c,,Name the least prime.,2,,", "41f,,Name the least square.,1,,"),
        (",A,Name the least prime.,2,,", ",A,Name the least square.,1,,"),
    ],
)
def test_labels_that_only_look_like_parts_give_no_context(bank, rows):
    assert stems(bank(*rows)) == [None, None]


@pytest.mark.parametrize("name", ["Q No.", "Q", "Qn", "Q #", "Q.No", "Qn. No.", "Ques Num", "Question #", "S.No."])
def test_headers_for_the_question_number(bank, name):
    found = bank("1,a,Halve 8.,4", ",b,Halve it again.,2", header=f"{name},Part,Question,Answer")
    assert [problem.source_id for problem in found.problems] == ["1 a", "1 b"]


def test_a_q_column_of_text_is_the_question(bank):
    (problem,) = bank("What is half of 8?,4", header="Q,Answer").problems
    assert (problem.source_id, problem.question) == (None, "What is half of 8?")


@pytest.mark.parametrize(
    "footer",
    [
        ",,Total,,16,",
        ",TOTAL:,,,16,",
        ",,,Total marks,16,",
        ",,Grand total,,16 marks,",
        ",,[Total: 16 marks],,,",
        "1,,Total for Question 1,,16,",
        ",,END OF PAPER,,,",
    ],
)
def test_a_footer_is_rejected(bank, footer):
    found = bank("1,,Total 3 and 4.,7,,", "2,,3 + 4,7,,Sum", "3,a,Total,7,,", footer)
    assert len(found.problems) == 3
    assert [(row.source_row, row.reason) for row in found.rejected] == [(5, "is a total or a dividing line")]


@pytest.mark.parametrize(
    "replies", ["row,response\n2,3\n3,8\n4,Total", "Qn,Part,response\n1,a,3\n1,b,8\n2,,Total"], ids=["rows", "labels"]
)
def test_replies_line_up_past_stems_and_footers(bank, tmp_path, replies):
    found = bank(f"1,,{BAG},,,", ",(a),How many are red?,3,,", ",(b),In all?,8,,", "2,,Halve 8.,4,,", ",,Total,,9,")
    read = read_replies(FileSpec(source=str(write_file(tmp_path / "replies.csv", replies))), found)
    assert [(reply.text, reply.problem.reference) for reply in read] == [("3", "3"), ("8", "8"), ("Total", "4")]
