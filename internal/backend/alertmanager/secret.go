package alertmanager

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/alertmanager/api/v2/models"
	"github.com/prometheus/alertmanager/config"
	"github.com/prometheus/alertmanager/template"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/backend/kube"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// SecretDriver is a plain Alertmanager, whose configuration is kept in a Secret.
var SecretDriver = backend.Driver[backend.Router]{
	Name: "AlertmanagerSecret", Capabilities: secretCapabilities, Open: openSecret,
}

var secretCapabilities = backend.Capabilities{ConditionalWrite: true}

// A secretRouter implements backend.Router and backend.Reloader.
type secretRouter struct {
	*Running
	backend.Storage
	secrets  typedcorev1.SecretInterface
	resource kube.Resource
}

func openSecret(s backend.Server) (backend.Router, error) {
	h, err := httpclient.New("alertmanager", s.URL, s.Tenant, s.Access)
	if err != nil {
		return nil, err
	}
	const field = "spec.alertmanager.configSecret"
	cluster := kube.Config(s.Storage.Cluster, "alertmanager")
	cluster.Timeout = kube.Timeout
	core, err := typedcorev1.NewForConfig(cluster)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot make a client for the cluster: %w", field, err)
	}
	return &secretRouter{
		Running: NewRunning(h, strings.TrimRight(s.PathPrefix, "/")), Storage: s.Storage,
		secrets: core.Secrets(s.Storage.Namespace),
		resource: kube.Resource{
			Name: "secrets", Namespace: s.Storage.Namespace, Field: field,
			IfForbidden: "grant get, create and update on Secrets there",
			IfMissing:   "check the server in " + field + ".kubeconfigSecretRef",
		},
	}, nil
}

func (*secretRouter) Capabilities() backend.Capabilities { return secretCapabilities }

func (r *secretRouter) Close() { r.http.Close() }

func (r *secretRouter) List(ctx context.Context) (backend.Listing[routing.Address, routing.Config], error) {
	return backend.ListOne(ctx, r.Read, routing.Address{Dialect: routing.Alertmanager})
}

// get reads the Secret and its files. One that does not exist has no resourceVersion.
func (r *secretRouter) get(ctx context.Context) (*corev1.Secret, File, error) {
	secret, err := r.secrets.Get(ctx, r.Secret, metav1.GetOptions{})
	if kube.IsAbsent(err, r.Secret) {
		secret, err = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Name: r.Secret, Labels: map[string]string{kube.ManagedBy: kube.Manager},
		}}, nil
	}
	if err = r.answered(secret, err, "get"); err != nil {
		return nil, File{}, err
	}
	if _, ok := secret.Data[r.Key]; !ok && len(secret.Data) > 0 {
		// It is some other Secret, or the configuration is under another key.
		return nil, File{}, problem.Errorf(problem.ErrUnavailable, "the Secret %s/%s has no key %q, only %s, so it is "+
			"left alone; correct %s, or add the key", r.Namespace, r.Secret, r.Key,
			strings.Join(slices.Sorted(maps.Keys(secret.Data)), ", "), r.resource.Field)
	}
	f := File{Config: string(secret.Data[r.Key]), Templates: map[string]string{}, TemplateDir: r.MountPath}
	for name, content := range secret.Data {
		if name != r.Key {
			f.Templates[name] = string(content)
		}
	}
	return secret, f, nil
}

// answered classifies the outcome of a request.
func (r *secretRouter) answered(secret *corev1.Secret, err error, verb string) error {
	if err == nil && secret.Name != r.Secret {
		err = kube.ErrNotKubernetes
	}
	return r.resource.Error(err, verb, r.Secret)
}

// Read implements backend.Router. The Version is the Secret's resourceVersion.
func (r *secretRouter) Read(ctx context.Context, _ routing.Address) (routing.Config, error) {
	secret, f, err := r.get(ctx)
	if err != nil {
		return routing.Config{}, err
	}
	c, err := f.Read()
	if err == nil {
		c.Version = secret.ResourceVersion
	}
	return c, err
}

