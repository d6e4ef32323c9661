package grafana_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestDefaultTree(t *testing.T) {
	contract(t, func(g target) {
		want, listed := `{"receiver":"grafana-default-email","group_by":["grafana_folder","alertname"]}`,
			`"grafana-default-email"`
		if g.since("12.4") {
			// This receiver has no integration, so the list omits it.
			want, listed = `{"receiver":"empty","group_by":["grafana_folder","alertname"]}`, ""
		}
		g.has(g.want(http.StatusOK, "GET", policies, ""), "", want)
		g.has(g.want(http.StatusOK, "GET", contactPoints, ""), "0.name", listed)

		g.hook("a")
		g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a"}`)
		g.want(http.StatusAccepted, "DELETE", policies, "")
		g.has(g.want(http.StatusOK, "GET", policies, ""), "", want)
	})
}

func TestTreeChangesOnRead(t *testing.T) {
	contract(t, func(g target) {
		g.hook("a")
		put := g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a","group_by":["z","b"],
			"group_wait":"0s","group_interval":"60s","repeat_interval":"168h",
			"routes":[
				{"object_matchers":[["z","=","\"q\""],["b","=~","2"],["b","!=","1"]],"continue":false,
					"routes":[],"group_by":[]},
				{"matchers":["y=1","x!~\"2\""],"match":{"m":"1"},"match_re":{"r":"a.*"},
					"repeat_interval":"24h","continue":true}]}`)
		g.has(put, "message", `"policies updated"`)
		g.has(g.want(http.StatusOK, "GET", policies, ""), "", `{"receiver":"a","group_by":["z","b"],
			"group_wait":"0s","group_interval":"1m","repeat_interval":"1w",
			"provenance":"api","routes":[
				{"object_matchers":[["b","!=","1"],["b","=~","2"],["z","=","q"]]},
				{"matchers":["x!~\"2\"","y=\"1\""],"match":{"m":"1"},"match_re":{"r":"a.*"},
					"repeat_interval":"1d","continue":true}]}`)
	})
}

func TestTreeRefusals(t *testing.T) {
	child := func(fields string) string { return `{"receiver":"a","routes":[{"routes":[{` + fields + `}]}]}` }
	contract(t, func(g target) {
		g.hook("a")
		g.want(http.StatusCreated, "POST", muteTimings, `{"name":"m","time_intervals":[]}`)
		before := g.want(http.StatusOK, "GET", policies, "")
		for body, reason := range map[string]string{
			`{}`: "root route must specify a default receiver",
			`{"receiver":"a","object_matchers":[["a","=","b"]]}`: "root route must not have any matchers",
			`{"receiver":"a","mute_time_intervals":["m"]}`:       "root route must not have any mute time intervals",
			child(`"receiver":"x"`):                              "receiver 'x' does not exist",
			child(`"mute_time_intervals":["x"]`):                 "mute time interval 'x' does not exist",
			child(`"group_interval":"0s"`):                       "group_interval cannot be zero",
			child(`"repeat_interval":"0s"`):                      "repeat_interval cannot be zero",
			child(`"group_by":["a","a"]`):                        "duplicated label",
			child(`"group_by":["a","..."]`):                      "wildcard",
			child(`"object_matchers":[["a","~","b"]]`):           "bad request data",
			child(`"object_matchers":[["a","=~","("]]`):          "bad request data",
			child(`"group_wait":"soon"`):                         "bad request data",
			// This is the shape that Grafana's own Go client sends.
			child(`"matchers":[{"name":"a","value":"b"}]`): "bad request data",
		} {
			if got := g.want(http.StatusBadRequest, "PUT", policies, body).text("message"); !strings.Contains(got,
				reason) {
				g.Errorf("%s: got %q, want %q in it", body, got, reason)
			}
		}
		g.want(http.StatusInternalServerError, "PUT", policies, `{"receiver":"a","continue":true}`)
		g.has(g.want(http.StatusOK, "GET", policies, ""), "", string(before.body))
	})
}

func TestProvenanceOnlyRises(t *testing.T) {
	contract(t, func(g target) {
		g.hook("a", noProvenance)
		g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a"}`, noProvenance)
		g.has(g.want(http.StatusOK, "GET", policies, ""), "provenance", "")
		g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a"}`)
		g.hasID(g.want(http.StatusForbidden, "PUT", policies, `{"receiver":"a"}`, noProvenance), "messageId",
			"invalidProvenance")

		g.want(http.StatusAccepted, "PUT", contactPoints+"/a", hook("a", "a", ""))
		g.want(http.StatusInternalServerError, "PUT", contactPoints+"/a", hook("a", "a", ""), noProvenance)
	})
}

