package grafana

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/client/provisioning"

	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A tree is one read of the default tree.
type tree struct {
	root    routing.Route
	version version
}

// A version is what a write needs to know of the read that it is based on.
type version struct {
	// Path is set if the read was from the routing tree API. Resource is then the
	// RoutingTree without its routes, which holds its resourceVersion.
	Path     string       `json:"path,omitempty"`
	Resource *routingTree `json:"resource,omitempty"`
	// Hash is that of the provisioning API's answer, which has no version.
	Hash string `json:"hash,omitempty"`
	// Provenance is never changed. Setting it would make the hand-made routes
	// read-only in Grafana, and only a reset of the tree could clear it.
	Provenance string `json:"provenance,omitempty"`
}

func (v version) String() string { return string(raw(v)) }

func parseVersion(text string) (version, error) {
	var v version
	if json.Unmarshal([]byte(text), &v) != nil {
		return v, problem.Errorf(problem.ErrConflict, "the change is not based on a read of Grafana")
	}
	return v, nil
}

type routingTree struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name            string            `json:"name"`
		Namespace       string            `json:"namespace,omitempty"`
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels,omitempty"`
		Annotations     map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec object `json:"spec"`
}

// An empty resourceVersion would turn the server's check off.
func (t routingTree) complete() bool { return t.Spec != nil && t.Metadata.ResourceVersion != "" }

// readTree uses the routing tree API, unless a write through it would fail or
// would change a matcher.
func (c *router) readTree(ctx context.Context, d *discovery) (tree, error) {
	if d.apis == "" || d.refused {
		return c.readPolicies(ctx)
	}
	t, err := c.readResource(ctx, d.tree)
	quotes := false
	t.root.Walk(func(r routing.Route) {
		quotes = quotes || slices.ContainsFunc(r.Matchers, routing.Matcher.LosesQuote)
	})
	if err == nil && (quotes || t.version.Provenance != "" && !d.keepsProvenance) {
		return c.readPolicies(ctx)
	}
	return t, err
}

func (c *router) readResource(ctx context.Context, path string) (tree, error) {
	resource, err := get(ctx, c, path, routingTree.complete)
	if err != nil {
		return tree{}, err
	}
	root := object{}
	_ = json.Unmarshal(resource.Spec["defaults"], &root) // newTree refuses a root that stays empty.
	if routes, ok := resource.Spec["routes"]; ok && root != nil {
		root["routes"] = routes
	}
	delete(resource.Spec, "defaults")
	delete(resource.Spec, "routes")
	v := version{Path: path, Resource: &resource}
	if p := resource.Metadata.Annotations["grafana.com/provenance"]; p != "none" {
		v.Provenance = p
	}
	return c.newTree(root, v)
}

func (c *router) readPolicies(ctx context.Context) (tree, error) {
	var root object
	_, err := provision(c, nil, provisioning.ClientService.GetPolicyTreeWithParams,
		provisioning.NewGetPolicyTreeParamsWithContext(ctx), readInto[provisioning.GetPolicyTreeOK](&root))
	if err != nil {
		return tree{}, err
	}
	sum := sha256.Sum256(raw(root))
	v := version{Hash: hex.EncodeToString(sum[:])}
	_ = json.Unmarshal(root["provenance"], &v.Provenance) // It is absent when there is none.
	return c.newTree(root, v)
}

func (c *router) newTree(o object, v version) (tree, error) {
	root, err := decodeRoute(o, 1)
	switch {
	case err != nil:
		return tree{}, problem.Errorf(problem.ErrUnavailable,
			"cannot read Grafana's notification policy tree (%v), so it is left alone; correct it in Grafana", err)
	case root.Receiver == "":
		return tree{}, c.undecodable(httpclient.Response{Status: http.StatusOK})
	}
	return tree{root: root, version: v}, nil
}

// encode gives the body that writes a root, for the API that it was read from.
func (v version) encode(root *routing.Route) (json.RawMessage, error) {
	switch {
	case root == nil:
		return nil, nil
	case v.Provenance != "" && v.Provenance != "api":
		return nil, problem.Errorf(problem.ErrRejected,
			"Grafana's notification policies have the provenance %q, so their source would undo any change; "+
				"remove them from that source first", v.Provenance)
	case v.Resource == nil:
		o, err := provisioningSpelling.encodeRoute(*root)
		return raw(o), err
	}
	defaults, err := treeSpelling.encodeRoute(*root)
	resource := *v.Resource
	resource.Spec = object{"routes": raw([]object{})}
	maps.Copy(resource.Spec, v.Resource.Spec)
	if routes, ok := defaults["routes"]; ok {
		resource.Spec["routes"] = routes
		delete(defaults, "routes")
	}
	resource.Spec["defaults"] = raw(defaults)
	return raw(resource), err
}

// unchanged fails with a conflict if the tree is no longer the one that was read.
func (c *router) unchanged(ctx context.Context, base version) error {
	var now tree
	var err error
	if base.Resource != nil {
		now, err = c.readResource(ctx, base.Path)
	} else {
		now, err = c.readPolicies(ctx)
	}
	if err == nil && now.version.String() != base.String() {
		err = problem.Errorf(problem.ErrConflict,
			"Grafana's notification policies have changed since they were read; this is retried")
	}
	return err
}

func (c *router) writeTree(ctx context.Context, base version, body json.RawMessage) error {
	if base.Resource == nil {
		return c.writePolicies(ctx, base, body)
	}
	_, err := exchange(ctx, c, jsonRequest(http.MethodPut, base.Path, body), routingTree.complete)
	if d := c.found.Load(); d != nil && errors.Is(err, errProvenance) {
		next := *d
		next.refused = true
		c.found.CompareAndSwap(d, &next)
	}
	return err
}

// writePolicies cannot be conditional. It reads the tree again just before it
// writes, so another's change can be lost only during that one request.
func (c *router) writePolicies(ctx context.Context, base version, body json.RawMessage) error {
	if err := c.unchanged(ctx, base); err != nil {
		return err
	}
	params := provisioning.NewPutPolicyTreeParamsWithContext(ctx)
	if base.Provenance == "" {
		params.XDisableProvenance = new("true")
	}
	_, err := provision(c, nil, provisioning.ClientService.PutPolicyTree, params, withBody(body))
	return err
}
