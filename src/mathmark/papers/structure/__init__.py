"""Give each block its role, by rules that know nothing of the paper's format."""

from collections.abc import Sequence
from dataclasses import replace

from mathmark.papers.blocks import OPENING_KINDS, BlockRole, Document
from mathmark.papers.corrections import without_obvious_owners
from mathmark.papers.structure.keys import key_roles, key_start
from mathmark.papers.structure.lists import fold_lists
from mathmark.papers.structure.nesting import Nesting, Node
from mathmark.papers.structure.outside import outside_roles, questions_outside
from mathmark.papers.structure.series import Series
from mathmark.papers.structure.unmarked import unmarked_solutions


def roles_of(document: Document) -> list[BlockRole]:
    blocks, stated = document.blocks, document.roles
    end = len(blocks) if document.solutions_from is None else document.solutions_from
    if stated is None:
        series = Series(blocks[:end])
        key = key_start(series)
        questions, roles = _read(series if key is None else Series(blocks[:key]))
        if key is not None:
            roles |= key_roles(blocks, key, end, questions)
        elif end == len(blocks):
            roles |= unmarked_solutions(document, questions)
    else:
        questions, roles = _stated_questions(stated), dict(enumerate(stated))
    if end < len(blocks):
        roles |= key_roles(blocks, end, len(blocks), questions)
    return without_obvious_owners([roles.get(index, BlockRole("unknown")) for index in range(len(blocks))])


def _read(series: Series) -> tuple[list[Node], dict[int, BlockRole]]:
    nesting = Nesting(series)
    while series.questions and (more := questions_outside(series, nesting.outside, series.questions)):
        series.questions = sorted([*series.questions, *more])
        nesting = Nesting(series)
    fold_lists(series.blocks, nesting)
    starts = [each.index for each in nesting.questions]
    roles = outside_roles(series, nesting.outside, starts) if starts else {}
    for question in nesting.questions:
        roles[question.index] = BlockRole("question", bonus=question.is_bonus)
        for node in question.walk():
            roles |= {each: BlockRole("text", of=node.index) for each in node.text}
            roles |= {each: BlockRole(kind, of=node.index) for each, kind in node.solution.items()}
            roles |= {
                each.index: BlockRole("part" if node is question else "subpart", of=node.index) for each in node.parts
            }
    for index, role in nesting.roles.items():
        roles[index] = replace(role, of=roles[index].of) if role.kind == "option" else role
    for index, doubt in series.doubts.items():
        roles[index] = replace(roles.get(index, BlockRole("unknown")), doubt=doubt)
    return nesting.questions, roles


def _stated_questions(roles: Sequence[BlockRole]) -> list[Node]:
    root = Node(-1, None, None)
    nodes = [Node(index, None, None, label=role.label) for index, role in enumerate(roles)]
    for index, role in enumerate(roles):
        if role.kind in OPENING_KINDS:
            (root if role.of is None else nodes[role.of]).parts.append(nodes[index])
    return root.parts
