"""A line that starts with ? is a question and its reference. Then + is a right answer to it, and - a wrong one."""

import pytest

from mathmark.grading import grade

CASES = r"""
? Find the general solution of $y'' + y' = 6y$. ¦ y = Ae^{2x} + Be^{-3x}, where A and B are constants
+ y = Be^{2x} + Ae^{-3x}
+ y(x) = C_1 e^{-3x} + C_2 e^{2x}, \quad C_1, C_2 \in \mathbb{R}
+ y = e^{-3x}(a + b e^{5x})
+ y = (c_1 + c_2)e^{2x} - 4c_2e^{-3x}; c_1, c_2 \text{ arbitrary constants}
+ \alpha e^{-3x} - \beta e^{2x}
- y = (A + B)(e^{2x} + e^{-3x})
- y = Ae^{2x} + Be^{3x}
- y = Ae^{2x} + e^{-3x}
- y = Ae^{2x} + Be^{-3x} + 1
- y = Ae^{2x} + Be^{-3x} + C
? Solve the differential equation $\ddot x + 9x = 18$. ¦ x = A\cos 3t + B\sin 3t + 2
+ x(t) = 2 + R\sin(3t + \varphi)
+ x = C_1e^{3it} + C_2e^{-3it} + 2
+ x = A\cos 3t + B \sin 3t + 2 - 2\cos 3t
- x = R\sin(3t + \varphi)
- x = A\cos 3t + B\sin 3t + 18
- x = R\sin(2t + \varphi) + 2
? Solve $\frac{dy}{dx} = y^2$. ¦ y = -\frac{1}{x + C}
+ y = \frac{1}{C - x}
+ -\frac{1}{y} = x + K
+ y = \frac{A}{1 - Ax}
- y = \frac{1}{x - C}
- y = -\frac{1}{x} + C
? Find the general solution of $y' = y(1-y)$. ¦ y = \frac{1}{1 + Ce^{-x}}
+ y = \frac{Ke^x}{1 + Ke^x}
+ y = \frac{e^x}{e^x - A}
+ \ln\left|\frac{y}{1-y}\right| = x + C
- y = \frac{1}{1 + Ce^{x}}
? Find the general solution of $y' = 3y$. ¦ y = Ce^{3x}
+ \ln|y| = 3x + c
+ y = e^{3x + C}
+ y = \pm e^C e^{3x}
- y = e^{3x} + C
- y = e^{3x}
? Solve the exact differential equation $2xy\,dx + (x^2 + 1)\,dy = 0$. ¦ x^2y + y = C
+ y = \frac{K}{1 + x^2}
+ 2x^2y + 2y + C = 0
- x^2y - y = C
? Solve the recurrence $a_n = a_{n-1} + 2a_{n-2}$. ¦ a_n = A \cdot 2^n + B(-1)^n
+ a_n = c_1(-1)^n + c_2 2^{n+1}
- a_n = A(-2)^n + B
? Find the general solution of $\mathbf{x}' = M\mathbf{x}$. ¦ c_1 e^{t}(1, 1) + c_2 e^{3t}(1, -1)
+ \mathbf{x}(t) = A\begin{pmatrix}-2\\2\end{pmatrix}e^{3t} + B\begin{pmatrix}1\\1\end{pmatrix}e^{t}
- A\begin{pmatrix}1\\1\end{pmatrix}e^{3t} + B\begin{pmatrix}1\\-1\end{pmatrix}e^{t}
? Expand $(a + b)x$ where $a$ and $b$ are given, and subtract $2bx$. ¦ ax - bx
- bx - ax
? Find $\int \frac{dx}{x}$. ¦ \ln|x| + C
+ \ln|Kx|
- \int \frac{1}{x}\,dx
- \int \frac{dx}{x} + C
- \ln|x|
? Solve $\sin x = \frac12$. ¦ x = \frac{\pi}{6} + 2k\pi \text{ or } x = \frac{5\pi}{6} + 2k\pi, k \in \mathbb{Z}
+ x = n\pi + (-1)^n\frac{\pi}{6}
+ x = \frac{\pi}{2} \pm \frac{\pi}{3} + 2\pi n, \ n \in \mathbb{Z}
+ x = 30^\circ + 360^\circ k, \ x = -210^\circ + 360^\circ k
+ \{\frac{13\pi}{6} + 2m\pi : m \in \mathbb{Z}\} \cup \{\frac{5\pi}{6} - 2m\pi : m \in \mathbb{Z}\}
- x = \frac{\pi}{6} + k\pi
- x = \frac{\pi}{6} + 2k\pi
- x = \pm\frac{\pi}{6} + 2k\pi
- x = \frac{\pi}{6}, \frac{5\pi}{6}
? Solve $\tan x = 1$. ¦ \frac{\pi}{4} + k\pi
+ x = -\frac{3\pi}{4} + n\pi \quad (n \in \mathbb{Z})
+ \frac{(4k+5)\pi}{4}
- -\frac{\pi}{4} + k\pi
- \frac{5\pi}{4} + k\pi, k \in \mathbb{N}
- \frac{\pi}{4} + \frac{k\pi}{2}
? What is the $n$th odd number? ¦ 2n - 1
- 2n + 1
- 2n + 1, n \in \mathbb{Z}
? Where is $\sin x$ positive? ¦ (2k\pi, 2k\pi + \pi), k \in \mathbb{Z}
+ (2k\pi - 2\pi, 2k\pi - \pi), k \in \mathbb{Z}
- (2k\pi - \pi, 2k\pi), k \in \mathbb{Z}
? Solve $5x \equiv 4 \pmod{11}$. ¦ x \equiv 3 \pmod{11}
+ x = 3 + 11k
+ x = 11t - 8, \ t \in \mathbb{Z}
+ x \equiv 3, 14 \pmod{22}
+ x \equiv -8 \ (\text{mod } 11)
+ \{3 + 11k \mid k \in \mathbb{Z}\}
- x = 3 + 22k
- x = 11 + 3k
- 5x \equiv 4 \pmod{11}
? Find all integer solutions of $2x + 3y = 1$. ¦ (x, y) = (2 + 3k, -1 - 2k)
+ (x, y) = (-1 - 3t, 1 + 2t), t \in \mathbb{Z}
- (x, y) = (2 + 6k, -1 - 4k)
? Find all fourth roots of $-4$. ¦ 1+i, -1+i, -1-i, 1-i
+ z_k = \sqrt2 e^{i(\pi/4 + k\pi/2)}, \quad k = 0, 1, 2, 3
+ \sqrt2\,\mathrm{cis}\frac{(2k+1)\pi}{4} \text{ for } k = 0, \dots, 3
+ \sqrt2 e^{i\pi(2n+1)/4}\ (n \in \{1,2,3,4\})
+ \sqrt2 e^{i\pi(2k+1)/4}, 0 \le k < 4
- \sqrt2 e^{i(\pi/4 + k\pi/2)}, \quad k = 0, 1, 2
- \sqrt2 e^{ik\pi/2}, k = 0, 1, 2, 3
? Find an eigenvector of $A$ with eigenvalue 3. ¦ (1, 2, -2)
+ \begin{pmatrix} -2 \\ -4 \\ 4 \end{pmatrix}
+ (0.333, 0.667, -0.667)
+ \operatorname{span}\{(-1, -2, 2)\}
+ s(2, 4, -4), s \neq 0
+ \text{any nonzero multiple of } (2, 4, -4)
- (0, 0, 0)
- (1, 2, 2)
- (1, 2)
? Find a unit vector normal to the plane $x + 2y - 2z = 5$. ¦ (\frac13, \frac23, -\frac23)
+ -\frac13(1, 2, -2)
+ \pm\frac13(1, 2, -2)
+ \frac{-\mathbf{i} - 2\mathbf{j} + 2\mathbf{k}}{3}
- (1, 2, -2)
? Find a normal vector to the plane through $P$, $Q$ and $R$. ¦ 2\mathbf{i} - \mathbf{j} + 3\mathbf{k}
+ \langle -4, 2, -6 \rangle
+ -2\mathbf{i} + \mathbf{j} - 3\mathbf{k}
- \langle 2, 1, 3 \rangle
? Find the unit vector in the direction of $(3, 4)$. ¦ (0.6, 0.8)
- (-0.6, -0.8)
- (3, 4)
? Find the eigenvector for 5 whose first entry is 1. ¦ (1, 2)
- (2, 4)
? Find the midpoint of $PQ$. ¦ (1, 2)
- (2, 4)
? Find the eigenvalues and eigenvectors of $A$. ¦ \lambda_1 = 2, v_1 = (1, 1), \lambda_2 = 5, v_2 = (1, -2)
+ \lambda_1 = 2, v_1 = (3, 3), \lambda_2 = 5, v_2 = (-1, 2)
+ \lambda_1 = 5, v_1 = (-1, 2), \lambda_2 = 2, v_2 = (1, 1)
+ \lambda = 5 \text{ with } v = (-1, 2); \lambda = 2 \text{ with } v = (1, 1)
- 5, (1, 1), 2, (1, -2)
- \lambda_1 = 5, v_1 = (1, 1), \lambda_2 = 2, v_2 = (1, -2)
? Find a basis for the null space of $A$. ¦ \{(1, 0, 2, 0), (0, 1, -1, 1)\}
+ (1, 1, 1, 1), (1, -1, 3, -1)
+ \mathcal{B} = \left\{ \begin{bmatrix}2\\0\\4\\0\end{bmatrix}, \begin{bmatrix}1\\1\\1\\1\end{bmatrix} \right\}
+ v_1 = (1, 1, 1, 1) \text{ and } v_2 = (0, 1, -1, 1)
- (1, 0, 2, 0), (0, 1, -1, 1), (1, 1, 1, 1)
- (1, 0, 2, 0), (2, 0, 4, 0)
- (1, 0, 2, 0), (0, 0, 0, 0), (0, 1, -1, 1)
- (1, 1, 1, 1)
? Find an orthonormal basis of the plane $z = 0$. ¦ \{(1, 0, 0), (0, 1, 0)\}
+ \{(0.6, 0.8, 0), (-0.8, 0.6, 0)\}
- \{(1, 1, 0), (1, -1, 0)\}
- \{(1, 0, 0), (0.6, 0.8, 0)\}
? Find a basis of the polynomials of degree at most 2 with $p(1) = 0$. ¦ \{x - 1, x^2 - 1\}
+ \{1 - x, x^2 - x\}
- \{x - 1, x^2\}
? Find the coordinates of $v$ with respect to the basis $B$. ¦ (1, 2)
- (2, 4)
? Find the kernel of $T$. ¦ \text{span}\{(1, -1, 0), (0, 1, -1)\}
+ \ker T = \operatorname{Span}\left((1, 0, -1), (1, -2, 1)\right)
+ \{s(1, 0, -1) + t(0, 1, -1) : s, t \in \mathbb{R}\}
+ \{(a, b, -a-b) \mid a, b \in \mathbb{R}\}
+ \text{the span of } (1, 0, -1), (0, 1, -1)
- \text{span}\{(1, -1, 0)\}
- (1, 1, 1) + s(1, 0, -1) + t(0, 1, -1)
? Find a parametric equation of the line through $P$ and $Q$. ¦ (1, 2, 3) + t(1, 0, -1)
+ \mathbf{r} = (2, 2, 2) + s(-2, 0, 2)
+ x = 3 - t, y = 2, z = 1 + t
- (1, 2, 4) + t(1, 0, -1)
? Find the Maclaurin series of $\cos x$ up to the term in $x^4$. ¦ 1 - \frac{x^2}{2} + \frac{x^4}{24} + O(x^6)
+ 1 - \frac{x^2}{2!} + \frac{x^4}{4!} - \dots
+ \cos x = 1 - \frac12x^2 + \frac1{24}x^4 + o(x^4)
+ \cos x \approx 1 - \frac12x^2 + \frac1{24}x^4
+ 1 - \frac12x^2 + \frac1{24}x^4 + O(x^5)
- 1 - \frac12x^2 + O(x^4)
- 1 - \frac12x^2 + \frac1{24}x^4 + O(x^3)
- 1 - \frac12x^2 + \frac1{12}x^4 + \cdots
- \cos x
? Expand $\ln(1+x)$ to third order. ¦ x - \frac{x^2}{2} + \frac{x^3}{3}
+ x - \frac{x^2}{2} + \frac{x^3}{3} + O(x^4)
- x - \frac{x^2}{2} + \cdots
? Find the power series of $\frac{1}{1+x}$. ¦ \sum_{n=0}^\infty (-1)^n x^n
+ 1 - x + x^2 - x^3 + \cdots
+ \sum_{k=1}^\infty (-x)^{k-1}, \quad |x| < 1
- 1 + x + x^2 + \cdots
- \sum_{n=0}^\infty x^n
- \frac{1}{x+1}
? Find the Maclaurin series of $e^x$. ¦ 1 + x + \frac{x^2}{2} + \frac{x^3}{6} + \dots
+ \sum_{n=0}^\infty \frac{x^n}{n!}
- \sum_{n=0}^\infty x^n
? Give a 95% confidence interval for the mean. ¦ (48.04, 51.96)
+ 50 \pm 1.96
+ \mu = 50 \pm 1.96 \cdot 1
+ 48.04 < \mu < 51.96
+ 48.04 \text{ to } 51.96
- 50 \pm 1.64
? Solve $x^2 - 2x - 3 < 0$. ¦ (-1, 3)
- 1 \pm 2
- x^2 - 2x - 3 < 0
? Write $1 - i$ in polar form. ¦ \sqrt2 e^{-i\pi/4}
+ \sqrt2 \angle -45^\circ
+ \sqrt{2}\,\text{cis}(315^\circ)
+ |z| = \sqrt2, \ \arg z = -\frac{\pi}{4}
+ (\sqrt2, -\frac{\pi}{4})
- -i + 1
- \sqrt2\left(\frac{1}{\sqrt2} - \frac{i}{\sqrt2}\right)
- r = \sqrt2, \theta = \frac{\pi}{4}
? Find $\lim_{x \to 0} \sin(1/x)$. ¦ \text{DNE}
+ \text{The limit doesn't exist}
+ \text{no limit}
+ \nexists
+ \text{It fails to exist because it oscillates}
- 0
- \text{exists}
- \text{0 or does not exist}
? Does the series converge absolutely, converge conditionally or diverge? ¦ \text{Conditionally convergent}
+ \text{It converges, but not absolutely}
+ \text{The series converges conditionally by the alternating series test}
- \text{converges}
- \text{absolutely convergent}
- \text{not conditionally convergent}
? Does the integral converge? ¦ divergent
+ \text{It does not converge}
+ \text{Diverges to } \infty
+ \text{No}
- \text{converges or diverges}
- \text{It does not diverge}
? Evaluate $\int_0^\infty x^{1/2}e^{-x}\,dx$. ¦ \frac{\sqrt\pi}{2}
+ \Gamma(3/2)
+ \frac12\Gamma\left(\frac12\right)
- \Gamma(1/2)
- \int_0^\infty \sqrt{t}\,e^{-t}\,dt
- 2\int_0^\infty u^2 e^{-u^2} du
? Evaluate $\int_0^1 e^{-x^2}dx$. ¦ \frac{\sqrt\pi}{2}\operatorname{erf}(1)
+ 0.7468
+ \frac{\sqrt\pi}{2}(1 - \mathrm{erfc}(1))
- \frac{\sqrt\pi}{2}\operatorname{erf}(2)
? Evaluate the integral. ¦ \pi J_0(1) + 2G
+ 4.2359
- \pi J_1(1) + 2G
? Find the constant. ¦ -\frac{\pi^2}{12}
+ \operatorname{Li}_2(-1)
+ -\zeta(2)/2
+ \sum_{n=1}^\infty \frac{(-1)^n}{n^2}
- \operatorname{Li}_3(-1)
? Set up an integral for the area between $y = x$ and $y = x^2$. ¦ \int_0^1 (x - x^2)\,dx
+ \int_0^1 (\sqrt{y} - y)\,dy
- \int_0^1 (x^2 - x)\,dx
? Compare $a$ and $b$. ¦ a < b
+ b > a
+ b - a > 0
- b < a
- a \le b
? Describe the region. ¦ x > 2
+ 2 < x
+ > 2
- y > 2
? Which holds? (A) 10 - 20 (B) 20 - 30 (C) 30 - 40 ¦ B
+ 20-30
+ 20 \text{ to } 30
- -10
- 20
? Which is drawn? (A) 5 red balls (B) 5 blue balls (C) 6 red balls ¦ B
+ 5 \text{ blue balls}
- 5 \text{ red balls}
- 5
? Which are true? (A) only statement 2 is true (B) statements 2 and 3 are true (C) neither is true ¦ A
- 2 \text{ and } 3
? Which holds? (A) f is continuous at 0 (B) f is bounded by 3 (C) neither ¦ B
- 3
? How much is there? ¦ 2 \text{ cups}
+ 1 \text{ pint}
- 2 \text{ gallons}
"""


