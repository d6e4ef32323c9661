package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"slices"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"

	"github.com/provider-slo/provider-slo/internal/xpkg"
)

// startRegistry serves the packages in dist, and the function that they need.
func (s *Stack) startRegistry(ctx context.Context) error {
	s.registry = httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	s.Registry = s.registry.Listener.Addr().String()

	images, err := xpkg.Load(s.ProviderPackage(), filepath.Join(s.Root, "dist", "configuration-slo.xpkg"))
	if err != nil {
		return err
	}
	// The function's program is in .work/bin, so its package needs no runtime.
	function, err := xpkg.Package(empty.Image, fstest.MapFS{"crossplane.yaml": {Data: []byte(
		"{apiVersion: meta.pkg.crossplane.io/v1, kind: Function, metadata: {name: function-go-templating}}")}})
	if err != nil {
		return err
	}
	return errors.Join(
		xpkg.Push(ctx, s.Registry+"/provider-slo:v0.1.0", images[0]),
		xpkg.Push(ctx, s.Registry+"/configuration-slo:v0.1.0", images[1]),
		xpkg.Push(ctx, s.Registry+"/crossplane-contrib/function-go-templating:v0.13.3", function))
}

// ProviderPackage is the path of the provider's package for this machine.
func (s *Stack) ProviderPackage() string {
	return filepath.Join(s.Root, "dist", "provider-slo-"+runtime.GOARCH+".xpkg")
}

const providerManifest = `apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: provider-slo}
spec:
  package: %s/provider-slo:v0.1.0
  runtimeConfigRef: {name: %s}
`

// The ImageConfig keeps Crossplane from leaving this machine for the function.
const (
	mirrorManifest = `apiVersion: pkg.crossplane.io/v1beta1
kind: ImageConfig
metadata: {name: local}
spec:
  matchImages: [{prefix: xpkg.crossplane.io}]
  rewriteImage: {prefix: %q}
`
	configurationManifest = `apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata: {name: configuration-slo}
spec:
  package: %s/configuration-slo:v0.1.0
`
)

// minimal reports whether the cluster gets the least that works: the Provider
// alone, without cluster/runtime.yaml, and with one kind active.
func (c *Cluster) minimal() bool { return c.stack.MinimalUS && c == c.stack.US }

// installPackages installs as docs/install.md tells users to.
func (c *Cluster) installPackages(ctx context.Context) error {
	runtimeConfig, more := "provider-slo", []string{"-f", "cluster/runtime.yaml"}
	if c.minimal() {
		runtimeConfig, more = "default", nil
	}
	manifests := fmt.Sprintf(mirrorManifest+"---\n"+providerManifest, c.stack.Registry, c.stack.Registry, runtimeConfig)
	if _, err := c.Kubectl(ctx, manifests, slices.Concat([]string{"apply"}, more, []string{"-f", "-"})...); err != nil {
		return err
	}
	if err := c.RunPackagedProvider(ctx); err != nil {
		return err
	}
	c.stack.say("%s: the Provider is Healthy", c.Name)
	if c.minimal() {
		return nil
	}
	return c.InstallConfiguration(ctx)
}

// InstallConfiguration installs the Configuration, and waits until its kinds work.
func (c *Cluster) InstallConfiguration(ctx context.Context) error {
	if _, err := c.Kubectl(ctx, fmt.Sprintf(configurationManifest, c.stack.Registry), "apply", "-f", "-"); err != nil {
		return err
	}
	if err := c.runFunction(ctx); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"--for=condition=Healthy", "configuration.pkg,function.pkg", "--all"},
		{"--for=condition=Established", "xrd,mrd", "--all"},
		{"--for=condition=Offered", "xrd/xservicelevels.platform.slo.crossplane.io"},
	} {
		if _, err := c.Kubectl(ctx, "", append([]string{"wait", "--timeout=3m"}, args...)...); err != nil {
			return err
		}
	}
	c.stack.say("%s: the Configuration is Healthy", c.Name)
	return nil
}
