package trino

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// textTimes has the driver hand over one query's dates and times as the engine wrote them. Its own
// parser fails outside the years 0 to 9999, drops picoseconds, and cannot be turned off.
type textTimes struct {
	// columns are the result's, as they were before their times were declared to be text.
	columns atomic.Pointer[[]engineColumn]
}

type engineColumn struct{ TypeSignature struct{ RawType string } }

type textTimesKey struct{}

func withTextTimes(ctx context.Context) (context.Context, *textTimes) {
	times := &textTimes{}
	return context.WithValue(ctx, textTimesKey{}, times), times
}

// restore gives the columns of dates and times their own types again. Nested types keep theirs anyway.
func (t *textTimes) restore(columns []ResultColumn) {
	if before := t.columns.Load(); before != nil && len(*before) == len(columns) {
		for i, column := range *before {
			if name := strings.ToUpper(column.TypeSignature.RawType); isTemporal(name) {
				columns[i].Type = name
			}
		}
	}
}

func isTemporal(sqlType string) bool { return sqlType == "DATE" || strings.HasPrefix(sqlType, "TIME") }

var temporalSignature = regexp.MustCompile(`"rawType"\s*:\s*"(date|time(stamp)?( with time zone)?)"`)

// retype declares the times among an answer's columns to be text. Its rows, which may spell anything, are not touched.
func (t *textTimes) retype(answer []byte) []byte {
	var found struct{ Columns json.RawMessage }
	var columns []engineColumn
	if json.Unmarshal(answer, &found) != nil || json.Unmarshal(found.Columns, &columns) != nil || len(columns) == 0 {
		return answer
	}
	t.columns.Store(&columns)
	return bytes.Replace(answer, found.Columns, temporalSignature.ReplaceAll(found.Columns, []byte(`"rawType":"varchar"`)), 1)
}

// retyping applies a query's textTimes until an answer has columns, since the driver goes by the first that has.
type retyping struct{ http.RoundTripper }

func (r retyping) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	times, asked := request.Context().Value(textTimesKey{}).(*textTimes)
	if err != nil || !asked || request.Method != http.MethodGet || times.columns.Load() != nil {
		return response, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(times.retype(answer))), -1
	return response, nil
}

var timeParts = regexp.MustCompile(`^((?:\S+ )?\d\d:\d\d:\d\d)(\.\d+)? ?(.*)$`)

// shortTime drops the zeros that end a time's fraction, and gives its zone as an offset. Outside the years 0 to 9999 a zone keeps its name.
func shortTime(text string) string {
	parts := timeParts.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	clock, fraction, zone := parts[1], strings.TrimSuffix(strings.TrimRight(parts[2], "0"), "."), parts[3]
	switch {
	case zone == "UTC" || zone == "+00:00":
		return clock + fraction + "Z"
	case zone == "" || zone[0] == '+' || zone[0] == '-':
		return clock + fraction + zone
	}
	if location, err := time.LoadLocation(zone); err == nil {
		if at, err := time.ParseInLocation(time.DateTime, clock, location); err == nil {
			return at.Format(time.DateTime) + fraction + at.Format("Z07:00")
		}
	}
	return clock + fraction + " " + zone
}
