-- Version 1: the tables. A record's fields go to the columns of the same names (results/model/fields.c).
-- TEXT_OBJECT and TEXT_ARRAY hold JSON, and `extra` holds the fields that have no column.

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