func TestContactPoints(t *testing.T) {
	contract(t, func(g target) {
		g.want(http.StatusAccepted, "POST", contactPoints, hook("u2", "a", "first"))
		g.want(http.StatusConflict, "POST", contactPoints, hook("u2", "b", ""))
		g.want(http.StatusBadRequest, "POST", contactPoints, `{"name":"a","type":"webhook","settings":{}}`)
		g.want(http.StatusNotFound, "PUT", contactPoints+"/none", hook("none", "a", ""))
		g.want(http.StatusAccepted, "DELETE", contactPoints+"/none", "")

		// A name that exists gains an integration.
		g.want(http.StatusAccepted, "POST", contactPoints, hook("u1", "a", ""))
		list := g.want(http.StatusOK, "GET", contactPoints+"?name=a", "")
		g.has(list, "0.uid", `"u1"`)
		g.has(list, "1.settings.password", `"[REDACTED]"`)
		g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a"}`)
		g.want(http.StatusAccepted, "DELETE", contactPoints+"/u1", "")

		// A hidden secret that is sent back is kept, and a rename rewrites routes.
		g.want(http.StatusAccepted, "PUT", contactPoints+"/u2", hook("u2", "b", "[REDACTED]"))
		g.has(g.want(http.StatusOK, "GET", contactPoints+"/export?format=json&decrypt=true&name=b", ""),
			"contactPoints.0.receivers.0.settings.password", `"first"`)
		g.has(g.want(http.StatusOK, "GET", policies, ""), "receiver", `"b"`)

		inUse := http.StatusInternalServerError
		if g.since("12.0") {
			inUse = http.StatusConflict
		}
		g.want(inUse, "DELETE", contactPoints+"/u2", "")
		g.has(g.want(http.StatusOK, "GET", contactPoints+"?name=b", ""), "0.uid", `"u2"`)
	})
}

func TestMuteTimings(t *testing.T) {
	contract(t, func(g target) {
		const body = `{"name":"m","time_intervals":[{"weekdays":["Saturday"],"months":["january:march"]}]}`
		g.want(http.StatusNotFound, "GET", muteTimings+"/m", "")
		g.want(http.StatusNotFound, "PUT", muteTimings+"/m", body)
		g.want(http.StatusNoContent, "DELETE", muteTimings+"/m", "")
		g.want(http.StatusCreated, "POST", muteTimings, body)
		g.hasID(g.want(http.StatusBadRequest, "POST", muteTimings, body), "messageId", "time-intervals.nameExists")

		first := g.want(http.StatusOK, "GET", muteTimings+"/m", "")
		g.has(first, "time_intervals", `[{"weekdays":["saturday"],"months":["1:3"]}]`)
		g.has(first, "provenance", `"api"`)
		edit := `{"name":"m","version":"` + first.text("version") + `","time_intervals":[{"weekdays":["sunday"]}]}`
		g.want(http.StatusAccepted, "PUT", muteTimings+"/m", edit)
		g.hasID(g.want(http.StatusConflict, "PUT", muteTimings+"/m", edit), "messageId", "conflict")
		g.want(http.StatusConflict, "DELETE", muteTimings+"/m?version="+first.text("version"), "")

		g.hook("a")
		g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a","routes":[{"mute_time_intervals":["m"]}]}`)
		g.hasID(g.want(http.StatusConflict, "DELETE", muteTimings+"/m", ""), "messageId", "time-intervals.used")
		g.want(http.StatusAccepted, "PUT", policies, `{"receiver":"a"}`)
		g.want(http.StatusNoContent, "DELETE", muteTimings+"/m", "")
		g.has(g.want(http.StatusOK, "GET", muteTimings, ""), "", `[]`)
	})
}

func TestTemplates(t *testing.T) {
	contract(t, func(g target) {
		g.want(http.StatusNotFound, "PUT", templates+"/t", `{"template":"x","version":"1"}`)
		g.want(http.StatusAccepted, "PUT", templates+"/t", `{"template":" free\n"}`, noProvenance)
		first := g.want(http.StatusOK, "GET", templates+"/t", "")
		g.has(first, "template", `"{{ define \"t\" }}\n  free\n{{ end }}"`)

		claim := `{"template":"taken","version":"` + first.text("version") + `"}`
		g.want(http.StatusAccepted, "PUT", templates+"/t", claim)
		g.want(http.StatusConflict, "PUT", templates+"/t", claim)
		g.want(http.StatusForbidden, "PUT", templates+"/t", `{"template":"free"}`, noProvenance)
		g.want(http.StatusConflict, "DELETE", templates+"/t?version="+first.text("version"), "")
		g.want(http.StatusNoContent, "DELETE", templates+"/t", "")
		g.want(http.StatusNotFound, "GET", templates+"/t", "")
	})
}
