"""What the words around an equality say about it."""

import re
from functools import cached_property

from mathmark.reasoning.steps.claims import CLAUSE_WORDS, Claim

_REACH = 300
_MARKUP = re.compile(r"\\(?:text(?:bf|it|rm)?|mathrm|boxed|q?quad)\b|\\[()\[\],;! ]|[${}&]|\*\*")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n\s*(?:[-*•]|\d+\.)\s")

# Said before an equality, in the same clause.
_SUPPOSED = re.compile(
    r"""\b(?:if|whether|unless|suppos(?:e|ing)|assum(?:e|ing)|pretend|imagine|claim(?:s|ed|ing)?|check(?:ing)?|test(?:ing)?
        |(?:does|is|can|could)(?=\ *$)(?<![^.:?!]{2}\ is)(?<![^.:?!]{2}\ does)
        |requir(?:e|es|ing)|(?:we|you|would|we'd)\ (?:need|want)|must\ have|say(?:s|ing)?|wr(?:ote|iting)|think(?:s|ing)?)
        (?:\ (?:that|whether|if|we\ ha(?:ve|d)|the\ equation|is))*\ *:?\s*$
    |(?:\bwould|'d|\bcannot|\bcan't|\bnever)\ (?:then\ |also\ )?(?:mean|imply|give|have|get|need|require|force|lead|make|yield)\b[^.,;]{0,25}$
    |\b(?:not\ (?:true|the\ case)|false|wrong|incorrect(?:ly)?|mistake(?:nly)?|error|contradiction|impossible|absurd(?:ity)?)\b[^.;]{0,30}$
    |\b(?:not|nor|instead\ of|rather\ than)\s*$""",
    re.VERBOSE | re.IGNORECASE,
)
# Said soon after it.
_REFUTED = re.compile(
    r"""\b(?:false|untrue|contradict\w*|absurd\w*|impossible|incorrect|wrong|invalid|nonsense|inconsistent|mistake|error
        |fails?|extraneous|reject\w*|discard\w*|no\ (?:\w+\ )?solutions?|nope|oops|wait|typo|discrepancy)\b
    |(?:\bnot|n't|\bnever|\bcannot)\ (?:\w+\ )?(?:true|correct|right|valid|possible|hold|holds|work|satisf\w+|the\ case|balance
        |match|check|make\ sense|happen|so\b|an?\ (?:\w+\ )?(?:solution|root)|(?:lie\ )?on\ the|equal\s*(?:[.,)]|$))
    |(?:^|[.,(?:—-])\s*no\s*(?:[.,)!]|$)|[✗✘❌]""",
    re.VERBOSE | re.IGNORECASE,
)
_UNEQUAL = r"(?:\\neq?|≠|!=|\\not ?=|\bnot(?: equal(?: to)?)?)"
# The calculation starts further back, in words.
_UNFINISHED = re.compile(
    r"""\b(?:twice|thrice|double|triple|half|negative|root|sine|cosine|tangent|log|times|plus|minus|than|over|power|less)\s*$
    |(?:\b(?:half|halves|thirds?|quarters?|(?:four|fif|six|seven|eigh|nin|ten)ths?|root|square|cube|power|factorial|inverse
        |reciprocal|opposite|negative|absolute\ value|magnitude|modulus|norm|floor|ceiling|part|log|logarithm|sine|cosine|tangent|percent
        |digits?|divisors|factors|multiples?|order|complement|supplement|conjugate|numerator|denominator|derivative|mean|average)|%|\d)
        \ *\ of\s*$""",
    re.VERBOSE | re.IGNORECASE,
)
_NEARBY_NUMBER = re.compile(r"\d(?: +[A-Za-z]+){0,2} +(?:at|for|of|by|from|to|into|in|with|each) +$|\d +$")
_LAST_WORD = re.compile(r"([A-Za-z#]+)[ $]*$")
_GOES_ON = re.compile(
    r" *(?:[A-Za-z]+,? +(?:and +)?\d+ *(?:sec|min|h|day|week|month|in|f[eot]|ounce|oz|cent|cm|g\b|ml)"
    r"|(?:[a-z]+ +)?(?:of|out of|over|in|to|by|(?:more|less|fewer) than) +\d|to the\b|and +(?:a|one|two|three)[ -](?:half|third|quarter))"
)
_APPROXIMATE = re.compile(
    r"(?i)\b(?:about|approx\w*|roughly|around|nearly|estimat\w+|round\w*|nearest|significant)\b"
)
_WHOLE = re.compile(
    r"(?i)\b(?:whole|full|complete|integer|floor|ceiling|remainder|quotient|left ?over|at (?:least|most))\b"
)
_REMAINDER = re.compile(
    r"[\s,(]*(?:(?:with|and|leaving) +)?(?:a +|the +)?(?:remainder|rem\.?|R|r|\\[cl]?dots|\.\.\.|…+)[\s:=]*(?:of|is)?\s*"
    r"(\d{1,3}(?:,\d{3})+|\d{1,30})(?![\d/]|\.\d| *[-+*×^])",
    re.IGNORECASE,
)
_MODULUS = re.compile(
    r"(?:mod(?:ulo|ulus)?|\\mathbb\{[ZF]\}_|remainders? [^.]{0,60}divided by)[\s${}(\\]*(\d{1,9})"
)
_LAST_DIGITS = re.compile(r"(?i)\b(?:units?|ones|last|final)(?:'s?)? (two |three )?digit")
_BASE = re.compile(r"(?i)\bbase[\s${(\\-]*(\d\d?|[a-z]+)|\d_\{?(\d\d?)|\b(binary|ternary|octal|hexadecimal)")
_BASE_NAMES = dict(zip("two three four five six seven eight nine".split(), range(2, 10), strict=True)) | {
    "binary": 2,
    "ternary": 3,
    "octal": 8,
    "hexadecimal": 16,
}
_COMPLEX = re.compile(r"(?i)complex|imaginary|conjugate|\bi\^\{?2|i²|\bz\b")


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
        self.surroundings = text[max(0, start - 10 * _REACH) : end + _REACH]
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
        stated = re.escape(_plain(self.stated).strip())
        return not re.search(rf"{_UNEQUAL} ?{stated}(?!\.?\d)|[^\d.]{stated} ?(?:\\neq?|≠|!=)", self.sequel)

    def is_whole_claim(self) -> bool:
        """False where prose holds a part of either side, or the left side is a label, as in "Day 2 = 3 + 4"."""
        before = self.before[-60:]
        if _GOES_ON.match(self.after) or (not self.claim.is_chained and _UNFINISHED.search(before)):
            return False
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
        return not (
            self.claim.is_chained
            or opens_maths
            or self.last_word in ("", "so", "since", "because", "that", "as", "thus", "have")
        )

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

    def is_about_complex_numbers(self) -> bool:
        return bool(_COMPLEX.search(self.surroundings))
