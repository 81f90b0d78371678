-- Each statement follows a line that holds its name.

-- check
PRAGMA quick_check(1);

-- version
PRAGMA user_version;

-- columns
SELECT name FROM pragma_table_info(:table);

-- now
SELECT strftime('%Y%m%d-%H%M%S-', 'now') || lower(hex(randomblob(5))) AS new_run_id,
       strftime('%Y-%m-%dT%H:%M:%fZ', 'now') AS time;

-- find_run
SELECT run_id FROM runs
WHERE :reference = 'latest' OR :reference = run_id OR :reference = 'tag:' || tag
ORDER BY started_at DESC, rowid DESC LIMIT 1;

-- run_ids
SELECT run_id FROM runs ORDER BY started_at, rowid;

-- list_runs
SELECT run_id, started_at, tag, git_commit,
    (SELECT hostname FROM hosts h WHERE h.run_id = r.run_id ORDER BY position) AS host,
    (SELECT count(*) FROM cases c WHERE c.run_id = r.run_id) AS cases,
    (SELECT count(*) FROM cases c WHERE c.run_id = r.run_id AND status = 'ok') AS ok,
    (SELECT count(*) FROM cases c WHERE c.run_id = r.run_id AND status = 'pending') AS pending
FROM runs r ORDER BY started_at, rowid;

-- run
SELECT * FROM runs WHERE run_id = :run_id;

-- hosts
SELECT * FROM hosts WHERE run_id = :run_id ORDER BY position;

-- last_case
SELECT coalesce(max(case_id), 0) AS case_id FROM cases WHERE run_id = :run_id;

-- status
SELECT status FROM cases WHERE run_id = :run_id AND case_id = :case_id;

-- cases
SELECT * FROM case_figures WHERE run_id = :run_id ORDER BY case_id;

-- delete_case
DELETE FROM cases WHERE run_id = :run_id AND case_id = :case_id;

-- warn
UPDATE cases SET warnings = json_insert(coalesce(warnings, '[]'), '$[#]', :warning)
WHERE run_id = :run_id AND case_id = :case_id AND :warning NOT IN (SELECT value FROM json_each(warnings));

-- timings
SELECT * FROM timings WHERE run_id = :run_id AND case_id = :case_id ORDER BY position;

-- phases
SELECT * FROM phases WHERE run_id = :run_id AND case_id = :case_id ORDER BY position;

-- per_rank
SELECT * FROM per_rank WHERE run_id = :run_id AND case_id = :case_id ORDER BY position;

-- spans
SELECT * FROM spans WHERE run_id = :run_id AND case_id = :case_id ORDER BY position;

-- energy
SELECT * FROM energy WHERE run_id = :run_id AND case_id = :case_id ORDER BY position;

-- case_metrics
SELECT * FROM case_metrics WHERE run_id = :run_id AND case_id = :case_id ORDER BY position;

-- measurements
SELECT * FROM measurements WHERE run_id = :run_id ORDER BY case_id;

-- calibrations
SELECT run_id FROM runs WHERE json_extract(extra, '$.calibration') IS NOT NULL;

-- readings
WITH counted AS (
    SELECT c.run_id, c.case_id, c.seconds, c.contender, r.started_at, r.rowid AS run_place,
        printf('%s/%s/%s/%s/%d/%d/%d/%s',
            (SELECT hardware_id FROM hosts h WHERE h.run_id = c.run_id ORDER BY position),
            problem_id, variant, params, threads, ranks, device_memory, device) AS kind,
        coalesce(c.code_commit, iif(c.contender IS NULL, r.git_commit, NULL)) AS code_commit,
        iif(c.contender IS NULL, json_extract(r.build, '$.build_id'), json_extract(c.extra, '$.code_id')) AS code
    FROM runs r JOIN cases c USING (run_id)
    WHERE status IN ('ok', 'approximate') AND disturbed IS NOT 1 AND problem_id IS NOT NULL AND seconds > 0)
SELECT kind || '/' || metric AS kind, run_id, case_id, code_commit, code, metric, unit, value FROM (
    SELECT *, 'seconds' AS metric, 's' AS unit, seconds AS value FROM counted
    UNION ALL
    SELECT *, 'peak_host_bytes', 'B',
        (SELECT max(peak_host_bytes) FROM per_rank p WHERE (p.run_id, p.case_id) = (c.run_id, c.case_id))
    FROM counted c
    UNION ALL
    SELECT *, 'peak_device_bytes', 'B',
        (SELECT max(peak_device_bytes) FROM per_rank p WHERE (p.run_id, p.case_id) = (c.run_id, c.case_id))
    FROM counted c
    UNION ALL
    SELECT *, 'joules', 'J',
        (SELECT sum(joules) FROM counted_energy e WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id))
    FROM counted c
    UNION ALL
    SELECT c.*, name, unit, value FROM counted c JOIN case_metrics USING (run_id, case_id)
    WHERE name NOT IN ('wall_seconds', 'cpu_seconds', 'page_faults', 'context_switches', 'instructions', 'cycles',
                       'peak_host_bytes'))
WHERE value IS NOT NULL ORDER BY started_at, run_place, case_id;
