package convert

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

var (
	// secretName matches the settings that either backend treats as secret, in
	// lower case and without _ and -. A webhook's URL is one: it often has a token.
	secretName = regexp.MustCompile(
		`(password|secrets?|token|tokenid|credentials|authorization|webhookurl|proxyconnectheader|` +
			`(api|integration|routing|service|user|access|secret|client|certificate)key)$|^(key|url)$`)
	hasPassword = regexp.MustCompile(`^\w+://[^/]*@`)
	separators  = strings.NewReplacer("_", "", "-", "")
	notInKey    = regexp.MustCompile(`[^\w.-]`)
)

func isSecretName(key string) bool {
	return secretName.MatchString(separators.Replace(strings.ToLower(key)))
}

// A contactBuilder collects a ContactPoint's integrations, and the values that go into its Secret.
type contactBuilder struct {
	point   *v1alpha1.ContactPoint
	secrets map[string]string
	// from is the first document of the contact point, and parts has the source of each
	// integration.
	from  input.Doc
	parts map[string]location
}

func (u unitBuilder) newContact(meta metav1.ObjectMeta, backend v1alpha1.Backend) *contactBuilder {
	o := &v1alpha1.ContactPoint{ObjectMeta: meta}
	o.ForProvider.RoutingOptions = u.options(backend)
	return &contactBuilder{point: o, secrets: map[string]string{}, from: u.doc, parts: map[string]location{}}
}

func (c *contactBuilder) secretName() string {
	return c.point.Name[:min(len(c.point.Name), 230)] + "-contact-point"
}

// ref gives the Secret and key for a setting of the integration that is added next.
func (c *contactBuilder) ref(kind, path string) v1alpha1.LocalSecretKeyRef {
	key := kind + "-" + strconv.Itoa(len(c.point.ForProvider.Integrations)) + "." + path
	return v1alpha1.LocalSecretKeyRef{Name: c.secretName(), Key: notInKey.ReplaceAllString(key, "_")}
}

// addIntegration adds an integration, and moves its secret settings to the Secret.
func (u unitBuilder) addIntegration(c *contactBuilder, in v1alpha1.Integration, settings *yaml.Node) {
	if in.SecretSettings == nil {
		in.SecretSettings = map[string]v1alpha1.LocalSecretKeyRef{}
	}
	if !input.IsNull(settings) && settings.Kind != yaml.MappingNode {
		u.fail("", "%s", input.Mismatch(settings, input.Mapping))
		return
	}
	if plain := u.withoutSecrets(c, &in, settings, ""); len(plain.Content) > 0 {
		in.Settings = &apiextensionsv1.JSON{Raw: u.asJSON(plain)}
	}
	p := &c.point.ForProvider
	c.parts[input.Index("integrations", len(p.Integrations))] = u.location
	p.Integrations = append(p.Integrations, in)
}

// withoutSecrets moves a mapping's secret settings to the Secret, and gives the others.
func (u unitBuilder) withoutSecrets(
	c *contactBuilder, in *v1alpha1.Integration, settings *yaml.Node, parent string,
) *yaml.Node {
	plain := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range input.Entries(settings) {
		path := input.Join(parent, key.Value)
		secret := isSecretName(key.Value) || hasPassword.MatchString(value.Value) ||
			in.Type == "slack" && path == "api_url" || in.Type == "jira" && path == "user"
		_, overridden := in.SecretSettings[path]
		switch {
		case overridden:
			continue
		case value.Kind == yaml.MappingNode && key.Value != "proxy_connect_header" && !strings.Contains(key.Value, "."):
			if value = u.withoutSecrets(c, in, value, path); len(value.Content) == 0 &&
				hasUnder(in.SecretSettings, path) {
				continue
			}
		case !secret || input.IsNull(value) || value.Kind == yaml.ScalarNode && value.Value == "":
		case value.Kind != yaml.ScalarNode && takesJSON(c, *in, path) && !strings.Contains(key.Value, "."):
			ref := c.ref(in.Type, path)
			in.SecretSettings[path], c.secrets[ref.Key] = ref, string(u.asJSON(value))
			continue
		case value.Kind != yaml.ScalarNode || strings.Contains(key.Value, "."):
			u.failUnlessLossy(path, "is secret, but secretSettings cannot reach into a list or past a dot in a key, "+
				"so it would stay in clear; move it to a plain setting")
		default:
			ref := c.ref(in.Type, path)
			in.SecretSettings[path], c.secrets[ref.Key] = ref, value.Value
			continue
		}
		plain.Content = append(plain.Content, key, value)
	}
	return plain
}

// takesJSON reports whether the provider reads the setting's Secret as JSON,
// which it does where Alertmanager has a list or a map.
func takesJSON(c *contactBuilder, in v1alpha1.Integration, path string) bool {
	t := routing.AlertmanagerType(in.Type)
	for key := range strings.SplitSeq(path, ".") {
		t = routing.SettingType(t, key)
	}
	return c.point.ForProvider.Backend == v1alpha1.BackendAlertmanager &&
		t != nil && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map)
}

// asJSON reads a value as YAML 1.1, in which yes is true, as both source tools do.
func (u unitBuilder) asJSON(n *yaml.Node) []byte {
	text, err := yaml.Marshal(n)
	if err == nil {
		text, err = kyaml.YAMLToJSON(text)
	}
	if err != nil {
		u.fail("", "cannot be written as JSON (%v); correct it", err)
	}
	return text
}

func hasUnder(settings map[string]v1alpha1.LocalSecretKeyRef, parent string) bool {
	for path := range settings {
		if strings.HasPrefix(path, parent+".") {
			return true
		}
	}
	return false
}

func (u unitBuilder) addContact(c *contactBuilder) {
	if len(c.secrets) > 0 {
		secret := &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Name: c.secretName(), Namespace: c.point.Namespace},
			StringData: c.secrets,
		}
		u.objects = append(u.objects, Object{Manifest: secret, from: u.location})
		u.warnOnce("", "the output has Secrets in clear; keep them out of version control, or encrypt them")
	}
	u.add(v1alpha1.ContactPointKind, c.point, nil)
	u.objects[len(u.objects)-1].parts = c.parts
}
