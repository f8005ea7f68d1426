"""Rewritings of an expression, and lines that the text says follow from the ones before.

Only what the text ties to a line can refute it, but any equation nearby can excuse it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, islice, product

from mathmark.maths.floats import UNDEFINED
from mathmark.maths.tree import Node, Symbol, arguments, call, map_children, walk
from mathmark.maths.work import spend
from mathmark.maths.zeros import VARIABLE, Quotient
from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.read.claims import Claim
from mathmark.reasoning.steps.read.formulas import Formula
from mathmark.reasoning.steps.read.sides import Side
from mathmark.reasoning.steps.read.stance import Stance
from mathmark.reasoning.steps.rules.follows import CALCULUS, Counterexample, Equation, follows, is_implied, solutions
from mathmark.reasoning.steps.rules.readings import INVERSES, TRIGONOMETRY
from mathmark.reasoning.steps.rules.rounding import literal
from mathmark.reasoning.steps.rules.ruling import Refutation, Ruling
from mathmark.reasoning.steps.rules.values import operations, shown

_NEARBY_FORMULAS = 12
_MAX_PAIRED = 5
_MAX_TERMS = 24
_CALLED = re.compile(r"(?<![a-zA-Z\\])(\\[a-z]+|[^\W\d_]+) ?(?:\\left)?\(")
_NOT_LETTERS = re.compile(r"left|right|cdot|times|frac|sqrt|sin|cos|tan|cot|sec|csc|ln|log|exp|pi|pm|div")
_LETTER = re.compile(r"\\[A-Za-z]+|[^\W\d_](?!_)")
_OPERATOR = re.compile(r"\\(?:sum|int|lim|prod)|[∫∑]")
# It may be in degrees.
_BARE_ANGLE = re.compile(
    r"(?:sin|cos|tan|cot|sec|csc)(?:\^\{?\d\}?)?[ ({]*\d\d++(?! ?(?:[a-zπθ]|\\(?!cdot|times|sin|cos)))"
)
_AN_EXPRESSION = re.compile(r"[+^']\W*\d|\d[a-z]\b|derivative")
_ARROW = re.compile(r"(?:\s|\\quad)*(?:\\(?:implies|iff|Rightarrow|Longrightarrow)|=>|[⇒⟹⇔])(?:\s|\\quad)*")
_CONNECTING = words.MANIPULATES | words.CONCLUDES | words.NEUTRAL
_SUBSTITUTING = _CONNECTING | words.SUBSTITUTES | words.NAMES_AN_EQUATION
# Without one of these, no line has two premises.
_PAIRING = (*words.ADDS, *words.SUBSTITUTES, "solving")
_FACTOR = "the unknown factor"


@lru_cache(maxsize=128)
def equation_of(left: Side, right: Side, beside: str = "") -> Equation | None:
    """None unless both sides are plain algebra. A letter that stands only before brackets may be a function.

    `beside` is another equation, in which the letter may show itself to be a number.
    """
    both = f"{left.source} = {right.source}"
    if (
        _OPERATOR.search(both)
        or _BARE_ANGLE.search(both)
        or ("(" in both and _may_apply_a_function(f"{both} {beside}"))
    ):
        return None
    if not (left.is_algebra and right.is_algebra and left.tree and right.tree):
        return None
    try:
        return Equation(left.tree, right.tree, both, left.letters | right.letters)
    except UNDEFINED:
        return None


def _may_apply_a_function(text: str) -> bool:
    called = {name if name[0] == "\\" else name[-1] for name in _CALLED.findall(text) if not _NOT_LETTERS.search(name)}
    rest = _CALLED.sub(lambda match: f"{match[1][:-1]} (", text) if called else ""
    return not called <= set(_LETTER.findall(rest))


def _stated(formula: Formula, signs: tuple[str, ...] = ("=",)) -> Equation | None:
    """What a formula says in the end: that its first side is its last."""
    return equation_of(formula.sides[0], formula.sides[-1]) if set(formula.signs) <= set(signs) else None


def _nearby(claim: Claim, later: int = 0) -> list[Formula]:
    assert claim.place is not None
    formulas = claim.solution.formulas
    earlier = formulas[max(0, claim.place - _NEARBY_FORMULAS) : claim.place]
    return [*claim.solution.given[:_NEARBY_FORMULAS], *earlier, *formulas[claim.place + 1 : claim.place + 1 + later]]


def _conditions(formulas: list[Formula], line: Equation) -> Iterator[Equation]:
    """The equations among these that say something about the line's letters."""
    for formula in formulas:
        spend(formula.end - formula.start)
        pairs = {(0, -1), (-2, -1)} if len(formula.signs) > 1 else {(0, -1)}
        for first, second in sorted(pairs):
            equation = equation_of(formula.sides[first], formula.sides[second])
            if equation and equation.letters & line.letters and not is_implied(equation):
                yield equation


