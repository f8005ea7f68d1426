from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.grading import grade, same_answer
from mathmark.maths.spellings import words
from mathmark.maths.thinking import split_thinking
from mathmark.schemas.vocabulary import SCORER_OUTCOMES

quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)

fractions = st.builds(Fraction, st.integers(-(10**7), 10**7), st.integers(1, 60))
replies = st.sampled_from(
    [r"Hence $\boxed{#}$.", "Answer: #", "2 + 2 = 4\n#### #", "The answer is **#**.", '{"answer": "#"}', "So it is #."]
)
notation = st.sampled_from(
    [
        *sorted(words(r"\frac \sqrt \boxed \text \pm \cup \infty \le { } ( ) [ ] ^ _ ! | , = + - / . % 0 1 99 x e")),
        " or ",
    ]
)


def spellings(value):
    sign, top, bottom = "-" * (value < 0), abs(value.numerator), value.denominator
    whole, rest = divmod(top, bottom)
    found = [rf"{sign}\frac{{{top}}}{{{bottom}}}", f"{sign}{3 * top}/{3 * bottom}", f"x = {sign}{top} ÷ {bottom}"]
    found.append(rf"{sign}\sqrt{{{top**2}/{bottom**2}}}")
    if rest:
        found += [f"{sign}{whole} {rest}/{bottom}", rf"{sign}{whole}\tfrac{{{rest}}}{{{bottom}}}"]
    if 100 % bottom == 0:
        found += [f"{float(value):,.2f}", f"{sign}{top * 100 // bottom}e-2"]
    return found


def reply_with(template, answer):
    before, _, after = template.rpartition("#")
    return before + answer + after


@quick
@given(fractions, replies, st.data())
def test_equal_values_match_in_any_spelling(value, template, data):
    reference, answer = (data.draw(st.sampled_from(spellings(value))) for _ in range(2))
    assert grade(reference, reply_with(template, answer)).correct
    assert same_answer(reference, answer)


@quick
@given(fractions, replies, st.sampled_from([1, -1, 10, Fraction(1, 10)]), st.data())
def test_changed_values_do_not_match(value, template, change, data):
    reference = data.draw(st.sampled_from(spellings(value)[:4]))
    for other in {value + change, -value} - {value}:
        answer = data.draw(st.sampled_from(spellings(other)))
        assert grade(reference, reply_with(template, answer)).outcome == "wrong"


@quick
@given(*[st.integers(-30, 30)] * 2)
def test_a_product_matches_its_expansion_and_no_other(a, b):
    product = f"(x{a:+})(x{b:+})"
    assert grade(product, f"x^2{a + b:+}x{a * b:+}").correct
    assert not grade(product, f"x^2{a + b:+}x{a * b + 1:+}").correct


@quick
@given(st.lists(st.integers(-99, 99), min_size=3, max_size=6, unique=True))
def test_order_is_free_in_a_set_and_fixed_in_a_tuple(values):
    listed, turned = (", ".join(map(str, order)) for order in (values, values[1:] + values[:1]))
    assert grade(rf"\{{{listed}\}}", turned).correct
    assert not grade(f"({listed})", f"({turned})").correct
    assert not grade(listed, turned.partition(",")[2]).correct


@quick
@given(st.integers(2, 9), st.integers(10**6, 10**12), st.integers(1, 9))
def test_giants_match_only_when_equal(base, exponent, extra):
    giant = f"{base}^{{2^{{{exponent}}}}}"
    assert grade(giant, f"{base**2}^{{2^{{{exponent - 1}}}}}").outcome == "correct"
    assert grade(giant, f"{giant} + {extra}").outcome == "wrong"
    assert grade(giant, f"{base}^{{2^{{{exponent}}} + {extra}}}").outcome == "wrong"


@settings(quick, max_examples=400)
@given(*[st.text(max_size=30) | st.lists(notation, max_size=14).map("".join)] * 3)
def test_no_text_makes_it_raise(reference, answer, question):
    assert grade(reference, answer, question).outcome in SCORER_OUTCOMES
    assert grade(reference, rf"\boxed{{{answer}}}", question).outcome in SCORER_OUTCOMES


@quick
@given(
    st.lists(st.sampled_from(["<think>", "</think>", "a", r"\boxed{5}", r"\boxed{6}.", "\n", "assistantfinal"])).map(
        "".join
    )
)
def test_a_stored_reply_gets_the_verdict_of_the_raw_one(reply):
    assert grade("5", split_thinking(reply)[0]).outcome == grade("5", reply).outcome
