"""Counters and conditionals. A switch that shows the answers is read both ways: as a student's copy and a marker's."""

import operator
import re
from collections import defaultdict
from collections.abc import Mapping

from mathmark.papers.formats.latex.macros import NO_VALUE, STARRED, Macro, filled
from mathmark.papers.formats.latex.tokens import Stream, TexToken, Tokens, made, written
from mathmark.papers.labels import label_in

# The environment that stands for what only a marker's copy shows.
FOR_MARKERS = "formarkers"

ANSWER_SWITCH = re.compile(
    r"answer|solution|(?:^|show|print|with|hide|no|is)(?:ans|soln?s?|key)$|marker|markscheme|teacher|instructor|student"
    r"|corr(?:ige|ection|ect)?$|l(?:oe|o)sung|soluci|soluz|soluc|gabarito|reponse|antwoord|prof$",
    re.IGNORECASE,
)
_HIDING_SWITCH = re.compile(r"^(?:no|without|sans|ohne|keine)|hid|student", re.IGNORECASE)
# Named like TeX's conditionals, but with no \fi.
_WITHOUT_FI = re.compile(r"iff|ifthenelse|iftoggle|ifbool|ifdef|ifundef|ifblank|ifstr\w+|ifnum\w+|ifcs(?:un)?def")
_COMPARISONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
STYLES = {"arabic": "1", "alph": "a", "Alph": "A", "roman": "i", "Roman": "I"}
_NUMBER = re.compile(r"-?\d{1,9}")

# A test's outcome, the name of the answer switch that it asks about, or None where it cannot be told.
_Test = bool | str | None


class Switches:
    def __init__(self, macros: Mapping[str, Macro]) -> None:
        self._macros = macros
        self._flags: dict[str, bool] = {"true": True, "false": False, "mmode": True, "pdf": True}
        self._counters: dict[str, int] = {}
        self._registers: dict[str, int] = {}
        self._within: dict[str, list[str]] = defaultdict(list)

    def act(self, token: TexToken, stream: Stream) -> Tokens | None:
        """What this command comes to, or None if it is none of ours."""
        name = token.name
        if name.lower().startswith("if"):
            return self._conditional(token, stream)
        counted = self._count(token, stream)
        return self._set_flag(name, stream) if counted is None else counted

    def _set_flag(self, name: str, stream: Stream) -> Tokens | None:
        if name in ("newif", "newboolean", "newtoggle", "newbool", "provideboolean"):
            self._flags[_word(stream).removeprefix("\\if")] = False
        elif name in ("setboolean", "settoggle", "setbool"):
            flag = _word(stream)
            self._flags[flag] = _word(stream).lower() == "true"
        elif found := re.fullmatch(r"(.+)(true|false)", name):
            flag = _word(stream) if found[1] in ("toggle", "bool") else found[1]
            self._flags[flag] = found[2] == "true"
        else:
            return None
        return []

    def _count(self, token: TexToken, stream: Stream) -> Tokens | None:
        name = token.name
        if name in ("advance", "the") or name in self._registers:
            return self._register(token, stream)
        if name == "newcount":
            self._registers[_word(stream)[1:]] = 0
            return []
        if name == "newcounter":
            counter = _word(stream)
            self._counters[counter] = 0
            self._within[written(stream.option())].append(counter)
            return []
        if name.startswith("the") and name[3:] in self._counters:
            return made(str(self._counters[name[3:]]), token.place)
        if name not in (*STYLES, "setcounter", "addtocounter", "stepcounter", "refstepcounter"):
            return None
        given = stream.group()
        counter = written(given).strip()
        if counter not in self._counters:
            # LaTeX's own counters number its lists, which are read later.
            if given is not None:
                stream.push([*made("{", token.place), *given, *made("}", token.place)])
            return None
        if name in STYLES:
            return made(label_in(STYLES[name], self._counters[counter]), token.place)
        if name.endswith("stepcounter"):
            self._counters[counter] += 1
            self._counters |= dict.fromkeys(self._within[counter], 0)
        else:
            amount = self._number(_word(stream)) or 0
            self._counters[counter] = amount + self._counters[counter] * (name == "addtocounter")
        return []

    def _register(self, token: TexToken, stream: Stream) -> Tokens | None:
        r"""Plain TeX's counters: \n=0, \advance\n by 1 and \the\n."""
        named = token if token.name in self._registers else stream.peek()
        if named is None or named.name not in self._registers:
            return None
        stream.take(named.text if named is not token else "=")
        if token.name == "the":
            return made(str(self._registers[named.name]), token.place)
        stream.take("by")
        if (amount := stream.peek()) and amount.text.isdecimal() and stream.take(amount.text):
            self._registers[named.name] = int(amount.text[:9]) + self._registers[named.name] * (token.name == "advance")
        return []

    def _number(self, text: str) -> int | None:
        text = text.strip()
        if counter := re.fullmatch(r"\\(?:value\{(\w+)\}|the(\w+))", text):
            return self._counters.get(counter[1] or counter[2])
        text = self._spelled(text)
        return int(text) if _NUMBER.fullmatch(text) else None

    def _spelled(self, text: str) -> str:
        macro = self._macros.get(text.strip()[1:]) if text.strip().startswith("\\") else None
        return written(macro.body).strip() if macro else text.strip()

    def _conditional(self, token: TexToken, stream: Stream) -> Tokens | None:
        if found := re.fullmatch(r"If(NoValue|Value|Boolean)(T?)(F?)", token.name):
            given = _word(stream)
            holds = given == STARRED if found[1] == "Boolean" else (given == NO_VALUE) == (found[1] == "NoValue")
            yes, no = (stream.argument() if wanted else [] for wanted in found.groups()[1:])
            return yes if holds else no
        if token.name in ("ifthenelse", "iftoggle", "ifbool", "ifdef", "ifstrempty", "ifblank"):
            question = stream.argument()
            test = self._asked(token.name, written(question).strip())
            if test is None:
                stream.push([*made("{", token.place), *question, *made("}", token.place)])
                return None
            return _chosen(test, stream.argument(), stream.argument(), token)
        if not _needs_fi(token):
            return None
        test = self._primitive(token.name[2:], stream)
        return None if test is None else _chosen(test, *_branches(token, stream), token)

    def _asked(self, command: str, question: str) -> _Test:
        if command in ("ifstrempty", "ifblank"):
            return not question
        if command == "ifdef":
            return self._is_defined(question)
        if command != "ifthenelse":
            return self._flag(question)
        if found := re.fullmatch(r"\\boolean\s*\{(\w+)\}", question):
            return self._flag(found[1])
        if found := re.fullmatch(r"\\isempty\s*\{(.*)\}", question):
            return not found[1]
        if found := re.fullmatch(r"\\equal\s*\{(.*)\}\s*\{(.*)\}", question):
            return self._equal(found[1], found[2])
        return self._compared(question)

    def _primitive(self, name: str, stream: Stream) -> _Test:
        if name == "defined":
            return self._is_defined(_word(stream))
        if name == "x":
            left, right = _word(stream), _word(stream)
            if "undefined" not in (left + right).lower():
                return self._equal(left, right)
            defined = self._is_defined(right if "undefined" in left.lower() else left)
            return _opposite(defined) if isinstance(defined, str) else not defined
        if name != "num":
            return self._flag(name)
        read: Tokens = []
        for token in stream:
            read.append(token)
            if len(read) > 16 or (re.search(r"[<=>]\s*-?\d+$", written(read))):
                break
        test = self._compared(written(read))
        if test is None:
            stream.push(read)
        return test

    def _flag(self, name: str) -> _Test:
        return name if ANSWER_SWITCH.search(name) else self._flags.get(name)

    def _is_defined(self, command: str) -> _Test:
        name = command.removeprefix("\\")
        return name if ANSWER_SWITCH.search(name) else name in self._macros

    def _equal(self, left: str, right: str) -> _Test:
        if re.fullmatch(r"\\[A-Za-z]+", left) and ANSWER_SWITCH.search(left[1:]):
            return _opposite(left[1:]) if self._spelled(right).lower() in ("0", "no", "false", "off") else left[1:]
        return self._spelled(left) == self._spelled(right)

    def _compared(self, text: str) -> _Test:
        found = re.fullmatch(r"(.+?)([<=>])(.+)", text.strip(), re.DOTALL)
        if found is None:
            return None
        if found[2] != "<" and ANSWER_SWITCH.search(name := found[1].strip().removeprefix("\\")):
            return name if found[2] == ">" else self._equal(found[1].strip(), found[3])
        left, right = self._number(found[1]), self._number(found[3])
        return None if left is None or right is None else bool(_COMPARISONS[found[2]](left, right))


