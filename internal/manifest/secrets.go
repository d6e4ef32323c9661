package manifest

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

func (b *Set) addSecret(d input.Doc, namespace string) input.Problems {
	var problems input.Problems
	data := map[string][]byte{}
	for key, value := range input.Entries(d.At("data")) {
		var err error
		if data[key.Value], err = base64.StdEncoding.DecodeString(value.Value); err != nil {
			problems = append(problems, d.Problem(input.Error, "data."+key.Value,
				"is not base64; encode it, or move it to stringData"))
		}
	}
	for key, value := range input.Entries(d.At("stringData")) {
		data[key.Value] = []byte(value.Value)
	}
	b.secrets[types.NamespacedName{
		Namespace: cmp.Or(d.Text("metadata.namespace"), namespace), Name: d.Text("metadata.name"),
	}] = data
	return problems
}

// Secrets reads the cluster's Secrets as they would be with the files' applied.
func (b *Set) Secrets(cluster desired.SecretReader) desired.SecretReader {
	return func(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
		secret, err := cluster(ctx, name)
		data, given := b.secrets[name]
		if !given || err != nil && !kerrors.IsNotFound(err) {
			return secret, err
		}
		out := &corev1.Secret{Data: map[string][]byte{}}
		if out.Name = name.Name; err == nil {
			out.UID = secret.UID
			maps.Copy(out.Data, secret.Data)
		}
		maps.Copy(out.Data, data)
		return out, nil
	}
}

// SecretNamespaces lists the namespace of each Secret in the files.
func (b *Set) SecretNamespaces() []string {
	var out []string
	for name := range b.secrets {
		out = append(out, name.Namespace)
	}
	return out
}
