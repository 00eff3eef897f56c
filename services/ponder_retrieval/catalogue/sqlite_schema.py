"""The embedded catalogue's tables. Its format version is the number of migrations."""

MIGRATIONS = [
    """
    CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE collections (
        organisation TEXT NOT NULL,
        name TEXT NOT NULL,
        documents INTEGER NOT NULL,
        passages INTEGER NOT NULL,
        PRIMARY KEY (organisation, name)
    );
    CREATE TABLE documents (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        version TEXT NOT NULL,
        record BLOB NOT NULL,  -- a ponder.v1.Document without its text, cues and outline
        content BLOB NOT NULL,  -- another with only those
        PRIMARY KEY (organisation, collection, id)
    );
    CREATE TABLE passages (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        position INTEGER NOT NULL,  -- in its document, from 0
        record BLOB NOT NULL,  -- a ponder.v1.Passage
        PRIMARY KEY (organisation, id)
    );
    CREATE INDEX passages_by_document ON passages (organisation, collection, document_id)
    """,
    """
    CREATE TABLE profiles (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        profile BLOB NOT NULL,  -- a ponder.v1.Profile
        PRIMARY KEY (organisation, collection),
        FOREIGN KEY (organisation, collection) REFERENCES collections ON DELETE CASCADE
    )
    """,
    """
    ALTER TABLE documents ADD COLUMN file TEXT;
    CREATE INDEX documents_by_file ON documents (organisation, collection, file);
    CREATE TABLE files (  -- those whose documents are all as they left them
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        name TEXT NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (organisation, collection, name)
    );
    CREATE TABLE originals (
        number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used twice, so no download mixes files
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        content BLOB NOT NULL,  -- one part
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    CREATE INDEX originals_by_document ON originals (organisation, collection, document_id);
    CREATE TABLE deleted (  -- so that a document can be purged later
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        PRIMARY KEY (organisation, collection, id)
    );
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        held_until REAL NOT NULL,  -- on the monotonic clock
        ended_at REAL,  -- in Unix time
        record BLOB NOT NULL  -- a ponder.v1.Job
    );
    CREATE INDEX jobs_by_end ON jobs (ended_at);
    CREATE TABLE barred (  -- documents that were deleted while a job ran
        job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        document_id TEXT NOT NULL,
        PRIMARY KEY (job_id, document_id)
    );
    CREATE TABLE unsettled (  -- passages that may be in the index, and are not current
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        job_id TEXT,  -- that has reserved it; without one it is a leftover
        held_until REAL NOT NULL DEFAULT 0,  -- by whoever is removing it
        PRIMARY KEY (organisation, id)
    );
    CREATE TABLE staged (  -- as passages, for the next index
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        record BLOB NOT NULL,
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    CREATE INDEX staged_by_document ON staged (organisation, collection, document_id)
    """,
]
