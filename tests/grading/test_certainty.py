"""Awkward university, olympiad, physics, statistics and finance answers: reference ¦ answer ¦ perhaps a question."""

import pytest

from mathmark.grading import grade

SURELY_RIGHT = r"""
2^2 \times 3 \times 7 ¦ 84 = 2 \times 2 \times 3 \times 7 ¦ Write 84 as a product of primes.
13 \cdot 17 ¦ 221 = 17 \times 13 ¦ Factor 221.
13 \cdot 17 ¦ 17 \times 13 = 221 ¦ Factor 221.
B ¦ ABA = B ¦ Simplify $ABA$.
\mathbb{Z} ¦ \pi_2(S^2) \cong \mathbb{Z} ¦ Compute $\pi_2(S^2)$.
12°07'45" ¦ 12^\circ\,7'\,45''
540°00'00" ¦ 3 \times 180° = 540°
07:15 ¦ 7:15 \text{ am}
12:15 ¦ 12:15 \text{ pm} ¦ What time is it two hours before 14:15?
\frac{1}{250} ¦ 1 \text{ in } 250
1.41 < x < 3.14 ¦ \sqrt2 < x < \pi
5 ¦ \$5M ¦ What is the cost, in millions?
\mathbb{Z}_3 \times \mathbb{Z}_5 ¦ \mathbb{Z}/3\mathbb{Z} \times \mathbb{Z}/5
\{2, 7\} ¦ A \cap B = \{7, 2\}
5/9, .5555, .5556 ¦ \frac59
1.36 \text{ m} (3 s.f.) ¦ 1.36
\aleph_0 ¦ |S| = \aleph_0
2.5 \text{ eV} ¦ 4.0\times10^{-19}\,\text{J} \text{ or } 2.5\,\text{eV}
0.35\% ¦ 35 \text{ basis points}
2b ¦ f(k) \to 2b
(2, 2, 5) and permutations ¦ (2, 2, 5), (2, 5, 2), (5, 2, 2)
656 \text{ nm} ¦ 6560\,\text{Å}
\chi^2_{n-1} ¦ \chi_{n-1}^2
1250000 ¦ \$1.25M
2.5 ¦ 2.5x ¦ What is the P/E multiple?
2.5 ¦ 2.5\times ¦ What is the leverage?
\frac{1}{2} ¦ \frac{1}{2} \text{ (i.e. } 50\%\text{)}
\infty ¦ INF
1011_2 ¦ (1011)_2
2:3 ¦ 2 to 3
3-4i ¦ 3-4j
10 ¦ {}^5C_2
10 ¦ {}_5C_2
(1, 3) ¦ ]1, 3[
(2, 5) ¦ <2, 5>
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ [1 2; 3 4]
\exists x \in R, x^2 + 1 \leq 0 ¦ \exists x \in \mathbb{R}, x^2+1 \le 0
np.arctan(2/7) ¦ \arctan\frac{2}{7}
9.6 ¦ 9.6 \, M_{\odot}
10.4 ¦ 10.4 \AA
43.5 ¦ 43.5^{\prime\prime}
12 ¦ 12\ \mathrm{\frac{m}{s^2}}
7 \text{ R } 2 ¦ 7 \text{ remainder } 2
x \equiv 3 \pmod{11} ¦ 3 + 11\mathbb{Z} ¦ Solve $5x \equiv 4 \pmod{11}$.
\text{span}\{(1, -1, 0), (0, 1, -1)\} ¦ \langle (1, 0, -1), (0, 1, -1) \rangle ¦ Find the kernel of $T$.
x - \frac{x^2}{2} ¦ x - \frac{x^2}{2} + \text{higher order terms} ¦ Expand $\ln(1+x)$ to second order.
5 ($) ¦ **5** dollars
T^2 \propto a^3 ¦ a^3 ∝ T^2
\frac{h}{4\pi} ¦ \hbar/2
(-\infty, 1) \cup [2, 5) ¦ S = \left]-\infty ; 1\right[ \cup [2 ; 5[
P(1|4) ¦ (1, 4)
1-4-2-5 ¦ 1 \to 4 \to 2 \to 5 ¦ Find the cheapest route.
f(t) = ct^2 ¦ f(t) = at^2, a \in \mathbb{R} ¦ Find all even $f: R \to R$ that fit.
N(5, 2) ¦ U + V \sim N(5, 2) ¦ Find the law of $U + V$.
\text{second player} ¦ \text{Player 2}
\text{No} ¦ \text{impossible} ¦ Can it be done?
1200 \text{ MeV} ¦ E_{\rm th} \simeq 1.2\,{\rm GeV}
x ≠ 1 ¦ ℝ \ {1}
x ≠ 1 ¦ R - {1}
90 ¦ 1 hour and 30 minutes ¦ How many minutes does it take?
12 ¦ 12 \frac{\text{m}}{\text{s}}
0 ¦ \text{none} ¦ How many roots?
\ln|x| + C ¦ \ln|x| + \text{constant} ¦ Find $\int \frac{dx}{x}$.
(1, 2, -2) ¦ v = \frac13 [1, 2, -2]^\top ¦ Find an eigenvector of $A$ with eigenvalue 3.
5\% ¦ 5\% \text{ decrease} ¦ By what percent did the price decrease?
f(x) = cx ¦ f(x) = cx, c > 0 ¦ Given $c > 0$, find $f$.
v = \sqrt{2R} ¦ v_{\text{esc}} = \sqrt{2R}
\lambda_n = n^2, n = 1, 2, \ldots ¦ \lambda_n = n \cdot n, \quad n = 1, 2, 3, \dots
9.8 \text{ m/s}^2 ¦ 9.8 \text{ metres per second squared}
\Delta U = \frac{3}{2}nR ¦ 1.5Rn
\frac32 kT ¦ \tfrac32 k_B T ¦ A gas is at temperature $T$.
\text{Do not reject } H_0 ¦ \text{Fail to reject the null hypothesis}
0.45 \text{ GeV}/c ¦ p = 450 \, \text{MeV}/c
(x - b)(x - a)^2/(x - a) ¦ \frac{(x - a) (x - b) x}{x}
T, F, 3 ¦ \text{True}, \text{False}, 3
DNE, 3 ¦ \text{No solution}, 3
H(9 - t) - H(2 - t) ¦ H(t - 2) - H(t - 9) ¦ Use the Heaviside function $H(t)$.
17\\⏎\noindent ¦ 17
4 \text{ W/m} \cdot ^\circ \text{C} ¦ 4 \, \text{W/(m·°C)}
5000 \text{ MeV} ¦ 5\,\mathrm{GeV}
4.7 \times 10^{-6} \text{ F} ¦ 4.7\,\mu\text{F}
4.7 \times 10^{-6} \text{ F} ¦ 4.7 μF
4700\,\Omega ¦ 4.7\,\text{k}\Omega
4700\,\Omega ¦ 4.7 kΩ
12 \text{ J} ¦ 12\ \mathrm{N\cdot m}
0.5 \text{ T} ¦ 500 mT
300 \text{ K} ¦ 26.85^\circ\text{C}
3.0 \times 10^8 \text{ m/s} ¦ 3.0 × 10⁸ m s⁻¹
9.8 \text{ m/s}^2 ¦ a ≈ 9.8 m/s²
656 \text{ nm} ¦ \lambda = 6.56\times10^{-7}\,\mathrm{m}
mg(h_1-h_2) ¦ mgh_1 - mgh_2 ¦ A mass m falls from h_1 to h_2.
\sqrt{\frac{k}{m}} ¦ \omega = \sqrt{k/m}
\sqrt{km} ¦ \sqrt{mk}
\frac{q}{4\pi\epsilon_0 r^2} ¦ E = \frac{1}{4πε₀}\frac{q}{r²}
\hat\theta = \bar X ¦ \hat{\theta}_{\text{MLE}} = \overline{X}
m\ddot x + kx = 0 ¦ \ddot{x} = -\frac{k}{m}x
4.4 ¦ v = \sqrt{2gh} \approx 4.4\ \text{m/s}
\frac{1}{s-2} \text{ for } s > 2 ¦ \frac{1}{s-2}, \quad s > 2
2e^{-2x} ¦ f(x) = 2e^{-2x}, \quad x \ge 0
N(0, 1) ¦ Z \sim \mathcal{N}(0,1)
\frac{\sigma^2}{n} ¦ \operatorname{Var}(\bar X) = \sigma^2/n
\frac{1}{\lambda} ¦ \mathbb{E}[X] = \frac1\lambda
0.0228 ¦ P(Z > 2) ≈ 0.0228
0.0228 ¦ p\text{-value} = 0.0228
0.0228 ¦ 0.0228 \ (2.28\%)
0.0228 ¦ 0.0228 \text{ or } 2.28\%
0.0228 ¦ 0.0228 = 2.28\%
\text{reject } H_0 ¦ \text{Reject } H_0
(4.12, 5.88) ¦ [4.12,\ 5.88] ¦ Find a 95% confidence interval.
(4.12, 5.88) ¦ \text{95\% CI: } (4.12, 5.88) ¦ Find a 95% confidence interval.
y = 1.2 + 0.85x ¦ \hat{y} = 0.85x + 1.2
1250000 ¦ \$1.25\text{ million}
1250.5 ¦ \text{NPV} \approx \$1{,}250.50
-1250.5 ¦ \text{NPV} = -\$1,250.50
-1250.5 ¦ \$-1,250.50
8.25 ¦ 8.25\% \text{ per year} ¦ What is the yield?
0.0825 ¦ 8.25\%
4.2 ¦ 4.2 \text{ years}
42.5 ¦ \$42.50 \text{ per share}
42.5 ¦ \text{US}\$42.50
1572 ¦ 1572.3 ¦ Round to the nearest integer.
c_1 e^{2t} + c_2 e^{-t} ¦ y = C1*exp(-t) + C2*exp(2*t) ¦ Find the general solution.
c1*e^(2*t)+c2*t*e^(2*t) ¦ y(t) = (A + Bt)e^{2t} ¦ Find the general solution.
e^{-t}u(t-2) ¦ u(t-2)\,e^{-t}
k(2x+2) ¦ 2k(x+1) ¦ For a constant k, differentiate.
1.5e^{0.6931t} ¦ 1.5\cdot 2^t
0.333333*sin(3*t)+1.41421*cos(3*t) ¦ \frac13\sin 3t + \sqrt2\cos 3t
\ln|x| + C ¦ \ln\lvert x\rvert + C
x = 1, y = 2 ¦ x = 1 \quad y = 2
x = 1, y = 2 ¦ \begin{aligned} x &= 1 \\ y &= 2 \end{aligned}
6 ¦ \begin{aligned} x &= 2 \cdot 3 \\ &= 6 \end{aligned}
3, 4 ¦ \begin{array}{l} \text{(a) } 3\ \text{m} \\ \text{(b) } 4\ \text{s} \end{array}
3, 4 ¦ (1) 3; (2) 4
\lambda_1 = 3, \lambda_2 = 4 ¦ \lambda_1 = 4, \lambda_2 = 3 ¦ Find the eigenvalues.
12 ¦ \text{The minimum value is } 12
\text{Alice} ¦ \text{Alice always wins} ¦ Alice and Bob play. Who wins?
n \ge 3 ¦ \text{all integers } n \ge 3
f(x) = x + c ¦ f(x) = x + a \text{ for some constant } a \in \mathbb{R} ¦ Find all functions f.
\lfloor n^2/4 \rfloor ¦ ⌊n²/4⌋
\binom{2n}{n} ¦ C(2n, n)
2^{n-1} ¦ 2ⁿ⁻¹
\frac{n(n+1)}{2} ¦ n(n + 1)⁄2
\frac{\sqrt{3}}{2} ¦ (√3)/2
\sqrt{x+1} ¦ √(x + 1)
O(n \log n) ¦ \mathcal{O}(n\log n)
None ¦ \text{Cannot be determined}
3x^2 ¦ %⏎3x^2%⏎
5\% ¦ 5%
\frac{\pi}{4} ¦ \displaystyle \frac{\pi}{4}\;\approx\;0.7854
x^2 ¦ \;\displaystyle y(x)\;=\;x^{2}\,.\;
\frac{3}{2}k_BT ¦ \langle E \rangle = \tfrac32 k_{\rm B} T
\frac{3}{2}k_BT ¦ \tfrac32 k_{\mathrm{B}} T
v_{max} ¦ v_{\text{max}}
\frac{GM}{r_{min}} ¦ \frac{GM}{r_{\min}}
0.6c ¦ v = \frac35 c
0.5236 ¦ 30^\circ
5 \text{ ms} ¦ 0.005 s
1.5 ¦ \text{mean} = 1.5 \text{ (to 1 d.p.)}
0.05 ¦ \alpha = .05
2.5 ¦ \bar{x} = 2.5
2.5 ¦ x̄ = 2.5
2.5 ¦ s^2 = 2.5
2.5 ¦ \chi^2 ≈ 2.5
2.5 ¦ F_{2,12} = 2.5
2.5 ¦ \text{SE}(\hat\beta_1) = 2.5
2.5 ¦ \mathrm{Cov}(X,Y) = 2.5
2.5 ¦ E[X \mid Y = 1] = 2.5
2.5 ¦ \Delta S_{\text{total}} = +2.5\ \text{J/K}
2.5 ¦ \left|\vec F\right| \approx 2.5\,\text{N}
2.5 ¦ \%\Delta P = 2.5
2.5 ¦ \textbf{Price} = \mathbf{\$2.50}
2.5 ¦ P_0 = 2.50\ \text{dollars}
1.2e-3 ¦ 1.2 \cdot 10^{−3}
1.2e-3 ¦ 1.2 x 10^-3
1.2e-3 ¦ 1.2E-03
1.2e-3 ¦ 1.2×10⁻³ mol/L
1200 ¦ 1\,200\ \text{kg·m}^2\text{/s}
1200 ¦ 1 200 €
e^{-x^2/2} ¦ \exp\left\{-\frac{x^2}{2}\right\}
e^{-x^2/2} ¦ \mathrm{e}^{-x^{2}/2}
e^{-x^2/2} ¦ \exp\!\bigl[-x^2/2\bigr]
\sin(x)\cos(y) ¦ \sin x\,\cos y
e^{t}\cos(2t) ¦ \cos(2t)\, e^{t}
\arctan x ¦ \tan^{-1} x
\sqrt[3]{x} ¦ x^{1/3}
\ln(x)^2 ¦ \ln^2 x
x^2 e^{-x} ¦ x²e⁻ˣ
e^{-2t} ¦ e^(−2t)
\frac{1}{s^2+1} ¦ Y(s) = \mathcal{L}\{y\} = \frac{1}{s^2+1}
x^2 + y^2 = C ¦ \frac{x^2}{2} + \frac{y^2}{2} = K ¦ Solve the differential equation.
(1, 2), (3, 4) ¦ (1,2)\ \text{and}\ (3,4)
2, 3 ¦ \boxed{2},\ \boxed{3}
\text{stable} ¦ \text{Stable}
(-\infty, \infty) ¦ (-infinity, infinity)
\frac{n+1}{2} ¦ (n+1)/2.
2n - 2 ¦ 2(n-1) \text{ moves}
n^2 ¦ k = n^2 \text{ for all } n \ge 1
\sqrt2 ¦ C_{\min} = \sqrt2
\lceil \log_2 n \rceil ¦ ⌈log₂ n⌉
P(x) = x^2 ¦ P(x) \equiv x^2
2 ¦ n = 2 \text{ only}
2 ¦ \text{only } n = 2
2, 3 ¦ p \in \{2, 3\}
\emptyset ¦ \text{There are no solutions}
"""

