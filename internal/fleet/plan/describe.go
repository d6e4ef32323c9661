package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// sorted gives names as a set. The result is never nil.
func sorted(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

func clusters(m ownership.Mark) []string {
	var out []string
	for _, e := range m.Holders {
		out = append(out, e.Cluster)
	}
	return sorted(out)
}

func (w *Write) affect(names []string, own string) {
	w.Affects = slices.DeleteFunc(sorted(slices.Concat(w.Affects, names)), func(c string) bool { return c == own })
	w.SharedWith = slices.DeleteFunc(sorted(w.SharedWith), func(c string) bool {
		return c == own || slices.Contains(w.Affects, c)
	})
}

// describe says what becomes of each share, and whom that concerns.
func describe[B ownership.Body[B]](w *Write, before, after []ownership.Share[B], own string) {
	was, is := ownership.Document[B]{Shares: before}, ownership.Document[B]{Shares: after}
	var affected []string
	w.Changes = []string{}
	for _, s := range after {
		w.SharedWith = append(w.SharedWith, clusters(s.Mark)...)
		old, existed := was.Share(s.Key)
		switch line := "~ " + s.Key.String() + ": "; {
		case !existed:
			w.Changes = append(w.Changes, "+ "+s.Key.String())
		case old.Mark.Live != s.Mark.Live:
			concernsUsers(w, s, after)
			w.Changes, affected = append(w.Changes, line+"a new version goes live"),
				append(affected, clusters(s.Mark)...)
		case len(s.Content.Names) > 0 && !s.Content.Body.Equal(old.Content.Body):
			concernsUsers(w, s, after)
			w.Changes, affected = append(w.Changes, line+"repaired"), append(affected, clusters(s.Mark)...)
		case !slices.Equal(clusters(old.Mark), clusters(s.Mark)):
			w.Changes = append(w.Changes, line+"held by "+cmp.Or(strings.Join(clusters(s.Mark), ", "), "nobody"))
		case !old.Mark.Equal(s.Mark):
			w.Changes = append(w.Changes, line+"its mark only")
		}
		// A waiter takes over once the holders have gone.
		if existed && len(s.Mark.Holders) == 0 && len(old.Mark.Holders) > 0 {
			for _, h := range s.Mark.Waiters {
				w.Owners = append(w.Owners, h.Object.String())
				w.Changes, affected = append(w.Changes, fmt.Sprintf("  then %s takes it over", h)),
					append(affected, h.Cluster)
			}
		}
	}
	for _, s := range before {
		if _, stays := is.Share(s.Key); !stays {
			w.Changes = append(w.Changes, "- "+s.Key.String())
		}
	}
	w.affect(affected, own)
}

func asYAML(v any) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(v); err != nil {
		return "# cannot be shown: " + err.Error() + "\n"
	}
	return out.String()
}
