package lake

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
	"github.com/tablemount/tablemount/shared/record"
)

// A folder's backing table has one snapshot and is never committed to, so every one has the same
// numbers, and any can share another's manifests.
const (
	setFormat           = 2
	setSnapshot   int64 = 1
	setSequence   int64 = 1
	bundleFieldID       = 1
	// A pack has its constants among its columns. A part in place has them as its partition.
	packedSpec, inPlaceSpec = 0, 1
)

// The objects of a backing table, below its location.
const (
	SetMetadataFile = "00000-0.metadata.json"
	SetMetadataKey  = "metadata/" + SetMetadataFile
	SetListKey      = "metadata/list.avro"
)

// setSchema is the bundle's id, then the constants, whose field ids thus depend on nothing else, and then the files' columns.
type setSchema struct {
	fields    []iceberg.NestedField
	constants []iceberg.NestedField
	mapping   iceberg.NameMapping
	lastID    int
}

func newSetSchema(layout record.Layout) *setSchema {
	s := &setSchema{lastID: bundleFieldID, fields: []iceberg.NestedField{{ID: bundleFieldID, Name: record.BundleField, Type: iceberg.PrimitiveTypes.String}}}
	names, inFiles := layout.Fields(), len(layout)-len(layout.Constants())
	for n := range layout {
		i := (n + inFiles) % len(layout)
		field, mapped := s.field(layout[i].Stored(), sqltype.Parse(string(layout[i].StoredType())))
		field.Name = names[i]
		s.fields, s.mapping = append(s.fields, field), append(s.mapping, mapped)
	}
	s.constants = s.fields[1 : 1+len(layout)-inFiles]
	return s
}

// field numbers a field and those inside it, and says under which names data files have them.
func (s *setSchema) field(name string, t sqltype.DataType) (iceberg.NestedField, iceberg.MappedField) {
	s.lastID++
	field, mapped := iceberg.NestedField{ID: s.lastID, Name: name, Type: icebergType(report.Type(t.String()))}, iceberg.MappedField{FieldID: new(s.lastID), Names: []string{name}}
	inside := make([]iceberg.NestedField, len(t.Fields))
	for i, f := range t.Fields {
		switch t.Base {
		case "ARRAY":
			f.Name = "element"
		case "MAP":
			f.Name = []string{"key", "value"}[i]
		}
		var inner iceberg.MappedField
		inside[i], inner = s.field(f.Name, f.Type)
		mapped.Fields = append(mapped.Fields, inner)
	}
	switch t.Base {
	case "ROW":
		field.Type = &iceberg.StructType{FieldList: inside}
	case "ARRAY":
		field.Type = &iceberg.ListType{ElementID: inside[0].ID, Element: inside[0].Type}
	case "MAP":
		field.Type = &iceberg.MapType{KeyID: inside[0].ID, KeyType: inside[0].Type, ValueID: inside[1].ID, ValueType: inside[1].Type}
	}
	return field, mapped
}

func specID(inPlace bool) int {
	if inPlace {
		return inPlaceSpec
	}
	return packedSpec
}

func partitionID(fieldID int) int { return iceberg.PartitionDataIDStart + fieldID - bundleFieldID }

func (s *setSchema) spec(inPlace bool) iceberg.PartitionSpec {
	sources := s.fields[:1]
	if inPlace {
		sources = s.fields[:1+len(s.constants)]
	}
	fields := make([]iceberg.PartitionField, len(sources))
	for i, f := range sources {
		fields[i] = iceberg.PartitionField{SourceIDs: []int{f.ID}, FieldID: partitionID(f.ID), Name: f.Name, Transform: iceberg.IdentityTransform{}}
	}
	return iceberg.NewPartitionSpecID(specID(inPlace), fields...)
}

// SetManifestList returns the manifest list of a backing table over whole bundles.
func SetManifestList(bundles []record.Bundle, manifestOf func(record.Bundle) string) ([]byte, error) {
	var manifests []iceberg.ManifestFile
	for _, b := range bundles {
		if b.Content.Rows == 0 {
			continue
		}
		m := b.Content.Manifest
		ranges := make([]iceberg.FieldSummary, len(m.Ranges))
		for i, r := range m.Ranges {
			ranges[i] = iceberg.FieldSummary{ContainsNull: r.HasNull, ContainsNaN: new(false), LowerBound: r.Lower, UpperBound: r.Upper}
		}
		manifests = append(manifests, iceberg.NewManifestFile(setFormat, manifestOf(b), m.Bytes, int32(specID(b.InPlace)), setSnapshot).
			SequenceNum(setSequence, setSequence).AddedFiles(m.Files).AddedRows(b.Content.Rows).Partitions(ranges).Build())
	}
	var list bytes.Buffer
	err := iceberg.WriteManifestList(setFormat, &list, setSnapshot, nil, new(setSequence), 0, manifests)
	return list.Bytes(), err
}

// SetMetadata returns the metadata file of a backing table at a location, which has no slash at its end.
func SetMetadata(layout record.Layout, location string) ([]byte, error) {
	type snapshot struct {
		ID           int64             `json:"snapshot-id"`
		Sequence     int64             `json:"sequence-number"`
		At           int64             `json:"timestamp-ms"`
		ManifestList string            `json:"manifest-list"`
		Summary      map[string]string `json:"summary"`
		SchemaID     int               `json:"schema-id"`
	}
	s, now := newSetSchema(layout), time.Now().UnixMilli()
	mapping, err := json.Marshal(s.mapping)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Format          int                     `json:"format-version"`
		UUID            uuid.UUID               `json:"table-uuid"`
		Location        string                  `json:"location"`
		LastSequence    int64                   `json:"last-sequence-number"`
		UpdatedAt       int64                   `json:"last-updated-ms"`
		LastColumn      int                     `json:"last-column-id"`
		SchemaID        int                     `json:"current-schema-id"`
		Schemas         []*iceberg.Schema       `json:"schemas"`
		SpecID          int                     `json:"default-spec-id"`
		Specs           []iceberg.PartitionSpec `json:"partition-specs"`
		LastPartition   int                     `json:"last-partition-id"`
		SortOrderID     int                     `json:"default-sort-order-id"`
		SortOrders      json.RawMessage         `json:"sort-orders"`
		Properties      iceberg.Properties      `json:"properties"`
		CurrentSnapshot int64                   `json:"current-snapshot-id"`
		Snapshots       []snapshot              `json:"snapshots"`
	}{
		Format: setFormat, UUID: uuid.New(), Location: location, LastSequence: setSequence, UpdatedAt: now, LastColumn: s.lastID,
		Schemas: []*iceberg.Schema{iceberg.NewSchema(0, s.fields...)}, SpecID: packedSpec, Specs: []iceberg.PartitionSpec{s.spec(false), s.spec(true)},
		LastPartition: partitionID(bundleFieldID + len(s.constants)), SortOrders: json.RawMessage(`[{"order-id":0,"fields":[]}]`),
		// Without gc.enabled, somebody's DROP TABLE would delete the parts that are read in place, in any bucket.
		Properties:      iceberg.Properties{"gc.enabled": "false", "schema.name-mapping.default": string(mapping)},
		CurrentSnapshot: setSnapshot,
		Snapshots:       []snapshot{{ID: setSnapshot, Sequence: setSequence, At: now, ManifestList: location + "/" + SetListKey, Summary: map[string]string{"operation": "append"}}},
	})
}
