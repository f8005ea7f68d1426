-- A 95% interval for a share of replies that come in clusters: the samples of a problem, the parts of a question.
-- It is Wilson's interval at the number of independent replies that the clustered ones are worth
-- (Korn and Graubard's effective sample size). With one reply a cluster it is exactly Wilson's.

-- Student's 97.5% quantile over the normal one, from 1 degree of freedom up. Python calls this macro too.
-- The polynomial is a least-squares fit to the logarithm, and is right to two parts in ten million.
CREATE MACRO t_over_z(df) AS [
    exp(x * (1.21034578 + x * (0.70819126 + x * (0.14567984 + x * (-0.20175501 + x * (-0.15352193 + x * (
        0.2721659 + x * (-0.13649181 + x * 0.02455022)
    ))))))) FOR x IN [1 / greatest(df, 1)]
][1];

-- `p` is the share of `n` replies; `hh`, `ht` and `tt` sum the clusters' products of hits and tries.
-- `clusters` is Kish's count, in which a few large clusters among small ones count as few. Replies are worth
-- at least that, which is their worth if every cluster agrees with itself, and at most their number.
CREATE MACRO effective_size(p, n, clusters, hh, ht, tt) AS greatest(
    clusters,
    n * least(1, p * (1 - p) * n * (1 - 1 / clusters) / greatest(hh - p * (2 * ht - p * tt), 1e-9))
        / pow(t_over_z(clusters - 1), 2)
);

-- `side` is -1 for the lower bound and 1 for the upper. Wilson's interval is symmetric in log odds; that form
-- names the size once, and DuckDB copies a macro's argument to every place that names it.
CREATE MACRO clustered_bound(side, p, n, hh, ht, tt) AS CASE
    WHEN p * (1 - p) > 0 THEN 1 / (1 + (1 / p - 1) * exp(-2 * side * asinh(
        0.979981992270027::DOUBLE / sqrt(p * (1 - p) * effective_size(p, n, n * n / tt, hh, ht, tt))
    )))
    WHEN n > 0 THEN least(1, greatest(0, p + side / (1 + n * n / tt / 3.841458820694124::DOUBLE)))
END;

-- The macros below aggregate one row a cluster: `hits` right out of `tries`.
CREATE MACRO share(hits, tries) AS sum(hits) / nullif(sum(tries), 0);

-- With no tries the bound is null whatever the share. This spelling of it is the quicker to plan.
CREATE MACRO share_bound(side, hits, tries) AS clustered_bound(
    side, sum(hits) / greatest(sum(tries), 1e-300), sum(tries::DOUBLE),
    sum(hits::DOUBLE * hits), sum(hits::DOUBLE * tries), sum(tries::DOUBLE * tries)
);

CREATE MACRO share_low(hits, tries) AS share_bound(-1, hits, tries);

CREATE MACRO share_high(hits, tries) AS share_bound(1, hits, tries);
