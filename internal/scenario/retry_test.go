package scenario

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

func isWrite(call *inmemory.Call) bool { return call.Method == inmemory.Write }

// failing fails the calls that match, and counts them.
func (e *env) failing(err error, match func(*inmemory.Call) bool) *atomic.Int32 {
	var count atomic.Int32
	e.intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
		if !match(call) {
			return send(ctx)
		}
		count.Add(1)
		return err
	})
	return &count
}

func TestAnInvalidObjectIsNotRetriedEveryMinute(t *testing.T) {
	runTree(t, grafana, func(e *tree) {
		group, route := e.ruleGroup("g", record("a", "sum(")), e.branch("r", 1, `{matchers: ['team=~"("']}`)
		e.eu.create(group, route)
		e.eu.unready(group, v1alpha1.ReasonInvalid)
		e.eu.unready(route, v1alpha1.ReasonInvalid)
		e.polls(1)

		// Each object has its own poll, about every ten minutes.
		before := e.eu.Reconciles()
		e.quiet(func() { e.wait(time.Hour) })
		if n := e.eu.Reconciles() - before; n > 2*7 {
			e.t.Errorf("two invalid objects were reconciled %d times in an hour", n)
		}
		e.eu.edit(group, func() { group.ForProvider.Rules[0] = record("a", "1") })
		e.eu.ready(group)
	})
}

func TestARejectedObjectIsNotSentEveryMinute(t *testing.T) {
	for kind, object := range map[string]func(*tree) resource.Managed{
		"rules": func(e *tree) resource.Managed { return e.ruleGroup("g", record("a", "1")) },
		"tree":  func(e *tree) resource.Managed { return e.branch("r", 1, `{matchers: [team=a]}`) },
	} {
		t.Run(kind, func(t *testing.T) {
			runTree(t, grafana, func(e *tree) {
				o, sent := object(e), e.failing(problem.Errorf(problem.ErrRejected, "not this one"), isWrite)
				e.eu.create(o)
				e.eu.unready(o, v1alpha1.ReasonRejected, "not this one")
				e.polls(3)
				e.must(equal(sent.Load(), 1))

				// The backend may change its answer, so it is asked again every five minutes.
				before := e.eu.Reconciles()
				e.wait(time.Hour)
				if n := e.eu.Reconciles() - before; sent.Load() > 13 || n > 30 {
					e.t.Errorf("an hour took %d writes and %d reconciles", sent.Load(), n)
				}
				e.intercept(nil)
				e.eu.ready(o)
			})
		})
	}
}

func TestTheReasonNamesWhatFailed(t *testing.T) {
	runTree(t, grafana, func(e *tree) {
		group, route := e.ruleGroup("g", record("a", "1")), e.branch("r", 1, `{matchers: [team=a]}`)
		both := func(reason xpv2.ConditionReason, words ...string) {
			e.t.Helper()
			e.eu.shows(group, xpv2.TypeReady, corev1.ConditionUnknown, reason, words...)
			e.eu.shows(route, xpv2.TypeReady, corev1.ConditionUnknown, reason, words...)
		}
		e.eu.InterceptKube(func(_ string, o runtime.Object) error {
			if _, ok := o.(*v1alpha1.ProviderConfigUsage); ok {
				return kerrors.NewServiceUnavailable("etcd is down")
			}
			return nil
		})
		e.eu.create(group, route)
		both(v1alpha1.ReasonKubernetesError, "etcd is down")

		e.failing(problem.Errorf(problem.ErrConflict, "it has changed"), isWrite)
		e.eu.InterceptKube(nil)
		both(v1alpha1.ReasonContended)

		e.failing(inmemory.ErrDown, isWrite)
		both(v1alpha1.ReasonUnreachable)
		e.intercept(nil)
		e.eu.ready(group, route)
	})
}

// A Secret that the provider has forgotten must be read again when it is next needed.
func TestASecretIsKeptOnlyWhileItIsUsed(t *testing.T) {
	runTree(t, grafana, func(e *tree) {
		var reads atomic.Int32
		e.eu.InterceptKube(func(_ string, o runtime.Object) error {
			if _, ok := o.(*corev1.Secret); ok {
				reads.Add(1)
			}
			return nil
		})
		withSecret := func(name string) *v1alpha1.ContactPoint {
			o := e.contactPoint(name)
			o.ForProvider.Integrations[0].SecretSettings = map[string]v1alpha1.LocalSecretKeyRef{
				"password": {Name: "hook", Key: "token"},
			}
			return o
		}
		e.eu.create(e.secret("hook", map[string]string{"token": "t"}))
		e.eu.install(withSecret("a"))
		e.eu.install(withSecret("b"))
		e.eu.remove(withSecret("a"))
		e.wait(time.Hour)
		e.must(equal(reads.Load(), 1))

		e.eu.apply(e.contactPoint("b"))
		e.eu.ready(e.contactPoint("b"))
		e.eu.install(withSecret("c"))
		e.must(equal(reads.Load(), 2))

		e.eu.remove(withSecret("c"))
		e.eu.install(withSecret("d"))
		e.must(equal(reads.Load(), 3))
	})
}

func TestAnIdleObjectAsksTheBackendNothing(t *testing.T) {
	readsInAnHour := func(objects int) (n int) {
		run(t, func(e *env) {
			for i := range objects {
				e.eu.install(e.ruleGroup(fmt.Sprint("g", i), record("a", "1")))
			}
			e.polls(3)
			before := e.allReads()
			e.wait(time.Hour)
			n = e.allReads() - before
		})
		return n
	}
	if one, many := readsInAnHour(1), readsInAnHour(20); many > one+one/5 {
		t.Errorf("an hour takes %d reads with one object, and %d with twenty", one, many)
	}
}

func TestAnObjectWhoseNamespaceBecameInvalidCanBeDeleted(t *testing.T) {
	for name, spoil := range map[string]func(*env, *v1alpha1.RuleGroup){
		"in the object": func(e *env, g *v1alpha1.RuleGroup) {
			e.eu.edit(g, func() { g.ForProvider.Namespace = strings.Repeat("é", 100) })
		},
		"in the config": func(e *env, _ *v1alpha1.RuleGroup) {
			e.configure(func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.DefaultNamespace = strings.Repeat("é", 100) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				g := e.ruleGroup("g", record("a", "1"))
				e.eu.install(g)
				spoil(e, g)
				e.eu.unready(g, v1alpha1.ReasonInvalid)
				e.must(e.compare(contents{"g/g": {"RuleGroup/g eu"}}))
				e.eu.Restart()
				e.eu.remove(g)
				e.must(e.compare(nil))
			})
		})
	}
}
