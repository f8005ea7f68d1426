-- Runs in which replies or verdicts may be missing. `Run.is_partial` has the same rule.
CREATE VIEW partial_runs AS
SELECT run_id, expected_replies FROM runs
WHERE list_has_any(pending, ['evaluating', 'the calls that the imported file records as failed']);

-- The JSON pointer to a key that a user chose.
CREATE MACRO pointer_to(name) AS '/' || replace(replace(name, '~', '~0'), '/', '~1');

-- What each evaluation set out to ask. A data set's own samples and strategies take the place of the run's.
CREATE VIEW planned_entries AS
WITH models AS (
    SELECT run_id, settings, protocol, unnest(json_keys(protocol, '/models')) AS model
    FROM runs WHERE kind = 'evaluation'
),
datasets AS (SELECT *, unnest(json_keys(protocol, '/datasets')) AS dataset FROM models),
own AS (SELECT *, json_extract(protocol, '/datasets' || pointer_to(dataset)) AS own FROM datasets)
SELECT
    run_id, model, dataset,
    unnest(coalesce((own -> 'strategies')::TEXT[], settings ->> '$.strategies[*].name')) AS strategy,
    coalesce(own ->> 'samples', protocol ->> 'samples')::BIGINT AS samples
FROM own;

-- For the runs in `source`, each problem's first attempts that have no verdict: failed, not asked or not graded yet.
-- `missing` is infinite where nobody knows how many are to come, as while an import reads its file.
CREATE MACRO missing_in(source) AS TABLE
WITH going AS MATERIALIZED (
    SELECT run_id, kind = 'import' AND expected_replies IS NOT NULL AS is_read
    FROM runs SEMI JOIN query_table(source) USING (run_id) WHERE list_contains(pending, 'evaluating')
),
verdict AS NOT MATERIALIZED (FROM current_verdicts WHERE is_main),
stored AS (
    SELECT
        run_id, model, dataset, strategy, problem_id,
        count(*) AS replies, count(*) FILTER (outcome <> 'call_failed') AS graded
    FROM (FROM responses SEMI JOIN going USING (run_id))
    LEFT JOIN (FROM verdict SEMI JOIN going USING (run_id)) USING (run_id, response_id)
    WHERE attempt = 0
    GROUP BY ALL
),
planned AS (
    SELECT run_id, model, dataset, strategy, problem_id, samples
    FROM (FROM problems SEMI JOIN going USING (run_id)) JOIN planned_entries USING (run_id, dataset)
),
failed AS (FROM verdict SEMI JOIN query_table(source) USING (run_id) ANTI JOIN going USING (run_id)),
lacking AS (
    SELECT
        run_id, model, dataset, strategy, problem_id,
        coalesce(samples, CASE WHEN is_read THEN replies END, 'infinity'::DOUBLE) - coalesce(graded, 0) AS missing
    FROM planned FULL JOIN stored USING (run_id, model, dataset, strategy, problem_id) JOIN going USING (run_id)
    UNION ALL
    SELECT run_id, model, dataset, strategy, problem_id, count(*)
    FROM responses SEMI JOIN (FROM failed WHERE outcome = 'call_failed') USING (run_id, response_id)
    WHERE attempt = 0
    GROUP BY ALL
)
SELECT
    run_id, model, dataset, strategy, problem_id, missing,
    marked_by, stem_id, source_row, subject, level, problem_type, tier, length_level, other_columns
FROM current_problems JOIN (FROM lacking WHERE missing > 0) USING (run_id, dataset, problem_id);

CREATE VIEW missing_replies AS FROM missing_in('runs');

CREATE MACRO is_partial(of_run, of_model, of_dataset, of_strategy) AS
    (of_run, of_model, of_dataset, of_strategy) IN (SELECT (run_id, model, dataset, strategy) FROM missing_replies);

-- An accuracy that lacks replies is null, so that nothing ranks, averages or plots it. It has a range instead.
CREATE MACRO if_whole(missing, figure) AS CASE WHEN missing = 0 THEN figure END;

-- The share if every missing reply turns out right (1) or not (0).
CREATE MACRO share_if(is_right, hits, tries, missing) AS
    CASE WHEN isinf(missing) THEN is_right ELSE (hits + is_right * missing) / (tries + missing) END;

CREATE MACRO could_end(is_right, hits, tries, missing) AS
    CASE WHEN missing > 0 THEN share_if(is_right, hits, tries, missing) END;
