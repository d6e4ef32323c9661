package routing

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A marker is a route that requires one label to have two different values, and so
// matches no alert. One of the values is a mark; docs/routing-ownership.md gives the format.
const (
	// MarkLabel is that label.
	MarkLabel   = "provider_slo"
	markVersion = "v1"
	// Reserved stands for the live digest in a mark that has been written ahead of
	// its content. Such a mark alone makes nothing ours.
	Reserved = "none"
)

// unknownVersion replaces Reserved once the content is known to be ours. No holder wants it.
var unknownVersion = ownership.Hash(Reserved)

var anyVersion = regexp.MustCompile(`^v\d+ `)

// A mark is what one marker says.
type mark struct {
	key ownership.Key
	ownership.Mark
	priority int32
	earlier  *Route
	// sent has, by holder's UID, the stamp of what it last gave a receiver.
	sent map[string]string
	// from is the UID of the holder whose secrets the receiver has.
	from string

	// newer is set for a format that we cannot read, and damaged has the text of
	// one that we should. The key may be known all the same.
	newer   bool
	damaged string
}

func marker(text string) Route {
	return Route{Matchers: []Matcher{{MarkLabel, "=", "never"}, {MarkLabel, "=", text}}}
}

// ownRouteMarker tells the policy's own routes from the others under the root.
func ownRouteMarker() Route { return marker(markVersion + " " + RootKey.Field()) }

func (m mark) marker() Route {
	if m.damaged != "" && m.Empty() {
		// It must not turn into a mark that says that nobody holds the share.
		return marker(m.damaged)
	}
	var own, sent []string
	if m.key.Kind == BranchKind {
		own = append(own, "priority="+strconv.Itoa(int(m.priority)))
	}
	if m.earlier != nil {
		text, _ := json.Marshal(m.earlier) //nolint:errchkjson // A Route always marshals.
		own = append(own, "earlier="+base64.RawURLEncoding.EncodeToString(text))
	}
	for _, h := range m.Holders {
		if stamp := m.sent[h.UID]; stamp != "" {
			sent = append(sent, ownership.Join(h.UID, stamp))
		}
	}
	if len(sent) > 0 {
		own = append(own, "sent="+strings.Join(sent, ","))
	}
	if m.from != "" {
		own = append(own, "from="+m.from)
	}
	return marker(markVersion + " " + m.key.Field() + " " + strings.Join(m.Fields(own...), " "))
}

func (r Route) markText() (string, bool) {
	for _, m := range r.Matchers {
		if m.Name == MarkLabel && m.Op == "=" && anyVersion.MatchString(m.Value) {
			return m.Value, true
		}
	}
	return "", false
}

// IsMarker reports whether the route is there only to carry a mark.
func (r Route) IsMarker() bool {
	_, ok := r.markText()
	return ok
}

// Unmarked gives the route without any marker under it.
func (r Route) Unmarked() Route {
	children := r.Routes
	r.Routes = nil
	for _, child := range children {
		if !child.IsMarker() {
			r.Routes = append(r.Routes, child.Unmarked())
		}
	}
	return r
}

func readMarker(r Route) (mark, bool) {
	text, ok := r.markText()
	if !ok {
		return mark{}, false
	}
	fields := strings.Fields(text)
	m := mark{newer: fields[0] != markVersion, priority: DefaultPriority, sent: map[string]string{}}
	var err error
	if m.key, err = ownership.ParseKey(cmp.Or(fields[1:]...)); err == nil && !m.newer {
		m.Mark, err = ownership.ParseMark(fields[2:], m.read)
	}
	if err != nil || m.Live == "" {
		m.damaged = text
	}
	return m, true
}

func (m *mark) read(name string, parts []string) error {
	switch {
	case name == "priority":
		n, err := strconv.ParseInt(parts[0], 10, 32)
		m.priority = int32(n)
		return err
	case name == "earlier":
		var earlier Route
		text, err := base64.RawURLEncoding.DecodeString(parts[0])
		if err = cmp.Or(err, json.Unmarshal(text, &earlier)); err == nil {
			m.earlier = &earlier
		}
		return err
	case name == "sent" && len(parts) == 2:
		m.sent[parts[0]] = parts[1]
		return nil
	case name == "from":
		m.from = parts[0]
		return nil
	}
	return ownership.ErrDamaged
}

// unwrap gives the mark of a route under the root, and the route without it.
func unwrap(r Route) (mark, Route) {
	i := slices.IndexFunc(r.Routes, Route.IsMarker)
	if i < 0 {
		return mark{}, r
	}
	m, _ := readMarker(r.Routes[i])
	r.Routes = slices.Concat(r.Routes[:i], r.Routes[i+1:])
	return m, r
}

func (r Route) with(children ...Route) Route {
	r.Routes = slices.Concat(r.Routes, children)
	return r
}

// remarked gives the root with a marker in place of the one for its key.
func (r Route) remarked(m mark) Route {
	r.Routes = slices.DeleteFunc(slices.Clone(r.Routes), func(child Route) bool {
		old, ok := readMarker(child)
		return ok && old.key == m.key
	})
	return r.with(m.marker())
}
