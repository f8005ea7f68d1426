import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.reasoning.steps import split_steps


@pytest.mark.parametrize(
    ("gap", "steps"),
    [
        ("\n", []),
        ("\n", ["One line."]),
        ("\n", ["She has 2 + 3 = 5.", "She eats 1.", "#### 4"]),
        ("\r\n\r\n", ["First paragraph,\r\nin two lines.", "Second paragraph."]),
        ("\n\n", ["We plan.", "1. Add.\n\n   More on adding.", "2. Multiply:\n   - by two\n   - by three"]),
        ("\n", ["### Step 1: Add\n1. the tens\n2. the units", "**Step 2:** Divide"]),
        ("\n\n", ["The sum is\n\n\\[\n1 + 2\n\n= 3\n\\]", "Then we get:\n\n$$\nx\n\n$$", "Done."]),
        ("\n", ["So\n\\begin{align*}\n1. x &= 2 \\\\[2pt]\n2. y &= 3\n\\end{align*}", "Done."]),
        ("\n", ["Total = 3 + 4\n= 7", "Done."]),
        ("\n\n", ["## Area\n\nIt is 6.", "## Perimeter\n\nIt is 10."]),
        ("\n\n", ["Run\n\n```\na = 1\n\nb = 2\n```", "Done."]),
        ("\n\n", ["An unclosed \\[ display", "swallows nothing."]),
    ],
)
def test_the_steps_are_found(gap, steps):
    assert split_steps(f"\n{gap.join(steps)} \n") == steps


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["\n", "\n\n", " ", "a", ":", "1. ", "Step 2", "$$", "\\[", "\\]", "# "])))
def test_steps_are_verbatim_in_order_and_lose_only_white_space(parts):
    rest = "".join(parts)
    for step in split_steps(rest):
        assert step
        assert rest.lstrip().startswith(step)
        rest = rest.lstrip().removeprefix(step)
    assert not rest.strip()
