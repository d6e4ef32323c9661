// Package testbed starts the local stack, with no containers: etcd, Cortex, the
// Grafana stand-in, and for each cluster an API server, the garbage collector,
// Crossplane and the provider. StartMonitoring adds Prometheus, VictoriaMetrics and
// a plain Alertmanager. The tests, make demo and make up all use it.
package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// Options adjust a stack.
type Options struct {
	// Dir holds the stack's data and logs. It is emptied first.
	Dir string
	// Progress is told what is starting.
	Progress io.Writer
	// ProviderArgs are added to the providers' command lines.
	ProviderArgs []string
	// CortexArgs are added to Cortex's command line.
	CortexArgs []string
	// Packaged installs the packages in dist through Crossplane, instead of
	// running bin/provider.
	Packaged bool
	// MinimalUS gives the cluster us the Provider alone, with RuleNamespace its only active kind.
	MinimalUS bool
	// NoUsageRole leaves the right to create Usages for the caller to grant.
	NoUsageRole bool
	// Unlimited names tenants without limits, besides big.
	Unlimited []string
}

// A Stack is a running set of servers.
type Stack struct {
	Options
	// Root is the repository.
	Root string
	// Kubeconfig has a context for each cluster.
	Kubeconfig string
	EtcdURL    string
	RulerURL   string
	GrafanaURL string
	// Registry is the address of a Packaged stack's registry.
	Registry string
	Grafana  *grafana.Server
	EU, US   *Cluster

	grafanaServer *httptest.Server
	registry      *httptest.Server

	mu        sync.Mutex
	processes []*Process
	// cleanups end what runs in this process.
	cleanups []func()
}

// Root finds the repository from the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		if _, statErr := os.Stat(filepath.Join(dir, "cluster", "tools")); statErr == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			err = errors.New("cannot find the repository; run this inside it")
		}
		dir = filepath.Dir(dir)
	}
	return "", err
}

// Start starts a stack and waits until all of it works.
func Start(ctx context.Context, o Options) (*Stack, error) {
	return start(ctx, o, (*Stack).startAll)
}

// StartCortex starts a stack that has nothing but Cortex, for a test that needs other flags.
func StartCortex(ctx context.Context, o Options) (*Stack, error) {
	return start(ctx, o, (*Stack).startCortex)
}

func start(ctx context.Context, o Options, servers func(*Stack, context.Context) error) (*Stack, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(o.Dir), os.MkdirAll(o.Dir, 0o700)); err != nil {
		return nil, err
	}
	s := &Stack{Options: o, Root: root, Kubeconfig: filepath.Join(o.Dir, "kubeconfig")}
	s.EU, s.US = &Cluster{Name: "eu", stack: s}, &Cluster{Name: "us", stack: s}
	if err := servers(s, ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Stack) startAll(ctx context.Context) error {
	s.startGrafana()
	if err := s.startEtcd(ctx); err != nil {
		return err
	}
	if s.Packaged {
		if err := s.startRegistry(ctx); err != nil {
			return err
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return s.startCortex(ctx) })
	for _, c := range s.Clusters() {
		g.Go(func() error { return c.start(ctx) })
	}
	if err := g.Wait(); err != nil {
		return err
	}
	all := clientcmdapi.NewConfig()
	for _, c := range slices.Backward(s.Clusters()) {
		c.addTo(all, c.adminToken)
	}
	return clientcmd.WriteToFile(*all, s.Kubeconfig)
}

// Clusters lists the clusters.
func (s *Stack) Clusters() []*Cluster { return []*Cluster{s.EU, s.US} }

// Stop ends every process that the stack started.
func (s *Stack) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cleanup := range s.cleanups {
		cleanup()
	}
	for _, p := range slices.Backward(s.processes) {
		p.Kill()
	}
	if s.grafanaServer != nil {
		s.grafanaServer.Close()
	}
	if s.registry != nil {
		s.registry.Close()
	}
}

// Program gives the path of a program that make has put in place.
func (s *Stack) Program(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	if name == "provider" || name == "kubectl-slo" {
		return filepath.Join(s.Root, "bin", name)
	}
	return filepath.Join(s.Root, ".work", "bin", name)
}

// Run runs kubectl or helm in the repository, and returns all that it prints.
func (s *Stack) Run(ctx context.Context, stdin, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, s.Program(program), args...)
	cmd.Dir, cmd.Stdin = s.Root, strings.NewReader(stdin)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(s.Dir, "kubectl-cache"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, bytes.TrimSpace(out))
	}
	return string(out), err
}

func (s *Stack) say(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Progress != nil {
		_, _ = fmt.Fprintf(s.Progress, "  "+format+"\n", args...)
	}
}

func (s *Stack) write(name, content string) error {
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

func (s *Stack) startEtcd(ctx context.Context) error {
	s.EtcdURL = "http://127.0.0.1:" + freePort()
	peer := "http://127.0.0.1:" + freePort()
	p, err := s.start("etcd", "etcd", nil, "--data-dir=etcd", "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls="+s.EtcdURL, "--advertise-client-urls="+s.EtcdURL,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	if err != nil {
		return err
	}
	if err := p.await(ctx, func() error { return healthy(ctx, s.EtcdURL+"/health") }); err != nil {
		return err
	}
	s.say("etcd is up")
	return nil
}

func healthy(ctx context.Context, url string) error {
	_, err := send(ctx, http.MethodGet, url, nil, nil)
	return err
}

// send makes a request, and fails on any status but success.
func send(ctx context.Context, method, url string, header http.Header, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		req.Header = header
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close() //nolint:errcheck // Nothing is lost if this fails.
	out, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s: %s", method, url, resp.Status, bytes.TrimSpace(out))
	}
	return out, err
}
