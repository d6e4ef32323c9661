package inmemory

import (
	"context"
	"sync"
	"time"

	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A lockServer has all the locks of a fleet.
type lockServer struct {
	mu   sync.Mutex
	held map[string]*heldLock
}

type heldLock struct {
	expires  time.Time
	released chan struct{}
}

// try grants a lock, or gives its present hold.
func (s *lockServer) try(name string, ttl time.Duration) (h *heldLock, granted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h = s.held[name]; h != nil && time.Now().Before(h.expires) {
		return h, false
	}
	s.held[name] = &heldLock{expires: time.Now().Add(ttl), released: make(chan struct{})}
	return s.held[name], true
}

// release frees a lock, unless somebody has taken it over.
func (s *lockServer) release(name string, h *heldLock) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[name] == h {
		delete(s.held, name)
		close(h.released)
	}
}

// A locker implements lock.Locker.
type locker struct {
	via opener
	// place tells apart the locks of configs that name different lock servers.
	place string
	ttl   time.Duration
}

func (l *locker) Lock(ctx context.Context, name string) (lock.Hold, error) {
	c := &Call{Method: Lock, LockName: name}
	err := l.via.call(ctx, c, func(ctx context.Context) (err error) {
		c.Hold, err = l.wait(ctx, c.LockName)
		return err
	})
	return c.Hold, err
}

func (l *locker) wait(ctx context.Context, name string) (lock.Hold, error) {
	server, key := &l.via.cluster.fleet.locks, l.place+"/"+name
	for ctx.Err() == nil && l.via.process.Err() == nil {
		h, granted := server.try(key, l.ttl)
		if granted {
			return lock.Hold{Expires: h.expires, Release: func() {
				// A release that fails leaves the lock to expire.
				unlock := &Call{Method: Unlock, LockName: name}
				_ = l.via.call(context.Background(), unlock, func(context.Context) error {
					server.release(key, h)
					return nil
				})
			}}, nil
		}
		select {
		case <-ctx.Done():
		case <-l.via.process.Done():
		case <-h.released:
		case <-time.After(time.Until(h.expires)):
		}
	}
	return lock.Hold{}, problem.Errorf(problem.ErrUnavailable,
		"other clusters kept the lock, so nothing is written; this is retried")
}

func (*locker) Close() {}
