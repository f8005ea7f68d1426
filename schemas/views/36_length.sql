-- Both views leave out replies whose output tokens are not known. `band` is the power of two that a reply fits in.
CREATE MACRO measured_replies() AS TABLE
SELECT
    run_id, model, dataset, strategy, cluster_id, score, output_tokens,
    ceil(log2(greatest(output_tokens, 1)))::BIGINT AS band
FROM results WHERE attempt = 0 AND scored AND output_tokens IS NOT NULL;

CREATE VIEW accuracy_by_length AS
WITH figures AS (
    SELECT
        run_id, model, dataset, strategy,
        (1::BIGINT << band) AS up_to_tokens,
        sum(tokens) / sum(tries) AS output_tokens,
        sum(tries)::BIGINT AS graded,
        sum(full_marks)::BIGINT AS correct,
        share(hits, tries) AS accuracy,
        share_low(hits, tries) AS ci_low,
        share_high(hits, tries) AS ci_high
    FROM (
        SELECT
            run_id, model, dataset, strategy, cluster_id, band,
            count(*) AS tries, sum(score) AS hits, count(*) FILTER (score = 1) AS full_marks,
            sum(output_tokens) AS tokens
        FROM measured_replies() GROUP BY ALL
    )
    GROUP BY run_id, model, dataset, strategy, band
)
FROM with_partial('figures');

-- Assumes that the model would have written the same under the cap, and that a reply that is cut off is not right.
-- The last cap is the longest reply, since nothing is known of what a higher one would have allowed.
CREATE VIEW accuracy_under_caps AS
WITH spanned AS (
    SELECT
        *,
        unnest(generate_series(greatest(min(band) OVER entry - 1, 0), max(band) OVER entry)) AS power,
        max(output_tokens) OVER entry AS longest
    FROM measured_replies()
    WINDOW entry AS (PARTITION BY run_id, model, dataset, strategy)
),
clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id, least(1::BIGINT << power, longest) AS cap,
        count(*) AS tries,
        sum(score * (band <= power)::INT) AS hits,
        count(*) FILTER (band > power) AS cut,
        sum(least(output_tokens, 1::BIGINT << power)) AS tokens
    FROM spanned GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy, cap,
        sum(tokens) / sum(tries) AS output_tokens,
        sum(tries)::BIGINT AS graded,
        sum(cut)::BIGINT AS over_cap,
        share(hits, tries) AS accuracy,
        share_low(hits, tries) AS ci_low,
        share_high(hits, tries) AS ci_high
    FROM clusters
    GROUP BY run_id, model, dataset, strategy, cap
)
FROM with_partial('figures');

-- Each figure is over the replies that tell it. The mean's interval is Student's, with the cluster-robust variance.
CREATE VIEW reply_lengths AS
WITH clusters AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id,
        count(output_tokens)::DOUBLE AS measured, sum(output_tokens)::DOUBLE AS tokens,
        count(finish_reason) AS tries, count(*) FILTER (cut_off) AS hits
    FROM results WHERE attempt = 0 AND scored GROUP BY ALL
),
sums AS (
    SELECT
        run_id, model, dataset, strategy,
        share(tokens, measured) AS mean,
        pow(sum(measured), 2) / nullif(sum(measured * measured), 0) - 1 AS freedom,
        sum(tokens * tokens) - mean * (2 * sum(tokens * measured) - mean * sum(measured * measured)) AS squares,
        sum(measured) AS replies,
        share(hits, tries) AS cut_off,
        share_low(hits, tries) AS cut_off_ci_low,
        share_high(hits, tries) AS cut_off_ci_high
    FROM clusters
    GROUP BY run_id, model, dataset, strategy
),
margins AS (
    SELECT *, 1.959963984540054::DOUBLE * t_over_z(freedom) / replies
        * sqrt(greatest(squares, 0) * (1 + 1 / nullif(freedom, 0))) AS margin
    FROM sums
),
figures AS (
    SELECT
        run_id, model, dataset, strategy,
        mean AS output_tokens,
        CASE WHEN margin > mean THEN 0 ELSE mean - margin END AS output_tokens_ci_low,
        mean + margin AS output_tokens_ci_high,
        COLUMNS('^cut_off')
    FROM margins
)
FROM with_partial('figures');
