"""Each row is: reference ¦ answer, or reference ¦ answer ¦ question."""

import pytest

from mathmark.grading import grade

RIGHT = r"""
1250 ¦ 1,250
1250 ¦ 1\,250
1250000 ¦ 1 250 000
12500 ¦ 12{,}500
12,\!500 ¦ 12500.00
1250000 ¦ 1.25 million
1250000 ¦ 1.25e6
1250000 ¦ 1.25 × 10⁶
125000 ¦ 1,25,000
42 ¦ forty-two
305 ¦ three hundred and five
-7 ¦ negative seven
-7 ¦ −7
7 ¦ +7
0 ¦ -0
15 ¦ １５
12 ¦ 12th
12 ¦ 12^{\text{th}}
3 ¦ third
24 ¦ 2 dozen
\frac23 ¦ two thirds
\frac34 ¦ three-quarters
\frac12 ¦ one half
\frac12 ¦ half
\frac12 ¦ ½
\frac12 ¦ .5
\frac12 ¦ {1 \over 2}
\frac{3}{8} ¦ 3 out of 8
2.5 ¦ two and a half
2.5 ¦ 2½
2.5 ¦ 2 and 1/2
2.5 ¦ 2,5 ¦ How long is the rod, in metres?
\frac{17}{5} ¦ 3 2/5
-\frac{17}{5} ¦ -3\tfrac{2}{5}
\frac16 ¦ 0.1\overline{6}
\frac{4}{33} ¦ 0.\dot{1}\dot{2}
\frac13 ¦ 0.333...
\frac16 ¦ 0.1(6)
1 ¦ 0.\bar9
\frac{2}{7} ¦ 0.286
0.286 ¦ \frac27
0.29 ¦ 0.2857
0.5 ¦ 0.46 ¦ Give the ratio to one decimal place.
\frac13 ¦ 0.33 ¦ Give the chance to two decimal places.
\pi ¦ 3.14159...
\sqrt{7} ¦ \approx 2.646
\sqrt{7} ¦ \sqrt7 \approx 2.6
2.65 ¦ \sqrt7 \approx 2.646
42 ¦ 41.67 \approx 42
6.02e23 ¦ 6.022 \cdot 10^{23}
0.3 ¦ 0.30000000000000004
1.7 k ¦ k\sqrt{3}
17.5\% ¦ 0.175
17.5\% ¦ \frac{7}{40}
17.5\% ¦ 17.5 percent
0.175 ¦ 17.5\%
\frac13 ¦ 33.3\%
\frac13 ¦ 33\frac13\%
33.3\% ¦ \frac13
60 ¦ 60\% ¦ What percentage passed?
\$27.40 ¦ 27.4
27.4 ¦ \$27.40
-5 ¦ -\$5
2400 ¦ €2,400
2400 ¦ 2400 \text{ USD}
2400 ¦ USD 2400
\$0.75 ¦ 75 cents
75 ¦ 75¢
$0.75 ¦ 75 cents
25 ¦ $0.25 ¦ How many cents is it?
£12 ¦ 12 pounds
14 ¦ 14 \text{ cm}
14 ¦ 14cm²
14 ¦ 14\,\mathrm{m/s^2}
14 ¦ 14 m
14 ¦ 14m ¦ How many metres tall is the tree?
14 ¦ 14 \text{ km h}^{-1}
14 ¦ 14 \text{ apples per day}
14 ¦ 14\text{ square units}
14 ¦ 14\,\Omega
14 ¦ 14 \mu\text{m}
14 ¦ 14^\circ\text{C}
14 ¦ 14 °F
14 ¦ 14 \text{ in}^2
14 ¦ 14 \text{ in.}
14 ¦ 14 min
14 ¦ 14 sec
14 ¦ 14 \text{ years old}
14 ¦ 14 times
14 \text{ feet} ¦ 14 ft
1.5 \text{ km} ¦ 1500 \text{ m}
90 \text{ minutes} ¦ 1 hour 30 minutes
10 \text{ m/s} ¦ 36 \text{ km/h}
9\pi \text{ cm}^2 ¦ 9π square centimetres
60^\circ ¦ 60
60 ¦ 60 degrees
\frac{\pi}{3} ¦ 60°
60^\circ ¦ \pi/3 \text{ radians}
30.5^\circ ¦ 30°30'
\frac12 ¦ \cos 60^\circ
1011_2 ¦ 1011
1011_2 ¦ 1011₂
1011_2 ¦ 0b1011
1011_2 ¦ 1011 \text{ (base 2)}
1011_2 ¦ 1011_{\text{two}}
1011 ¦ 1011_2 ¦ Write eleven in binary.
2F_{16} ¦ 2F
2F_{16} ¦ \text{2F}_{16}
2F_{16} ¦ 0x2f
6:45 \text{ p.m.} ¦ 6:45 PM
6:45 \text{ p.m.} ¦ 18:45
6:45 \text{ p.m.} ¦ 6:45
7 am ¦ 7:00 a.m.
7:00 ¦ 7 o'clock
12:00 pm ¦ noon
09:05 ¦ 9:05
2:3 ¦ 4:6
1:2:5 ¦ 2:4:10
3-4i ¦ -4i + 3
3-4i ¦ 3 - 4\mathrm{i}
1+i ¦ \sqrt2 e^{i\pi/4}
1+i ¦ \sqrt2 \operatorname{cis} 45^\circ
2i ¦ \sqrt{-4}
\frac{1+\sqrt3 i}{2} ¦ 0.5 + 0.866i
\frac{\sqrt3}{3} ¦ 1/√3
2\sqrt{3} ¦ sqrt(12)
2\sqrt{3} ¦ 2sqrt3
2\sqrt{3} ¦ 2 times the square root of 3
1+\sqrt2 ¦ \sqrt{3+2\sqrt2}
-3 ¦ ∛(-27)
8 ¦ 2**3
120 ¦ 5!
10 ¦ C(5,2)
10 ¦ {5 \choose 2}
\binom{n}{2} ¦ \frac{n(n-1)}{2}
\ln 8 ¦ 3\ln 2
3 ¦ \log_2 8
(x+2)^2 ¦ x² + 4x + 4
\frac{1}{x}+\frac{1}{y} ¦ (x+y)/(xy)
\sin 2x ¦ 2 sin x cos x
\sec^2 x ¦ 1+\tan^2 x
e^{at} ¦ \cosh(at) + \sinh{a*t}
|x-1| ¦ \sqrt{(x-1)^2}
\lceil n/2 \rceil ¦ \lfloor (n+1)/2 \rfloor
(-1)^{n+1} ¦ (-1)^{n-1}
\frac{n(n+1)}{2} ¦ \sum_{k=1}^{n} k
a_1+a_2+\cdots+a_n ¦ a_n + \ldots + a_2 + a_1
\frac{x^2}{2}+C ¦ \frac12 x^2 + K
\frac{x^2}{2} ¦ x^2/2 + C ¦ Integrate x.
\sin^2 x + C ¦ -\cos^2 x + C ¦ Find the integral of sin 2x.
Ae^{x}+Be^{-x} ¦ c_1 e^{-x} + c_2 e^{x} ¦ Solve y'' = y.
e^{it} ¦ \cos t + i \sin t
\frac{\pi}{2}+k\pi ¦ x = n\pi + \frac{\pi}{2}, n \in \mathbb{Z}
\infty ¦ +∞
\infty ¦ infinity
-\infty ¦ negative infinity
5 ¦ x = 5
x=5 ¦ 5
5 ¦ a + b = 5
5 ¦ 2 + 3 = 5
5 ¦ \text{Area} = 5
45 ¦ \angle ABC = 45^\circ
5 ¦ \{5\}
3 ¦ x \equiv 3 \pmod{7}
x \equiv 3 \pmod 7 ¦ x ≡ 10 (mod 7)
y=2x+1 ¦ 2x - y + 1 = 0
y=2x+1 ¦ y - 3 = 2(x - 1)
y=2x+1 ¦ f(x) = 1 + 2x
y=2x+1 ¦ 2x + 1 = y
y=\frac{4}{x} ¦ xy = 4
x^2+y^2-2x=3 ¦ (x-1)^2 + y^2 = 4
x=3 ¦ x - 3 = 0
r\cos\theta = 2 ¦ 2\sec\theta
g(n)=3n-1 ¦ g(k) = 3k - 1
f(x)=x^2 ¦ f(x) = x^2 \text{ for all real } x
y' + 2y = 0 ¦ \frac{dy}{dx} = -2y
x \ge 4 ¦ [4, \infty)
x \ge 4 ¦ 4 ≤ x
x \ge 4 ¦ x >= 4
x \ge 4 ¦ at least 4
x \ge 4 ¦ x \text{ is at least } 4
x \ge 4 ¦ \{x \in \mathbb{R} : x \geq 4\}
(1, 3] ¦ x > 1 \text{ and } x \le 3
(1, 3] ¦ 3 \ge t > 1
(1, 3] ¦ x \in (1;3]
(-2, 2) ¦ |x| < 2
(-\infty,1)\cup(3,\infty) ¦ x<1 \text{ or } x>3
(-\infty,1)\cup(3,\infty) ¦ (-inf, 1) U (3, inf)
(-\infty,1)\cup(3,\infty) ¦ (3,\infty), (-\infty,1)
(-\infty,1)\cup(1,\infty) ¦ x \neq 1
(-\infty,1)\cup(1,\infty) ¦ \mathbb{R} \setminus \{1\}
(-\infty,1)\cup(1,\infty) ¦ all real numbers except 1
(-\infty,\infty) ¦ \text{all real numbers}
\mathbb{R} ¦ x \in \mathbb{R}
[0,2] ¦ [0,1] \cup [1,2]
\{0\}\cup[2,3) ¦ a = 0 \text{ or } 2 \le a < 3
[1,4] ¦ (1,4) ¦ On which interval is f increasing?
x + y < 3 ¦ 6 > 2x + 2y
a < c < b ¦ b > c > a
\emptyset ¦ \{\}
\emptyset ¦ \text{no solution}
\text{No solution} ¦ \varnothing
\text{no real solutions} ¦ none
\{1,2,3\} ¦ {3, 1, 2}
\{1,2,3\} ¦ 1, 2, and 3
\{1,2,3\} ¦ x \in \{2,3,1\}
1,2,3,4,5,6 ¦ 1, 2, \ldots, 6
-1, 4 ¦ x = 4 \text{ or } x = -1
-1, 4 ¦ x_1 = 4; x_2 = -1
-1, 4 ¦ [4, -1] ¦ Solve x^2 = 3x + 4.
100, 200 ¦ 200,100
2,2,5 ¦ 5, 2 ¦ Find all roots of the cubic.
\pm 3 ¦ x = 3, x = -3
\pm 3 ¦ +/-3
\pm 3 ¦ plus or minus 3
\frac{1\pm\sqrt5}{2} ¦ \frac{1-\sqrt5}{2}, \frac{1+\sqrt5}{2}
2 \pm i ¦ 2 - i \text{ and } 2 + i
(1,-1),(-1,1) ¦ (\pm 1, \mp 1)
(1,1),(-1,-1) ¦ (\pm 1, \pm 1)
y = \pm 2x ¦ y = -2x, y = 2x
(2, 5) ¦ x = 2, y = 5
(2, 5) ¦ y = 5, x = 2
(2, 5) ¦ (x, y) = (2, 5)
(2, 5) ¦ (x = 2, y = 5)
(2, 5) ¦ A(2, 5)
(2, 5) ¦ \langle 2, 5 \rangle
(2, 5) ¦ \begin{cases} x = 2 \\ y = 5 \end{cases}
(2, 5, -1) ¦ 2\mathbf{i} + 5\mathbf{j} - \mathbf{k}
(1, 100) ¦ (1,100)
(1,2),(3,4) ¦ x=3, y=4 \text{ or } x=1, y=2
x=2, y=5 ¦ (2, 5)
x=2, y=5 ¦ (x, y) = (2, 5) ¦ Solve the system.
x=2, y=5 ¦ y = 5 \text{ and } x = 2
\frac12, -2, 7 ¦ (0.5, -2, 7) ¦ Determine all values of a, b and c.
\text{mean} = 4, \text{median} = 3 ¦ Median: 3, Mean: 4
4, 9 ¦ (a) 4 (b) 9
4 \text{ cm}, 9 \text{ cm} ¦ \text{width } 4, \text{ length } 9
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ [[1, 2], [3, 4]]
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ \left[\begin{array}{cc}1&2\\3&4\end{array}\right]
\begin{pmatrix}1\\3\end{pmatrix} ¦ (1, 3)^T
\begin{pmatrix}1\\3\end{pmatrix} ¦ \mathbf{v} = \frac12\begin{bmatrix}2\\6\end{bmatrix}
\text{Yes} ¦ yes
Yes ¦ \text{True}
No ¦ \text{No, it is not.}
\text{Tuesday} ¦ tuesday
\text{Bob} ¦ bob
\text{ellipse} ¦ \text{an ellipse}
\text{even} ¦ \text{The function is even}
\text{right triangle} ¦ \text{Right}
\text{Quadrant III} ¦ \text{the third quadrant}
\text{does not exist} ¦ DNE
\text{diverges} ¦ \text{divergent}
\text{red, blue} ¦ \text{blue and red}
\text{north-east} ¦ northeast
Mia won the race. ¦ Mia
B ¦ (B)
B ¦ b
B ¦ \textbf{(B)}\ 12
B ¦ \text{Option B}
B ¦ 12 ¦ How many? (A) 10 (B) 12 (C) 14
B ¦ 12 ¦ How many? A. 10 B. 12 C. 14
B ¦ 12 ¦ How many? a) 10 b) 12 c) 14
B ¦ 0.5 ¦ Find p. $\textbf{(A) }\frac13\qquad\textbf{(B) }\frac12\qquad\textbf{(C) }1$
C ¦ 1 ¦ Find p. $\textbf{(A) }\frac13\qquad\textbf{(B) }\frac12\qquad\textbf{(C) }1$
B ¦ 12 (B) ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ 14 ¦ How many? (A) 10 (B) 12 (C) 14. Give the letter.
B ¦ a parabola ¦ Name it. (A) a circle (B) a parabola (C) a line
12 ¦ B ¦ How many? (A) 10 (B) 12 (C) 14
12 ¦ \text{(B) } 12
\textbf{(B)}\ 12 ¦ 12
\textbf{(B)}\ 12 ¦ B
AC ¦ A, C ¦ Which are odd? (A) 1 (B) 2 (C) 3
\{x | x = 2k\pi + \frac{\pi}{2}, k \in Z\} ¦ x = \frac{\pi}{2} + 2k\pi, k \in \mathbb{Z}
x = k\pi, k \in Z ¦ k\pi
\{x|-1<x\leq 2\} ¦ (-1,2]
{x|x<-1或x>3} ¦ (-\infty,-1)\cup(3,+\infty)
(-∞，-1)∪(3，+∞) ¦ (-\infty,-1)\cup(3,+\infty)
m \leq -2 \text{ or } m = 1 ¦ (-\infty,-2]\cup\{1\}
k > -1 \text{ and } k \neq 0 ¦ (-1,0)\cup(0,\infty)
①③④ ¦ 1, 3, 4
30^\circ \text{ or } 150^\circ ¦ \frac{\pi}{6}, \frac{5\pi}{6}
3x-4y+5=0 \text{ or } x=1 ¦ x = 1, y = \frac34 x + \frac54
y = \pm\frac{\sqrt3}{3}x ¦ x \pm \sqrt3 y = 0
a_n = 2^{n-1} ¦ a_{n} = \frac{2^n}{2}
a_n = 2n-1 (n \in N^*) ¦ 2n - 1
Sufficient but not necessary ¦ \text{sufficient but not necessary condition}
The maximum value is 5, and the minimum value is -3. ¦ 5, -3
The speed of the boat is 12 km/h. ¦ 12
There are 7 boys in the class. ¦ 7
120 \text{ ways} ¦ 120
25 \text{ yuan} ¦ 25
2\sqrt{3}\,\text{cm} ¦ \sqrt{12}
approximately 4.47 ¦ 2\sqrt5
\frac{1}{2} \text{ or } 50\% ¦ \frac12
\frac{3}{8} = 0.375 ¦ 3/8
P = \frac{5}{36} \approx 0.139 ¦ \dfrac{5}{36}
7.5 \text{ hours} ¦ 7 \text{ hours } 30 \text{ minutes}
2:1 ¦ \dfrac{2}{1}
AB:BC = 1:2 ¦ \frac12
1:\sqrt{3} ¦ \frac{\sqrt3}{3}
\arctan 2 ¦ \tan^{-1}(2)
\operatorname{arctg} 2 ¦ \arctan 2
\lg 2 ¦ \log_{10} 2
\log_{2}3 ¦ \frac{\ln 3}{\ln 2}
e^{\frac{1}{e}} ¦ \sqrt[e]{e}
\frac{2}{3}\overrightarrow{a}+\frac13\overrightarrow{b} ¦ \frac{2\vec a+\vec b}{3}
\frac12\overrightarrow{AB}-\overrightarrow{AC} ¦ -\vec{AC} + 0.5\vec{AB}
c > a > b ¦ b < a < c
> ¦ >
x_1 = 0, x_2 = \frac32 ¦ 0 \text{ and } 1.5
x_{1,2} = 1 \pm \sqrt2 ¦ 1+\sqrt2, 1-\sqrt2
n = 2^k, k \geq 1 ¦ 2^k
f(x) = cx \text{ for some constant } c ¦ f(x) = kx
f(x)=x, f(x)=-x ¦ f(x) = \pm x
f(x) \equiv 0 ¦ f(x) = 0
f(x)=0 \text{ for all } x \text{ or } f(x)=x \text{ for all } x ¦ f(x)=x, f(x)=0
(a,b)=(1,2),(2,1) ¦ (2,1),(1,2)
(x,y)\in\{(1,2),(2,1)\} ¦ (2,1),(1,2)
1.5\times10^{-3}\,\mathrm{kg} ¦ 0.0015
2.5e-5 ¦ 2.48 \times 10^{-5} \text{ m}
7.5e21 ¦ 7.49 \times 10^{21}\ \mathrm{erg\,s^{-1}}
3e8 ¦ 2.998 \times 10^{8}
1.6 ¦ 1.57 \text{ cm}
0.006 ¦ 6.1 \times 10^{-3} ¦ Estimate the parallax.
5800 ¦ 5800 \mathrm{~K}
12 ¦ 12 \, \text{kJ} \cdot \text{mol}^{-1}
12 ¦ 12 \text{ J/(mol K)}
12 ¦ \$12 \text{ per hour}
12 ¦ 12\% \text{ increase} ¦ By what percent?
1500000 ¦ \$1.5 \text{ million}
1.5 ¦ 1.5 \text{ million} ¦ How many people, in millions?
12 ¦ \sim 12
12 ¦ ~12
12 ¦ \mathbf{12}
12 ¦ \color{red}{12}
12 ¦ \text{Answer: } 12
12 ¦ \left(12\right)
12 ¦ n_{\min} = 12
12 ¦ \lim_{x \to 0} f(x) = 12
12 ¦ \int_0^1 f(x)\,dx = 12
12 ¦ P(X \le 3) = 12
12 ¦ |AB| = 12
12 ¦ \max = 12
12 ¦ \text{12 cm}
\text{June 20} ¦ \text{June 20th}
\text{June 20} ¦ 20 June
3 \text{ boys}, 5 \text{ girls} ¦ 5 \text{ girls and } 3 \text{ boys}
n \text{ is odd} ¦ \text{odd}
\text{x-axis} ¦ \text{the } x\text{-axis}
\text{I and III} ¦ \text{I, III}
\text{infinitely many} ¦ \infty
\text{undefined} ¦ \text{Does not exist}
0 ¦ \text{zero}
2^3 \cdot 3^2 ¦ 3^2 \times 2^3 ¦ Find the prime factorization of 72.
[1, 0; 0, 1] ¦ [[1,0],[0,1]]
\frac{dy}{dx} = 2x ¦ y' = 2x
2x ¦ \frac{dy}{dx} = 2x
\ln|x| + C ¦ \log|x| + c
y = 2x + 3 ¦ y = 3 + 2x.
\frac{x^2}{4} - y^2 = 1 ¦ x^2 - 4y^2 = 4
\frac{x^2}{4} + y^2 = 1 (y \neq 0) ¦ x^2 + 4y^2 = 4
\frac{x-1}{2}=\frac{y}{3}=z ¦ \frac{x-1}{2} = \frac y3 = \frac z1
a=b=2 ¦ a=2, b=2
2x \le 6 ¦ x \le 3
x \le 3 ¦ 3 - x \ge 0
-1 < x < 1 ¦ |x| < 1
1.2 \pm 0.1 ¦ 1.1, 1.3
\frac{-b \pm \sqrt{b^2-4ac}}{2a} ¦ -\frac{b}{2a} \pm \frac{\sqrt{b^2-4ac}}{2a}
5\sqrt2 ¦ 5 \sqrt 2
\frac{\pi}{2} ¦ \frac\pi2
2^{10} ¦ 1.024\times10^3
0.5 ¦ 50 \%
\frac{1}{3} ¦ 0.\dot3
3.14 ¦ \pi
100 ¦ 99.\overline{9}
2^{2^{2^{2^{2^{2}}}}} ¦ 2^{2^{65536}}
4^{2^{2^{100}}} ¦ 2^{2^{2^{100}+1}}
10^{10^{10}} ¦ 100^{5 \cdot 10^9}
6^{10^9} ¦ 2^{10^9} \cdot 3^{10^9}
2^{10^9+1} ¦ 2^{10^9} + 2^{10^9}
(10^8)! ¦ 10^8 \cdot (10^8-1)!
10^9 ¦ \frac{(10^9)!}{(10^9-1)!}
1 ¦ 9^{9^{9^9}} - 9^{9^{9^9}} + 1
1 ¦ (-1)^{2^{10^{10}}}
1 ¦ 1^{9^{9^{9^9}}}
3^{3^{3^3}} + 1 ¦ 1 + 3^{3^{27}}
2^{1000} ¦ 4^{500}
2^{2^{10^9}/2} ¦ 2^{2^{10^9-1}}
\sqrt2^{10^{10}} ¦ 2^{5 \cdot 10^9}
\binom{2 \cdot 10^6}{10^6} ¦ 2\binom{2 \cdot 10^6 - 1}{10^6}
e^{100000} ¦ \exp(10^5)
x^{2024} - 1 ¦ (x^{1012}-1)(x^{1012}+1)
2 ¦ \sum_{k=0}^{\infty} 2^{-k}
"""

