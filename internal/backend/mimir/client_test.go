package mimir_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// These servers give the answers that Mimir documents, and the faults that a
// real Cortex cannot be made to show. The end-to-end tests use Cortex itself.

const token = "s3cret-token"

var (
	address = rules.Address{Namespace: "a/b c", Group: "x+y?"}
	group   = rules.Group{Name: address.Group, Rules: []rules.Rule{{Record: "a", Expr: "1"}}}
)

const groupYAML = "{name: 'x+y?', rules: [{record: a, expr: '1'}]}"

func serve(t *testing.T, h http.HandlerFunc) backend.Ruler {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	c, err := mimir.Mimir.Open(backend.Server{
		Identity: backend.Identity{URL: server.URL + "/", Tenant: "prod"},
		Access:   backend.Access{Credentials: backend.Credentials{Token: token}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}
}

func TestMimirRequests(t *testing.T) {
	t.Parallel()
	requests := make(chan string, 4)
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- fmt.Sprint(r.Method, " ", r.RequestURI, " ", r.Header.Get("X-Scope-Orgid"), " ",
			r.Header.Get("Authorization"))
		switch {
		case r.Method != http.MethodGet:
			w.WriteHeader(http.StatusAccepted)
		case strings.HasSuffix(r.URL.Path, "/rules"):
			_, _ = fmt.Fprint(w, "{}")
		default:
			_, _ = fmt.Fprint(w, groupYAML)
		}
	})
	got, getErr := c.Read(t.Context(), address)
	all, listErr := c.List(t.Context())
	if err := errors.Join(getErr, listErr, c.Write(t.Context(), address, group),
		c.Write(t.Context(), address, rules.Group{})); err != nil {
		t.Fatal(err)
	}
	if !got.Identical(group) || len(all.Documents) != 0 {
		t.Errorf("got %v and %v", got, all)
	}
	for _, want := range []string{
		"GET %s/a%%2Fb%%20c/x+y%%3F", "GET %s", "POST %s/a%%2Fb%%20c", "DELETE %s/a%%2Fb%%20c/x+y%%3F",
	} {
		if diff := cmp.Diff(fmt.Sprintf(want, "/prometheus/config/v1/rules")+" prod Bearer "+token,
			<-requests); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyTheRulersOwnWordsMeanAbsent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    error
	}{
		"absent":          {answer(404, "group does not exist\n"), nil},
		"a wrong path":    {answer(404, "404 page not found"), problem.ErrUnavailable},
		"failing storage": {answer(400, "failed to get rule group"), problem.ErrUnavailable},
		"incomplete":      {answer(200, "name: \"\"\nrules: []\n"), problem.ErrUnavailable},
		"empty":           {answer(200, ""), problem.ErrUnavailable},
		"a login page":    {answer(200, "<html>Sign in</html>"), problem.ErrUnavailable},
		"an echoed token": {answer(401, "bad token "+token), problem.ErrUnauthorized},
		"a failing proxy": {answer(502, token), problem.ErrUnavailable},
		"a cut-off body": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			_, _ = fmt.Fprint(w, groupYAML)
		}, problem.ErrUnavailable},
	} {
		client := serve(t, c.handler)
		g, err := client.Read(t.Context(), address)
		if g.Exists() || !errors.Is(err, c.want) || strings.Contains(fmt.Sprint(err), token) {
			t.Errorf("%s: Read gives %v, want %v", name, err, c.want)
		}
		if _, err := client.List(t.Context()); !errors.Is(err, c.want) {
			t.Errorf("%s: List gives %v", name, err)
		}
	}
}

