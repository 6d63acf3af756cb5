package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/tablemount/tablemount/shared/client"
)

// progress returns what draws a transfer's bar, and what erases it. Only a terminal gets one.
func (c console) progress(verb string) (report client.Progress, erase func()) {
	if b := c.bar(verb, byteSize); b != nil {
		return b.draw, b.erase
	}
	return nil, func() {}
}

// backfillProgress returns what draws a bar for each stage of a folder's backfill, or nil.
func (c console) backfillProgress() func(client.Advance) {
	if b := c.bar("", countedParts); b != nil {
		return b.advance
	}
	return nil
}

func countedParts(n int64) string { return counted(n, "part") }

func (b *progressBar) advance(to client.Advance) {
	if to.Total == 0 {
		b.erase()
		return
	}
	if verb := strings.ToUpper(to.Stage[:1]) + to.Stage[1:]; verb != b.verb {
		b.verb, b.started = verb, time.Time{}
	}
	b.draw(int64(to.Done), int64(to.Total))
}

func (c console) bar(verb string, amount func(int64) string) *progressBar {
	if !isTerminal(c.errOut) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	b := &progressBar{out: c.errOut, verb: verb, amount: amount, columns: 80}
	if columns, _, err := term.GetSize(int(c.errOut.(*os.File).Fd())); err == nil && columns > 0 {
		b.columns = columns
	}
	return b
}

type progressBar struct {
	out    io.Writer
	verb   string
	amount func(int64) string
	// first is what was done when it started.
	first          int64
	columns        int
	started, drawn time.Time
}

const eraseLine = "\r\x1b[K"

func (b *progressBar) draw(done, total int64) {
	now := time.Now()
	if b.started.IsZero() {
		b.started, b.first = now, done
	}
	if done != total && now.Sub(b.drawn) < 100*time.Millisecond {
		return
	}
	b.drawn = now
	line := b.verb + " " + b.amount(done)
	if total > 0 {
		const slots = 24
		filled := int(slots * min(done, total) / total)
		line = fmt.Sprintf("%s [%s%s] %3d%%  %s of %s", b.verb, strings.Repeat("=", filled), strings.Repeat(" ", slots-filled),
			100*done/total, b.amount(done), b.amount(total))
	}
	if elapsed := now.Sub(b.started).Seconds(); elapsed >= 1 {
		line += "  " + b.amount(int64(float64(max(done-b.first, 0))/elapsed)) + "/s"
	}
	// A line that wraps cannot be drawn over.
	fmt.Fprint(b.out, eraseLine+line[:min(len(line), b.columns-1)])
	if done == total {
		b.erase() // the service may still have much to say, on this line
	}
}

func (b *progressBar) erase() {
	if !b.drawn.IsZero() {
		fmt.Fprint(b.out, eraseLine)
	}
}
