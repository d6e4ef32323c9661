package holders

import (
	"cmp"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/connect"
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
	DocumentRef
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

// HolderOf gives a mark's holder as commands print it.
func HolderOf(h ownership.Holder) Holder {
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
		l[desired.HolderUID(o.GetUID())] = o
	}
	return l
}

// List groups the survey's holders by share. local may be nil, and then no holder is
// known to be an orphan.
func (s Survey) List(configs []connect.Config, local Local) Listing {
	out := Listing{Shares: []Share{}}
	for _, d := range s.Documents {
		var shares []Share
		for _, m := range d.Shares {
			i := slices.IndexFunc(shares, func(s Share) bool { return s.Kind == m.Key.Kind && s.Name == m.Key.Name })
			if i < 0 {
				i, shares = len(shares), append(shares,
					Share{DocumentRef: d.DocumentRef, Kind: m.Key.Kind, Name: m.Key.Name, Holders: []Holder{}})
			}
			add := func(h ownership.Holder, state string) {
				entry := HolderOf(h)
				ours := slices.ContainsFunc(configs, func(c connect.Config) bool {
					return c.Spec.Cluster.Name == h.Cluster
				})
				entry.State, entry.Orphan = state, ours && local != nil && local[h.UID] == nil
				shares[i].Holders = append(shares[i].Holders, entry)
			}
			for _, e := range m.Mark.Holders {
				if e.Digest == m.Mark.Live {
					add(e.Holder, Live)
				} else {
					add(e.Holder, Behind)
				}
			}
			for _, h := range m.Mark.Waiters {
				add(h, Waiting)
			}
			slices.SortStableFunc(shares[i].Holders, func(a, b Holder) int { return cmp.Compare(a.Cluster, b.Cluster) })
		}
		slices.SortFunc(shares, func(a, b Share) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
		})
		out.Shares = append(out.Shares, shares...)
	}
	return out
}

// Of keeps the shares that name a cluster.
func (l Listing) Of(cluster string) Listing {
	l.Shares = slices.DeleteFunc(slices.Clone(l.Shares), func(s Share) bool {
		return !slices.ContainsFunc(s.Holders, func(h Holder) bool { return h.Cluster == cluster })
	})
	return l
}
