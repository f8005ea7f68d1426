"""What the words around an equality say about it."""

import re
from functools import cached_property

from mathmark.grading.maths.spellings import words
from mathmark.reasoning.steps.claims import CLAUSE_WORDS, Claim

_REACH = 300
_MARKUP = re.compile(r"\\(?:text(?:bf|it|rm)?|mathrm|boxed|q?quad)\b|\\[()\[\],;! ]|[${}&]|\*\*")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n\s*(?:[-*•]|\d+\.)\s")

# Said before an equality, in the same clause.
_SUPPOSED = re.compile(
    r"""\b(?:if|whether|unless|suppos(?:e|ing)|assum(?:e|ing)|pretend|imagine|claim(?:s|ed|ing)?
        |requir(?:e|es|ing)|(?:we|you|would|we'd)\ (?:need|want)|must\ have|says?|said|wrote|thinks?|thought)
        (?:\ (?:that|whether|if|we\ ha(?:ve|d)|the\ equation|is|instead|for\ (?:a\ )?contradiction),?)*\ *:?\s*$
    |(?:\bwould|'d|\bcannot|\bcan't|\bnever)\ (?:then\ |also\ )?
        (?:mean|imply|give|get|need|require|force|lead|make|yield|become|read)\b[^.,;]{0,25}$
    |\bwe(?:\ would|'d)\ have\s*$
    |\b(?:not\ (?:true|the\ case)|false|(?:wrong|incorrect|mistaken|erroneous)(?:ly)?|mistake|contradiction
        |impossible|absurd(?:ity)?)\b(?:\ (?:is|that|to|as|statement|equation|equality|claim|result|say|write
        |writes|writing|wrote|gets?|got|computed?s?|conclude|have))*\ *:?\s*$
    |\b(?:not|nor|instead\ of|rather\ than)\s*$""",
    re.VERBOSE | re.IGNORECASE,
)
# Said soon after it, of the equality itself.
_REFUTED = re.compile(
    r"""\b(?:false|untrue|contradict\w*|absurd\w*|impossible|inconsistent|nonsense|nope|oops
        |(?:is|was|'s|are|be|seems|looks)\ (?:\w+\ )?(?:incorrect|wrong|an?\ (?:mistake|error|typo))
        |made\ an?\ (?:mistake|error))\b
    |(?:\bnot|n't|\bnever|\bcannot)\ (?:\w+\ )?
        (?:true|correct|right\b(?![ -](?:tri|ang))|possible|holds?|the\ case|balance|make\ sense|happen)
    |(?:^|[.,(?:—-])\s*(?:no|wait|wrong|incorrect|it\ (?:is|does)(?:\ not|n't))\s*(?:[.,)!—]|$)""",
    re.VERBOSE | re.IGNORECASE,
)
# Said of a candidate, which may have been tested by the equality.
_RULED_OUT = re.compile(
    r"""\b(?:extraneous|fails?|invalid|reject\w*|discard\w*|no\ (?:real\ |integer\ |such\ )?solutions?)\b
    |(?:\bnot|n't|\bnever|\bcannot)\ (?:\w+\ )?(?:valid|work(?!\ on)|satisf|match|check|equal\s*(?:[.,)]|$)
        |an?\ (?:\w+\ )?(?:solution|root|right)|right|on\ the\ (?:line|curve|circle|graph|parabola|plane))
    |[✗✘❌]""",
    re.VERBOSE | re.IGNORECASE,
)
_UNEQUAL = r"(?:\\neq?|≠|!=|\\not ?=|(?:\bnot|n't)(?: equal(?: to)?)?)"
# The calculation starts further back, in words.
_UNFINISHED = re.compile(
    r"""\b(?:twice|thrice|double|triple|half|negative|root|sine|cosine|tangent|log|times|plus|minus|than|over
        |power|less)\s*$
    |(?:\b(?:half|halves|thirds?|quarters?|(?:four|fif|six|seven|eigh|nin|ten)ths?|root|square|cube|power
        |factorial|inverse|reciprocal|opposite|negative|absolute\ value|magnitude|modulus|norm|floor|ceiling
        |part|log|logarithm|sine|cosine|tangent|percent|digits?|divisors|factors|multiples?|order|complement
        |supplement|conjugate|numerator|denominator|derivative|mean|average)|%|\d)\ *\ (?:of|in)\s*$""",
    re.VERBOSE | re.IGNORECASE,
)
_NEARBY_NUMBER = re.compile(
    r"\d%?(?: +[A-Za-z]+){0,2} +(?:at|for|of|off|on|by|from|to|into|in|with|each) +$|\d +$"
)
_LAST_WORD = re.compile(r"([A-Za-z#]+) *$")
_BEFORE_A_STATEMENT = words("so since because that as thus hence therefore then have and but get")
# The result goes on in words.
_GOES_ON = re.compile(
    r"""\ *(?:[A-Za-z]+,?\ +(?:and\ +)?\d+\ *(?:sec|min|h|day|week|month|in|f[eot]|ounce|oz|cent|cm|g\b|ml)
    |(?:out\ of|over|in|to|by|(?:more|less|fewer)\ than|(?:group|set|row|lot|pack|time)s?\ of)\ +\d
    |to\ the\ (?:power|\d)|and\ +(?:a|one|two|three)[ -](?:half|third|quarter))""",
    re.VERBOSE,
)
_INEQUALITY = r"(?:[<>≤≥]|\\[lg]eq?)"
_APPROXIMATE = re.compile(
    r"(?i)\b(?:about|approx\w*|roughly|around|nearly|estimat\w+|round(?:ed|ing|s? (?:up|down|off|to|it))"
    r"|nearest|significant|s\.f)\b"
)
_WHOLE = re.compile(
    r"(?i)\b(?:whole|full|complete|integer|floor|ceiling|remainder|quotient|left ?over|at (?:least|most))\b"
)
_REMAINDER = re.compile(
    r"""[\s,(]*(?:(?:with|and|leaving)\ +)?(?:a\ +|the\ +)?(?:remainder|rem\.?|r|\\[cl]?dots|\.\.\.|…+)
    [\s:=]*(?:of|is)?\s*(\d{1,3}(?:,\d{3})+|\d{1,30})(?![\d/]|\.\d|\ *[-+*×^])""",
    re.VERBOSE | re.IGNORECASE,
)
_MODULUS = re.compile(
    r"(?:mod(?:ulo|ulus)?|\\mathbb\{[zf]\}_|remainders? [^.]{0,60}divi\w+ by)[\s${}(\\]*(\d{1,9})"
)
_LAST_DIGITS = re.compile(r"(?:units?|ones|last|final)(?:'s?)? (two |three )?digit")
_BASE = re.compile(r"base[\s${(\\-]*(\d\d?|[a-z]+)|\d_\{?(\d\d?)|(binary|ternary|octal|hexadecimal)")
_BASE_NAMES = {
    name: base
    for base, names in enumerate(
        ("two binary", "three ternary", "four", "five", "six", "seven", "eight octal", "nine"), start=2
    )
    for name in names.split()
} | {"hexadecimal": 16}
_COMPLEX = re.compile(r"complex|imaginary|conjugate|(?<![a-z])i(?:\^\{?2|²)|\bz\b")


