package convert

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// An object is a Kubernetes object that belongs to another tool.
type object[Spec any] struct {
	APIVersion string    `yaml:"apiVersion"`
	Kind       string    `yaml:"kind"`
	Metadata   metadata  `yaml:"metadata"`
	Spec       Spec      `yaml:"spec"`
	Status     yaml.Node `yaml:"status"`
}

type metadata struct {
	Name        string            `yaml:"name"`
	Namespace   string            `yaml:"namespace"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`

	serverFields `yaml:",inline"`
}

// serverFields are set by the API server. They are accepted in a source, and not copied.
type serverFields struct {
	GenerateName               yaml.Node `yaml:"generateName"`
	UID                        yaml.Node `yaml:"uid"`
	SelfLink                   yaml.Node `yaml:"selfLink"`
	ResourceVersion            yaml.Node `yaml:"resourceVersion"`
	Generation                 yaml.Node `yaml:"generation"`
	CreationTimestamp          yaml.Node `yaml:"creationTimestamp"`
	DeletionTimestamp          yaml.Node `yaml:"deletionTimestamp"`
	DeletionGracePeriodSeconds yaml.Node `yaml:"deletionGracePeriodSeconds"`
	OwnerReferences            yaml.Node `yaml:"ownerReferences"`
	Finalizers                 yaml.Node `yaml:"finalizers"`
	ManagedFields              yaml.Node `yaml:"managedFields"`
}

// bookkeeping matches the labels and annotations by which a deployment tool tracks its objects. If
// they were copied, the tool would delete the new object as unexpected. Some also contain a copy
// of the old object, with its secrets.
var bookkeeping = regexp.MustCompile(`^(` + strings.Join([]string{
	`(meta\.helm\.sh|kapp\.k14s\.io|applyset\.kubernetes\.io|objectset\.rio\.cattle\.io)/.*`,
	`app\.kubernetes\.io/(managed-by|instance)`, `helm\.sh/chart`, `heritage`,
	`argocd\.argoproj\.io/(instance|tracking-id|installation-id)`,
	`(kustomize|helm)\.toolkit\.fluxcd\.io/(name|namespace|checksum)`, `fluxcd\.io/sync-.*`,
	`config\.k8s\.io/owning-inventory`,
}, "|") + `)$`)

const bookkeepingDropped = "ties the old object to the tool that deployed it, and is left out, as is all such " +
	"bookkeeping of Helm, Argo CD, Flux and kapp that follows"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns any text into a name that is valid for every Kubernetes kind.
func slug(name string) string {
	s := strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	// Names that differ only in what is dropped here must stay apart.
	if s == "" || utf8.RuneCountInString(name) < len(name) || len(s) > validation.DNS1123LabelMaxLength {
		return strings.TrimPrefix(s[:min(len(s), 52)]+"-", "-") + ownership.Hash(name)
	}
	return s
}

// meta gives a new object's metadata. It keeps the wanted name if that is valid in Kubernetes, and
// otherwise makes a similar name that is unique.
func (u unitBuilder) meta(kind, wanted string, source metadata) metav1.ObjectMeta {
	root := u.from(u.doc, "metadata")
	out := metav1.ObjectMeta{Name: wanted, Namespace: cmp.Or(source.Namespace, u.Namespace)}
	if wanted == "" {
		root.fail("name", "is missing; add it")
	}
	if out.Namespace != "" && len(validation.IsDNS1123Label(out.Namespace)) > 0 {
		out.Namespace = slug(out.Namespace)
		root.warn("namespace", "is no name for a Kubernetes namespace, and becomes %q", out.Namespace)
	}
	if len(validation.IsDNS1123Subdomain(wanted)) > 0 {
		out.Name = slug(wanted)
	}
	key := kind + "/" + out.Namespace + "/" + out.Name
	if first, taken := u.names[key]; !taken {
		u.names[key] = wanted
	} else if first != wanted {
		out.Name = slug(wanted) + "-" + ownership.Hash(wanted)[:5]
	}

	for _, k := range slices.Sorted(maps.Keys(source.Labels)) {
		switch {
		case bookkeeping.MatchString(k):
			root.warnOnce("labels."+k, bookkeepingDropped)
		case len(content.IsLabelKey(k))+len(content.IsLabelValue(source.Labels[k])) > 0:
			root.warn("labels."+k, "is no Kubernetes label, and is left out")
		default:
			metav1.SetMetaDataLabel(&out, k, source.Labels[k])
		}
	}
	for _, k := range slices.Sorted(maps.Keys(source.Annotations)) {
		switch {
		case k == corev1.LastAppliedConfigAnnotation:
		case bookkeeping.MatchString(k):
			root.warnOnce("annotations."+k, bookkeepingDropped)
		case len(content.IsLabelKey(strings.ToLower(k))) > 0:
			root.warn("annotations."+k, "is no Kubernetes annotation, and is left out")
		default:
			metav1.SetMetaDataAnnotation(&out, k, source.Annotations[k])
		}
	}
	return out
}

// namedMeta is meta for a kind whose external name defaults to its name. If the name had to
// change, the wanted one becomes the external name.
func (u unitBuilder) namedMeta(kind, name string, source metadata) metav1.ObjectMeta {
	out := u.meta(kind, name, source)
	if out.Name != name {
		meta.SetExternalName(&out, name)
	}
	return out
}

// takePrefixed removes the entries with a prefix, and returns them without it.
func takePrefixed(m map[string]string, prefix string) map[string]string {
	out := map[string]string{}
	for k, v := range m {
		if name, ok := strings.CutPrefix(k, prefix); ok {
			out[name] = v
			delete(m, k)
		}
	}
	return out
}

// merged copies maps into a new one. For a key in several, the last value is kept.
func merged(layers ...map[string]string) map[string]string {
	out := map[string]string{}
	for _, l := range layers {
		maps.Copy(out, l)
	}
	return out
}
