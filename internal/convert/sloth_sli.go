package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Sloth's common SLI plugins are Go code. Each becomes an indicator on the same series.

const commonPlugins = "sloth-common/"

// A subject is the matchers by which a plugin picks its service.
type subject []struct{ label, op, option string }

var (
	istioService = subject{
		{"destination_service_namespace", "=", "namespace"}, {"destination_service_name", "=", "service"},
	}
	controller     = subject{{"controller", "=", "controller"}}
	traefikBackend = subject{{"backend", "=~", "backend_regex"}}
	traefikService = subject{{"service", "=~", "service_name_regex"}}
)

// An sliPlugin gives a plugin's indicator from its options.
type sliPlugin func(*sliOptions) *v1alpha1.Indicator

const failedOrThrottled = `=~"5..|429"`

var sliPlugins = map[string]sliPlugin{
	"coredns/availability": func(o *sliOptions) *v1alpha1.Indicator {
		codes := strconv.Quote(cmp.Or(o.get("custom_rcode_regex"), "SERVFAIL"))
		return errorsOf("coredns_dns_responses_total", "rcode=~"+codes, nil)(o)
	},
	"coredns/latency":               latencyOf("coredns_dns_request_duration_seconds", "", nil),
	"haproxy/frontend/availability": errorsOf("haproxy_frontend_http_responses_total", `code="5xx"`, nil),
	"istio/v1/availability":         errorsOf("istio_requests_total", "response_code"+failedOrThrottled, istioService),
	"istio/v1/latency":              latencyOf("istio_request_duration_milliseconds", "response_code", istioService),

	"kubernetes/apiserver/availability": errorsOf("apiserver_request_total", "code"+failedOrThrottled, nil),
	"kubernetes/apiserver/latency": func(o *sliOptions) *v1alpha1.Indicator {
		return o.latency(o.selector("apiserver_request_duration_seconds", nil, `verb!="WATCH"`))
	},
	"kubernetes/nginx-ingress/availability": errorsOf("nginx_ingress_controller_requests",
		"status"+failedOrThrottled, nil),
	"kubernetes/kooper/availability": kooperAvailability,
	"kubernetes/kooper/latency":      latencyOf(kooperEvents, "", controller),
	"kubernetes/kooper/queue-congestion": latencyOf(
		"kooper_controller_event_in_queue_duration_seconds", "", controller),

	"prometheus/targets/availability": func(o *sliOptions) *v1alpha1.Indicator {
		return &v1alpha1.Indicator{Probe: &v1alpha1.ProbeIndicator{Success: o.selector("up", nil)}}
	},
	"prometheus/rules/eval-availability": func(o *sliOptions) *v1alpha1.Indicator {
		return &v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{
			Errors: o.selector("prometheus_rule_evaluation_failures_total", nil),
			Total:  o.selector("prometheus_rule_evaluations_total", nil),
		}}
	},

	"slok-go-http-metrics/availability": errorsOf("http_request_duration_seconds_count", "code"+failedOrThrottled, nil),
	"slok-go-http-metrics/latency":      latencyOf("http_request_duration_seconds", "code", nil),

	"traefik/v1/availability": errorsOf("traefik_backend_requests_total", "code"+failedOrThrottled, traefikBackend),
	"traefik/v1/latency":      latencyOf("traefik_backend_request_duration_seconds", "code", traefikBackend),
	"traefik/v2/availability": errorsOf("traefik_service_requests_total", `code=~"5.."`, traefikService),
	"traefik/v2/latency":      latencyOf("traefik_service_request_duration_seconds", "code", traefikService),

	"noop": func(*sliOptions) *v1alpha1.Indicator { return constantRatio(0) },
	"fake": func(o *sliOptions) *v1alpha1.Indicator {
		if o.get("jitter_percent") != "" {
			o.warn("jitter_percent", "is left out, so the made-up error ratio is steady")
		}
		return constantRatio(rounded(o.number("burn_rate")*(100-o.target)/100, 10))
	},
}

func errorsOf(counter, failed string, s subject) sliPlugin {
	return func(o *sliOptions) *v1alpha1.Indicator {
		return &v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{
			Errors: o.selector(counter, s, failed), Total: o.selector(counter, s),
		}}
	}
}

