package main

import (
	"cmp"
	"strings"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// flagNames are the options whose flags are not named after them.
var flagNames = map[refusal.Option]string{
	"table_name": "--name", "column_types": "--column-type", "columns": "--column-type", "null_values": "--null-value", "uri": "address", "replace": "replacing",
	"checks": "checks", "reference": "reference with --to",
}

func flagOf(option refusal.Option) string {
	return cmp.Or(flagNames[option], "--"+strings.ToLower(strings.ReplaceAll(string(option), "_", "-")))
}

// inFlags returns a message of the service with flags in place of the API's options.
func inFlags(message string) string {
	return refusal.Reword(message, func(option refusal.Option, value string) string { return cmp.Or(value, flagOf(option)) })
}

// shellQuoted quotes somebody else's text for a command that may be pasted.
func shellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func shownAs(file client.Source) string { return record.Source(file).Shown() }
