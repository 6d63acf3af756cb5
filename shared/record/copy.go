package record

import "github.com/tablemount/tablemount/shared/inspect/report"

// Copy is one version of a file under one reading, as Parquet in our bucket. It is no version itself.
type Copy struct {
	Key    string
	FileID string
	// Origin is a hash of the object's key and ETag, and of the caller's choices.
	Origin string
	// Fingerprint is a hash of what those and earlier versions made of the object. Tables that agree on both share the copy.
	Fingerprint string
	// UsedBy are the registrations that it was made or found for.
	UsedBy []string
	// Content is nil until the object is whole.
	Content *CopyContent
}

// CopyContent is all that serving a copy needs, even once its source is gone.
type CopyContent struct {
	Format     report.Format  `json:"format"`
	Sheet      string         `json:"sheet,omitempty"`
	Columns    []CopiedColumn `json:"columns"`
	RowCount   int64          `json:"row_count"`
	SampleRows int64          `json:"sample_rows,omitempty"`
	Notes      []string       `json:"notes,omitempty"`
}

// CopiedColumn adds to a column's JSON those of its fields that say how a copy holds it.
type CopiedColumn struct {
	report.Column
	Values   int64       `json:"values"`
	Physical report.Type `json:"physical,omitempty"`
	Absent   bool        `json:"absent,omitempty"`
}