SURELY_WRONG = r"""
2^2 \times 3 \times 7 ¦ 84 = 4 \times 21 ¦ Write 84 as a product of primes.
13 \cdot 17 ¦ 221 = 221 \times 1 ¦ Factor 221.
13 \cdot 17 ¦ 2 \times 3 = 221 ¦ Factor 221.
12°07'45" ¦ 12^\circ\,7'\,15''
f(x) = x, f(x) = 0 ¦ f(x) = x ¦ Find all functions $f$.
P, R, Q ¦ P, Q, R ¦ In which order do they finish?
\text{Alice} ¦ \text{Bob wins with best play} ¦ Alice and Bob play. Who wins?
\text{first player} ¦ \text{second player}
600 K ¦ 54 °C
k = \pm 4 ¦ k = 4
\text{valid} ¦ \text{The argument is invalid}
5 \text{ cm}^2 ¦ 5 \text{ cm}
2x - y + 7 = 0 ¦ 2x + y - 7 = 0
5 \text{ MeV} ¦ 5\text{ GeV}
1.5e^{0.6931t} ¦ 1.5\cdot 3^t
t^3 + C ¦ 10^{12} + C ¦ Find $\int 3t^2 dt$.
\text{Yes, No} ¦ \text{Yes, Yes}
"""

