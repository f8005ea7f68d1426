"""Results that name their own task: `∂f/∂x = ...`, "the derivative of A is B", "integrating A gives B"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mathmark.maths.floats import UNDEFINED
from mathmark.maths.tree import NoValueError, holds
from mathmark.reasoning.checkers.exercises import phrases
from mathmark.reasoning.checkers.exercises.names import Names, compact, derived, read
from mathmark.reasoning.checkers.exercises.results import IS, first_wrong, results
from mathmark.reasoning.checkers.exercises.tasks import Task, evaluation, free, varies
from mathmark.reasoning.checkers.fault import Fault
from mathmark.reasoning.checkers.reading.formulas import Formula, Side, prose
from mathmark.reasoning.checkers.reading.script import Script, pattern
from mathmark.reasoning.checkers.reading.working import Working

_MAX_SENTENCE = 400
_MAX_PHRASES = 12
_LABEL = re.compile(
    r"^[a-z]_\{?\d+\}?$|^(?:\\d?frac\{)?d[A-Z](?:/|\}\{)d[a-z]\}?$"
    r"|\\partial|∂|\\nabla|∇|^[fghuwzF]_\{?[xyzt]|^[fgh](?:\^[{(]?-1|⁻¹)|^d[uvw]$|^[a-z]'+\([a-z]\)$"
)
_AT_A_POINT = r"\b(?:at|set\w*|solv\w+|lagrang\w+)\b"
_RESULT = r"(?P<result>§(?:(?:,|,? and) §)*)(?=$|[.;]|,? (?:so|which|by|because|since|as|and|while|using|we)\b)"
_GIVES = r",? (?:gives(?: us)?|yields|(?:we|to) (?:get|obtain|have)):? "
# Where a statement opens, if that is not at an article before one of `phrases.CLUES`.
_OPENINGS = (
    re.compile(r"s (?<=\b[Aa]s )(?:\$|\\\( ?)?[a-z](?:\$| ?\\\))? ?(?:\\to|\\rightarrow|→|->|approaches|tends|goes)"),
    re.compile(r"ts (?<=\b[Ii]ts )(?:de[rt]|second|inverse|trace|eigenval|transpose|gradient)"),
    re.compile(
        r"he (?<=\b[Tt]he )(?:(?:determinant|trace|eigenvalues) (?:is|are)|\w+ [^\n.]{3,80} has (?:roots|sol|zer))"
    ),
    re.compile(r"he (?<=\b[Tt]he )(?:geometric |infinite )?(?:series|sum) [\d$\\]"),
    re.compile(r"ifferentiat(?:e|ing) "),
    re.compile(r"ntegrat(?:e|ing) "),
)
_VALUE = re.compile(r"\((?<=\b[fghp]\()-?\d+\)(?:\$| ?\\\))? (?:is|equals) ")


def labelled(working: Working) -> Iterator[Fault]:
    """Partial derivatives, gradients, differentials and inverse functions, in their own notations."""
    for formula in working.stated:
        for index, sign in enumerate(formula.signs[:2]):
            head, stated = formula.sides[index : index + 2]
            # A prime at the head of a chain is for `definitions`.
            if sign != "=" or not _LABEL.search(head.text) or ("'" in head.text and not index):
                continue
            if (
                head.text[1] == "_"
                and head.text[2:].strip("{}").isdigit()
                and not formula.lead.endswith(("then", "so"))
            ):
                continue  # First terms may be given apart from the formula.
            with suppress(*UNDEFINED):
                task, stated = _labelled_task(working, Names(working, formula.start), head.text, stated)
                is_asserted = working.asserts(formula.start, formula.end) or formula.lead.endswith("then")
                if is_asserted and not pattern(_AT_A_POINT).search(working.lead_in(formula.start)):
                    yield from first_wrong(working, task, [stated], head.start)


def _labelled_task(working: Working, names: Names, head: str, stated: Side) -> tuple[Task, Side]:
    if task := phrases.inverse_function(names, compact(head)):
        return task, stated
    if pattern("d[uvw]").fullmatch(head):
        # Integration by parts and each further substitution use the same letters again.
        (variable,), body = names.latest(head[1]).function(head[1])
        slope, count = pattern(rf"(?:\\[,;]|\s|\*|\\cdot)*d{variable}$").subn("", stated.text)
        if not count:
            raise NoValueError("it is no multiple of the differential")
        truth = derived(body, [variable])
        return evaluation(truth, working.spend), Side(slope or "1", stated.start, stated.end)
    truth = names.meaning(head)
    if pattern(r"[a-z]_\W?\d+\W?").fullmatch(head):
        if free(truth) or free(read(stated.text)):
            raise NoValueError("it is no term of a sequence that has a formula")
        return evaluation(truth, working.spend)._replace(kind="definition"), stated
    is_partial = pattern(r"partial|∂|nabla|∇|_").search(head)
    if not holds(truth, "derivative") or not (
        free(truth) <= set("xyztabckmn") if is_partial else len(free(truth)) == 1
    ):
        raise NoValueError("it is no derivative by a free variable")
    if not free(read(stated.text)) and free(truth) and varies(truth, working.spend):
        raise NoValueError("it is being solved for, or taken at a point")
    return evaluation(truth, working.spend), stated


def spoken(working: Working) -> Iterator[Fault]:
    for start in sorted(set(_openings(working)))[:_MAX_PHRASES]:
        with suppress(*UNDEFINED):
            script = _sentence(working, start)
            if not script.formulas:
                continue
            names = Names(working, script.formulas[-1].start if _has_subject(working, script, start) else 0)
            found = phrases.stated_task(script, names, IS, _GIVES, _RESULT)
            if found and working.asserts(start, script.marked(found[1]["result"])[-1].end):
                task, match = found
                formulas = script.marked(match["result"])
                for formula in formulas if task.is_plural else formulas[:1]:
                    if not _is_at_a_point(working, task, start, formula):
                        yield from first_wrong(working, task, results(task, formula), start)


def _is_at_a_point(working: Working, task: Task, start: int, result: Formula) -> bool:
    """A derivative that is said to be a number may be taken at a place that is named elsewhere."""
    if task.kind != "derivative" or not result.sides[0].text.lstrip("-").isdigit():
        return False
    return result.sides[0].text == "0" or bool(pattern(_AT_A_POINT).search(working.lead_in(start)))


def _has_subject(working: Working, script: Script, start: int) -> bool:
    """Without "of", a noun refers to a definition only straight after it."""
    if " of " in script.words or not script.words.startswith(("its ", "the ")) or start == working.start:
        return True
    ends = [formula.end for formula in working.formulas if formula.end <= start]
    return bool(ends) and not prose(working.text[ends[-1] : start][:200]).strip(". ")


def _openings(working: Working) -> Iterator[int]:
    text = working.text[: working.worded_end]
    for opening in _OPENINGS:
        yield from (match.start() - 1 for match in islice(opening.finditer(text, working.start + 1), _MAX_PHRASES))
    for match in islice(_VALUE.finditer(text, working.start + 1), _MAX_PHRASES):
        before = pattern(r"(?:^|[.,\n]|\b(?:[Tt]hen|[Ss]o|[Tt]hus|value of)) ?((?:\$|\\\( ?)?.)$")
        if letter := before.search(text[max(working.start, match.start() - 15) : match.start()]):
            yield match.start() - len(letter[1])
    for match in islice(phrases.CLUES.finditer(text, working.start), 5 * _MAX_PHRASES):
        reach = max(working.start, match.start() - 45)
        if article := pattern(r"\b(?:[Tt]he|[Aa]n?) (?:[A-Za-z]+ ){0,2}[a-z]+$").search(text, reach, match.start()):
            yield article.start()


def _sentence(working: Working, start: int) -> Script:
    """From a place outside any formula to the end of its sentence."""
    last = working.steps[working.step_at(start)][1]
    stop = pattern(r"(?<!\.)[.;](?:\s|$)").search(working.text, start, min(last, start + _MAX_SENTENCE))
    if stop is None and last > start + _MAX_SENTENCE:
        raise NoValueError("the sentence is too long")
    working.spend(_MAX_SENTENCE)
    return Script(working.text, start, stop.end() if stop else last)
