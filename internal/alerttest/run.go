package alerttest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/alerttest/notify"
	"github.com/provider-slo/provider-slo/internal/alerttest/ruler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Result is what happened in one scenario.
type Result struct {
	File string `json:"file"`
	Name string `json:"name"`
	// Failures is empty if the test passed.
	Failures []Failure `json:"failures"`
	Timeline []Event   `json:"timeline"`
	// Took is the real time that the test needed.
	Took time.Duration `json:"-"`
}

// A Failure is an expectation that was not met, or a rule that failed.
type Failure struct {
	// Line is that of the expectation in the test file.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Link is the step of the alert's way that explains it, as kubectl slo why names them.
	Link why.Link `json:"link"`
}

// A run is a scenario that has been played.
type run struct {
	*Scenario
	blocks   []block
	ruler    *ruler.Ruler
	changes  []ruler.Change
	attempts []notify.Attempt
	// failed is set if a rule has failed, which ends the run.
	failed *ruler.Failure
}

// Run plays the scenario, and checks its expectations.
func (sc *Scenario) Run(ctx context.Context) (Result, error) {
	began := time.Now()
	r, err := sc.play(ctx, sc.system.blocks)
	if err != nil {
		return Result{}, err
	}
	result := Result{File: sc.doc.File, Name: sc.Name, Failures: []Failure{}, Timeline: r.timeline()}
	add := func(field string, f Failure) {
		f.Line = sc.doc.Problem(input.Error, field, "").Line
		result.Failures = append(result.Failures, f)
	}
	if r.failed != nil {
		add(sc.field, Failure{Message: "a rule fails at " + r.since(r.failed.At), Link: r.failingRule()})
	}
	for i := 0; i < len(sc.wants) && r.failed == nil; i++ {
		f, err := r.check(ctx, sc.wants[i])
		if err != nil {
			return Result{}, err
		}
		if f.Message != "" {
			add(sc.wants[i].field, f)
		}
	}
	result.Took = time.Since(began)
	return result, nil
}

func (sc *Scenario) play(ctx context.Context, blocks []block) (*run, error) {
	named := map[string]bool{}
	for _, f := range sc.flows {
		named[f.slo.SLO.Name] = true
	}
	for _, w := range sc.wants {
		named[w.labels[rules.SLOLabel]] = true
	}
	windows, err := sc.system.render(ctx, sc.Start, sc.system.windows...)
	if err != nil {
		return nil, err
	}
	series := sc.Series()
	r := &run{Scenario: sc, blocks: append(running(blocks, series, named), windows...)}
	groups := make([]rules.Group, len(r.blocks))
	for i, b := range r.blocks {
		groups[i] = b.group()
	}
	if r.ruler, err = ruler.New(sc.Start, groups, series); err != nil {
		return nil, err
	}
	end := sc.Start.Add(sc.Length)
	if err = r.renewWindows(ctx, len(windows)); err == nil {
		r.changes, err = r.ruler.Run(ctx, end)
	}
	if errors.As(err, &r.failed) {
		end = r.failed.At
	} else if err != nil {
		return nil, err
	}

	var handedOver []ruler.Change
	for i, c := range r.changes {
		b := r.blocks[c.Group]
		set := c.Labels.Map()
		maps.Copy(set, b.rulersLabels())
		r.changes[i].Labels = labels.FromMap(set)
		if b.notHandedOver() == "" {
			handedOver = append(handedOver, r.changes[i])
		}
	}
	r.attempts, err = notify.Run(ctx, sc.system.tree, handedOver, end)
	return r, err
}

func (b block) group() rules.Group { return rules.Group{Settings: b.Settings, Rules: b.rules()} }

// rulersLabels are those that the block's ruler adds to each alert.
func (b block) rulersLabels() map[string]string {
	can := desired.RulerCapabilities(b.Config)
	set := map[string]string{can.NamespaceLabel: b.Address.Namespace, can.GroupLabel: b.Address.Group}
	delete(set, "")
	return set
}

// renewWindows runs the rules from week to week, and renews those of the maintenance windows
// each time, as the provider does. They are the last blocks.
func (r *run) renewWindows(ctx context.Context, count int) (err error) {
	for at := slo.RenewsAt(r.Start); count > 0 && at.Before(r.Start.Add(r.Length)); at = slo.RenewsAt(at) {
		if r.changes, err = r.ruler.Run(ctx, at); err != nil {
			return err
		}
		for i := len(r.blocks) - count; i < len(r.blocks); i++ {
			renewed, err := r.system.render(ctx, at, r.blocks[i].Item)
			var group rules.Group
			if len(renewed) > 0 {
				group = renewed[0].group()
			}
			if err := cmp.Or(err, r.ruler.Replace(i, group)); err != nil {
				return err
			}
		}
	}
	return nil
}

// notHandedOver says why the block's ruler does not notify its config's routing backend, if so.
func (b block) notHandedOver() (whyNot string) {
	if b.Config.Grafana != nil || b.Config.Alertmanager != nil {
		_, whyNot = desired.Notified(b.Config)
	}
	return whyNot
}

func (r *run) since(t time.Time) string { return since(t.Sub(r.Start)) }

func (r *run) failingRule() why.Link {
	f := r.failed
	return broken("rule", "RuleFailing", "the rule %s of %s fails: %v", f.Rule, manifest.Name(r.blocks[f.Group].Object),
		f.Err)
}

func broken(name, cause, format string, args ...any) why.Link {
	return why.Link{Name: name, Status: why.Broken, Cause: cause, Detail: fmt.Sprintf(format, args...)}
}

// has reports whether an alert has all of the wanted labels.
func has(alert, wanted map[string]string) bool {
	for name, value := range wanted {
		if alert[name] != value {
			return false
		}
	}
	return true
}

// fired lists the moments at which alerts with some labels began to fire.
func (r *run) fired(wanted map[string]string) []ruler.Change {
	return slices.DeleteFunc(slices.Clone(r.changes), func(c ruler.Change) bool {
		return !c.Firing || !has(c.Labels.Map(), wanted)
	})
}

// resolved gives the time at which an alert stopped firing, if it did.
func (r *run) resolved(fired ruler.Change) (time.Time, bool) {
	for _, c := range r.changes {
		if !c.Firing && c.At.After(fired.At) && labels.Equal(c.Labels, fired.Labels) {
			return c.At, true
		}
	}
	return time.Time{}, false
}

// tried lists what became of the alerts with some labels on their way to a receiver, or to any for "".
func (r *run) tried(receiver string, wanted map[string]string) []notify.Attempt {
	return slices.DeleteFunc(slices.Clone(r.attempts), func(a notify.Attempt) bool {
		return receiver != "" && a.Route.Receiver != receiver || !has(a.Labels, wanted)
	})
}

func (r *run) notified(receiver string, wanted map[string]string) []notify.Attempt {
	return slices.DeleteFunc(r.tried(receiver, wanted), func(a notify.Attempt) bool {
		return a.Fate != notify.Notified
	})
}
