package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// usualMemory is what the Go runtime may use as long as the input fits well within it.
const usualMemory = 380 << 20

// tuneGarbageCollector suits Go's collector to commands that keep all of their
// input in memory and make much garbage. By default it runs often while the heap
// is small, and lets a large heap double. This makes it run rarely up to
// usualMemory, and lets a larger heap grow by only a half.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(usualMemory)
	go func() {
		// A fixed limit below the live data would make the collector run without a pause.
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(100 * time.Millisecond) {
			metrics.Read(live)
			debug.SetMemoryLimit(max(usualMemory, int64(live[0].Value.Uint64())*3/2))
		}
	}()
}
