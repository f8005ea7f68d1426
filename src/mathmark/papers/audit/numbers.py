"""Numbers that the reading does not explain: they may be marks, a total, or how many questions count."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, combinations

from mathmark.papers import words
from mathmark.papers.audit.paper import Paper, own_text, without_exhibits, without_formulae
from mathmark.papers.blocks import Doubt
from mathmark.papers.marks import AMOUNT, amount_of, with_unit
from mathmark.papers.outline import Item
from mathmark.papers.text import TABLE, masked, prose, word_count

_AMOUNT = rf"[/ ]*{AMOUNT}(?: ?[+x×*] ?{AMOUNT})*"
_UNIT = r"(?:[^\W\d_][^\W\d_]*[.:]? *|% *)"
# A number with a word or two, in brackets or apart from the rest of its line.
_LIKE_MARKS = re.compile(
    rf"[(\[（【<] *{_UNIT}{{0,2}}{_AMOUNT} *{_UNIT}{{1,2}} *[)\]）】>]|[(\[（【] *{_UNIT}{{1,2}}{_AMOUNT} *[)\]）】]"
    rf"|(?:^|(?<=[.?!:|–—/§])|(?<=  )) *(?:[(\[]{_AMOUNT} *[)\]]|(?:\w+ ?[:=])?{_AMOUNT} *{_UNIT}?) *$"
    rf"|^\W*[(\[]{_AMOUNT} *[)\]]|\A *{_AMOUNT}(?: *{_UNIT})?(?=  )|[★☆]",
    re.MULTILINE,
)
_NUMBER = re.compile(rf"(?<![\w.,:/^-]){AMOUNT}(?![\d/]|[a-h]\b| ?\\?%|pt|[.:-]\d)|(?<=[{words.UNSPACED}]){AMOUNT}")
_COUNT = words.Phrase("|".join([r"(?<![\d.,:/-])\d\d?(?![\d%]|[.,:/-]\d)", *(each.pattern for each in words.NUMBERS)]))
_MARKS_COLON = words.Phrase(rf"(?<!\d ){words.MARKS.pattern} ?: ?\Z")
_COUNTED = words.Phrase(rf"(?<![\d.,])(\d\d?) (?:[^\W\d]+ )?{words.QUESTIONS.pattern}")
_CHOICE_OF_PARTS = words.Phrase(
    rf"{words.CHOOSE.pattern} (?:(?:{_COUNT.pattern}) {words.OUT_OF.pattern}|either|entweder|soit)"
)
# In any of its forms.
_QUESTIONS = words.Phrase(rf"(?<![a-zа-я])(?:{'|'.join(words.QUESTION.stems)})|{words.SECTION.pattern} [a-c]\b")
_ASIDE = re.compile(r"\A(?:[(\[*]|\\(?:text..|emph)\{)")
_LISTED_NUMBER = re.compile(r"(?<![\d.(])(\d\d?)[a-h]? *(?:[|&:)]|\. )")
_UNREAD_MARKS = "the questions seem to state marks that were not read."
_STARRED = re.compile(r"[(\[]?\\?\*[)\] ]")


def unexplained_numbers(paper: Paper) -> Iterator[Doubt]:
    leaves = [each for each in paper.items if not each.parts and not each.bonus]
    unmarked = [each for each in leaves if each.marks is None]
    if unmarked and unmarked != leaves:
        others = f" and {len(unmarked) - 1} more" if len(unmarked) > 1 else ""
        yield paper.doubt(unmarked[0], f"no marks were found for this{others}, though others have them.")
    elif not _has_stated_total(paper):
        checks = (_guessed_unit, _unread_marks, _stray_amounts, _unread_lists, _unread_rules, _unread_bonuses)
        yield from [doubt for check in checks for doubt in check(paper)][:1]
    yield from [*_miscounts(paper), *_listings(paper)][:1]


def _amounts(text: str) -> Iterator[float]:
    """The numbers in a sentence that the words beside them call marks."""
    said = prose(text)
    # The sign for marks is also that for minutes.
    for found in _NUMBER.finditer(re.sub(r"(?<=時間は)\d+|\d+(?=\s*分[钟間])", lambda each: "#" * len(each[0]), said)):
        following = said[found.end() :].lstrip(" -")
        before = said[: found.start()][-25:]
        is_total = (words.TOTAL.search(before) or words.SCHEME.search(before)) and not re.match(r"[^\W\d]|:", following)
        if words.MARKS.begin(following) or is_total or _MARKS_COLON.search(said[: found.start()]):
            yield amount_of(found[0])


def _has_stated_total(paper: Paper) -> bool:
    """That vouches for all the marks, and for which of them count."""
    return any(paper.reading.marks in list(_amounts(text)) for _, text in paper.statements)


def _guessed_unit(paper: Paper) -> Iterator[Doubt]:
    if paper.document.learnt_unit and paper.reading.marks:
        yield paper.doubt(paper.questions[0], f'"{paper.document.learnt_unit}" was taken to mean marks.')


def _unread_marks(paper: Paper) -> Iterator[Doubt]:
    holders: dict[str, list[Item]] = defaultdict(list)
    for item in paper.items:
        frame = paper.blocks[item.block].opens
        title = frame.title if frame and item.all_marks() is None else ""
        text = masked(without_formulae(without_exhibits(re.sub(r"(?m)^\(?[A-Ha-h][.)] .*", "", own_text(item)))))
        for found in _LIKE_MARKS.finditer(f"{text if word_count(text) or '§' in text else ''}\n{title}"):
            unit = "".join(re.findall(r"[^\W\d]+|%", words.folded(found[0]))[-1:])
            if words.MARKS.search(unit) and len(unit) > 1 and found[0].strip()[0] in "([":
                yield paper.doubt(item, f'"{" ".join(found[0].split())}" looks like marks, and was not counted.')
            elif not (unit in words.MEASURE or words.NO_QUESTION.search(words.folded(found[0]))):
                holders[unit[:2]].append(item)
    for items in holders.values():
        if paper.is_usual(items) and not paper.reading.marks:
            yield paper.doubt(items[0], _UNREAD_MARKS)


def _stray_amounts(paper: Paper) -> Iterator[Doubt]:
    """Marks outside the questions must be those of a question, of a part, or of a run of questions."""
    marks = [each.all_marks() or 0 for each in paper.questions]
    runs = (end - start for start, end in combinations(accumulate(marks, initial=0), 2))
    chosen = (rule.count * marks[rule.questions[0]] for rule in paper.reading.choices)
    explained = {0, *runs, *chosen, *(each.all_marks() for each in paper.items)}
    taken = f"those that were read come to {paper.reading.marks:g}" if paper.reading.marks else "none were read"
    for block, text in paper.statements:
        is_doubted = any(each.line == block.line for each in paper.reading.doubts)
        is_a_threshold = paper.reading.marks and words.THRESHOLD.search(prose(text))
        if (stray := set(_amounts(TABLE.sub("", text))) - explained) and not (is_doubted or is_a_threshold):
            yield Doubt.about(block, f"it speaks of {max(stray):g} marks, but {taken}.")


def _unread_lists(paper: Paper) -> Iterator[Doubt]:
    """In a paper that seems to have no marks."""
    told = [prose(text) for _, text in paper.statements if prose(text).endswith((".", "。"))]
    if paper.is_in_a_known_language:
        told = []
    elif any(_QUESTIONS.search(prose(each.text)) for each in paper.blocks):
        # Its word for marks is likely to be known too, but not in every form.
        told = [said for said in told if words.EACH.search(said) and _QUESTIONS.search(said)]
    units = [
        unit for said in told for unit in re.findall(r"(?<![\d:.])\d\d? ?([^\W\d]+)", said) if unit not in words.MEASURE
    ]
    mentions = [each for each in paper.items if any(len(found["unit"]) > 2 for found in with_unit(prose(each.text)))]
    if not paper.reading.marks and (paper.is_usual(mentions) or units):
        yield paper.doubt(paper.questions[0], _UNREAD_MARKS)


def _unread_rules(paper: Paper) -> Iterator[Doubt]:
    """With no total to check them against, the marks are right only if the paper has no rule that was missed."""
    count, is_foreign = len(paper.questions), not paper.is_in_a_known_language
    # In a language whose word for marks is known, so is that for a question.
    knows_the_noun = not paper.document.learnt_unit and any(with_unit(masked(each.text)) for each in paper.blocks)
    are_alike = max(Counter(each.all_marks() for each in paper.questions).values()) > max(1, count // 3)
    for block, text in paper.statements if paper.reading.marks and not paper.reading.choices else []:
        said = prose(text)
        has_count = any(not each[0].isdecimal() or int(each[0]) < count for each in _COUNT.finditer(said))
        amounts, names_questions = len([*_amounts(text)]), bool(_QUESTIONS.search(said))
        may_choose = not knows_the_noun or names_questions or (has_count and not amounts)
        is_a_sentence = word_count(text) > 3 - names_questions and (has_count or said[-1] in ".!)")
        chooses = words.CHOICE.search(said) or (has_count and words.CHOOSE.search(said) and not words.ALL.search(said))
        is_about_marks = amounts > 1 or (amounts and words.EACH.search(said) and not chooses) or TABLE.search(text)
        if is_foreign and are_alike and is_a_sentence and may_choose and not is_about_marks:
            yield Doubt.about(block, "its words are not known, and may say that only some questions count. All do.")
        elif chooses and names_questions and (are_alike or has_count):
            yield Doubt.about(block, "it may be a choice rule, but every question counts.")


def _unread_bonuses(paper: Paper) -> Iterator[Doubt]:
    """Parts or questions that count, though something says that they may not."""
    titles = [frame.title if (frame := paper.blocks[each.block].opens) else "" for each in paper.questions]
    # The names of a title's settings, or else whether it has words at all; and what the text opens with.
    *earlier, last = (
        {*re.findall(r"[\w-]+(?==)", title), bool(word_count(title)), *_ASIDE.findall(question.text)}
        for question, title in zip(paper.questions, titles, strict=True)
    )
    is_last_odd = not paper.is_in_a_known_language and earlier and last - set().union(*earlier) - {False}
    for item in paper.items if paper.reading.marks else ():
        opening, is_odd = paper.blocks[item.block].text, is_last_odd and item is paper.questions[-1]
        if item.parts and _CHOICE_OF_PARTS.search(prose(item.text)):
            yield paper.doubt(item, "students may choose among its parts, but every one counts.")
        elif not item.bonus and (is_odd or words.BONUS.search(prose(opening)[:60]) or _STARRED.match(item.text)):
            yield paper.doubt(item, "it may be a bonus, but its marks count.")


def _miscounts(paper: Paper) -> Iterator[Doubt]:
    count = len(paper.questions)
    for block, text in paper.statements:
        stated = [int(each[1]) for each in _COUNTED.finditer(prose(text))]
        if stated and count < max(stated) != sum(not each.parts for each in paper.items):
            yield Doubt.about(block, f"it speaks of {max(stated)} questions, but {count} were found.")


def _listings(paper: Paper) -> Iterator[Doubt]:
    """A table or a line that goes through the questions, at the end or in place of their marks."""
    last, count = paper.questions[-1].block, len(paper.questions)
    for index, block in enumerate(paper.blocks):
        matters = (
            paper.is_asked(index) if index > last else paper.roles[index].kind == "cover" and not paper.reading.marks
        )
        said = masked(re.sub(r"\\\\|\n", "|", without_formulae(block.text)))
        names_all = set(range(1, count + 1)) <= set(map(int, _LISTED_NUMBER.findall(said)))
        is_filled = count > 2 if index > last else len(re.findall(AMOUNT, said)) >= 2 * count > 2
        if matters and names_all and is_filled:
            yield Doubt.about(block, "it has something for each question, which may be its marks or its answer.")
