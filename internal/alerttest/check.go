package alerttest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/alerttest/notify"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// check gives a Failure without a message if the expectation is met.
func (r *run) check(ctx context.Context, w want) (Failure, error) {
	switch {
	case w.budget != nil:
		return r.checkBudget(ctx, w)
	case w.receiver == "":
		return r.checkAlert(ctx, w)
	}
	after, by := r.Start.Add(w.after), r.Start.Add(w.by)
	sent := r.notified(w.receiver, w.labels)
	what := strconv.Quote(w.receiver) + " should " + w.not() + "be notified" + w.about("of") + w.when(r.Length)
	if w.never {
		i := slices.IndexFunc(sent, func(a notify.Attempt) bool { return !a.At.Before(after) && !a.At.After(by) })
		if i < 0 {
			return Failure{}, nil
		}
		return Failure{Message: what + ", but is at " + r.since(sent[i].At), Link: r.letThrough(sent[i], w)}, nil
	}
	switch {
	case len(sent) == 0:
		link, err := r.heldUp(ctx, w)
		return Failure{Message: what + ", but is not", Link: link}, err
	case sent[0].At.After(by):
		link, err := r.heldUp(ctx, w)
		return Failure{Message: what + ", but is only at " + r.since(sent[0].At), Link: link}, err
	case sent[0].At.Before(after):
		return Failure{
			Message: what + ", but is already at " + r.since(sent[0].At), Link: r.letThrough(sent[0], w),
		}, nil
	}
	return Failure{}, nil
}

// checkAlert is for an expectation that an alert fires, wherever it goes.
func (r *run) checkAlert(ctx context.Context, w want) (Failure, error) {
	after, by := r.Start.Add(w.after), r.Start.Add(w.by)
	what := "an alert" + w.about("with") + " should " + w.not() + "fire" + w.when(r.Length)
	fired := r.fired(w.labels)
	for _, c := range fired {
		end, ended := r.resolved(c)
		if w.never && !c.At.After(by) && (!ended || end.After(after)) || !w.never && c.At.Before(after) {
			link := broken("alert", "Firing", "it fires as %s", c.Labels)
			return Failure{Message: what + ", but does from " + r.since(c.At), Link: link}, nil
		}
	}
	if w.never || len(fired) > 0 && !fired[0].At.After(by) {
		return Failure{}, nil
	}
	link, err := r.notFiring(ctx, w)
	return Failure{Message: what + ", but does not", Link: link}, err
}

func (r *run) checkBudget(ctx context.Context, w want) (Failure, error) {
	var matchers []string
	for _, name := range slices.Sorted(maps.Keys(w.labels)) {
		matchers = append(matchers, labels.MustNewMatcher(labels.MatchEqual, name, w.labels[name]).String())
	}
	selector := slo.BudgetSeries + "{" + strings.Join(matchers, ",") + "}"
	budgets, err := r.ruler.Query(ctx, selector, r.Start.Add(w.by))
	what := fmt.Sprintf("%s should have %s of its budget left at %s", w.labels[rules.SLOLabel], w.budget, since(w.by))
	if err != nil || len(budgets) == 0 {
		link := broken("data", "NoData", "%s has no series; give the SLO traffic", selector)
		return Failure{Message: what + ", but has no budget", Link: link}, err
	}
	worst := slices.MinFunc(budgets, func(a, b *model.Sample) int { return cmp.Compare(a.Value, b.Value) })
	left := float64(worst.Value)
	if (w.budget.Min == nil || left >= *w.budget.Min) && (w.budget.Max == nil || left <= *w.budget.Max) {
		return Failure{}, nil
	}
	link := why.Link{Name: "budget", Status: why.Broken, Cause: "OtherBudget"}
	link.Detail = fmt.Sprintf("%s is %.4g; time before the scenario counts as free of errors", worst.Metric, left)
	return Failure{Message: fmt.Sprintf("%s, but has %.4g", what, left), Link: link}, nil
}

func (b *bounds) String() string {
	switch {
	case b.Max == nil:
		return fmt.Sprint("at least ", *b.Min)
	case b.Min == nil:
		return fmt.Sprint("at most ", *b.Max)
	}
	return fmt.Sprintf("from %v to %v", *b.Min, *b.Max)
}

func (w want) not() string {
	if w.never {
		return "not "
	}
	return ""
}

func (w want) about(preposition string) string {
	if len(w.labels) == 0 {
		return ""
	}
	return " " + preposition + " " + labels.FromMap(w.labels).String()
}

func (w want) when(length time.Duration) string {
	switch {
	case w.after > 0 && w.by < length:
		return " between " + since(w.after) + " and " + since(w.by)
	case w.after > 0:
		return " from " + since(w.after) + " on"
	case w.by < length:
		return " by " + since(w.by)
	}
	return ""
}
