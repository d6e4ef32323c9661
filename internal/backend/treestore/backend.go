// Package treestore keeps claims true in the notification configuration of one
// Grafana organisation or Alertmanager tenant. It polls, batches writes, takes
// the lock and retries. What to write is decided by package routing.
package treestore

import "github.com/provider-slo/provider-slo/internal/backend"

// A Backend is the client of one organisation or tenant.
type Backend = backend.Router
