package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

func TestARenameDuringTheFirstWriteIsKept(t *testing.T) {
	t.Parallel()
	t.Run("all", func(t *testing.T) { renameDuringFirstWrite(t, nil) })
	// Only these go through Crossplane's Create.
	t.Run("no-update", func(t *testing.T) {
		renameDuringFirstWrite(t, xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionCreate, xpv2.ManagementActionDelete})
	})
}

func renameDuringFirstWrite(t *testing.T, policies xpv2.ManagementPolicies) {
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
	o.ManagementPolicies = policies
	e.eu.create(o)
	e.eventually(func() error { return equal(writing.Load(), true) })
	e.eu.edit(o, func() { meta.SetExternalName(o, "after") })
	close(renamed)
	if policies != nil {
		e.eu.await(o, func() error { return equal(meta.GetExternalCreateSucceeded(o).IsZero(), false) })
		e.must(equal(meta.GetExternalName(o), "after"))
		return
	}
	e.holds(contents{"after/after": {"RuleGroup/after eu"}})
	e.eu.ready(o)
}
