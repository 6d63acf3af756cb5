package exact_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// awkwardFile is a generated CSV, with the table that its writer meant.
type awkwardFile struct {
	data      []byte
	overrides report.Overrides
	width     int
	tidy      bool        // its rows are the values of a tidy table, and not its cells
	names     []string    // if they are to be checked
	rows      [][]*string // nil stands for a cell that its record lacks
	copied    [][]*string // the rows with their line breaks

	needsRepair bool  // whatever the engine makes of its quotes
	oddQuotes   bool  // some quote is not as RFC 4180 has it
	faultLine   int64 // the first line with a value too many, or 0
}

// csvWriter writes cells in the ways that exporters and people do, well and badly.
type csvWriter struct {
	*rand.Rand
	file             awkwardFile
	text             strings.Builder
	delimiter, quote string
	newline          string
	letters, starts  []string
	sloppiness       int // percent of cells
	breaks           int // percent of cells
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (w *csvWriter) percent(chance int) bool { return w.IntN(100) < chance }

// generateCSV makes the same file for the same seed and index.
func generateCSV(seed, index uint64) awkwardFile {
	r := rand.New(rand.NewPCG(seed, index))
	w := &csvWriter{
		Rand: r, delimiter: oneOf(r, ",", ",", ";", "\t", "|"), quote: oneOf(r, `"`, `"`, `"`, "'"),
		newline: oneOf(r, "\n", "\n", "\r\n", "\r"), sloppiness: oneOf(r, 0, 0, 3, 10, 40), breaks: oneOf(r, 0, 0, 0, 5),
	}
	encoding := oneOf(r, "", "", "", "", "", "mark", "windows-1252", "utf-16")
	w.letters = []string{"a", "b", "7", " ", " ", "\t", `\`, "é", ",", ";", "|", `"`, "'", w.quote, w.quote, w.delimiter}
	w.starts = []string{"a", "é", "\f"}
	if encoding != "windows-1252" {
		w.starts = append(w.starts, "😀", "\u2003", "\u00a0")
		w.letters = append(w.letters, "😀", "\u2028", "\u2003", "\u00a0", "\u0085", "\x1f", "\f", "東", "\ufffd")
	}
	w.file.width = oneOf(r, 1, 2, 4, 4)
	// Detection needs evidence, which a column of numbers gives. Other files name their dialect.
	detected := w.file.width == 4 && w.percent(60)
	w.writeTop(detected)
	w.writeRows(detected)

	text := w.text.String()
	if w.percent(25) {
		text = strings.TrimSuffix(text, w.newline)
	} else if w.percent(10) {
		text += "\x1a"
	}
	w.file.data = w.encode(text, encoding)
	return w.file
}

func (w *csvWriter) encode(text, encoding string) []byte {
	encoded, err := text, error(nil)
	switch encoding {
	case "mark":
		return []byte("\ufeff" + text)
	case "windows-1252":
		encoded, err = charmap.Windows1252.NewEncoder().String(text)
	case "utf-16":
		encoded, err = unicode.UTF16(oneOf(w.Rand, unicode.LittleEndian, unicode.BigEndian), unicode.UseBOM).NewEncoder().String(text)
	}
	if err != nil {
		panic(err) // the letters were chosen for the encoding
	}
	w.file.needsRepair = w.file.needsRepair || encoded != text
	return []byte(encoded)
}

func (w *csvWriter) line() int64 {
	return 1 + int64(len(regexp.MustCompile("\r\n|\r|\n").FindAllString(w.text.String(), -1)))
}

func (w *csvWriter) writeTop(detected bool) {
	if w.percent(20) {
		w.text.WriteString("Store list" + w.newline + oneOf(w.Rand, "", w.delimiter) + w.newline)
	}
	noHeader := !detected && w.percent(20)
	if !detected {
		w.file.overrides = report.Overrides{Delimiter: w.delimiter, Quote: w.quote, HeaderRow: int(w.line()), NoHeader: &noHeader}
	} else if w.quote != `"` {
		w.file.overrides.Quote = w.quote // values full of both quotes are no evidence for either
	}
	headings := []string{"id", "name", "note", "city"}[:w.file.width]
	if noHeader {
		w.addRow(headings)
	}
	w.text.WriteString(strings.Join(headings, w.delimiter) + w.newline)
}

func (w *csvWriter) writeRows(numbered bool) {
	// The first rows of a file take another path through inspection than the rest.
	for n := range oneOf(w.Rand, 1, 3, 8, 45) {
		if w.percent(5) {
			w.text.WriteString(oneOf(w.Rand, "", w.delimiter, w.quote+w.quote) + w.newline)
		}
		count := w.file.width
		if n > 2 && w.percent(15) {
			count = 1 + w.IntN(count)
		}
		written, values := make([]string, count), make([]string, count)
		for i := range count {
			if numbered && i == 0 {
				written[i], values[i] = fmt.Sprint(n), fmt.Sprint(n)
			} else {
				written[i], values[i] = w.cell()
			}
		}
		if count == w.file.width && n > 2 && w.IntN(300) == 0 {
			written = append(written, "lost")
			if w.file.faultLine == 0 {
				w.file.faultLine = w.line()
			}
		} else if count == w.file.width && w.percent(5) {
			written = append(written, "", "")
		}
		w.text.WriteString(strings.Join(written, w.delimiter) + w.newline)
		w.addRow(values)
	}
}

// joined is what a repair makes of a value.
func joined(value string) string {
	if !strings.ContainsAny(value, "\r\n") {
		return value
	}
	return strings.TrimSpace(regexp.MustCompile("[\r\n]+").ReplaceAllString(value, " "))
}

func (w *csvWriter) addRow(values []string) {
	w.file.copied = w.appendRow(w.file.copied, slices.Clone(values))
	for i := range values {
		values[i] = joined(values[i])
	}
	w.file.rows = w.appendRow(w.file.rows, values)
}

func (w *csvWriter) appendRow(rows [][]*string, values []string) [][]*string {
	onlySpaces := len(values) == 1 && w.file.width > 1 && strings.Trim(values[0], " \t") == ""
	if strings.Join(values, "") == "" || onlySpaces {
		return rows
	}
	row := make([]*string, w.file.width)
	for i := range values {
		row[i] = &values[i]
	}
	return append(rows, row)
}

func (w *csvWriter) word() string {
	var word strings.Builder
	for range oneOf(w.Rand, 0, 1, 2, 3, 4, 6, 9, 40) {
		word.WriteString(oneOf(w.Rand, w.letters...))
	}
	return word.String()
}

func (w *csvWriter) quoted(value string) string {
	return w.quote + strings.ReplaceAll(value, w.quote, w.quote+w.quote) + w.quote
}

// cell returns a cell as it is written, and as a copy must return it.
func (w *csvWriter) cell() (written, value string) {
	value = w.word()
	switch {
	case w.percent(w.breaks):
		w.file.needsRepair = true
		second := w.word()
		value += oneOf(w.Rand, "\n", "\r", "\r\n", "\n\n") + second
		return w.quoted(value), value
	case w.percent(w.sloppiness):
		w.file.oddQuotes = true
		return w.sloppyCell(value)
	case strings.ContainsAny(value, w.delimiter+w.quote) || w.percent(20):
		return w.quoted(value), value
	}
	return value, value
}

func (w *csvWriter) sloppyCell(word string) (written, value string) {
	q := w.quote
	switch w.IntN(10) {
	case 0:
		return " " + w.quoted(word), word
	case 1:
		return w.quoted(word) + " ", word
	case 2:
		value = oneOf(w.Rand, "the "+q+"best"+q+" one", "say "+q+"hi"+q, "12"+q+" pipe")
		return q + value + q, value
	case 3:
		value = q + "Best" + q + oneOf(w.Rand, " one", " or "+q+"worst"+q)
		return value, value
	}
	value = strings.ReplaceAll(word, w.delimiter, q)
	if strings.HasPrefix(strings.TrimLeft(value, " \t"), q) {
		value = oneOf(w.Rand, w.starts...) + value // or it would be a quoted cell
	}
	return value, value
}
