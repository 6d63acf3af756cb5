package faults_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

type quality string

const (
	good      quality = "good"
	defective quality = "defective" // a repair makes it good
	bad       quality = "bad"
)

// content is a file that says which write it is.
type content struct {
	quality quality
	serial  int
}

func (c content) text() string {
	switch c.quality {
	case defective:
		return fmt.Sprintf("key,name\nk,\"write\n%d\"\n", c.serial)
	case bad:
		return fmt.Sprintf("key,name\nk,a\nk,write %d,lost\nk,c\nk,d\n", c.serial)
	}
	return fmt.Sprintf("key,name\nk,write %d\n", c.serial)
}

func (c content) rows() []string { return []string{fmt.Sprintf(`["k","write %d"]`, c.serial)} }

// read says which content S3 holds at a key.
func (s *schedule) read(bucket, key string) content {
	object, err := s.S3.GetObject(s.t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	require.NoError(s.t, err)
	defer object.Body.Close()
	text, err := io.ReadAll(object.Body)
	require.NoError(s.t, err)
	for serial := range s.serial + 1 {
		for _, q := range []quality{good, defective, bad} {
			// A repair may keep the quotes of the cell that it joined.
			if c := (content{q, serial}); c.text() == string(text) || (q == good && c.text() == strings.ReplaceAll(string(text), `"`, "")) {
				return c
			}
		}
	}
	require.Failf(s.t, "content that nobody wrote", "%s: %q", key, text)
	return content{}
}

// verify checks the promises against what S3 holds and what the schedule was told.
func (s *schedule) verify() {
	trail := s.trail()
	contents, keys := make([]content, len(trail)), []string{}
	for i, v := range trail {
		contents[i] = s.read(v.Bucket, v.Key)
		if v.Bucket == s.Bucket {
			keys = append(keys, v.Key)
		}
	}
	require.ElementsMatch(s.t, s.Keys(s.Bucket), append(keys, s.Copies()...), "every object of ours is a version or a copy")
	s.verifyWrites(trail, contents)

	tables := harness.Get[registry.TableListing](s.Analyst, "tables").Tables
	require.True(s.t, slices.ContainsFunc(tables, func(t registry.Table) bool { return strings.HasSuffix(t.QueryTable, "main") }))
	require.LessOrEqual(s.t, len(s.Copies()), len(tables), "no copy outlives its use")
	for _, table := range tables {
		copied := table.Storage == report.Copy
		readable := slices.IndexFunc(contents, func(c content) bool { return c.quality == good || (copied && c.quality == defective) })
		require.False(s.t, table.Repair && !copied && contents[0].quality == defective, "the head was to be repaired")
		require.Equal(s.t, readable != 0, table.Stale, "%+v", table)
		require.Equal(s.t, readable != 0, table.FollowError != "", "%+v", table)
		switch {
		case readable >= 0:
			require.Equal(s.t, trail[readable].Version, table.Version)
			rows := s.Contents(table)
			if lineBreak := copied && (contents[readable].quality == defective || trail[readable].RepairOf != 0); lineBreak && len(rows) == 1 {
				rows[0] = strings.Replace(rows[0], `\n`, " ", 1)
			}
			require.Equal(s.t, contents[readable].rows(), rows)
		case copied: // the only key was overwritten with a file that no table can read
			require.Len(s.t, s.Contents(table), 1, "its copy stays")
		}
	}
	s.RequireTidy()
	s.Analyst.Do(http.MethodGet, s.file.Path("content"), nil).Is(http.StatusOK)
}

// trail returns the versions that remain, newest first.
func (s *schedule) trail() []files.VersionEntry {
	all := s.Analyst.Versions(s.file)
	trail := slices.DeleteFunc(slices.Clone(all), func(v files.VersionEntry) bool { return v.Gone })
	if s.file.Match != "" { // a key whose event was lost is numbered when a sweep finds it
		source := func(v files.VersionEntry) files.VersionEntry {
			return all[slices.IndexFunc(all, func(o files.VersionEntry) bool { return o.Version == cmp.Or(v.RepairOf, v.Version) })]
		}
		slices.SortStableFunc(trail, func(a, b files.VersionEntry) int {
			return cmp.Or(source(b).ModifiedAt.Compare(source(a).ModifiedAt), cmp.Compare(source(b).Key, source(a).Key))
		})
	}
	require.True(s.t, trail[0].Current, "the newest is the head")
	return trail
}

// verifyWrites requires every acknowledged write in the trail, and no repair above a newer version.
func (s *schedule) verifyWrites(trail []files.VersionEntry, contents []content) {
	older := len(trail)
	for _, group := range s.writes {
		newest := older
		for _, c := range group {
			at := slices.Index(contents, c)
			require.GreaterOrEqual(s.t, at, 0, "%v was lost", c)
			require.Less(s.t, at, older, "%v is below an earlier write", c)
			newest = min(newest, at)
		}
		older = newest
	}
	for i, v := range trail {
		if v.RepairOf != 0 && s.file.Kind == record.Resource {
			require.True(s.t, i+1 == len(trail) || trail[i+1].Version <= v.RepairOf, "version %d buries one newer than it corrects", v.Version)
			require.Equal(s.t, good, contents[i].quality)
		}
	}
}
