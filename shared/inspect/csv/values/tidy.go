package values

import (
	"bytes"
	"slices"
)

// Tidied is the evidence of a column without its null markers, units and wrappers, and with its dates read loosely.
type Tidied struct {
	Evidence
	// Markers are the spellings of NULL that it has.
	Markers []string

	// Unit is the currency or Percent of the first value that has one.
	Unit      string
	WithUnit  Example
	OtherUnit Example
	// Bare is the first value, other than zero, without a unit.
	Bare Example
	// Negated is the first of the Negations, which are amounts in brackets or with a minus after them.
	Negated   Example
	Negations int64

	scratch []byte
}

// fork starts the tidied evidence, at the first value that it reads differently.
func (e *Evidence) fork() *Tidied {
	t := &Tidied{Evidence: *e, Bare: Earliest(e.Point.BeyondDigits(0, 0), e.Comma.BeyondDigits(0, 0))}
	t.loose, t.Opening.odd = true, slices.Clone(e.Opening.odd)
	for _, n := range [...]*Numbers{&t.Point, &t.Comma} {
		n.beyondWhole, n.beyondScale = slices.Clone(n.beyondWhole), slices.Clone(n.beyondScale)
	}
	return t
}

// isUntidy reports whether tidying would read a value that is no plain date differently.
func (e *Evidence) isUntidy(value []byte) bool {
	if _, wrapped := Unwrap(value); wrapped || IsMarker(value) {
		return true
	}
	if a, ok := parseAmount(value); ok && a.isDecorated() {
		return true
	}
	if !e.mayBeTimes() {
		return false
	}
	_, ok := parseLooseMoment(value, e.YearFirst)
	return ok
}

func (t *Tidied) add(cell []byte, line int64) {
	if t.usual == anyText {
		return
	}
	if figure := t.usualFigure(cell); figure != nil {
		t.Add(figure, line)
		return
	}
	if inner, wrapped := Unwrap(cell); wrapped {
		cell = inner
	}
	value := trimSpaces(cell)
	if len(value) != len(cell) {
		t.Padded.keep(cell, line)
	}
	switch {
	case len(value) == 0:
		t.Gaps = true
	case IsMarker(value):
		t.Gaps, t.Markers = true, including(t.Markers, value)
	default:
		if a, ok := parseAmount(value); ok && a.isDecorated() {
			t.addAmount(&a, value, line)
		} else {
			t.noteBare(value, line)
			t.Add(value, line)
		}
	}
}

// usualFigure returns, without parsing it, a value that is dressed as those before it were. It returns nil for any other.
func (t *Tidied) usualFigure(cell []byte) []byte {
	switch n, unit := len(cell), len(t.Unit); {
	case t.usual == trueOrFalse && t.Bare.Found() && isTrueOrFalse(cell):
		return cell
	case unit > 0 && n > unit && string(cell[:unit]) == t.Unit && t.Unit != Percent:
		cell = cell[unit:]
	case unit > 0 && n > unit && string(cell[n-unit:]) == t.Unit:
		cell = bytes.TrimSuffix(cell[:n-unit], []byte(" "))
	case !t.Bare.Found():
		return nil
	}
	if len(cell) == 0 || !isDigit(cell[0]) || !isDigit(cell[len(cell)-1]) {
		return nil
	}
	return cell
}

func (t *Tidied) noteBare(value []byte, line int64) {
	if !t.Bare.Found() && !isZero(value) {
		t.Bare.keep(value, line)
	}
}

func (t *Tidied) addAmount(a *amount, value []byte, line int64) {
	switch {
	case a.unit == nil:
		t.noteBare(value, line)
	case t.Unit == "":
		t.Unit = string(a.unit)
		t.WithUnit.keep(value, line)
	case t.Unit != string(a.unit):
		t.OtherUnit.keep(value, line)
	}
	if a.negated {
		t.Negations++
		t.Negated.keep(value, line)
	}
	if a.negative && !isZero(a.figure) {
		t.scratch = append(append(t.scratch[:0], '-'), a.figure...)
		a.figure = t.scratch
	}
	t.Add(a.figure, line)
}

func isZero(figure []byte) bool { return len(bytes.Trim(figure, "0.,-")) == 0 }

func including(texts []string, value []byte) []string {
	for _, text := range texts {
		if text == string(value) {
			return texts
		}
	}
	return append(texts, string(value))
}

// IsMarker reports whether a value, in any case, is what some program writes for one that is missing.
func IsMarker(value []byte) bool {
	var lower [len("#getting_data")]byte
	if len(value) > len(lower) {
		return false
	}
	for i, b := range value {
		if lower[i] = b; 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(lower[:len(value)]) {
	case "na", "n/a", "n.a.", "<na>", "null", "nan", "nat", "-", "--", "---", "–", "—", `\n`,
		"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!", "#getting_data":
		return true
	}
	return false
}

// Unwrap returns the text of ="007", by which an export keeps a spreadsheet from making it a number.
// One space may come before it.
func Unwrap(cell []byte) (text []byte, wrapped bool) {
	value := bytes.TrimPrefix(cell, []byte(" "))
	if n := len(value); n >= len(`=""`) && value[0] == '=' && value[1] == '"' && value[n-1] == '"' && bytes.IndexByte(value[2:n-1], '"') < 0 {
		return value[2 : n-1], true
	}
	return cell, false
}

// Formulas are the first values of a column that start with an equals sign.
type Formulas struct {
	Wrapped Example // ="007"
	Other   Example
}

func (f *Formulas) add(cell []byte, line int64) {
	value := bytes.TrimPrefix(cell, []byte(" "))
	if len(value) == 0 || value[0] != '=' {
		return
	}
	if _, wrapped := Unwrap(value); wrapped {
		f.Wrapped.keep(value, line)
	} else {
		f.Other.keep(value, line)
	}
}
