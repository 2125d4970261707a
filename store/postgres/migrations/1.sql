-- Documents are bytea, so that they come back byte for byte in a database of any encoding.
-- A name that a project chooses may have any length and content, so its SHA-256 is the key.

CREATE TABLE realm.definitions (
    hash     text COLLATE "C" PRIMARY KEY,
    document bytea NOT NULL
);

CREATE TABLE realm.registered (
    workflow bytea PRIMARY KEY,
    document bytea NOT NULL
);

CREATE TABLE realm.runs (
    id         text COLLATE "C" PRIMARY KEY,
    workflow   bytea NOT NULL,
    definition text COLLATE "C" NOT NULL,
    version    integer NOT NULL,
    head       text NOT NULL,
    phase      text COLLATE "C" NOT NULL,
    unfinished boolean NOT NULL,
    place      bigint NOT NULL, -- the latest change in Unix milliseconds, negated so that the newest sorts first
    summary    bytea NOT NULL
);
CREATE INDEX runs_by_phase ON realm.runs (phase, place, id);
CREATE INDEX runs_by_workflow ON realm.runs (workflow, phase, place, id);
CREATE INDEX runs_unfinished ON realm.runs (place, id) WHERE unfinished;
CREATE INDEX runs_by_definition ON realm.runs (definition);

CREATE TABLE realm.changes (
    run     text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    hash    text NOT NULL,
    change  bytea NOT NULL,
    PRIMARY KEY (run, version)
);

CREATE TABLE realm.idempotency_keys (
    workflow bytea NOT NULL,
    key      bytea NOT NULL,
    run      text COLLATE "C" NOT NULL,
    PRIMARY KEY (workflow, key)
);

CREATE TABLE realm.replays (
    id       bytea PRIMARY KEY,
    run      text COLLATE "C" NOT NULL REFERENCES realm.runs ON DELETE CASCADE,
    document bytea NOT NULL
);
CREATE INDEX replays_by_run ON realm.replays (run);
