package soak

import (
	"context"
	"fmt"
	"time"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// outliveLock holds a write of eu's until its lock has expired and us has edited
// the same document. It returns how long us's edit then stays undone.
func (w *world) outliveLock() time.Duration {
	w.t.Helper()
	eu, us := w.objects[0], w.objects[len(w.slots)+1]
	edit := func(o *object) int {
		if o.version == 0 {
			o.create(o.nextVersion(), 0)
		} else {
			o.update(o.nextVersion(), 0)
		}
		return o.version
	}
	edit(eu)
	old := edit(us)
	w.rest()

	held, landed := make(chan struct{}), make(chan time.Time, 1)
	w.gates[0].mu.Lock()
	w.gates[0].next = &fault{name: "write that outlives its lock", stage: func(x exchange) {
		close(held)
		w.await(us, func(version int) bool { return version > old })
		// Both clusters are at rest, so only a poll can notice what comes next.
		time.Sleep(2 * settle)
		x.backend()
		landed <- time.Now()
	}}
	w.gates[0].mu.Unlock()
	edit(eu)
	select {
	case <-held:
	case <-time.After(patience):
		w.t.Fatalf("%s never writes", eu)
	}
	spot, version := us.wants()[0], edit(us)
	at := <-landed
	w.await(us, func(v int) bool { return v == version })
	took := time.Since(at)

	w.mu.Lock()
	defer w.mu.Unlock()
	for i := len(w.history) - 1; ; i-- {
		if write, ok := w.history[i].(Write); ok && write.Late {
			if write.State.Shares[spot].Version != old {
				w.t.Errorf("%s: the late write undid nothing", w.name)
			}
			return took
		}
	}
}

// await waits until the version in an object's first spot passes a test.
func (w *world) await(o *object, test func(version int) bool) {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	spot := o.spots(o.cluster.Name, 0)[0]
	if err := testbed.Eventually(ctx, func() error {
		if state, _ := w.snapshot(); !test(state.Shares[spot].Version) {
			return fmt.Errorf("%v of %s stays at version %d", spot, w.name, state.Shares[spot].Version)
		}
		return nil
	}); err != nil {
		w.t.Error(err)
	}
}
