package lock

import (
	"context"
	"fmt"
	"path"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"

	"github.com/provider-slo/provider-slo/internal/backend"
)

// An Etcd locker uses etcd's own mutex, which serves waiters in order.
type Etcd struct {
	config clientv3.Config
	prefix string
	ttl    int32

	mu     sync.Mutex
	client *clientv3.Client
}

// NewEtcd returns a locker under a key prefix. It connects on first use, so a
// lock server that is down stops writes only.
func NewEtcd(endpoints []string, prefix string, a backend.Access, ttl time.Duration) (*Etcd, error) {
	cfg := clientv3.Config{
		Endpoints: endpoints, DialTimeout: callTimeout, Logger: zap.NewNop(),
		Username: a.Credentials.Username, Password: a.Credentials.Password, Token: a.Credentials.Token,
	}
	if !a.Certificates.Empty() {
		var err error
		if cfg.TLS, err = a.Certificates.Config(); err != nil {
			return nil, fmt.Errorf("spec.lock.etcd.tls: the Secret %w", err)
		}
	}
	return &Etcd{config: cfg, prefix: prefix, ttl: seconds(ttl)}, nil
}

func (e *Etcd) connect() (*clientv3.Client, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var err error
	if e.client == nil {
		e.client, err = clientv3.New(e.config)
	}
	return e.client, err
}

// Lock implements Locker.
func (e *Etcd) Lock(ctx context.Context, name string) (Hold, error) {
	const field = "spec.lock.etcd"
	c, err := e.connect()
	if err != nil {
		return Hold{}, unreachable(field, err)
	}
	// etcd's client waits for a server as long as its context lasts.
	call, cancel := context.WithTimeout(ctx, callTimeout)
	lease, err := c.Grant(call, int64(e.ttl))
	cancel()
	if err != nil {
		return Hold{}, unreachable(field, err)
	}
	release := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		_, _ = c.Revoke(ctx, lease.ID)
	}

	// The session keeps our place in the queue alive, and only that long.
	session, err := concurrency.NewSession(c, concurrency.WithLease(lease.ID), concurrency.WithContext(ctx))
	if err != nil {
		release()
		return Hold{}, unreachable(field, err)
	}
	defer session.Orphan()
	if err := concurrency.NewMutex(session, path.Join(e.prefix, name)).Lock(ctx); err != nil {
		release()
		if ctx.Err() != nil {
			return Hold{}, errBusy
		}
		return Hold{}, unreachable(field, err)
	}
	start := time.Now()
	if _, err := c.KeepAliveOnce(ctx, lease.ID); err != nil {
		release()
		return Hold{}, unreachable(field, err)
	}
	return Hold{Expires: start.Add(time.Duration(e.ttl) * time.Second), Release: release}, nil
}

// Close implements Locker.
func (e *Etcd) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.client != nil {
		_ = e.client.Close()
	}
}
