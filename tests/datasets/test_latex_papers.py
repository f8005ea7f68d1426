import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.datasets.problems import marks_in_words, require_fit
from mathmark.errors import InputError
from support.banks import fetch_bank, load_bank, write_file


@pytest.fixture
def paper(tmp_path):
    def load(body, preamble="", **options):
        text = f"\\documentclass{{exam}}{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}"
        return fetch_bank(write_file(tmp_path / "paper.tex", text), **options)

    return load


def texts(loaded):
    return [" ".join(problem.full_text.split()) for problem in loaded.problems]


@pytest.mark.parametrize(
    ("preamble", "use", "spelled"),
    [
        (r"\newcommand{\d}[2][x]{D_#1 #2}", r"\d{f} + \d[t]g", "D_x f + D_t g"),
        (r"\def\pair(#1,#2){#2/#1}", r"\pair(a,b)", "b/a"),
        (r"\let\eps\varepsilon\def\e{\eps}", r"\e x", r"\varepsilon x"),
        (r"\let\old\sqrt\renewcommand{\sqrt}[1]{\old{#1\,}}", r"\sqrt2", r"\sqrt{2\,}"),
        (r"\DeclarePairedDelimiter\abs{\lvert}{\rvert}", r"\abs*{x}\abs[\big]{y}", r"\lvert x\rvert\lvert y\rvert"),
        (r"\NewDocumentCommand{\n}{som}{\IfBooleanT{#1}{!}#3\IfValueT{#2}{_#2}}", r"\n*[2]{u}\n{v}", "!u_2v"),
        (
            r"\newenvironment{m}[1]{\begin{#1}}{!}\newenvironment{col}{\begin{pmatrix}}{\end{pmatrix}}",
            r"\begin{col}1\end{col}",
            r"\begin{pmatrix}1\end{pmatrix}",
        ),
        (r"\newif\ifresit\resittrue", r"\ifresit 7\else 9\fi \iff \iffalse 1\fi 2", r"7 \iff 2"),
        (r"\def\v{2}", r"\ifnum\v=1 3\else 4\fi", "4"),
        (r"\def\k{1}", r"{\def\k{2}\k}\k", "{2}1"),
    ],
)
def test_macros_are_spelled_out(paper, preamble, use, spelled):
    assert texts(paper(rf"\question Find ${use}$.", preamble))[0].replace("$ ", "$") == f"Find ${spelled}$."


@pytest.mark.parametrize(
    ("preamble", "answer"),
    [
        ("", r"\fillin[731][2in]"),
        ("", r"\answerline[731]"),
        ("", r"$\answer[tolerance=0.1]{731}$"),
        ("", r"\begin{equation} x = \answer{731} \end{equation}"),
        ("", r"\ifprintanswers \textcolor{red}{731} \else \vspace{1in} \fi"),
        ("", r"\ifprintanswers\begin{solution}\boxed{731}\end{solution}\fi"),
        ("", r"\spaceSolution{2in}{So \boxed{731}.}"),
        ("", "\n\nAnswer: 731"),
        (r"\newcommand{\ans}[1]{\textcolor{red}{#1}}", r"\ans{731}"),
        (r"\renewcommand{\answer}[1]{}", r"\answer{731}"),
        (r"\newif\ifkey\newcommand{\gap}[2]{\ifkey #2\else\rule{#1}{1pt}\fi}", r"\gap{1in}{731}"),
        (r"\newif\ifhidesolutions\ifhidesolutions\def\z#1{}\else\def\z#1{#1}\fi", r"\z{731}"),
        (r"\newcommand{\z}[1]{\ifthenelse{\boolean{answers}}{#1}{}}", r"\z{731}"),
        (r"\newcommand{\z}[1]{\ifx\SOLS\undefined\else#1\fi}", r"\z{731}"),
        (r"\newtheorem*{s}{Solution}", r"\begin{s}\boxed{731}\end{s}"),
        (r"\NewEnviron{z}{\ifanswers\BODY\fi}", r"\begin{z}731\end{z}"),
        (r"\newcommand{\z}[1]{\underline{\phantom{#1}}}", r"\z{731}"),
        (r"\excludecomment{mysolution}", r"\begin{mysolution}731\end{mysolution}"),
    ],
)
def test_an_answer_is_the_reference_and_is_never_asked(paper, caplog, preamble, answer):
    first, second = paper(
        rf"\question Find 17 times 43. {answer} \question Add 1 and 2.\answer{{3}}", preamble
    ).problems
    assert (first.reference, first.marked_by, second.full_text) == ("731", "rules", "Add 1 and 2.")
    assert "731" not in first.full_text and not caplog.text


