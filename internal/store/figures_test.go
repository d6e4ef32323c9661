package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func TestQueriesByNameAreShortAndFew(t *testing.T) {
	for slos, want := range map[int]int{1: 1, 500: 3, 5000: 1} {
		ruler, queries := memory.NewRuler(memory.RulerOptions{}), 0
		ruler.OnQuery(func(query string, _ time.Time) (model.Vector, error) {
			if queries++; len(query) > maxQueryBytes+100 {
				t.Errorf("a query for %d SLOs has %d bytes", slos, len(query))
			}
			return nil, nil
		})
		var watches []*watch[rules.Address]
		for i := range slos {
			watches = append(watches, &watch[rules.Address]{Watch: Watch{SLO: fmt.Sprintf("shop/checkout-%04d", i)}})
		}
		r := NewRules(ruler, RulesOptions{ReadingsQuery: "figures"})
		if _, err := r.queryFigures(watches); err != nil || queries != want {
			t.Errorf("%d SLOs take %d queries, want %d: %v", slos, queries, want, err)
		}
		r.Close()
	}
}
