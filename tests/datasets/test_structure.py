"""The smallest ordinary paper that each rule of structure is for. In their texts, ¶ is an empty line."""

import pytest

from support.banks import load_bank, write_file


@pytest.fixture
def paper(tmp_path):
    def load(text):
        return load_bank(write_file(tmp_path / ("a.tex" if "\\" in text else "a.md"), text.replace("¶", "\n\n")))

    return load


def outline(loaded):
    """Each problem's label, the one-letter formulae of its prompt, and after an = those of its solution."""

    def letters(text):
        return "".join(each for each in (text or "").split("$")[1::2] if len(each) == 1)

    shown = [
        (each.source_id, letters(each.full_text), letters(each.solution or each.reference)) for each in loaded.problems
    ]
    return ", ".join(f"{label.replace(' ', '')} {asked}={solved}".rstrip("=") for label, asked, solved in shown)


def framed(between):
    return rf"\begin{{problem}}Find $a$.\end{{problem}}{between}\begin{{problem}}Find $b$.\end{{problem}}"


SOLVED = "1. Take $x$.¶(a) Find $a$.¶Solution:¶"
TWO = "1. Find $a$.¶2. Find $b$.¶"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SOLVED + "(a) So $k$.¶(b) So $m$.¶(b) Find $b$.¶Solution: So $n$.", "1(a) xa=km, 1(b) xb=n"),
        (SOLVED + "(a) So $k$.¶(b) Find $b$.¶Solution:¶(b) So $n$.", "1(a) xa=k, 1(b) xb=n"),
        (SOLVED + "(a) So $k$.¶(b) Find $b$.", "1(a) xa=k, 1(b) xb"),
        (SOLVED + "So $k$.¶(b) Find $b$.¶Solution:¶(a) $l$¶(b) $m$¶(c) $n$", "1(a) xa=k, 1(b) xb=lmn"),
        ("1. Find $a$.¶Solution:¶1. $k$¶2. $l$¶3. $m$¶4. $n$¶5. $o$¶2. Find $b$.", "1 a=klmno, 2 b"),
        ("Problem 1. Find $a$.¶Solution: So $k$.¶**Method 2**¶So $m$.¶Problem 2. Find $b$.", "1 a=km, 2 b"),
        (
            r"1. Take $x$. \begin{mdframed}\textbf{Solution.}¶So $k$.\end{mdframed}¶Find $a$.¶2. Find $b$.",
            "1 xa=k, 2 b",
        ),
        ("1. Show that $a$ is critical.¶Proof. So $k$.¶2. Find $b$.", "1 a=k, 2 b"),
        ("1. Find $a$.¶# Solutions¶So $k$.", "1 a=k"),
        (TWO + "# Solutions¶## Answers in short¶Answer 1: So $k$.¶Answer 2: So $m$.", "1 a=k, 2 b=m"),
        (
            r"\question\begin{parts}\part Find $a$.\solution{So $k$. (b) So $m$.}\part Find $b$.\end{parts}",
            "1(a) a=k, 1(b) ab=m",
        ),
        ("Let $f=1$.¶(a) Find $a$.¶(b) Find $b$.¶Find these.¶(a) $c$¶(b) $d$", "1(a) a, 1(b) b, 2(a) c, 2(b) d"),
        (TWO + "## Instructions¶1. No calculators are allowed.\n2. Write your name on each page.", "1 a, 2 b"),
        ("# Exercise 3¶" + TWO, "1 a, 2 b"),
        ("Problem 1. Find $a$.¶Exercise 2. Find $b$.¶Problem 3. Find $c$.", "1 a, 2 b, 3 c"),
        ("Problem 1. Find $a$.¶Problem 2. Find $b$.¶**Problem**¶Find $c$.", "1 a, 2 b, 3 c"),
        ("Q1. Find $a$.¶Q2. Find $b$.¶**Section B**¶Problem 1. Find $c$.", "1 a, 2 b, 3 c"),
        ("## Exercise 1¶Take $x$.¶**Part A**¶Q1. Find $a$.¶Q2. Find $b$.", "1(1) xa, 1(2) xb"),
        ("1.1. Find $a$.¶1.2. Find $b$.¶2.1. Find $c$.¶3.1. Find $d$.", "1.1 a, 1.2 b, 2.1 c, 3.1 d"),
        (r"1. Find $a$ if it is\\ 12. Then stop.¶2. Find $b$.", "1 a, 2 b"),
        ("#. Find $a$.\n#. Find $b$.¶Be exact.¶#. Find $c$.\n#. Find $d$.", "1 a, 2 b, 3 c, 4 d"),
        (r"\newcommand{\gap}[1]{\vskip #1} 1. Find $a$. \gap{2in plus 1fil} 2. Find $b$.", "1 a, 2 b"),
        ("**Problem 1.** Take $x$.¶### (a)\nFind $a$.¶### (b)\nFind $b$.", "1(a) xa, 1(b) xb"),
        ("Q1. Take $x$.¶(a) Find $a$.¶Part (b). Find $b$.¶Q2. Find $c$.", "1(a) xa, 1(b) xb, 2 c"),
        ("## Q1¶Take $x$.¶(a) Find $a$.¶## Q1 (continued)¶(b) Find $b$.", "1(a) xa, 1(b) xb"),
        ("1. What is the square of each?¶(a) $a$¶(b) $b$¶(c) $c$", "1(a) a, 1(b) b, 1(c) c"),
        ("1. What comes first?¶A. Factor $a$\nB. Nothing\nC. A guess\nD. A root", "1 a"),
        (r"1. Take $x$.¶(a) Find $a$.\\ Assume $k$.¶(b) Find $b$.", "1(a) xak, 1(b) xb"),
        (
            framed(r"Take $x$.\begin{enumerate}[(a)]\item Find $u$.\item Find $v$.\end{enumerate}"),
            "1(a) axu, 1(b) axv, 2 b",
        ),
        (framed("$k$").replace("$a$.", "$a$ from"), "1 ak, 2 b"),
        (framed("") + r"Remember to:\begin{enumerate}[(a)]\item Sign.\item Staple.\end{enumerate}", "1 a, 2 b"),
        (SOLVED + "So $k$.¶(b) Find $b$.¶Solution:¶(a) $l$¶(b) $m$¶(c) Find $c$.", "1(a) xa=k, 1(b) xb=lm, 1(c) xc"),
        (SOLVED + "By (b) it is $k$.¶(b) Find $b$.", "1(a) xa=k, 1(b) xb"),
        ("1. Match them.¶A. $a$\nB. $b$¶1) $c$\n2) $d$¶2. Find $e$.", "1 abcd, 2 e"),
        (
            "1. Take $x$.¶(i) Find $a$.¶(ii) Find $b$.¶Now let $k$.¶(i) Find $c$.¶(ii) Find $d$.",
            "1(a) xa, 1(b) xb, 1(c) xkc, 1(d) xkd",
        ),
        ("1. Find the error here.¶Proof. So $k$.¶2. Find $b$.", "1 k, 2 b"),
        (framed(r"\begin{hint}Try $k$.\end{hint}"), "1 ak, 2 b"),
        (framed("In the rest we take $k$."), "1 a, 2 kb"),
        (r"\begin{questions}\question Find $a$.\fullwidth{$k$}\question Find $b$.\end{questions}", "1 a, 2 kb"),
        (TWO + "## Part B¶Unlike in questions 1 and 2, take $k$.¶3. Find $c$.", "1 a, 2 b, 3 kc"),
        (r"1. Find $a$.¶2. Solve \newpage $b$", "1 a, 2 b"),
        ("1. Find $a$.¶2. Take $x$.¶Scores: 1, 4, 7¶Find $b$.", "1 a, 2 xb"),
        ("1. Take a rod.¶One end of it is at $x$.¶The end of the rod is fixed.¶Find $a$.", "1 xa"),
        (
            r"\begin{enumerate}\item\begin{enumerate}\item Find $a$.¶Bonus: find $z$.\end{enumerate}\end{enumerate}",
            "1(a) az",
        ),
    ],
)
def test_an_ordinary_paper_is_read_with_no_doubt(paper, text, expected):
    loaded = paper(text)
    assert (outline(loaded), loaded.doubts) == (expected, [])


