package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// mostAtARoute bounds the SLOs that are named at one route.
const mostAtARoute = 30

type routingView struct {
	frame
	Trees []treeView
}

type treeView struct {
	Name string
	Root *routeView
	// Answer is what becomes of the alert whose labels were typed.
	Answer *why.Link
}

// A routeView has nothing of a receiver but its name and the types of its integrations.
type routeView struct {
	*routing.Node
	Owner    string
	Clusters []string
	// SLOs are those whose page ends here, and More counts those that are not named.
	SLOs []string
	More int
	// Ends is set if the typed alert ends here, and Passes if it does so here or below.
	Ends, Passes bool
	Children     []*routeView
}

func (s *server) routingPage(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	var fleet figures.Fleet
	var wg sync.WaitGroup
	wg.Go(func() { fleet = s.fleet(ctx, patience) })
	trees, failures := s.reader.Load().Trees(ctx)
	wg.Wait()

	v := routingView{frame: newFrame(r, "routing", "Routing", fleet)}
	for _, f := range failures {
		if !slices.ContainsFunc(v.Failures, func(known figures.Failure) bool { return known.Backend == f.Backend }) {
			v.Failures = append(v.Failures, f)
		}
	}
	typed, err := parseLabels(v.Param("labels"))
	if err != nil {
		v.Problem = err.Error() + `; write them as in severity="critical", team="payments"`
	}
	for _, t := range trees {
		tree, err := treeOf(t, fleet.SLOs, typed)
		if err != nil {
			v.Failures = append(v.Failures, figures.Failure{Backend: t.Name, Message: err.Error()})
			continue
		}
		v.Trees = append(v.Trees, tree)
	}
	render(w, http.StatusOK, "routing.html", v)
}

// parseLabels gives nil for no text.
func parseLabels(text string) (map[string]string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	if !strings.ContainsAny(text, `,"`) {
		// As amtool takes them.
		text = strings.Join(strings.Fields(text), ",")
	}
	matchers, err := routing.ParseMatchers(text)
	if err != nil {
		return nil, errors.New("cannot read the labels")
	}
	labels := map[string]string{}
	for _, m := range matchers {
		if labels[m.Name] = m.Value; m.Op != "=" {
			return nil, fmt.Errorf("%s is a condition, and an alert has values", m)
		}
	}
	return labels, nil
}

func treeOf(t figures.Tree, slos []figures.SLO, typed map[string]string) (treeView, error) {
	v := treeView{Name: t.Name}
	outline, err := t.Document.Outline()
	if outline.Root == nil {
		return v, err
	}
	ending := map[*routing.Node][]string{}
	for _, s := range slos {
		if s.Page.Tree != t.Name {
			continue
		}
		ends := outline.Ends(s.Page.Labels)
		for _, g := range s.Groups {
			ends = append(ends, outline.Ends(g.Page.Labels)...)
		}
		for _, n := range ends {
			ending[n] = append(ending[n], s.Name)
		}
	}
	var ends []*routing.Node
	if typed != nil {
		link, _ := t.Arrival(typed, time.Now())
		v.Answer, ends = &link, outline.Ends(typed)
	}
	v.Root = routeOf(outline.Root, ending, ends)
	return v, nil
}

func routeOf(n *routing.Node, slos map[*routing.Node][]string, ends []*routing.Node) *routeView {
	v := &routeView{Node: n, SLOs: slices.Compact(slices.Sorted(slices.Values(slos[n]))),
		Ends: slices.Contains(ends, n)}
	v.More = max(len(v.SLOs)-mostAtARoute, 0)
	v.SLOs, v.Passes = v.SLOs[:len(v.SLOs)-v.More], v.Ends
	for _, h := range n.Holders {
		v.Owner, v.Clusters = h.Object.String(), append(v.Clusters, h.Cluster)
	}
	for _, child := range n.Routes {
		c := routeOf(child, slos, ends)
		v.Children, v.Passes = append(v.Children, c), v.Passes || c.Passes
	}
	return v
}
