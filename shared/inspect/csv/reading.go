package csv

import "slices"

// reading is a sample, divided into titles and a table.
type reading struct {
	*sample
	marker string
	// titles start with any comments.
	titles   []row
	comments int
	// table has one row for the whole header, and none that may be a comment or close it.
	table      []row
	noHeader   bool
	headerRows int
	rowNames   bool
	names      string // their hash
	width      int
	// misfit weighs the rows that the reading does not explain.
	misfit int
	// liberties counts the titles and a missing heading, unless detection is basic.
	liberties int
}

func read(s *sample, given overrides) *reading {
	r := &reading{sample: s, marker: given.marker, noHeader: given.lacksHeader()}
	if !given.basic {
		markSentences(s.rows)
	}
	if given.headerRow == 0 {
		r.comments = countComments(s.rows, given)
	}
	rows := s.rows[r.comments:]
	if r.titles = slices.Clip(s.rows[:r.comments]); len(rows) == 0 {
		return r
	}
	if rows = append(rows[:1:1], withoutComments(rows[1:], given)...); s.whole {
		// What closes the table under one separator may be its rows under another.
		all := len(rows)
		rows = withoutClosing(rows, given)
		r.misfit = all - len(rows)
	}
	start := r.findStart(rows, given)
	if r.table = rows[start:]; !r.noHeader {
		start = r.takeHeader(rows, start, given)
	}
	if r.titles = append(r.titles, rows[:start]...); !given.basic {
		r.liberties = len(r.titles)
	}

	r.width, r.misfit = r.table[0].fields, r.misfit+2*s.oddRecords+min(len(r.titles), 1)
	if r.noHeader {
		r.width = max(r.width, usualWidth(r.table))
	}
	if r.rowNames {
		r.liberties++
	}
	for _, row := range r.table {
		switch {
		case row.filled > r.width || (row.fields == 1 && r.width > 1):
			r.misfit += 2
		case row.fields < r.width:
			r.misfit++
		}
	}
	return r
}

// findStart returns the index of the row that has the names, or of the first row of a file without any.
func (r *reading) findStart(rows []row, given overrides) (start int) {
	known := -1
	if !r.noHeader && !given.basic && given.headerRow == 0 && given.before.Names != "" {
		known = slices.IndexFunc(rows[:min(len(rows), maxPreambleRows+1)], func(row row) bool { return row.hash() == given.before.Names })
	}
	hadNone := given.before.Rows > 0 && !given.before.RowNames
	if !r.noHeader && given.rowNames && given.headerRows <= 1 && !hadNone {
		if at := findRowNames(rows[max(known, 0):], given); at >= 0 {
			r.rowNames = true
			return max(known, 0) + at
		}
	}
	switch {
	case given.headerRow > 0 || known >= 0:
		return max(known, 0)
	case r.noHeader && given.basic:
		return countTitlesOverData(rows)
	case r.noHeader:
		return max(countTitlesOverData(rows), countPreambleOverData(rows))
	}
	if start = countTitles(rows); !given.basic {
		if start += countPreamble(rows[start:]); isTableOver(rows[:start], rows[start:]) {
			return r.findStart(rows[:start], given)
		}
	}
	if start > 0 || given.noHeader != nil || given.headerRows > 1 {
		return start
	}
	if !given.basic {
		start = countPreambleOverData(rows)
	}
	r.noHeader = start > 0 || isData(rows)
	return start
}

// takeHeader puts one row in place of the header's, and returns the index of the first of those.
func (r *reading) takeHeader(rows []row, names int, given overrides) (first int) {
	header := rows[names]
	if names > 0 && !given.basic {
		r.names = header.hash()
	}
	if first, r.headerRows = names, 1; r.rowNames {
		header = withRowNames(header)
	} else {
		first, r.headerRows = stack(rows, names, given)
	}
	for _, other := range rows[first : first+r.headerRows] {
		header.fields = max(header.fields, other.fields)
	}
	header.line = rows[first].line
	r.table = append([]row{header}, rows[first+r.headerRows:]...)
	return first
}

func (r *reading) layout(firstLine int64, given overrides) layout {
	l := layout{
		delimiter: r.delimiter, quote: r.quote, skip: firstLine - 1, noHeader: r.noHeader, headerRows: r.headerRows, rowNames: r.rowNames, names: r.names,
		width: r.width, lineFeeds: r.lineFeeds, marker: r.marker, afterComments: r.comments > 0,
	}
	if len(r.table) == 0 {
		if r.comments > 0 {
			l.skip = r.titles[r.comments-1].line
		}
		return l
	}
	if l.firstRow = r.table[0].line; len(r.titles) > 0 {
		l.skip = l.firstRow - 1
	}
	body := r.table[1:]
	switch {
	case r.noHeader:
		l.leastWidth, body = usualWidth(r.table), r.table
	case r.headerRows > 1 || r.rowNames:
		l.leastWidth = r.width
	}
	for _, row := range body {
		if given.extraColumns {
			l.leastWidth = max(l.leastWidth, row.filled)
		}
	}
	plain := slices.DeleteFunc(slices.Clone(body), func(row row) bool {
		_, isLabelled := row.label()
		return isLabelled
	})
	l.pattern, l.hasLabels = patternOf(plain, max(l.width, l.leastWidth), r.marker), len(plain) < len(body)
	if !r.noHeader {
		l.pattern.withoutRanks(&r.table[0])
	}
	l.firstRowDiffers = (r.noHeader && isHeader(r.table)) || (!r.noHeader && isData(r.table))
	l.likelyStart = likelyStart(r.table)
	return l
}
