package grafana_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

func TestEveryRouteFieldSurvives(t *testing.T) {
	d := func(d time.Duration) *model.Duration { return new(model.Duration(d)) }
	root := routing.Route{
		Receiver: "a", GroupBy: []string{"z", "a"}, GroupWait: d(0), GroupInterval: d(time.Minute),
		RepeatInterval: d(24 * time.Hour),
		Routes: []routing.Route{{
			Matchers: []routing.Matcher{{Name: "z", Op: "!~", Value: `a"b\d, c`}, {Name: "Näme.x", Op: "=", Value: ""}},
			Continue: true, MuteTimings: []string{"m"}, ActiveTimings: []string{"m"},
			Routes: []routing.Route{{Receiver: "a", GroupBy: []string{"..."}}},
		}},
	}
	eachMode(t, func(r *fixture) {
		if r.mode == standin.Old {
			root.Routes[0].ActiveTimings = nil
		}
		r.write(routing.Change{
			PutReceivers: []routing.Receiver{hook("a", "x")}, PutTimings: []routing.Timing{{Name: "m"}}, Root: &root,
		})
		got := r.read()
		if !got.Root.Equal(root) {
			r.Errorf("got %+v", got.Root)
		}
		same(r, got.Version, r.read().Version)
	})
}

const handMade = `{"receiver":"a","routes":[{"match":{"a":"1"},"match_re":{"b":"2.*"},` +
	`"matchers":["c!=\"3\""],"object_matchers":[["d","!~","4"]],"continue":true}]}`

func TestHandMadeRoutesStay(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.write(put(hook("a", "x")))
		r.byHand("PUT", policies, handMade, false)
		before := r.read().Root.Routes[0]
		same(r, 4, len(before.Matchers))
		r.is(r.addRoute(), nil)
		if after := r.read().Root.Routes[1]; !after.Equal(before) {
			r.Errorf("%+v became %+v", before, after)
		}
		// The routing tree API itself merges the forms.
		_, routes, _ := strings.Cut(handMade, `{"match"`)
		if text := r.byHand("GET", policies, "", false); r.mode == standin.Old &&
			!strings.HasSuffix(text, `{"match"`+routes) {
			r.Errorf("the route was respelt: %s", text)
		}
	})
}

func TestQuotesInMatchers(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.write(put(hook("a", "x")))
		r.byHand("PUT", policies, `{"receiver":"a","routes":[{"match":{"q":"say \"hi\""}}]}`, false)
		r.is(r.addRoute(), nil)
		quoted := []routing.Matcher{{Name: "q", Op: "=", Value: `say "hi"`}}
		same(r, quoted, r.read().Root.Routes[1].Matchers)

		writes := r.org.Writes()
		r.is(r.try(routing.Change{
			PutReceivers: []routing.Receiver{hook("b", "x")},
			Root:         &routing.Route{Receiver: "a", Routes: []routing.Route{{Matchers: quoted}}},
		}), problem.ErrRejected, "regular expression")
		same(r, writes, r.org.Writes())
	})
}

func TestUnknownFieldsAreKept(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.write(put(hook("a", "x")))
		r.byHand("PUT", policies, `{"receiver":"a","routes":[{"group_wait":"7s"}]}`, false)
		var sent []byte
		newer := rewriting(func(req *http.Request, body string) string {
			if !isTree(req) {
				return body
			}
			return strings.NewReplacer(`"receiver":"a"`, `"receiver":"a","onRoot":1`, `"group_wait"`,
				`"onRoute":{"big":12345678901234567890},"group_wait"`,
				`"spec":{`, `"spec":{"onSpec":[],`).Replace(body)
		})
		r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
			if req.Method == http.MethodPut {
				sent, _ = io.ReadAll(req.Body)
				req.Body = io.NopCloser(bytes.NewReader(sent))
			}
			newer(w, req, server)
		})
		// The root changes, and the route does not.
		root := r.read().Root
		root.GroupBy = []string{"slo"}
		r.write(routing.Change{Root: root})
		for field, want := range map[string]bool{
			`"onRoot":1`: true, `"onRoute":{"big":12345678901234567890}`: true, `"slo"`: true,
			`"onSpec":[]`: r.mode != standin.Old,
		} {
			if bytes.Contains(sent, []byte(field)) != want {
				r.Errorf("%s in %s: want %v", field, sent, want)
			}
		}
	})
}

