"""Find the marks that a paper states, and share them out so that they add up to its total."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mathmark.papers import words
from mathmark.papers.blocks import Block
from mathmark.papers.text import DRAWING, MATHS, has_maths, is_task, masked, prose, tidy, word_count

AMOUNT = r"(?:\d{1,4}(?:[.,]\d+|½)?|\.\d+|½)"
_SUM = rf"{AMOUNT}(?:\s*[+×]\s*{AMOUNT}){{0,15}}(?:\s*=\s*{AMOUNT})?"
_WITH_UNIT = re.compile(rf"(?<![\d.])(?P<sum>{_SUM})(?: de)?[\s-]*(?P<unit>[分点點%]|[^\W\d_]+)\.?")
_AFTER_UNIT = re.compile(
    rf"(?P<unit>[^\W\d_]+)(?:\s*[:=]|(?<=[^\W\d]{{4}})(?<!oint) (?=[\d.,\s]+\Z))\s*(?P<sum>{_SUM})"
)
_BRACKETS = re.compile(r"[(\[（【]([^()\[\]（）【】]{1,60})[)\]）】]")
_ONLY_NUMBERS = re.compile(rf"\s*/?\s*({_SUM})\s*")
_NUMBER_IN_MATHS = re.compile(r"\$[\d\s.,+={}]+\$")
_IN_THE_MARGIN = re.compile(
    r"(?m)\\(?:hfill|marginpar|dotfill(?= */))[\s{]*(?:\\[a-z]+[\s{]*)*(?P<all>/? ?(?P<sum>\d\d?(?:[.,]\d+)?))"
    r"\}*[ \t]*(?=$|\\\\$|\\par\b|\\end\{minipage)"
)
_IN_THEIR_PLACE = re.compile(
    rf"(?m)(?:\A.{{0,40}}?[(\[（]|(?:[(\[（]|\d\W* [–—-]|\d\W*  )(?=.{{,25}}$))"
    rf" *{_SUM} *(?P<unit>[^\W\d_]+)\.? *(?:[)\]）](?! [a-z]{{2}})|$)"
)
_WRAPPER = re.compile(r"(?:(?:\\[a-z]+)?\{\s*(?:\\[a-z]+\s*)*|(\*{1,2}|_{1,2}))\Z")
_GLUE = re.compile(r"(?:\\(?:hfill|dotfill|q?quad|hspace\*?\{[^{}]*\}|normalfont|normalsize|textnormal|small)\s*)+\Z")


class Stated(NamedTuple):
    start: int
    end: int
    amount: float
    is_total: bool = False
    is_for_each: bool = False
    is_bonus: bool = False


def amount_of(written: str) -> float:
    terms = written.rpartition("=")[2].replace(",", ".").replace("½", ".5").split("+")
    return sum(math.prod(map(float, term.split("×"))) for term in terms)


def with_unit(text: str) -> list[re.Match[str]]:
    """Each "5 marks", in any language."""
    return [found for found in _WITH_UNIT.finditer(text) if found["unit"] in words.MARKS]


def marks_in_title(title: str, *, bare: bool = False) -> str:
    """In a title or an option. With `bare`, a number alone is marks."""
    text = masked(title).replace("$", " ")
    if bare and (found := _ONLY_NUMBERS.fullmatch(text)):
        return f"{amount_of(found[1]):g}"
    stated = [*with_unit(text), *(each for each in _AFTER_UNIT.finditer(text) if each["unit"] in words.MARKS)]
    return f"{amount_of(stated[0]['sum']):g}" if stated else ""


@lru_cache(maxsize=4096)
def stated_in(text: str) -> list[Stated]:
    def hidden(found: re.Match[str]) -> str:
        return found[0].replace("$", " ") if _NUMBER_IN_MATHS.fullmatch(found[0]) else "§" * len(found[0])

    bare = MATHS.sub(hidden, DRAWING.sub(hidden, text))
    bare = masked(bare.replace("\\%", " %").replace("\\times", "     ×"))
    found = [each for match in _BRACKETS.finditer(bare) if (each := _in_brackets(match, bare, text))]
    for match in with_unit(bare):
        before, after = bare[: match.start()], bare[match.end() :]
        opens = not before.strip() and re.match(r"\s{2}|\s*[.:)–—-]|\s*$|\s+[A-ZА-Я]", after)
        closes = re.search(r"(?m)(?:[.,?:–—/|-]|\s\s|^)\s*\Z", before) and not after.partition("\n")[0].strip()
        is_taken = any(each.start <= match.start() < each.end for each in found)
        if (opens or closes) and match["unit"].lower() != "p" and not is_taken:
            total = re.search(rf"{words.TOTAL.pattern}[\s:]*\Z", words.folded(before))
            start = match.start() - (len(total[0]) if total else 0)
            found.append(Stated(start, match.end(), amount_of(match["sum"]), is_total=bool(total)))
    found += [Stated(*each.span("all"), amount_of(each["sum"])) for each in _IN_THE_MARGIN.finditer(text)]
    return sorted(found)


def _in_brackets(found: re.Match[str], bare: str, text: str) -> Stated | None:
    before, after = bare[: found.start()], bare[found.end() :]
    opens, closes = not before.strip(" \n.:"), not after.partition("\n")[0].strip()
    if numbers := _ONLY_NUMBERS.fullmatch(found[1]):
        in_margin = re.search(r"\\(?:hfill|marginpar)\W*(?:\\\w+\W*)?\Z", text[: found.start()])
        if found[0].startswith("[") or "+" in found[1] or "/" in found[1]:
            follows_a_title = re.fullmatch(r"\s*\([^()]*\)\W*", before)
            is_marks = opens or in_margin or follows_a_title or (closes and re.search(r"(?<![=,:])\s\Z", before))
        else:
            # A (1) that the text goes on to speak of is an equation's number.
            is_cited = re.search(rf"[a-z] \({re.escape(found[1])}\)", after)
            is_marks = not is_cited and (opens or in_margin or (closes and re.search(r"[.?] +\Z", before)))
        is_small = amount_of(numbers[1]) <= 200
        return Stated(*found.span(), amount_of(numbers[1])) if is_marks and is_small else None
    stated = [*with_unit(found[1]), *(each for each in _AFTER_UNIT.finditer(found[1]) if each["unit"] in words.MARKS)]
    if opens or (closes and before.rstrip().endswith((".", "?"))):
        stated += [
            each for each in _WITH_UNIT.finditer(found[1]) if each["unit"] == "%" and each[0] == found[1].strip()
        ]
    said = prose(found[1])
    is_total, is_for_each = bool(words.TOTAL.search(said)), bool(words.EACH.search(said))
    if words.BONUS.search(said) and len(said) < 40 and (amounts := re.findall(AMOUNT, said)):
        # "(8 + 2 bonus points)" counts 8.
        return Stated(*found.span(), amount_of(amounts[0]), is_bonus=len(amounts) == 1)
    if not stated:
        total = re.fullmatch(rf"total(?: for question \d+)?(?: is|:| =)? ({AMOUNT})", said)
        return Stated(*found.span(), amount_of(total[1]), is_total=True) if total else None
    is_plain = len(re.findall(r"[^\W\d]+", said)) <= 2 + 4 * (is_total or is_for_each) + 2 * (opens or closes)
    # "(2 marks each, total 6 marks)" counts 6.
    has_both = is_total and is_for_each and len(stated) > 1
    amount = max(amount_of(each["sum"]) for each in stated[: None if has_both else 1])
    is_for_each = is_for_each and not has_both
    # "She wins the top prize (500 points) and ..." is part of a story.
    most = 30 if re.match(r",? [a-z]", after) and before.rstrip()[-1:].islower() and not is_total else 300
    is_plain = is_plain and amount <= most
    return Stated(*found.span(), amount, is_total and not is_for_each, is_for_each) if is_plain else None


def with_learnt_unit(blocks: Sequence[Block]) -> tuple[list[Block], str]:
    """In a paper with no known word for marks, one that follows a number in their place, time after time, is that."""
    if any(stated_in(each.text) or (each.opens and each.opens.marks) for each in blocks):
        return list(blocks), ""
    places = [(n, found) for n, each in enumerate(blocks) for found in _IN_THEIR_PLACE.finditer(masked(each.text))]
    stems = Counter(words.folded(found["unit"])[:3] for _, found in places if found["unit"] not in words.MEASURE)
    stem, count = max(stems.items(), key=lambda each: each[1], default=("", 0))
    if count < 2:
        return list(blocks), ""
    unit = next(found["unit"] for _, found in places if words.folded(found["unit"])[:3] == stem)

    def translated(block: Block) -> Block:
        text, bare = block.text, masked(block.text)
        for found in reversed(list(_WITH_UNIT.finditer(bare))):
            start, end = found.span("unit")
            text = f"{text[:start]} marks{text[end:]}" if words.folded(found["unit"])[:3] == stem else text
        return replace(block, text=text)

    holders = {n for n, _ in places}
    return [translated(each) if n in holders or n < min(holders) else each for n, each in enumerate(blocks)], unit


def marks_in(text: str, parts: int = 1, warn: Callable[[str], None] = lambda _: None) -> float | None:
    """What a text's marks come to. A total among them is not counted twice."""
    found = [each for each in stated_in(text) if not each.is_bonus] or stated_in(text)
    if totals := [each.amount for each in found if each.is_total]:
        return totals[0]
    parts = parts or len(re.findall(r"(?m)\\item\b|^ *[*-] |(?<!\S)\(?(?:[a-h]|\d)\) ", text))
    amounts = [each.amount * (max(parts, 1) if each.is_for_each else 1) for each in found]
    if (rest := sum(amounts[1:])) and not math.isclose(amounts[0], rest) and _opens_with_total(text, found):
        warn(f"it opens with {amounts[0]:g} marks and its text states {rest:g} more. The larger was taken.")
        return max(amounts[0], rest)
    return sum(amounts) / (2 if _has_own_total(text, found, amounts) else 1) if amounts else None


