package holders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// The states of a Holder.
const (
	Live = "Live"
	// Behind is a holder that wants another version than the live one.
	Behind  = "Behind"
	Waiting = "Waiting"
)

// A Listing is every share in some backends.
type Listing struct {
	Shares []Share `json:"shares"`
}

// A Share is one share, with the copies of all clusters together.
type Share struct {
	Place
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Holders []Holder `json:"holders"`
}

// A Holder is an object in a cluster.
type Holder struct {
	Cluster   string `json:"cluster"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	// Name is the object's external name.
	Name    string    `json:"name"`
	Created time.Time `json:"created,omitzero"`
	State   string    `json:"state,omitempty"`
	// Orphan is set for a holder of this cluster whose object has gone.
	Orphan bool `json:"orphan,omitempty"`
}

func holderOf(h ownership.Holder) Holder {
	out := Holder{Cluster: h.Cluster, Kind: h.Object.Kind, Namespace: h.Object.Namespace, Name: h.Object.Name}
	if h.Created != 0 {
		out.Created = time.Unix(h.Created, 0).UTC()
	}
	return out
}

// Local is the objects that exist in this cluster, by their UID in marks.
type Local map[string]desired.Object

// NewLocal takes all of a cluster's objects.
func NewLocal(objects []desired.Object) Local {
	l := Local{}
	for _, o := range objects {
		l[desired.Holder(o, "").UID] = o
	}
	return l
}

// List reads the backends. local may be nil, and then no holder is known to be
// an orphan. With an error, it still lists what it could read.
func List(ctx context.Context, configs []live.Config, local Local, progress func(string)) (Listing, error) {
	docs, err := survey(ctx, configs, progress)
	out := Listing{Shares: []Share{}}
	for _, d := range docs {
		var shares []Share
		for _, m := range d.shares {
			i := slices.IndexFunc(shares, func(s Share) bool { return s.Kind == m.key.Kind && s.Name == m.key.Name })
			if i < 0 {
				i, shares = len(shares), append(shares, Share{Place: d.Place, Kind: m.key.Kind, Name: m.key.Name, Holders: []Holder{}})
			}
			add := func(h ownership.Holder, state string) {
				entry := holderOf(h)
				ours := slices.ContainsFunc(configs, func(c live.Config) bool { return c.Spec.Cluster.Name == h.Cluster })
				entry.State, entry.Orphan = state, ours && local != nil && local[h.UID] == nil
				shares[i].Holders = append(shares[i].Holders, entry)
			}
			for _, e := range m.mark.Holders {
				if e.Digest == m.mark.Live {
					add(e.Holder, Live)
				} else {
					add(e.Holder, Behind)
				}
			}
			for _, h := range m.mark.Waiters {
				add(h, Waiting)
			}
			slices.SortStableFunc(shares[i].Holders, func(a, b Holder) int { return cmp.Compare(a.Cluster, b.Cluster) })
		}
		slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
		out.Shares = append(out.Shares, shares...)
	}
	return out, err
}

// Of keeps the shares that name a cluster.
func (l Listing) Of(cluster string) Listing {
	l.Shares = slices.DeleteFunc(slices.Clone(l.Shares), func(s Share) bool {
		return !slices.ContainsFunc(s.Holders, func(h Holder) bool { return h.Cluster == cluster })
	})
	return l
}

// Text gives a table for each backend.
func (l Listing) Text() string {
	var rows []row
	for _, s := range l.Shares {
		var names []string
		for _, h := range s.Holders {
			var notes []string
			if h.State == Behind {
				notes = append(notes, "another version")
			}
			if h.State == Waiting {
				notes = append(notes, "waiting: "+h.Namespace+"/"+h.Name)
			}
			if h.Orphan {
				notes = append(notes, "orphan")
			}
			names = append(names, strings.TrimSuffix(h.Cluster+" ("+strings.Join(notes, ", ")+")", " ()"))
		}
		rows = append(rows, row{s.Place, s.Kind + "/" + s.Name + "\t" + cmp.Or(strings.Join(names, ", "), "nobody")})
	}
	return cmp.Or(tables("SHARE\tHOLDERS", rows), "Nothing is held.\n")
}

type row struct {
	Place
	cells string
}

func tables(header string, rows []row) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for i, r := range rows {
		if i == 0 || r.Backend != rows[i-1].Backend {
			_, _ = fmt.Fprintf(w, "\n%s\nWHERE\t%s\n", r.Backend, header) // It writes to memory.
		}
		_, _ = fmt.Fprintf(w, "%s\t%s\n", r.Within(), r.cells)
	}
	_ = w.Flush()
	return strings.TrimPrefix(out.String(), "\n")
}
