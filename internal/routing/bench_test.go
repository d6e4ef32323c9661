package routing

import (
	"fmt"
	"testing"
)

// BenchmarkApply decides one route among 500 routes and 500 contact points.
func BenchmarkApply(b *testing.B) {
	doc := Read(Config{Dialect: Grafana, Root: &Route{Receiver: "empty"}})
	route := func(i int) Claim {
		name := fmt.Sprint("team-", i)
		return claim("eu", "route-"+name, WantBranch(name, "", team(name, name), 100))
	}
	for i := range 500 {
		name := fmt.Sprint("team-", i)
		doc = doc.Apply(claim("eu", name, WantReceiver(hook(name)))).Document.Apply(route(i)).Document
	}
	doc = Read(doc.Config())
	for name, c := range map[string]Claim{"settled": route(0), "new": route(500)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				doc.Apply(c)
			}
		})
	}
}
