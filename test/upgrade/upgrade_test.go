//go:build upgrade

package upgrade_test

import (
	"bytes"
	"compress/gzip"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/client"
)

// kind is one kind of table. Both of its steps use the released CLI.
type kind struct {
	table string
	// store makes it before the upgrade, and follow changes it afterwards. Each is followed by the rows that it leaves.
	store  func(*testing.T, *stack)
	stored string
	follow func(*testing.T, *stack)
	after  string
}

// uploaded is a table over a local file, of which a second version is pushed.
func uploaded(name, first, stored, second, after string, flags ...string) kind {
	table, _, _ := strings.Cut(name, ".")
	return kind{
		table: "analyst_" + table, stored: stored, after: after,
		store:  func(t *testing.T, s *stack) { s.run(t, append([]string{"mount", s.file(t, name, first)}, flags...)...) },
		follow: func(t *testing.T, s *stack) { s.run(t, "push", s.file(t, name, second)) },
	}
}

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func parquetOf(t *testing.T, id int64) string {
	type row struct {
		ID int64 `parquet:"id"`
	}
	var out bytes.Buffer
	require.NoError(t, parquet.Write(&out, []row{{id}}))
	return out.String()
}

func uploads(t *testing.T) []kind {
	return []kind{
		uploaded("plain.csv", "id,name\n007,a\n", "007,a", "id,name,more\n008,b,c\n", "008,b,c"),
		uploaded("typed.csv", "id;day;sum\n1;31.01.2026;1,50\n", "1,2026-01-31,1.50", "id;day;sum\n2;01.02.2026;2,25\n", "2,2026-02-01,2.25", "--typed"),
		uploaded("declared.csv", "01,2\n", "01,2", "3,4\n", "3,4", "--no-header", "--column-type", "column_2=bigint"),
		uploaded("repaired.csv", "id,name\n1,Jos\xe9\n", "1,José", "id,name\n2,Zo\xeb\n", "2,Zoë", "--repair", "--encoding", "windows-1252"),
		// Later releases take such a line for a total, but not in a table that has served it as a row.
		uploaded("totalled.csv", "item,n\na,1\nb,2\nTotal,3\n", "Total,3 a,1 b,2", "item,n\na,2\nb,2\nTotal,4\n", "Total,4 a,2 b,2"),
		uploaded("lines.jsonl.gz", gzipped(t, `{"id":1,"tags":[2]}`), "1,[2]", gzipped(t, `{"id":2,"tags":[3]}`), "2,[3]"),
		uploaded("listed.json", `[{"id":1}]`, "1", `[{"id":2},{"id":3}]`, "2 3", "--repair"),
		uploaded("columnar.parquet", parquetOf(t, 1), "1", parquetOf(t, 2), "2"),
	}
}

var heldOrElsewhere = []kind{{
	table: "analyst_pinned", stored: "1,a", after: "2,b",
	store: func(t *testing.T, s *stack) {
		s.run(t, "mount", s.file(t, "pinned.csv", "id,name\n1,a\n"), "--follow=false")
		s.run(t, "push", s.file(t, "pinned.csv", "id,name\n2,b\n"))
	},
	follow: func(t *testing.T, s *stack) { s.run(t, "mount", "pinned.csv") },
}, {
	table: "analyst_refused", stored: "1,a", after: "3,c",
	store: func(t *testing.T, s *stack) {
		s.run(t, "mount", s.file(t, "refused.csv", "id,name\n1,a\n"))
		s.exits(t, 7, "push", s.file(t, "refused.csv", "id,name\n2,\"b\n"))
	},
	follow: func(t *testing.T, s *stack) { s.run(t, "push", s.file(t, "refused.csv", "id,name\n3,c\n")) },
}, {
	table: "analyst_frozen", stored: "1,a", after: "2,b,c",
	store: func(t *testing.T, s *stack) {
		s.run(t, "mount", s.file(t, "frozen.csv", "id,name\n1,a\n"), "--on-schema-change", "freeze")
		s.exits(t, 5, "mount", s.file(t, "frozen.csv", "id,name,more\n2,b,c\n"))
	},
	follow: func(t *testing.T, s *stack) { s.run(t, "mount", "frozen.csv", "--accept-columns") },
}, {
	table: "analyst_exported", stored: "1", after: "2",
	store: func(t *testing.T, s *stack) { s.run(t, "export", "SELECT 1 id", "--as", "exported.jsonl", "--mount") },
	follow: func(t *testing.T, s *stack) {
		s.run(t, "push", "--asset", s.file(t, "exported.jsonl", `{"id":2}`))
	},
}, {
	table: "analyst_object", stored: "1,a", after: "2,b",
	store:  func(t *testing.T, s *stack) { s.run(t, "mount", s.deliver(t, "one/object.csv", "id,name\n1,a\n")) },
	follow: func(t *testing.T, s *stack) { s.deliver(t, "one/object.csv", "id,name\n2,b\n") },
}, {
	table: "analyst_dropped", stored: "1,José", after: "2,Zoë",
	store: func(t *testing.T, s *stack) {
		folder := strings.TrimSuffix(s.deliver(t, "daily/1.csv", "id,name\n1,Jos\xe9\n"), "1.csv")
		s.run(t, "mount", folder, "--match", "*.csv", "--name", "dropped", "--repair", "--encoding", "windows-1252")
	},
	follow: func(t *testing.T, s *stack) { s.deliver(t, "daily/2.csv", "id,name\n2,Zo\xeb\n") },
}}

