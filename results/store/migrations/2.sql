-- Version 2: any program as a workload, metrics, disturbed cases, and the commit of the code measured.
-- NULL in each new column means what held for every case of version 1.

ALTER TABLE cases ADD COLUMN baseline    TEXT;    -- the variant that speedups are against, if not 'single'
ALTER TABLE cases ADD COLUMN code_commit TEXT;
ALTER TABLE cases ADD COLUMN disturbed   INTEGER; -- 1 if other programs kept it waiting for its cores
ALTER TABLE cases ADD COLUMN unchecked   INTEGER; -- 1 if its suite gave no check
ALTER TABLE cases ADD COLUMN given_phase TEXT;    -- a phase of the baseline whose result it was handed

CREATE TABLE case_metrics (
    run_id   TEXT NOT NULL,
    case_id  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    name     TEXT NOT NULL,
    unit     TEXT,
    value    REAL,
    low      REAL,
    high     REAL,
    extra    TEXT_OBJECT,
    PRIMARY KEY (run_id, case_id, position),
    FOREIGN KEY (run_id, case_id) REFERENCES cases ON DELETE CASCADE
) WITHOUT ROWID;
