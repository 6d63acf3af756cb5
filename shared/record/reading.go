package record

import "github.com/tablemount/tablemount/shared/inspect/report"

// Reading is how a table reads its source: what its caller chose, and what earlier versions settled.
type Reading struct {
	Options     report.Overrides       `json:"options,omitzero"`
	Typed       bool                   `json:"typed,omitempty"`
	Tidy        bool                   `json:"tidy,omitempty"`
	ColumnTypes map[string]report.Type `json:"column_types,omitempty"`
	Storage     report.Storage         `json:"-"`
	// LikelySheet is the one that the table read from another file.
	LikelySheet string `json:"-"`
	Settled
	// Columns are those that the table has. Their types stay while the values fit.
	Columns []report.Column `json:"-"`
	// Anew is set when the caller is choosing again, so that a column of text may get a type.
	Anew bool `json:"-"`
}

// Settled is what earlier versions showed, and a later one may not.
type Settled struct {
	NoHeader *bool              `json:"no_header,omitempty"`
	Header   report.HeaderShape `json:"header,omitzero"`
	// Sheet is the one that a workbook was read from.
	Sheet string `json:"sheet,omitempty"`
	// Notations are by column name.
	Notations map[string]report.Notation `json:"notations,omitzero"`
}
