CREATE MACRO mean_margin(value) AS
    1.959963984540054 * t_over_z(count(value) - 1) * stddev_samp(value) / sqrt(count(value));

CREATE VIEW contamination AS
SELECT
    run_id, model, dataset, is_control,
    count(overlap) AS problems,
    avg(overlap) AS overlap,
    greatest(avg(overlap) - mean_margin(overlap), 0) AS overlap_ci_low,
    least(avg(overlap) + mean_margin(overlap), 1) AS overlap_ci_high,
    share(verbatim::INT, 1) AS verbatim,
    share_low(verbatim::INT, 1) AS verbatim_ci_low,
    share_high(verbatim::INT, 1) AS verbatim_ci_high
FROM probes
WHERE completion IS NOT NULL
GROUP BY run_id, model, dataset, is_control;
