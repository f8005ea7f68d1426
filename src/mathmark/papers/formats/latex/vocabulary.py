"""What LaTeX's own commands and environments do, and which commands a model can be expected to know."""

import re
from functools import cache

from mathmark.papers import words
from mathmark.papers.formats.building import frame_called
from mathmark.papers.text import DRAWING

# With the style in which each counts, where that does not go by its depth.
LISTS = {
    **dict.fromkeys(("enumerate", "compactenum", "inparaenum", "asparaenum", "tasks", "questions", "problems"), ""),
    **{"parts": "a", "subparts": "i", "subsubparts": "A"},
}
BULLETS = frozenset({"itemize", "description", "compactitem", "list"})
CHOICE_LISTS = frozenset({"choices", "oneparchoices", "checkboxes", "oneparcheckboxes", "multipleChoice", "selectAll"})
ASIDES = ("EnvUplevel", "EnvFullwidth", "coverpages", "abstract")
# No block ends inside these.
WHOLE = re.compile(
    "equation|align(?:at)?|flalign|gather|multline|eqnarray|(?:display)?math|array|cases|tabularx?|longtable|table"
    "|(?:wrap)?figure|(?:tikz|ps)?picture|circuitikz|algorithm(?:ic)?|tabbing"
)
# These arrange text, and say nothing about it.
ARRANGING = re.compile(
    "center|flush(?:left|right)|minipage|multicols|quote|quotation|verse|small|[Ll]arge|footnotesize|em|spacing"
    "|samepage|adjustwidth|titlepage|CJK|otherlanguage|sloppypar"
)
ITEM = re.compile(r"item|task|(?:bonus)?(?:titled)?question|(?:bonus)?(?:sub){0,2}part|(?:sub)?problem")
RIGHT_OPTION = re.compile(r"correct(?:choice)?|good|bonne|true|vrai|richtig", re.IGNORECASE)
OPTION = re.compile(rf"{RIGHT_OPTION.pattern}|(?:wrong)?choice|bad|mauvaise|faux|falsch", re.IGNORECASE)
HEADINGS = {"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5, "minisec": 5}
HEADINGS["frametitle"] = 4
PAGE_BREAKS = ("newpage", "clearpage", "cleardoublepage", "pagebreak", "eject")
# What only arranges the page, with the number of arguments that each takes.
LAYOUT = {
    name: count
    for count, names in enumerate([
        f"""{" ".join(PAGE_BREAKS)} noindent vfill vfil droppoints maketitle smallskip medskip bigskip printanswers
        noprintanswers addpoints noaddpoints tightlist columnbreak nopagebreak hrule flushbottom raggedbottom
        tableofcontents bigbreak medbreak smallbreak goodbreak filbreak appendix pointsinmargin
        pointsinrightmargin endmulticols pause titlepage""",
        """vspace makeemptybox fillwithlines fillwithdottedlines fillwithgrid stepcounter refstepcounter pagestyle
        thispagestyle author date needspace Needspace enlargethispage examsetup qformat pagenumbering lstset
        hypertarget multicols newgeometry selectlanguage index lhead chead rhead lfoot cfoot rfoot
        Opensolutionfile Closesolutionfile""",
        "setlength addtolength",
        "addcontentsline definecolor",
    ])
    for name in names.split()
}  # fmt: skip

_ANSWER_NAME = re.compile(
    r"(?:my|the|show|print|hide|hidden|put|final|short|long|model|correct|worked|space|blank|exam)?"
    r"(?P<word>[a-z]+?)s?(?:box|line|text|blank|space|key|here|only|env|block)?"
)
_COMMAND = re.compile(r"\\(?:([A-Za-z]+)|.)")
# Those of LaTeX and its usual packages that pylatexenc's tables lack.
_STANDARD = """
    begin end item par left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr bigm
    displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits dfrac tfrac cfrac binom dbinom tbinom choose
    over atop arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln
    log max min Pr sec sin sinh sup tan tanh mod bmod pmod operatorname mathop mathrel mathbin mathord boxed fbox
    framebox makebox parbox raisebox scalebox resizebox rotatebox rule hline cline vline multicolumn multirow toprule
    midrule bottomrule cmidrule hfill hfil hskip vskip hspace hrule hrulefill dotfill hbox vbox kern mkern mskip
    phantom hphantom vphantom smash strut mathstrut newline linebreak nopagebreak columnbreak centering centerline
    raggedright raggedleft indent tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge bf it rm sf
    tt sc em sl cal bfseries itshape rmfamily sffamily ttfamily scshape upshape normalfont fontsize selectfont
    textnormal textsuperscript textsubscript boldmath boldsymbol bm pmb mathscr mathds Bbb caption footnote tag notag
    nonumber intertext shortintertext substack stackrel overset underset xrightarrow xleftarrow overbrace underbrace
    overrightarrow overleftarrow widehat widetilde dots dotsc dotsb dotsm dotsi cdots ldots vdots ddots implies
    impliedby iff to gets le ge ne lt gt land lor lnot neg not lvert rvert lVert rVert vert Vert lbrace rbrace lbrack
    rbrack colon coloneqq emptyset varnothing square Box checkmark degree circ prime dagger iint iiint idotsint Re Im
    cancel sout uline color textcolor colorbox linewidth textwidth columnwidth textheight baselineskip arraystretch
    setlength tabcolsep itemsep parindent parskip arraycolsep ensuremath enspace enskip thinspace qed qedhere LaTeX
    TeX SI si num qty unit ang pounds euro cr noalign allowbreak mathclap mathllap mathrlap nicefrac sfrac url href
    verb includegraphics ref eqref cite stretch fill alph roman arabic Alph Roman smallsetminus iddots bigcirc
    heartsuit diamondsuit clubsuit spadesuit leqslant geqslant triangleq varlimsup varliminf hdots frak bigstar null
"""


def _answer_word(command: str) -> str:
    found = _ANSWER_NAME.fullmatch(command.lower())
    word = found["word"] if found and command.lower() not in ("ans", "correct") else "answer" if found else ""
    # \corr is as often a correlation.
    is_a_solution = word in words.SOLUTION and word not in words.PROOF and word != "corr"
    return word if word in words.ANSWER or is_a_solution else ""


def holds_an_answer(command: str) -> bool:
    return bool(_answer_word(command))


def answer_command(command: str) -> str:
    return "answer" if _answer_word(command) in words.ANSWER else "solution"


def states_marks(command: str) -> bool:
    return command in ("score", "mrk", "bareme") or (len(command) > 1 and command in words.MARKS and command != "val")


def meaning_of(environment: str) -> str:
    """question, part, solution, answer or rubric, if its name says so."""
    kind = frame_called(environment).kind
    if kind == "box" and holds_an_answer(environment) and not environment.lower().endswith("space"):
        return "solution"
    return "" if kind == "box" or environment in LISTS else kind


def hides_an_answer(command: str, definition: str) -> bool:
    """A gap of the answer's own width, which is not merely spacing."""
    is_gap = re.search(r"blank|hid|gap|fill|cloze", command, re.IGNORECASE) or "\\underline" in definition
    return bool(is_gap) and definition.count("#") == len(re.findall(r"phantom\{\$?#\d\$?\}", definition)) > 0


def keeps_its_meaning(command: str, parameters: int) -> bool:
    """Whether a paper's own definition of this command only changes how it looks."""
    if command in ("question", "part", "subpart", "solution", "answer", "rubric"):
        return parameters == 0 and command not in ("solution", "answer")
    if command in ("good", "bad") and parameters == 1:
        return True
    kept = (*HEADINGS, "item", "label", "ref", "fillin", "choice", "CorrectChoice", "boxed")
    return command in kept and command != "part"


def unknown_commands(text: str) -> list[str]:
    names = dict.fromkeys(_COMMAND.findall(DRAWING.sub("", text)))
    return [f"\\{name}" for name in names if name and name not in _known_commands()]


@cache
def _known_commands() -> frozenset[str]:
    from pylatexenc import latex2text, latexencode, latexwalker

    tables = (latex2text.get_default_latex_context_db(), latexwalker.get_default_latex_context_db())
    symbols = _COMMAND.findall(" ".join(latexencode.get_builtin_uni2latex_dict().values()))
    return frozenset(
        [*_STANDARD.split(), *symbols, *(spec.macroname for table in tables for spec in table.iter_macro_specs())]
    )
