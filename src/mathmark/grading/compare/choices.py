"""Multiple choice: an option may be given by its letter, its content or both."""

import re
from typing import NamedTuple

from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, doubted, refuse, some
from mathmark.grading.patterns import lazy
from mathmark.grading.question.options import unstyled
from mathmark.grading.read.asides import ParsedAnswer
from mathmark.maths.units import is_unit

_LETTER = r"(?:\(\s*[A-Ka-e]\s*\)|\[[A-K]\]|[A-K]\b\)?|[a-e]\)|[a-e]$)"
_LEAD = r"(?:(?i:(?:the )?(?:correct )?(?:option|choice|letter|answer)s?(?: is| are| =)?:?) ?)"
_LETTERS_ONLY = lazy(rf"{_LEAD}?{_LETTER}(?:(?:[ ,;/&]|and|or)+{_LEAD}?{_LETTER})*")
_ENDORSED = lazy(r"(?<!or )(?<!and )\(?\b([A-K])\)? (?:is|must be) (?:the )?(?:correct|right|answer|best)")
_REJECTED = lazy(r"(?:is|are) (?:not|wrong|incorrect|false)|isn't")
_WITH_CONTENT = lazy(rf"(?:{_LEAD}?(?:\(([A-Ka-e])\)|([A-K])(?:[).:,]| [-–—] | (?=\()))|{_LEAD}([A-K])\b)[ :,.]*(.+)")
_CONTENT_FIRST = lazy(
    rf"(.+?)(?:,? \({_LEAD}?([A-K])\)|,? (?:which is |so )?\(?{_LEAD}\(?([A-K])\)?|, ([A-K]))", re.DOTALL
)
_HEDGED = lazy(r"\b(?:maybe|perhaps|possibly|alternatively)\b")
_NUMBER = lazy(r"\d+(?:\.\d+)?")
_OPTION_WORD = lazy(r"(?<![\\a-z])[a-z]{3,}")
_OPENS_WITH_WORDS = lazy(r"(?!(?i:about|approx|exactly))[^\d\\$]*[a-z]{3} [^\d]*\d")
_RANGE = lazy(r"^\$?(\d+(?:\.\d+)?) *(?:[-–—]|--|to) *(\d+(?:\.\d+)?)\$?(?=$| [a-z]{3})")
_MAX_LENGTH = 600


class Choice(NamedTuple):
    letters: frozenset[str]
    content: str


def read_choice(text: str) -> Choice | None:
    if len(text) > _MAX_LENGTH or not re.search(r"\b[A-K]+\b|\b[a-e]\b", text):
        return None
    text = " ".join(
        re.sub(r"\\[ ,;!()\[\]]|\\q?quad|[$~&]|\*\*|\\displaystyle|\\(?:begin|end)\{\w+\}", " ", unstyled(text)).split()
    ).strip(". ")
    if _LETTERS_ONLY.fullmatch(text):
        letters = re.findall(r"\b[A-K]\b", text) or re.findall(r"\b[a-e]\b", text)
        # A letter that comes twice answers two questions.
        is_list = len(set(letters)) < len(letters) and len(set(letters)) > 1
        return None if is_list else Choice(frozenset(letter.upper() for letter in letters), "")
    if endorsed := _ENDORSED.findall(text) or re.findall(r"\b[Oo]nly (?:option|choice) \(?([A-K])\b", text):
        return Choice(frozenset(endorsed), "")
    if (match := _WITH_CONTENT.fullmatch(text)) and not _REJECTED.match(match[4]):
        rivals = re.findall(r"\b(?:or|and) (?:maybe |possibly |option )?\(?([A-K])\b", match[4])
        return Choice(frozenset([(match[1] or match[2] or match[3]).upper(), *rivals]), match[4])
    if match := _CONTENT_FIRST.fullmatch(text):
        return Choice(frozenset(match[2] or match[3] or match[4]), match[1])
    return None


