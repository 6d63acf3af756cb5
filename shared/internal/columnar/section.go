package columnar

import (
	"github.com/parquet-go/parquet-go"
)

// Nowhere is the place of a section's column that has no values, and that the file does not take.
const Nowhere = -1

// Section adds the rows of one source to a file of several. While write runs, the writer has that source's columns and
// counts, and places says which of the file's each one is. The file's others are NULL, unless constants has their text.
func (w *Writer) Section(places []int, constants map[int]string, write func() error) error {
	all, rows, values := w.shapes, w.Rows, w.Values
	w.shapes, w.Rows, w.Values = make([]shape, len(places)), 0, make([]int64, len(places))
	defer func() { w.shapes, w.fillers, w.Rows, w.Values = all, nil, rows+w.Rows, values }()

	brought := make([]bool, len(all))
	for i, place := range places {
		if place != Nowhere {
			w.shapes[i], brought[place] = all[place], true
		}
	}
	for place := range all {
		f := filler{shape: &all[place]}
		if text, given := constants[place]; given {
			var err error
			if f.value, err = f.convert(text); err != nil {
				return err
			}
		}
		if !brought[place] {
			w.fillers = append(w.fillers, f)
		}
	}
	err := write()
	for i, place := range places {
		if place != Nowhere {
			values[place] += w.Values[i]
		}
	}
	for place := range constants {
		values[place] += w.Rows
	}
	return err
}

// filler is a column that is the same in every row of a section.
type filler struct {
	*shape
	value parquet.Value
}

func (f filler) fill(w *Writer) {
	if f.value.IsNull() {
		w.absent(f.shape, levels{})
	} else {
		w.add(f.value, f.first, levels{definition: 1})
	}
}