def _is_excused(line: Equation, conditions: list[Equation], premises: list[Equation]) -> bool:
    """Whether the line follows from one condition, alone or together with a premise or with the next condition."""
    distinct = {condition.text: condition for condition in conditions}.values()
    if any(is_implied(line, [condition]) for condition in distinct):
        return True
    pairs = product(distinct, premises) if premises else combinations(conditions[-_MAX_PAIRED:], 2)
    useful = (pair for pair in pairs if len(pair[0].letters | pair[1].letters) > 1)
    return any(is_implied(line, pair) for pair in useful if line.letters <= pair[0].letters | pair[1].letters)


def check_rewriting(claim: Claim) -> Ruling:
    left, right = claim.left, claim.right
    if claim.place is None or left.is_numeric or right.is_numeric:
        return None
    if min(len(left.source), len(right.source)) < 3 or left.glyphs != right.glyphs:
        return None
    line = equation_of(left, right) if claim.solution.setting.has_ordinary_algebra(left.glyphs) else None
    if not line or not left.letters or left.letters != right.letters or isinstance(left.tree, Symbol):
        return None
    if not isinstance(found := follows(line), Counterexample):
        return found or None
    if words.QUALIFIES.search(claim.around.lead) or not _is_plain_algebra(claim, line):
        return None
    if _is_truncated_series(line) or not _looks_like_rewriting(claim, line):
        return None
    # An equation may show itself by being solved next, but what comes after a factorisation only uses it.
    is_factorised = words.FACTORISES.search(claim.around.lead) and arguments(line.trees[1], "mul")
    nearby = _nearby(claim, later=0 if is_factorised and "(" not in left.source else 2)
    others = [formula for formula in nearby if formula is not claim.restates]
    conditions = list(_conditions(others, line))
    if claim.index > 1 and len(line.letters) == 1:
        conditions = [condition for condition in conditions if condition.letters == line.letters]
    if _is_excused(line, conditions, []):
        return None
    return Refutation(
        "rewriting", _expanded(line) or f"{shown(line.left(found.point))} at {found.values}", found.witness
    )


def _is_plain_algebra(claim: Claim, line: Equation) -> bool:
    """False if the line is limited to a case, or its letters are not fixed numbers."""
    setting = claim.solution.setting
    if words.LIMITS.match(claim.around.after.lstrip(" ,(")) or not setting.has_ordinary_algebra(line.letters):
        return False
    # A constant of integration takes up whatever is added to it or multiplies it.
    return not (any(name[0] in "ABCDKck" for name in line.letters) and setting.mentions(words.INTEGRATES))


