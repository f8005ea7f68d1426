CREATE VIEW review_conflicts AS
SELECT run_id, response_id, reviewer, correct, note, reviewed_at, marks
FROM current_reviews ANTI JOIN overrides USING (run_id, response_id);

-- Who said what, wherever scorers or reviewers disagree.
CREATE VIEW disagreements AS
SELECT run_id, response_id, string_agg(who || ': ' || what, '; ' ORDER BY is_person, who) AS who_said_what
FROM (
    SELECT run_id, response_id, false AS is_person, scorer AS who, replace(outcome, '_', ' ') AS what
    FROM current_verdicts SEMI JOIN scorer_disagreements USING (run_id, response_id)
    UNION ALL
    SELECT run_id, response_id, true, reviewer,
        CASE WHEN correct THEN 'correct' ELSE 'wrong' END || coalesce(printf(' (%g)', marks), '')
    FROM review_conflicts
)
GROUP BY run_id, response_id;

CREATE VIEW review_queue AS
WITH doubts AS (
    SELECT run_id, response_id, 'the grader could not decide' AS doubt FROM results WHERE outcome = 'undecided'
    UNION
    SELECT run_id, response_id, 'the grader is not sure' FROM results WHERE NOT sure AND outcome <> 'undecided'
    UNION
    SELECT run_id, response_id, 'scorers disagree' FROM scorer_disagreements
    UNION
    SELECT run_id, response_id, 'reviewers disagree' FROM review_conflicts
    UNION
    SELECT run_id, response_id, 'judges disagree'
    FROM current_judgements
    WHERE status = 'judged'
    GROUP BY ALL
    HAVING count(DISTINCT first_wrong_step IS NULL) > 1 OR max(score) - min(score) >= 0.5 OR greatest(
        max(final_answer) - min(final_answer),
        max(step_completeness) - min(step_completeness),
        max(step_validity) - min(step_validity),
        max(calculation_accuracy) - min(calculation_accuracy),
        max(comprehension) - min(comprehension)
    ) >= 2
    UNION
    SELECT run_id, response_id, 'the judge passed a step that the checker found false'
    FROM step_findings JOIN current_judgements USING (run_id, response_id)
    WHERE step_verdicts[step + 1] = 'right' AND kind <> 'rounding'
    UNION
    SELECT run_id, response_id, 'the judge reports an arithmetic mistake that the checker did not find'
    FROM step_checks JOIN current_judgements USING (run_id, response_id)
    WHERE false_calculations + coalesce(rounding_slips, 0) = 0 AND list_contains(error_types, 'arithmetic_mistake')
    UNION
    SELECT run_id, response_id, 'the judge and the grader disagree on the final answer'
    FROM results JOIN current_judgements USING (run_id, response_id)
    WHERE (outcome = 'correct' AND final_answer <= 2) OR (outcome IN ('wrong', 'no_answer') AND final_answer >= 4)
    UNION
    SELECT run_id, response_id, 'no mark for a proof or open question'
    FROM reasoning_scores
    WHERE marked_by = 'judge' AND accepted IS NULL
)
SELECT run_id, response_id, string_agg(doubt, '; ' ORDER BY doubt) AS doubts
FROM doubts ANTI JOIN overrides USING (run_id, response_id)
GROUP BY ALL;
