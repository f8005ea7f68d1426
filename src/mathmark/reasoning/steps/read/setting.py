"""Signs that a solution's sums and products are not those of ordinary numbers."""

import re
from collections.abc import Collection, Iterable

from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.lazy import lazy

_FIELD = re.compile(
    r"""(?:\\math(?:bb|bf|rm)\ ?\{?\ ?[FZ]\ ?\}?|[𝔽ℤ]|(?<![A-Za-z])Z)\ ?(?:_\ ?\{?|/\ ?\(?)(\d+|[a-z]\b)
    |(?:[𝔽ℤZ]|(?i:over|in|field)\ F)([₀-₉]+)
    |(?i:over|in|field)\W{1,4}F_?\{?(\d+|[pq]\b)
    |\bGF\}?\ ?\((\w+)
    |characteristic\W{1,4}([1-9]\d*|p|two|three)\b
    |field\ (?:with|of\ order|of)\W{1,4}(\d+|\w+(?=\ elements))""",
    re.VERBOSE,
)
_NEAR_FIELD = re.compile(r"[ZF𝔽ℤ] ?\}? ?[_/{(\dpq₀-₉]")
_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
# As in "define a * b = a + 2b".
_DEFINED_SIGN = re.compile(
    r"(?<![a-z\d\\])(?<![-+*/=] )(?<![-+*/=])([a-z]) ?(\*|\\ast|\\times|\\cdot|\\div|[×·÷+]) ?([a-z])[ $]{0,2}:?= ?"
    r"(?=[^=$.;\n]{0,40}(?:\1|\3))"
)


class ProblemContext:
    """Nothing is searched for until a rule asks."""

    def __init__(self, text: str, question_end: int) -> None:
        self.text, self.question_end = text, question_end
        self._mentions: dict[Iterable[str], bool] = {}

    @lazy
    def lowered(self) -> str:
        return self.text.lower()

    def mentions(self, topic: tuple[str, ...]) -> bool:
        if topic not in self._mentions:
            self._mentions[topic] = any(map(self.lowered.__contains__, topic))
        return self._mentions[topic]

    @lazy
    def _field_orders(self) -> set[str]:
        if not (_NEAR_FIELD.search(self.text) or self.mentions(("characteristic", "field "))):
            return set()
        return {"".join(found).translate(_DIGITS) for found in _FIELD.findall(self.text)}

    @lazy
    def moduli(self) -> set[int]:
        """Arithmetic is modulo one of these. A field with p^k elements counts modulo p."""
        sizes = {int(order) for order in self._field_orders if order.isdecimal() and len(order) < 7} - {0, 1}
        return sizes | {next(p for p in range(2, size + 1) if size % p == 0) for size in sorted(sizes)[:8]}

    def has_ordinary_algebra(self, letters: Collection[str]) -> bool:
        """A matrix commutes with itself, so in one letter its algebra is that of a number."""
        if len(letters) > 1 and self.mentions(words.MAY_NOT_COMMUTE):
            return False
        return not (self.mentions(words.NOT_NUMBERS) or self._field_orders)

    @lazy
    def _own_signs(self) -> set[str]:
        signs = {"[", "\\{"} if self.mentions(words.WHOLE_PARTS) else set()
        for match in _DEFINED_SIGN.finditer(self.lowered):
            is_asterisk = match[2] in ("*", "\\ast")
            is_defined = words.DEFINES.search(self.lowered, max(0, match.start() - 80), match.start())
            if is_asterisk and (is_defined or match.start() < self.question_end):
                signs |= {"*", "\\ast"}
            elif is_defined and match.start() < self.question_end:
                signs.add(match[2])
        return signs

    def changes(self, claim: str) -> bool:
        """Whether the claim may be meant by other rules: in another algebra, or with a sign that is defined anew."""
        if self.mentions(words.OWN_RULES) or not all(order.isdecimal() for order in self._field_orders):
            return True
        return any(sign in claim.replace("\\[", "") for sign in self._own_signs)