def _looks_like_rewriting(claim: Claim, line: Equation) -> bool:
    """An equation to be solved is seldom one term away from an identity, or alike on both sides for large values."""
    solution, lead = claim.solution, claim.around.lead
    question = solution.text[: solution.start]
    if words.REWRITES.match(question.lower()) and claim.left.source.replace(" ", "") in question.replace(" ", ""):
        return True
    is_announced = bool(words.REWRITES.search(lead)) or claim.formula.is_reworded
    if not (is_announced or claim.is_chained) and words.SETS_AN_EQUATION.search(lead):
        return False
    if min(len([*islice(walk(tree), 3)]) for tree in line.trees) < 3:
        return False
    is_alike = _is_alike(line)
    has_brackets = "(" in line.text or "frac" in line.text
    if claim.restates and not has_brackets and len(claim.right.source) >= len(claim.left.source):
        return False  # Nothing was worked out: these are two equations of a system.
    if claim.formula.is_reworded:
        return is_alike or _is_one_term_off(line) or line.size > 16
    if claim.is_chained:
        # Letters that are related somewhere else may have been put in for one another.
        is_free = len(line.letters) == 1 or all(
            len(_letters_seen(each) & claim.left.glyphs) < 2 for each in _nearby(claim)
        )
        is_long = is_announced or (line.size > 16 and is_free)
        is_one_chain = claim.index > 0 or is_announced
        return is_alike or _is_one_term_off(line) or (is_one_chain and is_long and "equation" not in lead)
    if is_announced and not any(_may_be_worked_from(formula, claim) for formula in _nearby(claim)[-2:]):
        return is_alike or _is_one_term_off(line) or bool(words.EXPANDS.search(lead))
    return has_brackets and line.size > (10 if is_alike else 14) and _is_one_term_off(line)


def _is_alike(line: Equation) -> bool:
    with suppress(*UNDEFINED):
        far = {name: 1e5 * (1.3 + place) for place, name in enumerate(sorted(line.letters))}
        return bool(abs(line.gap(far)) < 1e-3 * abs(line.left(far)))
    return False


def _is_truncated_series(line: Equation) -> bool:
    """Whether the left side is no polynomial, and the sides agree to first order in some letter."""
    with suppress(*UNDEFINED):
        if Quotient.of(line.left(dict.fromkeys(line.letters, VARIABLE))).is_polynomial:
            return False
    for name in sorted(line.letters):
        with suppress(*UNDEFINED):
            if abs(line.gap(dict.fromkeys(line.letters, 1.3) | {name: 1e-4})) < 1e-6:
                return True
    return False


def _may_be_worked_from(formula: Formula, claim: Claim) -> bool:
    """Whether this is an equation in the claim's letters that is too much to read, and so cannot excuse it."""
    return claim.left.glyphs <= _letters_seen(formula) and _stated(formula) is None


def _is_one_term_off(line: Equation) -> bool:
    """Whether another coefficient for one term, or for a whole side, makes an identity of it."""
    left, right = line.trees
    terms = [right, *(term for tree in line.trees for part in walk(tree) for term in arguments(part, "add"))]
    sample = {name: 1.37 + 0.71 * place for place, name in enumerate(sorted(line.letters))}
    for term in terms[:_MAX_TERMS]:
        spend(line.size)
        changed = Equation(_scaled(left, term), _scaled(right, term), letters=line.letters)
        with suppress(*UNDEFINED):
            at_zero, at_one = (changed.gap({**sample, _FACTOR: factor}) for factor in (0.0, 1.0))
            factor = at_zero / (at_zero - at_one)
            points = ({name: value * k + 0.3 for name, value in sample.items()} | {_FACTOR: factor} for k in (1.9, 3.1))
            if all(changed.holds(point) for point in points) and (term is not right or abs(factor) > 1e-9):
                return True
    return False


def _scaled(node: Node, term: Node) -> Node:
    return call("mul", Symbol(_FACTOR), node) if node is term else map_children(node, lambda part: _scaled(part, term))


def _expanded(line: Equation) -> str | None:
    """The left side multiplied out, if it is a polynomial in one letter."""
    name, *others = line.letters
    with suppress(*UNDEFINED):
        quotient = Quotient.of(line.left({name: VARIABLE}))
        if quotient.is_polynomial and not others:
            powers = ["", name, *(f"{name}^{power}" for power in range(2, len(quotient.top)))]
            values = (shown(value / quotient.bottom[0]) for value in quotient.top)
            terms = [f"{value}{power}" for value, power in zip(values, powers, strict=False) if value != "0"]
            return re.sub(r"(?<![\d./])1(?=[^\W\d])", "", " + ".join(terms[::-1])).replace("+ -", "- ") or "0"
    return None


