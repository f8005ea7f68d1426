"""Papers in many styles and languages, the doubts about them, and the reading as a file."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.cli.files import problems as problems_command
from mathmark.datasets.sources import save_paper
from mathmark.datasets.specs import DatasetSpec
from mathmark.errors import InputError
from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import BlockRole
from mathmark.papers.formats import read_document
from mathmark.papers.reading import reading_of
from mathmark.papers.structure import roles_of
from support.banks import fetch_bank, write_file, write_picture


@pytest.fixture
def paper(tmp_path):
    return lambda name, text: fetch_bank(write_file(tmp_path / name, text))


def texts(loaded):
    return [" ".join(problem.full_text.split()) for problem in loaded.problems]


# Each has a question of 4 marks about $x$, with the answer 7, and one of 6 about $y$, with parts about $u$ and $v$.
STYLES = {
    "own macro.tex": r"""\newcounter{n}\def\Auf#1{\stepcounter{n}\par{\bf Aufgabe \arabic{n}}\hfill{\it #1 Punkte}\\}
        \begin{document} Klausur. \begin{enumerate}\item Die Bearbeitungszeit ist 90 Minuten.
        \item Es sind maximal 10 Punkte zu erreichen.\end{enumerate}
        \Auf{4} $x$? \textbf{L\"osung:} 7 \Auf{3+3} $y$.
        \begin{itemize}\item[(a)] $u$? \item[(b)] $v$?\end{itemize} \vfill
        Viel Erfolg! \end{document}""",
    "unknown word.tex": "Feladvány 1. (4 pont) $x$?\n\n\\answer{7}\n\nFeladvány 2. (6 pont) $y$.\n\na) $u$?\n\nb) $v$?",
    "unnamed theorem.tex": r"""\newtheorem{es}{}\begin{document}\begin{es} (4 punti) $x$? \end{es}
        \emph{Svolgimento.} 7 \begin{es} (6 punti) $y$.

        (i) $u$?

        (ii) $v$?\end{es}\end{document}""",
    "key at the end.tex": r"""\textbf{\textsc{Exercice 1} \hfill 4 points}

        $x$ ?\par\textbf{\textsc{Exercice 2} \hfill 6 points}\par $y$.\par 1°) $u$ ?\par 2°) $v$ ?
        \begin{center}\textbf{Corrigé}\end{center} \textbf{Exercice 1}\par 7""",
    "sections.tex": r"""\section{[4 marks]} $x$? \answer{7} \section{(6 marks)} $y$.
        \subsection{} $u$? \subsection{} $v$? \section*{References} A First Course.""",
    "boxed numbers.tex": "\\fbox{1} $x$? (4点)\n\n答: 7\n\n\\fbox{2} $y$. (各3点)\n\n(1) $u$?\n\n(2) $v$?",
    "score table.tex": r"""\begin{tabular}{ccc}Задача & 1 & 2\\ Баллы & 4 & 6\end{tabular}
        \begin{enumerate}\item[A1.] $x$? \item[Ответ:] 7 \item[A2.] $y$.
        \begin{enumerate}\item $u$? \item $v$?\end{enumerate}\end{enumerate}""",
    "han.md": "满分 10 分。\n\n## 一、填空题（每小题 4 分）\n\n1．$x$?\n\n【答案】7\n\n## 二、解答题\n\n"
    "2．（本题 6 分）$y$.\n（1）$u$?\n（2）$v$?",
    "letters.md": "**A**\n\n(4 punkty) $x$?\n\nOdp.: 7\n\n**B**\n\n(6 punktów) $y$.\n\n"
    "\\begin{itemize}\n\\item[a.] $u$?\n\\item[b.] $v$?\n\\end{itemize}",
    "chunks.Rmd": "---\ntitle: Lab\n---\n```{r, include=FALSE}\nsecret <- 7\n```\n**Questão 1** (4,0 pontos) $x$?\n\n"
    "Resposta: 7\n\n**2ª Questão:** (valor: 6,0) $y$.\n\n1. $u$?\n1. $v$?\n\nBoa prova!",
    "divs.qmd": "::: {#exr-a}\n$x$? [4 pts]\n:::\n\n::: {.callout-tip}\n## Solution\n7\n:::\n\n"
    "::: {#exr-b}\n$y$. [6 pts]\n\n(a) $u$?\n(b) $v$?\n:::",
    "calls.typ": "#set page(margin: 2cm)\n#let problem(points: 0, body) = [#body]\n#problem(points: 4)[$x$? // 7\n]\n"
    "#solution[7]\n#problem(points: 6)[\n  $y$.\n  + $u$?\n  + $v$?\n]",
}


@pytest.mark.parametrize("name", STYLES)
def test_questions_are_found_in_any_style_and_language(paper, name):
    loaded = paper(name, STYLES[name])
    assert [text.replace(" ?", "?") for text in texts(loaded)] == ["$x$?", "$y$. $u$?", "$y$. $v$?"]
    assert [(each.marks, each.reference) for each in loaded.problems] == [(4, "7"), (3, None), (3, None)]
    assert "".join(each.question_label[-1] for each in loaded.problems) in ("122", "ABB") and loaded.doubts == []


def twice(pattern):
    """Two questions, about $a$ and $b$, each with the solution $k=7$."""
    return "\n\n".join(
        pattern.replace("@", f"Find ${name}$.").replace("§", n) for n, name in zip("12", "ab", strict=True)
    )


WORKING = "So by the usual rule for all such sums as this one we obtain $k=7$."


@pytest.mark.parametrize(
    ("name", "text", "is_sure"),
    [
        ("a.md", twice("§. @ (Answer: $k=7$)"), True),
        ("a.md", twice("§. @ **Ans:** $k=7$"), True),
        ("a.md", twice("§. @\n\n解 $k=7$"), True),
        ("a.md", twice("§. @\n\n--- Solución ---\n\n$k=7$"), True),
        ("a.md", twice("§. @\n\n*Éléments de correction :* $k=7$"), True),
        ("a.md", twice("## Problem §\n@\n\n## Problem §: Solution\n$k=7$"), True),
        ("a.Rmd", twice("§. @\n\n```{asis, echo=params$full}\n$k=7$\n```"), True),
        ("a.qmd", twice('§. @\n\n::: {.callout-tip collapse="true"}\n$k=7$\n:::'), True),
        (
            "a.tex",
            twice(r"\begin{frame}[t]{Problem §} @ \pause\begin{block}{Solution}$k=7$\end{block}\end{frame}"),
            True,
        ),
        ("a.tex", r"\Newassociation{zz}{Zz}{file}" + twice(r"\question @ \begin{zz}$k=7$\end{zz}"), True),
        ("a.typ", "#let zz(x) = if with-answers { x }\n" + twice("+ @\n#zz[$k=7$]"), True),
        ("a.md", twice(f"§. @\n\n{WORKING}"), False),
        ("a.md", twice("§. @\n\n> $k=7$"), False),
        ("a.md", twice("**Q§:** @\n\n**A§:** $k=7$"), False),
        ("a.typ", twice("+ @\n\n  #text(fill: blue)[$k=7$]"), False),
        ("a.tex", twice(r"\question @ {\color{blue}$k=7$}"), False),
        ("a.tex", twice(r"\question @ \hfill [$k=7$]"), False),
        ("a.tex", twice(r"\question @ \begin{zz}We find $k=7$.\end{zz}"), False),
        ("a.tex", twice(rf"\question @ \par\textit{{{WORKING}}}"), False),
        ("a.tex", r"\newif\ifzz\zztrue" + twice(rf"\question @ \ifzz {WORKING}\fi"), False),
        ("a.tex", r"\newcommand{\zz}[1]{#1}" + twice(f"\\question @\n\\zz{{{WORKING}}}"), False),
    ],
)
def test_what_is_set_apart_below_each_task_is_not_asked(paper, name, text, is_sure):
    loaded = paper(name, text)
    assert texts(loaded) == ["Find $a$.", "Find $b$."] and bool(loaded.doubts) != is_sure
    assert all("k=7" in f"{each.reference} {each.solution}" for each in loaded.problems)


@pytest.mark.parametrize(
    "note", [r"\textbf{Hint:} try $k=7$.", r"{\color{blue}Is $k=7$?}", r"\begin{lemma}$k=7$\end{lemma}"]
)
def test_a_hint_or_a_further_task_below_each_task_is_asked(paper, note):
    loaded = paper("a.tex", twice(f"\\question @\n\n{note}"))
    assert ["k=7" in each for each in texts(loaded)] == [True, True] and loaded.doubts == []


@pytest.mark.parametrize(
    "text",
    [
        twice(r"\begin{question}{4} @ \end{question}"),
        twice("Esercizio n. §\n\n@ \\begin{flushright}(4 punti)\\end{flushright}"),
        twice(r"\aufgabe{Folgen}{4} @"),
        twice(r"\section*{Esercizio § \hfill [punti 4]} @"),
        twice(r"\textsc{Exercice n\textsuperscript{o}§} \dotfill /4\par @"),
        "Barème : exercice 1 : 4 points, exercice 2 : 4 points.\n\n" + twice(r"\section*{Exercice §} @"),
        twice("Question §\n\n@\n\n\\hfill\\textbf{(Total 4 marks)}") + "\n\n\\textbf{TOTAL FOR PAPER: 8 MARKS}",
        "Questions 1--2 are worth 4 points each.\n\n" + twice("§. @"),
        twice("§. @") + "\n\n\\textbf{Normering}\n\n\\begin{tabular}{ll}1: 4 & 2: 4\\end{tabular}",
        r"\begin{tabular}{lll} No. & Task & Marks\\" + twice(r"§. & @ & 4\\") + r"\end{tabular}",
        r"\begin{coverpages}\begin{enumerate}\item Be calm. \item Show all work.\end{enumerate}\end{coverpages}"
        + twice("\\question[4] \\\n@"),
    ],
)
def test_marks_are_read_wherever_they_stand(paper, text):
    loaded = paper("a.tex", text)
    assert texts(loaded) == ["Find $a$.", "Find $b$."]
    assert ([each.marks for each in loaded.problems], loaded.doubts) == ([4, 4], [])


@pytest.mark.parametrize(
    "listed",
    [
        "Marks: 1a: 4, 1b: 2, 2: 3",
        "| Question | 1(a) | 1(b) | 2 | Total |\n|-|-|-|-|-|\n| Marks | 4 | 2 | 3 | 9 |",
        "| Aufgabe | Punkte |\n|-|-|\n| 1a | 4 |\n| 1b | 2 |\n| 2 | 3 |",
    ],
)
def test_marks_are_read_from_a_list_by_part(paper, listed):
    loaded = paper("a.md", f"{listed}\n\n1. Let $x=1$.\n\n(a) Find $a$.\n\n(b) Find $b$.\n\n2. Find $c$.")
    assert ([each.marks for each in loaded.problems], loaded.doubts) == ([4, 2, 3], [])


@pytest.mark.parametrize(
    ("alternative", "labels"),
    [
        ("2. $b$? [5]\n\n3. $c$? [2]", "1 2 3"),
        ("$b$?\n\n2. $c$? [2]", "1 1-or 2"),
        ("1. $b$? [5]\n\n2. $c$? [2]", "1 1-or 2"),
    ],
)
def test_one_of_two_questions_with_an_or_between_them_counts(paper, alternative, labels):
    loaded = paper("a.md", f"1. $a$? [5]\n\n**OR**\n\n{alternative}")
    assert texts(loaded) == ["$a$?", "$b$?", "$c$?"] and [each.source_id for each in loaded.problems] == labels.split()
    assert (loaded.total_marks, loaded.doubts) == (7, [])


def test_ticked_boxes_are_options_with_their_answer(paper):
    [problem] = paper("a.md", "1. Which is odd?\n\n- [ ] 2\n- [x] 3\n").problems
    assert (problem.question, problem.reference) == ("Which is odd?\n\n(A) 2\n(B) 3", "B")


def test_a_task_with_marks_above_the_numbered_ones_is_a_question(paper):
    loaded = paper("a.md", "**Theory** (2 marks). State the chain rule.\n\n" + twice("Exercise §. (4 marks) @"))
    assert [each.marks for each in loaded.problems] == [2, 4, 4]


@pytest.mark.parametrize("which", ["the next two questions", "questions 2 and 3"])
def test_text_for_the_next_questions_is_asked_with_those_alone(paper, which):
    loaded = paper("a.md", f"1. Find $a$.\n\nFor {which}, let $k=2$.\n\n2. Find $b$.\n\n3. Find $c$.\n\n4. Find $d$.")
    assert ["k=2" in each for each in texts(loaded)] == [False, True, True, False]


@pytest.mark.parametrize("marks", ["2 marks each, total 6 marks", "Total 6 marks, 2 marks each"])
def test_a_total_beside_marks_for_each_is_what_counts(paper, marks):
    for items in ("$a$, $b$ and $c$.", "\n\n(a) $a$\n\n(b) $b$\n\n(c) $c$"):
        assert paper("a.md", f"1. ({marks}) Find {items}\n\n2. (4 marks) Find $y$.").total_marks == 10


@pytest.mark.parametrize(
    ("text", "references"),
    [
        ("1. Find $a$.\n2. Find $b$.\n\n# Solutions of cubics\n\n1. Solve $x^3=1$.\n2. Solve $x^3=8$.", [None] * 4),
        (twice("§. @") + "\n\n# Solutions\n\n" + twice("§. @\n\n$k=7$"), ["$k=7$"] * 2),
        ("1. What is $1+1$?\n\nA. 1\nB. 2\nC. 3\n\nAnswer: 2", ["2"]),
        ("1. Let $x=b/2$.\n\n(a) Find $2x$.\n\nAnswer: b\n\n(b) Find $3x$.", ["b", None]),
    ],
)
def test_answers_are_told_from_questions_and_options(paper, text, references):
    assert [each.reference for each in paper("a.md", text).problems] == references


def test_marks_for_each_count_the_bullets(paper):
    assert paper("a.md", "1. (2 marks each) Solve:\n\n   * $a$\n   * $b$\n\n2. (1 mark) $c$?").total_marks == 5


def test_a_heading_with_marks_beside_numbered_ones_is_a_question(paper):
    loaded = paper("a.md", "## Cours (2 points)\n$c$ ?\n\n" + twice("## Exercice § (4 points)\n@"))
    assert [each.marks for each in loaded.problems] == [2, 4, 4] and texts(loaded)[1] == "Find $a$."


FIVE = "## Section A\n\n1. $a$? [5]\n\n## Section B\n\n{}\n\n2. $b$? [10]\n3. $c$? [10]\n4. $d$? [10]\n"


@pytest.mark.parametrize(
    "text",
    [
        FIVE.format("Answer any TWO of the following three questions."),
        FIVE.format("One hour section, do two questions."),
        FIVE.format("Le candidat traite 2 exercices parmi les 3."),
        FIVE.format("Bearbeiten Sie zwei der drei Aufgaben."),
        "Answer all questions in Section A and two questions from Section B. Total: 25 marks.\n\n" + FIVE.format(""),
    ],
)
def test_a_choice_rule_applies_to_its_section(paper, text):
    loaded = paper("exam.md", text)
    rules = [(each.choice_group, each.choice_count) for each in loaded.problems]
    assert rules == [(None, None), *[("best 2 of 2, 3, 4", 2)] * 3]
    assert (loaded.total_marks, loaded.doubts) == (25, []) and texts(loaded)[1] == "$b$?"


@pytest.mark.parametrize(
    ("name", "text", "line", "reason"),
    [
        ("a.md", "1. $a$?\n\n2. $b$?\n\n4. $d$?", 5, "numbered 4 and follows 2"),
        ("a.md", "Total: 12 marks\n\n1. $a$? [5]\n2. $b$? [6]", 1, "total of 12 marks"),
        ("a.md", "1. $a$? [5]\n2. $b$?", 2, "no marks were found"),
        ("a.md", "1. $a$? [5]\n2. $b$? [6]\n\nSolution: 3\n\nTotal: 12 marks", 6, "total of 12 marks"),
        ("a.md", "1. (5 zog) $a$?\n2. (5 zog) $b$?\n3. (5 zog) $c$?", 1, '"zog" was taken to mean marks'),
        ("a.md", "Do 2 of these questions.\n\n1. $a$? [5]\n2. $b$? [6]\n3. $c$? [7]", 1, "best 2 of 1, 2, 3"),
        ("a.md", "Find $a$.\n\nFind $b$.", 1, "nothing numbers the questions"),
        ("a.md", "1. $a$?\n2. $b$?\n\n# Answers\n\n1. 3\n\n7. 3", 8, "fits none"),
        ("a-solutions.md", "1. $a$? It is 3.\n2. $b$? It is 4.", 1, "speaks of solutions"),
        ("a.Rmd", "1. $a$?\n2. Is `r mean(x)` odd?", 2, "not run"),
        ("a.tex", "\\question $a$?\n\\question \\tf[T] $b>0$.", 2, r"\tf is not defined"),
        ("a.tex", "\\question $a$? \\begin{choices}\n\\yep{1}\\choice 2\\end{choices}", 2, "around an option"),
        ("a.tex", "\\question $a$?\n\\input{gone}", 2, "was not read"),
        (
            "a.tex",
            "\\question $a$?\n\n{\\color{blue} By symmetry it must vanish everywhere.}",
            3,
            "reads like its solution",
        ),
        ("a.md", "1. $a$?\n\n**Answer:**\n\nAnd why?\n\n2. $b$?", 5, "reads like a question"),
        ("a.md", "1. [4] Do one of these.\n\n(a) Find $a$.\n\n(b) Find $b$.", 1, "among its parts"),
        ("a.md", "Out of 10 marks.\n\n1. $a$? [5]\n2. $b$? [5]\n3. $c$? [5]", 1, "best 2 of 1, 2, 3"),
        ("a.md", "Q1. $a$?\n\nQ2. $b$?\n\nQ1. $a=3$\n\nQ2. $b=4$", 5, "may be solutions"),
        ("a.typ", "#problem(3)\n$a$?\n#problem(7)\n$b$?", 1, "mere labels"),
        ("a.md", "1. [5]\n\n(a) Find $a$.\n\nOR\n\n(b) Find $b$.", 3, "may offer a choice"),
        ("a.md", "1. Which is $a$?\n\n(A) 1\n(B) **2**\n(C) 3", 1, "its own answer"),
        ("a.tex", "\\question $a$? It is odd. \\qed", 1, "ends a proof"),
        ("a.tex", "\\exo{5} $a$?\n\\exo{3} $b$?", 1, "taken for marks"),
        ("a.typ", "+ $a$?\n#for n in (1, 2) [+ $n$?]", 2, "not run"),
    ],
)
def test_what_is_left_over_or_guessed_is_a_doubt(paper, name, text, line, reason):
    loaded = paper(name, text)
    assert [(each.line, reason in each.reason) for each in loaded.doubts] == [(line, True)]
    assert "--accept-reading" in loaded.refusal


@pytest.mark.parametrize("marks", ["(bonus, 3 points)", "(3 Bonuspunkte)", "$3$ points. Bonus:", "(Optional) [3]"])
def test_a_bonus_is_outside_the_total(paper, marks):
    loaded = paper("exam.md", f"1. $a$? (4 + 1 bonus points)\n2. {marks} $b$?")
    assert [(each.marks, each.bonus_marks) for each in loaded.problems] == [(4, None), (None, 3)]
    assert texts(loaded)[1].count("$") == 2


def essence(loaded):
    return [replace(each, source_row=0, original_question="") for each in loaded.problems]


def test_a_saved_reading_gives_the_same_problems_and_can_be_corrected(tmp_path):
    write_picture(tmp_path / "graph.png")
    source = write_file(
        tmp_path / "exam.tex",
        r"""Throughout, $k=2$. Answer two of the questions.
        \question[4] Solve \begin{equation}x=k\label{e}\end{equation} \answer[tolerance=0.1]{2}
        \question \includegraphics{graph} \begin{parts}\part[2] Use \eqref{e}. \fillin[1] \fillin[2]
        \uplevel{Now $m=1$.}
        \part[3] ## Hence find $m$. \begin{solution}\boxed{1}\end{solution}\end{parts} Do not round.
        \question Why? \bonusquestion[1] How?""",
    )
    out = tmp_path / "out" / "reading.md"
    out.parent.mkdir()
    listed = json.loads(CliRunner().invoke(problems_command, [str(source), "--json", "--out", str(out)]).stdout)
    assert listed["marks"] == 9 and {each["line"] for each in listed["doubts"]} == {1, 6}
    original, again = fetch_bank(source), fetch_bank(out)
    assert essence(again) == essence(original) and again.problems[1].images and again.doubts == []
    out.write_text(out.read_text().replace("## Question 3", "## Question 3 [6 marks]"))
    assert fetch_bank(out).total_marks == 11


def test_only_a_paper_has_a_reading(tmp_path):
    table = write_file(tmp_path / "bank.csv", "question,answer\nHalve 8.,4\n")
    with pytest.raises(InputError, match="is a table"):
        save_paper(DatasetSpec(source=str(table)), tmp_path / "reading.md")


def test_a_reading_follows_the_roles_that_it_is_given(tmp_path):
    path = write_file(tmp_path / "exam.md", "1. $a$?\n\nIt is 3.\n\n2. $b$?")
    document = read_document(SourceFile(path, path.name), Folder(tmp_path))
    assert [role.kind for role in roles_of(document)] == ["question", "text", "question"]
    reading = reading_of(document, [BlockRole("question", marks=2), BlockRole("solution"), BlockRole("unknown")])
    assert [(each.text, each.solution, each.marks) for each in reading.questions] == [("$a$?", "It is 3.", 2)]
    assert [each.line for each in reading.doubts] == [5]


PIECES = [
    "\n\n", "\n", "1. ", "2. ", "(a) ", "(b) ", "(i) ", "Problem 1. ", "Problem 2. ", "Solution: ", "Answers",
    "Find $x$. ", "[3 marks]", "Bonus: ", "Answer two of the questions. ", "# ", r"\item ", r"\question ",
    r"\part ", r"\section{A}",
    r"\begin{enumerate}", r"\end{enumerate}", r"\begin{problem}", r"\end{problem}",
    "{", "}", "$", ":::", "#f[", "]", "+ ",
]  # fmt: skip


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from([".tex", ".md", ".typ"]))
def test_any_text_is_read_or_refused_with_a_reason(tmp_path_factory, pieces, suffix):
    path = write_file(tmp_path_factory.getbasetemp() / f"any{suffix}", "".join(pieces))
    try:
        document = read_document(SourceFile(path, path.name), Folder(path.parent))
    except InputError:
        return
    roles = roles_of(document)
    reading = reading_of(document, roles)
    assert len(reading.questions) >= sum(role.kind == "question" for role in roles)
