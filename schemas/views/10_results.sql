-- What accuracy is a share of. `vocabulary.NOT_GRADED` has the same outcomes, for replies that are not stored.
CREATE MACRO is_graded(outcome) AS outcome NOT IN ('ungradable', 'call_failed');
CREATE MACRO is_counted(outcome, marked_by) AS is_graded(outcome) AND marked_by = 'rules';

CREATE VIEW current_gradings AS
SELECT gradings.*, gradings.scorer = runs.scorer AS is_main
FROM gradings JOIN runs USING (run_id)
QUALIFY row_number() OVER (PARTITION BY run_id, gradings.scorer ORDER BY graded_at DESC) = 1;

CREATE VIEW current_verdicts AS
SELECT run_id, response_id, scorer, is_main, outcome, extracted, reason, sure, rule
FROM verdicts JOIN current_gradings USING (run_id, grading_id);

CREATE VIEW current_reviews AS
SELECT * FROM reviews
QUALIFY row_number() OVER (PARTITION BY run_id, response_id, lower(reviewer) ORDER BY reviewed_at DESC) = 1
    AND correct IS NOT NULL;

-- Reviewers who differ in verdict or marks override nothing until they agree or one review is entered as settling it.
CREATE VIEW overrides AS
SELECT
    run_id,
    response_id,
    arg_max(correct, (settles, reviewed_at)) AS correct,
    arg_max(reviewer, (settles, reviewed_at)) AS reviewer,
    arg_max_null(note, (settles, reviewed_at)) AS note,
    CASE WHEN bool_or(settles) THEN arg_max_null(marks, (settles, reviewed_at)) ELSE max(marks) END AS marks,
    CASE WHEN bool_or(settles) THEN arg_max(all_or_none, (settles, reviewed_at)) ELSE bool_or(all_or_none) END
        AS all_or_none,
    arg_max(agreed_marks, (settles, reviewed_at)) AS agreed_marks
FROM current_reviews
GROUP BY run_id, response_id
HAVING bool_or(settles) OR (count(DISTINCT current_reviews.correct) = 1 AND count(DISTINCT current_reviews.marks) < 2);

-- The scorer's verdict or, where it has none or is unsure, the judges' from `panel_outcomes`. Null if neither has one.
CREATE MACRO verdict_before_review(scorer_outcome, sure, answer_passed, proof_passed) AS CASE
    WHEN scorer_outcome = 'ungradable' THEN proof_passed
    WHEN scorer_outcome = 'undecided' THEN answer_passed
    ELSE coalesce(CASE WHEN NOT sure THEN answer_passed END, scorer_outcome = 'correct')
END;

-- Null where there is no review, or it only agrees with the verdict `earlier`, and so leaves the marks alone.
-- If a regrade or another judge has since turned that verdict, the marks that the reviewer `agreed` with stand.
CREATE MACRO reviewers_marks(verdict, given, all_or_none, agreed, available, earlier) AS coalesce(given, CASE
    WHEN all_or_none THEN verdict::INT * available
    WHEN verdict IS DISTINCT FROM earlier THEN coalesce(agreed, verdict::INT * available)
END);

CREATE VIEW corrected_references AS
SELECT * FROM reference_corrections
QUALIFY row_number() OVER (PARTITION BY run_id, dataset, problem_id ORDER BY corrected_at DESC) = 1
    AND reference IS NOT NULL;

-- Replies with one `cluster_id` are not independent: they answer the variants of a template, or else one question.
CREATE VIEW current_problems AS
SELECT problems.* REPLACE (
    coalesce(corrected.reference, problems.reference) AS reference,
    coalesce(corrected.marked_by, problems.marked_by) AS marked_by
), coalesce('named ' || cluster, stem_id) AS cluster_id
FROM problems LEFT JOIN corrected_references AS corrected USING (run_id, dataset, problem_id);

-- A judgement that was made against another reference does not count.
CREATE VIEW current_judgements AS
SELECT judgements.* FROM judgements
LEFT JOIN (
    SELECT run_id, response_id, reference FROM responses JOIN corrected_references USING (run_id, dataset, problem_id)
) USING (run_id, response_id)
WHERE corrected_reference IS NOT DISTINCT FROM reference;

