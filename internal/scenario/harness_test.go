package scenario

import "testing"

func TestAProviderStopsRestartsAndIsRebuilt(t *testing.T) {
	run(t, func(e *env) {
		g := e.ruleGroup("g", record("a", "1"))
		e.eu.install(g)
		e.us.install(g)
		e.quiet(e.eu.Restart)

		e.eu.Stop()
		e.quiet(func() { e.eu.edit(g, func() { g.ForProvider.Rules[0] = record("a", "2") }) })
		e.eu.Start()
		e.expressions("g/g", "2")
		e.must(contains(e.eu.events(), "g CreatedExternalResource", "g UpdatedExternalResource"))

		e.eu.Rebuild()
		e.eu.gone(g)
		e.eu.create(e.eu.config(withLock))
		e.eu.install(g)
		e.eu.remove(g)
		e.us.remove(g)
		e.holds(contents{})
	}, withLock)
}
