-- +goose Up

-- What reads a CSV today goes on reading it so, until its owner asks for full detection.
-- No operator reads a document that holds a NUL. Only options are an object of that name, and a quote inside a string is escaped.
-- +goose StatementBegin
CREATE FUNCTION pg_temp.basic(document json) RETURNS json LANGUAGE sql AS $$
    SELECT replace(regexp_replace(document::text, '"options": ?\{', '"options":{"detection":"basic",'), '"options":{"detection":"basic",}', '"options":{"detection":"basic"}')::json
$$;
-- +goose StatementEnd

UPDATE registrations SET settings = pg_temp.basic(settings) WHERE served::text ~ '"format": ?"csv"';

UPDATE managed_tables SET subscription = pg_temp.basic(CASE
    WHEN subscription::text ~ '"options": ?\{' THEN subscription::text
    WHEN subscription::text ~ '"reading": ?\{' THEN replace(regexp_replace(subscription::text, '"reading": ?\{', '"reading":{"options":{},'), '"options":{},}', '"options":{}}')
    ELSE regexp_replace(subscription::text, '^\{', '{"reading":{"options":{}},')
END::json) WHERE subscription::text LIKE '{%';

DROP FUNCTION pg_temp.basic;
