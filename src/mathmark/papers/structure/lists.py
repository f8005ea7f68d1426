"""A list that holds choices or conditions is asked with the text around it, and not item by item."""

import re
from collections.abc import Sequence

from mathmark.papers import words
from mathmark.papers.blocks import Block, BlockRole
from mathmark.papers.labels import after, label_in, run_in, unlabelled
from mathmark.papers.marks import stated_in, without_marks
from mathmark.papers.structure.nesting import Nesting, Node
from mathmark.papers.text import balanced, has_maths, is_empty, is_task, masked, prose, word_count


def fold_lists(blocks: Sequence[Block], nesting: Nesting) -> None:
    for node in [each for question in nesting.questions for each in question.walk()]:
        runs: list[list[Node]] = []
        for part in node.parts:
            runs += [[part]] if not runs or (part.opener and part.opener.count == 1) else [[*runs.pop(), part]]
        above = [each for each in nesting.outside if each < node.index]
        passage = " ".join(blocks[n].text for place, n in enumerate(reversed(above)) if n == above[-1] - place)
        for place, run in enumerate(runs):
            if not _stand_alone(blocks, run) and _is_one_list(blocks, node, runs, place, passage):
                _fold(nesting, node, run)
        node.text.sort()


def _fold(nesting: Nesting, node: Node, run: list[Node]) -> None:
    style = "A" if any(each.solution for each in run) else "a" if node in nesting.questions else "i"
    for count, part in enumerate(run, 1):
        for each in part.walk():
            is_counted = each is part and (style == "A" or (each.frame and not each.frame.is_chosen))
            label = label_in(style, count) if is_counted else each.label if each.frame else ""
            nesting.roles[each.index] = BlockRole("option", label=label)
            node.text += [each.index, *each.text]
            node.solution |= each.solution
    node.parts = [part for part in node.parts if part not in run]


def _stand_alone(blocks: Sequence[Block], run: list[Node]) -> bool:
    """Items with marks or answers of their own are parts, like those that the markup calls subparts."""
    inside = [each for part in run for each in part.walk()]
    own = [blocks[n] for each in inside for n in (each.index, *each.text)]
    is_marked = any(stated_in(unlabelled(each)) or (each.opens and each.opens.marks) or each.blanks for each in own)
    are_subparts = any(each.frame and each.frame.kind == "part" and each.frame.name != "part" for each in run)
    return is_marked or are_subparts or sum(bool(each.solution) for each in inside) > 1


def _style(run: list[Node]) -> str:
    return run[0].opener.style if run[0].opener and not run[0].opener.word else ""


def _is_one_list(blocks: Sequence[Block], node: Node, runs: list[list[Node]], place: int, passage: str) -> bool:
    """`passage` is the text above the question, which may say "Multiple choice"."""
    run, following = runs[place], runs[place + 1] if place + 1 < len(runs) else None
    texts = [part.own_text(blocks) for part in run]
    has_tasks = any(map(is_task, texts))
    if solved := next((each for each in run if each.solution), None):
        text = " ".join(blocks[n].text for n in solved.solution)
        answer = after(text, found[2]) if (found := run_in(text)) else text
        is_picked_out = masked(answer).strip() == masked(solved.own_text(blocks)).strip()
        is_a_letter = answer.strip("().* ").lower() in [part.label.lower() for part in run]
        return is_picked_out or (solved is run[-1] and (is_a_letter or (_style(run) == "A" and not has_tasks)))
    stem = "\n".join(blocks[n].text for n in (node.index, *node.text) if n < run[0].index)
    below = "\n".join(
        blocks[n].text for n in node.text if run[-1].index < n < (following[0].index if following else len(blocks))
    )
    if following:
        return is_task(below) if has_tasks else _style(run) != _style(following) or not is_task(stem)
    if len(run) == len(node.parts) and not is_empty(balanced(without_marks(below))):
        return True
    commands = sum(bool(words.TASK.begin(prose(text))) or text.endswith("?") for text in texts)
    if run[1:] and [part for part in run if part.parts] == run[-1:] and _style(run) == "A":
        # Two lists to be matched, of which the second seems to be inside the first.
        return not any(is_task(each.own_text(blocks)) for part in run for each in part.walk())
    if commands == len(run) or len(run) < 2 or any(part.parts for part in run):
        return False
    picks = words.PICK_AN_OPTION.search(prose(f"{stem[-200:]} {texts[-1][:20]} {passage if len(run) > 2 else ''}"))
    # Conditions that make one sentence: "..., and".
    runs_on = not has_tasks and any(re.search(r", ?[^\W\d]{1,3}\Z", masked(each).strip()) for each in texts[:-1])
    is_open = len(run) > 2 and re.search(r"(?:[?？…]|\.\.\.|=\$|_)\Z", balanced(without_marks(stem)).strip())
    is_of_each = re.search(rf"{words.EACH.pattern}|following|these", prose(stem)) and all(map(has_maths, texts))
    longest = max(map(word_count, texts))
    return (
        bool(picks and longest < 30)
        or bool(is_open and longest < 4 and not is_of_each)
        or runs_on
        or (_style(run) == "A" and 2 * commands < (len(run) if is_open else 1))
    )