func TestAnIncompleteReadIsRepeated(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) > 1 {
			_, _ = fmt.Fprint(w, groupYAML)
		}
	})
	if got, err := c.Read(t.Context(), address); err != nil || !got.Identical(group) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWriteErrors(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    error
		limit   int
	}{
		"a full group": {answer(400,
			"per-user rules per rule group limit (limit: 20 actual: 21) exceeded"), problem.ErrRejected, 20},
		"a full tenant": {answer(400,
			"per-user rule groups limit (limit: 70 actual: 71) exceeded"), problem.ErrRejected, 70},
		"no reason": {answer(400, ""), problem.ErrRejected, 0},
		"a protected namespace": {
			answer(403, "namespace is protected, no modification allowed"), problem.ErrRejected, 0,
		},
		"a login page": {answer(200, "<html>Sign in</html>"), problem.ErrUnavailable, 0},
	} {
		err := serve(t, c.handler).Write(t.Context(), address, group)
		limit, limited := errors.AsType[*backend.LimitError](err)
		if !errors.Is(err, c.want) || limited != (c.limit > 0) || limited && limit.Limit != c.limit {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the redirect was followed")
	}))
	defer elsewhere.Close()
	c := serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	if err := c.Write(t.Context(), address, group); !errors.Is(err, problem.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

// Answers are read in parts, whose ends fall anywhere.
func TestALargeListingIsWhole(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	want := map[rules.Address]rules.Group{}
	for i := range 20 {
		name, expr := fmt.Sprint("g", i), strings.Repeat("x", 20_000*(i+1))
		want[rules.Address{Namespace: name, Group: name}] = rules.Group{
			Name: name, Rules: []rules.Rule{{Record: "a", Expr: expr}},
		}
		fmt.Fprintf(&text, "%s:\n- name: %[1]s\n  rules:\n  - {record: a, expr: %s}\n", name, expr)
	}
	if got, err := serve(t, answer(200, text.String())).List(t.Context()); err != nil ||
		!cmp.Equal(want, got.Documents) {
		t.Errorf("got %d groups that differ, %v", len(got.Documents), err)
	}
}

func TestAnEndlessAnswerIsRefused(t *testing.T) {
	t.Parallel()
	comment := []byte(strings.Repeat("#", 1<<20))
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		// What fits in the limit is a valid listing, and must not be taken for the whole.
		_, err := fmt.Fprint(w, "{}\n")
		for err == nil {
			_, err = w.Write(comment)
		}
	})
	if _, err := c.List(t.Context()); !errors.Is(err, problem.ErrUnavailable) ||
		!strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for range 3 {
		if _, err := c.Read(t.Context(), address); !errors.Is(err, problem.ErrUnavailable) || calls.Load() != 1 {
			t.Errorf("got %v after %d requests", err, calls.Load())
		}
	}
}

func TestOneUnreadableGroupHidesNoOther(t *testing.T) {
	t.Parallel()
	item := func(name, rest string) string { return "    - name: " + name + "\n      " + rest + "\n" }
	const whole = "rules: [{record: a, expr: '1'}]"
	for name, broken := range map[string]string{
		"not YAML":      "rules:\n        - expr: |-\n            \tup\n            > 0",
		"a wrong type":  "rules: [{alert: A, expr: up, for: soon}]",
		"a label of <<": "rules: [{alert: A, expr: up, labels: {<<: x}}]",
		"no rules":      "rules: []",
	} {
		for key, namespace := range map[string]string{"shop:\n ": "shop", "<<:\n ": "<<", "? long\n:": "long"} {
			text := "a:\n" + item("g", whole) + key + item("bad", broken)[1:] + item("g", whole) + "z:\n" + item("g",
				whole)
			all, err := serve(t, answer(200, text)).List(t.Context())
			reason := all.Unreadable[rules.Address{Namespace: namespace, Group: "bad"}]
			if err != nil || len(all.Documents) != 3 || len(all.Unreadable) != 1 ||
				!all.Documents[rules.Address{Namespace: namespace, Group: "g"}].Exists() ||
				!errors.Is(reason, problem.ErrUnavailable) {
				t.Errorf("%s in %s: got %+v, %v", name, namespace, all, err)
			}
		}
	}
}

// Each of these may lack groups that the tenant has, so none is a listing.
func TestAListingThatMayLackGroupsFails(t *testing.T) {
	t.Parallel()
	const first = "a:\n    - name: g\n      rules: [{record: a, expr: '1'}]\n"
	for _, rest := range []string{
		"b:\n", "    - name: ''\n      rules: []\n", "    - name: h\n      rules: [{expr: '1",
	} {
		if all, err := serve(t, answer(200, first+rest)).List(t.Context()); !errors.Is(err, problem.ErrUnavailable) {
			t.Errorf("%q: got %+v, %v", rest, all, err)
		}
	}
}