def cases(mark):
    for line in CASES.strip().splitlines():
        if line[0] == "?":
            question, reference = line[2:].split(" ¦ ")
        elif line[0] == mark:
            yield pytest.param(question, reference, line[2:], id=f"{reference[:30]} ¦ {line[2:]}")


@pytest.mark.parametrize(("question", "reference", "answer"), list(cases("+")))
def test_another_description_of_the_object_is_right(question, reference, answer):
    verdict = grade(reference, rf"Hence \[ \boxed{{{answer}}} \]", question)
    assert verdict.correct, verdict.reason


@pytest.mark.parametrize(("question", "reference", "answer"), list(cases("-")))
def test_another_object_is_wrong(question, reference, answer):
    verdict = grade(reference, rf"Hence \[ \boxed{{{answer}}} \]", question)
    assert verdict.outcome == "wrong", verdict.reason


@pytest.mark.parametrize("question", [None, "Which curves are straight?"])
def test_letters_that_the_reference_calls_constants_may_be_renamed(question):
    reference = "y = Ax + B, where A and B are constants"
    assert grade(reference, r"\boxed{y = c_1 x + c_2}", question)
    assert not grade(reference, r"\boxed{y = c_1 x^2 + c_2}", question)
    assert not grade("y = Ax + B", r"\boxed{y = Bx + A}", question)
