package lake

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/tablemount/tablemount/shared/record"
)

// SetFile is a data file of a bundle: its one pack, or a part in place.
type SetFile struct {
	URI        string
	Size, Rows int64
	// Constants has those of each of its parts that has rows.
	Constants []Constants
}

// Constants are a part's values, as text, in the layout's constant columns. A NULL is nil.
type Constants []*string

// SetManifest returns the manifest of a bundle, by which a filter on a constant skips the files that cannot match.
func SetManifest(layout record.Layout, bundle record.Bundle, files []SetFile) ([]byte, record.Manifest, error) {
	s := newSetSchema(layout.Constants())
	spec, entries := s.spec(bundle.InPlace), make([]iceberg.ManifestEntry, len(files))
	for i, file := range files {
		data, err := s.dataFile(spec, bundle, file)
		if err != nil {
			return nil, record.Manifest{}, err
		}
		entries[i] = iceberg.NewManifestEntry(iceberg.EntryStatusADDED, new(setSnapshot), new(setSequence), new(setSequence), data)
	}
	var content bytes.Buffer
	written, err := iceberg.WriteManifest(bundle.ID, &content, setFormat, spec, iceberg.NewSchema(0, s.fields...), setSnapshot, entries)
	if err != nil {
		return nil, record.Manifest{}, err
	}
	manifest := record.Manifest{Bytes: int64(content.Len()), Files: int32(len(files))}
	for _, field := range written.Partitions() {
		manifest.Ranges = append(manifest.Ranges, record.Range{HasNull: field.ContainsNull, Lower: field.LowerBound, Upper: field.UpperBound})
	}
	return content.Bytes(), manifest, nil
}

func (s *setSchema) dataFile(spec iceberg.PartitionSpec, bundle record.Bundle, file SetFile) (iceberg.DataFile, error) {
	partition := map[int]any{partitionID(bundleFieldID): bundle.ID} // the library's own type
	lower, upper := map[int][]byte{}, map[int][]byte{}
	for i, field := range s.constants {
		values, err := literalsOf(file.Constants, i, field.Type)
		switch {
		case err != nil:
			return nil, err
		case bundle.InPlace && len(values) == 0:
			partition[partitionID(field.ID)] = nil
		case bundle.InPlace:
			partition[partitionID(field.ID)] = values[0].Any()
		case len(values) > 0 && isOrdered(field.Type):
			lower[field.ID], _ = slices.MinFunc(values, compareLiterals).MarshalBinary() // these types always do
			upper[field.ID], _ = slices.MaxFunc(values, compareLiterals).MarshalBinary()
		}
	}
	builder, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, file.URI, iceberg.ParquetFile, partition, nil, nil, file.Rows, file.Size)
	if err != nil {
		return nil, err
	}
	return builder.LowerBoundValues(lower).UpperBoundValues(upper).Build(), nil
}

// literalsOf returns the values that parts have in one column, without the NULLs.
func literalsOf(parts []Constants, column int, t iceberg.Type) (values []iceberg.Literal, _ error) {
	for _, constants := range parts {
		if constants[column] == nil {
			continue
		}
		text := *constants[column]
		if t.Equals(iceberg.PrimitiveTypes.Timestamp) {
			text = strings.Replace(text, " ", "T", 1)
		}
		value, err := iceberg.StringLiteral(text).To(t)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func isOrdered(t iceberg.Type) bool {
	return slices.ContainsFunc([]iceberg.Type{
		iceberg.PrimitiveTypes.String, iceberg.PrimitiveTypes.Int32, iceberg.PrimitiveTypes.Int64, iceberg.PrimitiveTypes.Date, iceberg.PrimitiveTypes.Timestamp,
	}, t.Equals)
}

func compareLiterals(a, b iceberg.Literal) int {
	if text, isText := a.(iceberg.StringLiteral); isText {
		return cmp.Compare(text, b.(iceberg.StringLiteral))
	}
	return cmp.Compare(ordinal(a), ordinal(b))
}

func ordinal(l iceberg.Literal) int64 {
	switch n := l.(type) {
	case iceberg.Int32Literal:
		return int64(n)
	case iceberg.DateLiteral:
		return int64(n)
	case iceberg.TimestampLiteral:
		return int64(n)
	}
	return int64(l.(iceberg.Int64Literal))
}
