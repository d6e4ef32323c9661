package packaged

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// A site is the stack as the steps of TestPackages leave it.
type site struct {
	*testbed.Stack
	// proxy stands between the default config and Cortex.
	proxy  *testbed.Proxy
	tenant *testbed.Tenant
}

// The steps build on each other, as an installation does.
func TestPackages(t *testing.T) {
	log.SetLogger(logr.Discard())
	root, err := testbed.Root()
	must(t, err)
	var s site
	s.Stack, err = testbed.Start(t.Context(), testbed.Options{
		Dir: filepath.Join(root, ".work", "packaged"), Packaged: true, MinimalUS: true,
		ProviderArgs: []string{"--poll-state-metric=1s"},
	})
	must(t, err)
	defer s.Stop()
	defer func() { must(t, s.Crashed()) }()
	s.proxy, err = testbed.NewProxy(s.RulerURL, nil)
	must(t, err)
	s.tenant, err = s.Tenant(testbed.DefaultTenant)
	must(t, err)

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"kinds start as they are activated", s.activation},
		{"every example applies", s.examples},
		{"defaults", func(t *testing.T) { must(t, s.CreateDefaults(t.Context(), s.proxy.URL)) }},
		{"Usages need the extra role", s.usageRole},
		{"service levels", s.serviceLevels},
		{"metrics", s.metrics},
		{"an upgrade writes nothing", s.upgrade},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	must(t, testbed.Eventually(ctx, func() error {
		err := check()
		if err != nil {
			// Most checks start a kubectl, which competes with the servers.
			time.Sleep(time.Second)
		}
		return err
	}))
}

// kubectl runs a command line, which must succeed.
func kubectl(t *testing.T, c *testbed.Cluster, stdin, line string) string {
	t.Helper()
	out, err := c.Kubectl(t.Context(), stdin, strings.Fields(line)...)
	must(t, err)
	return out
}

// prints waits until a command line's output has all of the words.
func prints(t *testing.T, c *testbed.Cluster, line string, words ...string) {
	t.Helper()
	eventually(t, func() error {
		out, _ := c.Kubectl(t.Context(), "", strings.Fields(line)...)
		return contains(strings.Join(strings.Fields(out), " "), words...)
	})
}

func contains(text string, words ...string) error {
	for _, w := range words {
		if !strings.Contains(text, w) {
			return fmt.Errorf("want %q in %s", w, text)
		}
	}
	return nil
}

func (s site) read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Root, path))
	must(t, err)
	return string(text)
}
