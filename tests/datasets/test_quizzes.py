import base64
import re
import shutil
import subprocess

import pytest

from mathmark.datasets.problems import marks_in_words
from mathmark.errors import InputError
from support.banks import fetch_bank, write_file, write_picture

needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
PAPER = "1. Add 1 and 2. [2]\n\n2. Let x = 4. (6 marks)\n\n(a) Find 2x.\n\n(b) Find 3x.\n"


@pytest.mark.parametrize(
    ("gift", "question", "reference", "tolerance", "marked_by"),
    [
        ("::t:: Half? {#0.5:0.01}", "Half?", "0.5", "0.01", "rules"),
        ("Near? {#1..2}.", "Near?", "1.5", "0.5", "rules"),
        ("Year? {#\n=%50%1800:5 #close\n=1802:0}", "Year?", "1802", None, "rules"),
        (
            r"Is $\frac\{1\}\{2\} \neq 1$? {TRUE#no}",
            "Is $\\frac{1}{2} \\neq 1$?\n\nTrue or false?",
            "True",
            None,
            "rules",
        ),
        (r"Pick {~x\=1#no =x\=2} here.", "Pick \\_\\_\\_\\_ here.\n\n(A) x=1\n(B) x=2", "B", None, "rules"),
        (
            "Even? {~%50%2 ~%-100%3 ~%50%4}",
            "Even?\n\n(A) 2\n(B) 3\n(C) 4\n\nSelect one or more.",
            "A, C",
            None,
            "rules",
        ),
        ("[html]<p>Is x<sup>2</sup><3 &amp; x<y?</p>{=yes =aye}", "Is x^2<3 & x<y?", "yes", None, "judge"),
        (
            "Match. {=1 -> odd =2 -> even}",
            "Match.\n\n1. 1\n2. 2\n\nMatch each with one of:\n(A) even\n(B) odd",
            None,
            None,
            "judge",
        ),
        ("Discuss. {}", "Discuss.", None, None, "judge"),
    ],
)
def test_gift(tmp_path, gift, question, reference, tolerance, marked_by):
    suffix = ".txt" if gift.startswith("::") else ".gift"
    [problem] = fetch_bank(write_file(tmp_path / f"quiz{suffix}", f"// note\n$CATEGORY: a/b\n\n{gift}\n")).problems
    assert (problem.question, problem.reference, problem.tolerance) == (question, reference, tolerance)
    assert (problem.marked_by, problem.marks) == (marked_by, 1)


def moodle(kind, text, rest="", files=""):
    return (
        f'<question type="{kind}"><questiontext format="html"><text><![CDATA[{text}]]></text>{files}</questiontext>'
        f"<defaultgrade>2.0000000</defaultgrade>{rest}</question>"
    )


def test_moodle(tmp_path, caplog):
    picture = base64.b64encode(write_picture(tmp_path / "elsewhere" / "a.png")).decode()
    questions = [
        moodle("description", "<p>Throughout, \\(k=2\\).</p>"),
        moodle(
            "numerical",
            '<p>How long?</p><img src="@@PLUGINFILE@@/my%20line.png" alt="">',
            '<answer fraction="0"><text>*</text></answer>'
            '<answer fraction="100"><text>2,5</text><tolerance>0.1</tolerance></answer>',
            f'<file name="my line.png" path="/" encoding="base64">{picture}</file>',
        ),
        moodle(
            "truefalse",
            "1 > 2",
            '<answer fraction="0"><text>true</text></answer><answer fraction="100"><text>false</text></answer>',
        ),
        moodle("cloze", "<p>\\(k^{2}\\) is {3:NUMERICAL:=4:0#right~%50%2}.</p>"),
        moodle("calculated", "Add {a} and {b}."),
    ]
    loaded = fetch_bank(write_file(tmp_path / "quiz.xml", f"<quiz>{''.join(questions)}</quiz>"))
    assert [(each.question, each.reference, each.tolerance, each.marks) for each in loaded.problems] == [
        ("How long?\n[Picture 1]", "2.5", "0.1", 2),
        ("1 > 2\n\nTrue or false?", "False", None, 2),
        (r"\(k^{2}\) is \_\_\_\_.", "4", None, 3),
    ]
    assert len(loaded.problems[0].images) == 1 and loaded.problems[1].stem == r"Throughout, \(k=2\)."
    assert marks_in_words(loaded) == "Total: 9 marks, of which 2 are set aside."
    assert "question 4: it is a calculated question" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("quiz.gift", "Find $\\frac{1}{2}$. {#0.5}", "line 1: a question needs one pair of braces"),
        ("quiz.gift", "A? {T}\n\nB? {#two}", "line 3: the answer 'two' is not a number"),
        ("quiz.xml", "<problems/>", "not Moodle's"),
        ("quiz.xml", "<quiz><question>", "not readable XML"),
        ("exam.docx", "Not a zip.", "not a readable Word file"),
        ("exam.doc", "", "Save it as .docx"),
        ("exam.pdf", "", "--transcriber"),
    ],
)
def test_faulty_files_name_their_fault(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        fetch_bank(write_file(tmp_path / name, text))


def word(path, markdown):
    subprocess.run(
        ["pandoc", "-f", "markdown-implicit_figures", "-o", path], input=markdown.encode(), cwd=path.parent, check=True
    )
    return path


@needs_pandoc
def test_word_with_equations_numbering_pictures_and_solutions(tmp_path, monkeypatch):
    write_picture(tmp_path / "graph.png")
    paper = word(
        tmp_path / "exam.docx",
        "Time allowed: 1 hour. Throughout, $k = 2$.\n\n1.  Evaluate $\\frac{k}{4}$ for x^3^. **[2 marks]**\n\n"
        "2.  Here is a graph. ![](graph.png)\n\n    a.  Find its slope. [1]\n    b.  Find its root. [3]\n",
    )
    (tmp_path / "graph.png").unlink()
    solutions = word(tmp_path / "key.docx", "# Solutions\n\n1.  1/2\n2.  a.  7\n    b.  8\n")
    problems = fetch_bank(paper, solutions=str(solutions)).problems
    assert [
        (each.source_id, each.question, each.reference, each.marks, len(each.images or ())) for each in problems
    ] == [
        ("1", r"Evaluate $\frac{k}{4}$ for x^3.", "1/2", 2, 0),
        ("2 (a)", "Find its slope.", "7", 1, 1),
        ("2 (b)", "Find its root.", "8", 3, 1),
    ]
    assert problems[1].stem == "Throughout, $k = 2$.\n\nHere is a graph. [Picture 1]"
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="needs pandoc, which is not installed"):
        fetch_bank(paper)


