package csv

import (
	"bytes"
	"regexp"
)

// totalLabel matches what spreadsheets and reports call the row that sums the others.
var totalLabel = regexp.MustCompile(`(?i)^((grand |overall )?totals?|totale|totaal|sum|summa|summe|gesamt(summe|ergebnis)?) ?:?$`)

// watchLastRow keeps the label of the last row in lines, if that looks like a total. It runs once for a whole window.
func (s *scanner) watchLastRow(lines []byte) {
	padding := string([]byte{s.parser.delimiter, s.parser.quote, ' ', '\r', '\n'}) + ctrlZ
	if lines = bytes.TrimRight(lines, padding); len(lines) == 0 {
		return
	}
	row := bytes.TrimLeft(lines[len(wholeLines(lines)):], padding)
	first, rest, _ := bytes.Cut(row, []byte{s.parser.delimiter})
	s.total = ""
	if label := bytes.TrimRight(first, padding); totalLabel.Match(label) && bytes.ContainsAny(rest, "0123456789") {
		s.total = string(label)
	}
}
