"""Solutions that stand apart from their questions."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from mathmark.papers import words
from mathmark.papers.blocks import Block, BlockRole
from mathmark.papers.labels import label_of, run_in, unlabelled
from mathmark.papers.marks import without_marks
from mathmark.papers.structure.nesting import Nesting, Node
from mathmark.papers.structure.series import Series
from mathmark.papers.text import has_maths, is_task, masked, prose, word_count


def key_start(series: Series) -> int | None:
    """Where the questions come round again: under a title such as "Solutions", or as a second copy."""
    blocks, starts = series.blocks, series.questions
    titles = [
        index
        for index, block in enumerate(blocks)
        if starts and index > starts[0] and series.levels[index] and word_count(block.text) < 8
        if words.KEY.search(prose(block.text)) and not is_task(block.text) and index not in starts
        if not (run_in(block.text) and label_of(block))
    ]  # fmt: skip
    if len(titles) == 1 or (titles and not any(is_task(series.text_from(n)) for n in starts if n > titles[0])):
        counts = [series.openers[each].count if each in series.openers else 0 for each in starts]
        above = sum(each < titles[0] for each in starts)
        below = series.text_from(starts[above])[:200] if above < len(starts) else ""
        # "Solutions of linear systems" may head more questions, which count on or set tasks of their own.
        is_new = words.TASK.search(prose(below)[:30]) and not _is_alike(series.text_from(starts[0])[:200], below, 0.6)
        is_new = is_new or not (any(counts[above:]) or blocks[titles[0]].level)
        if above == len(starts) or (counts[above] <= counts[above - 1] and not is_new):
            return titles[0]
    first = series.text_from(starts[0]) if starts else ""
    for start in starts[2:]:
        is_first = start in series.openers and series.openers[start].count == 1
        if is_first and len(first) > 40 and _is_alike(first, series.text_from(start)[: len(first) + 20], 0.97):
            return start
    return None


def _is_alike(one: str, other: str, least: float = 0.9) -> bool:
    return SequenceMatcher(None, one.split()[:300], other.split()[:300], autojunk=False).ratio() >= least - 0.07


def key_roles(blocks: Sequence[Block], start: int, end: int, questions: list[Node]) -> dict[int, BlockRole]:
    """Give solutions that stand apart to their questions. They may be bare, or below a copy of each question."""
    key = blocks[start:end]
    series = Series(key, in_key=True)
    answers = Nesting(series).questions or _framed_solutions(key)
    worked = range(any(series.levels[:1]), len(key))
    is_worked = any(has_maths(key[each].text) or re.search(r"\d", prose(key[each].text)) for each in worked)
    if not answers and len(questions) == 1 and is_worked:
        answers = [Node(0, None, None, solution=dict.fromkeys(worked, "solution"))]
    roles = {start + index: BlockRole("layout") for index in range(len(key))}
    is_numbered = all(each.label for each in answers)
    leaves = [each for question in questions for each in question.walk() if not each.parts]
    questions = leaves if not is_numbered and len(answers) == len(leaves) else questions
    labels = [each.label or str(position) for position, each in enumerate(questions, 1)]
    is_counted = any(each.frame and not each.frame.is_chosen for each in answers)
    by_label = dict(zip(labels, questions, strict=True))
    owners: list[Node | None] = [*questions]
    if is_numbered and len(by_label) == len(labels) and not is_counted:
        owners = [by_label.pop(each.label, None) for each in answers]
    elif len(answers) != len(questions):
        # A list that LaTeX numbers may have left out any question.
        owners = [None] * len(answers)
    for answer, owner in zip(answers, owners, strict=True):
        if owner is None:
            doubt = f"this is one of {len(answers)} solutions for {len(questions)} questions, and fits none of them."
            roles[start + answer.index] = BlockRole("unknown", doubt=doubt)
        else:
            roles |= {start + index: role for index, role in _answer_roles(blocks, start, answer, owner).items()}
    has_text = any(has_maths(each.text) or word_count(each.text) for each in key[1:])
    if not answers and (has_text or any(re.search(r"\d", masked(each.text)) for each in key)):
        roles[start] = BlockRole("unknown", doubt="no numbered solutions were found from here on, so none was used.")
    return roles


def _framed_solutions(key: Sequence[Block]) -> list[Node]:
    nodes: dict[object, Node] = {}
    for index, block in enumerate(key):
        if block.is_for_markers:
            nodes.setdefault(block.inside[0], Node(index, None, None)).solution[index] = "solution"
    return list(nodes.values())


def _answer_roles(blocks: Sequence[Block], start: int, answer: Node, owner: Node) -> dict[int, BlockRole]:
    """By the blocks' numbers in the key."""
    roles = {index: BlockRole(kind, of=owner.index) for index, kind in answer.solution.items()}
    copied = _text(blocks, answer, start)
    is_copy = _is_alike(_text(blocks, owner), copied, 0.6 if any(each.solution for each in answer.walk()) else 0.9)
    by_label = {each.label: each for each in owner.parts}
    if all(each.label and each.label in by_label for each in answer.parts):
        pairs = [(each, by_label[each.label]) for each in answer.parts]
    else:
        pairs = list(zip(answer.parts, owner.parts, strict=True)) if len(answer.parts) == len(owner.parts) else []
    for each in [] if pairs else answer.walk()[1:]:
        worked = [] if is_copy else [each.index, *each.text]
        roles |= dict.fromkeys([*worked, *each.solution], BlockRole("solution", of=owner.index))
    if not is_copy and answer.index not in answer.solution and answer.opener:
        roles |= dict.fromkeys(answer.text, BlockRole("solution", of=owner.index))
        roles[answer.index] = BlockRole("solution", of=owner.index, label=answer.label or "-")
    elif not (answer.solution or answer.parts):
        # A copy of the question, with its solution unmarked below it.
        roles |= dict.fromkeys(answer.text[len(owner.text) :], BlockRole("solution", of=owner.index))
    for part, own in pairs:
        roles |= _answer_roles(blocks, start, part, own)
    return roles


def _text(blocks: Sequence[Block], node: Node, start: int = 0) -> str:
    own = [unlabelled(blocks[start + node.index]), *(blocks[start + each].text for each in node.text)]
    return without_marks(next(filter(None, own), ""))
