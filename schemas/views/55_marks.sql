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
        run_id, model, dataset, strategy, problem_id, source_row, source_id, stem_id, question_label, choice_group,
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
    run_id, model, dataset, strategy, problem_id, source_row, source_id, stem_id, question_label, choice_group,
    awarded / samples AS marks_awarded,
    available * (samples - marked) / samples AS marks_open,
    available AS marks_available,
    samples, marks_low, marks_high
FROM paper;

CREATE VIEW question_marks AS FROM marks_by_problem(false);

CREATE VIEW bonus_question_marks AS FROM marks_by_problem(true);

-- The questions under a rule such as "best 3 of 5", with those that the run did not ask.
CREATE VIEW choice_questions AS
SELECT
    run_id, dataset, choice_group, choice_count, question_label,
    sum(marks) AS marks_available, min(source_row) AS source_row,
    row_number() OVER (PARTITION BY run_id, dataset, choice_group ORDER BY sum(marks) DESC) <= choice_count AS in_total
FROM (
    SELECT run_id, dataset, choice_group, choice_count, question_label, marks, source_row FROM problems
    WHERE choice_group IS NOT NULL AND marks IS NOT NULL
    UNION ALL BY NAME FROM unasked_choices
)
GROUP BY run_id, dataset, choice_group, choice_count, question_label;

-- Each sitting counts its own best questions. `could_count` picks them as they would be with every open mark.
CREATE VIEW choice_marks AS
WITH sat AS (
    SELECT
        run_id, model, dataset, strategy, sample, choice_group, question_label,
        sum(marks_awarded) AS awarded, sum(marks_available - marks_awarded - marks_open) AS lost
    FROM reply_marks JOIN problems USING (run_id, dataset, problem_id)
    WHERE attempt = 0 AND NOT bonus
    GROUP BY ALL
), questions AS (
    SELECT
        run_id, model, dataset, strategy, sample, choice_group, choice_count, question_label, source_row, in_total,
        coalesce(awarded, 0) AS marks_awarded, marks_available - coalesce(awarded + lost, 0) AS marks_open, marks_available
    FROM choice_questions
    JOIN (SELECT DISTINCT run_id, model, dataset, strategy, sample FROM sat) USING (run_id, dataset)
    LEFT JOIN sat USING (run_id, model, dataset, strategy, sample, choice_group, question_label)
)
SELECT
    * EXCLUDE (source_row),
    row_number() OVER (sitting ORDER BY marks_awarded DESC, marks_open DESC, source_row, question_label) <= choice_count
        AS counted,
    row_number() OVER (sitting ORDER BY marks_awarded + marks_open DESC) <= choice_count AS could_count
FROM questions
WINDOW sitting AS (PARTITION BY run_id, model, dataset, strategy, sample, choice_group);

CREATE VIEW choice_totals AS
SELECT
    run_id, model, dataset, strategy, sample,
    sum(marks_awarded) FILTER (counted) AS chosen_awarded,
    sum(marks_available) FILTER (in_total) - sum(marks_awarded + marks_open) FILTER (could_count) AS chosen_lost
FROM choice_marks
GROUP BY ALL;

-- One sitting of the paper. It is `whole` unless it lacks a reply that another sample has.
CREATE VIEW sample_marks AS
WITH compulsory AS (
    SELECT
        run_id, model, dataset, strategy, sample,
        sum(CASE WHEN choice_group IS NULL THEN marks_awarded ELSE 0 END) AS awarded,
        sum(CASE WHEN choice_group IS NULL THEN marks_available - marks_awarded - marks_open ELSE 0 END) AS lost,
        count(*) FILTER (NOT call_failed)
            = max(count(*) FILTER (NOT call_failed)) OVER (PARTITION BY run_id, model, dataset, strategy) AS whole
    FROM reply_marks JOIN problems USING (run_id, dataset, problem_id)
    WHERE attempt = 0 AND NOT bonus
    GROUP BY run_id, model, dataset, strategy, sample
)
SELECT
    run_id, model, dataset, strategy, sample,
    awarded + coalesce(chosen_awarded, 0) AS marks_awarded, lost + coalesce(chosen_lost, 0) AS marks_lost, whole
FROM compulsory LEFT JOIN choice_totals USING (run_id, model, dataset, strategy, sample);

CREATE VIEW paper_marks AS
WITH compulsory AS (
    SELECT
        run_id, model, dataset, strategy,
        sum(CASE WHEN choice_group IS NULL THEN marks_awarded ELSE 0 END) AS awarded,
        sum(CASE WHEN choice_group IS NULL THEN marks_open ELSE 0 END) AS still_open,
        sum(CASE WHEN choice_group IS NULL THEN marks_available ELSE 0 END) AS available,
        max(samples) AS samples
    FROM question_marks
    GROUP BY ALL
), chosen AS (
    SELECT run_id, model, dataset, strategy, count(*) AS sittings, sum(chosen_awarded) AS won, sum(chosen_lost) AS lost
    FROM choice_totals
    GROUP BY ALL
), asked AS (
    -- A sitting that was planned and has no reply yet is open.
    SELECT
        run_id, model, dataset, strategy,
        awarded + coalesce(won / greatest(samples, sittings), 0) AS awarded,
        still_open + round(coalesce(offered, 0) - coalesce((won + lost) / greatest(samples, sittings), 0), 9) AS still_open,
        available + coalesce(offered, 0) AS available,
        greatest(samples, sittings) AS samples
    FROM compulsory
    LEFT JOIN chosen USING (run_id, model, dataset, strategy)
    LEFT JOIN (SELECT run_id, dataset, sum(marks_available) AS offered FROM choice_questions WHERE in_total GROUP BY ALL)
        USING (run_id, dataset)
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
