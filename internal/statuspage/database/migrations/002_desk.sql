-- The notices that were posted on the desk.
CREATE TABLE cluster_health_notices (
    id       BYTEA  NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL, -- of the write
    data     BYTEA            -- NULL once it is deleted. The row stays, so that other replicas learn of that.
);
