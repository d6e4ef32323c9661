package grafana

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// An object is JSON whose keys we may not all know.
type object map[string]json.RawMessage

// raw encodes a value that came from JSON, or has only plain fields.
func raw[T any](v T) json.RawMessage {
	text, _ := json.Marshal(v) //nolint:errchkjson // Such a value always encodes.
	return text
}

// A node has the keys of a route that we know, in both APIs' spellings.
type node struct {
	Receiver       string          `json:"receiver,omitempty"`
	GroupBy        []string        `json:"group_by,omitempty"`
	GroupWait      *model.Duration `json:"group_wait,omitempty"`
	GroupInterval  *model.Duration `json:"group_interval,omitempty"`
	RepeatInterval *model.Duration `json:"repeat_interval,omitempty"`
	MuteTimings    []string        `json:"mute_time_intervals,omitempty"`
	ActiveTimings  []string        `json:"active_time_intervals,omitempty"`
	Continue       bool            `json:"continue,omitempty"`
	// Matchers are strings in the provisioning API, and treeMatchers in the other.
	Matchers       []json.RawMessage `json:"matchers,omitempty"`
	Match          map[string]string `json:"match,omitempty"`
	MatchRE        map[string]string `json:"match_re,omitempty"`
	ObjectMatchers [][3]string       `json:"object_matchers,omitempty"`
}

var knownKeys = []string{
	"receiver", "group_by", "group_wait", "group_interval", "repeat_interval", "mute_time_intervals",
	"active_time_intervals",
	"continue", "matchers", "match", "match_re", "object_matchers",
}

type treeMatcher struct {
	Name  string `json:"label"`
	Op    string `json:"type"`
	Value string `json:"value"`
}

// A spelling is one API's way to write matchers.
type spelling int

const (
	provisioningSpelling spelling = iota
	treeSpelling
)

// decodeNode reads a route without those under it. It also lists the spellings
// of its matchers.
func decodeNode(text []byte) (routing.Route, []spelling, error) {
	var n node
	if err := json.Unmarshal(text, &n); err != nil {
		return routing.Route{}, nil, err
	}
	r := routing.Route{
		Receiver: n.Receiver, Continue: n.Continue, Stored: string(text),
		GroupWait: n.GroupWait, GroupInterval: n.GroupInterval, RepeatInterval: n.RepeatInterval,
		GroupBy: orNil(n.GroupBy), MuteTimings: orNil(n.MuteTimings), ActiveTimings: orNil(n.ActiveTimings),
	}
	var spellings []spelling
	add := func(s spelling, m ...routing.Matcher) {
		spellings, r.Matchers = append(spellings, s), append(r.Matchers, m...)
	}
	for _, name := range slices.Sorted(maps.Keys(n.Match)) {
		add(provisioningSpelling, routing.Matcher{Name: name, Op: "=", Value: n.Match[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(n.MatchRE)) {
		add(provisioningSpelling, routing.Matcher{Name: name, Op: "=~", Value: n.MatchRE[name]})
	}
	for _, m := range n.ObjectMatchers {
		add(provisioningSpelling, routing.Matcher{Name: m[0], Op: m[1], Value: m[2]})
	}
	for _, item := range n.Matchers {
		var m treeMatcher
		if json.Unmarshal(item, &m) == nil {
			add(treeSpelling, routing.Matcher(m))
			continue
		}
		var line string
		err := json.Unmarshal(item, &line)
		parsed, parseErr := routing.ParseMatchers(line)
		if err := errors.Join(err, parseErr); err != nil {
			return routing.Route{}, nil, err
		}
		add(provisioningSpelling, parsed...)
	}
	return r, spellings, nil
}

func orNil(list []string) []string {
	if len(list) == 0 {
		return nil
	}
	return list
}

// maxDepth bounds a tree that is read, whose every level is decoded anew.
const maxDepth = 100

// decodeRoute reads a route and all under it.
func decodeRoute(o object, depth int) (routing.Route, error) {
	if depth > maxDepth {
		return routing.Route{}, fmt.Errorf("it has more than %d levels", maxDepth)
	}
	var children []object
	if list, ok := o["routes"]; ok {
		if err := json.Unmarshal(list, &children); err != nil {
			return routing.Route{}, err
		}
	}
	own := object{}
	maps.Copy(own, o)
	delete(own, "routes")
	delete(own, "provenance")
	r, _, err := decodeNode(raw(own))
	for i := 0; err == nil && i < len(children); i++ {
		var child routing.Route
		child, err = decodeRoute(children[i], depth+1)
		r.Routes = append(r.Routes, child)
	}
	return r, err
}

// encodeNode writes a route without those under it: as it was stored where
// that still says the same, and else anew beside the keys that we do not know.
func (s spelling) encodeNode(r routing.Route) (object, error) {
	out := object{}
	stored, spellings, err := decodeNode([]byte(r.Stored))
	if err == nil && json.Unmarshal([]byte(r.Stored), &out) == nil && out != nil {
		if stored.SameNode(r) && !slices.ContainsFunc(spellings, func(other spelling) bool { return other != s }) {
			return out, nil
		}
		maps.DeleteFunc(out, func(key string, _ json.RawMessage) bool { return slices.Contains(knownKeys, key) })
	}

	n := node{
		Receiver: r.Receiver, Continue: r.Continue,
		GroupWait: r.GroupWait, GroupInterval: r.GroupInterval, RepeatInterval: r.RepeatInterval,
		GroupBy: r.GroupBy, MuteTimings: r.MuteTimings, ActiveTimings: r.ActiveTimings,
	}
	for _, m := range r.Matchers {
		switch {
		case m.LosesQuote():
			return nil, problem.Errorf(problem.ErrRejected,
				`Grafana would strip the outer double quote from the matcher %s; `+
					`use a regular expression, with ["] for the quote`, m)
		case s == treeSpelling:
			n.Matchers = append(n.Matchers, raw(treeMatcher(m)))
		default:
			n.ObjectMatchers = append(n.ObjectMatchers, [3]string{m.Name, m.Op, m.Value})
		}
	}
	err = json.Unmarshal(raw(n), &out)
	return out, err
}

// encodeRoute writes a route and all under it.
func (s spelling) encodeRoute(r routing.Route) (object, error) {
	out, err := s.encodeNode(r)
	if err != nil || len(r.Routes) == 0 {
		return out, err
	}
	children := make([]object, len(r.Routes))
	for i, child := range r.Routes {
		if children[i], err = s.encodeRoute(child); err != nil {
			return nil, err
		}
		if _, set := children[i]["continue"]; !set && s == treeSpelling {
			// That API's schema requires it.
			children[i]["continue"] = raw(false)
		}
	}
	out["routes"] = raw(children)
	return out, nil
}
