package compat_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// The keys and names here are spelled out, because buckets and metastores hold them.

func TestTheFilesBucketKeepsItsLayout(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	resource := d.Analyst.Upload("a.csv", "id\n1\n")
	d.Drop("torn.csv", "id,name\n1,\"two\nlines\"\n")
	object := d.Analyst.AddObject("torn.csv", "")
	d.Analyst.Register(object, registry.Choices{Repair: true})

	const directory = `/\d{8}T\d{6}\.\d{6}-[0-9a-z]{6}/`
	keys := slices.Sorted(slices.Values(d.Keys(d.Bucket)))
	require.Len(t, keys, 2)
	assert.Regexp(t, "^objects/"+object.ID+directory+`torn\.csv$`, keys[0])
	assert.Regexp(t, "^resources/"+resource.ID+directory+`a\.csv$`, keys[1])

	table := d.Analyst.Register(resource, registry.Choices{})
	d.PutObject(d.Bucket, "resources/"+resource.ID+"/22000101T000000.000000-abcdef/a.csv", "id\n2\n").Deliver()
	assert.Equal(t, []string{`["2"]`}, d.Contents(table))
}

func TestAViewAsReleasedIsOursAndFollows(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("Q3 sales.csv", "Store ID\n1\n")
	table := d.Analyst.Register(file, registry.Choices{})
	require.Equal(t, "scratch."+d.Schema+".analyst_q3_sales", table.QueryTable)

	view := fmt.Sprintf(`"scratch"."%s"."analyst_q3_sales"`, d.Schema)
	hash, backing := sha256.Sum256([]byte("scratch "+view)), d.InEngine(d.BackingSchema)[0]
	assert.Regexp(t, fmt.Sprintf("^tm_%s_%x[0-9a-z]+$", d.Stored("SELECT id FROM installation")[0], hash[:4]), backing)

	require.NoError(t, d.Registrar.Exec(t.Context(), fmt.Sprintf(
		`CREATE OR REPLACE VIEW %s SECURITY DEFINER AS SELECT c1 AS "store id" FROM "scratch"."%s"."%s" WHERE "$path" = 's3://%s/%s'`,
		view, d.BackingSchema, backing, d.Bucket, d.Keys(d.Bucket)[0])))
	d.Sweep()
	assert.Equal(t, []string{backing}, d.InEngine(d.BackingSchema), "the sweep leaves it as it is")
	d.Analyst.Write(file, "Store ID\n2\n")
	assert.Equal(t, []string{`["2"]`}, d.Rows(t, `SELECT "store id" FROM `+view))
}

func TestAManagedTableKeepsItsNamesAndItsMarker(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	m := d.Analyst.CreateManaged(managed.CreateRequest{Name: "staff"}, "a.csv", "id\n1\n")
	schema := d.Config.Managed.Schema
	definition, err := d.Registrar.Texts(t.Context(), "SHOW CREATE VIEW scratch."+schema+".staff")
	require.NoError(t, err)
	assert.Contains(t, strings.ReplaceAll(definition[0], `"`, ""), "lake."+schema+".staff tmm_"+m.ID)
}
