package inspect

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAVersionsNameTellsItsOwnFormat(t *testing.T) {
	for _, c := range [][3]string{
		{"a.csv", "", "a.csv"}, {"a.csv", "b.CSV", "a.csv"}, {"a.csv", "b.txt", "a.csv"}, {"a.csv", "b.2026-01", "a.csv"},
		{"a.csv", "b.jsonl", "a.jsonl"}, {"a.csv", "b.csv.gz", "a.csv.gz"}, {"a.csv", "b.gz", "a.csv.gz"}, {"a.csv.gz", "b.csv", "a.csv"},
		{"a.v1.jsonl.gz", "b.parquet", "a.v1.parquet"}, {"a.csv", "b.xlsx", "a.xlsx"},
	} {
		assert.Equal(t, c[2], VersionName(c[0], c[1]), c)
	}
}
