"""The checks on a reading that do not come of counting its marks against the paper's totals."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from mathmark.papers import words
from mathmark.papers.answers import gives_itself_away
from mathmark.papers.blocks import MARKERS_KINDS, OPENING_KINDS, Block, BlockRole, Document, Doubt
from mathmark.papers.labels import counts_of, is_bonus_label, label_of, run_in
from mathmark.papers.marks import stated_in, with_unit
from mathmark.papers.outline import Item, Reading
from mathmark.papers.text import COMMAND, MATHS, has_maths, is_empty, is_task, prose, speaks_of_solutions, word_count

_ASKED = (*OPENING_KINDS, "text", "stem", "option", "shared")
_KEY = r"[\[{](?:[A-HTV]|[Tt]rue|[Ff]alse)[\]}]"
_CHOICE_OF_PARTS = words.Phrase(
    rf"{words.CHOOSE.pattern} (?:{'|'.join(each.pattern for each in words.NUMBERS[:5])}|\d) {words.OUT_OF.pattern}"
)


def doubts_about(reading: Reading, document: Document, roles: Sequence[BlockRole]) -> Iterator[Doubt]:
    blocks = document.blocks
    for block, role in zip(blocks, roles, strict=True):
        if role.doubt or (role.kind == "unknown" and not is_empty(block.text)):
            yield Doubt.about(block, role.doubt or "it got no role, and is not asked.")
        elif document.roles is None and (reason := _about_block(block, role)):
            yield Doubt.about(block, reason)
    for (label, _), (block, role) in pairwise(zip(blocks, roles, strict=True)):
        is_left_blank = (found := run_in(label.text)) and is_empty(label.text[found[2] :]) and not label.is_for_markers
        if is_left_blank and role.kind in MARKERS_KINDS and prose(block.text).endswith("?") and document.roles is None:
            yield Doubt.about(block, "it follows a solution's label but reads like a question, and is not asked.")
    if document.roles is None:
        yield from _gaps(reading.questions, blocks)
        yield from _about_prompts(reading, document)
        yield from _about_marks(reading, blocks)
        yield from _about_solutions(reading, document, roles)


def _about_block(block: Block, role: BlockRole) -> str:
    label = label_of(block)
    if role.kind in _ASKED and block.doubt:
        return block.doubt
    if role.kind in ("text", "stem", "shared"):
        if label and label.printed and label.word in words.QUESTION and "\n\n" in block.gap and has_maths(block.text):
            return "it looks like the start of a question, but does not count on from the last."
        if prose(block.text).strip("-–—() ") in words.OR and (block.text.isupper() or "OR" in block.text):
            return "it may offer a choice between the questions around it, but both count."
        found = run_in(block.text)
        if found and found[1] not in words.PROOF:
            return "it may be a solution, and is asked."
    if role.kind in ("cover", "shared") and (has_maths(block.text) or stated_in(block.text)):
        is_numbered = label or (block.opens and block.opens.label) or is_bonus_label(prose(block.text))
        asks_itself = (
            role.kind == "shared" and has_maths(block.text) and ("?" in prose(block.text) or stated_in(block.text))
        )
        if (is_numbered or asks_itself) and is_task(block.text) and not words.ROOM.search(prose(block.text)):
            return "it looks like a question, but stands outside those that were found."
    return ""


def _gaps(items: Sequence[Item], blocks: Sequence[Block]) -> Iterator[Doubt]:
    def typed(item: Item) -> str:
        block = blocks[item.block]
        return label.printed if not (block.opens and block.opens.label) and (label := label_of(block)) else ""

    for item in items:
        yield from _gaps(item.parts, blocks)
    for one, other in pairwise(items):
        before, now = counts_of(typed(one)), counts_of(typed(other))
        steps = [now[style] - before[style] for style in now if style in before]
        if steps and 1 not in steps and 1 not in now.values() and "." not in typed(other):
            reason = f"it is numbered {typed(other)} and follows {typed(one)}, so something may have been missed."
            yield Doubt.about(blocks[other.block], reason)


def _about_prompts(reading: Reading, document: Document) -> Iterator[Doubt]:
    unread = "; ".join(f"{file} was not read, since {reason}" for file, reason in document.unread.items())
    undefined: dict[str, Item] = {}
    if len(reading.questions) == 1 and sum(map(is_task, reading.questions[0].text.split("\n\n"))) > 2:
        yield Doubt.about(
            document.blocks[reading.questions[0].block], "all was read as one question, but it sets many tasks."
        )
    for question in reading.questions:
        for item in question.walk():
            block, text = document.blocks[item.block], f"{item.lead_in}\n{item.text}\n{item.closing}"
            if gives_itself_away(text, item.answer):
                yield Doubt.about(block, "its text seems to hold its own answer.")
            if not text.strip() and not item.parts:
                yield Doubt.about(block, "it has no text.")
            if item.parts and _CHOICE_OF_PARTS.search(prose(item.text)) and question.all_marks():
                yield Doubt.about(block, "students may choose among its parts, but every one counts.")
            for name in COMMAND.findall(text):
                if f"\\{name}" in document.undefined:
                    undefined.setdefault(f"\\{name}", item)
                    if name.startswith("if") or re.search(rf"\\{name}{_KEY}", MATHS.sub("", text)):
                        yield Doubt.about(block, f"\\{name} is not defined here, and may hold or hide an answer.")
    if undefined:
        names = ", ".join(list(undefined)[:12])
        if unread:
            block = document.blocks[next(iter(undefined.values())).block]
            yield Doubt.about(block, f"the paper uses {names}, which it does not define. {unread}.")
        else:
            reading.note(rf"it does not define {names}, so a model would have to guess. Define what is not standard.")


def _about_marks(reading: Reading, blocks: Sequence[Block]) -> Iterator[Doubt]:
    leaves = [each for question in reading.questions for each in question.walk() if not each.parts and not each.bonus]
    unmarked = [each for each in leaves if each.marks is None]
    if unmarked and len(unmarked) < len(leaves):
        others = f" and {len(unmarked) - 1} more" if len(unmarked) > 1 else ""
        yield Doubt.about(blocks[unmarked[0].block], f"no marks were found for this{others}, though others have them.")
    elif unmarked:
        texts = [prose(each.whole_text()) for each in reading.questions]
        # Numbers in brackets, with the same word in most questions.
        units = [
            set(re.findall(r"[(\[] ?\d[\d.,]* ?([^\W\d]{1,3})[^\W\d]*\.? ?[)\]]", text)) - {"min"} for text in texts
        ]
        is_repeated = any(2 * sum(unit in each for each in units) > max(len(texts), 2) for unit in set().union(*units))
        is_repeated |= 2 * sum(bool(re.match(r".* \(\d+\)\W*\n", each.text)) for each in reading.questions) > len(texts)
        if is_repeated or 2 * sum(bool(with_unit(text)) for text in texts) > max(len(texts), 2):
            yield Doubt.about(
                blocks[reading.questions[0].block], "the questions seem to state marks that were not read."
            )


def _about_solutions(reading: Reading, document: Document, roles: Sequence[BlockRole]) -> Iterator[Doubt]:
    """A file that is called a copy with solutions, and in which none was found, has them in its prompts."""
    if not reading.questions or any(each.is_solved() for question in reading.questions for each in question.walk()):
        return
    tasks = [bool(is_task(each.whole_text()) or each.all_marks()) for each in reading.questions]
    for n, block in enumerate(document.blocks[each.block] for each in reading.questions):
        label = (block.opens and block.opens.label) or ((typed := label_of(block)) and typed.printed)
        has_lead_in = roles[reading.questions[n].block - 1].kind == "shared"
        if label == "1" and 2 * sum(tasks[:n]) > n and not any(tasks[n:]) and not has_lead_in:
            yield Doubt.about(block, "the numbers start again here, and no task follows, so these may be solutions.")
    first = reading.questions[0].block
    titles = [prose(each.text) for each in document.blocks[:first] if word_count(each.text) < 8 and not each.opens]
    is_titled = any(words.KEY.search(each) and not each.endswith((".", ":", "!")) for each in titles)
    if (speaks_of_solutions(document.name) or is_titled) and not any(role.kind in MARKERS_KINDS for role in roles):
        reason = "the paper's name or title speaks of solutions, but none was found, so they may be in the prompts."
        yield Doubt.about(document.blocks[first], reason)
