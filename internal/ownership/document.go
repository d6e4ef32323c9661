package ownership

import (
	"fmt"
	"slices"
	"strings"
)

// A Body is a backend's content. Equal ignores whatever the backend may
// reformat, so that a settled share is never rewritten.
type Body[B any] interface {
	Equal(stored B) bool
}

// Content is a body and how it relates to the rest of its document.
type Content[B Body[B]] struct {
	Body B
	// Names has a name for each part, such as "alert NodeDown". Other content with one
	// of these names is in its way.
	Names []string
	// Needs are the names of other content that it refers to.
	Needs []string
	// Permanent content, such as the root of a tree, can only be replaced.
	Permanent bool
}

// A Share is marked content.
type Share[B Body[B]] struct {
	Key     Key
	Mark    Mark
	Content Content[B]
	// Earlier is the permanent content that this share replaced.
	Earlier *Content[B]
}

// Standing says under which conditions a share may replace foreign content.
type Standing int

const (
	// Unmarked content is replaced only by an object that adopts it, or whose own
	// content it was before its mark was removed.
	Unmarked Standing = iota
	// Default content came with the backend, and is free to take.
	Default
	// Protected content has a mark of a newer format, and is never taken.
	Protected
)

// Foreign is content without a mark that we can read.
type Foreign[B Body[B]] struct {
	// ID is the codec's own handle. It is zero for content that Decide has
	// unmarked or restored.
	ID       int
	Content  Content[B]
	Standing Standing
}

// A Document is everything that a backend replaces in one write.
type Document[B Body[B]] struct {
	Shares  []Share[B]
	Foreign []Foreign[B]
}

// Share returns the share with the key.
func (d Document[B]) Share(k Key) (Share[B], bool) {
	if i := d.index(k); i >= 0 {
		return d.Shares[i], true
	}
	return Share[B]{Key: k}, false
}

func (d Document[B]) index(k Key) int {
	for i := range d.Shares {
		if d.Shares[i].Key.Name == k.Name && d.Shares[i].Key == k {
			return i
		}
	}
	return -1
}

// others reports whether any content but the share with key k passes the test.
// The content that a share has replaced counts too, since it will be restored.
func (d Document[B]) others(k Key, test func(Content[B]) bool) bool {
	return slices.ContainsFunc(d.Foreign, func(f Foreign[B]) bool {
		return test(f.Content)
	}) || slices.ContainsFunc(d.Shares, func(s Share[B]) bool {
		return s.Key != k && (test(s.Content) || s.Earlier != nil && test(*s.Earlier))
	})
}

// A Want is one version of one share.
type Want[B Body[B]] struct {
	Key     Key
	Digest  string
	Content Content[B]
	// Adopt allows taking over unmarked content of the same name.
	Adopt bool
}

// A Claim is all that one holder wants in one document. With no Wants, the
// holder is leaving.
type Claim[B Body[B]] struct {
	Holder Holder
	Wants  []Want[B]
	// Past is what the object remembers of this document: for each key that it
	// has held (as Key.String), its digest if that was live, or else "".
	Past map[string]string
	// Incomplete is set if the object has not seen all of its version stored, although a mark
	// may call that version live. Unmarked content is then not taken for its own.
	Incomplete bool
	// SpecUnchanged is set if nobody has edited the object since it last held its
	// share. It then does not replace a version that other holders want.
	SpecUnchanged bool
	// Local lists the UIDs of the other objects of the holder's name that
	// exist in its own cluster.
	Local []string
	// Keep makes a holder that leaves last unmark its content, not remove it.
	// Each codec does that itself, before Decide.
	Keep bool
}

// Summary is the same for two claims of one holder that ask for the same.
func (c Claim[B]) Summary() string {
	var text strings.Builder
	for _, w := range c.Wants {
		fmt.Fprintln(&text, w.Key, w.Digest, w.Adopt, w.Content.Names)
	}
	return text.String()
}

// State is where a wanted share stands.
type State int

const (
	// Live means that the holder's version is the one in the document.
	Live State = iota
	// Superseded means that it holds the share, but another version is live.
	Superseded
	// Waiting means that an object which is no namesake holds the key.
	Waiting
	// Occupied means that foreign content is in the way.
	Occupied
	// Conflict means that a newer object has the holder's name, in another cluster that
	// uses the same cluster name.
	Conflict
)

// Held reports whether the state is that of a holder.
func (s State) Held() bool { return s == Live || s == Superseded }

// A Verdict is the outcome for one Want.
type Verdict struct {
	Key   Key
	State State
	// Mark is the share's mark after the decision.
	Mark Mark
	// Rival is the object in the way, for Waiting and Conflict.
	Rival Holder
	// Clashes names the foreign content in the way, for Occupied. Protected is
	// set when adopting would not help.
	Clashes   []string
	Protected bool
	// Repaired is set if the holder's version had been live, and was put back.
	Repaired bool
	// Took lists the IDs of the foreign content that the share replaced.
	Took []int
}

// A Decision is a document as it should be, and why.
type Decision[B Body[B]] struct {
	Document Document[B]
	// Verdicts has one entry for each Want, in order.
	Verdicts []Verdict
	// Changed reports whether the document needs to be written.
	Changed bool
}