@pytest.mark.parametrize(("last", "labels"), [("ii", ["1 (h)(i)", "1 (h)(ii)"]), ("j", ["1 (i)", "1 (j)"])])
def test_an_i_below_part_h_goes_by_what_follows_it(paper, last, labels):
    loaded = paper("1. Take $x$." + "".join(f"¶({each}) Find ${each}$." for each in [*"abcdefghi", last]))
    assert [each.source_id for each in loaded.problems[-2:]] == labels


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("1. (5 marks) Find $a$. [2 marks] Then find $b$. [3 marks]", 5),
        ("1. (5 marks) Solve these.¶(2 marks) Find $a$.¶(3 marks) Find $b$.", 5),
        ("1. Find $a$. [2]¶Find $b$. [3]¶[5 marks]", 5),
        ("1. (5 marks) Find $a$. [5 marks]", 5),
        ("1. Find $a$. [2]¶Find $b$. [2]¶Find $c$. [4]", 8),
        ("1. Find $a$. [4]¶Find $b$. [2]¶Find $c$. [2]", 8),
        ("1. (4 marks) Find $a$.¶(2 marks) Find $b$.¶(2 marks) Find $c$.", 8),
        ("1. ( 40% ) Find $a$.¶2. ( 60% ) Find $b$.", 100),
        ("## Section A (10 marks)¶" + TWO, 10),
        ("| Topic | Sets | Maps |\n|-|-|-|\n| Marks | 4 | 6 |¶" + TWO, 10),
    ],
)
def test_marks_are_counted_once(paper, text, marks):
    loaded = paper(text)
    assert (loaded.total_marks, loaded.doubts) == (marks, [])