def check_next_line(claim: Claim) -> Ruling:
    if claim.place is None or claim.is_chained or claim.formula.is_reworded:
        return None
    if claim.left.is_numeric and claim.right.is_numeric:
        return None
    solution, place = claim.solution, claim.place
    if place and _is_value(claim.formula) and _is_value(last := solution.formulas[place - 1]):
        # In "x = 2 or x = 3", the second value has the premises of the first.
        place -= solution.words_between(last, claim.formula) in ({"or"}, {"and"})
    formula = solution.formulas[place]
    before = solution.formulas[place - 1] if place else _posed(claim)
    if before is None:
        return None
    if claim.sign != "=":
        return _check_direction(claim, before, formula)
    is_next = not _is_value(before) and _letters_seen(before) == claim.left.glyphs | claim.right.glyphs
    if not (is_next or solution.setting.mentions(_PAIRING)):
        return None
    said = solution.words_between(before, formula)
    if said and place and (named := _two_premises(claim, place, said)):
        return _check_pair(claim, named)
    if said is None or not is_next or not _is_tied(claim, before, formula, said):
        return None
    premise = _stated(before) if solution.setting.has_ordinary_algebra(_letters_seen(before)) else None
    if not premise or _is_solved(premise):
        return None
    if len(premise.letters) > 1:
        if not (said & words.MANIPULATES or _ARROW.fullmatch(solution.canvas, before.end, formula.start)):
            return None  # They may be two equations of a system.
        if said & {"solve", "solving"} and solution.setting.mentions(words.WHOLE_NUMBERS):
            return None  # One equation may settle several whole numbers.
    lines = [line for line in _lines(claim, premise) if line.letters == premise.letters]
    rulings = [_ruling(claim, line, [before], [premise]) for line in lines]
    return next((ruling for ruling in rulings if ruling is not True), bool(rulings) or None)


def _is_tied(claim: Claim, before: Formula, formula: Formula, said: set[str]) -> bool:
    """Whether the text gives the formula as coming from the one before, and from nothing else."""
    if not (said <= _CONNECTING or _is_worked_in_other_words(claim, before, said)):
        return False
    if "equation" in said and said & words.ADDS and said.isdisjoint(("side", "sides")):
        return False  # What is added may be another equation.
    if before.sides[0].text == claim.left.text and isinstance(claim.left.tree, Symbol):
        return False  # "Multiplying by 2" may change the quantity and keep its letter.
    if said & words.MANIPULATES:
        return True
    gap = claim.solution.canvas[before.end : formula.start]
    is_listed = bool(said) or "," in gap or "quad" in gap
    return before.start >= claim.solution.start and (bool(said & words.CONCLUDES) or not is_listed)


def _is_worked_in_other_words(claim: Claim, before: Formula, said: set[str]) -> bool:
    """Unknown words may stand between two lines, if they work on both sides or the lines are much alike."""
    gap = claim.solution.canvas[before.end : claim.start]
    if (said - {"from"} if "from both" in gap else said) & words.BRINGS_IN:
        return False
    if said & words.MANIPULATES and words.BOTH_SIDES.search(gap):
        return True
    if said.isdisjoint(words.RESTATES):
        return False
    premise, line = _stated(before), equation_of(claim.left, claim.right)
    if not (premise and line) or min(premise.size, line.size) < 8:
        return False
    first, second = (call("add", left, call("neg", right)) for left, right in (premise.trees, line.trees))
    difference = Equation(first, second)
    return is_implied(difference) or _is_one_term_off(difference) or _is_alike(difference)


def check_root(claim: Claim) -> Ruling:
    """A value that is called a root is one of the last equation in its letter, or of another nearby."""
    canvas = claim.solution.canvas
    if not (claim.place and canvas.find(" is ", claim.end, claim.end + 10) > 0):
        return None
    if not (_is_value(claim.formula) and words.SOLVES.match(claim.around.after.lstrip())):
        return None
    others = (formula for formula in reversed(_nearby(claim)) if not _is_value(formula))
    before = next((formula for formula in others if claim.left.glyphs <= _letters_seen(formula)), None)
    premise, line = before and _stated(before), equation_of(claim.left, claim.right)
    if not (before and premise and line and premise.letters == line.letters):
        return None
    if _AN_EXPRESSION.search(canvas, before.end, claim.start):
        return None  # It may be a root of that.
    return _ruling(claim, line, [before], [premise], is_root=True)


