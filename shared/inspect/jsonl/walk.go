package jsonl

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	maxSamples = 3
	// sampledValues is how far into a column the search for distinct samples goes.
	sampledValues = 100
	// fieldsPerColumn times the column limit bounds the keys kept at all depths together.
	fieldsPerColumn = 16
)

// Repeats are found here, where case is ignored as the engine ignores it.
var tokenizerOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true)}

// walker validates records and folds their values into the shape of the whole file.
type walker struct {
	root   shape
	limits report.Limits
	// copying says whether a place may hold kinds that no type reads, and tookMixed is set once one does.
	copying   report.Copying
	tookMixed bool

	input   bytes.Buffer
	tokens  jsontext.Decoder
	rec     record
	path    []string // the keys above the value being read, kept only while an error unwinds
	visits  uint64
	fields  int
	key     []byte
	present []*field // the columns that a familiar record has a value for
	seed    maphash.Seed
	mapKeys []uint64 // hashes of the keys of the maps being read, innermost last
}

// clash is a fault under some key. The key's path is added as the walk unwinds.
type clash struct {
	code   refusal.Code
	wayOut string
	// cause follows "On line N, the key K".
	cause string
}

func (c *clash) Error() string { return c.cause }

// walk reads one record. It returns a *clash or the tokenizer's error.
func (w *walker) walk(rec record) error {
	w.rec, w.path, w.mapKeys = rec, w.path[:0], w.mapKeys[:0]
	w.input = *bytes.NewBuffer(rec.text) // The tokenizer reads a bytes.Buffer in place.
	w.tokens.Reset(&w.input, tokenizerOptions...)
	return w.object(&w.root, 0)
}

// explain turns the clash that walk returned into a refusal.
func (w *walker) explain(c *clash) *refusal.Refusal {
	slices.Reverse(w.path)
	path := strings.ReplaceAll(strings.Join(w.path, "."), ".[]", "[]")
	r := fault(c.code, w.rec.line, c.wayOut, "On line %d, the key %q %s.", w.rec.line, path, c.cause)
	r.Columns = []string{w.path[0]}
	return r
}

func (w *walker) under(key string, err error) error {
	w.path = append(w.path, excerpt(key))
	return err
}

// value reads the next value into s, and returns its kind.
func (w *walker) value(s *shape, depth int) (kinds, error) {
	var kind kinds
	switch w.tokens.PeekKind() {
	case '{':
		kind = object
	case '[':
		kind = list
	default:
		raw, err := w.tokens.ReadValue()
		if err != nil {
			return 0, err
		}
		kind = scalarKind(raw)
	}
	switch {
	case s.seen&kind == kind || s.note(kind, w.rec.line):
	case w.copying == report.AlwaysCopy:
		w.fields -= s.size()
		*s, w.tookMixed = shape{seen: mixed, line: s.line}, true
	default:
		wayOut := "Give the key one kind of value throughout, or write its values as strings."
		if w.copying != report.CopyToLoad {
			wayOut += " To read them as JSON text, set `storage` to `copy`."
		}
		return 0, &clash{"mixed_types", wayOut, fmt.Sprintf("holds %s, but on line %d it holds %s, and no type reads both", kind, s.line, s.seen)}
	}
	switch {
	case kind.within(scalars):
		return kind, nil
	case s.seen&mixed != 0:
		return kind, w.tokens.SkipValue()
	case depth >= w.limits.Nesting:
		return 0, &clash{codeTooDeep, "Flatten the value, or write it as a string.",
			fmt.Sprintf("is nested more than %d levels deep, which is the nesting limit", w.limits.Nesting)}
	case kind == list:
		return kind, w.list(s, depth+1)
	}
	return kind, w.object(s, depth+1)
}

func scalarKind(raw []byte) kinds {
	switch raw[0] {
	case '"':
		return str
	case 't', 'f':
		return boolean
	case 'n':
		return 0
	}
	return numberKind(raw)
}

func (w *walker) list(s *shape, depth int) error {
	if _, err := w.tokens.ReadToken(); err != nil {
		return err
	}
	for w.tokens.PeekKind() != ']' {
		if _, err := w.value(s.elements(), depth); err != nil {
			return w.under("[]", err)
		}
	}
	_, err := w.tokens.ReadToken()
	return err
}

func (w *walker) object(s *shape, depth int) error {
	if _, err := w.tokens.ReadToken(); err != nil {
		return err
	}
	w.visits++
	o := openObject{shape: s, depth: depth, visit: w.visits, firstKey: len(w.mapKeys)}
	if len(s.fields) > 0 {
		o.expected = s.fields[0]
	}
	for w.tokens.PeekKind() != '}' {
		spelled, err := w.tokens.ReadValue()
		if err != nil {
			return err
		}
		if err := w.member(&o, spelled); err != nil {
			return err
		}
	}
	if _, err := w.tokens.ReadToken(); err != nil {
		return err
	}
	return w.closeMap(&o)
}

// openObject is an object that is being read.
type openObject struct {
	*shape
	depth          int
	visit          uint64
	last, expected *field
	firstKey       int // in walker.mapKeys
}

// member reads the value under one key.
func (w *walker) member(o *openObject, spelled []byte) error {
	f := o.expected
	if f == nil || f.spelled != string(spelled) {
		var err error
		if f, err = w.lookUp(o, spelled); err != nil {
			return w.under(string(w.key), err)
		}
		if f == nil {
			return w.entry(o)
		}
	}
	if f.visit == o.visit {
		return w.under(f.name, repeated("appears twice"))
	}
	f.visit, o.last, o.expected = o.visit, f, f.next
	start := w.tokens.InputOffset()
	kind, err := w.value(&f.shape, o.depth)
	if err != nil {
		return w.under(f.name, err)
	}
	if o.depth == 0 && kind != 0 {
		if f.wantsSample() {
			f.sample(w.rec.text[start:w.tokens.InputOffset()])
		}
		f.values++
	}
	return nil
}

func repeated(how string) *clash {
	return &clash{"duplicate_key", "Remove or rename one of the two.", how + ", and the engine matches keys without regard to case"}
}

func (f *field) wantsSample() bool { return f.values < sampledValues && len(f.samples) < maxSamples }

// sample keeps the value that follows a key, unless it is known.
func (f *field) sample(afterKey []byte) {
	const enough = 1 << 10
	value := bytes.TrimLeft(afterKey, whitespace+":")
	value = value[:min(len(value), enough)]
	if value[0] == '"' {
		value, _ = jsontext.AppendUnquote(nil, value) // A string cut short yields what came before the cut.
	} else {
		value = appendUnwrapped(nil, value)
	}
	if sample := excerpt(value); !slices.Contains(f.samples, sample) {
		f.samples = append(f.samples, sample)
	}
}
