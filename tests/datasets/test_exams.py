from pathlib import Path

import pytest

from mathmark.errors import InputError
from support.banks import load_bank, write_file

EXAMPLES = Path(__file__).parents[2] / "examples"

WITH_PARTS = [("1", "Add 1 and 2.", "3"), ("2 (a)", "Let x = 4.\n\nFind 2x.", "8")]
WITH_PARTS += [("2 (b)", "Let x = 4.\n\nFind 3x.", "12")]


@pytest.fixture
def exam(tmp_path):
    def load(suffix, text):
        problems = load_bank(write_file(tmp_path / f"exam{suffix}", text)).problems
        return [(problem.source_id, problem.full_text, problem.reference) for problem in problems]

    return load


@pytest.mark.parametrize("gap", [" (2 marks)\n\n", " [2 marks] ", " ", " - "])
def test_a_question_in_plain_type_is_not_taken_for_the_papers_opening(exam, gap):
    second = "Question 2\n\nAdd 3 and 4.\nQuestion 2 (a) is like it.\n\nAnswer: 7\n"
    assert exam(".md", f"Question 1{gap}Add 1 and 2.\n\nAnswer: 3\n\n{second}") == [
        ("1", "Add 1 and 2.", "3"),
        ("2", "Add 3 and 4.\nQuestion 2 (a) is like it.", "7"),
    ]


@pytest.mark.parametrize("name", ["exam.tex", "exam.md"])
def test_the_example_exams(name):
    problems = load_bank(EXAMPLES / name).problems
    assert [(p.source_id, p.reference, p.marks, p.marked_by) for p in problems] == [
        ("1", r"\frac{2}{15}", 2, "rules"),
        ("2 (a)", "3x^2 - 12", 2, "rules"),
        ("2 (b)", "-15", 3, "rules"),
        ("3", None, 4, "judge"),
    ]
    assert problems[2].stem == r"Let $f(x) = x^3 - 12x + 1$ for $x \in \mathbb{R}$."
    assert "Find the derivative" in (EXAMPLES / name).read_text().split("\n")[problems[1].source_row - 1]


@pytest.mark.parametrize(
    "text",
    [
        r"""\begin{enumerate}\item Bring a pen.\end{enumerate}
        \begin{questions} \titledquestion{Sums}[2] Add 1 and 2. % easy: \question
        \begin{solutionorbox}[2in] \boxed{3} \end{solutionorbox} \vspace{1cm}
        \question Let x = 4. \begin{parts} \part Find 2x. \part Find 3x. \end{parts}
        \begin{solution}\begin{parts}\part \boxed{8} \part \boxed{12}\end{parts}\end{solution}
        \end{questions}""",
        r"""\section*{Instructions}\begin{enumerate}\item Bring a pen.\end{enumerate}\section{Paper}
        \begin{enumerate} \item Add 1 and 2. \hfill\textbf{[2 marks]} \textbf{Answer:} 3
        \item Let x = 4. \begin{enumerate}[(a)] \item Find 2x. \answer{8}
        \item Find 3x. \begin{solution}\begin{enumerate}\item Triple it.\item \boxed{12}\end{enumerate}
        \end{solution} \end{enumerate} \end{enumerate}""",
        r"""\begin{enumerate} \item Add 1 and 2.
        \item Let x = 4. \begin{enumerate} \item Find 2x. \item Find 3x. \end{enumerate} \end{enumerate}
        \section*{Solutions}
        \begin{enumerate} \item 3 \item \begin{enumerate} \item 8 \item 12 \end{enumerate} \end{enumerate}""",
        r"""\newcommand{\add}[2]{Add #1 and #2}\def\four{4} \begin{document}
        \begin{problem} \add{1}{2}. \end{problem} \begin{solution} \boxed{3} \end{solution}
        \begin{problem}[Multiples] Let x = \four. \begin{enumerate} \item Find 2x. \item Find 3x.
        \end{enumerate} \end{problem}
        \begin{proof}[Solution] \begin{enumerate} \item 8 \item 12 \end{enumerate} \end{proof}
        \end{document} \question Unused.""",
        r"""\section*{Question 1} Add 1 and 2. \subsection*{Solution} \boxed{3}
        \section*{Question 2} Let x = 4. \begin{enumerate} \item Find 2x. \item Find 3x. \end{enumerate}
        \subsection*{Solution} \begin{enumerate} \item 8 \item 12 \end{enumerate}""",
    ],
    ids=["exam class", "enumerate", "solutions section", "environments", "headings"],
)
def test_latex_layouts(exam, text):
    assert exam(".tex", text) == WITH_PARTS