-- A vote gives the highest mark that more than half of the judges give or exceed. `judging/panels.py` does the same.
CREATE MACRO by_panel(rule, mark) AS CASE any_value(rule)
    WHEN 'median' THEN median(mark) WHEN 'vote' THEN quantile_disc(mark, 0.5) ELSE avg(mark)
END;

-- What the judges of a reply come to together. `judges` is 0 if none gave a usable reply, or there was nothing to judge.
CREATE VIEW panel_outcomes AS
SELECT
    run_id, response_id,
    count(*) FILTER (status = 'judged') AS judges,
    by_panel(rule, rubric_marks) AS rubric_marks,
    by_panel(rule, score) AS judged_score,
    bool_or(comment = 'The reply shows no working or answer.') AS is_blank,
    -- A tie settles nothing, and nor does a judge that had no reference to compare with.
    nullif(avg((final_answer >= 4)::INT) FILTER (saw_reference), 0.5) > 0.5 AS answer_passed,
    CASE
        WHEN is_blank THEN false
        WHEN any_value(rule) = 'mean' AND judged_score IS NULL THEN avg(final_answer) >= 4 AND avg(step_validity) >= 4
        ELSE avg(coalesce(score >= 5 / 7, final_answer >= 4 AND step_validity >= 4)::INT) > 0.5
    END AS proof_passed
FROM current_judgements
JOIN (SELECT run_id, coalesce(settings ->> 'panel', 'mean') AS rule FROM runs) USING (run_id)
WHERE status <> 'call_failed'
GROUP BY run_id, response_id;

-- The data sets whose figure is a mean mark, and not an accuracy: those of proofs alone. `use_marks` makes it all.
CREATE VIEW marked_sets AS
SELECT run_id, dataset FROM current_problems GROUP BY run_id, dataset HAVING bool_and(marked_by = 'judge');

