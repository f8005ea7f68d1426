-- `points` sums the replies' scores, and `hits` counts those that are right, or have full marks.
CREATE VIEW problem_scores AS
SELECT
    run_id, model, dataset, strategy, problem_id, stem_id, source_row,
    subject, level, problem_type, tier, length_level,
    count(*) AS tries,
    count(*) FILTER (score = 1) AS hits,
    other_columns,
    round(sum(score), 12) AS points,
    cluster_id
FROM results
WHERE attempt = 0 AND scored
GROUP BY ALL;

-- `problem_scores` with the replies that each problem lacks, and the problems that have no graded reply yet.
CREATE VIEW planned_scores AS
SELECT
    * EXCLUDE (tries, hits, points, missing),
    sum(tries)::BIGINT AS tries, sum(hits)::BIGINT AS hits, sum(missing) AS missing, sum(points) AS points
FROM (
    SELECT *, 0 AS missing FROM problem_scores
    UNION ALL BY NAME
    SELECT * EXCLUDE (marked_by, by_marks, scored), 0 AS tries, 0 AS hits, 0 AS points FROM missing_replies WHERE scored
)
GROUP BY ALL;

-- `grouping_key` is any expression over the columns of problem_scores, such as {'tier': tier, 'level': level}
-- or other_columns ->> 'year'.
CREATE MACRO accuracy_by(grouping_key) AS TABLE
SELECT
    run_id, model, dataset, strategy, label,
    sum(problems)::BIGINT AS problems,
    sum(tries)::BIGINT AS graded,
    sum(hits)::BIGINT AS correct,
    if_whole(sum(missing), share(points, tries)) AS accuracy,
    if_whole(sum(missing), share_low(points, tries)) AS ci_low,
    if_whole(sum(missing), share_high(points, tries)) AS ci_high,
    sum(missing) > 0 AS partial,
    could_end(0, sum(points), sum(tries), sum(missing)) AS could_end_low,
    could_end(1, sum(points), sum(tries), sum(missing)) AS could_end_high
FROM (
    SELECT
        run_id, model, dataset, strategy, cluster_id, grouping_key AS label,
        count(*) AS problems, sum(tries) AS tries, sum(hits) AS hits, sum(points) AS points, sum(missing) AS missing
    FROM planned_scores
    GROUP BY ALL
)
GROUP BY run_id, model, dataset, strategy, label;

CREATE VIEW accuracy_by_subject AS SELECT * RENAME (label AS subject) FROM accuracy_by(subject);

CREATE VIEW accuracy_by_level AS SELECT * RENAME (label AS level) FROM accuracy_by(level);

CREATE VIEW accuracy_by_type AS SELECT * RENAME (label AS problem_type) FROM accuracy_by(problem_type);

CREATE VIEW accuracy_by_subject_level AS
SELECT run_id, model, dataset, strategy, unnest(label), * EXCLUDE (run_id, model, dataset, strategy, label)
FROM accuracy_by({'subject': subject, 'level': level});
