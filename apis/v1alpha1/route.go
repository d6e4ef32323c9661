package v1alpha1

import (
	"cmp"
	"encoding/json"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kjson "sigs.k8s.io/json"
)

// The checks here are patterns. The API server would refuse CEL rules at this
// depth for their estimated cost, unless every list were kept very short.

// RouteFields are a route without the routes under it. A receiver, grouping or
// timing that is unset is inherited from the route above.
type RouteFields struct {
	// Receiver is the name of a contact point in the backend. Without it or receiverRef, the
	// route has its parent's.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Receiver string `json:"receiver,omitempty"`

	// ReceiverRef names a ContactPoint in this namespace instead.
	// +optional
	ReceiverRef *xpv2.Reference `json:"receiverRef,omitempty"`

	// Matchers must all match, as in severity="critical". The operators are =,
	// !=, =~ and !~.
	// +optional
	Matchers []Matcher `json:"matchers,omitempty"`

	// Continue lets the following routes match too.
	// +optional
	Continue bool `json:"continue,omitempty"`

	// GroupBy lists the labels by which alerts are batched; "..." alone is all labels. It is
	// inherited if unset.
	// +kubebuilder:validation:items:MinLength=1
	// +listType=set
	// +optional
	GroupBy []string `json:"groupBy,omitzero"`

	// GroupWait is the wait before a group's first notification. It is inherited if unset.
	// +optional
	GroupWait Duration `json:"groupWait,omitempty"`

	// GroupInterval is the wait before notifying of a change. It cannot be zero, and is
	// inherited if unset.
	// +kubebuilder:validation:Pattern=`[1-9]`
	// +optional
	GroupInterval Duration `json:"groupInterval,omitempty"`

	// RepeatInterval is the wait before notifying again. It cannot be zero, and is inherited
	// if unset.
	// +kubebuilder:validation:Pattern=`[1-9]`
	// +optional
	RepeatInterval Duration `json:"repeatInterval,omitempty"`

	// MuteTimings name the mute timings in which this route sends nothing. They are not
	// inherited.
	// +kubebuilder:validation:items:MinLength=1
	// +optional
	MuteTimings []string `json:"muteTimings,omitempty"`

	// ActiveTimings name the mute timings outside which this route sends nothing. They are not
	// inherited.
	// +kubebuilder:validation:items:MinLength=1
	// +optional
	ActiveTimings []string `json:"activeTimings,omitempty"`
}

// A Matcher is a label, an operator and a value, as Alertmanager writes them.
//
// +kubebuilder:validation:MaxLength=4096
// +kubebuilder:validation:Pattern=`^\s*([^\s{}!=~,\\"']+|"([^"\\]|\\.)+")\s*(=|!=|=~|!~)\s*("([^"\\]|\\.)*"|[^\s"=~,'][^",]*)\s*$`
type Matcher string

// A RouteTree is a Route of any depth.
//
// +kubebuilder:object:generate=false
type RouteTree struct {
	RouteFields `json:",inline"`

	Routes []RouteTree `json:"routes,omitempty"`
}

// Tree gives the route as a tree. An error is about the levels that the API
// server does not check, and comes with as much as could be read.
func (r *Route) Tree() (RouteTree, error) { return recode[RouteTree](r) }

// Route gives the tree in the form that a spec holds.
func (t RouteTree) Route() (*Route, error) { return recode[*Route](t) }

func recode[To, From any](from From) (To, error) {
	var to To
	text, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	unknown, err := kjson.UnmarshalStrict(text, &to)
	return to, cmp.Or(err, cmp.Or(unknown...))
}

func (r *Route) links() []Link {
	// A route with a misspelt field still uses what its other fields name.
	tree, _ := r.Tree()
	return tree.links("route", nil)
}

func (t RouteTree) links(path string, out []Link) []Link {
	if t.Receiver != "" || t.ReceiverRef != nil {
		out = append(out, Link{Field: path + ".receiver", Kind: ContactPointKind, Name: t.Receiver, Ref: t.ReceiverRef})
	}
	for i, name := range t.MuteTimings {
		out = append(out, Link{Field: fmt.Sprintf("%s.muteTimings[%d]", path, i), Kind: MuteTimingKind, Name: name})
	}
	for i, name := range t.ActiveTimings {
		out = append(out, Link{Field: fmt.Sprintf("%s.activeTimings[%d]", path, i), Kind: MuteTimingKind, Name: name})
	}
	for i, child := range t.Routes {
		out = child.links(fmt.Sprintf("%s.routes[%d]", path, i), out)
	}
	return out
}
