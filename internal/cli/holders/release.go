package holders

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
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// rounds bounds the releases of a holder that keeps coming back.
const rounds = 3

// A Release says whom to release.
type Release struct {
	Cluster string
	// Object narrows it to one object in Namespace, as NAME or KIND/NAME.
	Object, Namespace string
	Keep, DryRun      bool
	// Local holders are never released: their objects would join again.
	Local Local
	// Settle is how long another cluster's write can still bring a holder back.
	Settle time.Duration

	// own is set if Cluster is this cluster.
	own bool
}

// What becomes of a share's content.
const (
	Removed  = "Removed"
	Unmarked = "Unmarked"
	// Held is content that others hold or wait for.
	Held = "Held"
	// Needed is content that stays, unheld, while other content depends on it.
	Needed = "Needed"
)

// An Outcome is what a release did, or would do.
type Outcome struct {
	DryRun   bool       `json:"dryRun"`
	Released []Released `json:"released"`
	// Existing lists the holders that were left alone, since their objects exist.
	Existing []string `json:"existing,omitempty"`
	// Returned is set if a holder kept coming back.
	Returned bool `json:"returned,omitempty"`
}

// Released is one holder leaving one share.
type Released struct {
	Place
	Share   string `json:"share"`
	Holder  Holder `json:"holder"`
	Content string `json:"content"`
}

// Run releases. With an error, the Outcome has what was done all the same.
func (r Release) Run(ctx context.Context, configs []live.Config, progress func(string)) (Outcome, error) {
	out := Outcome{DryRun: r.DryRun, Released: []Released{}}
	r.own = slices.ContainsFunc(configs, func(c live.Config) bool { return c.Spec.Cluster.Name == r.Cluster })
	for round := 0; ; round++ {
		docs, err := survey(ctx, configs, progress)
		if ambiguity := r.ambiguity(docs); ambiguity != nil {
			return out, ambiguity
		}
		found, errs := false, []error{err}
		for i, d := range docs {
			departures, released := r.choose(d, &out)
			if len(departures) == 0 {
				continue
			}
			if found = true; round == rounds {
				out.Returned = true
				continue
			}
			progress(fmt.Sprintf("Releasing %s (%d of %d)", d.Within(), i+1, len(docs)))
			if err := r.leave(ctx, d, departures, released); err != nil {
				errs = append(errs, fmt.Errorf("%s, %s: %w", d.Backend, d.Within(), err))
			} else if round == 0 {
				out.Released = append(out.Released, released...)
			}
		}
		if err := cmp.Or(errors.Join(errs...), ctx.Err()); err != nil || !found || r.DryRun || out.Returned {
			return out, err
		}
		progress("Waiting for other clusters' writes to land")
		turn.Sleep(ctx, r.Settle)
	}
}

func everyone(m ownership.Mark) []ownership.Holder {
	var out []ownership.Holder
	for _, e := range m.Holders {
		out = append(out, e.Holder)
	}
	return append(out, m.Waiters...)
}

func (r Release) names(h ownership.Holder) bool {
	if h.Cluster != r.Cluster || r.Object == "" {
		return h.Cluster == r.Cluster
	}
	o := h.Object
	is := func(name string) bool { return o.Name == name || o.Name == o.Namespace+"/"+name }
	kind, name, _ := strings.Cut(r.Object, "/")
	isKind := strings.EqualFold(kind, o.Kind) || o.Kind == v1alpha1.ServiceLevelObjectiveKind && (strings.EqualFold(kind, "slo") || kind == "mslo")
	return o.Namespace == r.Namespace && (is(r.Object) || isKind && is(name))
}

// ambiguity refuses a NAME that objects of several kinds have.
func (r Release) ambiguity(docs []document) error {
	named := map[string]bool{}
	for _, d := range docs {
		for _, s := range d.shares {
			for _, h := range everyone(s.mark) {
				if r.Object != "" && r.names(h) && r.Local[h.UID] == nil {
					named[h.Object.Kind+"/"+h.Object.Name] = true
				}
			}
		}
	}
	if len(named) > 1 {
		return fmt.Errorf("%q could be %s; give one of those", r.Object, strings.Join(slices.Sorted(maps.Keys(named)), " or "))
	}
	return nil
}

// choose lists who leaves a document, and from which shares.
func (r Release) choose(d document, out *Outcome) (departures []departure, released []Released) {
	for _, s := range d.shares {
		// A hand edit can leave a cluster's copy without its list of holders.
		// A cluster that lives repairs that by itself.
		if s.mark.Empty() && s.key.Cluster == r.Cluster && r.Object == "" && !r.Keep && !r.own {
			h := ownership.Holder{Cluster: r.Cluster}
			departures = append(departures, departure{holder: h, past: map[string]string{s.key.String(): ""}})
			released = append(released, Released{Place: d.Place, Share: s.key.String(), Holder: holderOf(h)})
		}
		for _, h := range everyone(s.mark) {
			switch o := r.Local[h.UID]; {
			case !r.names(h):
			case o != nil:
				if name := o.GetNamespace() + "/" + desired.ID(o); !slices.Contains(out.Existing, name) {
					out.Existing = append(out.Existing, name)
				}
			default:
				if !slices.ContainsFunc(departures, func(d departure) bool { return d.holder == h }) {
					departures = append(departures, departure{holder: h, keep: r.Keep})
				}
				released = append(released, Released{Place: d.Place, Share: s.key.String(), Holder: holderOf(h)})
			}
		}
	}
	return departures, released
}

// leave notes in released what becomes of each share, and then writes.
func (r Release) leave(ctx context.Context, d document, departures []departure, released []Released) error {
	left, err := d.without(departures)
	if err != nil {
		return err
	}
	for i, one := range released {
		switch at := slices.IndexFunc(left, func(s marked) bool { return s.key.String() == one.Share }); {
		case at < 0 && r.Keep:
			released[i].Content = Unmarked
		case at < 0:
			released[i].Content = Removed
		case left[at].mark.Empty():
			released[i].Content = Needed
		default:
			released[i].Content = Held
		}
	}
	for _, departure := range departures {
		if r.DryRun {
			break
		}
		if err := d.leave(ctx, departure); err != nil {
			return err
		}
	}
	return nil
}

// Text gives a table for each backend, and a summary.
func (o Outcome) Text() string {
	words := map[string]string{Removed: "removed", Unmarked: "kept, unmarked", Held: "stays, for others", Needed: "stays, unheld, while others depend on it"}
	rows := make([]row, len(o.Released))
	for i, r := range o.Released {
		rows[i] = row{r.Place, r.Share + "\t" + words[r.Content]}
	}
	text := tables("SHARE\tCONTENT", rows)
	if len(rows) > 0 {
		text += "\n"
	}
	if len(o.Existing) > 0 {
		text += "Left alone, since they exist in this cluster: " + strings.Join(o.Existing, ", ") + ".\n"
	}
	switch {
	case o.Returned:
		return text + "The cluster keeps joining again, so its provider still runs. Delete its objects there, or stop it first.\n"
	case len(rows) == 0:
		return text + "Nothing to release; kubectl slo holders shows the names that there are.\n"
	case o.DryRun:
		return text + fmt.Sprintf("Would release %d; nothing was written.\n", len(rows))
	default:
		return text + fmt.Sprintf("Released %d.\n", len(rows))
	}
}