@pytest.mark.parametrize("leak", [r"\boxed{731}", r"\textcolor{red}{731}", r"\theAnswerIs{731}"])
def test_a_prompt_that_seems_to_hold_its_answer_is_a_doubt(paper, leak):
    [doubt] = paper(rf"\question Add 1 and 2. Answer: \rule{{1in}}{{1pt}} \question Find 17 times 43. {leak}").doubts
    assert doubt.excerpt.startswith("Find 17") and ("answer" in doubt.reason or "solution" in doubt.reason)


@pytest.mark.parametrize(
    ("solution", "reference", "marked_by"),
    [
        (r"$t=\boxed{2}$ and $t=\boxed{5}$.", "2, 5", "rules"),
        (r"$x=\boxed{2}$, $y=\boxed{5}$.", "x = 2, y = 5", "rules"),
        (r"We guess \boxed{2}. Indeed it is \boxed{2}.", "2", "rules"),
        (r"First $u=\boxed{2}$. Squaring, we find \boxed{4}.", "2, 4", "judge"),
    ],
)
def test_every_box_counts(paper, solution, reference, marked_by):
    [problem] = paper(rf"\question Solve it. \begin{{solution}}{solution}\end{{solution}}").problems
    assert (problem.reference, problem.marked_by) == (reference, marked_by)


def test_several_blanks_are_numbered_and_go_to_a_judge(paper, caplog):
    [problem] = paper(
        r"""\begin{exercise} $1+1=\answer{2}$, which is
        \begin{multipleChoice}\choice{odd}\choice[correct]{even}\end{multipleChoice}\end{exercise}"""
    ).problems
    assert problem.question == "$1+1=\\_\\_(1)\\_\\_$, which is\n\n(A) odd\n(B) even \\_\\_(2)\\_\\_"
    assert (problem.reference, problem.marked_by) == ("2, B", "judge") and "several blanks" in caplog.text


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        ("", r"\question [4] A? \question[6] B. \begin{parts}\part C? \part[4] D?\end{parts} \bonusquestion[5] E?"),
        (
            "",
            "\\question[4] A? \\question B. \\begin{parts}\\part[2] C? \\part[4] D?\\end{parts}\n\nBONUS (5 pts): E?",
        ),
        (
            "",
            r"""\begin{enumerate}\item (4 points) A? \item \textbf{[6 marks]} B. \begin{enumerate}\item C? \hfill[2]
            \item D? \hfill (4)\end{enumerate}\item (Extra credit) E? (5 pts)\end{enumerate}""",
        ),
        (
            r"\newcounter{q}\newcounter{p}[q]\newcommand{\pts}[1]{(\emph{#1 pts})}"
            r"\def\Q{\par\stepcounter{q}\textbf{\arabic{q}.}}\def\P{\par\stepcounter{p}{\bf(\alph{p})}}",
            r"\Q\pts{4} A? \Q B. \P\pts{2} C? \P\pts{4} D? \par\textbf{Extra Credit.} \pts{5} E?",
        ),
        (
            r"\newenvironment{problem}[1]{\textbf{Problem} (#1 points)}{}",
            r"""\begin{problem}{4} A? \end{problem}\begin{problem}{6} B. \begin{enumerate}\item C? \mrks{2}\item D?
            \end{enumerate}\end{problem}\section*{Bonus}\begin{problem}{5} E? \end{problem}""",
        ),
        (
            "",
            r"""\textbf{Instructions}\begin{enumerate}\item Use a pen.\end{enumerate}\section*{Paper}\begin{enumerate}
            \item {\bf 4 points.} A? \item (2+4 pts) B. \begin{enumerate}\item C? \marginpar{[2]}
            \item D? \hfill 4 marks \end{enumerate}\item[Bonus] E? [5]\end{enumerate}""",
        ),
        (
            "",
            r"""\section*{Question 1 \hfill [4 marks]} A? \section*{Question 2 (6 marks)} B. \subsection*{(a)} C? [2]
            \subsection*{(b)} D? \section*{Bonus (5 marks)} E?""",
        ),
    ],
    ids=["exam class", "typed bonus", "enumerate", "own numbering", "own environment", "in the margin", "headings"],
)
def test_marks_add_up_to_the_total_without_the_bonus(paper, preamble, body):
    loaded = paper(f"Total: 10 marks.\n\n{body}", preamble)
    assert [(each.marks, each.bonus_marks) for each in loaded.problems] == [(4, None), (2, None), (4, None), (None, 5)]
    assert texts(loaded)[:3] == ["A?", "B. C?", "B. D?"] and texts(loaded)[3].endswith("E?")
    assert marks_in_words(loaded) == "Total: 10 marks, and 5 bonus marks." and not loaded.doubts


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 40), st.lists(st.integers(0, 3), max_size=4)), min_size=1, max_size=4))
def test_a_parents_marks_are_never_lost(tmp_path_factory, questions):
    def listed(kind, insides):
        items = "".join(rf"\{kind} Why? {each}" for each in insides)
        return items and rf"\begin{{{kind}s}}{items}\end{{{kind}s}}"

    text = "".join(
        rf"\question[{marks}] Let n be 1. {listed('part', [listed('subpart', [''] * count) for count in parts])}"
        for marks, parts in questions
    )
    problems = load_bank(write_file(tmp_path_factory.mktemp("paper") / "paper.tex", text)).problems
    assert sum(problem.marks for problem in problems) == pytest.approx(sum(marks for marks, _ in questions))