func TestANeighbourThatWouldChangeIsNamed(t *testing.T) {
	t.Parallel()
	c := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the group was sent") })
	const marked = "up\n# provider-slo:v1 key=RuleGroup~node"
	tabbed := map[string]string{"summary": "\tis\ndown"}
	for want, rule := range map[string]rules.Rule{
		`"Down", which is hand-made.* its expr has several lines`: {Expr: " up\n== 0"},
		`is hand-made.* its label team has several lines`: {
			Expr: "up", Labels: map[string]string{"team": "\ta\nb"},
		},
		`has the mark of RuleGroup/node.* its annotation summary `: {Expr: marked, Annotations: tabbed},
		`has the mark of a newer provider`:                         {Expr: " up\n# provider-slo:v9"},
	} {
		rule.Alert = "Down"
		err := c.Write(t.Context(), address, rules.Group{Rules: []rules.Rule{group.Rules[0], rule}})
		if !errors.Is(err, problem.ErrRejected) ||
			!regexp.MustCompile(want+".*; remove the white space").MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Mimir's versions print a leading line break in two ways. Only one of them can be
// told from the answer.
func TestAnUnknownNumberOfEmptyLinesIsNotWritten(t *testing.T) {
	t.Parallel()
	const start = "name: x+y?\nrules:\n    - alert: Down\n      expr: up\n      annotations:\n        a: |4-\n"
	for block, refused := range map[string]bool{"            text\n": false, "\n            text\n": true} {
		c := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Method == http.MethodGet {
				answer(200, start+block)(w, r)
			} else if w.WriteHeader(http.StatusAccepted); refused || !strings.Contains(string(body), `"\ntext"`) {
				t.Errorf("%q is written as %s", block, body)
			}
		})
		g, err := c.Read(t.Context(), address)
		if err == nil {
			err = c.Write(t.Context(), address, g)
		}
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), `"Down", which is hand-made`) {
			t.Errorf("%q gives %v", block, err)
		}
	}
}

func TestQueryErrorsAreInTheBackendsWords(t *testing.T) {
	t.Parallel()
	failure := func(status int, kind, words string) http.HandlerFunc {
		return answer(status, fmt.Sprintf(`{"status":"error","errorType":%q,"error":%q}`, kind, words))
	}
	scalar := answer(200, `{"status":"success","data":{"resultType":"scalar","result":[0,"1"]}}`)
	for _, c := range []struct {
		handler http.HandlerFunc
		class   error
		words   string
	}{
		{failure(400, "bad_data", "no such function"), problem.ErrRejected, "(400 Bad Request: no such function)"},
		{failure(422, "execution", "too many series"), problem.ErrUnavailable, "fails (422 Unprocessable Entity: too"},
		{failure(500, "internal", "no store-gateway"), problem.ErrUnavailable, "Error: no store-gateway)"},
		{failure(422, "execution", "unknown user "+token), problem.ErrUnavailable, "unknown user [redacted]"},
		{answer(403, ""), problem.ErrUnauthorized, "refuses access"},
		{answer(404, "404 page not found"), problem.ErrUnavailable, "gives no result (404"},
		{answer(200, "<html>"), problem.ErrUnavailable, "gives no result (200 OK: <html>)"},
		{answer(200, "{}"), problem.ErrUnavailable, "gives no result (200 OK: {})"},
		{scalar, problem.ErrRejected, "gives a scalar"},
	} {
		_, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Method + " " + r.RequestURI; got != "GET /prometheus/api/v1/query?query=a%2Bb" {
				t.Errorf("the request is %s", got)
			}
			c.handler(w, r)
		}).Query(t.Context(), "a+b", time.Time{})
		if !errors.Is(err, c.class) || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got %v, want %q", err, c.words)
		}
	}
}
