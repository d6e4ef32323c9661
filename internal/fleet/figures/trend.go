package figures

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

const (
	day = 24 * time.Hour
	// trendDays is how far back a trend goes.
	trendDays = 30
	// atOnce bounds the queries that one read has under way.
	atOnce = 4
)

// pastBudgets keeps every SLO's budget at each midnight, since the past does not change.
type pastBudgets struct {
	mu     sync.Mutex
	byTime map[time.Time]map[key]float64
}

// Trends gives each SLO's budget at the last 30 midnights, UTC, and now. It is nil where
// none was recorded. The first call makes 30 queries for each backend, and later ones none.
func Trends(ctx context.Context, slos []SLO, now time.Time) ([][]*float64, error) {
	times := make([]time.Time, trendDays)
	for i := range times {
		// A ruler may run some minutes late.
		times[i] = now.Add(-10 * time.Minute).UTC().Truncate(day).Add(time.Duration(i+1-trendDays) * day)
	}
	var mu sync.Mutex
	var failures []Failure
	var wg sync.WaitGroup
	out := make([][]*float64, len(slos))
	for b, indexes := range byBackend(slos) {
		wg.Go(func() {
			past, err := b.pastBudgets(ctx, times)
			for _, i := range indexes {
				for _, at := range times {
					var point *float64
					if v, ok := past[at][slos[i].key()]; ok {
						point = &v
					}
					out[i] = append(out[i], point)
				}
				out[i] = append(out[i], slos[i].BudgetRemaining)
			}
			mu.Lock()
			defer mu.Unlock()
			failures = failed(failures, b.Name, err)
		})
	}
	wg.Wait()
	return out, joined(failures)
}

func (s SLO) key() key { return key{s.Name, s.Cluster} }

// byBackend gives the indexes of each backend's SLOs. It leaves out a backend that could not be opened.
func byBackend(slos []SLO) map[*Backend][]int {
	out := map[*Backend][]int{}
	for i, s := range slos {
		if s.source.querier != nil {
			out[s.source] = append(out[s.source], i)
		}
	}
	return out
}

// pastBudgets asks for each time alone. For one range query, a store would load every
// sample of the month.
func (b *Backend) pastBudgets(ctx context.Context, times []time.Time) (map[time.Time]map[key]float64, error) {
	b.past.mu.Lock()
	defer b.past.mu.Unlock()
	query := fmt.Sprintf(`min by (%s, %s) (%s{slo!=""})`, rules.SLOLabel, slo.LabelName(b.label), slo.BudgetSeries)
	read := make([]map[key]float64, len(times))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(atOnce)
	for i, at := range times {
		if read[i] = b.past.byTime[at]; read[i] != nil {
			continue
		}
		g.Go(func() error {
			vector, err := b.querier.Query(ctx, query, at)
			if err == nil {
				read[i] = b.byKey(vector)
			}
			return err
		})
	}
	err := g.Wait()
	b.past.byTime = map[time.Time]map[key]float64{}
	for i, at := range times {
		b.past.byTime[at] = read[i]
	}
	return maps.Clone(b.past.byTime), err
}

// byKey also gives each SLO's lowest value under no cluster, for scope: Fleet.
func (b *Backend) byKey(vector model.Vector) map[key]float64 {
	out := map[key]float64{}
	for _, s := range vector {
		name, v := string(s.Metric[rules.SLOLabel]), float64(s.Value)
		for _, k := range []key{{name, string(s.Metric[model.LabelName(b.label)])}, {name: name}} {
			if least, ok := out[k]; !ok || v < least {
				out[k] = v
			}
		}
	}
	return out
}
