package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/plan"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// PLAN_SEEDS is the number of seeds, for a longer search.
func TestPlanPredictsTheController(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("PLAN_SEEDS"))
	for seed := range cmp.Or(seeds, 6) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			runTree(t, oneOf(seed, alertmanager, grafana, oldGrafana), func(e *tree) {
				w := &randomWalk{tree: e, random: rand.New(rand.NewPCG(uint64(seed), 0)), recipes: map[string]*recipe{}}
				w.run(60)
			}, withLock)
		})
	}
}

// A randomWalk is one seed's steps.
type randomWalk struct {
	*tree
	random *rand.Rand
	// recipes is by cluster and object, and has the last one that was applied.
	recipes map[string]*recipe
	steps   []string
}

func (w *randomWalk) note(format string, args ...any) {
	w.steps = append(w.steps, fmt.Sprintf(format, args...))
}

func (w *randomWalk) run(steps int) {
	defer func() {
		if w.t.Failed() {
			w.t.Log("the steps were:\n" + strings.Join(w.steps, "\n"))
		}
	}()
	w.intercept(nil)
	// Only eu has Usages. In us, the provider itself holds up the deletion of what is in use.
	w.us.forbidUsages()
	size := w.sloSize()
	w.setLimits(0, 0)
	if w.random.IntN(2) == 0 {
		w.handMade()
	}
	for range steps {
		switch n := w.random.IntN(1000); w.random.IntN(30) {
		case 0:
			w.note("wipe the ruler")
			w.ruler.Replace(nil)
		case 1:
			w.note("reset the tree, by hand: %t", n%2 == 0)
			if w.router.Replace(routing.Config{}); n%2 == 0 {
				w.handMade()
			}
		case 2, 3:
			w.addForeignRule(at(oneOf(n, "a/a", "a/b", "b/b", "b/a")), oneOf(n/4, "a0", "x0", "theirs"))
		case 4:
			w.setLimits(oneOf(n, 0, 4, 6), oneOf(n/3, 0, size+2, 2*size+2))
		default:
			w.change(oneOf(n, w.eu, w.us), oneOf(n/2, randomObjects...))
		}
		w.rest()
	}
}

// setLimits tells the configs too, since no plan can know a limit that nobody has met yet.
func (w *randomWalk) setLimits(groups, rulesPerGroup int) {
	w.note("allow %d groups of %d rules", groups, rulesPerGroup)
	w.ruler.SetLimits(groups, rulesPerGroup)
	w.configure(func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler.Limits = v1alpha1.RulerLimits{Groups: &groups, RulesPerGroup: &rulesPerGroup}
	})
}

func (w *randomWalk) addForeignRule(a rules.Address, name string) {
	w.note("add the foreign rule %s to %s", name, a)
	g, err := w.ruler.Read(w.t.Context(), a)
	w.must(err)
	g.Rules = append(g.Rules, rules.Rule{Record: name, Expr: "7"})
	// A limit may refuse it, as it would any other tool.
	_ = w.ruler.Write(w.t.Context(), a, g)
}

// rest waits until two polls have brought no write that a backend took.
func (w *randomWalk) rest() {
	w.t.Helper()
	for range 10 {
		before := len(w.allWrites())
		w.polls(2)
		wrote := slices.ContainsFunc(w.allWrites()[before:], func(x write) bool { return x.err == nil })
		if deleted := w.followUsages(); !wrote && !deleted {
			return
		}
	}
	w.t.Fatal("the providers never stop writing")
}

// deleteUnlessGuarded refuses the deletion of an object that has a Usage, as Crossplane does.
func (w *randomWalk) deleteUnlessGuarded(s *testCluster, o desired.Object) {
	switch {
	case s.read(o) != nil:
	case o.GetLabels()[plan.InUseLabel] == "true" && !meta.WasDeleted(o):
		s.edit(o, func() { meta.AddAnnotations(o, map[string]string{plan.RefusedDeletionAnnotation: "Background"}) })
	default:
		s.delete(o)
	}
}

// followUsages does the rest of Crossplane's work: it labels the objects that have a Usage,
// and repeats a refused deletion once the last has gone. It reports whether it deleted any.
func (w *randomWalk) followUsages() (deleted bool) {
	guarded := w.eu.guarded()
	for _, o := range w.eu.objects() {
		inUse := slices.Contains(guarded, desired.ID(o))
		if inUse != (o.GetLabels()[plan.InUseLabel] == "true") {
			w.eu.edit(o, func() { meta.AddLabels(o, map[string]string{plan.InUseLabel: fmt.Sprint(inUse)}) })
		}
		if _, refused := o.GetAnnotations()[plan.RefusedDeletionAnnotation]; refused && !inUse && !meta.WasDeleted(o) {
			w.eu.delete(o)
			deleted = true
		}
	}
	return deleted
}

