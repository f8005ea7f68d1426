"""Each row is: reference ¦ reply, or reference ¦ reply ¦ question. ⏎ is a line end."""

import pytest

from mathmark.grading import grade
from mathmark.maths.boxes import boxed_contents
from mathmark.maths.thinking import visible_text

FOUND = r"""
9, 4, 1 ¦ From high to low: **9, 4, 1**
3t ¦ We divide by 2: $y = 3t$.
+5 ¦ So the charge on each of the ions is +5.
Yes ¦ 6 × 7 = 42, so **yes**, it is a multiple.
[3, 7, 9] ¦ After two swaps the list is [3, 7, 9].
a = 2, b = 6 ¦ Elimination gives **a = 2 and b = 6**. ¦ Two numbers add up to 8.
a = 2, b = 6 ¦ Por lo tanto, los valores son a = 2 e b = 6. ¦ Resuelve el sistema.
2.6 ¦ Thus y(1) ≈ 2.6, compared with the true 2.718.
31 ¦ \boxed{\boxed{31}}
31 ¦ \fbox{31}
31 ¦ so $\boxed 31$.
31 ¦ Put it in \boxed{} or \boxed{\text{answer}}. Here: \boxed{31}
31 ¦ So the remainder is 31.⏎⏎\boxed{}
31 ¦ So the remainder is 31.⏎\[⏎\boxed{ }⏎\]
31 ¦ First, \boxed{12} are red.⏎Adding the 19 blue ones, the total is \boxed{31}.
31 ¦ Step 1: \boxed{12}⏎Step 2: \boxed{19}⏎Step 3: \boxed{31}
31 ¦ \boxed{30}. Wait, I missed one. \boxed{31}
31 ¦ \boxed{30}⏎⏎Hmm, that is wrong: it should be 31.
31 ¦ \boxed{31}⏎Wait, let me check: 30 + 1 is 31. Good.
31 ¦ \boxed{31}⏎This answer is 1 more than 30.
31 ¦ \boxed{31}⏎If the answer is 30, one is left over.
31 ¦ \boxed{31}⏎⏎Question: What is 2 + 2?⏎The answer is 4.
\frac14 ¦ $\boxed{\frac14}$ or $\boxed{0.25}$
\frac13 ¦ $\boxed{\frac13} \approx \boxed{0.3}$
\frac13 ¦ $\boxed{\frac13}$, so the answer is about 0.3.
x=2, y=5 ¦ So $y = \boxed{5}$ and $x = \boxed{2}$.
2, 7 ¦ Case 1 gives \boxed{2}.⏎In case 2 we divide by 3, so \boxed{7}. ¦ Find all n.
2, 7 ¦ One is \boxed{2} and one is \boxed{7}.⏎Final answer: \boxed{2, 7}
4, 9 ¦ (a) The side is \boxed{4}.⏎⏎(b) So the area is \boxed{9}.
31 ¦ ANSWER: 31
31 ¦ answer = 31
31 ¦ **Final Answer:**⏎⏎31
31 ¦ ## Answer⏎31 apples⏎⏎I used 2 methods.
31 ¦ ### Final answer⏎\[⏎31⏎\]
31 ¦ **Answer: 31**
31 ¦ Final answer: `31`
31 ¦ Final answer: *31*
31 ¦ Final answer: __31__
31 ¦ The answer is: $31$. It took 4 steps.
31 ¦ The answer is 31 because 30 + 1 is not 32.
31 ¦ The answer is 31, not 30.
31 ¦ The answer is not 30 but 31.
31 ¦ The answer is 31 (since 62/2 = 31).
31 ¦ The answer is 31, which is 1 more than 30.
31 ¦ The answer is 31!
31 ¦ The answer is thirty-one.
31 ¦ The answer is that she has 31 apples left after 2 days.
31 ¦ The answer is 30. No wait, the answer is 31.
31 ¦ Answer: 30... actually, 31
31 ¦ Final Answer: The final answer is $31$. I hope it is correct.
31 ¦ Answer: We add the two groups together first.⏎12 + 19 = 31⏎So there are 31.
31 ¦ 答案是31。
120 ¦ The answer is 5!.
-31 ¦ Answer: -31
-31 ¦ Answer:⏎-31
-31 ¦ The answer is negative 31.
31 ¦ #### Step 1⏎Add 12 and 19.⏎#### 31
31 ¦ #### 1. Add⏎12 + 19 = 31⏎#### Conclusion⏎There are 31 cows.
3100 ¦ 31*100 = <<31*100=3100>>3100⏎#### 3,100
31 ¦ 12 + 19 = 31⏎A: 31
31 ¦ <answer>31</answer> after 2 tries
31 ¦ <answer> The total is 31 cows. </answer>
31 ¦ {"answer": 31, "reasoning": "not \boxed{30}"}
31 ¦ ```json⏎{"steps": ["12 + 19"], "final_answer": "31"}⏎```
31 ¦ {'answer': '31'}
31 ¦ {"answer": "\\boxed{31}"}
31 ¦ {"answer": {"value": 31, "unit": "cm"}}
\frac{\pi}{2} ¦ {"answer": "\u03c0/2"}
\frac12 ¦ {"answer": "\frac{1}{2}"}
x \neq 2 ¦ {"answer": "x \neq 2"}
2, 7 ¦ {"answer": ["7", "2"]} ¦ Find all n.
Yes ¦ {"answer": true}
31 ¦ 31
31 ¦ **31**
31 ¦ 31.
31 ¦ $31
31 ¦ 31 cows
31 ¦ ```⏎31⏎```
31 ¦ 31⏎⏎There are 12 red and 19 blue.
31 ¦ 12 + 19⏎= 31
31 ¦ \begin{align*} x &= 12 + 19 \\ &= 31 \end{align*}
31 ¦ Hence⏎$$x = 31.$$
31 ¦ So there are **31** cows in the 2 fields.
31 ¦ So there are 31 cows in the 2 fields.
31 ¦ She keeps 31 cows in 2 fields. ¦ A farmer has 2 fields. How many cows?
31 ¦ After 3 days, 31 remain.
31 ¦ In 2020, Tom earned $31.
31 ¦ When x is 3, the value is 31.
31 ¦ The value is 31 when x is 3.
31 ¦ The maximum is 31, attained at x = 3.
31 ¦ The sum of 12 and 19 is 31.
31 ¦ 31 is the smallest prime above 30. ¦ Which is the smallest prime above 30?
31 ¦ Therefore x = 31. Let me know if you need 1 more example!
31 ¦ Therefore x = 31.⏎⏎Check: 31 - 19 = 12.
31 ¦ We get 31. That completes the solution.
31 ¦ Total: 12 cows + 19 cows = 31 cows
31 ¦ The 10th term is 31.
31 ¦ Because $x$ cannot be $0$, $x = 31$.
31 ¦ Then $c = 30,$ and $a = 31.$ ¦ Find a.
31 ¦ She needs at least 31 boxes. ¦ What is the fewest boxes that she needs?
31 ¦ With 31 cows, the field is full.
31 ¦ The number of $n$ such that $n < 32$ is $31$.
31 ¦ Since $y = 2$ and $z = 3$, the least $x$ is $31.$
31 ¦ We find $2x = 62$, which implies $x = 31$.
31 ¦ So \[y = 2.\]Then the total is $31.$
31 ¦ Thus⏎\begin{align*}⏎y &= 2 \\⏎x &= 29 + y \\⏎&= 31.⏎\end{align*}
31 ¦ He has half as many as Jo, or 62/2 = 31 DVDs.
31 ¦ The answer is the larger of the two.⏎⏎We add the two columns and compare their totals with each other.⏎31
(x-1)(x+1) ¦ So x^2 - 1 = (x + 1)(x - 1). ¦ Factor x^2 - 1.
31 ¦ She is 31 years old.
31 ¦ It takes 31 minutes.<|im_end|>
3 ¦ There are three ways.
1 ¦ There is exactly one solution.
0.31 ¦ The chance is about 31%.
2\sqrt3 ¦ The side is \(2\sqrt{3}\) cm.
2x+1 ¦ Thus the derivative is $f'(x) = 2x + 1$.
ab+c ¦ The answer is ab + c.
a+b ¦ The answer is a + b.
(2,5) ¦ The lines meet at (2, 5).
x>3 ¦ The solution is x > 3.
(1,3) ¦ So x is between 1 and 3.
9 ¦ 33 ÷ 4 = 8.25, so they need 9 boats.
45 ¦ Ida now has 45 stamps, which is 15 more than before.
x^2 - 4 ¦ Expanding gives x² − 4. This is a difference of squares.
89 ¦ She is short by 344 − 255 = **89** on the last day.
14 ¦ Using $v = \sqrt{ah}$, it lands at **14 m/s**.
elliptic ¦ The discriminant is $4 - 12 = -8$, so the equation is **elliptic** everywhere.
27 ¦ Its volume is 3³ = **27**. That is a very large amount of water.
y = 2x ¦ Therefore $y = 2x$. It crosses the axis at $x = 0$.
2, 7 ¦ Hence $x = 2$ or $x = 7$.
2, 7 ¦ The solutions are:⏎- x = 2⏎- x = 7
2, 7 ¦ **Answer:**⏎- 2⏎- 7
2, 7 ¦ Hence⏎x = 2⏎y = 7 ¦ Solve the system.
4, 9 ¦ The width is 4 cm and the length is 9 cm. ¦ Find the width and the length.
w=4, l=9 ¦ Answer: width = 4, length = 9
\text{mean} = 4, \text{mode} = 9 ¦ The answer is: mode = 9 and mean = 4.
8:10 pm ¦ It ends at 8:10 p.m.
\emptyset ¦ The equation has no real solutions.
\begin{pmatrix}1&2\\3&4\end{pmatrix} ¦ The answer is⏎\[⏎\begin{pmatrix}⏎1 & 2 \\⏎3 & 4⏎\end{pmatrix}⏎\]
Yes ¦ Yes, since 91 = 7 × 13. ¦ Is 91 composite?
Yes ¦ Yes. It has the factor 7. ¦ Is 91 composite?
No ¦ 91 = 7 × 13, so it is not prime. ¦ Is 91 prime?
No ¦ So 91 is composite. ¦ Is 91 prime?
Yes ¦ Therefore, the series converges. ¦ Does the series converge?
No ¦ It has the factor 7, so the answer is no. ¦ Is 91 prime?
False ¦ Hence the statement is false.
Mia ¦ Mia is faster than Tom, by 3 seconds. ¦ Who is faster, Mia or Tom?
Mia ¦ The winner is Mia.
Friday ¦ 100 mod 7 = 2, so it will be a Friday.
odd ¦ Thus f(x) is an odd function.
C ¦ The answer is (C).
C ¦ The correct option is C.
C ¦ Answer: C. 14 ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ **C) 14** ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ There are 14, so I choose option C. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ A and B are too small, so C is correct. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ So there are 14 cows. ¦ How many? (A) 10 (B) 12 (C) 14
A ¦ The answer is A because 10 is even. ¦ How many? (A) 10 (B) 13 (C) 15
31 ¦ <think>\boxed{30}</think>The answer is 31.
31 ¦ perhaps \boxed{30}</think>31
31 ¦ [THINK]\boxed{30}[/THINK]It is 31.
31 ¦ The answer is 31.<think>or \boxed{30}
"""

