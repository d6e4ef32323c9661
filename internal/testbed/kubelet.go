package testbed

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The clusters have no nodes. This file does for the provider's Deployment what
// a kubelet would.

// RunPackagedProvider waits for the Deployment of the Provider's package, and
// runs the program in its image, with its arguments and its account's token.
// It ends the program of an earlier revision, and returns when the Provider is Healthy.
func (c *Cluster) RunPackagedProvider(ctx context.Context) error {
	var d appsv1.Deployment
	if err := c.crossplane.await(ctx, func() error { return c.currentDeployment(ctx, &d) }); err != nil {
		return err
	}
	if err := c.grantRoles(ctx, d.Name); err != nil {
		return err
	}
	container := d.Spec.Template.Spec.Containers[0]
	program := filepath.Join(c.stack.Dir, c.Name, d.Name)
	if err := unpack(ctx, container.Image, program); err != nil {
		return fmt.Errorf("cannot unpack %s: %w", container.Image, err)
	}
	account := &corev1.ServiceAccount{ObjectMeta: inSystem(d.Spec.Template.Spec.ServiceAccountName)}
	token := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(365 * 24 * 3600))},
	}
	if err := c.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return err
	}
	c.providerToken, c.providerProgram, c.providerArgs = token.Status.Token, program, container.Args
	c.providerEnv = nil
	for _, v := range container.Env {
		if from := v.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			v.Value = d.Namespace
		}
		c.providerEnv = append(c.providerEnv, v.Name+"="+v.Value)
	}

	if c.Provider != nil {
		c.Provider.Terminate()
	}
	if err := c.StartProvider(ctx); err != nil {
		return err
	}
	before := d.DeepCopy()
	d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}}
	if err := c.Client.Status().Patch(ctx, &d, client.MergeFrom(before)); err != nil {
		return err
	}
	_, err := c.Kubectl(ctx, "", "wait", "--for=condition=Healthy", "--timeout=3m", "provider.pkg/provider-slo")
	return err
}

func (c *Cluster) currentDeployment(ctx context.Context, d *appsv1.Deployment) error {
	var p pkgv1.Provider
	if err := c.Client.Get(ctx, client.ObjectKey{Name: "provider-slo"}, &p); err != nil {
		return err
	}
	if p.Status.CurrentIdentifier != p.Spec.Package {
		return fmt.Errorf("%s is not installed: %+v", p.Spec.Package, p.Status.Conditions)
	}
	key := client.ObjectKey{Namespace: crossplaneNamespace, Name: p.Status.CurrentRevision}
	if err := c.Client.Get(ctx, key, d); err != nil {
		return fmt.Errorf("%w: %+v", err, p.Status.Conditions)
	}
	if *d.Spec.Replicas == 0 {
		return errors.New("the Deployment has no replicas, since no kind is active")
	}
	return nil
}

// port8080 is for Crossplane's RBAC manager, which has no setting for it.
var port8080 sync.Mutex

// grantRoles runs the RBAC manager until a revision has its role.
func (c *Cluster) grantRoles(ctx context.Context, revision string) error {
	port8080.Lock()
	defer port8080.Unlock()
	p, err := c.stack.start(c.Name+"-rbac", "crossplane", []string{"KUBECONFIG=" + c.Kubeconfig}, "rbac", "start")
	if err != nil {
		return err
	}
	defer p.Kill()
	return p.await(ctx, func() error {
		var binding rbacv1.ClusterRoleBinding
		key := client.ObjectKey{Name: "crossplane:provider:" + revision + ":system"}
		err := errors.Join(c.Client.Get(ctx, key, &rbacv1.ClusterRole{}), c.Client.Get(ctx, key, &binding))
		if err == nil && len(binding.Subjects) == 0 {
			err = errors.New("the role is not bound")
		}
		return err
	})
}

// unpack writes an image's entrypoint to a file.
func unpack(ctx context.Context, image, path string) error {
	ref, err := name.ParseReference(image, name.StrictValidation)
	if err != nil {
		return err
	}
	img, err := remote.Image(ref, remote.WithContext(ctx))
	if err != nil {
		return err
	}
	config, err := img.ConfigFile()
	if err != nil {
		return err
	}
	files := mutate.Extract(img)
	defer files.Close() //nolint:errcheck // It is only read.
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if err != nil {
			return fmt.Errorf("cannot find the entrypoint: %w", err)
		}
		if slices.Contains(config.Config.Entrypoint, "/"+header.Name) {
			program, err := io.ReadAll(archive)
			return errors.Join(err, os.WriteFile(path, program, header.FileInfo().Mode()))
		}
	}
}
