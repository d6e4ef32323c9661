package v1alpha1

// GrafanaConfig is one organisation of a Grafana.
//
// +kubebuilder:validation:XValidation:rule="has(self.orgId) == has(oldSelf.orgId) && (!has(self.orgId) || self.orgId == oldSelf.orgId)",message="is immutable, since the routes would stay behind in the old organisation; create a new config",fieldPath=".orgId"
type GrafanaConfig struct {
	// URL is Grafana's address, with its sub-path if it has one, and without /api.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')",message="must be an http or https URL with no query; put a user and password in credentials"
	URL string `json:"url"`

	// OrgID selects the organisation, and cannot be changed. Leave it out for the one that the
	// credentials belong to.
	// +kubebuilder:validation:Minimum=1
	// +optional
	OrgID int64 `json:"orgId,omitempty"`

	Access `json:",inline"`
}

// AlertmanagerConfig is one tenant of Mimir's or Cortex's Alertmanager, or a plain Alertmanager.
//
// +kubebuilder:validation:XValidation:rule="has(self.tenant) == has(oldSelf.tenant) && (!has(self.tenant) || self.tenant == oldSelf.tenant)",message="is immutable, since the routes would stay behind in the old tenant; create a new config",fieldPath=".tenant"
// +kubebuilder:validation:XValidation:rule="has(self.configSecret) == has(oldSelf.configSecret)",message="cannot be added or removed, since the routes would stay behind; create a new config",fieldPath=".configSecret"
type AlertmanagerConfig struct {
	// URL is the server's address, without an API path such as /alertmanager.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')",message="must be an http or https URL with no query; put a user and password in credentials"
	URL string `json:"url"`

	// ConfigSecret is for a plain Alertmanager, which has no API for its configuration. The
	// provider edits this Secret instead, and asks url whether the result has been loaded.
	// +optional
	ConfigSecret *ConfigSecret `json:"configSecret,omitempty"`

	// Tenant is sent as X-Scope-OrgID, and cannot be changed. Leave it out if a gateway sets
	// it.
	// +kubebuilder:validation:MaxLength=150
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9!._*'()-]+$`
	// +optional
	Tenant string `json:"tenant,omitempty"`

	// Prefix is the server's -http.alertmanager-http-prefix, if that is not /alertmanager. The
	// commands why and drill read alerts and silences there. With configSecret it defaults to
	// none.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/[A-Za-z0-9._~/-]*$`
	// +optional
	Prefix string `json:"prefix,omitempty"`

	// ExtraIntegrations are the types among incidentio, jira, mattermost and rocketchat
	// that this Alertmanager does send. Beside a Mimir ruler they are otherwise refused,
	// since Mimir stores them and notifies nobody.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Enum=incidentio;jira;mattermost;rocketchat
	// +optional
	ExtraIntegrations []string `json:"extraIntegrations,omitempty"`

	Access `json:",inline"`
}
