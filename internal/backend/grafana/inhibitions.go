package grafana

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/backend/grafana/org"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

const inhibitionsPath = "/inhibitionrules"

// These say why an organisation takes no inhibit rules.
const (
	noInhibitionAPI = "inhibit rules need Grafana 13 or newer; upgrade Grafana, or delete this object"
	inhibitionIsOff = "this Grafana would store an inhibit rule and never apply it; " +
		"turn on its feature toggle " + inhibitionToggle + ", or upgrade it to 13.1"
	inhibitionToggle = "alertingMultiplePolicies"
)

var errNoInhibitionAPI = problem.Errorf(problem.ErrUnavailable, "Grafana has no API for inhibit rules")

type inhibitionRule struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name            string            `json:"name"`
		ResourceVersion string            `json:"resourceVersion,omitempty"`
		Annotations     map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Source []inhibitionMatcher `json:"source_matchers"`
		Target []inhibitionMatcher `json:"target_matchers"`
		Equal  []string            `json:"equal,omitempty"`
	} `json:"spec"`
}

// An inhibitionMatcher is a routing.Matcher, as the API spells it.
type inhibitionMatcher struct {
	Name  string `json:"label"`
	Op    string `json:"type"`
	Value string `json:"value"`
}

func recast[To, From inhibitionMatcher | routing.Matcher](matchers []From) (out []To) {
	for _, m := range matchers {
		out = append(out, To(m))
	}
	return out
}

func (c *router) readInhibitions(ctx context.Context, d *discovery) ([]routing.Inhibition, error) {
	r, err := c.http.Do(ctx, http.MethodGet, d.apis+inhibitionsPath, nil)
	var list struct {
		Kind  string           `json:"kind"`
		Items []inhibitionRule `json:"items"`
	}
	switch {
	case err != nil:
		return nil, err
	case r.Status == http.StatusNotFound && (d.hidesVersion || json.Valid(r.Body)):
		// Any other 404 from a release that has the API is a proxy's.
		return nil, errNoInhibitionAPI
	case r.Status != http.StatusOK:
		return nil, org.Unexpected(c.http, r)
	case json.Unmarshal(r.Body, &list) != nil || list.Kind == "":
		return nil, c.undecodable(r)
	}
	var out []routing.Inhibition
	for _, item := range list.Items {
		in := routing.Inhibition{
			ID: item.Metadata.Name, Version: item.Metadata.ResourceVersion,
			Target: recast[routing.Matcher](item.Spec.Target), Equal: item.Spec.Equal,
		}
		if p := item.Metadata.Annotations["grafana.com/provenance"]; p != "none" {
			in.Provenance = sourceOf(p)
		}
		in.SetStoredSource(recast[routing.Matcher](item.Spec.Source))
		out = append(out, in)
	}
	slices.SortFunc(out, func(a, b routing.Inhibition) int { return cmp.Compare(a.ID, b.ID) })
	return out, nil
}

// writableInhibition gives the inhibit rule of an ID, and fails if it must not be changed.
func writableInhibition(base routing.Config, id string) (in routing.Inhibition, exists bool, _ error) {
	i := slices.IndexFunc(base.Inhibitions, func(in routing.Inhibition) bool { return in.ID == id })
	switch {
	case i < 0:
		return in, false, nil
	case base.Inhibitions[i].Provenance != "":
		return in, true, errSource("inhibit rule", id, base.Inhibitions[i].Provenance)
	}
	return base.Inhibitions[i], true, nil
}

func (c *router) putInhibition(ctx context.Context, base routing.Config, in routing.Inhibition) error {
	id := base.InhibitionID(in)
	old, exists, err := writableInhibition(base, id)
	d, discoverErr := c.discover(ctx)
	if err := cmp.Or(err, discoverErr); err != nil {
		return err
	}
	if d.noInhibition == noInhibitionAPI {
		return problem.Errorf(problem.ErrRejected, "%s", noInhibitionAPI)
	}
	body := inhibitionRule{Kind: "InhibitionRule"}
	body.APIVersion, _, _ = strings.Cut(strings.TrimPrefix(d.apis, "/apis/"), "/namespaces/")
	body.Metadata.Name, body.Metadata.ResourceVersion = id, old.Version
	body.Spec.Source, body.Spec.Target = recast[inhibitionMatcher](in.StoredSource()),
		recast[inhibitionMatcher](in.Target)
	body.Spec.Equal = in.Equal

	method, path := http.MethodPost, d.apis+inhibitionsPath
	if exists {
		method, path = http.MethodPut, path+"/"+url.PathEscape(id)
	}
	_, err = exchange(ctx, c, jsonRequest(method, path, raw(body)), func(r inhibitionRule) bool { return r.Kind != "" })
	if err != nil {
		return fmt.Errorf("cannot save inhibit rule %q: %w", id, err)
	}
	return nil
}

func (c *router) deleteInhibition(ctx context.Context, base routing.Config, id string) error {
	old, exists, err := writableInhibition(base, id)
	d, discoverErr := c.discover(ctx)
	if err := cmp.Or(err, discoverErr); err != nil || !exists {
		return err
	}
	options := raw(map[string]map[string]string{"preconditions": {"resourceVersion": old.Version}})
	_, err = c.send(ctx, jsonRequest(http.MethodDelete, d.apis+inhibitionsPath+"/"+url.PathEscape(id), options))
	if err != nil {
		return fmt.Errorf("cannot delete inhibit rule %q: %w", id, err)
	}
	return nil
}

func jsonRequest(method, path string, body json.RawMessage) httpclient.Request {
	return httpclient.Request{
		Method: method, Path: path, Header: http.Header{"Content-Type": {"application/json"}}, Body: body,
	}
}