RIGHT = r"""
all odd n ¦ n \text{ is odd}
3 Heaviside(t - 2) ¦ 3u_2(t)
\text{all multiples of } 7 ¦ 7 \mid n
n \equiv 1 \pmod 2 ¦ n \text{ is odd}
1, 2, 3 ¦ n < 4 ¦ Find all positive integers $n$.
n \ge 2 ¦ n \ne 1 ¦ Find all positive integers $n$.
\begin{pmatrix}1&0\\0&1\end{pmatrix} ¦ I_2
(0, 0, 0) ¦ \mathbf{0}
2 ¦ \log 100
-250 ¦ (250)
2.31 ¦ t = 2.31, \ p = 0.03 ¦ Find the test statistic.
2.5 \text{ eV} ¦ E = 2.5\,\text{eV} \approx 4.0\times10^{-19}\,\text{J}
2.5 \text{ eV} ¦ E \approx 4.0\times10^{-19}\,\text{J} \approx 2.5\,\text{eV}
2.5 \text{ eV} ¦ 2.5\,\text{eV}\ (4.0\times10^{-19}\,\text{J})
B ¦ \color{blue}{B} ¦ How many? (A) 10 (B) 12
B ¦ \text{Answer} = B ¦ How many? (A) 10 (B) 12
73105 ¦ 73104.8 ¦ What is it worth after ten years?
x, \text{no}, \text{DNE} ¦ x, \text{False}, \text{no solution}
-3N ¦ -3N(t) ¦ How fast does $N(t)$ change?
x + c e^{2x} ¦ x ¦ Find one solution of $y^{\prime} - 2y = 1 - 2x$.
\frac{a}{3} ¦ \frac{a}{3}, \text{ so that the rod tips once } x \text{ passes } 2a
Lena ¦ \text{Lena saves the most, about 40 a week} ¦ Do Lena and Omar save alike? Who saves the most?
9.8 \text{ m/s}^2 ¦ 9.8\ \text{m/s}^2\ \text{downward}
2 \text{ rad/s} ¦ \omega = 2\ \text{s}^{-1}
\frac{mg}{2} ¦ \frac12 mg
\frac{mg}{2} ¦ \frac12 m g
\frac{\hbar^2 k^2}{2m} ¦ ℏ²k²/2m
\frac{\hbar^2 k^2}{2m} ¦ ħ²k²/(2m)
\sqrt{2gh} ¦ v = \sqrt{2gh} \approx 4.4\ \text{m/s}
v = \sqrt{2gh} = 4.4 \text{ m/s} ¦ \sqrt{2gh}
0.0228 ¦ 1 - \Phi(2) \approx 0.0228
0.0228 ¦ 1 - \Phi(2)
e^{-t}u(t-2) ¦ H(t-2)\,e^{-t} ¦ Find the inverse Laplace transform.
12 ¦ 12 \text{ when } x = 3 ¦ Find the minimum.
12 ¦ \text{The maximum is } 12, \text{ and it is attained.}
\text{Alice} ¦ \text{Alice has a winning strategy} ¦ Alice and Bob play. Who has a winning strategy?
\text{No} ¦ \text{No such } n \text{ exists} ¦ Does there exist an n with this property?
n \ge 3 ¦ \text{all } n \geq 3
(1,1),(2,3) ¦ (a,b) \in \{(1,1),(2,3)\}
9.81 ¦ 9.81 \pm 0.02 \text{ m/s}^2 ¦ Measure g.
1, \text{stable} ¦ y = 1 \text{ (stable)}
"""

