package inspect

import (
	"path"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
)

var formatsByExtension = map[string]report.Format{
	".csv": report.CSV, ".tsv": report.CSV, ".txt": report.CSV,
	".jsonl": report.JSONLines, ".ndjson": report.JSONLines, ".json": report.JSONLines,
	".parquet": report.Parquet, ".xlsx": report.XLSX, ".xlsm": report.XLSX,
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

// otherExtensions are of files that must download as what they are, whatever the file was before.
var otherExtensions = []string{".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".zip", ".pdf"}

func splitName(name string) (stem, extension, codec string) {
	plain := text.TrimCompression(name)
	return strings.TrimSuffix(plain, path.Ext(plain)), path.Ext(plain), name[len(plain):]
}