// change creates, edits or deletes an object, and checks the plan for that.
func (w *randomWalk) change(s *testCluster, id string) {
	other := oneOf(slices.Index(w.clusters(), s), w.us, w.eu)
	key, verb := s.Name+" "+id, "apply"
	switch c, theirs := w.recipes[key], w.recipes[other.Name+" "+id]; {
	case c != nil && w.random.IntN(4) == 0:
		verb = "delete"
	case theirs != nil && w.random.IntN(3) == 0:
		w.recipes[key] = new(*theirs)
	case c != nil:
		*oneOf(w.random.Int(), append(c.numbers(), &c.content, &c.place, &c.policies)...) = w.random.IntN(1000)
	default:
		w.recipes[key] = &recipe{}
		for _, n := range w.recipes[key].numbers() {
			*n = w.random.IntN(1000)
		}
	}
	o := w.build(id, *w.recipes[key])
	spec, _ := json.Marshal(o)
	w.note("%s %s: %s", verb, key, spec)

	// A plan is about one cluster. What the others then do, such as take over, comes later.
	other.Stop()
	defer other.Start()
	before, statesBefore := w.documents(), s.states()
	p, err := s.plan(verb, connect.ClusterOptions{}, o)
	if w.must(err); verb == "apply" {
		s.apply(o)
	} else {
		w.deleteUnlessGuarded(s, o)
	}
	w.rest()
	w.note("\tplanned %+v", p.Objects)
	states := s.states()
	if _, refused := o.GetAnnotations()[plan.RefusedDeletionAnnotation]; refused && !meta.WasDeleted(o) {
		states[manifest.Name(o)] = plan.Outcome{State: string(v1alpha1.ReasonInUse)}
	}
	if swapped(p, statesBefore, states) {
		w.t.Log("two objects raced, after step", len(w.steps))
		return
	}
	w.must(errors.Join(checkDocuments(p, before, w.documents()), checkStates(p, statesBefore, states)))
}

// swapped reports whether two waiting objects competed for one place, and the other one
// got it. The controller takes them in no fixed order, so a plan cannot know which.
func swapped(p plan.Plan, before, after map[string]plan.Outcome) bool {
	waits := func(o plan.Outcome) bool {
		return o.State == string(v1alpha1.ReasonWaiting) || o.State == string(v1alpha1.ReasonRejected)
	}
	planned := maps.Clone(before)
	for _, o := range p.Objects {
		planned[o.Object] = o
	}
	var lost, won bool
	for name, is := range after {
		lost = lost || waits(is) && !planned[name].Blocked()
		won = won || waits(before[name]) && waits(planned[name]) && !is.Blocked()
	}
	return lost && won
}

// A document is a group or the tree: as a plan shows it, and whole with its marks.
type document struct{ shown, whole string }

// documents is by namespace/group. The tree has neither.
func (e *tree) documents() map[string]document {
	all, err := e.ruler.List(e.t.Context())
	e.must(err)
	whole := func(text []byte, err error) string {
		e.must(err)
		return string(text)
	}
	out := map[string]document{"/": {plan.Outline(e.whole()), whole(json.Marshal(e.whole()))}}
	for a, g := range all.Documents {
		out[a.Namespace+"/"+a.Group] = document{groupText(g), whole(yamlv3.Marshal(g))}
	}
	return out
}

// checkDocuments checks that exactly the planned documents have changed, and exactly as planned.
func checkDocuments(p plan.Plan, before, after map[string]document) error {
	planned, changed := map[string][2]string{}, map[string][2]string{}
	for _, w := range p.Writes {
		planned[w.Namespace+"/"+w.Group] = [2]string{w.Before, w.After}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if before[name] != after[name] {
			changed[name] = [2]string{before[name].shown, after[name].shown}
		}
	}
	if err := equal(changed, planned); err != nil {
		return fmt.Errorf("the documents differ from the plan: %w", err)
	}
	return nil
}

// states says where each object stands, in a plan's words.
func (s *testCluster) states() map[string]plan.Outcome {
	out := map[string]plan.Outcome{}
	for _, o := range s.objects() {
		ready, upToDate := o.GetCondition(xpv2.TypeReady), o.GetCondition(xpv2.TypeUpToDate)
		paused := o.GetCondition(xpv2.TypeSynced).Reason == xpv2.ReasonReconcilePaused
		state := xpv2.ConditionReason(plan.Ready)
		switch {
		case paused && ready.Status == corev1.ConditionTrue && !meta.WasDeleted(o):
			state = plan.Skipped
		case paused:
			state = xpv2.ReasonReconcilePaused
		case ready.Status != corev1.ConditionTrue:
			state = ready.Reason
		case desired.OnlyObserves(o):
			state = plan.Skipped
		case upToDate.Status != corev1.ConditionTrue:
			state = upToDate.Reason
		}
		out[manifest.Name(o)] = plan.Outcome{State: string(state), Reason: ready.Message + upToDate.Message}
	}
	return out
}

// checkStates checks the objects that the plan lists, and that it lists each object that
// has turned Ready, has stopped being so, or has gone.
func checkStates(p plan.Plan, before, after map[string]plan.Outcome) error {
	var errs []error
	unlisted := maps.Clone(before)
	for _, want := range p.Objects {
		delete(unlisted, want.Object)
		got, exists := after[want.Object]
		if _, existed := before[want.Object]; !exists && existed {
			got.State = plan.Deleted
		} else if !exists {
			got.State = plan.Skipped
		}
		if got.State != want.State {
			errs = append(errs, fmt.Errorf("planned %v, have %v", want, got))
		}
	}
	for name, was := range unlisted {
		// An earlier deletion can start to wait, and an observer follows the backend. Neither writes.
		is, exists := after[name]
		follows := is.State == string(v1alpha1.ReasonInUse) || is.State == plan.Skipped || was.State == plan.Skipped
		if !exists || is.Blocked() != was.Blocked() && !follows {
			errs = append(errs, fmt.Errorf("%s is not in the plan, and went from %v to %v", name, was, is))
		}
	}
	return errors.Join(errs...)
}
