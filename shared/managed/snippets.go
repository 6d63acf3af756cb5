package managed

import (
	"embed"
	"strings"
	"sync"
	"text/template"
)

// Snippet shows how to connect one engine.
type Snippet struct {
	Engine string `json:"engine" enum:"pyiceberg,spark,trino,duckdb"`
	Title  string `json:"title"`
	Text   string `json:"text"`
}

//go:embed snippets
var snippetFiles embed.FS

var snippetTemplates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(snippetFiles, "snippets/*")) })

var engines = []Snippet{{Engine: "pyiceberg", Title: "PyIceberg"}, {Engine: "spark", Title: "Spark"}, {Engine: "trino", Title: "Trino"}, {Engine: "duckdb", Title: "DuckDB"}}

// snippets needs no escaping: the names are SQL-safe, and the address is one that origin accepted.
func (t *Tables) snippets(issued IssuedToken, table string) (all []Snippet) {
	values := struct {
		URI, Token, Namespace, Table, Endpoint, Region string
		PathStyle, Lends                               bool
	}{
		issued.CatalogURI, issued.Token, t.Lake.Namespace, table, t.Lake.Store.Endpoint(), t.Lake.Store.Region(),
		t.config().Storage.PathStyle, t.Lake.Lender != nil,
	}
	for _, snippet := range engines {
		var text strings.Builder
		_ = snippetTemplates().ExecuteTemplate(&text, snippet.Engine+".txt", values) // every field is there, and a Builder takes all
		snippet.Text = strings.TrimSpace(text.String())
		all = append(all, snippet)
	}
	return all
}
