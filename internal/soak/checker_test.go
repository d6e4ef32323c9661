package soak

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestChecker(t *testing.T) {
	at, eu, us := []place{{"group", "key"}}, holder{"eu", "1"}, holder{"us", "2"}
	// by gives a write with the live version, and then the versions that eu and us want.
	by := func(cluster string, live int, wants ...int) write {
		s := share{version: live, live: fmt.Sprint(live), content: uint64(live), entries: map[holder]string{}}
		for i, version := range wants {
			if version > 0 {
				s.entries[[]holder{eu, us}[i]] = fmt.Sprint(version)
			}
		}
		return write{cluster: cluster, name: "group", after: document{shares: map[string]share{"key": s}}}
	}
	late := func(w write) write { w.late = true; return w }
	raced := func(w write) write { w.raced = true; return w }
	unmarking, foreign := by("eu", 1, 1, 1), by("eu", 1, 1, 1)
	unmarking.after.unmarked, foreign.after.foreign = []string{"a"}, "changed"
	edit, leave := intent{holder: eu, before: at, after: at}, intent{holder: eu, before: at}

	for name, tc := range map[string]struct {
		events []event
		want   Promise
	}{
		"an edit, a departure and a takeover": {
			events: []event{edit, by("eu", 2, 2, 1), leave, by("eu", 2, 0, 1), by("us", 1, 0, 1)},
		},
		"a lost update": {[]event{edit, by("eu", 2, 2, 0)}, NothingLost},
		"a departed holder comes back": {
			[]event{leave, by("eu", 1, 0, 1), by("us", 1, 1, 1), by("eu", 1, 0, 1)}, NothingLost,
		},
		"a departed holder's own slow write lands, and is taken back": {
			events: []event{leave, by("eu", 1, 0, 1), by("eu", 1, 1, 1), by("eu", 1, 0, 1)},
		},
		"a holder leaves unasked":          {[]event{by("eu", 1, 0, 1)}, NothingLost},
		"a leaver changes the content":     {[]event{leave, by("eu", 2, 0, 1)}, NothingLost},
		"two holders take turns":           {[]event{edit, by("eu", 2, 2, 1), by("us", 1, 2, 1)}, NoFlips},
		"an old intent explains nothing":   {[]event{edit, rest{}, by("eu", 2, 2, 1)}, NoFlips},
		"a write outlives its lock":        {events: []event{late(by("eu", 1, 1, 0)), by("us", 1, 1, 1)}},
		"a write undoes a wipe":            {events: []event{by("", 0), raced(by("eu", 1, 1, 1))}},
		"a race elsewhere excuses no loss": {[]event{raced(by("eu", 1, 1, 0))}, NothingLost},
		"content loses its mark":           {[]event{unmarking}, NothingLost},
		"foreign content changes":          {[]event{late(foreign)}, ForeignKept},
	} {
		c := newChecker()
		var got, want []Promise
		for _, e := range append([]event{by("", 1, 1, 1), rest{}}, tc.events...) {
			for _, v := range c.check(e) {
				got = append(got, v.promise)
			}
		}
		if tc.want != "" {
			want = []Promise{tc.want}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
