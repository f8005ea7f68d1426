"""A paper in words or markup that the reader does not know is read right, or else with a doubt."""

import random
import string

import pytest

from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.corrections import recast
from mathmark.papers.formats import read_document
from mathmark.papers.reading import reading_of
from mathmark.papers.structure import roles_of
from support.banks import fetch_bank, write_file

TASKS = ["$x^2=9$", "$y+1=5$", "$2z=8$"]

# In each, W is a nonsense word, § the question's number, @ its task and & its solution, in which 731 is secret.
QUESTIONS = {
    ".tex": [r"\textbf{W §.} @", r"\section*{§. W} @", r"\begin{W} @ \end{W}", r"\question @", "§) @"],
    ".md": ["## W §\n\n@", "**W §.** @", "§. @"],
    ".typ": ["== W §\n\n@", "+ @"],
}
SOLUTIONS = {
    ".tex": [r"\emph{W.} &", "\n\nW: &", r"\begin{W} & \end{W}", r"\W{&}", r"{\color{teal} &}", r"\footnote{&}",
             r"\hfill (&)", "\n\n&", "\n$\\Rightarrow$ &", r"\ifW & \fi", r"\\ {\small &}", r"\rotatebox{180}{&}"],
    ".md": ["\n\n**W:** &", "\nW: &", "\n\n> &", "\n\n#### W\n\n&", " [&]", "\n\n::: W\n&\n:::", "\n\n→ &", " *&*"],
    ".typ": ["\n\n#W[&]", "\n\n_W._ &", " #text(fill: red)[&]"],
}  # fmt: skip
MARKS = ["(4 W)", "[W: 4]", "(4)", "[4 W.]", "(4 marks)"]


def nonsense(text, chance):
    """The same word each time, as a paper would have."""
    return text.replace("W", "Zq" + "".join(chance.choices(string.ascii_lowercase, k=4)))


def paper_in_nonsense(suffix, solution, chance):
    question, marks = (nonsense(chance.choice(each), chance) for each in (QUESTIONS[suffix], MARKS))
    verb, solution = nonsense("W", chance), nonsense(solution, chance)
    whole = question.replace("@", f"{marks} {verb} @. {solution}")
    written = [
        whole.replace("§", str(n)).replace("@", task).replace("&", f"${task[1]}=731$")
        for n, task in enumerate(TASKS, 1)
    ]
    return "\n\n".join(written)


@pytest.mark.parametrize("suffix", SOLUTIONS)
def test_a_paper_in_unknown_words_is_read_right_or_doubted(tmp_path, suffix):
    chance = random.Random(7)
    for solution in ["", *SOLUTIONS[suffix]] * 3:
        text = paper_in_nonsense(suffix, solution, chance)
        loaded = fetch_bank(write_file(tmp_path / f"a{suffix}", text))
        prompts = [each.full_text for each in loaded.problems]
        is_right = [[task in each for task in [*TASKS, "731"]].index(True) for each in prompts] == [0, 1, 2]
        assert loaded.doubts or (is_right and "731" not in "".join(prompts) and loaded.total_marks == 12), text


@pytest.mark.parametrize("question", [r"\textbf{Zorb §.} @", r"\begin{zorb} @ \end{zorb}", r"\question @"])
def test_a_question_that_the_rules_were_to_miss_would_be_doubted(tmp_path, question):
    text = "\n\n".join(question.replace("§", str(n)).replace("@", f"Kel {task}.") for n, task in enumerate(TASKS, 1))
    path = write_file(tmp_path / "a.tex", text)
    document = read_document(SourceFile(path, path.name), Folder(tmp_path))
    roles = roles_of(document)
    assert not reading_of(document, roles).doubts
    for index in range(3):
        for kind in ("text", "cover", "solution", "shared"):
            assert reading_of(document, recast(roles, [index], kind)).doubts, (index, kind)


