-- Runs in which replies or verdicts may be missing. `Run.is_partial` has the same rule.
CREATE VIEW partial_runs AS
SELECT run_id, expected_replies FROM runs
WHERE list_has_any(pending, ['evaluating', 'the calls that the imported file records as failed']);

-- The JSON pointer to a key that a user chose.
CREATE MACRO pointer_to(name) AS '/' || replace(replace(name, '~', '~0'), '/', '~1');

-- What each evaluation set out to ask. A data set's own samples and strategies take the place of the run's.
CREATE MACRO planned_in(runs_source) AS TABLE
WITH models AS (
    SELECT run_id, settings, protocol, unnest(json_keys(protocol, '/models')) AS model
    FROM query_table(runs_source) WHERE kind = 'evaluation'
),
datasets AS (SELECT *, unnest(json_keys(protocol, '/datasets')) AS dataset FROM models),
own AS (SELECT *, json_extract(protocol, '/datasets' || pointer_to(dataset)) AS own FROM datasets)
SELECT
    run_id, model, dataset,
    unnest(coalesce((own -> 'strategies')::TEXT[], settings ->> '$.strategies[*].name')) AS strategy,
    coalesce(own ->> 'samples', protocol ->> 'samples')::BIGINT AS samples
FROM own;

CREATE VIEW planned_entries AS FROM planned_in('runs');

-- Each problem's first attempts that have no verdict: failed, not asked or not graded yet. `missing` is infinite where
-- nobody knows how many are to come, as while an import reads its file. Only a run that is going has its replies
-- counted. The joins are inner or left ones, through which DuckDB passes a filter on `run_id` to the files.
CREATE MACRO missing_in(runs_source, verdicts_source) AS TABLE
WITH going AS NOT MATERIALIZED (
    SELECT run_id, kind = 'import' AND expected_replies IS NOT NULL AS is_read
    FROM query_table(runs_source) WHERE list_contains(pending, 'evaluating')
),
verdict AS NOT MATERIALIZED (SELECT run_id, response_id, outcome FROM query_table(verdicts_source) WHERE is_main),
slots AS (
    SELECT run_id, model, dataset, strategy, problem_id, samples AS planned, 0 AS replies, 0 AS graded
    FROM problems JOIN going USING (run_id) JOIN planned_in(runs_source) USING (run_id, dataset)
    UNION ALL
    SELECT
        run_id, model, dataset, strategy, problem_id, NULL, CASE WHEN is_read THEN 1 ELSE 'infinity'::DOUBLE END,
        coalesce(outcome <> 'call_failed', false)::INT
    FROM responses JOIN going USING (run_id)
    LEFT JOIN (SELECT verdict.* FROM verdict JOIN going USING (run_id)) USING (run_id, response_id)
    WHERE attempt = 0
    UNION ALL
    SELECT run_id, model, dataset, strategy, problem_id, NULL, 1, 0
    FROM responses JOIN (
        FROM verdict LEFT JOIN going USING (run_id) WHERE outcome = 'call_failed' AND is_read IS NULL
    ) USING (run_id, response_id)
    WHERE attempt = 0
),
lacking AS (
    SELECT run_id, model, dataset, strategy, problem_id, coalesce(max(planned), sum(replies)) - sum(graded) AS missing
    FROM slots GROUP BY ALL HAVING missing > 0
)
SELECT
    run_id, model, dataset, strategy, problem_id, missing,
    marked_by, stem_id, cluster_id, source_row, subject, level, problem_type, tier, length_level, other_columns,
    of_marks IS NOT NULL AS by_marks, by_marks OR marked_by = 'rules' AS scored
FROM current_problems JOIN lacking USING (run_id, dataset, problem_id)
LEFT JOIN (SELECT *, true AS of_marks FROM marked_sets) USING (run_id, dataset);

CREATE VIEW missing_replies AS FROM missing_in('runs', 'current_verdicts');

CREATE VIEW partial_entries AS
SELECT DISTINCT run_id, model, dataset, strategy, true AS lacks_replies FROM missing_replies;

-- The rows of `source`, which are about entries, with a last column `partial`.
CREATE MACRO with_partial(source) AS TABLE
SELECT * EXCLUDE (lacks_replies), lacks_replies IS NOT NULL AS partial
FROM query_table(source) LEFT JOIN partial_entries USING (run_id, model, dataset, strategy);

-- An accuracy that lacks replies is null, so that nothing ranks, averages or plots it. It has a range instead.
CREATE MACRO if_whole(missing, figure) AS CASE WHEN missing = 0 THEN figure END;

-- The share if every missing reply turns out right (1) or not (0).
CREATE MACRO share_if(is_right, hits, tries, missing) AS
    CASE WHEN isinf(missing) THEN is_right ELSE (hits + is_right * missing) / (tries + missing) END;

CREATE MACRO could_end(is_right, hits, tries, missing) AS
    CASE WHEN missing > 0 THEN share_if(is_right, hits, tries, missing) END;
