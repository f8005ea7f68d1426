"""What a question leans on: an equation, a figure or a question that it refers to, or an earlier part."""

import re
from collections.abc import Mapping, Sequence

from mathmark.papers import words
from mathmark.papers.blocks import Document, Doubt, Referent
from mathmark.papers.outline import Item, Reading
from mathmark.papers.text import MATHS, masked, prose

REFERENCE = re.compile(
    r"(?P<opening>\()?\\(?P<command>(?:eq|auto|c|C|v)?ref)\*?\{(?P<key>[^{}]{1,200})\}(?(opening)\)?)"
)
_NAMES_A_PART = re.compile(
    r"[^\W\d]\.? \(?(?:[a-h]|[ivx]{1,4})\)|\bparts? (?:[a-h]|[ivx]{1,4})\b(?![-=])|[由第] ?\(\d\)|\bquestion \d\b"
)
_DEFINES = re.compile(
    r"\b(?:[Ll]et|[Dd]efine|[Ss]uppose|[Pp]ut|[Ss]et|[Cc]onsider|Soit|Sei|Sea|Sia|Seja|Niech|Пусть|pose)\b[^.=$]{0,40}"
    r"(?:\$|\\\()?\s*(?<![A-Za-z])(\\[a-zA-Z]+|[A-Za-z])(?:\([a-z, ]+\))?\s*(?::?=|\$? be\b|\$ )"
)
_NAMES_A_QUESTION = words.Phrase(
    rf"(?<!to )(?<!as )(?<!like ){words.QUESTION.pattern} (\d{{1,3}})\b(?!\.\d| (?:on page|in the|of the|from))"
    r"|(?<!to the )(?<!as the )\b(previous|last) (?:question|problem|exercise)\b"
)
_GOES_ON = re.compile(r"\((?:[b-h]|ii+|iv|vi*)\) ")
_MAX_QUOTED = 30


def spell_out(reading: Reading, document: Document, owners: Mapping[int, Item]) -> None:
    r"""Put a number for each \ref, and give each item what it refers to. `owners` has each block's item."""
    questions, blocks, targets = reading.questions, document.blocks, document.targets
    question_of = {item: question for question in questions for item in question.walk()}
    pointed_at: dict[Item, list[Referent]] = {item: [] for item in question_of}

    def spelled(text: str, found_targets: list[Referent], label: str = "") -> str:
        def number(found: re.Match[str]) -> str:
            target = targets.get(found["key"])
            item = owners.get(target.block) if target and target.block is not None else None
            if target is None or not (item or target.number):
                reading.note(f"it refers to the label {found['key']!r}, which is not in the paper.", label)
                return found[0]
            found_targets.append(target)
            shown, is_part = item.label if item else target.number, item is not None and item not in questions
            if found["opening"]:
                return f"({shown})" if found[0].endswith(")") else f"({shown}"
            shown = f"({shown})" if is_part or found["command"] == "eqref" else shown
            noun = target.noun or ("part" if is_part else "Question")
            return shown if found["command"] in ("ref", "eqref") else f"{noun} {shown}"

        return REFERENCE.sub(number, text)

    for item, question in question_of.items():
        for section in ("text", "lead_in", "closing"):
            setattr(item, section, spelled(getattr(item, section), pointed_at[item], question.label))
        item.solution = spelled(item.solution, [])
    reading.shared = [type(each)(spelled(each.text, []), each.questions) for each in reading.shared]
    for item, question in question_of.items():
        position = questions.index(question)
        others = [question_of[owners[each.block or 0]] for each in pointed_at[item] if each.block in owners]
        for named in _named_in(item, question, questions[:position]):
            others.append(named)
            reason = f"it seems to refer to question {named.label}, which is shown with it."
            reading.doubts.append(Doubt.about(blocks[question.block], reason))
        if item is question:
            others += _begun_in(questions, position)
        item.quoted = [spelled(each.text, []) for each in pointed_at[item] if each.text]
        item.quoted += [f"Question {each.label}: {each.whole_text()}" for each in others if each is not question]


def _named_in(item: Item, question: Item, above: Sequence[Item]) -> list[Item]:
    said = prose(f"{item.lead_in}\n{item.text}\n{item.closing}")
    # In French papers, a question is a part of an exercise.
    mentions = list(_NAMES_A_QUESTION.finditer(said if item is question else said.replace("la question", "")))
    named = [each for each in above if each.label in [found[1] for found in mentions]]
    return [*named, *above[-1:]] if any(found[2] for found in mentions) else named


def _begun_in(questions: Sequence[Item], position: int) -> Sequence[Item]:
    """The questions that one which opens with a label such as (b) goes on from."""
    start = position
    while start > max(position - _MAX_QUOTED, 0) and _GOES_ON.match(questions[start].text):
        start -= 1
    return questions[start:position]


def leans_on_earlier_parts(question: str, stem: str, earlier: Sequence[str]) -> bool:
    """It points back, or uses a symbol that only an earlier part defines."""
    said = re.sub(r" +", " ", words.folded(masked(MATHS.sub("§", question))))
    if _NAMES_A_PART.search(said) or words.LOOKS_BACK.search(prose(question)):
        return True
    known = set(_DEFINES.findall(f"{stem}\n{question}"))
    defined = {symbol for text in earlier for symbol in _DEFINES.findall(text)} - known
    return any(
        re.search(rf"(?<![A-Za-z\\]){re.escape(symbol)}(?![A-Za-z]|(?:\([a-z]\))?\s*=)", question)
        for symbol in defined - {"a", "I"}
    )
