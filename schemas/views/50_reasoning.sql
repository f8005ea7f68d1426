CREATE VIEW panel_marks AS
SELECT
    run_id, response_id,
    count(*) AS judges,
    avg(final_answer) AS final_answer,
    avg(step_completeness) AS step_completeness,
    avg(step_validity) AS step_validity,
    avg(calculation_accuracy) AS calculation_accuracy,
    avg(comprehension) AS comprehension,
    by_panel(settings ->> 'panel', rubric_marks) AS rubric_marks,
    min(first_wrong_step) AS first_wrong_step,
    list_sort(list_distinct(flatten(list(error_types)))) AS error_types,
    arg_min(comment, judge) AS comment,
    bool_or(first_wrong_step IS NOT NULL OR coalesce(list_contains(step_verdicts, 'wrong'), false)) AS has_wrong_step,
    by_panel(settings ->> 'panel', score) AS judged_score
FROM current_judgements JOIN (SELECT run_id, settings FROM runs) USING (run_id)
WHERE status = 'judged'
GROUP BY run_id, response_id;

CREATE VIEW reasoning_scores AS
SELECT
    run_id, model, dataset, strategy, problem_id, sample, attempt, response_id, stem_id, marked_by, outcome, correct,
    words, steps, checked_claims, false_calculations, rounding_slips,
    -- Whether a judge read the steps, or the checker found a claim to check. Earlier checkers did not count theirs.
    panel.judges IS NOT NULL OR (steps IS NOT NULL AND coalesce(checked_claims > 0, true)) AS working_checked,
    CASE WHEN working_checked THEN
        correct AND (coalesce(false_claims, false_calculations) > 0 OR coalesce(has_wrong_step, false))
    END AS right_answer_false_working,
    coalesce(results.judges, 0) AS judges,
    -- The grader's or a reviewer's verdict stands wherever there is one.
    CASE
        WHEN outcome = 'correct' THEN 5
        WHEN outcome IN ('ungradable', 'undecided') THEN panel.final_answer
        ELSE 1
    END::DOUBLE AS final_answer,
    step_completeness, step_validity, calculation_accuracy, comprehension,
    coalesce(correct, machine_correct) AS accepted,
    coalesce(
        reviewers_marks(
            correct_by_review, marks_by_review, all_or_none, agreed_marks, coalesce(marks, bonus_marks), machine_correct
        ),
        rubric_marks
    ) AS rubric_marks,
    marks, first_wrong_step, error_types, comment,
    coalesce(false_claims, false_calculations) AS false_claims, partly_checked, has_wrong_step AS judged_wrong_step,
    score, cluster_id
FROM results
LEFT JOIN step_checks USING (run_id, response_id)
LEFT JOIN panel_marks AS panel USING (run_id, response_id)
LEFT JOIN (
    SELECT run_id, response_id, correct AS correct_by_review, marks AS marks_by_review, all_or_none, agreed_marks
    FROM overrides
) USING (run_id, response_id)
WHERE outcome <> 'call_failed';

-- A mark from 1 to 5 is a share of four points, so it takes the same interval as accuracy.
CREATE MACRO tally(label, mark) AS
    {'dimension': label, 'tries': count(mark), 'hits': coalesce(sum((mark - 1) / 4), 0)};

CREATE VIEW scot_scores AS
WITH stems AS (
    SELECT
        run_id, model, dataset, strategy, marked_by, cluster_id,
        count(*) AS replies,
        [
            tally('final_answer', final_answer),
            tally('step_completeness', step_completeness),
            tally('step_validity', step_validity),
            tally('calculation_accuracy', calculation_accuracy),
            tally('comprehension', comprehension)
        ] AS tallies
    FROM reasoning_scores
    WHERE attempt = 0
    GROUP BY run_id, model, dataset, strategy, marked_by, cluster_id
), clusters AS (
    SELECT * EXCLUDE (tallies), unnest(tallies, recursive := true) FROM stems
),
figures AS (
    SELECT
        run_id, model, dataset, strategy, marked_by, dimension,
        sum(tries)::BIGINT AS marked,
        sum(replies - tries)::BIGINT AS unmarked,
        1 + 4 * share(hits, tries) AS mean_mark,
        1 + 4 * share_low(hits, tries) AS ci_low,
        1 + 4 * share_high(hits, tries) AS ci_high
    FROM clusters
    GROUP BY run_id, model, dataset, strategy, marked_by, dimension
)
FROM with_partial('figures');

