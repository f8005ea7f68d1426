CREATE VIEW self_correction AS
WITH chains AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id, problem_id, sample,
        bool_or(correct AND attempt = 0) AS right_at_first,
        bool_or(correct) AS right_in_the_end,
        max(attempt) AS corrections
    FROM results
    WHERE counted
    GROUP BY ALL
), clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id,
        count(*) AS tries,
        count(*) FILTER (right_at_first) AS first_hits,
        count(*) FILTER (right_in_the_end) AS last_hits,
        count(*) FILTER (corrections > 0 AND NOT right_at_first) AS asked_again,
        count(*) FILTER (right_in_the_end AND NOT right_at_first) AS corrected
    FROM chains
    GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy,
        'guided by the reference' AS protocol,
        sum(tries)::BIGINT AS graded,
        share(first_hits, tries) AS first_try_accuracy,
        share_low(first_hits, tries) AS first_try_ci_low,
        share_high(first_hits, tries) AS first_try_ci_high,
        share(last_hits, tries) AS corrected_accuracy,
        share_low(last_hits, tries) AS corrected_ci_low,
        share_high(last_hits, tries) AS corrected_ci_high,
        sum(asked_again)::BIGINT AS asked_again,
        sum(corrected)::BIGINT AS corrected,
        share(corrected, asked_again) AS correction_rate,
        share_low(corrected, asked_again) AS correction_ci_low,
        share_high(corrected, asked_again) AS correction_ci_high
    FROM clusters
    WHERE run_id IN (SELECT run_id FROM runs WHERE (settings ->> 'self_correct')::INT > 0)
    GROUP BY run_id, model, dataset, strategy
)
FROM with_partial('figures');

CREATE VIEW problem_consistency AS
WITH samples AS (
    SELECT
        *,
        (final_answer + step_completeness + step_validity + calculation_accuracy + comprehension) / 5 AS mark,
        count(answer_group) OVER (PARTITION BY run_id, model, dataset, strategy, problem_id, answer_group) AS alike
    FROM reasoning_scores LEFT JOIN answer_groups USING (run_id, response_id)
    WHERE attempt = 0
)
SELECT
    run_id, model, dataset, strategy, problem_id, stem_id,
    count(*) AS samples,
    count(DISTINCT answer_group) AS distinct_answers,
    -- The share of pairs of samples with equal answers. A reply with no answer agrees with none.
    CASE WHEN marked_by = 'rules' THEN sum(greatest(alike - 1, 0)) / (count(*) * (count(*) - 1)) END AS agreement,
    stddev_samp(mark) AS mark_spread,
    cluster_id
FROM samples
GROUP BY run_id, model, dataset, strategy, problem_id, stem_id, cluster_id, marked_by
HAVING count(*) > 1;

CREATE VIEW consistency AS
WITH clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id,
        count(*) AS problems,
        count(agreement) AS tries,
        coalesce(sum(agreement), 0) AS hits,
        count(*) FILTER (agreement = 1) AS unanimous,
        sum(mark_spread) AS spread,
        count(mark_spread) AS spread_problems
    FROM problem_consistency
    GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy,
        sum(problems)::BIGINT AS problems,
        share(hits, tries) AS agreement,
        share_low(hits, tries) AS ci_low,
        share_high(hits, tries) AS ci_high,
        share(unanimous, tries) AS unanimous,
        share(spread, spread_problems) AS mark_spread
    FROM clusters
    GROUP BY run_id, model, dataset, strategy
)
FROM with_partial('figures');
