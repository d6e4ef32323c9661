package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
)

func TestARenameDuringTheFirstWriteIsKept(t *testing.T) {
	e := setup(t)
	var writing atomic.Bool
	renamed := make(chan struct{})
	e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if r.Method == http.MethodPost {
			writing.Store(true)
			select {
			case <-renamed:
			case <-t.Context().Done():
			}
		}
		backend.ServeHTTP(w, r)
	})
	o := e.ruleGroup("before", record("a", "1"))
	e.eu.create(o)
	e.eventually(func() error { return equal(writing.Load(), true) })
	e.eu.edit(o, func() { meta.SetExternalName(o, "after") })
	close(renamed)
	e.holds(contents{"after/after": {"RuleGroup/after eu"}})
	e.eu.ready(o)
}
