package soak

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// AnyDocument stands for a document's name if it is not known which one a write changes.
const AnyDocument = ""

// A Tenant is a backend as the test reaches it: directly, and without faults.
type Tenant interface {
	// read reads one document, or all of them for AnyDocument.
	read(ctx context.Context, name string) (map[string]document, error)
	// wipe leaves only the foreign content, as a restore of an old backup would.
	wipe(ctx context.Context) error
	// release takes a holder that has no object out of one document.
	release(ctx context.Context, name string, h holder) error
	templates(kubeNamespace string) []template
}

// A Backend is one tenant that all clusters write to.
type Backend struct {
	// Name is that of its objects' Kubernetes namespace, and of its configs.
	Name   string
	Tenant Tenant
	// Configure points one cluster's config at the backend. All of that cluster's
	// requests must go through the gate.
	Configure func(*v1alpha1.ProviderConfigSpec, *Gate)
	// MayBreak has the promises that are not made for this backend. Their violations
	// are counted, and do not fail the test.
	MayBreak []Promise
}

// A backendUnderTest is a Backend, with its objects and all that has happened to it.
type backendUnderTest struct {
	Backend
	*Run
	gates   []*Gate
	objects []*object
	// versions has the newest version of each template.
	versions map[string]int
	// writing counts the writes that are at a gate.
	writing atomic.Int64
	// wiping makes a wipe one step to the providers' reads.
	wiping sync.RWMutex

	// mu makes a write and the read after it one step, and guards all below.
	mu      sync.Mutex
	checker *checker
	// history has the events since the last rest.
	history []timedEvent
	writes  int
	broken  map[Promise]int
	// unlockedAt is the time of the last write that took no lock, or outlived it.
	unlockedAt time.Time
	// excused are the holders that may be left behind without an object.
	excused map[holder]bool
}

type timedEvent struct {
	at time.Time
	event
}

func (b *backendUnderTest) note(e event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.check(e)
}

// check adds an event to the history, and fails the test if it breaks a promise.
// The caller holds mu.
func (b *backendUnderTest) check(e event) {
	b.history = append(b.history, timedEvent{time.Now(), e})
	for _, v := range b.checker.check(e) {
		if b.broken[v.promise]++; !slices.Contains(b.MayBreak, v.promise) {
			b.t.Errorf("%s: event %d breaks %q: %s", b.Name, len(b.history)-1, v.promise, v.detail)
		}
	}
	if _, atRest := e.(rest); atRest && !b.t.Failed() {
		b.history = b.history[:0]
		clear(b.excused)
	}
}

// commit makes a write to a document, and checks it. c is nil for the test's own.
func (b *backendUnderTest) commit(c *cluster, name string, arrived time.Time, send func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	send()
	b.writes++
	delay := time.Since(arrived)
	after, err := b.Tenant.read(context.Background(), name)
	if err != nil {
		b.t.Errorf("%s: cannot read the backend: %v", b.Name, err)
		return
	}
	var w write
	if c != nil {
		// A provider sends no write later than one window before its lock ends,
		// unless it was paused between looking at the clock and sending.
		resumed := c.resumedJustBefore(arrived)
		w = write{
			cluster: c.Name, late: delay > WriteWindow || resumed,
			overdue: delay > lateWriteLimit-WriteWindow || resumed, raced: arrived.Sub(b.unlockedAt) < 2*WriteWindow,
		}
		b.count("writes checked")
	}
	if w.late {
		b.count("writes that may have outlived their lock")
	}
	if c == nil || w.late {
		b.unlockedAt = time.Now()
	}
	var gone map[string]document
	if name == AnyDocument {
		gone = b.checker.documents
	}
	for w.name = range keys(after, gone) {
		before := b.checker.documents[w.name]
		if w.after = after[w.name]; before.equal(w.after) {
			continue
		}
		if w.overdue {
			b.excuseArrivals(before, w.after)
		}
		b.check(w)
	}
}

// excuseArrivals covers a write that came after the second read of a departure.
func (b *backendUnderTest) excuseArrivals(before, after document) {
	for key, s := range after.shares {
		for h := range s.entries {
			if _, had := before.shares[key].entries[h]; !had {
				b.excused[h] = true
			}
		}
	}
}

// partsWith lists the documents in which a place's share names a holder.
func (b *backendUnderTest) partsWith(p place, h holder) (names []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, doc := range b.checker.documents {
		if _, has := doc.shares[p.key].entries[h]; has && groupOf(name) == p.document {
			names = append(names, name)
		}
	}
	return names
}

func (b *backendUnderTest) excuse(h holder) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.excused[h] = true
}

func (b *backendUnderTest) wipe() {
	var err error
	b.commit(nil, AnyDocument, time.Now(), func() {
		b.wiping.Lock()
		defer b.wiping.Unlock()
		err = b.Tenant.wipe(b.t.Context())
	})
	b.must(err)
}

// snapshot gives the backend's shares, each with all of its parts, and the number of writes so far.
func (b *backendUnderTest) snapshot() (map[place]share, int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	shares := map[place]share{}
	for name, doc := range b.checker.documents {
		for key, s := range doc.shares {
			p := place{name, key}.whole()
			shares[p] = shares[p].withPart(s)
		}
	}
	return shares, b.writes
}

// historyText gives the events since the last rest, with a line for each changed share.
func (b *backendUnderTest) historyText() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var text strings.Builder
	last := map[string]document{}
	for i, e := range b.history {
		start := fmt.Sprint(i, " ", e.at.Format("15:04:05.000"))
		w, ok := e.event.(write)
		if !ok {
			fmt.Fprintf(&text, "%s %T %v\n", start, e.event, e.event)
			continue
		}
		fmt.Fprintf(&text, "%s %q writes %s: late %v, overdue %v, raced %v, unmarked %v\n",
			start, w.cluster, w.name, w.late, w.overdue, w.raced, w.after.unmarked)
		for key := range keys(last[w.name].shares, w.after.shares) {
			if s := w.after.shares[key]; !reflect.DeepEqual(s, last[w.name].shares[key]) {
				fmt.Fprintf(&text, "%s   %s %s: version %d, live %s, %v\n",
					start, w.name, key, s.version, s.live, s.entries)
			}
		}
		last[w.name] = w.after
	}
	return text.String()
}
