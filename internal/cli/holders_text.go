package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/release"
)

// holdersText gives a table for each backend.
func holdersText(l holders.Listing) string {
	var rows []row
	for _, s := range l.Shares {
		var names, namespaces []string
		for _, h := range s.Holders {
			var notes []string
			if h.State == holders.Behind {
				notes = append(notes, "another version")
			}
			if h.State == holders.Waiting {
				notes = append(notes, "waiting: "+h.Namespace+"/"+h.Name)
			}
			if h.State != holders.Waiting && !slices.Contains(namespaces, h.Namespace) {
				namespaces = append(namespaces, h.Namespace)
			}
			if h.Orphan {
				notes = append(notes, "orphan")
			}
			names = append(names, strings.TrimSuffix(h.Cluster+" ("+strings.Join(notes, ", ")+")", " ()"))
		}
		rows = append(rows, row{s.DocumentRef, strings.Join([]string{
			s.Kind + "/" + s.Name,
			cmp.Or(strings.Join(namespaces, ", "), "-"),
			cmp.Or(strings.Join(names, ", "), "nobody"),
		}, "\t")})
	}
	return cmp.Or(tables("SHARE\tNAMESPACE\tHOLDERS", rows), "Nothing is held.\n")
}

type row struct {
	holders.DocumentRef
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

// releaseText gives a table for each backend, and a summary.
func releaseText(o release.Outcome) string {
	words := map[string]string{
		release.Removed:  "removed",
		release.Unmarked: "kept, unmarked",
		release.Held:     "stays, for others",
		release.Needed:   "stays, unheld, while others depend on it",
		release.Rejoined: "back, since its holder has joined again",
	}
	rows := make([]row, len(o.Released))
	for i, r := range o.Released {
		rows[i] = row{r.DocumentRef, r.Share + "\t" + words[r.Content]}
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
		return text + "The cluster has joined again, so its provider still runs. " +
			"Delete its objects there, or stop it first.\n"
	case len(rows) == 0:
		return text + "Nothing to release; kubectl slo holders shows the names that there are.\n"
	case o.DryRun:
		return text + fmt.Sprintf("Would release %d; nothing was written.\n", len(rows))
	default:
		return text + fmt.Sprintf("Released %d.\n", len(rows))
	}
}
