package e2e

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/backendtest"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// These tests use the backends' clients on real Cortex, without a provider.

// opener gives a function that opens a test's own tenant at a URL.
func opener[T any](d backend.Driver[T], url string) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		opened, err := d.Open(backend.Server{Identity: backend.Identity{URL: url, Tenant: nameOf(t.Name())}})
		if err != nil {
			t.Fatal(err)
		}
		return opened
	}
}

// cortexOnly gives a parallel test a tenant and a proxy, and nothing in the clusters.
func cortexOnly(t *testing.T) *env {
	t.Helper()
	t.Parallel()
	e := &env{t: t, name: nameOf(t.Name())}
	var err error
	e.tenant, err = stack.Tenant(e.name)
	e.must(err)
	e.proxy, err = testbed.NewProxy(stack.RulerURL, nil)
	e.must(err)
	t.Cleanup(e.proxy.Close)
	return e
}

func TestCortexRulerContract(t *testing.T) {
	t.Parallel()
	backendtest.Ruler{
		GroupLimit: 70, RuleLimit: 20,
		Open: func(t *testing.T) backend.Ruler {
			// Rules that are left would cost the other tests CPU.
			t.Cleanup(func() {
				tenant, _ := stack.Tenant(nameOf(t.Name()))
				all, _ := tenant.List(context.Background())
				for a := range all {
					_ = tenant.Delete(context.Background(), a)
				}
			})
			return opener(mimir.Cortex, stack.RulerURL)(t)
		},
		Await: func(t *testing.T, check func() error) { (&env{t: t}).eventually(check) },
	}.Test(t)
}

func TestCortexAlertmanagerContract(t *testing.T) {
	t.Parallel()
	backendtest.Router{Open: opener(alertmanager.Driver, stack.RulerURL), Dialect: routing.Alertmanager}.Test(t)
}

func TestCortexQueries(t *testing.T) {
	e := cortexOnly(t)
	ruler, at := e.tenant.Ruler, time.Now().Truncate(time.Second)
	vector, err := ruler.Query(t.Context(), "vector(time())", at)
	e.must(err)
	e.must(equal(vector[0].Value, model.SampleValue(at.Unix())))
	matrix, err := ruler.QueryRange(t.Context(), "vector(1)", at.Add(-2*time.Minute), at, time.Minute)
	e.must(err)
	e.must(equal(len(matrix[0].Values), 3))

	for query, words := range map[string]string{
		"sum(": "unclosed left parenthesis",
		`label_replace(vector(1), "a", "", "b", "(")`: "invalid regular expression in label_replace",
	} {
		if _, err := ruler.Query(t.Context(), query, time.Time{}); err == nil || contains(err.Error(), words) != nil {
			t.Errorf("%s: got %v, want Cortex's words %q", query, err, words)
		}
	}
}

// The limit of rules.ValidateFileName must be the one that Cortex has.
func TestTheLongestNamesAreLoaded(t *testing.T) {
	e := cortexOnly(t)
	longest := rules.Address{Namespace: strings.Repeat("é", 42) + "abc", Group: strings.Repeat("é", 90)}
	e.must(errors.Join(rules.ValidateFileName("", longest.Namespace), rules.ValidateName("", longest.Group)))
	e.must(equal(rules.ValidateFileName("", longest.Namespace+"d") != nil, true))
	e.store(longest.Namespace+"/"+longest.Group, rules.Rule{Record: "a", Expr: "1"})
	e.eventually(func() error {
		loaded, err := e.tenant.Loaded(t.Context())
		return errors.Join(err, equal(len(loaded[longest]), 1))
	})
}

// storedFile reads the file in which Cortex keeps a group.
func (e *env) storedFile(address string) []byte {
	e.t.Helper()
	content, err := os.ReadFile(e.tenant.File(at(address)))
	e.must(err)
	return content
}

func TestLeadingWhiteSpaceSurvivesAWrite(t *testing.T) {
	e := cortexOnly(t)
	e.must(e.tenant.Upload(t.Context(), "shop", `{name: g, rules: [
		{alert: A, expr: "  up\n  > 0", labels: {a: "\npage"}, annotations: {a: "\n\ntwo\n", b: " one\nnone"}},
		{record: b, expr: "   up\n  > 0\n"},
		{record: c, expr: "\n\n    up"}]}`))
	before, hand := e.storedFile("shop/g"), e.stored("shop/g").Rules

	e.store("shop/g", append(hand, rules.Rule{Record: "ours", Expr: "1"})...)
	e.store("shop/g", e.stored("shop/g").Rules[:len(hand)]...)
	e.must(equal(string(e.storedFile("shop/g")), string(before)))
}

// Cortex now refuses the two rules below, but older versions stored them.
func TestGroupsThatAnOlderCortexStored(t *testing.T) {
	e := cortexOnly(t)
	for group, start := range map[string]string{"shop/space": " ", "shop/tab": "\t"} {
		e.store(group, rules.Rule{Record: "by:hand", Expr: "+up\n> 0"})
		content := bytes.Replace(e.storedFile(group), []byte("+up"), []byte(start+"up"), 1)
		e.must(os.WriteFile(e.tenant.File(at(group)), content, 0o600))
	}
	e.store("shop/whole", rules.Rule{Record: "a", Expr: "1"})
	ruler := opener(mimir.Cortex, e.proxy.URL)(t)

	all, err := ruler.List(t.Context())
	e.must(errors.Join(err, equal(len(all.Documents), 2), equal(len(all.Unreadable), 1)))
	_, err = ruler.Read(t.Context(), at("shop/tab"))
	for _, err := range []error{err, all.Unreadable[at("shop/tab")]} {
		if !errors.Is(err, problem.ErrUnavailable) || contains(err.Error(), "cannot be decoded") != nil {
			t.Errorf("the group that starts with a tab gives %v", err)
		}
	}

	err = ruler.Write(t.Context(), at("shop/space"), all.Documents[at("shop/space")])
	e.must(equal(errors.Is(err, problem.ErrRejected), true))
	e.must(contains(err.Error(), `"by:hand", which is hand-made`, "remove the white space"))
	e.must(equal(len(e.proxy.Writes()), 0))
}

func TestAnUnframedCutIsNotBelieved(t *testing.T) {
	e := cortexOnly(t)
	e.store("shop/g", rules.Rule{Record: "first", Expr: "1"}, rules.Rule{Record: "second", Expr: "2"})
	cut := e.proxy.CutBefore("second", testbed.Unframed)
	g, err := opener(mimir.Cortex, e.proxy.URL)(t).Read(t.Context(), at("shop/g"))
	e.must(errors.Join(err, equal(cut(), true), equal(len(g.Rules), 2)))
}

// Taking any of these for "absent" would overwrite the other cluster's rules.
func TestADoubtfulAnswerIsNotAnEmptyGroup(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]struct {
		status int
		body   string
	}{
		"login page":    {http.StatusOK, "<html><body>Sign in</body></html>"},
		"torn":          {http.StatusOK, ""},
		"wrong path":    {http.StatusNotFound, "404 page not found"},
		"storage error": {http.StatusBadRequest, "failed to get rule group"},
	} {
		t.Run(name, func(t *testing.T) {
			e := cortexOnly(t)
			e.proxy.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				w.WriteHeader(answer.status)
				_, _ = w.Write([]byte(answer.body))
			})
			_, err := opener(mimir.Cortex, e.proxy.URL)(t).Read(t.Context(), at("shop/g"))
			if !errors.Is(err, problem.ErrUnavailable) {
				t.Errorf("the read gives %v", err)
			}
		})
	}
}
