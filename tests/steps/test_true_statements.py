"""Working that only looks false. None of it may be flagged."""

import pytest

from mathmark import check_steps

TRAPS = {
    "rounding": r"""
        10/3 = 3.33
        2/3 = 0.66
        200/3 = 67
        1/3 = 0.333...
        \(1/7 = 0.\overline{142857}\)
        0.333 * 300 = 100
        3.14 x 25 = 78.54
        \(1000\pi = 3140\)
        \(\sqrt{50} \approx 7\)
        $\sqrt{2} = 1.41$
        \(\pi \approx 22/7\)
        \(49 \times 21 \approx 1000\)
        \(19 \times 21 \approx 20 \times 20\)
        48 * 52 = 2500, to the nearest hundred.
        48 * 52 = about 2500
        48 * 52 = ~2500
        50 / 12 = 5 buses
        50 / 12 = 5 (rounded up)
        17 / 5 = 3
        $19.99 * 0.0825 = $1.65
        \(2^{100} \approx 1.27 \times 10^{30}\)
        2^64 = 1.8e19
        3^{40} = 1 \times 10^{19}
        \(100/7 + 5 = 14.29 + 5 = 19.29\)
        \(5\sqrt{3} = 5 \times 1.732 = 8.66\)
        \(1000(1.05)^{10} \approx 1628.90\)
        1/3 + 1/3 = 0.33 + 0.33 = 0.67
        12.5 * 3 = 37.5 ≈ 38
        7 * 1.5 = 11 when rounded
        4.99 * 3 = 15
        So she needs 25 / 4 = 7.
        \(3\log 2 = 3(0.30102...)\)
    """,
    "units": r"""
        2 hours + 30 minutes = 2.5 hours
        2 hours + 30 minutes = 150 minutes
        1 hour - 15 minutes = 45
        4 * 15 = 1 hour
        90 + 45 = 2 hours 15 minutes
        150 / 60 = 2 hours and 30 minutes
        3 feet = 36 inches
        1 hour = 60 * 60 seconds
        2 days = 2 * 24 = 48 hours
        3 quarters + 2 dimes = 95 cents
        3 quarters + 2 dimes = $0.95
        25 * 8 = $2
        50 cents x 6 = $3
        $15/hour * 30 minutes = $7.50
        60 mph * 30 minutes = 30 miles
        1.2 kg + 300 g = 1.5 kg
        2m + 50cm = 250cm
        \(2 \text{ m} + 50 \text{ cm} = 2.5 \text{ m}\)
        \(3 \times 20 = 1\) hour
        500 * 4 = 2 km
        2 dozen + 3 = 27
        5 lb 8 oz + 8 oz = 6 lb
        3 ft * 3 ft = 1 square yard
        $1.5 million * 2 = $3,000,000
        1500 * 2000 = 3 million
        40k + 5k = 45,000
        2 cars + 3 bikes = 14 wheels
        3 boxes + 4 boxes = 84 eggs
        $100 per week * 1 year = $5200
        5 cm * 4 cm = 20 cm^2
        5 m × 4 m = 20 m²
        \(2 \text{ ft} \frac{12 \text{ in}}{1 \text{ ft}} = 24\)
        9:45 + 0:30 = 10:15
        2024-01-15 = 15 days in
        11 am + 3 hours = 2 pm
        11 + 3 = 2 o'clock
        5 ft 4 in + 10 in = 6 ft 2 in
        5'4" = 5 * 12 + 4 = 64 inches
        20 * 3 = 60 = 1 hour
        \(180^\circ / 3 = \pi/3\)
        \(350^\circ + 30^\circ = 20^\circ\)
        100°C * 9/5 + 32 = 212°F
    """,
    "percent": r"""
        20% of 50 = 10
        15 percent of 80 = 12
        \(25\% \text{ of } 80 = 20\)
        20/80 = 25%
        20/80 * 100 = 25%
        20/80 * 100% = 25
        1/3 = 33%
        1/4 = 0.25 = 25%
        80 + 25% = 100
        $80 - 25% = $60
        100 - 35% = 65%
        100% - 35% = 0.65
        30 + 20 = 50%
        Since 3/5 = 24 litres, 1/5 = 24/3.
        So 66 = 100% + 10% of the price.
        10% = 250 / 10 = 25
        So 1% = 5 and 100% = 500.
        33 1/3% of 90 = 30
        20% off 50 + 5 = 45
        10/50 = 20% of the class
    """,
    "running chains": r"""
        3 + 4 = 7 * 2 = 14 - 5 = 9
        12 / 4 = 3 + 1 = 4
        \(5 \times 6 = 30 \div 4 = 7.5\)
        1/4 + 1/4 = 1/2 * 10 = 5
        2 - 5 = -3 * 2 = -6
        $4 * 3 = $12 + $5 tip = $17
        10/3 = 3.33 * 3 = 9.99
        1 + 2 = 3^2 = 9
        \(9 + 16 = \sqrt{25} = 5\)
        2 + 3 = (5) * 2 = 10
        Costs: - 3 + 4 = 7 - 5 + 6 = 11
    """,
    "remainders": r"""
        17 ÷ 5 = 3 remainder 2
        17 / 5 = 3 R 2
        17 / 5 = 3r2
        \(17 \div 5 = 3 \text{ R } 2\)
        \(17 \div 5 = 3\) with a remainder of \(2\)
        \(17 \div 5 = 3 \cdots 2\)
        3 ÷ 5 = 0 remainder 3
        19 / 5 = 3 boxes with 4 left over
        The remainder of 17 / 5 = 2.
        17 % 5 = 2
        17 // 5 = 3
        17 = 5 * 3 + 2
        17 / 5 = 3.4 remainder 2
    """,
    "congruences": r"""
        \(38 \equiv 3 \pmod{7}\)
        \(6 \equiv -1 \pmod 7\)
        3 * 5 = 1 (mod 7)
        3 * 5 = 15 = 1 mod 7
        17 mod 5 = 2
        \(2^{10} \bmod 7 = 1024 \bmod 7 = 2\)
        \(3^{-1} \equiv 5 \pmod{7}\)
        \(3^4 \equiv 9^2 \equiv 2^2 \equiv 4 \quad (\text{mod } 7)\)
        \(3 \cdot 5 = 1\) (mod 7)
        Working modulo 7, we have 3 * 5 = 1.
        \(3 \cdot 5 \equiv 1\)
        \(3 \cdot 5 = 1 \pmod{p}\)
        (8 mod 5) + (9 mod 5) = 7
        17 mod 5 + 10 = 12
        The last digit of 7^4 = 1.
        In base 8, 7 + 5 = 14.
        In binary, 1 + 1 = 10.
        In Z_12, 7 + 8 = 3.
        \(12_3 + 2_3 = 21_3\)
    """,
    "mixed numbers": r"""
        2 1/2 + 1 1/4 = 3 3/4
        7/2 = 3 1/2
        \(2\frac{1}{3} \times 3 = 7\)
        \(5 - 1\tfrac12 = 3\tfrac12\)
        2½ * 2 = 5
        2-1/2 * 4 = 10
        2 and 1/2 + 1/2 = 3
        2 + 3/2 = 3 and a half
        3 / 1/2 = 6
        2 1/2 / 1/2 = 5
        3/4 ÷ 1/2 = 3/2
        \(4\frac{1}{2} = 2\)
    """,
    "solving": r"""
        3x + 4 = 10
        2 + 3 * x = 11
        x + 2 * 3 = 10
        x - 2 + 3 = 10
        \(2(3) + 1 = 3k\)
        3 + 4 = 2 * width
        width * 2 + 4 = 10
        2 apples + 3 = 11
        3 * 100 / total = 5
        2x(3 + 1) = 16
        \(2i + 1 = 7\)
        \((1 + i)^2 = 1.21\)
        \(e^2 = 1 - 9/25\)
        5 + ? = 12
        5 + _ + 2 = 12
        \(5 + \square + 2 = 12\)
        \(f(2) + 3 = 10\)
        \(a_1 + 2 = 9\)
        3 : 4 = 6 : 8
        6/8 = 3:4
        2 s + 4 = 10
        πr² = 25π
    """,
    "testing and refuting": r"""
        This gives 0 = 1.
        Then 2 + 2 = 5, a contradiction.
        We get \(3^2 + 1 = 12\), which is false.
        For x = 2, 2(2) + 1 = 7. This is not true.
        Check whether 3^2 + 4^2 = 6^2.
        Is 7 * 8 = 54?
        Does 2(3) + 1 = 8? No.
        If 2 * 3 = 7, the claim would follow.
        Suppose that 4 + 4 = 9.
        Then 9 + 3 = 20 would have to hold.
        9 + 3 = 20. Actually, 9 + 3 = 12.
        That would mean 5 * 2 = 11.
        We need 2 + 3 = 6, so this case is out.
        It is not true that 2^3 = 6.
        The student wrote 6 * 7 = 43.
        A common mistake is to write 1/2 + 1/3 = 2/5.
        \(2 \cdot 3 \stackrel{?}{=} 7\)
        \(2 \cdot 3 \neq 7\)
        2 * 3 != 7
        Try x = 3: 3^2 - 3 = 8 does not hold.
        x = 1: 1 + 3 = 5 ✗
        3 * 4 = 13. Wait, that should be 12.
        Substituting, 2(4) + 1 = 10, so x = 4 is not a solution.
        Check: 3(2) + 1 = 8 → 7 = 8, so we move on.
        \[ 5^2 + 6^2 = 8^2 \] \[ 25 + 36 = 64 \] \[ 61 \neq 64 \]
        \[ \sqrt{1 + 3} = 1 - 3 \] \[ 2 = -2 \]
        Testing 3: 3^2 + 1 = 12, but the left side is 10.
    """,
    "prose and notation": r"""
        Day 2 = 3 + 4 = 7
        Cost for 5 = 5 * 3 = 15
        Week 1 - 3 * 4 = 12
        - 3 + 4 = 7
        2) 3 + 4 = 7
        (2) 3 + 4 = 7
        (10) - 3 + 1 = 8
        Half of 10 + 2 = 7
        Twice 3 + 4 = 10
        3 times 4 + 2 = 14
        The square root of 9 + 16 = 5
        2 shirts at $5 + $3 = $13
        So 3 + 4 = 7!
        3 * 4 = 12 (3 for each child)
        6 + 6 = 12 (2 * 6)
        5 (apples) + 3 (pears) = 8
        3 * 4 = 2 groups of 6
        2,5 + 1,5 = 4
        1 000 + 2 000 = 3 000
        \(1,\!000 + 2{,}000 = 3000\)
        2**3 = **8**
        \(1 + 2 + \dots + 10 = 55\)
        1, 2, 3 + 4 = 7
        gcd(120,180) = 60
        Define a * b = a + 2b. Then 3 * 4 = 11.
        \(\sin 30 = 1/2\)
        \(\arctan 1 = 45^\circ\)
        \(\tan^{-1}(-1) = 3\pi/4\)
        \(\log 100 = 2\)
        \(\log 8 = 3\)
        \(\sqrt{16} = \pm 4\)
        \(\pi(10) = 4\)
        (4 + 1) choose (3 - 1) = 10
        \(10/3 < k < 20/3 \approx 3.3 < k < 6.7\)
        6 / 2 x 10^3 = 0.003
        \((1, 2) + (3, 4) = (4, 6)\)
        \(\left(\frac{2}{7}\right) = 1\), as 2 is a quadratic residue.
    """,
}


@pytest.mark.parametrize("kind", TRAPS)
def test_nothing_is_flagged(kind):
    lines = [line.strip() for line in TRAPS[kind].strip().splitlines()]
    assert [line for line in lines if check_steps([line])] == []


@pytest.mark.parametrize(
    "steps",
    [
        ["Substitute: 2(3) + 1 = 9", "This is false, so 3 is no root."],
        ["All arithmetic is modulo 11.", "Then 4 * 3 = 1."],
        ["\\begin{align*}\n2 + 3 + 4 &= 2 + 3 \\\\\n&+ 4 \\\\\n&= 9\n\\end{align*}"],
        ["\\begin{align*}\n2 + 3 + 4 &= 2 + 10 \\\\\n&\\quad - 3\n\\end{align*}"],
        ["3 + 4 = 7\n5 + 6 = 11\n- 2 + 2 = 4"],
        ["  12\n+ 30\n+ 5 = 47"],
    ],
)
def test_nothing_is_flagged_across_lines_and_steps(steps):
    assert check_steps(steps) == []
