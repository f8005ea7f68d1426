"""Textbook slips for every rule. Each stands beside the right line, in the same words, which must pass."""

import re

import pytest

from mathmark import check_steps
from mathmark.reasoning.steps import audit, split_steps
from mathmark.reasoning.steps.rules.ruling import KINDS

# The rule, the question, and a solution in which «wrong‖right» is the only choice.
SLIPS = r"""
next_line ¦ ¦ $3p + 6q = 12 \implies p + «3‖2»q = 4$
next_line ¦ ¦ \[ 7t + 3 = 24 \] Second, tidy it neatly by subtracting 3 from both sides: \[ 7t = «27‖21» \]
solved_value ¦ Find the vector. ¦ $4t + 9 = 21$, so $t = «4‖3»$.
arithmetic ¦ ¦ That is 4 hours * 60 minutes/hour = «250‖240» minutes.
arithmetic ¦ ¦ \[ 7 \text{ feet} \times 12 \text{ inches/foot} = «86‖84» \text{ inches} \]
arithmetic ¦ ¦ 40km + 35km = «85‖75»km
arithmetic ¦ ¦ Le prix est 6 x 40 $ = «260‖240» $. Il reste 10 $.
arithmetic ¦ ¦ She keeps $90 - $35 = $«65‖55». Therefore it is $\boxed{55}$.
arithmetic ¦ ¦ The area is 6 * 7 = \(\boxed{«48‖42»}\).
arithmetic ¦ ¦ Cost = 4 (tea) + 9 (cake). Cost = «14‖13».
arithmetic ¦ ¦ The bell rings $6 \times 7 = «44‖42»$ times.
arithmetic ¦ ¦ The number of tiles required is $6 \times 7 = «44‖42»$.
arithmetic ¦ ¦ Then $N = 5^2 + 6 = 25 + 6 = «33‖31»$. Since 40 is too large, the case is impossible.
arithmetic ¦ ¦ \[ 18 + 27 = «35‖45» \] Next we list the pairs. One of them is impossible.
arithmetic ¦ ¦ The fraction $\frac{18}{24}$ simplifies to $\frac{«2‖3»}{4}$.
rewriting ¦ ¦ Now $(t+4)^2 - 3t$ expands to $t^2 + «11‖5»t + 16$.
rewriting ¦ ¦ We get: \[ 5m + 2 - 3m + 7 \] Combine like terms: \[ «8‖2»m + 9 \]
rewriting ¦ ¦ It can be factored as $t^3 - 2t^2 - 5t + 6 = (t-1)(t«-‖+»2)(t-3)$. So $t = 1$.
solved_value ¦ ¦ We have $t^3 - 5t + 2 = 0$. By inspection, $t = «1‖2»$ is a root.
next_line ¦ ¦ We have $(t+3)^2 + 4t = 20$. Carefully expand the bracket: $t^2 + «7‖10»t + 9 = 20$.
arithmetic ¦ ¦ \[ k = \frac{720}{40} \] \[ k = «16‖18» \]
arithmetic ¦ ¦ $(2+i)^2 = «5‖3»+4i$
arithmetic ¦ ¦ \[ r = \frac{84}{12} + 3 \] \[ r = «11‖10» \]
arithmetic ¦ ¦ Total cost = 14 + 9 + 6. Total cost = «28‖29».
congruence ¦ ¦ $3^4 \equiv «2‖4» \pmod 7$
arithmetic ¦ ¦ \[ 15 (\text{blue}) + 45 (\text{green}) = «70‖60» \text{ spools} \]
arithmetic ¦ ¦ \[ S = 165 \times \frac{6}{11} \] \[ S = «9‖15» \times 6 \] \[ S = 90 \]
arithmetic ¦ ¦ $150 + 384 + 240i - 240i = 534« + 240i‖»$
number_fact ¦ ¦ The product is 99999, which is a «six‖five»-digit number.
remainder ¦ ¦ 47 ÷ 6 = 7 remainder «3‖5»
last_digits ¦ ¦ $50/1.0816 = «46.24‖46.23»$
last_digits ¦ ¦ PV = 1050 / 1.21665 = «862.76‖863.03»
rewriting ¦ Expand $(2x+5)^2$. ¦ $(2x+5)^2 = «4x^2+25‖4x^2+20x+25»$
rewriting ¦ ¦ Expanding, (x - 7)^2 = «x^2 - 7x + 49‖x^2 - 14x + 49».
rewriting ¦ ¦ $(y-4)(y+4) = «y^2+16‖y^2-16»$
rewriting ¦ Find the vertex of $y=x^2+8x+3$. ¦ Completing the square, $x^2+8x+3 = «(x+4)^2+3‖(x+4)^2-13»$.
rewriting ¦ Simplify $\frac{x^2+3x}{x}$. ¦ Cancelling, $\frac{x^2+3x}{x} = «x^2+3‖x+3»$.
rewriting ¦ Combine $\frac{1}{a}+\frac{1}{b}$. ¦ $\frac{1}{a}+\frac{1}{b} = «\frac{1}{a+b}‖\frac{a+b}{ab}»$.
rewriting ¦ Simplify $(x^3)^4$. ¦ $(x^3)^4 = «x^7‖x^{12}»$
rewriting ¦ ¦ This simplifies as $\sqrt{«x^2+9‖x^2+6x+9»} = x+3$.
rewriting ¦ ¦ Use the identity $\cos 2t = «1-2\cos^2 t‖2\cos^2 t-1»$.
rewriting ¦ ¦ In partial fractions, $\frac{5}{(x-2)(x+3)} = \frac{1}{x-2}«+‖-»\frac{1}{x+3}$.
rewriting ¦ ¦ \begin{align*} A &= 3(t+2)-2(t-5) \\ &= 3t+6-2t«-‖+»10 \end{align*}
rewriting ¦ ¦ \[ (z+2i)(z-2i) = z^2-4i^2 \] \[ = z^2«-‖+»4 \]
rewriting ¦ ¦ So $3(2k-4) = 6k-«4‖12»$.
rewriting ¦ Find the coefficient of $x$ in $(x+2)^3$. ¦ $(x+2)^3 = x^3+6x^2+«6‖12»x+8$
rewriting ¦ ¦ \[ D = (2k-1)^2-4(k+3) \] \[ D = 4k^2-«4‖8»k-11 \]
rewriting ¦ ¦ Each term in turn: \[ (t-1)(t+4)k = k(t^2+«5‖3»t-4) \]
rewriting ¦ ¦ We need the gap \[ G = (k+3)(k-1)-k^2 \] Let's simplify it: \[ = (k^2«-‖+»2k-3)-k^2 \]
next_line ¦ Solve $x^2+x-12=0$. ¦ We factor: $x^2+x-12 = «(x-4)(x+3)‖(x+4)(x-3)» = 0$.
next_line ¦ ¦ We have $4x+9=25$. Subtracting 9 from both sides gives $4x=«34‖16»$.
next_line ¦ ¦ 5(x - 2) = 3x + 8 ⏎ 5x - «2‖10» = 3x + 8
next_line ¦ ¦ $\frac{x}{3}+2=7 \implies x+«2‖6»=21$
next_line ¦ ¦ The line is $2x+3y=12$. Rearranging, $y=4«+‖-»\frac{2}{3}x$.
next_line ¦ ¦ $\sqrt{x+5}=x-1$. Squaring both sides, $x+5=x^2«‖-2x»+1$.
next_line ¦ ¦ $\log_2(x+1)=5$, so $x+1=«25‖32»$.
next_line ¦ ¦ Take $2p=q$, or $p+1=q$, or $p=q+5$. Or else $4p-6=2q$. Simplifying gives $2p=q+«6‖3»$.
two_equations ¦ ¦ $x+y=9$ and $x-y=3$. Solving this system, we get $x=6$ and $y=«4‖3»$.
two_equations ¦ ¦ $3a+2b=16$ and $a-2b=0$. Adding the equations gives $4a=«12‖16»$.
two_equations ¦ ¦ $y=5-x$ and $x^2+y=11$. Substituting, $x^2-x=«16‖6»$.
two_equations ¦ ¦ $ab^2=18$ and $a=2b$. Plugging in, we get $2b^«2‖3»=18$.
two_equations ¦ ¦ Substituting $x=4$ into $y=3x-2$ gives $y=«14‖10»$.
solved_value ¦ Solve $3x-4=11$. ¦ $3x=15$, so $x=«3‖5»$.
solved_value ¦ ¦ $(x-3)(x+8)=0$, so $x=3$ or $x=«8‖-8»$.
solved_value ¦ ¦ $t^2-4t+1=0$. By the quadratic formula, $t=2\pm\sqrt{«5‖3»}$.
inequality_direction ¦ Solve $-3x>12$. ¦ Dividing by $-3$ gives $x«>‖<»-4$.
inequality_direction ¦ ¦ \[ 5-2x \le 11 \] \[ -2x \le 6 \] \[ x «\le‖\ge» -3 \]
function_value ¦ Let $f(x)=x^2-3x$. Find $f(-2)$. ¦ $f(-2)=«-2‖10»$
function_value ¦ ¦ Let $P(n)=n^3-n$. Then $P(4)=«4^3-3‖4^3-4»$.
derivative ¦ ¦ The derivative of $x^2\sin x$ is $2x«\cos x‖\sin x+x^2\cos x»$.
derivative ¦ ¦ $\frac{d}{dx}\sin(3x) = «‖3»\cos(3x)$
derivative ¦ Differentiate $f(x)=x^2e^x$. ¦ $f'(x)=2xe^x«‖+x^2e^x»$
derivative ¦ ¦ Let $y=\ln(x^2+1)$. Then $\frac{dy}{dx}=\frac{«1‖2x»}{x^2+1}$.
derivative ¦ ¦ f(x) = x^4 - 2x, so f''(x) = «4x^2‖12x^2».
derivative ¦ ¦ d/dx (x^5) = 5x^«5‖4»
derivative ¦ ¦ $\frac{d}{dx}\left[\frac{1}{x}\right] = «‖-»\frac{1}{x^2}$
integral ¦ ¦ An antiderivative of $x^3$ is $«3x^2‖x^4/4»$.
integral ¦ ¦ $\int \cos(2x)\,dx = «‖\frac12»\sin(2x)+C$
integral ¦ ¦ $\int \frac{1}{2x+1}dx = «‖\frac{1}{2}»\ln|2x+1|+C$
integral ¦ ¦ $\int_0^{\pi}\sin x\,dx = «0‖2»$
integral ¦ ¦ $\int_1^3 2x\,dx = \left[x^2\right]_1^3 = «9‖8»$
integral ¦ ¦ $\left.\frac{t^3}{3}\right|_{0}^{3} = «3‖9»$
integral ¦ ¦ $\int_0^\infty e^{-2x}dx = «2‖\frac12»$
integral ¦ ¦ ∫ 3x^2 dx = «6x‖x^3» + C
limit ¦ ¦ $\lim_{x\to 2}\frac{x^2-4}{x-2} = «0‖4»$
limit ¦ ¦ $\lim_{n\to\infty}\left(1+\frac{2}{n}\right)^n = «e‖e^2»$
sum ¦ ¦ $\sum_{k=1}^{10}k^2 = «355‖385»$
sum ¦ ¦ $\sum_{n=1}^{\infty}\frac{1}{3^n} = «\frac32‖\frac12»$
sum ¦ ¦ $\prod_{k=2}^{5}\left(1-\frac1k\right) = \frac{1}{«4‖5»}$
matrix ¦ ¦ $\det\begin{pmatrix}2&3\\1&4\end{pmatrix} = «11‖5»$
matrix ¦ ¦ $\begin{vmatrix}1&2&0\\0&1&3\\2&0&1\end{vmatrix} = «-11‖13»$
matrix ¦ ¦ $\begin{pmatrix}1&2\\3&4\end{pmatrix}^2 = \begin{pmatrix}«1&4\\9&16‖7&10\\15&22»\end{pmatrix}$
matrix ¦ ¦ $\begin{vmatrix}2-\lambda&1\\1&2-\lambda\end{vmatrix} = \lambda^2-4\lambda+«5‖3»$
number_fact ¦ ¦ Since 91 and «35‖36» have no common factors, we are done.
number_fact ¦ ¦ Since «91‖97» is prime, we stop.
number_fact ¦ ¦ So $«234‖236»$ is divisible by $4$.
number_fact ¦ ¦ The greatest common divisor of 84 and 36 is «6‖12».
number_fact ¦ ¦ Then $n = «48‖49»$, which is a perfect square.
number_fact ¦ ¦ 15 and «21‖22» are coprime.
"""
CASES = [[part.strip() for part in line.replace("⏎", "\n").split("¦")] for line in SLIPS.strip().split("\n")]


