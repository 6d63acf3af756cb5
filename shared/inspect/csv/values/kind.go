package values

import "bytes"

// Kind is what a single value looks like. Headings are told from data by it.
type Kind uint8

// The kinds. A year is a Number too, but is as likely to be a heading.
const (
	Empty Kind = iota
	Text
	Number
	Boolean
	Time
	Email
)

// KindOf classifies a value loosely: $5 and 12% are numbers.
func KindOf(cell []byte) Kind {
	value := trimSpaces(cell)
	if len(value) == 0 {
		return Empty
	}
	if _, ok := parseMoment(value); ok {
		return Time
	}
	if isTrueOrFalse(value) {
		return Boolean
	}
	if amount := bytes.Trim(value, "$€£¥% "); len(amount) > 0 {
		for _, mark := range [...]byte{'.', ','} {
			if _, ok := parseNumber(amount, mark, nil); ok {
				return Number
			}
		}
	}
	if user, host, ok := bytes.Cut(value, []byte("@")); ok && len(user) > 0 &&
		bytes.Contains(host, []byte(".")) && !bytes.ContainsAny(value, " ,;|\t") {
		return Email
	}
	return Text
}

// TidiedKindOf is KindOf for a value as a report may write it. A null marker is Empty, but NaN is a Number.
func TidiedKindOf(cell []byte) Kind {
	value, wrapped := Unwrap(trimSpaces(cell))
	if wrapped && bytes.HasPrefix(value, zero) && digits(value) > 1 {
		return Text
	}
	if spells(value, "nan") {
		return Number
	}
	if IsMarker(value) {
		return Empty
	}
	if kind := KindOf(value); kind != Text {
		return kind
	}
	if _, ok := parseLooseMoment(value, false); ok {
		return Time
	}
	if new(Figure).Parse(value) {
		return Number
	}
	return Text
}