// latencyOf is for a plugin that reads a histogram. If it has the option exclude_errors,
// statusLabel is the label with the HTTP status.
func latencyOf(histogram, statusLabel string, s subject) sliPlugin {
	return func(o *sliOptions) *v1alpha1.Indicator {
		if statusLabel == "" || !o.flag("exclude_errors") {
			return o.latency(o.selector(histogram, s))
		}
		if statusLabel != "code" {
			o.warn("exclude_errors", "now leaves out the failed requests by %s; "+
				"the plugin looked for the label code, which these series lack", statusLabel)
		}
		return o.latency(o.selector(histogram, s, statusLabel+`!~"5.."`))
	}
}

const kooperEvents = "kooper_controller_processed_event_duration_seconds"

// kooperAvailability counts an event once, however often it was queued again.
func kooperAvailability(o *sliOptions) *v1alpha1.Indicator {
	rate := func(counter string, extra ...string) string {
		return "sum(rate(" + o.selector(counter, controller, extra...) + "[{{.window}}]))"
	}
	all := rate(kooperEvents + "_count")
	return &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{
		Errors: rate(kooperEvents+"_count", `success="false"`),
		Total:  fmt.Sprintf("%s - %s or %[1]s", all, rate("kooper_controller_queued_events_total", `requeue="true"`)),
	}}
}

func constantRatio(ratio float64) *v1alpha1.Indicator {
	return &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{
		ErrorRatio: fmt.Sprintf("avg_over_time(vector(%g)[{{.window}}:])", ratio),
	}}
}

// sliOptions reads one plugin's options, and remembers which were asked for.
type sliOptions struct {
	unitBuilder
	target float64
	values map[string]string
	asked  []string
}

func (u unitBuilder) slothSLIPlugin(target float64) *v1alpha1.Indicator {
	var in struct {
		ID      string            `yaml:"id"`
		Options map[string]string `yaml:"options"`
	}
	if !u.decode(&in, input.Warning) {
		return nil
	}
	name, common := strings.CutPrefix(in.ID, commonPlugins)
	plugin := sliPlugins[name]
	switch {
	case !common:
		u.fail("", "SLI plugins are Go code that only Sloth runs, and convert knows only those of %s; "+
			"run sloth generate, and write the query that %q gives as sli.raw", commonPlugins, in.ID)
		return nil
	case plugin == nil:
		u.fail("id", "is not one of %s; %s", commonPlugins, input.Suggest(name, slices.Collect(maps.Keys(sliPlugins))))
		return nil
	}
	o := &sliOptions{unitBuilder: u.in("options"), target: target, values: in.Options}
	indicator := plugin(o)
	warnOfUnknownKeys(o.unitBuilder, formFields[string](in.Options),
		slices.Compact(slices.Sorted(slices.Values(o.asked)))...)
	return indicator
}

func (o *sliOptions) get(name string) string {
	o.asked = append(o.asked, name)
	return strings.TrimSpace(o.values[name])
}

func (o *sliOptions) required(name string) string {
	if o.get(name) == "" {
		o.fail(name, "is missing, and this plugin needs it; add it")
	}
	return o.get(name)
}

func (o *sliOptions) number(name string) float64 {
	text := o.required(name)
	v, ok := input.ParseNumber(text)
	if !ok && text != "" {
		o.fail(name, "is %q; write a number such as 0.5", text)
	}
	return v
}

func (o *sliOptions) flag(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(o.get(name), "false"))
	if err != nil {
		o.fail(name, "is %q; write true or false", o.get(name))
	}
	return on
}

func (o *sliOptions) latency(histogram string) *v1alpha1.Indicator {
	return &v1alpha1.Indicator{Latency: &v1alpha1.LatencyIndicator{Histogram: histogram, Threshold: o.number("bucket")}}
}

// selector gives a metric with the subject's matchers, the option filter, and further matchers.
func (o *sliOptions) selector(metric string, s subject, further ...string) string {
	var matchers []*labels.Matcher
	add := func(option, text string) {
		expr, err := rules.ParseInput(metric + "{" + text + "}")
		if parsed, ok := expr.(*parser.VectorSelector); ok && err == nil {
			matchers = append(matchers, parsed.LabelMatchers...)
		} else {
			o.fail(option, `gives {%s}, which is not a list of matchers; write it as in job="shop",env=~"eu|us"`, text)
		}
	}
	add("filter", strings.Trim(o.get("filter"), "{},"))
	for _, m := range s {
		// The plugins put a value between quotes as it stands, so users have escaped it already.
		add(m.option, m.label+m.op+`"`+o.required(m.option)+`"`)
	}
	add("", strings.Join(further, ","))
	return (&parser.VectorSelector{Name: metric, LabelMatchers: matchers}).String()
}