NOT_CREDITED = r"""
31 ¦ We have 30 + 1 = 31 so far.⏎Final Answer: \boxed{}
31 ¦ \boxed{30} or \boxed{31}
31 ¦ \boxed{30}⏎\boxed{31}⏎\boxed{32}
31 ¦ It could be \boxed{30}. Alternatively, it could be \boxed{31}.
31 ¦ \boxed{31} or 32
31 ¦ \boxed{31}, though it might be 32.
31 ¦ \boxed{31}. Wait, that counts one twice. The answer is 30.
31 ¦ \boxed{31}. Oops, I mean 30.
31 ¦ \boxed{30}, although many people say 31.
31 ¦ The answer is 30 or 31.
31 ¦ The answer is 31 or 30.
31 ¦ The answer is either 31 or maybe 30.
31 ¦ The answer is 31 (or possibly 30).
31 ¦ The answer is 31. Or perhaps 30.
31 ¦ The answer is 31, or 30 if zero is left out.
31 ¦ The answer is 31 if zero counts and 30 if it does not.
31 ¦ Answer: 29, 30, 31
31 ¦ Answer: 30/31
31 ¦ The answer is between 30 and 31.
31 ¦ The answer is from 30 to 31.
31 ¦ The answer is not 31.
31 ¦ The answer isn't 31.
31 ¦ It cannot be 31.
31 ¦ The answer is 30, not 31.
31 ¦ The answer is at least 31.
31 ¦ The answer is 31 thousand.
31 ¦ The answer is minus 31.
31 ¦ The answer is 31 times 2.
31 ¦ The answer is the square of 31.
31 ¦ The answer is 31.5.
31 ¦ The answer is 31 - x.
31 ¦ It might be 30, but it could be 31.
31 ¦ Is it 31?
31 ¦ Let me try x = 31.
31 ¦ I cannot solve problem 31.
31 ¦ We get 31 and then we multiply by
31 ¦ <think>The answer is \boxed{31}.</think>
31 ¦ <think>The answer is \boxed{31}.</think>I do not know.
31 ¦ {"reasoning": "the answer is 31", "answer": 30}
31 ¦ {"reasoning": "we reach 31", "answer": null}
Yes ¦ No, although yes is tempting. ¦ Is 91 prime?
Yes ¦ 91 is not prime. ¦ Is 91 prime?
Yes ¦ It is hard to say whether 91 is prime. ¦ Is 91 prime?
Yes ¦ Yes. Wait, 7 divides it, so no. ¦ Is 91 prime?
No ¦ No factor divides it, so it is prime. ¦ Is 97 prime?
Mia ¦ Tom is faster than Mia. ¦ Who is faster, Mia or Tom?
Mia ¦ Mia is slower than Tom. ¦ Who is faster, Mia or Tom?
Mia ¦ It is Mia or Tom. ¦ Who is faster, Mia or Tom?
Mia ¦ Mia is not the winner. ¦ Who wins?
A ¦ A square has 14. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ The answer is (B) or (C). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ The answer is B, not C. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ Option C is wrong. ¦ How many? (A) 10 (B) 12 (C) 14
"""