// Write implements backend.Router.
func (r *secretRouter) Write(ctx context.Context, _ routing.Address, change routing.Change) error {
	secret, before, err := r.get(ctx)
	if err != nil {
		return err
	}
	after, secrets, err := before.edit(change)
	switch {
	case err == nil && after.Config == before.Config && maps.Equal(after.Templates, before.Templates):
		return nil
	case secret.ResourceVersion != change.Base.Version:
		return problem.Errorf(problem.ErrConflict,
			"others keep changing the Secret %s/%s; this is retried", r.Namespace, r.Secret)
	case err != nil:
		return err
	}
	for _, t := range change.PutTemplates {
		if err := r.storable(t); err != nil {
			return err
		}
	}
	if err := r.loadable(before.Config, after.Config, secrets); err != nil {
		return err
	}

	secret.Data = map[string][]byte{r.Key: []byte(after.Config)}
	for name, text := range after.Templates {
		secret.Data[name] = []byte(text)
	}
	if secret.ResourceVersion == "" {
		secret, err = r.secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: kube.Manager})
		return r.answered(secret, err, "create")
	}
	secret, err = r.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: kube.Manager})
	return r.answered(secret, err, "update")
}

// storable refuses a template that the Secret cannot hold, or that the server could not load.
func (r *secretRouter) storable(t routing.Template) error {
	// prometheus-operator mounts the configuration under its key with .gz added.
	if t.Name == r.Key || t.Name == r.Key+".gz" {
		return problem.Errorf(problem.ErrRejected,
			"%q is a name of the configuration itself; give the template another name", t.Name)
	}
	if len(validation.IsConfigMapKey(t.Name)) > 0 {
		return problem.Errorf(problem.ErrRejected, "%q cannot be a key of a Secret; give the template a name "+
			"of letters, digits, dots, dashes and underscores", t.Name)
	}
	// Mimir's Alertmanager has more functions, so an object's own check lets those pass.
	if err := parses(t.Text); err != nil {
		return problem.Errorf(problem.ErrRejected, "Alertmanager's loader would refuse the template %q (%v); "+
			"use only the functions that a plain Alertmanager has", t.Name, err)
	}
	return nil
}

func parses(text string) error {
	t, err := template.New()
	if err != nil {
		return err
	}
	return t.Parse(strings.NewReader(text))
}

// loadable runs Alertmanager's own loader. Kubernetes would store anything, and the server would
// then keep its old configuration, or fail to start.
func (r *secretRouter) loadable(before, after string, secrets []string) error {
	_, err := config.Load(after)
	if err == nil {
		return nil
	}
	if _, beforeErr := config.Load(before); beforeErr != nil && strings.TrimSpace(before) != "" {
		// The loader's words could quote part of somebody else's secret.
		return problem.Errorf(problem.ErrRejected, "Alertmanager's loader refuses the configuration in the Secret "+
			"%s/%s even without this change, so it is left alone; correct it, as amtool check-config says",
			r.Namespace, r.Secret)
	}
	return problem.Errorf(problem.ErrRejected, "Alertmanager's loader would refuse the result (%s); correct the object",
		r.http.Excerpt(routing.Scrub(err.Error(), secrets)))
}

// Loaded implements backend.Reloader.
func (r *secretRouter) Loaded(ctx context.Context) (routing.Config, error) {
	answer, err := r.http.Do(ctx, http.MethodGet, r.prefix+"status", nil)
	if err != nil {
		return routing.Config{}, err
	}
	var status struct {
		Config models.AlertmanagerConfig `json:"config"`
	}
	if answer.Status != http.StatusOK || json.Unmarshal(answer.Body, &status) != nil || status.Config.Original == nil {
		return routing.Config{}, problem.Errorf(problem.ErrUnavailable, "%sstatus under spec.alertmanager.url "+
			"answers %d and gives no configuration; check the URL and spec.alertmanager.prefix",
			r.prefix, answer.Status)
	}
	// The server does not list its template files. Without them, a missing one would go unnoticed.
	_, f, err := r.get(ctx)
	if err != nil {
		return routing.Config{}, err
	}
	f.Config = *status.Config.Original
	return f.Read()
}