THREE = "1. Find $a$. [5]\n2. Find $b$. [5]\n3. Find $c$. [5]\n"


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.md", f"Zorb kel tani mu vos.\n\n{THREE}", "its words are not known"),
        ("a.md", f"The paper has 4 questions.\n\n{THREE}", "4 questions, but 3"),
        ("a.md", f"You can earn 12 marks.\n\n{THREE}", "speaks of 12 marks"),
        ("a.md", "| Zorb | 1 | 2 |\n| Kel | 4 | 6 |\n\n1. Find $a$.\n2. Find $b$.", "something for each question"),
        ("a.md", "1. Find $a$. 4 zog\n2. Find $b$. 6 zog", "marks that were not read"),
        ("a.md", "Varje uppgift ger 6 zog.\n\n1. Zorb $a$.\n2. Zorb $b$.", "marks that were not read"),
        ("a.md", "Task 1. Find $a$.\n\nTask 2. Find $b$.\n\nZorb 1: 7\n\nZorb 2: 9", "numbered like a question"),
        ("a.md", "Q1. Find $a$.\n\nAnswer: 3\n\nQ2. Find $b$.\n\nIt is 4.", "below its task"),
        ("a.md", "1. Find $a$.\n2. Find $b$.\n\nSo $b=2+2=4$.", "below its task"),
        ("a.md", "".join(f"{n}. Zorb $x_{n}$:\n\na) 1\nb) 2\nc) 3\n\n" for n in range(1, 5)), "may be options"),
        ("a.md", "1. Find $a$.\n\n2. Find the sum.\n\nFind the mean.\n\nFind the mode.", "several questions"),
        ("a.md", "1. Zorb $a$.\n2. Zorb $b$.\n3. Zorb $c$.\n\nKel 1) 7, 2) 4, 3) 9", "something for each question"),
        ("a.md", "1. Find $a$.\n\nIt is even.\n\n2. Find $b$.\n\nIt is odd.", "below its task"),
        ("a.md", "1. Find $a$. ||7||\n2. Find $b$. ||9||", "set apart by a sign"),
        ("a.md", "1. Find $a=3+4=7$\n2. Find $b=1+1=2$", "below its task"),
        ("a.md", f"The lowest problem is dropped.\n\n{THREE}", "may be a choice rule"),
        ("a.md", "1. Let $x$.\n\n(a) Find $a$.\n\n(b) Find $b$.\n\n(d) Find $d$.", "numbered d and follows b"),
        ("a.md", "1. Find $a$.\n2. Repeat the previous question for $b$.", "refer to question 1"),
        ("a.tex", "\\begin{problem}[Every square here has the same side] Find $a$.\\end{problem}", "passed over"),
        ("a.typ", "#let rule = [Only the best question will count]\n+ Find $a$.\n+ Find $b$.", "passed over"),
    ],
)
def test_what_the_reading_does_not_explain_is_a_doubt(tmp_path, name, text, reason):
    [doubt] = fetch_bank(write_file(tmp_path / name, text)).doubts
    assert reason in doubt.reason


@pytest.mark.parametrize(
    "question",
    [r"\question @ \begin{choices}\choice $12$ \choice $64$\end{choices}", r"\begin{problem}[Paper 1] @ \end{problem}"],
)
def test_the_numbers_of_options_and_titles_are_not_like_marks(tmp_path, question):
    text = "\n".join(question.replace("@", f"Solve {task}.") for task in TASKS)
    assert fetch_bank(write_file(tmp_path / "a.tex", text)).doubts == []


def test_a_stated_total_vouches_for_marks_in_an_unknown_word(tmp_path):
    loaded = fetch_bank(write_file(tmp_path / "a.md", "Zorb kel tani 10 zogs.\n\n1. (4 zog) $a$?\n2. (6 zog) $b$?"))
    assert ([(each.question, each.marks) for each in loaded.problems], loaded.doubts) == (
        [("$a$?", 4), ("$b$?", 6)],
        [],
    )


def test_a_heading_that_calls_its_question_a_bonus(tmp_path):
    text = "## 1. Sums (8 points)\n\nFind $a$.\n\n## 2. Challenge (extra credit) (5 points)\n\nFind $b$."
    loaded = fetch_bank(write_file(tmp_path / "a.md", text))
    assert (len(loaded.problems), loaded.total_marks, loaded.doubts) == (2, 8, [])


def test_a_list_that_is_called_like_a_part(tmp_path):
    question = r"\item Let $x=@$. \begin{subq} \item Find $2x$. \item Find $3x$. \end{subq}"
    text = rf"\begin{{enumerate}} {question.replace('@', '1')} {question.replace('@', '2')} \end{{enumerate}}"
    loaded = fetch_bank(write_file(tmp_path / "a.tex", text))
    assert ([each.source_id for each in loaded.problems], loaded.doubts) == (["1 (a)", "1 (b)", "2 (a)", "2 (b)"], [])
