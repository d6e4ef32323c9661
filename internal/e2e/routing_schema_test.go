package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// nested gives a route that has the fields at a depth under it.
func nested(depth int, fields string) string {
	return `{receiver: a, ` + strings.Repeat("routes: [{", depth) + fields + strings.Repeat("}]", depth) + "}"
}

// manifest gives an object as a user wrote it, right or wrong.
func (e *env) manifest(kind, name, forProvider string) *unstructured.Unstructured {
	e.t.Helper()
	o := &unstructured.Unstructured{}
	e.must(yaml.Unmarshal(fmt.Appendf(nil,
		`{apiVersion: slo.m.crossplane.io/v1alpha1, kind: %s, metadata: {namespace: %s, name: %s},
		spec: {providerConfigRef: {kind: ClusterProviderConfig, name: %[2]s}, forProvider: %[4]s}}`,
		kind, e.name, name, forProvider), o))
	return o
}

func TestRoutingSchema(t *testing.T) {
	t.Parallel()
	e := bare(t)
	type example struct{ kind, forProvider, refusal string }
	policy := func(route, refusal string) example {
		return example{"NotificationPolicy", "{route: " + route + "}", refusal}
	}
	examples := []example{
		{"NotificationPolicy", `{}`, "route: Invalid value"},
		policy(`{groupBy: [a]}`, "is required at the root"),
		policy(`{receiver: a, matchers: ['a="b"']}`, "is not allowed at the root"),
		policy(`{receiver: a, continue: true}`, "is not allowed at the root"),
		policy(`{receiver: a, muteTimings: [m]}`, "is not allowed at the root"),
		policy(`{receiver: a, activeTimings: [m]}`, "is not allowed at the root"),
		policy(`{receiverRef: {name: a}, continue: false, matchers: [], groupWait: 0s}`, ""),
		policy(nested(9, `matchers: ['a="b"']`), ""),
		{"NotificationRoute", `{route: {receiver: a}}`, "would take every alert"},
		{"NotificationRoute", `{route: {matchers: ['a="b"']}}`, ""},
		{"NotificationRoute", `{backend: Slack, route: {matchers: ['a="b"']}}`, "Unsupported value"},
		{"ContactPoint", `{integrations: [{type: webhook, settings: text}]}`, "must be of type object"},
		{"ContactPoint", `{integrations: []}`, ""},
		{"MuteTiming", `{intervals: [{weekdays: [caturday]}]}`, "weekdays[0]"},
		{"MuteTiming", `{intervals: [{times: [{startTime: "9", endTime: "24:00"}]}]}`, "startTime"},
		{
			"MuteTiming",
			`{intervals: [{weekdays: ["Monday:friday"], months: [december, "1:3"], daysOfMonth: ["-3:-1"]}]}`, "",
		},
	}
	for depth := 1; depth <= 6; depth++ {
		path := "route" + strings.Repeat(".routes[0]", depth)
		for fields, refusal := range map[string]string{
			`matchers: [team=a, 'b =~ "x|y"', 'c!=""', 'd!~"\"q\""', '"a.b"="é"'], groupInterval: 1h30m`: "",

			`matchers: [critical]`:                          path + ".matchers[0]",
			`matchers: ['a=="b"']`:                          path + ".matchers[0]",
			`matchers: ['a="b']`:                            path + ".matchers[0]",
			`matchers: [{name: severity, value: critical}]`: path + ".matchers[0]",
			`groupWait: 5 minutes`:                          path + ".groupWait",
			`repeatInterval: 0s`:                            path + ".repeatInterval",
			`groupBy: [a, a]`:                               path + ".groupBy",
			`continue: sometimes`:                           path + ".continue",
			`recipient: a`:                                  path + ".recipient",
		} {
			examples = append(examples, policy(nested(depth, fields), refusal))
		}
	}
	for _, x := range examples {
		err := e.eu.Client.Create(t.Context(), e.manifest(x.kind, "x", x.forProvider), client.DryRunAll)
		if (err == nil) != (x.refusal == "") || err != nil && !strings.Contains(err.Error(), x.refusal) {
			t.Errorf("%s %s: want refusal %q, have %v", x.kind, x.forProvider, x.refusal, err)
		}
	}
}
