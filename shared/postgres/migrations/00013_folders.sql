-- +goose Up

ALTER TABLE files
    ADD COLUMN mode text NOT NULL DEFAULT '',
    ADD COLUMN order_by text NOT NULL DEFAULT '',
    ADD COLUMN ready_marker text NOT NULL DEFAULT '',
    -- The pattern by which the uploader of a folder chose its files.
    ADD COLUMN sent_match text NOT NULL DEFAULT '';
DROP INDEX files_by_location;
CREATE UNIQUE INDEX files_by_location ON files (bucket, key, match, owner, mode, order_by, ready_marker) WHERE kind = 'object' AND NOT deleted;

-- The keys that events have named, and that nobody has looked at since. An empty key stands for all.
CREATE TABLE hints (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    file_id text NOT NULL REFERENCES files ON DELETE CASCADE,
    key     text NOT NULL
);
CREATE INDEX hints_by_file ON hints (file_id);

-- A part is in the versions from since up to, but not including, until.
CREATE TABLE parts (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    file_id       text NOT NULL REFERENCES files ON DELETE CASCADE,
    key           text COLLATE "C" NOT NULL,
    etag          text NOT NULL,
    size          bigint NOT NULL,
    modified_at   timestamptz NOT NULL,
    marker_in     text NOT NULL,
    missing_since timestamptz,
    since         integer NOT NULL,
    until         integer
);
CREATE INDEX parts_by_file ON parts (file_id, until);
CREATE UNIQUE INDEX parts_by_key ON parts (file_id, key) WHERE until IS NULL;
CREATE INDEX parts_missing ON parts (file_id) WHERE until IS NULL AND missing_since IS NOT NULL;

-- What the uploader of a folder says of the files that it sent.
CREATE TABLE sent_parts (
    file_id text NOT NULL REFERENCES files ON DELETE CASCADE,
    key     text COLLATE "C" NOT NULL,
    sha256  text NOT NULL,
    PRIMARY KEY (file_id, key)
);

CREATE TABLE set_readings (
    id         text PRIMARY KEY,
    file_id    text NOT NULL REFERENCES files ON DELETE CASCADE,
    reading    json NOT NULL,
    storage    text NOT NULL,
    -- A backfill's work is kept between invocations.
    backfill   boolean NOT NULL DEFAULT false,
    touched_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX set_readings_by_file ON set_readings (file_id);

CREATE TABLE set_documents (
    reading_id text NOT NULL REFERENCES set_readings ON DELETE CASCADE,
    id         bigint NOT NULL,
    body       json NOT NULL,
    PRIMARY KEY (reading_id, id)
);

CREATE TABLE studies (
    part_id    bigint NOT NULL REFERENCES parts ON DELETE CASCADE,
    reading_id text NOT NULL REFERENCES set_readings ON DELETE CASCADE,
    shape      bigint NOT NULL,
    notes      bigint NOT NULL,
    row_count  bigint NOT NULL,
    sample     bigint NOT NULL,
    problem    json,
    PRIMARY KEY (part_id, reading_id)
);
CREATE INDEX studies_by_reading ON studies (reading_id);

CREATE TABLE bundles (
    id           text PRIMARY KEY,
    reading_id   text NOT NULL REFERENCES set_readings ON DELETE CASCADE,
    in_place     boolean NOT NULL,
    parts        bigint[] NOT NULL,
    layout       bigint NOT NULL,
    carried_from text[],
    respelled    bigint[],
    -- NULL until its objects are whole.
    content      json,
    verified     boolean NOT NULL DEFAULT false,
    -- When a table last moved off it, or NULL if none has.
    left_at      timestamptz
);
CREATE INDEX bundles_by_reading ON bundles (reading_id, left_at);

ALTER TABLE backing_tables ADD COLUMN iceberg text NOT NULL DEFAULT '', ADD COLUMN set jsonb;
CREATE INDEX backing_tables_by_reading ON backing_tables ((set ->> 'reading')) WHERE set IS NOT NULL;

ALTER TABLE operations ADD COLUMN progress json;
