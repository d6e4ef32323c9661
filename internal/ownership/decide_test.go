package ownership_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// text is the simplest body.
type text string

func (t text) Equal(o text) bool { return t == o }

type (
	document = ownership.Document[text]
	content  = ownership.Content[text]
	claim    = ownership.Claim[text]
	want     = ownership.Want[text]
	foreign  = ownership.Foreign[text]
)

func holder(cluster string) ownership.Holder {
	return ownership.Holder{
		Cluster: cluster, Object: ownership.Object{Kind: "K", Namespace: "ns", Name: "obj"}, UID: cluster, Created: 100,
	}
}

var (
	eu, us, ap = holder("eu"), holder("us"), holder("ap")
	// rebuilt is eu's successor, and stranger is no namesake of the others.
	rebuilt  = ownership.Holder{Cluster: "eu", Object: eu.Object, UID: "eu2", Created: 200}
	tied     = ownership.Holder{Cluster: "eu", Object: eu.Object, UID: "eu3", Created: 100}
	stranger = ownership.Holder{
		Cluster: "us", Object: ownership.Object{Kind: "K", Namespace: "other", Name: "obj"}, UID: "x", Created: 100,
	}
	second = ownership.Holder{
		Cluster: "ap", Object: ownership.Object{Kind: "K", Namespace: "third", Name: "obj"}, UID: "y", Created: 100,
	}
)

