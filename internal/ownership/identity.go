// Package ownership decides every write to a document that many clusters
// share. It knows nothing of any backend: a codec turns stored bytes into a
// Document, Decide changes it for one holder, and the codec turns it back.
package ownership

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"
)

// A Key identifies a share within a document.
type Key struct {
	Kind string
	Name string
	// Cluster is empty for a share that all clusters hold together.
	Cluster string
}

func (k Key) String() string {
	if k.Cluster == "" {
		return k.Kind + "/" + k.Name
	}
	return k.Kind + "/" + k.Name + "@" + k.Cluster
}

// An Object names a Kubernetes object by its external name. Equal Objects in
// different clusters are namesakes, and only namesakes hold a share together.
type Object struct {
	Kind      string
	Namespace string
	Name      string
}

func (o Object) String() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// A Holder is one object in one cluster.
type Holder struct {
	Cluster string
	Object  Object
	// UID is the object's UID, shortened by Hash.
	UID string
	// Created is the object's creation time in Unix seconds.
	Created int64
}

func (h Holder) String() string { return h.Object.String() + " in cluster " + h.Cluster }

// is reports whether both are the same object, even if it has been renamed.
func (h Holder) is(o Holder) bool { return h.Cluster == o.Cluster && h.UID == o.UID }

// twin reports whether o is another object with the same cluster name, kind, Kubernetes
// namespace and external name as h.
func (h Holder) twin(o Holder) bool {
	return h.Cluster == o.Cluster && h.Object == o.Object && h.UID != o.UID
}

func compareHolders(a, b Holder) int {
	return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.UID, b.UID))
}

// An Entry is a holder and the version that it wants.
type Entry struct {
	Holder
	Digest string
}

// A Mark is the ownership record that is stored beside a share's content.
type Mark struct {
	// Live is the digest of the version in the backend.
	Live    string
	Holders []Entry
	// Waiters want the share while another object holds it. When the holders go, the
	// content stays until a waiter has replaced it.
	Waiters []Holder
}

// Empty reports whether the mark names nobody.
func (m Mark) Empty() bool { return len(m.Holders) == 0 && len(m.Waiters) == 0 }

// Equal reports whether two marks say the same.
func (m Mark) Equal(o Mark) bool {
	return m.Live == o.Live && slices.Equal(m.Holders, o.Holders) && slices.Equal(m.Waiters, o.Waiters)
}

// Entry returns the entry of h, if it is a holder.
func (m Mark) Entry(h Holder) (Entry, bool) {
	i := m.holderIndex(h)
	if i < 0 {
		return Entry{}, false
	}
	return m.Holders[i], true
}

func (m *Mark) holderIndex(h Holder) int {
	for i := range m.Holders {
		if e := &m.Holders[i]; e.UID == h.UID && e.Cluster == h.Cluster {
			return i
		}
	}
	return -1
}

func (m *Mark) waits(h Holder) bool {
	return len(m.Waiters) > 0 && slices.ContainsFunc(m.Waiters, h.is)
}

// LiveClusters lists the clusters that want the live version.
func (m Mark) LiveClusters() []string {
	var out []string
	for _, e := range m.Holders {
		if e.Digest == m.Live {
			out = append(out, e.Cluster)
		}
	}
	return out
}

// Sorted returns the mark in the order that Decide keeps.
func (m Mark) Sorted() Mark {
	m.Holders = slices.SortedFunc(slices.Values(m.Holders), func(a, b Entry) int {
		return compareHolders(a.Holder, b.Holder)
	})
	m.Waiters = slices.SortedFunc(slices.Values(m.Waiters), compareHolders)
	return m
}

// Everyone lists the holders, and then the waiters.
func (m Mark) Everyone() []Holder {
	out := make([]Holder, 0, len(m.Holders)+len(m.Waiters))
	for _, e := range m.Holders {
		out = append(out, e.Holder)
	}
	return append(out, m.Waiters...)
}

func (m Mark) without(drop func(Holder) bool) Mark {
	m.Holders = slices.DeleteFunc(slices.Clone(m.Holders), func(e Entry) bool { return drop(e.Holder) })
	m.Waiters = slices.DeleteFunc(slices.Clone(m.Waiters), drop)
	return m
}

// Hash shortens a UID or a version's content to ten characters (50 bits). Its
// results are stored in backends, so it must never change.
func Hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10])[:10])
}
