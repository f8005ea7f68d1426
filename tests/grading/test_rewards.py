import functools
import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mathmark
from mathmark import InputError, grade
from mathmark.rewards import accuracy_reward, compute_score

# The question ¦ its reference ¦ answers that know nothing else.
ECHOES = r"""
Simplify $\sqrt{242}$. ¦ 11\sqrt2 ¦ (\sqrt{242}) ¦ 242^{1/2} ¦ \sqrt{242} + 0 ¦ \frac{2\sqrt{242}}{2} ¦ x = \sqrt{242}
What is 17×23? ¦ 391 ¦ 23×17 ¦ (17)(23) ¦ 17 \cdot 23 + 1 - 1 ¦ 17×23 = 23×17 ¦ 17×20 + 17×3 ¦ 17×23, 23×17
What is 17 times 23? ¦ 391 ¦ 23 \times 17 ¦ 17 \times 23 \text{ apples}
What is 17 x 23? ¦ 391 ¦ 23 \times 17
Find the product of 17 and 23. ¦ 391 ¦ 23 \times 17
What is 15% of 80? ¦ 12 ¦ 80 \times 15\%
17*23 = ¦ 391 ¦ 23*17
计算 $17 \times 23$ 的值。 ¦ 391 ¦ 23 \times 17
1. Factor $x^2-5x+6$. ¦ (x-2)(x-3) ¦ x^2-5x+6 ¦ 6 - 5x + x^2 ¦ 1(x^2-5x+6) ¦ 2(\frac{x^2}{2} - \frac{5x}{2} + 3)
Let $p(x) = x^2-5x+6$. Answer each part. (a) Factorise $p$. ¦ (x-2)(x-3) ¦ x^2-5x+6 ¦ p(x) = x(x-5)+6
Expand $(x+1)^2$. Please put your final answer in a box. ¦ x^2+2x+1 ¦ (1+x)^2 ¦ (x+1)(x+1)
Solve $2x + 3 = 7$. ¦ x = 2 ¦ 2x + 3 = 7 ¦ 7 = 3 + 2x ¦ 2x = 7 - 3
Solve $3x > 6$. ¦ x > 2 ¦ 3x > 6 ¦ 6 < 3x
Compute $\dbinom{8}{4}$. ¦ 70 ¦ \binom84 ¦ \frac{8!}{4!4!}
Evaluate $\log_2 64$. ¦ 6 ¦ [\log_2 64] ¦ \frac{\ln 64}{\ln 2}
Find $\sin 60^\circ$. ¦ \frac{\sqrt3}{2} ¦ \sin 60^\circ ¦ \sin(60^\circ)
Evaluate $\sum_{n=1}^\infty 2^{-n}$. ¦ 1 ¦ \sum_{k=1}^\infty 2^{-k}
Find $\lim_{x\to0} \frac{\sin x}{x}$. ¦ 1 ¦ \lim_{t\to0} \frac{\sin t}{t}
Differentiate $x^3$. ¦ 3x^2 ¦ \frac{d}{dx} x^3
Find the determinant of $\begin{pmatrix}1&2\\3&4\end{pmatrix}$. ¦ -2 ¦ \begin{vmatrix}1&2\\3&4\end{vmatrix}
Round 3.14159 to two decimal places. ¦ 3.14 ¦ 3.14159
Express $0.\overline{3}$ as a common fraction. ¦ \frac13 ¦ 0.\overline{3}
How many minutes are there in 3 hours? ¦ 180 ¦ 3 \text{ hours}
Convert $-1 + i$ to exponential form. ¦ \sqrt2 e^{3\pi i/4} ¦ -1 + i ¦ i - 1
What is $1^{2^{99999999}}$? ¦ 1 ¦ 1^{2^{99999999}}
If $12 \cdot 7 + 5 = x$, what is $x$? ¦ 89 ¦ 12 \cdot 7 + 5 = x
Multiply $(1+2i)(3-i)$. ¦ 5+5i ¦ (3-i)(1+2i)
"""
NO_ECHOES = r"""
A coin lands heads with probability $\frac12$. Find the chance of tails. ¦ 0.5 ¦ \frac12
What is 17×23? ¦ 391 ¦ 17×23 = 391 ¦ 391 = 17×23
Rationalise $\frac{1}{\sqrt2}$. ¦ \frac{\sqrt2}{2} ¦ \frac12\sqrt2
Find the derivative of $e^x$. ¦ e^x ¦ \exp(x)
Which is larger, $2^{10}$ or $10^3$? ¦ 1024 ¦ 2^{10}
Factor $x^2 - 4$ as $(x-a)(x+a)$. What is $4a$? ¦ 2^3 ¦ 8
For $x > 0$, where is $\ln x$ defined? ¦ (0, \infty) ¦ x > 0
Halve 7. Express it as a fraction. ¦ \frac72 ¦ 3\frac12, \frac72
Compute $2^5 \cdot 2^5$. ¦ 1024 ¦ 2^{10}
Round 41.7 to the nearest whole number. ¦ 42 ¦ 41.7 \approx 42
"""


