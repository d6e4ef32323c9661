package soak

import (
	"fmt"
	"time"
)

// OutliveLock holds a write of the first cluster's until its lock has expired and the
// second has edited the same document. It returns how long that edit then stays undone.
// The first backend must be a ruler with a lock, whose groups can be shared.
func (r *Run) OutliveLock() time.Duration {
	r.t.Helper()
	b := r.backends[0]
	// These are two different SLOs, which meet at their first address.
	slow, other := b.objects[0], b.objects[len(b.objects)/len(r.clusters)+1]
	edit := func(o *object) int {
		if o.version == 0 {
			o.create(o.nextVersion(), 0)
		} else {
			o.update(o.nextVersion(), 0)
		}
		return o.version
	}
	edit(slow)
	old := edit(other)
	r.rest()

	at := other.wants()[0]
	await := func(what string, isIt func(version int) bool) {
		if err := eventually(10*time.Millisecond, func() error {
			if shares, _ := b.snapshot(); !isIt(shares[at].version) {
				return fmt.Errorf("%s: %v stays at version %d", what, at, shares[at].version)
			}
			return nil
		}); err != nil {
			r.t.Error(err)
		}
	}
	isOld, isNew := func(v int) bool { return v == old }, func(v int) bool { return v != old }
	held, landing := make(chan struct{}), make(chan struct{})
	b.gates[0].mu.Lock()
	b.gates[0].next = &fault{name: outlivesLock, hold: func() {
		close(held)
		<-landing
	}}
	b.gates[0].mu.Unlock()
	edit(slow)
	select {
	case <-held:
	case <-time.After(patience):
		r.t.Fatalf("%s never writes", slow)
	}
	edit(other)
	await("the lock does not expire", isNew)
	// Both clusters are at rest after this, so only a poll can notice what comes next.
	time.Sleep(2 * lateWriteLimit)
	close(landing)
	await("the late write undoes nothing", isOld)
	undone := time.Now()
	await("the late write is not repaired", isNew)
	took := time.Since(undone)
	r.rest()
	return took
}
