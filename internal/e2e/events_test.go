package e2e

import (
	"crypto/rand"
	"testing"
)

// TestEvents runs alone. The Kubernetes client sends events one at a time, so
// beside the other tests they come minutes late, or are dropped.
func TestEvents(t *testing.T) {
	e := bare(t)
	told := func(words ...string) {
		t.Helper()
		e.eventually(func() error { return contains(e.eu.events(), words...) })
	}
	token := rand.Text()
	e.eu.create(e.secret("ruler", map[string]string{"credentials": token}), e.eu.config(credentialsIn(e.name)))

	n, g, cart, _ := e.family()
	e.eu.install(n, g, cart)
	told("cart CreatedExternalResource", "cart CannotCreateUsage")

	e.eu.edit(cart, func() { cart.ForProvider.Target = new(99.0) })
	told("cart UpdatedExternalResource")

	e.demand("Authorization", "Bearer another")
	e.eu.edit(cart, func() { cart.ForProvider.Target = new(98.0) })
	told("401", "not accepted")
	e.eu.discreet(token)
}
