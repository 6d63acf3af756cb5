package parquet

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// Traits returns what a file brings to each column of a folder's table.
func Traits(rep report.Report, _ report.Typing) ([]report.Trait, report.Report) {
	traits := make([]report.Trait, len(rep.Columns))
	for i, column := range rep.Columns {
		if traits[i] = (report.Trait{Name: column.Name, Fit: report.Fit{Type: column.Type.ForIceberg()}}); column.Void {
			traits[i].Type = report.Void
		}
	}
	return traits, rep
}

// notInPlace returns why an Iceberg table would misread the file, or fail on it.
func notInPlace(f *footer) string {
	if len(f.uncommon) > 0 {
		return fmt.Sprintf("It uses %s, which not every version of Trino reads.", f.uncommon[0].feature)
	}
	for _, e := range f.schema[1:] {
		if e.hasID {
			return "Its columns carry field ids of their own, by which the engine would find them rather than by name."
		}
		if _, converts := conversionOf(&e, true); e.leaf && converts {
			return fmt.Sprintf("Its column %q has the Parquet type %s, which the engine cannot read as it is.", e.name, &e)
		}
	}
	return ""
}