@pytest.mark.parametrize(
    "text",
    [
        "# Quiz\n## Problem 1\nAdd 1 and 2.\n### Solution\n1. Count on.\n2. \\boxed{3}\n---\n## Problem 2\n"
        "Let x = 4.\n### (a)\nFind 2x.\n#### Answer\n8\n### Part b\nFind 3x.\n#### Answer\n12\n",
        "## Instructions\n1. Bring a pen.\n## Paper\n1. Add 1 and 2. **[2 marks]**\n   > **Answer:** 3\n"
        "2. Let x = 4.\n   a) Find 2x.\n   b) Find 3x.\n\n   Solution:\n   a) 8\n   b) 12\n",
        "**Question 1.** Add 1 and 2.\n\n**Question 2.** Let x = 4.\n- (a) Find 2x.\n- (b) Find 3x.\n\n"
        "# Answers\n1. 3\n2. (a) 8\n   (b) 12\n",
        "## 1.\nAdd 1 and 2.\n<details><summary>Solution</summary>\n\\boxed{3}\n</details>\n\n"
        "## 2.\nLet x = 4.\n**(a)** Find 2x.\n*Answer*: 8\n**(b)** Find 3x.\n*Answer*: 12\n",
    ],
    ids=["headings", "numbered list", "answers section", "numbered headings"],
)
def test_markdown_layouts(exam, text):
    assert exam(".md", text) == WITH_PARTS


def test_sub_parts_get_every_stem_above_them(exam):
    text = "Q1. Let x = 4.\n(a) Let y = 1.\n(i) Find x + y.\nAnswer: 5\n(ii) Find xy.\n(b) Find -x.\n"
    assert exam(".md", text) == [
        ("1 (a)(i)", "Let x = 4.\n\nLet y = 1.\n\nFind x + y.", "5"),
        ("1 (a)(ii)", "Let x = 4.\n\nLet y = 1.\n\nFind xy.", None),
        ("1 (b)", "Let x = 4.\n\nFind -x.", None),
    ]


def test_choices_and_conditions_are_not_parts(exam):
    text = r"""\question Which is prime? \begin{choices} \choice 4 \CorrectChoice 5 \end{choices}
    \question Suppose \begin{enumerate} \item n is even, \item n is prime. \end{enumerate} Find n."""
    assert exam(".tex", text) == [
        ("1", "Which is prime?\n(A) 4\n(B) 5", "B"),
        ("2", "Suppose\n(a) n is even,\n(b) n is prime.\nFind n.", None),
    ]


def test_text_between_parts_is_given_to_the_later_parts_only(exam):
    text = r"""\question Let x = 4. \begin{parts} \part Find 2x. \end{parts}
    Now let x = 5. \begin{parts} \part Find 3x. \end{parts}"""
    assert exam(".tex", text) == [
        ("1 (a)", "Let x = 4.\n\nFind 2x.", None),
        ("1 (b)", "Let x = 4.\n\nNow let x = 5.\n\nFind 3x.", None),
    ]


