CREATE VIEW answering_style AS
SELECT
    run_id, model, dataset, strategy,
    count(*) AS replies,
    median(words) AS words,
    quantile_cont(words, 0.25) AS words_q1,
    quantile_cont(words, 0.75) AS words_q3,
    median(steps) AS steps,
    quantile_cont(steps, 0.25) AS steps_q1,
    quantile_cont(steps, 0.75) AS steps_q3,
    median(words) FILTER (correct) AS words_when_right,
    median(words) FILTER (NOT correct) AS words_when_not_right,
    median(output_tokens) AS output_tokens,
    median(latency_s) AS latency_s
FROM results JOIN step_checks USING (run_id, response_id)
WHERE attempt = 0 AND outcome <> 'call_failed'
GROUP BY ALL;
