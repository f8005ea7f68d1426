-- A regular expression is too slow for long thinking, and a list of its words too large. So the gaps between words
-- are closed to one space each, and counted.
CREATE MACRO single_spaced(text) AS trim(
    replace(replace(replace(replace(coalesce(text, ''), chr(10), ' '), '    ', ' '), '  ', ' '), '  ', ' ')
);

CREATE MACRO word_count(text) AS
    strlen(single_spaced(text)) - strlen(replace(single_spaced(text), ' ', '')) + (single_spaced(text) <> '')::INT;

-- The step checker counts what the reader sees. Thinking is stored beside the reply, or stands in it between tags.
-- The texts are counted before the join, so that they do not pass through it.
CREATE VIEW answering_style AS
WITH texts AS (
    SELECT
        run_id, response_id, word_count(reasoning) AS words_beside,
        word_count(CASE
            WHEN regexp_matches(response, '(?i)(think|thinking|thought|reasoning|scratchpad|channel)\|?[>\]▷]|assistantfinal')
            THEN response
        END) AS words_with_tags
    FROM responses WHERE attempt = 0
),
replies AS (
    SELECT
        run_id, model, dataset, strategy, correct, steps, output_tokens, reasoning_tokens, latency_s,
        words AS visible, words_beside + greatest(words_with_tags, words) AS written
    FROM results JOIN step_checks USING (run_id, response_id) JOIN texts USING (run_id, response_id)
    WHERE attempt = 0 AND outcome <> 'call_failed'
),
figures AS (
    SELECT
        run_id, model, dataset, strategy,
        count(*) AS replies,
        median(written) AS words,
        quantile_cont(written, 0.25) AS words_q1,
        quantile_cont(written, 0.75) AS words_q3,
        median(steps) AS steps,
        quantile_cont(steps, 0.25) AS steps_q1,
        quantile_cont(steps, 0.75) AS steps_q3,
        median(written) FILTER (correct) AS words_when_right,
        median(written) FILTER (NOT correct) AS words_when_not_right,
        median(output_tokens) AS output_tokens,
        median(latency_s) AS latency_s,
        median(written - visible) AS thinking_words,
        median(visible) AS answer_words,
        median(reasoning_tokens) AS reasoning_tokens
    FROM replies
    GROUP BY run_id, model, dataset, strategy
)
FROM with_partial('figures');
