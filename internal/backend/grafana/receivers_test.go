package grafana_test

import (
	"slices"
	"testing"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

func (r *fixture) receiver(name string) ([]routing.Integration, bool) {
	r.Helper()
	for _, got := range r.read().Receivers {
		if got.Name == name {
			return got.Integrations, true
		}
	}
	return nil, false
}

func TestReceiverLifecycle(t *testing.T) {
	const name = "team/a & b"
	eachMode(t, func(r *fixture) {
		want := hook(name, "first")
		want.Integrations[0].DisableResolveMessage = true
		want.Integrations[0].Settings["maxAlerts"] = 5.0
		want.Integrations[0].Secrets["hmacConfig.secret"] = "nested"
		want.Integrations = append(want.Integrations,
			routing.Integration{Type: "email", Settings: routing.Settings{"addresses": "a@example.org"}})
		r.write(put(want))
		first, _ := r.receiver(name)
		same(r, routing.Integration{UID: first[0].UID, Type: "webhook", DisableResolveMessage: true,
			Settings: routing.Settings{
				"url": "http://127.0.0.1:9/", "maxAlerts": 5.0, "password": routing.Redacted,
				"hmacConfig": routing.Settings{"secret": routing.Redacted},
			}}, first[0])
		same(r, "email", first[1].Type)
		same(r, "nested", r.org.Integrations(name)[0].Settings.Text("hmacConfig.secret"))

		// A rotation keeps the UID, and an integration that is not wanted goes.
		r.write(routing.Change{
			PutReceivers: []routing.Receiver{hook(name, "second")}, Root: &routing.Route{Receiver: name},
		})
		stored := r.org.Integrations(name)
		same(r, []string{first[0].UID, "second"}, []string{stored[0].UID, stored[0].Settings.Text("password")})
		same(r, 1, len(stored))

		// Its only integration can change type while a route uses it.
		r.write(put(routing.Receiver{Name: name, Integrations: want.Integrations[1:]}))
		same(r, "email", r.org.Integrations(name)[0].Type)

		r.is(r.try(routing.Change{DeleteReceivers: []string{name}}), problem.ErrRejected, name, "notification policy")
		r.write(routing.Change{
			PutReceivers: []routing.Receiver{hook("b", "x")}, Root: &routing.Route{Receiver: "b"},
			DeleteReceivers: []string{name, "never-there"},
		})
		_, exists := r.receiver(name)
		same(r, false, exists)
	})
}

func TestAContactPointInUseKeepsAllItsIntegrations(t *testing.T) {
	for user, use := range map[string]func(*fixture){
		"a named tree": func(r *fixture) {
			r.byHand("POST",
				"/apis/notifications.alerting.grafana.app/v1beta1/namespaces/"+r.org.Namespace()+"/routingtrees",
				`{"metadata": {"name": "other"}, `+
					`"spec": {"defaults": {"receiver": "empty"}, "routes": [{"receiver": "pay"}]}}`, false)
		},
		"an alert rule": func(r *fixture) { r.org.NotifyDirectly("pay") },
	} {
		t.Run(user, func(t *testing.T) {
			r, pay := newFixture(t, standin.Options{}), hook("pay", "x")
			pay.Integrations = append(pay.Integrations, hook("pay", "y").Integrations...)
			r.write(put(pay, routing.Receiver{Name: "spare", Integrations: pay.Integrations}))
			use(r)
			r.is(r.try(routing.Change{DeleteReceivers: []string{"pay"}}), problem.ErrRejected, "in use")
			r.write(routing.Change{DeleteReceivers: []string{"spare"}})
			same(r, []int{2, 0}, []int{len(r.org.Integrations("pay")), len(r.org.Integrations("spare"))})
		})
	}
}

// https://github.com/grafana/grafana/issues/129430
func TestAnEditableContactPointIsDrift(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.byHand("POST", contactPoints,
			`{"name":"a","type":"webhook","settings":{"url":"http://127.0.0.1:9/","password":"theirs"}}`, false)
		equal := func() bool {
			stored, _ := r.receiver("a")
			return hook("a", "x").Equal(routing.Receiver{Integrations: stored})
		}
		same(r, false, equal())
		r.write(put(hook("a", "x")))
		same(r, true, equal())
	})
}

func TestTwoCreatorsMakeOneIntegration(t *testing.T) {
	eachMode(t, func(r *fixture) {
		change := put(hook("a", "x"))
		change.Base = r.read()
		r.is(r.client.Write(r.Context(), routing.Address{}, change), nil)
		r.is(r.client.Write(r.Context(), routing.Address{}, change), problem.ErrConflict)
		same(r, 1, len(r.org.Integrations("a")))
	})
}

func TestRenamedContactPointKeepsItsUID(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.write(put(hook("a", "x")))
		r.byHand("PUT", contactPoints+"/"+r.org.Integrations("a")[0].UID,
			`{"name":"theirs","type":"email","settings":{"addresses":"a@example.org"}}`, true)
		theirs := r.org.Integrations("theirs")
		r.write(put(hook("a", "x")))
		same(r, theirs, r.org.Integrations("theirs"))
		same(r, 1, len(r.org.Integrations("a")))
	})
}

// The default root can only be restored if its receiver is known to exist.
func TestReceiverWithoutIntegrations(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.write(routing.Change{PutReceivers: []routing.Receiver{hook("a", "x")}, Root: &routing.Route{Receiver: "a"}})
	_, exists := r.receiver("empty")
	same(r, true, exists)
	r.is(r.try(put(routing.Receiver{Name: "b", Integrations: []routing.Integration{{Type: "pigeon"}}})),
		problem.ErrRejected, "pigeon")
}

func TestTimingLifecycle(t *testing.T) {
	const name = "week/end ?#%"
	weekend := routing.Timing{Name: name, Intervals: []routing.Interval{{
		Times: []routing.TimeRange{{Start: "01:00", End: "02:00"}}, Weekdays: []string{"saturday"},
		DaysOfMonth: []string{"1:7"}, Months: []string{"1:3"}, Years: []string{"2030"}, Location: "UTC",
	}}}
	eachMode(t, func(r *fixture) {
		none := r.read()
		r.write(routing.Change{PutTimings: []routing.Timing{weekend}})
		first := r.read()
		same(r, weekend.Intervals, first.Timings[0].Intervals)

		edit := routing.Change{PutTimings: []routing.Timing{{
			Name: name, Intervals: []routing.Interval{{Weekdays: []string{"sunday"}}},
		}}}
		r.write(edit)
		for _, stale := range []routing.Change{
			{Base: none, PutTimings: edit.PutTimings}, {Base: first, PutTimings: edit.PutTimings},
			{Base: first, DeleteTimings: []string{name}},
		} {
			r.is(r.client.Write(r.Context(), routing.Address{}, stale), problem.ErrConflict)
		}

		root := *first.Root
		root.Routes = []routing.Route{{MuteTimings: []string{name}}}
		r.write(routing.Change{Root: &root})
		r.is(r.try(routing.Change{DeleteTimings: []string{name}}), problem.ErrRejected, "in use")
		r.write(routing.Change{Root: first.Root, DeleteTimings: []string{name}})
		same(r, false, slices.ContainsFunc(r.read().Timings, func(t routing.Timing) bool { return t.Name == name }))
	})
}
