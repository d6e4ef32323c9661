package connect

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/lock"
)

// Tree gives the organisation or tenant of one routing backend.
func (c Connection) Tree(ctx context.Context, b v1alpha1.Backend) (*treestore.Store, error) {
	load := func(ctx context.Context, spec *v1alpha1.ProviderConfigSpec) (treestore.Server, error) {
		return c.loader.Tree(ctx, spec, b)
	}
	return acquire(ctx, c, strings.ToLower(string(b)), load, func(s treestore.Server, t turn.Timing, l lock.Locker) (*treestore.Store, error) {
		return treestore.Open(s, treestore.Options{Timing: t, Locker: l, Wrote: c.pool.refreshOthers})
	})
}

// refreshOthers tells the stores that reach the same tree with other credentials
// of a write, so that a takeover within this cluster need not wait for a poll.
func (p *Pool) refreshOthers(writer *treestore.Store) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.stores {
		if s, ok := entry.store.(*treestore.Store); ok && s != writer && s.SameTree(writer) {
			s.Refresh()
		}
	}
}

// Secret implements desired.SecretReader.
func (p *Pool) Secret(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
	return p.secrets.get(ctx, name)
}
