package grafana

import (
	"errors"
	"maps"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	apiGroup             = "notifications.alerting.grafana.app"
	provenanceAnnotation = "grafana.com/provenance"
)

type routingTree struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Defaults routeSettings `json:"defaults"`
		Routes   []treeRoute   `json:"routes"`
	} `json:"spec"`
}

type treeRoute struct {
	routeSettings
	Matchers            []treeMatcher `json:"matchers,omitempty"`
	MuteTimeIntervals   []string      `json:"mute_time_intervals,omitempty"`
	ActiveTimeIntervals []string      `json:"active_time_intervals,omitempty"`
	Continue            bool          `json:"continue"`
	Routes              []treeRoute   `json:"routes,omitempty"`
}

type treeMatcher struct {
	Label string `json:"label"`
	Type  string `json:"type"`
	Value string `json:"value"`
}

func toTreeRoutes(routes []route) []treeRoute {
	var out []treeRoute
	for _, r := range routes {
		t := treeRoute{
			routeSettings: r.routeSettings, MuteTimeIntervals: r.MuteTimeIntervals,
			ActiveTimeIntervals: r.ActiveTimeIntervals,
			Continue:            r.Continue, Routes: toTreeRoutes(r.Routes),
		}
		for _, m := range r.allMatchers() {
			t.Matchers = append(t.Matchers, treeMatcher{Label: m[0], Type: m[1], Value: m[2]})
		}
		out = append(out, t)
	}
	return out
}

func fromTreeRoutes(routes []treeRoute) []route {
	var out []route
	for _, t := range routes {
		r := route{
			routeSettings: t.routeSettings, MuteTimeIntervals: t.MuteTimeIntervals,
			ActiveTimeIntervals: t.ActiveTimeIntervals,
			Continue:            t.Continue, Routes: fromTreeRoutes(t.Routes),
		}
		for _, m := range t.Matchers {
			r.ObjectMatchers = append(r.ObjectMatchers, [3]string{m.Label, m.Type, m.Value})
		}
		out = append(out, r)
	}
	return out
}

// A treeAPI is one version of the routing tree API, for one request.
type treeAPI struct {
	*Org
	version string
	// name is the stored name of the tree that the request's path refers to.
	name string
}

func (s *Server) serveRoutingTrees() {
	versions := []string{"v0alpha1"}
	if s.opts.Mode == Current {
		versions = append(versions, "v1beta1")
	}
	for _, v := range versions {
		handle := func(method, path string, h func(treeAPI, *http.Request) reply) {
			s.handle(method+" /apis/"+apiGroup+"/"+v+"/namespaces/{namespace}"+path,
				func(o *Org, r *http.Request) reply {
					if r.PathValue("namespace") != o.Namespace() {
						return asStatus(plainError(http.StatusForbidden, "invalid namespace"))
					}
					api := treeAPI{Org: o, version: v, name: r.PathValue("name")}
					if api.name == "default" && o.opts.Mode == Current {
						api.name = defaultTree
					}
					return asStatus(h(api, r))
				})
		}
		handle("GET", "/receivers", treeAPI.receivers)
		handle("GET", "/routingtrees", treeAPI.list)
		handle("POST", "/routingtrees", treeAPI.create)
		handle("GET", "/routingtrees/{name}", treeAPI.get)
		handle("PUT", "/routingtrees/{name}", treeAPI.put)
		handle("DELETE", "/routingtrees/{name}", treeAPI.remove)
		if s.opts.Mode == Current {
			handle("GET", "/inhibitionrules", treeAPI.listInhibitions)
			handle("POST", "/inhibitionrules", treeAPI.saveInhibition)
			handle("PUT", "/inhibitionrules/{name}", treeAPI.saveInhibition)
			handle("DELETE", "/inhibitionrules/{name}", treeAPI.removeInhibition)
		}
	}
}

var statusType = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}

// asStatus turns a failure into a Kubernetes Status object.
func asStatus(r reply) reply {
	if !r.failed() {
		return r
	}
	return asJSON(r.status, metav1.Status{
		TypeMeta: statusType, Status: metav1.StatusFailure, Message: r.message,
		Code:    int32(r.status), //nolint:gosec // An HTTP status fits.
		Details: &metav1.StatusDetails{UID: types.UID(r.messageID)},
	})
}

func treeNotFound() reply {
	return errorWithID(http.StatusNotFound, "routes.notFound", "Route not found")
}

