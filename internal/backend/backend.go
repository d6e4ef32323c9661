// Package backend says what the provider needs from a server that stores rules
// or routing trees. Each kind of server implements it in a package of its own.
//
// Every method is safe for concurrent use, and its errors are of package
// problem's classes.
package backend

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Documents is one tenant of a server. A document is what one write replaces,
// such as a rule group or a routing tree. A is its address, S is its stored
// form, and W is a write to it.
type Documents[A comparable, S, W any] interface {
	// List reads every document of the tenant.
	List(ctx context.Context) (Listing[A, S], error)
	// Read reads one document. One that does not exist is empty, and no error. Two
	// reads of an unchanged document are deeply equal.
	Read(ctx context.Context, a A) (S, error)
	// Write makes one attempt. It fails with problem.ErrRejected if the server
	// refuses the content, and with problem.ErrConflict if the server can tell that
	// the write is based on an old read.
	Write(ctx context.Context, a A, w W) error
	// Capabilities may be more exact after the first read, which shows what the
	// server's version can do.
	Capabilities() Capabilities
	// Close drops the idle connections.
	Close()
}

// A Listing is every document of a tenant.
type Listing[A comparable, S any] struct {
	Documents map[A]S
	// Unreadable has the documents that exist and could not be decoded, with the
	// reason. They do not keep the others from being listed.
	Unreadable map[A]error
}

// ListOne gives the listing of a tenant that has one document.
func ListOne[A comparable, S any](
	ctx context.Context, read func(context.Context, A) (S, error), a A,
) (Listing[A, S], error) {
	doc, err := read(ctx, a)
	if err != nil {
		return Listing[A, S]{}, err
	}
	return Listing[A, S]{Documents: map[A]S{a: doc}}, nil
}

// A Ruler stores rule groups and runs them. Writing a group without rules
// deletes it, and reading one that does not exist gives only its name.
type Ruler interface {
	Documents[rules.Address, rules.Group, rules.Group]
	// Loaded lists the rules that the ruler runs. A stored group is missing until
	// the ruler's next sync. With a WarningError, the list is valid too.
	Loaded(ctx context.Context) (map[rules.Address][]LoadedRule, error)
	Querier
}

// A Reuser is a Ruler whose listings can share memory with its caller, so that a
// large tenant is not held twice.
type Reuser interface {
	// Reuse takes a function that gives the caller's copy of a group. List then
	// gives that copy for each group that has not changed. Call it before List.
	Reuse(known func(rules.Address) rules.Group)
}

// A Querier evaluates PromQL on a tenant's series.
type Querier interface {
	// Query evaluates an instant vector at a time, or now for the zero time.
	Query(ctx context.Context, expr string, at time.Time) (model.Vector, error)
	// QueryRange evaluates an instant vector at every step from one time to another.
	QueryRange(ctx context.Context, expr string, from, to time.Time, step time.Duration) (model.Matrix, error)
}

// A Router stores one routing tree, with its receivers and timings, and sends
// alerts along it. It knows nothing of marks, which are ordinary routes to it.
type Router interface {
	Documents[routing.Address, routing.Config, routing.Change]
	// Alerts lists the alerts that have a label, and have not ended.
	Alerts(ctx context.Context, label, value string) (models.GettableAlerts, error)
	// Silences lists all silences, with the expired ones that are still kept.
	Silences(ctx context.Context) (models.GettableSilences, error)
}

// A LoadedRule is a rule as the ruler runs it.
type LoadedRule struct {
	Name string `json:"name"`
	// Query is the expression without its comments.
	Query  string `json:"query"`
	Labels struct {
		SLO string `json:"slo"`
	} `json:"labels"`
	// Health is ok, err, or unknown before the first evaluation.
	Health    string `json:"health"`
	LastError string `json:"lastError"`
	// State is an alert's: inactive, pending or firing.
	State string `json:"state"`
	// LastEvaluation is zero before the first.
	LastEvaluation time.Time `json:"lastEvaluation"`
}

// A WarningError is what a ruler says beside its list of rules, such as that it does
// not evaluate the tenant's alerts.
type WarningError struct{ Words string }

func (e *WarningError) Error() string { return "the ruler warns: " + e.Words }

func (e *WarningError) Unwrap() error { return problem.ErrUnavailable }

// A LimitError is a write that one of the tenant's limits forbids.
type LimitError struct {
	// Groups is set for the limit on groups, and unset for that on a group's rules.
	Groups bool
	Limit  int
	// Actual is the number that the ruler compared with the limit.
	Actual int
	// Namespace is set once the limit on groups is known to be that namespace's own.
	Namespace string
	// Words are the ruler's own.
	Words string
}

func (e *LimitError) Error() string {
	if e.Namespace != "" {
		return fmt.Sprintf("the tenant or its namespace %q is full (%s), and then refuses updates too; "+
			"delete a group, or raise the ruler's max-rule-groups-per-tenant or its limit for that namespace",
			e.Namespace, e.Words)
	}
	if e.Groups {
		return fmt.Sprintf("the tenant is full (%s), and a full tenant refuses updates too; "+
			"delete a group, or raise the ruler's max-rule-groups-per-tenant", e.Words)
	}
	return fmt.Sprintf(
		"the group is full (%s); use another group, or raise the ruler's max-rules-per-rule-group", e.Words)
}

func (e *LimitError) Unwrap() error { return problem.ErrRejected }
