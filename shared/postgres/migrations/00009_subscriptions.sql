-- +goose Up

-- The version whose rows a change left in the table, or 0.
ALTER TABLE managed_changes
    ADD taken_file    text NOT NULL DEFAULT '',
    ADD taken_version integer NOT NULL DEFAULT 0;

-- No operator reads a document that holds a NUL.
UPDATE managed_changes SET (taken_file, taken_version) = (
    SELECT coalesce(split_part(e.file, ':', 3), ''), coalesce(e.version, 0)
    FROM json_to_record(replace(entry::text, '\u0000', '\ufffd')::json) AS e(file text, version integer));
CREATE INDEX managed_changes_by_version ON managed_changes (table_id, taken_file, taken_version) WHERE taken_version > 0;

-- Columns so far took every point for a decimal point. Only a column's object starts with its
-- name, and a quote inside a string is escaped.
UPDATE managed_tables SET columns = replace(columns::text, '{"name":', '{"released":true,"name":')::json;
UPDATE managed_changes SET entry = replace(entry::text, '{"name":', '{"released":true,"name":')::json WHERE NOT done;
