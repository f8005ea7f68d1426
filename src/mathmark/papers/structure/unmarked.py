"""Solutions that nothing marks as such. Each is a guess, and so a doubt."""

import re
from collections import Counter

from mathmark.papers import words
from mathmark.papers.blocks import BlockRole, Document
from mathmark.papers.labels import is_called_a_key
from mathmark.papers.marks import stated_in
from mathmark.papers.structure.nesting import Node
from mathmark.papers.structure.series import asks
from mathmark.papers.text import COLOURED, EXHIBIT, RESULT_AT_THE_RIGHT, has_maths, is_task, prose, word_count

_LEAD = re.compile(
    r"(?:\\(?:text(?:bf|it|sc)|emph|underline)\{|\{\\(?:bf|it|em) |\*+|(?=\w+:))([^\W\d_]{3,}|[AR](?=\d*:))\d*[.:}*]"
    r"|\\(?:begin\{)?(fbox|framebox|mdframed|framed|shaded|quote)\b"
)
_ITALICS = re.compile(r"(?s)(?:\\(?:textit|textsl|emph)\{|\{\\(?:em|it|sl)[a-z]* )[^}]{20}.*\}|\*[^*]+\*")
_UNMARKED = "it follows the task and reads like its solution, though nothing marks it as one. It is not asked."


def unmarked_solutions(document: Document, questions: list[Node]) -> dict[int, BlockRole]:
    """In a paper with no marked solution, what follows each task, if that is set apart or is mostly working."""
    nodes = [each for question in questions for each in question.walk()]
    texts, leaves = [each.text for each in document.blocks], sum(not each.parts for each in nodes)
    leads = {each: _lead(document, each) for node in nodes for each in node.text}
    counts = Counter(lead for node in nodes for lead in {leads[each] for each in node.text} if lead)
    usual = {lead for lead, count in counts.items() if count >= max(2, 0.7 * min(leaves, len(questions) + 1))}
    coloured = {n for n, lead in leads.items() if lead == "colour" and len(prose(texts[n])) > 30}
    apart = {n for n, lead in leads.items() if lead in usual or (n in coloured and not is_task(texts[n]))}
    # A sentence may run on into it.
    apart |= {each - 1 for each in apart if texts[each - 1].endswith(",")}
    found, worked = dict[int, BlockRole](), 0
    for node in [] if any(each.solution for each in nodes) else nodes:
        first = next((n for n in (node.index, *node.text) if asks(texts[n]) or texts[n].endswith(".")), len(texts))
        start = min((n for n in node.text if n > first and n in apart), default=None) or _below_the_task(texts, node)
        below = [each for each in node.text if each >= start]
        # What follows the end of the colour leads in to the next part.
        end = next((n + 1 for n, each in enumerate(below) if texts[each].endswith("\\color{black}")), len(below))
        found |= dict.fromkeys(below[:end], BlockRole("solution", of=node.index))
        found |= dict.fromkeys(below[:1], BlockRole("solution", of=node.index, doubt=_UNMARKED))
        found |= dict.fromkeys(below[end:], BlockRole("text" if node in questions else "stem"))
        working = "\n".join(texts[each] for each in below[:end])
        is_worked = working.count("=") > 1 or (has_maths(working) and words.WORKING.search(prose(working)))
        worked += bool(is_worked) and word_count(working) > 3
    enough = 1 if is_called_a_key(document.name) else max(2, 0.4 * leaves)
    return found if apart & found.keys() or worked >= enough else {}


def _below_the_task(texts: list[str], node: Node) -> int:
    last = None
    for index in [] if node.parts else [node.index, *node.text]:
        text, said = texts[index], prose(texts[index]).lstrip("([")
        goes_on = (words.TASK.begin(said) and "=" not in text) or words.HINT.begin(said) or said.endswith("?")
        if (goes_on or (is_task(text) if last is None else stated_in(text))) and not said.endswith(":"):
            last = index
    return len(texts) if last is None else last + 1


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
