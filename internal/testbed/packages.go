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

// The ImageConfig keeps Crossplane from leaving this machine for the function.
const packages = `apiVersion: pkg.crossplane.io/v1beta1
kind: ImageConfig
metadata: {name: local}
spec:
  matchImages: [{prefix: xpkg.crossplane.io}]
  rewriteImage: {prefix: "%[1]s"}
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: provider-slo}
spec:
  package: %[1]s/provider-slo:v0.1.0
  runtimeConfigRef: {name: %[2]s}
---
apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata: {name: configuration-slo}
spec:
  package: %[1]s/configuration-slo:v0.1.0
`

// installPackages installs as docs/install.md tells users to.
func (c *Cluster) installPackages(ctx context.Context) error {
	runtimeConfig := "default"
	if !c.plain() {
		runtimeConfig = "provider-slo"
		if _, err := c.Kubectl(ctx, "", "apply", "-f", "cluster/runtime.yaml"); err != nil {
			return err
		}
	}
	if _, err := c.Kubectl(ctx, fmt.Sprintf(packages, c.stack.Registry, runtimeConfig), "apply", "-f", "-"); err != nil {
		return err
	}
	if err := c.runFunction(ctx); err != nil {
		return err
	}
	if err := c.RunPackagedProvider(ctx); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"--for=condition=Healthy", "configuration.pkg/configuration-slo"},
		{"--for=condition=Established", "xrd", "--all"},
		{"--for=condition=Offered", "xrd/xservicelevels.platform.slo.crossplane.io"},
	} {
		if _, err := c.Kubectl(ctx, "", append([]string{"wait", "--timeout=3m"}, args...)...); err != nil {
			return err
		}
	}
	c.stack.say("%s: the provider and the Configuration are Healthy", c.Name)
	return nil
}

// plain reports whether the Provider is installed without cluster/runtime.yaml.
func (c *Cluster) plain() bool { return c.stack.NoUsageRole && c == c.stack.US }
