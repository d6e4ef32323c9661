package xpkg

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Save writes a package as an .xpkg file, in the form that Crossplane's CLI reads.
func Save(path string, img v1.Image) error { return tarball.WriteToFile(path, nil, img) }

// Load reads .xpkg files.
func Load(paths ...string) ([]v1.Image, error) {
	images := make([]v1.Image, len(paths))
	for i, path := range paths {
		var err error
		if images[i], err = tarball.ImageFromPath(path, nil); err != nil {
			return nil, fmt.Errorf("cannot read %s; run make package: %w", path, err)
		}
	}
	return images, nil
}

// Push stores a package under a tag, with the credentials of docker login.
// Several images, one for each architecture, go under one index.
func Push(ctx context.Context, target string, images ...v1.Image) error {
	tag, err := name.NewTag(target, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("%q is not a full name such as registry.example.org/team/provider-slo:v1.0.0: %w", target,
			err)
	}
	if len(images) == 0 {
		return errors.New("there is no package to push; run make package")
	}
	var pushed remote.Taggable
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, img := range images {
		annotated, config, err := annotate(img)
		if err != nil {
			return err
		}
		pushed = annotated
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: annotated, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	if len(images) > 1 {
		pushed = index
	}
	if err := remote.Push(tag, pushed, remote.WithContext(ctx),
		remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("cannot push %s: %w", tag, err)
	}
	return nil
}

// annotate turns the labels that name layers into annotations on them.
func annotate(img v1.Image) (v1.Image, *v1.ConfigFile, error) {
	config, configErr := img.ConfigFile()
	layers, layersErr := img.Layers()
	if err := errors.Join(configErr, layersErr); err != nil {
		return nil, nil, err
	}
	additions := make([]mutate.Addendum, len(layers))
	for i, l := range layers {
		digest, err := l.Digest()
		if err != nil {
			return nil, nil, err
		}
		additions[i].Layer = l
		if role, ok := config.Config.Labels[layerAnnotation+":"+digest.String()]; ok {
			additions[i].Annotations = map[string]string{layerAnnotation: role}
		}
	}
	out, err := mutate.Append(empty.Image, additions...)
	if err == nil {
		out, err = mutate.ConfigFile(out, config)
	}
	return out, config, err
}
