-- Each statement follows a line that holds its name. :parameters come from the fields of a JSON object.

-- check
PRAGMA quick_check(1);

-- version
PRAGMA user_version;

-- columns
SELECT name, type, "notnull" AS required FROM pragma_table_info(:table);

-- now
SELECT strftime('%Y%m%d-%H%M%S-', 'now') || lower(hex(randomblob(5))) AS new_run_id,
       strftime('%Y-%m-%dT%H:%M:%fZ', 'now') AS time;

-- find_run
SELECT run_id FROM runs
WHERE :reference = 'latest' OR :reference = run_id OR :reference = 'tag:' || tag
ORDER BY started_at DESC, rowid DESC LIMIT 1;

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

-- case
SELECT * FROM cases WHERE run_id = :run_id AND case_id = :case_id;

-- cases
SELECT * FROM cases JOIN case_figures USING (run_id, case_id) WHERE run_id = :run_id ORDER BY case_id;

-- delete_case
DELETE FROM cases WHERE run_id = :run_id AND case_id = :case_id;

-- default_host
UPDATE cases SET machine_id = (SELECT machine_id FROM hosts WHERE run_id = :run_id ORDER BY position)
WHERE run_id = :run_id AND case_id = :case_id AND machine_id IS NULL;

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

-- measurements
SELECT * FROM measurements WHERE :run_id IS NULL OR run_id = :run_id ORDER BY started_at, run_id, case_id;
