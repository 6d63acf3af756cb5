// Package vendorfile generates the benchmarks' files: a vendor's list of stores, the same on every run.
package vendorfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
)

// Row counts for the usual sizes.
const (
	// CSVRowsPerMB makes about a megabyte of CSV.
	CSVRowsPerMB = 12_200
	// JSONRows makes 94 MB of JSON lines.
	JSONRows = 550_000
)

var words = []string{"north", "south", "east", "west", "harbor", "market", "plaza", "café", "münchen", "depot", "outlet", "central"}

// Layout is how a file spells its rows.
type Layout struct{ header, row, footer string }

// The layouts. The broken ones need a repair in every row.
var (
	CSV       = Layout{header: csvHeader, row: "%d,SKU-%07d,%s %s,\"%s, %s, %s\",%.2f,%d,2026-%02d-%02d,%t\n"}
	BrokenCSV = Layout{header: csvHeader, row: "%d,SKU-%07d,%s %s,\"%s,\n%s, %s\",%.2f,%d,2026-%02d-%02d,%t\n"}
	// Report has a currency, null markers, and a last row that claims to be a total, so that every column is added up.
	Report = Layout{
		header: csvHeader + "0,SKU-0,none,none,NA,NA,NA,NA\n", row: "%d,SKU-%07d,%s %s,\"%s, %s, %s\",$%.2f,%d,2026-%02d-%02d,%t\n", footer: "Total,,,,$1.00,1,,\n",
	}
	JSONLines = Layout{row: jsonRow + "\n"}
	// BrokenJSONLines holds all its records on one line.
	BrokenJSONLines = Layout{row: jsonRow + " "}
)

const (
	csvHeader = "store_id,sku,name,note,rebate_pct,qty,day,active\n"
	jsonRow   = `{"store_id": %d, "sku": "SKU-%07d", "name": "%s %s", "note": "%s, %s, %s", ` +
		`"rebate_pct": %.2f, "qty": %d, "day": "2026-%02d-%02d", "active": %t}`
)

// Write writes that many rows to w.
func (l Layout) Write(w io.Writer, rows int) error {
	out := bufio.NewWriterSize(w, 1<<20)
	random := rand.New(rand.NewPCG(1, 1))
	word := func() string { return words[random.IntN(len(words))] }
	fmt.Fprint(out, l.header)
	for id := 1; id <= rows; id++ {
		fmt.Fprintf(out, l.row, id, random.IntN(10_000_000), word(), word(), word(), word(), word(),
			random.Float64()*30, random.IntN(5000), 1+random.IntN(12), 1+random.IntN(28), random.IntN(2) == 0)
	}
	fmt.Fprint(out, l.footer)
	return out.Flush() // A bufio.Writer keeps its first error.
}

// WriteFile writes that many rows to a new file at path.
func (l Layout) WriteFile(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(l.Write(file, rows), file.Close())
}
