-- Version 1 of the database. A record's fields go to the columns of the same name (results/sql.c), so a new
-- column needs no C. TEXT_OBJECT and TEXT_ARRAY hold JSON; `extra` holds the fields that have no column.

CREATE TABLE runs (
    run_id     TEXT NOT NULL PRIMARY KEY CHECK (run_id <> ''),
    started_at TEXT NOT NULL,
    tag        TEXT,
    version    TEXT,
    git_commit TEXT,
    command    TEXT_ARRAY,
    directory  TEXT,
    build      TEXT_OBJECT,
    libraries  TEXT_OBJECT,
    plan       TEXT_OBJECT,
    warnings   TEXT_ARRAY,
    extra      TEXT_OBJECT
);

CREATE TABLE hosts (
    run_id      TEXT NOT NULL REFERENCES runs,
    position    INTEGER NOT NULL,
    machine_id  TEXT NOT NULL,
    hardware_id TEXT NOT NULL,
    hostname    TEXT,
    ceilings    TEXT_OBJECT,
    extra       TEXT_OBJECT,
    PRIMARY KEY (run_id, machine_id)
);

CREATE TABLE cases (
    run_id           TEXT NOT NULL REFERENCES runs,
    case_id          INTEGER NOT NULL CHECK (case_id > 0),
    problem_id       TEXT,
    algorithm        TEXT NOT NULL,
    dataset          TEXT NOT NULL,
    data_hash        TEXT,
    n_rows           INTEGER,
    n_cols           INTEGER,
    seed             INTEGER,
    params           TEXT_OBJECT,
    variant          TEXT NOT NULL,
    contender        TEXT,
    threads          INTEGER,
    ranks            INTEGER,
    machine_id       TEXT,
    device           TEXT,
    device_memory    INTEGER,
    plan             TEXT_OBJECT,
    status           TEXT NOT NULL CONSTRAINT "a known status" CHECK (status IN
        ('ok', 'approximate', 'wrong', 'unconverged', 'failed', 'timeout', 'skipped', 'pending')),
    reason           TEXT,
    finished_at      TEXT,
    error            REAL,
    checked_rows     INTEGER,
    signature        TEXT_OBJECT,
    summary          TEXT_OBJECT,
    warnings         TEXT_ARRAY,
    setup_seconds    REAL,
    seconds_at_least REAL,
    -- Worked out from `timings` as the case is stored.
    samples          INTEGER,
    processes        INTEGER,
    interval_kind    TEXT,
    seconds          REAL,
    seconds_low      REAL,
    seconds_high     REAL,
    seconds_min      REAL,
    seconds_max      REAL,
    compute_seconds  REAL,
    extra            TEXT_OBJECT,
    PRIMARY KEY (run_id, case_id)
);

CREATE INDEX cases_by_problem ON cases (run_id, problem_id, variant);

