package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func (e *env) secret(name string, data map[string]string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: e.meta(name), StringData: data}
}

func credentialsIn(namespace string) func(*v1alpha1.ProviderConfigSpec) {
	return func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler.Credentials = &v1alpha1.Credentials{
			SecretRef: &v1alpha1.SecretKeyRef{
				SecretRef: v1alpha1.SecretRef{Namespace: namespace, Name: "ruler"}, Key: "credentials",
			},
		}
	}
}

// demand refuses requests without the header, and echoes theirs as careless gateways do.
func (e *env) demand(name, value string) {
	e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if r.Header.Get(name) != value {
			http.Error(w, "not accepted: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
}

// discreet checks that the secrets are in no status, event or log.
func (s *testCluster) discreet(secrets ...string) {
	s.t.Helper()
	// kubectl finds a category only in discovery data that is current.
	_, err := s.kubectl("", "api-resources", "--api-group="+v1alpha1.GroupVersion.Group)
	s.must(err)
	objects, err := s.kubectl("", "get", "managed", "--output=yaml")
	s.must(err)
	for place, text := range map[string]string{
		"an object": objects, "an event": s.events(), "the log": s.Provider.Log(),
	} {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				s.t.Errorf("%s has the secret %s", place, secret)
			}
		}
	}
}

func TestCredentialsRotate(t *testing.T) {
	e := setup(t, credentialsIn(nameOf(t.Name())))
	o := e.slo("checkout")
	e.eu.create(o)
	e.eu.unready(o, v1alpha1.ReasonWaiting, "spec.ruler.credentials", "there is no Secret")

	token, password, key := rand.Text(), rand.Text(), rand.Text()
	basic := base64.StdEncoding.EncodeToString([]byte("sre:" + password))
	secret := e.secret("ruler", map[string]string{"credentials": token + "\n"})
	e.demand("Authorization", "Bearer "+token)
	e.eu.create(secret)
	e.eu.ready(o)

	for _, next := range []struct{ header, value, credentials string }{
		{"Authorization", "Basic " + basic, fmt.Sprintf(`{"username": "sre", "password": %q}`, password)},
		{"X-Api-Key", key, fmt.Sprintf(`{"headers": {"X-Api-Key": %q}}`, key)},
	} {
		e.demand(next.header, next.value)
		e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnauthorized, "401",
			"check the Secret in spec.ruler.credentials")
		e.eu.discreet(token, password, basic)
		e.must(e.compare(contents{"checkout/checkout": {"SLO/checkout@eu eu"}}))
		e.eu.edit(secret, func() { secret.Data["credentials"] = []byte(next.credentials) })
		e.eu.ready(o)
	}

	// An uninstall can remove the Secret first.
	e.eu.remove(secret, o)
	e.must(e.compare(nil))
	e.eu.discreet(token, password, basic, key)
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	e := bare(t)
	serverCert, serverKey, err := testbed.SelfSigned()
	e.must(err)
	clientCert, clientKey, err := testbed.SelfSigned()
	e.must(err)
	pair, err := tls.X509KeyPair(serverCert, serverKey)
	e.must(err)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(clientCert)
	e.proxy, err = testbed.NewProxy(stack.RulerURL, &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert,
		ClientCAs: clients,
	})
	e.must(err)

	o, secret := e.slo("checkout"), e.secret("tls", map[string]string{"ca.crt": string(clientCert)})
	e.eu.create(secret, o, e.eu.config(func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler.TLS = &v1alpha1.TLS{SecretRef: v1alpha1.SecretRef{Namespace: e.name, Name: "tls"}}
	}))
	e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "unknown authority",
		"spec.ruler.tls")
	e.eu.edit(secret, func() { secret.Data["ca.crt"] = serverCert })
	e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "certificate required",
		"spec.ruler.tls")
	e.eu.edit(secret, func() { secret.Data["tls.crt"], secret.Data["tls.key"] = clientCert, clientKey })
	e.eu.ready(o)
}

func TestNamespacedConfig(t *testing.T) {
	t.Parallel()
	e := bare(t)
	token := rand.Text()
	e.demand("Authorization", "Bearer "+token)
	theirs := e.secret("ruler", map[string]string{"credentials": token})
	theirs.Namespace = e.name + "-theirs"
	config := &v1alpha1.ProviderConfig{
		ObjectMeta: e.meta("team"), ProviderConfigSpec: *e.eu.config(credentialsIn(theirs.Namespace)).Settings(),
	}
	o := e.slo("checkout")
	o.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: "team"}
	e.eu.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: theirs.Namespace}}, theirs, config, o)
	e.eu.unready(o, v1alpha1.ReasonWaiting, "reads only the Secrets of its own")

	e.eu.create(e.secret("ruler", theirs.StringData))
	e.eu.edit(config, func() { config.Ruler.Credentials.SecretRef.Namespace = "" })
	e.eu.ready(o)

	// A config stays for as long as an object needs it to leave the ruler.
	e.eu.await(config, func() error { return equal(config.Users, 1) })
	e.eu.delete(config)
	e.eu.edit(o, func() { o.ForProvider.Target = new(99.0) })
	e.eu.ready(o)
	e.eu.remove(o)
	e.eu.gone(config)
	e.must(e.compare(nil))
}
