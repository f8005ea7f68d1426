"""Hold a finished reading against the paper, by checks that do not depend on how it was made.

The rules ask "is this a solution?", and know only what they were shown. The checks ask "is this plainly a question's
text?", and doubt whatever is not. So a paper in unknown words or markup gets more doubts, and not fewer.
"""

from collections.abc import Iterator, Sequence

from mathmark.papers.audit.leftovers import leftovers
from mathmark.papers.audit.numbers import unexplained_numbers
from mathmark.papers.audit.paper import Paper
from mathmark.papers.audit.prompts import strangers_in_prompts
from mathmark.papers.blocks import BlockRole, Document, Doubt
from mathmark.papers.outline import Reading
from mathmark.papers.text import is_empty


def doubts_about(reading: Reading, document: Document, roles: Sequence[BlockRole]) -> Iterator[Doubt]:
    """Where the format states the roles, nothing was guessed, and there is nothing to check."""
    paper = Paper(reading, document, roles)
    found = list(reading.doubts)
    for index, (block, role) in enumerate(zip(document.blocks, roles, strict=True)):
        if role.doubt or (role.kind == "unknown" and not is_empty(block.text)):
            found.append(Doubt.about(block, role.doubt or "it got no role, and is not asked."))
        elif block.doubt and paper.is_asked(index):
            found.append(Doubt.about(block, block.doubt))
    if document.roles is None and reading.questions:
        found += [*strangers_in_prompts(paper), *leftovers(paper), *unexplained_numbers(paper)]
    yield from sorted(dict.fromkeys(found), key=lambda doubt: (doubt.file, doubt.line))
