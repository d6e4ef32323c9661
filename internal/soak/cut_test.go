package soak_test

import (
	"bytes"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/soak"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// recentCuts has the cut answers that one cluster has lately had from one backend.
// Two reads in a row that are cut at the very same place are a stated limit of the
// provider's, so no cut is repeated while the earlier one could still be the last read.
type recentCuts struct {
	mu      sync.Mutex
	answers []cutAnswer
}

type cutAnswer struct {
	at      time.Time
	address rules.Address
	group   rules.Group
	config  routing.Config
}

// cut shortens a call's answer. It gives an error where the HTTP client would notice.
func (c *recentCuts) cut(call *inmemory.Call, chance float64) error {
	answer := cutAnswer{at: time.Now(), address: call.Address}
	parses := true
	switch {
	case !call.ToRuler():
		call.Config = cutConfig(call.Config, chance)
		answer.config = call.Config
	case call.Method == inmemory.Read:
		call.Group, parses = cutGroup(call.Group, chance)
		answer.group = call.Group
	case len(call.Groups.Documents) > 0:
		groups := call.Groups.Documents
		addresses, position := rules.SortedAddresses(groups), chance*float64(len(groups))
		last := int(position)
		for _, a := range addresses[last+1:] {
			delete(groups, a)
		}
		answer.address = addresses[last]
		answer.group, parses = cutGroup(groups[answer.address], position-float64(last))
		groups[answer.address] = answer.group
	}
	if !parses || c.repeats(answer) {
		return inmemory.ErrDown
	}
	return nil
}

func (c *recentCuts) repeats(answer cutAnswer) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	// No wait for a lock, and no pause, lasts this long.
	c.answers = slices.DeleteFunc(c.answers, func(a cutAnswer) bool { return time.Since(a.at) > 5*soak.LockTTL })
	repeats := slices.ContainsFunc(c.answers, func(a cutAnswer) bool {
		a.at = answer.at
		return reflect.DeepEqual(a, answer)
	})
	c.answers = append(c.answers, answer)
	return repeats
}

// cutGroup ends a group's YAML at a line's end. A ruler never sends a group without rules.
func cutGroup(g rules.Group, chance float64) (cut rules.Group, parses bool) {
	text, err := yaml.Marshal(g)
	text = text[:bytes.LastIndexByte(text[:int(chance*float64(len(text)))], '\n')+1]
	parses = err == nil && yaml.Unmarshal(text, &cut) == nil
	return cut, parses && cut.Exists()
}

// cutConfig drops the last routes and matchers of a configuration whose route stands
// last. That is the worst order, since Alertmanager accepts what is left.
func cutConfig(c routing.Config, chance float64) routing.Config {
	if c.Root == nil {
		return c
	}
	lines := 0
	c.Root.Walk(func(r routing.Route) { lines += len(r.Matchers) })
	// An Alertmanager's version is its whole answer, so a cut makes it shorter.
	c.Root, c.Version = new(cutRoute(*c.Root, new(int(chance*float64(lines))))), ""
	return c
}

func cutRoute(r routing.Route, matchersLeft *int) routing.Route {
	children := r.Routes
	r.Matchers, r.Routes = take(r.Matchers, matchersLeft), nil
	for _, child := range children {
		if *matchersLeft > 0 {
			r.Routes = append(r.Routes, cutRoute(child, matchersLeft))
		}
	}
	return r
}
