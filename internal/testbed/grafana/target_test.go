package grafana_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

const (
	policies      = "/api/v1/provisioning/policies"
	contactPoints = "/api/v1/provisioning/contact-points"
	muteTimings   = "/api/v1/provisioning/mute-timings"
	templates     = "/api/v1/provisioning/templates"
	dataSource    = "contract"
	noProvenance  = "X-Disable-Provenance: false"
)

// A target is a new organisation of a stand-in, or of a real Grafana.
type target struct {
	*testing.T
	url, user, password string
	org                 int64
	release             *version.Version
}

// contract runs a test on each mode of the stand-in, and on the Grafana at
// GRAFANA_CONTRACT_URL if that is set.
func contract(t *testing.T, test func(target)) {
	t.Helper()
	for _, mode := range grafana.Modes() {
		t.Run(mode.String(), func(t *testing.T) {
			server := httptest.NewServer(grafana.New(grafana.Options{Mode: mode}))
			t.Cleanup(server.Close)
			test(open(t, server.URL, grafana.AdminUser, grafana.AdminUser))
		})
	}
	url := os.Getenv("GRAFANA_CONTRACT_URL")
	if url == "" {
		return
	}
	t.Run("real", func(t *testing.T) {
		g := open(t, url, cmp.Or(os.Getenv("GRAFANA_CONTRACT_USER"), "admin"),
			cmp.Or(os.Getenv("GRAFANA_CONTRACT_PASSWORD"), "admin"))
		t.Cleanup(func() {
			// Grafana refuses to delete the organisation that a request is made in.
			id := g.org
			g.org = 0
			g.want(http.StatusOK, "DELETE", fmt.Sprint("/api/orgs/", id), "")
		})
		g.want(http.StatusOK, "POST", "/api/datasources",
			`{"uid":"`+dataSource+`","name":"contract","type":"prometheus","access":"proxy"}`)
		// A new organisation has no settings until Grafana's next sync.
		for deadline := time.Now().Add(3 * time.Minute); g.do("GET", policies,
			"").status != http.StatusOK; time.Sleep(time.Second) {
			if time.Now().After(deadline) {
				t.Fatal("the new organisation gets no notification settings")
			}
		}
		test(g)
	})
}

func open(t *testing.T, url, user, password string) target {
	t.Helper()
	g := target{T: t, url: strings.TrimRight(url, "/"), user: user, password: password}
	g.release = version.MustParseGeneric(g.want(http.StatusOK, "GET", "/api/health", "").text("version"))
	created := g.want(http.StatusOK, "POST", "/api/orgs", fmt.Sprintf(`{"name":"contract-%d"}`, time.Now().UnixNano()))
	if err := json.Unmarshal(created.at("orgId"), &g.org); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g target) since(release string) bool {
	return g.release.AtLeast(version.MustParseGeneric(release))
}

type answer struct {
	status int
	body   []byte
}

// do makes a request. Each header is "Name: value".
func (g target) do(method, path, body string, headers ...string) answer {
	g.Helper()
	// The test's own context has ended by the time that it cleans up.
	req, err := http.NewRequestWithContext(context.WithoutCancel(g.Context()), method, g.url+path,
		strings.NewReader(body))
	if err != nil {
		g.Fatal(err)
	}
	if g.user != "" {
		req.SetBasicAuth(g.user, g.password)
	}
	req.Header.Set("Content-Type", "application/json")
	if g.org != 0 {
		req.Header.Set("X-Grafana-Org-Id", strconv.FormatInt(g.org, 10))
	}
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ": ")
		req.Header.Set(name, value)
	}
	resp, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		g.Fatal(err)
	}
	defer resp.Body.Close() //nolint:errcheck // It has been read.
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		g.Fatal(err)
	}
	return answer{resp.StatusCode, text}
}

func (g target) want(status int, method, path, body string, headers ...string) answer {
	g.Helper()
	a := g.do(method, path, body, headers...)
	if a.status != status {
		g.Fatalf("%s %s %s: got %d %s, want %d", method, path, body, a.status, a.body, status)
	}
	return a
}

// at gives the JSON at a dotted path of keys and indexes, or nothing.
func (a answer) at(path string) json.RawMessage {
	value := json.RawMessage(a.body)
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		i, err := strconv.Atoi(key)
		switch {
		case err != nil && json.Unmarshal(value, &object) == nil:
			value = object[key]
		case err == nil && json.Unmarshal(value, &list) == nil && i < len(list):
			value = list[i]
		default:
			return nil
		}
	}
	return value
}

func (a answer) text(path string) string {
	var s string
	_ = json.Unmarshal(a.at(path), &s) // Anything else compares as "".
	return s
}

// has checks the JSON at a path. An empty want means that it is absent.
func (g target) has(a answer, path, want string) {
	g.Helper()
	var x, y any
	if err := json.Unmarshal([]byte(cmp.Or(want, "null")), &x); err != nil {
		g.Fatal(err)
	}
	_ = json.Unmarshal(a.at(path), &y) // Absent compares as null.
	if diff := gocmp.Diff(x, y); diff != "" {
		g.Errorf("%q of %s (-want +got):\n%s", path, a.body, diff)
	}
}

func (g target) hasID(a answer, path, id string) {
	g.Helper()
	g.has(a, path, `"alerting.notifications.`+id+`"`)
}

// hook adds a webhook whose name is also its UID.
func (g target) hook(name string, headers ...string) {
	g.Helper()
	g.want(http.StatusAccepted, "POST", contactPoints, hook(name, name, ""), headers...)
}

func hook(uid, name, password string) string {
	return fmt.Sprintf(
		`{"uid":%q,"name":%q,"type":"webhook","settings":{"url":"http://127.0.0.1:9/","username":"u","password":%q}}`,
		uid, name, password)
}