-- Takes the names of its three sources, so that the leaderboard can give it a part of each.
-- A reply's `score` is from 0 to 1, and an entry's figure is the mean over the first attempts that are `scored`.
CREATE MACRO marked_replies(responses_source, verdicts_source, problems_source) AS TABLE
WITH joined AS (
    SELECT
        responses.*,
        problems.* EXCLUDE (run_id, dataset, problem_id),
        verdict.scorer, verdict.extracted, verdict.outcome AS scorer_outcome, verdict.sure AS scorer_sure,
        verdict.reason AS scorer_reason, verdict.rule,
        review.correct AS by_review, review.marks AS marks_by_review, all_or_none, agreed_marks, reviewer, note,
        rubric_marks, judged_score, is_blank, judges,
        -- A call to the run's judge failed or was never made, or the reference has been corrected since.
        judges IS NULL AND has_judges AND marked_by = 'rules' AND verdict.outcome <> 'refused' AS awaits_judge,
        of_marks IS NOT NULL AS by_marks,
        nullif(coalesce(problems.marks, bonus_marks), 0) AS out_of,
        verdict_before_review(verdict.outcome, verdict.sure, answer_passed, proof_passed) AS by_machine,
        is_graded(verdict.outcome) AND (verdict.outcome = 'undecided' OR verdict.sure IS false)
            AND answer_passed IS NOT NULL AS settled
    FROM query_table(responses_source) AS responses
    JOIN query_table(verdicts_source) AS verdict USING (run_id, response_id)
    -- Every reply has its problem. As an inner join, DuckDB may pair problems with verdicts on run_id alone.
    LEFT JOIN query_table(problems_source) AS problems USING (run_id, dataset, problem_id)
    LEFT JOIN overrides AS review USING (run_id, response_id)
    LEFT JOIN panel_outcomes USING (run_id, response_id)
    LEFT JOIN (SELECT *, true AS of_marks FROM marked_sets) USING (run_id, dataset)
    LEFT JOIN (SELECT run_id, json_array_length(settings, 'judges') > 0 AS has_judges FROM runs) USING (run_id)
    WHERE verdict.is_main
),
marked AS (
    SELECT
        *,
        CASE
            WHEN by_review OR (by_review IS NULL AND settled AND by_machine) THEN 'correct'
            WHEN NOT by_review OR (settled AND scorer_outcome IN ('correct', 'undecided')) THEN 'wrong'
            ELSE scorer_outcome
        END AS outcome,
        by_marks OR scorer_outcome = 'ungradable' AS earns_marks,
        CASE
            WHEN scorer_outcome = 'call_failed' THEN NULL
            WHEN NOT earns_marks THEN coalesce(by_machine, false)::DOUBLE
            -- The working of a wrong answer may earn marks, so a missing or unusable judgement of it is no zero.
            WHEN (awaits_judge OR (judges = 0 AND NOT is_blank)) AND by_machine IS NOT true AND out_of IS NOT NULL
                THEN NULL
            WHEN scorer_outcome = 'ungradable' THEN coalesce(rubric_marks / out_of, judged_score, by_machine::DOUBLE)
            ELSE coalesce(rubric_marks / out_of, by_machine::DOUBLE)
        END AS machine_score
    FROM joined
)
SELECT
    run_id, model, dataset, strategy, problem_id, sample, attempt,
    subject, level, question, reference, response, extracted, outcome,
    CASE WHEN is_graded(outcome) THEN outcome = 'correct' END AS correct,
    coalesce(
        'Reviewed by ' || reviewer || coalesce(': ' || note, '.'),
        CASE WHEN settled THEN 'Settled by the judge. The scorer was unsure: ' ELSE '' END || scorer_reason
    ) AS reason,
    is_counted(outcome, marked_by) AS counted,
    finish_reason IS NOT DISTINCT FROM 'length' AS cut_off,
    by_review IS NOT NULL AS overridden, scorer, scorer_outcome, response_id,
    source_row, source_id, stem_id, stem, problem_type, tier, length_level, marked_by, marks,
    reasoning, finish_reason, answered_by, input_tokens, output_tokens, latency_s, cost_usd, reward, step_scores,
    other_columns, bonus_marks, overridden OR settled OR scorer_sure AS sure, reasoning_tokens,
    CASE
        WHEN overridden THEN 'reviewer'
        WHEN settled OR (scorer_outcome = 'ungradable' AND by_machine IS NOT NULL) THEN 'judge'
        WHEN is_graded(outcome) THEN 'grader'
    END AS decided_by,
    by_machine AS machine_correct,
    machine_score,
    CASE
        WHEN NOT overridden THEN machine_score
        WHEN NOT earns_marks OR out_of IS NULL THEN by_review::DOUBLE
        ELSE coalesce(
            reviewers_marks(by_review, marks_by_review, all_or_none, agreed_marks, out_of, by_machine) / out_of,
            machine_score
        )
    END AS score,
    CASE WHEN by_marks THEN score IS NOT NULL ELSE counted END AS scored,
    by_marks, judges, cluster_id, rule, reply_row
FROM marked;

-- A run records a step for each model, or an import one for all.
CREATE VIEW results AS
SELECT * EXCLUDE (own_step, run_step), coalesce(own_step, run_step) AS step
FROM marked_replies('responses', 'current_verdicts', 'current_problems')
LEFT JOIN (
    SELECT
        run_id,
        unnest(json_keys(protocol, '/models')) AS model,
        (unnest(protocol -> '$.models.*') ->> 'step')::BIGINT AS own_step
    FROM runs
) USING (run_id, model)
LEFT JOIN (SELECT run_id, (protocol ->> '$.checkpoint.step')::BIGINT AS run_step FROM runs) USING (run_id);

CREATE VIEW errors AS
SELECT
    run_id, model, dataset, strategy, source_row, problem_id, sample, attempt, subject, level,
    stem, question, reference, response, extracted, outcome, reason, response_id
FROM results
WHERE outcome NOT IN ('correct', 'ungradable');
