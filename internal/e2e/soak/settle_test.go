package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// rest ends the faults, and waits until every world is as wanted and stays so
// for two polls without a write.
func (r *run) rest() {
	r.t.Helper()
	r.stormy.Store(false)
	r.outages.Wait()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	lengths := func() (out []int) {
		for _, w := range r.worlds {
			_, n := w.snapshot()
			out = append(out, n, int(w.writing.Load()))
		}
		return out
	}
	settled := func() error {
		var errs []error
		for _, w := range r.worlds {
			errs = append(errs, w.settled())
		}
		return errors.Join(errs...)
	}
	err := testbed.Eventually(ctx, func() error {
		if err := settled(); err != nil {
			time.Sleep(time.Second)
			return err
		}
		before := lengths()
		if time.Sleep(2 * poll); !slices.Equal(before, lengths()) {
			return errors.New("the providers keep writing")
		}
		return settled()
	})
	if err != nil {
		r.t.Fatalf("stuck after the faults ended:\n%v", err)
	}
	for _, w := range r.worlds {
		w.note(Rest{})
	}
}

// settled compares the backend and both clusters with what the test wants.
func (w *world) settled() error {
	if w.writing.Load() > 0 {
		return fmt.Errorf("%s: a write is on its way", w.name)
	}
	state, _ := w.snapshot()
	wanted := map[Spot][]*object{}
	for _, o := range w.objects {
		if m := o.get(); o.version == 0 && m != nil {
			return fmt.Errorf("%s is not deleted: %s", o, m.GetCondition(xpv2.TypeSynced).Message)
		}
		for _, spot := range o.wants() {
			if _, there := state.Shares[spot].Entries[o.holder]; !there {
				return fmt.Errorf("%s is not in %v: %v", o, spot, o.get().GetCondition(xpv2.TypeReady))
			}
			wanted[spot] = append(wanted[spot], o)
		}
	}
	for spot, share := range state.Shares {
		for h := range share.Entries {
			if !slices.ContainsFunc(wanted[spot], func(o *object) bool { return o.holder == h }) {
				return w.orphan(spot, h)
			}
		}
		if !slices.ContainsFunc(wanted[spot], func(o *object) bool { return o.version == share.Version && share.Entries[o.holder] == share.Live }) {
			return fmt.Errorf("%s: %v has %+v, which no object wants", w.name, spot, share)
		}
	}
	for _, o := range w.objects {
		if err := o.truthful(state); err != nil {
			return err
		}
	}
	return nil
}

// orphan reports an entry that nothing wants. Where the provider's stated limits
// allow for it, it is released, as a person would.
func (w *world) orphan(spot Spot, h Holder) error {
	w.mu.Lock()
	excused := w.excused[h]
	w.mu.Unlock()
	// An object that still knows of the place takes itself out.
	for _, o := range w.objects {
		if o.holder == h && o.version != 0 && o.remembers(spot) {
			excused = false
		}
	}
	if excused {
		var err error
		w.commit(nil, time.Now(), func() { err = w.store.release(w.t.Context(), spot.Document, h) })
		w.must(err)
		w.tally.add("orphan released")
	}
	return fmt.Errorf("%s: %v has the orphan %v", w.name, spot, h)
}

// truthful checks the object's conditions against the backend.
func (o *object) truthful(state State) error {
	if o.version == 0 {
		return nil
	}
	ready, upToDate := true, true
	for _, spot := range o.wants() {
		share := state.Shares[spot]
		ready = ready && share.Entries[o.holder] != ""
		upToDate = upToDate && ready && share.Version == o.version
	}
	m := o.get()
	for t, want := range map[xpv2.ConditionType]bool{xpv2.TypeReady: ready, xpv2.TypeUpToDate: upToDate} {
		c := m.GetCondition(t)
		if c.Status == corev1.ConditionUnknown || (c.Status == corev1.ConditionTrue) != want || c.ObservedGeneration != m.GetGeneration() {
			return fmt.Errorf("%s, at generation %d, should have %s %v: %+v", o, m.GetGeneration(), t, want, c)
		}
	}
	return nil
}
