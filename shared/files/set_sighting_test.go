package files

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/record"
)

func TestWhichKeysAreParts(t *testing.T) {
	for glob, want := range map[string]string{
		"**":          "a.csv d=1/a.csv d=1/e/b.json",
		"*.csv":       "a.csv",
		"**/*.csv":    "a.csv d=1/a.csv",
		"**.csv":      "a.csv d=1/a.csv",
		"d=*/**":      "d=1/a.csv d=1/e/b.json",
		"**/{a,b}.j*": "d=1/e/b.json",
	} {
		file := record.File{Match: glob, Folder: record.Folder{Mode: record.All, ReadyMarker: "done"}}
		keys := strings.Fields("a.csv d=1/a.csv d=1/e/b.json _a.csv .a.csv _tmp/a.csv d=1/.x/a.csv d=1/ d=1_$folder$ d=1/done")
		assert.Equal(t, want, strings.Join(slices.DeleteFunc(keys, func(key string) bool { return !isPart(file, key) }), " "), glob)
	}
}

func TestWhatALookAtAFolderChanges(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
	for name, c := range map[string]struct {
		// The parts d/a and d/b are recorded from minute 0. listed has minutes by key, with _ for a marker.
		listed       map[string]int
		marked, late bool
		want         string
	}{
		"nothing":                          {listed: map[string]int{"d/a": 0, "d/b": 0}},
		"sent again":                       {listed: map[string]int{"d/a": 1, "d/b": 0}, want: "+d/a -d/a"},
		"a deletion waits":                 {listed: map[string]int{"d/b": 0}},
		"but not beyond its grace":         {listed: map[string]int{"d/b": 0}, late: true, want: "-d/a"},
		"nor beside a new name":            {listed: map[string]int{"d/b": 0, "d/c": 1}, want: "+d/c -d/a"},
		"beyond the limit":                 {listed: map[string]int{"d/a": 1, "d/b": 0, "d/c": 1, "d/d": 1}, want: "+d/a -d/a too many"},
		"newer than the marker":            {marked: true, listed: map[string]int{"d/a": 2, "d/b": 0, "d/c": 2, "_": 1}, late: true},
		"as old as a marker above":         {marked: true, listed: map[string]int{"d/a": 0, "d/b": 0, "d/c": 2, "_": 2}, want: "+d/c"},
		"under another folder's marker":    {marked: true, listed: map[string]int{"d/a": 0, "d/b": 0, "e/c": 1, "d/_": 2}},
		"deleted under a standing marker":  {marked: true, listed: map[string]int{"d/b": 0, "d/_": 0}, late: true, want: "-d/a"},
		"a job is at work there":           {marked: true, listed: map[string]int{"d/_temporary/x": 1}, late: true},
		"the job's whole folder is gone":   {marked: true, listed: map[string]int{"e/_temporary/x": 1}, late: true, want: "-d/a -d/b"},
		"the job has written another name": {marked: true, listed: map[string]int{"d/c": 1, "d/_": 1}, want: "+d/c -d/a -d/b"},
	} {
		s := setSighting{
			file: record.File{Match: "**", Folder: record.Folder{Mode: record.All}}, head: record.Version{Provenance: record.Provenance{Parts: 2}},
			listed: map[string]objectstore.Object{}, markers: map[string]time.Time{}, occupied: map[string]bool{}, grace: time.Minute, mostParts: 3, now: at(9),
		}
		if c.marked {
			s.file.ReadyMarker = "_"
		}
		if c.late {
			s.grace = 0
		}
		s.recorded = []record.Part{{Key: "d/a", ModifiedAt: start, MarkerIn: "d/"}, {Key: "d/b", ModifiedAt: start, MarkerIn: "d/"}}
		for key, minute := range c.listed {
			s.take(objectstore.Object{Key: key, ModifiedAt: at(minute)})
			s.occupied[key[:strings.Index(key, "/")+1]] = true
		}
		change, _ := s.compare()
		var got []string
		for sign, parts := range map[string][]record.Part{"+": change.Added, "-": change.Ended} {
			for _, p := range parts {
				got = append(got, sign+p.Key)
			}
		}
		if slices.Sort(got); change.Version.Provenance.TooMany {
			got = append(got, "too many")
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
		assert.Equal(t, c.want != "", change.Version.Number > 0, name)
	}
}
