package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/controller"
)

// ProviderUser is the name under which the provider calls the API server.
const ProviderUser = "provider-slo"

// A Cluster is a Kubernetes control plane, without nodes.
type Cluster struct {
	Name string
	// Config, Client and the file Kubeconfig are an administrator's.
	Config     *rest.Config
	Client     client.Client
	Kubeconfig string
	Provider   *Process
	// MetricsURL is the provider's.
	MetricsURL string

	stack      *Stack
	url        string
	ca         []byte
	adminToken string
	crossplane *Process
	// How to run the provider: from bin, or as its Deployment says.
	providerToken   string
	providerProgram string
	providerArgs    []string
	providerEnv     []string
}

func (c *Cluster) start(ctx context.Context) error {
	if err := c.startAPIServer(ctx); err != nil {
		return err
	}
	if _, err := c.stack.start(c.Name+"-controller-manager", "kube-controller-manager", nil,
		"--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=garbagecollector,namespace,clusterrole-aggregation,serviceaccount"); err != nil {
		return err
	}
	c.stack.say("%s: Kubernetes is up", c.Name)
	if err := c.startCrossplane(ctx); err != nil {
		return err
	}
	c.stack.say("%s: Crossplane is up", c.Name)
	if c.stack.Packaged {
		return c.installPackages(ctx)
	}
	return c.installProvider(ctx)
}

// Kubectl runs kubectl against this cluster.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	return c.stack.Run(ctx, stdin, "kubectl", append([]string{"--kubeconfig=" + c.Kubeconfig}, args...)...)
}

func (c *Cluster) addTo(file *clientcmdapi.Config, token string) {
	file.Clusters[c.Name] = &clientcmdapi.Cluster{Server: c.url, CertificateAuthorityData: c.ca}
	file.AuthInfos[c.Name] = &clientcmdapi.AuthInfo{Token: token}
	file.Contexts[c.Name] = &clientcmdapi.Context{Cluster: c.Name, AuthInfo: c.Name}
	file.CurrentContext = c.Name
}

func (c *Cluster) writeKubeconfig(name, token string) (string, error) {
	file := clientcmdapi.NewConfig()
	c.addTo(file, token)
	path := filepath.Join(c.stack.Dir, c.Name, name)
	return path, clientcmd.WriteToFile(*file, path)
}

func (c *Cluster) writeCredentials() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.ca, c.adminToken, c.providerToken = certificate, rand.Text(), rand.Text()
	for name, content := range map[string]string{
		"tls.crt": string(certificate), "tls.key": string(key), "signing.key": string(signingKey),
		"tokens.csv": fmt.Sprintf("%s,admin,admin,system:masters\n%s,%s,%[3]s\n", c.adminToken, c.providerToken,
			ProviderUser),
	} {
		if err := c.stack.write(filepath.Join(c.Name, name), content); err != nil {
			return err
		}
	}
	c.Kubeconfig, err = c.writeKubeconfig("admin.kubeconfig", c.adminToken)
	return err
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	port := freePort()
	c.url = "https://127.0.0.1:" + port
	if err := c.writeCredentials(); err != nil {
		return err
	}
	p, err := c.stack.start(c.Name+"-apiserver", "kube-apiserver", nil,
		"--etcd-servers="+c.stack.EtcdURL, "--etcd-prefix=/"+c.Name,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.Name+"/tls.crt", "--tls-private-key-file="+c.Name+"/tls.key",
		"--token-auth-file="+c.Name+"/tokens.csv", "--authorization-mode=RBAC",
		"--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer="+c.url, "--service-account-key-file="+c.Name+"/signing.key",
		"--service-account-signing-key-file="+c.Name+"/signing.key")
	if err != nil {
		return err
	}

	c.Config = &rest.Config{
		Host: c.url, BearerToken: c.adminToken, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: c.ca},
	}
	scheme, err := controller.NewScheme()
	if err == nil {
		err = errors.Join(pkgv1.AddToScheme(scheme), monitoringv1.AddToScheme(scheme))
	}
	if err != nil {
		return err
	}
	if c.Client, err = client.New(c.Config, client.Options{Scheme: scheme, FieldValidation: "Strict"}); err != nil {
		return err
	}
	return p.await(ctx, func() error {
		_, err := c.Kubectl(ctx, "", "get", "--raw=/readyz")
		return err
	})
}

func (c *Cluster) installProvider(ctx context.Context) error {
	steps := [][]string{
		{
			"apply", "--server-side",
			"-f", "package/provider/crds", "-f", "cluster/rbac.yaml", "-f", "cluster/runtime.yaml",
		},
		{"wait", "--for=condition=Established", "--timeout=2m", "-f", "package/provider/crds"},
		{"create", "clusterrolebinding", "provider-slo", "--clusterrole=provider-slo", "--user=" + ProviderUser},
	}
	if !c.stack.NoUsageRole {
		steps = append(steps, []string{
			"create", "clusterrolebinding", "provider-slo-user-usages", "--clusterrole=provider-slo-usages",
			"--user=" + ProviderUser,
		})
	}
	for _, args := range steps {
		if _, err := c.Kubectl(ctx, "", args...); err != nil {
			return err
		}
	}
	c.providerProgram = "provider"
	if err := c.StartProvider(ctx); err != nil {
		return err
	}
	c.stack.say("%s: the provider is up", c.Name)
	return nil
}

// StartProvider starts the provider, or starts it again after a Kill, and waits
// until it reconciles. From then on it is restarted if it exits by itself.
func (c *Cluster) StartProvider(ctx context.Context) error {
	kubeconfig, err := c.writeKubeconfig("provider.kubeconfig", c.providerToken)
	if err != nil {
		return err
	}
	// In a pod it would have a network of its own.
	metrics, probes := "127.0.0.1:"+freePort(), "127.0.0.1:"+freePort()
	c.MetricsURL = "http://" + metrics + "/metrics"
	args := slices.Concat(c.providerArgs, []string{
		"--poll=2s", "--metrics-bind-address=" + metrics, "--health-probe-bind-address=" + probes,
	}, c.stack.ProviderArgs)
	if c.Provider, err = c.stack.start(c.Name+"-provider", c.providerProgram,
		append(c.providerEnv, "KUBECONFIG="+kubeconfig), args...); err != nil {
		return err
	}
	if err := c.Provider.await(ctx, func() error {
		return errors.Join(healthy(ctx, "http://"+probes+"/healthz"), healthy(ctx, "http://"+probes+"/readyz"))
	}); err != nil {
		return err
	}

	probe := &v1alpha1.RuleNamespace{}
	probe.Namespace, probe.Name = crossplaneNamespace, "probe"
	if err := c.Provider.await(ctx, func() error { return c.Client.Create(ctx, probe) }); err != nil {
		return err
	}
	defer c.Provider.keepRunning()
	return c.Provider.await(ctx, func() error {
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(probe), probe)
		switch {
		case err != nil:
			return client.IgnoreNotFound(err)
		case len(probe.Finalizers) > 0 && probe.DeletionTimestamp == nil:
			err = c.Client.Delete(ctx, probe)
		}
		return errors.Join(errors.New("it has not yet taken a probe object through its life"), err)
	})
}
