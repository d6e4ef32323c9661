package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// https://github.com/grafana/terraform-provider-grafana/issues/1806
func TestUninstallingARouteAndItsContactPoint(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		install := func(team string) {
			e.eu.helm("install", team, "examples/team-chart", "--set=config="+e.name, "--set=team="+team,
				"--set=webhook=https://example.org/"+team)
			e.eu.ready(e.contactPoint(team), &v1alpha1.NotificationRoute{ObjectMeta: e.meta(team)})
		}
		install("shared")
		install("alone")
		borrower := e.branch("borrower", 100, `{matchers: [team=us], receiver: shared}`)
		e.us.install(borrower)

		e.eu.helm("uninstall", "shared", "alone")
		e.eu.gone(e.contactPoint("shared"), e.contactPoint("alone"))
		e.hook("alone", "")
		e.hook("shared", "https://example.org/shared")
		e.branches("shared", "dba", "by-hand")
		e.us.ready(borrower)

		// The last to need it takes it away.
		e.us.delete(borrower)
		restored()
		for _, w := range e.proxy.Writes() {
			if w.Method == http.MethodDelete && !w.Accepted() {
				e.t.Errorf("DELETE %s was refused with %d", w.Path, w.Status)
			}
		}
	})
}

func TestContactPointSecrets(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		first, theirs, second, third := rand.Text(), rand.Text(), rand.Text(), rand.Text()
		path := "password"
		if e.org == nil {
			path = "http_config.authorization.credentials"
		}
		contact := e.contactPoint("pager")
		contact.ForProvider.Integrations[0].SecretSettings = map[string]v1alpha1.LocalSecretKeyRef{path: {
			Name: "hook", Key: "token",
		}}
		// https://github.com/grafana/grafana-operator/issues/1644
		contact.ForProvider.Integrations[0].DisableResolveMessage = true
		has := func(words ...string) {
			e.t.Helper()
			e.eventually(func() error { return contains(strings.Join(e.everything(), ""), words...) })
		}

		e.eu.create(contact)
		e.eu.unready(contact, v1alpha1.ReasonWaiting, "secretSettings."+path, `no Secret "hook"`)
		secret := e.secret("hook", map[string]string{"token": first + "\n"})
		e.eu.create(secret)
		e.eu.ready(contact)
		if has(`"` + first + `"`); e.org == nil {
			has(`"send_resolved":false`)
		} else {
			has(`"disableResolveMessage":true`)
		}

		// A cluster with another value joins, and nothing flips.
		e.us.create(e.secret("hook", map[string]string{"token": theirs}))
		e.us.install(contact)
		e.eu.edit(secret, func() { secret.Labels = map[string]string{"unrelated": "edit"} })
		e.settled()
		has(first)

		e.eu.edit(secret, func() { secret.Data["token"] = []byte(second) })
		has(second, "hand-made-token")
		e.polls(2)
		e.settled()

		// A careless gateway refuses the third value, and echoes it in part and in full.
		e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
			body, _ := io.ReadAll(r.Body)
			if !bytes.Contains(body, []byte(third)) {
				r.Body = io.NopCloser(bytes.NewReader(body))
				backend.ServeHTTP(w, r)
				return
			}
			around := func(word string) string {
				_, after, _ := strings.Cut(string(body), word)
				return after[:min(len(after), 50)]
			}
			http.Error(w, fmt.Sprint("cannot accept ", third[:12], "... ", around("password"), around("credentials")),
				http.StatusBadRequest)
		})
		e.eu.edit(secret, func() { secret.Data["token"] = []byte(third) })
		e.eu.await(contact, func() error {
			return contains(contact.GetCondition(xpv2.TypeReady).Message, "cannot accept")
		})
		for _, s := range e.clusters() {
			s.discreet(first, theirs, second, third[:8], "hand-made-password", "hand-made-token")
		}
	})
}
