"""What a sentence says besides its answer. Each row is: reference ¦ reply ¦ perhaps a question."""

import pytest

from mathmark.grading import grade

SURELY_RIGHT = r"""
8 litres ¦ The volume is 8,000 cm³, which is 8 litres.
2 hr 30 min ¦ 10 ÷ 4 = 2.5, which is 2 hours 30 minutes. ¦ How long do 10 km take at 4 km/h?
2.5 ¦ The time is 2.5 hours, which is 150 minutes.
1/3 ¦ The probability is 1/3, which is about 0.33.
0.25 ¦ The answer is 0.25, which is 25%.
2x ¦ The derivative is 2x, which is x + x.
12 ¦ The answer is 12 because 3 × 4 = 12.
12 ¦ The total is 12, since each of the 3 boxes holds 4. ¦ There are 3 boxes of 4. How many are there?
12 ¦ With 3 boxes of 4, and 7 spare, the total is 12.
12 ¦ The total is 12, not 13.
12 ¦ The sum of all odd terms is 12.
12 ¦ Adding them all up, she has 12 apples.
7 ¦ The least value is 7, reached at x = 2.
No. ¦ So **no**, it is not compact. ¦ Is the ball compact?
\frac{1}{4(x-2)}-\frac{1}{4(x+2)} ¦ \frac14(\frac1{x-2}-\frac1{x+2}) ¦ Write it in partial fractions.
\frac{1}{2a(x-a)}-\frac{1}{2a(x+a)} ¦ \frac1{2a}(\frac1{x-a}-\frac1{x+a}) ¦ Write it in partial fractions.
"""
UNSURE = r"""
8 litres ¦ The volume is 8,000 cm³, which is 80 litres.
2.5 ¦ 10 ÷ 4 = 2.5, which is 2 hours 50 minutes. ¦ How many hours do 10 km take at 4 km/h?
8 litres ¦ The volume is 8,000 cm³, which is 20 litres. ¦ How much does a cube of side 20 cm hold?
1/3 ¦ The probability is 1/3, which is about 0.43.
0.25 ¦ The answer is **0.25**, which is 2.5%.
2x ¦ The derivative is 2x, which is x + y.
5 ¦ The total is 5, which is six.
3 ¦ The root is 3, which is x = 5.
(-\infty,2)\cup(2,5)\cup(5,\infty) ¦ The domain is all real numbers except x = 2 and x = 5. ¦ Find the domain of f.
5 ¦ It holds for every number other than x = 2 or x = 5. ¦ Find x.
5 ¦ The value is just under 5.
5 ¦ The value is 5 or more.
No ¦ So no, unless it is finite. ¦ Is the ball compact?
Yes ¦ Clearly no, it is not compact. ¦ Is the ball compact?
[0.2, 0.8] ¦ \boxed{(1/5, 4/5)} ¦ Normalise the weights 1 and 4.
"""
SURELY_WRONG = r"""
9 litres ¦ The volume is 7,000 cm³, which is 7 litres.
Yes ¦ So **no**, it is not compact. ¦ Is the ball compact?
[1, 4] ¦ \boxed{(1, 4)} ¦ Find the range of f.
\frac14(\frac1{x-2}-\frac1{x+2}) ¦ \frac{1}{(x-2)(x+2)} ¦ Write it in partial fractions.
\frac1x+\frac1{x+2} ¦ \frac{2(x+1)}{x(x+2)} ¦ Write it in partial fractions.
\frac1x-\frac1{x+1} ¦ \frac1x(1-\frac{x}{x+1}) ¦ Write it in partial fractions.
"""


@pytest.mark.parametrize("row", SURELY_RIGHT.strip().splitlines())
def test_working_and_agreeing_restatements_add_no_doubt(row):
    verdict = grade(*row.split(" ¦ "))
    assert verdict.correct and verdict.sure, verdict.reason


@pytest.mark.parametrize("row", UNSURE.strip().splitlines())
def test_what_is_not_accounted_for_leaves_doubt(row):
    assert not grade(*row.split(" ¦ ")).sure


@pytest.mark.parametrize("row", SURELY_WRONG.strip().splitlines())
def test_a_wrong_answer_is_still_surely_refused(row):
    verdict = grade(*row.split(" ¦ "))
    assert verdict.outcome == "wrong" and verdict.sure, verdict.reason
