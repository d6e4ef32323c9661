package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// Each folder under testdata/stored has what one release took and stored. Every
// later release must read it, so its files never change.
const storedV1 = "testdata/stored/v1"

func TestStoredManifests(t *testing.T) {
	t.Parallel()
	e := bare(t)
	text, err := os.ReadFile(filepath.Join(storedV1, "fields.yaml"))
	e.must(err)
	_, err = e.eu.kubectl(string(text), "apply", "--dry-run=server", "--validate=strict", "-f", "-")
	e.must(err)
}

// A storedWrite puts back a document that two clusters wrote beside handMade's content.
type storedWrite struct {
	Method string      `json:"method"`
	Path   string      `json:"path"`
	Header http.Header `json:"header,omitempty"`
	Body   string      `json:"body"`
}

func rulesInGrafana(c *v1alpha1.ProviderConfigSpec) {
	c.Ruler = v1alpha1.RulerConfig{URL: c.Grafana.URL, Flavor: v1alpha1.FlavorGrafana, DataSourceUID: "prometheus"}
}

func TestStoredMarksAndObjects(t *testing.T) {
	t.Parallel()
	t.Run("cortex", func(t *testing.T) { setupTree(t, nil).reopen("cortex") })
	t.Run("grafana", func(t *testing.T) { setupTree(t, new(standin.Current), rulesInGrafana).reopen("grafana") })
}

// reopen restores a backend and the objects of eu, and takes both apart again.
func (e *tree) reopen(backend string) {
	restored := e.handMade()
	for _, w := range documents[storedWrite](e.env, backend+"-writes.yaml") {
		e.send(w.Method, w.Path, w.Body, w.Header)
	}
	held := func(policy, clusters string) {
		e.t.Helper()
		name := "stored-" + backend + "/"
		e.must(equal(e.holdersByShare(), map[string]string{
			"SLO/" + name + "checkout": clusters, "RuleGroup/" + name + "node": clusters,
			"RuleNamespace/" + name + "platform": clusters,
			"NotificationPolicy/root":            policy, "NotificationRoute/" + name + "payments": clusters,
			"ContactPoint/payments": clusters, "MuteTiming/weekend": clusters,
		}))
	}
	held("eu us us:Waiting", "eu us")

	objects := e.eu.restore(backend)
	for _, o := range objects {
		// A later release may generate other rules, and then is not UpToDate.
		e.eu.shows(o, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
	}
	held("eu us us:Waiting", "eu us")
	for _, o := range objects {
		e.eu.delete(o)
	}
	for _, o := range objects {
		e.eu.gone(o)
	}
	held("us us:Waiting", "us")

	e.eu.says(0, "release --cluster=us --config="+e.name, "Released 8.")
	e.must(equal(e.holdersByShare(), nil))
	restored()
}

func (e *env) holdersByShare() map[string]string {
	e.t.Helper()
	listing, _ := answer[holders.Listing](e.eu, "", "holders", "--config="+e.name)
	out := map[string]string{}
	for _, share := range listing.Shares {
		// On Grafana, each cluster's copy of an SLO is a share of its own.
		id := share.Kind + "/" + share.Name
		names := strings.Fields(out[id])
		for _, h := range share.Holders {
			names = append(names, strings.TrimSuffix(h.Cluster+":"+h.State, ":"+holders.Live))
		}
		out[id] = strings.Join(names, " ")
	}
	return out
}

// restore creates objects from how the API server stored them. A field that the
// types have lost, in the status too, fails it.
func (s *testCluster) restore(backend string) []resource.Managed {
	s.t.Helper()
	home := metav1.ObjectMeta{Name: "stored-" + backend}
	s.create(&corev1.Namespace{ObjectMeta: home})
	s.create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: home.Name, Name: "hook"},
		StringData: map[string]string{"password": "stored"},
	})

	strict := serializer.NewCodecFactory(s.Client.Scheme(), serializer.EnableStrict).UniversalDeserializer()
	var objects []resource.Managed
	for _, raw := range documents[json.RawMessage](s.env, backend+"-objects.yaml") {
		decoded, _, err := strict.Decode(raw, nil, nil)
		s.must(err)
		o, ok := decoded.(resource.ModernManaged)
		s.must(equal(ok, true))
		o.SetProviderConfigReference(s.managed().ProviderConfigReference)
		s.create(o)
		objects = append(objects, o)
	}
	return objects
}

func documents[T any](e *env, file string) []T {
	e.t.Helper()
	text, err := os.ReadFile(filepath.Join(storedV1, file))
	e.must(err)
	var out []T
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(text))); ; {
		var document T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return out
		}
		e.must(err)
		out = append(out, document)
	}
}
