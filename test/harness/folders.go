package harness

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
)

// WithFolders lets a deployment's first connection hold tables over folders of parts.
func WithFolders(d *Deployment) {
	d.Config.Connections[0].FolderCatalog = Lake
	d.t.Cleanup(func() {
		ctx, table := context.Background(), trino.Name{Catalog: Lake, Schema: d.BackingSchema}
		names, err := d.Registrar.TablesWithPrefix(ctx, table)
		for i := 0; err == nil && i < len(names); i++ {
			table.Table = names[i]
			err = d.Registrar.Unregister(ctx, table)
		}
		if err == nil {
			err = d.Registrar.Exec(ctx, trino.DropSchema(table))
		}
		if err != nil {
			d.t.Logf("left %s behind: %v", table, err)
		}
	})
}

// TryAddFolder adds a folder under the granted prefix.
func (c *Client) TryAddFolder(key, match string, folder record.Folder) Answer {
	c.d.t.Helper()
	return c.Do(http.MethodPost, "objects", files.Location{URI: "s3://" + c.d.DropBucket + "/" + GrantedPrefix + key, Match: match, Folder: folder})
}

// AddParts adds a folder whose every file is a part.
func (c *Client) AddParts(key string) File {
	c.d.t.Helper()
	return Decode[File](c.TryAddFolder(key, "", record.Folder{Mode: record.All}), http.StatusCreated)
}

// Parts returns the first page of a table's parts in a state, or with "" in any.
func (c *Client) Parts(table registry.Table, state registry.PartState) []registry.TablePart {
	c.d.t.Helper()
	return Get[registry.TableParts](c, "tables/"+table.ID+"/parts?state="+string(state)).Parts
}

// InFolderCatalog returns the names of the deployment's backing tables over folders.
func (d *Deployment) InFolderCatalog() []string {
	d.t.Helper()
	if d.Config.Connections[0].FolderCatalog == "" {
		return nil
	}
	names, err := d.Registrar.TablesWithPrefix(d.t.Context(), trino.Name{Catalog: Lake, Schema: d.BackingSchema})
	require.NoError(d.t, err)
	return names
}

// SetObjects returns the keys that were written for folders' tables and end so.
func (d *Deployment) SetObjects(suffix string) []string {
	d.t.Helper()
	return slices.DeleteFunc(d.Keys(d.Bucket), func(key string) bool {
		return !strings.HasPrefix(key, "resources/tm_sets/") || !strings.HasSuffix(key, suffix)
	})
}

// requireTidySets requires that S3 holds exactly the directories of the backing tables, and of whole bundles that have rows.
func (d *Deployment) requireTidySets() {
	d.t.Helper()
	var directories []string
	for _, key := range d.SetObjects("") {
		directories = append(directories, strings.Split(key, "/")[4])
	}
	require.ElementsMatch(d.t, d.Stored(`SELECT id FROM bundles WHERE content IS NULL OR content ->> 'rows' <> '0'
		UNION ALL SELECT name FROM backing_tables WHERE set IS NOT NULL`), slices.Compact(directories), "what was written for folders")
}

// Parquet returns a file of these records.
func Parquet[T any](t testing.TB, records []T, options ...parquet.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, records, options...))
	return file.String()
}
