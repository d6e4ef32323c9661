package routing

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestABatchEqualsItsClaimsOneByOne(t *testing.T) {
	for seed := range uint64(60) {
		f := newFleet(t, seed)
		for range 4 {
			claims := make([]Claim, 1+f.r.IntN(8))
			for i := range claims {
				claims[i] = f.randomClaim()
			}
			base := Read(f.Config)
			batch, results := base.ApplyAll(claims)

			single := base
			for i, c := range claims {
				plan := single.Apply(c)
				want := Result{plan.Verdict, plan.Changed}
				if diff := cmp.Diff(want, single.Decide(c)); diff != "" {
					t.Fatalf("seed %d: Decide differs from Apply:\n%s", seed, diff)
				}
				if diff := cmp.Diff(want.Verdict, results[i].Verdict); diff != "" {
					t.Fatalf("seed %d: claim %d has another verdict in a batch:\n%s", seed, i, diff)
				}
				single = plan.Document
			}
			if diff := cmp.Diff(single.Change(), batch.Change()); diff != "" {
				t.Fatalf("seed %d: the batch gives another write:\n%s", seed, diff)
			}
			for range 4 {
				f.ensure(f.randomClaim())
			}
		}
	}
}
