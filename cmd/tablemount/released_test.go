package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tablemount/tablemount/test/compat/released"
)

func TestTheReleasedCommandsAndFlagsStay(t *testing.T) {
	released.Keep(t, "../../contract/released/cli.txt", factsOf(newRootCommand()))
}

// factsOf lists what a script may rely on in a command and those below it, so that loosening one only adds lines.
func factsOf(cmd *cobra.Command) (facts []string) {
	add := func(format string, args ...any) {
		facts = append(facts, cmd.CommandPath()+": "+fmt.Sprintf(format, args...))
	}
	cmd.InitDefaultVersionFlag()
	for _, alias := range cmd.Aliases {
		add("is also %s", alias)
	}
	var required []string
	describe := func(flag *pflag.Flag) {
		add("--%s %s = %q", flag.Name, flag.Value.Type(), flag.DefValue)
		if flag.Shorthand != "" {
			add("-%s is --%s", flag.Shorthand, flag.Name)
		}
		if flag.NoOptDefVal != "" && flag.Value.Type() != "bool" {
			add("--%s alone is %q", flag.Name, flag.NoOptDefVal)
		}
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			required = append(required, "--"+flag.Name)
		}
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	add("requires the flags [%s]", strings.Join(required, " "))
	for n := range 4 {
		if !cmd.HasSubCommands() && cmd.ValidateArgs(slices.Repeat([]string{"a"}, n)) == nil {
			add("takes %d arguments", n)
		}
	}
	for _, below := range cmd.Commands() {
		facts = append(facts, factsOf(below)...)
	}
	return facts
}
