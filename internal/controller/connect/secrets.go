package connect

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SecretMetadata is the form in which Secrets are watched. Only their names and
// versions are cached, so the cluster's other Secrets never enter this process.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// secrets reads a Secret from the API server once for each version of it.
type secrets struct {
	cache client.Reader
	live  client.Reader

	mu   sync.Mutex
	read map[types.NamespacedName]*corev1.Secret
}

func (s *secrets) get(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
	head := SecretMetadata()
	err := s.cache.Get(ctx, name, head)
	s.mu.Lock()
	secret := s.read[name]
	if err != nil {
		delete(s.read, name)
	}
	s.mu.Unlock()
	if err == nil && secret != nil && secret.ResourceVersion == head.ResourceVersion {
		return secret, nil
	}

	secret = &corev1.Secret{}
	if err := s.live.Get(ctx, name, secret); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read[name] = secret
	return secret, nil
}