// wants claims a version of the share with this name.
func wants(h ownership.Holder, name, version string, edits ...func(*claim)) claim {
	c := claim{Holder: h, Wants: []want{{
		Key: ownership.Key{Kind: "K", Name: name}, Digest: version,
		Content: content{Body: text(version), Names: []string{name}, Permanent: name == "root"},
	}}}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

func leaves(h ownership.Holder) claim { return claim{Holder: h} }

func adopting(c *claim) { c.Wants[0].Adopt = true }

func needing(name string) func(*claim) {
	return func(c *claim) { c.Wants[0].Content.Needs = []string{name} }
}

func havingV1(c *claim) { c.Past = map[string]string{"K/a": "v1"} }

func beside(h ownership.Holder) func(*claim) { return func(c *claim) { c.Local = []string{h.UID} } }

func unmarked(name, body string, standing ownership.Standing, needs ...string) foreign {
	return foreign{Standing: standing, Content: content{
		Body: text(body), Names: []string{name}, Needs: needs, Permanent: name == "root",
	}}
}

// show prints a document as name=body{holder:digest ...|waiter ...} and !name=body.
func show(d document) string {
	var out []string
	for _, s := range d.Shares {
		var names []string
		for _, e := range s.Mark.Holders {
			names = append(names, e.UID+":"+e.Digest)
		}
		for _, w := range s.Mark.Waiters {
			names = append(names, "|"+w.UID)
		}
		out = append(out, fmt.Sprintf("%s=%s{%s}", s.Key.Name, s.Content.Body, strings.Join(names, " ")))
	}
	for _, f := range d.Foreign {
		out = append(out, fmt.Sprintf("!%s=%s", f.Content.Names[0], f.Content.Body))
	}
	return strings.Join(out, " ")
}

const left ownership.State = -1

func TestDecide(t *testing.T) {
	t.Parallel()
	hand := []foreign{unmarked("a", "hand", ownership.Unmarked)}
	customRoot := []foreign{
		unmarked("root", "old", ownership.Unmarked, "mail"), unmarked("mail", "m", ownership.Unmarked),
	}
	for name, c := range map[string]struct {
		foreign []foreign
		// before are decided first, and then tamper is applied.
		before []claim
		tamper func(*document)
		claim  claim
		state  ownership.State
		want   string
	}{
		"a new share is added": {foreign: hand, claim: wants(eu, "b", "v1"), want: "b=v1{eu:v1} !a=hand"},
		"unmarked content is waited for": {
			foreign: hand, claim: wants(eu, "a", "v1"), state: ownership.Occupied, want: "!a=hand",
		},
		"adopt takes it over":            {foreign: hand, claim: wants(eu, "a", "v1", adopting), want: "a=v1{eu:v1}"},
		"so does having been live there": {foreign: hand, claim: wants(eu, "a", "v1", havingV1), want: "a=v1{eu:v1}"},
		"but not with another version": {
			foreign: hand, claim: wants(eu, "a", "v2", havingV1), state: ownership.Occupied, want: "!a=hand",
		},
		"nor where one of two is not ours": {
			foreign: append(hand, hand...), claim: wants(eu, "a", "v1", havingV1), state: ownership.Occupied,
			want: "!a=hand !a=hand",
		},
		"a namesake beside an intact share stays": {
			before: []claim{wants(eu, "a", "v1")}, tamper: func(d *document) { d.Foreign = hand },
			claim: wants(eu, "a", "v2", havingV1, adopting), want: "a=v2{eu:v2} !a=hand",
		},
		"a newer format is never taken": {
			foreign: []foreign{unmarked("a", "new", ownership.Protected)}, claim: wants(eu, "a", "v1", adopting),
			state: ownership.Occupied, want: "!a=new",
		},
		"a default root is free": {
			foreign: []foreign{
				unmarked("root", "default", ownership.Default),
			}, claim: wants(eu, "root", "v1"), want: "root=v1{eu:v1}",
		},
		"a customised root is not": {
			foreign: customRoot, claim: wants(eu, "root", "v1"), state: ownership.Occupied, want: "!root=old !mail=m",
		},
		"a rebuilt cluster takes over": {
			before: []claim{wants(eu, "a", "v1")}, claim: wants(rebuilt, "a", "v2"), want: "a=v2{eu2:v2}",
		},
		"as a newcomer": {
			before: []claim{wants(eu, "a", "v2"), wants(us, "a", "v2")}, claim: wants(rebuilt, "a", "v1"),
			state: ownership.Superseded, want: "a=v2{eu2:v1 us:v2}",
		},
		"the older twin is in conflict": {
			before: []claim{wants(rebuilt, "a", "v1")}, claim: wants(eu, "a", "v2"), state: ownership.Conflict,
			want: "a=v1{eu2:v1}",
		},
		"and deletes nothing": {
			before: []claim{wants(rebuilt, "a", "v1")}, claim: claim{Holder: eu, Past: map[string]string{"K/a": "v1"}},
			state: left, want: "a=v1{eu2:v1}",
		},
		"of twins of one age, the displaced one gives way": {
			before: []claim{wants(eu, "a", "v1"), wants(tied, "a", "v1")}, claim: wants(eu, "a", "v1", havingV1),
			state: ownership.Conflict, want: "a=v1{eu3:v1}",
		},
		"twins do not flip as waiters": {
			before: []claim{wants(stranger, "a", "v1"), wants(rebuilt, "a", "v1")}, claim: wants(eu, "a", "v1"),
			state: ownership.Conflict, want: "a=v1{x:v1 |eu2}",
		},
		"a younger neighbour waits": {
			before: []claim{wants(eu, "a", "v1")}, claim: wants(rebuilt, "a", "v2", beside(eu)),
			state: ownership.Waiting, want: "a=v1{eu:v1 |eu2}",
		},
		"and does not unseat the older": {
			before: []claim{wants(eu, "a", "v1"), wants(rebuilt, "a", "v2", beside(eu))},
			claim:  wants(eu, "a", "v1", beside(rebuilt)), want: "a=v1{eu:v1 |eu2}",
		},
		"a stranger waits": {
			before: []claim{wants(eu, "a", "v1")}, claim: wants(stranger, "a", "v1", adopting),
			state: ownership.Waiting, want: "a=v1{eu:v1 |x}",
		},
		"a waiter takes over when the holder goes": {
			before: []claim{wants(eu, "a", "v1"), wants(stranger, "a", "v2"), leaves(eu)},
			claim:  wants(stranger, "a", "v2"), want: "a=v2{x:v2}",
		},
		"and only one does": {
			before: []claim{
				wants(eu, "a", "v1"), wants(stranger, "a", "v2"), wants(second, "a", "v3"), leaves(eu),
				wants(stranger, "a", "v2"),
			},
			claim: wants(second, "a", "v3"), state: ownership.Waiting, want: "a=v2{x:v2 |y}",
		},
		"an unheld version gives way": {
			before: []claim{
				wants(eu, "a", "v2"), wants(us, "a", "v1"), leaves(eu),
			}, claim: wants(us, "a", "v1"), want: "a=v1{us:v1}",
		},
		"namesakes hold one copy": {
			before: []claim{wants(us, "a", "v1")}, claim: wants(eu, "a", "v1"), want: "a=v1{eu:v1 us:v1}",
		},
		"drift is repaired": {
			before: []claim{wants(eu, "a", "v1")}, tamper: func(d *document) {
				d.Shares[0].Content.Body = "drift"
			}, claim: wants(eu, "a", "v1"), want: "a=v1{eu:v1}",
		},
		"an edit goes live": {
			before: []claim{wants(eu, "a", "v1"), wants(us, "a", "v1")}, claim: wants(eu, "a", "v2"),
			want: "a=v2{eu:v2 us:v1}",
		},
		"and is not undone": {before: []claim{wants(eu, "a", "v1"), wants(us, "a", "v1"), wants(eu, "a",
			"v2")}, claim: wants(us, "a", "v1"), state: ownership.Superseded, want: "a=v2{eu:v2 us:v1}"},
		"a newcomer changes nothing": {
			before: []claim{wants(eu, "a", "v2")}, claim: wants(ap, "a", "v1"), state: ownership.Superseded,
			want: "a=v2{ap:v1 eu:v2}",
		},

		"only our name goes while others hold": {
			before: []claim{
				wants(eu, "a", "v1"), wants(us, "a", "v1"),
			}, claim: leaves(eu), state: left, want: "a=v1{us:v1}",
		},
		"or wait": {
			before: []claim{
				wants(eu, "a", "v1"), wants(stranger, "a", "v2"),
			}, claim: leaves(eu), state: left, want: "a=v1{|x}",
		},
		"the last waiter takes the share along": {before: []claim{
			wants(eu, "a", "v1"), wants(stranger, "a", "v2"), leaves(eu),
		}, claim: leaves(stranger), state: left},
		"the last holder does too": {
			foreign: hand, before: []claim{wants(eu, "b", "v1")}, claim: leaves(eu), state: left, want: "!a=hand",
		},
		"a rename leaves the old key": {
			before: []claim{wants(eu, "a", "v1")}, claim: wants(eu, "b", "v1"), want: "b=v1{eu:v1}",
		},
		"unless the new one is occupied": {
			foreign: hand, before: []claim{wants(eu, "b", "v1")}, claim: wants(eu, "a", "v1"),
			state: ownership.Occupied, want: "b=v1{eu:v1} !a=hand",
		},
		"a share in use stays unheld": {
			before: []claim{wants(eu, "mail", "v1"), wants(us, "route", "v1", needing("mail"))}, claim: leaves(eu),
			state: left, want: "mail=v1{} route=v1{us:v1}",
		},
		"also for foreign content": {
			foreign: []foreign{unmarked("route", "hand", ownership.Unmarked, "mail")}, before: []claim{wants(eu, "mail",
				"v1")}, claim: leaves(eu), state: left, want: "mail=v1{} !route=hand",
		},
		"the last dependant removes it": {
			before: []claim{wants(eu, "mail", "v1"), wants(us, "route", "v1", needing("mail")), leaves(eu)},
			claim:  leaves(us), state: left,
		},
		"also by an edit": {
			before: []claim{wants(eu, "mail", "v1"), wants(us, "route", "v1", needing("mail")), leaves(eu)},
			claim:  wants(us, "route", "v2"), want: "route=v2{us:v2}",
		},
		"other unheld shares are not swept": {
			before: []claim{wants(eu, "a", "v1"), wants(us, "b", "v1")}, tamper: func(d *document) {
				d.Shares[0].Mark = ownership.Mark{}
			},
			claim: leaves(us), state: left, want: "a=v1{}",
		},
		"but an object removes its own": {
			before: []claim{wants(eu, "a", "v1")}, tamper: func(d *document) { d.Shares[0].Mark = ownership.Mark{} },
			claim: claim{Holder: eu, Past: map[string]string{"K/a": "v1"}}, state: left,
		},
		"a root returns to the earlier one": {
			foreign: customRoot, before: []claim{wants(eu, "root", "v1", adopting), wants(eu, "root", "v2")},
			claim: leaves(eu), state: left, want: "!mail=m !root=old",
		},
		"or stays unmarked if that one's receiver is gone": {
			foreign: customRoot[:1], before: []claim{
				wants(eu, "root", "v1", adopting),
			}, claim: leaves(eu), state: left, want: "!root=v1",
		},
		"or if there was none": {
			before: []claim{wants(eu, "root", "v1")}, claim: leaves(eu), state: left, want: "!root=v1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			doc := document{Foreign: slices.Clone(c.foreign)}
			for _, earlier := range c.before {
				doc = ownership.Decide(doc, earlier).Document
			}
			if c.tamper != nil {
				c.tamper(&doc)
			}
			before := show(doc)

			got := ownership.Decide(doc, c.claim)
			if diff := cmp.Diff(c.want, show(got.Document)); diff != "" {
				t.Error(diff)
			}
			if c.state != left && got.Verdicts[0].State != c.state {
				t.Errorf("state = %d, want %d", got.Verdicts[0].State, c.state)
			}
			if got.Changed != (before != c.want) {
				t.Errorf("Changed = %v, from %q", got.Changed, before)
			}
			if show(doc) != before {
				t.Error("the input was modified")
			}
			if ownership.Decide(got.Document, c.claim).Changed {
				t.Error("a second decision writes again")
			}
		})
	}
}

// Marks in backends carry these hashes.
func TestHashIsStable(t *testing.T) {
	t.Parallel()
	if got := ownership.Hash("abc"); got != "xj4bnp4pah" {
		t.Errorf("Hash = %q", got)
	}
}