def same_option(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    if not context.is_option:
        return _same_choice(wanted.text, given.text, given.statement, context)
    # In an option, 10 - 20 is a range.
    ranges = [_RANGE.match(unstyled(side.text)) for side in (wanted, given)]
    return Result(len({found and found.groups() for found in ranges}) == 1) if any(ranges) else None


def _is_option(option: str, answer: str, context: Context) -> Result:
    return context.same_text(option, answer, is_option=True)


def _same_choice(reference: str, answer: str, statement: str, context: Context) -> Result | None:
    """None when this is not a matter of lettered options."""
    wanted, given = read_choice(reference), read_choice(statement) or read_choice(answer)
    runs = [re.fullmatch(r"[A-F]{2,5}", unstyled(text[:40]).strip("$ ")) for text in (reference, answer)]
    if not (wanted or given or any(runs)):
        return None
    question = context.question
    options = question.options
    if options and not question.asks_for_order:
        wanted = Choice(frozenset(runs[0][0]), "") if runs[0] else wanted
        given = Choice(frozenset(runs[1][0]), "") if runs[1] else given
    if wanted is None:
        return _option_is(reference, given, options, context) if given else None
    is_lower_case = min(wanted.letters) not in reference
    if (len(wanted.letters) > 1 and (question.asks_for_order or not options)) or (is_lower_case and not options):
        return None
    if (
        given
        and wanted.content
        and given.content
        and not _is_option(options.get(min(wanted.letters), ""), wanted.content, context)
    ):
        # What follows the reference's letter is not that option's text, so it must be given too.
        options = options | {min(wanted.letters): wanted.content}
    if given:
        return _content_agrees(given, options, context) if wanted.letters == given.letters else DIFFERENT
    return _names_option(wanted, answer, statement, options, context)


def _option_is(reference: str, given: Choice, options: dict[str, str], context: Context) -> Result | None:
    """The answer gives a letter where the reference gives content."""
    letter = min(given.letters)
    content = options.get(letter) or given.content
    if len(given.letters) > 1 or not content or not _content_agrees(given, options, context):
        return None
    result = _is_option(reference, content, context)
    return accept(f"that is option {letter}", result.doubt) if result else None


def _content_agrees(choice: Choice, options: dict[str, str], context: Context) -> Result:
    own = options.get(min(choice.letters))
    if _HEDGED.search(choice.content) and not _HEDGED.search(own or ""):
        return accept("", "it goes on to offer another answer")
    if not choice.content or own is None or _is_option(own, choice.content, context):
        return SAME
    if any(_is_option(option, choice.content, context) for option in options.values()):
        return refuse("its letter and its content are those of different options")
    numbers = [set(_NUMBER.findall(text.replace(",", ""))) for text in (own, choice.content)]
    disagree = all(numbers) and numbers[0].isdisjoint(numbers[1]) and not _nouns(choice.content)
    return doubted(SAME, "what it says after the letter is not that option" if disagree else "")


def _nouns(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _OPTION_WORD.findall(text.lower()) if not is_unit(word)}


def _names_option(
    wanted: Choice, answer: str, statement: str, options: dict[str, str], context: Context
) -> Result | None:
    letter = min(wanted.letters)
    content = wanted.content or options.get(letter)
    if len(wanted.letters) > 1 or not content:
        return None
    squeezed = "".join(answer.split())
    if any(squeezed == "".join(option.split()) != "".join(content.split()) for option in options.values()):
        return refuse("it is another of the options")
    result = some(_is_option(content, text, context) for text in dict.fromkeys((answer, statement)))
    if not result:
        return refuse(f"option {letter} is {content[:60]}", result.doubt)
    others = [option for other, option in options.items() if other != letter and option != content]
    unsaid = _nouns(content) - _nouns(statement)
    # "5 red balls" and "5 blue balls" have one value, so the words must choose.
    if unsaid and any(_is_option(option, answer, context) for option in others):
        return refuse("it fits more than one option")
    own_words = unsaid - {word.removesuffix("s") for word in context.question.words_outside_options}
    if own_words and not _nouns(statement) and _OPENS_WITH_WORDS.match(content):
        return refuse(f"it is only a piece of option {letter}")
    return accept(f"it is the content of option {letter}", result.doubt)