def test_marks_that_disagree_or_are_missing_are_doubts(paper):
    loaded = paper(r"Total: 20. \question[9] \begin{parts}\part[2] A?\part[4] B?\end{parts}\question C?")
    for words in ("states 9 marks and its parts state 6", '"C?"): no marks', "total of 20"):
        assert words in " ".join(map(str, loaded.doubts))


def test_text_outside_questions_goes_with_those_it_is_for(paper):
    loaded = paper(
        r"""\section*{Final exam} Calculators are not allowed. Throughout, $g(x)=2x$.
        \section*{Section A} Differentiate these. \begin{questions}\question $g$
        \uplevel{The next question is about a bag of 3 red and 4 blue balls.} \question Count them. \question $g^2$
        \section*{Section B} \question Let $n=1$. \begin{parts}\part Find $n$. \uplevel{Now $m=2$.} \part Find $m$.
        \end{parts}\end{questions} Useful formula: \(e^0=1\). \section*{For markers} All answers are $x=7$."""
    )
    bag = "The next question is about a bag of 3 red and 4 blue balls."
    assert [
        text.removeprefix("Throughout, $g(x)=2x$. ").replace(r"Useful formula: \(e^0=1\).", "F")
        for text in texts(loaded)
    ] == [
        "Differentiate these. F $g$",
        f"Differentiate these. {bag} F Count them.",
        "Differentiate these. F $g^2$",
        "F Let $n=1$. Find $n$.",
        "F Let $n=1$. Now $m=2$. Find $m$.",
    ]
    assert all(text.startswith("Throughout") for text in texts(loaded))
    assert len({problem.stem_id for problem in loaded.problems}) == 4


def test_references_bring_what_they_point_at(paper, caplog):
    loaded = paper(
        r"""\question Solve \begin{equation} x^2=4 \label{eq}\end{equation}
        \question Let $y=3$. \begin{parts}\part\label{p} Find $2y$. \answer{6} \part Find $5y$.
        \part Use part \ref{p} and \eqref{eq}, but not \ref{gone}.\end{parts}"""
    )
    equation = r"\begin{equation} x^2=4 \tag{1}\end{equation}"
    first, _, plain, last = texts(loaded)
    assert (first, plain) == (f"Solve {equation}", "Let $y=3$. Find $5y$.")
    assert equation in last and "(a) Find $2y$." in last and "Use part (a) and (1)" in last and "6" not in last
    assert "label 'gone'" in caplog.text


def test_includes_are_followed_inside_the_folder_only(paper, tmp_path):
    (tmp_path / "parts").mkdir()
    write_file(tmp_path / "style.sty", r"\newcommand{\R}{\mathbb{R}}")
    write_file(tmp_path / "parts" / "one.tex", r"\question Is $\R$ a field? \input{parts/two}")
    write_file(tmp_path / "parts" / "two.tex", "\n\\question Why?")
    assert texts(paper(r"\input parts/one ", r"\usepackage{amsmath,style}")) == [r"Is $\mathbb{R}$ a field?", "Why?"]
    write_file(tmp_path / "other.tex", r"\question Whither?")
    inner = write_file(tmp_path / "parts" / "inner.tex", r"\input{../style.sty}\question Is $\R$? \input{../other}")
    assert texts(alone := fetch_bank(inner)) == [r"Is $\mathbb{R}$?"] and "--root" in str(alone.doubts[0])
    assert texts(rooted := fetch_bank(inner, root=str(tmp_path)))[1] == "Whither?" and not rooted.doubts
    write_file(tmp_path / "parts" / "two.tex", "\n\\input{parts/two}")
    with pytest.raises(InputError, match=r"line 2 of parts/two\.tex: .input expands past 50 levels"):
        paper(r"\input{parts/one}")


