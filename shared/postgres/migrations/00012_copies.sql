-- +goose Up

CREATE TABLE copies (
    key         text PRIMARY KEY,
    file_id     text NOT NULL REFERENCES files ON DELETE CASCADE,
    origin      text NOT NULL,
    fingerprint text NOT NULL,
    -- The registrations that it was made or found for.
    used_by     text[] NOT NULL,
    -- NULL until the object is whole.
    content     json,
    created_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- When a table last moved off it, or NULL if none has.
    left_at     timestamptz
);
CREATE INDEX copies_by_origin ON copies (file_id, origin);

ALTER TABLE backing_tables ADD COLUMN copy text NOT NULL DEFAULT '';
CREATE INDEX backing_tables_by_copy ON backing_tables (copy) WHERE copy <> '';
