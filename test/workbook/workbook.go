// Package workbook writes .xlsx files and zips for tests and benchmarks.
package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Sheet has its cells as they would be typed: 1.5, TRUE, 2026-01-31, #N/A, or text, which a ' before it forces.
// A cell that starts with a space and an attribute, or with >, is XML: what follows <c r="A1" in its element.
type Sheet struct {
	Name   string
	Hidden bool
	Rows   iter.Seq[[]string]
	// Before and After are XML around the rows, and Table the attributes of a named table.
	Before, After, Table string
}

// Of returns a sheet with a row for each line, and | between cells. A line that starts with ~ is hidden.
func Of(name, grid string) Sheet {
	return Sheet{Name: name, Rows: func(yield func([]string) bool) {
		for line := range strings.Lines(grid) {
			if !yield(strings.Split(strings.TrimSuffix(line, "\n"), "|")) {
				return
			}
		}
	}}
}

// The styles, for a cell's s attribute.
const (
	Date = iota + 1
	DateTime
	Clock
	Percent
)

const styles = `<styleSheet ` + mainSpace + `><numFmts><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd\ hh:mm"/></numFmts>` +
	`<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="21"/><xf numFmtId="9"/></cellXfs></styleSheet>`

const (
	mainSpace     = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationSpace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
)

// Book is a workbook. Before and After are XML around its list of sheets.
type Book struct {
	Sheets        []Sheet
	Before, After string
}

// With returns a workbook of these sheets as a file.
func With(sheets ...Sheet) string { return Book{Sheets: sheets}.File() }

// File returns the workbook's bytes.
func (b Book) File() string { return Zip(b.Parts()) }

// Parts returns the XML in the workbook, by path.
func (b Book) Parts() map[string]string {
	texts := map[string]*strings.Builder{}
	b.write(func(path string) io.Writer {
		texts[path] = &strings.Builder{}
		return texts[path]
	})
	parts := map[string]string{}
	for path, text := range texts {
		parts[path] = text.String()
	}
	return parts
}

// Write streams the workbook to w.
func (b Book) Write(w io.Writer) (err error) {
	out := zip.NewWriter(w)
	b.write(func(path string) io.Writer {
		part, failed := out.Create(path)
		if err = cmp.Or(err, failed); failed != nil {
			return io.Discard
		}
		return part
	})
	return cmp.Or(err, out.Close())
}

// Zip packs files, by path.
func Zip(files map[string]string) string {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		part, _ := out.Create(path) // a buffer takes everything
		fmt.Fprint(part, files[path])
	}
	out.Close()
	return packed.String()
}

func relation(id, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id=%q Type="%s/%s" Target=%q/>`, id, relationSpace, kind, target)
}

func (b Book) write(create func(path string) io.Writer) {
	relate := func(path, relations string) {
		fmt.Fprintf(create(path), `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">%s</Relationships>`, relations)
	}
	listed, related, shared := "", relation("styles", "styles", "styles.xml")+relation("texts", "sharedStrings", "sharedStrings.xml"), &texts{index: map[string]int{}}
	for i, s := range b.Sheets {
		part, state := fmt.Sprintf("sheet%d.xml", i+1), "visible"
		if s.Hidden {
			state = "hidden"
		}
		listed += fmt.Sprintf(`<sheet name="%s" sheetId="%d" state=%q r:id=%q/>`, escaped(s.Name), i+1, state, part)
		related += relation(part, "worksheet", "worksheets/"+part)
		s.write(create("xl/worksheets/"+part), shared)
		if s.Table != "" {
			relate("xl/worksheets/_rels/"+part+".rels", relation("table", "table", "../tables/"+part))
			fmt.Fprintf(create("xl/tables/"+part), `<table %s %s/>`, mainSpace, s.Table)
		}
	}
	fmt.Fprintf(create("xl/workbook.xml"), `<workbook %s xmlns:r=%q>%s<sheets>%s</sheets>%s</workbook>`, mainSpace, relationSpace, b.Before, listed, b.After)
	fmt.Fprintf(create("xl/sharedStrings.xml"), `<sst %s>%s</sst>`, mainSpace, &shared.xml)
	fmt.Fprint(create("xl/styles.xml"), styles)
	fmt.Fprint(create("[Content_Types].xml"), `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`)
	relate("xl/_rels/workbook.xml.rels", related)
	relate("_rels/.rels", relation("book", "officeDocument", "xl/workbook.xml"))
}

func (s Sheet) write(w io.Writer, shared *texts) {
	fmt.Fprintf(w, `<worksheet %s>%s<sheetData>`, mainSpace, s.Before)
	number := 0
	for row := range s.Rows {
		number++
		first, hidden := strings.CutPrefix(row[0], "~")
		fmt.Fprintf(w, `<row r="%d" hidden="%t">`, number, hidden)
		for i, cell := range append([]string{first}, row[1:]...) {
			if cell != "" {
				fmt.Fprintf(w, `<c r="%c%d"%s</c>`, 'A'+i, number, shared.stored(cell))
			}
		}
		fmt.Fprint(w, `</row>`)
	}
	fmt.Fprintf(w, `</sheetData>%s</worksheet>`, s.After)
}

type texts struct {
	index map[string]int
	xml   strings.Builder
}

var number = regexp.MustCompile(`^-?[0-9.]+(E-?\d+)?$`)

func (t *texts) stored(cell string) string {
	const daysTo1970, secondsPerDay = 25569, 24 * 60 * 60
	switch day, err := time.Parse(time.DateOnly, cell); {
	case cell[0] == '>' || strings.HasPrefix(cell, ` t="`) || strings.HasPrefix(cell, ` s="`):
		return cell
	case err == nil:
		return fmt.Sprintf(` s="%d"><v>%d</v>`, Date, daysTo1970+day.Unix()/secondsPerDay)
	case number.MatchString(cell):
		return "><v>" + cell + "</v>"
	case strings.EqualFold(cell, "true"):
		return ` t="b"><v>1</v>`
	case strings.EqualFold(cell, "false"):
		return ` t="b"><v>0</v>`
	case cell[0] == '#':
		return ` t="e"><v>` + cell + "</v>"
	}
	cell = strings.TrimPrefix(cell, "'")
	if _, known := t.index[cell]; !known {
		t.index[cell] = len(t.index)
		fmt.Fprintf(&t.xml, `<si><t xml:space="preserve">%s</t></si>`, escaped(cell))
	}
	return fmt.Sprintf(` t="s"><v>%d</v>`, t.index[cell])
}

// Styled returns a number in one of the styles.
func Styled(style int, number string) string { return fmt.Sprintf(` s="%d"><v>%s</v>`, style, number) }

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a builder takes everything
	return out.String()
}
