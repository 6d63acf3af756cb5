-- +goose Up

CREATE TABLE verdicts (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    registration_id text NOT NULL REFERENCES registrations ON DELETE CASCADE,
    version         integer NOT NULL,
    outcome         text NOT NULL CHECK (outcome IN ('published', 'held')),
    -- Tells a hold that is met again from a new one.
    reason_hash     text NOT NULL,
    detail          json NOT NULL,
    at              timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX verdicts_by_table ON verdicts (registration_id, id DESC);

-- The audit trail has each table's history so far. There a refusal is a sentence, and a failure
-- of the platform starts with its stage in lower case. No operator reads a document that holds a NUL.
INSERT INTO verdicts (registration_id, version, outcome, reason_hash, detail, at)
SELECT r.id, e.version, CASE WHEN e.success THEN 'published' ELSE 'held' END, md5(coalesce(e.error, '')),
    json_strip_nulls(json_build_object(
        'action', a.action, 'actor', a.actor, 'reason', e.error, 'code', CASE WHEN NOT e.success THEN 'refused' END,
        'repaired', e.repaired, 'columns_before', e.columns_before, 'columns_after', e.columns_after,
        'row_count', CASE WHEN e.success AND e.version = r.version THEN replace(r.served::text, '\u0000', '\ufffd')::json -> 'row_count' END)),
    a.at
FROM registrations r
JOIN audit_events a ON a.registration_id = r.id AND a.action IN ('table_register', 'table_follow'),
    json_to_record(replace(a.event::text, '\u0000', '\ufffd')::json)
        AS e(version integer, success boolean, error text, repaired text, columns_before json, columns_after json)
WHERE e.version IS NOT NULL AND (e.success OR (a.action = 'table_follow' AND e.error ~ '^[[:upper:]]'))
ORDER BY a.at;