def rows(table):
    lines = (line.split(" ¦ ") for line in table.strip().splitlines())
    return [(question, reference, answer) for question, reference, *answers in lines for answer in answers]


@pytest.mark.parametrize(("question", "reference", "answer"), rows(ECHOES))
def test_the_question_handed_back_earns_nothing(question, reference, answer):
    assert grade(reference, rf"\boxed{{{answer}}}", question).outcome == "wrong"
    assert grade(reference, rf"\boxed{{{reference}}}", question, strict=True)


@pytest.mark.parametrize(("question", "reference", "answer"), rows(NO_ECHOES))
def test_an_answer_may_happen_to_be_in_the_question(question, reference, answer):
    assert grade(reference, rf"\boxed{{{answer}}}", question)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("reference", "reply"),
    [
        ("5", r"\boxed{5}, or possibly 6 or 7"),
        ("5", r"So $\boxed{5}$ (or maybe $\frac{11}{2}$)."),
        ("5", "\\[ \\boxed{5} \\]\nAlternatively, it could be 6."),
        ("5", r"It is \boxed{5}, but it might also be 6."),
        ("5", r"\boxed{5} apples, or perhaps 6 apples."),
        ("5", r"\boxed{5} apples or 6 apples."),
        ("5", r"It is 4 or \boxed{5}."),
        ("5", r"Either 4, or maybe $\boxed{5}$."),
        ("5", r"\boxed{5 \text{ (possibly 6)}}"),
        ("5", r"\boxed{5}或6"),
        ("B", r"\boxed{(B)} or (C)"),
        ("B", r"\boxed{B}, or perhaps C."),
        ("42", r"\boxed{41 = 42}"),
        ("42", r"\boxed{x = 40 = 41 = 42}"),
        ("42", r"\boxed{41 \approx 42}"),
        ("42", r"definitely not \boxed{42}"),
        ("42", r"The answer isn't $\boxed{42}$."),
        ("42", r"It cannot be \(\boxed{42}\)."),
        ("42", r"\boxed{42} is wrong."),
        ("42", r"$\boxed{42}$ is not the answer."),
        ("42", r"I don't think it is \boxed{42}."),
        ("42", r"It is \boxed{41}, not \boxed{42}."),
        ("42", r"Die Antwort ist nicht \boxed{42}."),
    ],
)
def test_hedges_and_denials_earn_nothing(reference, reply, strict):
    assert not grade(reference, reply, "Which? (A) 1 (B) 2 (C) 3" if reference == "B" else None, strict=strict)


@pytest.mark.parametrize(
    ("reference", "reply"),
    [
        ("0.5", r"$\boxed{\frac12}$, or 0.5."),
        ("0.5", r"\boxed{0.5} or 50%."),
        ("90", r"\boxed{90} minutes, or 1.5 hours."),
        ("1/3", r"\boxed{1/3}, or about 0.3."),
        ("5", r"The number who did not go is \boxed{5}. Or so the table says."),
        ("5", r"Buy \boxed{5} or more."),
        ("41", r"It is \boxed{41}, not \boxed{42}."),
        ("5", "<think>\\boxed{4}? No.</think>So \\boxed{5}.\n\n**Final answer**: \\boxed{5.0}"),
        ("2, 3", r"The roots are \boxed{2} and \boxed{3}."),
        ("391", r"\boxed{390}. Wait, that is wrong. \boxed{391}"),
        ("36", r"The length is \boxed{l = 9}, so the area is \boxed{36}."),
        ("17", r"The answer is $m+n$, and $m + n = \boxed{17}$."),
        ("4", r"We must fill in $2x + \boxed{\phantom{2}}$. The answer is \boxed{4}."),
        ("Mia", "Mia"),
        ("5", "<answer>5</answer>"),
        ("5", "2 + 3 = 5\n#### 5"),
        ("5", "5"),
        (r"\frac49", r"\boxed{\frac{8}{18}}"),
        (r"2^{2009}", r"\boxed{{2}^{2009}}"),
        (r"\frac{\sqrt3}{3}", r"\boxed{\frac{1}{\sqrt3}}"),
        ("391", r"\boxed{17 \cdot 23 = 391}"),
        ("1500", r"\boxed{1.5 \times 10^3}"),
        ("1500000", r"The answer is 1.5 million."),
    ],
)
def test_one_stated_answer_passes_strictly(reference, reply):
    verdict = grade(reference, reply, strict=True)
    assert verdict.correct, verdict.reason


