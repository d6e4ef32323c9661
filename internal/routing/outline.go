package routing

import (
	"slices"

	"github.com/prometheus/alertmanager/dispatch"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// An Outline is a tree as people see it: without markers, with its owners, and without any
// receiver's settings.
type Outline struct {
	// Root is nil where there is no tree.
	Root *Node

	doc   Document
	nodes map[*dispatch.Route]*Node
}

// A Node is one route of an Outline.
type Node struct {
	Matchers []Matcher
	Continue bool
	// Delivery is what becomes of an alert that ends here.
	Delivery
	// Integrations are the types of the receiver's integrations.
	Integrations []string
	// Top is set for the root and the routes right under it, which can have an owner. The
	// Holders of one that was made by hand are empty.
	Top     bool
	Holders []ownership.Entry
	Routes  []*Node
}

// Outline fails if a matcher cannot be read.
func (d Document) Outline() (Outline, error) {
	o := Outline{doc: d, nodes: map[*dispatch.Route]*Node{}}
	root, err := d.compiled()
	if root != nil {
		o.Root = o.add(*d.config.Root, root, 0)
	}
	return o, err
}

func (o Outline) add(r Route, compiled *dispatch.Route, depth int) *Node {
	n := &Node{Matchers: r.Matchers, Continue: r.Continue, Delivery: o.doc.delivery(compiled), Top: depth <= 1}
	o.nodes[compiled] = n
	switch m, _ := unwrap(r); depth {
	case 0:
		n.Holders = o.doc.marks[RootKey].Holders
	case 1:
		n.Holders = o.doc.marks[m.key].Holders
	}
	if i := slices.IndexFunc(o.doc.config.Receivers, func(r Receiver) bool { return r.Name == n.Receiver }); i >= 0 {
		for _, in := range o.doc.config.Receivers[i].Integrations {
			n.Integrations = append(n.Integrations, in.Type)
		}
	}
	for i, child := range r.Routes {
		if !child.IsMarker() {
			n.Routes = append(n.Routes, o.add(child, compiled.Routes[i], depth+1))
		}
	}
	return n
}

// Ends lists the routes at which an alert with these labels ends.
func (o Outline) Ends(labels map[string]string) []*Node {
	routes, _ := o.doc.match(labels) // An Outline's tree has compiled.
	var out []*Node
	for _, r := range routes {
		if n := o.nodes[r]; n != nil {
			out = append(out, n)
		}
	}
	return out
}