def _lines(claim: Claim, premise: Equation) -> list[Equation]:
    """The claim as an equation, or as two if it has a plus-minus sign."""
    if "pm" in claim.right.source or "±" in claim.right.source:
        rights = [Side(re.sub(r"\\pm|±", sign, claim.right.source).lstrip("+"), True) for sign in "+-"]
    else:
        rights = [claim.right]
    beside = (premise.text,) if "(" in claim.left.source + claim.right.source else ()
    return [line for right in rights if (line := equation_of(claim.left, right, *beside))]


def _posed(claim: Claim) -> Formula | None:
    """The question's equation or inequality, if it has only one and asks for it to be solved."""
    solution = claim.solution
    is_posed = solution.text[: solution.start].lstrip().startswith("Solve") and len(solution.given) == 1
    return solution.given[0] if is_posed else None


def _is_value(formula: Formula) -> bool:
    return len(formula.sides[0].glyphs) == 1 == len(formula.sides[0].text) and formula.sides[-1].is_numeric


def _letters_seen(formula: Formula) -> set[str]:
    return formula.sides[0].glyphs | formula.sides[-1].glyphs


def _is_solved(equation: Equation) -> bool:
    """After "x = 3", another equation in x starts another case."""
    return len(equation.letters) == 1 and any(isinstance(tree, Symbol) for tree in equation.trees)


def _two_premises(claim: Claim, place: int, said: set[str]) -> list[Formula] | None:
    """The two equations that are named by "adding the equations" or by "substituting this into the other"."""
    solution = claim.solution
    before = solution.formulas[place - 1]
    earlier = solution.formulas[place - 2] if place > 1 else None
    if earlier and (said & words.ADDS or "solving" in said):
        is_pair = solution.words_between(earlier, before) in (set(), {"and"})
        is_named = words.COMBINES.search(solution.canvas[before.end : claim.start].lower())
        return [earlier, before] if is_pair and is_named else None
    if not said <= _SUBSTITUTING:
        return None
    between = earlier and solution.words_between(earlier, before)
    if earlier and between and between <= _SUBSTITUTING:
        if "into" in between and _is_substituted(claim, earlier):
            return [earlier, before]
        is_next = (between == {"and"} and said & words.SUBSTITUTES) or between & words.SUBSTITUTES
        if is_next and said.isdisjoint(words.NAMES_AN_EQUATION):
            return [earlier, before]
    if "into" not in said or not (said & words.SUBSTITUTES or _is_substituted(claim, before)):
        return None
    # The other equation is the last one whose letters become those of the line.
    name, value = before.sides[0].glyphs, before.sides[-1].glyphs
    wanted = claim.left.glyphs | claim.right.glyphs
    others = (formula for formula in _nearby(claim) if formula is not before and name <= _letters_seen(formula))
    fitting = [formula for formula in others if _letters_seen(formula) - name | value == wanted]
    return [fitting[-1], before] if fitting and len(name) == 1 and name.isdisjoint(wanted) else None


def _is_substituted(claim: Claim, formula: Formula) -> bool:
    return claim.solution.around(formula.start, formula.end).last_words[1] in words.SUBSTITUTES


def _check_pair(claim: Claim, formulas: list[Formula]) -> Ruling:
    (one, other), line = map(_stated, formulas), equation_of(claim.left, claim.right)
    if not (one and other and line and line.letters and line.letters <= one.letters | other.letters):
        return None
    # A letter that neither premise could remove was given a value that is said elsewhere.
    if len(one.letters | other.letters) - len(line.letters) > 1:
        return None
    return _ruling(claim, line, formulas, [one, other])


