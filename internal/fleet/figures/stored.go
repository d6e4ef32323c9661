package figures

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A key identifies a copy of an SLO within its backend.
type key struct{ name, cluster string }

// Rules are one copy's rules in the ruler.
type Rules struct {
	slo.Stored
	Address rules.Address
	Mark    ownership.Mark
	// Version is equal for the copies that differ only in their cluster.
	Version string
	// Obstacle says why the rules would not page: one of them fails, or their group hinders them.
	Obstacle string

	// firing lists the alerts that the ruler says fire. It is only of use where the group
	// has no other cluster's copy.
	firing []rules.Rule
	// absent is set if the alert for missing data is pending or firing, likewise.
	absent bool
}

type stored map[key]*Rules

// readStored makes two requests, however many SLOs there are.
func readStored(ctx context.Context, ruler backend.Ruler) (stored, error) {
	var listing backend.Listing[rules.Address, rules.Group]
	var loaded map[rules.Address][]backend.LoadedRule
	var warning *backend.WarningError
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) { listing, err = ruler.List(ctx); return err })
	g.Go(func() (err error) {
		if loaded, err = ruler.Loaded(ctx); errors.As(err, &warning) {
			return nil
		}
		return err
	})
	if err := g.Wait(); err != nil {
		return nil, err
	}

	out := stored{}
	for _, a := range rules.SortedAddresses(listing.Documents) {
		group := observed.Group{Loaded: loaded[a]}
		group.Document = rules.Read(listing.Documents[a])
		for _, share := range group.Document.Shares() {
			k := key{share.Key.Name, share.Key.Cluster}
			r := &Rules{Stored: share.Content.Body.Rules, Address: a, Mark: share.Mark}
			if share.Key.Kind != rules.SLOShare || out[k] != nil || r.Target() == 0 {
				continue
			}
			r.Version = version(share)
			page, _ := r.BurnAlerts()
			if r.Obstacle = decide.Hindrance(a, group, share.Key, page != nil); warning != nil {
				r.Obstacle = warning.Error()
			}
			r.noteHealth(k.name, group.Loaded)
			out[k] = r
		}
	}
	return out, nil
}

func version(share rules.Share) string {
	if share.Content.Body.FoldLabel != "" {
		return share.Mark.Live
	}
	var text strings.Builder
	for _, r := range share.Content.Body.Rules {
		fmt.Fprintf(&text, "%s %s %q\n", r.Name(), r.Expr, r.Labels)
	}
	return ownership.Hash(strings.ReplaceAll(text.String(), strconv.Quote(share.Key.Cluster), ""))
}

// noteHealth takes what the ruler says of the SLO's rules. It lists them in their stored order.
func (r *Rules) noteHealth(name string, loaded []backend.LoadedRule) {
	rest := r.Stored
	for _, l := range loaded {
		i := slices.IndexFunc(rest, func(r rules.Rule) bool { return r.Name() == l.Name })
		if l.Labels.SLO != name || i < 0 {
			continue
		}
		if l.Health == "err" && r.Obstacle == "" && rules.SameExpr(l.Query, rest[i].Expr) {
			r.Obstacle = fmt.Sprintf("the rule %s fails: %s", l.Name, l.LastError)
		}
		if l.State == "firing" {
			r.firing = append(r.firing, rest[i])
		}
		r.absent = r.absent || l.Name == slo.AbsentAlert && (l.State == "firing" || l.State == "pending")
		if rest = rest[i+1:]; len(rest) == 0 {
			// Another version of the SLO may follow.
			rest = r.Stored
		}
	}
}
