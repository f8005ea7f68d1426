-- The mean of several data sets' accuracies, with a 95% interval. `source` has leaderboard rows, each with a `suite`.
-- The interval is Price and Bonett's for a sum of shares: two right and two wrong problems are made up, and shared out
-- among the data sets, so that it stays open at 0% and 100%. Clustered replies count as their effective size, which
-- is read back from the further bound of the data set's own interval. That takes the data sets to be independent.
-- Where they `share_problems`, the bounds are the means of their own, which holds however much they share.
CREATE MACRO suite_average(source) AS TABLE
WITH graded AS (
    SELECT *, CASE WHEN accuracy < 0.5 THEN ci_high ELSE ci_low END AS far,
        2 / count(*) OVER (PARTITION BY suite) AS made_up
    FROM query_table(source) WHERE accuracy IS NOT NULL OR partial
),
sized AS (SELECT *, 3.841458820694124::DOUBLE * far * (1 - far) / pow(accuracy - far, 2) AS size FROM graded),
counted AS (SELECT *, least(problems, size) AS units FROM sized),
padded AS (SELECT *, (accuracy * units + made_up) / (units + 2 * made_up) AS centre FROM counted),
summed AS (
    SELECT
        suite,
        count(*) AS datasets,
        list(dataset ORDER BY dataset) AS dataset_names,
        sum(problems)::BIGINT AS problems,
        avg(accuracy) AS accuracy,
        bool_or(partial) AS partial,
        avg(coalesce(could_end_low, padded.accuracy)) AS lowest,
        avg(coalesce(could_end_high, padded.accuracy)) AS highest,
        count(*) = 1 OR bool_or(share_problems) AS takes_own,
        avg(ci_low) AS own_low,
        avg(ci_high) AS own_high,
        avg(centre) AS centre,
        1.959963984540054::DOUBLE / count(*) * sqrt(sum((
            units * units * padded.accuracy * (1 - padded.accuracy) / size
            + units * pow(padded.accuracy - padded.centre, 2)
            + made_up * (pow(padded.centre, 2) + pow(1 - padded.centre, 2))
        ) / pow(units + 2 * made_up, 2))) AS margin
    FROM padded
    GROUP BY suite
)
SELECT
    suite, datasets,
    CASE WHEN NOT partial THEN accuracy END AS accuracy,
    CASE WHEN partial THEN NULL WHEN takes_own THEN own_low ELSE greatest(0, least(accuracy, centre - margin)) END
        AS ci_low,
    CASE WHEN partial THEN NULL WHEN takes_own THEN own_high ELSE least(1, greatest(accuracy, centre + margin)) END
        AS ci_high,
    problems, dataset_names, partial,
    CASE WHEN partial THEN lowest END AS could_end_low,
    CASE WHEN partial THEN highest END AS could_end_high
FROM summed;

-- A row that lacks one of its run's data sets has no average, since it could not be set against the others'.
CREATE VIEW suite_scores AS
WITH gradable AS (
    SELECT
        run_id, list(DISTINCT dataset ORDER BY dataset) AS names,
        count(DISTINCT problem_id) < count(*)
            OR count(DISTINCT cluster) < count(DISTINCT cluster || '/' || dataset) AS share_problems
    FROM current_problems
    WHERE marked_by = 'rules' OR (run_id, dataset) IN (SELECT (run_id, dataset) FROM leaderboard WHERE marked > 0)
    GROUP BY run_id
),
suite_entries AS (
    SELECT *, {'run_id': run_id, 'model': model, 'strategy': strategy} AS suite
    FROM leaderboard JOIN gradable USING (run_id)
),
averages AS (
    SELECT unnest(suite), * EXCLUDE (suite), [name FOR name IN names IF name NOT IN dataset_names] AS missing_datasets
    FROM suite_average('suite_entries') JOIN (SELECT DISTINCT suite, names FROM suite_entries) USING (suite)
)
SELECT
    run_id, model, strategy, datasets, if_whole(len(missing_datasets), COLUMNS('^(accuracy|ci_.*)$')) AS '\0',
    problems, dataset_names, missing_datasets, partial,
    if_whole(len(missing_datasets), COLUMNS('^could_end_.*')) AS '\0'
FROM averages;

-- What each run recorded about its models' weights. An import's record holds for all its models.
CREATE VIEW checkpoint_scores AS
WITH recorded AS (
    SELECT
        leaderboard.*,
        pointer_to(model) AS pointer,
        coalesce(json_extract(protocol, '/models' || pointer), json_extract(protocol, '/checkpoint')) AS record,
        json_extract_string(protocol, '/weights' || pointer) AS weights
    FROM leaderboard JOIN runs USING (run_id)
)
SELECT
    run_id, model, dataset, strategy,
    (record ->> 'step')::BIGINT AS step,
    record ->> 'revision' AS revision,
    coalesce((record -> 'tags')::TEXT[], []) AS tags,
    weights, problems, accuracy, ci_low, ci_high, partial, could_end_low, could_end_high
FROM recorded;
