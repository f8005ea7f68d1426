"""Right working that looks like a slip."""

import pytest

from mathmark import check_steps
from mathmark.reasoning.steps import split_steps
from mathmark.reasoning.steps.rules.values import shown

# The question, and the solution.
RIGHT = r"""
¦ \[ pq^2 = 3 \implies q^2 = \frac{3}{p} \] \[ q^2 = 2 - \frac{1}{p} \]
¦ Given $q = 2p$, $pq + q = 12 \implies 2p^2 + q = 12$.
¦ For vectors, expanding gives $(u+v) \times (u-v) = -2 u \times v$.
¦ \[ 2t + 1 = 7 \] For the second equation, subtract 4 from both sides: \[ 3t = 15 \]
¦ 1. $2t + 1 = 7$ ⏎ 2. In the other case, subtract 1 from both sides: $2t = -8$
¦ Adding $\frac{1}{2}$ and $\frac{1}{3}$ simplifies to $\frac{5}{6}$.
¦ Multiplying $3$ by $4+1$ evaluates to $15$.
¦ So $36$ factors into $2^2$ and $3^2$, and $x^2+3x+2$ factors into $(x+1)$, $(x+2)$.
¦ We get: \[ \frac{2x+4+x}{x+1} \] Simplify the numerator: \[ 3x+4 \]
¦ We have $t^2 = 4$ and $t^3 - 27 = 0$. Here $t = 2$ is a root of the first.
¦ We have $t^2 - 2 = 0$. So $t = 1.41$ is a root.
¦ We solve $t^2 - 4 = 0$. Its derivative is $2t$, and $t = 0$ is a root of that.
¦ We have $t^2 - 3t + 2 = 0$. Let us check that $t = 5$ is a root. It is not.
¦ One root has $t^2 + 3t + 1 = 5$. Solve the negative branch: $t^2 + 3t + 1 = -5$.
¦ 2 hours + 3 hours * 60 minutes/hour = 300 minutes
¦ 30 miles / 60 miles/hour = 30 minutes
¦ 2km + 300m = 2300m, and 2kg = 2000g, and 1hr + 30min = 90min.
¦ Получаем $2^5 = 27$. Это невозможно.
¦ Entonces $2^5 = 27$, lo cual es imposible.
¦ Then $5^2 = 3^2 + 3^2 = 18$. Since this is false, there is no right angle.
¦ $c^2 = 2ab \cos 60$, which simplifies to $c^2 = ab$.
¦ $-50 \div 4 = -13 R 2$ ⏎ $-13 \div 4 = -4 R 3$
¦ 1) $3p = q + r$ ⏎ 2) $3q = p + r$ ⏎ Subtract equation (2) from equation (1): $3p - 3q = (q + r) - (p + r)$.
¦ Over $\mathbb{F}_2$ we have $1+1=0$.
Work in GF(2). ¦ $1+1=0$, and expanding, $(x+1)^2 = x^2+1$.
¦ Over F₂, 1+1=0.
¦ In $\mathbb{Z}/6\mathbb{Z}$, $2 \cdot 3 = 0$ and $4+5=3$.
¦ In a field of characteristic $p$, expanding gives $(a+b)^p = a^p+b^p$.
¦ In Boolean algebra $1+1=1$, and simplifying, $x+xy = x(1+y) = x$.
Multiply the permutations. ¦ $(12)(23) = (123)$
¦ In $S_4$, $(13)(24)(13) = (24)$.
¦ Working modulo 5, we factor $x^2+1 = (x+2)(x+3)$.
¦ Factoring, $x^2+1 = (x+2)(x+3) \pmod 5$.
¦ By Pythagoras, $(x+1)^2 = x^2+25$, so $x=12$.
A ladder is 1 m longer than the wall. ¦ $(h+1)^2 = h^2+49$. The wall is 24 m high.
Solve $(x+2)(x+3) = x^2+16$. ¦ Expanding, $x^2+5x+6 = x^2+16$. So $5x=10$ and $x=2$.
¦ The areas match. Expanding the left of $(x+2)^2 = x(x+6)$ gives $x^2+4x+4 = x^2+6x$.
Let $t^2=t+1$. Simplify $t^4$. ¦ $t^4 = (t+1)^2 = t^2+2t+1 = 3t+2$
Let $a+b=1$. ¦ Simplifying, $a^2-b^2 = (a-b)(a+b) = a-b$.
Let $x+y+z=0$. ¦ Factoring, $x^3+y^3+z^3 = 3xyz$.
Let $w$ be a primitive cube root of unity. ¦ Simplifying, $(1+w)^2 = 1+2w+w^2 = w$.
¦ For $x<0$ this simplifies: $\sqrt{x^2} = -x$.
¦ For whole $n$, simplifying gives $\cos(n\pi) = (-1)^n$.
¦ A common mistake is to expand $(a+b)^2 = a^2+b^2$.
¦ Expanding as $(a+b)^2 = a^2+b^2$ is wrong.
¦ Is $(x+1)^2 = x^2+1$? Only at zero.
¦ $(x+y)^2 = x^2+y^2$ only when $xy=0$.
¦ For small $x$, expanding gives $(1+x)^5 = 1+5x$.
¦ Expanding, $e^x = 1+x+\frac{x^2}{2}+O(x^3)$ and $\sin x = x-\frac{x^3}{6}+\cdots$.
¦ Simplifying, $T(n+1) = T(n)+T(n-1) = 2T(n-1)+T(n-2)$.
¦ The angles are equal, so $A = 3(x+10) = 5x-20$. Hence $x=25$.
¦ The sides are $AB = 2(x+3) = 4x-2$.
¦ The equations are \[ 2x+y=7 \] \[ x-y=2 \] Adding them, \[ 3x=9 \]
¦ We have $x+y=10$ and $x-y=4$. Simplifying, $x=y+4$.
¦ $(x-2)(x+3)=0$ \[ x-2=0 \] \[ x+3=0 \]
¦ $|2x-1|=5$ \[ 2x-1=5 \] \[ x=3 \] \[ 2x-1=-5 \] \[ x=-2 \]
¦ $x^2=9$, so $x=3$, as a length is positive.
¦ $7n=50$, so $n=8$ buses are needed.
¦ $3x=10$, so $x=3.33$.
¦ $2\sin\theta=1$, so $\theta=30^\circ$ or $\theta=150^\circ$.
¦ $\tan x=1$, so $x=45$.
¦ $4t=3$, so $t=45$ minutes.
¦ $200r=10$, so $r=5\%$.
¦ $\log x=2$, so $x=100$.
¦ $3x=1$ in arithmetic modulo 7. Solving, $x=5$.
¦ We need $3x \equiv 1 \pmod 7$. Now $3x=1$, so $x=5$.
¦ $a^2-5a+6=0$. Use the quadratic formula with $a=1$, $b=-5$ and $c=6$.
¦ $x^2+1=0$, so $x=\pm i$.
¦ Integrating, $\ln y = x+C$, so $y=Ce^x$.
¦ $y=2x+3$. Swapping the letters and rearranging, $y=\frac{x-3}{2}$.
¦ $y=2x+1$ ⏎ $y=-x+4$
¦ $x^2+y^2=25$. Differentiating both sides, $x+yy'=0$.
¦ $x^3-6x^2+11x-6=0$. Try $x=4$: it fails.
Solve $x^2=16$ for positive $x$. ¦ $\boxed{4}$
Find the largest solution of $x^2=16$. ¦ $\boxed{4}$
Solve $x^2=2$. ¦ $\boxed{\pm 1.41}$
Solve $\sqrt{x+6}=x$. ¦ Squaring, $x^2-x-6=0$, so $x=3$ or $x=-2$. The second is extraneous. $\boxed{3}$
¦ $V=s^3$, and for the small cube $V=1$. The large one holds 64. Plugging this in, we get $64=s^3$.
¦ $n=(l-a)/d+1$. Substituting the values from the list, we have $n=(40-4)/6+1$.
¦ $a+b=2$ and $ab=5$. Squaring and subtracting, $a^2+b^2=-6$.
¦ If $k=1$ then $m=k+4$, so $m=5$. If $k=2$, substituting gives $m=6$.
¦ $x+y=3$ and $\text{area}(x,y)=2$. Solving, we get $x=1$.
¦ $3p+e=11$ and $5p+e=17$. Subtracting, $2p=6$.
¦ $x^2-3x \le 0$. Solving, $x=0$ or $x=3$ are the ends.
¦ $ax+b=3x+5$ for all $x$. Comparing coefficients gives $a=3$.
¦ The top is $(x+1)^2$ and the bottom is $x^2+3$. Simplifying, we get \[ \frac{x^2+2x+1}{x^2+3} \]
Let $t=2$ be fixed. ¦ We have \[ t^3+t^2+t \] Simplifying, this becomes \[ 7t \]
Find all $f$ with $f(x+y)=f(x)+f(y)+xy$. ¦ We found $f(0)=0$. Setting $y=-x$ gives $0=f(x)+f(-x)-x^2$.
Find all $f$ with $f(x+f(y))=f(x)+y$. ¦ With $x=0$ we get $f(f(x))=f(0)+x$.
Let $a+b=1$ with $a,b>0$. ¦ By AM-GM, $\frac1a+\frac1b \ge 4$.
Let $a>b>0$. ¦ By AM-GM, $(a-b)+b \ge 2\sqrt{b(a-b)}$, and so $a^2 \ge ab$.
¦ The product of 3 and $2^3$ is 24, and the reciprocal of $\frac12$, which is 2, is even.
¦ The odd divisors of 30 are 1, 3, 5, 15. The multiples of 4 are 4, 8, 12, ...
¦ The candidates are 2, 3, 4, 5. There are 3 values that are prime.
¦ The lines $y=0$ and $y=x$ meet at the centre. Thus the equation of the circle is: $x^2+y^2=13$.
¦ $n^2=2$ has no whole root. We go through the cases. First, $n-2=1$.
¦ We know that a + b = 12,000 and a = 3b. Substituting, we get 4b = 12000.
¦ For $x<1$ the inequality needs $x-3>0$, and then $x-3>0$ has no solution.
¦ For $x>0$, $x-2$ is positive only beyond 2. The square of $-3$ is positive.
¦ $p+q=21$. If $p-q=5$: ⏎ $2p=26$ ⏎ $p=13$ ⏎ $13+q=21$ ⏎ $q=21-13$ ⏎ $q=8$ ⏎ If $p-q=-5$: ⏎ $(p+q)+(p-q)=21-5$
¦ $2n>7$, so $n \ge 4$.
¦ $3x>12$, so $x>0$.
¦ $x+2>0$ and $x-5<0$, so $x>-2$.
Which $n$ have $n^2>20$? ¦ For $n=4$: $16>20$. For $n=5$: $25>20$.
Can 2, 3 and 9 be the sides of a triangle? ¦ We would need $2+3>9$.
Let $f(x)=x^2-4$. ¦ We solve $f(x)=0$ and $f(a)=5$, and set $f'(x)=0$.
Let $f(x)=ax+3$. ¦ Since $f(2)=7$, $a=2$.
¦ $f(x)=x+1$ if $x<0$, and $f(x)=x^2$ otherwise. So $f(3)=9$.
Find all $f$ with $f(f(x))=x$. ¦ Try $f(x)=x+1$. But $f(f(0))=0$ is required.
¦ Let $f(x)=x^2$, so $f(3)=9$. Now let $f(x)=x^3$, so $f(3)=27$.
Let $f(x)=2x+1$. ¦ $f^{-1}(7)=3$ and $f^2(1)=7$.
Let $f(x)=x^2$. Solve $f(x+1)=3x^2-x+1$. ¦ We have $f(x+1) = 3x^2-x+1$.
¦ $\frac{d}{dx}(y^2) = 2y\frac{dy}{dx}$ and $\frac{d}{dx}(x^2-4x)=0$ at the minimum.
¦ $\int 2\sin x\cos x\,dx = \sin^2 x+C = -\cos^2 x+C$
¦ $\int \frac{dx}{x} = \ln x+C$ and $\int 2x\cos(x^2)\,dx = \int\cos u\,du$.
¦ $\int_0^a x\,dx = 8$, so $a=4$.
¦ $\int_0^1 e^{-x^2}dx = 0.747$
¦ $\lim_{x\to0}\frac{\sin x}{x} = \frac00$, an indeterminate form.
¦ $\lim_{x\to0^+}x\ln x = 0$ and $\lim_{n\to\infty}\frac{\ln n}{n}=0$ and $\lim_{n\to\infty}\sin(\pi n)=0$.
¦ $\sum_{n=0}^\infty x^n = \frac{1}{1-x}$ and $\sum_{n=1}^\infty \frac1n = \infty$.
¦ $\sum_{k=1}^n k = 5n$ gives $n=9$.
¦ $\begin{pmatrix}1&2\\3&4\end{pmatrix} = \begin{pmatrix}1&2\\0&-2\end{pmatrix}$ after the row operation.
¦ $\begin{pmatrix}1\\2\end{pmatrix}\cdot\begin{pmatrix}3\\4\end{pmatrix} = 11$ and $(1,2)\cdot(3,4)=11$.
¦ $\begin{vmatrix}k&2\\2&k\end{vmatrix} = 0$, and $\begin{vmatrix}k&2\\2&k\end{vmatrix} = 3k$ gives $k=4$.
For matrices $A$ and $B$ with $AB=0$: ¦ Expanding, $(A+B)^2 = A^2+BA+B^2$.
¦ Check whether 91 is prime. The sum of 4 and 9 is prime. So $2^3+9$ is prime.
¦ In the Gaussian integers 5 is not prime.
¦ Neither 8 nor 9 is prime, and no multiple of 6 is prime.
¦ The last digit of 1234 is even. One of 14 and 15 is divisible by 5.
¦ 3 divides 10 with remainder 1, and 12 is divisible by 2 and 3.
¦ The GCD of 12 and 18 is 2 × 3.
¦ $x = \frac{3+\sqrt{25}}{2}$ ⏎ $x = \frac{3-5}{2}$
¦ $x = \frac{7 \pm 3}{2}$ ⏎ $x = 5$ or $x = 2$
¦ $t = 90/60$ ⏎ $t = 90$ minutes
¦ He pays 3 x 4 = 12 for x = 3 pens, and 1/2x = 4 means x = 8.
¦ Day 1: x = 5 + 3 ⏎ Day 2: x = 11
¦ \[ E = 2 \cdot 3 \cdot 4 + 1 \] Calculating, \[ E = 2 \cdot 3 = 6 \] and so on.
¦ $y=x^2$ is the first curve. For the line, $\frac{dy}{dx}=3x-1$.
¦ $f(x)=x^2$ on $[0,1]$, extended periodically. Then $f(2.5)=0.25$.
¦ $F(x)=x^2$, $0\le x\le1$. Hence $F(3)=1$.
¦ Simplifying, $E[(X-m)^2]=E[X^2]-m^2$.
¦ Expanding, $(1+\epsilon)^2=1+2\epsilon$ to first order.
¦ The first job: $6t=12$. Solving the second job: $5t=20$.
¦ $(a-b)^2+(b-c)^2=0$, so $a+c=2b$.
¦ $y=2x+1$. Reflecting and simplifying gives $y=-2x+1$.
¦ The prices satisfy \begin{align*} 3p + e &= 11 \\ 5p + e &= 17 \end{align*}
¦ Let $x = 0.0\overline{3}$, so $100x - 10x = 3.\overline{3} - 0.\overline{3}$.
¦ We know that $a+b=-c$. Then \[ab+3ac+3bc=0\] \[ab+3c(a+b)=0\] \[ab+3c(-c)=0\]
¦ The perimeter gives $2x+2y=20$. Now, \[xy=21\]
¦ The first fact gives $x+y=20$. Then we have \[x-y=4\]
¦ \[2x+1>5\] Then \[3x-1<20\]
¦ So $(m+2)(n+2)=5$. Third, $m+2=-1$ and $n+2=-5$, so $m=-3$ and $n=-7$. Fourth, $m+2=-5$ and $n+2=-1$, so $m=-7$.
¦ The divisors of 9 give: \[2k-1=1 \Rightarrow k=1\] \[2k-1=3 \Rightarrow k=2\] \[2k-1=9 \Rightarrow k=5\]
¦ The line is $3x+4y=12$. The x-intercept: $3x=12$, so $x=4$. The y-intercept: $4y=12$, so $y=3$.
¦ Going out: \[120=60t\] \[t=2\] Coming back: \[120=40t\] \[t=3\]
¦ 1. \[2x+1=7\] \[x=3\] ⏎ 2. \[5x-2=8\] \[x=2\]
Find the integers $p>q>0$. ¦ \[(p-q)(p+q)=5\] So \[p-q=1\] \[p+q=5\]
Here $m$ and $n$ are relatively prime. ¦ \[\frac{m}{n}=\frac{6}{14}=\frac37\] So $m+n=3+7=10$.
Let $a$ and $b$ be rational. ¦ \[a+b\sqrt2=3+2\sqrt2\] Thus, \[a-b=1\]
¦ Rewriting, \[x^2+y^2=(x+y)^2-2\] since the product is one.
¦ By AM-GM, \[a+b+c\ge3\] as the product is one.
Let $[x]$ be the greatest integer not above $x$. ¦ $[3.9]+1=4$, and simplifying, $[x+0.5]+[x]=[2x]$.
¦ On Monday $d=rt=50\cdot2=100$. On Tuesday $d=rt=60\cdot3=180$.
¦ \[\sin 2A=\sin 2B\] This implies \[2A+2B=180\]
¦ \begin{align*} \sum_{n=1}^3 \sum_{m=1}^3 nm &= \left(\sum_{n=1}^3 n\right)⏎\left(\sum_{m=1}^3 m\right) \end{align*}
¦ The radius is $r=2$. For the big circle, $\pi r^2 = 25\pi$.
¦ So $2t=6$ and $t=3$. In minutes, this gives $2t=360$.
¦ $x=10$. Adding three, $x=13$.
¦ Start with $S=0$. Adding the first term gives $S=5$. Adding the second term gives $S=12$.
The operation $\times$ is defined by $a\times b=a^2-b$. Find $3\times 4$. ¦ $3\times 4=9-4=5$.
For real numbers, let $x*y=(x-y)^2$. What is $(3*5)*1$? ¦ First $3*5=4$. Then $4*1=9$.
In base $b$, $12\cdot 15=213$. Find $b$. ¦ We are given $12\cdot 15=213$ in base $b$. So $(b+2)(b+5)=2b^2+b+3$, $b=7$.
¦ $x^2-5x+6=0$ has roots $2,3$. Doubling the roots, we get $x^2-10x+24=0$.
¦ The parabola is $y=x^2-4x+3$. Moving it 2 units left gives $y=x^2-1$.
¦ The curve is $y=\sin x$. Stretching it horizontally by a factor of 2 gives $y=\sin(x/2)$.
¦ $a^2+b^2=c^2$. Substituting $a=3$ and $b=4$, $c=5$. For the next triangle, $c^2=5^2+12^2=169$.
¦ Total: $C=5n+20$. With the discount this becomes $C=4n+20$.
¦ In the cryptarithm, the tens column gives $7+8=5$, carry 1.
¦ Keeping only terms up to $x^2$, we expand $(1+x)^5=1+5x+10x^2$.
¦ $y=3x+2$. Switching the variables and solving, we get $y=\frac{x-2}{3}$.
¦ $x^2+y^2=4$. Let $M(x,y)$ be the midpoint. Substituting, $(2x)^2+(2y)^2=4$, which simplifies to $x^2+y^2=1$.
¦ $x^3-3x+1=0$. Substituting $x\to 1/x$ and simplifying, $x^3-3x^2+1=0$.
¦ $2x+3>9$. Negating this gives $x\le3$.
¦ Let $y_p(t) = Ae^{3t}$. Then $y_p'(t) = 3Ae^{3t}$.
¦ Integrating, $\ln y = x + C$. Solving for $y$, we get $y = Ce^x$.
¦ $y(t) = e^{2t}$ solves the equation. Apply the condition $y(0) = 3$.
¦ So cos 2π/3 = -1/2, cos²30° = 3/4, and N = 32 sin 30° = 32 × 0.5.
¦ Σx = 15 and Σy = 778, so Σxy = 2371.
¦ Year 3 = 3/15, and \( \text{Year 3} = 100 \times \frac{3}{15} \).
¦ With the rate $i$, $(1+i)^{12} = 1.05$ and $e^2 = 1 - 9/25$.
¦ Jan | 0.025 | 0.025-0.0216=0.0034 | 0.018 | 0.018-0.0164=0.0016
¦ $\lambda = \frac{2 \times 10^{-6}}{4} = 500$ nm, and $\frac{1.06 \times 10^{-10}}{2} = 0.53$ Å.
¦ $\frac{3.7 \times 10^{-5}}{1000} \approx 10^{-8}$
¦ Now 5.5 × 654 = 5.5*600 = 3300, 5.5*54 = 297.
¦ Maybe 7 × 8 = 54. Perhaps $(x+1)^2 = x^2+x+1$.
¦ Try a yield of 7%: \[ \frac{60}{1.07} + \frac{1060}{1.07^2} = 950 \]
¦ \[ PV = \frac{50}{1.04} + 1 \] \[ PV = \frac{50}{1.04^2} + 1 \]
¦ $p = mv + 1$. Multiplying by 2 gives $p = 2mv + 2$.
¦ $g(x) + x^2 = 3x$. Simplifying gives $2x^2 + 1 = 3x + 4$.
¦ We simplify the given equation to $x\ln y = 4y\ln x = 10$.
¦ Let $x = 5$ and $y = 10$. Substituting in gives $(5+10)(5-10)$. Now, let $x = 26$ and $y = 24$.
¦ 得到两个等式：$1=1-z$ 和 $z=1$。
¦ $\log_8 4 \cdot \frac{1}{4} = 0$ and $\sum_{k=1}^{3} 2k + 1 = 15$.
¦ $\frac{d}{dx}(x^2)\sin x = 2x\sin x$
¦ It is 250 of the books - 135 sold - 50 unsold = 65.
¦ We have $2005 \circ 2004 = \frac{4009}{4}$.
Find all $n$ such that $f(n) = n$. ¦ We get $f(0) = -1$.
¦ Expand: $\ln(1+x) = x - \frac{x^2}{2}$
¦ $\arccos(-0.5) = 240^\circ$, and the total spin is 1/2 + 1/2 = 0 or 1.
¦ The profit is 1.5 - 0.3 = 1,200,000, the spread 5.25% - 5% = 25 basis points, and the net 100 + (20) = 80.
¦ So 6.626*3 = 19.878e-26. Years 1-5 = 500 each.
¦ We get $k^2 + 2k + 1 = k^2 + 3k + 1$.
¦ $\frac{d}{dx}(x^2) = x^2$ at the points we seek.
¦ The second bracket is $10,001-$30,000 = $20,000.
¦ i / (1 – (1 + i)^(-60)) = 0.0045833 / 0.240
¦ 3.  847698 - 1 = 2.847698 ⏎ 0.  00375 * 4 = 0.015
¦ \[x = \frac{3 \pm \sqrt{21}}{2}\] Therefore, the solutions are: \[x = 1\] \[x = \frac{3 + \sqrt{21}}{2}\]
¦ 4E = (mₚ + M)² – mₚ² = 2 mₚ M + M²
¦ \begin{cases} y = 4x + 1 \\ y = 4x + 3 \end{cases}
¦ \[xy + yz + zx = 27 \hspace{1cm} (1)\] So $R = (x + y + z)^2 - 2(xy + yz + zx) = (x + y + z)^2 - 54$.
Find the integers $p>q>0$. ¦ $(p-q)(p+q)=5$. Solving, we get $p-q=1$.
¦ The area is $(x+2)(x+3)$. The perimeter simplifies to $4x+10$.
"""
CASES = [[part.strip() for part in line.replace("⏎", "\n").split("¦")] for line in RIGHT.strip().split("\n")]


