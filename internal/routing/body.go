package routing

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// The kinds of share.
const (
	RootKind       = "NotificationPolicy"
	BranchKind     = "NotificationRoute"
	ReceiverKind   = "ContactPoint"
	TimingKind     = "MuteTiming"
	InhibitionKind = "InhibitRule"
	TemplateKind   = "NotificationTemplate"
)

// RootKey is the key that all policies compete for.
var RootKey = ownership.Key{Kind: RootKind, Name: "root"}

// DefaultPriority is that of a branch that names none.
const DefaultPriority = 100

// A Body is a share's content: a root with its own routes, a branch, a receiver, a
// timing, an inhibition or a template. It is zero for a mark whose content is not there.
type Body struct {
	Route      *Route      `json:"route,omitempty"`
	Priority   int32       `json:"priority,omitempty"`
	Receiver   *Receiver   `json:"receiver,omitempty"`
	Timing     *Timing     `json:"timing,omitempty"`
	Inhibition *Inhibition `json:"inhibition,omitempty"`
	Template   *Template   `json:"template,omitempty"`
}

type (
	// A Share is marked content.
	Share = ownership.Share[Body]
	// A Want is one version of one share.
	Want = ownership.Want[Body]

	unowned = ownership.Foreign[Body]
	content = ownership.Content[Body]
)

// Equal implements ownership.Body.
func (b Body) Equal(stored Body) bool {
	switch {
	case b.Route != nil:
		return stored.Route != nil && b.Priority == stored.Priority && b.Route.Equal(*stored.Route)
	case b.Receiver != nil:
		return stored.Receiver != nil && b.Receiver.Equal(*stored.Receiver)
	case b.Inhibition != nil:
		return stored.Inhibition != nil && b.Inhibition.String() == stored.Inhibition.String()
	case b.Template != nil:
		return stored.Template != nil && b.Template.Text == stored.Template.Text && !stored.Template.Unloaded
	default:
		return b.Timing != nil && stored.Timing != nil && b.Timing.Equal(*stored.Timing)
	}
}

// These names of content also appear in messages.
const (
	rootName       = "a customised root"
	receiverPrefix = "contact point "
)

// ReceiverName is the name by which other content needs a receiver.
func ReceiverName(name string) string { return receiverPrefix + strconv.Quote(name) }

// TimingName is the name by which other content needs a timing.
func TimingName(name string) string { return "mute timing " + strconv.Quote(name) }

func inhibitionName(name string) string { return "inhibit rule " + strconv.Quote(name) }

func templateName(name string) string { return "template file " + strconv.Quote(name) }

// name is a route's place under the root. Of two routes with the same matchers
// the second would never be reached, unless the first continues.
func (r Route) name() string {
	name := "a route for " + matcherList(r.Matchers)
	if r.Continue {
		name += " that notifies " + strconv.Quote(r.Receiver) + " and continues"
	}
	return name
}

func (r Route) needs() []string {
	var out []string
	r.Walk(func(n Route) {
		if n.Receiver != "" {
			out = append(out, ReceiverName(n.Receiver))
		}
		for _, name := range slices.Concat(n.MuteTimings, n.ActiveTimings) {
			out = append(out, TimingName(name))
		}
	})
	slices.Sort(out)
	return slices.Compact(out)
}

func rootContent(r Route) content {
	names := []string{rootName}
	for _, own := range r.Routes {
		names = append(names, own.name())
	}
	return content{Body: Body{Route: &r}, Names: names, Needs: r.needs(), Permanent: true}
}

func branchContent(r Route, priority int32) content {
	return content{Body: Body{Route: &r, Priority: priority}, Names: []string{r.name()}, Needs: r.needs()}
}

func receiverContent(r Receiver) content {
	return content{Body: Body{Receiver: &r}, Names: []string{ReceiverName(r.Name)}}
}

func timingContent(t Timing) content {
	return content{Body: Body{Timing: &t}, Names: []string{TimingName(t.Name)}}
}

func inhibitionContent(in Inhibition) content {
	return content{Body: Body{Inhibition: &in}, Names: []string{inhibitionName(in.Name), in.String()}}
}

// templateContent leaves out the names that the file defines. If a want had them,
// adopting would remove the other files that define them.
func templateContent(t Template) content {
	return content{Body: Body{Template: &t}, Names: []string{templateName(t.Name)}}
}

// WantRoot gives the share of a policy.
func WantRoot(r Route) Want { return newWant(RootKey, rootContent(r.tidy())) }

// WantBranch gives the share of a branch. Without a cluster, all clusters hold
// it together.
func WantBranch(name, cluster string, r Route, priority int32) Want {
	return newWant(ownership.Key{Kind: BranchKind, Name: name, Cluster: cluster}, branchContent(r.tidy(), priority))
}

// WantReceiver gives the share of a contact point.
func WantReceiver(r Receiver) Want {
	return newWant(ownership.Key{Kind: ReceiverKind, Name: r.Name}, receiverContent(r))
}

// WantTiming gives the share of a mute timing.
func WantTiming(t Timing) Want {
	return newWant(ownership.Key{Kind: TimingKind, Name: t.Name}, timingContent(t.tidy()))
}

// WantInhibition gives the share of an inhibit rule, which must have a name.
func WantInhibition(in Inhibition) Want { return newWant(in.key(), inhibitionContent(in.tidy())) }

// WantTemplate gives the share of a template file.
func WantTemplate(t Template) Want {
	return newWant(ownership.Key{Kind: TemplateKind, Name: t.Name}, templateContent(t))
}

// newWant takes the digest of a body's JSON, which has no secrets. Digests are
// stored in backends, so that JSON must never change for the same input.
func newWant(k ownership.Key, c content) Want {
	text, _ := json.Marshal(c.Body) //nolint:errchkjson // Settings come from JSON.
	return Want{Key: k, Digest: ownership.Hash(string(text)), Content: c}
}

// outsideTree reports whether a share is of a known kind, and not a route.
func outsideTree(k ownership.Key) bool {
	return k.Kind == ReceiverKind || k.Kind == TimingKind || k.Kind == InhibitionKind || k.Kind == TemplateKind
}

func isReceiverName(name string) bool { return strings.HasPrefix(name, receiverPrefix) }
