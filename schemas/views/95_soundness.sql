-- An answer without what only changes its look.
CREATE MACRO bare_answer(answer) AS regexp_replace(
    regexp_replace(regexp_replace(lower(answer), '\\[dt]frac', '\\frac', 'g'), '\\frac\{(\w+)\}\{(\w+)\}', '\1/\2', 'g'),
    '\\left|\\right|\\text|\\[,!; $]|\^\{?\\circ\}?|°|[\s${}]|\.0*$', '', 'g'
);

-- A model is strong on a data set if it gets half of it right, and has one vote on a problem: the answer that most of
-- its replies give. `run_ids` is a list, or null for all runs.
CREATE MACRO suspect_references_in(run_ids) AS TABLE
WITH replies AS MATERIALIZED (
    SELECT
        run_id, model, dataset, problem_id, correct, extracted,
        CASE WHEN outcome = 'wrong' AND NOT overridden THEN bare_answer(extracted) END AS answer
    FROM results
    WHERE attempt = 0 AND counted AND (run_ids IS NULL OR list_contains(run_ids::TEXT[], run_id))
), strong AS (
    SELECT model, dataset FROM replies GROUP BY ALL HAVING avg(correct::INT) >= 0.5
), votes AS (
    SELECT
        model, dataset, problem_id, answer, min(extracted) AS extracted, max(run_id) AS run_id,
        2 * count(*) > sum(count(*)) OVER (PARTITION BY model, dataset, problem_id) AS is_its_vote,
        count(DISTINCT model) OVER (PARTITION BY dataset, problem_id) AS strong_models
    FROM replies SEMI JOIN strong USING (model, dataset)
    GROUP BY model, dataset, problem_id, answer
), agreed AS (
    SELECT
        dataset, problem_id, max(run_id) AS run_id, min(extracted) AS agreed_answer, count(*) AS agreeing,
        max(strong_models) AS strong_models, list(model ORDER BY model) AS models
    FROM votes
    WHERE is_its_vote AND answer IS NOT NULL
    GROUP BY dataset, problem_id, answer
    HAVING count(*) >= 2 AND 3 * count(*) >= 2 * max(votes.strong_models)
)
SELECT
    run_id, dataset, problem_id, source_row, question, reference, agreed_answer, agreeing, strong_models, models,
    coalesce(CASE WHEN marks IS NULL AND question_label IS NULL THEN NULL ELSE source_id END, 'Row ' || source_row) AS label
FROM current_problems JOIN agreed USING (run_id, dataset, problem_id);

CREATE VIEW suspect_references AS FROM suspect_references_in(NULL);
