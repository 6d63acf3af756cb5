package exact_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// reportWriter writes a table as a program exports it: with what is no part of it, and with rows that only look so.
type reportWriter struct {
	*rand.Rand
	file      awkwardFile
	lines     []string
	delimiter string
	spaced    bool
	money     func(cents int) string
	moment    func(time.Time) (written, value string)
	rowNames  bool
	cents     int
}

// generateReport makes the same file for the same seed and index. Its columns are a name, an amount, a time and a flag or a code.
func generateReport(seed, index uint64) awkwardFile {
	r := rand.New(rand.NewPCG(seed, ^index))
	w := &reportWriter{Rand: r, delimiter: oneOf(r, ",", ",", ";", "\t"), spaced: r.IntN(8) == 0, rowNames: r.IntN(8) == 0}
	w.file.width, w.file.tidy = 4, true
	w.money, w.moment = w.moneyStyle(), w.momentStyle()
	w.writePreamble()
	w.writeHeader()
	w.writeRows()
	w.writeClosing()
	newline := oneOf(r, "\n", "\r\n")
	w.file.data = []byte(strings.Join(w.lines, newline) + oneOf(r, newline, newline, "", newline+newline))
	return w.file
}

func (w *reportWriter) write(cells ...string) {
	for i, cell := range cells {
		if strings.Contains(cell, w.delimiter) {
			cells[i] = `"` + cell + `"`
		}
		if w.spaced && i > 0 {
			cells[i] = " " + cells[i]
		}
	}
	w.lines = append(w.lines, strings.Join(cells, w.delimiter))
}

func (w *reportWriter) moneyStyle() func(int) string {
	positive, negative := "%s", "-%s"
	switch w.IntN(7) {
	case 0:
		positive, negative = "$%s", "($%s)"
	case 1:
		positive, negative = "£ %s", "-£ %s"
	case 2:
		positive, negative = "%s €", "%s- €"
	case 3:
		positive, negative = "%s CHF", "−%s CHF"
	case 4:
		positive, negative = "%s%%", "-%s%%"
	case 5:
		negative = oneOf(w.Rand, "(%s)", "%s-")
	}
	marks := oneOf(w.Rand, [2]string{"", "."}, [2]string{",", "."}, [2]string{".", ","}, [2]string{"\u00a0", ","})
	return func(cents int) string {
		format := positive
		if cents < 0 {
			format, cents = negative, -cents
		}
		whole := fmt.Sprint(cents / 100)
		for at := len(whole) - 3; at > 0; at -= 3 {
			whole = whole[:at] + marks[0] + whole[at:]
		}
		return fmt.Sprintf(format, fmt.Sprintf("%s%s%02d", whole, marks[1], cents%100))
	}
}

func (w *reportWriter) momentStyle() func(time.Time) (string, string) {
	if w.IntN(2) == 0 {
		layout := oneOf(w.Rand, time.DateOnly, "02.01.06", "1/2/06", "2-Jan-06")
		return func(t time.Time) (string, string) { return t.Format(layout), t.Format(time.DateOnly) }
	}
	layout := oneOf(w.Rand, time.RFC3339, "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05Z07:00", "Jan 2, 06 3:04:05 PM GMT-07:00")
	return func(t time.Time) (string, string) {
		zone := time.FixedZone("", 60*oneOf(w.Rand, 0, 60, -420, 330, -30, 840))
		return t.In(zone).Format(layout), t.Format("2006-01-02 15:04:05.000000")
	}
}

func (w *reportWriter) writePreamble() {
	switch kind := w.IntN(8); {
	case kind == 0:
		w.lines = append(w.lines, "# Export", `# a, b; 12" c`, "#")
	case kind == 1:
		w.lines = append(w.lines, "Weekly report", "")
	case w.rowNames:
	case kind == 2:
		w.write("Statement", "2026-03-14", "", "")
	case kind == 3:
		w.write("Account", "9001")
		w.write("Owner", "Finance")
		w.write("From", "2026-03-01")
		w.lines = append(w.lines, oneOf(w.Rand, []string{}, []string{""})...)
	case kind == 4:
		w.write("Scan 22", "Tuesday", "7", "8", "wider than the table")
	}
}

