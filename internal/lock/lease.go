package lock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A Lease locker keeps one Kubernetes Lease for each lock that is held.
type Lease struct {
	leases coordination.LeaseInterface
	holder string
	ttl    int32

	mu sync.Mutex
	// seen has the version of each contended Lease, and when we first saw it.
	// Expiry is measured from then, so clusters' clocks need not agree.
	seen map[string]observedVersion
}

type observedVersion struct {
	version string
	at      time.Time
}

// NewLease returns a locker on the Leases of a namespace. The holder's name is
// only for people to read.
func NewLease(hub *rest.Config, namespace, holder string, ttl time.Duration) (*Lease, error) {
	hub = rest.CopyConfig(hub)
	hub.Timeout, hub.QPS = callTimeout, -1
	c, err := coordination.NewForConfig(hub)
	if err != nil {
		return nil, fmt.Errorf("cannot make a client for the hub: %w", err)
	}
	return &Lease{
		leases: c.Leases(namespace), holder: holder, ttl: seconds(ttl), seen: map[string]observedVersion{},
	}, nil
}

// ParseKubeconfig reads a kubeconfig from a Secret. It refuses one that would
// run a program or read a file, since it would do so as the provider.
func ParseKubeconfig(data []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		return nil, errors.New("is not a kubeconfig; correct it")
	}
	local := false
	for _, u := range file.AuthInfos {
		local = local || u.Exec != nil || u.AuthProvider != nil || u.TokenFile+u.ClientCertificate+u.ClientKey != ""
	}
	for _, c := range file.Clusters {
		local = local || c.CertificateAuthority != ""
	}
	if local {
		return nil, errors.New(
			"refers to a program or a file; embed a token or certificates, as kubectl config view --flatten does")
	}
	cfg, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("has no usable current context; set one")
	}
	return cfg, nil
}

// Lock implements Locker.
func (l *Lease) Lock(ctx context.Context, name string) (Hold, error) {
	name = leasePrefix + name
	for {
		start := time.Now()
		lease, err := l.try(ctx, name)
		if err == nil {
			expires := start.Add(time.Duration(l.ttl) * time.Second)
			return Hold{Expires: expires, Release: func() { l.release(lease) }}, nil
		}
		lostRace := kerrors.IsAlreadyExists(err) || kerrors.IsConflict(err)
		if !lostRace && !errors.Is(err, errBusy) {
			return Hold{}, unreachable("spec.lock.lease", err)
		}
		select {
		case <-ctx.Done():
			return Hold{}, errBusy
		case <-time.After(20*time.Millisecond + rand.N(200*time.Millisecond)):
		}
	}
}

const leasePrefix = "provider-slo-"

// Observe implements Observer. It makes no request during a short wait.
func (l *Lease) Observe(ctx context.Context, name string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(minTTL / 4):
		}
		if lease, err := l.leases.Get(ctx, leasePrefix+name, metav1.GetOptions{}); err == nil {
			l.expired(lease)
		}
	}
}

func (l *Lease) try(ctx context.Context, name string) (*coordinationv1.Lease, error) {
	spec := coordinationv1.LeaseSpec{
		HolderIdentity: &l.holder, LeaseDurationSeconds: &l.ttl, AcquireTime: new(metav1.NowMicro()),
	}
	lease, err := l.leases.Get(ctx, name, metav1.GetOptions{})
	switch {
	case kerrors.IsNotFound(err):
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
		return l.leases.Create(ctx, lease, metav1.CreateOptions{})
	case err != nil:
		return nil, err
	case !l.expired(lease):
		return nil, errBusy
	}
	lease.Spec = spec
	return l.leases.Update(ctx, lease, metav1.UpdateOptions{})
}

func (l *Lease) expired(lease *coordinationv1.Lease) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen[lease.Name].version != lease.ResourceVersion {
		l.seen[lease.Name] = observedVersion{version: lease.ResourceVersion, at: time.Now()}
	}
	ttl := l.ttl
	if lease.Spec.LeaseDurationSeconds != nil {
		ttl = *lease.Spec.LeaseDurationSeconds
	}
	return time.Since(l.seen[lease.Name].at) > time.Duration(ttl)*time.Second
}

// release deletes the Lease, unless somebody has taken it over.
func (l *Lease) release(lease *coordinationv1.Lease) {
	l.mu.Lock()
	delete(l.seen, lease.Name)
	l.mu.Unlock()
	ours := &metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion}
	_ = l.leases.Delete(context.Background(), lease.Name, metav1.DeleteOptions{Preconditions: ours})
}

// Close implements Locker.
func (*Lease) Close() {}
