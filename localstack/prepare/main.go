// Command prepare runs the command that compiles tablemount, and meanwhile installs what the usual stack lacks.
// It imports only the installer, so that on a first run the downloads begin before the long compile.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/tablemount/tablemount/localstack/install"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(compile []string) error {
	if len(compile) == 0 {
		return errors.New("usage: prepare go build ARGUMENTS")
	}
	in, err := install.Default(os.Stderr)
	if err != nil {
		return err
	}
	steps := []func(context.Context) error{func(ctx context.Context) error {
		return in.Showing("tablemount", "compiling", func() error { return install.Quietly(exec.CommandContext(ctx, compile[0], compile[1:]...)) })
	}}
	if os.Getenv("TABLEMOUNT_STACK") == "" { // a variant installs its own programs when it starts
		steps = append(steps, install.Into(new(string), in.Postgres), install.Into(new(install.Trino), in.Trino), install.Into(new(string), in.Versitygw))
	}
	return install.Together(context.Background(), steps...)
}
