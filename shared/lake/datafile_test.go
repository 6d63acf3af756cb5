package lake

import (
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/parquet"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

var orders = iceberg.NewSchema(0,
	iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}},
	iceberg.NestedField{ID: 2, Name: "price", Type: iceberg.DecimalTypeOf(18, 2)},
	iceberg.NestedField{ID: 3, Name: "item", Type: iceberg.StringType{}},
)

func fileOf(t *testing.T, content iceberg.ManifestEntryContent, rows int64) *iceberg.DataFileBuilder {
	t.Helper()
	file, err := iceberg.NewDataFileBuilder(*iceberg.UnpartitionedSpec, content, "s3://lake/a.parquet", iceberg.ParquetFile, nil, nil, nil, rows, 100)
	require.NoError(t, err)
	return file
}

func TestAFilesColumnsAreTheTablesOrNarrower(t *testing.T) {
	for _, c := range []struct {
		id      int
		written report.Type
		want    refusal.Code
	}{
		{1, report.Bigint, accepted},
		{1, "INTEGER", accepted},
		{2, "DECIMAL(9,2)", accepted},
		{1, report.Double, invalid},
		{2, "DECIMAL(20,2)", invalid},
		{2, "DECIMAL(9,1)", invalid},
		{2, "DECIMAL(9,3)", invalid},
		{3, "TIME", invalid},
		{4, report.Bigint, invalid},
	} {
		layout := parquet.Layout{Leaves: []parquet.Leaf{{FieldID: c.id, Type: c.written}}}
		assert.Equal(t, c.want, codeOf(requireColumnsOf(orders, "a", layout)), "%v", c)
	}
}

func TestABoundIsAValueOfItsColumn(t *testing.T) {
	for _, c := range []struct {
		id    int
		bound string
		want  refusal.Code
	}{
		{1, "12345678", accepted},
		{1, "1234", accepted},
		{3, "crème", accepted},
		{9, "of a dropped column", accepted},
		{1, "123", invalid},
		{2, "", invalid},
		{2, "12345678901234567", invalid},
		{3, "cr\xc3", invalid},
	} {
		bounds := map[int][]byte{c.id: []byte(c.bound)}
		assert.Equal(t, c.want, codeOf(requireReadableBounds(orders, fileOf(t, iceberg.EntryContentData, 1).LowerBoundValues(bounds).Build())), "%v", c)
		assert.Equal(t, c.want, codeOf(requireReadableBounds(orders, fileOf(t, iceberg.EntryContentData, 1).UpperBoundValues(bounds).Build())), "%v", c)
	}
}

func TestAFileHasTheColumnsThatItsKindNeeds(t *testing.T) {
	r := &review{next: &metadata{schema: orders}, terms: Terms{Required: []string{"id"}}}
	data := fileOf(t, iceberg.EntryContentData, 1).Build()
	byItem := fileOf(t, iceberg.EntryContentEqDeletes, 1).EqualityFieldIDs([]int{3}).Build()
	for name, c := range map[string]struct {
		file   iceberg.DataFile
		leaves []parquet.Leaf
		want   refusal.Code
	}{
		"a NULL elsewhere":       {data, []parquet.Leaf{{FieldID: 1}, {FieldID: 3, HasNulls: true}}, accepted},
		"a NULL key":             {data, []parquet.Leaf{{FieldID: 1, HasNulls: true}}, invalid},
		"no key":                 {data, []parquet.Leaf{{FieldID: 3}}, invalid},
		"deletes by its column":  {byItem, []parquet.Leaf{{FieldID: 3}}, accepted},
		"deletes by another":     {byItem, []parquet.Leaf{{FieldID: 1}}, invalid},
		"deletes by no position": {fileOf(t, iceberg.EntryContentPosDeletes, 1).Build(), []parquet.Leaf{{FieldID: 1}}, invalid},
	} {
		assert.Equal(t, c.want, codeOf(r.requireNeeded(c.file, parquet.Layout{Leaves: c.leaves})), name)
	}
}