CREATE TABLE timings (
    run_id          TEXT NOT NULL,
    case_id         INTEGER NOT NULL,
    position        INTEGER NOT NULL,
    process         INTEGER,
    seconds         REAL NOT NULL CHECK (seconds >= 0),
    compute_seconds REAL CHECK (compute_seconds >= 0),
    phase_seconds   TEXT_OBJECT,
    rank_seconds    TEXT_ARRAY,
    extra           TEXT_OBJECT,
    PRIMARY KEY (run_id, case_id, position),
    FOREIGN KEY (run_id, case_id) REFERENCES cases ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE phases (
    run_id     TEXT NOT NULL,
    case_id    INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    name       TEXT NOT NULL,
    seconds    REAL,
    operations REAL,
    bytes      REAL,
    arithmetic TEXT,
    extra      TEXT_OBJECT,
    PRIMARY KEY (run_id, case_id, position),
    FOREIGN KEY (run_id, case_id) REFERENCES cases ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE per_rank (
    run_id            TEXT NOT NULL,
    case_id           INTEGER NOT NULL,
    position          INTEGER NOT NULL,
    rank              INTEGER NOT NULL,
    machine_id        TEXT,
    hostname          TEXT,
    device            TEXT,
    seconds           REAL,
    peak_host_bytes   INTEGER,
    peak_device_bytes INTEGER,
    extra             TEXT_OBJECT,
    PRIMARY KEY (run_id, case_id, position),
    FOREIGN KEY (run_id, case_id) REFERENCES cases ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE spans (
    run_id   TEXT NOT NULL,
    case_id  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    rank     INTEGER,
    phase    TEXT NOT NULL,
    stage    TEXT NOT NULL,
    tile     INTEGER NOT NULL,
    start    REAL NOT NULL,
    "end"    REAL NOT NULL,
    extra    TEXT_OBJECT,
    PRIMARY KEY (run_id, case_id, position),
    FOREIGN KEY (run_id, case_id) REFERENCES cases ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE energy (
    run_id     TEXT NOT NULL,
    case_id    INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    source     TEXT NOT NULL,
    covers     TEXT NOT NULL,
    machine_id TEXT,
    hostname   TEXT,
    device     TEXT,
    joules     REAL NOT NULL,
    idle_watts REAL,
    extra      TEXT_OBJECT,
    PRIMARY KEY (run_id, case_id, position),
    FOREIGN KEY (run_id, case_id) REFERENCES cases ON DELETE CASCADE
) WITHOUT ROWID;

-- A whole-node meter already includes the other meters of its host.
CREATE VIEW counted_energy AS
SELECT e.* FROM energy e
WHERE e.covers = 'node' OR NOT EXISTS (
    SELECT 1 FROM energy n
    WHERE (n.run_id, n.case_id, n.covers) = (e.run_id, e.case_id, 'node')
      AND n.machine_id IS e.machine_id AND n.hostname IS e.hostname);

-- What follows from other rows, and so stays true when a baseline ends later or is found wrong. Of several
-- baselines the fastest is taken, which gives the smallest speedup.
CREATE VIEW case_figures AS
SELECT c.run_id, c.case_id,
    (SELECT hardware_id FROM hosts h WHERE (h.run_id, h.machine_id) = (c.run_id, c.machine_id)) AS hardware_id,
    b.case_id AS baseline_case_id,
    CASE b.status WHEN 'ok' THEN b.seconds ELSE b.seconds_at_least END AS baseline_seconds,
    CASE b.status WHEN 'ok' THEN b.seconds ELSE b.seconds_at_least END / c.seconds AS speedup,
    CASE WHEN b.case_id = c.case_id THEN c.seconds_low / c.seconds_low
         WHEN b.status = 'ok' THEN b.seconds_low / c.seconds_high
         ELSE b.seconds_at_least / c.seconds_high END AS speedup_low,
    CASE WHEN b.case_id = c.case_id THEN c.seconds_high / c.seconds_high
         WHEN b.status = 'ok' THEN b.seconds_high / c.seconds_low END AS speedup_high,
    b.status = 'timeout' AS speedup_is_lower_bound,
    (SELECT sum(joules) FROM energy e
     WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id) AND covers = 'gpu') AS gpu_joules,
    (SELECT sum(joules) FROM energy e
     WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id) AND covers IN ('cpu', 'dram')) AS cpu_joules,
    (SELECT sum(joules) FROM counted_energy e WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id)) AS joules,
    (SELECT group_concat(meter, '+') FROM (
        SELECT DISTINCT covers || ':' || source AS meter FROM counted_energy e
        WHERE (e.run_id, e.case_id) = (c.run_id, c.case_id) ORDER BY covers <> 'gpu', meter)) AS energy_source
FROM cases c
LEFT JOIN cases b ON c.status IN ('ok', 'approximate') AND c.seconds > 0 AND b.run_id = c.run_id AND b.case_id = (
    SELECT s.case_id FROM cases s
    WHERE (s.run_id, s.problem_id, s.variant) = (c.run_id, c.problem_id, 'single')
      AND (s.status = 'ok' AND s.seconds > 0 OR s.status = 'timeout' AND s.seconds_at_least > 0)
    ORDER BY s.status <> 'ok', s.seconds, s.seconds_at_least, s.case_id LIMIT 1);

CREATE VIEW measurements AS
SELECT run_id, case_id, r.tag, r.git_commit, r.started_at,
    c.machine_id, f.hardware_id, c.device, c.device_memory,
    c.problem_id, c.algorithm, c.dataset, c.data_hash, c.n_rows, c.n_cols, c.seed,
    c.params, c.variant, c.threads, c.ranks,
    c.status, c.reason, c.error, nullif(c.warnings, '[]') AS warnings, c.samples,
    c.seconds, c.seconds_low, c.seconds_high, c.compute_seconds,
    f.speedup, f.speedup_low, f.speedup_high, f.speedup_is_lower_bound,
    f.gpu_joules, f.cpu_joules, f.joules, f.energy_source
FROM runs r JOIN cases c USING (run_id) JOIN case_figures f USING (run_id, case_id);
