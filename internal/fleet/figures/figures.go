// Package figures reads how the SLOs of every cluster are doing: now, and over any period.
// list, report, gate and the web page all read through it, so a figure is the same in each.
package figures

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// A Fleet is every SLO that some backends have.
type Fleet struct {
	// At is when the oldest of the figures were read.
	At time.Time `json:"at"`
	// SLOs has an entry for each cluster's copy, worst first.
	SLOs []SLO `json:"slos"`
	// Failures say what could not be read. The SLOs may then be incomplete.
	Failures []Failure `json:"failures,omitempty"`
}

// ThisCluster is the Backend of a failure to list the cluster's objects.
const ThisCluster = "this cluster"

// A Failure is a backend that could not be read.
type Failure struct {
	Backend string `json:"backend"`
	Message string `json:"message"`
	// Routing is set if it is a routing backend, which has no bearing on the figures.
	Routing bool `json:"-"`
	// Pending is set if the caller stopped waiting. The read goes on, for its next call.
	Pending bool `json:"-"`
}

func (f Failure) Error() string { return f.Backend + ": " + f.Message }

// Err is nil if everything was read.
func (f Fleet) Err() error { return joined(f.Failures) }

func joined(failures []Failure) error {
	errs := make([]error, len(failures))
	for i, failure := range failures {
		errs[i] = failure
	}
	return errors.Join(errs...)
}

// An SLO is one cluster's copy of an SLO.
type SLO struct {
	// Name is the slo label.
	Name string `json:"slo"`
	// Cluster is empty under scope: Fleet.
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Backend   string `json:"backend"`
	// Target is in per cent.
	Target float64           `json:"target"`
	Labels map[string]string `json:"labels,omitempty"`
	// With groupBy, the figures are those of the group that does worst.
	Figures
	Groups []Group `json:"groups,omitempty"`
	// Alerts are those that fire.
	Alerts []Alert `json:"alerts,omitempty"`

	// Window, Page and Rules are set only if the stored rules were read.
	Window string `json:"window,omitempty"`
	Page   Page   `json:"page,omitzero"`
	Rules  *Rules `json:"-"`
	// Object is this cluster's object with the same slo label, if it has one.
	Object *v1alpha1.ServiceLevelObjective `json:"-"`

	source *Backend
	// calendar is the present period, if the budget follows a calendar.
	calendar Span
	// windows are this cluster's MaintenanceWindows for it.
	windows []*v1alpha1.MaintenanceWindow
}

// Source gives the backend that has the SLO.
func (s SLO) Source() *Backend { return s.source }

// Team is the SLO's team label, or else its Kubernetes namespace.
func (s SLO) Team() string { return cmp.Or(s.Labels["team"], s.Namespace) }

// Figures are the same as in an SLO's status, before they are rounded.
type Figures struct {
	State State `json:"state"`
	// HasData is false if the indicator's series are missing, even while an alert still fires.
	HasData bool `json:"hasData"`
	// BudgetRemaining is 1 for all of the budget.
	BudgetRemaining *float64 `json:"budgetRemaining"`
	// BurnRate is that of the last hour.
	BurnRate *float64 `json:"burnRate"`
	// Coverage and ExhaustsAt depend on the window, and so on the stored rules.
	Coverage   *float64  `json:"coverage,omitempty"`
	ExhaustsAt time.Time `json:"exhaustsAt,omitzero"`
}

// A Group is one groupBy value.
type Group struct {
	Labels map[string]string `json:"labels"`
	Figures
	Page Page `json:"page,omitzero"`
}

// An Alert is one that fires.
type Alert struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels"`
}

// A State sums up an SLO in one word.
type State string

// The states.
const (
	// Exhausted has no budget left.
	Exhausted State = "Exhausted"
	// Burning has a page or a ticket firing.
	Burning State = "Burning"
	// NotRunning has an object or stored rules, but the ruler records nothing of it.
	NotRunning State = "NotRunning"
	// NoData has rules that run, and either nothing for them to read, or no rates from it.
	NoData State = "NoData"
	// Unknown is in a backend that could not be read.
	Unknown State = "Unknown"
	// AtRisk has less than lowBudget left, or has spent faster in the last hour than it can keep up.
	AtRisk  State = "AtRisk"
	Healthy State = "Healthy"
)

const lowBudget = 0.25

// States lists the states, worst first.
func States() []State {
	return []State{Exhausted, Burning, NotRunning, NoData, Unknown, AtRisk, Healthy}
}

// Known reports whether the figures say how the service is doing now.
func (s State) Known() bool { return s != NotRunning && s != NoData && s != Unknown }

// compare puts the worse first: by state, and then by budget.
func (f Figures) compare(o Figures) int {
	states, none := States(), math.Inf(-1)
	return cmp.Or(cmp.Compare(slices.Index(states, f.State), slices.Index(states, o.State)),
		cmp.Compare(*cmp.Or(f.BudgetRemaining, &none), *cmp.Or(o.BudgetRemaining, &none)))
}

// worstFirst puts a healthy SLO whose page would not arrive ahead of the other healthy ones.
func worstFirst(a, b SLO) int {
	if a.State == Healthy && b.State == Healthy && a.Page.Outcome.Fails() != b.Page.Outcome.Fails() {
		if a.Page.Outcome.Fails() {
			return -1
		}
		return 1
	}
	return cmp.Or(a.compare(b.Figures), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Cluster, b.Cluster),
		cmp.Compare(a.Backend, b.Backend))
}

// Named gives every cluster's copy of one SLO. The name is its slo label, or that of its
// object in the namespace.
func (f Fleet) Named(name, namespace string) ([]SLO, error) {
	object := strings.TrimPrefix(name, "slo/")
	for _, matches := range []func(SLO) bool{
		func(s SLO) bool { return s.Object != nil && s.Object.Name == object && s.Object.Namespace == namespace },
		func(s SLO) bool { return s.Name == name },
		func(s SLO) bool { return s.Name == namespace+"/"+object },
	} {
		if i := slices.IndexFunc(f.SLOs, matches); i >= 0 {
			return slices.DeleteFunc(slices.Clone(f.SLOs), func(s SLO) bool { return s.Name != f.SLOs[i].Name }), nil
		}
	}
	if err := f.Err(); err != nil {
		return nil, fmt.Errorf("found no SLO %q, but could not read everything: %w", name, err)
	}
	var names []string
	for _, s := range f.SLOs {
		if _, short, _ := strings.Cut(s.Name, "/"); short == object {
			return nil, fmt.Errorf("namespace %q has no SLO %q; did you mean %s?", namespace, name, s.Name)
		}
		names = append(names, s.Name)
	}
	if near := cmp.Or(input.Nearest(name, names), input.Nearest(namespace+"/"+object, names)); near != "" {
		return nil, fmt.Errorf("found no SLO %q; did you mean %s?", name, near)
	}
	return nil, fmt.Errorf("found no SLO %q; kubectl slo list shows their names", name)
}
