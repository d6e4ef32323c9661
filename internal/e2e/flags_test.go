package e2e

import (
	"errors"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
)

func TestAQueryOverCortexsLimitFailsInItsWords(t *testing.T) {
	t.Parallel()
	e := &env{t: t}
	id := backend.Identity{URL: ownCortex(t, "-querier.max-samples=1").RulerURL, Tenant: "limited"}
	ruler, err := mimir.Cortex.Open(backend.Server{Identity: id})
	e.must(err)
	e.eventually(func() error {
		_, err := ruler.Query(t.Context(), "sum_over_time(vector(1)[1h:1m])", time.Time{})
		if !errors.Is(err, problem.ErrUnavailable) {
			return errors.Join(errors.New("want a failure that blames neither the query nor the credentials"), err)
		}
		return contains(err.Error(), "the query fails (422", "too many samples")
	})
}
