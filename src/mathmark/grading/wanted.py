"""What a question can ask for, and the wording that shows it. A cue is a list of `phrases` in lower case."""

from enum import Enum
from typing import NamedTuple


class Cue(NamedTuple):
    """It holds if the question `says` one phrase and none of `unless`; with `in_request`, its asking sentence."""

    says: str
    unless: str = ""
    in_request: bool = False


_ORDER = "(?:give|find|provide|construct|exhibit|write(?: down)?|name|state|show|determine)"
_OPENING = r"(?:^\W*|(?<=[.:;,?)$\n]) *|and |then |please )"
_EXTREME = r"largest, greatest, smallest, (?<!at )least, fewest, (?:maxim|minim)\w+"
_SELECT_ALL = "select all, all that apply, more than one (?:correct|right) (?:answer|option|choice)s?.*[a-d][.)] .*"
_SOLUTIONS = "solve, solutions, roots, zeros, all ~ (?:values|integers|numbers)"
_FIXED_CONSTANT = (
    r"[a-z] ?(?:\\left)?\( ?-?[\d\\][^()]{0,12}\) ?=, pass(?:es|ing)? through, initial (?:value|condition)s?"
)
_ALL_FUNCTIONS = r"all ~ (?:functions|polynomials), all ~ \W{0,2}[fgh](?= ?:| ?\\colon)"
_COMPLEX = r"complex, imaginary, [a-z\d] ?[-+] ?[a-z\d]?i, impedance, phasor, wave ?function, fourier, residues?"
_ONE_MULTIPLE = (
    r"(?:first|second|third|last|[xyz])\W{0,2}(?:non-?zero )?(?:entry|component|coordinate|element), of the form, "
    r"sum(?:s|ming)? (?:up )?to, steady.state, stationary, probability, cross product, times *\\(?:mathbf|vec), "
    r"(?:out|in|up|down)wards?, pointing, principal, same direction, in the direction, opposite, projection, "
    r"component of, generali[sz]ed, (?<!-)positive, closest, nearest to"
)