# The answer ¦ a value that the reply only mentions ¦ the reply.
OUTRANKED = r"""
31 ¦ 17 ¦ The tool gave {"result": 17}. Adding 14, we get \boxed{31}.
31 ¦ 17 ¦ {"result": 17}⏎Adding the other 14 gives 31.
31 ¦ 17 ¦ {"answer": 17}⏎That counts only the red ones, so the total is \boxed{31}.
31 ¦ 17 ¦ So the total is \boxed{31}.⏎{"result": 17}
31 ¦ 17 ¦ {"result": 31}
31 ¦ 17 ¦ <tool_call>{"answer": 17}</tool_call>⏎<tool_response>{"answer": 17}</tool_response>⏎So there are 31.
31 ¦ 17 ¦ The answer is \boxed{31}.⏎```python⏎print("\\boxed{17}")⏎```⏎```output⏎\boxed{17}⏎```
31 ¦ 17 ¦ ```python⏎print(f(3))⏎```⏎```⏎Answer: 17⏎```⏎Adding 14, the total is 31.
31 ¦ 17 ¦ Action: calculator⏎Observation: the answer is 17⏎Thus there are 31 in all.
31 ¦ 17 ¦ Final answer: 31⏎```cpp⏎// answer: 17⏎```
31 ¦ 17 ¦ The answer is \boxed{31}. You can print it with `print(r"\boxed{17}")`.
31 ¦ 84 ¦ \boxed{31}⏎⏎(If order mattered, the answer would be 84.)
31 ¦ 84 ¦ \boxed{31}⏎⏎If order mattered, the answer would be $\boxed{84}$.
31 ¦ 84 ¦ \boxed{31}⏎⏎The answer would be 84 if order mattered.
31 ¦ 84 ¦ \boxed{31}⏎⏎It would be \boxed{84} if order mattered.
31 ¦ 84 ¦ **Answer: 31**⏎⏎*Note: if repeats are allowed, the answer is 84.*
31 ¦ 84 ¦ **Answer: 31**⏎⏎If repeats are allowed, the answer is 84.
31 ¦ 84 ¦ The answer is 31. Had the cups been different, the answer would be \boxed{84}.
31 ¦ 84 ¦ The answer is 31. Without the last condition the answer would have been 84.
31 ¦ 84 ¦ So there are 31 ways. (If order mattered, the answer would be 84.)
31 ¦ 84 ¦ So there are 31 ways. If order mattered, there would be 84.
31 ¦ 84 ¦ So there are **31** ways.⏎⏎If you meant ordered choices, the answer is 84.
31 ¦ 84 ¦ \[ \boxed{31} \]⏎For comparison, with 5 cups the answer is 84.
31 ¦ 84 ¦ \[ \boxed{31} \]⏎A common wrong answer is 84.
31 ¦ 84 ¦ \[ \boxed{31} \]⏎A common mistake is to ignore symmetry and get \boxed{84}.
31 ¦ 84 ¦ Final answer: \boxed{31}⏎⏎**Check:** $31 + 53 = \boxed{84}$, as required.
31 ¦ 84 ¦ Final answer: \boxed{31}⏎⏎### Verification⏎We add 53 and get 84.⏎So the total is 84, as given.
31 ¦ 84 ¦ \boxed{31}⏎⏎Would you like to see the case of **84** cups?
31 ¦ 84 ¦ <answer>31</answer>⏎(With order, the answer would be 84.)
84 ¦ 31 ¦ Now it is \boxed{31}. If order mattered, it would be \boxed{84}. ¦ What would it be if order mattered?
18 ¦ 9 ¦ She has 9 eggs. If she sold them all, she would make \boxed{18} dollars.
18 ¦ 9 ¦ She has \boxed{9} eggs. If each costs 2 dollars, she makes \boxed{18} dollars.
31 ¦ 5 ¦ **Lemma 1.** $\boxed{f(n) \le 5}$⏎⏎Proof. Induct.⏎⏎Therefore the maximum is **31**.
31 ¦ 5 ¦ **Step 1.** The side is \boxed{5}.⏎⏎**Step 2.** Add the rest.⏎⏎Hence the perimeter is 31.
Ben ¦ Ana ¦ Claim: \boxed{n \text{ is losing} \iff 3 \mid n}⏎⏎### Final answer⏎Ben wins. ¦ Ana and Ben play. Who wins?
31 ¦ 12 ¦ There are \boxed{12} red ones.⏎⏎**Final answer:** There are 31 in all.
31 ¦ 12 ¦ The answer is $m+n$. As $m = 12$ and $n = 19$, we get \boxed{31}.
31 ¦ m+n ¦ So $m + n = \boxed{31}$, since the answer is $m+n$.
31 ¦ 4 ¦ So the area is $\boxed{31}$.⏎⏎Thus the 4 tiles cover 31 square units.
\frac34 ¦ 3 ¦ So $p = \boxed{\frac34}$.⏎⏎Thus the chance is 75%.
Kt\cos t ¦ \cos t ¦ So the answer is $$Kt \cos t$$
Kt\cos t ¦ \cos t ¦ Answer: Kt cos t
Kt\cos t ¦ \cos t ¦ Thus $y = Kt \cos t$.
Ce^{x} ¦ e^x ¦ The answer is \(Ce^{x}\).
2mgh ¦ 3 ¦ Answer: $2 mgh$
2mgh ¦ 3 ¦ Answer: 2 mgh
\frac32 NkT ¦ \frac32 ¦ Answer: (3/2) NkT
3abc ¦ 3 ¦ The answer is 3 abc.
2\pi rh ¦ 2\pi ¦ The answer is 2π rh.
x^2+3x+1 ¦ x^2 ¦ **Final answer**⏎$$⏎x^2⏎+ 3x⏎+ 1⏎$$
x^2+3x+1 ¦ x^2 ¦ Final answer:⏎x^2⏎+ 3x + 1
x^2+3x+1 ¦ x^2 ¦ Final answer:⏎\[⏎\begin{aligned}⏎y &= x^2 \\⏎&\quad + 3x + 1⏎\end{aligned}⏎\]
x=2, y=5 ¦ x=2 ¦ Final answer:⏎\[⏎\begin{aligned}⏎x &= 2 \\⏎y &= 5⏎\end{aligned}⏎\]
x=2, y=5 ¦ x=2 ¦ **Final Answer:**⏎$$x = 2$$⏎$$y = 5$$
x=2, y=5 ¦ x=2 ¦ Answer:⏎x = 2⏎y = 5
4, 9 ¦ 4 ¦ **Answers:**⏎(a) 4⏎(b) 9
4, 9 ¦ 4 ¦ Final answer:⏎1. 4⏎2. 9
4, 9 ¦ 9 ¦ (a) Answer: 4⏎⏎(b) We square the side.⏎Answer: 9 ¦ (a) Find the side. (b) Find the area.
2x+1 ¦ x ¦ ### Final Answer⏎The derivative in $x$ takes the form⏎\[⏎2x + 1⏎\]
31 ¦ 2 ¦ ### ✅ Final Answer:⏎⏎> **31**⏎⏎Let me know if you want 2 more!
31 ¦ 2 ¦ **Final Answer**⏎⏎---⏎⏎**31**
31 ¦ 2 ¦ ## Final answer⏎We looked at 2 cases. The total is 31.
31 ¦ 2 ¦ Final result: 31⏎⏎It took 2 steps.
31 ¦ 2 ¦ **Answer:** 31 ✅
31 ¦ 2 ¦ Answer → 31
31 ¦ 2 ¦ Therefore x = 31. ∎
31 ¦ 2 ¦ The total is 31. This completes part 2.
31 ¦ 2 ¦ **The answer is 31.**⏎⏎**Why it works:** each of the **2** halves is counted once.
31 ¦ 2 ¦ \boxed{%⏎31%⏎}
\frac{\sqrt3}{2} ¦ 3 ¦ **Answer: √3⁄2 ≈ 0.866**
-5 ¦ 5 ¦ **Answer:** −5
-5 ¦ 5 ¦ Answer: – 5
1250 ¦ 250 ¦ The answer is **$1,250**.
12.5\% ¦ 12 ¦ Therefore, the answer is **≈ 12.5 %**.
C ¦ A ¦ **Correct option: (C) 14**⏎⏎Option A is too small, and option B is 12. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The correct answer is **C. 14**.⏎⏎B would be right if one were lost. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The answer is (C).⏎⏎Why not the others?⏎- (A) is 10.⏎- (B) is 12. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The answer is (C).⏎(B) is too small. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ We get \boxed{14}.⏎⏎So the answer is (C). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ We get 13.9, and the closest option is (C). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ **C**⏎⏎There are 12 and then 2 more. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ C. 14⏎⏎There are 12 and then 2 more. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The best answer is C ¦ How many? (A) 10 (B) 12 (C) 14
I ¦ B ¦ The answer is (I). ¦ How many? (A) 1 (B) 2 (C) 3 (D) 4 (E) 5 (F) 6 (G) 7 (H) 8 (I) 9
A ¦ B ¦ Answer: A⏎Explanation: B is 12, so it is too large. ¦ How many? (A) 10 (B) 12 (C) 14
Alice ¦ 3 ¦ Take $n = 3$. Alice always wins. ¦ Who wins, Alice or Bob?
Alice ¦ 3 ¦ Answer: Alice wins for every $n \ge 3$. ¦ Who wins, Alice or Bob?
Yes ¦ No ¦ **Answer:** Yes, for example $n = 7$. ¦ Is there such a prime?
2^{10} ¦ 2 ¦ The answer is 2**10
Ky\cos 2y ¦ \cos 2y ¦ Answer: Ky cos 2y
31 ¦ 30 ¦ So it is 31, and 30 is wrong.
Yes ¦ No ¦ Answer: Yes, there is such a prime.⏎Indeed 7 = 3 + 4 is one.
x=2, y=5 ¦ 5 ¦ First \boxed{x = 2}. Substituting gives \boxed{y = 5}. ¦ Solve the system.
31 ¦ 2 ¦ **Final Answer:** \(\boxed{31}\)⏎⏎So, in **2** steps we are done.
31 ¦ 2 ¦ \[ \boxed{31} \]⏎⏎Thus, there are thirty-one ways.
31 ¦ 2 ¦ \[ \boxed{31} \]⏎⏎So the minimum is attained at $x = 2$.
31 ¦ 2 ¦ Hence the minimum is⏎\[ \boxed{31}. \]⏎This is attained at **x = 2**.
31 ¦ 2 ¦ The minimum is \boxed{31}, attained when $x = 2$, so equality holds for 2 points.
31 ¦ 2 ¦ \[ \boxed{31} \]⏎⏎**Explanation:** there are 2 cases, so we add them.
31 ¦ 2 ¦ **Answer: 31**⏎⏎**Solution.** Let x be the count. Then 2x = 62.⏎So x = 31.
31 ¦ 2 ¦ **Answer: 31**⏎⏎Proof. We show two bounds.⏎Thus at most 2 are left, which proves the upper bound.
31 ¦ 2 ¦ **Step 4.** Add them up.⏎\[ \boxed{31} \]⏎⏎Thus 2 boxes hold them all.
31 ¦ 2 ¦ Answer: 31⏎⏎Confidence: 95%
31 ¦ 2 ¦ Explanation: 2 cases.⏎Exact Answer: 31⏎Confidence: 95%
31 ¦ 2 ¦ The answer is **31** (assuming the 2 ends are excluded).
31 ¦ 2 ¦ If we add them, the answer is 31.
31 ¦ 2 ¦ We first guess the answer is 2. If we count carefully, though, the answer is actually 31.
31 ¦ 2 ¦ (So the answer is \boxed{31}.)
31 ¦ 2 ¦ Note: 2 is prime. Thus the answer is 31.
31 ¦ 2 ¦ Check: 29 + 2 = 31, so the answer is \boxed{31}.
31 ¦ 2 ¦ There are \boxed{2} cases. Without loss of generality they agree, and the total would then be \boxed{31}.
31 ¦ 2 ¦ - Case 1: 29⏎- Case 2: 2⏎⏎**Total: 31**
31 ¦ 2 ¦ Therefore, the answer is 31.⏎⏎---⏎*Tip: try 2 more examples.*
31 ¦ 2 ¦ $$\text{Answer} = 31$$
31 ¦ 2 ¦ \[ \textbf{Answer: } 31 \]
31 ¦ 2 ¦ \[ \text{Answer: } \mathbf{31} \]
31 ¦ 2 ¦ \boxed{\text{Answer: } 31}
31 ¦ 2 ¦ \boxed{\text{The answer is } 31}
31 ¦ 2 ¦ \boxed{\text{The total is } 31.}
31 ¦ 2 ¦ \boxed{\displaystyle 31}
31 ¦ 2 ¦ \boxed {31}
31 ¦ 2 ¦ \\boxed{31}
31 ¦ 2 ¦ boxed{31}
31 ¦ 2 ¦ The answer is [31].
31 ¦ 2 ¦ Final answer: [[31]]
31 ¦ 2 ¦ The answer is "31".
31 ¦ 2 ¦ ANSWER: $31$
31 ¦ 2 ¦ **Answer**: 31 (that is, 29 + 2)
31 ¦ 2 ¦ **Answer.** 31.
31 ¦ 2 ¦ **Answer.** 31.⏎⏎We use 2 lemmas.
31 ¦ 2 ¦ Answer⏎------⏎31
31 ¦ 2 ¦ Final Answer⏎============⏎x = 31
31 ¦ 2 ¦ **Final answer:**⏎```⏎31⏎```
31 ¦ 2 ¦ **Final answer:**⏎```text⏎31⏎```
31 ¦ 2 ¦ ```python⏎print(29 + 2)⏎```⏎Output:⏎```⏎2⏎```⏎So the total is 31.
31 ¦ 2 ¦ So the total is 31.⏎```⏎for n in range(2):⏎    answer = 2⏎```
31 ¦ 2 ¦ So the total is \boxed{31}.⏎```⏎answer = 2⏎print(answer)⏎```
31 ¦ 2 ¦ ```python⏎answer = 2⏎```⏎```⏎\boxed{31}⏎```⏎The answer is \boxed{31}.
31 ¦ 2 ¦ <code>print(2)</code><output>2</output> So it is <b>31</b>.
31 ¦ 2 ¦ The answer is <code>31</code>.
31 ¦ 2 ¦ <output>\boxed{31}</output>
31 ¦ 2 ¦ <reasoning>2 cases</reasoning><result>31</result>
31 ¦ 2 ¦ Observation: there are 2 cases, so the answer is 31.
31 ¦ 2 ¦ We count.⏎**Observation:** there are 2 cases, so the answer is \boxed{31}.
31 ¦ 2 ¦ So, x = 31 (x = 2 is rejected).
31 ¦ 2 ¦ Thus x = 31, since x = 2 is extraneous.
31 ¦ 2 ¦ **Problem:** Add 29 and 2. Put the answer in \boxed{}.⏎⏎**Solution:** \boxed{31}
31 ¦ 2 ¦ The optimal cost is **$31**, with x = 2 and y = 5.
31 ¦ 2 ¦ **Optimal solution:** x = 2, y = 5⏎**Minimum cost:** 31
31 ¦ 2 ¦ We have $a = \boxed{2}$ and $b = \boxed{29}$.⏎⏎Final answer: \boxed{31}
31 ¦ 2 ¦ We have $a = \boxed{2}$ and $b = \boxed{29}$, so $a + b = \boxed{31}$. ¦ Find all a and b, and give a + b.
31 ¦ 2 ¦ First \boxed{x = 2}.⏎Then we substitute, so⏎\[ \boxed{31} \] ¦ Solve for y.
y=2e^{3t} ¦ 3 ¦ \boxed{y = Ce^{3t}}⏎Using y(0) = 2 gives C = 2. Hence⏎\boxed{y = 2e^{3t}} ¦ Solve y' = 3y, y(0) = 2.
y=2e^{3t} ¦ 3 ¦ Thus⏎⏎y(t) = 2e^{3t},⏎⏎valid for all t.
y=2e^{3t} ¦ 3 ¦ Answer:  y(t) = 2 e^(3t).⏎⏎You can check that y(0) = 2.
y=2e^{3t} ¦ 3 ¦ Hence the solution is⏎⏎  y = 2 e^{3 t}⏎⏎which satisfies y(0) = 2.
C_1e^x+C_2xe^x ¦ 3 ¦ So y = C₁eˣ + C₂xeˣ.
2te^{-t} ¦ 2 ¦ Answer: 2 te^(-t)
2ab ¦ 2 ¦ Answer: 2 ab
\frac{mv^2}{2} ¦ 2 ¦ Answer: ½ mv²
2\pi R ¦ 2 ¦ Answer: 2 pi R
n(n+1)/2 ¦ 2 ¦ Thus the sum is n(n+1)/2 for all n ≥ 1.
n ¦ 2 ¦ The answer is $n$.
n ¦ 2 ¦ The answer is $n$ for every odd prime.
x>3 ¦ 3 ¦ So the inequality holds for all x > 3.
5 ¦ 3 ¦ All 3 friends get 5 sweets. ¦ How many sweets do the 3 friends each get?
5 ¦ 3 ¦ Thus, every child gets 5 sweets.
5 ¦ 3 ¦ Thus, every child eats 5 sweets.
5 ¦ 3 ¦ So the team wins in 5 games. ¦ In how many games does it win?
\frac12 ¦ 3 ¦ \[ \boxed{\frac12} \quad \text{or} \quad \boxed{0.5} \]
\frac12 ¦ 3 ¦ \[ \boxed{\tfrac12} \]⏎or equivalently⏎\[ \boxed{2^{-1}} \]
\frac{\pi}{4} ¦ 3 ¦ Exact: \boxed{\pi/4}⏎Numerically: \boxed{0.785}
5 ¦ 3 ¦ $3 + \boxed{5} = 8$
5 ¦ 3 ¦ - \boxed{5}
5 ¦ 3 ¦ It costs $\boxed{5}/day$.
30 ¦ 3 ¦ $\boxed{30}^\circ$
5 ¦ 3 ¦ The answer is 5.⏎Alternatively, we can count pairs, which also gives 5.
5 ¦ 3 ¦ \boxed{5}⏎⏎Alternatively, 3 + 2 = 5.
5 ¦ 3 ¦ \boxed{5}⏎⏎Otherwise 3 of them are lost.
5 ¦ 3 ¦ \boxed{5}⏎⏎Sorry for the earlier mistake, where the result should be 5.
C ¦ B ¦ Thus, the answer is **(C)**, not (B). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The answer is \boxed{\text{C}}.⏎⏎So **B** is a trap. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The answer is (C) 14, because (B) is too small. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ Answer choice B is 12, too small. Answer choice C is correct. ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ This matches option (C). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ We get 14.⏎This matches option (C). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The correct option is:⏎⏎**C. 14** ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ If I had to choose, the answer would be (C). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ The answer is 13.9, which is closest to (C). ¦ How many? (A) 10 (B) 12 (C) 14
C ¦ B ¦ Answer: Option C ¦ How many? (A) 10 (B) 12 (C) 14
A ¦ B ¦ **Answer:** A. All odd n are prime. ¦ Which holds? A. All odd n are prime. B. No n is prime. C. Neither.
"""

