package trino

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Lambda has no zone files.
)

// cell gives a column's value the shape it has in a Result.
func cell(v Value, t DataType) (json.RawMessage, error) {
	return json.Marshal(shaped(v, t, t.Nested() && !t.holds(func(part DataType) bool { return part.Base == "ROW" })))
}

// shaped shortens numbers and times, unless they are to stay as the engine wrote them, as they do in an ARRAY or a MAP without a ROW.
func shaped(v Value, t DataType, verbatim bool) any {
	switch {
	case v.Null:
		return nil
	case t.Base == "ARRAY":
		elements := make([]any, len(v.Items))
		for i, item := range v.Items {
			elements[i] = shaped(item, t.Fields[0].Type, verbatim)
		}
		return elements
	case t.Base == "MAP":
		entries := map[string]any{}
		for i := 0; i < len(v.Items); i += 2 {
			entries[v.Items[i].Text] = shaped(v.Items[i+1], t.Fields[1].Type, verbatim)
		}
		return entries
	case t.Base == "ROW":
		fields := map[string]any{}
		for i, f := range t.Fields {
			fields[cmp.Or(f.Name, "field"+strconv.Itoa(i))] = shaped(v.Items[i], f.Type, verbatim)
		}
		return fields
	}
	return shapedScalar(v.Text, t, verbatim)
}

func shapedScalar(text string, t DataType, verbatim bool) any {
	literal := json.RawMessage(text)
	switch t.Base {
	case "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "BINGTILE", "KDBTREE", "VARIANT":
		return literal
	case "REAL", "DOUBLE":
		var number float64
		if json.Unmarshal(literal, &number) != nil { // JSON has no NaN or Infinity
			return text
		}
		if verbatim {
			return literal
		}
		return number
	}
	if t.isTime() && !verbatim {
		return shortTime(text)
	}
	return text
}

var timeParts = regexp.MustCompile(`^((?:\S+ )?\d\d:\d\d:\d\d)(\.\d+)? ?(.*)$`)

// shortTime drops the zeros that end a time's fraction, and gives its zone as an offset. A zone keeps its name
// outside the years 0 to 9999, and at a time that its clocks show twice: the engine does not say which is meant.
func shortTime(text string) string {
	parts := timeParts.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	clock, fraction, zone := parts[1], strings.TrimSuffix(strings.TrimRight(parts[2], "0"), "."), parts[3]
	switch {
	case zone == "UTC" || zone == "+00:00":
		return clock + fraction + "Z"
	case zone == "" || zone[0] == '+' || zone[0] == '-':
		return clock + fraction + zone
	}
	if location, err := time.LoadLocation(zone); err == nil {
		if at, err := time.ParseInLocation(time.DateTime, clock, location); err == nil && !isShownTwice(at) {
			return at.Format(time.DateTime) + fraction + at.Format("Z07:00")
		}
	}
	return clock + fraction + " " + zone
}

func isShownTwice(at time.Time) bool {
	_, own := at.Zone()
	for _, near := range []time.Time{at.Add(-24 * time.Hour), at.Add(24 * time.Hour)} {
		if _, other := near.Zone(); other != own && at.Add(time.Duration(own-other)*time.Second).Format(time.DateTime) == at.Format(time.DateTime) {
			return true
		}
	}
	return false
}
