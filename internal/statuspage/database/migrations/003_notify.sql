-- Those who get mail.
CREATE TABLE cluster_health_subscribers (
    token   TEXT   NOT NULL PRIMARY KEY, -- is in the link that unsubscribes
    address TEXT   NOT NULL UNIQUE,
    targets TEXT   NOT NULL,             -- a JSON list of rows and groups; empty for the whole page
    since   BIGINT NOT NULL
);

-- Subscriptions, and changes to them, that wait to be confirmed.
CREATE TABLE cluster_health_requests (
    token   TEXT   NOT NULL PRIMARY KEY,
    mailbox TEXT   NOT NULL UNIQUE, -- a hash, which outlives the address, so that one who declines is not asked again that day
    address TEXT   NOT NULL,        -- empty once its owner has declined
    targets TEXT   NOT NULL,
    asked   BIGINT NOT NULL
);

-- The mail, and each webhook by a hash of its URL.
CREATE TABLE cluster_health_channels (
    channel TEXT   NOT NULL PRIMARY KEY,
    seen    BIGINT NOT NULL -- when a replica last had it in its settings
);

-- The events that a channel has had, or is never to have.
CREATE TABLE cluster_health_told (
    channel TEXT   NOT NULL,
    id      TEXT   NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (channel, id)
);

-- What the deliveries say.
CREATE TABLE cluster_health_messages (
    place BIGINT NOT NULL PRIMARY KEY, -- gives their order
    id    TEXT   NOT NULL,             -- of the event
    data  BYTEA  NOT NULL
);

-- A delivery is deleted once it has arrived.
CREATE TABLE cluster_health_deliveries (
    channel   TEXT   NOT NULL,
    recipient TEXT   NOT NULL, -- the token of a subscriber or a request; empty for a webhook
    place     BIGINT NOT NULL, -- of its message
    queued    BIGINT NOT NULL,
    due       BIGINT NOT NULL DEFAULT 0,
    lease     BIGINT NOT NULL DEFAULT 0, -- until when a replica is taken to be sending it
    given_up  BIGINT NOT NULL DEFAULT 0,
    error     TEXT   NOT NULL DEFAULT '',
    PRIMARY KEY (recipient, channel, place)
);
CREATE INDEX cluster_health_deliveries_waiting ON cluster_health_deliveries (channel, place) WHERE given_up = 0;