CREATE VIEW false_working AS
WITH clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id,
        count(*) FILTER (working_checked) AS checked,
        count(*) FILTER (NOT working_checked) AS unchecked,
        count(*) FILTER (rounding_slips > 0) AS with_slip,
        count(*) FILTER (false_calculations > 0) AS flagged,
        count(*) FILTER (false_claims > 0) AS with_claim,
        count(*) FILTER (judged_wrong_step) AS with_step,
        count(*) FILTER (partly_checked) AS partly,
        count(*) FILTER (correct AND working_checked) AS tries,
        count(*) FILTER (right_answer_false_working) AS hits
    FROM reasoning_scores
    WHERE attempt = 0 AND steps IS NOT NULL
    GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy,
        sum(checked)::BIGINT AS checked,
        sum(flagged)::BIGINT AS with_false_calculation,
        sum(tries)::BIGINT AS right_answers,
        sum(hits)::BIGINT AS right_answer_false_working,
        share(hits, tries) AS rate,
        share_low(hits, tries) AS ci_low,
        share_high(hits, tries) AS ci_high,
        sum(with_claim)::BIGINT AS with_false_claim,
        sum(with_step)::BIGINT AS with_judged_wrong_step,
        sum(partly)::BIGINT AS partly_checked,
        sum(unchecked)::BIGINT AS not_checked,
        sum(with_slip)::BIGINT AS with_rounding_slip
    FROM clusters
    GROUP BY run_id, model, dataset, strategy
)
FROM with_partial('figures');

-- A reply counts once under each kind that it has. The kind `judge` is a step that a judge calls wrong.
CREATE VIEW false_working_kinds AS
WITH kinds AS (
    SELECT DISTINCT run_id, response_id, kind FROM step_findings
    UNION ALL
    SELECT run_id, response_id, 'judge' FROM panel_marks WHERE has_wrong_step
),
figures AS (
    SELECT
        run_id, model, dataset, strategy, kind,
        count(*) AS replies,
        count(*) FILTER (correct) AS right_answer_false_working
    FROM results JOIN kinds USING (run_id, response_id)
    WHERE attempt = 0
    GROUP BY run_id, model, dataset, strategy, kind
)
FROM with_partial('figures');

CREATE VIEW open_questions AS
WITH clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id,
        count(DISTINCT problem_id) AS problems,
        count(*) AS replies,
        count(accepted) AS tries,
        count(*) FILTER (accepted) AS hits,
        sum(rubric_marks) AS marks_awarded,
        sum(marks) FILTER (rubric_marks IS NOT NULL) AS marks_available
    FROM reasoning_scores
    WHERE attempt = 0 AND marked_by = 'judge'
    GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy,
        sum(problems)::BIGINT AS problems,
        sum(tries)::BIGINT AS marked,
        sum(replies - tries)::BIGINT AS unmarked,
        sum(hits)::BIGINT AS accepted,
        share(hits, tries) AS accepted_rate,
        share_low(hits, tries) AS ci_low,
        share_high(hits, tries) AS ci_high,
        sum(marks_awarded) AS marks_awarded,
        sum(marks_available) AS marks_available
    FROM clusters
    GROUP BY run_id, model, dataset, strategy
)
FROM with_partial('figures');

-- An entry has a row for each type of error that a judge found in its run.
CREATE MACRO error_type_rates() AS TABLE
WITH judged AS (FROM reasoning_scores WHERE attempt = 0 AND judges > 0),
clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id, error_type,
        count(*) AS tries, count(*) FILTER (list_contains(error_types, error_type)) AS hits
    FROM judged JOIN (SELECT DISTINCT run_id, unnest(error_types) AS error_type FROM judged) USING (run_id)
    GROUP BY ALL
)
SELECT
    run_id, model, dataset, strategy, error_type, sum(hits)::BIGINT AS replies, sum(tries)::BIGINT AS judged,
    share(hits, tries) AS rate, share_low(hits, tries) AS ci_low, share_high(hits, tries) AS ci_high
FROM clusters
GROUP BY run_id, model, dataset, strategy, error_type;

CREATE VIEW error_type_counts AS
WITH figures AS (SELECT * EXCLUDE (rate, ci_low, ci_high) FROM error_type_rates() WHERE replies > 0)
FROM with_partial('figures');

CREATE VIEW judge_agreement AS
WITH marks AS (
    FROM current_judgements UNPIVOT (
        mark FOR dimension IN (final_answer, step_completeness, step_validity, calculation_accuracy, comprehension)
    )
)
SELECT
    run_id, a.judge AS judge_a, b.judge AS judge_b, dimension,
    count(*) AS replies,
    avg((a.mark = b.mark)::INT) AS same_mark,
    avg((abs(a.mark - b.mark) <= 1)::INT) AS within_one,
    -- Cohen's kappa with quadratic weights.
    2 * covar_pop(a.mark, b.mark)
        / nullif(var_pop(a.mark) + var_pop(b.mark) + pow(avg(a.mark) - avg(b.mark), 2), 0) AS kappa,
    avg((a.first_wrong_step IS NOT DISTINCT FROM b.first_wrong_step)::INT) AS same_first_wrong_step
FROM marks AS a JOIN marks AS b USING (run_id, response_id, dimension)
-- A judge's further samples are named "NAME #2" and so on.
WHERE a.judge < b.judge AND NOT contains(a.judge || b.judge, ' #')
GROUP BY ALL;
