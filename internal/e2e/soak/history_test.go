package soak

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestChecker(t *testing.T) {
	spot, eu, us := Spot{"group", "key"}, Holder{"eu", "1"}, Holder{"us", "2"}
	// write gives the live version, and then the versions that eu and us want.
	write := func(cluster string, live int, wants ...int) Write {
		s := Share{Version: live, Live: fmt.Sprint(live), Content: fmt.Sprint(live), Entries: map[Holder]string{}}
		for i, version := range wants {
			if version > 0 {
				s.Entries[[]Holder{eu, us}[i]] = fmt.Sprint(version)
			}
		}
		return Write{Cluster: cluster, State: State{Shares: map[Spot]Share{spot: s}}}
	}
	with := func(w Write, edit func(*Write)) Write {
		edit(&w)
		return w
	}
	edit, leave := Intent{Holder: eu, Before: []Spot{spot}, After: []Spot{spot}}, Intent{Holder: eu, Before: []Spot{spot}}

	for name, tc := range map[string]struct {
		events []Event
		want   []Promise
	}{
		"an edit, a departure and a takeover": {events: []Event{edit, write("eu", 2, 2, 1), leave, write("eu", 2, 0, 1), write("us", 1, 0, 1)}},
		"a lost update":                       {events: []Event{edit, write("eu", 2, 2, 0)}, want: []Promise{NothingLost}},
		"a departed holder comes back":        {events: []Event{leave, write("eu", 1, 0, 1), write("us", 1, 1, 1), write("eu", 1, 0, 1)}, want: []Promise{NothingLost}},
		"a holder leaves unasked":             {events: []Event{write("eu", 1, 0, 1)}, want: []Promise{NothingLost}},
		"a leaver changes the content":        {events: []Event{leave, write("eu", 2, 0, 1)}, want: []Promise{NothingLost}},
		"two holders take turns":              {events: []Event{edit, write("eu", 2, 2, 1), write("us", 1, 2, 1)}, want: []Promise{NoFlips}},
		"an old intent pays for nothing":      {events: []Event{edit, Rest{}, write("eu", 2, 2, 1)}, want: []Promise{NoFlips}},
		"a write outlives its lock":           {events: []Event{with(write("eu", 1, 1, 0), func(w *Write) { w.Late = true }), write("us", 1, 1, 1)}},
		"a write undoes a wipe":               {events: []Event{write("", 0), with(write("eu", 1, 1, 1), func(w *Write) { w.Raced = true })}},
		"a race elsewhere excuses no loss":    {events: []Event{with(write("eu", 1, 1, 0), func(w *Write) { w.Raced = true })}, want: []Promise{NothingLost}},
		"content loses its mark":              {events: []Event{with(write("eu", 1, 1, 1), func(w *Write) { w.State.Strays = []string{"a"} })}, want: []Promise{NothingLost}},
		"foreign content changes": {
			events: []Event{with(write("eu", 1, 1, 1), func(w *Write) { w.Late, w.State.Foreign = true, "changed" })}, want: []Promise{ForeignKept},
		},
	} {
		var got []Promise
		for _, v := range Check(append([]Event{write("", 1, 1, 1), Rest{}}, tc.events...)) {
			got = append(got, v.Promise)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
