package trino

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/tablemount/tablemount/shared/refusal"
)

// ResultColumn is one column of a query's result.
type ResultColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Result is the start of a query's result. Decimals, dates and times are strings.
type Result struct {
	Columns   []ResultColumn      `json:"columns"`
	Rows      [][]json.RawMessage `json:"rows"`
	Truncated bool                `json:"truncated" doc:"Whether the query had more rows than are returned"`
}

// Query runs a caller's statement and keeps at most maxRows rows and maxBytes of values.
// What the engine finds wrong with the statement comes back as a refusal.
func (c *Client) Query(ctx context.Context, statement string, maxRows, maxBytes int) (Result, error) {
	result := Result{Columns: []ResultColumn{}, Rows: [][]json.RawMessage{}}
	err := c.Stream(ctx, statement,
		func(columns []ResultColumn) { result.Columns = columns },
		func(row []json.RawMessage) bool {
			for _, value := range row {
				maxBytes -= len(value) + 1
			}
			result.Truncated = len(result.Rows) == maxRows || maxBytes < 0
			if !result.Truncated {
				result.Rows = append(result.Rows, row)
			}
			return !result.Truncated
		})
	return result, err
}

// Stream runs a caller's statement, gives its columns to start, and then each row
// to yield until that returns false.
func (c *Client) Stream(ctx context.Context, statement string, start func([]ResultColumn), yield func([]json.RawMessage) bool) error {
	var columns []engineColumn
	err := c.read(ctx, statement, func(found []engineColumn) error {
		columns = found
		listed := make([]ResultColumn, len(columns))
		for i, column := range columns {
			listed[i] = column.listed()
		}
		start(listed)
		return nil
	}, func(values []Value) (err error) {
		row := make([]json.RawMessage, len(values))
		for i, v := range values {
			if row[i], err = cell(v, columns[i].TypeSignature.DataType); err != nil {
				return err
			}
		}
		if !yield(row) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

var errEnough = errors.New("no more rows are wanted")

// callersError turns the engine's complaints about a statement into refusals.
func callersError(err error) error {
	e := engineError(err)
	switch {
	case IsDenied(err):
		return refusal.New(refusal.Forbidden, "query_denied", sentence(e.Message),
			"Queries run as a read-only identity; select from the tables that it can see.")
	case e != nil && e.ErrorType == "USER_ERROR":
		return refusal.New(refusal.BadRequest, "query_failed", sentence(e.Message), "")
	case e != nil && causedBy(err, archivedObject):
		return refusal.New(refusal.Conflict, refusal.CodeArchived, "A table in the query reads an object that is archived in S3.",
			"The table names it from the next sweep on. Have it restored or sent again.")
	default:
		return err
	}
}

var archivedObject = regexp.MustCompile(`InvalidObjectState|operation is not valid for the object's (storage class|access tier)`)

// sentence closes one of the engine's messages, few of which have their own stop.
func sentence(message string) string {
	if strings.HasSuffix(message, ".") || strings.HasSuffix(message, "?") {
		return message
	}
	return message + "."
}
