"""The words that the step checker knows: English, and the commonest denials in other languages.

Every table is in lower case.
"""

import re

from mathmark.maths.spellings import words


def phrases(table: str) -> re.Pattern[str]:
    """Finds any entry of a table with commas between its entries. A star stands for the rest of a word."""
    entries = sorted((" ".join(entry.split()) for entry in table.split(",")), key=len, reverse=True)
    options = "|".join(re.escape(entry).replace(r"\*", r"\w*") for entry in entries)
    return re.compile(rf"(?<![a-z])(?:{options})(?![a-z])")


# Where mathematics starts and ends.

# These carry a sentence on, and so are no part of a unit.
CLAUSE = words(
    "is are was were be been being so then and or but which that since because as if when while thus hence therefore "
    "we i he she they you get gets got give gives giving gave yields has have had will would makes making means "
    "leaves leaving becomes implies where than with equals equal otherwise"
)
OPERATORS = {
    "times": "*",
    "multiplied by": "*",
    "divided by": "/",
    "plus": "+",
    "minus": "-",
    "squared": "^2",
    "cubed": "^3",
    "percent": "%",
    "percent of": "% *",
    "degrees": "°",
}
ROUGHLY = words("about approximately approx roughly around nearly almost")
# Straight before a calculation: it starts further back, in words.
TAKES_AN_OPERAND = words(
    "twice thrice double triple half negative root sine cosine tangent log times plus minus than over power less "
    "by choose arg argument mod modulo squared cubed factorial of per"
)
# These may stand before "of", as in "a total of 3 + 4 = 7".
AMOUNTS = words(
    "total sum cost price profit value rate amount length distance area volume weight speed time difference product "
    "loss discount balance income salary probability increase capacity height width perimeter result revenue gain "
    "answer score radius diameter depth mass charge fee budget deficit surplus discriminant"
)
# Before a number, these make a name of it.
NUMBERED = words("day week month year step case part period stage round term page pages number option no figure row")
# A lone number is the side of a claim only after one of these.
BEFORE_A_STATEMENT = words("so since because that as thus hence therefore then have and but get")
# An expression is the subject of "simplifies to" only after one of these, or at the start of a clause.
BEFORE_A_SUBJECT = BEFORE_A_STATEMENT - {"and", "as"} | words("expression fraction polynomial quadratic now becomes")
# These join a number to a calculation that follows: "2 shirts at 5 + 3".
JOINS_NUMBERS = words("at for of off on by from to into in with each")
# Straight after a result: it goes on in words.
GOES_ON = phrases(
    """plus, minus, times, over, divided by, multiplied by, to the power, out of, more than, less than, fewer than,
    groups of, sets of, rows of, lots of, packs of, and a half, and a third, and a quarter, and one, factorial, choose,
    squared, cubed, something, point"""
)

# The stance of a claim.

# In the clause that leads to it.
SUPPOSES = phrases(
    """if, whether, unless, suppos*, assum*, pretend, imagine, maybe, perhaps, might, guess, conjectur*, is it, does,
    would mean, would imply, would give, would require, would force, would lead, would yield, would become, we would,
    we'd, cannot, can't, never, impossible, contradiction, absurd*, not true, not the case, false"""
)
# At the end of that clause, but for FILLERS. A result with a unit is asserted all the same: "we need 3 + 4 = 7 eggs".
WANTS = phrases("need, want, require*, requiring, must have, such that, so that, not, nor, instead of, rather than")
# Anywhere in the sentence that leads to it.
TRIES = phrases("try, trying, trial, test, testing")
QUOTES = phrases("say, says, said, wrote, writes, think*, claim*, states, stated")
BLAMES = phrases("mistake*, wrong*, incorrect*, erroneous*, error, typo")
FILLERS = words("that we have had the equation is instead to show as")
# In the rest of its sentence, or in the next.
DENIES = phrases(
    """false, untrue, contradict*, absurd*, impossible, inconsistent, nonsense, nope, oops, wait, incorrect, wrong,
    mistake, typo, an error, miscalculat*, not true, not correct, not right, not possible, not hold, not the case,
    not balance, not make sense, not happen, cannot be, cannot hold, cannot happen, never true, never holds, no way,
    imposible, contradicción, falso, faux, fausse, unmöglich, widerspruch, falsch, невозможн*, противореч*, неверн*,
    矛盾, 不可能, 不成立"""
)
# The same, of a candidate that the claim may have tested.
RULES_OUT = phrases(
    """extraneous, fail, fails, invalid, reject*, discard*, no solution*, no real solution*, no integer solution*,
    no such, not valid, not a valid, not work, not satisf*, not match, not check, not equal, not a solution,
    not a root, not a right, not an identity, not on the, not lie, ✗, ✘, ❌"""
)
# Straight after it.
DOUBTS = phrases("would, must, should, has to, needs to, cannot, no, not")
LIMITS = phrases(
    """only, if, iff, when, whenever, at, on, for, provided, otherwise, mod, modulo, pmod, up to, to first, to second,
    to leading, to lowest, since, because, as, by, using, where, with, in"""
)
CORRECTS = phrases("but, actually, correct*, should be, it's, i mean")

