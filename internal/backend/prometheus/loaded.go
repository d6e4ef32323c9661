package prometheus

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// packedFile is the name of the files into which VictoriaMetrics's operator, from version 0.72, packs
// the groups of all objects.
const packedFile = "rules.yaml"

// A runningRule is a rule as the server lists it, with all of its labels.
type runningRule struct {
	backend.LoadedRule
	Labels map[string]string `json:"labels"`
}

// Loaded implements backend.Ruler. The name of a group's file says which object it came from. In a
// packed file, the group's name and rules have to say that.
func (r *ruler) Loaded(ctx context.Context) (map[rules.Address][]backend.LoadedRule, error) {
	objects, err := r.all(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := mimir.LoadedAt[runningRule](ctx, r.health, r.healthPath)
	if _, warned := errors.AsType[*backend.WarningError](err); err != nil && !warned {
		if r.hasRulesURL {
			err = fmt.Errorf("at spec.ruler.rulesURL, which stands in for the url below: %w", err)
		}
		return nil, err
	}
	type place struct{ file, group string }
	running := map[place][][]runningRule{}
	for _, g := range groups {
		p := place{path.Base(g.File), g.Name}
		running[p] = append(running[p], g.Rules)
	}
	out := map[rules.Address][]backend.LoadedRule{}
	for _, o := range objects {
		// prometheus-operator adds the UID, and VictoriaMetrics's operator before 0.72 does not.
		file := r.client.resource.Namespace + "-" + o.Metadata.Name
		for a, stored := range o.addresses() {
			own := slices.Concat(running[place{file + "-" + string(o.Metadata.UID) + ".yaml", a.Group}],
				running[place{file + ".yaml", a.Group}])
			if len(own) > 0 {
				out[a] = asLoaded(own[0])
			} else if found := stored.runningIn(running[place{packedFile, a.Group}]); r.packsGroups && len(found) > 0 {
				out[a] = asLoaded(found)
			}
		}
	}
	return out, err
}

// runningIn gives the group's rules that run, from the one of its namesakes that has most of them.
func (s group) runningIn(namesakes [][]runningRule) (most []runningRule) {
	for _, list := range namesakes {
		own := slices.DeleteFunc(slices.Clone(list), func(l runningRule) bool {
			return !slices.ContainsFunc(s.Rules, l.is)
		})
		if len(own) > len(most) {
			most = own
		}
	}
	return most
}

// is reports whether this is the stored rule. The server may have added labels.
func (l runningRule) is(stored rule) bool {
	for name, value := range stored.Labels {
		if l.Labels[name] != value {
			return false
		}
	}
	return l.Name == stored.Record+stored.Alert && rules.SameExpr(l.Query, stored.Expr.String())
}

func asLoaded(list []runningRule) []backend.LoadedRule {
	out := make([]backend.LoadedRule, len(list))
	for i, l := range list {
		out[i] = l.LoadedRule
		// vmalert quotes the whole query twice before it gives the cause.
		if _, answer, ok := strings.Cut(l.LastError, ". Response body "); ok {
			out[i].LastError = answer
		}
		// vmalert calls a rule healthy before it has run.
		if out[i].Labels.SLO = l.Labels[rules.SLOLabel]; l.LastEvaluation.IsZero() {
			out[i].Health = "unknown"
		}
	}
	return out
}
