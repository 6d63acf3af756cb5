package xlsx

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// sharedStrings are the texts that cells refer to by number, end to end.
type sharedStrings struct {
	text []byte
	ends []int
}

func (s *sharedStrings) at(index int) (_ []byte, exists bool) {
	if index < 0 || index >= len(s.ends) {
		return nil, false
	}
	start := 0
	if index > 0 {
		start = s.ends[index-1]
	}
	return s.text[start:s.ends[index]:s.ends[index]], true
}

func (b *Book) readSharedStrings(part string) error {
	body, err := b.open(part, b.limits.TextBytes, "text_bytes")
	if err != nil {
		return err
	}
	defer body.Close()
	const bytesPerEnd = 8
	t, s := b.tokensOf(part, body), &b.shared
	var one []byte
	for t.next(nil) {
		if !t.starts("si") {
			continue
		}
		one = t.richText("si", one[:0])
		s.text, s.ends = append(s.text, one...), append(s.ends, len(s.text)+len(one))
		if int64(len(s.text)+bytesPerEnd*len(s.ends)) > b.limits.HeldBytes {
			return refusal.New(refusal.BadFile, "text_too_large",
				fmt.Sprintf("The workbook has more than %s of different texts, which is the held_bytes limit.", text.Size(b.limits.HeldBytes)),
				"Save the sheet as CSV (UTF-8), and upload that.")
		}
	}
	return t.err
}
