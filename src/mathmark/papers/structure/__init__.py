"""Give each block its role, by rules that know nothing of the paper's format."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from mathmark.papers import words
from mathmark.papers.blocks import OPENING_KINDS, Block, Document, Kind, Role
from mathmark.papers.labels import label_of, run_in, unlabelled
from mathmark.papers.marks import without_marks
from mathmark.papers.structure.nesting import Nesting, Node
from mathmark.papers.structure.outside import outside_roles, questions_outside
from mathmark.papers.structure.series import Series
from mathmark.papers.text import has_maths, is_empty, is_task, prose, word_count

_UNMARKED = "it follows the task and reads like its solution, though nothing marks it as one. It is not asked."


def roles_of(document: Document) -> list[Role]:
    blocks, stated = document.blocks, document.roles
    end = len(blocks) if document.solutions_from is None else document.solutions_from
    if stated is None:
        series = Series(blocks[:end])
        key = _key_start(series)
        questions, roles = _read(series if key is None else Series(blocks[:key]))
        if key is not None:
            roles |= _key_roles(blocks, key, end, questions)
        elif end == len(blocks):
            roles |= _unmarked_solutions(blocks, questions)
    else:
        questions, roles = _stated_questions(stated), dict(enumerate(stated))
    if end < len(blocks):
        roles |= _key_roles(blocks, end, len(blocks), questions)
    return _plainly([roles.get(index, Role("unknown")) for index in range(len(blocks))])


def _read(series: Series) -> tuple[list[Node], dict[int, Role]]:
    nesting = Nesting(series)
    if series.questions and (more := questions_outside(series, nesting.outside, series.questions)):
        series.questions = sorted([*series.questions, *more])
        nesting = Nesting(series)
    starts = [each.index for each in nesting.questions]
    roles = outside_roles(series, nesting.outside, starts) if starts else {}
    for question in nesting.questions:
        roles[question.index] = Role("question", bonus=question.is_bonus)
        for node in question.walk():
            roles |= {each: Role("text", of=node.index) for each in node.text}
            roles |= {each: Role(kind, of=node.index) for each, kind in node.solution.items()}
            roles |= {each.index: Role("part" if node is question else "subpart", of=node.index) for each in node.parts}
    for index, role in nesting.roles.items():
        roles[index] = replace(role, of=roles[index].of) if role.kind == "option" else role
    for index, doubt in series.doubts.items():
        roles[index] = replace(roles.get(index, Role("unknown")), doubt=doubt)
    return nesting.questions, roles


def _stated_questions(roles: Sequence[Role]) -> list[Node]:
    root = Node(-1, None, None)
    nodes = [Node(index, None, None, label=role.label) for index, role in enumerate(roles)]
    for index, role in enumerate(roles):
        if role.kind in OPENING_KINDS:
            (root if role.of is None else nodes[role.of]).parts.append(nodes[index])
    return root.parts


def _plainly(roles: list[Role]) -> list[Role]:
    """Name a block's owner only where it is not the obvious one, so that changing one role carries the rest along."""
    latest: dict[str, int] = {}
    for index, role in enumerate(roles):
        obvious = latest.get({"part": "question", "subpart": "part"}.get(role.kind, "any"))
        if role.kind == "text" and role.of == latest.get("question") != obvious:
            roles[index] = replace(role, kind="stem", of=None)
        elif role.of == obvious:
            roles[index] = replace(role, of=None)
        if role.kind in OPENING_KINDS:
            latest |= {role.kind: index, "any": index}
    return roles


def _key_start(series: Series) -> int | None:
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


def _key_roles(blocks: Sequence[Block], start: int, end: int, questions: list[Node]) -> dict[int, Role]:
    """Give solutions that stand apart to their questions. They may be bare, or below a copy of each question."""
    key = blocks[start:end]
    answers = Nesting(Series(key, in_key=True)).questions or _framed_solutions(key)
    if not answers and len(questions) == 1:
        answers = [Node(0, None, None, solution=dict.fromkeys(range(bool(key and key[0].level), len(key)), "solution"))]
    roles = {start + index: Role("layout") for index in range(len(key))}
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
            roles[start + answer.index] = Role("unknown", doubt=doubt)
        else:
            roles |= {start + index: role for index, role in _answer_roles(blocks, start, answer, owner).items()}
    if key and not answers:
        roles[start] = Role("unknown", doubt="no numbered solutions were found from here on, so none was used.")
    return roles


def _framed_solutions(key: Sequence[Block]) -> list[Node]:
    nodes: dict[object, Node] = {}
    for index, block in enumerate(key):
        if block.is_for_markers:
            nodes.setdefault(block.inside[0], Node(index, None, None)).solution[index] = "solution"
    return list(nodes.values())


def _answer_roles(blocks: Sequence[Block], start: int, answer: Node, owner: Node) -> dict[int, Role]:
    """By the blocks' numbers in the key."""
    roles = {index: Role(kind, of=owner.index) for index, kind in answer.solution.items()}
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
            [*([] if is_copy else [each.index, *each.text]), *each.solution], Role("solution", of=owner.index)
        )
    if not is_copy and answer.index not in answer.solution and answer.opener:
        kind: Kind = "solution"
        roles |= dict.fromkeys(answer.text, Role(kind, of=owner.index))
        roles[answer.index] = Role(kind, of=owner.index, label=answer.label or "-")
    elif answer.text and not answer.solution and not answer.parts:
        # A copy of the question, with its solution unmarked below it.
        extra = answer.text[len(owner.text) :]
        roles |= {each: Role("solution", of=owner.index) for each in extra if has_maths(blocks[start + each].text)}
    for part, own in pairs:
        roles |= _answer_roles(blocks, start, part, own)
    return roles


def _text(blocks: Sequence[Block], node: Node, start: int = 0) -> str:
    return without_marks(
        unlabelled(blocks[start + node.index]) or " ".join(blocks[start + each].text for each in node.text[:1])
    )


def _unmarked_solutions(blocks: Sequence[Block], questions: list[Node]) -> dict[int, Role]:
    """In a paper with no marked solution, paragraphs of working that follow most tasks."""
    nodes = [each for question in questions for each in question.walk()]
    leaves, found = [each for each in nodes if not each.parts], []
    for leaf in leaves:
        own = [leaf.index, *leaf.text]
        task = next((place for place, each in enumerate(own) if is_task(blocks[each].text)), len(own))
        below = own[task + 1 :]
        working = " ".join(blocks[each].text for each in below)
        is_ended = bool(below) and prose(blocks[own[task]].text).endswith((".", "?", ")", "。"))
        is_more = any(
            (words.TASK.begin(said := prose(blocks[each].text)) and each == below[-1])
            or words.HINT.search(said[:20])
            or said.endswith("?")
            for each in below
        )
        if is_ended and not is_more and working.count("=") > 1 and word_count(working) > 3:
            found.append((leaf, below))
    if any(each.solution for each in nodes) or len(found) < max(2, 0.4 * len(leaves)):
        return {}
    return {
        each: Role("solution", of=leaf.index, doubt=_UNMARKED * (each == below[0]))
        for leaf, below in found
        for each in below
    }
