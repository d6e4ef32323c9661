package testbed

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"path/filepath"

	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// runFunction starts function-go-templating, and tells Crossplane where it is.
// Crossplane leaves that to us, since it would look for it at a Service's name.
func (c *Cluster) runFunction(ctx context.Context) error {
	certificates, err := c.functionCertificates(ctx)
	if err != nil {
		return err
	}
	address := "127.0.0.1:" + freePort()
	if err := c.startFunction(ctx, address, certificates); err != nil {
		return err
	}
	return c.crossplane.await(ctx, func() error {
		var revisions pkgv1.FunctionRevisionList
		if err := c.Client.List(ctx, &revisions); err != nil || len(revisions.Items) == 0 {
			return errors.Join(errors.New("the Configuration has not brought its function"), err)
		}
		r := &revisions.Items[0]
		// A revision waits until its status names a Secret with a certificate.
		r.Status.Endpoint, r.Status.TLSServerSecretName = address, new("crossplane-tls-server")
		r.SetConditions(pkgv1.RuntimeHealthy())
		return c.Client.Status().Update(ctx, r)
	})
}

func (c *Cluster) functionCertificates(ctx context.Context) (string, error) {
	var root corev1.Secret
	rootKey := client.ObjectKey{Namespace: crossplaneNamespace, Name: "crossplane-root-ca"}
	if err := c.Client.Get(ctx, rootKey, &root); err != nil {
		return "", err
	}
	authority, err := tls.X509KeyPair(root.Data["tls.crt"], root.Data["tls.key"])
	if err != nil {
		return "", err
	}
	certificate, key, err := signed(&authority)
	folder := filepath.Join(c.Name, "function")
	for name, data := range map[string][]byte{"ca.crt": root.Data["tls.crt"], "tls.crt": certificate, "tls.key": key} {
		writeErr := c.stack.write(filepath.Join(folder, name), string(data))
		err = errors.Join(err, writeErr)
	}
	return folder, err
}

func (c *Cluster) startFunction(ctx context.Context, address, certificates string) error {
	// The function serves metrics on every interface's port 8080 if it can get
	// it, and does without if it cannot.
	port8080.Lock()
	defer port8080.Unlock()
	if taken, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:8080"); err == nil {
		defer taken.Close() //nolint:errcheck // It never had a connection.
	}
	p, err := c.stack.start(c.Name+"-function", "function-go-templating",
		[]string{"TLS_SERVER_CERTS_DIR=" + certificates}, "--address="+address)
	if err != nil {
		return err
	}
	// It has tried for that port by the time that it answers a handshake.
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}}}
	return p.await(ctx, func() error {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
