package trino

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAStatementWithNoWorkLeftIsIdle(t *testing.T) {
	for _, c := range []struct {
		state         string
		drivers, done int
		idle          bool
	}{{"QUEUED", 0, 0, true}, {"PLANNING", 0, 0, false}, {"RUNNING", 4, 3, false}, {"RUNNING", 4, 4, true}} {
		q := queryInfo{State: c.state}
		q.QueryStats.TotalDrivers, q.QueryStats.CompletedDrivers = c.drivers, c.done
		assert.Equal(t, c.idle, q.isIdle(), "%v", c)
	}
}