WRONG = r"""
B ¦ ABA = ABA ¦ Simplify $ABA$.
3.2 \le w < 3.3 ¦ 3.15 \le w < 3.25 ¦ A width is cut to 1 decimal place, giving 3.2. What can it be?
6.35 \le w < 6.45 ¦ 6.35 \le w < 6.449 ¦ Give the error interval of a width of 6.4.
07:15 ¦ 7:15 \text{ pm}
10:15 ¦ 10:15 \text{ pm} ¦ What time is it four hours before 14:15?
\mathbb{Z} \oplus \mathbb{Z}/3 ¦ \mathbb Z \oplus \mathbb Z ¦ Find the homology group.
\mathbb{Z} \oplus \mathbb{Z} ¦ \mathbb Z \oplus \mathbb Z \oplus \mathbb Z ¦ Find the homology group.
\{PQ, QR, RS\} ¦ \{PQ, QR, PR\} ¦ List the edges.
n \ge 2 ¦ n \ne 5000 ¦ Find all positive integers $n$.
P-Q-R-S ¦ P-R-Q-S ¦ Find the shortest path.
3 + 4\hat{i} ¦ 3 + 4\hat{j}
\text{all multiples of } 7 ¦ 7 \nmid n
\text{all multiples of } 7 ¦ 0
T \propto a^3 ¦ T = a^3
n \ge 2 ¦ n \ne 1 ¦ Find all integers $n$.
1, 2, 3 ¦ n \le 4 ¦ Find all positive integers $n$.
\begin{pmatrix}1&0\\0&1\end{pmatrix} ¦ I_3
3, -2, \text{saddle} ¦ 3, -2, \text{node}
2.31, 0.03, \text{reject} ¦ 2.31, 0.03, \text{fail to reject}
2.31, 0.03, \text{Yes} ¦ 2.31, 0.03, \text{No}
2 ¦ x = 3, y = 2 ¦ Find x.
12 ¦ x = 12, x = 13 ¦ Find x.
12 ¦ 12 \text{ but it could be } 13
9.8 \text{ m/s}^2 \text{ upward} ¦ 9.8\ \text{m/s}^2\ \text{downward}
A\cos\omega t \text{ where } \omega = \sqrt{k/m} ¦ A\cos(\omega t), \text{ where } \omega = \sqrt{m/k}
x^2, x > 0 ¦ x^2, x < 0
\frac{1}{s-2} \text{ for } s > 2 ¦ \frac{1}{s-2} \text{ for } s > 3
\text{reject } H_0 ¦ \text{Fail to reject } H_0
\text{reject } H_0 ¦ \text{Do not reject } H_0
\text{Alice} ¦ \text{Alice loses} ¦ Alice and Bob play. Who wins?
\text{Alice} ¦ \text{Bob wins against Alice} ¦ Alice and Bob play. Who wins?
(1, 2) ¦ \text{yes}
60 \text{ miles per hour} ¦ \text{yes} ¦ How fast is the car, in miles per hour?
\begin{pmatrix} 1 \\ 2 \end{pmatrix} ¦ yes ¦ Find the vector $\begin{pmatrix} x \\ y \end{pmatrix}$.
\text{no solution} ¦ \text{Cannot be determined}
5 ¦ 7 + C ¦ Evaluate $\int_0^1 f(x) dx$.
5 \text{ m} ¦ 5 ms
\text{stable} ¦ \text{unstable}
1, \text{stable} ¦ y = 1 \text{ (unstable)}
"""

