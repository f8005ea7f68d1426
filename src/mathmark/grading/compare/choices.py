"""Multiple choice: an option may be given by its letter, its content or both."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, doubted, refuse, some
from mathmark.maths.units import is_unit

Match = Callable[[str, str, Context], Result]

_STYLING = re.compile(r"\\(?:text\w*|math(?:rm|bf|sf)|boxed|mbox|(?:text)?color\{\w+\})\s*\{([^{}]*)\}")
_MARKERS = tuple(
    re.compile(pattern)
    for pattern in (
        r"\(\s*([A-K])\s*\)",
        r"(?<![\w(])([A-K])\)",
        r"(?<![A-Za-z])([A-K])[.:．、：]",
        r"（([A-K])）",
        r"\[([A-K])\]",
        r"(?<!\w)\(?([a-e])\)",
        r"(?m)^\s*([a-e])\.",
    )
)
_OPTION_EDGES = re.compile(r"^(?:[\s&~:$]|\\[ ,;)]|\\q?quad)+|(?:[\s&,;.$]|\\[\\ (]|\\q?quad|\\item|\bor)+$")
_OPTION_END = re.compile(r"\\end\{(?:align|enum|item)|\n\s*\n|\n(?=-|[A-Z][a-z]+ )|\. (?=[A-Z][a-z]+ )")
_LETTER = r"(?:\(\s*[A-Ka-e]\s*\)|\[[A-K]\]|[A-K]\b\)?|[a-e]\)|[a-e]$)"
_LEAD = r"(?:(?i:(?:the )?(?:correct )?(?:option|choice|letter|answer)s?(?: is| are| =)?:?) ?)"
_LETTERS_ONLY = re.compile(rf"{_LEAD}?{_LETTER}(?:(?:[ ,;/&]|and|or)+{_LEAD}?{_LETTER})*")
_ENDORSED = re.compile(r"(?<!or )(?<!and )\(?\b([A-K])\)? (?:is|must be) (?:the )?(?:correct|right|answer|best)")
_REJECTED = re.compile(r"(?:is|are) (?:not|wrong|incorrect|false)|isn't")
_WITH_CONTENT = re.compile(
    rf"(?:{_LEAD}?(?:\(([A-Ka-e])\)|([A-K])(?:[).:,]| [-–—] | (?=\()))|{_LEAD}([A-K])\b)[ :,.]*(.+)"
)
_CONTENT_FIRST = re.compile(
    rf"(.+?)(?:,? \({_LEAD}?([A-K])\)|,? (?:which is |so )?\(?{_LEAD}\(?([A-K])\)?|, ([A-K]))", re.DOTALL
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_OPTION_WORD = re.compile(r"(?<![\\a-z])[a-z]{3,}")
_OPENS_WITH_WORDS = re.compile(r"(?!(?i:about|approx|exactly))[^\d\\$]*[a-z]{3} [^\d]*\d")
_MAX_LENGTH = 600


class Choice(NamedTuple):
    letters: frozenset[str]
    content: str


def unstyled(text: str) -> str:
    return _STYLING.sub(r"\1", _STYLING.sub(r"\1", text))


def options_in(question: str) -> dict[str, str]:
    """The content of each lettered option, from the last run of markers that goes A, B, C..."""
    text = unstyled(question)
    best: list[re.Match[str]] = []
    for pattern in _MARKERS:
        run: list[re.Match[str]] = []
        for marker in pattern.finditer(text):
            letter = marker[1].upper()
            if run and letter == chr(ord(run[-1][1].upper()) + 1 + (run[-1][1] == "H" and letter == "J")):
                run.append(marker)
            elif letter == "A" or (letter == "F" and len(run) < 2):
                run = [marker]
            if len(run) >= max(2, len(best)):
                best = list(run)
    ends = [marker.start() for marker in best[1:]] + [len(text)]
    contents = (_OPTION_END.split(text[marker.end() : end].strip())[0] for marker, end in zip(best, ends, strict=False))
    return {
        marker[1].upper(): _OPTION_EDGES.sub("", content[:_MAX_LENGTH])
        for marker, content in zip(best, contents, strict=True)
    }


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
    if endorsed := _ENDORSED.findall(text):
        return Choice(frozenset(endorsed), "")
    if (match := _WITH_CONTENT.fullmatch(text)) and not _REJECTED.match(match[4]):
        rivals = re.findall(r"\b(?:or|and) (?:maybe |possibly |option )?\(?([A-K])\b", match[4])
        return Choice(frozenset([(match[1] or match[2] or match[3]).upper(), *rivals]), match[4])
    if match := _CONTENT_FIRST.fullmatch(text):
        return Choice(frozenset(match[2] or match[3] or match[4]), match[1])
    return None


def same_choice(reference: str, answer: str, statement: str, context: Context, match: Match) -> Result | None:
    """None when this is not a matter of lettered options."""
    wanted, given = read_choice(reference), read_choice(statement) or read_choice(answer)
    runs = [re.fullmatch(r"[A-F]{2,5}", unstyled(text[:40]).strip("$ ")) for text in (reference, answer)]
    if not (wanted or given or any(runs)):
        return None
    question = context.question
    options = options_in(question.text)
    if options and not question.asks_for_order:
        wanted = Choice(frozenset(runs[0][0]), "") if runs[0] else wanted
        given = Choice(frozenset(runs[1][0]), "") if runs[1] else given
    if wanted is None:
        return _option_is(reference, given, options, context, match) if given else None
    is_lower_case = min(wanted.letters) not in reference
    if (len(wanted.letters) > 1 and (question.asks_for_order or not options)) or (is_lower_case and not options):
        return None
    if (
        given
        and wanted.content
        and given.content
        and not match(options.get(min(wanted.letters), ""), wanted.content, context)
    ):
        # What follows the reference's letter is not that option's text, so it must be given too.
        options = options | {min(wanted.letters): wanted.content}
    if given:
        return _content_agrees(given, options, context, match) if wanted.letters == given.letters else DIFFERENT
    return _names_option(wanted, answer, statement, options, context, match)


def _option_is(reference: str, given: Choice, options: dict[str, str], context: Context, match: Match) -> Result | None:
    """The answer gives a letter where the reference gives content."""
    letter = min(given.letters)
    content = options.get(letter) or given.content
    if len(given.letters) > 1 or not content or not _content_agrees(given, options, context, match):
        return None
    result = match(reference, content, context)
    return accept(f"that is option {letter}", result.doubt) if result else None


def _content_agrees(choice: Choice, options: dict[str, str], context: Context, match: Match) -> Result:
    own = options.get(min(choice.letters))
    if not choice.content or own is None or match(own, choice.content, context):
        return SAME
    if any(match(option, choice.content, context) for option in options.values()):
        return refuse("its letter and its content are those of different options")
    numbers = [set(_NUMBER.findall(text.replace(",", ""))) for text in (own, choice.content)]
    disagree = all(numbers) and numbers[0].isdisjoint(numbers[1]) and not _nouns(choice.content)
    return doubted(SAME, "what it says after the letter is not that option" if disagree else "")


def _nouns(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _OPTION_WORD.findall(text.lower()) if not is_unit(word)}


def _names_option(
    wanted: Choice, answer: str, statement: str, options: dict[str, str], context: Context, match: Match
) -> Result | None:
    letter = min(wanted.letters)
    content = wanted.content or options.get(letter)
    if len(wanted.letters) > 1 or not content:
        return None
    squeezed = "".join(answer.split())
    if any(squeezed == "".join(option.split()) != "".join(content.split()) for option in options.values()):
        return refuse("it is another of the options")
    result = some(match(content, text, context) for text in dict.fromkeys((answer, statement)))
    if not result:
        return refuse(f"option {letter} is {content[:60]}", result.doubt)
    others = [option for other, option in options.items() if other != letter and option != content]
    unsaid = _nouns(content) - _nouns(statement)
    # "5 red balls" and "5 blue balls" have one value, so the words must choose.
    if unsaid and any(match(option, answer, context) for option in others):
        return refuse("it fits more than one option")
    own_words = unsaid - _nouns(context.question.text.replace(content, ""))
    if own_words and not _nouns(statement) and _OPENS_WITH_WORDS.match(content):
        return refuse(f"it is only a piece of option {letter}")
    return accept(f"it is the content of option {letter}", result.doubt)
