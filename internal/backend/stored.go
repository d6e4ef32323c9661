package backend

import (
	"context"
	"time"

	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file has what a backend can also do if it stores its content in Kubernetes
// objects, from which a server loads it some time later, or never.

// A Watcher learns of changes without being asked.
type Watcher[A comparable] interface {
	// Watch has changed called for each document that changes, until the context ends. It
	// returns at once. Changes can be missed, so the caller still lists the tenant from
	// time to time, which costs no request while none was missed.
	Watch(ctx context.Context, changed func(A))
}

// A Labeller is a Ruler whose objects need labels to be loaded.
type Labeller interface {
	// Relabel gives the config's labels to the objects of these groups, if a provider created them.
	Relabel(ctx context.Context, groups []rules.Address) error
}

// An Inspector is a Ruler that can say more about the server that runs its groups.
type Inspector interface {
	// Inspect takes the result of Loaded. It leaves out what it cannot find out.
	Inspect(ctx context.Context, loaded map[rules.Address][]LoadedRule) Inspection
}

// An Inspection is what an Inspector has found out.
type Inspection struct {
	// Retention is how long the server keeps series, or zero if that is not known.
	Retention time.Duration
	// IfNotLoaded has, by ruler namespace, the likely cause and the fix for a group there that
	// the server does not run as it is stored.
	IfNotLoaded map[string]string
}

// A Reloader is a Router whose server loads the stored configuration later.
type Reloader interface {
	// Loaded gives the configuration that the server runs. Its secrets are hidden, and it
	// has the server's defaults filled in.
	Loaded(ctx context.Context) (routing.Config, error)
}
