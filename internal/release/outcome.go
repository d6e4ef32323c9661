package release

import (
	"slices"

	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// What becomes of a share's content.
const (
	Removed  = "Removed"
	Unmarked = "Unmarked"
	// Held is content that others hold or wait for.
	Held = "Held"
	// Needed is content that stays, unheld, while other content depends on it.
	Needed = "Needed"
	// Rejoined is content that the released holder holds again.
	Rejoined = "Rejoined"
)

// An Outcome is what a release did, or would do.
type Outcome struct {
	DryRun   bool       `json:"dryRun"`
	Released []Released `json:"released"`
	// Existing lists the holders that were left alone, since their objects exist.
	Existing []string `json:"existing,omitempty"`
	// Returned is set if a holder came back in a way that only a running provider explains.
	Returned bool `json:"returned,omitempty"`
}

// Released is one holder leaving one share.
type Released struct {
	holders.DocumentRef
	Share   string         `json:"share"`
	Holder  holders.Holder `json:"holder"`
	Content string         `json:"content"`

	// who is the holder, and the version that it wanted.
	who ownership.Entry
}

// label gives what has become of a share that is still marked.
func label(shares []holders.Marked, key string) (content string, found bool) {
	switch at := slices.IndexFunc(shares, func(s holders.Marked) bool { return s.Key.String() == key }); {
	case at < 0:
		return "", false
	case shares[at].Mark.Empty():
		return Needed, true
	default:
		return Held, true
	}
}

// correct takes a later reading of a document, and the holders that are back in it.
func (o *Outcome) correct(d document, back []Released) {
	for i, r := range o.Released {
		if content, found := label(d.shares, r.Share); r.DocumentRef == d.DocumentRef && found {
			o.Released[i].Content = content
		}
		if slices.ContainsFunc(back, r.same) {
			o.Released[i].Content = Rejoined
		}
	}
}

func (r Released) same(o Released) bool {
	return r.DocumentRef == o.DocumentRef && r.Share == o.Share && r.who.Holder == o.who.Holder
}