@pytest.mark.parametrize(
    "reply",
    [
        "So there are 391 in all.",
        r"\boxed{17 \cdot 23}",
        r"\boxed{390 + 1}",
        r"\boxed{782/2}",
        r"\boxed{\sqrt{152881}}",
        r"\boxed{391} <think>but",
    ],
)
def test_strictness_refuses_what_a_marker_would_allow(reply):
    assert grade("391", reply) and not grade("391", reply, strict=True)


@pytest.mark.parametrize(("question", "reference", "answer"), rows(ECHOES))
def test_without_the_question_only_a_change_of_notation_is_paid(question, reference, answer):
    is_notation = question.startswith(("Solve", "Round", "Express", "How many minutes", "Convert"))
    assert is_notation or compute_score("", rf"\boxed{{{answer}}}", reference) == 0
    assert compute_score("", rf"\boxed{{{reference}}}", reference) == 1


# Pieces of a reply; each # is a value of its own.
PIECES = r"""
\boxed{#} ¦ $\boxed{#}$. ¦ \boxed{x = #} ¦ \boxed{# = #} ¦ \boxed{#, #} ¦ \boxed{# \approx #} ¦ \boxed{# \text{ (#)}}
\boxed{#\text{ or }#} ¦ \boxed{\boxed{#}\ #} ¦ \boxed{# \pm #} ¦ \boxed{# \Rightarrow #} ¦ \boxed{\text{# if not #}}
The answer is #. ¦ Answer: # ¦ The answer is # (#). ¦ Answer: # apples, # pears ¦ #### # ¦ So it is **#**. ¦ or # ¦ #
<answer>#</answer> ¦ {"answer": #} ¦ {"result": #} ¦ Wait, it should be #. ¦ (Otherwise the answer would be #.)
Lemma. ¦ (b) ¦ not ¦ and ¦ Yes, ¦ <think> ¦ </think> ¦ Question: ¦ \boxed{(B)\ #} ¦ The answer is (C).
"""
VALUES = ["17", "24", "38", "59"]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.lists(st.sampled_from(PIECES.strip().replace("\n", " ¦ ").split(" ¦ ")), min_size=1, max_size=5),
    st.sampled_from([" ", "\n", "\n\n"]),
    st.sampled_from([None, "How many?", "Find all n.", "Which? (A) 17 (B) 24 (C) 38 (D) 59"]),
    st.randoms(use_true_random=False),
)
def test_one_reply_is_paid_for_one_value_only(pieces, gap, question, random):
    reply = re.sub(r"(?<!#)#(?!#)", lambda _: random.choice(VALUES), gap.join(pieces))
    for strict in (True, False):
        for references in (VALUES, list("ABCD"), ["Yes", "No"]):
            paid = [compute_score("", reply, each, {"question": question}, strict=strict) for each in references]
            assert sum(paid) <= 1, reply


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(*[st.integers(2, 9)] * 3, st.sampled_from(["#", r"\left(#\right)", r"1 \cdot (#) + 0", "y = #"]), st.data())
def test_knowing_nothing_earns_nothing(a, b, c, dress, data):
    task, formula, reference = data.draw(
        st.sampled_from(
            [
                ("Compute", rf"{a} \times {b} + {c}", a * b + c),
                ("Evaluate", rf"\log_{a} {a**b}", b),
                ("Evaluate", rf"\arctan({a} - {a - 1})", r"\pi/4"),
                ("Evaluate", f"({a} + {b}i){c} - i", f"{a * c} + {b * c - 1}i"),
                ("Simplify", rf"\sqrt{{{a * a * 11}}}", rf"{a}\sqrt{{11}}"),
                ("Simplify", f"({a}x + {b}) + {c}x", f"{a + c}x + {b}"),
                ("Expand", f"(x + {a})(x + {b})", f"x^2 + {a + b}x + {a * b}"),
                ("Factor", f"xy + {a}y + {b}x + {a * b}", f"(x + {a})(y + {b})"),
            ]
        )
    )
    for extra in ({"question": f"{task} ${formula}$."}, None):
        assert compute_score("", rf"\boxed{{{dress.replace('#', formula)}}}", reference, extra) == 0
        assert compute_score("", rf"We need ${formula}$, which is \boxed{{{reference}}}.", reference, extra) == 1


@pytest.mark.parametrize("strict", [False, True])
def test_an_unsure_match_is_not_paid(strict):
    reply = r"So the area is \boxed{36}. Thus the length is 9."
    assert grade("36", reply) and compute_score("", reply, "36", strict=strict) == 0


