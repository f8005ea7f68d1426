"""LaTeX exams: the exam class, enumerate lists, and question and solution environments."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from string import ascii_uppercase

from mathmark.datasets.exams.macros import braced, expand_macros
from mathmark.datasets.exams.outline import ExamError, Item, part_label

_QUESTION_ENVIRONMENTS = frozenset({"question", "problem", "exercise", "prob"})
_LISTS = frozenset({"enumerate", "questions", "parts", "subparts", "subsubparts", "compactenum", "tasks"})
_CHOICE_LISTS = frozenset({"choices", "oneparchoices", "checkboxes", "oneparcheckboxes"})
# Their \item is not a question's.
_PLAIN_LISTS = frozenset({"itemize", "description", "verbatim", "lstlisting"})
_SECTIONS = {
    **dict.fromkeys(("solution", "sol", "soln", "proof", "solutionbox"), "solution"),
    **{f"solutionor{blank}": "solution" for blank in ("box", "lines", "dottedlines", "grid")},
    **dict.fromkeys(("rubric", "markscheme"), "rubric"),
    "answer": "answer",
}
_OWN_COMMANDS = frozenset({*_SECTIONS, "question", "part", "subpart", "marks", "points", "pts"})
_MAX_DEPTH = 10

_COMMENT = re.compile(r"(\\.)|%.*")
_COMMENT_BLOCK = re.compile(r"\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)", re.DOTALL)
_TOKEN = re.compile(
    r"\\(?P<edge>begin|end)\s?\{(?P<environment>[A-Za-z]+)\*?\}"
    r"|\\(?P<item>item|task|(?:bonus)?(?:titled)?question|(?:bonus)?(?:sub){0,2}part)(?![A-Za-z])"
    r"|\\(?:sub)?section\*?\{(?P<heading>[^{}]{0,200})\}"
    r"|\\(?P<command>solution|answer|rubric)(?=\{)"
    r"|\\(?:textbf|textit|emph|paragraph)\{(?P<run_in>Solution|Answer)[.:]?\}[.:]?"
    r"|\\(?P<include>input|include|subfile)\{"
)
_OPTION = re.compile(r"[ \t]*\[([^\]\n]{0,200})\]")
_CHOICE = re.compile(r"\\(choice|[Cc]orrect[Cc]hoice)(?![A-Za-z])")
_LAYOUT = re.compile(
    r"\\(?:newpage|clearpage|pagebreak|noindent|vfill|(?:small|med|big)skip|droppoints|answerline)(?![A-Za-z])"
    r"|\\(?:vspace\*?|label|fillwith[a-z]+|makeemptybox)\{(?:[^{}]|\{[^{}]*\}){0,80}\}"
)
_NUMBERED_HEADING = re.compile(r"(?:question|problem|exercise)[ ~]*\d*[.:]?(.*)", re.IGNORECASE)
_ANSWERS_HEADING = re.compile(r"(?:worked |model )?(?:solutions|answers|answer key)\b.*", re.IGNORECASE)
_MARKED_QUESTIONS = re.compile(
    r"\\(?:titled)?question(?![A-Za-z])|\\begin\{(?:question|problem|exercise|prob)\*?\}"
    r"|section\*?\{(?i:question|problem|exercise)[ ~]*\d"
)


def parse_latex(text: str) -> list[Item]:
    text = _COMMENT.sub(lambda found: found[1] or "", text)
    text = _COMMENT_BLOCK.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = expand_macros(text, _OWN_COMMANDS).partition(r"\end{document}")[0]
    preamble, opening, body = text.rpartition(r"\begin{document}")
    text = "\n" * preamble.count("\n") + body if opening else text
    return _Parser(_LAYOUT.sub("", text)).parse()


@dataclass(slots=True)
class _List:
    """An open list, and the item whose parts it holds; None for the list of questions."""

    parent: Item | None
    holds_items: bool = True


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._line_ends = [found.start() for found in re.finditer("\n", text)]
        self._position = 0
        self._questions: list[Item] = []
        self._lists: list[_List] = []
        self._current: Item | None = None
        self._section = "text"
        # Where questions are marked as such, a list outside them holds instructions.
        self._lists_hold_questions = not _MARKED_QUESTIONS.search(text)
        self._under_instructions = False

    def parse(self) -> list[Item]:
        while token := _TOKEN.search(self._text, self._position):
            self._add(self._text[self._position : token.start()])
            self._position = token.end()
            self._take(token)
        self._add(self._text[self._position :])
        return self._questions

    def _take(self, token: re.Match[str]) -> None:
        if token["edge"] == "begin":
            self._begin(token["environment"], token)
        elif token["edge"]:
            self._end(token["environment"], token)
        elif token["item"]:
            self._item(token["item"])
        elif token["heading"] is not None:
            self._heading(token["heading"].strip())
        elif token["command"]:
            self._solve(token["command"], self._group())
        elif token["run_in"] and self._current:
            self._section = token["run_in"].lower()
        elif token["include"]:
            raise self._error("other files are not read. Paste that file's text in, or remove the line.")

    def _begin(self, name: str, token: re.Match[str]) -> None:
        if name in _SECTIONS:
            self._option()
            if name == "solutionbox":
                self._group()
            self._solve(_SECTIONS[name], self._body(name))
        elif name in _QUESTION_ENVIRONMENTS:
            title = self._option()
            if self._text.startswith("{", self._position):
                self._group()
            self._open(None).text = f"[{title}] " if re.search(r"\d ?(?:mark|point|pt)", title) else ""
        elif name in _CHOICE_LISTS:
            self._choices(self._body(name))
        elif name in _PLAIN_LISTS or (name == "enumerate" and self._section != "text"):
            whole = f"\\begin{{{name}}}{self._body(name)}\\end{{{name}}}"
            if self._section == "text":
                self._add(whole)
            else:
                self._solve(self._section, whole)
        elif name in _LISTS:
            self._option()
            wanted = name == "questions" or (self._lists_hold_questions and not self._under_instructions)
            self._lists.append(_List(self._current, holds_items=wanted or self._current is not None))
            if len(self._lists) > _MAX_DEPTH:
                raise self._error(f"lists are nested more than {_MAX_DEPTH} deep.")
        else:
            self._add(token[0])

    def _end(self, name: str, token: re.Match[str]) -> None:
        if name in _LISTS and self._lists:
            self._current, self._section = self._lists.pop().parent, "text"
        elif name in _QUESTION_ENVIRONMENTS:
            self._current, self._section = None, "text"
        else:
            self._add(token[0])

    def _item(self, command: str) -> None:
        if "titled" in command:
            self._group()
        option = self._option()
        if "question" in command:
            item = self._open(None)
        elif self._lists and self._lists[-1].holds_items:
            item = self._open(self._lists[-1].parent)
        else:
            return
        if command not in ("item", "task"):
            item.marks = option.replace(r"\half", ".5")

    def _heading(self, title: str) -> None:
        if _ANSWERS_HEADING.fullmatch(title) and self._questions:
            self._read_answer_section()
        elif re.fullmatch(r"solution\W*\d*", title, re.IGNORECASE) and self._questions:
            self._current, self._section = self._questions[-1], "solution"
        elif (numbered := _NUMBERED_HEADING.fullmatch(title)) and re.search(r"\d", title):
            self._open(None).text = f"{numbered[1]}\n"
        else:
            self._current, self._section = None, "text"
            self._under_instructions = "instruction" in title.lower()

    def _read_answer_section(self) -> None:
        rest = "\n" * (self._line() - 1) + self._text[self._position :]
        answers = _Parser(rest).parse()
        if len(answers) != len(self._questions):
            raise self._error(
                f"this section has {len(answers)} solutions for {len(self._questions)} questions. "
                "Give each question one \\item here, or put its solution environment below it."
            )
        for question, answer in zip(self._questions, answers, strict=True):
            _attach(question, answer)
        self._current, self._position = None, len(self._text)

    def _open(self, parent: Item | None) -> Item:
        siblings = parent.parts if parent else self._questions
        depth = sum(open_list.parent is not None for open_list in self._lists)
        item = Item(self._line(), part_label(depth, len(siblings)) if parent else str(len(siblings) + 1))
        if parent:
            item.lead_in, parent.closing = parent.closing, ""
        siblings.append(item)
        self._current, self._section = item, "text"
        return item

    def _solve(self, section: str, text: str) -> None:
        item = self._current or (self._questions[-1] if self._questions else None)
        if item is None:
            return
        if section == "solution" and item.parts and not item.has_solved_part():
            listed = _Parser(text).parse()
            if len(listed) == len(item.parts):
                _attach(item, Item(item.line, "", parts=listed))
                return
        item.add(section, f"{text}\n")

    def _choices(self, body: str) -> None:
        _, *pieces = _CHOICE.split(body)
        correct = []
        for letter, command, choice in zip(ascii_uppercase, pieces[::2], pieces[1::2], strict=False):
            self._add(f"\n({letter}) {choice.strip()}")
            if command != "choice":
                correct.append(letter)
        if correct and self._current:
            self._current.answer = ", ".join(correct)

    def _add(self, text: str) -> None:
        if self._current:
            self._current.add(self._section, text)

    def _option(self) -> str:
        found = _OPTION.match(self._text, self._position)
        if found:
            self._position = found.end()
        return found[1] if found else ""

    def _group(self) -> str:
        content, self._position = braced(self._text, self._position)
        return content

    def _body(self, name: str) -> str:
        depth = 1
        for edge in re.compile(rf"\\(begin|end)\s?\{{{name}\*?\}}").finditer(self._text, self._position):
            depth += 1 if edge[1] == "begin" else -1
            if depth == 0:
                body, self._position = self._text[self._position : edge.start()], edge.end()
                return body
        raise self._error(f"\\begin{{{name}}} is never closed. Add \\end{{{name}}}.")

    def _line(self) -> int:
        return bisect_left(self._line_ends, self._position) + 1

    def _error(self, problem: str) -> ExamError:
        return ExamError(self._line(), problem)


def _attach(question: Item, answer: Item) -> None:
    """Take solutions that were listed apart, in the shape of their questions."""
    if answer.parts and len(answer.parts) == len(question.parts):
        for part, part_answer in zip(question.parts, answer.parts, strict=True):
            _attach(part, part_answer)
    else:
        question.solution = "\n".join(filter(None, [answer.whole_text(), answer.solution]))
        question.answer = answer.answer
