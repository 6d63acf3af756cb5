package inspect

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	saveAsXLSX  = "Save it as .xlsx, or its sheet as CSV (UTF-8), and upload that."
	unpack      = "Unpack it, and upload the file inside."
	uploadTable = "Upload a CSV, JSON-lines, Parquet or .xlsx file."
	convert     = "Convert it to Parquet."
)

// lookalike is a kind of file that people bring in place of a table, told by its first bytes.
type lookalike struct {
	what, wayOut string
	start        *regexp.Regexp
}

// lookalikes are matched against bytes read as Latin-1.
var lookalikes = []lookalike{
	{"a zip or a workbook that was packed again", unpack, zipStart},
	{"an archive", unpack, regexp.MustCompile(`(?s)^(7z\xbc\xaf|Rar!\x1a|.{257}ustar(\x00|  \x00))`)},
	{"an image", uploadTable, regexp.MustCompile(`(?s)^(\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a.{0,8}[\x00-\x08]|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\x00{4}|\x00...ftyp(heic|avif))`)},
	{"a PDF document", uploadTable, regexp.MustCompile(`^%PDF-\d`)},
	{"an HTML or XML document", "If it is a spreadsheet's export, save the sheet as CSV; if it is an error page, download the file again.",
		regexp.MustCompile(`(?i)^(\xef\xbb\xbf)?\s*<(!doctype\s|html[\s>]|\?xml\s|svg\s)`)},
	{"a SQLite database", "Export one of its tables as CSV.", regexp.MustCompile(`^SQLite format 3\x00`)},
	{"an Avro file", convert, regexp.MustCompile(`^Obj\x01`)},
	{"an ORC file", convert, regexp.MustCompile(`^ORC[\x00-\x08\x0b-\x0c\x0e-\x1f]`)},
	{"an Arrow file", convert, regexp.MustCompile(`^ARROW1\x00`)},
}

var (
	zipStart      = regexp.MustCompile(`^PK(\x03\x04|\x05\x06)`)
	compoundStart = regexp.MustCompile(`^\xd0\xcf\x11\xe0`)
	parquetStart  = regexp.MustCompile(`^PAR1\x15`)
	jsonStart     = regexp.MustCompile(`^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:`)
	gzipOrZstd    = regexp.MustCompile(`^(\x1f\x8b|\x28\xb5\x2f\xfd)`)
)

// start is the first bytes of a file.
type start []byte

// is matches the bytes with each as one character, which is how a regexp can.
func (s start) is(pattern *regexp.Regexp) bool {
	latin1 := make([]rune, len(s))
	for i, b := range s {
		latin1[i] = rune(b)
	}
	return pattern.MatchString(string(latin1))
}

// lookalike says what a file is, if that is no table.
func (s start) lookalike() error {
	for _, kind := range lookalikes {
		if s.is(kind.start) {
			return notATable(kind.what, kind.wayOut)
		}
	}
	return nil
}

func notATable(what, wayOut string) *refusal.Refusal {
	return unsupportedFormat("The file is "+what+", not CSV, JSON lines, Parquet or an .xlsx workbook.", wayOut)
}

func unsupportedFormat(cause, wayOut string) *refusal.Refusal {
	return refusal.New(refusal.BadFile, "unsupported_format", cause, wayOut)
}

// refuseCompound tells an encrypted workbook from an old one. Both are compound files, whose directory names their streams in UTF-16.
func refuseCompound(ctx context.Context, src report.Source, head start) error {
	const sectorShiftAt, directoryAt = 0x1e, 0x30
	var directory []byte
	if len(head) >= directoryAt+4 {
		sector := int64(binary.LittleEndian.Uint32(head[directoryAt:])) + 1
		var err error
		if directory, err = readAt(ctx, src, sector<<min(head[sectorShiftAt], 12)); err != nil {
			return err
		}
	}
	if names := bytes.ReplaceAll(directory, []byte{0}, nil); bytes.Contains(names, []byte("Encrypt")) || bytes.Contains(names, []byte("DataSpace")) {
		return refusal.New(refusal.BadFile, "encrypted_file", "The file is an encrypted workbook, which needs a password or a right to open.",
			"Save it as .xlsx without its password or sensitivity label, and upload that.")
	}
	return notATable("an Excel 97-2003 workbook (.xls), or another old Office document", saveAsXLSX)
}
