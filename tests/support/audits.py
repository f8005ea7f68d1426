"""Simulate audits through the warehouse's own SQL. Each trial is a run."""

from importlib.resources import files
from statistics import NormalDist

import duckdb
import numpy as np
import pyarrow as pa

# How often each accepts a wrong reply, and rejects a right one.
JUDGES = {"good": (0.03, 0.03), "lenient": (0.3, 0.02), "harsh": (0.02, 0.3), "useless": (0.5, 0.5)}

_SOURCES = """
    CREATE MACRO is_counted(outcome, marked_by) AS true;
    CREATE MACRO with_partial(source) AS TABLE FROM query_table(source);
    CREATE TABLE replies AS SELECT *, row_number() OVER ()::TEXT AS response_id FROM given;
    CREATE TABLE current_reviews (run_id BIGINT, response_id TEXT, audit_seed INT);
    CREATE VIEW overrides AS SELECT run_id, response_id, 1 AS marks FROM current_reviews;
    CREATE VIEW results AS SELECT
        *, 'model' AS model, 'set' AS dataset, 'cot' AS strategy, cluster_id AS problem_id, 0 AS source_row,
        true AS by_marks, true AS overridden, 'ungradable' AS scorer_outcome, 'judge' AS marked_by,
        1 AS marks, 0 AS bonus_marks, 0 AS attempt
    FROM replies;
"""
_FIGURES = """
    SELECT
        avg((ci_low <= $1 AND $1 <= ci_high)::INT) AS coverage, avg(estimate) - $1 AS bias,
        avg(ci_high - ci_low) AS width, width / avg(alone) AS against_sample, avg(machine) - $1 AS machine_bias,
        quantile_disc(coalesce(reviews_to_halve, 1e9), 0.5) AS reviews_to_halve
    FROM audited_scores JOIN (
        SELECT run_id, share_high(hits, tries) - share_low(hits, tries) AS alone
        FROM (SELECT run_id, cluster_id, sum(person_score) AS hits, count(*) AS tries FROM audit_sample GROUP BY ALL)
        GROUP BY run_id
    ) USING (run_id)
"""


def happens(rng, problem, chance, correlation):
    """For each reply, an event whose chance differs from problem to problem."""
    latent = correlation**0.5 * rng.standard_normal(problem.max() + 1)[problem]
    return latent + (1 - correlation) ** 0.5 * rng.standard_normal(len(problem)) < NormalDist().inv_cdf(chance)


def judged(rng, problem, scores, judge):
    """A judge's errors also cluster by problem."""
    accepts, rejects = (happens(rng, problem, chance, 0.4) for chance in JUDGES[judge])
    return np.where(scores > 0.5, np.where(rejects, 1 - scores, scores), np.where(accepts, 1 - scores, scores))


def clustered(rng, trials, problems, samples, truth, out_of=1):
    """Each reply's trial, problem and score."""
    problem = np.repeat(np.arange(trials * problems), samples)
    right = happens(rng, problem, truth, 0.6)
    # A quarter of the replies to a problem with marks get marks at random, whose mean is the truth too.
    part = rng.binomial(out_of, truth, len(problem)) / out_of
    return problem // problems, problem, np.where((out_of > 1) & (rng.random(len(problem)) < 0.25), part, right)


def audit(trial, problem, scores, machine, reviews, truth):
    """How the figures of `audited_scores` fare against the truth."""
    with duckdb.connect(config={"threads": 1}) as connection:
        columns = {"run_id": trial, "cluster_id": problem, "score": scores * 1.0, "machine_score": machine * 1.0}
        connection.register("given", pa.table(columns))
        connection.execute(_SOURCES)
        for script in ("00_intervals.sql", "75_audit.sql"):
            connection.execute(files("mathmark.schemas").joinpath("views", script).read_text())
        drawn = "SELECT run_id, response_id, 0 FROM audit_queue(0) WHERE turn <= ?"
        connection.execute(f"INSERT INTO current_reviews {drawn}", [reviews])
        return connection.sql(_FIGURES, params=[truth]).to_arrow_table().to_pylist()[0]
