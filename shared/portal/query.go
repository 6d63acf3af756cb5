package portal

import (
	"net/url"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/registry"
)

// queryCard is the form that runs a statement, on a table's page of either kind.
type queryCard struct {
	form
	Connection string
	Result     *queryResult
}

// queryResult says when it was got, since reloading its page does not run the statement again.
type queryResult struct {
	Grid *grid
	At   time.Time
}

func (v *visit) queryCard(connection, sample string) queryCard {
	f := v.form("query", url.Values{"sql": {sample}})
	return queryCard{form: f, Connection: connection, Result: resultOf[queryResult](f)}
}

func (v *visit) runQuery(f form, connection string) error {
	v.reply.Result = nil
	sql := strings.ReplaceAll(f.Get("sql"), "\r\n", "\n") // a browser sends every line break as CRLF
	result, err := v.registry.Queries().Run(v.ctx, v.caller, registry.QueryRequest{Connection: connection, SQL: sql, MaxRows: shownRows})
	if err != nil {
		return err
	}
	return show(v, f, queryResult{Grid: resultGrid(result), At: time.Now()})
}