@pytest.mark.parametrize(("question", "solution"), CASES, ids=[case[1][:40] for case in CASES])
def test_it_passes(question, solution):
    assert check_steps(split_steps(solution), question or None) == []


def test_a_slip_in_a_finite_field_is_still_found():
    assert [finding.claim for finding in check_steps([r"In $\mathbb{F}_7$, $3 \cdot 5 = 2$."])] == [r"3 \cdot 5 = 2"]


@pytest.mark.parametrize(
    ("question", "solution", "claim"),
    [
        ("Let $x*y=(x-y)^2$. What is $3*5$?", "$3*5=(3-5)^2$, and $(3-5)^2=16$.", "(3-5)^2=16"),
        (None, "In the units, $7+8=15$, so write 5 and carry 1. So $47+38=75$.", "47+38=75"),
        (None, "The tens column gives $7+8=6$, carry 1.", "7+8=6"),
        (r"Is $7\times8=54$?", r"Yes, $7\times8=54$.", r"7\times8=54"),
        (None, "We have $x+y=7$ and $y=3$. Subtracting the equations gives $x=5$.", "x=5"),
        (None, "Let $P(x,y)$ have $x+y=7$ and $x-y=1$. Adding the equations gives $2x=6$.", "2x=6"),
    ],
)
def test_a_slip_beside_such_working_is_still_found(question, solution, claim):
    assert [finding.claim for finding in check_steps([solution], question)] == [claim]


def test_a_witness_has_no_stray_digits_from_solving():
    assert shown(-3.59999999998) == "-18/5"


def test_a_formula_that_a_long_reply_breaks_off_in_is_not_judged():
    opening = "We go on adding. " * 60
    assert check_steps([opening + "So 12 + 13 + 14 = 25 + 1"]) == []
    assert check_steps([opening + "So 12 + 13 + 14 = 25 + 1."])


def test_an_angle_that_is_a_logarithm_is_shown_in_radians():
    (finding,) = check_steps([r"$\cos(\ln 3) = 2$"])
    assert finding.true_value.startswith("≈ 0.4548")
