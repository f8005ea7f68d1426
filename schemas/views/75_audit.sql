-- An audit takes an entry's replies in the order of their lots, which nothing about a reply can influence.
-- So no sample is stored: it is every reply up to the last that a person marked in that order.
CREATE MACRO audit_lot(seed, response_id) AS md5_number('audit ' || seed || ' ' || response_id);

-- The replies that an entry's figure is about, whatever people have said of them.
CREATE VIEW auditable_replies AS
SELECT
    run_id, model, dataset, strategy, problem_id, cluster_id, source_row, response_id, by_marks, machine_score,
    -- A review that only agrees keeps the machine's marks, so it cannot check them.
    CASE WHEN overridden AND (gives_marks OR NOT by_marks OR coalesce(marks, bonus_marks, 0) = 0) THEN score END
        AS reviewed_score
FROM results
LEFT JOIN (SELECT run_id, response_id, marks IS NOT NULL AS gives_marks FROM overrides) USING (run_id, response_id)
WHERE attempt = 0
    AND CASE WHEN by_marks THEN scorer_outcome <> 'call_failed' ELSE is_counted(scorer_outcome, marked_by) END;

CREATE VIEW audit_reviews AS
SELECT DISTINCT run_id, response_id, audit_seed FROM current_reviews WHERE audit_seed IS NOT NULL;

-- What an audit has yet to mark. Entries take turns, so the first N by `turn` are shared evenly among them.
CREATE MACRO audit_queue(seed) AS TABLE
SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY run_id, model, dataset, strategy ORDER BY lot) AS turn
    FROM (SELECT *, audit_lot(seed, response_id) AS lot FROM auditable_replies)
) ANTI JOIN audit_reviews USING (run_id, response_id);

-- `person_score` is null where a reply was passed over, or is disputed.
CREATE VIEW audit_sample AS
WITH reach AS (
    SELECT run_id, model, dataset, strategy, audit_seed, max(audit_lot(audit_seed, response_id)) AS last_lot
    FROM auditable_replies JOIN audit_reviews USING (run_id, response_id)
    GROUP BY ALL
)
SELECT DISTINCT
    run_id, model, dataset, strategy, cluster_id, response_id, machine_score,
    CASE WHEN is_marked THEN reviewed_score END AS person_score
FROM auditable_replies JOIN reach USING (run_id, model, dataset, strategy)
LEFT JOIN (SELECT run_id, response_id, true AS is_marked FROM audit_reviews) USING (run_id, response_id)
WHERE audit_lot(audit_seed, response_id) <= last_lot;

-- Wilson's bound at `size` independent replies. Next to 0 or 1 that falls short of 95%, so the bound on that
-- side goes out by up to a fifth of a reply.
CREATE MACRO audit_bound(side, p, size) AS least(1, greatest(0,
    (p + 1.920729 / size + side * 1.959964 * sqrt(p * (1 - p) / size + 0.960365 / size / size)) / (1 + 3.841459 / size)
    + side * 0.2 / size * greatest(0, side * (2 * p - 1))
));

