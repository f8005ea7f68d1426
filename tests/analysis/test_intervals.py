from importlib.resources import files

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

TRIALS = 2000


@pytest.fixture(scope="module")
def intervals():
    """From arrays of hits and tries, with a row for each trial and a column for each cluster."""
    connection = duckdb.connect()
    connection.execute(files("mathmark.schemas").joinpath("views/00_intervals.sql").read_text())

    def compute(hits, tries):
        hits = np.atleast_2d(hits)
        trial = np.repeat(np.arange(len(hits)), hits.shape[1])
        tries = np.broadcast_to(tries, hits.shape)
        connection.register("clusters", pa.table({"trial": trial, "hits": hits.ravel(), "tries": tries.ravel()}))
        sql = "SELECT share_low(hits, tries), share_high(hits, tries) FROM clusters GROUP BY trial ORDER BY trial"
        return np.array(connection.execute(sql).fetchall())

    return compute


@pytest.mark.parametrize("problems", [1, 2, 7, 30, 500])
def test_one_reply_a_problem_gives_wilsons_interval(intervals, problems):
    right = np.arange(problems + 1)
    hits = (np.arange(problems) < right[:, None]).astype(int)
    expected = np.transpose(proportion_confint(right, problems, method="wilson"))
    assert intervals(hits, 1) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("right", [0, 11, 30])
def test_copies_of_a_reply_add_no_certainty(intervals, right):
    hits = (np.arange(30) < right).astype(int)
    assert intervals(8 * hits, 8) == pytest.approx(intervals(hits, 1))


def test_the_clustered_size_is_that_of_statsmodels_robust_variance(intervals):
    rng = np.random.default_rng(1)
    tries = np.full(60, 6)
    hits = rng.binomial(tries, rng.beta(2, 1, 60))
    replies = np.concatenate([np.arange(n) < h for h, n in zip(hits, tries, strict=True)]).astype(float)
    fit = sm.OLS(replies, np.ones(len(replies))).fit(
        cov_type="cluster", cov_kwds={"groups": np.repeat(np.arange(60), tries)}
    )
    share = replies.mean()
    size = share * (1 - share) / fit.bse[0] ** 2 * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 59)) ** 2
    expected = proportion_confint(share * size, size, method="wilson")
    assert intervals(hits, tries)[0] == pytest.approx(expected, abs=1e-6)


def test_nothing_graded_has_no_interval(intervals):
    assert intervals([0, 0], 0).tolist() == [[None, None]]


@pytest.mark.parametrize(
    ("problems", "sizes", "accuracy", "likeness"),
    [
        (30, [1], 0.5, 0.5),
        (100, [1], 0.9, 0.5),
        (10, [8], 0.5, 0.3),
        (30, [4], 0.3, 0.1),
        (30, [16], 0.8, 0.6),
        (100, [8], 0.9, 0.6),
        (200, [4], 0.5, 0.5),
        (25, [1, 1, 2, 4, 12], 0.7, 0.5),
        (60, [1, 2, 3, 6], 0.4, 0.3),
    ],
)
def test_intervals_cover_the_truth(intervals, problems, sizes, accuracy, likeness):
    """`likeness` is the correlation between two replies in a cluster."""
    rng = np.random.default_rng(0)
    tries = np.resize(sizes, problems)
    weight = 1 / likeness - 1
    chances = rng.beta(accuracy * weight, (1 - accuracy) * weight, (TRIALS, problems))
    low, high = intervals(rng.binomial(tries, chances), tries).T
    coverage = np.mean((low <= accuracy) & (accuracy <= high))
    assert 0.93 <= coverage <= 0.975
