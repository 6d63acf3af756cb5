package values

// Opening watches a column whose first value has no type, for long enough to tell
// a placeholder above numbers, such as NA, from the start of a column of text.
type Opening struct {
	odd   []string // the different values that have no type, or another than kind
	kind  Kind
	typed int
	begun bool
	open  bool
}

// The watch ends at either of these, so that a column of text soon costs nothing.
const (
	enoughOdd   = 3
	enoughTyped = 8
)

// Kind returns Number, Boolean or Time if the first value is the odd one among such values, and otherwise Empty.
func (o *Opening) Kind() Kind {
	if o.typed < len(o.odd) {
		return Empty
	}
	return o.kind
}

// repeats reports whether value is one of the odd ones again.
func (o *Opening) repeats(value []byte) bool {
	for _, odd := range o.odd {
		if odd == string(value) {
			return true
		}
	}
	return false
}

func (o *Opening) add(value []byte, isTime bool) {
	if (o.begun && !o.open) || o.repeats(value) {
		return
	}
	kind := Time
	if !isTime {
		kind = typedKind(value)
	}
	switch {
	case kind == Text || (o.kind != Empty && kind != o.kind):
		o.odd = append(o.odd, string(value[:min(len(value), longestExample)]))
	case o.begun:
		o.kind = kind
		o.typed++
	}
	o.begun, o.open = true, 0 < len(o.odd) && len(o.odd) < enoughOdd && o.typed < enoughTyped
}

// typedKind is Text for a value that no inferred type holds.
func typedKind(value []byte) Kind {
	if isTrueOrFalse(value) {
		return Boolean
	}
	if m, ok := parseMoment(value); ok && (exists(m.year, m.month, m.day) || (!m.layout.IsOrdered() && exists(m.year, m.day, m.month))) {
		return Time
	}
	for _, mark := range [...]byte{'.', ','} {
		if _, ok := parseNumber(value, mark, nil); ok && !ipAddress.Match(value) {
			return Number
		}
	}
	return Text
}
