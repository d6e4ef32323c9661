package backend

import (
	"fmt"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// Capabilities are the ways in which kinds of server differ. Code outside a
// backend's package asks these, and never the server's name.
type Capabilities struct {
	// ConditionalWrite is set if the server refuses a write that is based on an
	// old read. No update can then be lost, even without a lock.
	ConditionalWrite bool
	// CutAnswersParse is set if an answer that is cut short can still be decoded,
	// as YAML can. A write is then based only on two reads that agree.
	CutAnswersParse bool
	// CachedReads is set if a read may lack a write that has ended. Even under a lock,
	// another cluster can then replace that write, so it is checked again later.
	CachedReads bool

	// The rest is for rulers.

	// OneSharePerGroup is set if a group can hold the rules of only one object in
	// one cluster. Clusters' copies are then not folded into one.
	OneSharePerGroup bool
	// NamespaceGroupLimits is set if a namespace can have its own limit on groups, which
	// replaces the tenant's and is refused in the same words.
	NamespaceGroupLimits bool
	// SilentIntegrations are the types of integration that the server's Alertmanager
	// stores and never sends.
	SilentIntegrations []string
	// NoGroupLimit is set if the server has no limit on groups to be found out.
	NoGroupLimit bool
	// DroppedSettings has the group settings that the server would not store, by
	// their names in the API. Each comes with the message for a user who sets it.
	DroppedSettings map[string]string
	// ReservedLabels and ReservedAnnotations are names that a rule must not have.
	// Each comes with a clause that says why, such as "which holds its mark".
	ReservedLabels      map[string]string
	ReservedAnnotations map[string]string
	// NamespaceLabel is a label that the server adds to each alert, with the
	// group's namespace as its value.
	NamespaceLabel string
	// GroupLabel is a label that the server adds to each alert, with the group's name as its value.
	GroupLabel string
	// MetricsQL is set if the server evaluates rules as VictoriaMetrics does.
	MetricsQL bool
	// LocalSeries is set if the rules read series that do not have the server's external labels.
	LocalSeries bool
	// NamespaceIsFileName is set if the server saves each namespace to a file of
	// that name, which must then pass rules.ValidateFileName.
	NamespaceIsFileName bool
	// NamespaceHasNoSlash is set if the server cannot list a namespace with a slash.
	NamespaceHasNoSlash bool
	// LegacyNames is set if the server by default refuses metric and label names with
	// other characters than letters, digits and underscores.
	LegacyNames bool
	// MissingVariables are Prometheus's template variables that the server does not define.
	MissingVariables []string
	// PartialKeepFiring is set if keep_firing_for does not hold for a series that vanishes
	// while another fires.
	PartialKeepFiring bool
	// RecordingHealthOptional is set if the server may never report that a recording rule ran.
	RecordingHealthOptional bool
	// HostedRuleQuota is the most rules that the server's free hosted plan allows, or zero.
	HostedRuleQuota int
	// NoAlertsSeries is set if the server does not record the series ALERTS.
	NoAlertsSeries bool
	// BuiltIntoGrafana is set if the ruler belongs to a Grafana organisation, and
	// notifies through that organisation's tree instead of an Alertmanager.
	BuiltIntoGrafana bool
}

// An Identity tells tenants apart. Two provider configs reach the same tenant
// if their identities are equal.
type Identity struct {
	// API is ruler, Alertmanager or Grafana.
	API string
	// URL has no trailing slash.
	URL    string
	Tenant string
	// OrgID is a Grafana's organisation, or zero for the credentials' own.
	OrgID int64
	// Account names the Secret with the credentials if neither Tenant nor OrgID is
	// set, since the credentials then choose the tenant.
	Account string
	// Objects says where in Kubernetes the content is stored, if it is. It is a namespace,
	// or a namespace, Secret and key with slashes between them.
	Objects string
}

// NewIdentity returns an Identity in its one spelling.
func NewIdentity(api, url, tenant string, orgID int64, account string) Identity {
	id := Identity{API: api, URL: strings.TrimRight(url, "/"), Tenant: tenant, OrgID: orgID}
	if tenant == "" && orgID == 0 {
		id.Account = account
	}
	return id
}

// AnyAccount gives the identity that all tenants have which may be this one.
// Nothing tells whether two sets of credentials lead to the same tenant.
func (id Identity) AnyAccount() Identity {
	id.Account = ""
	return id
}

// String names the tenant for people.
func (id Identity) String() string {
	switch name := id.API + " at " + id.URL; {
	case id.Objects != "":
		return name + ", stored in " + id.Objects
	case id.Tenant != "":
		return name + ", tenant " + id.Tenant
	case id.OrgID != 0:
		return fmt.Sprintf("%s, organisation %d", name, id.OrgID)
	default:
		return name
	}
}

// A Server is all that it takes to reach one tenant.
type Server struct {
	Identity
	// Driver is a ruler's flavor, or the name of a routing backend.
	Driver string
	Access Access
	// DataSource is the UID of the data source on which Grafana runs rules, or ""
	// for its default.
	DataSource string
	// PathPrefix is the path of a ruler's Prometheus API, or of an Alertmanager's own
	// API. It is "" for the server's default.
	PathPrefix string
	// SilentIntegrations is the capability of that name, for an Alertmanager.
	SilentIntegrations []string
	// Storage is set for a server that gets its content from Kubernetes objects.
	Storage Storage
	// RulesURL is where such a server reports the health of its rules, if that is not URL.
	RulesURL string
}

// Storage is a place in a Kubernetes cluster.
type Storage struct {
	Namespace string
	// Labels are for the objects that are created there.
	Labels map[string]string
	// Secret, Key and MountPath are those of an Alertmanager's configuration.
	Secret, Key, MountPath string
	// Kubeconfig leads to the cluster. It is empty for the one that the provider config is in.
	Kubeconfig []byte
	// Cluster follows from Kubeconfig, and must be set before a driver opens the server.
	Cluster *rest.Config `json:"-"`
}

// A Driver is one kind of server. T is Ruler or Router.
type Driver[T any] struct {
	// Name is the value that selects it in a provider config or an object.
	Name string
	// Capabilities are those that are known without asking the server.
	Capabilities Capabilities
	// Open makes no request.
	Open func(Server) (T, error)
	// CheckRule is optional. It says what a ruler of this kind cannot load in a valid rule, and
	// the fix, in words that can follow the rule's name.
	CheckRule func(rules.Rule) error
}