func (a treeAPI) object(c *config, name string) routingTree {
	t := c.trees[name]
	out := routingTree{
		TypeMeta: metav1.TypeMeta{Kind: "RoutingTree", APIVersion: apiGroup + "/" + a.version},
		Metadata: metav1.ObjectMeta{
			Name: name, Namespace: a.Namespace(), ResourceVersion: version(t.route),
			Annotations: map[string]string{provenanceAnnotation: "none"},
		},
	}
	if t.Provenance != "" {
		out.Metadata.Annotations[provenanceAnnotation] = t.Provenance
	}
	out.Spec.Defaults, out.Spec.Routes = t.routeSettings, toTreeRoutes(t.Routes)
	return out
}

func (a treeAPI) list(*http.Request) reply {
	c := a.config.Load()
	var items []routingTree
	for _, name := range slices.Sorted(maps.Keys(c.trees)) {
		items = append(items, a.object(c, name))
	}
	return asJSON(http.StatusOK, struct {
		metav1.TypeMeta `json:",inline"`
		Items           []routingTree `json:"items"`
	}{metav1.TypeMeta{Kind: "RoutingTreeList", APIVersion: apiGroup + "/" + a.version}, items})
}

// receivers gives titles only. Unlike the provisioning API's, this list has the
// receivers without integrations.
func (a treeAPI) receivers(*http.Request) reply {
	c := a.config.Load()
	titles := slices.Clone(c.emptyReceivers)
	for _, i := range c.integrations {
		titles = append(titles, i.Name)
	}
	type receiver struct {
		Spec map[string]string `json:"spec"`
	}
	var items []receiver
	for _, title := range slices.Compact(slices.Sorted(slices.Values(titles))) {
		items = append(items, receiver{map[string]string{"title": title}})
	}
	return asJSON(http.StatusOK, struct {
		metav1.TypeMeta `json:",inline"`
		Items           []receiver `json:"items"`
	}{metav1.TypeMeta{Kind: "ReceiverList", APIVersion: apiGroup + "/" + a.version}, items})
}

func (a treeAPI) get(*http.Request) reply {
	c := a.config.Load()
	if _, ok := c.trees[a.name]; !ok {
		return treeNotFound()
	}
	return asJSON(http.StatusOK, a.object(c, a.name))
}

// save stores a request's tree if check allows. dryRun is ignored, as in Grafana.
func (a treeAPI) save(r *http.Request, status int, check func(*config, metav1.ObjectMeta) reply) reply {
	in, ok := decode[routingTree](r)
	t := tree{route: route{routeSettings: in.Spec.Defaults, Routes: fromTreeRoutes(in.Spec.Routes)}}
	err := t.parseMatchers()
	if !ok {
		err = errors.New("the body cannot be handled as a RoutingTree")
	}
	if err != nil {
		return plainError(http.StatusBadRequest, err.Error())
	}
	if a.opts.Mode == Current && in.Metadata.Annotations[provenanceAnnotation] == "api" {
		t.Provenance = "api"
	}
	return a.update(func(c *config) reply {
		if r := check(c, in.Metadata); r.failed() {
			return r
		}
		if r := c.setTree(in.Metadata.Name, t); r.failed() {
			return r
		}
		return asJSON(status, a.object(c, in.Metadata.Name))
	})
}

func (a treeAPI) put(r *http.Request) reply {
	return a.save(r, http.StatusOK, func(c *config, m metav1.ObjectMeta) reply {
		stored, ok := c.trees[a.name]
		switch current := version(stored.route); {
		case !ok:
			return treeNotFound()
		case m.Name != a.name:
			return plainError(http.StatusBadRequest, "the name of the object does not match the name on the URL")
		case stale(m.ResourceVersion, current), m.ResourceVersion == "" && a.opts.Mode == Current:
			return conflict(m.ResourceVersion, current)
		}
		return reply{}
	})
}

func (a treeAPI) create(r *http.Request) reply {
	if a.opts.Mode != Current {
		return plainError(http.StatusMethodNotAllowed, "create is not supported on routingtrees")
	}
	return a.save(r, http.StatusCreated, func(c *config, m metav1.ObjectMeta) reply {
		if _, taken := c.trees[m.Name]; taken || m.Name == "default" {
			return errorWithID(http.StatusConflict, "routes.exists", "Route with this name already exists")
		}
		return reply{}
	})
}

func (a treeAPI) remove(r *http.Request) reply {
	options, _ := decode[metav1.DeleteOptions](r) // The body is optional.
	return a.update(func(c *config) reply {
		stored, ok := c.trees[a.name]
		switch p := options.Preconditions; {
		case !ok:
			return treeNotFound()
		case p != nil && p.ResourceVersion != nil && stale(*p.ResourceVersion, version(stored.route)):
			return conflict(*p.ResourceVersion, version(stored.route))
		case a.name == defaultTree:
			c.resetTree(a.opts.Mode)
		default:
			delete(c.trees, a.name)
		}
		return asJSON(http.StatusOK, metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess})
	})
}