def test_what_is_typed_between_parts_or_questions_finds_its_owner(exam):
    text = "5. Let x = 4.\n\n(a) Find 2x.\n\nNow let y = 5.\n\n(b) Find 3y.\n\n6. Find 7x."
    assert [each[1] for each in exam(".md", text)][:2] == [
        "Let x = 4.\n\nFind 2x.",
        "Let x = 4.\n\nNow let y = 5.\n\nFind 3y.",
    ]
    text = "1. Do this to $x$:\n\n1. Square it.\n2. Halve it.\n\n2. Find $b$.\n\n3. Find $c$."
    assert [each[0] for each in exam(".md", text)] == ["1 (1)", "1 (2)", "2", "3"]
    text = r"""\begin{problem}Find $a$. \textbf{Solution.} 3\end{problem} In the next problem, let $k=9$.
    \begin{problem}Find $k$.\end{problem}"""
    assert exam(".tex", text) == [("1", "Find $a$.", "3"), ("2", "In the next problem, let $k=9$.\n\nFind $k$.", None)]


def test_a_box_may_hold_only_the_heading_and_a_question_may_have_titled_parts(exam):
    text = r"""\begin{framed}\textbf{Exercise 1}\end{framed} Let $x=1$.\par\textbf{Part A}\par Find $a$.\par
    \textbf{Part B}\par Find $b$. \begin{framed}\textbf{Exercise 2}\end{framed} Find $c$."""
    assert [each[0] for each in exam(".tex", text)] == ["1 (A)", "1 (B)", "2"]


def test_the_last_questions_own_scores_are_no_list_of_marks(exam):
    text = "Find the mean.\n\nScores are whole numbers.\n\n| Team | A | B |\n| Points | 4 | 6 |"
    assert exam(".md", f"1. Add 1 and 2.\n\n2. {text}")[1] == ("2", text, None)


def test_one_solution_with_several_boxes_goes_to_the_judge(tmp_path):
    text = "## Question 1\n(a) Double 4.\n(b) Triple 4.\n## Question 2\nAdd 1 and 2.\n"
    text += "# Solutions\n## Question 1\nThey are \\boxed{8} and \\boxed{12}.\n"
    problem = load_bank(write_file(tmp_path / "exam.md", text)).problems[0]
    assert (problem.question, problem.marked_by) == ("(a) Double 4.\n(b) Triple 4.", "judge")


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".tex", "Just prose.", "no questions were found"),
        (".md", "Just prose.", "no questions were found"),
        (".tex", "\\question A?\n\\begin{solution} 3", "line 2: .begin.solution. is never closed"),
        (".tex", "\\begin{document}\n\\input{q1}", "line 2: .input.q1. was not read, since it is not in"),
        (".tex", "\\def\\a{" + "\\a " * 200 + "} \\question \\a", "expands past"),
        (".md", "1. A?\n" + f"{'more ' * 200}\n" * 101, "its question is over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_faulty_exams_name_their_fault(exam, suffix, text, message):
    with pytest.raises(InputError, match=message):
        exam(suffix, text)


def test_an_answer_below_the_last_part_may_be_the_whole_questions(exam):
    text = (
        "1. Which is prime?\na) 4\nb) 5\n\nAnswer: b\n\n2. Let x = 4.\n(a) Find 2x.\n(b) Find 3x.\nAnswer: (a) 8 (b) 12"
    )
    assert exam(".md", text) == [("1", "Which is prime?\n(A) 4\n(B) 5", "B"), *WITH_PARTS[1:]]


def test_numbers_in_brackets_are_not_always_marks(exam):
    text = "Let v = [3]\nand x = 2. (1)\nUse equation (1) to join 2 points."
    assert exam(".md", f"1. {text}") == [("1", text, None)]


def test_a_banks_own_total_is_checked(tmp_path, caplog):
    load_bank(write_file(tmp_path / "bank.csv", "question,answer,marks\nAdd 1 and 2.,3,[2]\nTotal,,3\n"))
    assert "states a total of 3 marks, but its problems' marks come to 2" in caplog.text
