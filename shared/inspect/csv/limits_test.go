package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// endless repeats a pattern, and counts what was read.
type endless struct {
	pattern string
	read    int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.pattern[(e.read+i)%len(e.pattern)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestLimitsHoldToTheByte(t *testing.T) {
	t.Parallel()
	limits := report.Limits{TextBytes: 400, RecordBytes: 20, Columns: 3}
	rows := "a,b\n" + strings.Repeat("1,x\n", 30)
	for text, want := range map[string]refusal.Code{
		rows + "1," + strings.Repeat("x", 18) + "\r\n": "",
		rows + "1," + strings.Repeat("x", 19) + "\n":   codeRecordLimit,
		"a,b,c,,,,,,\n1,2,3\n":                         "",
		"a,b,c,d\n":                                    codeColumnLimit,
		rows + "1,2" + strings.Repeat(`"`, 12):         codeRecordLimit, // once repaired
		rows + strings.Repeat("1,\x80\n", 60):          codeTextLimit,   // once repaired
		rows + strings.Repeat("1,x\n", 70):             codeTextLimit,
	} {
		rep, err := Inspect(t.Context(), textSource(text), report.Options{Limits: limits})
		require.NoError(t, err)
		if want == "" {
			assert.Empty(t, rep.Problems, text)
		} else if assert.NotNil(t, rep.Refusal(), text) {
			assert.Equal(t, want, rep.Refusal().Code, text)
			assert.False(t, rep.Refusal().Repairable)
			assert.Contains(t, rep.Refusal().Cause, "limit")
		}
	}
}

func TestARecordWithoutEndIsRefusedWithoutReadingOn(t *testing.T) {
	t.Parallel()
	for start, pattern := range map[string]string{"a,b\n1,": "x", "a,b\n1,\"": "x,y\n", "a,b\n": ","} {
		var opened []*endless
		src := source{name: "f.csv", size: 10 << 30, open: func() io.Reader {
			opened = append(opened, &endless{pattern: pattern})
			return io.MultiReader(strings.NewReader(start), opened[len(opened)-1])
		}}
		rep, err := Inspect(t.Context(), src, options(report.Overrides{}))
		require.NoError(t, err)
		assert.Equal(t, codeRecordLimit, rep.Refusal().Code)
		assert.EqualValues(t, 2, rep.Refusal().Line)
		read := 0
		for _, rest := range opened {
			read += rest.read
		}
		assert.Less(t, read, 20<<20)
	}
}

func TestRecordsLargerThanABlockAreReadAndRepaired(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 2*headBytes)
	repaired, _ := repairText(t, "a,b\n1,\""+long+"\n"+long+"\"\n2,x\n", report.Overrides{})
	assert.True(t, repaired == "a,b\n1,\""+long+" "+long+"\"\n2,x\n")
	assert.EqualValues(t, 2*len(long)+4, inspectText(t, repaired, report.Overrides{}).CellBytes)
}

func TestBlankRowsThatNoFilterCanTellApartAreRepaired(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("h,", 2*report.MaxFilterColumns) + "\n"
	for i := range report.MaxFilterColumns + 1 {
		text += strings.Repeat(",", i) + "x\n"
	}
	assert.Empty(t, inspectText(t, text, report.Overrides{}).Problems)
	rep := inspectText(t, text+",,\n", report.Overrides{})
	assert.Equal(t, codeBlankRows, rep.Refusal().Code)
	repaired, summary := repairText(t, text+",,\n", report.Overrides{})
	assert.Equal(t, text, repaired)
	assert.Equal(t, "removed 1 blank row", summary)
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestAFailureIsNotBlamedOnTheFile(t *testing.T) {
	t.Parallel()
	failure := errors.New("connection reset")
	text := "a,b\n1,\"x\ny\"\n" + strings.Repeat("1,é\n", headBytes/2)
	for _, cut := range []int{0, 8, 15, len(text) - 2} {
		src := textSource(text)
		src.open = func() io.Reader { return io.MultiReader(strings.NewReader(text[:cut]), iotest.ErrReader(failure)) }
		_, err := Inspect(t.Context(), src, options(report.Overrides{}))
		assert.ErrorIs(t, err, failure)
	}

	_, err := Repair(t.Context(), failingWriter{failure}, textSource(text), options(report.Overrides{}))
	assert.ErrorIs(t, err, failure)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Inspect(ctx, textSource(text), options(report.Overrides{}))
	assert.ErrorIs(t, err, context.Canceled)
}

func mixedRows(count int) string {
	var text bytes.Buffer
	text.WriteString("id,name,price,day\n")
	for i := range count {
		fmt.Fprintf(&text, "%d,\"café, \"\"%d\"\"\",\"%d,5\",31/01/2026 10:00\n%[1]d,12\" pipe,,\n%[1]d,\"a\nb\",,\n", i, i%97, i%1000)
	}
	return text.String()
}

// It is not parallel, because it counts the whole process's allocations.
func TestAllocatesNothingPerRecord(t *testing.T) {
	allocations := func(text string) float64 {
		return testing.AllocsPerRun(1, func() { inspectText(t, text, report.Overrides{}) })
	}
	// Of 120,000 more records. The race detector empties pools at random, which moves the count by a thousand or two.
	assert.Less(t, allocations(mixedRows(60_000)), allocations(mixedRows(20_000))+6000)
}
