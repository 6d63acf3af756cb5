package admission

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
)

// ReadingOf returns how a registered table reads its file. A new table has served nothing.
func ReadingOf(settings record.Settings, served record.Served) record.Reading {
	r := record.Reading{
		Options: settings.Options, Typed: settings.Typed, Tidy: settings.Tidy, ColumnTypes: settings.ColumnTypes, Columns: served.Columns, Storage: settings.Storage,
		Settled: record.Settled{NoHeader: served.NoHeader, Header: served.Header, Sheet: served.Sheet, Notations: served.Notations},
	}
	if r.Notations == nil && served.Format == report.CSV {
		r.Notations = map[string]report.Notation{}
		for _, c := range served.Columns {
			if notation := ReleasedNotation(c.Type, c.Notation); notation != "" {
				r.Notations[c.Name] = notation
			}
		}
	}
	return r
}

// Rechosen returns the reading of a table whose caller has made its choices again. What was settled stays.
func Rechosen(was record.Reading, settings record.Settings) record.Reading {
	r := WithOptions(was, settings.Options)
	r.Typed, r.Tidy, r.ColumnTypes, r.Anew = settings.Typed, settings.Tidy, settings.ColumnTypes, len(was.Columns) > 0
	r.Storage = settings.Storage
	return r
}

// NeedsProfile reports whether a reading needs the evidence for types.
func NeedsProfile(r record.Reading) bool { return infers(r) || len(r.ColumnTypes) > 0 }

// infers holds for a table that has its types from a workbook too, so that a CSV in its place keeps them.
func infers(r record.Reading) bool { return r.Typed || r.Sheet != "" }

// overridesFor returns what is not left to detection when a version is read.
func overridesFor(r record.Reading, v record.Version) report.Overrides {
	overrides := r.Options
	if remembersHeader(r) {
		overrides.NoHeader = r.NoHeader
	}
	if v.Provenance.Transcoded {
		overrides.Encoding = ""
	}
	return overrides
}

// remembersHeader reports whether earlier versions, and not the options, say if there is a header.
func remembersHeader(r record.Reading) bool {
	return r.NoHeader != nil && r.Options.NoHeader == nil
}

func typingOf(r record.Reading) report.Typing {
	return report.Typing{Infer: infers(r), Declared: r.ColumnTypes, Previous: r.Columns, Settled: r.Notations, Anew: r.Anew}
}

// readingNotes says that the header was not left to detection, if the caller is choosing again or the version suggests otherwise.
func readingNotes(r record.Reading, rep report.Report) []string {
	switch {
	case !remembersHeader(r):
	case *r.NoHeader && (r.Anew || rep.FirstRowDiffers):
		return []string{"The first row is read as data, as it was in the table's earlier versions; set `no_header` to `false` if it is a header."}
	case rep.FirstRowDiffers:
		return []string{"The first row is read as the header, as it was in the table's earlier versions, although it looks like data; set `no_header` to `true` if it is."}
	}
	return []string{}
}

// mostNotations bounds what is remembered of columns that a feed has since dropped.
const mostNotations = 8192

// Settle returns what a table knows after it has taken a version. The first notation that a column
// showed stays: a version that proves the other is read by its own evidence, and changes no later one.
func Settle(was record.Settled, rep report.Report) record.Settled {
	now := record.Settled{NoHeader: was.NoHeader, Header: was.Header, Sheet: cmp.Or(sheetOf(rep), was.Sheet), Notations: map[string]report.Notation{}}
	if rep.Dialect != nil {
		now.NoHeader = new(rep.Dialect.NoHeader)
	}
	if rep.Dialect != nil && (rep.RowCount > 0 || was.Header == report.HeaderShape{}) { // a version without rows shows less
		now.Header = rep.Header
	}
	if len(was.Notations) <= mostNotations {
		maps.Copy(now.Notations, was.Notations)
	}
	for _, c := range rep.Columns {
		if notation := FirstNotation(was.Notations[c.Name], c.Notation); notation != "" {
			now.Notations[c.Name] = notation
		}
	}
	return now
}

// FirstNotation returns the notation that a column keeps, when it had settled and a version was read as found.
func FirstNotation(settled, found report.Notation) report.Notation {
	if found != "" && (settled == "" || settled == report.AssumedPoint || settled.IsDateOrder() != found.IsDateOrder()) {
		return found
	}
	return settled
}

// ReleasedNotation returns the notation of a column that was stored before a decimal point
// was recorded. Every point was then taken for one, and the column goes on being read so.
func ReleasedNotation(t report.Type, stored report.Notation) report.Notation {
	if _, scale, _ := t.Decimal(); stored == "" && (scale > 0 || t == report.Double || t == report.Real) {
		return report.AssumedPoint
	}
	return stored
}

// WithOptions returns a reading under other options. What the new ones decide is no longer
// settled, so that it does not come back when they are taken away again.
func WithOptions(r record.Reading, options report.Overrides) record.Reading {
	if was := r.Options; options.Sheet != was.Sheet || options.Range != was.Range || options.Member != was.Member { // other cells, of which nothing is known
		r.NoHeader, r.Header = nil, report.HeaderShape{}
		if options.Sheet != was.Sheet || options.Member != was.Member {
			r.Sheet = ""
		}
	}
	if (options.HeaderRow != r.Options.HeaderRow && options.HeaderRow > 0) || (options.HeaderRows != r.Options.HeaderRows && options.HeaderRows > 1) ||
		(r.Options.Detection == report.BasicDetection && options.Detection != report.BasicDetection) {
		r.NoHeader = nil
	}
	if options.HeaderRow != r.Options.HeaderRow || (options.ExtraColumns == nil) != (r.Options.ExtraColumns == nil) {
		r.Header = report.HeaderShape{}
	}
	r.Notations = maps.Clone(r.Notations)
	maps.DeleteFunc(r.Notations, func(_ string, n report.Notation) bool {
		if n.IsDateOrder() {
			return options.DateOrder != "" && options.DateOrder != r.Options.DateOrder
		}
		return options.DecimalMark != "" && options.DecimalMark != r.Options.DecimalMark
	})
	r.Options = options
	return r
}

// KeepingDetection returns options that replace others, with the detection of those unless they name their own.
// A program from before that option cannot give it, and must not change a table by asking again.
func KeepingDetection(options, replaced report.Overrides) report.Overrides {
	options.Detection = cmp.Or(options.Detection, replaced.Detection)
	return options
}

// Forgetting returns a reading without the notations that only stood because of options which it no longer has.
func Forgetting(r record.Reading, had report.Overrides) record.Reading {
	dictated := func(n report.Notation) bool { return Decides(had, n) && !Decides(r.Options, n) }
	r.Notations, r.Columns = maps.Clone(r.Notations), slices.Clone(r.Columns)
	maps.DeleteFunc(r.Notations, func(_ string, n report.Notation) bool { return dictated(n) })
	for i, c := range r.Columns {
		if dictated(c.Notation) {
			r.Columns[i].Notation = ""
		}
	}
	return r
}

// Decides reports whether the options say what a column's notation would otherwise show.
func Decides(options report.Overrides, n report.Notation) bool {
	if n.IsDateOrder() {
		return options.DateOrder != ""
	}
	return n != "" && options.DecimalMark != ""
}
