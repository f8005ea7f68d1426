-- A run's stored metrics are removed when work on it starts, and do not know of reviews.
CREATE VIEW runs_without_metrics AS
SELECT run_id FROM runs ANTI JOIN (SELECT run_id FROM metrics ANTI JOIN reviews USING (run_id)) USING (run_id);

-- Each source is filtered by itself, since DuckDB then leaves the other runs' files unread.
CREATE VIEW leaderboard AS
WITH live_runs AS MATERIALIZED (FROM runs_without_metrics),
live_responses AS (FROM responses SEMI JOIN live_runs USING (run_id)),
live_verdicts AS (FROM current_verdicts SEMI JOIN live_runs USING (run_id)),
live_problems AS (FROM problems SEMI JOIN live_runs USING (run_id)),
clusters AS (
    SELECT
        run_id, model, dataset, strategy, stem_id,
        count(DISTINCT problem_id) AS problems,
        count(*) AS replies,
        count(*) FILTER (counted) AS tries,
        count(*) FILTER (counted AND correct) AS hits,
        count(*) FILTER (counted AND outcome = 'wrong') AS wrong,
        count(*) FILTER (counted AND outcome = 'no_answer') AS no_answer,
        count(*) FILTER (counted AND outcome = 'truncated') AS truncated,
        count(*) FILTER (counted AND outcome = 'refused') AS refused,
        count(*) FILTER (counted AND outcome = 'undecided') AS undecided,
        count(*) FILTER (outcome = 'call_failed') AS call_failed,
        count(*) FILTER (cut_off) AS cut_off,
        count(cost_usd) AS priced,
        sum(input_tokens) AS input_tokens,
        sum(output_tokens) AS output_tokens,
        sum(cost_usd) AS cost_usd
    FROM marked_replies('live_responses', 'live_verdicts', 'live_problems')
    WHERE attempt = 0
    GROUP BY ALL
)
SELECT
    run_id, model, dataset, strategy,
    sum(problems)::BIGINT AS problems,
    share(hits, tries) AS accuracy,
    share_low(hits, tries) AS ci_low,
    share_high(hits, tries) AS ci_high,
    sum(tries)::BIGINT AS graded,
    sum(hits)::BIGINT AS correct,
    sum(wrong)::BIGINT AS wrong,
    sum(no_answer)::BIGINT AS no_answer,
    sum(truncated)::BIGINT AS truncated,
    sum(refused)::BIGINT AS refused,
    sum(undecided)::BIGINT AS undecided,
    sum(replies - tries - call_failed)::BIGINT AS ungradable,
    sum(call_failed)::BIGINT AS call_failed,
    sum(cut_off)::BIGINT AS cut_off,
    sum(input_tokens)::BIGINT AS input_tokens,
    sum(output_tokens)::BIGINT AS output_tokens,
    -- One unpriced reply makes the total unknown rather than too low.
    CASE WHEN sum(priced) = sum(replies - call_failed) THEN sum(cost_usd) END AS cost_usd
FROM clusters
GROUP BY run_id, model, dataset, strategy
UNION ALL
FROM metrics ANTI JOIN live_runs USING (run_id);
