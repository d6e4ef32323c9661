package prometheus

import (
	"cmp"
	"encoding/json/v2"
	"iter"
	"maps"
	"slices"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/backend/kube"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// An object is a PrometheusRule as it was read. One that does not exist has only its name.
type object struct {
	kinded
	Metadata metadata                          `json:"metadata"`
	Spec     spec                              `json:"spec"`
	Status   monitoringv1.ConfigResourceStatus `json:"status"`
}

// metadata leaves out managedFields, which can be as large as the rules.
type metadata struct {
	Name            string            `json:"name"`
	UID             types.UID         `json:"uid"`
	ResourceVersion string            `json:"resourceVersion"`
	Generation      int64             `json:"generation"`
	Labels          map[string]string `json:"labels"`
	Annotations     map[string]string `json:"annotations"`
}

type spec struct {
	Groups []group `json:"groups"`
}

func (o *object) exists() bool { return o.Metadata.ResourceVersion != "" }

// isOurs reports whether a provider created the object. Only then may it be labelled or deleted.
func (o *object) isOurs() bool { return o.Metadata.Labels[kube.ManagedBy] == kube.Manager }

func createdLabels(wanted map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, wanted)
	labels[kube.ManagedBy] = kube.Manager
	return labels
}

// rulerNamespace gives the ruler namespace that leads to the object, if one does.
func (o *object) rulerNamespace() (string, bool) {
	namespace := o.Metadata.Name
	if ObjectName(namespace) != namespace {
		marks, _ := o.marks() // Without them it has no namespace.
		namespace = marks.Namespace
	}
	return namespace, ObjectName(namespace) == o.Metadata.Name
}

// addresses gives each group, with or without rules.
func (o *object) addresses() iter.Seq2[rules.Address, group] {
	return func(yield func(rules.Address, group) bool) {
		namespace, ok := o.rulerNamespace()
		for _, g := range o.Spec.Groups {
			if !ok || !yield(rules.Address{Namespace: namespace, Group: g.Name}, g) {
				return
			}
		}
	}
}

func (o *object) index(name string) int {
	return slices.IndexFunc(o.Spec.Groups, func(g group) bool { return g.Name == name })
}

// read gives a group, with each mark at the end of its rule's expression.
func (o *object) read(name string) (rules.Group, error) {
	marks, err := o.marks()
	if i := o.index(name); i >= 0 && err == nil {
		return o.Spec.Groups[i].read(marks.Groups[name])
	}
	return rules.Group{Name: name}, err
}

// versions gives each group's version, which is empty if it cannot be read. The object may be nil.
func (o *object) versions() map[rules.Address]string {
	if o == nil {
		return nil
	}
	out := map[rules.Address]string{}
	marks, _ := o.marks() // Marks that become unreadable change the versions of the groups that had some.
	for a, stored := range o.addresses() {
		g, _ := stored.read(marks.Groups[a.Group])
		out[a] = g.Version
	}
	return out
}

// with gives the change that puts a group in the object, or takes it out if it has no rules.
func (o *object) with(namespace string, g rules.Group) (*change, error) {
	marks, err := o.marks()
	if err != nil {
		return nil, err
	}
	groups, i := slices.Clone(o.Spec.Groups), o.index(g.Name)
	if i < 0 {
		i, groups = len(groups), append(groups, group{})
	}
	if groups[i], marks.Groups[g.Name] = groups[i].replacedBy(g); !g.Exists() {
		groups = slices.Delete(groups, i, i+1)
	}
	maps.DeleteFunc(marks.Groups, func(name string, entries []entry) bool {
		return len(entries) == 0 || name != g.Name && o.index(name) < 0
	})
	if marks.Namespace = ""; namespace != o.Metadata.Name {
		marks.Namespace = namespace
	}

	c := newChange(o)
	c.Spec = &spec{Groups: groups}
	text := marks.annotation()
	if text != nil || o.exists() {
		c.Metadata.Annotations = map[string]*string{marksAnnotation: text}
	}
	annotations := map[string]string{}
	maps.Copy(annotations, o.Metadata.Annotations)
	annotations[marksAnnotation] = *cmp.Or(text, new(""))
	if validation.ValidateAnnotationsSize(annotations) != nil {
		return nil, problem.Errorf(problem.ErrRejected, "the ownership marks of the PrometheusRule %s would outgrow "+
			"the 256 KiB that Kubernetes allows for annotations; %s", o.Metadata.Name, spreadOut)
	}
	// An object that is too large already may still shrink.
	if size := c.Spec.fileSize(); size > largestFile && size > o.Spec.fileSize() {
		return nil, tooLarge(o.Metadata.Name)
	}
	return c, nil
}

// largestFile is the operator's limit of 512 KiB, less a margin for the labels that it can add.
// It drops a larger object whole.
const largestFile = 500 << 10

const spreadOut = "put some of its groups in another ruler namespace"

func tooLarge(name string) error {
	return problem.Errorf(problem.ErrRejected, "the PrometheusRule %s would have over %d KiB of rules, which is "+
		"as much as the operator loads from one object; %s", name, largestFile>>10, spreadOut)
}

// fileSize gives the size of the rule file that the operator makes.
func (s spec) fileSize() int {
	// Text that cannot be encoded is reported when it is sent.
	text, _ := json.Marshal(s)
	text, _ = yaml.JSONToYAML(text)
	return len(text)
}

// Render gives the PrometheusRule with a ruler namespace's groups, which have no marks.
func Render(namespace string, groups []rules.Group) (*monitoringv1.PrometheusRule, error) {
	o := &monitoringv1.PrometheusRule{
		TypeMeta: metav1.TypeMeta{
			APIVersion: monitoringv1.SchemeGroupVersion.String(), Kind: monitoringv1.PrometheusRuleKind,
		},
		ObjectMeta: metav1.ObjectMeta{Name: ObjectName(namespace)},
	}
	var whole spec
	for _, g := range groups {
		stored, _ := group{}.replacedBy(g)
		whole.Groups = append(whole.Groups, stored)
		for _, r := range stored.Rules {
			stored.RuleGroup.Rules = append(stored.RuleGroup.Rules, r.Rule)
		}
		o.Spec.Groups = append(o.Spec.Groups, stored.RuleGroup)
	}
	if whole.fileSize() > largestFile {
		return nil, tooLarge(o.Name)
	}
	return o, nil
}
