package portal

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
)

// These keep a page within what a browser shows quickly and API Gateway passes on.
const (
	shownRows      = 200
	shownCellRunes = 300
	shownGridBytes = 512 << 10
	// cellMarkupBytes is about what the tags around a cell add.
	cellMarkupBytes = 20
)

// grid is rows under typed headings.
type grid struct {
	Columns []trino.ResultColumn
	Rows    [][]cell
	// More is set when there are rows after these.
	More bool

	bytes int
}

type cell struct {
	Text   string
	Null   bool
	Number bool
}

func (g *grid) add(row []cell) {
	if g.bytes > shownGridBytes {
		g.More = true
		return
	}
	for i := range row {
		if start := fmt.Sprintf("%.*s", shownCellRunes, row[i].Text); len(start) < len(row[i].Text) {
			row[i].Text = start + "…"
		}
		row[i].Text, row[i].Number = strings.ToValidUTF8(row[i].Text, "\uFFFD"), isNumeric(g.Columns[i].Type)
		g.bytes += len(row[i].Text) + cellMarkupBytes
	}
	g.Rows = append(g.Rows, row)
}

func isNumeric(sqlType string) bool {
	switch name, _, _ := strings.Cut(sqlType, "("); name {
	case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "REAL", "DOUBLE", "DECIMAL":
		return true
	}
	return false
}

// IsNumeric reports whether a column lines up on the right.
func (g *grid) IsNumeric(column int) bool { return isNumeric(g.Columns[column].Type) }

func resultGrid(result trino.Result) *grid {
	g := &grid{Columns: result.Columns, More: result.Truncated}
	for _, values := range result.Rows {
		row := make([]cell, len(values))
		for i, value := range values {
			row[i].Null = string(value) == "null"
			if json.Unmarshal(value, &row[i].Text) != nil {
				row[i].Text = withoutHTMLEscapes.Replace(string(value))
			}
		}
		g.add(row)
	}
	return g
}

// withoutHTMLEscapes undoes what encoding/json does to the text inside a nested value.
var withoutHTMLEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func previewGrid(shown registry.Shown) *grid {
	result := trino.Result{Rows: shown.Rows}
	for _, c := range shown.Columns {
		result.Columns = append(result.Columns, trino.ResultColumn{Name: c.Name, Type: string(c.Type)})
	}
	return resultGrid(result)
}
