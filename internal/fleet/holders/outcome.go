package holders

import (
	"fmt"
	"slices"
	"strings"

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
	Place
	Share   string `json:"share"`
	Holder  Holder `json:"holder"`
	Content string `json:"content"`

	// who is the holder, and the version that it wanted.
	who ownership.Entry
}

// label gives what has become of a share that is still marked.
func label(shares []marked, key string) (content string, found bool) {
	switch at := slices.IndexFunc(shares, func(s marked) bool { return s.key.String() == key }); {
	case at < 0:
		return "", false
	case shares[at].mark.Empty():
		return Needed, true
	default:
		return Held, true
	}
}

// correct takes a later reading of a document, and the holders that are back in it.
func (o *Outcome) correct(d document, back []Released) {
	for i, r := range o.Released {
		if content, found := label(d.shares, r.Share); r.Place == d.Place && found {
			o.Released[i].Content = content
		}
		if slices.ContainsFunc(back, r.same) {
			o.Released[i].Content = Rejoined
		}
	}
}

func (r Released) same(o Released) bool {
	return r.Place == o.Place && r.Share == o.Share && r.who.Holder == o.who.Holder
}

// Text gives a table for each backend, and a summary.
func (o Outcome) Text() string {
	words := map[string]string{
		Removed: "removed", Unmarked: "kept, unmarked", Held: "stays, for others", Needed: "stays, unheld, while others depend on it",
		Rejoined: "back, since its holder has joined again",
	}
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
		return text + "The cluster has joined again, so its provider still runs. Delete its objects there, or stop it first.\n"
	case len(rows) == 0:
		return text + "Nothing to release; kubectl slo holders shows the names that there are.\n"
	case o.DryRun:
		return text + fmt.Sprintf("Would release %d; nothing was written.\n", len(rows))
	default:
		return text + fmt.Sprintf("Released %d.\n", len(rows))
	}
}