# How a number is meant.

APPROXIMATES = phrases(
    """about, approx*, roughly, around, nearly, estimat*, rounded, rounding, round up, round down, round off, round to,
    rounds to, nearest, significant, s.f, order of magnitude"""
)
WANTS_A_WHOLE_NUMBER = phrases(
    "whole, full, complete, integer, floor, ceiling, remainder, quotient, left over, leftover, at least, at most, need*"
)
MODULI = {
    phrases("units digit, unit digit, unit's digit, ones digit, last digit, final digit, carry"): 10,
    phrases("last two digits, final two digits"): 100,
    phrases("last three digits, final three digits"): 1000,
    phrases("clock, o'clock"): 12,
}
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
BASES = {
    **{name: base for base, name in enumerate(COUNTS[1:], start=2)},
    **{"binary": 2, "ternary": 3, "octal": 8, "hexadecimal": 16},
}

# What kind of mathematics it is. These are looked for anywhere, also inside words.

OWN_RULES = (
    *("finite field", "galois field", "boolean", "tropical", "max-plus", "min-plus", "quaternion", "octonion"),
    *("ordinal", "idempotent", "nilpotent", "dual numbers", "exterior algebra", "quotient ring", "semiring"),
    *("nim-sum", "nim sum", "nim addition", " xor"),
)
NOT_NUMBERS = ("random variable", "subgroup", "abelian", "a group", " ring ", "modulo", "pmod", "(mod")
MAY_NOT_COMMUTE = ("matrix", "matrices", "vector", "operator", "commut", "tensor")
INTEGRATES = ("\\int", "∫", "integra", "antideriv", "differential eq", "arbitrary constant", "general solution")
CYCLES = ("permutation", "cycle", "transposition", "symmetric group", "compos", "s_")
RESIDUE_SYMBOLS = ("legendre", "jacobi", "residue", "reciprocity")
COMPLEX_NUMBERS = ("complex", "imaginary", "conjugate", "i^2", "i²", "i^{2")
WHOLE_NUMBERS = ("integer", "whole number", "natural number", "digit", "prime", "rational", "lowest terms", "divisor")
WHOLE_PARTS = ("greatest integer", "largest integer", "integer part", "integral part", "fractional part", "floor")
OTHER_NUMBERS = ("gaussian", "eisenstein", "base ", "base-", "binary", r"\mathbb{z}[")
PIECEWISE = ("periodic", "piecewise", "otherwise", "{cases}", "extend")
DEFINES = phrases("defin*, operation*, operator")

# What ties a line to the one before. A word that is in none of these three tables may bring in something else.

