"""How far from the reference a number may be, when a data set or problem says so."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from mathmark.errors import InputError

_MAX_EXPONENT = 300


@dataclass(frozen=True)
class Tolerance:
    amount: Fraction
    relative: bool

    def allows(self, reference: Fraction, answer: Fraction) -> bool:
        return abs(answer - reference) <= self.amount * (abs(reference) if self.relative else 1)

    def __str__(self) -> str:
        return f"{float(self.amount * 100):g}%" if self.relative else f"{float(self.amount):g}"


def parse_tolerance(text: str | float) -> Tolerance:
    """`0.01` is absolute and `1%` is relative to the reference."""
    written = str(text).strip().removeprefix("±").removeprefix("+/-")
    relative = written.endswith("%")
    try:
        amount = Decimal(written.removesuffix("%"))
    except InvalidOperation:
        amount = Decimal("nan")
    if not amount.is_finite() or amount < 0 or abs(amount.adjusted()) > _MAX_EXPONENT:
        raise InputError(
            f"The tolerance {text!r} is not usable. "
            "Give a number that is not negative, such as 0.01, or a share of the reference, such as 1%."
        )
    return Tolerance(Fraction(amount) / (100 if relative else 1), relative)
