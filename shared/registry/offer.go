package registry

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/internal/parts"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// offer is a version put to a table, with the terms on which the table would take it.
type offer struct {
	// reg is the registration as it would be, but still with the Served that it has now.
	reg     record.Registration
	version record.Version
	reading record.Reading
	// follows is set when nobody asked, and clear for a call.
	follows bool
	// accept overrides the table's schema rule.
	accept bool
	// waives lets the version pass whatever checks it fails. unchecked puts it to none.
	waives, unchecked bool
	// familiar is set for an earlier version that the table has been on, to which any change of rows may lead back.
	familiar bool
	// replacedRows are those of the table over another file whose name, and whose max_row_change, this one takes.
	replacedRows int64
	// fileOrder gives the table the file's order of columns, whatever its rule.
	fileOrder    bool
	staysThrough int
	// salvage puts a folder's table on its own version again, with the parts that can still be had.
	salvage bool
	// dropsKept lets a new reading go without the last good rows of a folder's bad parts.
	dropsKept bool
	// besideOthers is set for a version of a drop folder that has other files too.
	besideOthers bool
}

func readingOf(reg record.Registration) record.Reading {
	return admission.ReadingOf(reg.Settings, reg.Served)
}

func followOffer(reg record.Registration, v record.Version) offer {
	return offer{reg: reg, version: v, reading: readingOf(reg), follows: true}
}

func (o offer) submission(file record.File) admission.Submission {
	s := admission.Submission{File: file, Version: o.version, Reading: o.reading, Table: o.reg.ID, Trial: o.trial()}
	s.Reading.Storage = cmp.Or(o.reg.Storage(), s.Reading.Storage)
	if file.IsSet() {
		s.Set = &admission.Set{Connection: o.reg.Connection, Terms: o.terms()}
	}
	return s
}

func (o offer) trial() admission.Trial {
	if o.unchecked || o.salvage {
		return admission.Trial{}
	}
	t := admission.Trial{Checks: o.reg.Settings.Checks, Accept: o.waives, WayOut: "Send a version that passes. To publish this one anyway, move the table with `accept`."}
	switch {
	case o.reg.Version == 0:
		t.Before, t.WayOut = o.replacedRows, "Correct the file, or change the `checks`."
	case o.version.Number == o.reg.Version:
		t.Accepted, t.WayOut = o.reg.Served.Waived, "Choose `checks` that the table's version passes, or edit the table with `accept` to hold only later ones to them."
	case !o.familiar:
		t.Before = o.reg.Served.RowCount
	}
	return t
}

// terms hold each part to the table's rules, so that the one at fault is named, and can be left out.
func (o offer) terms() parts.Terms {
	terms := parts.Terms{
		Settled: o.reading.Settled, Resettle: o.accept, Rule: o.reg.Settings.OnSchemaChange,
		LeaveOut: o.salvage || o.reg.Settings.OnBadPart == record.LeaveOut, Salvage: o.salvage, DropsKept: o.dropsKept,
		AfterHold: o.reg.Progress.Hold.Code == refusal.CodeCheckFailed,
	}
	if o.reg.Served.Set != nil {
		terms.Served = *o.reg.Served.Set
	}
	if o.accept {
		terms.Rule = record.FollowAnyChange
	} else if o.salvage {
		terms.Rule = record.Frozen
	}
	return terms
}

// judge returns what the table would serve from a candidate, or why its rule holds that back.
func (o offer) judge(c admission.Candidate) (record.Served, error) {
	served := record.Served{
		URI: files.ObjectOf(o.version).URI(), Format: c.Report.Format, Columns: slices.Clone(c.Report.Columns), RowCount: c.Report.RowCount,
		Notes: slices.Clone(c.Report.Notes), NoHeader: c.Settled.NoHeader, Header: c.Settled.Header, Sheet: c.Settled.Sheet, Notations: c.Settled.Notations, StaysThrough: o.staysThrough,
	}
	for i := range served.Columns {
		served.Columns[i].Samples = nil
	}
	highest := max(o.reg.Version, o.reg.Served.Highest)
	served.Highest = max(highest, o.version.Number)
	served.Fresh = cmp.Or(o.version.Provenance.RepairOf, o.version.Number) > highest && (c.Set == nil || c.Set.Brings())
	if o.version.Number == o.reg.Version {
		served.Waived = o.reg.Served.Waived
	}
	inPlace := c.Report.Storage != report.Copy
	if o.version.Provenance.RepairFor == o.reg.ID && inPlace {
		served.Repaired = files.ChangeSummary(o.version)
	}
	if from := o.version.Provenance; from.Converted != "" && inPlace {
		served.Notes = append(served.Notes, fmt.Sprintf("This is a repair of version %d. %s If that is garbled, set `encoding`, and then restore version %[1]d or send it again.",
			from.RepairOf, from.Converted))
	}
	if c.Set != nil {
		served.Set = new(c.Set.Served)
	}
	if o.besideOthers {
		served.Notes = append(served.Notes, noteOnOthers)
	}
	served.Notes = append(served.Notes, standingNotes(o.reg, o.version, inPlace && c.Set == nil, o.staysThrough)...)

	before, rule := o.reg.Served.Columns, o.reg.Settings.OnSchemaChange
	if len(before) == 0 {
		return served, nil
	}
	if rule != record.FollowAnyChange && !o.fileOrder {
		served.Columns = admission.InOrderOf(before, served.Columns)
	}
	difference := admission.Compare(before, served.Columns)
	if served.ColumnChanges = difference.String(); o.accept {
		return served, nil
	}
	return served, cmp.Or(o.halfWritten(c.Report), difference.Breach(rule))
}

const noteOnOthers = "The table reads one file of the folder, and the others that match are not read. Set `mode` to `all` to have them all in one table."

// halfWritten holds back a sender's CSV that parses and yet looks unfinished. Only a copy has other rows to keep.
func (o offer) halfWritten(rep report.Report) error {
	const wayOut = "Send the whole file. If this is all of it, move the table with `accept`."
	switch {
	case o.reg.Served.Copy == "" || o.reg.FileKind != record.Object || rep.Format != report.CSV:
	case o.version.Size == 0:
		return refusal.New(refusal.BadFile, "half_written", "The file has no bytes, not even a header.", wayOut)
	case rep.CutAt > 0:
		return refusal.New(refusal.BadFile, "half_written", rep.CutShort(), wayOut)
	}
	return nil
}

// standingNotes say how a table stands to its file. They depend on whether it follows, and not on the content.
func standingNotes(reg record.Registration, v record.Version, readsItsKey bool, staysThrough int) (notes []string) {
	exposed := readsItsKey && v.Provenance.RepairOf == 0 && reg.FileKind == record.Object
	switch {
	case exposed && !reg.Settings.Follow:
		notes = []string{"The table is pinned to this key; if the key is overwritten in place, it reads the new content."}
	case staysThrough != 0:
		notes = []string{fmt.Sprintf("The table was put on version %d, and stays there until a version after %d arrives.", v.Number, staysThrough)}
	}
	if exposed {
		notes = append(notes, "The table reads the sender's own key. When that is overwritten or deleted, queries get unchecked rows, or none, "+
			"until the change has been noticed. Set `storage` to `copy` to keep the last good rows instead.")
	}
	return notes
}