@needs_pandoc
@pytest.mark.parametrize(
    ("style", "text", "is_doubted"),
    [
        ('color w:val="FF0000"', "x = 7", True),
        ('highlight w:val="yellow"', "7", True),
        ('color w:val="FF0000"', "Take care.", False),
        ('color w:val="333333"', "x = 7", False),
    ],
)
def test_a_coloured_result_in_word_is_doubted(tmp_path, style, text, is_doubted):
    run = f"`<w:r><w:rPr><w:{style}/></w:rPr><w:t>{text}</w:t></w:r>`{{=openxml}}"
    doubts = fetch_bank(word(tmp_path / "exam.docx", f"1.  Find $x$. {run}\n\n2.  Find $y+1$.")).doubts
    assert any("coloured text" in each.reason for each in doubts) == is_doubted


@pytest.mark.parametrize(
    ("suffix", "solutions"),
    [
        (".md", "1. 3\n2. (a) 8\n(b) 12"),
        (".md", "1. 3\n2. (a) 8, (b) 12"),
        (".md", "## Solution 2\n(a) 8\n(b) So \\boxed{12}.\n## Solution 1\n3"),
        (
            ".md",
            "1. Add 1 and 2.\nAnswer: 3\n\n2. Let x = 4.\n(a) Find 2x.\nAnswer: 8\n(b) Find 3x.\nSolution: \\boxed{12}",
        ),
        (".tex", r"\begin{enumerate}\item 3 \item \begin{enumerate}\item 8 \item 12\end{enumerate}\end{enumerate}"),
        (".tex", r"\begin{solution}3\end{solution}\begin{solution}8\end{solution}\begin{solution}12\end{solution}"),
        (".tex", "\\textbf{1.} 3\n\n\\textbf{2.} (a) 8\n\n(b) 12"),
        (".csv", "Question,Answer\n1,3\n2(a),8\n2b,12\n"),
    ],
)
def test_a_file_of_solutions(tmp_path, suffix, solutions):
    key = write_file(tmp_path / f"key{suffix}", solutions)
    problems = fetch_bank(write_file(tmp_path / "exam.md", PAPER), solutions=str(key)).problems
    assert [(each.reference, each.marks) for each in problems] == [("3", 2), ("8", 3), ("12", 3)]


@pytest.mark.parametrize(
    ("suffix", "solutions", "message"),
    [
        (".md", "1. 3\n\n7. 8", r"line 3 of key.md .*fits none"),
        (".tex", r"\begin{enumerate}\item 8\end{enumerate}", "1 solutions for 2 questions"),
    ],
)
def test_solutions_that_do_not_match_are_doubts(tmp_path, suffix, solutions, message):
    key = write_file(tmp_path / f"key{suffix}", solutions)
    assert re.search(message, fetch_bank(write_file(tmp_path / "exam.md", PAPER), solutions=str(key)).refusal)


def test_markdown_definitions_bonus_and_formulae(tmp_path):
    text = (
        "# Quiz\nAnswer all questions. Take g = 10.\n\n## Question 1\nLet x = 1.\n(a) Find x.\n\n"
        "For the remaining parts, y = 2.\n(b) Find y.\n(Total 4 marks)\n\n## Bonus (3 marks)\nWhy?\n\n"
        "## Formulae\n$F = ma$\n"
    )
    problems = fetch_bank(write_file(tmp_path / "exam.md", text)).problems
    shared = "Take g = 10. $F = ma$"
    assert [(" ".join(each.full_text.split()), each.marks, each.bonus_marks) for each in problems] == [
        (f"{shared} Let x = 1. Find x.", 2, None),
        (f"{shared} Let x = 1. For the remaining parts, y = 2. Find y.", 2, None),
        (f"{shared} Why?", None, 3),
    ]
