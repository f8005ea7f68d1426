CREATE VIEW costs AS
WITH calls AS (
    SELECT run_id, 'solver' AS role, model, input_tokens, output_tokens, cost_usd, spent_usd, cached
    FROM responses
    WHERE error IS NULL
    UNION ALL
    SELECT run_id, role, model, input_tokens, output_tokens, cost_usd, CASE WHEN cached THEN 0 ELSE cost_usd END, cached
    FROM auxiliary_calls
)
SELECT
    run_id, role, model,
    count(*) AS replies,
    count(*) FILTER (cached) AS from_cache,
    sum(input_tokens)::BIGINT AS input_tokens,
    sum(output_tokens)::BIGINT AS output_tokens,
    CASE WHEN count(cost_usd) = count(*) THEN sum(cost_usd) END AS cost_usd,
    CASE WHEN count(spent_usd) = count(*) THEN sum(spent_usd) END AS spent_usd
FROM calls
GROUP BY ALL
UNION ALL
-- The rest of the run's ledger: requests that gave no reply, and replies that no table keeps.
SELECT run_id, 'other', '', 0, 0, NULL, NULL, rest, rest
FROM (
    SELECT run_id, runs.spent_usd - coalesce(stored, 0) AS rest
    FROM runs
    LEFT JOIN (SELECT run_id, sum(spent_usd) AS stored FROM calls GROUP BY ALL) USING (run_id)
)
WHERE rest > 1e-8;
