"""Whatever a prompt holds that is not plainly its own text: it may be a solution, or another question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from mathmark.maths.boxes import find_boxes
from mathmark.papers import words
from mathmark.papers.audit.paper import Paper, own_text, without_exhibits, without_formulae
from mathmark.papers.blocks import Doubt
from mathmark.papers.labels import is_an_or, is_called_a_key, is_title
from mathmark.papers.marks import without_marks
from mathmark.papers.outline import Item
from mathmark.papers.text import COMMAND, MATHS, has_maths, is_task, masked, prose, word_count

_NAME = r"(?P<name>[^\W\d_]+(?:[ ʼ-]+[^\W\d_]+){0,2})"
_ROOM_TO_WRITE = r"[\s*}$]*(?:\Z|\\?_|\.\.|…|\\(?:underline|rule|hrule|hspace|dotfill|[a-z]*box))"
_EMPHASIS = r"(?:\\(?:text(?:bf|it|sc|sl)|emph|u(?:nder)?line|fbox)\{|\{\\(?:bf|it|em|sc)[a-z]* ?|\*+|_+|<[bi]>)+"
_SENTENCE_START = r"(?:(?<=[.?!。？§¤])|\n|\\\\|\\par\b|\\hfill|\\q?quad)[\s{(\[（]*"
# Ways to set text apart, in a text whose formulae are hidden. One use of these is enough for a doubt.
_RARE = [
    ("a colour", r"\\(?:(?:text)?color(?:box)?(?:\[\w+\])?\{(?!black)|hl\{)|<(?:span|font|p|div)[^<>]*color|<mark"),
    ("a tick", r"\\checkmark|\\ding\{5[12]|[✓✔☑☒]|\[[xX]\] |\\boxtimes|\[correct\]"),
    ("the right margin", r"\\hfill[\s{(\[]*§{6}"),
    ("the sign that ends a proof", r"(?:\\qed|\\blacksquare|∎|Q\.?E\.?D)[\s$.}]*\Z"),
    ("hidden or turned type", r"\\(?:rotatebox|reflectbox)|\\underline\{\\phantom\{(?!(\w)\1)[^}]"),
    (
        "a title",
        rf"{_SENTENCE_START}{_EMPHASIS}{_NAME}(?: \d+)?(?:[.:：][*_}}]|[*_}}]+ ?(?:[.:：\n]|\\\\))(?!{_ROOM_TO_WRITE})",
    ),
    ("a title", rf"(?:\n\s*[【\[]|\\item ?\[){_NAME}[.:]?[】\]]"),
]
# These are ordinary once, and not where they come back from question to question.
_ORDINARY = [
    ("a title", rf"{_SENTENCE_START}{_NAME}\.? ?[:：](?!{_ROOM_TO_WRITE})(?![ \t\\]*\n)"),
    ("a sign", r"\n\s*(?:[→⇒⟹➜➔▶►▷▸➤»↪]|=>|-+>|\\[a-z]*(?:[Rr]ightarrow|triangleright))"),
    ("a footnote", r"(?:\\footnote\{|\\marginpar\{|\^\[)[^{}\]]{0,40}[\d§]"),
    ("other type", r"[.?§\n](?:\s|\\\\|\\hfill|\\par)*(?:\{\\|\\begin\{|\\)(?:small|footnotesize|scriptsize|tiny)\b"),
    ("other type", rf"[.?§]\s+{_EMPHASIS}[^{{}}*_]*[\d§][^{{}}*_]*[}}*_]+\.?\Z"),
    ("brackets", r"[.?!。？§](?:\s|\\q?quad|~)+[(\[（][^()\[\]]*[\d§][^()\[\]]*[)\]）]\.?\Z"),
    ("a sign", r"[.?!] +[^\w\s\\§¤(\[{}*_\"“„«'`][^\n]*\Z"),
    ("the right margin", r"\\(?:hfill|dotfill|begin\{flushright\})[^\n]*[\d§]"),
]
_HARMLESS = (words.HINT, words.NO_QUESTION, words.TASK, words.DEFINING, words.BONUS)
_STRESSED_OPTION = re.compile(r"(?m)^\(?[A-Ha-h]\) (?:\\(?:textbf|underline|fbox|boxed)\{.*\}|\*\*.*\*\*|.*[^*]\*)$")
_PICKED_OUT = re.compile(r"color\{red\}|\A\$\\black(?:square|triangleright)\$")
_NAMED_ANSWER = re.compile(rf"([^\W\d_]+) ?:(?!{_ROOM_TO_WRITE})")
_CHAIN_TO_A_NUMBER = re.compile(r"=(?:(?!quad|, |\\\\)[^=])+(?:=|\\approx)(?:[^=a-zA-Z]|\\[a-z]+\b)*\Z")
_GIVEN = r"[\[{](?![\d.]+ ?[a-z]{2}[\]}]|[\]}])"
# A letter, a number, or all the rest of the text.
_GIVEN_A_KEY = r"[\[{](?:(?:[A-HTV]|[Tt]rue|[Ff]alse|\d+)[\]}]|[^\n]*\}\s*\Z)"
_CODE = re.compile(r"\\(?:if\w*|the\w*|advance|csname|expandafter|foreach|pgfmath\w+|FP\w+)")
_IS_ASKED = "so it may be a solution or another question. It is asked."


def strangers_in_prompts(paper: Paper) -> Iterator[Doubt]:
    for check in (_set_apart, _framed, _working, _unfound, _own_answers, _undefined, _misshapen):
        yield from check(paper)


def _is_harmless(text: str) -> bool:
    """It sets a task, or has a title such as "Hint"."""
    said = prose(text).lstrip("([ ")
    title = re.match(r"(?:[^\W\d]+ ?){1,3}(?=[:：.(\d]|\Z)", said)
    is_titled = title and any(known.search(title[0]) for known in _HARMLESS)
    return bool(is_titled or words.TASK.begin(said) or said.endswith("?"))


def _set_apart(paper: Paper) -> Iterator[Doubt]:
    holders: dict[tuple[str, bool], list[Item]] = defaultdict(list)
    for item in paper.items:
        text = without_formulae(without_exhibits(f"{item.lead_in}\n{own_text(item)}".strip()))
        for way, pattern in (*_RARE, *_ORDINARY):
            for found in re.finditer(pattern, text):
                name, rest = found.groupdict().get("name", ""), text[found.start() + 1 :].lstrip()
                if not (name[:1].islower() or _is_harmless(name) or _is_harmless(rest.partition("\n\n")[0])):
                    holders[f'{way} ("{name}")' if name else way, (way, pattern) in _RARE].append(item)
    for (way, is_rare), items in holders.items():
        if is_rare or paper.is_usual(items):
            yield paper.doubt(items[0], f"it has text that is set apart by {way}, {_IS_ASKED}")


def _framed(paper: Paper) -> Iterator[Doubt]:
    """Text inside a question that the markup sets apart, and whose purpose is not known."""
    first_uses: dict[str, Doubt] = {}
    for index, (block, role) in enumerate(zip(paper.blocks, paper.roles, strict=True)):
        if role.kind in ("text", "stem") and index > paper.questions[0].block:
            around = paper.blocks[max(each.block for each in paper.items if each.block < index)].inside
            boxes = [each.name for each in block.inside if each.kind == "box" and each not in around]
            is_a_heading = block.level or (
                is_title(block.text) and word_count(without_marks(block.text)) > 1 and "\n" in block.gap
            )
            way = "a heading" if is_a_heading else block.style or "".join(boxes[:1]).removeprefix("own ")
            has_content = is_a_heading or word_count(block.text) > 2 or re.search(r"[$=]|^\d", block.text)
            if way and has_content and not _is_harmless(way) and not _is_harmless(block.text):
                first_uses.setdefault(way, Doubt.about(block, f"the markup sets it apart ({way}), {_IS_ASKED}"))
    yield from first_uses.values()


def _below_the_task(paragraphs: list[str]) -> tuple[str, bool]:
    """A task comes last, so this is usually empty. With it, whether the task is known for one."""
    tasks = [n for n, each in enumerate(paragraphs, 1) if is_task(each) or (n > 1 and _is_harmless(each))]
    ends = [n for n, each in enumerate(paragraphs, 1) if masked(each).rstrip("$]\\ \n").endswith((*".?!。？",))]
    end = max(tasks) if tasks else min(ends, default=0)
    below = "\n\n".join(paragraphs[end:])
    return below if end in ends and not re.search(r"(?m)^\(?\w{1,3}\) |\\item", below) else "", bool(tasks)


def _working(paper: Paper) -> Iterator[Doubt]:
    unsolved = [each for each in paper.questions if not any(item.is_solved() for item in each.walk())]
    are_most_solved = 2 * len(unsolved) <= len(paper.questions) and paper.document.solutions_from is None
    likely, possible = [], []
    for item in [each for each in paper.items if not each.is_solved()]:
        paragraphs = [item.parts[-1].text, item.closing] if item.parts else paper.paragraphs_of(item)
        below, follows_a_task = _below_the_task(paragraphs)
        said, formulae = prose(below), [each[0] for each in MATHS.finditer(below)]
        is_worked = "=" in below and (words.WORKING.search(said) or any(map(_CHAIN_TO_A_NUMBER.search, formulae)))
        lacks_a_solution = word_count(below) and are_most_solved and paper.items[item] in unsolved
        is_a_statement = (follows_a_task or "=" in below) and word_count(below) and not words.ROOM.search(said)
        is_an_equation = "=" in below and has_maths(below) and not re.match(r"\\\[|\$\$|\\begin", below)
        ends_in_work = item.text.endswith("```") or _CHAIN_TO_A_NUMBER.search(item.text.rpartition("\n")[2])
        if lacks_a_solution or (is_worked and (follows_a_task or not paper.is_in_a_known_language)):
            likely.append(item)
        elif is_a_statement or is_an_equation or ends_in_work:
            possible.append(item)
    if likely or paper.is_usual(possible):
        yield paper.doubt((likely or possible)[0], f"it goes on below its task, {_IS_ASKED}")


def _unfound(paper: Paper) -> Iterator[Doubt]:
    has_none = not any(each.is_solved() for each in paper.items) and not any(
        each.is_for_markers for each in paper.blocks
    )
    titles = [prose(each.text) for each in paper.outside if word_count(each.text) < 8 and not each.opens]
    is_titled = any(words.KEY.search(each) and not each.endswith((".", ":", "!")) for each in titles)
    if has_none and (is_called_a_key(paper.document.name) or is_titled):
        reason = "the paper's name or title speaks of solutions, but none was found, so they may be in the prompts."
        yield paper.doubt(paper.questions[0], reason)


def _own_answers(paper: Paper) -> Iterator[Doubt]:
    for item in paper.items:
        text, answer = own_text(item), re.sub(r"[\s$]", "", item.answer)
        is_boxed = any(re.search(r"\d", masked(box.content)) for box in find_boxes(text))
        is_stated = len(answer) > 5 and re.search(rf"={re.escape(answer)}(?![\w^+-])", re.sub(r"[\s$]", "", text))
        names = [each for each in _NAMED_ANSWER.findall(masked(text)) if each[0].isupper() and each not in words.PROOF]
        is_named = any(
            each in known for each in names for known in (words.SOLUTION, words.ANSWER, words.KEY, ["Marker"])
        )
        is_shown = any(_PICKED_OUT.search(each[0]) for each in MATHS.finditer(text))
        if (
            is_boxed
            or is_shown
            or is_named
            or (is_stated and "(B)" not in text)
            or len(_STRESSED_OPTION.findall(text)) == 1
        ):
            yield paper.doubt(item, "its text seems to hold its own answer.")


def _undefined(paper: Paper) -> Iterator[Doubt]:
    """In a formula, a command that nothing defines is a symbol. Outside one, what it is given may be anything."""
    users: dict[str, list[Item]] = defaultdict(list)
    for item in paper.items:
        for name in dict.fromkeys(COMMAND.findall(f"{item.lead_in}\n{own_text(item)}")):
            users[f"\\{name}"] += [item]
    users = {command: items for command, items in users.items() if command in paper.document.undefined}
    for command, items in users.items():
        texts = [without_formulae(without_exhibits(own_text(each))) for each in items]
        uses = sum(bool(re.search(re.escape(command) + _GIVEN, each)) for each in texts)
        keys = any(re.search(re.escape(command) + _GIVEN_A_KEY, each) for each in texts)
        if _CODE.fullmatch(command) or ((uses > 1 or keys) and not _is_harmless(command[1:])):
            yield paper.doubt(items[0], f"{command} is not defined here, and may hold marks or an answer.")
    names = ", ".join(list(users)[:12])
    unread = "; ".join(f"{file} was not read, since {reason}" for file, reason in paper.document.unread.items())
    if users and unread:
        yield paper.doubt(next(iter(users.values()))[0], f"the paper uses {names}, which it does not define. {unread}.")
    elif users:
        paper.reading.note(f"it does not define {names}, so a model would have to guess. Define what is not standard.")


def _misshapen(paper: Paper) -> Iterator[Doubt]:
    """What has not the shape of a question, or of its parts."""
    listing = [each for each in paper.items if len(each.parts) > 2 and not is_task(each.whole_text().replace("?", ""))]
    sizes = Counter(len(each.parts) for each in listing if not all(part.is_solved() for part in each.parts))
    for item in [each for each in listing if sizes[len(each.parts)] > 3][:1]:
        yield paper.doubt(item, "its parts may be options to choose from, but each is asked by itself.")
    for item in paper.items:
        paragraphs = [each for each in re.split(r"\n\s*\n", without_exhibits(own_text(item))) if word_count(each) > 2]
        starts = Counter(each[:16] for each in paragraphs if re.match(r"[{\\*](?!item|begin|\[|\()", each))
        tasks = paragraphs if len(paper.items) == 1 else [each for each in paragraphs if words.TASK.begin(prose(each))]
        if not own_text(item) and not item.parts:
            yield paper.doubt(item, "it has no text.")
        elif len(tasks) > 2 + (len(paper.questions) > 3) or max(starts.values(), default=0) > 2:
            yield paper.doubt(item, "it is asked as one, but may be several questions.")
        elif any(map(is_an_or, own_text(item).split("\n"))):
            yield paper.doubt(item, "it may offer a choice between parts, but every one counts.")
