// Package treestore keeps claims true in the notification configuration of one
// Grafana organisation or Alertmanager tenant. It polls, batches writes, takes
// the lock and retries. What to write is decided by package routing.
package treestore

import (
	"context"

	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Backend is the client of one organisation or tenant. It knows nothing of
// marks, which are ordinary routes to it. It is safe for concurrent use, and its
// errors are of package backend's classes.
type Backend interface {
	// Read gives the whole configuration. Two reads of an unchanged backend are
	// deeply equal.
	Read(ctx context.Context) (routing.Config, error)
	// Write makes a change, once. Where the backend can tell that the change's
	// base is out of date, it fails with problem.ErrConflict. Content that the
	// backend refuses, and the deletion of something in use, fail with
	// problem.ErrRejected.
	Write(ctx context.Context, c routing.Change) error
	// Close drops the idle connections.
	Close()
}
