package ui

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/manifest"
)

type pathView struct {
	why.Answer
	Copy figures.SLO
}

func linkBadge(status why.Status) badge {
	return map[why.Status]badge{
		why.OK:       {"OK", "good", "check"},
		why.Broken:   {"Broken", "bad", "stop"},
		why.Diverted: {"Diverted", "warn", "triangle"},
		why.Quiet:    {"Quiet", "plain", "pause"},
		why.Unknown:  {"Unknown", "void", "question"},
	}[status]
}

// pathPart follows the page of the worst picked copy.
func (s *server) pathPart(w http.ResponseWriter, r *http.Request) {
	subject, found := s.partOf(w, r)
	if !found {
		return
	}
	c, err := s.Dial()
	if err != nil {
		render(w, http.StatusOK, "problem", err.Error())
		return
	}
	defer c.Close()
	v := pathView{Copy: subject.Worst()}
	q := why.Question{Cluster: c, Config: v.Copy.Source().Configs[0], At: time.Now()}
	objects, err := s.reader.Load().Objects(r.Context())
	if config, ok := configFor(v.Copy, subject.Copies); ok && err == nil {
		q.SLO, q.Config, q.Catalog = v.Copy.Object, config, manifest.NewCatalog(objects)
		v.Answer = why.Ask(r.Context(), q, progressTo(w))
	} else {
		v.Answer = withoutObject(r.Context(), q, v.Copy)
	}
	render(w, http.StatusOK, "path", v)
}

// configFor gives the config under which this cluster's object describes a copy. That is
// so for its own, and for another cluster's with the same rules in a group of the same name.
func configFor(s figures.SLO, copies []figures.SLO) (connect.Config, bool) {
	if s.Object == nil {
		return connect.Config{}, false
	}
	config, ok := s.Source().ConfigOf(s.Object)
	if !ok || s.Cluster == "" || s.Cluster == config.Spec.Cluster.Name {
		return config, ok
	}
	same := slices.ContainsFunc(copies, func(own figures.SLO) bool {
		return own.Cluster == config.Spec.Cluster.Name && own.Backend == s.Backend && own.Rules != nil &&
			s.Rules != nil && own.Rules.Version == s.Rules.Version && own.Rules.Address == s.Rules.Address
	})
	config.Spec = config.Spec.DeepCopy()
	config.Spec.Cluster.Name = s.Cluster
	return config, same
}

// withoutObject takes the first links from the figures and the stored rules.
func withoutObject(ctx context.Context, q why.Question, s figures.SLO) why.Answer {
	first := why.Link{Name: "rule", Status: why.OK, Detail: "the stored rules run, and have data"}
	switch outcome := s.Page.Outcome; {
	case outcome == figures.CannotFire, outcome == figures.Disabled:
		first.Status, first.Detail = why.Broken, s.Page.Detail
	case s.Rules == nil, !s.State.Known():
		first.Status, first.Detail = why.Unknown, s.Page.Detail
	}
	a := why.Answer{Links: []why.Link{first}, Summary: "This cluster has no object with these rules. For every " +
		"link, run kubectl slo why in the cluster " + cmp.Or(s.Cluster, "that holds them") + "."}
	if s.Page.Labels != nil {
		a.Links = append(a.Links, why.Beyond(ctx, q, s.Page.Labels)...)
	}
	return a
}
