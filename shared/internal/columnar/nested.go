package columnar

import (
	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// levels say where a value is in Parquet's terms. lists counts the lists and maps around it.
type levels struct{ repetition, definition, lists int }

// Row writes a whole row, of any types.
func (w *Writer) Row(values []sqltype.Value) error {
	for i, v := range values {
		if err := w.optional(v, &w.shapes[i], levels{}); err != nil {
			return err
		}
		if !v.Null {
			w.Values[i]++
		}
	}
	return w.EndRow()
}

func (w *Writer) optional(v sqltype.Value, s *shape, at levels) error {
	if v.Null {
		w.absent(s, at)
		return nil
	}
	at.definition++
	return w.present(v, s, at)
}

func (w *Writer) absent(s *shape, at levels) {
	for leaf := s.first; leaf < s.last; leaf++ {
		w.add(parquet.NullValue(), leaf, at)
	}
}

func (w *Writer) present(v sqltype.Value, s *shape, at levels) (err error) {
	switch {
	case s.convert != nil:
		value, err := s.convert(v.Text)
		w.add(value, s.first, at)
		w.batched += len(v.Text)
		return err
	case len(v.Items) == 0:
		w.absent(s, at)
	case s.Base != "ROW":
		at.definition++
		at.lists++
	}
	for i := 0; i < len(v.Items) && err == nil; i++ {
		if i == len(s.children) { // the second entry of a list or a map
			at.repetition = at.lists
		}
		if child := &s.children[i%len(s.children)]; s.Base == "MAP" && i%2 == 0 {
			err = w.present(v.Items[i], child, at)
		} else {
			err = w.optional(v.Items[i], child, at)
		}
	}
	return err
}
