package routing

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/problem"
)

func integration(t *testing.T, kind, settings string, secrets map[string]Secret) Integration {
	t.Helper()
	in := Integration{Type: kind, Secrets: secrets}
	if err := json.Unmarshal([]byte(settings), &in.Settings); err != nil {
		t.Fatal(err)
	}
	return in
}

func TestReceiverEqual(t *testing.T) {
	want := Receiver{Integrations: []Integration{
		integration(t, "webhook", `{"url": "u", "auth": {"user": "x"}, "list": [1]}`,
			map[string]Secret{"auth.password": "ours"}),
		integration(t, "email", `{}`, nil),
	}}
	for name, tc := range map[string]struct {
		stored string
		equal  bool
	}{
		"another secret is no drift": {`{"url": "u", "auth": {"user": "x", "password": "theirs"}, "list": [1]}`, true},
		"Grafana hides a plain URL": {
			`{"url": "[REDACTED]", "auth": {"user": "x", "password": "[REDACTED]"}, "list": [1]}`, true,
		},
		"the secret was removed":   {`{"url": "u", "auth": {"user": "x"}, "list": [1]}`, false},
		"a nested setting changed": {`{"url": "u", "auth": {"user": "y", "password": "p"}, "list": [1]}`, false},
		"a list changed":           {`{"url": "u", "auth": {"user": "x", "password": "p"}, "list": [1, 2]}`, false},
		"a setting was added": {
			`{"url": "u", "auth": {"user": "x", "password": "p"}, "list": [1], "more": {}}`, false,
		},
		"a text became a map": {`{"url": {}, "auth": {"user": "x", "password": "p"}, "list": [1]}`, false},
	} {
		stored := Receiver{Integrations: []Integration{{Type: "email"}, integration(t, "webhook", tc.stored, nil)}}
		if got := want.Equal(stored); got != tc.equal {
			t.Errorf("%s: Equal is %v", name, got)
		}
	}
}

func TestSecretsDoNotShow(t *testing.T) {
	with := func(s Secret) Receiver {
		return Receiver{Name: "r", Integrations: []Integration{{Type: "webhook", Secrets: map[string]Secret{"url": s}}}}
	}
	same(t, WantReceiver(with("one")).Digest, WantReceiver(with("two")).Digest)
	same(t, strings.Contains(fmt.Sprintf("%v %+v %#v", with("hunter2"), with("hunter2"), with("hunter2")), "hunter2"),
		false)
	same(t, Scrub("cannot unmarshal `s3cr3t-...` or pin 123", []string{"s3cr3t-token", "123", ""}),
		"cannot unmarshal `[REDACTED]...` or pin [REDACTED]")
}

func TestReceiversAreCheckedAsAlertmanagerDoes(t *testing.T) {
	for name, tc := range map[string]struct {
		in           Integration
		field, words string
	}{
		"a long chat ID": {in: integration(t, "telegram", `{"chat_id": -1001234567890}`,
			map[string]Secret{"bot_token": "t"})},
		"a Grafana type": {integration(t, "teams", `{}`, nil), "type", "msteamsv2"},
		"a Grafana setting": {
			integration(t, "webhook", `{"url": "https://example.org", "httpMethod": "PUT"}`, nil), "settings",
			"field httpMethod not found;",
		},
		"no URL": {integration(t, "webhook", `{}`, nil), "settings", "url"},
		"a secret is no URL": {
			integration(t, "slack", `{}`, map[string]Secret{"api_url": "://hunter2-token"}), "settings",
			"missing protocol",
		},
		"a secret's type": {
			integration(t, "telegram", `{}`, map[string]Secret{"chat_id": "hunter2-token"}), "secretSettings.chat_id",
			"whole number",
		},
		"set twice": {
			integration(t, "webhook", `{"url": "u"}`, map[string]Secret{"url": "s"}), "secretSettings.url", "keep one",
		},
		"under a secret": {
			integration(t, "webhook", `{}`, map[string]Secret{"a": "s", "a.b": "s"}), "secretSettings.a.b", "keep one",
		},
		"an empty name": {
			integration(t, "webhook", `{}`, map[string]Secret{"a..b": "s"}), "secretSettings.a..b", "one dot",
		},
		"a pasted export": {
			integration(t, "webhook", `{"a": {"b": "<secret>"}}`, nil), "settings.a.b", "placeholder",
		},
	} {
		_, err := Receiver{Integrations: []Integration{tc.in}}.ForDialect(Alertmanager)
		invalid, _ := errors.AsType[*problem.InvalidError](err)
		if tc.field == "" && err == nil {
			continue
		}
		if invalid == nil || invalid.Field != "integrations[0]."+tc.field ||
			!strings.Contains(invalid.Problem, tc.words) || strings.Contains(invalid.Problem, "hunter") {
			t.Errorf("%s: want %s to be invalid with %q and no secret, have %v", name, tc.field, tc.words, err)
		}
	}
}

func TestMuted(t *testing.T) {
	doc := Read(Config{Timings: []Timing{
		{Name: "weekend", Intervals: []Interval{{Weekdays: []string{"saturday", "sunday"}, Location: "Asia/Tokyo"}}},
		{Name: "day", Intervals: []Interval{{Times: []TimeRange{{"09:00", "17:00"}}}}},
	}})
	to := Delivery{MuteTimings: []string{"weekend"}, ActiveTimings: []string{"day"}}
	for at, want := range map[string][]string{
		"2030-01-04T10:00:00Z": nil,
		"2030-01-04T08:00:00Z": {"day"},
		// Friday in UTC is Saturday in Tokyo by then.
		"2030-01-04T16:00:00Z": {"weekend"},
	} {
		when, _ := time.Parse(time.RFC3339, at)
		got, err := doc.Muted(to, when)
		if err != nil {
			t.Fatal(err)
		}
		same(t, got, want)
	}
}

func FuzzMatcherText(f *testing.F) {
	for _, value := range []string{"", `"`, `\`, `\n`, "\n", "a,b", " {x} ", "é\t", `\\"`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		m := Matcher{"label", "!=", strings.ToValidUTF8(value, "")}
		got, err := ParseMatchers(m.String())
		if err != nil {
			t.Fatal(err)
		}
		same(t, got, []Matcher{m})
	})
}
