package release

import (
	"context"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

func TestReleaseStopsAtSignsOfLife(t *testing.T) {
	entry := func(cluster, uid, digest string) ownership.Entry {
		return ownership.Entry{Holder: ownership.Holder{Cluster: cluster, UID: uid}, Digest: digest}
	}
	dead, edited, newcomer, other := entry("us", "a", "1"), entry("us", "a", "2"), entry("us", "b", "1"),
		entry("eu", "c", "1")
	type result struct {
		Left     []string
		Content  []string
		Returned bool
	}
	for name, c := range map[string]struct {
		release Release
		// reads has the holders that each read finds.
		reads [][]ownership.Entry
		want  result
	}{
		"dead": {
			Release{}, [][]ownership.Entry{{dead}, {}}, result{[]string{"a"}, []string{Removed}, false},
		},
		"keep, with nothing kept": {
			Release{Keep: true}, [][]ownership.Entry{{dead}, {}}, result{[]string{"a"}, []string{Removed}, false},
		},
		"a late write": {
			Release{}, [][]ownership.Entry{{dead, other}, {dead, other}, {other}},
			result{[]string{"a", "a"}, []string{Held}, false},
		},
		"back with nobody else": {
			Release{}, [][]ownership.Entry{{dead}, {dead}}, result{[]string{"a"}, []string{Rejoined}, true},
		},
		"back in another version": {
			Release{}, [][]ownership.Entry{{dead, other}, {edited, other}},
			result{[]string{"a"}, []string{Rejoined}, true},
		},
		"back twice": {
			Release{}, [][]ownership.Entry{{dead, other}, {dead, other}, {dead, other}},
			result{[]string{"a", "a"}, []string{Rejoined}, true},
		},
		"a new holder over there": {
			Release{}, [][]ownership.Entry{{dead}, {newcomer}}, result{[]string{"a"}, []string{Held}, true},
		},
		"a new object of our own": {
			Release{own: true}, [][]ownership.Entry{{dead}, {newcomer}}, result{[]string{"a"}, []string{Held}, false},
		},
		"an object during reading": {Release{own: true}, [][]ownership.Entry{{entry("us", "local", "1")}}, result{}},
	} {
		var got result
		reads := 0
		sharesOf := func(entries []ownership.Entry) []holders.Marked {
			if len(entries) == 0 {
				return nil
			}
			return []holders.Marked{{Mark: ownership.Mark{Holders: entries}}}
		}
		read := func() ([]document, error) {
			entries := c.reads[reads]
			reads++
			return []document{{
				shares: sharesOf(entries),
				without: func(departures []departure) (remains, error) {
					return remains{shares: sharesOf(slices.DeleteFunc(slices.Clone(entries),
						func(e ownership.Entry) bool {
							return e.Holder == departures[0].holder
						}))}, nil
				},
				leave: func(_ context.Context, d departure) error {
					got.Left = append(got.Left, d.holder.UID)
					return nil
				},
			}}, nil
		}
		r := c.release
		r.Cluster, r.Local = "us", func(context.Context) (holders.Local, error) {
			if reads == 0 {
				return holders.Local{}, nil
			}
			return holders.Local{"local": &v1alpha1.RuleGroup{}}, nil
		}
		out, err := r.run(t.Context(), read, func(string) {})
		got.Returned = out.Returned
		for _, one := range out.Released {
			got.Content = append(got.Content, one.Content)
		}
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil || reads != len(c.reads) {
			t.Errorf("%s: %d reads, %v\n%s", name, reads, err, diff)
		}
	}
}
