package packaged

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func (s site) serviceLevels(t *testing.T) {
	t.Run("the tutorial", s.tutorial)
	for _, c := range []struct {
		file, object, name string
		slos               []string
	}{
		{"examples/claim.yaml", "servicelevelclaim/checkout", "checkout", []string{"availability", "latency"}},
		{"examples/composite.yaml", "servicelevel/delivery", "delivery", []string{"availability"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var pages sync.Map
			webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				var message struct {
					Alerts []struct{ Labels map[string]string }
				}
				_ = json.NewDecoder(r.Body).Decode(&message)
				for _, a := range message.Alerts {
					if !strings.HasPrefix(a.Labels["slo"], "default/"+c.name+"/") {
						t.Errorf("another team's alert came: %v", a.Labels)
					}
					pages.Store(a.Labels["cluster"]+" "+a.Labels["severity"], a.Labels)
				}
			}))
			defer webhook.Close()
			manifest := strings.ReplaceAll(s.read(t, c.file), "http://127.0.0.1:9099", webhook.URL)
			for _, cluster := range s.Clusters() {
				kubectl(t, cluster, manifest, "apply -f -")
			}
			for _, cluster := range s.Clusters() {
				kubectl(t, cluster, "", "wait --for=condition=Ready --timeout=3m "+c.object)
			}
			s.holds(t, c.name, c.slos, "eu", "us")
			s.agreesOffline(t, manifest, c.name, c.slos)

			err := s.tenant.Feed(t.Context(),
				append(testbed.Requests(c.name, "eu", 100, 0), testbed.Requests(c.name, "us", 50, 50)...)...)
			must(t, err)
			eventually(t, func() error {
				if _, ok := pages.Load("us critical"); !ok {
					return fmt.Errorf("no page has reached %s", webhook.URL)
				}
				return nil
			})
			if _, ok := pages.Load("eu critical"); ok {
				t.Error("eu paged without errors")
			}
			page, _ := pages.Load("us critical")
			labels, _ := page.(map[string]string)
			s.inhibitsItsTicket(t, labels)
			prints(t, s.EU, "get "+c.object+` -o jsonpath={.status.conditions[?(@.type=="Inhibiting")].status}`, "True")
			prints(t, s.EU, "get "+c.object+" -o jsonpath={.status.budgetRemaining},{.status.slos[0]}",
				`1,{"budgetRemaining":1,"burnRate":0,"coverage":0,"name":"availability","ready":true}`)

			if len(c.slos) > 1 {
				// The second SLO has no data, which the claim must not hide.
				prints(t, s.EU, "get "+c.object+" -o yaml", "reason: NoData", "selects no series")
				// Taking it out deletes a RuleGroup that a Usage guards.
				for _, cluster := range s.Clusters() {
					kubectl(t, cluster, "",
						"patch "+c.object+` --type=json --patch=[{"op":"remove","path":"/spec/slos/1"}]`)
				}
				s.holds(t, c.name, c.slos[:1], "eu", "us")
			}
			prints(t, s.EU, "get "+c.object, " 1 Available ")

			s.remove(t, s.EU, c.object, c.name)
			s.holds(t, c.name, c.slos[:1], "us")
			s.remove(t, s.US, c.object, c.name)
			s.holds(t, c.name, nil)
		})
	}
}

// inhibitsItsTicket checks that a page in us holds back the ticket in us, and not that in eu. The
// test sends both tickets itself, since real ones take many minutes of errors.
func (s site) inhibitsItsTicket(t *testing.T, page map[string]string) {
	t.Helper()
	var tickets []map[string]map[string]string
	for _, cluster := range []string{"us", "eu"} {
		labels := maps.Clone(page)
		labels["cluster"], labels["severity"], labels["sent"] = cluster, "warning", "by-the-test"
		tickets = append(tickets, map[string]map[string]string{"labels": labels})
	}
	body, err := json.Marshal(tickets)
	must(t, err)
	alerts := s.RulerURL + "/alertmanager/api/v2/alerts"
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, alerts, bytes.NewReader(body))
	must(t, err)
	req.Header = http.Header{"X-Scope-Orgid": {testbed.DefaultTenant}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	must(t, resp.Body.Close())
	eventually(t, func() error {
		muted := get(t, alerts+"?active=false&filter=sent=by-the-test&filter=slo="+page["slo"])
		if strings.Count(muted, `"state":"suppressed"`) != 1 || !strings.Contains(muted, `"cluster":"us"`) {
			return fmt.Errorf("want only the ticket of us among the inhibited alerts %s", muted)
		}
		return nil
	})
}

// remove deletes a service level, and waits until all of its parts have gone.
func (s site) remove(t *testing.T, c *testbed.Cluster, object, name string) {
	t.Helper()
	kubectl(t, c, "", "delete --timeout=3m "+object)
	eventually(t, func() error {
		left := kubectl(t, c, "", "get managed,composite,usages.protection.crossplane.io -o name")
		if strings.Contains(left, "/"+name) {
			return fmt.Errorf("%s still has\n%s", c.Name, left)
		}
		return nil
	})
}

// holds waits until the backends have a service level's SLOs for exactly these
// clusters, and one route and one receiver for as long as there is any.
func (s site) holds(t *testing.T, name string, slos []string, clusters ...string) {
	t.Helper()
	var want []string
	for _, slo := range slos {
		for _, cluster := range clusters {
			want = append(want, fmt.Sprintf("%s.%s SLO/default/%[1]s/%[2]s@%s", name, slo, cluster))
		}
	}
	eventually(t, func() error {
		all, err := s.tenant.List(t.Context())
		if err != nil {
			return err
		}
		var got []string
		for a, g := range all {
			for _, share := range rules.Read(g).Shares() {
				if a.Namespace == "default."+name {
					got = append(got, a.Group+" "+share.Key.String())
				}
			}
		}
		slices.Sort(got)
		tree, copies := s.tree(t), min(len(clusters), 1)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			return fmt.Errorf("the rules (-want +got):\n%s", diff)
		}
		if strings.Count(tree, `- name: "default/`+name+`"`) != copies ||
			strings.Count(tree, "default/"+name+"/.+") != copies ||
			copies == 0 && strings.Contains(tree, name) {
			return fmt.Errorf("want %d of %s's route and receiver in\n%s", copies, name, tree)
		}
		return nil
	})
}

func (s site) tree(t *testing.T) string {
	t.Helper()
	return get(t, s.RulerURL+"/api/v1/alerts")
}

func get(t *testing.T, url string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	req.Header.Set("X-Scope-OrgID", testbed.DefaultTenant)
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	body, err := io.ReadAll(resp.Body)
	must(t, errors.Join(err, resp.Body.Close()))
	return string(body)
}