var managed = []kind{{
	table: "managed.orders", stored: "1,5, 2,7,", after: "1,5, 2,8, 3,9,",
	store: func(t *testing.T, s *stack) {
		s.run(t, "managed", "create", "orders", s.file(t, "orders.csv", "id,n,secret\n1,5,x\n2,6,y\n"),
			"--classification", "internal", "--key", "id", "--mask", "secret=confidential")
		s.run(t, "push", s.file(t, "change.csv", "id,n,secret\n2,7,y\n"))
		s.upsertOnce(t)
	},
	follow: func(t *testing.T, s *stack) {
		s.run(t, "managed", "write", "orders", s.file(t, "later.csv", "id,n,secret\n2,8,y\n3,9,z\n"), "--mode", "upsert")
		s.upsertOnce(t) // a repeat changes nothing
	},
}, {
	table: "managed.fed", stored: "1,a", after: "1,a 2,b",
	store: func(t *testing.T, s *stack) {
		s.run(t, "managed", "create", "fed", s.file(t, "feed.csv", "id,name\n1,a\n"), "--classification", "internal", "--key", "id")
		s.run(t, "managed", "edit", "fed", "--subscribe", "feed.csv", "--mode", "upsert")
	},
	follow: func(t *testing.T, s *stack) { s.run(t, "push", s.file(t, "feed.csv", "id,name\n2,b\n")) },
}, {
	table: "managed.undone", stored: "1,a 2,b", after: "1,a",
	store: func(t *testing.T, s *stack) {
		s.run(t, "managed", "create", "undone", s.file(t, "first.csv", "id,name\n1,a\n"), "--classification", "internal")
		s.run(t, "managed", "write", "undone", s.file(t, "second.csv", "id,name\n2,b\n"))
		s.run(t, "managed", "connect", "undone")
	},
	follow: func(t *testing.T, s *stack) {
		history := decode[[]struct{ ID string }](t, s.run(t, "managed", "history", "undone", "--json"))
		s.run(t, "managed", "rollback", "undone", history[len(history)-1].ID, "--token", s.TokenAdmin)
	},
}, {
	table: "managed.pending", after: "1,a",
	store: func(t *testing.T, s *stack) { s.run(t, "managed", "create", "pending", "--classification", "internal") },
	follow: func(t *testing.T, s *stack) {
		s.run(t, "managed", "write", "pending", s.file(t, "late.csv", "id,name\n1,a\n"))
	},
}, {
	table: "managed.archived", after: "1,a",
	store: func(t *testing.T, s *stack) {
		s.run(t, "managed", "create", "archived", s.file(t, "old.csv", "id,name\n1,a\n"), "--classification", "internal")
		s.run(t, "managed", "archive", "archived", "--token", s.TokenAdmin)
	},
	follow: func(t *testing.T, s *stack) { s.run(t, "managed", "restore", "archived", "--token", s.TokenAdmin) },
}}

func (s *stack) upsertOnce(t *testing.T) {
	change := decode[[]client.File](t, s.run(t, "files", "--search", "change.csv", "--json"))[0]
	s.run(t, "managed", "write", "orders", string(change.Reference), "--mode", "upsert", "--idempotency-key", "once")
}

// advice is not stored, and its wording may change.
var advice = regexp.MustCompile(`"sample_sql": ?".*"`)

// records are what the released CLI says of everything that is stored, by the command that says it.
func (s *stack) records(t *testing.T) map[string]string {
	commands := []string{"tables", "files", "managed list", "managed show orders", "managed history orders", "managed tokens", "files versions repaired.csv"}
	said := map[string]string{}
	for _, command := range commands {
		said[command] = advice.ReplaceAllString(s.run(t, append(strings.Fields(command), "--json")...), `"sample_sql": ""`)
	}
	return said
}

func TestEveryKindOfTableIsReadAndFollowedAfterAnUpgrade(t *testing.T) {
	s := startReleased(t)
	kinds := append(append(uploads(t), heldOrElsewhere...), managed...)
	each := func(step string, do func(*testing.T, kind)) {
		for _, k := range kinds {
			t.Run(step+" "+k.table, func(t *testing.T) { do(t, k) })
		}
	}
	readsAsStored := func(t *testing.T, k kind) {
		if k.stored != "" { // a pending table and an archived one have no view
			s.awaitRows(t, k.table, k.stored)
		}
	}
	each("store", func(t *testing.T, k kind) { k.store(t, s); readsAsStored(t, k) })
	require.False(t, t.Failed(), "the release itself must take every kind")
	before := s.records(t)

	s.up(t, s.current)
	s.run(t, "sweep")
	for command, said := range s.records(t) {
		assert.JSONEq(t, before[command], said, command)
	}
	each("read", readsAsStored)
	each("follow", func(t *testing.T, k kind) { k.follow(t, s); s.awaitRows(t, k.table, k.after) })

	s.run(t, "sweep")
	for _, table := range decode[[]client.Table](t, s.run(t, "tables", "--json")) {
		assert.False(t, table.Stale, "%s: %s", table.QueryTable, table.FollowError)
		s.run(t, "unmount", table.ID)
		s.exits(t, 1, "query", "SELECT * FROM "+table.QueryTable)
	}
	s.run(t, "doctor")
}
