package jsonl

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tablemount/tablemount/shared/inspect/internal/copies"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

type copier struct {
	src  report.Source
	opts report.Options
	rows int64
}

// Copy writes the values that the engine would read from the records, if they were one to a line.
func (c copier) Copy(ctx context.Context, w io.Writer, columns []report.Column) ([]int64, error) {
	return copies.Write(ctx, w, c, columns)
}

// Append is Copy into a file that may have other rows.
func (c copier) Append(ctx context.Context, out *columnar.Writer, columns []report.Column) error {
	root := target{base: "ROW", places: map[string]int{}}
	for i, column := range columns {
		root.places[column.Name], root.parts = i, append(root.parts, targetOf(column.Name, copies.TypeOf(column), column.JSONText))
	}
	var tokens jsontext.Decoder
	s, err := scanFile(ctx, c.src, c.opts, func(rec record) error {
		tokens.Reset(bytes.NewBuffer(rec.text), tokenizerOptions...)
		row, err := root.read(&tokens)
		if err != nil {
			return err
		}
		return out.Row(row.Items)
	})
	if err != nil {
		return err
	}
	if len(s.found.faults) > 0 {
		return &s.found.faults[0]
	}
	return copies.RequireRows(out, c.rows)
}

// target is a type, ready to read values as.
type target struct {
	base   string
	asJSON bool
	// parts are as a type's fields, and places finds those of a ROW by name.
	parts  []target
	places map[string]int
}

func targetOf(path string, t sqltype.DataType, jsonText []string) target {
	made := target{base: t.Base, asJSON: slices.Contains(jsonText, path), places: map[string]int{}}
	for i, field := range t.Fields {
		made.places[field.Name], made.parts = i, append(made.parts, targetOf(pathInto(path, t, field), field.Type, jsonText))
	}
	return made
}

func (t *target) read(tokens *jsontext.Decoder) (value sqltype.Value, err error) {
	if kind := tokens.PeekKind(); len(t.parts) == 0 || kind == 'n' {
		return t.readText(tokens)
	}
	if t.base == "ROW" {
		value.Items = slices.Repeat([]sqltype.Value{{Null: true}}, len(t.parts))
	}
	_, err = tokens.ReadToken()
	for err == nil && tokens.PeekKind() != ']' && tokens.PeekKind() != '}' {
		err = t.readItem(tokens, &value)
	}
	if err == nil {
		_, err = tokens.ReadToken()
	}
	return value, err
}

func (t *target) readItem(tokens *jsontext.Decoder, into *sqltype.Value) (err error) {
	var key jsontext.Token
	if t.base != "ARRAY" {
		if key, err = tokens.ReadToken(); err != nil {
			return err
		}
	}
	switch t.base {
	case "ROW":
		at := t.places[report.FoldName(key.String())]
		into.Items[at], err = t.parts[at].read(tokens)
		return err
	case "MAP":
		into.Items = append(into.Items, sqltype.Value{Text: key.String()})
	}
	item, err := t.parts[len(t.parts)-1].read(tokens)
	into.Items = append(into.Items, item)
	return err
}

func (t *target) readText(tokens *jsontext.Decoder) (sqltype.Value, error) {
	text, err := tokens.ReadValue()
	switch {
	case err != nil || text.Kind() == 'n':
		return sqltype.Value{Null: true}, err
	case t.asJSON:
		text = text.Clone()
		err = text.Compact()
	case t.base == "DOUBLE" && string(text) == "-0": // the engine reads it as an integer first
		text = text[1:]
	case text.Kind() == '"':
		text, err = jsontext.AppendUnquote(nil, text)
	}
	return sqltype.Value{Text: string(text)}, err
}
