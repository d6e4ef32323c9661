// Package kube has what the backends share that store their content in Kubernetes:
// the client's settings, and the meaning of the API server's errors.
package kube

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/problem"
)

const (
	// Manager is the provider's name in an object's managedFields, and the value of ManagedBy.
	Manager = "provider-slo"
	// ManagedBy is a label on the objects that the provider has created.
	ManagedBy = "app.kubernetes.io/managed-by"
	// Timeout bounds a request that is not a watch.
	Timeout = 30 * time.Second
)

// Config gives the settings of a client for a cluster. Its requests are counted
// under the name of the config's section, such as ruler.
func Config(cluster *rest.Config, section string) *rest.Config {
	c := rest.CopyConfig(cluster)
	c.QPS, c.Timeout, c.WarningHandler = -1, 0, rest.NoWarnings{}
	c.ContentType, c.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	c.Wrap(func(next http.RoundTripper) http.RoundTripper { return counted{next, section} })
	return c
}

type counted struct {
	next    http.RoundTripper
	section string
}

func (c counted) RoundTrip(r *http.Request) (*http.Response, error) {
	start, code := time.Now(), "none"
	response, err := c.next.RoundTrip(r)
	if err == nil {
		code = strconv.Itoa(response.StatusCode)
	}
	metrics.RequestSeconds.WithLabelValues(c.section).Observe(time.Since(start).Seconds())
	metrics.Requests.WithLabelValues(c.section, r.Method, code).Inc()
	return response, err
}

// IsAbsent reports whether the API server says in its own words that there is no object of
// the name. A kind that is not installed, or a wrong address, gives 404 too.
func IsAbsent(err error, name string) bool {
	d := details(err)
	return kerrors.IsNotFound(err) && !kerrors.IsUnexpectedServerError(err) && d.Name == name && d.Kind != "namespaces"
}

func details(err error) metav1.StatusDetails {
	if e, ok := errors.AsType[*kerrors.StatusError](err); ok && e.ErrStatus.Details != nil {
		return *e.ErrStatus.Details
	}
	return metav1.StatusDetails{}
}

// A Resource is one kind of object in one namespace, as messages need it.
type Resource struct {
	// Name is such as prometheusrules.monitoring.coreos.com.
	Name      string
	Namespace string
	// Field is the part of the provider config that leads to it.
	Field string
	// IfForbidden and IfMissing are the fixes for a lack of rights, and for a kind that is not served.
	IfForbidden, IfMissing string
}

// ErrNotKubernetes stands for a successful answer that is not what was asked for.
var ErrNotKubernetes = errors.New("the answer is not a Kubernetes API server's")

// Error classifies the failure of a request with a verb, such as patch, for the object of a
// name. It gives nil for nil.
func (r Resource) Error(err error, verb, name string) error {
	status, fromServer := errors.AsType[*kerrors.StatusError](err)
	fromServer = fromServer && !kerrors.IsUnexpectedServerError(err)
	switch {
	case err == nil:
		return nil
	case kerrors.IsUnauthorized(err):
		return problem.Errorf(problem.ErrUnauthorized,
			"Kubernetes does not accept the credentials; check %s.kubeconfigSecretRef", r.Field)
	case kerrors.IsForbidden(err) && (!fromServer || strings.Contains(err.Error(), " cannot "+verb+" resource ")):
		return problem.Errorf(problem.ErrUnauthorized, "the permission to %s %s in the namespace %q is missing; %s",
			verb, r.Name, r.Namespace, r.IfForbidden)
	case kerrors.IsConflict(err), kerrors.IsAlreadyExists(err), IsAbsent(err, name) && name != "":
		return problem.Errorf(problem.ErrConflict, "others keep changing %s/%s; this is retried", r.Namespace, name)
	case kerrors.IsNotFound(err) && details(err).Kind == "namespaces":
		return problem.Errorf(problem.ErrUnavailable,
			"the cluster has no namespace %q; create it, or correct %s.namespace", r.Namespace, r.Field)
	case kerrors.IsNotFound(err):
		return problem.Errorf(problem.ErrUnavailable, "the cluster does not serve %s; %s", r.Name, r.IfMissing)
	case fromServer && status.ErrStatus.Code < http.StatusInternalServerError && !kerrors.IsTooManyRequests(err):
		// Validation, an admission webhook or a quota.
		return problem.Errorf(problem.ErrRejected,
			"Kubernetes refuses to %s %s/%s (%s); correct what it names", verb, r.Namespace, name, excerpt(err))
	}
	return problem.Errorf(problem.ErrUnavailable,
		"cannot %s %s in the cluster of %s (%s); this is retried", verb, r.Name, r.Field, excerpt(err))
}

// excerpt gives the start of an error, without the local port, which would make every
// retry's message new.
func excerpt(err error) string {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		err = e.Err
	}
	const most = 400
	text := strings.Join(strings.Fields(err.Error()), " ")
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}
