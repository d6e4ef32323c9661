// Package scenario tests the provider's decisions and timing on clusters and backends
// in memory, with a simulated clock. It has only tests. See docs/testing.md.
package scenario