IN_WORDS = r"""
Answer: no such $n$ exists.
Hence no such \(n\) exists.
We tried n = 3. Thus there is no such n.
The answer is all odd $n > 1$.
The answer is all primes greater than 3.
Answer: $n$ is a power of 2.
Answer: $n$ must be even.
Final answer: 2 and all odd numbers.
Answer: every multiple of 3.
The answer is any integer except 0.
We reach 12 at most. Alice always wins.
Answer: the second player wins when $n = 2024$.
Answer: the limit does not exist at $x = 0$.
Answer: there are infinitely many such $n$.
Answer: Yes, for example $n = 7$.
Answer: it is impossible with 7 coins.
"""

# Two readings ¦ the reply.
IN_DOUBT = r"""
3 ¦ 3 \times 10^8 ¦ $c = \boxed{3} \times 10^8$
5 ¦ -5 ¦ So $x = -\boxed{5}$.
x^2 ¦ x^2 + C ¦ \[ \boxed{x^2} + C \]
9 ¦ 36 ¦ The length is \boxed{9}. So the area is 36.
31 ¦ 30 ¦ ```python⏎print(f(5))⏎```⏎```output⏎31⏎```
31 ¦ 30 ¦ We count the 5 cases by program.⏎```python⏎print(f(5))⏎```⏎```output⏎31⏎```
5 ¦ 6 ¦ <answer>5</answer> Actually the answer is \boxed{6}.
"""


