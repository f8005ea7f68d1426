from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from mathmark.analysis.paired import Clusters, holm, macro_interval, mean_difference, sign_flip_test
from mathmark.warehouse.intervals import t_quantile

quick = settings(derandomize=True, max_examples=40, deadline=None)


def difference_interval(clusters, samples):
    return macro_interval([(clusters, samples)])


def clusters_of(gains, problems=1):
    return [Clusters(float(gain), problems, times) for gain, times in Counter(gains).items()]


def flips(gained, lost, same):
    return clusters_of([1] * gained + [-1] * lost + [0] * same)


@quick
@given(st.integers(0, 3000), st.integers(0, 3000))
def test_one_reply_a_problem_is_mcnemars_exact_test(gained, lost):
    expected = mcnemar([[5, gained], [lost, 5]], exact=True).pvalue
    assert sign_flip_test(flips(gained, lost, 10)) == pytest.approx(expected, rel=1e-8, abs=1e-290)


@quick
@given(st.lists(st.integers(-12, 12), min_size=2, max_size=9), st.sampled_from([3, 4, 12]))
def test_several_samples_give_the_exact_permutation_test(gains, samples):
    expected = stats.permutation_test([gains], np.sum, permutation_type="samples", vectorized=True).pvalue
    assert sign_flip_test(clusters_of(np.array(gains) / samples)) == pytest.approx(expected)


@quick
@given(st.floats(0, 6.5).map(lambda power: 10**power) | st.integers(1, 30))
def test_the_t_quantile_is_scipys(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=2e-7)


def test_one_cluster_that_dwarfs_the_rest_leaves_the_whole_range():
    assert difference_interval([Clusters(10.0, 100_000, 1), Clusters(0.0, 1, 1)], 1) == (-1, 1)


def test_gains_on_no_lattice_take_the_normal_limit():
    gains = np.random.default_rng(0).normal(0.03, 0.3, 400)
    assert sign_flip_test(clusters_of(gains)) == pytest.approx(stats.ttest_1samp(gains, 0).pvalue, abs=0.005)


def test_one_reply_a_problem_is_bonett_and_prices_interval():
    gained, lost = (7 + 1) / 102, (18 + 1) / 102
    margin = stats.norm.ppf(0.975) * np.sqrt((gained + lost - (gained - lost) ** 2) / 102)
    expected = (gained - lost - margin, gained - lost + margin)
    assert difference_interval(flips(7, 18, 75), 1) == pytest.approx(expected)


def test_many_problems_approach_the_paired_t_interval():
    gains = np.random.default_rng(0).integers(-3, 5, 500) / 8
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    assert difference_interval(clusters_of(gains), 8) == pytest.approx(expected, abs=5e-4)


@quick
@given(st.lists(st.integers(-4, 4), min_size=1, max_size=30))
def test_the_interval_is_open_and_holds_the_estimate(gains):
    clusters = clusters_of(np.array(gains) / 4)
    low, high = difference_interval(clusters, 4)
    assert -1 <= low <= mean_difference(clusters) <= high <= 1
    assert low < high


@pytest.mark.parametrize("p_values", [[0.3], [0.04, 0.001, 0.03, 0.03, 0.9], [0.6, 0.0, 0.7, 0.011, 0.01]])
def test_holm_agrees_with_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def simulated(rng, stems, parts, samples, shift):
    """Two models on the same stems; the second is better by `shift` on average, and by more on some stems."""
    ease = rng.uniform(0.3, 0.65, (stems, 1))
    edge = shift + rng.uniform(-0.25, 0.25, (stems, 1))
    before = rng.binomial(samples[0], ease, (stems, parts)) / samples[0]
    after = rng.binomial(samples[1], ease + edge, (stems, parts)) / samples[1]
    return clusters_of((after - before).sum(axis=1).round(12), parts)


DESIGNS = [(30, 1, (1, 1)), (200, 1, (1, 1)), (30, 1, (8, 8)), (100, 1, (1, 8)), (15, 4, (1, 1))]


@pytest.mark.parametrize(("stems", "parts", "samples"), DESIGNS)
def test_the_interval_covers_the_truth(stems, parts, samples):
    rng = np.random.default_rng(0)
    bounds = [difference_interval(simulated(rng, stems, parts, samples, 0.08), min(samples)) for _ in range(1000)]
    assert 0.93 <= np.mean([low <= 0.08 <= high for low, high in bounds]) <= 0.975


@pytest.mark.parametrize(("stems", "parts", "samples"), DESIGNS)
def test_equal_models_are_seldom_called_different(stems, parts, samples):
    rng = np.random.default_rng(0)
    alarms = [sign_flip_test(simulated(rng, stems, parts, samples, 0)) < 0.05 for _ in range(1000)]
    assert 0.01 <= np.mean(alarms) <= 0.06