class Kind(Enum):
    """The kind of object that is asked for, or that the question is about."""

    SEVERAL = Cue(
        r"(?:find|list|determine|give|enter|compute|state|name) (?:all|every|both|each), what are, respectively, "
        r"(?:find|list|determine|give) the ~ (?:roots|solutions|values|zeros|eigenvalues), solve, "
        r"\(a\).{3,600}\(b\), \(1\).{3,600}\(2\), \(i\).{3,600}\(ii\), "
        r"(?:find|determine|compute|calculate|give|what is) (?:(?:the|its) [a-z ]{3,30}|\$?[a-z]\$?) and "
        r"(?:the|its|\$?[a-z]|[a-z]+(?: [a-z]+)? of|area|perimeter|width|height|volume|median|variance"
        r"|(?!simplify|explain|justify|verify|check|interpret|comment|round)\w{4,}[.?])",
        unless="(?:sum|product|number) of (?:all|the), how many",
    )
    SOLUTIONS = Cue(_SOLUTIONS)
    UNORDERED = Cue(
        rf"{_SOLUTIONS}, values, possible, all, every, set, list, which, eigenvalues?, points, any order, by commas",
        unless=r"(?:the|an|optimal|best|correct) order(?:ing)?(?! \W?\d| of| does| is), traversal, route, tour",
    )
    RANKING = Cue(
        r"(?:in|de|a)s?c(?:reas|end)ing order, from (?:the )?(?:least|smallest|greatest|largest|low\w*|high\w*), "
        r"(?:rank|arrange|sort|order) (?:the|these|them), in (?:that|this) order, respectively, coordinates, "
        r"ordered (?:pair|triple|list)s?, in order(?! to| for), (?:first|next) \w+ terms, "
        "wh(?:ich|at) order(?! of), order in which",
        in_request=True,
    )
    PARTS_IN_ORDER = Cue(r"^\W*(?:rank|arrange|sort|order), \(a\).{9,600}\s\(b\)", unless=_SOLUTIONS)
    BLANKS = Cue(r"(?:___|\[ans\]).*[^_](?:___|\[ans\])", unless="any order, roots, eigenvalues, fundamental")
    COUNT = Cue("how many, how much, number of")
    EXTREME = Cue(_EXTREME)
    LOWER_BOUND = Cue(
        r"least, minim\w+, smallest, fewest, lowest, shortest, threshold, guarantee, needed, lower (?:bound|limit)"
    )
    UPPER_BOUND = Cue(r"most, maxim\w+, largest, greatest, highest, longest, upper (?:bound|limit)")
    YES_NO = Cue(
        rf"{_OPENING}(?:is|are|does|do|did|can|could|will|would|must|should|has|have|was|were), whether, true, yes, "
        "(?:determine|decide|check) if, disprove"
    )
    IN_WORDS = Cue(
        r"(?:^|(?<=[.,]\s))(?:who|whose|is|are|does|do|can|must|will) [^.?]*\?, determine whether, which player, "
        "what day, wh(?:ich|at) direction, true or false",
        unless="how many, how much, find",
        in_request=True,
    )
    PERSON = Cue("who, whose, which, what day, name, winner")
    CHOICE = Cue("which (?:is|of|one|number|expression|fraction|value)")
    INTERVAL = Cue("range, intervals?, domain, inequality")
    CONFIDENCE_INTERVAL = Cue("intervals?, confidence, margin, ci")
    ESTIMATED_INTERVAL = Cue("(?:confidence|prediction|credible) intervals?")
    ERROR_INTERVAL = Cue("error intervals?, limits of accuracy")
    POINT = Cue(r"\w*vectors?, point, ordered pairs?, coordinates, confidence")
    TIME_OF_DAY = Cue(r"time, when, \w*clocks?, [ap]\.?m", unless="ratio, odds, scale")
    ON_24_HOUR_CLOCK = Cue(r"24.hour, (?:0\d|1[3-9]|2[0-3]):[0-5]\d", unless=r"\d+ ?[ap]\.?m")
    RATIO = Cue("ratio, odds, scale")
    PERCENT = Cue(r"per ?cent\w*, \w*%, rates?, yield, return")
    SIGN_BY_CONVENTION = Cue(
        "magnitude, binding, ioni[sz]ation, work done, emf, loss, (?:de|in)crease in, change in, elasticity, "
        "value at risk, outflow, [tz].(?:statistic|value), test statistic, phase (?:shift|difference)"
    )
    ORDER_OF_MAGNITUDE = Cue("orders?.of.magnitude, roughly")
    RADIANS = Cue("in radians")
    EQUATION = Cue("equations? (?:of|for), (?:an|its) equation, locus")
    CURVE = Cue("equations?, circles?, ellipses?, hyperbolas?, parabolas?, curves?, planes?, lines?, surfaces?")
    WITH_STEP_FUNCTION = Cue("heaviside, step functions?, unit step, laplace")
    PATH = Cue("paths?, routes?, tours?, walks?, circuits?, cycles?, traversal, order")
    SEQUENCE = Cue("sequences?, signals?, arrays?, dft")
    MULTIPLE = Cue(r"multipl(?:e|ier), ratio, leverage, times, turnover, coverage, factor", unless="x")
    WITH_NATURAL_LOG = Cue("ln, natural")
    MATRIX = Cue("matrix, matrices, operators?, commutators?")
    EIGENPAIRS = Cue("eigenvalues? and ~ eigenvectors?, eigenvectors and ~ eigenvalues, eigenpairs")
    EIGENSPACE = Cue("eigenspaces?")
    SUBSPACE = Cue(r"kernel, ker, (?:null|column|row|solution|eigen|sub)[ -]?spaces?, image, span\w*, complement")
    PARAMETRIC = Cue(
        r"general solution, solution set, all (?:the )?solutions, parametri\w+, vector (?:equation|form), solve, "
        "line, plane"
    )
    WHOLE_NUMBERS = Cue(r"integers?, diophantine, mathbb\W?z")
    ALL_INTEGERS = Cue("(?:find all|determine all|which) ~ (?:integers?|natural numbers)", unless="real, reals")
    POSITIVE_INTEGERS = Cue("positive integers?, natural numbers?")
    RESIDUES = Cue(r"integer solutions, pmod")
    EXPANSION = Cue(r"taylor, maclaurin, laurent, series, expan\w+, approximat\w+, asymptotic\w*, terms")
    NUMBER_OF_TERMS = Cue("terms?, order, degree, up to")
    WITH_DOMAIN = Cue("(?:radius|interval) of convergence, (?:its|the) domain, is (?:it )?valid")
    MANNER_OF_CONVERGENCE = Cue(r"absolute\w*, conditional\w*")
    POLAR_PARTS = Cue("polar, modulus")
    FACTORIAL = Cue(r"factorials?, arrange\w*, ways, orders?, permut\w+, \w+!")
    WITH_VARIABLE_I = Cue(r"(?:row|column|index|integers?|current|rate|each) \W{0,2}i, i\W{0,3}th, \w_\{?ij?", _COMPLEX)
    WITH_VARIABLE_E = Cue(r"(?:charge|eccentricity|restitution|edges?) \W{0,3}e, electrons?")


