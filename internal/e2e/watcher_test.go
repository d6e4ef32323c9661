package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A busy ruler fails to list a large tenant. Thousands of woken objects would keep it busy.
func TestAFailedListingWakesOnlyWhatItConcerns(t *testing.T) {
	t.Parallel()
	e := bare(t)
	var listings, ofGroup, ofListing atomic.Int32
	e.store("a/a", rules.Rule{Record: "a", Expr: "1"})
	e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if r.URL.Path != "/api/v1/rules" {
			backend.ServeHTTP(w, r)
			return
		}
		listings.Add(1)
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	store, err := rulestore.New(rulestore.Options{
		Timing: turn.Timing{Poll: 100 * time.Millisecond, WriteWindow: time.Second}, Ruler: mimir.Options{URL: e.proxy.URL, Tenant: e.name, Cortex: true},
	})
	e.must(err)
	defer store.Close()
	_, err = store.ReadFresh(t.Context(), at("a/a"))
	e.must(err)

	store.Watch("group", rulestore.Watch{
		Addresses: []rules.Address{at("a/a")}, Seen: "1", Wake: func() { ofGroup.Add(1) },
		Sight: func(v rulestore.View) string { return fmt.Sprint(len(v.Groups[at("a/a")].Stored().Rules)) },
	})
	store.Watch("listing", rulestore.Watch{Sight: func(rulestore.View) string { return "" }, Wake: func() { ofListing.Add(1) }})
	e.eventually(func() error { return equal(listings.Load() > 3 && ofListing.Load() > 0, true) })
	e.must(equal(ofGroup.Load(), 0))

	e.store("a/a", rules.Rule{Record: "a", Expr: "1"}, rules.Rule{Record: "b", Expr: "2"})
	e.eventually(func() error { return equal(ofGroup.Load() > 0, true) })
}
