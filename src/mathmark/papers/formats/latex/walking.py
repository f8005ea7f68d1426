"""Cut LaTeX whose macros are spelled out into blocks, and note the lists and environments that enclose each."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from string import ascii_uppercase
from typing import Literal

from mathmark.papers import words
from mathmark.papers.blocks import BLANK, MARKERS_KINDS, NO_BLANK, Document, Frame, Referent
from mathmark.papers.formats.building import Builder, frame_called
from mathmark.papers.formats.latex import vocabulary
from mathmark.papers.formats.latex.answering import add_blank, enclose, take_answer
from mathmark.papers.formats.latex.layout import take_layout
from mathmark.papers.formats.latex.numbering import Numbering, list_style
from mathmark.papers.formats.latex.switches import FOR_MARKERS
from mathmark.papers.formats.latex.tokens import Stream, TexToken, Tokens, made, plain, written
from mathmark.papers.labels import counts_of, label_in, run_in, typed_label
from mathmark.papers.marks import marks_in_title, without_marks
from mathmark.papers.text import has_maths, is_task, prose, word_count

_CLOSERS = {"$": "$", "$$": "$$", r"\[": r"\]", r"\(": r"\)"}
_EMPHASIS = ("textbf", "textit", "emph", "textsc", "underline")
_TRANSPARENT = ("prompt", "image", "frame")
_TITLE = re.compile(r"(?:\{|\[[^\]]*?title\s*=\s*\{?)(\w+)[.:]?[},\]]")


@dataclass(slots=True)
class _List:
    frame: Frame
    # How its items are numbered: 1, a, A, i or I; empty for bullets.
    style: str
    is_chosen: bool = False
    count: int = 0
    item: Frame | None = None
    # For bullets, which are asked as they were written.
    opening: str = ""


class Walker:
    def __init__(self, builder: Builder, document: Document, body: Tokens) -> None:
        self._out, self._document = builder, document
        self._numbering = Numbering(document, body)
        self._stream = Stream([])
        self._lists: list[_List] = []
        # Each open environment, with its frame if it has one.
        self._environments: list[tuple[str, Frame | None]] = []
        # For lists that resume, how far the last at each depth got.
        self._reached: dict[int, int] = {}
        # The sign that ends the open formula, and how many environments are open that no block ends inside.
        self._maths, self._whole = "", 0
        self._right_options: list[str] = []
        # The levels of the headings that count towards the next one's number, which may be all that it shows.
        self._headings: list[int] = []
        self._after_word = False

    def walk_preamble(self, preamble: Tokens, body: Tokens) -> None:
        """What it prints: running heads, and the arguments of commands that nothing here defines."""
        stream, found, heads = Stream(preamble), [], []
        for token in stream:
            stream.option()
            while token.kind == "command" and (given := stream.group()) is not None:
                if re.search("head$|foot$|header|footer|^title$|^date$", token.name):
                    heads += [*given, *made("\n\n", token.place)]
                elif word_count(written(given)) > 4 and vocabulary.unknown_commands(token.text):
                    found += [token, *made("{", token.place), *given, *made("}\n\n", token.place)]
        holds_the_paper = word_count(written(found)) > 2 * word_count(written(body))
        is_for_the_room = words.COMMON.search(prose(written(found))) and not has_maths(written(found))
        self.walk([*heads, *found] if holds_the_paper or is_for_the_room else heads)
        self._out.cut()

    def walk(self, tokens: Tokens) -> None:
        self._stream = Stream(tokens)
        for token in self._stream:
            self._out.file, self._out.line = token.place.file, token.place.line
            if not self._take(token):
                self._out.add(f" {token.text}" if self._after_word and token.text[:1].isalpha() else token.text)
                self._after_word = token.kind == "command" and token.name.isalpha()

    def _take(self, token: TexToken) -> bool:
        """Whether the token is used up, and so is no text."""
        if token.kind == "maths":
            if self._maths == "$" and token.text == "$$":
                return False
            self._maths = "" if token.text == self._maths else self._maths or _CLOSERS.get(token.text, "")
        elif token.is_paragraph_break:
            self._maths = ""
            self._cut()
        elif token.kind in ("begin", "enter"):
            return self._begin(token)
        elif token.kind in ("end", "leave"):
            return self._end(token)
        elif token.kind == "command":
            used = (
                take_layout(token, self._stream, self._out, is_loose=self._is_loose())
                or self._inline(token)
                or take_answer(token, self._stream, self._out)
                or (self._is_loose() and self._outline(token))
            )
            self._after_word = self._after_word and not used
            return used
        elif token.kind == "open" and (first := self._stream.peek()) and first.name in ("bf", "bfseries", "it", "em"):
            self._cut_at_run_in(self._stream.ahead(12))
        return False

    def _is_loose(self) -> bool:
        return not (self._maths or self._whole)

    def _cut(self) -> None:
        if self._is_loose():
            self._out.cut()

    def _cut_at_run_in(self, tokens: Tokens) -> None:
        """An emphasised "Solution." or "Problem 2." begins a block, even in the middle of a paragraph."""
        text = f"\\textbf{{{written(tokens)}"
        label = typed_label(text)
        if self._out.has_words() and (run_in(text) or (label and label.word and text[: label.end].strip()[-1] in ".:")):
            self._cut()

    def _begin(self, token: TexToken) -> bool:
        name, stream = token.name, self._stream
        is_own, frame, first = token.kind == "enter", frame_called(name), stream.peek()
        is_unknown = frame.kind == "box" and not is_own
        if is_unknown and first and first.text in "{[" and (title := _TITLE.match(written(stream.ahead(40)))):
            frame = frame_called(title[1]) if run_in(title[1], is_heading=True) else frame
        opens_with_an_item = (is_unknown or (frame.kind == "part" and not is_own)) and first and first.name == "item"
        if name in _TRANSPARENT:
            stream.option()
            if name == "frame" and (first := stream.peek()) and first.kind == "open":
                self._heading(token._replace(name="frametitle"))
        elif name == FOR_MARKERS or (frame.kind in MARKERS_KINDS and not self._lists_options(name)):
            self._begin_solution(token, frame)
        elif not self._is_loose() or (vocabulary.WHOLE.fullmatch(name) and not self._lays_out(token)):
            if self._numbering.counts(token):
                stream.push(self._numbering.numbered(token, stream.body(token)))
                return True
            self._whole += not is_own
            self._environments.append((name, None))
            return is_own
        elif name == "tabular":
            stream.option()
            stream.argument()
            stream.push(_as_paragraphs(stream.body(token)))
        elif vocabulary.ARRANGING.fullmatch(name):
            self._cut()
            return False
        elif name in (*vocabulary.LISTS, *vocabulary.BULLETS) or self._lists_options(name) or opens_with_an_item:
            self._begin_list(token)
        elif frame.kind in ("question", "part"):
            self._titled(frame)
        elif name in vocabulary.ASIDES:
            self._leave_item()
            self._enter(name, Frame("aside"))
        else:
            self._enter(name, frame if is_own else Frame("box", name, markup=token.text))
        return True

    def _enter(self, environment: str, frame: Frame) -> None:
        self._environments.append((environment, frame))
        self._out.enter(frame)

    def _begin_solution(self, token: TexToken, frame: Frame) -> None:
        name, stream = token.name, self._stream
        title = plain(stream.option()) if name != FOR_MARKERS else ""
        if name == "solutionbox" or frame.name not in (name, ""):
            stream.group()
        body = stream.body(token)
        if name == FOR_MARKERS and not self._is_loose():
            add_blank(self._out, written(body), BLANK)
        elif name == "proof" and words.HINT.begin(prose(title)):
            stream.push([*made(f"{title}: ", token.place), *body])
        else:
            stream.push([*body, token._replace(kind="end")])
            self._enter(name, Frame("solution", title or name) if name in (FOR_MARKERS, "proof") else frame)

    def _lays_out(self, begin: TexToken) -> bool:
        """Whether a table or a float only arranges questions."""
        body = self._stream.body(begin)
        self._stream.push([*body, begin._replace(kind="end", text=begin.text.replace("begin", "end", 1))])
        cells = re.split(r"&|\\\\|\\hline", re.sub(r"\A\{(?:[^{}]|\{[^{}]*\})*\}", "", written(body)))
        counts = [int(label.printed) for cell in cells if (label := typed_label(cell)) and label.printed.isdecimal()]
        is_numbered = counts[1:2] == [min(counts, default=0) + 1] and not self._out.frames and has_maths(written(body))
        holds_frames = any(each.kind == "begin" and frame_called(each.name).kind != "box" for each in body)
        return holds_frames or (is_numbered and begin.name == "tabular")

    def _lists_options(self, name: str) -> bool:
        first = self._stream.peek()
        return name in vocabulary.CHOICE_LISTS or (name in words.KEY and first is not None and _is_option(first))

    def _titled(self, frame: Frame) -> None:
        """Open a question. Its title is asked only if it holds more than a name."""
        titles = [written(self._stream.option())]
        while (following := self._stream.ahead(1)) and following[0].kind == "open":
            titles.append(written(self._stream.argument()))
        marks = next(filter(None, map(marks_in_title, titles)), "")
        number = next((each for each in reversed(titles) if re.fullmatch(r"\d+(?:\+\d+)*", each)), "")
        bonus = bool(words.BONUS.search(prose(" ".join(titles))))
        self._enter(frame.name, replace(frame, marks=marks, bonus=bonus, number=number, title="\n".join(titles)))
        for title in titles:
            self._out.add(f"{title}\n" if is_task(title) or (has_maths(title) and word_count(title) > 5) else "")
            self._out.add(f"({title}) " if not marks and re.fullmatch(r"[\d.,]+[ ~][^\W\d]+\.?", title) else "")

    def _end(self, token: TexToken) -> bool:
        names = [name for name, _ in self._environments]
        if token.name not in names:
            return token.kind == "leave" or token.name in _TRANSPARENT
        place = len(names) - 1 - names[::-1].index(token.name)
        frame = self._environments[place][1]
        del self._environments[place]
        if frame is None:
            self._whole = max(self._whole - (token.kind == "end"), 0)
            return token.kind == "leave"
        if frame.name == "options" and self._right_options:
            self._out.blank(", ".join(self._right_options), NO_BLANK)
        if frame.markup or token.name in vocabulary.BULLETS:
            self._out.add(token.text)
        self._out.leave(frame)
        while self._lists and self._lists[-1].frame not in self._out.frames:
            self._reached[len(self._lists)] = self._lists.pop().count
        return True

    def _begin_list(self, token: TexToken) -> None:
        name, option = token.name, written(self._stream.option())
        if name == "tasks" and self._stream.take("("):
            self._stream.until(made(")", token.place)[0])
        if name == "list":
            label, settings = written(self._stream.argument()), written(self._stream.argument())
            option = label if list_style(label) else "1" if "usecounter" in settings else ""
        depth = sum(bool(each.style) for each in self._lists)
        style = list_style(option) or ("a" if name == "tasks" else "")
        is_options = self._lists_options(name)
        default = "" if name in vocabulary.BULLETS else vocabulary.LISTS.get(name) or "1aiA"[depth % 4]
        listed = _List(Frame("list", "options" if is_options else name), style or default, bool(style))
        if start := re.search(r"start\s*=\s*(\d{1,4})", option):
            listed.count = int(start[1]) - 1
        elif "resume" in option:
            listed.count = self._reached.get(len(self._lists) + 1, 0)
        self._right_options = []
        self._lists.append(listed)
        self._enter(name, listed.frame)
        if name in vocabulary.BULLETS:
            spaces = takewhile(lambda each: each.kind == "space", self._stream.ahead(3))
            listed.opening = token.text + written([next(iter(self._stream)) for _ in spaces])

    def _leave_item(self) -> None:
        if self._lists and self._lists[-1].item:
            self._out.leave(self._lists[-1].item)

    def _item(self, token: TexToken) -> None:
        stream, name = self._stream, token.name
        if "titled" in name:
            stream.argument()
        option = stream.option()
        text, is_plain = plain(option), name in ("item", "task")
        is_an_aside = option is not None and (
            not text or run_in(text, is_heading=True) or words.HINT.begin(prose(text))
        )
        if is_plain and is_an_aside and self._lists and self._lists[-1].item:
            self._out.cut()
            self._out.add(text and f"\n\n\\textbf{{{text}}} ")
            return
        if not is_plain or not self._lists:
            marks = marks_in_title(text.replace(r"\half", ".5").replace(" .", "."), bare=True)
            kind: Literal["item", "part", "question"]
            kind = "item" if is_plain else "part" if "part" in name or "sub" in name else "question"
            frame = Frame(
                kind, name.removeprefix("bonus").removeprefix("titled"), marks=marks, bonus="bonus" in name, title=text
            )
            if kind == "part" and self._lists and self._lists[-1].frame.name.endswith("parts"):
                self._lists[-1].count += 1
                frame = replace(frame, label=label_in(self._lists[-1].style, self._lists[-1].count))
            if not (self._lists and self._lists[-1].item is None and kind == "part"):
                self._out.leave_called(frame.name)
            if self._lists and kind == "part":
                self._leave_item()
        else:
            frame = self._listed(self._lists[-1], text, None if option is None else written(option))
            self._leave_item()
        self._lists = [each for each in self._lists if each.frame in self._out.frames]
        if self._lists:
            self._lists[-1].item = frame
        self._out.enter(frame)
        if is_plain and text and not (frame.marks or frame.markup) and not (frame.label and frame.label in text):
            self._out.add(f"{text} ")

    def _listed(self, listed: _List, text: str, option: str | None) -> Frame:
        bonus, marks = bool(words.BONUS.search(prose(text))), marks_in_title(text)
        text = without_marks(text) if marks else text
        typed = typed_label(text, is_heading=True)
        own = typed.printed if typed else bare if counts_of(bare := text.strip("().: ")) else ""
        if own:
            return Frame("item", typed.word if typed else "", own, is_chosen=True, marks=marks, bonus=bonus)
        if option == "":
            return Frame("item")
        if not listed.style and not bonus:
            opening, listed.opening = listed.opening, ""
            return Frame("item", markup=f"{opening}\\item{f'[{option}]' if option else ''} ", marks=marks, bonus=bonus)
        listed.count += 1
        if bonus and not listed.style:
            return Frame("item", marks=marks)
        return Frame("item", "", label_in(listed.style, listed.count), listed.is_chosen, marks, bonus)

    def _option(self, token: TexToken) -> None:
        stream, listed = self._stream, self._lists[-1]
        option = stream.option()
        is_setting = bool(re.fullmatch(r"\s*(?:correct\b.*|\w+\s*=.*)", written(option)))
        if option is not None and not is_setting:
            stream.push([*made("[", token.place), *option, *made("]", token.place)])
        first = stream.peek()
        is_picked = first and first.kind == "command" and vocabulary.holds_an_answer(first.name)
        name = "correct" if first and is_picked and stream.take(first.text) else token.name
        rest = stream.group()
        following = stream.peek()
        if rest is not None:
            is_whole = following is None or following.kind == "end" or _is_option(following)
            stream.push(rest if is_whole else [*made("{", token.place), *rest, *made("}", token.place)])
        letter = ascii_uppercase[listed.count % 26]
        if vocabulary.RIGHT_OPTION.fullmatch(name) or (is_setting and "correct" in written(option)):
            self._right_options.append(letter)
        self._leave_item()
        listed.count, listed.item = listed.count + 1, Frame("option", label=letter)
        self._out.enter(listed.item)
        if name != "item" and not vocabulary.OPTION.fullmatch(name):
            self._out.note(doubt=f"the unknown command {token.text} around an option may say whether it is right.")

    def _outline(self, token: TexToken) -> bool:
        """Commands that begin something."""
        stream, name = self._stream, token.name
        listed = self._lists[-1] if self._lists else None
        if listed and listed.frame.name == "options" and (_is_option(token) or listed.item is None):
            self._option(token)
        elif name in vocabulary.HEADINGS and (
            name != "part" or (not self._out.frames and written(stream.ahead(1)) in ("{", "*"))
        ):
            self._heading(token)
        elif vocabulary.ITEM.fullmatch(name):
            self._item(token)
        elif name in ("uplevel", "fullwidth"):
            enclose(self._stream, "EnvUplevel", stream.argument(), token)
        elif name in ("par", "\\", "newline"):
            has_gap = name == "\\" and written(stream.ahead(1)) == "["
            self._out.add(f"{token.text}[{written(stream.option())}]" if has_gap else token.text)
            self._out.cut()
            self._out.add(" " if name != "\\" and written(stream.ahead(1)).isalpha() else "")
        elif name in _EMPHASIS:
            self._cut_at_run_in(stream.ahead(14)[1:])
            return False
        elif vocabulary.unknown_commands(token.text):
            return self._unknown(token)
        else:
            return False
        return True

    def _heading(self, token: TexToken) -> None:
        self._stream.take("*")
        self._stream.option()
        title = self._stream.argument()
        outer, level = self._stream, vocabulary.HEADINGS[token.name]
        self._out.cut()
        self._out.add("\n")
        self._out.note(level=level)
        self._headings = [*(each for each in self._headings if each <= level), level]
        number = made(f"{self._headings.count(level)}.", token.place)
        self.walk([each for each in title if each.name != "\\"] if plain(title) else number)
        self._stream = outer
        self._out.cut()
        self._out.add("\n")

    def _unknown(self, token: TexToken) -> bool:
        """A command that is not spelled out opens a question if it is called one."""
        name = token.name
        if len(name) < 3 or re.sub(r"^(?:my|new|add|next|hw)", "", name.lower()) not in words.QUESTION:
            return False
        marks = marks_in_title(plain(self._stream.option()), bare=True)
        given = self._stream.group() or []
        number = written(given) if written(given).isdecimal() else ""
        while (following := self._stream.ahead(3)) and re.fullmatch(r"\{\d+\}", written(following)):
            number = written(self._stream.argument())
        self._out.leave_called(name)
        self._out.enter(
            Frame("question", name, marks=marks or marks_in_title(plain(given)), number=number, title=plain(given))
        )
        if word_count(written(given)) > 3 or has_maths(written(given)):
            self._stream.push(given)
        elif re.fullmatch(r"[\w/.-]{5,}", written(given)) and not written(given).isalpha():
            self._out.add(f"{token.text}{{{written(given)}}}")
            self._out.note(doubt=f"{token.text} may fetch its question from a file, by TeX code that is not run.")
        return True

    def _inline(self, token: TexToken) -> bool:
        """Commands that number or mark the text around them."""
        stream, name = self._stream, token.name
        if name in ("setcounter", "addtocounter"):
            counter, value = plain(stream.argument()), plain(stream.argument())
            if self._lists and value.isdecimal() and re.fullmatch(r"enum[iv]+|question|partno|task", counter):
                self._lists[-1].count = int(value[:4]) + self._lists[-1].count * (name == "addtocounter")
        elif name == "liststyle":
            style = list_style(written(stream.argument()))
            if style and self._lists and not self._lists[-1].item:
                self._lists[-1].style, self._lists[-1].is_chosen = style, True
        elif vocabulary.states_marks(name) and (amount := stream.group()) is not None:
            marks = marks_in_title(plain(amount), bare=True)
            self._out.add(f"[{marks} marks]" if marks else f"{token.text}{{{written(amount)}}}")
        elif name == "label":
            self._document.targets.setdefault(written(stream.argument()), Referent(block=len(self._out.blocks)))
        else:
            return False
        return True


def _as_paragraphs(cells: Tokens) -> Tokens:
    depth, tokens = 0, []
    if words.MARKS.search(prose(written(cells).partition("\\\\")[0])):
        cells = made(re.sub(r"&\s*([\d.,]+)\s*(?=\\\\|\Z)", r" [\1 marks]", written(cells)), cells[0].place)
    for token in cells:
        depth += (token.kind in ("begin", "open")) - (token.kind in ("end", "close"))
        is_between = depth == 0 and token.text in ("&", "\\\\", "\\hline")
        tokens.append(token._replace(kind="space", text="\n\n") if is_between else token)
    return tokens


def _is_option(token: TexToken) -> bool:
    return token.kind == "command" and (token.name == "item" or bool(vocabulary.OPTION.fullmatch(token.name)))
