package inspect

import (
	"context"
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/internal/copies"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
)

// Traits returns what a file brings to each column of a folder's table, and its report with the notes
// and problems that no other part can change. The file was inspected for a copy, and found sound.
func Traits(rep report.Report, typing report.Typing) ([]report.Trait, report.Report) {
	return readers[rep.Format].traits(rep, typing)
}

// Append writes a file's rows among those of others. It has a column for each of the file's traits, in a type that holds it.
func Append(ctx context.Context, out *columnar.Writer, rep report.Report, columns []report.Column) error {
	if rep.Format.HasCells() {
		if rep = csv.DeclareAs(rep, columns); len(rep.Problems) > 0 {
			return fmt.Errorf("the values do not fit the types that they called for: %v", rep.Refusal()) //nolint:errorlint // it is no fault of the file
		}
		columns = rep.Columns
	}
	return rep.Copier.(copies.Appender).Append(ctx, out, columns)
}