def _opens_with_total(text: str, found: Sequence[Stated]) -> bool:
    """Whether the first stands above the text, or ends its title, and is not just one of several that open tasks."""
    above, ends = text[: found[0].start], [*(each.start for each in found[1:]), len(text)]
    led = [text[each.end : end] for each, end in zip(found, ends, strict=True)]
    is_largest = found[0].amount > max(each.amount for each in found[1:])
    is_a_title = is_largest and word_count(above) < 6 and not (is_task(above) or prose(above).endswith("."))
    leads_a_stem = is_largest and not (is_task(led[0]) and has_maths(led[0])) and all(map(is_task, led[1:]))
    are_alike = text[found[0].start] == text[found[1].start] and (word_count(led[-1]) or has_maths(led[-1]))
    return not has_maths(above) and (is_a_title or not word_count(above)) and (leads_a_stem or not are_alike)


def _has_own_total(text: str, found: Sequence[Stated], amounts: Sequence[float]) -> bool:
    """Whether the first or the last is the sum of the rest, and has no task of its own."""
    if len(amounts) < 2 or not math.isclose(2 * max(amounts[0], amounts[-1]), sum(amounts)):
        return False
    between = [text[one.end : other.start] for one, other in pairwise(found)]
    above, below = text[: found[0].start], text[found[-1].end :]
    if len(amounts) == 2:
        return not re.search(r"[\w$]", masked(above + below))
    if amounts[-1] > amounts[0]:
        return not (word_count(between[-1]) or has_maths(between[-1]))
    each_opens_a_task = all(is_task(each) and has_maths(each) for each in (*between, below))
    return not (each_opens_a_task or all(map(is_task, (above, *between))))


