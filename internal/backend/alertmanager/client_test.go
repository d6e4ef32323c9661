package alertmanager

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/alertmanager/config"
	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A tenant stores text, and checks it with Alertmanager's loader, as Cortex does.
// The tests in package e2e run the client against Cortex itself.
type tenant struct {
	t *testing.T
	backend.Router
	stored struct {
		Templates map[string]string `yaml:"template_files" json:"template_files"`
		Config    string            `yaml:"alertmanager_config" json:"alertmanager_config"`
	}
}

func serve(t *testing.T, h http.HandlerFunc) backend.Router {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	c, err := Driver.Open(backend.Server{Identity: backend.Identity{URL: server.URL}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func newTenant(t *testing.T, file string) *tenant {
	t.Helper()
	out := &tenant{t: t}
	out.stored.Config = file
	out.Router = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			body, _ := yamlv2.Marshal(out.stored)
			_, _ = w.Write(body)
			return
		}
		body, _ := io.ReadAll(r.Body)
		next := out.stored
		next.Templates = nil
		err := yamlv2.UnmarshalStrict(body, &next)
		if err == nil {
			_, err = config.Load(next.Config)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		out.stored = next
		w.WriteHeader(http.StatusCreated)
	})
	return out
}

// ensure applies one object's claim, which must then be settled.
func (e *tenant) ensure(object string, wants ...routing.Want) {
	e.t.Helper()
	var c routing.Claim
	c.Holder, c.Wants = ownership.Holder{Cluster: "eu", UID: object, Object: ownership.Object{Name: object}}, wants
	for i := range wants {
		wants[i].Adopt = true
	}
	for _, pending := range []bool{true, false} {
		read, err := e.Read(e.t.Context(), routing.Address{})
		plan := routing.Read(read).Apply(c)
		if err == nil && pending {
			err = e.Write(e.t.Context(), routing.Address{}, plan.Document.Change())
		}
		if err != nil || plan.Changed != pending {
			e.t.Fatalf("%s: changed is %v, with error %v, in\n%s", object, plan.Changed, err, e.stored.Config)
		}
	}
}

// meaning is a file as Alertmanager's YAML library reads it.
func meaning(t *testing.T, file string) (out map[string]any) {
	t.Helper()
	if err := yamlv2.Unmarshal([]byte(file), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

const awkward = `# Top comment.
global:
  smtp_auth_password: 0123
  slack_api_url: &slack https://example.org/slack
  smtp_require_tls: no
route: &root
  receiver: hand
  group_by: []
  labels: {owner: platform}
  routes:
    # About the databases.
    - &db
      match: {team: db, tier: 1}
      receiver: adopted # Ask first.
      group_wait: 60s
    - <<: *db
      continue: true
    - *db
    - matchers: ['{a="1", b=~"x|y"}', c = d]
      mute_time_intervals: [old]
receivers:
  - name: adopted
    labels: {kept: "yes"}
    webhook_configs:
      - &hook {url: "https://example.org/hook", send_resolved: off}
  - name: hand
    webhook_configs: [*hook]
    slack_configs:
      - api_url: *slack
        title: >
          folded
          text

            indented
        text: |2
            starts with spaces
          and goes on
        footer: "\n leading break"
mute_time_intervals:
  - name: old
    time_intervals: [{days_of_month: [1, -1], years: [2030]}]
`

func TestOtherPeoplesYAMLKeepsItsMeaning(t *testing.T) {
	for name, file := range map[string]string{
		"as written": awkward, "with CRLF": strings.ReplaceAll(awkward, "\n", "\r\n"),
		"with a byte-order mark": "\ufeff---\n" + awkward,
	} {
		t.Run(name, func(t *testing.T) {
			e := newTenant(t, file)
			templates := map[string]string{"a.tmpl": "  {{ define \"a\" }}\n\tx \n{{ end }}"}
			e.stored.Templates = templates
			branch := routing.Route{
				Receiver: "ours", MuteTimings: []string{"ours"},
				Matchers: []routing.Matcher{{Name: "a", Op: "=", Value: "\"x\", y: \n#z"}},
			}
			e.ensure("receiver", routing.WantReceiver(routing.Receiver{Name: "ours"}))
			e.ensure("timing", routing.WantTiming(routing.Timing{
				Name: "ours", Intervals: []routing.Interval{{Times: []routing.TimeRange{{
					Start: "09:00", End: "10:30",
				}}}},
			}))
			e.ensure("root", routing.WantRoot(routing.Route{Receiver: "ours"}))
			e.ensure("branch", routing.WantBranch("b", "", branch, 1))
			for _, kept := range []string{
				"# Top comment.", "# About the databases.", "# Ask first.", "owner: platform", "*hook", "<<: *db",
			} {
				if !strings.Contains(e.stored.Config, kept) {
					t.Errorf("%q is lost from\n%s", kept, e.stored.Config)
				}
			}
			for _, object := range []string{"receiver", "timing", "root", "branch"} {
				e.ensure(object)
			}
			if diff := cmp.Diff(meaning(t, file), meaning(t, e.stored.Config)) + cmp.Diff(templates,
				e.stored.Templates); diff != "" {
				t.Errorf("-before +after:\n%s", diff)
			}
		})
	}
}

func TestAdoptingWhatAnAliasStandsFor(t *testing.T) {
	e := newTenant(t, awkward)
	var settings routing.Settings
	if err := json.Unmarshal(
		[]byte(`{"chat_id": -1001234567890, "message": "  on\n\u007f", "disable_notifications": true}`),
		&settings); err != nil {
		t.Fatal(err)
	}
	e.ensure("receiver", routing.WantReceiver(routing.Receiver{Name: "adopted", Integrations: []routing.Integration{
		{Type: "telegram", Settings: settings, Secrets: map[string]routing.Secret{"bot_token": "0123"}},
	}}))
	e.ensure("timing", routing.WantTiming(routing.Timing{Name: "old"}))

	c, err := config.Load(e.stored.Config)
	if err != nil {
		t.Fatal(err)
	}
	adopted, hand := c.Receivers[0], c.Receivers[1]
	telegram := adopted.TelegramConfigs[0]
	got := []any{
		len(adopted.WebhookConfigs), adopted.Labels["kept"], telegram.ChatID, telegram.Message,
		string(telegram.BotToken), string(hand.WebhookConfigs[0].URL),
	}
	if diff := cmp.Diff([]any{0, "yes", int64(-1001234567890), "  on\n\u007f", "0123", "https://example.org/hook"},
		got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAClearAnswerMeansEmpty(t *testing.T) {
	whole := `alertmanager_config: "{route: {receiver: a}, receivers: [{name: a}]}"`
	for name, tc := range map[string]struct {
		status int
		bodies []string
		empty  bool
		class  error
	}{
		"no configuration":       {404, []string{"alertmanager storage object not found\n"}, true, nil},
		"the fallback is in use": {200, []string{`alertmanager_config: ""`}, true, nil},
		"a read during a write":  {200, []string{`alertmanager_config: ""`, whole}, false, nil},
		"a wrong path":           {404, []string{"404 page not found"}, false, problem.ErrUnavailable},
		"a login page":           {200, []string{"<html>hunter2</html>"}, false, problem.ErrUnavailable},
		"another API":            {200, []string{`{"status": "success"}`}, false, problem.ErrUnavailable},
		"a broken file": {
			200, []string{`alertmanager_config: "route: [hunter2"`}, false, problem.ErrUnavailable,
		},
		"a route that is no map": {
			200, []string{`alertmanager_config: "route: hunter2"`}, false, problem.ErrUnavailable,
		},
		"an alias that is itself": {
			200, []string{`alertmanager_config: "route: &r {routes: [*r]}"`}, false, problem.ErrUnavailable,
		},
		"no rights": {403, []string{"no"}, false, problem.ErrUnauthorized},
	} {
		got, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(tc.status)
			_, _ = io.WriteString(w, tc.bodies[0])
			tc.bodies = tc.bodies[min(1, len(tc.bodies)-1):]
		}).Read(t.Context(), routing.Address{})
		if !errors.Is(err, tc.class) || err == nil && (got.Root == nil) != tc.empty || err != nil &&
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: have root %v and error %v", name, got.Root, err)
		}
	}
}
