// Package gate says whether some SLOs allow a release. It never passes what it cannot see.
package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/figures"
)

// A Selection says which SLOs a gate covers.
type Selection struct {
	// Names are those of objects in the Namespace, or slo labels.
	Names []string
	// Selector, if set, adds the SLOs of the Namespace with some labels, or those of all namespaces.
	Selector      labels.Selector
	Namespace     string
	AllNamespaces bool
	// Fleet covers every cluster's copy, and not only this cluster's.
	Fleet bool
}

// Limits say what passes.
type Limits struct {
	// MinBudget is a share of the budget: 1 is all of it.
	MinBudget float64
	// MaxBurn is nil for any burn rate.
	MaxBurn *float64
	// MaxAge is how old the figures may be.
	MaxAge time.Duration
}

// A Verdict is a gate's answer.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "Pass"
	Fail    Verdict = "Fail"
	Unknown Verdict = "Unknown"
)

// A Check is the verdict on one cluster's copy of an SLO.
type Check struct {
	SLO             string   `json:"slo"`
	Cluster         string   `json:"cluster"`
	BudgetRemaining *float64 `json:"budgetRemaining"`
	BurnRate        *float64 `json:"burnRate"`
	Verdict         Verdict  `json:"verdict"`
	Reason          string   `json:"reason,omitempty"`

	subject figures.SLO
}

// A Result is the verdict on all SLOs. One that fails outweighs one that is unknown.
type Result struct {
	Verdict Verdict `json:"verdict"`
	Checks  []Check `json:"slos"`
	// Unread says which backends could not be read, and may have further SLOs.
	Unread []string `json:"unread,omitempty"`
	// Override is the reason for which the release goes ahead whatever the verdict.
	Override string `json:"override,omitempty"`
}

// Run reads the figures and judges them. An error means that no SLO fits the selection.
func Run(ctx context.Context, reader *figures.Reader, s Selection, limits Limits) (Result, error) {
	// Only the stored rules show another cluster's copy that records nothing.
	fleet := reader.Fleet(ctx, figures.Options{Rules: s.Fleet})
	chosen, err := s.choose(fleet)
	if err != nil {
		return Result{}, err
	}
	r := Result{Verdict: Pass}
	for _, f := range fleet.Failures {
		// This cluster's own objects are listed even if their ruler is out of reach.
		if !f.Routing && (s.Fleet || f.Backend == figures.ThisCluster) {
			r.Verdict, r.Unread = Unknown, append(r.Unread, f.Error())
		}
	}
	for _, slo := range chosen {
		c := Check{
			SLO: slo.Name, Cluster: slo.Cluster, BudgetRemaining: slo.BudgetRemaining, BurnRate: slo.BurnRate,
			subject: slo,
		}
		if c.Reason = doubt(ctx, slo, fleet.Failures, limits.MaxAge); c.Reason != "" {
			c.Verdict = Unknown
		} else {
			c.Verdict, c.Reason = limits.judge(slo.Figures)
		}
		if r.Checks = append(r.Checks, c); c.Verdict != Pass && r.Verdict != Fail {
			r.Verdict = c.Verdict
		}
	}
	return r, nil
}

func (s Selection) choose(fleet figures.Fleet) ([]figures.SLO, error) {
	covers := func(slo figures.SLO) bool {
		return s.Fleet || slo.Cluster == "" || slices.ContainsFunc(slo.Source().Configs, func(c connect.Config) bool {
			return c.Spec.Cluster.Name == slo.Cluster
		})
	}
	named := map[string]bool{}
	for _, name := range s.Names {
		copies, err := fleet.Named(name, s.Namespace)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(copies, covers) {
			return nil, fmt.Errorf("only other clusters have the SLO %s; add --fleet, or check --context",
				copies[0].Name)
		}
		named[copies[0].Name] = true
	}
	var chosen []figures.SLO
	matched := false
	for _, slo := range fleet.SLOs {
		matches := covers(slo) && s.matches(slo)
		if matched = matched || matches; matches || covers(slo) && named[slo.Name] {
			chosen = append(chosen, slo)
		}
	}
	if s.Selector != nil && !matched {
		return nil, errors.Join(
			fmt.Errorf("no SLO has the labels %s; check them, --namespace and --context", s.Selector), fleet.Err())
	}
	return chosen, nil
}

// matches applies the selector to an SLO's own labels, and to its object's if this cluster has one.
func (s Selection) matches(slo figures.SLO) bool {
	if s.Selector == nil || !s.AllNamespaces && slo.Namespace != s.Namespace {
		return false
	}
	set := labels.Set{}
	if slo.Object != nil {
		maps.Copy(set, slo.Object.Labels)
	}
	maps.Copy(set, slo.Labels)
	return s.Selector.Matches(set)
}

// doubt says why an SLO's figures cannot be relied on, if so.
func doubt(ctx context.Context, slo figures.SLO, failures []figures.Failure, maxAge time.Duration) string {
	switch {
	case slo.State == figures.Unknown:
		if i := slices.IndexFunc(failures, func(f figures.Failure) bool { return f.Backend == slo.Backend }); i >= 0 {
			return failures[i].Error()
		}
		return "its ruler cannot be read"
	case slo.State == figures.NotRunning:
		return "the ruler records nothing of it; see kubectl slo why " + slo.Name
	case !slo.HasData:
		return "its indicator has no data; see kubectl slo why " + slo.Name
	}
	switch age, err := slo.Age(ctx); {
	case err != nil:
		return err.Error()
	case age > maxAge:
		return fmt.Sprintf("its budget was last recorded %s ago, and --max-age is %s; check the ruler",
			age.Round(time.Second), maxAge)
	}
	return ""
}

func (l Limits) judge(f figures.Figures) (Verdict, string) {
	switch {
	case *f.BudgetRemaining < l.MinBudget:
		return Fail, fmt.Sprintf("the budget is under %.6g%%", 100*l.MinBudget)
	case l.MaxBurn == nil:
	case f.BurnRate == nil:
		return Unknown, "it has no burn rate"
	case *f.BurnRate > *l.MaxBurn:
		return Fail, fmt.Sprintf("the burn rate is over %v", *l.MaxBurn)
	}
	return Pass, ""
}
