CREATE VIEW criterion_marks AS
SELECT
    run_id, response_id, judge,
    generate_subscripts(criteria, 1) - 1 AS position,
    unnest(criteria) AS criterion,
    unnest(criteria_awarded) AS marks_awarded,
    unnest(criteria_available) AS marks_available,
    unnest(criteria_comments) AS comment
FROM current_judgements;

-- Marks that nobody has decided are open: they are in `marks_open`, and are never counted as lost.
CREATE VIEW reply_marks AS
WITH sources AS (
    SELECT
        results.run_id, results.response_id, model, results.dataset, strategy, results.problem_id, sample, attempt,
        coalesce(results.marks, bonus_marks) AS marks_available,
        results.marks IS NULL AS bonus,
        reviewers_marks(
            review.correct, review.marks, review.all_or_none, review.agreed_marks, marks_available, machine_correct
        ) AS by_reviewer,
        panel.rubric_marks AS by_judge,
        CASE
            WHEN scorer_outcome = 'correct' THEN marks_available
            WHEN is_blank THEN 0
            WHEN scorer_outcome IN ('undecided', 'ungradable', 'call_failed') THEN NULL
            -- Where there is a judge, the working of a wrong answer may still earn marks.
            WHEN scorer_outcome = 'refused' OR steps = 0 OR has_judges IS NOT true THEN 0
        END AS by_answer,
        outcome = 'call_failed' AS call_failed, sure
    FROM results
    LEFT JOIN overrides AS review USING (run_id, response_id)
    LEFT JOIN (SELECT run_id, response_id, steps FROM step_checks WHERE steps = 0) USING (run_id, response_id)
    LEFT JOIN (SELECT run_id, json_array_length(settings, 'judges') > 0 AS has_judges FROM runs) USING (run_id)
    LEFT JOIN panel_outcomes AS panel USING (run_id, response_id)
    WHERE results.marks IS NOT NULL OR bonus_marks > 0
)
SELECT
    run_id, response_id, model, dataset, strategy, problem_id, sample, attempt,
    coalesce(by_reviewer, by_judge, by_answer, 0) AS marks_awarded,
    CASE WHEN coalesce(by_reviewer, by_judge, by_answer) IS NULL THEN marks_available ELSE 0 END AS marks_open,
    marks_available,
    CASE
        WHEN by_reviewer IS NOT NULL THEN 'reviewer'
        WHEN by_judge IS NOT NULL THEN 'judge'
        WHEN by_answer IS NOT NULL THEN 'answer'
        ELSE 'open'
    END AS marks_from,
    coalesce(by_judge, by_answer) AS marks_before_review,
    call_failed, bonus, sure
FROM sources;

-- Every problem with marks has a row, replied to or not. A sample that was planned and is missing is open.
CREATE MACRO marks_by_problem(of_bonus) AS TABLE
WITH replied AS (
    SELECT
        run_id, model, dataset, strategy, problem_id,
        count(*) AS replies,
        sum(marks_awarded) AS awarded,
        count(*) FILTER (marks_from <> 'open') AS marked,
        min(marks_awarded) FILTER (marks_from <> 'open') AS marks_low,
        max(marks_awarded) FILTER (marks_from <> 'open') AS marks_high
    FROM reply_marks
    WHERE attempt = 0
    GROUP BY ALL
), paper AS (
    SELECT
        run_id, model, dataset, strategy, problem_id, source_row, source_id, stem_id,
        CASE WHEN of_bonus THEN nullif(bonus_marks, 0) ELSE marks END AS available,
        greatest(planned.samples, replies, 1) AS samples,
        coalesce(awarded, 0) AS awarded, coalesce(marked, 0) AS marked, marks_low, marks_high
    FROM problems
    JOIN (SELECT DISTINCT run_id, model, dataset, strategy FROM responses) USING (run_id, dataset)
    LEFT JOIN planned_entries AS planned USING (run_id, model, dataset, strategy)
    LEFT JOIN replied USING (run_id, model, dataset, strategy, problem_id)
    WHERE available IS NOT NULL
)
SELECT
    run_id, model, dataset, strategy, problem_id, source_row, source_id, stem_id,
    awarded / samples AS marks_awarded,
    available * (samples - marked) / samples AS marks_open,
    available AS marks_available,
    samples, marks_low, marks_high
FROM paper;

CREATE VIEW question_marks AS FROM marks_by_problem(false);

CREATE VIEW bonus_question_marks AS FROM marks_by_problem(true);

-- One sitting of the paper. It is `whole` unless it lacks a reply that another sample has.
CREATE VIEW sample_marks AS
SELECT
    run_id, model, dataset, strategy, sample,
    sum(marks_awarded) AS marks_awarded,
    sum(marks_available - marks_awarded - marks_open) AS marks_lost,
    count(*) FILTER (NOT call_failed)
        = max(count(*) FILTER (NOT call_failed)) OVER (PARTITION BY run_id, model, dataset, strategy) AS whole
FROM reply_marks
WHERE attempt = 0 AND NOT bonus
GROUP BY run_id, model, dataset, strategy, sample;

CREATE VIEW paper_marks AS
WITH asked AS (
    SELECT
        run_id, model, dataset, strategy,
        sum(marks_awarded) AS awarded, sum(marks_open) AS still_open, sum(marks_available) AS available,
        max(samples) AS samples
    FROM question_marks
    GROUP BY ALL
), spread AS (
    SELECT
        run_id, model, dataset, strategy,
        count(*) AS whole_samples,
        min(marks_awarded) AS marks_low, max(marks_awarded) AS marks_high, stddev_samp(marks_awarded) AS marks_sd
    FROM sample_marks
    WHERE whole
    GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy,
        awarded AS marks_awarded,
        still_open + coalesce(marks_unasked + marks_set_aside, 0) AS marks_open,
        available + coalesce(marks_unasked + marks_set_aside, 0) AS marks_available,
        samples, coalesce(whole_samples, 0) AS whole_samples, marks_low, marks_high, marks_sd, marks_unasked, marks_set_aside
    FROM asked
    LEFT JOIN spread USING (run_id, model, dataset, strategy)
    LEFT JOIN papers USING (run_id, dataset)
)
FROM with_partial('figures');

-- Without `with_marks`, no reply is read.
CREATE MACRO count_changes(with_marks) AS TABLE
WITH verdicts_by_run AS (
    SELECT
        run_id,
        count(*) AS reviewed,
        count(*) FILTER (
            correct IS DISTINCT FROM verdict_before_review(outcome, sure, answer_passed, proof_passed)
        ) AS changed
    FROM current_verdicts
    JOIN overrides USING (run_id, response_id)
    LEFT JOIN panel_outcomes USING (run_id, response_id)
    WHERE is_main
    GROUP BY run_id
), marks_by_run AS (
    SELECT run_id, count(*) AS remarked
    FROM reply_marks
    WHERE with_marks AND marks_from = 'reviewer' AND marks_awarded IS DISTINCT FROM marks_before_review
    GROUP BY run_id
)
SELECT
    run_id,
    coalesce(reviewed, 0) AS verdicts_reviewed,
    coalesce(changed, 0) AS verdicts_changed,
    coalesce(remarked, 0) AS marks_changed,
    coalesce(corrected, 0) AS references_changed
FROM runs
LEFT JOIN verdicts_by_run USING (run_id)
LEFT JOIN marks_by_run USING (run_id)
LEFT JOIN (SELECT run_id, count(*) AS corrected FROM corrected_references GROUP BY run_id) USING (run_id);

CREATE VIEW changes_by_people AS FROM count_changes(true);
