"""Text outside the questions: what belongs to them, such as definitions and formulae, and what is for the exam room."""

from collections.abc import Iterator, Sequence

from mathmark.papers import words
from mathmark.papers.blocks import BlockRole
from mathmark.papers.marks import stated_in
from mathmark.papers.structure.series import Series, asks, is_about_the_paper
from mathmark.papers.text import (
    EXHIBIT,
    TABLE,
    for_the_model,
    has_maths,
    is_empty,
    is_task,
    prose,
    sentences,
    word_count,
)

_STRAY = "it stands outside the questions, and may be a solution or a question. It is not asked."


def outside_roles(series: Series, outside: Sequence[int], starts: Sequence[int]) -> dict[int, BlockRole]:
    """`starts` are the blocks that open questions."""
    roles: dict[int, BlockRole] = {}
    for passage in _passages(series, outside):
        title = passage[0] if series.levels[passage[0]] else None
        is_opening = passage[0] < starts[0] and not _heads_a_section(series, title, starts)
        kept = _kept(series, [each for each in passage if each != title], is_opening=is_opening)
        roles |= {each: BlockRole("layout" if is_empty(series.blocks[each].text) else "cover") for each in passage}
        if title is not None and not is_opening:
            roles[title] = BlockRole("heading")
        roles |= dict.fromkeys(kept, BlockRole("shared") if is_opening else _role(series, passage, kept, starts))
    return roles


def questions_outside(series: Series, outside: Sequence[int], starts: Sequence[int]) -> list[int]:
    """The first questions of another style than the rest: a list of tasks, or a section that numbers nothing."""
    blocks = series.blocks
    for passage in _passages(series, outside):
        title, end = passage[0], passage[-1] + 1
        if words.KEY.search(prose(blocks[title].text)[:40]) and series.levels[title]:
            continue
        if marked := [each for each in passage if _is_a_marked_task(series, each)]:
            return marked
        openers = [series.openers[each] for each in passage if each in series.openers and each not in series.rules]
        openers = [each for each in openers if not any(frame.kind == "aside" for frame in blocks[each.index].inside)]
        listed = [each.index for each in openers if each.series[:3] == ("", "1", 0) and not blocks[each.index].level]
        texts = [series.text_from(each) for each in listed]
        is_a_task = any(_sets_a_task(each) for each in (*texts, series.text_from(title)))
        if listed and is_a_task and 3 * sum(map(asks, texts)) > len(listed):
            return listed
        is_a_title = series.levels[title] and not is_about_the_paper(blocks[title].text)
        heads_questions = end in starts or (end < len(blocks) and series.levels[end] > series.levels[title])
        is_like_the_rest = 0 < blocks[title].level == blocks[starts[0]].level and stated_in(blocks[title].text)
        is_a_section = not heads_questions and (title > starts[0] or _has_later_twin(series, title, starts))
        text = series.text_from(title, end)
        if is_a_title and (
            (is_like_the_rest and title not in series.openers and asks(text)) or (is_a_section and _sets_a_task(text))
        ):
            return [each.index for each in openers if each.series[0] == "box"] or [title]
    return []


def _is_a_marked_task(series: Series, index: int) -> bool:
    """Such as "Course question (3 marks). State ...", above the numbered ones."""
    block = series.blocks[index]
    has_marks = any(not (each.is_total or each.is_for_each) for each in stated_in(block.text))
    leads_in = block.level or block.inside or series.levels[index] or prose(block.text).endswith(":")
    return has_marks and not leads_in and index not in series.openers and _sets_a_task(block.text)


def _sets_a_task(text: str) -> bool:
    return any(is_task(each) and not words.ROOM.search(prose(each)) for each, _ in sentences(text))


def _passages(series: Series, outside: Sequence[int]) -> Iterator[list[int]]:
    passage: list[int] = []
    for index in outside:
        if passage and (series.levels[index] or any(passage[-1] < each < index for each in series.questions)):
            yield passage
            passage = []
        passage.append(index)
    yield from [passage] if passage else []


def _has_later_twin(series: Series, title: int, starts: Sequence[int]) -> bool:
    later = [each for each in range(title + 1, starts[-1]) if series.levels[each] == series.levels[title]]
    if not series.blocks[title].level:
        later = [each for each in later if (each in series.openers) == (title in series.openers) and each > starts[0]]
    is_a_section = title in series.openers and series.openers[title].word in words.SECTION
    return is_a_section or any(each not in starts for each in later)


def _heads_a_section(series: Series, title: int | None, starts: Sequence[int]) -> bool:
    """Above the first question, a title is the paper's own unless another like it follows."""
    if title is None or (is_about_the_paper(series.blocks[title].text) and title not in series.openers):
        return False
    is_nearest = not any(0 < level <= series.levels[title] for level in series.levels[title + 1 : starts[0]])
    return is_nearest and _has_later_twin(series, title, starts)


def _kept(series: Series, passage: Sequence[int], *, is_opening: bool) -> list[int]:
    kept: list[int] = []
    for index in passage:
        text = series.blocks[index].text
        # With no words to go with it, a picture on the cover is a crest.
        follows = index - 1 in kept and prose(series.blocks[index - 1].text).endswith((":", "below.", "table."))
        is_shown = (follows or (EXHIBIT.search(text) and not is_opening)) and not words.ROOM.search(prose(text))
        is_wanted = is_shown or for_the_model(text, is_opening=is_opening)
        is_scheme = words.MARKS.search(prose(text)) or words.SCHEME.begin(prose(series.blocks[index - 1].text))
        is_for_the_room = index in series.rules or (TABLE.search(text) and is_scheme)
        kept += [index] if is_wanted and (has_maths(text) or not is_for_the_room) else []
    # Prose among definitions belongs to them.
    texts = {each: series.blocks[each].text for each in passage if each not in series.rules}
    is_prose = [
        each
        for each, text in texts.items()
        if word_count(text) > 7 and for_the_model(text) and not words.ROOM.search(prose(text))
    ]
    return sorted({*kept, *(each for each in is_prose if kept and kept[0] < each < kept[-1])})


def _role(series: Series, passage: list[int], kept: list[int], starts: Sequence[int]) -> BlockRole:
    blocks = series.blocks
    text = "\n".join(blocks[each].text for each in kept)
    title = prose(blocks[passage[0]].text) if series.levels[passage[0]] else ""
    said, is_maths = prose(text), has_maths(text) or bool(EXHIBIT.search(text))
    if passage[0] > starts[-1]:
        is_shared = bool(words.FORMULAE.search(f"{title} {said[:200]}") or (has_maths(text) and not word_count(text)))
    else:
        is_aside = any(frame.kind == "aside" for each in kept for frame in blocks[each].inside)
        above = series.openers.get(max(each for each in [-1, *starts] if each < passage[0]))
        looks_ahead = words.QUESTIONS.search(said) or words.LOOKS_AHEAD.search(said)
        leads_in = looks_ahead or words.DEFINING.begin(said) or said.endswith(":")
        is_in_a_list = above and above.printed and (is_task(text) or "=" not in text)
        is_shared = bool(title or is_aside or leads_in)
        if is_in_a_list and not is_shared:
            return BlockRole("shared", doubt="it may belong to the question above it, and is asked with those below.")
    if is_shared and not (words.KEY.search(title) and not words.CHOOSE.search(title)):
        return BlockRole("shared")
    return BlockRole("unknown", doubt=_STRAY) if is_maths or is_task(text) else BlockRole("cover")
