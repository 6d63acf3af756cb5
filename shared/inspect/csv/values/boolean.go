package values

// Booleans is the evidence for reading a column as true and false.
type Booleans struct {
	// Misfit is the first value that is no boolean in any spelling.
	Misfit Example
	// Loose is the first 1, 0, t, f, y, n, yes or no: a boolean only when the caller says so.
	Loose Example
	// Coded is the first 1, 0, t or f.
	Coded Example

	seen uint8 // a bit for each of looseWords
}

var looseWords = [...]string{"yes", "no", "y", "n", "1", "0", "t", "f"}

// Answers reports whether the values are plainly yes and no. N alone may be north, and NO alone Norway.
func (b *Booleans) Answers() bool {
	const yes, no, letters = 1, 2, 4 | 8
	return b.seen&yes != 0 || b.seen&letters == letters || (b.seen&no != 0 && b.Loose.Value != "NO")
}

func (b *Booleans) add(value []byte, line int64) {
	if b.Misfit.Found() || isTrueOrFalse(value) {
		return
	}
	for i, word := range looseWords {
		if spells(value, word) {
			b.seen |= 1 << i
			b.Loose.keep(value, line)
			if i >= len(looseWords)/2 {
				b.Coded.keep(value, line)
			}
			return
		}
	}
	b.Misfit.keep(value, line)
}

// isTrueOrFalse does not branch on which of the two it is, since that is unpredictable.
func isTrueOrFalse(value []byte) bool {
	const (
		lowerCase = 0x20202020
		wordTrue  = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
		wordFals  = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24
	)
	extra := uint32(len(value) - len("true"))
	if extra > 1 || len(value) < len("true") {
		return false
	}
	word := uint32(value[0]) | uint32(value[1])<<8 | uint32(value[2])<<16 | uint32(value[3])<<24 | lowerCase
	return word == wordTrue^(wordTrue^wordFals)&-extra && value[len(value)-1]|0x20 == 'e'
}

// spells reports whether value is the lower-case word, in any ASCII case.
func spells(value []byte, word string) bool {
	if len(value) != len(word) {
		return false
	}
	for i, b := range value {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b != word[i] {
			return false
		}
	}
	return true
}