def mark(row):
    return grade(*row.replace("⏎", "\n").split(" ¦ "))


@pytest.mark.parametrize("row", FOUND.strip().splitlines())
def test_the_final_answer_is_found(row):
    assert mark(row).outcome == "correct"


@pytest.mark.parametrize("row", OUTRANKED.strip().splitlines())
def test_the_answer_is_what_the_reply_ends_by_asserting(row):
    answer, mentioned, reply = row.split(" ¦ ", 2)
    verdict = mark(f"{answer} ¦ {reply}")
    assert verdict.correct and verdict.sure, verdict.reason
    assert not mark(f"{mentioned} ¦ {reply}")


@pytest.mark.parametrize("reply", IN_WORDS.strip().splitlines())
def test_an_answer_in_words_is_kept_whole(reply):
    extracted = grade("1", reply).extracted
    assert len(extracted.split()) > 2 and reply.rstrip(".").endswith(extracted)


@pytest.mark.parametrize("row", IN_DOUBT.strip().splitlines())
def test_a_reply_with_two_readings_is_surely_right_by_neither(row):
    first, second, reply = row.split(" ¦ ", 2)
    verdicts = mark(f"{first} ¦ {reply}"), mark(f"{second} ¦ {reply}")
    assert any(verdicts) and not any(verdict.sure for verdict in verdicts)


