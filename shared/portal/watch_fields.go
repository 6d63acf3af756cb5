package portal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

var checkNames = []string{"min_rows", "max_row_change", "unique", "not_null", "require"}

// A ticked suggestion is the field of its check with this before its name. A channel's box is its name after notifyPrefix.
const suggestedPrefix, notifyPrefix = "suggested.", "notify."

// watchFields returns a form's fields for what is stored.
func watchFields(w record.Watch) url.Values {
	conditions := make([]string, len(w.Checks.Require))
	for i, r := range w.Checks.Require {
		conditions[i] = conditionLine(r)
	}
	fields := url.Values{
		"unique": {record.JoinList(w.Checks.Unique)}, "not_null": {record.JoinList(w.Checks.NotNull)},
		"require": {strings.Join(conditions, "\r\n")}, "expect_every": {string(w.ExpectEvery)}, // a browser sends a text area's lines so
	}
	if w.Checks.MinRows > 0 {
		fields.Set("min_rows", strconv.FormatInt(w.Checks.MinRows, 10))
	}
	if change := w.Checks.MaxRowChange; change != nil {
		fields.Set("max_row_change", record.SpellFraction(*change))
	}
	for _, channel := range w.Notify {
		fields[notifyPrefix+channel] = tick(true)
	}
	return fields
}

// conditionLine puts a condition in quotes if a line of a text area would not keep it as it is.
func conditionLine(r record.Requirement) string {
	text := r.String()
	if _, err := strconv.Unquote(text); err == nil || text != strings.TrimSpace(text) || strings.ContainsAny(text, "\r\n") {
		return strconv.Quote(text)
	}
	return text
}

func parseConditionLine(line string) record.Requirement {
	if text, err := strconv.Unquote(line); err == nil {
		line = text
	}
	return record.ParseRequirement(line)
}

// watchChanges returns what the form changes in the watch that is stored now. What the visitor left alone stays as somebody else may have set it.
func (f form) watchChanges(stored record.Watch) (changes record.WatchChanges, err error) {
	checks := stored.Checks
	for _, name := range checkNames {
		text := cmp.Or(strings.TrimSpace(f.Get(name)), f.Get(suggestedPrefix+name))
		if name == "not_null" { // the one check to which a ticked box can add
			text = strings.Trim(f.Get(suggestedPrefix+name)+","+strings.TrimSpace(f.Get(name)), ",")
		}
		if f.changed(name) == nil && !f.Has(suggestedPrefix+name) {
			continue
		}
		if changes.Checks = &checks; setCheck(&checks, name, text) != nil {
			return changes, refusal.Invalid("The check `%s` is a number, and %.20q is not.", name, text)
		}
	}
	if every := f.changed("expect_every"); every != nil {
		changes.ExpectEvery = new(record.Period(strings.TrimSpace(*every)))
	}
	channels := slices.DeleteFunc(slices.Clone(stored.Notify), func(name string) bool { return f.changed(notifyPrefix+name) != nil })
	for name := range f.changedUnder(notifyPrefix) {
		channels = append(channels, name)
	}
	if slices.Sort(channels); !slices.Equal(channels, slices.Sorted(slices.Values(stored.Notify))) {
		changes.Notify = new(append([]string{}, channels...))
	}
	return changes, nil
}

func setCheck(checks *record.Checks, name, text string) (err error) {
	switch name {
	case "min_rows":
		checks.MinRows, err = strconv.ParseInt(cmp.Or(strings.ReplaceAll(text, ",", ""), "0"), 10, 64)
	case "max_row_change":
		if checks.MaxRowChange = nil; text != "" { // the field is in percent, with or without the sign
			checks.MaxRowChange = new(float64)
			*checks.MaxRowChange, err = record.ParseFraction(strings.TrimSuffix(text, "%") + "%")
		}
	case "unique":
		checks.Unique = record.SplitList(text)
	case "not_null":
		checks.NotNull = nil
		for _, column := range record.SplitList(text) {
			if !slices.Contains(checks.NotNull, column) {
				checks.NotNull = append(checks.NotNull, column)
			}
		}
	case "require":
		checks.Require = nil
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				checks.Require = append(checks.Require, parseConditionLine(line))
			}
		}
	}
	return err
}

// channelsIn returns the names of those whose boxes are ticked.
func channelsIn(fields url.Values) (names []string) {
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if name, is := strings.CutPrefix(field, notifyPrefix); is && fields.Get(field) == "true" {
			names = append(names, name)
		}
	}
	return names
}

func (f form) changedChannels() bool { return !slices.Equal(channelsIn(f.Values), channelsIn(f.was())) }

// NeedsWatch reports whether a table is, or should be, watched in any way.
func (f form) NeedsWatch() bool {
	return f.Needs(append([]string{"checks", "expect_every", "notify"}, checkNames...)...) || len(channelsIn(f.Values)) > 0
}

// channelBoxes has one for each channel that the visitor may name, and for any other that is ticked, so that it can be cleared.
func (v *visit) channelBoxes(f form) (boxes []field) {
	channels := v.registry.Channels(v.caller)
	for _, name := range channelsIn(f.Values) {
		if !slices.ContainsFunc(channels, func(c registry.Channel) bool { return c.Name == name }) {
			channels = append(channels, registry.Channel{Name: name})
		}
	}
	for _, c := range channels {
		boxes = append(boxes, field{control: control{Label: "Notify " + c.Name, Hint: c.Description}, Name: notifyPrefix + c.Name, Value: f.Get(notifyPrefix + c.Name)})
	}
	return boxes
}

// suggestion is a check that the previewed version passes, as a box.
type suggestion struct {
	Name, Value, Label string
	Ticked             bool
}

// Suggestions returns a box for each check that the preview suggests. One that was ticked stays as it is, with or without a preview.
func (c registerCard) Suggestions() (boxes []suggestion) {
	var suggested url.Values
	if c.Preview != nil {
		suggested = watchFields(record.Watch{Checks: c.Preview.SuggestedChecks})
	}
	for _, name := range checkNames {
		if value := cmp.Or(c.Get(suggestedPrefix+name), suggested.Get(name)); value != "" && name != "require" {
			boxes = append(boxes, suggestion{suggestedPrefix + name, value, spellCheck(name, value), c.Has(suggestedPrefix + name)})
		}
	}
	return boxes
}

var checkSentences = map[string]string{
	"min_rows": "It has at least %s rows", "max_row_change": "Its row count changes by at most %s", "unique": "No two rows have the same %s", "not_null": "Every row has %s",
}

func spellCheck(name, value string) string {
	if name == "min_rows" && value == "1" {
		return "It has at least 1 row"
	}
	return fmt.Sprintf(checkSentences[name], strings.Join(record.SplitList(value), ", "))
}

// spellChecks returns a phrase for each of a table's.
func spellChecks(checks record.Checks) (phrases []string) {
	fields := watchFields(record.Watch{Checks: checks})
	for _, name := range checkNames {
		if value := fields.Get(name); value != "" && name != "require" {
			phrases = append(phrases, spellCheck(name, value))
		}
	}
	for _, r := range checks.Require {
		values, _ := r.Values() // a stored one has been checked
		r.Value, _ = json.Marshal(values)
		phrases = append(phrases, spellConditions([]managed.Condition{managed.Condition(r)}))
	}
	return phrases
}
