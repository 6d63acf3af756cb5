-- +goose Up

-- What a portal form's request leaves for the page after it. Only the browser that sent the form can unseal it.
CREATE TABLE replies (
    id         text PRIMARY KEY,
    sealed     bytea NOT NULL,
    expires_at timestamptz NOT NULL
);

-- A file is listed by when its current version was written, and found by its location and that version's key too.
ALTER TABLE files ADD changed_at timestamptz NOT NULL DEFAULT now(), ADD head_key text NOT NULL DEFAULT '';
UPDATE files SET (changed_at, head_key) = (
    SELECT coalesce(max(v.modified_at), files.created_at), coalesce(max(coalesce(nullif(v.source_key, ''), v.key)), '')
    FROM file_versions v WHERE (v.file_id, v.number) = (files.id, files.head));
ALTER TABLE files DROP folded_name;
ALTER TABLE files ADD folded_name text NOT NULL GENERATED ALWAYS AS (lower(CASE
    WHEN kind <> 'object' THEN name || coalesce(E'\n' || nullif(substring(head_key FROM '[^/]+$'), name), '')
    WHEN match = '' THEN 's3://' || bucket || '/' || key
    ELSE 's3://' || bucket || '/' || key || match || E'\n' || 's3://' || bucket || '/' || head_key END)) STORED;
CREATE INDEX files_listed ON files (created_at DESC, id) INCLUDE (owner, kind, head, folded_name) WHERE NOT deleted AND (head > 0 OR match <> '');
CREATE INDEX files_changed ON files (changed_at DESC, id) INCLUDE (owner, kind, head, folded_name) WHERE NOT deleted AND (head > 0 OR match <> '');