def check(question, solution, choice):
    return check_steps(split_steps(re.sub("«(.*?)‖(.*?)»", rf"\{choice}", solution)), question or None)


@pytest.mark.parametrize(("rule", "question", "solution"), CASES, ids=[case[2][:40] for case in CASES])
def test_the_slip_is_found_and_the_right_line_passes(rule, question, solution):
    assert check(question, solution, 2) == []
    findings = check(question, solution, 1)
    assert [(finding.rule, finding.kind) for finding in findings[:1]] == [(rule, KINDS[rule])]
    assert findings[0].witness
    assert findings[0].true_value


def test_a_finding_has_a_witness_that_can_be_tried_by_hand():
    (finding,) = check_steps(["Square it.", "Expanding, $(x-3)^2 = x^2+6x+9$."])
    assert (finding.step, finding.claim, finding.true_value) == (1, "(x-3)^2 = x^2+6x+9", "x^2 - 6x + 9")
    assert finding.witness == "At x = 2 the left side is 1 and the right side is 25."


def test_every_rule_has_a_slip():
    assert {rule for rule, _, _ in CASES} == KINDS.keys()


@pytest.mark.parametrize("reply", [r"$\boxed{7}$", "x = 5", "The answer is $x = 5$."])
def test_a_bare_wrong_answer_is_not_false_working_and_is_not_checked(reply):
    result = audit([reply], "Solve $2x + 1 = 7$.")
    assert (result.findings, result.checked_claims) == ([], 0)