NOT_SURELY_RIGHT = r"""
a \star b ¦ b \star a
n + i ¦ n + j
2^i - 1 ¦ 2^j - 1
n \text{ odd} ¦ m \text{ odd}
1, 2 ¦ 2x = \{1, 2\}
4 ¦ \sigma^2 = 4 ¦ Find $\sigma$.
n^2, n = 1, 2, \ldots ¦ n^2, n = 1, 3, \ldots
σ = 4 ¦ σ² = 4
250 ¦ (250)
5\% ¦ 5\% \text{ decrease} ¦ By what percent did it change?
5\% ¦ 5\% \text{ increase} ¦ By what percent did it decrease?
f(x) = cx ¦ f(x) = cx, c > 0 ¦ Find all functions $f$.
f(x) = cx ¦ f(x) = cx \text{ where } c \text{ is positive} ¦ Find all functions $f$.
f(x) = cx ¦ f(x) = cx, c \in \mathbb{Z} ¦ Find all functions $f$.
0:42 ¦ 0:72
1:15 ¦ 2:30
920 ¦ (920) m ¦ A road is 2 km long. Find the cost.
x_1 = -2, x_2 = 3 ¦ a_1 = -2, x_2 = 3 ¦ Solve for $x$.
x \in [-2, 7] ¦ a \in [-2, 7] ¦ Solve for $x$.
\{x | x < 2\} ¦ \{a | x < 2\}
\text{mean} = 4 ¦ \text{median} = 4
\text{Yes} ¦ \text{Yes, unless it rains}
\text{Yes} ¦ (Yes) 2
12 ¦ 12 \text{ squiggle}
2\pi r ¦ 2\pi(r + 1)
\pi r_0^2 ¦ \pi r_1^2
\frac{\pi}{2n} ¦ \frac{\pi}{2n + 2}
x^2/4 - y^2/9 = 1 ¦ 1 ¦ Find the hyperbola.
2.5 \text{ eV} ¦ E = 4.5\,\text{eV} = 4.005\times10^{-19}\,\text{J}
3 \text{ km} ¦ 1.5 \text{ km} = 1500 \text{ m}
5.2 \text{ m} ¦ 5.0 \text{ m or } 520 \text{ cm}
\vec r/r^3 ¦ 1/r^2
\langle x^2\rangle ¦ \langle x\rangle^2
v_1 = 3, v_2 = 5 ¦ v_1 = 5, v_2 = 3 ¦ Find the two speeds.
u(t - 4) ¦ u(t - 5) ¦ Use the step function.
\text{reject } H_0 ¦ \text{There is not enough evidence to reject } H_0
n is odd ¦ n \text{ is not odd}
(1, 2, 3) and permutations ¦ (1, 2, 3)
\frac{dy}{dt} = 3y ¦ \frac{dy}{dx} = 3y
\frac{∂u}{∂t} = 2\frac{∂u}{∂x} ¦ \frac{∂u}{∂x} = 2\frac{∂u}{∂t}
\text{Yes}, 2.31, 0.03 ¦ \text{Yes}, 2.31, 0.05
\text{Yes}, x^2 ¦ \text{Yes}, y^2
\text{Yes}, 3 ¦ \text{Yes}, -3
\text{converges}, 2 ¦ \text{converges}, 3
\text{converges to } \pi ¦ \text{converges to } e
\text{diverges to } \infty ¦ \text{diverges to } -\infty
A, 3 ¦ A, 4 ¦ Which? A. up B. down. Then give k.
B, A ¦ A, B ¦ Part 1: [ANS] A. up B. down Part 2: [ANS] A. up B. down
B, B, A ¦ B, A, A ¦ Match each. A. up B. down
T, F, T ¦ T, T, F
\text{True}, \text{False} ¦ \text{False}, \text{True}
0.5, 0.5 ¦ \frac12 ¦ Find P(A) and P(B).
2, 2, 3 ¦ 2, 3, 3
10 \text{ m/s at } 30^\circ ¦ 10\ \mathrm{m/s} \text{ at } 60°
3\hat{i} + 4\hat{j} ¦ 4\hat{i} + 3\hat{j}
|0\rangle + |1\rangle ¦ |0\rangle - |1\rangle
T \propto L^{1/2} ¦ T \propto L^{1/3}
5 \text{ cm}^2 ¦ 5 \text{ cm}^3
5 \text{ m s}^{-1} ¦ 5 \text{ m s}^{-2}
5 \text{ foo}^{-1} ¦ 5 \text{ foo}^{-2}
5 \text{ per month} ¦ 5 \text{ per year}
\$5 \text{ per month} ¦ \$5 \text{ per year}
5\% \text{ per month} ¦ 5\% \text{ per year}
5 \text{ million} ¦ 5 \text{ billion}
5 ¦ 5 \text{ millions}
5 ¦ 5\text{k}
5 ¦ 5 \text{ M}
5 ¦ 5‰
5 \text{ ppm} ¦ 5 \%
0 < x < 1, y > 2 ¦ 0 < x < 1, y > 3
x \equiv 1 \pmod 4 ¦ x \equiv 1 \pmod 4, x > 9
2^k ¦ 2^k \text{ for odd } k
n \text{ even} ¦ n \text{ odd}
n^2 \text{ for even } n ¦ n^2 \text{ for odd } n
3 \text{ if } p = 2 ¦ 3 \text{ if } p = 5
3 \mid n ¦ 3 \nmid n
\text{Beta}(2, 3) ¦ \text{Beta}(3, 2)
\text{Bin}(10, 0.5) ¦ \text{Bin}(10, 0.4)
H_a: \mu > 5 ¦ H_a: \mu < 5
H_0: \mu = 5 ¦ H_0: \sigma = 5
2 ¦ 2mg ¦ Find the tension.
\frac12 ¦ \frac12 g ¦ Find the acceleration of the block.
\frac{\hbar^2 k^2}{2m} ¦ \frac{h^2 k^2}{2m} ¦ Find the energy of a particle of mass m and wave number k.
\frac{\mu_0 I}{2\pi r} ¦ \frac{\epsilon_0 I}{2\pi r} ¦ Find the field at r from current I.
B_0\hat{x} ¦ B_0\hat{y}
\bar{x} ¦ x
\hat\theta + 1 ¦ \theta + 1
\vec a\times\vec b ¦ \vec b\times\vec a
\vec a\times\vec b ¦ \vec a\cdot\vec b
\nabla\times E = 0 ¦ \nabla\cdot E = 0
∇²φ+K²φ=0 ¦ ∇²φ−K²φ=0
AB ¦ BA ¦ Simplify the product of the matrices A and B.
B^{-1}A^{-1} ¦ A^{-1}B^{-1} ¦ Find the inverse of AB for invertible matrices.
\frac{dy}{dx} ¦ \frac{y}{x}
m\ddot x + kx = 0 ¦ m\dot{x} + kx = 0
N(0, 1) ¦ Z \sim \mathcal{N}(0,2)
2\delta(t-1) ¦ \delta(2t-2)
(t-1)u(t-2) ¦ (t-2)u(t-1)
0.333333*sin(3*t)+1.41421*cos(3*t) ¦ 0.333334\sin 3t + 1.41431\cos 3t
2 ¦ x = 1 \quad y = 2
3, 4 ¦ \text{(a) } 4, \text{(b) } 3 ¦ Find the mass and the speed.
v_1 = 3, v_2 = 4 ¦ v_1 = 4, v_2 = 3 ¦ Find the speeds $v_1$ and $v_2$.
f(2) = 3 ¦ f(3) = 3
y' = 2x ¦ y = 2x
y'' = 2x ¦ y' = 2x
v^2 = 2gh ¦ v = 2gh
\sin\theta = \frac12 ¦ \cos\theta = \frac12
\sin\theta = \frac12 ¦ \theta = \frac12
5 ¦ 2 + 2 = 5
5 ¦ 5 \text{ cm} + x
5 ¦ 5\operatorname{sgn}(x)
5 ¦ 5\operatorname{rect}(x)
5 ¦ 5 \text{ times the mass}
5 ¦ 5 \text{ (but really 6)}
5 ¦ 5 \text{ thousandths of it}
5 ¦ \text{negative of } 5
5 ¦ \text{log of } 5
5 ¦ \text{the cube of } 5
5 ¦ \text{cosine } 5
5 ¦ \text{Catalan } 5
n ¦ \text{Fibonacci}(n)
5 \text{ apples} ¦ 5 \text{ oranges}
(1,2,3) \text{ and its permutations} ¦ (1,2,3)
\mathbb{Z}_2 \times \mathbb{Z}_2 ¦ \mathbb{Z}_4
\|x\| ¦ x
z^* ¦ z
A^T ¦ A
0, DNE ¦ 1, DNE
\text{Yes, } 5 ¦ \text{Yes, } 7
y = Ce^{x} ¦ x = Ce^{x}
f(x) = 2x ¦ f(a) = 2x
T_2 = 5 ¦ T_3 = 5
N(0, 1) ¦ U(0, 1)
5 \text{ J/(mol K)} ¦ 5 \text{ J/(kg K)}
1 \text{ (stable)} ¦ 1 \text{ (unstable)}
5 \text{ (max)} ¦ 5 \text{ (min)}
5 \text{ N to the left} ¦ 5 \text{ N to the right}
mc^2 ¦ mc
\frac{kq}{r} ¦ \frac{2kq}{r} ¦ Find the potential of a charge q at distance r, by integrating.
"""