func (w *reportWriter) writeHeader() {
	w.file.names = []string{"who", "paid", "at", "mark"}
	switch kind := w.IntN(6); {
	case w.rowNames:
		w.file.names[0] = "column_1"
		w.write("paid", "at", "mark")
	case kind == 0:
		w.file.names = []string{"who", "paid (net)", "at utc", "mark"}
		w.write("who", "paid", "at", "mark")
		w.write("", "(net)", "UTC", "")
	case kind == 1:
		w.file.names = []string{"order what", "order more", "delivery what", "delivery more"}
		w.write("Order", "", "Delivery", "")
		w.write("what", "more", "what", "more")
	default:
		w.write("who", "paid", "at", "mark")
	}
}

func (w *reportWriter) writeRows() {
	flags, count := w.IntN(2) == 0, oneOf(w.Rand, 4, 9, 90)
	for n := range count {
		who := fmt.Sprintf("%s %d", oneOf(w.Rand, "North", "NA", "Page"), n)
		if n > 0 && w.IntN(8) == 0 {
			who = fmt.Sprintf("#ff%04d", n)
		}
		cents := w.IntN(300_000) - 50_000
		if n == 0 {
			cents = 123_456 // which settles the notation, as a day past the twelfth does the order
		}
		when := time.Date(1969+w.IntN(99), time.Month(1+w.IntN(12)), 14+w.IntN(14), w.IntN(24), w.IntN(60), w.IntN(60), 0, time.UTC)
		w.writeRow(who, cents, when, flags, n > 2)
		if n > 0 && w.IntN(12) == 0 {
			w.lines = append(w.lines, oneOf(w.Rand, "# checked", `# the 12" one`, "# a, b", ""))
		}
	}
	// Only its label and its figure together would make the last row a total.
	switch when := time.Date(2026, 3, 14, 0, 0, 0, 0, time.UTC); w.IntN(6) {
	case 0:
		w.writeRow("Total", w.cents+10_000, when, flags, false)
	case 1:
		w.writeRow("West", w.cents, when, flags, false)
	}
}

func (w *reportWriter) writeRow(who string, cents int, when time.Time, flags, gaps bool) {
	written, values := []string{who, w.money(cents), "", ""}, []*string{&who, new(fmt.Sprintf("%.2f", float64(cents)/100)), new(""), nil}
	written[2], *values[2] = w.moment(when)
	if yes := w.IntN(2) == 0; flags {
		written[3], values[3] = map[bool]string{true: "Yes", false: "no"}[yes], new(fmt.Sprint(yes))
	} else {
		values[3] = new(oneOf(w.Rand, "NA", "007", "-", "x y"))
		if written[3] = *values[3]; written[3] == "007" && !w.spaced {
			written[3] = oneOf(w.Rand, `="007"`, `"=""007"""`)
		} else if !gaps {
			written[3], values[3] = "PT", new("PT")
		}
	}
	for i := 1; i < 3 && gaps; i++ {
		if w.IntN(10) == 0 {
			written[i], values[i] = oneOf(w.Rand, "NA", "N/A", "NULL", "-", `\N`, "#N/A", ""), nil
		}
	}
	if values[1] != nil {
		w.cents += cents
	}
	w.write(written...)
	w.file.rows = append(w.file.rows, values)
}

func (w *reportWriter) writeClosing() {
	if w.IntN(2) == 0 {
		w.lines = append(w.lines, oneOf(w.Rand, []string{}, []string{""})...)
		w.write(oneOf(w.Rand, "Total", "Grand Total:", "Summe", "合計", "Итого"), w.money(w.cents), oneOf(w.Rand, "", "---"), "")
	}
	if w.IntN(3) == 0 {
		w.lines = append(w.lines, oneOf(w.Rand, "Page 1 of 1", "\nGenerated on 2026-03-14, at noon; by us", fmt.Sprintf("(%d rows)", len(w.file.rows))))
	}
}