def _plain(text: str) -> str:
    return re.sub(" +", " ", _MARKUP.sub(" ", text))


class Context:
    """`text` is the whole solution, and the claim's positions count from `offset` in it."""

    def __init__(self, text: str, offset: int, claim: Claim) -> None:
        self.claim = claim
        start, end = offset + claim.left.start, offset + claim.right.end
        self.raw_before = text[max(0, start - _REACH) : start]
        self.raw_after = text[end : end + _REACH]
        self.stated = text[offset + claim.right.start : end]
        self.surroundings = text[max(0, start - 10 * _REACH) : end + _REACH].lower()
        self.before, self.after = _plain(self.raw_before), _plain(self.raw_after)

    @cached_property
    def sentence(self) -> str:
        return f"{_SENTENCE_END.split(self.before)[-1]} {_SENTENCE_END.split(self.after)[0]}"

    @cached_property
    def sequel(self) -> str:
        """The rest of the sentence, and the next one."""
        ends = [match.end() for match in _SENTENCE_END.finditer(self.after)]
        return self.after[: ends[1]] if len(ends) > 1 else self.after

    def is_asserted(self) -> bool:
        """False for an equality that is supposed, asked about or refuted."""
        if _SUPPOSED.search(self.before[-80:]) or _REFUTED.search(self.sequel):
            return False
        if re.match(r"[^.\n]{0,30}\?", self.after):
            return False
        if not self.claim.is_chained and _RULED_OUT.search(self.sequel):
            return False
        stated = re.escape(_plain(self.stated).strip())
        return not re.search(rf"{_UNEQUAL} ?{stated}(?!\.?\d)|[^\d.]{stated} ?(?:\\neq?|≠|!=)", self.sequel)

    def is_resolved(self, true: str, stated: str) -> bool:
        """Whether the writer goes on to set the two values side by side, as one does to end a test."""
        sign = rf" ?(?:=|{_UNEQUAL}) ?"
        true, stated = re.escape(true), re.escape(stated)
        pairs = (
            rf"{true}{sign}{stated}|{stated}{sign}{true}|but\b[^.=]{{0,40}}\b(?:is|gives|get|equals) {true}"
        )
        return bool(re.search(rf"(?<![\d.])(?<![-+*/] )(?:{pairs})(?!\.?\d)", self.after))

    def is_whole_claim(self) -> bool:
        """False where prose holds a part of either side, or the left side is a label, as in "Day 2 = 3 + 4"."""
        before = self.before[-60:]
        if _GOES_ON.match(self.after) or (not self.claim.is_chained and _UNFINISHED.search(before)):
            return False
        if re.search(_INEQUALITY + " ?$", before) and re.match(f" ?{_INEQUALITY} ?[a-z]", self.after):
            return False  # One whole inequality is likened to another.
        if self.claim.sign == "equals" and self.last_word not in ("", *CLAUSE_WORDS):
            return False
        return self.claim.left.pieces[0].in_maths or not _NEARBY_NUMBER.search(before)

    @property
    def last_word(self) -> str:
        match = _LAST_WORD.search(self.before[-30:])
        return match[1].lower() if match else ""

    def may_be_label(self) -> bool:
        first = self.claim.left.pieces[0]
        opens_maths = first.in_maths and not re.search(r"[A-Za-z] *\}[\s\\,]*$", self.raw_before[-12:])
        return not (opens_maths or not self.last_word or self.last_word in _BEFORE_A_STATEMENT)

    def follows_dash(self) -> bool:
        return self.raw_before.rstrip(" ").endswith(("-", "–"))

    def is_approximate(self) -> bool:
        return self.claim.sign == "~" or bool(_APPROXIMATE.search(self.sentence))

    def wants_whole_number(self) -> bool:
        nearby = f"{self.sentence} {self.sequel}"
        return bool(_WHOLE.search(nearby) or _APPROXIMATE.search(nearby))

    def remainder(self) -> int | None:
        """The remainder that is stated straight after a quotient."""
        match = _REMAINDER.match(self.after)
        return int(match[1].replace(",", "")) if match else None

    def remainder_end(self) -> int:
        """How many characters after the quotient that statement ends."""
        digits = re.search(r"\d[\d,]*(?<!,)(?:\s*\})?", self.raw_after)
        return digits.end() if digits else 0

    def mentions_remainder(self) -> bool:
        return "remainder" in self.sentence.lower()

    def moduli(self) -> set[int]:
        found = {int(digits) for digits in _MODULUS.findall(self.surroundings)}
        found |= {
            {"two ": 100, "three ": 1000}.get(count, 10) for count in _LAST_DIGITS.findall(self.surroundings)
        }
        return found - {0, 1}

    def bases(self) -> set[int]:
        names = ("".join(groups).lower() for groups in _BASE.findall(self.surroundings))
        bases = (int(name) if name.isdigit() else _BASE_NAMES.get(name, 0) for name in names)
        return {base for base in bases if 2 <= base <= 36}

    def is_about_residues(self) -> bool:
        return bool(re.search("legendre|jacobi|residue|reciprocity", self.surroundings))

    def is_about_complex_numbers(self) -> bool:
        return bool(_COMPLEX.search(self.surroundings))
