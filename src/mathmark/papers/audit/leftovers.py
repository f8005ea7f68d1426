"""Questions that may have been lost: in text that is not asked, or inside another question."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from mathmark.papers import words
from mathmark.papers.audit.paper import Paper, without_exhibits, without_formulae
from mathmark.papers.blocks import MARKERS_KINDS, OPENING_KINDS, Block, Doubt
from mathmark.papers.labels import counts_of, is_bonus_label, is_title, label_of
from mathmark.papers.outline import Item
from mathmark.papers.text import has_maths, is_task, masked, prose, word_count

# A number at the start of a line, with the word beside it and what follows.
_OPENING = re.compile(
    r"(?m)^[^\w\n(§]*(?P<before>(?:[^\W\d_]+\.?[ ʼ]*){0,2}?)[ #№]*(?P<number>\d{1,2}|(?<= )[IVX]+\b)(?!\d|[.,]\d)"
    r"(?P<stop> ?[^\w\s]?) *(?P<next>[^\W\d_]*)"
)


def leftovers(paper: Paper) -> Iterator[Doubt]:
    for check in (_unread, _not_asked, _other_frames, _other_series, _restarts, _next_numbers, _endings):
        yield from check(paper)
    yield from _gaps(paper, paper.questions)


def _unread(paper: Paper) -> Iterator[Doubt]:
    """Every word of the source that would be typeset must be in some block."""
    read = set(re.findall(r"\w+", " ".join(prose(" ".join([each.text, *each.blanks])) for each in paper.blocks)))
    for line in paper.document.source:
        if len(set(re.findall(r"[^\W\d_]{3,}", prose(line.text))) - read) > 3:
            yield Doubt.about(line, "this text was passed over, and is not asked.")
            return


def _not_asked(paper: Paper) -> Iterator[Doubt]:
    for index, (block, role) in enumerate(zip(paper.blocks, paper.roles, strict=True)):
        said, is_below_the_cover = prose(block.text), index > paper.questions[0].block
        is_for_the_room = words.ROOM.search(said) or words.FAREWELL.search(said)
        is_numbered = bool(block.opens and block.opens.label) or re.match(r"(?:\w+ )?\(?\w[.)] ", said)
        if role.kind == "cover" and not block.is_for_markers:
            is_long = word_count(block.text) > (2 if has_maths(block.text) else 12) and is_below_the_cover
            is_a_task = said.endswith("?") or (words.TASK.begin(said) and not block.opens)
            has_data = is_numbered and ("?" in said or len(re.findall(r"\d+", said)) > 2 + 3 * bool(is_for_the_room))
            if has_data or ((is_long or is_a_task) and not is_for_the_room):
                yield Doubt.about(block, "it may be a question or belong to one, and is not asked.")
        elif role.kind == "shared" and has_maths(block.text) and not is_for_the_room:
            is_a_task = said.endswith("?") or (words.TASK.begin(said) and said.endswith("."))
            if (
                is_a_task
                or is_bonus_label(said)
                or (is_numbered and (is_task(block.text) or not paper.is_in_a_known_language))
            ):
                yield Doubt.about(block, "it looks like a question, but stands outside those that were found.")
        elif role.kind in ("text", "stem") and "\n\n" in block.gap and has_maths(block.text):
            if (label := label_of(block)) and label.printed and label.word in words.QUESTION:
                yield Doubt.about(block, "it looks like the start of a question, but does not count on from the last.")
        elif role.kind in MARKERS_KINDS and not block.is_for_markers and not role.label and said.endswith("?"):
            yield Doubt.about(block, "it was taken for a solution but reads like a question, and is not asked.")


def _other_frames(paper: Paper) -> Iterator[Doubt]:
    """Markup that opens a question once does so every time."""

    def markup(block: Block) -> object:
        frame = block.opens
        return frame and (block.inside[:-1] if frame.kind == "item" else (frame.kind, frame.name))

    opening = [paper.blocks[each.block] for each in paper.questions]
    usual, frames = set(map(markup, opening)) - {None, ()}, {each.opens for each in opening}
    for block, role in zip(paper.blocks, paper.roles, strict=True):
        is_in_a_key = role.kind in ("layout", "unknown") or role.label or block.is_for_markers
        if markup(block) in usual and frames.isdisjoint(block.inside) and not is_in_a_key:
            yield Doubt.about(block, "its markup is that of the questions, but it was not read as one.")
            return


def _openings(block: Block) -> Iterator[tuple[str, int]]:
    """For each line that starts with a number: its pattern, such as "task #", and that number."""
    for found in _OPENING.finditer(masked(without_formulae(without_exhibits(block.text)))):
        word, count = words.folded(found["before"]).strip(". "), min(counts_of(found["number"]).values(), default=0)
        if word and not found["before"][0].islower() and (found["stop"].strip() or not found["next"][:1].islower()):
            yield f"{word} #", count
        elif not word and found["stop"].strip() in (".", ")", "、", "．"):
            yield f"#{found['stop'].strip()}", count


def _other_series(paper: Paper) -> Iterator[Doubt]:
    """Lines that begin like the questions, or that count 1, 2 like them, and that open nothing."""
    counts: dict[str, set[int]] = defaultdict(set)
    for question in paper.questions:
        for pattern, count in list(_openings(paper.blocks[question.block]))[:1]:
            counts[pattern].add(count)
    earlier: set[tuple[str, int]] = set()
    for index, (block, role) in enumerate(zip(paper.blocks, paper.roles, strict=True)):
        is_hidden, is_above = role.kind in (*MARKERS_KINDS, "layout"), index < paper.questions[0].block
        for place, (pattern, count) in enumerate(_openings(block)):
            if block.is_for_markers or role.kind == "unknown" or (role.kind in OPENING_KINDS and not place):
                continue
            taken = counts.get(pattern, set())
            is_the_last = count - 1 in taken and not (is_above or (is_hidden and pattern[0] == "#"))
            is_next = count not in taken and (is_the_last or count + 1 in taken)
            is_harmless = words.NO_QUESTION.begin(pattern) or words.HINT.begin(pattern) or words.SECTION.begin(pattern)
            may_count = not is_harmless and role.kind in ("text", "stem", "shared")
            if (is_next and count) or (may_count and (pattern, count - 1) in earlier):
                yield Doubt.about(block, "it is numbered like a question or its solution, but was not read as one.")
                return
            earlier |= {(pattern, count)} if may_count else set()


def _restarts(paper: Paper) -> Iterator[Doubt]:
    """Numbers that start again may be those of a key, or of another version of the paper."""
    firsts = [each for each in paper.questions if _printed(paper.blocks[each.block]) in ("1", "I")]
    listing = [each for each in paper.questions if each.parts and _printed(paper.blocks[each.parts[0].block]) == "1"]
    if len(firsts) > 1:
        again = paper.questions[paper.questions.index(firsts[-1]) :]
        lead = paper.blocks[again[0].block - 1].text if paper.blocks[again[0].block - 1] in paper.outside else ""
        marks = [each.all_marks() for each in paper.questions]
        is_a_twin = paper.reading.marks and not paper.reading.choices and marks == marks[-len(again) :] * 2
        has_tasks = is_task(lead) or 2 * sum(is_task(each.whole_text()) for each in again) > len(again)
        if not has_tasks or is_a_twin:
            yield paper.doubt(again[0], "the numbers start again here, so these may be solutions or another version.")
    elif listing == paper.questions[-1:] and len(listing[0].parts) == len(paper.questions) > 2:
        yield paper.doubt(listing[0].parts[0], "there is one of these for each question, so they may be solutions.")


def _next_numbers(paper: Paper) -> Iterator[Doubt]:
    """A typed "3." below the list "1., 2." of question 2 fits both series, unless earlier lists ran on like that."""
    numbered = [(each, part) for each in paper.questions for part in each.parts[1:] if part.label.isdecimal()]
    for question, part in [(each, part) for each, part in numbered if str(int(part.label) - 1) == each.label][:1]:
        if question is paper.questions[-1] and (label := label_of(paper.blocks[part.block])) and label.shape == ".":
            yield paper.doubt(part, "it was read as a part, but its number is also that of the next question.")


def _endings(paper: Paper) -> Iterator[Doubt]:
    """Below the last question: hints that may be for them all, and a list that was taken for the exam room's."""
    last, said = paper.questions[-1].block, [prose(each.text) for each in paper.blocks]
    titles = [n for n, each in enumerate(paper.blocks) if each.level or is_title(each.text)]
    # In the plural, and not below other questions too.
    hints = [n for n in titles if (found := words.HINT.begin(said[n])) and found[0][:-1] in words.HINT]
    hints = [n for n in hints if paper.is_asked(n) and n > paper.questions[0].block]
    if hints and hints[0] > last > paper.questions[0].block:
        yield Doubt.about(paper.blocks[hints[0]], "these may be for any question, but are asked with the last.")
    for index, block in enumerate(paper.blocks[last:], last):
        is_first = paper.roles[index].kind == "cover" and _printed(block) == "1" and not block.is_for_markers
        if is_first and not words.RULES.search(said[index - 1][-60:]):
            yield Doubt.about(block, "this list was taken for instructions, but may be questions. It is not asked.")


def _printed(block: Block) -> str:
    return (block.opens and block.opens.label) or (label.printed if (label := label_of(block)) else "")


def _gaps(paper: Paper, items: Sequence[Item]) -> Iterator[Doubt]:
    for item in items:
        yield from _gaps(paper, item.parts)
    printed = [_printed(paper.blocks[each.block]) for each in items]
    for item, (one, other) in zip(items[1:], pairwise(printed), strict=True):
        before, now = counts_of(one), counts_of(other)
        steps = [now[style] - before[style] for style in now if style in before]
        if (
            steps
            and 1 not in steps
            and 1 not in now.values()
            and "." not in other
            and not (item.bonus or item.is_alternative)
        ):
            yield paper.doubt(item, f"it is numbered {other} and follows {one}, so something may have been missed.")
