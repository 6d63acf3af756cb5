package mcp

import (
	"bytes"
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	usualTextBytes = 8 << 10
	// mostTextBytes stays within what API Gateway passes on, though an answer holds the text twice and escaped.
	mostTextBytes  = 256 << 10
	recentVersions = 10
)

type fetchInput struct {
	Reference string `json:"reference" doc:"As a search hit gives it, such as mcp:resource:<id>"`
	Version   int    `json:"version,omitempty" minimum:"1" doc:"The version whose text to show; the current one unless given"`
	MaxBytes  int64  `json:"max_bytes,omitempty" minimum:"1" doc:"How much text to show: 8192 unless given, and 262144 at most"`
}

type document struct {
	said
	file
	Tables    []table        `json:"tables" doc:"Every table over the file, newest first"`
	Versions  []versionEntry `json:"versions" doc:"The latest versions, newest first"`
	Text      *string        `json:"text,omitempty" doc:"The start of the content, if it is text"`
	Truncated bool           `json:"truncated" doc:"Whether the content goes on after text"`
}

type versionEntry struct {
	Version       int       `json:"version"`
	ModifiedAt    time.Time `json:"modified_at"`
	Author        string    `json:"author"`
	ChangeSummary string    `json:"change_summary"`
	Gone          bool      `json:"gone,omitempty"`
}

func (t *tools) addFetch(s *sdk.Server) {
	add(s, t, tool[fetchInput]{
		name: "fetch", title: "Read about a file", readOnly: true, answers: []answer{document{}}, run: t.fetch,
		description: `Read one file's record: the start of its text, its latest versions, and under "tables" every table over it, with columns, types and sample SQL.
Use it before you write a query, and to learn why a table is stale (follow_error). To read many rows, query the table instead.`,
	})
}

func (t *tools) fetch(ctx context.Context, caller auth.Caller, in fetchInput) (answer, error) {
	ref, err := files.ParseRef(in.Reference)
	if err != nil {
		return nil, err
	}
	// Reading comes first, since it catches up with a key that was overwritten in S3.
	var doc document
	aboutText, err := t.readText(ctx, caller, ref, in, &doc)
	if err != nil {
		return nil, err
	}
	described, err := t.registry.Files.Describe(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	trail, err := t.registry.Files.Versions(ctx, caller, ref, record.Page{PerPage: recentVersions})
	if err != nil {
		return nil, err
	}
	tables, err := t.registry.TablesOver(ctx, caller, ref)
	doc.file, doc.Tables, doc.Versions = fileOf(described), each(tables, tableOf), each(trail.Versions, versionEntryOf)
	doc.said = say(fmt.Sprintf("%s is at version %d.", doc.Label, doc.Version), aboutText)
	if len(tables) == 0 {
		doc.said = say(doc.Message, "No table is over it; manage_table registers one.")
	}
	return doc, err
}

// readText returns what there is to say about the text. A current version that cannot be read
// is no error, because the document is where its tables give their reasons.
func (t *tools) readText(ctx context.Context, caller auth.Caller, ref files.Ref, in fetchInput, doc *document) (string, error) {
	length := int64(usualTextBytes)
	if in.MaxBytes > 0 {
		length = min(in.MaxBytes, mostTextBytes)
	}
	start, more, err := t.registry.Contents().Peek(ctx, caller, ref, in.Version, length)
	if refused := refusal.In(err); refused != nil && in.Version == files.Current {
		return refused.Error(), nil
	}
	for cut := 1; more && cut < utf8.UTFMax && !utf8.Valid(start); cut++ {
		start = start[:len(start)-1] // the read may have ended inside a character
	}
	if !utf8.Valid(start) || bytes.IndexByte(start, 0) >= 0 {
		return "Its content is not UTF-8 text, so it is not shown.", err
	}
	if doc.Text, doc.Truncated = new(string(start)), more; more {
		return "The text is only its start, so do not write it back as the whole file.", err
	}
	return "", err
}

func versionEntryOf(v files.VersionEntry) versionEntry {
	return versionEntry{Version: v.Version, ModifiedAt: v.ModifiedAt, Author: v.Author, ChangeSummary: v.ChangeSummary, Gone: v.Gone}
}
