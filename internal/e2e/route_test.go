package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// Backends sort matchers, and reprint durations and intervals.
// https://github.com/grafana/terraform-provider-grafana/issues/1146
// https://github.com/grafana/terraform-provider-grafana/issues/955
func TestASettledTreeGetsNoWrites(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		weekend := e.muteTiming("weekend", v1alpha1.TimeInterval{
			Weekdays: []string{"Saturday", "sunday:sunday"}, Months: []string{"January:march"},
			DaysOfMonth: []string{"-3:-1"},
			Years:       []string{"2030:2031"}, Location: "Europe/Berlin",
			Times: []v1alpha1.TimeRange{{StartTime: "09:00", EndTime: "24:00"}},
		})
		deep := strings.Replace(nested(8, "matchers: [depth=9], receiver: by-hand"),
			"receiver: a", "groupBy: ['...']", 1)
		timings := "muteTimings: [weekend, never], activeTimings: [always]"
		if strings.HasSuffix(e.t.Name(), "/old") {
			// That Grafana has no active timings.
			timings = "muteTimings: [weekend, never, always]"
		}
		branch := e.branch("spelling", 100, `{
			matchers: ['alertname = Burn', 'Name=~"a|b"', 'path!="c:\\\\x \"y\" é, {z}"', 'owner!~""'],
			receiver: dba, continue: true,
			groupBy: [], groupWait: 0s, groupInterval: 60s, repeatInterval: 345600s,
			`+timings+`,
			routes: [`+deep+`]}`)
		for _, s := range e.clusters() {
			s.install(weekend, e.muteTiming("never"), e.muteTiming("always", v1alpha1.TimeInterval{}), branch)
		}
		e.goes("alertname=Burn,Name=a,owner=x,depth=9", "by-hand")
		e.eu.usages(3)
		e.eu.refused("mutetiming/weekend")
		e.polls(2)
		e.settled()
	})
}

// Grafana's default root needs no adopt, and comes back by an ordinary write. A
// reset would strip the provenance of named trees, and changing a provenance
// would take a deletion.
// https://github.com/grafana/grafana/issues/129430
// https://github.com/grafana/terraform-provider-grafana/issues/1664
func TestGrafanaIsNeverReset(t *testing.T) {
	e := setupTree(t, new(standin.Current))
	before := e.everything()
	contact := e.contactPoint("a")
	e.eu.install(contact, e.rival("a"))
	uid := e.org.Integrations("a")[0].UID
	e.eu.edit(contact, func() { contact.ForProvider.Integrations[0] = webhook("https://example.org/moved") })
	e.hook("a", "https://example.org/moved")
	e.must(equal(e.org.Integrations("a")[0].UID, uid))

	e.clear()
	e.eventually(func() error { return equal(e.everything(), before) })
	var deleted []string
	for _, w := range e.proxy.Writes() {
		if w.Method == http.MethodDelete {
			deleted = append(deleted, w.Path)
		}
	}
	e.must(equal(deleted, []string{"/api/v1/provisioning/contact-points/" + uid}))
}
