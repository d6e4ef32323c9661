package alertmanager

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Package e2e runs the contract, on a real API server and a real Alertmanager.

const callsTwoTemplates = `templates: [/etc/alertmanager/config/*.tmpl]
route: {receiver: chat}
receivers:
  - name: chat
    slack_configs:
      - {api_url: "https://example.org/hook", title: '{{ template "title" . }}', text: '{{ template "text" . }}'}
`

// onSecret gives a router whose Secret has these keys, and whose Alertmanager runs the configuration in it.
func onSecret(t *testing.T, keys map[string]string) backend.Router {
	t.Helper()
	secret := corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "main", ResourceVersion: "1"}}
	secret.APIVersion, secret.Kind, secret.Data = "v1", "Secret", map[string][]byte{}
	for key, text := range keys {
		secret.Data[key] = []byte(text)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Method != http.MethodGet:
			t.Errorf("want no write, have %s", r.Method)
		case strings.HasSuffix(r.URL.Path, "/status"):
			_, _ = fmt.Fprintf(w, `{"config": {"original": %q}}`, keys["alertmanager.yaml"])
		default:
			_ = json.NewEncoder(w).Encode(secret) // The client reports a failure.
		}
	}))
	t.Cleanup(server.Close)
	r, err := SecretDriver.Open(backend.Server{Identity: backend.Identity{URL: server.URL}, Storage: backend.Storage{
		Cluster: &rest.Config{Host: server.URL}, Namespace: "monitoring", Secret: "main", Key: "alertmanager.yaml",
		MountPath: "/etc/alertmanager/config",
	}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheLoadedConfigurationHasTheSecretsTemplates(t *testing.T) {
	r, _ := onSecret(t, map[string]string{
		"alertmanager.yaml": callsTwoTemplates, "a.tmpl": `{{ define "title" }}a{{ end }}`,
	}).(backend.Reloader)
	loaded, err := r.Loaded(t.Context())
	if got := routing.Read(loaded).Undefined("chat"); err != nil || !slices.Equal(got, []string{"text"}) {
		t.Errorf("want the template text to be missing, have %v and %v", got, err)
	}
}

func TestATemplateThatTheServerWouldNotGetIsRefused(t *testing.T) {
	r := onSecret(t, map[string]string{"alertmanager.yaml": callsTwoTemplates})
	base, err := r.Read(t.Context(), routing.Address{})
	if err != nil {
		t.Fatal(err)
	}
	for words, template := range map[string]routing.Template{
		`"alertmanager.yaml" is a name`:    {Name: "alertmanager.yaml", Text: "a"},
		`"alertmanager.yaml.gz" is a name`: {Name: "alertmanager.yaml.gz", Text: "a"},
		"cannot be a key":                  {Name: "a b.tmpl", Text: "a"},
		"tenantID":                         {Name: "a.tmpl", Text: "{{ tenantID }}"},
	} {
		change := routing.Change{Base: base, PutTemplates: []routing.Template{template}}
		err := r.Write(t.Context(), routing.Address{}, change)
		if !errors.Is(err, problem.ErrRejected) || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v gives %v", template, err)
		}
	}
}
