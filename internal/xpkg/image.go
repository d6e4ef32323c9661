// Package xpkg builds and pushes Crossplane packages, with no container engine.
// A package is an image, and equal input gives an equal digest.
package xpkg

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Crossplane finds the manifests in the layer whose annotation is baseLayer. An .xpkg file cannot
// store annotations, so there a label of the image names that layer.
const (
	layerAnnotation = "io.crossplane.xpkg"
	baseLayer       = "base"
)

const (
	entrypoint = "usr/local/bin/provider"
	plugin     = "usr/local/bin/kubectl-slo"
	nonRoot    = "65532:65532"
)

// Runtime gives the image that runs the provider. It has only two static Linux binaries, the provider
// and kubectl-slo for its web page, and the public certificate authorities.
func Runtime(provider, kubectlSLO []byte, arch string) (v1.Image, error) {
	var authorities []byte
	for root := range bundle.Roots() {
		// Leave out a root that is trusted only up to some date, since a PEM file cannot express
		// that.
		if root.Constraint == nil {
			authorities = append(authorities,
				pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	l, err := layer(file{"etc/ssl/certs/ca-certificates.crt", 0o644, authorities}, file{entrypoint, 0o755, provider},
		file{plugin, 0o755, kubectlSLO})
	if err != nil {
		return nil, err
	}
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/" + entrypoint}, User: nonRoot},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(img, l)
}

// Package adds every YAML file of a folder, which must have a crossplane.yaml,
// to a runtime image or to empty.Image.
func Package(base v1.Image, folder fs.FS) (v1.Image, error) {
	stream, err := fs.ReadFile(folder, "crossplane.yaml")
	if err != nil {
		return nil, fmt.Errorf("cannot read the package's description: %w", err)
	}
	if err := fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".yaml" || name == "crossplane.yaml" {
			return err
		}
		text, err := fs.ReadFile(folder, name)
		stream = append(append(stream, "\n---\n"...), text...)
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot read the package's manifests: %w", err)
	}

	l, err := layer(file{"package.yaml", 0o644, stream})
	if err != nil {
		return nil, err
	}
	digest, digestErr := l.Digest()
	config, configErr := base.ConfigFile()
	img, appendErr := mutate.AppendLayers(base, l)
	if err := errors.Join(digestErr, configErr, appendErr); err != nil {
		return nil, err
	}
	config.Config.Labels = map[string]string{layerAnnotation + ":" + digest.String(): baseLayer}
	return mutate.Config(img, config.Config)
}

type file struct {
	name string
	mode int64
	data []byte
}

func layer(files ...file) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompressedCaching)
}