WRONG = r"""
1250 ¦ 1.250
1250 ¦ 1,25
125 ¦ 1, 25
12 ¦ 1 2
1.5 ¦ 1.5 million
5 ¦ -5
5 ¦ 5.01
5 ¦ 4.9999
5 ¦ 5!
5 ¦ 5^2
5 ¦ 5 \text{ squared}
5 ¦ 5i
5 ¦ 5\mathrm{i}
5 ¦ 5x
5 ¦ 5 m ¦ Write the sum in terms of $m$.
5 ¦ 5\pi
5 ¦ \text{not } 5
5 ¦ \text{less than } 5
5 ¦ 5 \text{ or more}
5 ¦ x \neq 5
5 ¦ x > 5
5 ¦ \pm 5
5 ¦ 5 \text{ or } 6
5 ¦ 5 \text{ (or 6)}
5 ¦ 5 \text{ to } 6
5 ¦ 5 \text{ if } n \text{ is odd}, 6 \text{ if } n \text{ is even}
5 ¦ 5 \text{ remainder } 2
5 ¦ (5, 5)
5 ¦ \text{twice } 5
5 ¦ \text{half of } 5
0 ¦ 10^{-60}
0 ¦ e^{-300}
0 ¦ \emptyset
1 ¦ 1 + e^{-200}
1 ¦ \cos(10^{-30})
1 ¦ \frac{0}{0}
\frac10 ¦ \frac20
123456 ¦ 1.23 \times 10^5
0.5 ¦ 0.46
0.3 ¦ \frac13
2.5 ¦ 2.54
0.25 ¦ 0.254
12.0 ¦ 12.04
\frac13 ¦ 0.33
\frac23 ¦ 0.666
\pi ¦ \frac{22}{7}
\pi ¦ 3.15
\sqrt2 ¦ 1.414 ¦ Give the exact value of the diagonal.
41.7 ¦ 42
e^{\pi\sqrt{163}} ¦ 262537412640768744
e^{200} ¦ e^{200} + 1
1e-9 ¦ 2e-9
\frac13 ¦ 0.\overline{34}
17\% ¦ 0.17\%
17\% ¦ 1.7
17 ¦ 17\% ¦ How many sheep are left?
\$5 ¦ €5
5 cents ¦ $5
\$5 ¦ 5 \text{ cents}
5 \text{ cm} ¦ 5 \text{ m}
5 \text{ cm} ¦ 5 \text{ cm}^2
5 \text{ kg} ¦ 5 \text{ seconds}
5 ¦ 5 \text{ hours} ¦ How many minutes does it take?
5 \text{ km north} ¦ 5 \text{ km south}
20^\circ\text{C} ¦ 20^\circ\text{F}
\frac{\pi}{3} ¦ 30^\circ
60^\circ ¦ 60 \text{ radians}
\frac{\pi}{3} ¦ 60^\circ ¦ Convert 60 degrees to radians.
1011_2 ¦ 11
1011_2 ¦ 1011_3
6:45 \text{ p.m.} ¦ 6:45 \text{ a.m.}
6:45 \text{ a.m.} ¦ 18:45
6:45 ¦ 2:15 ¦ At what time does it end?
2:3 ¦ 3:2
1:2:5 ¦ 1:2:6
3-4i ¦ 3+4i
3-4i ¦ 5
x ¦ y
x ¦ |x|
x ¦ \sqrt{x^2}
x ¦ \lfloor x \rfloor
x+1 ¦ y+1
2n ¦ 2k ¦ How many are there for each $n$?
x^{100} ¦ x^{100}+1
\lceil n/2 \rceil ¦ \lfloor n/2 \rfloor
\max(a,1) ¦ a
(-1)^n ¦ 1
a - b ¦ b - a
\frac{x^2}{2}+C ¦ \frac{x^2}{2}
\infty ¦ -\infty
x=3 ¦ y=3
y=2x+1 ¦ x = 2y + 1
y=2x+1 ¦ y > 2x + 1
x^2+y^2=4 ¦ 4
2x+y-1=0 ¦ 0
2x+y-1=0 ¦ 0 = 0
x^2+y^2=4 ¦ x + y = 4
y^2=4x ¦ y = 2\sqrt{x}
x \equiv 3 \pmod 7 ¦ x \equiv 3 \pmod 8
x \ge 4 ¦ x > 4
x \ge 4 ¦ 4
x \ge 4 ¦ (-\infty, 4]
(1, 3] ¦ [1, 3)
[1, 3] ¦ (1, 3)
[1, 3] ¦ 1, 3 ¦ Find the range of f.
[1, 3] ¦ \{1, 3\}
(1, 3) ¦ x<1 \text{ or } x>3
(1, 3) ¦ x>1 \text{ or } x<3
[1,4] ¦ (1,4) ¦ If f is increasing, find the range of values of a.
x + y < 3 ¦ -x - y < -3
a < c < b ¦ a < b < c
a < c < b ¦ b, c, a
\{1,2,3\} ¦ \{1,2\}
\{1,2,3\} ¦ \{1,2,3,4\}
1,1,2 ¦ 1,2,2
1, 2, 3 ¦ 3, 2, 1 ¦ List them in increasing order.
-2, 1 ¦ (-2, 1) ¦ Find all solutions of x^2 + x = 2.
(2, 5) ¦ (5, 2)
(2, 5) ¦ 5, 2
(2, 5) ¦ \{2, 5\}
(2, 5) ¦ y = 2, x = 5
(2, 5) ¦ (2, 5, 0)
x=2, y=5 ¦ x = 5, y = 2
x=2, y=5 ¦ 5, 2
(1,2),(3,4) ¦ (1,4),(3,2)
4, 9 ¦ (a) 9 (b) 4 ¦ (a) Find the side. (b) Find the area.
1 \pm \sqrt2 ¦ 1 + \sqrt2
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ (1, 2, 3, 4)
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ \begin{vmatrix}1&2\\3&4\end{vmatrix}
\begin{cases} x & x \ge 0 \\ 0 & x < 0 \end{cases} ¦ \begin{cases} 0 & x \ge 0 \\ x & x < 0 \end{cases}
Yes ¦ No
Yes ¦ \text{yes or no}
No ¦ \text{no idea}
True ¦ \text{not true}
\text{even} ¦ \text{not even}
\text{even} ¦ \text{even or odd}
\text{even} ¦ \text{neither even nor odd}
\text{right triangle} ¦ \text{triangle}
\text{right triangle} ¦ \text{isosceles right triangle}
\text{right triangle} ¦ \text{right angle}
\text{Amy} ¦ \text{May}
\text{cat} ¦ \text{act}
BCA ¦ ABC
\text{Quadrant III} ¦ \text{Quadrant II}
B ¦ D
B ¦ B \text{ or } C
B ¦ 14 ¦ How many? (A) 10 (B) 12 (C) 14
B ¦ (B) 14 ¦ How many? (A) 10 (B) 12 (C) 14
B ¦ (C) 12 ¦ How many? (A) 10 (B) 12 (C) 14
12 ¦ C ¦ How many? (A) 10 (B) 12 (C) 14
AC ¦ A ¦ Which are odd? (A) 1 (B) 2 (C) 3
(x-1)(x+1) ¦ x^2 - 1 ¦ Factor x^2 - 1.
(x-1)(x+1)(x^2+1) ¦ (x^2-1)(x^2+1) ¦ Factor x^4 - 1 completely.
x^2+2x+1 ¦ (x+1)(x+1) ¦ Expand (x+1)^2.
\frac34 ¦ \frac{6}{8} ¦ Reduce 18/24 to lowest terms.
2\sqrt3 ¦ \sqrt{12} ¦ Simplify $\sqrt{12}$.
\frac{\sqrt2}{2} ¦ \frac{2}{\sqrt8} ¦ Rationalise the denominator of 1/√2.
0.375 ¦ \frac{6}{16} ¦ Write 3/8 as a decimal.
391 ¦ 17 \times 23 ¦ What is 17 × 23?
Sufficient but not necessary ¦ \text{necessary but not sufficient}
\overrightarrow{AB} ¦ \overrightarrow{BA}
\text{June 20} ¦ \text{July 20}
\text{increases by } 5 ¦ \text{decreases by } 5
\text{maximum } 5 ¦ \text{minimum } 5
3 \text{ boys}, 5 \text{ girls} ¦ 5 \text{ boys}, 3 \text{ girls}
\text{all odd } n ¦ \text{all even } n
n \text{ is odd} ¦ n \text{ is even}
\text{x-axis} ¦ \text{y-axis}
\text{I and III} ¦ \text{II, II}
\frac{x-1}{2}=\frac{y}{3}=z ¦ \frac{x-1}{2} = \frac y4 = z
a=b=2 ¦ a=3, b=2
x \le 3 ¦ 2x \le 6 ¦ Solve 2x \le 6.
9^{9^{9^9}} ¦ 9^{9^{9^8}}
9^{9^{9^9}} ¦ 9^{9^{9^9}} + 1
9^{9^{9^9}} ¦ 8^{9^{9^9}}
9^{9^{9^9}} ¦ -9^{9^{9^9}}
2^{3^{4^{5^6}}} ¦ 3^{2^{4^{5^6}}}
7^{7^{7^{7^7}}} ¦ 7^{7^{7^7}}
(10^8)! ¦ (10^8+1)!
(10^8)! ¦ (10^9)!
(10^8)! ¦ 10^{10^8}
((100!)!)! ¦ ((99!)!)!
0 ¦ 2^{-10^{10}}
1 ¦ (-1)^{3^{10^{10}}}
7 ¦ 1e999999999
7 ¦ \pi^{\pi^{\pi^{\pi^\pi}}}
7 ¦ \binom{10^{12}}{10^6}
7 ¦ (10^{10})!!
7 ¦ \sqrt{9^{9^9}+1}
x ¦ x^{x^{x^{x^{x^x}}}}
3 ¦ \sum_{k=0}^{\infty} 2^{-k}
"""


def mark(row):
    reference, answer, *question = row.split(" ¦ ")
    return grade(reference, rf"So it is $\boxed{{{answer}}}$.", *question)


@pytest.mark.parametrize("row", RIGHT.strip().splitlines())
def test_equal_answers_are_right(row):
    assert mark(row).outcome == "correct"


@pytest.mark.parametrize("row", WRONG.strip().splitlines())
def test_different_answers_are_wrong(row):
    assert mark(row).outcome == "wrong"