-- Prediction-powered inference; docs/statistics.md gives the method. `y` is a person's score and `f` the machine's.
CREATE VIEW audited_scores AS
WITH cluster_sums AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id,
        count(*) AS size, count(machine_score) AS marked, coalesce(sum(machine_score), 0) AS all_f
    FROM auditable_replies GROUP BY ALL
),
entries AS (
    SELECT
        run_id, model, dataset, strategy, sum(size)::BIGINT AS replies,
        sum(all_f) / nullif(sum(marked), 0) AS machine, sum(all_f) / sum(size) AS mean_all_f
    FROM cluster_sums GROUP BY ALL
),
-- The sums are made three times: without the open replies (-1), and with all of them scoring 0, or 1.
sampled AS (
    SELECT
        run_id, model, dataset, strategy, cluster_id, if_open,
        count(*) AS k, sum(y) AS y, sum(f) AS f, sum(y * y) AS yy, sum(y * f) AS yf, sum(f * f) AS ff
    FROM (
        SELECT *, coalesce(person_score, nullif(if_open, -1)) AS y, coalesce(machine_score, 0) AS f
        FROM (SELECT *, unnest([-1, 0, 1]) AS if_open FROM audit_sample)
    )
    WHERE y IS NOT NULL GROUP BY ALL
),
fits AS (
    SELECT
        run_id, model, dataset, strategy, if_open,
        sum(k)::DOUBLE AS n, sum(y) / n AS mean_y, sum(f) / n AS mean_f, n * n / sum(k * k) AS clusters,
        sum(yf) / n - mean_y * mean_f AS covariance, sum(ff) / n - mean_f * mean_f AS variance_f,
        -- How far the machine is believed: 0 for one that tells nothing of people's scores.
        least(1, greatest(0, covariance / greatest(variance_f, 1e-9))) AS weight,
        sum(yy) / n - mean_y * mean_y - weight * (2 * covariance - weight * variance_f) AS unexplained,
        sum(y * y) AS hh, sum(y * k) AS ht, sum(k * k) AS tt
    FROM sampled GROUP BY run_id, model, dataset, strategy, if_open
),
spreads AS (
    SELECT
        run_id, model, dataset, strategy, if_open,
        sum(pow(
            coalesce(y - k * mean_y - weight * (f - k * mean_f), 0) / n + weight * (all_f - size * mean_all_f) / replies,
            2
        )) AS spread
    FROM cluster_sums
    JOIN fits USING (run_id, model, dataset, strategy)
    JOIN entries USING (run_id, model, dataset, strategy)
    LEFT JOIN sampled USING (run_id, model, dataset, strategy, if_open, cluster_id)
    GROUP BY ALL
),
variances AS (
    SELECT
        *,
        least(1, greatest(0, mean_y + weight * (mean_all_f - mean_f))) AS p,
        -- A small sample may have met none of the machine's errors, so two are made up.
        spread * pow(t_over_z(clusters - 1), 2) / greatest(1 - 1 / clusters, 1e-9) + (1 / n - 1 / replies) * 2 / n
            AS variance,
        -- What the sample is worth with no machine, less 3% because the better of two noisy figures is taken.
        0.97 * effective_size(mean_y, n, clusters, hh, ht, tt) AS alone
    FROM fits
    JOIN spreads USING (run_id, model, dataset, strategy, if_open)
    JOIN entries USING (run_id, model, dataset, strategy)
),
sizes AS (
    SELECT
        *,
        CASE WHEN clusters < 2 OR mean_y * (1 - mean_y) < 1e-9 THEN clusters
            ELSE least(replies, greatest(alone, p * (1 - p) / greatest(variance, 1e-12))) END AS worth,
        -- Reviews shrink only the variance that comes from the machine's errors. This much of it may stay, if the
        -- whole is to fall to a quarter. At 0 or 1 the width goes as 1 / n.
        greatest(0, least(unexplained + 2 / n, p * (1 - p)) / n - 0.75 * p * (1 - p) / worth) AS may_stay,
        CASE WHEN p * (1 - p) > 1e-9
            THEN greatest(may_stay / p / (1 - p), (sqrt(unexplained * unexplained + 8 * may_stay) - unexplained) / 4)
            ELSE 0.5 / n END AS one_over_needed
    FROM variances
),
audits AS (
    SELECT
        run_id, model, dataset, strategy,
        max(n) FILTER (if_open = -1) AS n, max(n) AS drawn,
        max(p) FILTER (if_open = -1) AS estimate,
        min(audit_bound(-1, p, worth)) AS ci_low, max(audit_bound(1, p, worth)) AS ci_high,
        max(ceil(1 / one_over_needed) - n) FILTER (if_open = -1 AND one_over_needed * replies >= 1) AS more
    FROM sizes GROUP BY ALL
),
figures AS (
    SELECT
        run_id, model, dataset, strategy, coalesce(n, 0)::BIGINT AS audited, machine, estimate,
        CASE WHEN n > 0 THEN ci_low END AS ci_low, CASE WHEN n > 0 THEN ci_high END AS ci_high,
        replies, (coalesce(drawn, 0) - audited)::BIGINT AS left_open, more::BIGINT AS reviews_to_halve
    FROM entries LEFT JOIN audits USING (run_id, model, dataset, strategy)
)
FROM with_partial('figures');
