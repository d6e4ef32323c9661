package connect

import (
	"cmp"
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/internal/desired"
)

// SecretMetadata is the form in which Secrets are watched. Only their names and
// versions are cached, so the cluster's other Secrets never enter this process.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// secrets reads a Secret from the API server once for each version of it, and keeps
// it for as long as some object's last reconcile has read it.
type secrets struct {
	cache, live client.Reader

	mu   sync.Mutex
	kept map[types.NamespacedName]*keptSecret
	// readBy has the names that each object is counted as a reader of.
	readBy map[types.UID][]types.NamespacedName
}

type keptSecret struct {
	// secret is nil until it has been read.
	secret  *corev1.Secret
	readers int
}

func newSecrets(cache, live client.Reader) *secrets {
	return &secrets{
		cache: cache, live: live,
		kept: map[types.NamespacedName]*keptSecret{}, readBy: map[types.UID][]types.NamespacedName{},
	}
}

// begin starts one reconcile of an object.
func (s *secrets) begin(uid types.UID) (read desired.SecretReader, done func()) {
	var names []types.NamespacedName
	read = func(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
		names = append(names, name)
		return s.get(ctx, uid, name)
	}
	return read, func() { s.keepOnly(uid, names) }
}

func (s *secrets) get(ctx context.Context, uid types.UID, name types.NamespacedName) (*corev1.Secret, error) {
	head := SecretMetadata()
	err := s.cache.Get(ctx, name, head)
	s.mu.Lock()
	kept := cmp.Or(s.kept[name], &keptSecret{})
	if s.kept[name] = kept; !slices.Contains(s.readBy[uid], name) {
		s.readBy[uid] = append(s.readBy[uid], name)
		kept.readers++
	}
	secret := kept.secret
	s.mu.Unlock()
	if err == nil && secret != nil && secret.ResourceVersion == head.ResourceVersion {
		return secret, nil
	}

	secret = &corev1.Secret{}
	if err = s.live.Get(ctx, name, secret); err != nil {
		secret = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept.secret = secret
	return secret, err
}

// keepOnly stops counting an object as a reader of any Secret but these.
func (s *secrets) keepOnly(uid types.UID, names []types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readBy[uid] = slices.DeleteFunc(s.readBy[uid], func(name types.NamespacedName) bool {
		if slices.Contains(names, name) {
			return false
		}
		if s.kept[name].readers--; s.kept[name].readers == 0 {
			delete(s.kept, name)
		}
		return true
	})
	if len(s.readBy[uid]) == 0 {
		delete(s.readBy, uid)
	}
}
