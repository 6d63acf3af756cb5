package main

import (
	"strings"

	"github.com/spf13/cobra"
)

const rootHelp = `Query a CSV, JSON, Parquet or Excel file in S3, or a folder of them, as a Trino table.

Commands call the service that --url and --token name, or else TABLEMOUNT_URL and
TABLEMOUNT_TOKEN. With neither, they call the local stack.

Exit codes:
  0  done                                   4  no such file or table
  1  a file, query or check was refused     5  the name is taken, or another conflict
  2  the command line is wrong              6  the service failed or did not answer
  3  the token is not accepted or allowed   7  done in part`

const rootExample = `  tablemount local up
  tablemount mount vendors.csv
  tablemount query 'SELECT count(*) FROM analyst_vendors'`

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addCobraCommands makes help and completion early, to give them examples like every other page.
func addCobraCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "tablemount help mount",
		"completion":            "source <(tablemount completion bash)",
		"completion bash":       "source <(tablemount completion bash)",
		"completion zsh":        "source <(tablemount completion zsh)",
		"completion fish":       "tablemount completion fish | source",
		"completion powershell": "tablemount completion powershell | Out-String | Invoke-Expression",
	} {
		cmd, _, err := root.Find(strings.Fields(path))
		cobra.CheckErr(err)
		cmd.Example = "  " + example
	}
}
