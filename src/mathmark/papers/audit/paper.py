"""A reading beside the blocks that it was made of."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from mathmark.papers import words
from mathmark.papers.blocks import OPENING_KINDS, BlockRole, Document, Doubt
from mathmark.papers.corrections import owners_of
from mathmark.papers.marks import without_marks
from mathmark.papers.outline import Item, Reading
from mathmark.papers.text import DRAWING, MATHS, PICTURE, TABLE, balanced, is_empty, prose, sentences

_PARAGRAPH_END = re.compile(r"\n\s*\n|(?<=[.?])\s*(?:\\\\(?:\[\w+\])?|\n)")


class Paper:
    def __init__(self, reading: Reading, document: Document, roles: Sequence[BlockRole]) -> None:
        self.reading, self.document, self.roles = reading, document, roles
        self.blocks, self.questions = document.blocks, reading.questions
        # Each question and part, with the question that it belongs to.
        self.items = {item: question for question in self.questions for item in question.walk()}
        self.outside = [
            block
            for block, role in zip(self.blocks, roles, strict=True)
            if role.kind in ("cover", "heading", "shared", "choice") and not block.is_for_markers
        ]
        self._texts: dict[int | None, list[int]] = defaultdict(list)
        for index, owner in enumerate(owners_of(roles)):
            self._texts[owner] += [index] if roles[index].kind in ("text", "option") else []
        self.statements = [(block, each) for block in self.outside for each, _ in sentences(block.text) if prose(each)]

    def is_asked(self, index: int) -> bool:
        return self.roles[index].kind in (*OPENING_KINDS, "text", "stem", "option", "shared")

    def paragraphs_of(self, item: Item) -> list[str]:
        texts = [
            without_marks(without_exhibits(self.blocks[each].shown)) for each in (item.block, *self._texts[item.block])
        ]
        return [each for text in texts for each in _PARAGRAPH_END.split(text) if not is_empty(balanced(each))]

    def doubt(self, item: Item, reason: str) -> Doubt:
        return Doubt.about(self.blocks[item.block], reason)

    def is_usual(self, items: Sequence[Item]) -> bool:
        """Whether these belong to several questions, and to about half of them."""
        count = len({self.items[each] for each in items})
        return count >= max(2, 0.4 * len(self.questions))

    @cached_property
    def is_in_a_known_language(self) -> bool:
        said = " ".join(prose(each.text) for each in self.blocks)
        return len(list(words.COMMON.finditer(said))) > (len(said) > 1000)


def own_text(item: Item) -> str:
    return "\n\n".join(filter(None, [item.text, item.closing]))


def without_exhibits(text: str) -> str:
    for exhibit in (DRAWING, TABLE, PICTURE):
        text = exhibit.sub("¤", text)
    return text


def without_formulae(text: str) -> str:
    """With § for each of their signs. A number alone is no formula."""

    def hidden(found: re.Match[str]) -> str:
        return found[0].replace("$", " ") if re.fullmatch(r"\$[\d.,]+\$", found[0]) else "§" * len(found[0])

    return MATHS.sub(hidden, text)
