CREATE MACRO wilson_bound(share, n, z) AS
    (share + z * z / (2 * n) + z * sqrt(share * (1 - share) / n + z * z / (4 * n * n))) / (1 + z * z / n);

-- The macros below aggregate one row a cluster: `hits` right out of `tries`.
CREATE MACRO share(hits, tries) AS sum(hits) / nullif(sum(tries), 0);

CREATE MACRO cluster_count(tries) AS count(*) FILTER (tries > 0);

CREATE MACRO clustered_variance(hits, tries) AS
    (sum(hits * hits) - 2 * share(hits, tries) * sum(hits * tries) + pow(share(hits, tries), 2) * sum(tries * tries))
    / pow(sum(tries), 2) * cluster_count(tries) / nullif(cluster_count(tries) - 1, 0);

-- How many independent replies the clustered ones are worth.
CREATE MACRO effective_size(hits, tries) AS CASE
    WHEN max(tries) = 1 OR share(hits, tries) IN (0, 1) OR cluster_count(tries) = 1 THEN cluster_count(tries)
    ELSE least(
        sum(tries),
        share(hits, tries) * (1 - share(hits, tries)) / greatest(clustered_variance(hits, tries), 1e-18)
    )
END;

CREATE MACRO share_low(hits, tries) AS CASE
    WHEN share(hits, tries) = 0 THEN 0
    ELSE wilson_bound(share(hits, tries), effective_size(hits, tries), -1.959963984540054::DOUBLE)
END;

CREATE MACRO share_high(hits, tries) AS CASE
    WHEN share(hits, tries) = 1 THEN 1
    ELSE wilson_bound(share(hits, tries), effective_size(hits, tries), 1.959963984540054::DOUBLE)
END;
