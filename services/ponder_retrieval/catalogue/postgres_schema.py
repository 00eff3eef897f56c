"""The catalogue's tables in PostgreSQL. They mirror `sqlite_schema`, which explains the columns."""

from ponder.databases.postgres import confined

_FIRST_TABLES = (
    "collections",
    "documents",
    "passages",
    "profiles",
    "files",
    "originals",
    "deleted",
    "jobs",
    "barred",
    "unsettled",
    "staged",
)
_ACCESS_TABLES = ("custody", "former", "claims")
_MEETING_TABLES = (
    "occasions",
    "occasion_tags",
    "recordings",
    "recording_parts",
    "stretches",
    "awaited",
)
_SOURCE_TABLES = ("sources", "source_files")
_LATER_TABLES = (*_MEETING_TABLES, "labels", *_SOURCE_TABLES, "audiences")
CONFINED = tuple(
    name
    for name in (*_FIRST_TABLES, *_ACCESS_TABLES, "typed_tables", *_LATER_TABLES)
    if name != "deleted"
)

MIGRATIONS = [
    """
    CREATE DOMAIN key AS text COLLATE "C";  -- in order of code point, whatever the locale
    CREATE FUNCTION lease_clock() RETURNS double precision LANGUAGE sql STABLE
        RETURN extract(epoch FROM statement_timestamp());

    CREATE TABLE properties (name key PRIMARY KEY, value text NOT NULL);
    -- Tells this library's index from any other's in the same Weaviate.
    INSERT INTO properties VALUES ('library', left(md5(gen_random_uuid()::text), 12));
    CREATE TABLE collections (
        organisation key,
        name key,
        documents bigint NOT NULL,
        passages bigint NOT NULL,
        PRIMARY KEY (organisation, name)
    );
    CREATE TABLE documents (
        organisation key,
        collection key,
        id key,
        version text NOT NULL,
        file key,
        rowid bigint GENERATED ALWAYS AS IDENTITY,
        record bytea NOT NULL,
        content bytea NOT NULL,
        PRIMARY KEY (organisation, collection, id)
    );
    CREATE INDEX ON documents (organisation, collection, file);
    CREATE TABLE passages (
        organisation key,
        id key,
        collection key NOT NULL,
        document_id key NOT NULL,
        position integer NOT NULL,
        record bytea NOT NULL,
        PRIMARY KEY (organisation, id)
    );
    CREATE INDEX ON passages (document_id, organisation, collection);
    CREATE TABLE profiles (
        organisation key,
        collection key,
        profile bytea NOT NULL,
        PRIMARY KEY (organisation, collection),
        FOREIGN KEY (organisation, collection) REFERENCES collections ON DELETE CASCADE
    );
    CREATE TABLE files (
        organisation key,
        collection key,
        name key,
        digest text NOT NULL,
        PRIMARY KEY (organisation, collection, name)
    );
    CREATE TABLE originals (
        number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        organisation key NOT NULL,
        collection key NOT NULL,
        document_id key NOT NULL,
        content bytea NOT NULL,
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    CREATE INDEX ON originals (organisation, collection, document_id);
    CREATE TABLE deleted (
        organisation key,
        collection key,
        id key,
        PRIMARY KEY (organisation, collection, id)
    );
    CREATE TABLE jobs (
        id key PRIMARY KEY,
        organisation key NOT NULL,
        collection key NOT NULL,
        held_until double precision NOT NULL,
        ended_at double precision,
        record bytea NOT NULL
    );
    CREATE INDEX ON jobs (organisation, ended_at);
    CREATE TABLE barred (
        job_id key REFERENCES jobs ON DELETE CASCADE,
        document_id key,
        organisation key NOT NULL DEFAULT current_setting('ponder.organisation'),
        PRIMARY KEY (job_id, document_id)
    );
    CREATE TABLE unsettled (
        organisation key,
        id key,
        collection key NOT NULL,
        document_id key NOT NULL,
        job_id key,
        held_until double precision NOT NULL DEFAULT 0,
        PRIMARY KEY (organisation, id)
    );
    CREATE TABLE staged (
        LIKE passages,
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    CREATE INDEX ON staged (organisation, collection, document_id);
    """
    + confined(*_FIRST_TABLES),
    """
    ALTER TABLE collections ADD COLUMN readers bytea;
    ALTER TABLE jobs ADD COLUMN owner key NOT NULL DEFAULT '';
    CREATE TABLE custody (
        organisation key,
        collection key,
        id key,
        alias key,
        source key,
        owner key NOT NULL DEFAULT '',
        readers bytea,
        fingerprint text,
        added_at double precision NOT NULL DEFAULT 0,
        mistagged text,
        PRIMARY KEY (organisation, collection, id),
        FOREIGN KEY (organisation, collection, id) REFERENCES documents ON DELETE CASCADE
    );
    INSERT INTO custody (organisation, collection, id)
        SELECT organisation, collection, id FROM documents;
    CREATE INDEX custody_by_alias ON custody (organisation, collection, alias);
    CREATE INDEX custody_by_source ON custody (organisation, collection, source);
    CREATE INDEX custody_restricted ON custody (organisation, collection) WHERE readers IS NOT NULL;
    CREATE INDEX custody_mistagged ON custody (organisation) WHERE mistagged IS NOT NULL;
    CREATE INDEX custody_unmigrated ON custody (organisation) WHERE alias IS NULL;
    CREATE TABLE former (
        organisation key NOT NULL,
        collection key NOT NULL,
        id key NOT NULL,
        alias key,
        file key,
        source key,
        owner key NOT NULL DEFAULT '',
        readers bytea,
        successor key,
        record bytea
    );
    INSERT INTO former (organisation, collection, id) SELECT * FROM deleted;
    DROP TABLE deleted;
    CREATE INDEX former_by_id ON former (organisation, collection, id);
    CREATE INDEX former_by_alias ON former (organisation, collection, alias);
    CREATE INDEX former_by_file ON former (organisation, collection, file);
    CREATE INDEX former_by_source ON former (organisation, collection, source);
    CREATE INDEX former_by_successor ON former (organisation, collection, successor);
    CREATE INDEX former_unmigrated ON former (organisation) WHERE alias IS NULL;
    CREATE TABLE claims (
        organisation key NOT NULL,
        job_id key NOT NULL REFERENCES jobs ON DELETE CASCADE,
        name key NOT NULL,
        file key NOT NULL,
        source key,
        fingerprint text
    );
    CREATE INDEX claims_by_job ON claims (job_id);
    CREATE INDEX claims_by_name ON claims (organisation, name);
    CREATE INDEX claims_by_source ON claims (organisation, source);
    """
    + confined(*_ACCESS_TABLES),
    """
    ALTER TABLE custody ADD COLUMN reading integer NOT NULL DEFAULT 0;
    CREATE INDEX custody_by_reading ON custody (reading, organisation, collection);
    """,
    """
    CREATE TABLE typed_tables (
        organisation key,
        collection key,
        document_id key,
        number integer,
        start integer NOT NULL,
        stop integer NOT NULL,
        is_sheet integer NOT NULL,
        is_searched integer NOT NULL,
        folder key NOT NULL,
        facets bytea NOT NULL,
        record bytea NOT NULL,
        image bytea NOT NULL,
        PRIMARY KEY (organisation, collection, document_id, number),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    ALTER TABLE typed_tables ALTER image SET STORAGE EXTERNAL;  -- it is compressed already
    CREATE INDEX sheets_by_collection
        ON typed_tables (organisation, collection, is_sheet, is_searched, document_id, number);
    -- An entry has no room for both a folder and an id at their longest.
    CREATE INDEX sheets_by_folder
        ON typed_tables (organisation, collection, folder, is_sheet, is_searched);
    """
    + confined("typed_tables"),
    """
    CREATE TABLE occasions (
        organisation key,
        collection key,
        document_id key,
        day key,
        is_meeting integer NOT NULL,
        PRIMARY KEY (organisation, collection, document_id, day),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    CREATE INDEX occasions_by_day ON occasions (organisation, collection, day, document_id);
    CREATE INDEX meetings_by_day ON occasions (organisation, collection, day, document_id)
        WHERE is_meeting = 1;
    CREATE TABLE occasion_tags (
        organisation key NOT NULL,
        collection key NOT NULL,
        document_id key NOT NULL,
        day key NOT NULL,
        tag key NOT NULL,
        speaker text,
        FOREIGN KEY (organisation, collection, document_id, day)
            REFERENCES occasions ON DELETE CASCADE
    );
    CREATE INDEX tags_by_occasion
        ON occasion_tags (document_id, organisation, collection, day, tag);
    CREATE INDEX occasions_by_tag ON occasion_tags (organisation, collection, tag, day);
    CREATE INDEX custody_by_fingerprint ON custody (organisation, collection, fingerprint);
    CREATE TABLE recordings (
        organisation key,
        collection key,
        fingerprint text,
        job_id key,
        kept_until double precision NOT NULL,
        PRIMARY KEY (organisation, collection, fingerprint)
    );
    CREATE TABLE recording_parts (
        organisation key,
        collection key,
        fingerprint text,
        number integer,
        content bytea NOT NULL,
        PRIMARY KEY (organisation, collection, fingerprint, number),
        FOREIGN KEY (organisation, collection, fingerprint) REFERENCES recordings ON DELETE CASCADE
    );
    ALTER TABLE recording_parts ALTER content SET STORAGE EXTERNAL;
    CREATE TABLE stretches (
        organisation key,
        collection key,
        fingerprint text,
        number integer,
        record bytea NOT NULL,
        PRIMARY KEY (organisation, collection, fingerprint, number),
        FOREIGN KEY (organisation, collection, fingerprint) REFERENCES recordings ON DELETE CASCADE
    );
    CREATE TABLE awaited (
        organisation key,
        collection key,
        document_id key,
        job_id key NOT NULL,
        is_new integer NOT NULL,
        attempts integer NOT NULL,
        PRIMARY KEY (organisation, collection, document_id),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
    """
    + confined(*_MEETING_TABLES),
    """
    CREATE TABLE labels (
        organisation key,
        collection key,
        id key,
        public_id key,
        title key,
        name key,
        file_name key,
        path key,
        day key,
        updated key,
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
        WHERE speaker IS NOT NULL;
    """
    + confined("labels"),
    """
    CREATE TABLE sources (
        organisation key,
        id key,
        collection key NOT NULL,
        place text NOT NULL,
        added_by key NOT NULL,
        record bytea NOT NULL,
        sealed bytea,
        is_owners integer NOT NULL,
        syncs bytea NOT NULL,
        mark text NOT NULL DEFAULT '',
        due_at double precision NOT NULL DEFAULT 0,
        drops_missing integer NOT NULL DEFAULT 0,
        lease text,
        held_until double precision NOT NULL DEFAULT 0,
        PRIMARY KEY (organisation, id)
    );
    CREATE TABLE source_files (
        organisation key,
        source_id key,
        name key,
        status text NOT NULL,
        record bytea NOT NULL,
        PRIMARY KEY (organisation, source_id, name),
        FOREIGN KEY (organisation, source_id) REFERENCES sources ON DELETE CASCADE
    );
    CREATE INDEX source_files_by_status ON source_files (organisation, source_id, status, name);
    """
    + confined(*_SOURCE_TABLES),
    """
    CREATE TABLE audiences (
        organisation key NOT NULL,
        collection key NOT NULL,
        readers bytea NOT NULL,
        documents bigint NOT NULL,
        passages bigint NOT NULL
    );
    INSERT INTO audiences SELECT organisation, collection, readers, count(*), sum((
        SELECT count(*) FROM passages AS p WHERE p.organisation = custody.organisation
        AND p.collection = custody.collection AND document_id = custody.id
    )) FROM custody WHERE readers IS NOT NULL GROUP BY 1, 2, 3;
    CREATE INDEX audiences_by_organisation ON audiences (organisation);
    -- A list of readers may be too long for a B-tree.
    CREATE INDEX audiences_by_readers ON audiences USING hash (readers);
    """
    + confined("audiences"),
]
