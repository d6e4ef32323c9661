package convert

import (
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// An operatorRole is what the operator's Alertmanager object says about one AlertmanagerConfig.
type operatorRole struct {
	server input.Doc
	// confined is set if the operator adds the matcher on the object's namespace.
	confined bool
	// isRoot is set for the object that stands in place of an alertmanager.yml.
	isRoot     bool
	unselected bool
}

func (c *converter) isRoot(config, server input.Doc) bool {
	name := server.Text("spec.alertmanagerConfiguration.name")
	return name != "" && name == config.Text("metadata.name") && c.namespaceOf(server) == c.namespaceOf(config)
}

func (u unitBuilder) operatorRole() operatorRole {
	server, found := u.useOne("", u.ofKind("Alertmanager"))
	if !found {
		u.warnOnce("metadata.namespace", "becomes a matcher, here and in all that follow, as it does by the "+
			"operator's default; if yours has another alertmanagerConfigMatcherStrategy, "+
			"add the Alertmanager object to the input")
		return operatorRole{confined: true}
	}
	at, beside := u.from(server, "spec"), u.namespaceOf(server) == u.namespaceOf(u.doc)
	if u.isRoot(u.doc, server) {
		return operatorRole{server: server, isRoot: true}
	}
	role := operatorRole{server: server, unselected: !at.in("alertmanagerConfigSelector").selectsLabels(u.doc)}
	if !role.unselected {
		u.warnIfIgnored(at, beside)
	}
	const field = "alertmanagerConfigMatcherStrategy.type"
	switch strategy := server.Text("spec." + field); strategy {
	case "", "OnNamespace":
		role.confined = true
	case "OnNamespaceExceptForAlertmanagerNamespace":
		role.confined = !beside
	case "None":
	default:
		at.fail(field, "is %q; use OnNamespace, OnNamespaceExceptForAlertmanagerNamespace or None", strategy)
	}
	return role
}

// warnIfIgnored warns of a config that has perhaps never had an effect, and will have one now.
// beside is set if it is in the Alertmanager's own namespace.
func (u unitBuilder) warnIfIgnored(spec unitBuilder, beside bool) {
	const namespaces = "alertmanagerConfigNamespaceSelector"
	const fix = "; it is converted, so leave it out if it is not wanted"
	switch {
	case !spec.has("alertmanagerConfigSelector"):
		u.warn("", "is ignored by the operator, since the Alertmanager has no alertmanagerConfigSelector%s", fix)
	case !spec.has(namespaces) && !beside:
		u.warn("metadata.namespace", "is ignored by the operator, since the Alertmanager has no %s%s", namespaces, fix)
	case spec.has(namespaces) && len(spec.node(namespaces).Content) > 0:
		u.warn("metadata.namespace", "may not match the Alertmanager's %s, which convert cannot tell%s",
			namespaces, fix)
	}
}

// selectsLabels reports whether the label selector at this place, if there is one, matches a document.
func (u unitBuilder) selectsLabels(d input.Doc) bool {
	var in labelSelector
	u.decode(&in, input.Error)
	spec := &metav1.LabelSelector{MatchLabels: in.MatchLabels}
	for _, e := range in.MatchExpressions {
		spec.MatchExpressions = append(spec.MatchExpressions, metav1.LabelSelectorRequirement{
			Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator), Values: e.Values,
		})
	}
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		u.fail("", "is no label selector (%v); correct it", err)
		return true
	}
	has := labels.Set{}
	for key, value := range input.Entries(d.At("metadata.labels")) {
		has[key.Value] = value.Value
	}
	return selector.Matches(has)
}

// operatorBase converts what the Alertmanager object adds to the config that is its root.
func (u unitBuilder) operatorBase(c *operatorConfig) {
	base := u.from(c.server, "spec.alertmanagerConfiguration")
	if base.has("global") {
		base.failUnlessLossy("global", "has settings that receivers inherit, and they are not carried over from "+
			"this place; write them into the receivers")
	}
	var refs []struct {
		ConfigMap *grafanaKeyRef `yaml:"configMap"`
		Secret    *grafanaKeyRef `yaml:"secret"`
	}
	base.in("templates").decode(&refs, input.Error)
	var files []foundTemplate
	for i, source := range refs {
		at, kind, ref := base.in(input.Index("templates", i)), "ConfigMap", source.ConfigMap
		if ref == nil {
			kind, ref = "Secret", source.Secret
		}
		if ref == nil {
			at.fail("", "set configMap or secret")
		} else if text, ok := at.storedValue(kind, *ref); ok {
			files = append(files, foundTemplate{TemplateFile{path.Join(ref.Name, ref.Key), text}, at})
		}
	}
	u.definitions = merged(u.definitions, addTemplates(files, metadata{Namespace: c.Namespace}))
}

// storedValue gives one key of a ConfigMap or a Secret of the input.
func (u unitBuilder) storedValue(kind string, ref grafanaKeyRef) (text string, ok bool) {
	if d, found := u.useOne("", u.named(kind, ref.Name)); found {
		text, ok = u.storedFiles(d)[ref.Key]
	}
	if !ok {
		u.fail("", "is the key %q of the %s %q, which is not in the input; add it, and its value is copied",
			ref.Key, kind, ref.Name)
	}
	return text, ok
}