def test_a_refusal_is_sure_unless_a_rival_is_the_reference():
    reply = "There are 12 cows with 31 calves."
    assert [grade(reference, reply).sure for reference in ("31", "40")] == [False, True]


@pytest.mark.parametrize("row", NOT_CREDITED.strip().splitlines())
def test_hedges_and_passing_mentions_earn_nothing(row):
    assert mark(row).outcome in ("wrong", "no_answer")


@pytest.mark.parametrize("row", FOUND.strip().splitlines()[::5])
def test_the_reference_does_not_steer_extraction(row):
    assert mark(row).extracted == mark("30 ¦ " + row.partition(" ¦ ")[2]).extracted


def test_a_reply_that_loops_has_no_answer():
    assert grade("31", "So x is 31. " * 50).outcome == "no_answer"


def test_boxes_are_listed_outermost_and_in_order():
    text = r"\boxed{\frac{1}{2}} \boxed{} \boxed{\{a\}} \boxed{x = \boxed{3}} \boxed{open \boxed{4}"
    assert boxed_contents(text) == [r"\frac{1}{2}", r"\{a\}", r"x = \boxed{3}", "4"]


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("a < b", "a < b"),
        ("<think>x</think>y<think>z</think>w", "y\nw"),
        ("x</think>y", "y"),
        ("y<think>x", "y"),
        ("<|channel|>analysis<|message|>x<|channel|>final<|message|>y", "y"),
    ],
)
def test_thinking_is_hidden(text, visible):
    assert visible_text(text) == visible