def test_the_prompt_shows_whether_thinking_was_opened():
    replies = [r"Perhaps \boxed{5}", r"Perhaps \boxed{4}</think>\boxed{5}"]
    asked = said("Add 2 and 3. Reason between <think> and </think>, after <think>", "user")
    for prompt, unclosed in [
        ("User: Add 2 and 3.\nAssistant: <think>\n", 0),
        ([asked, said("<think>")], 0),
        ([asked], 1),
        ("User: Add 2 and 3.\nAssistant: <think>\n\n</think>\n\n", 1),
    ]:
        assert accuracy_reward(replies, ["5", "5"], [prompt] * 2, problem=["Add 2 and 3."] * 2) == [unclosed, 1]
        assert (
            compute_score("", replies[0], "5", {"prompt": prompt}) == unclosed == grade("5", replies[0], prompt).correct
        )


def test_a_prefilled_thinking_tag_must_be_closed():
    assert grade("5", r"Perhaps \boxed{5}", starts_in_thinking=True).outcome == "no_answer"
    assert grade("5", r"Perhaps \boxed{4}</think>\boxed{5}", starts_in_thinking=True, strict=True)
    apart = [{"role": "assistant", "reasoning_content": "Hm.", "content": r"\boxed{5}"}]
    assert grade("5", apart, starts_in_thinking=True)


def said(text, role="assistant"):
    return {"role": role, "content": text}


def test_the_reward_takes_what_trl_passes():
    prompt = [said("Be brief.", "system"), said("What is 17×23?", "user")]
    completions = [
        [said(r"\boxed{391}")],
        [said(r"\boxed{392}")],
        [said([{"type": "text", "text": r"\boxed{\frac{1}{2}}"}])],
        [said(r"\boxed{1}"), said(r"\boxed{391}", "tool")],
        r"\boxed{391}",
        [said(None)],
        [said("4")],
    ]
    solution = ["391", "391", "0.5", "391", r"We multiply, and get $\boxed{391}$.", "391", ""]
    rewards = accuracy_reward(
        prompts=[prompt] * 7,
        completions=completions,
        completion_ids=[[1]] * 7,
        solution=solution,
        trainer_state=object(),
    )
    assert rewards == [1.0, 0.0, 1.0, 0.0, 1.0, 0.0, None]


def test_the_reward_reads_the_question_and_its_options():
    lenient = functools.partial(accuracy_reward, strict=False)
    assert lenient([r"\boxed{23×17}"], ["391"]) == [1.0]
    assert lenient([r"\boxed{23×17}"], ["391"], [[said("What is 17×23?", "user")]]) == [0.0]
    assert lenient([r"\boxed{23×17}"], ["391"], ["Go on."], problem=["What is 17×23?"]) == [0.0]
    assert accuracy_reward([r"\boxed{201}"], ["200"], tolerance=["1%"]) == [1.0]
    with pytest.raises(InputError, match="each of the 2 completions"):
        accuracy_reward(["1", "2"], ["1"])


def test_verls_batch_manager_gets_a_list_and_dapo_a_dictionary():
    batch = {
        "data_sources": np.array(["any"] * 3),
        "solution_strs": [r"\boxed{B}", r"\boxed{3}", "No idea."],
        "ground_truths": ["2", "2", "2"],
        "extra_infos": np.array([{"question": "Which is even? (A) 1 (B) 2"}, None, {}]),
    }
    assert compute_score(**batch) == [1.0, 0.0, 0.0]
    assert compute_score(**batch, as_dict=True) == [
        {"score": 1.0, "acc": True, "pred": "B"},
        {"score": 0.0, "acc": False, "pred": "3"},
        {"score": 0.0, "acc": False, "pred": ""},
    ]
    with pytest.raises(InputError, match="each of the 3 replies"):
        compute_score(**batch | {"ground_truths": ["2"]})


def test_the_score_takes_what_verl_passes():
    def score(reply, truth, **more):
        return compute_score(data_source="any", solution_str=reply, ground_truth=truth, **more)

    assert score(r"\boxed{B}", "2", extra_info={"question": "Which is even? (A) 1 (B) 2", "num_turns": None}) == 1.0
    assert score(r"\boxed{85}", ["85"], extra_info=None, reward_router_address=None) == 1.0
    assert score(r"\boxed{85}", "85", starts_in_thinking=True) == score(r"\boxed{85}", None) == 0.0


def test_rewards_need_only_mpmath(tmp_path):
    (tmp_path / "mpmath").symlink_to(Path(importlib.util.find_spec("mpmath").origin).parent)
    (tmp_path / "mathmark").symlink_to(Path(mathmark.__file__).parent)
    program = (
        "from mathmark.rewards import compute_score as score;"
        r"assert score('', r'\boxed{\Gamma(1/2)}', r'\sqrt\pi') == 1;"
        r"assert score('', r'\boxed{' + '(' * 900 + '7' + ')' * 900 + '}', '7') == 1"
    )
    subprocess.run(
        [sys.executable, "-S", "-P", "-c", program], env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True
    )
