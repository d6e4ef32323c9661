package treestore

import (
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Server locates one tree.
type Server struct {
	Dialect routing.Dialect
	URL     string
	// Tenant is Alertmanager's, and OrgID is Grafana's.
	Tenant string
	OrgID  int64
	Access backend.Access
}

// Open returns the Store of a server. It makes no request until it is used.
func Open(s Server, o Options) (*Store, error) {
	id := backend.Identity{URL: s.URL, Tenant: s.Tenant, OrgID: s.OrgID}
	b, err := drivers.Router(string(s.Dialect)).Open(backend.Server{Identity: id, Access: s.Access})
	if err != nil {
		return nil, err
	}
	return newStore(b, address{s.Dialect, s.URL, s.Tenant, s.OrgID}, o), nil
}

// An address is a Server without its secrets.
type address struct {
	dialect     routing.Dialect
	url, tenant string
	orgID       int64
}

func (a address) String() string { return "the " + string(a.dialect) + " configuration" }

// SameTree reports whether two stores have the same address.
func (s *Store) SameTree(o *Store) bool { return s.address == o.address }