def without_marks(text: str, *, only_totals: bool = False) -> str:
    for found in reversed(stated_in(text)):
        if only_totals and not found.is_total:
            continue
        depth = text.count("{", found.start, found.end) - text.count("}", found.start, found.end)
        before, after = text[: found.start] + "{" * depth, "}" * -depth + text[found.end :]
        if before.endswith("$") and text.count("$", found.start, found.end) % 2:
            before = before[:-1]
        while (opening := _WRAPPER.search(before)) and after.lstrip(" .:").startswith(closer := opening[1] or "}"):
            before, after = before[: opening.start()], after.lstrip(" .:")[len(closer) :]
        text = _GLUE.sub("", before) + after
    return tidy(text)


def shared_out(whole: float | None, parts: Sequence[float | None], warn: Callable[[str], None]) -> list[float | None]:
    """The parts' marks, where those that state none share what is left of the whole."""
    unstated = parts.count(None)
    stated = sum(marks for marks in parts if marks is not None)
    if whole is None:
        return list(parts)
    left = whole - stated
    if left < -1e-9 or (not unstated and left > 1e-9):
        warn(f"it states {whole:g} marks and its parts state {stated:g}. The parts' marks were taken.")
        return list(parts)
    if unstated > 1:
        warn("its marks are not given by part, so they were shared equally. Give each part its own to change that.")
    share = round(left / unstated, 2) if unstated else 0
    shares = [round(left - share * (unstated - 1), 6), *[share] * (unstated - 1)]
    return [shares.pop() if marks is None else marks for marks in parts]