def _ruling(
    claim: Claim, line: Equation, formulas: list[Formula], premises: list[Equation], *, is_root: bool = False
) -> Ruling:
    if not isinstance(found := follows(line, premises), Counterexample):
        return found or None
    solution = claim.solution
    used = set().union(*(operations(tree) for equation in (line, *premises) for tree in equation.trees))
    has_i = any(Symbol("i") in walk(tree) for equation in (line, *premises) for tree in equation.trees)
    if has_i or used & (CALCULUS | INVERSES) or (used & TRIGONOMETRY and _is_solved(line)):
        return None
    if not (is_root or _is_drawn(claim, max(formula.end for formula in formulas))):
        return None
    if claim.result_units or not _is_plain_algebra(claim, line):
        return None
    if (not is_root or line.has_decimals) and _is_rounded(line, premises):
        return None
    for formula in formulas:
        said = solution.around(formula.start, formula.end)
        if said.starts_earlier(formula.sides[0].is_delimited) or said.ends_later():
            return None
        if said.last_words[1] in ("or", "and") and len(premises) == 1:
            return None
        if said.stance(may_be_test=False) in (Stance.QUOTED, Stance.TAKEN_BACK):
            return None
    if len(premises) == 1 and is_implied(premises[0], [line]):
        return None
    others = [formula for formula in _nearby(claim) if not any(formula is each for each in formulas)]
    if _is_excused(line, list(_conditions(others, line)), premises):
        return None
    rule = "two_equations" if len(premises) > 1 else "solved_value" if _is_solved(line) else "next_line"
    return Refutation(rule, _roots(premises) or found.values, found.witness)


def _is_drawn(claim: Claim, premises_end: int) -> bool:
    """Whether the line's own sentence gives it as a result, or only layout parts it from its premises."""
    solution = claim.solution
    first = next(
        formula for formula in solution.formulas[max(0, (claim.place or 0) - 1) :] if formula.end > premises_end
    )
    said = solution.around(first.start, first.end)
    if said.last_words[1] in words.INTRODUCES:
        return False
    leading = set(re.findall("[a-z]{2,}", said.lead[premises_end - first.start :]))
    return not leading or not leading.isdisjoint(words.MANIPULATES | words.CONCLUDES | words.SUBSTITUTES)


def _is_rounded(line: Equation, premises: list[Equation]) -> bool:
    """As in "7n = 50, so n = 8", or "200r = 10, so r = 5" for a percentage."""
    name, value = line.trees
    if not (isinstance(name, Symbol) and (found := literal(value)) and premises[0].letters == line.letters):
        return False
    stated, place = line.right({}), 10.0 ** -(found[0].places or 0)
    roots = (point[name.name] for point in solutions(premises[:1], {}))
    return any(1e-9 < abs(root - stated) < place * 0.999 or abs(100 * root - stated) < place for root in roots)


def _roots(premises: list[Equation]) -> str | None:
    if len(premises) > 1 or len(premises[0].letters) > 1:
        return None
    points = solutions(premises, {})
    return " or ".join(f"{name} = {shown(value)}" for point in points for name, value in point.items())


def _check_direction(claim: Claim, before: Formula, formula: Formula) -> Ruling:
    """A linear inequality that is worked from another has the same bound, and must point the right way."""
    if before.signs not in (["<"], [">"]) or claim.is_continued:
        return None
    said = claim.solution.words_between(before, formula)
    if said is None or not said <= _CONNECTING:
        return None
    premise, line = _stated(before, ("<", ">")), equation_of(claim.left, claim.right)
    if not (premise and line and len(line.letters) == 1 and premise.letters == line.letters):
        return None
    (name,) = line.letters
    gaps = [Quotient.of(equation.gap({name: VARIABLE})) for equation in (premise, line)]
    if not all(gap.is_polynomial and gap.degree == 1 for gap in gaps) or not is_implied(line, [premise]):
        return None
    rises = [(gap.top[1] / gap.bottom[0]).real > 0 for gap in gaps]
    is_above = rises[0] == (before.signs[0] == ">")
    if is_above == (rises[1] == (claim.sign == ">")):
        return True
    # The two may be cases, unless this is the slip of dividing by a negative number.
    if rises[0] or not isinstance(line.trees[0], Symbol) or before.signs != claim.formula.signs:
        return None
    bound = (-gaps[0].top[0] / gaps[0].top[1]).real
    inside = shown(float(round(bound) + (1 if is_above else -1)))
    witness = f"At {name} = {inside} the line before is true and this one is false."
    return Refutation("inequality_direction", f"{name} is {'above' if is_above else 'below'} {shown(bound)}", witness)