// An earlier root waits in a mark while Grafana is upgraded or restored.
func TestStoredNodesCrossModes(t *testing.T) {
	eachMode(t, func(from *fixture) {
		from.write(put(hook("a", "x")))
		from.byHand("PUT", policies, handMade, false)
		root := from.read().Root
		eachMode(from.T, func(to *fixture) {
			to.write(routing.Change{PutReceivers: []routing.Receiver{hook("a", "x")}, Root: root})
			if got := to.read().Root; !got.Equal(*root) {
				to.Errorf("%+v became %+v", root, got)
			}
		})
	})
}

func TestProvenanceStaysAsFound(t *testing.T) {
	for _, provisioned := range []bool{false, true} {
		eachMode(t, func(r *fixture) {
			r.write(put(hook("a", "x")))
			r.byHand("PUT", policies, `{"receiver":"a"}`, provisioned)
			r.is(r.addRoute(), nil)
			same(r, provisioned, strings.Contains(r.byHand("GET", policies, "", false), `"provenance":"api"`))
		})
	}
}

func TestProvenanceThatTheTreeAPIHides(t *testing.T) {
	r := newFixture(t, standin.Options{Mode: standin.Middle})
	r.write(put(hook("a", "x")))
	r.byHand("PUT", policies, `{"receiver":"a"}`, true)
	r.through(rewriting(func(_ *http.Request, body string) string {
		return strings.ReplaceAll(body, "grafana.com/provenance", "other")
	}))
	r.is(r.addRoute(), problem.ErrConflict)
	r.is(r.addRoute(), nil)
}

func TestTreeFromAFileIsLeftAlone(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.write(put(hook("a", "x")))
		r.byHand("PUT", policies, `{"receiver":"a"}`, true)
		r.through(rewriting(func(_ *http.Request, body string) string {
			return strings.ReplaceAll(body, `provenance":"api"`, `provenance":"file"`)
		}))
		r.is(r.addRoute(), problem.ErrRejected, `"file"`)
	})
}

func TestStaleBaseWritesNothing(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.write(put(hook("a", "x"), hook("unused", "x")))
		base := r.read()
		r.byHand("PUT", policies, `{"receiver":"a"}`, false)
		before := r.read()
		for _, c := range []routing.Change{
			{Root: base.Root}, put(hook("b", "x")), {DeleteReceivers: []string{"unused"}},
		} {
			c.Base = base
			r.is(r.client.Write(r.Context(), routing.Address{}, c), problem.ErrConflict)
		}
		same(r, before, r.read())
	})
}

// Only compare-and-swap stops a change that lands after the client's last look.
func TestCompareAndSwap(t *testing.T) {
	for name, o := range map[string]standin.Options{
		"v1beta1": {}, "v0alpha1": {Mode: standin.Middle}, "Cloud": {Stack: 7},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, o)
			r.write(put(hook("a", "x")))
			r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
				if req.Method == http.MethodPut {
					r.byHand("PUT", policies, `{"receiver":"a"}`, false)
				}
				server.ServeHTTP(w, req)
			})
			r.is(r.addRoute(), problem.ErrConflict)
			same(r, `{"receiver":"a"}`, r.byHand("GET", policies, "", false))
		})
	}
}

func TestReadIsOfOneTree(t *testing.T) {
	eachMode(t, func(r *fixture) {
		var once sync.Once
		r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
			server.ServeHTTP(w, req)
			if req.URL.Path == contactPoints {
				once.Do(func() {
					r.byHand("POST", contactPoints,
						`{"name":"a","type":"webhook","settings":{"url":"http://127.0.0.1:9/"}}`, false)
					r.byHand("PUT", policies, `{"receiver":"a"}`, false)
				})
			}
		})
		got := r.read()
		same(r, "a", got.Root.Receiver)
		same(r, r.read(), got)
	})
}

func TestTreeRefusals(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.is(r.try(routing.Change{Root: &routing.Route{Receiver: "none"}}), problem.ErrRejected,
			"receiver 'none' does not exist")
		r.org.Collide(1)
		r.is(r.addRoute(), problem.ErrConflict)
		r.is(r.addRoute(), nil)

		r.write(put(hook("a", "x")))
		r.byHand("PUT", policies, `{"receiver":"a"`+strings.Repeat(`,"routes":[{"continue":true`,
			100)+strings.Repeat("}]", 100)+"}", false)
		_, err := r.client.Read(r.Context(), routing.Address{})
		r.is(err, problem.ErrUnavailable, "more than 100 levels")
	})
}