def is_answer_switch(token: TexToken) -> bool:
    return token.kind == "command" and token.name.startswith("if") and bool(ANSWER_SWITCH.search(token.name[2:]))


def for_markers(tokens: Tokens, at: TexToken) -> Tokens:
    return filled(made(rf"\begin{{{FOR_MARKERS}}}#1\end{{{FOR_MARKERS}}}", at.place), [tokens], at.place)


def _word(stream: Stream) -> str:
    return written(stream.argument()).strip()


def _opposite(switch: str) -> str:
    return "answers" if _HIDING_SWITCH.search(switch) else "hideanswers"


def _needs_fi(token: TexToken) -> bool:
    return token.kind == "command" and token.name.startswith("if") and not _WITHOUT_FI.fullmatch(token.name)


def _chosen(test: bool | str, yes: Tokens, no: Tokens, at: TexToken) -> Tokens:
    if isinstance(test, bool):
        return yes if test else no
    marker, student = (no, yes) if _HIDING_SWITCH.search(test) else (yes, no)
    return [*for_markers(marker, at), *student]


def _branches(opening: TexToken, stream: Stream) -> tuple[Tokens, Tokens]:
    branches: tuple[Tokens, Tokens] = ([], [])
    depth, side, previous = 0, 0, ""
    for token in stream:
        command = token.name if token.kind == "command" else ""
        if depth == 0 and command == "fi":
            return branches
        if depth == 0 and command == "else":
            side = 1
            continue
        depth += (_needs_fi(token) and previous != "newif") - (command == "fi")
        branches[side].append(token)
        previous = command or previous
    raise opening.place.error(f"{opening.text} is never closed. Add \\fi.")
