package slo_test

import (
	"fmt"
	"testing"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// One reconcile's work on the rules: generate, read the group, decide, encode.
func BenchmarkReconcile(b *testing.B) {
	for _, clusters := range []int{1, 100} {
		b.Run(fmt.Sprint(clusters, " clusters"), func(b *testing.B) {
			g := rules.Group{Name: "g"}
			for i := range clusters - 1 {
				g = join(b, g, checkout(func(s *slo.Spec) { s.Cluster.Name = fmt.Sprint("c", i) }))
			}
			g = join(b, g, checkout())
			for b.Loop() {
				join(b, g, checkout())
			}
		})
	}
}

// kubectl slo does this for every SLO in its files.
func BenchmarkGenerate(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		generate(b, checkout())
	}
}
