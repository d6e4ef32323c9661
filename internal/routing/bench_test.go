package routing

import (
	"fmt"
	"testing"
)

// BenchmarkBatch decides 200 routes in a tree of 1,000, from the read to the write.
func BenchmarkBatch(b *testing.B) {
	routes := func(from, to int, priority int32) (claims []Claim) {
		for i := from; i < to; i++ {
			name := fmt.Sprint("team-", i)
			claims = append(claims, claim("eu", name, WantBranch(name, "", team(name, "all"), priority)))
		}
		return claims
	}
	empty := Config{Dialect: Alertmanager, Root: &Route{Receiver: "all"}, Receivers: []Receiver{hook("all")}}
	full, _ := Read(empty).ApplyAll(routes(0, 1000, 100))
	leaving := routes(0, 200, 100)
	for i := range leaving {
		leaving[i].Wants = nil
	}
	for name, claims := range map[string][]Claim{
		"create": routes(1000, 1200, 100), "edit": routes(0, 200, 50), "delete": leaving,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if next, _ := Read(full.Config()).ApplyAll(claims); next.Change().Empty() {
					b.Fatal("the batch changes nothing")
				}
			}
		})
	}
}
