// Package lock lets only one cluster at a time update a document that has no
// conditional write. A lock expires, so a dead holder blocks nobody for long.
package lock

import (
	"context"
	"time"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// A Locker grants named locks. A name is at most 40 lower-case letters and digits.
type Locker interface {
	// Lock waits for the lock until the context ends.
	Lock(ctx context.Context, name string) (Hold, error)
	Close()
}

// An Observer is a Locker that counts a dead holder's time from when it first saw the
// lock held. A caller that needs two locks observes the second while it waits for the
// first. Otherwise it would wait for a dead holder twice, and the first lock would expire.
type Observer interface {
	// Observe looks at the lock now and then, until the context ends.
	Observe(ctx context.Context, name string)
}

// A Hold is a granted lock. It is never renewed, so its holder knows from its
// own clock when it ends. To let it expire, do not call Release.
type Hold struct {
	// Expires is a time before which nobody else is granted the lock.
	Expires time.Time
	// Release frees the lock early. If that fails, it expires.
	Release func()
}

const (
	// callTimeout bounds one call to the lock server.
	callTimeout = 5 * time.Second
	// minTTL is the shortest lease that etcd grants.
	minTTL = 2 * time.Second
)

func seconds(ttl time.Duration) int32 {
	return int32((max(ttl, minTTL) + time.Second - 1) / time.Second)
}

func unreachable(field string, err error) error {
	return problem.Errorf(problem.ErrUnavailable,
		"cannot take the lock, so nothing is written (%v); check the lock server and %s", err, field)
}

var errBusy = problem.Errorf(problem.ErrUnavailable,
	"other clusters kept the lock, so nothing is written; this is retried")
