CREATE VIEW scorer_accuracy AS
WITH clusters AS (
    SELECT
        run_id, model, dataset, strategy, scorer, is_main, cluster_id,
        count(*) FILTER (is_graded(outcome)) AS tries,
        count(*) FILTER (outcome = 'correct') AS hits
    FROM current_verdicts
    JOIN responses USING (run_id, response_id)
    LEFT JOIN current_problems USING (run_id, dataset, problem_id)
    WHERE attempt = 0
    GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy, scorer, is_main,
        sum(tries)::BIGINT AS graded,
        sum(hits)::BIGINT AS correct,
        share(hits, tries) AS accuracy,
        share_low(hits, tries) AS ci_low,
        share_high(hits, tries) AS ci_high
    FROM clusters
    GROUP BY run_id, model, dataset, strategy, scorer, is_main
)
FROM with_partial('figures');

CREATE VIEW scorer_disagreements AS
SELECT
    run_id, model, dataset, strategy, problem_id, sample, attempt, response_id, question, reference, response,
    results.scorer AS main_scorer,
    results.scorer_outcome AS main_outcome,
    results.extracted AS main_extracted,
    other.scorer AS other_scorer,
    other.outcome AS other_outcome,
    other.extracted AS other_extracted
FROM results JOIN current_verdicts AS other USING (run_id, response_id)
WHERE NOT other.is_main
    AND is_graded(other.outcome)
    AND is_graded(results.scorer_outcome)
    AND (other.outcome = 'correct') <> (results.scorer_outcome = 'correct');
