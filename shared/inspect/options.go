package inspect

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// CheckOverrides refuses overrides that no file could be read with.
func CheckOverrides(overrides report.Overrides) error {
	return cmp.Or(checkSourceOptions(overrides), csv.CheckOverrides(overrides))
}

func checkSourceOptions(o report.Overrides) error {
	const longest = 1024
	_, known := readers[report.Format(o.Format)]
	switch names := o.Sheet + o.Range + o.Member + o.RecordsPath; {
	case o.Format != "" && !known:
		return refusal.Invalid("The option `format` is `csv`, `jsonl`, `parquet` or `xlsx`, and %.20q is none of them.", o.Format)
	case o.RecordsPath != "" && o.RecordsPath[0] != '/':
		return refusal.Invalid("The option `records_path` is a JSON pointer, which has a slash before each key, such as %.60q.", "/"+strings.ReplaceAll(strings.TrimPrefix(o.RecordsPath, "$."), ".", "/"))
	case len(names) > longest || !utf8.ValidString(names) || strings.ContainsRune(names, 0):
		return refusal.Invalid("The options `sheet`, `range`, `member` and `records_path` are text of up to %d bytes in all.", longest)
	}
	return nil
}

// unusedNotes say which of the options mean nothing for a file.
func unusedNotes(c content, o report.Overrides) (notes []string) {
	if c.format == "" {
		return nil
	}
	for _, use := range []struct {
		unused      bool
		kind, which string
	}{
		{c.format != report.XLSX && o.Sheet+o.Range != "", "a workbook", "`sheet` and `range` were"},
		{!c.zipped && o.Member != "", "a zip", "`member` was"},
		{c.format != report.JSONLines && o.RecordsPath != "", "JSON", "`records_path` was"},
		{c.format != report.CSV && describesCSV(c.format, o), "a CSV", "the options that describe one were"},
	} {
		if use.unused {
			notes = append(notes, fmt.Sprintf("The file is not %s, so %s not used.", use.kind, use.which))
		}
	}
	return notes
}

// describesCSV reports whether some option is given that a CSV has and a file of that format has not.
func describesCSV(format report.Format, o report.Overrides) bool {
	switch format {
	case report.XLSX:
		return o.Delimiter+o.Quote+o.Encoding+o.Escape+o.Comment != ""
	case report.JSONLines:
		o.Encoding = ""
	}
	return o != report.Overrides{Detection: o.Detection, Format: o.Format, Sheet: o.Sheet, Range: o.Range, Member: o.Member, RecordsPath: o.RecordsPath}
}
