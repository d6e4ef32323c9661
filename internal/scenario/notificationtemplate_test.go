package scenario

import (
	"fmt"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/routing"
)

func define(name, body string) string { return fmt.Sprintf("{{ define %q }}%s{{ end }}", name, body) }

func call(name string) string { return fmt.Sprintf("{{ template %q . }}", name) }

func (e *env) template(name, text string) *v1alpha1.NotificationTemplate {
	o := &v1alpha1.NotificationTemplate{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Template = e.managed(), text
	return o
}

// calling gives a contact point whose title is a template's.
func (e *env) calling(name, definition string) *v1alpha1.ContactPoint {
	o := e.contactPoint(name)
	o.ForProvider.Integrations = []v1alpha1.Integration{{Type: "slack", Settings: &extv1.JSON{
		Raw: fmt.Appendf(nil, `{"api_url": "https://example.org/", "title": %q}`, call(definition)),
	}}}
	return o
}

// templates waits for the texts of the files that the backend loads, in the order of their names.
func (e *tree) templates(want ...string) {
	e.t.Helper()
	e.awaitConfig(func(c routing.Config) error {
		var got []string
		for _, t := range c.Templates {
			if !t.Unloaded {
				got = append(got, t.Text)
			}
		}
		return equal(got, want)
	})
}

func TestClustersShareATemplate(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		o := e.template("a.tmpl", define("a", "1"))
		e.eu.install(o)
		e.us.install(o)
		e.settled()
		for _, damage := range []func(*routing.Config){
			func(c *routing.Config) { c.Templates[0].Text = define("a", "by hand") },
			func(c *routing.Config) { c.Templates[0].Unloaded = true },
			func(c *routing.Config) { c.Templates = nil },
		} {
			e.byHand(damage)
			e.polls(2)
			e.templates(define("a", "1"))
		}

		e.eu.edit(o, func() { o.ForProvider.Template = define("a", "2") })
		e.templates(define("a", "2"))
		e.settled()
		e.eu.remove(o)
		e.templates(define("a", "1"))
		e.us.remove(o)
		restored()
	})
}

func TestATemplateThatWouldBreakOthersIsRefused(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		e.byHand(func(c *routing.Config) { c.Templates = []routing.Template{{Name: "hand", Text: define("h", "0")}} })
		first := e.template("first", define("a", "1"))
		e.eu.install(first)
		e.quiet(func() {
			for i, c := range []struct{ namespace, name, text, words string }{
				{"shop", "", `{{ define "b" }}{{ .Status`, "does not parse"},
				{"shop", "", define("b", "{{ nothing }}"), `function "nothing" not defined`},
				{"shop", "", define("a", "2"), `defines "a", as the template file "first" does`},
				{"shop", "", `{{ define "b" }}{{ block "\x68" . }}2{{ end }}{{ end }}`, `"hand"`},
				{"search", "", define("a", "1"), `"first"`},
				{"search", "a", "the file's own name counts", `"first"`},
			} {
				o := inNamespace(c.namespace, e.template(fmt.Sprint("bad-", i), c.text))
				if o.ForProvider.Adopt = true; c.name != "" {
					meta.SetExternalName(o, c.name)
				}
				e.us.create(o)
				e.us.unready(o, v1alpha1.ReasonInvalid, "spec.forProvider.template", c.words)
				e.us.remove(o)
			}
			e.eu.edit(first, func() { first.ForProvider.Template = define("h", "2") })
			e.eu.unready(first, v1alpha1.ReasonInvalid, `"hand"`)
		})
		e.templates(define("a", "1"), define("h", "0"))

		e.byHand(func(c *routing.Config) { c.Templates = c.Templates[:1] })
		e.polls(2)
		e.templates(define("h", "2"))
	})
}

func TestOfTwoTemplatesThatComeAtOnceOneIsRefused(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		a, b := e.template("one", define("a", "1")), e.template("two", define("a", "2"))
		e.eu.create(a, b)
		states := e.eu.byReason(a, b)
		e.must(equal([]int{len(states[xpv2.ReasonAvailable]), len(states[v1alpha1.ReasonInvalid])}, []int{1, 1}))
		e.must(equal(len(e.whole().Templates), 1))
	})
}

func TestAContactPointUsesTheTemplatesThatItCalls(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		title := e.template("title.tmpl", define("title", call("helper")))
		helper := e.template("helper.tmpl", "{{ define \"helper\" }}{{")
		point, root := e.calling("pager", "title"), e.policy("main", "{receiver: pager}")
		e.eu.create(title, helper, e.template("unused.tmpl", define("unused", "1")), point, root)
		e.eu.unready(point, v1alpha1.ReasonWaiting)
		e.eu.edit(helper, func() { helper.ForProvider.Template = define("helper", "1") })
		e.eu.ready(title, helper, point, root)
		e.eu.await(point, func() error {
			return equal(point.AtProvider.Uses,
				[]string{"NotificationTemplate/helper.tmpl", "NotificationTemplate/title.tmpl"})
		})
		e.eu.delete(helper)
		e.eu.unready(helper, v1alpha1.ReasonInUse, "ContactPoint/pager")

		// Another cluster's contact point keeps both files, though no object holds them.
		theirs := e.calling("chat", "title")
		e.us.install(theirs)
		e.eu.edit(point, func() { point.ForProvider = e.contactPoint("pager").ForProvider })
		e.eu.gone(helper)
		e.eu.remove(title)
		e.polls(3)
		e.templates(define("helper", "1"), define("title", call("helper")), define("unused", "1"))
		e.us.remove(theirs)
		e.templates(define("unused", "1"))
	})
}

func TestATemplateInUseIsRenamedClusterByCluster(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		o := e.template("old.tmpl", define("a", "1"))
		for _, s := range e.clusters() {
			s.install(o, e.calling("pager", "a"))
		}
		for _, s := range e.clusters() {
			s.edit(o, func() { meta.SetExternalName(o, "new.tmpl") })
			e.polls(1)
			s.ready(o)
		}
		e.awaitConfig(func(c routing.Config) error { return equal(len(c.Templates), 1) })
		e.eu.edit(o, func() { o.ForProvider.Template = define("a", "2") })
		e.templates(define("a", "2"))
		for _, c := range e.states {
			e.must(equal(len(routing.Read(c).Undefined("pager")), 0))
		}
	})
}

func TestATeamDefinesNothingOfOthers(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		e.eu.install(inNamespace("monitoring", e.calling("pager", "wanted")),
			inNamespace("monitoring", e.template("defaults", define("slack.default.text", "1"))),
			e.template("own", define("shop.title", "1")))
		for i, name := range []string{"slack.default.title", "__subject", "default.message", "wanted"} {
			o := e.template(fmt.Sprint("bad-", i), define(name, "2"))
			e.eu.create(o)
			e.eu.unready(o, v1alpha1.ReasonInvalid, name, "tenancy")
		}
		e.templates(define("slack.default.text", "1"), define("shop.title", "1"))
	}, withTenancy(v1alpha1.Quota{}))
}

func TestAPageIsNotRoutedWhileItsTemplateIsMissing(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		o := e.slo("checkout")
		e.eu.install(o, e.calling("pager", "title"), e.policy("main", "{receiver: pager}"))
		e.eu.shows(o, v1alpha1.TypeRouted, corev1.ConditionFalse, v1alpha1.ReasonNoReceiver, `template "title"`)
		e.us.install(e.template("title.tmpl", define("title", "1")))
		e.polls(2)
		e.eu.shows(o, v1alpha1.TypeRouted, corev1.ConditionTrue, v1alpha1.ReasonReceived)
	})
}
