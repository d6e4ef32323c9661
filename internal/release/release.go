// Package release removes the holders that have no object any more. Apart from a
// drill, it is the only part of kubectl-slo that writes to a backend.
package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A Release says whom to release.
type Release struct {
	Cluster string
	// Object narrows it to one object in Namespace, as NAME or KIND/NAME.
	Object, Namespace string
	Keep, DryRun      bool
	// Local lists this cluster's objects. They are never released: they would join again.
	Local func(context.Context) (holders.Local, error)
	// LateWriteLimit is how long another cluster's write can still bring a holder back.
	LateWriteLimit time.Duration

	// own is set if Cluster is this cluster.
	own bool
	// local is the latest result of Local.
	local holders.Local
}

// Run releases. With an error, the Outcome has what was done all the same.
func (r Release) Run(
	ctx context.Context, c *connect.Cluster, configs []connect.Config, progress func(string),
) (Outcome, error) {
	r.own = slices.ContainsFunc(configs, func(c connect.Config) bool { return c.Spec.Cluster.Name == r.Cluster })
	return r.run(ctx, func() ([]document, error) {
		survey, err := holders.Read(ctx, c, configs, progress)
		docs := make([]document, len(survey.Documents))
		for i, d := range survey.Documents {
			docs[i] = documentOf(d)
		}
		return docs, errors.Join(append(survey.Unreadable, err)...)
	}, progress)
}

func (r Release) run(ctx context.Context, read func() ([]document, error), progress func(string)) (Outcome, error) {
	out := Outcome{DryRun: r.DryRun, Released: []Released{}}
	docs, unread := read()
	// An object exists before its mark does, so this order takes no new one for an orphan.
	var err error
	if r.local, err = r.Local(ctx); err != nil {
		return out, fmt.Errorf("cannot tell which holders are orphans: %w", err)
	}
	if err := r.ambiguity(docs); err != nil {
		return out, err
	}
	errs := []error{unread}
	for i, d := range docs {
		chosen := r.choose(d, &out)
		if len(chosen) == 0 {
			continue
		}
		progress(fmt.Sprintf("Releasing %s (%d of %d)", d.Within(), i+1, len(docs)))
		err := r.leave(ctx, d, chosen)
		if errs = append(errs, err); err == nil {
			out.Released = append(out.Released, chosen...)
		}
	}
	err = errors.Join(errs...)
	for first, again := true, len(out.Released) > 0 && !r.DryRun; again && err == nil; first = false {
		progress("Waiting for other clusters' writes to land")
		select {
		case <-ctx.Done():
		case <-time.After(r.LateWriteLimit):
		}
		if docs, err = read(); err == nil {
			again, err = r.recheck(ctx, docs, &out, first)
		}
	}
	return out, cmp.Or(err, ctx.Err())
}

// recheck looks for the released holders, and for no others. It releases once
// more those that another cluster's late write may have brought back, and stops
// at any sign that their own cluster did it.
func (r Release) recheck(ctx context.Context, docs []document, out *Outcome, first bool) (again bool, err error) {
	back := make([][]Released, len(docs))
	for i, d := range docs {
		present := r.choose(d, &Outcome{})
		for _, p := range present {
			at := slices.IndexFunc(out.Released, p.same)
			if at >= 0 {
				back[i] = append(back[i], p)
			}
			// A late write can only bring back the very same entry, and only if another
			// cluster writes to this document.
			returned := at >= 0 && (!first || p.who != out.Released[at].who || !r.hasOthers(d, out.Released))
			out.Returned = out.Returned || returned || at < 0 && !r.own && p.who.UID != ""
		}
	}
	var errs []error
	for i, d := range docs {
		if out.Returned || len(back[i]) == 0 {
			out.correct(d, back[i])
			continue
		}
		again, errs = true, append(errs, r.leave(ctx, d, back[i]))
		for _, p := range back[i] {
			if p.Content != "" {
				out.Released[slices.IndexFunc(out.Released, p.same)] = p
			}
		}
	}
	return again, errors.Join(errs...)
}