@pytest.mark.parametrize("points", [50, 500])
def test_points_in_a_story_are_no_marks(paper, points):
    [problem] = paper(f"1. Ann wins the prize ({points} points) and loses half. What is left? [3 marks]").problems
    assert problem.marks == 3 and f"({points} points)" in problem.question


def test_the_end_of_a_thing_is_no_farewell(paper):
    [problem] = paper(
        "1. The rod is long.¶The end of the rod is fixed.¶Find $a$.¶This is the end of the exam."
    ).problems
    assert problem.question.split("\n\n") == ["The rod is long.", "The end of the rod is fixed.", "Find $a$."]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (r"\exercice{algebra/ex001} Justifier $a$.", "may fetch its question from a file"),
        (TWO + "Now some harder ones.¶1. Find $u$.¶2. Find $v$.", "the numbers start again"),
        ("1. Take $x$.¶(a) Find $a$.¶(b) Find $b$.¶(b) Find $c$.", "numbered b and follows b"),
        ("## Problem 1¶Find $a$.¶Problem 1. Find $z$.", "does not count on"),
        (framed("$$a=7$$"), "stands outside the questions"),
        ("1. Find $a$.¶# Answers¶Write them on this page.", "no numbered solutions"),
        (TWO + "# Answers¶7, 8", "no numbered solutions"),
        ("**Bonus:** Find $z$.¶" + TWO, "looks like a question"),
        (r"\question Find $a=\textcolor{red}{7}$.", "its own answer"),
        ("1. Find $a$. Key: 7", "its own answer"),
    ],
)
def test_what_may_be_misread_is_a_doubt(paper, text, reason):
    [doubt] = paper(text).doubts
    assert reason in doubt.reason


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("1. (10 marks) Find $a$. [3 marks] Find $b$. [4 marks]", 10),
        ("1. (5 marks) Find $a$. (3 marks) Find $b$. (4 marks)", 7),
        ("1. (10 marks) Solve these.¶(3 marks) Find $a$.¶(4 marks) Find $b$.", 10),
        ("## Problem 1: Limits (10 marks)¶Find $a$. [3]¶Find $b$. [4]", 10),
    ],
)
def test_a_leading_total_that_differs_is_doubted_and_not_added(paper, text, marks):
    loaded = paper(text)
    [doubt] = loaded.doubts
    assert (loaded.total_marks, doubt.line) == (marks, 1) and "states 7 more" in doubt.reason


HEADED = "## Problem 1¶Find $a$.¶## Problem 2¶Find $b$.¶"
LISTED = "1. Find $c$.\n2. Find $d$.¶"


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        (HEADED + LISTED + "3. Find $e$.", 12, "also that of the next question"),
        (framed("") + r"\begin{enumerate}\item Find $c$.\item Find $d$.\end{enumerate}¶3. Find $e$.", 3, "the next"),
        (HEADED + "### Hints¶1. Use $h$.¶2. Use $k$.", 9, "may be for any question"),
        (TWO + "**Hints**¶Use $h$.", 5, "may be for any question"),
        (TWO + "## Homework¶1. Discuss whether exam scores are normal.", 7, "taken for instructions"),
        (HEADED + "## Essay¶1. Discuss whether exam scores are normal.", 11, "taken for instructions"),
    ],
)
def test_an_ending_that_can_be_read_in_two_ways_is_a_doubt(paper, text, line, reason):
    [doubt] = paper(text).doubts
    assert doubt.line == line and reason in doubt.reason


@pytest.mark.parametrize(
    "text",
    [
        "1. (6 marks) Find $a$.¶(2 marks) Find $b$.",
        "## Problem 1¶" + LISTED + "## Problem 2¶" + LISTED + "3. Find $e$.",
        HEADED + "### Hint¶Use $h$.",
        "## Problem 1¶Find $a$.¶### Hints¶Use $h$.¶## Problem 2¶Find $b$.¶### Hints¶Use $k$.",
    ],
)
def test_their_ordinary_neighbours_have_no_doubt(paper, text):
    assert paper(text).doubts == []
