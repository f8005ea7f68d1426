"""Each rule's fixture is: its name ¦ the verdict ¦ reference ¦ answer, and perhaps ¦ question.

A verdict is + or -, with a ? if it is unsure.
"""

import pytest

from mathmark.grading import grade
from mathmark.grading.compare.rules import RULES

FIXTURES = r"""
option ¦ + ¦ B ¦ 12 ¦ How many? (A) 10 (B) 12
yes-or-no ¦ + ¦ No ¦ \text{It is not prime} ¦ Is it prime?
status ¦ + ¦ \text{divergent} ¦ \text{It does not converge}
words ¦ + ¦ Mia ¦ \text{Mia always wins} ¦ Who wins, Mia or Tom?
operator-left ¦ - ¦ 2 ¦ \int_0^2 t\,dt ¦ Find the area.
region ¦ + ¦ x \ge 4 ¦ [4, \infty)
list ¦ + ¦ 1, 2 ¦ 2, 1
congruence ¦ - ¦ x \equiv 3 \pmod 7 ¦ x \equiv 3 \pmod 8
inequality ¦ - ¦ x + y < 3 ¦ 6 < 2x + 2y
equation ¦ + ¦ \frac{p_1}{p_2} = \frac{k}{k+1} ¦ \frac{k}{1+k} ¦ Find the ratio.
cases ¦ + ¦ \begin{cases} x & x>0 \\ 1 & x<0 \end{cases} ¦ \begin{cases} 1 & x<0 \\ x & x>0 \end{cases}
array ¦ + ¦ (1, 3) ¦ \begin{pmatrix}1\\3\end{pmatrix}
phrase ¦ + ¦ \frac12, \text{red} ¦ 0.5, \text{Red}
quantity ¦ + ¦ 5000 \text{ MeV} ¦ 5 \text{ GeV}
time ¦ + ¦ 6:45 pm ¦ 6:45
base ¦ + ¦ 1011_2 ¦ 1011
ratio ¦ + ¦ 1:2:5 ¦ 2:4:10
percent ¦ + ¦ 60\% ¦ 60
angle ¦ + ¦ 60^\circ ¦ 60
value ¦ + ¦ \sin 2x ¦ 2\sin x\cos x
tolerance ¦ + ¦ 200 ¦ 201
float-noise ¦ + ¦ 3.3000000000000003 ¦ 3.3
rounded-reference ¦ + ¦ 0.29 ¦ \frac27
rounded-answer ¦ + ¦ \frac23 ¦ 0.667
rounded-formula ¦ + ¦ 1.5e^{0.6931t} ¦ 1.5 \cdot 2^t
added-constant ¦ + ¦ xy ¦ xy + 4 ¦ Find f, up to a constant.
renamed-letter ¦ +? ¦ NcT ¦ Nc_vT ¦ Find the energy of $N$ atoms at $T$.
near-constant ¦ -? ¦ x^3 + 1 ¦ x^3 + 2 ¦ Find the antiderivative F with F(0) = 1.
near-rounding ¦ -? ¦ 71.26 ¦ 71.27
near-scale ¦ -? ¦ 0.035 ¦ 3.5
margin ¦ + ¦ (9, 11) ¦ 10 \pm 1
polar ¦ + ¦ 2e^{i\pi/3} ¦ r = 2, \theta = \pi/3 ¦ Write it in polar form.
expansion ¦ + ¦ x + x^2 + O(x^3) ¦ x + x^2 + \cdots
periodic ¦ + ¦ \pi/2 + k\pi ¦ -\pi/2 + k\pi
general-solution ¦ + ¦ y = Ce^{3x} ¦ \ln|y| = 3x + c
particular-solution ¦ + ¦ x^2 + Ae^x ¦ x^2 ¦ Find a particular solution of $y' - y = 2x - x^2$.
another-solution ¦ +? ¦ \cos 3t ¦ \sin 3t ¦ Find a nonzero solution of $y'' + 9y = 0$.
direction ¦ + ¦ 2i - j + 3k ¦ -2i + j - 3k ¦ Find a normal vector.
space ¦ + ¦ span((1, 0), (0, 1)) ¦ span((1, 1), (1, 2))
parts ¦ + ¦ Ae^x, 3 ¦ -2Be^x, 3 ¦ Find the general solution, and its order.
bound ¦ + ¦ F \ge \mu W ¦ \mu W ¦ Find the least force.
other-notation ¦ + ¦ (2, 5) ¦ A(2, 5)
letters-not-units ¦ + ¦ \sqrt{km} ¦ \sqrt{mk}
factor-not-function ¦ + ¦ g(a - b) ¦ ga - gb
factor-not-subscript ¦ + ¦ n2^{-n} ¦ n / 2^n
whole-denominator ¦ +? ¦ \frac{p^2}{2M} ¦ p²/2M
special-function ¦ + ¦ J_0(1) ¦ 0.7652
two-readings ¦ -? ¦ u(t - 2) - u(t - 5) ¦ u(t - 1) - u(t - 4) ¦ Write it with the step function u.
piece ¦ +? ¦ x^2 ¦ x^2, \text{ and this grows quickly}
near-sign ¦ +? ¦ -250 ¦ \text{a loss of } \$250
unread ¦ -? ¦ 4 ¦ \clubsuit \star 2
false-equation ¦ - ¦ 42 ¦ 41 = 42
echo ¦ - ¦ x + 1 ¦ \frac{x^2 - 1}{x - 1} ¦ Find $\frac{x^2 - 1}{x - 1}$.
form ¦ - ¦ 391 ¦ 400 - 9 ¦ What is 17 × 23?
remark ¦ +? ¦ 5 ¦ 5 \text{ (about 8)}
condition ¦ -? ¦ \frac1{s-2} \text{ for } s > 2 ¦ \frac1{s-2}, s > 3
mark ¦ +? ¦ \frac12 ¦ \frac12 g ¦ Find the acceleration.
operator ¦ +? ¦ B^{-1}A^{-1} ¦ A^{-1}B^{-1} ¦ Invert the product of the matrices.
word ¦ +? ¦ 5\% ¦ 5\% \text{ decrease}
name ¦ +? ¦ x = 5 ¦ a = 5 ¦ Find $x$.
other-kind ¦ -? ¦ x > 2 ¦ 3, 4, 5
other-letters ¦ -? ¦ p(1 - p) ¦ pq ¦ Find the variance in terms of $p$.
"""
ROWS = {row.split(" ¦ ")[0]: row.split(" ¦ ")[1:] for row in FIXTURES.strip().splitlines()}


def mark(name):
    _, reference, answer, *question = ROWS[name]
    verdict = grade(reference, rf"\boxed{{{answer}}}", *question, tolerance="1%" if name == "tolerance" else None)
    return "-+"[verdict.correct] + "?" * (not verdict.sure), verdict.rule


@pytest.mark.parametrize(
    ("table", "name"), [pytest.param(table, name, id=name) for table in RULES.values() for name in table]
)
def test_each_rule_alone_decides_its_fixture(table, name, monkeypatch):
    verdict, rule = mark(name)
    assert verdict == ROWS[name][0]
    # Of a list's rule and its parts' rules, the one that has more to say is named.
    assert rule == name or name in ("phrase", "parts")
    monkeypatch.setitem(table, name, lambda *_: None)
    assert mark(name)[0] != verdict


def test_rules_have_different_names_and_no_fixture_is_left_over():
    assert sorted(name for table in RULES.values() for name in table) == sorted(ROWS)
