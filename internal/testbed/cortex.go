package testbed

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/prometheus/prompb"
)

//go:embed cortex.yaml
var cortexConfig string

func (s *Stack) rulesDir() string { return filepath.Join(s.Dir, "cortex", "rules", "rules") }

func (s *Stack) startCortex(ctx context.Context) error {
	overrides := "overrides:\n"
	for _, tenant := range append([]string{"big"}, s.Unlimited...) {
		overrides += fmt.Sprintf("  %q: {ruler_max_rules_per_rule_group: 0, ruler_max_rule_groups_per_tenant: 0}\n",
			tenant)
	}
	// Cortex removes empty folders without locking, which can lose another
	// tenant's first write. A spare folder keeps the shared one in place.
	if err := os.MkdirAll(filepath.Join(s.rulesDir(), "spare"), 0o700); err != nil {
		return err
	}
	for name, content := range map[string]string{"cortex.yaml": cortexConfig, "cortex-overrides.yaml": overrides} {
		if err := s.write(name, content); err != nil {
			return err
		}
	}
	port := freePort()
	s.RulerURL = "http://127.0.0.1:" + port
	p, err := s.start("cortex", "cortex", []string{"HTTP_PORT=" + port, "GRPC_PORT=" + freePort()},
		append([]string{"-config.file=cortex.yaml", "-config.expand-env"}, s.CortexArgs...)...)
	if err != nil {
		return err
	}
	if err := p.await(ctx, func() error { return healthy(ctx, s.RulerURL+"/ready") }); err != nil {
		return err
	}
	s.say("Cortex is up")
	return nil
}

// A Counter is a series that rises at a steady rate.
type Counter struct {
	// Labels include __name__.
	Labels    map[string]string
	PerSecond float64
}

// Feed pushes the last ten minutes of the counters, and then keeps them current until the context ends.
func (t *Tenant) Feed(ctx context.Context, counters ...Counter) error {
	// Samples are sent before their time, so that a slow push cannot give two rules different data.
	const step, ahead = 5 * time.Second, time.Minute
	start := time.Now().Add(-10 * time.Minute)
	next := start
	push := func() error {
		series := make([]prompb.TimeSeries, len(counters))
		at, until := next, time.Now().Add(ahead)
		for i, c := range counters {
			series[i].Labels = sortedLabels(c.Labels)
			for at = next; !at.After(until); at = at.Add(step) {
				series[i].Samples = append(series[i].Samples,
					prompb.Sample{Timestamp: at.UnixMilli(), Value: c.PerSecond * at.Sub(start).Seconds()})
			}
		}
		err := t.push(ctx, series)
		if err == nil {
			next = at
		}
		return err
	}
	if err := push(); err != nil {
		return err
	}
	go func() {
		for tick := time.Tick(step); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				_ = push() // The next push covers the same time again.
			}
		}
	}()
	return nil
}

// Backfill pushes the rates of the counters as a ruler would have recorded them, once a minute
// for some time until now. Call it first, since Cortex refuses samples far older than its newest.
func (t *Tenant) Backfill(ctx context.Context, length time.Duration, rates ...Counter) error {
	now := time.Now()
	series := make([]prompb.TimeSeries, len(rates))
	for i, c := range rates {
		series[i].Labels = sortedLabels(c.Labels)
		for at := now.Add(-length); at.Before(now); at = at.Add(time.Minute) {
			series[i].Samples = append(series[i].Samples, prompb.Sample{Timestamp: at.UnixMilli(), Value: c.PerSecond})
		}
	}
	return t.push(ctx, series)
}

func (t *Tenant) push(ctx context.Context, series []prompb.TimeSeries) error {
	return remoteWrite(ctx, t.url+"/api/v1/push", http.Header{"X-Scope-Orgid": {t.Name}}, series)
}

func remoteWrite(ctx context.Context, url string, header http.Header, series []prompb.TimeSeries) error {
	body, err := (&prompb.WriteRequest{Timeseries: series}).Marshal()
	if err == nil {
		_, err = send(ctx, http.MethodPost, url, header, snappy.Encode(nil, body))
	}
	return err
}

func sortedLabels(set map[string]string) []prompb.Label {
	var out []prompb.Label
	for _, name := range slices.Sorted(maps.Keys(set)) {
		out = append(out, prompb.Label{Name: name, Value: set[name]})
	}
	return out
}

// Requests gives a service's counters of good and failed requests.
func Requests(job, cluster string, good, failed float64) []Counter {
	labels := func(code string) map[string]string {
		return map[string]string{"__name__": "http_requests_total", "job": job, "cluster": cluster, "code": code}
	}
	return []Counter{{Labels: labels("200"), PerSecond: good}, {Labels: labels("500"), PerSecond: failed}}
}

// An Alert is pending or firing in the ruler.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	State       string            `json:"state"`
	ActiveAt    time.Time         `json:"activeAt"`
}

// Firing lists the firing alerts that have all of the labels.
func (t *Tenant) Firing(ctx context.Context, labels map[string]string) ([]Alert, error) {
	body, err := t.send(ctx, http.MethodGet, "/prometheus/api/v1/alerts", nil)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data struct {
			Alerts []Alert `json:"alerts"`
		} `json:"data"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(answer.Data.Alerts, func(a Alert) bool {
		return !a.has(labels) || a.State != "firing"
	}), nil
}

func (t *Tenant) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	return send(ctx, method, t.url+path, http.Header{"X-Scope-Orgid": {t.Name}}, body)
}
