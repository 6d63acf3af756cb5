package columnar

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// Origin is a column of another Parquet file, or a part of one.
type Origin struct {
	Type sqltype.DataType
	// First and Last bound its leaves.
	First, Last int
	// Defined is the definition level from which it is not NULL.
	Defined int
	// Filled is the definition level from which a list or a map has entries, and Repeats is their repetition level.
	Filled, Repeats int
	// Fields are as those of Type.
	Fields []Origin
	// Read gives a leaf's value as this package stores its type, a DECIMAL's width aside. It is nil if the file has it so.
	Read func(parquet.Value) parquet.Value
}

// InexactError is a number that a DOUBLE would change.
type InexactError struct{ Column int }

func (e InexactError) Error() string {
	return fmt.Sprintf("a DOUBLE would change a number of column %d", e.Column+1)
}

// Transfer writes another file's rows in the writer's types, which must hold their values.
type Transfer struct {
	w      *Writer
	routes []route
	// leaves has what is left of a row's values, by leaf.
	leaves [][]parquet.Value
}

// route leads from an origin to a shape.
type route struct {
	*Origin
	to      *shape
	convert func(parquet.Value) (parquet.Value, error)
	// fields are by the shape's children. One that the origin lacks has no Origin.
	fields []route
}

// Transfer prepares for rows that have so many leaves, and an origin for each of the writer's columns.
func (w *Writer) Transfer(origins []Origin, leaves int) (*Transfer, error) {
	t := &Transfer{w: w, routes: make([]route, len(origins)), leaves: make([][]parquet.Value, leaves)}
	for i := range origins {
		var err error
		if t.routes[i], err = routeOf(&origins[i], &w.shapes[i]); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func routeOf(from *Origin, to *shape) (r route, err error) {
	r = route{Origin: from, to: to}
	switch {
	case to.Base == "":
		return route{to: to}, nil
	case len(from.Fields) == 0 && len(to.children) == 0:
		r.convert = converter(from.Type, to)
		return r, nil
	case from.Type.Base != to.Base:
		return r, fmt.Errorf("%s does not convert to %s", from.Type, to.DataType)
	}
	r.fields = make([]route, len(to.children))
	for i := 0; i < len(to.children) && err == nil; i++ {
		at := i
		if to.Base == "ROW" {
			at = from.Type.Field(to.Fields[i].Name)
		}
		if r.fields[i].to = &to.children[i]; at >= 0 {
			r.fields[i], err = routeOf(&from.Fields[at], &to.children[i])
		}
	}
	return r, err
}

// Row writes a row, and does not keep it.
func (t *Transfer) Row(row parquet.Row) error {
	row.Range(func(leaf int, values []parquet.Value) bool {
		t.leaves[leaf] = values
		return true
	})
	for i := range t.routes {
		r := &t.routes[i]
		if t.has(r) {
			t.w.Values[i]++
		}
		if err := t.optional(r, levels{}); errors.Is(err, errInexact) {
			return InexactError{Column: i}
		} else if err != nil {
			return err
		}
	}
	return t.w.EndRow()
}

func (t *Transfer) has(r *route) bool {
	return r.Origin != nil && t.leaves[r.First][0].DefinitionLevel() >= r.Defined
}

func (t *Transfer) optional(r *route, at levels) error {
	if !t.has(r) {
		t.absent(r, at)
		return nil
	}
	at.definition++
	return t.present(r, at)
}

func (t *Transfer) absent(r *route, at levels) {
	if t.w.absent(r.to, at); r.Origin == nil {
		return
	}
	for leaf := r.First; leaf < r.Last; leaf++ {
		t.leaves[leaf] = t.leaves[leaf][1:]
	}
}

func (t *Transfer) present(r *route, at levels) (err error) {
	switch next := t.leaves[r.First][0]; {
	case r.convert != nil:
		if t.leaves[r.First] = t.leaves[r.First][1:]; r.Read != nil {
			next = r.Read(next)
		}
		next, err = r.convert(next)
		t.w.add(t.w.kept(next), r.to.first, at)
		return err
	case r.to.Base == "ROW":
		return t.entry(r, at)
	case next.DefinitionLevel() < r.Filled:
		t.absent(r, at)
		return nil
	}
	at.definition++
	at.lists++
	for more := true; more && err == nil; at.repetition = at.lists {
		err = t.entry(r, at)
		more = len(t.leaves[r.First]) > 0 && t.leaves[r.First][0].RepetitionLevel() == r.Repeats
	}
	return err
}

// entry writes a row's fields, a list's element, or a map's key and value.
func (t *Transfer) entry(r *route, at levels) (err error) {
	for i := 0; i < len(r.fields) && err == nil; i++ {
		switch field := &r.fields[i]; {
		case r.to.Base != "MAP" || i > 0:
			err = t.optional(field, at)
		case t.has(field):
			err = t.present(field, at)
		default:
			err = errors.New("a map has a NULL key")
		}
	}
	return err
}