NOT_SURELY_WRONG = r"""
-286 \text{ kJ} ¦ -286 \text{ kJ/mol}
(k, k) ¦ a = b ¦ Find all pairs $(a, b)$.
50 \text{ Hz} ¦ 3000 \text{ rpm}
p(1 - p) ¦ pq ¦ It succeeds with probability $p$ and fails with probability $q$. Find the variance.
500 \text{ nm} ¦ 2.48 \text{ eV}
5000 ¦ 5 \text{ grand}
\bar X ¦ \bar x ¦ Find the estimator from $X_1, \dots, X_n$.
\frac{q}{r^2} ¦ \frac{q}{4\pi\epsilon_0 r^2} ¦ A charge $q$ is at a distance $r$.
\begin{cases} x & x>0 \\ 0 & x<0 \end{cases} ¦ y = \begin{cases} 0, & \text{if } x<0 \\ x, & x>0\end{cases}
3, -2, \text{saddle} ¦ 3, -2, \text{saddle point}
10 \text{ m/s at } 30^\circ ¦ v = 10\ \mathrm{m/s}, \theta = 30°
3\hat{x} + 4\hat{y} ¦ (3, 4)
3\hat{x} + 4\hat{y} ¦ 3\hat{i} + 4\hat{j}
\frac{1}{\sqrt2}(|0\rangle + |1\rangle) ¦ \frac{|0\rangle + |1\rangle}{\sqrt2}
T \propto L^{1/2} ¦ T \sim \sqrt L
3 \mid n ¦ n \equiv 0 \pmod 3
3 \mid n ¦ n \text{ is a multiple of } 3
n = 3k ¦ 3 \mid n
f(x) = x, f(x) = -x ¦ f(x) \in \{x, -x\}
\frac{n(n+1)}{2} ¦ T_n
\binom{2n}{n}/(n+1) ¦ C_n ¦ How many paths for $n$?
F_{n+2} ¦ F_{n+1} + F_n
2^{2023} \bmod 7 ¦ 2
\max(X_1, \dots, X_n) ¦ X_{(n)}
\text{Gamma}(2, 3) ¦ \Gamma(2, 3)
N(0, 4) ¦ \text{Normal with mean 0 and variance 4}
x^2 - 2 ¦ t^2 - 2 ¦ Find the minimal polynomial.
\lambda^2 - 2 ¦ x^2 - 2 = 0 ¦ Find the characteristic polynomial.
r^2 + 3r + 2 ¦ r^2 + 3r + 2 = 0 ¦ Find the characteristic equation.
r^2 + 3r + 2 = 0 ¦ r^2 + 3r + 2 ¦ Find the characteristic equation.
8.25\% ¦ \text{IRR} ≈ 8.25 \% \text{ p.a.}
42.5 ¦ \text{Rs. } 42.50
2 ¦ \text{2}\quad\blacksquare
2 ¦ 2 \checkmark
3*step(t-2) ¦ 3u(t-2)
\text{all odd } n ¦ \text{All odd positive integers}
A\cos(\sqrt{k/m}\,t) ¦ x(t) = A\cos(\omega t), \text{ where } \omega = \sqrt{k/m}
A\cos(\sqrt{k/m}\,t) ¦ x(t) = A\cos(\omega t), \quad \omega = \sqrt{k/m}
-9.8 ¦ 9.8\ \text{m/s}^2\ \text{downward}
-250 ¦ \text{a loss of } \$250
\frac{q}{4\pi\epsilon_0 r^2} ¦ \vec E = \frac{q}{4\pi\varepsilon_0 r^2}\,\hat{r}
\frac{q}{4\pi\epsilon_0 r^2} ¦ \frac{kq}{r^2} ¦ Find the field of a charge q at distance r.
\frac{q}{4\pi\epsilon_0 r^2} ¦ \frac{q}{r^2} ¦ Find the field of a charge q at distance r.
\frac{1}{\bar X} ¦ \frac{n}{\sum_{i=1}^n X_i}
2e^{-2x} ¦ f(x) = \begin{cases} 2e^{-2x} & x \ge 0 \\ 0 & \text{otherwise}\end{cases}
\text{Poisson}(3) ¦ X \sim \mathrm{Poi}(3)
2.31 ¦ t = 2.31; \text{ reject } H_0
\text{reject } H_0 ¦ \text{Reject the null hypothesis}
-1250.5 ¦ (\$1,250.50)
0.5\% ¦ 50 \text{ basis points}
e^{-t}u(t-2) ¦ u_2(t)\,e^{-t} ¦ Find the inverse Laplace transform.
\ln(x) + C ¦ \ln|x| + C ¦ Integrate 1/x.
\ln(x) ¦ \ln|x|
\sin\theta = \frac12 ¦ \theta = 30^\circ
v^2 = 2gh ¦ v = \sqrt{2gh}
\tan\theta = \mu ¦ \theta = \arctan\mu
12 ¦ 12, \text{ attained at } x = 3 ¦ Find the minimum.
\text{all odd } n ¦ n \text{ is odd}
\text{all odd } n ¦ \text{All odd positive integers } n
n \equiv 1 \pmod 2 ¦ n \text{ odd}
\text{all primes} ¦ n \text{ is prime}
n \ge 3 ¦ n > 2 ¦ Find all positive integers n.
n \ge 3 ¦ \{3, 4, 5, \ldots\} ¦ Find all positive integers n.
(1,2,3) \text{ and permutations} ¦ (1,2,3),(1,3,2),(2,1,3),(2,3,1),(3,1,2),(3,2,1)
\mathbb{Z}_6 ¦ \mathbb{Z}/6\mathbb{Z}
\mathbb{Z}_2 \times \mathbb{Z}_3 ¦ \mathbb{Z}/2 \oplus \mathbb{Z}/3
\mathbb{Z}_2 \times \mathbb{Z}_2 ¦ V_4
z^* ¦ \bar z
O(n \log n) ¦ \Theta(n\log n)
(1 2 3) ¦ (2\,3\,1)
10^{-3} ¦ \sim 2\times10^{-3} ¦ Estimate the order of magnitude.
0.6c ¦ 1.8\times10^8 \text{ m/s}
13.6 \text{ eV} ¦ -13.6 \text{ eV} ¦ Find the binding energy.
90 ¦ 1.5 \text{ hours}
2\sin(x + \pi/6) ¦ 2\sin(x + 30^\circ)
x\sin(2t) ¦ \sin 2t\, x
e^{t}\cos(2t) ¦ \cos 2t\, e^{t}
e^{2t} ¦ e^2t
\sqrt{2x} ¦ √2x
x^2 + y^2 ¦ x^2 + y^2 = C ¦ Solve the exact equation. Give F such that F(x,y) = C.
x^2 y ¦ 2x^2 y ¦ Find an implicit solution F(x,y) = C of the differential equation.
\text{stable} ¦ \text{asymptotically stable}
"""

