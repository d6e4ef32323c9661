package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

func (e *env) inhibitRule() *v1alpha1.InhibitRule {
	return &v1alpha1.InhibitRule{ObjectMeta: e.meta("pages"), InhibitRuleSpec: v1alpha1.InhibitRuleSpec{
		ManagedSpec: e.managed(), ForProvider: v1alpha1.InhibitRuleParameters{
			SourceMatchers: []v1alpha1.Matcher{"severity=critical"},
			TargetMatchers: []v1alpha1.Matcher{"severity=warning"},
			Equal:          []string{"slo"}, PerCluster: true,
		},
	}}
}

func (e *env) template(name, text string) *v1alpha1.NotificationTemplate {
	o := &v1alpha1.NotificationTemplate{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Template = e.managed(), text
	return o
}

func TestInhibitRulesAndTemplatesLeaveNoTrace(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		objects := []resource.Managed{e.template("shop.tmpl", "\n  {{ .Status }}\n")}
		if rule := e.inhibitRule(); e.org != nil && e.org.Mode() == standin.Old {
			e.eu.create(rule)
			e.eu.unready(rule, v1alpha1.ReasonRejected, "Grafana 13")
		} else {
			objects = append(objects, rule)
		}
		e.eu.install(objects...)
		e.us.install(objects...)
		e.settled()
		e.eu.says(0, "holders --config "+e.name, "NotificationTemplate", "shop.tmpl")
		for _, s := range e.clusters() {
			for _, o := range objects {
				s.delete(o)
			}
		}
		restored()
	})
}

func TestCortexInhibitsAndUsesOurTemplate(t *testing.T) {
	e := setupTree(t, nil)
	var titles sync.Map
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Attachments []struct{ Title string } }
		_ = json.NewDecoder(r.Body).Decode(&message)
		for _, a := range message.Attachments {
			titles.Store(a.Title, true)
		}
		_, _ = io.WriteString(w, "ok")
	}))
	defer chat.Close()
	point := e.contactPoint("chat")
	point.ForProvider.Integrations = []v1alpha1.Integration{{Type: "slack", Settings: &extv1.JSON{
		Raw: fmt.Appendf(nil, `{"api_url": %q, "title": "{{ template \"shop.title\" . }}"}`, chat.URL),
	}}}
	file := e.template("shop.tmpl", `{{ define "shop.title" }}{{ .CommonLabels.Values | join " " }}{{ end }}`)
	e.eu.install(file, point, e.inhibitRule(),
		e.policy("main", `{receiver: chat, groupBy: ["..."], groupWait: 1s}`))
	e.eventually(func() error {
		_, err := e.eu.kubectl("", "delete", "notificationtemplate", file.Name, "--dry-run=server")
		return contains(fmt.Sprint(err), "in-use")
	})
	e.eventually(func() error {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, e.url+"/alertmanager/api/v2/status", nil)
		e.must(err)
		r.Header.Set("X-Scope-OrgID", e.name)
		resp, err := http.DefaultClient.Do(r)
		e.must(err)
		status, err := io.ReadAll(resp.Body)
		return errors.Join(err, resp.Body.Close(), contains(string(status), "inhibit_rules"))
	})

	var alerts []map[string]map[string]string
	for _, text := range []string{"eu critical a", "eu warning a", "us warning a", "eu warning b"} {
		values := strings.Fields(text)
		alerts = append(alerts, map[string]map[string]string{
			"labels": {"cluster": values[0], "severity": values[1], "slo": values[2]},
		})
	}
	e.post("/alertmanager/api/v2/alerts", alerts)
	e.eventually(func() error {
		for _, title := range []string{"eu critical a", "us warning a", "eu warning b"} {
			if _, sent := titles.Load(title); !sent {
				return fmt.Errorf("%q has not been sent", title)
			}
		}
		return nil
	})
	muted := e.call(http.MethodGet, "/alertmanager/api/v2/alerts?active=false", "")
	_, sent := titles.Load("eu warning a")
	e.must(errors.Join(equal(strings.Count(muted, `"state":"suppressed"`), 1), equal(sent, false)))
}
