package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const crossplaneNamespace = "crossplane-system"

func inSystem(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: crossplaneNamespace, Name: name}
}

// startCrossplane does what Crossplane's chart and a kubelet would.
func (c *Cluster) startCrossplane(ctx context.Context) error {
	for _, o := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: crossplaneNamespace}},
		&corev1.ServiceAccount{ObjectMeta: inSystem("crossplane")},
		// The API server reaches the webhook through this name.
		&corev1.Service{
			ObjectMeta: inSystem("crossplane-webhooks"),
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
		},
	} {
		if err := c.Client.Create(ctx, o); err != nil {
			return err
		}
	}

	port, home := freePort(), filepath.Join(c.stack.Dir, c.Name)
	manifests := filepath.Join(c.stack.Root, ".work", "crossplane")
	env := []string{
		"KUBECONFIG=" + c.Kubeconfig,
		"CRDS_PATH=" + filepath.Join(manifests, "crds"),
		"WEBHOOK_CONFIGS_PATH=" + filepath.Join(manifests, "webhookconfigurations"),
		"WEBHOOK_SERVICE_NAME=crossplane-webhooks", "WEBHOOK_SERVICE_NAMESPACE=" + crossplaneNamespace,
		"WEBHOOK_SERVICE_PORT=" + port,
		"TLS_CA_SECRET_NAME=crossplane-root-ca", "TLS_SERVER_SECRET_NAME=crossplane-tls-server",
		"TLS_CLIENT_SECRET_NAME=crossplane-tls-client",
		"TLS_SERVER_CERTS_DIR=" + filepath.Join(home, "crossplane-tls-server"),
		"TLS_CLIENT_CERTS_DIR=" + filepath.Join(home, "crossplane-tls-client"),
	}
	if err := c.initCrossplane(env); err != nil {
		return err
	}
	for _, name := range []string{"crossplane-tls-server", "crossplane-tls-client"} {
		var secret corev1.Secret
		if err := c.Client.Get(ctx, client.ObjectKey{Namespace: crossplaneNamespace, Name: name}, &secret); err != nil {
			return err
		}
		for key, data := range secret.Data {
			if err := c.stack.write(filepath.Join(c.Name, name, key), string(data)); err != nil {
				return err
			}
		}
	}

	cache := filepath.Join(home, "packages")
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return err
	}
	// Crossplane takes ports but no host, so these three are on every interface.
	var err error
	c.crossplane, err = c.stack.start(c.Name+"-crossplane", "crossplane", env, "core", "start",
		"--xpkg-cache-dir="+cache,
		"--package-runtime=Provider=Deployment;Function=External",
		"--webhook-port="+port, "--metrics-port="+freePort(), "--health-probe-port="+freePort())
	if err != nil {
		return err
	}
	return c.crossplane.await(ctx, func() error { return c.webhookAnswers(ctx) })
}

// initCrossplane tries a few times, since the first run can outpace its own CRDs.
func (c *Cluster) initCrossplane(env []string) error {
	active := "*"
	if c.minimal() {
		active = "rulenamespaces.slo.m.crossplane.io"
	}
	for attempt := 1; ; attempt++ {
		p, err := c.stack.start(c.Name+"-crossplane-init", "crossplane", env, "core", "init", "--activation="+active)
		if err != nil {
			return err
		}
		if <-p.exited; p.cmd.ProcessState.Success() {
			return nil
		}
		if attempt == 5 {
			return fmt.Errorf("cannot initialise Crossplane:\n%s", p.Log())
		}
	}
}

// webhookAnswers deletes an object that Crossplane's fail-closed webhook guards.
func (c *Cluster) webhookAnswers(ctx context.Context) error {
	probe := &corev1.ConfigMap{ObjectMeta: inSystem("probe")}
	probe.Labels = map[string]string{"crossplane.io/in-use": "true"}
	if err := c.Client.Create(ctx, probe); err != nil && !kerrors.IsAlreadyExists(err) {
		return err
	}
	return c.Client.Delete(ctx, probe)
}
