-- Format 2. A change here needs a new FORMAT_VERSION, a migration and a castbook in fixtures/.

-- Every write appends here in its own transaction, so the highest version names the state of the records.
-- It is pruned to each part's latest change.
CREATE TABLE changes (
    version INTEGER PRIMARY KEY,
    topic TEXT NOT NULL,
    part TEXT  -- NULL where too much changed to list
);
CREATE INDEX changes_by_topic ON changes (topic, version);

-- Who wrote what. A record's `change` names the write that made its present version, and a table named past_… holds
-- its earlier versions. `overrides` lists the fields in which a record differs from a file; see merge.py.
CREATE TABLE history (
    change INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    user TEXT NOT NULL,
    interface TEXT NOT NULL,
    operation TEXT NOT NULL,
    source TEXT,  -- an import's files, or the change that was undone
    layout TEXT,  -- an import's headers, hashed
    written TEXT NOT NULL  -- a JSON object: the number of rows of each table
);

CREATE TABLE users (
    name TEXT PRIMARY KEY,
    access TEXT NOT NULL CHECK (access IN ('read', 'write')),
    token TEXT UNIQUE,  -- hashed; NULL once revoked
    added TEXT NOT NULL,
    revoked TEXT
);

-- Choices and results that users want kept, as JSON.
CREATE TABLE saved (name TEXT PRIMARY KEY, value TEXT NOT NULL, change INTEGER NOT NULL);

-- A feature together with the column it came from.
CREATE TABLE features (
    id INTEGER PRIMARY KEY,
    folded TEXT NOT NULL,
    source TEXT NOT NULL,
    spelling TEXT NOT NULL,
    UNIQUE (folded, source)
);

-- A name that is no longer in use stays, for the past versions that refer to it.
CREATE TABLE measures (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, in_use INTEGER NOT NULL DEFAULT 1);

-- One row for each revision of a part.
CREATE TABLE designs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, since derived data refers to it
    part TEXT NOT NULL,
    revision TEXT NOT NULL COLLATE NOCASE,
    latest INTEGER NOT NULL,
    name TEXT,
    status TEXT CHECK (status IN ('cast', 'design')),
    features BLOB NOT NULL,  -- features.id, each a little-endian int32
    measures BLOB NOT NULL,  -- pairs of measures.id (int32) and value (float64), little-endian, in order of id
    attributes TEXT,  -- a JSON object
    overrides TEXT,
    change INTEGER NOT NULL,
    UNIQUE (part, revision)
);

-- What a CAD model last gave a revision, since a stored measure does not know its source.
CREATE TABLE model_measures (
    design INTEGER PRIMARY KEY REFERENCES designs (id) ON DELETE CASCADE,
    measures TEXT NOT NULL,  -- a JSON object
    change INTEGER NOT NULL
);

CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    episode TEXT NOT NULL UNIQUE,
    design INTEGER REFERENCES designs (id),
    date TEXT,
    defect TEXT,
    cause TEXT,
    cure TEXT,
    outcome TEXT CHECK (outcome IN ('worked', 'failed')),
    poured INTEGER,
    scrapped INTEGER,
    notes TEXT,
    conditions TEXT,  -- a JSON object
    run TEXT,
    origin INTEGER,  -- the change that first imported its file; 0 if not known; NULL if recorded by hand
    overrides TEXT,
    change INTEGER NOT NULL
);
CREATE INDEX episodes_by_design ON episodes (design, defect);

-- What is not given is stored as '' (or -1), because NULLs would never collide in the key.
CREATE TABLE prices (
    part TEXT NOT NULL,
    supplier TEXT NOT NULL COLLATE NOCASE,
    date TEXT NOT NULL,
    quantity REAL NOT NULL,
    currency TEXT NOT NULL,
    price REAL NOT NULL,
    per REAL NOT NULL,
    overrides TEXT,
    change INTEGER NOT NULL,
    PRIMARY KEY (part, supplier, date, quantity, currency)
) WITHOUT ROWID;

-- A row for each month would be too slow to read back.
CREATE TABLE demand (
    part TEXT NOT NULL,
    grain TEXT NOT NULL CHECK (grain IN ('day', 'week', 'month')),
    transactions INTEGER NOT NULL,  -- whether a period without an entry had no demand, rather than being unknown
    periods BLOB NOT NULL,  -- days, weeks or months since 1970, ascending, each a little-endian int32
    quantities BLOB NOT NULL,  -- a little-endian float64 for each period; NaN is unknown
    overrides TEXT,
    change INTEGER NOT NULL,
    PRIMARY KEY (part, grain)
) WITHOUT ROWID;
CREATE INDEX demand_by_kind ON demand (grain, transactions);

CREATE TABLE aliases (
    kind TEXT NOT NULL,
    folded TEXT NOT NULL,
    spelling TEXT NOT NULL,
    target TEXT NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (kind, folded)
);

CREATE TABLE attachments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    part TEXT,
    episode TEXT REFERENCES episodes (episode) ON DELETE CASCADE,
    filename TEXT NOT NULL,
    media_type TEXT NOT NULL,
    thumbnail BLOB,
    content BLOB NOT NULL,
    change INTEGER NOT NULL,
    CHECK ((part IS NULL) != (episode IS NULL))
);
CREATE INDEX attachments_by_part ON attachments (part);
CREATE INDEX attachments_by_episode ON attachments (episode);

-- Whatever can be computed again from the records. Deleting these rows loses nothing but time.
CREATE TABLE derived (
    name TEXT PRIMARY KEY,
    version INTEGER NOT NULL,  -- of the records it was made from
    topics TEXT NOT NULL,  -- the changes that outdate it, joined by commas
    recipe TEXT NOT NULL,  -- the options and the code it was made with
    checksum INTEGER NOT NULL,
    contents TEXT NOT NULL  -- two lines of JSON: the type and shape of each array, then the value
);
CREATE TABLE derived_arrays (
    name TEXT NOT NULL REFERENCES derived (name) ON DELETE CASCADE,
    array TEXT NOT NULL,
    start INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (name, array, start)
);
