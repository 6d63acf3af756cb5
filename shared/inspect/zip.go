package inspect

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/internal/archive"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// identifyZip tells a workbook and other documents, which are zips too, from an archive of files.
func identifyZip(ctx context.Context, src report.Source, opts report.Options) (content, error) {
	zip, err := archive.Open(ctx, src, opts.Limits)
	if err != nil {
		return content{}, err
	}
	has := func(path string) bool {
		_, exists := zip.Find(path)
		return exists
	}
	_, isMember := src.(member)
	switch {
	case has("xl/workbook.bin"):
		return content{}, notATable("a binary Excel workbook (.xlsb)", saveAsXLSX)
	case has("mimetype") && has("content.xml"):
		return content{}, notATable("an OpenDocument file, such as an .ods spreadsheet", saveAsXLSX)
	case has("xl/workbook.xml") || (has("[Content_Types].xml") && declaredFormat(src) == report.XLSX && !has("word/document.xml")):
		return content{src: src, format: report.XLSX,
			obstacle: unsupportedFormat("The file is an Excel workbook, which the engine cannot read.", "Save the sheet as CSV (UTF-8), and upload that.")}, nil
	case has("[Content_Types].xml") || has("Index/Document.iwa"):
		return content{}, notATable("an office document", saveAsXLSX)
	case isMember:
		return content{}, notATable("a zip inside a zip", unpack)
	}
	chosen, note, err := chooseMember(zip.Members, opts.Overrides.Member)
	if err != nil {
		return content{}, err
	}
	inner := member{zip: src, path: chosen.Path, size: chosen.Size, limits: opts.Limits}
	head, err := readAt(ctx, inner, 0)
	if err == nil && (head.is(zipStart) || head.is(parquetStart)) {
		inner.held, err = readWhole(chosen, opts.Limits)
	}
	if err != nil {
		return content{}, err
	}
	c, err := identify(ctx, inner, opts)
	c.zipped, c.notes = true, []string{note}
	c.obstacle = unsupportedFormat("The file is a zip archive, which the engine cannot read.", unpack)
	return c, err
}

// readWhole is for the formats that are read out of order.
func readWhole(m archive.Member, limits report.Limits) (report.Source, error) {
	body, err := m.Open(limits.HeldBytes, "held_bytes")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data := make([]byte, m.Size)
	_, err = io.ReadFull(body, data)
	return Bytes(m.Path, data), err
}

// chooseMember returns the one that is wanted, or else the only one that may hold a table, and a note that says which.
func chooseMember(all []archive.Member, wanted string) (archive.Member, string, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(m archive.Member) bool {
		name := path.Base(m.Path)
		return strings.HasPrefix(m.Path, "__MACOSX/") || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.EqualFold(name, "Thumbs.db")
	})
	matches := func(name string) bool {
		ok, _ := path.Match(wanted, name) // a malformed pattern matches nothing
		return ok || strings.EqualFold(name, wanted)
	}
	// Each test is tried in turn, until one finds any.
	tests := []func(archive.Member) bool{
		func(m archive.Member) bool { return m.Path == wanted },
		func(m archive.Member) bool { return matches(m.Path) || matches(path.Base(m.Path)) },
	}
	if wanted == "" {
		tests = []func(archive.Member) bool{
			func(m archive.Member) bool {
				return (declaredFormat(Bytes(m.Path, nil)) != "" || path.Ext(m.Path) == "") && !isAbout(m.Path)
			},
			func(m archive.Member) bool { return !isAbout(m.Path) },
			func(archive.Member) bool { return true },
		}
	}
	var found []archive.Member
	for i := 0; i < len(tests) && len(found) == 0; i++ {
		found = slices.DeleteFunc(slices.Clone(all), func(m archive.Member) bool { return !tests[i](m) })
	}
	switch {
	case len(all) == 0:
		return archive.Member{}, "", refusal.New(refusal.BadFile, "member_not_found", "The zip holds no file.", uploadTable)
	case len(found) == 0:
		return archive.Member{}, "", refusal.New(refusal.BadFile, "member_not_found", fmt.Sprintf("The zip has no file at %q.", wanted),
			fmt.Sprintf("Set `member` to one that it has: %s.", pathsOf(all)))
	case len(found) > 1:
		return archive.Member{}, "", refusal.New(refusal.BadFile, "several_members", fmt.Sprintf("The zip holds %d files that could be the table.", len(found)),
			fmt.Sprintf("Set `member` to one of them: %s.", pathsOf(found)))
	}
	note := fmt.Sprintf("The table reads %q from the zip.", found[0].Path)
	if others := slices.DeleteFunc(all, func(m archive.Member) bool { return m.Path == found[0].Path }); len(others) > 0 {
		note += fmt.Sprintf(" Set `member` to read another: %s.", pathsOf(others))
	}
	return found[0], note, nil
}

// isAbout reports whether a file's name says that it describes or marks the data.
func isAbout(member string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(member)), ".")
	return strings.HasPrefix(stem, "readme") || slices.Contains([]string{"license", "licence", "manifest", "_success"}, stem)
}

func pathsOf(members []archive.Member) string {
	const most = 10
	var paths []string
	for _, m := range members[:min(len(members), most)] {
		paths = append(paths, strconv.Quote(m.Path))
	}
	if more := len(members) - most; more > 0 {
		paths = append(paths, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(paths, ", ")
}

// member presents a file in a zip as a source. Unless it is held in memory, each read unpacks it from its start.
type member struct {
	zip    report.Source
	path   string
	size   int64
	limits report.Limits
	held   report.Source
}

func (m member) Name() string      { return path.Base(m.path) }
func (member) ContentType() string { return "" }
func (m member) Size() int64       { return m.size }

func (m member) Open(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	if m.held != nil {
		return m.held.Open(ctx, offset, length)
	}
	zip, err := archive.Open(ctx, m.zip, m.limits)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(zip.Members, func(found archive.Member) bool { return found.Path == m.path })
	if at < 0 { // a local file has no ETag to pin
		return nil, fmt.Errorf("%s changed while it was read", m.zip.Name())
	}
	body, err := zip.Members[at].Open(m.limits.TextBytes, "text_bytes")
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, body, offset); err != nil {
		body.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(body, length), body}, nil
}
