package registry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// changedChoices returns a phrase for each choice that differs, such as `on_schema_change from "freeze" to "follow"`.
func changedChoices(was, now record.Settings) []string {
	return phraseChanges(was, now, func(name string, from, to json.RawMessage) string {
		return fmt.Sprintf("%s from %s to %s", name, cmp.Or(string(from), "unset"), cmp.Or(string(to), "unset"))
	})
}

// mentionedChoices is changedChoices for a message, in which each surface names the options its own way.
func mentionedChoices(was, now record.Settings) []string {
	return phraseChanges(was, now, func(name string, from, to json.RawMessage) string {
		option := "`" + strings.TrimPrefix(strings.TrimPrefix(name, "options."), "checks.") + "`"
		if column, isType := strings.CutPrefix(name, "column_types."); isType {
			option = fmt.Sprintf("`column_types` of %q", column)
		}
		if name == "checks.require" {
			from, to = spellConditions(was.Checks), spellConditions(now.Checks)
		}
		return fmt.Sprintf("%s from %s to %s", option, cmp.Or(refusal.Mention(from), "unset"), cmp.Or(refusal.Mention(to), "unset"))
	})
}

func spellConditions(checks record.Checks) (text json.RawMessage) {
	var conditions []string
	for _, r := range checks.Require {
		conditions = append(conditions, r.String())
	}
	if len(conditions) > 0 {
		text, _ = json.Marshal(strings.Join(conditions, " and ")) // a string always encodes
	}
	return text
}

func phraseChanges(was, now record.Settings, phrase func(name string, from, to json.RawMessage) string) (phrases []string) {
	before, after := spelled(was), spelled(now)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !bytes.Equal(before[name], after[name]) {
			phrases = append(phrases, phrase(name, before[name], after[name]))
		}
	}
	return phrases
}

// spelled returns each choice as a request writes it, so that one added to Settings cannot be forgotten here.
func spelled(settings record.Settings) map[string]json.RawMessage {
	var choices map[string]json.RawMessage
	whole, _ := json.Marshal(settings) // it holds nothing that JSON cannot
	_ = json.Unmarshal(whole, &choices)
	for name, value := range maps.Clone(choices) {
		var group map[string]json.RawMessage
		if json.Unmarshal(value, &group) != nil {
			continue
		}
		delete(choices, name)
		for member, value := range group {
			choices[name+"."+member] = value
		}
	}
	return choices
}

// replacementNotes tell somebody who registers over a table what they changed, perhaps by leaving it out.
func replacementNotes(held record.Listed, reg record.Registration) (notes []string) {
	if held.FileID != reg.FileID {
		notes = append(notes, fmt.Sprintf("This replaces the table of that name over another file, %q.", held.File().Label()))
		if team := held.File().Keepers().Maintainers; len(team) > 0 {
			notes = append(notes, fmt.Sprintf("That file's maintainers (%s) keep the table only if they maintain this file too.", strings.Join(team, ", ")))
		}
	}
	if held.Owner != reg.Owner {
		notes = append(notes, fmt.Sprintf("This takes the table over from %s.", held.Owner))
	}
	if changed := mentionedChoices(held.Settings, reg.Settings); len(changed) > 0 {
		note := fmt.Sprintf("This changes the table's choices: %s.", strings.Join(changed, ", "))
		if resetsAny(held.Settings, reg.Settings) {
			note += " Registering resets those that are left out; editing the table keeps them."
		}
		notes = append(notes, note)
	}
	return notes
}

// resetsAny reports whether a choice goes back to what it is when it is left out.
func resetsAny(was, now record.Settings) bool {
	usual, _ := Choices{}.settings() // which are valid
	leftOut, after := spelled(usual), spelled(now)
	for name, before := range spelled(was) {
		if !bytes.Equal(before, after[name]) && bytes.Equal(after[name], leftOut[name]) {
			return true
		}
	}
	return false
}

// columnNotes tell a caller how their call changes a table's columns, and whether that goes past its rule.
func columnNotes(held record.Registration, columns []report.Column) []string {
	difference := admission.Compare(held.Served.Columns, columns)
	switch {
	case difference.String() == "":
		return nil
	case difference.Breach(held.Settings.OnSchemaChange) != nil:
		return []string{fmt.Sprintf("This changes the table's columns (%s), although its `on_schema_change` was `%s`.", difference, held.Settings.OnSchemaChange)}
	}
	return []string{fmt.Sprintf("This changes the table's columns (%s).", difference)}
}
