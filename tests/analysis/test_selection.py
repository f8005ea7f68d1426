import tracemalloc
from collections import defaultdict
from itertools import combinations
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mathmark.analysis.selection import best_of_k, majority_vote, pass_at_k, vote

quick = settings(derandomize=True, max_examples=60, deadline=None)
# Whether it is right, its answer, and its score.
problems = st.lists(
    st.tuples(st.booleans(), st.sampled_from([None, 0, 1, 2]), st.sampled_from([0.0, 0.25, 0.5, 1.0])),
    min_size=1,
    max_size=7,
)


def by_brute_force(samples, rule):
    return [mean(rule(draw) for draw in combinations(samples, k)) for k in range(1, len(samples) + 1)]


def best(draw):
    top = max(score for _, _, score in draw)
    return mean(float(right) for right, _, score in draw if score == top)


def voted(draw):
    groups = defaultdict(list)
    for sample in draw:
        if sample[1] is not None:
            groups[sample[1]].append(sample)
    candidates = [(mean(float(s[0]) for s in group), None, sum(s[2] for s in group)) for group in groups.values()]
    return best(candidates) if candidates else mean(float(right) for right, _, _ in draw)


@quick
@given(problems)
def test_every_rule_equals_its_mean_over_all_draws(samples):
    right, answers, scores = map(list, zip(*samples, strict=True))
    ks = range(1, len(samples) + 1)
    unweighted = [(is_right, answer, 1) for is_right, answer, _ in samples]
    assert pass_at_k(right, ks) == pytest.approx(by_brute_force(samples, lambda d: float(any(s[0] for s in d))))
    assert best_of_k(right, scores, ks) == pytest.approx(by_brute_force(samples, best))
    assert vote(right, answers, scores, ks) == pytest.approx(by_brute_force(samples, voted))
    assert majority_vote(right, answers, ks) == pytest.approx(by_brute_force(unweighted, voted))


@pytest.mark.parametrize("right", [[True, True, False, False], [False, False, True, True]])
def test_a_tie_is_not_broken_by_the_reference_or_by_order(right):
    assert majority_vote(right, [0, 0, 1, 1], [4]) == [0.5]
    assert best_of_k(right, [1, 1, 1, 1], [4]) == [0.5]


def test_replies_without_an_answer_cannot_outvote_one():
    assert majority_vote([False, False, False, True], [None, None, None, 0], [4]) == [1]


def test_votes_over_too_many_draws_are_close_and_repeatable():
    right = [True] * 36 + [False] * 28
    arguments = right, [int(is_right) for is_right in right], [1.0] * 64, [1, 15, 64]
    exact = [36 / 64, stats.hypergeom.sf(7, 64, 36, 15), 1]
    assert vote(*arguments) == pytest.approx(exact, abs=0.025)
    assert vote(*arguments) == vote(*arguments)


def test_a_vote_among_thousands_of_answers_needs_little_memory():
    right = [True] * 96 + [False] * 4000
    tracemalloc.start()
    first, last = majority_vote(right, [0] * 96 + list(range(1, 4001)), [1, 4096])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (first, last) == pytest.approx((96 / 4096, 1)) and peak < 50e6


def test_thousands_of_samples_do_not_overflow():
    right = [True] + [False] * 1999
    assert pass_at_k(right, [1000]) == [0.5]
    assert best_of_k(right, [-position for position in range(2000)], [1000]) == pytest.approx([0.5])
