"""The rules for answers in words: a yes or no, a status such as "diverges", a name or a phrase."""

from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, doubted, refuse
from mathmark.grading.compare.statuses import same_status, status_of
from mathmark.grading.compare.words import implied_polarity, polarity, same_words, word_list
from mathmark.grading.patterns import lazy
from mathmark.grading.read.asides import HEDGES, ParsedAnswer
from mathmark.grading.wanted import Kind
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import Call, Group, Node, Symbol, arguments, holds

_NAME = lazy(r"\$?(?:\\text\w*\{)?(?:[A-Z][a-z]{2,}|[A-Z]{3,}|[a-z]{4,})\}?\.?\$?")
_YES_OR_NO = lazy(r"(?i)yes|no|true|false|correct")
_SHORT_ANSWER = 8
_SHORT_SENTENCE = 16
_FROM_A_SENTENCE = "its yes or no was inferred from a sentence"
_INITIALS = {"T": "true", "F": "false", "Y": "yes", "N": "no"}
_RESERVATIONS = (HEDGES - {"or", "could"}) | words("unless except provided sometimes")


def same_yes_or_no(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    reference, answer, statement, question = wanted.text, given.text, given.statement, context.question
    if _YES_OR_NO.search(reference) and (truth := polarity(reference)) is not None:
        statement = answer if _YES_OR_NO.fullmatch(answer) and polarity(statement) is None else statement
        if (said := polarity(statement)) is not None:
            return _same_after_yes(reference, statement, context) if truth == said else DIFFERENT
        if answer in ("0", "1") and "true" in question.words:
            return Result(truth == (answer == "1"), "", "" if answer in question.numbers else "it gives a number")
        if truth is False and status_of(answer) == "does not exist" and question.wants(Kind.YES_NO):
            return accept("", "" if question.words & {"exist", "exists"} else _FROM_A_SENTENCE)
        said = implied_polarity(statement, question)
        return Result(
            truth == said, "", _FROM_A_SENTENCE if said is None or len(word_list(statement)) > _SHORT_SENTENCE else ""
        )
    if not _YES_OR_NO.search(answer) or (said := polarity(answer)) is None:
        return None
    status = status_of(reference)
    if status and status_of(answer):
        return None
    truth = False if status == "does not exist" else None
    if truth is None and (status or "or" not in question.request.split()) and question.wants(Kind.YES_NO):
        truth = implied_polarity(reference, question)
    return None if truth is None else Result(truth == said, "", _FROM_A_SENTENCE)


def _same_after_yes(reference: str, answer: str, context: Context) -> Result:
    """Reasons may follow a yes or no, but so may further answers."""
    said = [word_list(text) for text in (reference, answer)]
    if all(polarity(word) is not None or word in (",", ";", "and") for word in said[0]) and len(said[0]) > 1:
        wanted, given = ([polarity(word) for word in side if polarity(word) is not None] for side in said)
        return Result(wanted == given)
    rest = [word for word in said[1][1:] if word not in said[0] and word not in ",;"]
    is_reason = _RESERVATIONS.isdisjoint(rest) and any(word.isalpha() and len(word) > 1 for word in said[1][2:])
    doubt = "" if is_reason or not rest else "what follows its yes or no was not understood"
    return accept("", doubt or _doubt_of_values(reference, answer, context))


def _doubt_of_values(reference: str, answer: str, context: Context) -> str:
    """The verdict rested on words, though there is mathematics beside them."""
    wanted, given = (
        {
            word
            for word in word_list(text)
            if (word == "infinite" or not word.isalpha() or len(word) == 1) and word not in ",;a"
        }
        for text in (reference, answer)
    )
    is_short = len(word_list(reference)) <= _SHORT_ANSWER
    differ = wanted and wanted != given and ((given and is_short) or context.question.asks_for_several)
    return "the values beside its words differ" if differ else ""


def same_in_status(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    first = status_of(wanted.text)
    second = first and (status_of(given.statement) or status_of(given.text))
    if not (first and second):
        return None
    if second == "cannot be determined" and wanted.text.strip(".").lower() == "none":
        # That is how some banks mark a problem that lacks a fact.
        return SAME
    result = same_status(first, second, context)
    return doubted(result, _doubt_of_values(wanted.text, given.text, context)) if result else result


def same_in_words(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    is_name, question = _NAME.fullmatch(wanted.text) is not None, context.question
    if not (is_name or holds(wanted.node, "text") or _is_prose(wanted.tokens) or _is_prose(given.tokens)):
        return None
    said = [same_words(wanted.text, text, question, whole=context.is_option) for text in (given.text, given.statement)]
    if any(said):
        return min(filter(None, said), key=lambda result: bool(result.doubt))
    # Multiplied out, Amy would equal May.
    are_letters = all(token.kind == "letter" for token in wanted.tokens + given.tokens) and len(wanted.tokens) > 2
    if not (is_name and are_letters) or wanted.node == given.node:
        return None
    first, second = (sorted(token.text for token in side.tokens) for side in (wanted, given))
    return refuse("", "the letters may be factors" if first == second and wanted.text.isalpha() else "")


def _is_prose(tokens: list[Token]) -> bool:
    kinds = {token.kind for token in tokens}
    return "word" in kinds and "number" not in kinds


def same_phrase(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (arguments(reference, "text") or arguments(answer, "text")):
        return None
    wanted, given = _phrase(reference), _phrase(answer)
    if wanted is None or given is None:
        return None
    if (truth := polarity(wanted)) is not None and polarity(given) is not None:
        return Result(truth == polarity(given))
    if (first := status_of(wanted)) and (second := status_of(given)):
        return same_status(first, second, context)
    return same_words(wanted, given, context.question)


def _phrase(node: Node) -> str | None:
    match node:
        case Call("text", (Symbol(text),)):
            return text
        case Group("{}", ()):
            return "no solution"
    return _INITIALS.get(node.name) if isinstance(node, Symbol) else None
