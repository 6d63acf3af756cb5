package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

func TestWhatReadACSVBeforeReportsKeepsBasicDetection(t *testing.T) {
	for _, fixture := range []string{"testdata/00006.sql", "testdata/00010.sql"} {
		read := upgraded(t, fixture).read()
		var tables, subscriptions int
		for _, reg := range read.Registrations {
			isCSV := reg.Served.Format == report.CSV
			if assert.Equal(t, isCSV, reg.Settings.Options.Detection == report.BasicDetection, reg.Table) && isCSV {
				tables++
			}
		}
		for _, table := range read.ManagedTables {
			if sub := table.Subscription; sub != nil && assert.NotNil(t, sub.Reading, table.Name) {
				assert.Equal(t, report.BasicDetection, sub.Reading.Options.Detection, table.Name)
				subscriptions++
			}
		}
		assert.NotZero(t, tables, fixture)
		assert.NotZero(t, subscriptions, fixture)
	}
}
