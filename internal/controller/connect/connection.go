package connect

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/settings"
)

// A Connection is one object's way to the backends of its config. Each is
// reached on its own, so that a fault in one section leaves the others working.
type Connection struct {
	Config *v1alpha1.ProviderConfigSpec

	pool    *Pool
	loader  settings.Loader
	uid     types.UID
	deleted bool
	// name is the config's, for messages.
	name string
}

// Ruler gives the tenant that holds the rules.
func (c Connection) Ruler(ctx context.Context) (*rulestore.Tenant, error) {
	return acquire(ctx, c, "ruler", c.loader.Ruler, settings.Ruler.Open)
}

// acquire reads a section's Secrets as they are now, and gives its store.
func acquire[O any, S store](
	ctx context.Context, c Connection, section string,
	load func(context.Context, *v1alpha1.ProviderConfigSpec) (O, error), open func(O, turn.Timing, lock.Locker) (S, error),
) (S, error) {
	options, err := load(ctx, c.Config)
	locking, lockErr := c.loader.Lock(ctx, c.Config)

	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if err = cmp.Or(err, lockErr); err == nil {
		err = c.pool.bind(c.uid, section, options, locking, func(l lock.Locker) (store, error) { return open(options, c.pool.timing, l) })
	}
	var s S
	entry := c.pool.users[c.uid].stores[section]
	if err != nil && (entry == nil || !c.deleted) {
		return s, fmt.Errorf("%s: %w", c.name, err)
	}
	s, _ = entry.store.(S)
	return s, nil
}
