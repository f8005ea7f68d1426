"""Paste in a paper's includes and spell out its macros, which a model that sees one question cannot know."""

import re
from itertools import product
from pathlib import PurePosixPath

from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import Document, Doubt, PaperError
from mathmark.papers.formats.building import frame_called, source_text
from mathmark.papers.formats.latex import vocabulary
from mathmark.papers.formats.latex.macros import COMMAND_DEFINERS, ENVIRONMENT_DEFINERS, NO_VALUE, Macro, filled
from mathmark.papers.formats.latex.switches import FOR_MARKERS, Switches, for_markers, is_answer_switch
from mathmark.papers.formats.latex.tokens import LENGTH, Stream, TexToken, Tokens, made, plain, tokenise, written
from mathmark.papers.marks import marks_in_title
from mathmark.papers.text import prose, word_count

MAX_DEPTH = 50
MAX_ADDED_TOKENS = 1_000_000

_INCLUDES = ("input", "include", "subfile", "import", "subimport", "activity")
_PICTURE_SUFFIXES = ("", ".pdf", ".png", ".jpg", ".jpeg", ".PNG", ".JPG", ".eps")
_GIVEN_BY_TEX = ("epsf", "xy", "xypic", "pictex", "amssym", "glyphtounicode")


class Expander:
    def __init__(self, document: Document, folder: Folder, encoding: str) -> None:
        self._document, self._folder, self._encoding = document, folder, encoding
        self._macros: dict[str, Macro] = {}
        self._environments: dict[str, Macro] = {}
        # What the paper's own environments are to us: a question, a solution, a comment.
        self._roles: dict[str, str] = {}
        # For each open group, what its definitions replaced.
        self._scopes: list[dict[str, Macro | None]] = []
        self._markers_macros: dict[str, Macro] = {}
        self._markers_depth = 0
        self._switches = Switches(self._macros)
        self._picture_folders = [""]
        self._stream = Stream([])
        self._output: Tokens = []
        self._added = 0
        self._in_body = True
        self.preamble: Tokens = []
        # Files from the folders above, of which only the definitions count.
        self._above: set[str] = set()

    def expand(self, text: str) -> Tokens:
        """The document's body."""
        tokens = tokenise(text)
        self._in_body = not any(token.name in ("document", "documentclass") for token in tokens)
        self._stream.push(tokens)
        for token in self._stream:
            if token.kind in ("command", "fixed"):
                self._command(token)
            elif token.kind == "begin":
                self._begin(token)
            elif token.kind == "end" and token.name == "document":
                break
            else:
                self._emit(token)
        return self._output

    def expand_piece(self, text: str) -> Tokens:
        """LaTeX inside another format, with the definitions that earlier pieces made."""
        self._output = []
        return self.expand(re.sub(r"(?<!\\)%", r"\\%", text))

    def defines(self, name: str) -> bool:
        return name in self._macros

    def _emit(self, token: TexToken) -> None:
        if (file := token.place.file) in self._above:
            doubt = Doubt(f"the text of {file} was not read, since {self._folder.why_not('..')}.", file)
            if self._in_body and token.text.isalpha() and len(token.text) > 3 and doubt not in self._document.doubts:
                self._document.doubts.append(doubt)
            return
        if token.kind in ("begin", "end") and token.name == FOR_MARKERS:
            self._markers_depth += 1 if token.kind == "begin" else -1
        elif self._in_body and token.kind in ("open", "begin", "enter"):
            self._scopes.append({})
        elif self._scopes and token.kind in ("close", "end", "leave"):
            for name, earlier in self._scopes.pop().items():
                self._macros.pop(name, None)
                self._macros.update({name: earlier} if earlier else {})
        if token.kind in ("begin", "end") and token.name in self._roles:
            token = made(f"\\{token.kind}{{{self._roles[token.name]}}}", token.place)[0]
        self._output.append(token._replace(kind="command") if token.kind == "fixed" else token)

    def _push(self, tokens: Tokens, cause: TexToken) -> None:
        self._added += len(tokens)
        self._require_room(cause, 0)
        self._stream.push(tokens)

    def _require_room(self, cause: TexToken, more: int) -> None:
        if cause.place.depth > MAX_DEPTH or self._added + more > MAX_ADDED_TOKENS:
            limit = f"{MAX_DEPTH} levels" if cause.place.depth > MAX_DEPTH else f"{MAX_ADDED_TOKENS:,} words and signs"
            raise cause.place.error(f"{cause.text} expands past {limit}. Check that it does not use itself.")

    def _command(self, token: TexToken) -> None:
        name = token.name
        if token.kind == "command" and (name in self._macros or name in self._markers_macros):
            self._use(token)
        elif self._define(token):
            pass
        elif name in _INCLUDES:
            self._include(token)
        elif name in ("usepackage", "RequirePackage", "documentclass"):
            self._load_packages(token)
        elif name == "graphicspath":
            self._picture_folders += re.findall(r"\{([^{}]*)\}", written(self._stream.argument()))
        elif name == "includegraphics":
            self._picture(token)
        elif (result := self._switches.act(token, self._stream)) is not None:
            is_a_passage = name.startswith("if") and result and result[0].name != FOR_MARKERS
            is_a_passage = is_a_passage and (_is_a_passage(result, 2) or "$" in written(result[:40]))
            self._push(_framed(result, token) if is_a_passage else result, token)
        elif name not in ("relax", "xspace", "protect", "makeatletter", "makeatother", "ignorespaces"):
            self._emit(token)

    def _define(self, token: TexToken) -> bool:
        stream, definer = self._stream, token.name
        if definer in COMMAND_DEFINERS:
            name, macro = COMMAND_DEFINERS[definer](stream, token.place)
            if re.fullmatch(r"(?:label|the)enum[iv]+", name) and self._in_body:
                self._output += filled(made(r"\liststyle{#1}", token.place), [macro.body], token.place)
            elif not (definer.lower().startswith("provide") and name in self._macros):
                self._keep(name, macro, is_global=definer in ("gdef", "xdef"))
        elif definer == "let":
            name = written(stream.argument()).removeprefix("\\")
            stream.take("=")
            for meaning in stream.argument()[:1]:
                fixed = meaning._replace(kind="fixed") if meaning.kind == "command" else meaning
                if meaning.name != "relax" and "@" not in meaning.name:
                    self._keep(name, self._macros.get(meaning.name) or Macro([fixed]))
        elif definer in ENVIRONMENT_DEFINERS:
            name, macro = ENVIRONMENT_DEFINERS[definer](stream, token.place)
            self._environments[name] = macro
        elif definer == "newtheorem":
            stream.take("*")
            name, _, title, _ = written(stream.argument()), stream.option(), plain(stream.argument()), stream.option()
            if role := vocabulary.meaning_of(prose(title).strip(".: ")):
                self._roles[name] = role
        elif definer == "Newassociation":
            self._roles[written(stream.argument())] = "solution"
        elif definer in ("excludecomment", "includecomment", "specialcomment", "excludeversion", "includeversion"):
            name = written(stream.argument())
            if role := vocabulary.meaning_of(name) or ("comment" if definer.startswith("exclude") else ""):
                self._roles[name] = role
        else:
            return False
        return True

    def _keep(self, name: str, macro: Macro, *, is_global: bool = False) -> None:
        if vocabulary.keeps_its_meaning(name, len(macro.parameters)):
            return
        if macro.is_internal() and len(macro.parameters) == 1 and any(each.name in _INCLUDES for each in macro.body):
            # It works out where the file that it is given lies.
            opening = r"\question" if vocabulary.meaning_of(name) == "question" else ""
            macro = Macro(made(rf"{opening}\input{{**/#1}}", macro.body[0].place), macro.parameters)
        if macro.is_internal() and not (vocabulary.holds_an_answer(name) or any(map(is_answer_switch, macro.body))):
            return
        if self._markers_depth:
            self._markers_macros[name] = macro
            return
        if self._scopes and not is_global:
            self._scopes[-1].setdefault(name, self._macros.get(name))
        self._macros[name] = macro

    def _use(self, token: TexToken) -> None:
        markers = self._markers_macros.get(token.name)
        macro = self._macros.get(token.name) or self._markers_macros[token.name]
        place = token.place._replace(depth=token.place.depth + 1)
        arguments = macro.arguments(self._stream, place)
        self._require_room(token, sum(len(given) * macro.uses(number) for number, given in enumerate(arguments, 1)))
        required = [given for given, each in zip(arguments, macro.parameters, strict=True) if each.kind == "m"]
        contents = [given for given in required if not LENGTH.fullmatch(written(given))]
        is_answer = vocabulary.holds_an_answer(token.name) or re.search(r"(?i)(?:answer|solution)$", token.name)
        if len(contents) == 1 and is_answer and not _says_what_it_is(macro.body):
            result = filled(made(f"\\{vocabulary.answer_command(token.name)}{{#1}}", place), contents, place)
            # Our own \answer and \solution must not be taken for the paper's again.
            result[0] = result[0]._replace(kind="fixed")
        elif len(contents) == 1 and vocabulary.hides_an_answer(token.name, written(macro.body)):
            is_filler = re.fullmatch(r"([A-Za-z_.])\1+", written(contents[0]))
            result = filled(made(r"\fillin" if is_filler else r"\fillin[#1]", place), contents, place)
        elif (
            vocabulary.states_marks(token.name)
            and len(contents) == 1
            and (marks := marks_in_title(plain(contents[0]), bare=True))
        ):
            result = made(f"[{marks} marks]", place)
        else:
            result = filled(macro.body, arguments, place)
            if markers and markers is not macro and arguments:
                result = [*for_markers(filled(markers.body, arguments, place), token), *result]
            elif len(contents) == 1 and "\n" in written(self._output[-1:]) and _is_a_passage(result, 12):
                result = _framed(result, token)
        self._push(result, token)

    def _begin(self, token: TexToken) -> None:
        name, macro = token.name, self._environments.get(token.name)
        role = self._roles.get(name) or vocabulary.meaning_of(name) or ("comment" if name == "comment" else "")
        if role == "question" and macro and _opens_a_list(macro):
            role = ""
        if name == "document":
            self.preamble, self._output, self._in_body, self._markers_depth = self._output, [], True, 0
        elif role == "comment":
            self._stream.body(token)
        elif role or macro is None or macro.is_internal() or name in vocabulary.LISTS:
            if role == "solution" and name not in self._roles and frame_called(name).kind == "box":
                self._roles[name] = role
            self._emit(token)
            if role and macro:
                self._read_heading(token, macro)
        else:
            place = token.place._replace(depth=token.place.depth + 1)
            arguments, body = macro.arguments(self._stream, place), self._stream.body(token)
            whole = [*filled(macro.body, arguments, place), *body, *filled(macro.ending, arguments, place)]
            self._push(_framed(whole, token), token)

    def _read_heading(self, token: TexToken, macro: Macro) -> None:
        """Of what a home-made question environment prints above its text, only the marks and a task matter."""
        arguments = macro.arguments(self._stream, token.place)
        heading = plain(filled(macro.body, arguments, token.place))
        marks = next(filter(None, map(marks_in_title, [heading, *map(plain, arguments)])), "")
        titles = [each for each in arguments if word_count(written(each)) and NO_VALUE not in written(each)]
        if macro.parameters:
            groups = "".join(f"{{#{number}}}" for number in range(1, len(titles) + 1))
            groups *= self._roles.get(token.name, vocabulary.meaning_of(token.name)) in ("question", "part")
            self._stream.push(filled(made(f"[{marks and f'{marks} marks'}]{groups}", token.place), titles, token.place))

    def _include(self, token: TexToken) -> None:
        if (given := self._stream.group()) is None:
            given = []
            for each in self._stream:
                if given and each.kind != "text" and each.name != "_":
                    self._stream.push([each])
                    break
                given += [each] * (each.kind != "space")
        name = self._spelled(given)
        if token.name.endswith("import"):
            name = f"{name.rstrip('/')}/{self._spelled(self._stream.argument())}"
        beside = str(PurePosixPath(token.place.file).parent / name)
        names = [f"{start}{suffix}" for start in (name, beside) for suffix in (".tex", "")]
        tokens = self._read(token, names)
        if tokens is not None:
            # A subfile is a document of its own.
            self._push([each for each in tokens if each.name != "document" or not self._in_body], token)
        elif self._in_body:
            reason = f"{token.text}{{{name}}} was not read, since {self._folder.why_not(name)}."
            self._document.doubts.append(Doubt(reason, token.place.file, token.place.line, token.place.line))
        elif name not in _GIVEN_BY_TEX:
            self._document.unread[f"{token.text}{{{name}}}"] = self._folder.why_not(name)

    def _spelled(self, tokens: Tokens) -> str:
        """A file's name, in which a macro may stand for a folder."""
        return "".join(
            written(self._macros[token.name].body) if token.name in self._macros else token.text
            for token in tokens
            if token.kind not in ("open", "close")
        ).strip(' "\n')

    def _read(self, cause: TexToken, names: list[str]) -> Tokens | None:
        for find, name in product([self._folder.find, self._folder.find_above], names):
            if path := find(name):
                self._require_room(cause, 0)
                self._above |= {name} if find != self._folder.find else set()
                text = source_text(SourceFile(path, name, encoding=self._encoding))
                return tokenise(text, name, cause.place.depth + 1)
        return None

    def _load_packages(self, token: TexToken) -> None:
        self._stream.option()
        is_class = token.name == "documentclass"
        for name in map(str.strip, written(self._stream.argument()).split(",")):
            if is_class and name in ("ximera", "xourse"):
                self._roles |= dict.fromkeys(("hint", "feedback", "explanation", "freeResponse"), "solution")
            elif name != "exam" and (tokens := self._read(token, [f"{name}.{'cls' if is_class else 'sty'}"])):
                self._harvest(tokens, name)
            elif "/" in name:
                self._document.unread[f"{token.text}{{{name}}}"] = self._folder.why_not(name)

    def _harvest(self, tokens: Tokens, name: str) -> None:
        """Take the definitions of a package in the paper's folder, and run none of it."""
        outer, self._stream = self._stream, Stream(tokens)
        try:
            for token in self._stream:
                if token.kind == "open":
                    self._stream.push([token])
                    self._stream.argument()
                elif token.name in ("newif", "newcounter", "newboolean", "newtoggle", "setcounter"):
                    self._switches.act(token, self._stream)
                elif token.name in ("usepackage", "RequirePackage"):
                    self._load_packages(token)
                elif token.name == "input" and (name := written(self._stream.group())):
                    self._harvest(self._read(token, [f"{name}.tex", name]) or [], name)
                elif token.kind == "command":
                    self._define(token)
        except PaperError as error:
            self._document.unread[f"part of the package {name}"] = str(error).rstrip(".")
        self._stream = outer

    def _picture(self, token: TexToken) -> None:
        self._stream.take("*")
        option, name = self._stream.option(), self._spelled(self._stream.argument())
        candidates = (
            str(PurePosixPath(folder) / f"{name}{suffix}")
            for suffix in _PICTURE_SUFFIXES
            for folder in [*self._picture_folders, str(PurePosixPath(token.place.file).parent)]
        )
        found = next(filter(self._folder.find, candidates), name)
        text = f"\\includegraphics{'' if option is None else f'[{written(option)}]'}{{{found}}}"
        self._emit(TexToken("text", text, "", token.place))


def _is_a_passage(tokens: Tokens, least_words: int) -> bool:
    """Running text, which is framed so that it can be told from the text around it."""
    is_outline = any(each.name in vocabulary.HEADINGS for each in tokens) or _says_what_it_is(tokens)
    return len(tokens) > 2 * least_words and not is_outline and word_count(written(tokens)) > least_words


def _framed(tokens: Tokens, cause: TexToken) -> Tokens:
    enter = TexToken("enter", "", f"own {cause.name}", cause.place)
    return [enter, *tokens, enter._replace(kind="leave")]


def _opens_a_list(macro: Macro) -> bool:
    names = {token.name for token in macro.body}
    return "item" not in names and not names.isdisjoint([*vocabulary.LISTS, *vocabulary.BULLETS])


def _says_what_it_is(tokens: Tokens) -> bool:
    """They hold a question or a solution, which is better evidence than a macro's name."""
    return any(
        token.name in ("question", "item", "part", "fillin", "answerline", "CorrectChoice")
        or (token.kind == "begin" and vocabulary.meaning_of(token.name))
        for token in tokens
    )
