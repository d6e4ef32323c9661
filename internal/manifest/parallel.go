package manifest

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// ChunkSize is how many objects to work on at once. It keeps the cores busy, and
// keeps small the intermediate results that are in memory together.
const ChunkSize = 256

// InParallel calls f for each item on all cores, and gives the results in order.
func InParallel[In, Out any](items []In, f func(In) Out) []Out {
	out := make([]Out, len(items))
	// A few long-lived goroutines avoid growing a new stack for each item.
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				out[i] = f(items[i])
			}
		})
	}
	workers.Wait()
	return out
}
