package ownership_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// An actor is an object and its controller, which reads and later writes.
type actor struct {
	claim claim
	// read is the document that its next write will be based on.
	read *document
}

type world struct {
	t      *testing.T
	rand   *rand.Rand
	doc    document
	actors []*actor
}

var handWritten = []foreign{unmarked("hand", "one", ownership.Unmarked), unmarked("c", "two", ownership.Unmarked)}

// decide checks that one decision takes nothing from anybody else.
func (w *world) decide(a *actor, doc document) ownership.Decision[text] {
	w.t.Helper()
	d := ownership.Decide(doc, a.claim)
	if diff := cmp.Diff(handWritten, d.Document.Foreign); diff != "" {
		w.t.Fatalf("foreign content changed: %s", diff)
	}
	self := a.claim.Holder
	others := func(m ownership.Mark) (names []string) {
		for _, e := range m.Holders {
			names = append(names, e.UID+":"+e.Digest)
		}
		for _, h := range m.Waiters {
			names = append(names, h.UID+":")
		}
		return slices.DeleteFunc(names, func(n string) bool { return n[:len(self.UID)] == self.UID })
	}
	for _, before := range doc.Shares {
		after, kept := d.Document.Share(before.Key)
		if names := others(before.Mark); !slices.Equal(names, others(after.Mark)) || len(names) > 0 && !kept {
			w.t.Fatalf("%s took from others: %s became %s", self.UID, show(doc), show(d.Document))
		}
		// Only a namesake's own edit may replace a version that somebody wants.
		entry, held := before.Mark.Entry(self)
		edited := held && len(a.claim.Wants) > 0 && a.claim.Wants[0].Digest != entry.Digest
		if kept && len(before.Mark.LiveClusters()) > 0 && after.Content.Body != before.Content.Body && !edited {
			w.t.Fatalf("%s flipped %s to %s", self.UID, show(doc), show(d.Document))
		}
	}
	return d
}

// churn makes random changes, with writes that are lost or overwrite others.
func (w *world) churn(steps int) {
	for range steps {
		a := w.actors[w.rand.IntN(len(w.actors))]
		switch n := w.rand.IntN(10); {
		case n < 2:
			a.claim = wants(a.claim.Holder, string(rune('a'+w.rand.IntN(3))), fmt.Sprint("v", w.rand.IntN(3)))
		case n < 3:
			a.claim = leaves(a.claim.Holder)
		case a.read == nil:
			a.read = new(w.doc)
		default:
			if d := w.decide(a, *a.read); d.Changed && n != 9 {
				w.doc = d.Document
			}
			a.read = nil
		}
	}
}

// settle reconciles everybody until nobody writes.
func (w *world) settle() {
	for round, writing := 0, true; writing; round++ {
		if round > 3 {
			w.t.Fatalf("does not settle: %s", show(w.doc))
		}
		writing = false
		for _, i := range w.rand.Perm(len(w.actors)) {
			d := w.decide(w.actors[i], w.doc)
			w.doc, writing = d.Document, writing || d.Changed
		}
	}
}

// keptByBlockedRename reports whether a holder stays only because the name that
// it now wants, c, is hand-written.
func (w *world) keptByBlockedRename(m ownership.Mark) bool {
	return slices.ContainsFunc(w.actors, func(a *actor) bool {
		_, held := m.Entry(a.claim.Holder)
		return held && len(a.claim.Wants) > 0 && a.claim.Wants[0].Key.Name == "c"
	})
}

func TestRandomHistories(t *testing.T) {
	t.Parallel()
	for seed := range uint64(500) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{t: t, rand: rand.New(rand.NewPCG(seed, 0)), doc: document{Foreign: handWritten}}
			for i := range 8 {
				h := holder(fmt.Sprint("c", i%4))
				h.UID, h.Object.Namespace = fmt.Sprint("u", i), fmt.Sprint("ns", i/4)
				w.actors = append(w.actors, &actor{claim: leaves(h)})
			}
			w.churn(200)
			w.settle()
			for _, s := range w.doc.Shares {
				if len(s.Mark.LiveClusters()) == 0 && !w.keptByBlockedRename(s.Mark) ||
					string(s.Content.Body) != s.Mark.Live {
					t.Fatalf("nobody wants what is live: %s", show(w.doc))
				}
			}
			for _, a := range w.actors {
				for _, v := range w.decide(a, w.doc).Verdicts {
					if _, held := v.Mark.Entry(a.claim.Holder); held != v.State.Held() {
						t.Fatalf("%s has state %d in %s", a.claim.Holder.UID, v.State, show(w.doc))
					}
				}
			}

			w.churn(50)
			for _, a := range w.actors {
				a.claim = leaves(a.claim.Holder)
			}
			if w.settle(); len(w.doc.Shares) > 0 {
				t.Fatalf("all have left, and there is still %s", show(w.doc))
			}
		})
	}
}