def test_a_command_that_works_out_where_its_file_lies_is_followed(paper, tmp_path):
    (tmp_path / "bank").mkdir()
    write_file(tmp_path / "bank" / "2001.tex", "Find $a$.")
    fetches = r"\newcommand{\task}[1]{\expandafter\input{\csname folder\endcsname/#1}}"
    assert texts(paper(r"\task{2001}", fetches)) == ["Find $a$."]


def test_plain_counters_number_questions(paper):
    counted = r"\newcount\n \n=4 \def\q{\advance\n by 1 \medskip{\bf\the\n.} }"
    assert [each.source_id for each in paper(r"\q Find $a$. \q Find $b$.", counted).problems] == ["5", "6"]


def test_options_with_one_picked_out_for_markers(paper):
    options = r"\begin{enumerate}\item 2 \item \pick{3} \item 4\end{enumerate}"
    [problem] = paper(rf"\question Which is odd? {options}", r"\def\pick#1{\ifkey\fbox{#1}\else#1\fi}").problems
    assert (problem.question, problem.reference) == ("Which is odd?\n(A) 2\n(B) 3\n(C) 4", "B")


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        ("", r"\begin{list}{\arabic{q}.}{\usecounter{q}} \item Find $a$. \item Find $b$. \end{list}"),
        ("", r"\begin{enumerate}\setlength\itemsep\bigskipamount \item Find $a$. \item Find $b$.\end{enumerate}"),
        ("", r"1. Find $a$. \vskip 1,5 true cm 2. Find $b$."),
        ("", r"\begin{problem}\end{problem} Find $a$. \begin{problem}\end{problem} Find $b$."),
        (
            r"\newenvironment{exercise}{\begin{description}}{\end{description}}",
            r"\begin{exercise}\item[1.] Find $a$. \item[2.] Find $b$.\end{exercise}",
        ),
    ],
)
def test_the_settings_of_a_list_are_no_text(paper, preamble, body):
    loaded = paper(body, preamble)
    assert (texts(loaded), loaded.doubts) == (["Find $a$.", "Find $b$."], [])


def test_an_item_without_a_label_is_no_question(paper):
    loaded = paper(r"\begin{enumerate}\item[] Let $k=2$. \item Find $k+1$. \item Find $k+2$.\end{enumerate}")
    assert texts(loaded) == ["Let $k=2$. Find $k+1$.", "Let $k=2$. Find $k+2$."]


@pytest.mark.parametrize("option", [r"\correct 2", r"\answer{2}"])
def test_an_option_that_is_called_the_answer_is_offered(paper, option):
    loaded = paper(rf"\question Find $1+1$. \begin{{choices}}\choice 1 \choice {option} \choice 3\end{{choices}}")
    assert (texts(loaded), loaded.problems[0].reference) == (["Find $1+1$. (A) 1 (B) 2 (C) 3"], "B")


def test_unread_definitions_stop_a_run_only_if_a_question_needs_them(paper):
    assert not paper(r"\question Find $\sin\pi$.", r"\input{../shared}").doubts
    loaded = paper(r"\question Find $\rk A$.", r"\input{../shared}")
    with pytest.raises(InputError, match=r"(?s)\\rk.*\\input\{\.\./shared\}.*--out.*--accept-reading"):
        require_fit("paper.tex", loaded, loaded.problems)
    accepted = paper(r"\question Find $\rk A$.", r"\input{../shared}", accept_reading=True)
    require_fit("paper.tex", accepted, accepted.problems)


def test_a_macro_that_doubles_itself_is_stopped(paper):
    with pytest.raises(InputError, match="expands past 1,000,000"):
        paper(r"\question \a{x}", r"\def\a#1{\a{#1#1#1#1#1#1#1#1#1#1#1#1#1#1#1#1#1#1}}")


def test_a_stray_solution_is_not_passed_to_the_next_question(paper):
    loaded = paper(
        r"""\begin{problem} Double 4.\end{problem}\begin{mine} It is $x=8$.\end{mine}
        \begin{problem} Halve it.\end{problem}"""
    )
    assert texts(loaded) == ["Double 4.", "Halve it."] and "may be a solution" in loaded.doubts[0].reason


def test_a_question_inside_a_list_of_parts_is_a_question(paper):
    loaded = paper(r"\question Double 4. \begin{parts}\question Halve 6.\end{parts} \begin{solution}8\end{solution}")
    assert texts(loaded) == ["Double 4.", "Halve 6."]
