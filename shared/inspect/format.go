package inspect

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

var formatsByExtension = map[string]report.Format{
	".csv": report.CSV, ".tsv": report.CSV, ".txt": report.CSV,
	".jsonl": report.JSONLines, ".ndjson": report.JSONLines, ".json": report.JSONLines,
	".parquet": report.Parquet,
}

// formatsByMediaType holds the types that name one format. Every other is generic: clients
// send application/json by habit, and Windows calls a CSV application/vnd.ms-excel.
var formatsByMediaType = map[string]report.Format{
	"text/csv": report.CSV, "application/csv": report.CSV, "text/x-csv": report.CSV,
	"text/tab-separated-values": report.CSV,
	"application/x-ndjson":      report.JSONLines, "application/ndjson": report.JSONLines,
	"application/jsonl": report.JSONLines, "application/jsonlines": report.JSONLines, "application/x-jsonlines": report.JSONLines,
	"application/vnd.apache.parquet": report.Parquet, "application/x-parquet": report.Parquet, "application/parquet": report.Parquet,
}

// declaredFormat returns the format that src's content type or name claims, or "".
func declaredFormat(src report.Source) report.Format {
	mediaType, _, _ := strings.Cut(strings.ToLower(src.ContentType()), ";")
	mediaType = strings.TrimSpace(mediaType)
	if format, ok := formatsByMediaType[mediaType]; ok {
		return format
	}
	if format, ok := formatsByExtension[strings.ToLower(path.Ext(text.TrimCompression(src.Name())))]; ok {
		return format
	}
	if mediaType == "application/json" {
		return report.JSONLines
	}
	return ""
}

// VersionName returns the name of a file's version whose content was sent under another. It is the
// file's own, with the other's extension if that tells of another format or compression.
func VersionName(fileName, sentAs string) string {
	stem, extension, codec := splitName(fileName)
	_, sentExtension, sentCodec := splitName(sentAs)
	format, known := formatsByExtension[strings.ToLower(sentExtension)]
	switch {
	case slices.Contains(otherExtensions, strings.ToLower(sentExtension)):
		extension = sentExtension
	case !known && sentCodec == "":
		return fileName
	case known && format != formatsByExtension[strings.ToLower(extension)] && !strings.EqualFold(sentExtension, ".txt"): // any text is saved as .txt
		extension = sentExtension
	}
	if !strings.EqualFold(codec, sentCodec) {
		codec = sentCodec
	}
	return stem + extension + codec
}

// otherExtensions are of files that cannot be read, and must still download as what they are.
var otherExtensions = []string{".xlsx", ".xlsm", ".xls", ".ods", ".zip", ".pdf"}

func splitName(name string) (stem, extension, codec string) {
	plain := text.TrimCompression(name)
	return strings.TrimSuffix(plain, path.Ext(plain)), path.Ext(plain), name[len(plain):]
}

const (
	sniffedBytes = 2048

	saveAsCSV   = "Save the sheet as CSV (UTF-8), and upload that."
	unpack      = "Unpack it, and upload the file inside."
	uploadTable = "Upload a CSV, JSON-lines or Parquet file."
	convert     = "Convert it to Parquet."
)

// lookalike is a kind of file that people bring in place of a table, told by its first bytes.
type lookalike struct {
	what, wayOut string
	start        *regexp.Regexp
}

// lookalikes are matched against bytes read as Latin-1, the more specific first.
var lookalikes = []lookalike{
	{"a spreadsheet", saveAsCSV, regexp.MustCompile(`(?s)^PK\x03\x04.*(xl/(workbook|worksheets|_rels|theme|styles|drawings)|opendocument\.spreadsheet)`)},
	{"an Office document, such as a spreadsheet", saveAsCSV, regexp.MustCompile(`(?s)^(\xd0\xcf\x11\xe0|PK\x03\x04.*(\[Content_Types\]|_rels/\.rels|docProps/))`)},
	{"a zip archive", unpack, regexp.MustCompile(`^PK(\x03\x04|\x05\x06)`)},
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
	parquetStart = regexp.MustCompile(`^PAR1\x15`)
	jsonStart    = regexp.MustCompile(`^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:`)
	gzipOrZstd   = regexp.MustCompile(`^(\x1f\x8b|\x28\xb5\x2f\xfd)`)
)

// chooseFormat returns the reader for src, or a *refusal.Refusal that says what src really is.
func chooseFormat(ctx context.Context, src report.Source, overrides report.Overrides) (report.Format, error) {
	format := declaredFormat(src)
	if name := src.Name(); strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") {
		return format, refusal.New(refusal.BadFile, "hidden_name",
			fmt.Sprintf("The name %q starts with %q, and the engine skips such a file, so its table would be empty.", name, name[:1]),
			"Upload it under another name.")
	}
	head, err := sniff(ctx, src)
	if err != nil {
		return "", err
	}
	for _, kind := range lookalikes {
		if kind.start.MatchString(head) {
			return "", unsupportedFormat("The file is "+kind.what+", not CSV, JSON lines or Parquet.", kind.wayOut)
		}
	}
	switch {
	case format != report.Parquet && parquetStart.MatchString(head):
		return "", unsupportedFormat("The file is Parquet, but is not named or typed as Parquet.", "Upload it under a name that ends in .parquet.")
	case format == report.Parquet && gzipOrZstd.MatchString(head):
		return format, unsupportedFormat("The file is compressed as a whole, which a Parquet file cannot be.", "Decompress it, and upload that.")
	case format == report.Parquet && !strings.HasPrefix(head, "PAR"):
		return format, refusal.New(refusal.BadFile, "not_parquet",
			"The file is named or typed as Parquet, but it does not start as a Parquet file does.",
			"If it is another format, give it that format's extension.")
	case format == report.CSV && overrides.Delimiter == "" && jsonStart.MatchString(head):
		return "", unsupportedFormat("The file holds JSON, but is named or typed as CSV.",
			"Upload it under a name that ends in .jsonl, or set `delimiter` if it is a CSV after all.")
	case format == "":
		return "", unsupportedFormat(fmt.Sprintf("Neither the name %q nor the content type says that the file is CSV, JSON lines or Parquet.", src.Name()),
			"Upload it under a name that ends in .csv, .tsv, .txt, .jsonl, .ndjson, .json or .parquet; text may add .gz or .zst.")
	}
	return format, nil
}

func unsupportedFormat(cause, wayOut string) error {
	return refusal.New(refusal.BadFile, "unsupported_format", cause, wayOut)
}

// sniff returns the start of src with each byte as one character, which is how a regexp can match it.
func sniff(ctx context.Context, src report.Source) (string, error) {
	head := make([]byte, min(src.Size(), sniffedBytes))
	if len(head) == 0 {
		return "", nil
	}
	body, err := src.Open(ctx, 0, int64(len(head)))
	if err != nil {
		return "", fmt.Errorf("open %s: %w", src.Name(), err)
	}
	defer body.Close()
	if _, err := io.ReadFull(body, head); err != nil {
		return "", fmt.Errorf("read the start of the file: %w", err)
	}
	latin1 := make([]rune, len(head))
	for i, b := range head {
		latin1[i] = rune(b)
	}
	return string(latin1), nil
}
