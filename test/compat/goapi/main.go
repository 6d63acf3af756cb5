// Command goapi compares the exported Go API with the last release's, for `make test-api`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
)

// modules are the folders of the modules that others may import.
var modules = []string{".", "infra"}

const releasedPath = "contract/released/go-api.zip"

func main() {
	record := flag.Bool("record", false, "make this API the released one, if it breaks nothing")
	flag.Parse()
	if err := run(*record); err != nil {
		fmt.Fprintln(os.Stderr, "goapi:", err)
		os.Exit(1)
	}
}

func run(record bool) error {
	now, err := load(modules...)
	if err != nil {
		return err
	}
	released, err := os.ReadFile(releasedPath)
	if err != nil && (!record || !errors.Is(err, os.ErrNotExist)) {
		return err
	}
	if err == nil {
		before, err := decode(released)
		if err != nil {
			return fmt.Errorf("%s: %w", releasedPath, err)
		}
		if found := breaks(before, now); len(found) > 0 {
			return fmt.Errorf("these changes would break programs written against the last release:\n  %s\nKeep each name as it was, as a Deprecated wrapper if its work has moved",
				strings.Join(found, "\n  "))
		}
		fmt.Printf("The %d released packages are compatible.\n", len(before))
	}
	if !record {
		return nil
	}
	encoded, err := encode(now)
	if err != nil {
		return err
	}
	return os.WriteFile(releasedPath, encoded, 0o644)
}
