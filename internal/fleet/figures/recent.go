package figures

import (
	"context"
	"errors"
	"sync"
	"time"
)

// errPending is what a caller gets that stops waiting for a read.
var errPending = errors.New("it has not answered yet")

// retryAfter is how long a failure is kept.
const retryAfter = 3 * time.Second

// A recent is the result of a read, which callers share for a while. A read outlives
// the caller that began it, so a slow backend holds up nobody for longer than they choose.
type recent[T any] struct {
	read func() (T, error)
	// A result is read again once it is older than fresh. Until it is older than usable, it
	// stands in while the new one has not come.
	fresh, usable time.Duration
	// slow is set if the new one is not worth waiting for while the old is usable.
	slow bool

	mu      sync.Mutex
	value   T
	err     error
	at      time.Time
	reading chan struct{}
}

// get gives the result, and when it was read.
func (r *recent[T]) get(ctx context.Context) (value T, at time.Time, err error) {
	if reading := r.renew(); reading != nil {
		select {
		case <-reading:
		case <-ctx.Done():
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.at) > r.usable {
		return value, at, errPending
	}
	return r.value, r.at, r.err
}

// renew begins a read if one is due. It gives what to wait for, or nil.
func (r *recent[T]) renew() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	age := time.Since(r.at)
	if r.reading == nil && (age > r.fresh || r.err != nil && age > retryAfter) {
		r.reading = make(chan struct{})
		go func() {
			value, err := r.read()
			r.mu.Lock()
			defer r.mu.Unlock()
			close(r.reading)
			r.value, r.err, r.at, r.reading = value, err, time.Now(), nil
		}()
	}
	if r.slow && r.err == nil && age < r.usable {
		return nil
	}
	return r.reading
}
