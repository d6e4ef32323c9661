package soak

import (
	"errors"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// eventually waits until a check passes, and otherwise gives its last error.
func eventually(every time.Duration, check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(every) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// rest ends the faults, and waits until every backend is as wanted and stays so
// for two polls without a write.
func (r *Run) rest() {
	r.t.Helper()
	r.faulty.Store(false)
	r.outages.Wait()
	writes := func() (out []int) {
		for _, b := range r.backends {
			_, n := b.snapshot()
			out = append(out, n, int(b.writing.Load()))
		}
		return out
	}
	settled := func() (err error) {
		for _, b := range r.backends {
			err = errors.Join(err, b.settled())
		}
		return err
	}
	err := eventually(time.Second, func() error {
		if err := settled(); err != nil {
			return err
		}
		before := writes()
		if time.Sleep(2 * Poll); !slices.Equal(before, writes()) {
			return errors.New("the providers keep writing")
		}
		return settled()
	})
	if err != nil {
		r.t.Errorf("stuck after the faults ended:\n%v", err)
	}
	if r.t.Failed() {
		r.t.FailNow()
	}
	for _, b := range r.backends {
		b.note(rest{})
	}
}

// settled compares the backend and all clusters with what the test wants.
func (b *backendUnderTest) settled() (err error) {
	if b.writing.Load() > 0 {
		return fmt.Errorf("%s: a write is on its way", b.Name)
	}
	shares, _ := b.snapshot()
	wanted := map[place][]*object{}
	for _, o := range b.objects {
		if o.version == 0 {
			if m := o.get(); m != nil {
				return fmt.Errorf("%s is not deleted: %s", o, m.GetCondition(xpv2.TypeSynced).Message)
			}
		}
		for _, p := range o.wants() {
			if _, there := shares[p].entries[o.holder]; !there {
				ready := o.get().GetCondition(xpv2.TypeReady)
				// An object that waits may need an orphan released, which happens below.
				err = errors.Join(err, fmt.Errorf("%s is not in %v: %v", o, p, ready))
				if ready.Reason != v1alpha1.ReasonWaiting {
					return err
				}
			}
			wanted[p] = append(wanted[p], o)
		}
	}
	for p, s := range shares {
		for h := range s.entries {
			if !slices.ContainsFunc(wanted[p], func(o *object) bool { return o.holder == h }) {
				err = errors.Join(err, b.orphan(p, h))
			}
		}
		isLive := func(o *object) bool {
			return o.version == s.version && s.entries[o.holder] == s.live && s.hasExactly(o)
		}
		if !slices.ContainsFunc(wanted[p], isLive) {
			err = errors.Join(err, fmt.Errorf("%s: %v has %+v, which no object wants", b.Name, p, s))
		}
	}
	for _, o := range b.objects {
		if err == nil {
			err = o.checkConditions(shares)
		}
	}
	return err
}

// orphan reports an entry that nothing wants. Where the provider's stated limits
// allow for it, it is released, as a person would.
func (b *backendUnderTest) orphan(p place, h holder) error {
	b.mu.Lock()
	excused := b.excused[h]
	b.mu.Unlock()
	// An object that still knows of the place takes itself out.
	for _, o := range b.objects {
		if o.holder == h && o.version != 0 && o.remembers(p) {
			excused = false
		}
	}
	if excused {
		for _, name := range b.partsWith(p, h) {
			var err error
			b.commit(nil, name, time.Now(), func() { err = b.Tenant.release(b.t.Context(), name, h) })
			b.must(err)
		}
		b.count("orphans released")
	}
	return fmt.Errorf("%s: %v has the orphan %v", b.Name, p, h)
}

// checkConditions checks that Ready and UpToDate say what the backend has.
func (o *object) checkConditions(shares map[place]share) error {
	if o.version == 0 {
		return nil
	}
	ready, upToDate := true, true
	for _, p := range o.wants() {
		ready = ready && shares[p].entries[o.holder] != ""
		upToDate = upToDate && ready && shares[p].version == o.version
	}
	m := o.get()
	for t, want := range map[xpv2.ConditionType]bool{xpv2.TypeReady: ready, xpv2.TypeUpToDate: upToDate} {
		c := m.GetCondition(t)
		if c.Status == corev1.ConditionUnknown || (c.Status == corev1.ConditionTrue) != want ||
			c.ObservedGeneration != m.GetGeneration() {
			return fmt.Errorf("%s, at generation %d, should have %s %v: %+v", o, m.GetGeneration(), t, want, c)
		}
	}
	return nil
}
