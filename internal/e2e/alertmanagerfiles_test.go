package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/alertmanager/alert"
	"github.com/prometheus/alertmanager/config"
	"github.com/prometheus/alertmanager/dispatch"
	"github.com/prometheus/alertmanager/eventrecorder"
	"github.com/prometheus/alertmanager/inhibit"
	"github.com/prometheus/alertmanager/labelset"
	"github.com/prometheus/alertmanager/pkg/labels"
	"github.com/prometheus/alertmanager/provider/mem"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/routing"
)

// ALERTMANAGER_FILES lists further files to try, such as your own, as PATH lists folders. Each
// is an alertmanager.yml, or a Secret with one in stringData. No alert is sent to a server.
func TestAlertmanagerFiles(t *testing.T) {
	t.Parallel()
	for i, path := range append(filepath.SplitList(os.Getenv("ALERTMANAGER_FILES")),
		"testdata/alertmanager/alertmanager.yml") {
		t.Run(fmt.Sprint(i), func(t *testing.T) { setupTree(t, nil).movesIn(path) })
	}
}

func (e *tree) movesIn(path string) {
	path, err := filepath.Abs(path)
	e.must(err)
	text, err := os.ReadFile(path)
	e.must(err)
	var secret struct {
		Metadata   struct{ Namespace string }
		StringData map[string]string
	}
	_ = yaml.Unmarshal(text, &secret) // Most files are no Secret.
	before, loadErr := config.Load(cmp.Or(secret.StringData["alertmanager.yaml"], string(text)))

	manifests, problems, code := e.eu.plugin("", "convert", "--config", e.name, path)
	if loadErr != nil {
		e.t.Logf("%s: Alertmanager refuses it (%v), and convert says:\n%s", path, loadErr, problems)
		e.must(errors.Join(equal(code, 1), equal(manifests, "")))
		return
	}
	if code != 0 {
		e.t.Fatal(problems)
	}
	namespace := cmp.Or(secret.Metadata.Namespace, e.name)
	for _, s := range e.clusters() {
		_, err := s.kubectl("apiVersion: v1\nkind: Namespace\nmetadata: {name: "+namespace+"}", "apply", "-f", "-")
		e.must(err)
		_, err = s.kubectl(manifests, "apply", "--namespace", namespace, "-f", "-")
		e.must(err)
	}
	objects := strings.Count(manifests, "\nspec:\n")
	for _, s := range e.clusters() {
		e.eventually(func() error {
			got, err := s.kubectl("", "get", "managed", "--namespace", namespace, "-o", `jsonpath={range .items[*]}`+
				`{.status.conditions[?(@.type=="Ready")].reason} {.status.atProvider.holders[*]};{end}`)
			return errors.Join(err, equal(got, strings.Repeat("Available eu us;", objects)))
		})
	}

	var stored struct {
		Config string `json:"alertmanager_config"`
	}
	e.must(yaml.Unmarshal([]byte(e.call(http.MethodGet, "/api/v1/alerts", "")), &stored))
	rendered, problems, code := e.eu.plugin(manifests, "render", "--format", "alertmanager", "-")
	if code != 0 {
		e.t.Fatal(problems)
	}
	storms := randomAlerts(before)
	want := e.fates(before, storms)
	for _, text := range []string{stored.Config, rendered} {
		after, err := config.Load(text)
		e.must(err)
		e.must(equal(e.fates(after, storms), want))
	}

	// The provider's own view of inhibition, which why gives, must be Alertmanager's too.
	c, err := e.direct.Read(e.t.Context(), routing.Address{})
	e.must(err)
	doc, muted, ways := routing.Read(c), 0, map[string]bool{}
	for i, storm := range storms {
		for j, a := range storm {
			found, err := doc.Inhibitors(a, storm)
			e.must(errors.Join(err, equal(len(found) > 0, want[i][j].Muted)))
			if ways[want[i][j].Routes] = true; want[i][j].Muted {
				muted++
			}
		}
	}
	e.t.Logf("%s: %d objects Ready; %d alerts went %d ways, and %d were inhibited",
		path, objects, len(storms)*len(storms[0]), len(ways), muted)
	if len(before.InhibitRules) > 0 && muted == 0 || len(before.Route.Routes) > 0 && len(ways) < 2 {
		e.t.Error("the random alerts show too little of the file")
	}
}

// A fate is what Alertmanager does with one alert.
type fate struct {
	Routes string
	Muted  bool
}

// fates runs sets of alerts that fire together through Alertmanager's own dispatcher and inhibitor.
func (e *tree) fates(c *config.Config, storms [][]map[string]string) (out [][]fate) {
	root, quiet := dispatch.NewRoute(c.Route, nil), slog.New(slog.DiscardHandler)
	for _, storm := range storms {
		firing, err := mem.NewAlerts(e.t.Context(), time.Hour, 0, nil, quiet, eventrecorder.NopRecorder(),
			prometheus.NewRegistry(), nil)
		e.must(err)
		sets := make([]model.LabelSet, len(storm))
		for i, a := range storm {
			sets[i] = model.LabelSet{}
			for name, value := range a {
				sets[i][model.LabelName(name)] = model.LabelValue(value)
			}
			e.must(firing.Put(e.t.Context(),
				alert.New(model.Alert{Labels: sets[i], EndsAt: time.Now().Add(time.Hour)}, time.Now(), false)))
		}
		inhibitor := inhibit.NewInhibitor(firing, c.InhibitRules, quiet, eventrecorder.NopRecorder())
		go inhibitor.Run()
		inhibitor.WaitForLoading()
		fates := make([]fate, len(sets))
		for i, set := range sets {
			fates[i].Muted = inhibitor.Mutes(e.t.Context(), labelset.FromModel(set))
			for _, r := range root.Match(set) {
				o := r.RouteOpts
				fates[i].Routes += fmt.Sprintln(o.Receiver, o.GroupBy, o.GroupByAll, o.GroupWait, o.GroupInterval,
					o.RepeatInterval, o.MuteTimeIntervals, o.ActiveTimeIntervals)
			}
		}
		inhibitor.Stop()
		firing.Close()
		out = append(out, fates)
	}
	return out
}

// randomAlerts gives sets of alerts with the labels and values that a file mentions, and others.
func randomAlerts(c *config.Config) (storms [][]map[string]string) {
	values := map[string][]string{"alertname": nil}
	word := regexp.MustCompile(`[\w-]+`)
	note := func(matchers labels.Matchers) {
		for _, m := range matchers {
			values[m.Name] = append(append(values[m.Name], m.Value), word.FindAllString(m.Value, -1)...)
		}
	}
	dispatch.NewRoute(c.Route, nil).Walk(func(r *dispatch.Route) { note(r.Matchers) })
	for _, rule := range c.InhibitRules {
		compiled := inhibit.NewInhibitRule(rule)
		note(slices.Concat(compiled.SourceMatchers, compiled.TargetMatchers))
		for _, name := range rule.Equal {
			values[name] = append(values[name], "other")
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		storm := make([]map[string]string, 10)
		for i := range storm {
			storm[i] = map[string]string{"id": fmt.Sprint(i)}
			for _, name := range slices.Sorted(maps.Keys(values)) {
				choices := append(slices.Sorted(slices.Values(values[name])), "", "other", "1", "2")
				if value := choices[random.IntN(len(choices))]; value != "" {
					storm[i][name] = value
				}
			}
		}
		storms = append(storms, storm)
	}
	return storms
}
