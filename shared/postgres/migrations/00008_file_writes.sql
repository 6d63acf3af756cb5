-- +goose Up

ALTER TABLE pending_versions
    ADD COLUMN state text NOT NULL DEFAULT 'announced' CHECK (state IN ('announced', 'staged', 'withdrawn')),
    ADD COLUMN request_id text NOT NULL DEFAULT '';

-- Uploads used to be signed for the version's own key. That key now only stages their
-- bytes, unless a running operation is about to make it the version.
UPDATE pending_versions p SET state = 'staged' FROM uploads u
WHERE u.file_id = p.file_id AND u.key = p.key
    AND NOT EXISTS (SELECT FROM operations WHERE state = 'running' AND strpos(task::text, split_part(u.key, '/', 3)) > 0);

CREATE INDEX uploads_by_file ON uploads (file_id);

-- The row locks decide between recording a version and withdrawing it.
-- +goose StatementBegin
CREATE FUNCTION assert_announced(file text, keys text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pending_versions WHERE file_id = file AND key = ANY(keys) FOR UPDATE;
    IF EXISTS (SELECT FROM pending_versions WHERE file_id = file AND key = ANY(keys) AND state <> 'announced') THEN
        RAISE EXCEPTION 'a version of % was withdrawn', file USING ERRCODE = 'TM002';
    END IF;
END $$;
-- +goose StatementEnd

-- A receipt outlives its file, so that a late repeat does not bring the file back.
CREATE TABLE write_receipts (
    id           text PRIMARY KEY,
    fingerprint  text NOT NULL,
    arrival      json NOT NULL,
    upload_id    text NOT NULL,
    operation_id text NOT NULL,
    answer       json,
    created_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX write_receipts_by_time ON write_receipts (created_at);
