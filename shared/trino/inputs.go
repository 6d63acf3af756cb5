package trino

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// showsStatistics may match more than SHOW STATS, which gives columns' least and greatest values from a plan that reads nothing.
var showsStatistics = regexp.MustCompile(`(?is)\bshow\b.*\bstats\b`)

// Inputs returns the tables that a caller's statement reads, through any views. It does not run the statement.
func (c *Client) Inputs(ctx context.Context, statement string) ([]Name, error) {
	if showsStatistics.MatchString(statement) {
		return nil, errors.New("a plan does not name the tables whose statistics are shown")
	}
	var plan string
	if err := c.scanOne(ctx, "EXPLAIN (TYPE IO, FORMAT JSON) "+withoutSemicolon(statement), &plan); err != nil {
		return nil, err
	}
	return inputsOf(plan)
}

func inputsOf(plan string) (names []Name, err error) {
	var explained struct {
		InputTableColumnInfos *[]struct {
			Table struct {
				Catalog     string
				SchemaTable struct{ Schema, Table string }
			}
		}
	}
	if err := json.Unmarshal([]byte(plan), &explained); err != nil {
		return nil, err
	}
	if explained.InputTableColumnInfos == nil {
		return nil, errors.New("the plan has no list of inputs")
	}
	for _, input := range *explained.InputTableColumnInfos {
		// An Iceberg table may be named with a suffix, such as $data or $files.
		table, _, _ := strings.Cut(input.Table.SchemaTable.Table, "$")
		names = append(names, Name{Catalog: input.Table.Catalog, Schema: input.Table.SchemaTable.Schema, Table: table})
	}
	return names, nil
}
