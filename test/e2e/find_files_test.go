package e2e_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func labelsOf(found []files.Description) (labels []string) {
	for _, file := range found {
		labels = append(labels, file.Label)
	}
	return labels
}

func TestEverySurfaceFindsAFileByNameLocationOrVersion(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("acme/keys_1.csv", stores)
	d.Drop("bolt/keys_2.csv", stores)
	acme := d.Analyst.AddObject("acme/", "*.csv")
	d.Analyst.AddObject("bolt/", "*.csv")
	time.Sleep(time.Second) // a drop folder's newest object is told by whole seconds
	d.Drop("acme/keys_3.csv", stores).Deliver()

	a, sh := newAgent(t, d, d.Analyst), d.Analyst.Shell()
	for name, find := range map[string]func(text, sort string) []string{
		"REST": func(text, sort string) []string {
			return labelsOf(harness.Get[files.Listing](d.Analyst, "objects?"+url.Values{"q": {text}, "sort": {sort}}.Encode()).Files)
		},
		"CLI": func(text, sort string) []string {
			return labelsOf(harness.Printed[[]files.Description](sh, 0, "files", "--search", text, "--sort", sort))
		},
		"MCP": func(text, sort string) (labels []string) {
			for _, hit := range a.call("search", toolArgs{"query": text, "sort": sort}).objects("hits") {
				labels = append(labels, hit.text("label"))
			}
			return labels
		},
	} {
		assert.Equal(t, []string{"bolt/*.csv", "acme/*.csv"}, find("s3://"+d.DropBucket, "created"), name)
		assert.Equal(t, []string{"acme/*.csv", "bolt/*.csv"}, find("", "modified"), name)
		for _, text := range []string{"ACME", "acme/*.csv", "keys_3", "v2", "vendor version 2", acme.Reference} {
			assert.Equal(t, []string{"acme/*.csv"}, find(text, "created"), "%s: %s", name, text)
		}
		assert.Empty(t, find("bolt v2", "created"), name)
	}
	d.Analyst.Register(acme, registry.Choices{TableName: "t"})
	assert.Contains(t, sh.Run("tables", "--file", "acme/*.csv").Exits(0).Stdout, "acme/*.csv")
}

func TestEverySurfaceWritesAVersionInAnotherFormat(t *testing.T) {
	t.Parallel()
	const record = `{"id":"7","name":"west"}` + "\n"
	d := harness.New(t)
	file, sh := d.Analyst.Upload("stores.csv", stores), d.Analyst.Shell()
	table := d.Analyst.Register(file, registry.Choices{})
	for name, write := range map[string]func(){
		"REST": func() { d.Analyst.Do("PUT", file.Path("content")+"?name=b.jsonl", record) },
		"CLI":  func() { sh.Run("push", sh.Write("b.jsonl", record), "--to", file.Reference).Exits(0) },
		"MCP": func() {
			newAgent(t, d, d.Analyst).call("manage_resource", toolArgs{"action": "replace_content", "reference": file.Reference, "name": "b.jsonl", "content": record})
		},
	} {
		write()
		assert.Equal(t, 1, harness.Get[files.Listing](d.Analyst, "resources?q=stores.jsonl").Total, name)
		assert.Equal(t, []string{`["7","west"]`}, d.Contents(table), name)
		d.Analyst.Write(file, stores)
		assert.Len(t, d.Contents(table), 2, name)
	}
	sh.Run("files", "get", "stores.csv", "--version", "2").Exits(0)
	assert.Equal(t, record, sh.Read("stores.jsonl"))
}
