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
\$18.90 ¦ 18.9
18.9 ¦ \$18.90
-5 ¦ -\$5
2400 ¦ €2,400
2400 ¦ 2400 \text{ USD}
2400 ¦ USD 2400
\$0.75 ¦ 75 cents
75 ¦ 75¢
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
90 ¦ 1 hour and 30 minutes ¦ How many minutes does it take?
10 \text{ m/s} ¦ 36 \text{ km/h}
9\pi \text{ cm}^2 ¦ 9π square centimetres
60^\circ ¦ 60
60 ¦ 60 degrees
\frac{\pi}{3} ¦ 60°
60^\circ ¦ \pi/3 \text{ radians}
30.5^\circ ¦ 30°30'
\frac12 ¦ \cos 60^\circ
1011_2 ¦ 1011
1011_2 ¦ (1011)_2
1011_2 ¦ 1011₂
1011_2 ¦ 0b1011
1011_2 ¦ 1011 \text{ (base 2)}
1011_2 ¦ 1011_{\text{two}}
1011 ¦ 1011_2 ¦ Write eleven in binary.
2F_{16} ¦ 2F
2F_{16} ¦ \text{2F}_{16}
2F_{16} ¦ 0x2f
4:30 \text{ p.m.} ¦ 4:30 PM
4:30 \text{ p.m.} ¦ 16:30
4:30 \text{ p.m.} ¦ 4:30
7 am ¦ 7:00 a.m.
7:00 ¦ 7 o'clock
12:00 pm ¦ noon
09:05 ¦ 9:05
2:3 ¦ 4:6
2:3 ¦ 2 to 3
1:2:5 ¦ 2:4:10
3-4i ¦ -4i + 3
3-4i ¦ 3 - 4\mathrm{i}
3-4i ¦ 3-4j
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
10 ¦ {}^5C_2
10 ¦ {}_5C_2
10 ¦ {5 \choose 2}
\binom{n}{2} ¦ \frac{n(n-1)}{2}
\ln 8 ¦ 3\ln 2
2 ¦ \log 100
3 ¦ \log_2 8
(x+2)^2 ¦ x² + 4x + 4
\frac{1}{x}+\frac{1}{y} ¦ (x+y)/(xy)
\sin 2x ¦ 2 sin x cos x
\sec^2 x ¦ 1+\tan^2 x
\cosh(at) ¦ \frac{\exp{a*t}+\exp{-a*t}}{2}
|x-1| ¦ \sqrt{(x-1)^2}
\lceil n/2 \rceil ¦ \lfloor (n+1)/2 \rfloor
(-1)^{n+1} ¦ (-1)^{n-1}
\frac{n(n+1)}{2} ¦ \sum_{k=1}^{n} k
a_1+a_2+\cdots+a_n ¦ a_n + \ldots + a_2 + a_1
\frac{x^2}{2}+C ¦ \frac12 x^2 + K
\frac{x^2}{2} ¦ x^2/2 + C ¦ Integrate x.
\sin^2 x + C ¦ -\cos^2 x + C ¦ Find the integral of sin 2x.
Ae^{x}+Be^{-x} ¦ c_1 e^{-x} + c_2 e^{x} ¦ Solve y'' = y.
\frac{e^{2it}}{2+2i} ¦ (\frac14 - \frac{i}{4})e^{2it}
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
(1, 3) ¦ ]1, 3[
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
(2, 5) ¦ <2, 5>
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
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ [1 2; 3 4]
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ \left[\begin{array}{cc}1&2\\3&4\end{array}\right]
\begin{pmatrix}1\\3\end{pmatrix} ¦ (1, 3)^T
\begin{pmatrix}1\\3\end{pmatrix} ¦ \mathbf{v} = \frac12\begin{bmatrix}2\\6\end{bmatrix}
\begin{cases} x & x \ge 0 \\ 0 & x < 0 \end{cases} ¦ f(x) = \begin{cases} 0, & \text{if } x<0 \\ x, & \text{if } x \geq 0\end{cases}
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
4:30 \text{ p.m.} ¦ 4:30 \text{ a.m.}
4:30 \text{ a.m.} ¦ 16:30
4:30 ¦ 2:15 ¦ At what time does it end?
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
