-- A run's stored metrics are removed when work on it starts, do not know of reviews, and are renewed by an upgrade.
CREATE VIEW runs_without_metrics AS
SELECT run_id FROM runs
ANTI JOIN (SELECT run_id FROM metrics ANTI JOIN reviews USING (run_id) WHERE metrics_are_current()) USING (run_id);

-- The figures of these replies, and of those that are missing, which have the columns of `results` and `missing_replies`.
-- A new count is one line in `clusters` and one in the Metrics model, which gives the columns their order.
CREATE MACRO leaderboard_from(replies_source, missing_source) AS TABLE
WITH clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id,
        count(DISTINCT problem_id) AS problems,
        coalesce(sum(missing) FILTER (scored), 0) AS missing,
        count(score) FILTER (scored) AS tries,
        coalesce(sum(score) FILTER (scored), 0) AS hits,
        count(*) FILTER (
            by_marks AND score IS NULL AND judges IS NULL AND scorer_outcome NOT IN ('call_failed', 'undecided')
        ) AS unseen,
        -- Null where the figure is an accuracy.
        sum((score IS NOT NULL)::INT) FILTER (by_marks) AS marked,
        sum(coalesce(score IS NULL AND outcome <> 'call_failed', false)::INT) FILTER (by_marks) AS unmarked,
        count(*) FILTER (counted) AS graded,
        count(*) FILTER (counted AND correct) AS correct,
        count(*) FILTER (counted AND outcome = 'wrong') AS wrong,
        count(*) FILTER (counted AND outcome = 'no_answer') AS no_answer,
        count(*) FILTER (counted AND outcome = 'truncated') AS truncated,
        count(*) FILTER (counted AND outcome = 'refused') AS refused,
        count(*) FILTER (counted AND outcome = 'undecided') AS undecided,
        count(*) FILTER (NOT counted AND outcome <> 'call_failed') AS ungradable,
        count(*) FILTER (outcome = 'call_failed') AS call_failed,
        count(*) FILTER (cut_off) AS cut_off,
        -- Null, not zero, for verdicts that do not say whether they are sure.
        sum((NOT sure)::INT) FILTER (counted) AS unsure,
        sum((NOT sure)::INT * correct::INT) FILTER (counted) AS unsure_correct,
        sum(input_tokens) AS input_tokens,
        sum(output_tokens) AS output_tokens,
        count(cost_usd) AS priced,
        sum(cost_usd) AS cost_usd
    FROM (FROM query_table(replies_source) WHERE attempt = 0 UNION ALL BY NAME FROM query_table(missing_source))
    GROUP BY run_id, model, dataset, strategy, cluster_id
),
entries AS (
    SELECT
        run_id, model, dataset, strategy,
        sum(COLUMNS(* EXCLUDE (
            run_id, model, dataset, strategy, cluster_id, missing, tries, hits, unseen, priced, cost_usd
        )))::BIGINT,
        -- Proofs have no figure, not even a range, until a judge or a person has looked at each.
        sum(unseen) > 0 OR sum(clusters.marked) IS NOT DISTINCT FROM 0 AS is_open,
        CASE WHEN is_open THEN 0 ELSE sum(missing) END AS lacking,
        sum(tries) AS replies,
        round(sum(hits), 9) AS points,
        if_whole(lacking + is_open::INT, share(hits, tries)) AS accuracy,
        if_whole(lacking + is_open::INT, share_low(hits, tries)) AS ci_low,
        if_whole(lacking + is_open::INT, share_high(hits, tries)) AS ci_high,
        -- One unpriced reply makes the total unknown rather than too low.
        CASE WHEN sum(priced) = sum(clusters.graded + clusters.ungradable) THEN sum(cost_usd) END AS cost_usd
    FROM clusters
    GROUP BY run_id, model, dataset, strategy
)
SELECT
    * EXCLUDE (lacking, is_open, replies),
    lacking > 0 AS partial,
    TRY_CAST(lacking AS BIGINT) AS missing,
    could_end(0, points, replies, lacking) AS could_end_low,
    could_end(1, points, replies, lacking) AS could_end_high
FROM entries;

-- Each source is filtered by itself, since DuckDB then leaves the other runs' files unread.
CREATE VIEW leaderboard AS
WITH live_runs AS MATERIALIZED (FROM runs SEMI JOIN runs_without_metrics USING (run_id)),
live_responses AS (FROM responses SEMI JOIN live_runs USING (run_id)),
live_verdicts AS (FROM current_verdicts SEMI JOIN live_runs USING (run_id)),
live_problems AS (FROM current_problems SEMI JOIN live_runs USING (run_id)),
live_results AS (FROM marked_replies('live_responses', 'live_verdicts', 'live_problems')),
live_missing AS (FROM missing_in('live_runs', 'live_verdicts'))
FROM metrics ANTI JOIN live_runs USING (run_id) UNION ALL BY NAME FROM leaderboard_from('live_results', 'live_missing');
