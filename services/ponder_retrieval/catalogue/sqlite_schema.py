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
    """
    ALTER TABLE collections ADD COLUMN readers BLOB;  -- a ponder.v1.StringList; NULL is everyone
    ALTER TABLE jobs ADD COLUMN owner TEXT NOT NULL DEFAULT '';
    CREATE TABLE custody (  -- apart from documents, whose rows are slow to read past their content
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        alias TEXT,  -- the id that other people see; NULL until the migration is completed
        source TEXT,  -- the name under which its file was sent
        owner TEXT NOT NULL DEFAULT '',  -- the user who sent it, if any in particular
        readers BLOB,
        fingerprint TEXT,  -- of its file's bytes
        added_at REAL NOT NULL DEFAULT 0,  -- in Unix time; a replacement or a move keeps it
        mistagged TEXT,  -- a random mark, while the index may have other readers than these
        PRIMARY KEY (organisation, collection, id),
        FOREIGN KEY (organisation, collection, id) REFERENCES documents ON DELETE CASCADE
    );
    INSERT INTO custody (organisation, collection, id)
        SELECT organisation, collection, id FROM documents;
    CREATE INDEX custody_by_alias ON custody (organisation, collection, alias, owner, id);
    CREATE INDEX custody_by_source ON custody (organisation, collection, source);
    CREATE INDEX custody_restricted ON custody (organisation, collection) WHERE readers IS NOT NULL;
    CREATE INDEX custody_mistagged ON custody (organisation) WHERE mistagged IS NOT NULL;
    CREATE INDEX custody_unmigrated ON custody (organisation) WHERE alias IS NULL;
    CREATE TABLE former (  -- documents that were deleted or moved, as custody had them
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        alias TEXT,
        file TEXT,  -- this and the source follow the file when it moves
        source TEXT,
        owner TEXT NOT NULL DEFAULT '',
        readers BLOB,
        successor TEXT,  -- the id that it has moved to
        record BLOB  -- a ponder.v1.Document with only its id and source
    );
    INSERT INTO former (organisation, collection, id) SELECT * FROM deleted;
    DROP TABLE deleted;
    CREATE INDEX former_by_id ON former (organisation, collection, id);
    CREATE INDEX former_by_alias ON former (organisation, collection, alias);
    CREATE INDEX former_by_file ON former (organisation, collection, file);
    CREATE INDEX former_by_source ON former (organisation, collection, source);
    CREATE INDEX former_by_successor ON former (organisation, collection, successor);
    CREATE INDEX former_unmigrated ON former (organisation) WHERE alias IS NULL;
    CREATE TABLE claims (  -- names and ids that a running job has been given
        organisation TEXT NOT NULL,
        job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        name TEXT NOT NULL,
        file TEXT NOT NULL,
        source TEXT,  -- NULL for a line
        fingerprint TEXT
    );
    CREATE INDEX claims_by_job ON claims (job_id);
    CREATE INDEX claims_by_name ON claims (organisation, name);
    CREATE INDEX claims_by_source ON claims (organisation, source)
    """,
    """
    ALTER TABLE custody ADD COLUMN reading INTEGER NOT NULL DEFAULT 0;  -- how it was last read
    CREATE INDEX custody_by_reading ON custody (reading, organisation, collection)
    """,
    """
    CREATE TABLE typed_tables (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        number INTEGER NOT NULL,  -- in its document, from 0
        start INTEGER NOT NULL,  -- this and the next are offsets in the document's text
        stop INTEGER NOT NULL,
        is_sheet INTEGER NOT NULL,
        is_searched INTEGER NOT NULL,  -- whether passages cover it to its end
        folder TEXT NOT NULL,  -- of its document's id
        facets BLOB NOT NULL,  -- a ponder.v1.Document with only what a filter may ask of it
        record BLOB NOT NULL,  -- a ponder.v1.TypedTable
        image BLOB NOT NULL,  -- its cells, as a database of their own, compressed
        PRIMARY KEY (organisation, collection, document_id, number),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    CREATE INDEX sheets_by_collection
        ON typed_tables (organisation, collection, is_sheet, is_searched, document_id, number);
    CREATE INDEX sheets_by_folder ON typed_tables
        (organisation, collection, folder, is_sheet, is_searched, document_id, number)
    """,
    """
    CREATE TABLE occasions (  -- a document's days
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        day TEXT NOT NULL,  -- empty where people speak on no known day
        is_meeting INTEGER NOT NULL,
        PRIMARY KEY (organisation, collection, document_id, day),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    ) WITHOUT ROWID;
    CREATE INDEX occasions_by_day ON occasions (organisation, collection, day, document_id);
    CREATE INDEX meetings_by_day ON occasions (organisation, collection, day, document_id)
        WHERE is_meeting = 1;
    CREATE TABLE occasion_tags (  -- what a filter may ask of one, as the index has it
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        day TEXT NOT NULL,
        tag TEXT NOT NULL,
        speaker TEXT,  -- whom the tag stands for
        FOREIGN KEY (organisation, collection, document_id, day)
            REFERENCES occasions ON DELETE CASCADE
    );
    -- The id is first, or a look-up by tag would read this from end to end.
    CREATE INDEX tags_by_occasion
        ON occasion_tags (document_id, organisation, collection, day, tag);
    CREATE INDEX occasions_by_tag ON occasion_tags (organisation, collection, tag, day);
    CREATE INDEX custody_by_fingerprint ON custody (organisation, collection, fingerprint);
    CREATE TABLE recordings (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        job_id TEXT,  -- that is storing it, and has yet to write its document
        kept_until REAL NOT NULL,  -- in Unix time, even with no document
        PRIMARY KEY (organisation, collection, fingerprint)
    );
    CREATE TABLE recording_parts (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        number INTEGER NOT NULL,  -- from 0
        content BLOB NOT NULL,
        PRIMARY KEY (organisation, collection, fingerprint, number),
        FOREIGN KEY (organisation, collection, fingerprint) REFERENCES recordings ON DELETE CASCADE
    );
    CREATE TABLE stretches (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        number INTEGER NOT NULL,  -- from 0
        record BLOB NOT NULL,  -- a ponder.v1.Stretch
        PRIMARY KEY (organisation, collection, fingerprint, number),
        FOREIGN KEY (organisation, collection, fingerprint) REFERENCES recordings ON DELETE CASCADE
    );
    CREATE TABLE awaited (  -- recordings' documents that a job is to give their words
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        job_id TEXT NOT NULL,
        is_new INTEGER NOT NULL,  -- then it goes if the job is cancelled
        attempts INTEGER NOT NULL,  -- to take it up, since it last got on
        PRIMARY KEY (organisation, collection, document_id),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    )
    """,
    """
    CREATE TABLE labels (  -- what a listing finds and sorts a document by
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        public_id TEXT,  -- NULL until the migration is completed
        title TEXT,  -- this and the next three are folded
        name TEXT,  -- its public id, less any alias of a folder
        file_name TEXT,
        path TEXT,  -- its id, where other people are not shown that
        day TEXT,
        updated TEXT,  -- in microseconds, padded to sort as text
        PRIMARY KEY (organisation, collection, id),
        FOREIGN KEY (organisation, collection, id) REFERENCES documents ON DELETE CASCADE
    );
    INSERT INTO labels (organisation, collection, id)
        SELECT organisation, collection, id FROM documents;
    CREATE INDEX labels_by_title ON labels (organisation, collection, title);
    CREATE INDEX labels_by_file_name ON labels (organisation, collection, file_name);
    CREATE INDEX labels_by_day ON labels (organisation, collection, day, public_id);
    CREATE INDEX labels_by_update ON labels (organisation, collection, updated, public_id);
    CREATE INDEX labels_unmigrated ON labels (organisation) WHERE public_id IS NULL;
    CREATE INDEX occasions_by_speaker ON occasion_tags (organisation, collection, speaker)
        WHERE speaker IS NOT NULL
    """,
    """
    CREATE TABLE sources (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        place TEXT NOT NULL,  -- a digest of what makes it the same source
        added_by TEXT NOT NULL,
        record BLOB NOT NULL,  -- a ponder.v1.Source with only what was given of it
        sealed BLOB,  -- its credentials, encrypted
        is_owners INTEGER NOT NULL,
        syncs BLOB NOT NULL,  -- another with only its last syncs
        mark TEXT NOT NULL DEFAULT '',  -- such as the commit that was last synced whole
        due_at REAL NOT NULL DEFAULT 0,  -- in Unix time
        drops_missing INTEGER NOT NULL DEFAULT 0,  -- in the next sync
        lease TEXT,  -- of the sync under way
        held_until REAL NOT NULL DEFAULT 0,
        PRIMARY KEY (organisation, id)
    );
    CREATE TABLE source_files (
        organisation TEXT NOT NULL,
        source_id TEXT NOT NULL,
        name TEXT NOT NULL,  -- under which it is sent
        status TEXT NOT NULL,
        record BLOB NOT NULL,  -- a KnownFile, as JSON
        PRIMARY KEY (organisation, source_id, name),
        FOREIGN KEY (organisation, source_id) REFERENCES sources ON DELETE CASCADE
    );
    CREATE INDEX source_files_by_status ON source_files (organisation, source_id, status, name)
    """,
    """
    CREATE TABLE audiences (  -- the totals of the documents that have each list of readers
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        readers BLOB NOT NULL,
        documents INTEGER NOT NULL,
        passages INTEGER NOT NULL
    );
    INSERT INTO audiences SELECT organisation, collection, readers, count(*), sum((
        SELECT count(*) FROM passages AS p WHERE p.organisation = custody.organisation
        AND p.collection = custody.collection AND document_id = custody.id
    )) FROM custody WHERE readers IS NOT NULL GROUP BY 1, 2, 3;
    CREATE INDEX audiences_by_readers ON audiences (organisation, collection, readers)
    """,
]