def test_claims_that_hold_are_counted():
    assert audit(["3 + 4 = 7, so $2x = 14$ and Ann is right.", "$(x+1)^2 = x^2+2x+1$"]).checked_claims == 2


def test_a_claim_is_reported_once_and_only_its_false_link():
    findings = check_steps(["$T = 2 + 3 + 4 = 5 + 4 = 10 = 20/2$", "Again, $5+4=10$."])
    assert [(finding.step, finding.claim) for finding in findings] == [(0, "5 + 4 = 10")]


def test_a_programming_error_in_a_rule_is_not_swallowed(monkeypatch):
    monkeypatch.setattr("mathmark.reasoning.steps.rules.arithmetic.meanings", lambda node: int("a fault"))
    with pytest.raises(ValueError, match="a fault"):
        check_steps(["2 + 2 = 5"])


def test_a_claim_that_runs_over_two_steps_is_false_in_the_second():
    (finding,) = check_steps([r"\[ y = 2(t+1)^2 \]", r"\[ = 2t^2+2t+2 \]"])
    assert finding.step == 1
    assert finding.claim.endswith("= 2t^2+2t+2")


def test_the_question_itself_is_never_accused():
    assert check_steps(["No."], "Sam says that 2 + 2 = 5 and that 91 is prime. Expanding, $(x+1)^2 = x^2+1$.") == []