# The verdicts that each table allows: + or -, with a ? if unsure.
ALLOWED = {
    SURELY_RIGHT: "+",
    SURELY_WRONG: "-",
    RIGHT: "+ +?",
    WRONG: "- -?",
    NOT_SURELY_RIGHT: "+? - -?",
    NOT_SURELY_WRONG: "+ +? -?",
}


@pytest.mark.parametrize(
    ("row", "allowed"), [(row, allowed) for rows, allowed in ALLOWED.items() for row in rows.strip().splitlines()]
)
def test_a_verdict_is_sure_only_where_all_was_understood(row, allowed):
    reference, answer, *question = row.replace("⏎", "\n").split(" ¦ ")
    verdict = grade(reference, rf"\boxed{{{answer}}}", *question)
    assert "-+"[verdict.correct] + "?" * (not verdict.sure) in allowed.split(), verdict.reason
    assert verdict.rule not in ("", "fault")


@pytest.mark.parametrize("reply", ["Answer: 5", "The answer is 5", r"The answer is \boxed{5}", "So there are 5"])
def test_a_value_that_is_contradicted_at_once_is_unsure(reply):
    assert not grade("5", f"{reply} (but really 8).").sure
    verdict = grade("5", f"{reply} (but not 8).")
    assert verdict.correct
    assert verdict.sure


@pytest.mark.parametrize(
    ("reference", "reply", "question", "verdict"),
    [
        ("6.5", "Sorted, the median is 6.5. The mean is 7.", "Find the median.", (True, False)),
        ("7, 11", "(a) 7\n(b) 11", "(a) Find the mean. (b) Find the range.", (True, True)),
        ("a = 3, b = 8", "We get a = 3 and b = 8. Profit is then 24.", "Maximise the profit.", (False, False)),
        ("45", "So Ann keeps **45**. Bo gets the other 15.", "How much does Ann keep?", (True, False)),
        ("1:2500", "So the precision is 1 in 2,500.", "Find the precision.", (True, True)),
        ("1:4", "So the odds are 1 in 4.", "Find the odds.", (True, False)),
        ("50", "So it turns at 3000 rpm.", "Find the rate in Hz.", (False, False)),
        ("5%", "So that is a 5% decrease.", "Find the percentage change.", (True, False)),
        ("-5%", "So it decreased by 5%.", "Find the percentage change.", (True, False)),
    ],
)
def test_the_words_of_a_closing_sentence_count(reference, reply, question, verdict):
    found = grade(reference, reply, question)
    assert (found.correct, found.sure) == verdict
