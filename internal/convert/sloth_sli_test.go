package convert

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func withPlugin(name, id, options string) string {
	return fmt.Sprintf("---\nversion: prometheus/v1\nservice: s\nslos:\n  - {name: %s, objective: 90, "+
		"alerting: {name: A}, sli: {plugin: {id: sloth-common/%s, options: {%s}}}}\n", name, id, options)
}

// Each plugin gets traffic of which a fifth fails, beside failures that its options leave out.
func TestCommonPluginsMeasureWhatTheyName(t *testing.T) {
	var text strings.Builder
	var series []*sim.Series
	tested := map[string]bool{}
	// Each of rates is a metric's suffix, further labels and the events a second.
	try := func(id, options, metric, subject string, rates ...string) {
		name := slug(id)
		tested[id] = true
		text.WriteString(withPlugin(name, id, `filter: '{job="`+name+`",}', `+options))
		for i, rate := range rates {
			var perSecond float64
			fields := strings.Fields(rate)
			_, _ = fmt.Sscan(fields[len(fields)-1], &perSecond)
			pairs := append(strings.Fields(subject), fields[1:len(fields)-1]...)
			full := metric + strings.TrimPrefix(fields[0], "-")
			series = append(series, sim.Steady(perSecond, full, append([]string{"job", name}, pairs...)...))
			if i == 0 {
				series = append(series, sim.Steady(1000, full, append([]string{"job", "not-" + name}, pairs...)...))
			}
		}
	}
	statuses := func(label string) []string {
		return []string{"- " + label + " 503 1", "- " + label + " 429 1", "- " + label + " 404 8"}
	}
	slow := []string{"_count 10", "_bucket le 0.5 8", "_bucket le 1 9", "_bucket le +Inf 10"}
	slowOr := func(label, leftOut string) []string {
		return append([]string{"_count " + label + " " + leftOut + " 50",
			"_bucket le 0.5 " + label + " " + leftOut + " 1",
			"_bucket le +Inf " + label + " " + leftOut + " 50"}, slow...)
	}
	const (
		bucket, excluding = "bucket: 0.5, ", "bucket: 0.5, exclude_errors: true, "
		mesh, meshLabels  = "namespace: n, service: a", "destination_service_namespace n destination_service_name a"
	)
	try("coredns/availability", "", "coredns_dns_responses_total", "", "- rcode SERVFAIL 2", "- rcode NXDOMAIN 8")
	try("coredns/latency", bucket, "coredns_dns_request_duration_seconds", "", slow...)
	try("haproxy/frontend/availability", "", "haproxy_frontend_http_responses_total", "",
		"- code 5xx 2", "- code 4xx 8")
	try("istio/v1/availability", mesh, "istio_requests_total", meshLabels, statuses("response_code")...)
	try("istio/v1/latency", excluding+mesh, "istio_request_duration_milliseconds", meshLabels,
		slowOr("response_code", "500")...)
	try("kubernetes/apiserver/availability", "", "apiserver_request_total", "", statuses("code")...)
	try("kubernetes/apiserver/latency", bucket, "apiserver_request_duration_seconds", "", slowOr("verb", "WATCH")...)
	try("kubernetes/nginx-ingress/availability", "", "nginx_ingress_controller_requests", "", statuses("status")...)
	try("kubernetes/kooper/availability", "controller: c", "kooper_controller_", "controller c",
		"processed_event_duration_seconds_count success false 2",
		"processed_event_duration_seconds_count success true 11",
		"queued_events_total requeue true 3", "queued_events_total requeue false 10")
	try("kubernetes/kooper/latency", bucket+"controller: c", kooperEvents, "controller c", slow...)
	try("kubernetes/kooper/queue-congestion", bucket+"controller: c",
		"kooper_controller_event_in_queue_duration_seconds", "controller c", slow...)
	try("prometheus/rules/eval-availability", "", "prometheus_rule_", "", "evaluation_failures_total 2",
		"evaluations_total 10")
	try("slok-go-http-metrics/availability", "", "http_request_duration_seconds_count", "", statuses("code")...)
	try("slok-go-http-metrics/latency", excluding, "http_request_duration_seconds", "", slowOr("code", "500")...)
	try("traefik/v1/availability", "backend_regex: b.*", "traefik_backend_requests_total", "backend b1",
		statuses("code")...)
	try("traefik/v1/latency", excluding+"backend_regex: b.*", "traefik_backend_request_duration_seconds", "backend b1",
		slowOr("code", "500")...)
	try("traefik/v2/availability", `service_name_regex: 'a\\.b'`, "traefik_service_requests_total", "service a.b",
		"- code 503 2", "- code 429 8")
	try("traefik/v2/latency", bucket+"service_name_regex: a", "traefik_service_request_duration_seconds", "service a",
		slow...)
	try("prometheus/targets/availability", "", "", "")
	for i := range 5 {
		series = append(series, &sim.Series{
			Labels: labels.FromStrings("__name__", "up", "job", "prometheus-targets-availability", "i", fmt.Sprint(i)),
			Value:  func(time.Duration) (float64, bool) { return min(float64(i), 1), true },
		})
	}
	try("fake", "burn_rate: 2", "", "")
	try("noop", "", "", "")

	s := evaluate(t, text.String(), 6*time.Minute, series...)
	for id := range sliPlugins {
		want, selector := 0.2, `{slo="s-`+slug(id)+`"}`
		if id == "noop" {
			want = 0
		}
		got, err := s.Query(t.Context(), "slo:errors:rate5m"+selector+" / slo:events:rate5m"+selector)
		if !tested[id] || err != nil || len(got) != 1 || !(math.Abs(got[0].F-want) < 1e-6) {
			t.Errorf("%s gives the error ratio %v, want %v: %v", id, got, want, err)
		}
	}
}

func TestCommonPluginsNameBadOptions(t *testing.T) {
	for _, c := range [][3]string{
		{"istio/v1/availabilty", "", "did you mean istio/v1/availability?"},
		{"istio/v1/availability", "service: a", "error: slos[0].sli.plugin.options.namespace: is missing"},
		{"coredns/latency", "bucket: 500ms", "options.bucket: is \"500ms\""},
		{"coredns/availability", `filter: 'a="b"} or up{'`, "options.filter: gives"},
		{"coredns/availability", "filtr: a", "warning: slos[0].sli.plugin.options.filtr: is not a known field"},
	} {
		if _, problems := convert(t, withPlugin("a", c[0], c[1]), usual); !strings.Contains(lines(problems, ""), c[2]) {
			t.Errorf("want %q in:\n%s", c[2], lines(problems, ""))
		}
	}
}
