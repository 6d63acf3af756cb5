package trino

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
)

// engineColumn is a result's column as the protocol gives it.
type engineColumn struct {
	Name, Type    string
	TypeSignature signature
}

// listed spells the column's type as a Result does: of a scalar's parameters, only a DECIMAL's are kept.
func (c engineColumn) listed() ResultColumn {
	switch t := c.TypeSignature.DataType; {
	case t.Nested():
		return ResultColumn{c.Name, strings.ToUpper(c.Type)}
	case t.Base == "DECIMAL":
		return ResultColumn{c.Name, fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)}
	default:
		return ResultColumn{c.Name, t.Base}
	}
}

// description takes a query's columns from the engine's answer, and has the driver hand over their dates and times as
// text. Its own parser fails outside the years 0 to 9999, drops picoseconds, and cannot be turned off.
type description struct {
	columns atomic.Pointer[[]engineColumn]
}

type descriptionKey struct{}

func describing(ctx context.Context) (context.Context, *description) {
	d := &description{}
	return context.WithValue(ctx, descriptionKey{}, d), d
}

// found returns no columns for a statement without a result.
func (d *description) found() []engineColumn {
	if columns := d.columns.Load(); columns != nil {
		return *columns
	}
	return nil
}

var temporalSignature = regexp.MustCompile(`"rawType"\s*:\s*"(date|time(stamp)?( with time zone)?)"`)

// retype keeps an answer's columns, and declares the times among them to be text. Its rows, which may spell anything, are not touched.
func (d *description) retype(answer []byte) []byte {
	var found struct{ Columns json.RawMessage }
	var columns []engineColumn
	if json.Unmarshal(answer, &found) != nil || json.Unmarshal(found.Columns, &columns) != nil || len(columns) == 0 {
		return answer
	}
	d.columns.Store(&columns)
	return bytes.Replace(answer, found.Columns, temporalSignature.ReplaceAll(found.Columns, []byte(`"rawType":"varchar"`)), 1)
}

// retyping applies a query's description until an answer has columns, since the driver goes by the first that has.
type retyping struct{ http.RoundTripper }

func (r retyping) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	d, asked := request.Context().Value(descriptionKey{}).(*description)
	if err != nil || !asked || d.found() != nil {
		return response, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(d.retype(answer))), -1
	return response, nil
}
