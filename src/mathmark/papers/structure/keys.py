"""Solutions that stand apart from their questions, or that nothing marks."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from mathmark.papers import words
from mathmark.papers.blocks import Block, BlockRole, Document, Kind
from mathmark.papers.labels import label_of, run_in, unlabelled
from mathmark.papers.marks import stated_in, without_marks
from mathmark.papers.structure.nesting import Nesting, Node
from mathmark.papers.structure.series import Series, asks
from mathmark.papers.text import (
    COLOURED,
    EXHIBIT,
    RESULT_AT_THE_RIGHT,
    has_maths,
    is_empty,
    is_task,
    prose,
    speaks_of_solutions,
    word_count,
)

_LEAD = re.compile(
    r"(?:\\(?:text(?:bf|it|sc)|emph|underline)\{|\{\\(?:bf|it|em) |\*+|(?=\w+:))([^\W\d_]{3,}|[AR](?=\d*:))\d*[.:}*]"
    r"|\\(?:begin\{)?(fbox|framebox|mdframed|framed|shaded|quote)\b"
)
_ITALICS = re.compile(r"(?s)(?:\\(?:textit|textsl|emph)\{|\{\\(?:em|it|sl)[a-z]* )[^}]{20}.*\}|\*[^*]+\*")
_UNMARKED = "it follows the task and reads like its solution, though nothing marks it as one. It is not asked."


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
    if len(titles) == 1 or (titles and titles[0] > starts[-1]):
        counts = [series.openers[each].count if each in series.openers else 0 for each in starts]
        above = sum(each < titles[0] for each in starts)
        below = series.text_from(starts[above]) if above < len(starts) else ""
        # "Solutions of linear systems" may head more questions.
        if words.TASK.search(prose(below)[:30]) and not _is_alike(series.text_from(starts[0])[:200], below[:200], 0.6):
            return None
        if above == len(starts) or (counts[above] <= counts[above - 1] and (counts[above] or blocks[titles[0]].level)):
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
    answers = Nesting(Series(key, in_key=True)).questions or _framed_solutions(key)
    if not answers and len(questions) == 1:
        answers = [Node(0, None, None, solution=dict.fromkeys(range(bool(key and key[0].level), len(key)), "solution"))]
    roles = {start + index: BlockRole("layout") for index in range(len(key))}
    leaves = [each for question in questions for each in question.walk() if not each.parts]
    is_numbered = all(each.label for each in answers)
    if not is_numbered and len(answers) == len(leaves):
        questions = leaves
    labels = [each.label or str(position) for position, each in enumerate(questions, 1)]
    is_counted = any(each.frame and not each.frame.is_chosen for each in answers)
    if len(answers) == len(questions) and (not is_numbered or len(set(labels)) < len(labels)):
        owners: list[Node | None] = [*questions]
    else:
        by_label = (
            {} if not is_numbered or len(set(labels)) < len(labels) else dict(zip(labels, questions, strict=True))
        )
        # A list that LaTeX numbers, and that is short, may have left out any question.
        owners = [
            None if is_counted and len(answers) < len(questions) else by_label.pop(each.label, None) for each in answers
        ]
    for answer, owner in zip(answers, owners, strict=True):
        if owner is None:
            doubt = f"this is one of {len(answers)} solutions for {len(questions)} questions, and fits none of them."
            roles[start + answer.index] = BlockRole("unknown", doubt=doubt)
        else:
            roles |= {start + index: role for index, role in _answer_roles(blocks, start, answer, owner).items()}
    if key and not answers:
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
    is_copy = any(each.solution for each in answer.walk()) and not is_empty(_text(blocks, answer, start))
    is_copy = (
        is_copy and (not _text(blocks, owner) or _is_alike(_text(blocks, owner), _text(blocks, answer, start), 0.6))
    ) or _is_alike(_text(blocks, owner), _text(blocks, answer, start))
    by_label = {each.label: each for each in owner.parts}
    if all(each.label and each.label in by_label for each in answer.parts):
        pairs = [(each, by_label[each.label]) for each in answer.parts]
    else:
        pairs = list(zip(answer.parts, owner.parts, strict=True)) if len(answer.parts) == len(owner.parts) else []
    unpaired = [] if pairs else [each for part in answer.parts for each in part.walk()]
    for each in unpaired:
        roles |= dict.fromkeys(
            [*([] if is_copy else [each.index, *each.text]), *each.solution], BlockRole("solution", of=owner.index)
        )
    if not is_copy and answer.index not in answer.solution and answer.opener:
        kind: Kind = "solution"
        roles |= dict.fromkeys(answer.text, BlockRole(kind, of=owner.index))
        roles[answer.index] = BlockRole(kind, of=owner.index, label=answer.label or "-")
    elif answer.text and not answer.solution and not answer.parts:
        # A copy of the question, with its solution unmarked below it.
        extra = answer.text[len(owner.text) :]
        roles |= {each: BlockRole("solution", of=owner.index) for each in extra if has_maths(blocks[start + each].text)}
    for part, own in pairs:
        roles |= _answer_roles(blocks, start, part, own)
    return roles


def _text(blocks: Sequence[Block], node: Node, start: int = 0) -> str:
    return without_marks(
        unlabelled(blocks[start + node.index]) or " ".join(blocks[start + each].text for each in node.text[:1])
    )


def unmarked_solutions(document: Document, questions: list[Node]) -> dict[int, BlockRole]:
    """In a paper with no marked solution, what follows each task, if that is mostly working or is in colour."""
    nodes = [each for question in questions for each in question.walk()]
    texts = [each.text for each in document.blocks]
    leaves = sum(not each.parts for each in nodes)
    leads = {each: _lead(document, each) for node in nodes for each in node.text}
    counts = Counter(lead for node in nodes for lead in {leads[each] for each in node.text} if lead)
    usual = {lead for lead, count in counts.items() if count >= max(2, 0.7 * min(leaves, len(questions) + 1))}
    found, likely = dict[int, BlockRole](), 0
    for node in [] if any(each.solution for each in nodes) else nodes:
        own = [node.index, *node.text]
        coloured = [
            n
            for n, each in enumerate(own)
            if n
            and (
                (leads[each] in usual and any(asks(text) or text.endswith(".") for text in texts[node.index : each]))
                or (leads[each] == "colour" and len(prose(texts[each])) > 30 and not is_task(texts[each]))
            )
        ]
        tasks = [
            n
            for n, each in enumerate(own)
            if _ends_a_task(texts[each], is_first=not any(map(is_task, texts[node.index : each])))
        ]
        # A sentence may run on into it.
        coloured += [n - 1 for n in coloured if n > 1 and texts[own[n - 1]].endswith(",")]
        below = own[min(coloured) :] if coloured else own[max(tasks) + 1 :] if tasks and not node.parts else []
        # What follows the end of the colour leads in to the next part.
        end = next((n + 1 for n, each in enumerate(below) if texts[each].endswith("\\color{black}")), len(below))
        below, found = (
            below[:end],
            found | dict.fromkeys(below[end:], BlockRole("text" if node in questions else "stem")),
        )
        working = "\n".join(texts[each] for each in below)
        steps = working.count("=") + has_maths(working) * 2 * bool(words.WORKING.search(prose(working)))
        is_code = re.search(r"```\{.*\n(?:\s*#.*\n)*\s*[^#`\s]", working)
        likely += bool(coloured) * 2 * len(nodes) + bool(is_code or (steps > 1 and word_count(working) > 3))
        found |= {each: BlockRole("solution", of=node.index, doubt=_UNMARKED * (each == below[0])) for each in below}
    is_expected = speaks_of_solutions(document.name)
    return found if likely >= (1 if is_expected else max(2, 0.4 * leaves)) else {}


def _lead(document: Document, index: int) -> str:
    """What sets a block apart. Where that comes back below most tasks, it is "Solution" in a way that `words` lacks."""
    block, said = document.blocks[index], prose(document.blocks[index].text).lstrip("([")
    typed, command = _LEAD.match(block.text), re.match(r"(\\\w+)\{", block.text)
    names = [
        "colour" if COLOURED.match(block.text) else "result" if RESULT_AT_THE_RIGHT.match(block.text) else block.style,
        typed[1] or typed[2] if typed else "",
        block.opens.name.removeprefix("own ") if block.opens and block.opens.kind == "box" else "",
        command[1] if command and command[1] in document.undefined else "",
        "italics" if _ITALICS.fullmatch(block.text) and has_maths(block.text) else "",
    ]
    lead = next(filter(None, names), "")
    others = (words.HINT, words.QUESTION, words.NO_QUESTION, words.TASK, words.PART, words.DEFINING)
    is_other = any(known.begin(said) or lead.lstrip("\\") in known for known in others)
    return "" if is_other or said.endswith("?") or stated_in(block.text) or EXHIBIT.search(block.text[:40]) else lead


def _ends_a_task(text: str, *, is_first: bool) -> bool:
    said = prose(text)
    is_more = (
        (words.TASK.begin(said) and "=" not in text)
        or words.HINT.begin(said.lstrip("(["))
        or said.endswith("?")
        or stated_in(text)
    )
    return bool(is_more or (is_first and is_task(text))) and not said.endswith(":")