class Freedom(Enum):
    """How a right answer may differ from the reference."""

    EXAMPLE = Cue(
        rf"{_OPENING}{_ORDER}(?: me| us)? (?:an?|one|two|three|some) ~ (?:counter-?)?examples?, give an example, "
        r"(?:give|find|name|write(?: down)?|state) (?:any|one possible|a possible)(?! and\b| \w+s\b), "
        "answers (?:may|will) vary, more than one (?:possible|correct|right) answer, what is an example",
        # "Find the largest n, and give an example" has one final answer.
        unless=f"largest, greatest, smallest, (?<!at )least, how many, m..imum (?:possible|number), {_SELECT_ALL}",
    )
    ANY_ONE = Cue(
        rf"(?<!to ){_ORDER} (?:an?|one) (?:[^\s.]+ ){{0,4}}?(?:function|matrix|sequence|set|pair|triple|vector|point"
        r"|group|graph|solution|potential|parametri[sz]ation), "
        rf"{_ORDER} (?:an?|one) ~ (?:number|integer|fraction) (?:such|that|with|between), an? integrating factor, "
        "a second ~ solution",
        unless=f"{_FIXED_CONSTANT}, general solution, up to ~ constant, rest initial",
    )
    PARTICULAR_SOLUTION = Cue(
        "(?:an?|any|one|the) particular (?:solution|integral), (?:an?|any|one) solution", unless=_FIXED_CONSTANT
    )
    CONSTANT_OF_INTEGRATION = Cue(r"antiderivatives?, integra\w+, int, ∫\w*, primitive", unless=_FIXED_CONSTANT)
    ADDED_CONSTANT = Cue(
        "up to ~ constant, an antiderivative, an? (?:scalar )?potential (?:function|for), a stream function, "
        "(?:omit|ignore|without) ~ constants? of integration, indefinite integral, a harmonic conjugate",
        unless=_FIXED_CONSTANT,
    )
    ARBITRARY_CONSTANTS = Cue(
        r"general (?:real )?solution, differential equations?, odes?, [xy]['′], [xy]\W+prime, "
        r"d?dot, d[xy] ?/ ?d\w, frac\{d\w*, "
        rf"recurrence, antiderivatives?, integra\w+, int, ∫\w*, {_ALL_FUNCTIONS}, trajectories, "
        "potential function, arbitrary constants?"
    )
    FAMILY = Cue(f"general (?:real )?solution, differential equations?, odes?, recurrence, {_ALL_FUNCTIONS}")
    NAMED_CONSTANTS = Cue("arbitrary, constants? of integration")
    ANY_INTEGER = Cue(r"in ?\\mathbb, \w*∈\w*, general solution")
    SCALE = Cue(
        r"eigen-?vectors?, characteristic vectors?, (?:normal|direction|null) vectors?, direction ratios, "
        r"(?:a|the|unit) normal (?:to|of|for), non-?(?:zero|trivial) (?:vector|solution), "
        r"vector (?:\S+ ){0,5}?(?:perpendicular|orthogonal|normal|parallel) to",
        unless=_ONE_MULTIPLE,
    )
    BASIS = Cue(
        "(?:an?|find|give|determine|compute) ~ (?:basis|bases), spanning set, fundamental (?:set|system)",
        unless="(?:respect|relative) to ~ bas[ie]s, change.of.basis, coordinates?, dual basis, gram.{1,3}schmidt",
    )
    ENDS = Cue(
        r"increas(?:ing|es?), decreas(?:ing|es?), monotonic\w*",
        unless="(?:range|values?) (?:of|for), inequality",
        in_request=True,
    )


class Form(Enum):
    """The form that the answer must have."""

    EXACT = Cue("exact (?:value|form|answer)s?")
    APPROXIMATE = Cue(r"round(?:ed)?, nearest, approximate\w*, estimate, significant, decimal places?")
    POLAR = Cue(
        r"(?:in|to|into|the|its) (?:polar|exponential|trigonometric|modulus.argument|euler'?s?)(?: \S+)? form, "
        r"form \W*r ?(?:e\^\w*|\W*cos)"
    )
    CARTESIAN = Cue(
        r"(?:in|to|into) (?:the )?(?:cartesian|rectangular|standard|algebraic) form, "
        r"form \W*[ax] ?\+ ?(?:[by] ?i|i ?[by])"
    )
    SERIES = Cue("(?:maclaurin|taylor|power|fourier|laurent) series")
    PRODUCT = Cue(r"prime factori\w+, factored form, as a product of")
    PARTIAL_FRACTIONS = Cue("partial fractions?")
    LOWEST_TERMS = Cue("lowest terms, simplest (?:radical )?form")
    UNEVALUATED = Cue(
        "(?:as|in terms of|using|set up|write down|leave) (?:\\w+ ){0,4}(?:integral|sum|summation|series|limit"
        r"|product)s?, (?:not|\w+n't) evaluate"
    )
    EVALUATED = Cue(
        r"int, lim\w*, det\w*, prod\w*, [∫∑∏]\w*, vmatrix, frac\{d\w*, d/d\w, integra\w+, derivatives?, differentiate, "
        "series, closed.form, sum, area, volume, length, evaluate, compute, calculate, simplify, exact, value"
    )
    UNIT_LENGTH = Cue(r"unit, normali[sz]ed, orthonormal, (?:length|norm|magnitude) (?:of |is |equal to )?\$?(?:1|one)")
    GIVEN_LENGTH = Cue("length, norm, magnitude, smallest, coprime, relatively prime, gcd")
    ORTHOGONAL = Cue("ortho(?:gonal|normal) bas[ie]s")
    OWN_INNER_PRODUCT = Cue("inner product, int, langle")
    EIGENBASIS = Cue(r"(?:basis|consisting) of (?:\w+ )?eigen-?vectors, eigenbasis")
    ALL = Cue("all")
