"""Cut a reading into what is asked one at a time, each with all that a student would have before them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mathmark.datasets.questions import MAX_CONTEXT_PARTS, earlier_parts
from mathmark.datasets.text import squeezed, standardise
from mathmark.papers.outline import Item, Reading
from mathmark.papers.references import leans_on_earlier_parts


@dataclass(frozen=True, slots=True, kw_only=True)
class ItemDraft:
    # With the solution and the rubric that it takes from the question above it.
    item: Item
    path: tuple[Item, ...]
    stem: str
    question: str
    marks: float | None
    # The position of the question that it belongs to.
    position: int = 0
    # The paper's definitions and formulae.
    shared: str = ""
    # Earlier parts and whatever else it refers to.
    context: str = ""

    @property
    def part(self) -> str:
        return "".join(f"({item.label})" for item in self.path[1:])

    @property
    def name(self) -> str:
        return f"{self.path[0].label} {self.part}".strip()


def drafts_of(reading: Reading) -> Iterator[ItemDraft]:
    for position, question in enumerate(reading.questions):
        shared = "\n\n".join(each.text for each in reading.shared if position in each.questions)
        own = list(_cut((question,), ""))
        for index, draft in enumerate(own):
            yield _with_context(replace(draft, shared=shared, position=position), own[:index])


def _cut(path: tuple[Item, ...], stem: str) -> Iterator[ItemDraft]:
    """Parts that have one undivided solution are asked as one question."""
    item = path[-1]
    if not item.parts or (item.is_solved() and not item.has_solved_part()):
        yield ItemDraft(item=item, path=path, stem=stem, question=item.whole_text(), marks=item.all_marks())
        return
    if item.asks_itself():
        yield ItemDraft(item=replace(item, parts=[]), path=path, stem=stem, question=item.text, marks=item.marks)
    stem = "\n\n".join(filter(None, [stem, item.text, item.closing]))
    for part in item.parts:
        stem = f"{stem}\n\n{part.lead_in}".strip()
        own = replace(part, rubric=part.rubric or item.rubric)
        if item.solution and not (item.asks_itself() or part.is_solved() or part.has_solved_part()):
            own = replace(own, solution=item.solution, answer="see solution", needs_judge=True)
        yield from _cut((*path, own), stem)


def _with_context(draft: ItemDraft, earlier: Sequence[ItemDraft]) -> ItemDraft:
    earlier, context = earlier[:MAX_CONTEXT_PARTS], ""
    if earlier and leans_on_earlier_parts(draft.question, draft.stem, [each.question for each in earlier]):
        context = earlier_parts(_labelled(each, draft) for each in earlier)
    elif earlier and not draft.stem:
        context = earlier_parts(standardise(each.question) for each in earlier)
    seen = squeezed(f"{draft.shared} {draft.stem} {context} {draft.question}")
    quoted = dict.fromkeys(text for item in (*draft.path, *draft.item.walk()) for text in item.quoted)
    if missing := [text for text in quoted if squeezed(text) not in seen]:
        lead = "From elsewhere in the paper, for reference only:"
        context = "\n\n".join([lead, *missing, context or "The question:"])
    return replace(draft, context=context)


def _labelled(earlier: ItemDraft, later: ItemDraft) -> str:
    """An earlier part with its label, and with the text above it that the later part does not share."""
    above = [each for each in earlier.stem.split("\n\n") if each not in later.stem]
    return "\n".join([*above, f"{earlier.part} {earlier.question}"])
