package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// An attempt is one write that has been made.
type attempt[S, D any] struct {
	// write is nil if there was nothing to write.
	write *write[S]
	// base is the read that it was based on, and took is the time from that read's start.
	base *entry[S, D]
	took time.Duration
}

// attempt decides on a read, and makes the write under the lock. waiting counts the
// claims that still want it, since an object can be deleted during the wait for the lock.
func (s *documents[A, S, D, C]) attempt(
	a A, read *entry[S, D], decide func(*entry[S, D]) *write[S], waiting func() int,
) (attempt[S, D], error) {
	w := decide(read)
	if w == nil {
		return attempt[S, D]{}, nil
	}
	decidedFor := waiting()

	letSiblingsWrite, waited := s.siblings.await(s.ctx, s.opts.Identity, a)
	defer letSiblingsWrite()
	hold, err := s.lock(a)
	if err != nil {
		return attempt[S, D]{}, cannotWrite(a, err)
	}
	release := hold.Release
	defer func() { release() }()
	// The lock must outlast the window by the time that a late write can take to land.
	locked, cancel := context.WithDeadline(s.ctx, hold.Expires.Add(-s.opts.WriteWindow))
	defer cancel()

	can := s.source.Capabilities()
	// The lock's last holder may have added something since the first read. An answer
	// that is cut just before that addition would agree with it, so it proves nothing.
	outdated := (waited || s.opts.Locker != nil) && s.codec.size(read.stored) > 0
	for range mostReads {
		start := time.Now()
		window, cancel := context.WithTimeout(locked, s.opts.WriteWindow)
		defer cancel()
		if waited || s.opts.Locker != nil || !can.ConditionalWrite || can.CutAnswersParse {
			first := read
			if read = s.fetch(window, a); read.err != nil {
				return attempt[S, D]{}, s.blameWindow(window, a, false, read.err)
			}
			agree := reflect.DeepEqual(first.stored, read.stored)
			if !agree || waiting() != decidedFor {
				if w, decidedFor = decide(read), waiting(); w == nil {
					return attempt[S, D]{}, nil
				}
			}
			if (outdated || !agree) && can.CutAnswersParse {
				outdated = false
				continue
			}
		}

		err := w.send(window)
		if errors.Is(err, problem.ErrUnavailable) {
			// The write may yet land, so the lock is left to expire.
			release = func() {}
			s.recheck(a, firstRecheck)
		}
		s.siblings.tell(s.opts.Identity, s, a)
		if err != nil {
			return attempt[S, D]{}, s.blameWindow(window, a, true, cannotWrite(a, err))
		}
		return attempt[S, D]{write: w, base: read, took: time.Since(start)}, nil
	}
	return attempt[S, D]{}, contended(a)
}

// lock takes the document's lock, if the config has one.
//
// A gateway can set the tenant for a cluster whose config names none. So that both
// clusters take turns, one that names a tenant also takes the lock for no tenant.
func (s *documents[A, S, D, C]) lock(a A) (lock.Hold, error) {
	all := lock.Hold{Release: func() {}}
	if s.opts.Locker == nil {
		all.Expires = time.Now().Add((mostReads + 1) * s.opts.WriteWindow)
		return all, nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, 2*s.opts.LockTTL())
	defer cancel()
	start := time.Now()
	names := slices.Compact([]string{
		ownership.Hash(s.codec.lockName(a, "")), ownership.Hash(s.codec.lockName(a, s.opts.Identity.Tenant)),
	})
	if observer, ok := s.opts.Locker.(lock.Observer); ok && len(names) > 1 {
		go observer.Observe(ctx, names[1])
	}
	var err error
	for _, name := range names {
		var hold lock.Hold
		if hold, err = s.opts.Locker.Lock(ctx, name); err != nil {
			all.Release()
			break
		}
		if all.Expires.IsZero() {
			all.Expires = hold.Expires
		}
		releaseEarlier := all.Release
		all.Release = func() { hold.Release(); releaseEarlier() }
	}
	if err == nil && time.Until(all.Expires) < 3*s.opts.WriteWindow/2 {
		all.Release()
		err = problem.Errorf(errContended, "other clusters kept the lock, so nothing is written; this is retried")
	}
	metrics.LockSeconds.WithLabelValues(strconv.FormatBool(err == nil)).Observe(time.Since(start).Seconds())
	return all, err
}

// A windowError is a read and a write that did not both fit in the write window.
type windowError struct {
	message string
	// writing is set if the time ran out during the write, which a smaller batch may mend.
	writing bool
}

func (e *windowError) Error() string { return e.message }

func (e *windowError) Unwrap() error { return problem.ErrUnavailable }

// blameWindow replaces an error that only says that the window has ended.
func (s *documents[A, S, D, C]) blameWindow(window context.Context, a A, writing bool, err error) error {
	if !errors.Is(window.Err(), context.DeadlineExceeded) || !errors.Is(err, problem.ErrUnavailable) {
		return err
	}
	return &windowError{writing: writing, message: fmt.Sprintf(
		"cannot write %s: the backend took longer than --write-window (%s) for one read and one write; "+
			"if it is always this slow, raise that flag in every cluster's provider", a, s.opts.WriteWindow)}
}
