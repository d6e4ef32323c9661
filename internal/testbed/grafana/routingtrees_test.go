package grafana_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func (g target) apiVersion() string {
	if g.since("13.0") {
		return "notifications.alerting.grafana.app/v1beta1"
	}
	return "notifications.alerting.grafana.app/v0alpha1"
}

func (g target) trees() string {
	return fmt.Sprintf("/apis/%s/namespaces/org-%d/routingtrees", g.apiVersion(), g.org)
}

func (g target) tree(name, resourceVersion, provenance, spec string) string {
	return fmt.Sprintf(`{"apiVersion":%q,"kind":"RoutingTree",`+
		`"metadata":{"name":%q,"resourceVersion":%q,"annotations":{"grafana.com/provenance":%q}},"spec":%s}`,
		g.apiVersion(), name, resourceVersion, provenance, spec)
}

// withTrees runs a test where there is a routing tree API, and elsewhere checks
// that there is none.
func withTrees(t *testing.T, test func(g target, path string)) {
	t.Helper()
	contract(t, func(g target) {
		path := g.trees() + "/user-defined"
		if !g.since("11.5") {
			g.want(http.StatusNotFound, "GET", path, "")
			return
		}
		g.hook("a")
		g.hook("b")
		test(g, path)
	})
}

const toA, toB = `{"defaults":{"receiver":"a"},"routes":[]}`, `{"defaults":{"receiver":"b"},"routes":[]}`

func TestTreeVersionIsAContentHash(t *testing.T) {
	withTrees(t, func(g target, path string) {
		put := func(status int, version, spec string) answer {
			return g.want(status, "PUT", path, g.tree("user-defined", version, "none", spec))
		}
		const field = "metadata.resourceVersion"
		first := g.want(http.StatusOK, "GET", path, "").text(field)
		if !regexp.MustCompile(`^[0-9a-f]{16}$`).MatchString(first) {
			g.Errorf("the version is %q", first)
		}
		a := put(http.StatusOK, first, toA).text(field)
		refusal := put(http.StatusConflict, first, toB)
		g.has(refusal, "kind", `"Status"`)
		g.hasID(refusal, "details.uid", "conflict")

		b := put(http.StatusOK, a, toB).text(field)
		if again := put(http.StatusOK, b, toA).text(field); again != a {
			g.Errorf("the same content has the versions %s and %s", a, again)
		}
		if g.since("12.4") {
			put(http.StatusConflict, "", toB)
		} else {
			put(http.StatusOK, "", toB)
		}
	})
}

func TestTreeAPIMergesMatcherForms(t *testing.T) {
	withTrees(t, func(g target, path string) {
		g.want(http.StatusAccepted, "PUT", policies,
			`{"receiver":"a","routes":[{"match":{"a":"1"},"match_re":{"b":"2"},`+
				`"matchers":["c!=3"],"object_matchers":[["d","!~","4"]]}]}`, noProvenance)
		read := g.want(http.StatusOK, "GET", path, "")
		g.has(read, "spec.routes.0.matchers",
			`[{"label":"a","type":"=","value":"1"},{"label":"b","type":"=~","value":"2"},`+
				`{"label":"c","type":"!=","value":"3"},{"label":"d","type":"!~","value":"4"}]`)
		g.want(http.StatusOK, "PUT", path, string(read.body))
		g.has(g.want(http.StatusOK, "GET", policies, ""), "routes.0",
			`{"object_matchers":[["a","=","1"],["b","=~","2"],["c","!=","3"],["d","!~","4"]]}`)
	})
}

func TestTreeAPIAndAProvisionedTree(t *testing.T) {
	withTrees(t, func(g target, path string) {
		g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a"}`)
		version := g.want(http.StatusOK, "GET", path, "").text("metadata.resourceVersion")
		g.hasID(g.want(http.StatusForbidden, "PUT", path, g.tree("user-defined", version, "none", toB)), "details.uid",
			"invalidProvenance")
		status := http.StatusForbidden
		if g.since("13.0") {
			status = http.StatusOK
		}
		g.want(status, "PUT", path, g.tree("user-defined", version, "api", toB))
	})
}

func TestReceiverListHasEveryReceiver(t *testing.T) {
	withTrees(t, func(g target, _ string) {
		list := g.want(http.StatusOK, "GET", strings.TrimSuffix(g.trees(), "routingtrees")+"receivers", "")
		g.has(list, "kind", `"ReceiverList"`)
		titles := []string{
			list.text("items.0.spec.title"), list.text("items.1.spec.title"), list.text("items.2.spec.title"),
		}
		if want := g.want(http.StatusOK, "GET", policies, "").text("receiver"); !slices.Contains(titles, want) {
			g.Errorf("%q lacks the default receiver, %q", titles, want)
		}
	})
}

func TestNamedTrees(t *testing.T) {
	withTrees(t, func(g target, path string) {
		team := g.tree("team", "", "api", toB)
		if !g.since("13.2") {
			if a := g.do("POST", g.trees(), team); a.status != http.StatusMethodNotAllowed && !g.since("12.4") {
				g.Errorf("got %d, want 405", a.status)
			}
			return
		}
		g.want(http.StatusCreated, "POST", g.trees(), team)
		g.want(http.StatusConflict, "POST", g.trees(), team)
		g.want(http.StatusConflict, "DELETE", contactPoints+"/b", "")
		g.has(g.want(http.StatusOK, "GET", policies, ""), "routes", "")

		g.want(http.StatusOK, "DELETE", path, "")
		g.has(g.want(http.StatusOK, "GET", g.trees()+"/team", ""), "metadata.annotations",
			`{"grafana.com/provenance":"none"}`)
		g.want(http.StatusConflict, "DELETE", g.trees()+"/team", `{"preconditions":{"resourceVersion":"0"}}`)
		g.want(http.StatusOK, "DELETE", g.trees()+"/team", "")
		g.want(http.StatusNotFound, "GET", g.trees()+"/team", "")
	})
}