MANIPULATES = words(
    "simplify simplifying simplifies simplified simplification expand expanding expands expanded rearrange rearranging "
    "rearranges rearranged combine combining collect collecting factor factoring factors factored factorise factorize "
    "factorising factorizing distribute distributing isolate isolating cross cancel canceling cancelling move moving "
    "bring bringing clear clearing solve solving rewrite rewriting rewritten reduces complete completing squaring "
    "group grouping "
    "sides divide dividing subtract subtracting add adding multiply multiplying quadratic equivalent equivalently"
)
CONCLUDES = words(
    "so thus hence therefore which gives giving yields yielding means implies becomes get obtain find leads iff "
    "rightarrow longrightarrow leftrightarrow calculate calculating compute computing evaluating"
)
NEUTRAL = words(
    "we us let the this that it its is be can to of by on in for from and then now next finally further again as an "
    "have has both each side left right hand equation inequality expression term terms like all one out through "
    "fraction fractions denominator denominators parentheses brackets square root roots formula form standard zero "
    "constant constants together entire whole up down over eliminate rid remove taking take using use will ll need "
    "step results result resulting at arrive with variable value common everything positive solutions solution are "
    "radical involving containing perfect trinomial polynomial notice note reciprocal lhs rhs simple simpler these "
    "our calculations do perform every multiplication division follows meaning make see coefficient apply me"
)
# In the sentence that leads to a line: the two equations before it are its premises.
COMBINES = phrases(
    """adding the equations, adding these equations, adding the two equations, adding these two equations, adding them,
    adding both equations, subtracting the equations, subtracting these equations, subtracting the two equations,
    subtracting them, add the two equations, add the equations, add these two equations, solving this system,
    solving the system, solving these equations, solving simultaneously, subtract the first equation from the second,
    subtract the second equation from the first, subtracting the first equation from the second,
    subtracting the second equation from the first"""
)
# Between two lines: the second may rest on more than the first.
BRINGS_IN = words(
    "substitute substituting substitution plug plugging replace replacing first second third other another original "
    "given since because if when case or similarly also equations system set setting suppose assume know recall from "
    "consider derivative differentiate differentiating integrate integrating modulo mod approximate but however"
)
BOTH_SIDES = phrases("both sides, each side, cross-multipl*, cross multipl*")
DIFFERENTIATES = words("differentiate differentiating derivative respect chain product quotient rule")
# Straight before a formula: it is a condition or a means, and no result.
INTRODUCES = words("with for at when if where using use by in of let")
NAMES_AN_EQUATION = words("into back first second third other original given")
ADDS = words("add adding subtract subtracting")
SUBSTITUTES = words("substitute substituting plug plugging")
# In the sentence that leads to an equality: its right side is its left in another form.
REWRITES = phrases(
    """expand*, expansion, factor, factors as, factored, factoring, factoris*, factoriz*, partial fraction*,
    completing the square, complete the square, identity, simplif*, distribut*, rewrit*, cancel*, combin*, like terms"""
)
# Those of them that are said of an expression more often than of an equation.
EXPANDS = phrases("expan*, factored, factoris*, factoriz*, partial fraction*, identity")
FACTORISES = phrases("factored, factors as, factoris*, factoriz*")
# There: it is not meant to hold exactly, or for every value.
QUALIFIES = phrases(
    """approximat*, neglect*, ignor*, small, large, asymptotic*, order, truncat*, terms up to, limit, if, when, case,
    must, want*, such that, so that, compar*, both sides, equating, condition"""
)
# There: it may be an equation to solve, or rest on something that is given.
SETS_AN_EQUATION = phrases(
    """since, because, given, substitut*, plug*, set, setting, equat*, solv*, need*, let, pythagor*, equal,
    satisf*, know, becomes"""
)
# Between two lines with one subject: the second is the first, worked further.
RESTATES = words(
    "simplify simplifying simplifies expand expanding combine combining factor factoring distribute distributing "
    "calculate calculating compute computing evaluate evaluating"
)
# With one of those, these leave no doubt that the whole expression is meant, and not a part of it.
OF_A_WHOLE = words("now next then finally further and we get gives this it the expression like terms can")
# Between two expressions: they are equal.
BECOMES = (
    *("simplifies to", "simplifies further to", "evaluates to", "expands to", "factors as", "factors into"),
    *(f"can be {verb}" for verb in ("simplified to", "rewritten as", "factored as", "factored into", "expanded as")),
)
# After a number, other words of up to three letters are taken for the symbols of units.
SHORT_NOUNS = words("day egg pen cup car box bag toy boy cat dog pie can men way old all his her at on by up out ago")
# Straight after a value: it is said to solve the equation before.
SOLVES = phrases("is a root, is a solution, is one root, is one solution, is indeed a root, is indeed a solution")
# In the sentence of a question that leads to "f(x) = ...": it is an equation, and no definition.
POSES = phrases("such that, so that, for which, satisf*, solv*, solution*, equation, when, does, prove, show")
# So are words that start with one of these.
MEASURES = tuple(
    words(
        "joule watt volt newton kelvin degree radian percent basi barn angstrom coulomb ampere tesla gaus electron "
        "fermi parsec solar light calorie atmos kilo mega giga tera centi milli micro nano pico femto \\"
    )
)
