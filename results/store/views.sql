-- What follows from other rows, and so stays true when a baseline ends later or is found wrong.

DROP VIEW IF EXISTS metrics;
DROP VIEW IF EXISTS measurements;
DROP VIEW IF EXISTS case_figures;
DROP VIEW IF EXISTS case_baselines;
DROP VIEW IF EXISTS counted_energy;

-- A whole-node meter already includes the other meters of its host.
CREATE VIEW counted_energy AS
SELECT e.* FROM energy e
WHERE e.covers = 'node' OR NOT EXISTS (
    SELECT 1 FROM energy n
    WHERE (n.run_id, n.case_id, n.covers) = (e.run_id, e.case_id, 'node')
      AND n.machine_id IS e.machine_id AND n.hostname IS e.hostname);

-- Each case with its baseline, b. Of several baselines the fastest is taken, which gives the smallest speedup.
-- A case that was handed the result of one of the baseline's phases, g, meets the baseline without that phase.
CREATE VIEW case_baselines AS
SELECT c.*, b.case_id AS baseline_case_id, b.status = 'timeout' AS speedup_is_lower_bound,
    iif(b.status = 'ok', b.samples, NULL) AS baseline_samples,
    iif(b.status = 'ok', b.seconds - coalesce(g.seconds, 0), b.seconds_at_least) AS baseline_seconds,
    iif(b.status = 'ok', b.seconds_low - coalesce(g.seconds, 0), b.seconds_at_least) AS baseline_low,
    iif(b.status = 'ok', b.seconds_high - coalesce(g.seconds, 0), NULL) AS baseline_high
FROM cases c
LEFT JOIN cases b ON c.status IN ('ok', 'approximate') AND c.seconds > 0 AND c.disturbed IS NOT 1
  AND b.run_id = c.run_id AND (b.status = 'ok' OR c.given_phase IS NULL) AND b.case_id = (
    SELECT s.case_id FROM cases s
    WHERE (s.run_id, s.problem_id, s.variant) = (c.run_id, c.problem_id, coalesce(c.baseline, 'single'))
      AND (s.status = 'ok' AND s.seconds > 0 OR s.status = 'timeout' AND s.seconds_at_least > 0)
      AND s.disturbed IS NOT 1
    ORDER BY s.status <> 'ok', s.seconds, s.seconds_at_least, s.case_id LIMIT 1)
LEFT JOIN phases g ON (g.run_id, g.case_id, g.name) = (b.run_id, b.case_id, c.given_phase);

CREATE VIEW case_figures AS
SELECT c.*,
    (SELECT hardware_id FROM hosts h WHERE (h.run_id, h.machine_id) = (c.run_id, c.machine_id)) AS hardware_id,
    c.status IN ('ok', 'approximate') AND c.unchecked IS NOT 1 AS verified,
    (SELECT max(peak_host_bytes) FROM per_rank p
     WHERE (p.run_id, p.case_id) = (c.run_id, c.case_id)) AS peak_host_bytes,
    baseline_seconds / seconds AS speedup,
    iif(baseline_case_id = case_id, seconds_low / seconds_low, max(baseline_low, 0) / seconds_high) AS speedup_low,
    iif(baseline_case_id = case_id, seconds_high / seconds_high, baseline_high / seconds_low) AS speedup_high,
    (SELECT sum(joules) FROM energy e
     WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id) AND covers = 'gpu') AS gpu_joules,
    (SELECT sum(joules) FROM energy e
     WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id) AND covers IN ('cpu', 'dram')) AS cpu_joules,
    (SELECT sum(joules) FROM counted_energy e WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id)) AS joules,
    (SELECT group_concat(meter, '+') FROM (
        SELECT DISTINCT covers || ':' || source AS meter FROM counted_energy e
        WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id) ORDER BY covers <> 'gpu', meter)) AS energy_source
FROM case_baselines c;

CREATE VIEW measurements AS
SELECT run_id, case_id, r.tag, r.git_commit, r.started_at,
    c.machine_id, c.hardware_id, c.device, c.device_memory,
    c.problem_id, c.algorithm, c.dataset, c.data_hash, c.n_rows, c.n_cols, c.seed,
    c.params, c.variant, c.threads, c.ranks,
    c.status, c.reason, c.error, nullif(c.warnings, '[]') AS warnings, c.samples,
    c.seconds, c.seconds_low, c.seconds_high, c.compute_seconds,
    c.speedup, c.speedup_low, c.speedup_high, c.speedup_is_lower_bound,
    c.gpu_joules, c.cpu_joules, c.joules, c.energy_source,
    c.verified, c.disturbed IS 1 AS disturbed, c.peak_host_bytes,
    coalesce(c.code_commit, iif(c.contender IS NULL, r.git_commit, NULL)) AS code_commit
FROM runs r JOIN case_figures c USING (run_id);

CREATE VIEW metrics AS SELECT run_id, case_id, name, unit, value, low, high FROM case_metrics;
