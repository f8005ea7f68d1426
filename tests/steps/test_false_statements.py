"""False calculations, with the claim between ⟦ and ⟧ and then its true value."""

import pytest

from mathmark import check_steps
from mathmark.reasoning.steps import Finding

SLIPS = r"""
    So she has ⟦17 + 26 = 44⟧ marbles. | 43
    The bill is ⟦$12.50 x 4 = $48⟧. | 50
    It costs ⟦$5+$3=$9⟧ in all. | 8
    We get $⟦6 \cdot 7 = 43⟧$ and $x = 2$. | 42
    He pays ⟦3*15 = $<<3*15=40>>40⟧ today. | 45
    He pays 45 dollars <<⟦3*15=40⟧>> today. | 45
    He pays ⟦3*15 = <<3*15=45>>54⟧ today. | 45
    A = ⟦(-3 - -4 * 2) = (-3 + 6)⟧ = 3 | 5
    **Total:** ⟦9 × 8 = **74⟧** | 72
    - ⟦9 × 8 = 74⟧ | 72
    ⟦6 times 7 equals 43⟧. | 42
    ⟦1,200 + 350 = 1,500⟧ | 1550
    If she buys 3 more, she has ⟦12 + 3 = 16⟧. | 15
    She would have ⟦12 + 3 = 16⟧ pens. | 15
    Check: ⟦12 + 3 = 16⟧, which is correct. | 15
    At 2 we get ⟦8 - 12 + 1 = -5⟧, not 0. | -3
    ⟦12 + 3 = 16⟧. How many are left? | 15
    Then ⟦9 + 16 = 26⟧ \neq 36, so the triangle is obtuse. | 25
    f(2) = ⟦4 + 6 = 11⟧, so 2 is not a root. | 10
    3^2 + 4^2 = ⟦9 + 16 = 26⟧, so this is not a solution. | 25
    ⟦10/3 = 3.5⟧ | ≈ 3.333333333
    ⟦22/7 ≈ 3.41⟧ | ≈ 3.142857143
    ⟦100/8 = 14⟧ | 12.5
    ⟦0.1 + 0.2 = 0.4⟧ | 0.3
    ⟦2.5 * 4.2 = 10.4⟧ | 10.5
    \(⟦\sqrt{50} \approx 7.7⟧\) | ≈ 7.071067812
    ⟦3 hours + 4 hours = 8⟧ hours | 7
    ⟦5 cm × 4 cm = 25⟧ cm² | 20
    ⟦60 miles / 2 hours = 25⟧ mph | 30
    ⟦5 apples + 3 apples = 9⟧ apples | 8
    ⟦3 apples + 4 pears = 8⟧ fruits | 7
    ⟦4 bags * 6 apples = 25⟧ | 24
    ⟦$12/hour * 5 hours = $65⟧ | 60
    \[ ⟦12 \text{ kg} \times 3 = 38 \text{ kg}⟧ \] | 36
    ⟦15% of 80 = 14⟧ | 12
    ⟦3/8 = 35.5%⟧ | 37.5%
    ⟦12/48 * 100 = 20%⟧ | 25%
    ⟦3/4 = 0.75%⟧ | 75%
    ⟦0.35 = 3.5%⟧ | 35%
    3 + 4 = ⟦7 * 2 = 15⟧ | 14
    ⟦3 + 4 = 8 * 2⟧ = 16 | 7
    ⟦17 ÷ 5 = 3 remainder 4⟧ | 3 remainder 2
    \(⟦47 \div 6 = 7 \text{ R } 3⟧\) | 7 remainder 5
    ⟦17 mod 5 = 3⟧ | 2
    \(⟦2^{10} \equiv 3 \pmod{7}⟧\) | 2 (mod 7)
    ⟦38 ≡ 4 (mod 7)⟧ | 3 (mod 7)
    Since ⟦91 = 7 * 12⟧, it is composite. | 84
    ⟦2 1/2 + 1 1/4 = 3 1/4⟧ | 15/4
    \(⟦2\frac{1}{3} \times 3 = 6⟧\) | 7
    \(⟦\frac{1}{2} + \frac{1}{3} = \frac{2}{5}⟧\) | 5/6
    \(⟦\frac{18}{24} = \frac{2}{3}⟧\) | 3/4
    \(⟦\binom{8}{3} = \boxed{54}⟧\) | 56
    ⟦C(6, 2) = 30⟧ | 15
    ⟦gcd(120,180) = 30⟧ | 60
    ⟦3(1,200) = 3,500⟧ | 3600
    She wrote ⟦4 + 9 = 14⟧ letters in two days. | 13
    He gets a ⟦$20 - $6 = $15⟧ refund. | 14
    ⟦40 x .25 = 12⟧ | 10
    ⟦5! = 100⟧ | 120
    - Monday: ⟦3 * 4 = 14⟧ pages - Tuesday morning: 2 pages | 12
    He sold ⟦4 * 5 = 30⟧ pies, so 50-20 = 30 are left. | 20
    \(⟦\gcd(12, 18) = 3⟧\) | 6
    ⟦sqrt(144) = 14⟧ | 12
    ⟦3² + 4² = 24⟧ | 25
    \(⟦\sqrt{12} = 3\sqrt{2}⟧\) | ≈ 3.464101615
    \(⟦\log_2 32 = 6⟧\) | 5
    \(⟦\cos 60^\circ = \frac{\sqrt{3}}{2}⟧\) | 0.5
    \(⟦180^\circ - 65^\circ = 125^\circ⟧\) | 115
    \(⟦(2 + i)(2 - i) = 3⟧\) | 5
    \(⟦\left\lfloor -2.5 \right\rfloor = -2⟧\) | -3
    \(⟦|3 - 8| = -5⟧\) | 5
    \(⟦101_2 = 6⟧\) | 5
    \(⟦\pi (3)^2 = 6\pi⟧\) | ≈ 28.27433388
    \[ x = ⟦4 \cdot 6 \] \[ = 26⟧ \] | 24
    \begin{align*} x &= ⟦4 \cdot 6 \\ &= 26⟧ \end{align*} | 24
    \[ \text{Area} = ⟦4 \cdot 6 \] \[ \text{Area} = 26⟧ \] | 24
    ⟦2^{200} = 4^{50}⟧ | ≈ 1.606938044e+60
"""


@pytest.mark.parametrize("line", [line.strip() for line in SLIPS.strip().splitlines()])
def test_the_claim_and_its_true_value_are_reported(line):
    marked, true_value = line.rsplit(" | ", 1)
    claim = marked[marked.index("⟦") + 1 : marked.index("⟧")]
    step = marked.replace("⟦", "").replace("⟧", "")
    assert check_steps(["Read the question.", step]) == [Finding(1, claim, true_value)]


def test_findings_come_in_reading_order():
    findings = check_steps(["1 + 1 = 3 and 2 + 2 = 5", "3 + 3 = 6", "4 + 4 = 9"])
    assert [(finding.step, finding.true_value) for finding in findings] == [(0, "2"), (0, "4"), (2, "8")]
