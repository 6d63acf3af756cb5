package e2e_test

import (
	"testing"

	"github.com/tablemount/tablemount/test/harness"
)

func TestMain(m *testing.M) { harness.RunSuite(m) }
