package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// usage is what one run of a program took.
type usage struct {
	wall, cpu time.Duration
	peakBytes int64
}

// measure runs a command, which must succeed.
func measure(ctx context.Context, command []string) (usage, error) {
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &output
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%q: %w: %s", command, err, &output)
	}
	used := usage{wall: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	if system, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		used.peakBytes = system.Maxrss
	}
	if runtime.GOOS != "darwin" { // Only macOS counts in bytes.
		used.peakBytes <<= 10
	}
	return used, nil
}

// sideBySide returns each command's median times and highest peak. The commands take turns, so that a busy
// moment costs them alike, and the first round only warms the page cache.
func (b *bench) sideBySide(ctx context.Context, commands ...[]string) ([]usage, error) {
	walls, cpus := make([][]time.Duration, len(commands)), make([][]time.Duration, len(commands))
	peaks := make([]int64, len(commands))
	for range b.runs + 1 {
		for i, command := range commands {
			used, err := measure(ctx, command)
			if err != nil {
				return nil, err
			}
			walls[i], cpus[i], peaks[i] = append(walls[i], used.wall), append(cpus[i], used.cpu), max(peaks[i], used.peakBytes)
		}
	}
	medians := make([]usage, len(commands))
	for i := range medians {
		medians[i] = usage{wall: median(walls[i][1:]), cpu: median(cpus[i][1:]), peakBytes: peaks[i]}
	}
	return medians, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
