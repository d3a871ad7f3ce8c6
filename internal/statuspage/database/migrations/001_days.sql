-- The names have a prefix, so that the tables can share a PostgreSQL database with others.
-- SQLite takes BYTEA for its BLOB. A header is bytes, since PostgreSQL's TEXT refuses some characters.

-- It has one row. Every release must find the version here.
CREATE TABLE cluster_health_state (
    version  BIGINT NOT NULL,
    revision BIGINT NOT NULL, -- counts the writes
    forgets  BIGINT NOT NULL  -- counts those that have removed something
);
INSERT INTO cluster_health_state (version, revision, forgets) VALUES (0, 0, 0);

-- A day of a group, with all of its rows.
CREATE TABLE cluster_health_days (
    header    BYTEA  NOT NULL,
    day       BIGINT NOT NULL, -- its start, in Unix seconds
    revision  BIGINT NOT NULL, -- of the write
    row_count BIGINT NOT NULL,
    data      BYTEA  NOT NULL,
    PRIMARY KEY (header, day)
);

-- What is kept of the notices file. It has at most one row.
CREATE TABLE cluster_health_notices_file (
    revision BIGINT NOT NULL,
    data     BYTEA  NOT NULL
);
