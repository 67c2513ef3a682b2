-- The product's own tables. Times are RFC 3339 text in UTC. The facts of each dataset have a table of their own.

CREATE TABLE lazaret_meta (
    name TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE lazaret_datasets (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    expectations INTEGER NOT NULL,
    file TEXT,                      -- where the expectations were last read from
    columns TEXT NOT NULL,          -- JSON; only ever appended to, so positions in it are stable
    facts INTEGER NOT NULL,
    checksum BLOB NOT NULL,         -- sums of the facts' hashes
    revision INTEGER NOT NULL,      -- rises with every commit, and is the _change of the facts that it writes
    feed_start INTEGER NOT NULL DEFAULT 0,  -- keys removed up to this revision are no longer known
    calls INTEGER NOT NULL          -- the clock by which entries age
);

CREATE TABLE lazaret_expectations (
    id INTEGER PRIMARY KEY,         -- a hash of the text
    json TEXT NOT NULL
);

CREATE TABLE lazaret_calls (
    dataset INTEGER NOT NULL,
    call INTEGER NOT NULL,
    at TEXT NOT NULL,
    first_entry INTEGER NOT NULL,   -- entries of this call and later ones have this id or a higher one
    PRIMARY KEY (dataset, call)
) WITHOUT ROWID;

CREATE TABLE lazaret_runs (
    id INTEGER PRIMARY KEY,
    dataset INTEGER NOT NULL,
    source TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    forced INTEGER NOT NULL,
    retry_of INTEGER,
    undone_by INTEGER,
    findings TEXT NOT NULL,         -- JSON
    path TEXT,
    fingerprint BLOB,               -- NULL once its bytes no longer count as loaded
    expectations INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    columns TEXT NOT NULL,          -- JSON: the columns that the drop had
    layout TEXT NOT NULL            -- JSON: how to split one of its raw lines
);
CREATE INDEX lazaret_runs_by_dataset ON lazaret_runs (dataset, id);
CREATE INDEX lazaret_runs_by_fingerprint ON lazaret_runs (fingerprint, dataset, id);
CREATE INDEX lazaret_runs_by_path ON lazaret_runs (path, dataset, id);

-- Compressed copies of aborted drops.
CREATE TABLE lazaret_drops (
    run INTEGER NOT NULL,
    part INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (run, part)
);

-- The cells that repairs changed.
CREATE TABLE lazaret_repaired (
    run INTEGER NOT NULL,
    number INTEGER NOT NULL,
    line INTEGER NOT NULL,
    row_key TEXT NOT NULL,
    repair TEXT NOT NULL,
    column_name TEXT NOT NULL,
    came TEXT NOT NULL,
    became TEXT NOT NULL,
    PRIMARY KEY (run, number)
) WITHOUT ROWID;

CREATE TABLE lazaret_entries (
    id INTEGER PRIMARY KEY,
    dataset INTEGER NOT NULL,
    state TEXT NOT NULL,
    identity BLOB NOT NULL,         -- the key, then a hash of the original values
    original TEXT NOT NULL,         -- JSON: values by lazaret_datasets.columns, or a malformed line
    draft TEXT,
    broken TEXT NOT NULL,           -- JSON: rule names
    piles TEXT NOT NULL,            -- JSON
    amount TEXT,
    line INTEGER NOT NULL,
    seq INTEGER,
    first_run INTEGER NOT NULL,
    last_run INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    call INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    operations TEXT NOT NULL,       -- JSON
    superseded_by INTEGER
);
CREATE INDEX lazaret_entries_by_identity ON lazaret_entries (dataset, identity);

-- A pile is a whole dataset (no rule), a rule (no cause), or a cause under a rule.
CREATE TABLE lazaret_piles (
    dataset INTEGER NOT NULL,
    cause TEXT NOT NULL,
    rule TEXT NOT NULL,
    id INTEGER NOT NULL,
    label TEXT NOT NULL,
    column_name TEXT,
    first_run INTEGER NOT NULL,
    PRIMARY KEY (dataset, cause, rule)
) WITHOUT ROWID;

CREATE TABLE lazaret_listings (
    pile INTEGER NOT NULL,
    state INTEGER NOT NULL,
    block INTEGER NOT NULL,
    entries INTEGER NOT NULL,       -- bit n stands for entry 64 * block + n
    PRIMARY KEY (pile, state, block)
) WITHOUT ROWID;

CREATE TABLE lazaret_counts (
    pile INTEGER NOT NULL,
    state INTEGER NOT NULL,
    call INTEGER NOT NULL,          -- 0 holds the total of all calls
    entries INTEGER NOT NULL,
    amount TEXT NOT NULL,
    PRIMARY KEY (pile, state, call)
) WITHOUT ROWID;

CREATE TABLE lazaret_operations (
    id INTEGER PRIMARY KEY,
    dataset INTEGER NOT NULL,
    kind TEXT NOT NULL,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    what TEXT NOT NULL,
    note TEXT,
    entries INTEGER NOT NULL,
    undone_by INTEGER,
    undoes INTEGER,                 -- the operation that an undo reversed
    effects TEXT NOT NULL,          -- JSON
    expectations INTEGER NOT NULL,
    revision INTEGER NOT NULL
);
CREATE INDEX lazaret_operations_by_dataset ON lazaret_operations (dataset, id);

-- Who was sent each returned entry.
CREATE TABLE lazaret_returns (
    entry INTEGER NOT NULL,
    operation INTEGER NOT NULL,
    dataset INTEGER NOT NULL,
    holder TEXT NOT NULL,
    split_by TEXT,                  -- the column whose value the holder is
    PRIMARY KEY (entry, operation)
) WITHOUT ROWID;

-- Before-images, packed and compressed, from which a revision is undone.
CREATE TABLE lazaret_journal (
    dataset INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    part INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (dataset, revision, part)
);

-- Keys whose facts were removed.
CREATE TABLE lazaret_removed (
    dataset INTEGER NOT NULL,
    key BLOB NOT NULL,
    revision INTEGER NOT NULL,
    run INTEGER,                    -- the last snapshot that lacked it, if any or a reset
    PRIMARY KEY (dataset, key)
) WITHOUT ROWID;

-- Rows by hour of event time, counted from 1970 in UTC.
CREATE TABLE lazaret_hours (
    dataset INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    facts INTEGER NOT NULL,
    held INTEGER NOT NULL,          -- open, returned and discarded entries
    run INTEGER,                    -- the last to bring a fair part of the rows
    PRIMARY KEY (dataset, hour)
) WITHOUT ROWID;

-- An hour's counts by entity and by size of amount, packed. Apart, so that the volumes stay quick to read.
CREATE TABLE lazaret_hour_mixes (
    dataset INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    entities BLOB,
    amounts BLOB,
    PRIMARY KEY (dataset, hour)
);

CREATE TABLE lazaret_limits (
    dataset INTEGER NOT NULL,
    monitor TEXT NOT NULL,
    number INTEGER NOT NULL,
    at TEXT NOT NULL,
    origin TEXT NOT NULL,
    value TEXT,
    evidence TEXT NOT NULL,
    PRIMARY KEY (dataset, monitor, number)
) WITHOUT ROWID;

CREATE TABLE lazaret_alerts (
    id INTEGER PRIMARY KEY,
    dataset INTEGER NOT NULL,
    level TEXT NOT NULL,
    name TEXT NOT NULL,
    subject TEXT NOT NULL,
    message TEXT NOT NULL,
    raised TEXT NOT NULL,
    cleared TEXT,
    acknowledged TEXT,
    acknowledged_by TEXT,
    audience TEXT,
    mark TEXT,
    marked TEXT,
    marked_by TEXT,
    note TEXT
);
CREATE INDEX lazaret_alerts_by_dataset ON lazaret_alerts (dataset, cleared);

-- The outbox: what happened to alerts, in order, written in the same transaction.
CREATE TABLE lazaret_notices (
    dataset INTEGER NOT NULL,
    position INTEGER NOT NULL,
    alert INTEGER NOT NULL,
    event TEXT NOT NULL,
    level TEXT NOT NULL,
    audience TEXT,
    PRIMARY KEY (dataset, position)
) WITHOUT ROWID;

-- How far each channel has got. Of the channel itself only the name is here.
CREATE TABLE lazaret_channels (
    dataset INTEGER NOT NULL,
    name TEXT NOT NULL,
    routes TEXT NOT NULL,           -- in words, to notice when they change
    routed INTEGER NOT NULL,        -- the last notice that was held against them
    held_until TEXT,                -- a process is sending, and no other may before then
    failure TEXT,
    failing_since TEXT,
    timed_out TEXT,
    PRIMARY KEY (dataset, name)
) WITHOUT ROWID;

-- The notices that are, or were, owed to a channel.
CREATE TABLE lazaret_deliveries (
    dataset INTEGER NOT NULL,
    channel TEXT NOT NULL,
    alert INTEGER NOT NULL,
    event TEXT NOT NULL,
    position INTEGER NOT NULL,
    sent TEXT,
    PRIMARY KEY (dataset, channel, alert, event)
) WITHOUT ROWID;
CREATE INDEX lazaret_deliveries_owed ON lazaret_deliveries (dataset, channel, sent, position);
