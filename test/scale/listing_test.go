package scale_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// copies makes the one file and its registration into that many of each, in the records only.
const copies = `
	CREATE TEMPORARY TABLE n AS SELECT i, left(md5(i::text), 20) AS id FROM generate_series(2, %d) i;
	INSERT INTO files SELECT n.id, kind, 'Vendor prices ' || i || '.csv', content_type, owner, persona, bucket, key, match, head, last_number, deleted,
		created_at - i * interval '1 minute', changed_at - i * interval '1 minute' FROM n, files;
	INSERT INTO file_versions SELECT n.id, number, bucket, key, etag, size, modified_at, provenance, source_key, source_time, missing_since, gone FROM n, file_versions;
	INSERT INTO registrations (id, connection, catalog, schema_name, table_name, file_id, file_kind, owner, settings, registered_at, version, backing, served, progress)
		SELECT n.id, connection, catalog, schema_name, 'analyst_vendor_prices_' || i, n.id, file_kind, owner, settings, registered_at - i * interval '1 minute',
		version, backing, served, progress FROM n, registrations`

func BenchmarkListing(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			d := harness.New(b)
			d.Analyst.Register(d.Analyst.Upload("first.csv", "store_id,sku,name,note,rebate,qty,day,active\n1,a,b,c,1.5,2,2026-01-02,true\n"), registry.Choices{})
			require.NoError(b, harness.Exec(b.Context(), d.DatabaseURL, fmt.Sprintf(copies, size)))
			require.NoError(b, harness.Exec(b.Context(), d.DatabaseURL, "VACUUM ANALYZE")) // as autovacuum would have by then
			require.Equal(b, size, harness.Get[registry.TableListing](d.Analyst, "tables").Total)
			for name, path := range map[string]string{
				"page": "tables", "last-page": fmt.Sprintf("tables?page=%d", size/50), "search": "tables?q=prices_9999", "wide-search": "tables?q=prices",
				"files": "resources", "file-search": "resources?q=prices+9999", "wide-file-search": "resources?q=prices",
			} {
				report(b, name, median(21, func() { d.Analyst.Do(http.MethodGet, path, nil).Is(http.StatusOK) }))
			}
		})
	}
}