// hasOthers reports whether anybody but the released can have written the document.
func (r Release) hasOthers(d document, released []Released) bool {
	// The providers of this cluster run, and the released have no object here.
	return r.own || slices.ContainsFunc(d.shares, func(s holders.Marked) bool {
		return slices.ContainsFunc(s.Mark.Everyone(), func(h ownership.Holder) bool {
			return !slices.ContainsFunc(released, func(r Released) bool { return r.who.Holder == h })
		})
	})
}

func (r Release) names(h ownership.Holder) bool {
	if h.Cluster != r.Cluster || r.Object == "" {
		return h.Cluster == r.Cluster
	}
	o := h.Object
	is := func(name string) bool { return o.Name == name || o.Name == o.Namespace+"/"+name }
	kind, name, _ := strings.Cut(r.Object, "/")
	isKind := strings.EqualFold(kind, o.Kind) || o.Kind == v1alpha1.ServiceLevelObjectiveKind &&
		(strings.EqualFold(kind, "slo") || kind == "mslo")
	return o.Namespace == r.Namespace && (is(r.Object) || isKind && is(name))
}

// ambiguity refuses a NAME that objects of several kinds have.
func (r Release) ambiguity(docs []document) error {
	named := map[string]bool{}
	for _, d := range docs {
		for _, s := range d.shares {
			for _, h := range s.Mark.Everyone() {
				if r.Object != "" && r.names(h) && r.local[h.UID] == nil {
					named[h.Object.Kind+"/"+h.Object.Name] = true
				}
			}
		}
	}
	if len(named) > 1 {
		return fmt.Errorf("%q could be %s; give one of those", r.Object,
			strings.Join(slices.Sorted(maps.Keys(named)), " or "))
	}
	return nil
}

// choose lists who leaves a document, and from which shares.
func (r Release) choose(d document, out *Outcome) (chosen []Released) {
	for _, s := range d.shares {
		add := func(h ownership.Holder) {
			e, _ := s.Mark.Entry(h)
			chosen = append(chosen, Released{
				DocumentRef: d.DocumentRef, Share: s.Key.String(), Holder: holders.HolderOf(h),
				who: ownership.Entry{Holder: h, Digest: e.Digest},
			})
		}
		// A hand edit can leave a cluster's copy without its list of holders.
		// A cluster whose provider still runs repairs that by itself.
		if s.Mark.Empty() && s.Key.Cluster == r.Cluster && r.Object == "" && !r.Keep && !r.own {
			add(ownership.Holder{Cluster: r.Cluster})
		}
		for _, h := range s.Mark.Everyone() {
			switch o := r.local[h.UID]; {
			case !r.names(h):
			case o == nil:
				add(h)
			default:
				if name := o.GetNamespace() + "/" + desired.ID(o); !slices.Contains(out.Existing, name) {
					out.Existing = append(out.Existing, name)
				}
			}
		}
	}
	return chosen
}

// leave writes, and notes in chosen what has become of each share.
func (r Release) leave(ctx context.Context, d document, chosen []Released) error {
	var departures []departure
	for _, c := range chosen {
		if h := c.who.Holder; h.UID == "" {
			departures = append(departures, departure{holder: h, past: map[string]string{c.Share: ""}})
		} else if !slices.ContainsFunc(departures, func(d departure) bool { return d.holder == h }) {
			departures = append(departures, departure{holder: h, keep: r.Keep})
		}
	}
	left, err := d.without(departures)
	for i := 0; i < len(departures) && err == nil && !r.DryRun; i++ {
		err = d.leave(ctx, departures[i])
	}
	if err != nil {
		return fmt.Errorf("%s, %s: %w", d.Backend, d.Within(), err)
	}
	for i, c := range chosen {
		switch content, found := label(left.shares, c.Share); {
		case found:
			chosen[i].Content = content
		case slices.Contains(left.unmarked, c.Share):
			chosen[i].Content = Unmarked
		default:
			chosen[i].Content = Removed
		}
	}
	return nil
}
