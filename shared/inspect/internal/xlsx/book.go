// Package xlsx reads the cells of an Excel workbook, a row at a time.
package xlsx

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/internal/archive"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Book is an open workbook. A fault of the file comes back as a refusal, and any other error is the source's.
type Book struct {
	archive *archive.Archive
	limits  report.Limits
	sheets  []sheet
	names   []definedName
	// from1904 is the epoch of older Macs.
	from1904 bool
	// uncalculated is set when the writer asks Excel to work the formulas out on opening.
	uncalculated bool
	// looks are by a cell's style.
	looks  []look
	shared sharedStrings
}

type sheet struct {
	name, part string
	hidden     bool
}

type definedName struct {
	Name  string `xml:"name,attr"`
	Cells string `xml:",chardata"`
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// kind is the last word of the type, which is the same in the strict and the transitional format.
func (r relationship) kind() string { return path.Base(r.Type) }

// Open reads all of a workbook but its sheets. The book lasts as long as ctx.
func Open(ctx context.Context, src report.Source, limits report.Limits) (*Book, error) {
	zip, err := archive.Open(ctx, src, limits)
	if err != nil {
		return nil, err
	}
	b := &Book{archive: zip, limits: limits}
	main, err := b.related("")
	if err != nil {
		return nil, err
	}
	part := "xl/workbook.xml"
	if at := slices.IndexFunc(main, func(r relationship) bool { return r.kind() == "officeDocument" }); at >= 0 {
		part = main[at].Target
	}
	parts, err := b.related(part)
	if err == nil {
		err = b.readWorkbook(part, parts)
	}
	for _, r := range parts {
		if _, exists := zip.Find(r.Target); !exists || err != nil { // some writers list parts that they had no need to write
			continue
		}
		switch r.kind() {
		case "styles":
			err = b.readStyles(r.Target)
		case "sharedStrings":
			err = b.readSharedStrings(r.Target)
		}
	}
	return b, err
}

func (b *Book) readWorkbook(part string, parts []relationship) error {
	var workbook struct {
		Properties struct {
			From1904 string `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad string `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Names []definedName `xml:"definedNames>definedName"`
	}
	if err := decode(b, part, &workbook); err != nil {
		return err
	}
	if len(workbook.Sheets) > mostSheets {
		return refusal.New(refusal.BadFile, "too_many_sheets", fmt.Sprintf("The workbook has %d sheets, more than the limit of %d.", len(workbook.Sheets), mostSheets),
			"Move the sheet that you need to a workbook of its own.")
	}
	b.from1904, b.uncalculated, b.names = isTrue(workbook.Properties.From1904), isTrue(workbook.Calculation.OnLoad), workbook.Names
	for _, s := range workbook.Sheets {
		if at := slices.IndexFunc(parts, func(r relationship) bool { return r.ID == s.ID && r.kind() == "worksheet" }); at >= 0 {
			b.sheets = append(b.sheets, sheet{name: string(unescapeText([]byte(s.Name))), part: parts[at].Target, hidden: s.State != "" && s.State != "visible"})
		}
	}
	return nil
}

const mostSheets = 1000

func isTrue[T string | []byte](value T) bool { return string(value) == "1" || string(value) == "true" }

// related returns what a part refers to, with each target as a path in the zip.
func (b *Book) related(part string) ([]relationship, error) {
	directory, name := path.Split(part)
	list := directory + "_rels/" + name + ".rels"
	if _, exists := b.archive.Find(list); !exists {
		return nil, nil
	}
	var found struct {
		All []relationship `xml:"Relationship"`
	}
	err := decode(b, list, &found)
	for i, r := range found.All {
		target, isAbsolute := strings.CutPrefix(strings.ReplaceAll(r.Target, `\`, "/"), "/")
		if !isAbsolute {
			target = path.Join(directory, target)
		}
		found.All[i].Target = target
	}
	return found.All, err
}

func (b *Book) open(part string, limit int64, limitName string) (io.ReadCloser, error) {
	member, exists := b.archive.Find(part)
	if !exists {
		return nil, damaged("its part %q is missing", part)
	}
	return member.Open(limit, limitName)
}

// decode reads one of the small parts whole.
func decode[T any](b *Book, part string, into *T) error {
	body, err := b.open(part, b.limits.FooterBytes, "footer_bytes")
	if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if err := xml.Unmarshal(text, into); err != nil {
		return damaged("its part %q is not sound XML: %v", part, err)
	}
	return nil
}

func damaged(format string, args ...any) error {
	return refusal.New(refusal.BadFile, "damaged_workbook", "The workbook is damaged: "+fmt.Sprintf(format, args...)+".",
		"Open it in a spreadsheet program, and save it again as .xlsx.")
}
