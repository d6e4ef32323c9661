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
	secretName = regexp.MustCompile(`(password|secrets?|token|tokenid|credentials|authorization|webhookurl|proxyconnectheader|` +
		`(api|integration|routing|service|user|access|secret|client|certificate)key)$|^(key|url)$`)
	hasPassword = regexp.MustCompile(`^\w+://[^/]*@`)
	separators  = strings.NewReplacer("_", "", "-", "")
	notInKey    = regexp.MustCompile(`[^\w.-]`)
)

func isSecretName(key string) bool {
	return secretName.MatchString(separators.Replace(strings.ToLower(key)))
}

// A contact is a ContactPoint in the making, and the Secret for what it must not show.
type contact struct {
	point   *v1alpha1.ContactPoint
	secrets map[string]string
	// from is its first source, and parts has the source of each integration.
	from  input.Doc
	parts map[string]place
}

func (u unit) newContact(meta metav1.ObjectMeta, backend v1alpha1.Backend) *contact {
	o := &v1alpha1.ContactPoint{ObjectMeta: meta}
	o.ForProvider.RoutingOptions = u.options(backend)
	return &contact{point: o, secrets: map[string]string{}, from: u.doc, parts: map[string]place{}}
}

func (c *contact) secretName() string {
	return c.point.Name[:min(len(c.point.Name), 230)] + "-contact-point"
}

// ref names the key for a setting of the integration that is added next.
func (c *contact) ref(kind, path string) v1alpha1.LocalSecretKeyRef {
	key := kind + "-" + strconv.Itoa(len(c.point.ForProvider.Integrations)) + "." + path
	return v1alpha1.LocalSecretKeyRef{Name: c.secretName(), Key: notInKey.ReplaceAllString(key, "_")}
}

// integrate adds an integration, with its secret settings moved to the Secret.
func (u unit) integrate(c *contact, in v1alpha1.Integration, settings *yaml.Node) {
	if in.SecretSettings == nil {
		in.SecretSettings = map[string]v1alpha1.LocalSecretKeyRef{}
	}
	if !input.IsNull(settings) && settings.Kind != yaml.MappingNode {
		u.fail("", "%s", input.Mismatch(settings, input.Mapping))
		return
	}
	if plain := u.extract(c, &in, settings, ""); len(plain.Content) > 0 {
		in.Settings = &apiextensionsv1.JSON{Raw: u.asJSON(plain)}
	}
	p := &c.point.ForProvider
	c.parts[input.Index("integrations", len(p.Integrations))] = u.place
	p.Integrations = append(p.Integrations, in)
}

// extract gives a mapping without its secrets.
func (u unit) extract(c *contact, in *v1alpha1.Integration, settings *yaml.Node, parent string) *yaml.Node {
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
			if value = u.extract(c, in, value, path); len(value.Content) == 0 && hasUnder(in.SecretSettings, path) {
				continue
			}
		case !secret || input.IsNull(value) || value.Kind == yaml.ScalarNode && value.Value == "":
		case value.Kind != yaml.ScalarNode && takesJSON(c, *in, path) && !strings.Contains(key.Value, "."):
			ref := c.ref(in.Type, path)
			in.SecretSettings[path], c.secrets[ref.Key] = ref, string(u.asJSON(value))
			continue
		case value.Kind != yaml.ScalarNode || strings.Contains(key.Value, "."):
			u.lose(path, "is secret, but secretSettings cannot reach into a list or past a dot in a key, so it would stay in clear; move it to a plain setting")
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
func takesJSON(c *contact, in v1alpha1.Integration, path string) bool {
	t := routing.AlertmanagerType(in.Type)
	for key := range strings.SplitSeq(path, ".") {
		t = routing.SettingType(t, key)
	}
	return c.point.ForProvider.Backend == v1alpha1.BackendAlertmanager &&
		t != nil && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map)
}

// asJSON reads a value as YAML 1.1, in which yes is true, as both source tools do.
func (u unit) asJSON(n *yaml.Node) []byte {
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

func (u unit) addContact(c *contact) {
	if len(c.secrets) > 0 {
		secret := &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Name: c.secretName(), Namespace: c.point.Namespace},
			StringData: c.secrets,
		}
		u.objects = append(u.objects, Object{Manifest: secret, from: u.place})
		u.warnOnce("", "the output has Secrets in clear; keep them out of version control, or encrypt them")
	}
	u.add(v1alpha1.ContactPointKind, c.point, nil)
	u.objects[len(u.objects)-1].parts = c.parts
}
