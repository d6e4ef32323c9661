package kinds

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/routing"
)

type noObjects struct{}

func (noObjects) Find(context.Context, desired.Query) ([]desired.Object, error) { return nil, nil }

func claimOfRoute(t *testing.T, route, routeMatcher string) (routing.Claim, error) {
	t.Helper()
	o := &v1alpha1.NotificationRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "r"}}
	if err := yaml.Unmarshal([]byte(route), &o.ForProvider.Route); err != nil {
		t.Fatal(err)
	}
	o.ForProvider.Backend = v1alpha1.BackendGrafana
	cfg := &v1alpha1.ProviderConfigSpec{Cluster: v1alpha1.ClusterIdentity{Name: "eu.1"}, RouteMatcher: routeMatcher}
	wanted, err := Want(t.Context(), o, &desired.Input{Config: cfg, Catalog: noObjects{}})
	return wanted.Claim, err
}

// The API server checks nothing at this depth.
func TestDeepRoutesAreChecked(t *testing.T) {
	deep := func(depth int, fields string) string {
		return "{matchers: [a=b], " + strings.Repeat("routes: [{", depth) + fields + strings.Repeat("}]", depth) + "}"
	}
	path := strings.Repeat("routes[0].", 8)
	for route, want := range map[string]string{
		deep(8, `matchers: [a=b, 'c!=""', 'd="=x"'], receiver: x`): "",
		deep(routing.MaxDepth, `receiver: x`):                      "",

		deep(routing.MaxDepth+1, `receiver: x`): "more than 32 levels",
		deep(8, `Receiver: x`):                  `unknown field "` + path + `Receiver"`,
		deep(8, `continue: maybe`):              "continue",
		deep(8, `matchers: [critical]`):         path + "matchers[0]",
		deep(8, `matchers: [a==b]`):             path + "matchers[0]",
		deep(8, `matchers: ["a='b'"]`):          path + "matchers[0]",
		deep(8, `matchers: ['a=b,c=d']`):        path + "matchers[0]",
		deep(8, `matchers: ['']`):               path + "matchers[0]",
		deep(8, `matchers: ['a=~"["']`):         path + "matchers[0]",
		deep(8, `matchers: ['a="\"q\""']`):      "Grafana would strip",
		deep(8, `matchers: [provider_slo=x]`):   "ownership marks",
		deep(8, `groupWait: soon`):              path + "groupWait",
		deep(8, `repeatInterval: 0s`):           path + "repeatInterval",
		deep(8, `groupBy: ['...', a]`):          path + "groupBy[0]",
		deep(8, `groupBy: [a, a]`):              path + "groupBy[1]",
		deep(8, `receiverRef: {name: nobody}`):  path + "receiverRef",
		deep(8, `muteTimings: ['']`):            path + "muteTimings[0]",
	} {
		if _, err := claimOfRoute(t, route, ""); (err == nil) != (want == "") ||
			!strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: want an error with %q, have %v", route, want, err)
		}
	}
}

func TestRouteMatcher(t *testing.T) {
	for text, want := range map[string]string{
		`namespace="${namespace}"`: `NotificationRoute/shop/r [namespace="shop" team="a"]`,
		`namespace=${namespace}`:   `NotificationRoute/shop/r [namespace="shop" team="a"]`,
		`{ns="${namespace}", at=~"${cluster}|all"}`: `NotificationRoute/shop/r@eu.1 ` +
			`[at=~"eu\\.1|all" ns="shop" team="a"]`,
		// A confinement that cannot be read must stop the route, not free it.
		`${namespace}`: "invalid",
		`{}`:           "invalid",
	} {
		got := "invalid"
		if c, err := claimOfRoute(t, `{matchers: [team=a]}`, text); err == nil {
			got = fmt.Sprint(c.Wants[0].Key, " ", c.Wants[0].Content.Body.Route.Matchers)
		}
		if got != want {
			t.Errorf("%s: have %s, want %s", text, got, want)
		}
	}
}

func TestSecretValues(t *testing.T) {
	o := &v1alpha1.ContactPoint{ObjectMeta: metav1.ObjectMeta{Name: "c"}}
	o.ForProvider.Integrations = []v1alpha1.Integration{{
		Type: "webhook", SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{"url": {Name: "s", Key: "k"}},
	}}
	read := func(uid types.UID, value string) string {
		w, err := Of(o).Want(t.Context(), o, desired.Input{
			Config: &v1alpha1.ProviderConfigSpec{}, Backend: v1alpha1.BackendAlertmanager,
			Secrets: func(context.Context, types.NamespacedName) (*corev1.Secret, error) {
				return &corev1.Secret{
					ObjectMeta: metav1.ObjectMeta{UID: uid}, Data: map[string][]byte{"k": []byte(value)},
				}, nil
			},
		})
		if err != nil {
			return "error"
		}
		return fmt.Sprint(w.Claim.Wants[0].Content.Body.Receiver.SecretValues(), w.Claim.SecretsVersion)
	}
	clean := read("1", "https://example.org")
	got := []bool{
		clean == "error", read("1", "\ufeffhttps://example.org\r\n") == clean,
		read("2", "https://example.org") == clean, read("1", "\n") == "error",
	}
	if diff := cmp.Diff([]bool{false, true, false, true}, got); diff != "" {
		t.Error(diff)
	}
}
