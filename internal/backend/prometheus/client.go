package prometheus

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/kube"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A client reaches the PrometheusRules of one namespace. It decodes them itself, since a
// generated client would drop the fields of a newer operator from other people's rules. It
// needs no discovery, so it works as soon as the kind is installed.
type client struct {
	rest     *rest.RESTClient
	resource kube.Resource
}

func newClient(s backend.Storage) (*client, error) {
	config := kube.Config(s.Cluster, "ruler")
	config.APIPath, config.GroupVersion = "/apis", &monitoringv1.SchemeGroupVersion
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	c, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("spec.ruler.objects: cannot make a client for the cluster: %w", err)
	}
	return &client{rest: c, resource: kube.Resource{
		Name: monitoringv1.Resource(monitoringv1.PrometheusRuleName).String(), Namespace: s.Namespace,
		Field:       "spec.ruler.objects",
		IfForbidden: "bind the ClusterRole provider-slo-prometheusrules, which is in cluster/prometheus.yaml",
		IfMissing:   "install prometheus-operator's CRDs, which the provider notices by itself",
	}}, nil
}

func (c *client) in(r *rest.Request) *rest.Request {
	return r.Namespace(c.resource.Namespace).Resource(monitoringv1.PrometheusRuleName)
}

// An answer is anything that the API server gives.
type answer interface{ GetKind() string }

// send makes a request, and decodes its answer, which must be of one of the kinds.
func send(ctx context.Context, r *rest.Request, into answer, kinds ...string) error {
	ctx, cancel := context.WithTimeout(ctx, kube.Timeout)
	defer cancel()
	result := r.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw() // Its error is the one above.
	if json.Unmarshal(body, into) == nil {
		for _, kind := range kinds {
			if into.GetKind() == kind {
				return nil
			}
		}
	}
	return kube.ErrNotKubernetes
}

// kinded is the part that all answers have.
type kinded struct {
	Kind string `json:"kind,omitempty"`
}

func (k *kinded) GetKind() string { return k.Kind }

// get gives an object with only its name if there is none.
func (c *client) get(ctx context.Context, name string) (*object, error) {
	o := &object{}
	err := send(ctx, c.in(c.rest.Get()).Name(name), o, monitoringv1.PrometheusRuleKind)
	if kube.IsAbsent(err, name) {
		return &object{Metadata: metadata{Name: name}}, nil
	}
	return o, c.resource.Error(err, "get", name)
}

type list struct {
	kinded
	Metadata metadata  `json:"metadata"`
	Items    []*object `json:"items"`
}

func (c *client) list(ctx context.Context) (l list, _ error) {
	err := send(ctx, c.in(c.rest.Get()), &l, monitoringv1.PrometheusRuleKind+"List")
	return l, c.resource.Error(err, "list", "")
}

// watch calls seen for each change after a version, until the watch ends for any reason. An
// object that is deleted has only its name.
func (c *client) watch(ctx context.Context, version string, seen func(*object)) {
	body, err := c.in(c.rest.Get()).Param("watch", "true").Param("resourceVersion", version).Stream(ctx)
	if err != nil {
		return
	}
	defer body.Close() //nolint:errcheck // Nothing is lost if this fails.
	for events := jsontext.NewDecoder(body); ; {
		var e struct {
			Type   watch.EventType `json:"type"`
			Object *object         `json:"object"`
		}
		if json.UnmarshalDecode(events, &e) != nil || e.Object == nil || e.Type == watch.Error {
			return
		}
		if e.Type == watch.Deleted {
			e.Object = &object{Metadata: metadata{Name: e.Object.Metadata.Name}}
		}
		seen(e.Object)
	}
}

// A change is a new object, or a merge patch. It names nothing that the provider does not set.
type change struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name            string            `json:"name"`
		ResourceVersion string            `json:"resourceVersion,omitempty"`
		Labels          map[string]string `json:"labels,omitempty"`
		// A nil value removes an annotation.
		Annotations map[string]*string `json:"annotations,omitzero"`
	} `json:"metadata"`
	Spec *spec `json:"spec,omitzero"`
}

// newChange gives a change that the API server refuses unless the object is still as it was read.
func newChange(o *object) *change {
	c := &change{APIVersion: monitoringv1.SchemeGroupVersion.String(), Kind: monitoringv1.PrometheusRuleKind}
	c.Metadata.Name, c.Metadata.ResourceVersion = o.Metadata.Name, o.Metadata.ResourceVersion
	return c
}

func (c *client) create(ctx context.Context, o *change) error {
	return c.write(ctx, "create", c.in(c.rest.Post()).SetHeader("Content-Type", runtime.ContentTypeJSON), o)
}

func (c *client) patch(ctx context.Context, o *change) error {
	return c.write(ctx, "patch", c.in(c.rest.Patch(types.MergePatchType)).Name(o.Metadata.Name), o)
}

func (c *client) write(ctx context.Context, verb string, r *rest.Request, o *change) error {
	body, err := json.Marshal(o)
	if err != nil {
		return problem.Errorf(problem.ErrRejected, "cannot write the group as JSON: %v", err)
	}
	err = send(ctx, r.Param("fieldManager", kube.Manager).Body(body), &kinded{}, monitoringv1.PrometheusRuleKind)
	return c.resource.Error(err, verb, o.Metadata.Name)
}

func (c *client) delete(ctx context.Context, o *object) error {
	unchanged := &metav1.Preconditions{UID: &o.Metadata.UID, ResourceVersion: &o.Metadata.ResourceVersion}
	body, _ := json.Marshal(metav1.DeleteOptions{Preconditions: unchanged}) // It has only text.
	r := c.in(c.rest.Delete()).Name(o.Metadata.Name).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
	err := send(ctx, r, &kinded{}, "Status", monitoringv1.PrometheusRuleKind)
	return c.resource.Error(err, "delete", o.Metadata.Name)
}
