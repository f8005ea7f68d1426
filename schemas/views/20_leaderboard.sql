CREATE VIEW leaderboard AS
WITH clusters AS (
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
    FROM results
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
GROUP BY run_id, model, dataset, strategy;
