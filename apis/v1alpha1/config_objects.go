package v1alpha1

// RuleObjects says where rules are stored as PrometheusRule objects. Each ruler
// namespace is one object.
//
// +kubebuilder:validation:XValidation:rule="has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__) && has(self.kubeconfigSecretRef) == has(oldSelf.kubeconfigSecretRef)",message="cannot move to another namespace or cluster, since the rules would stay behind; create a new config"
type RuleObjects struct {
	// Namespace is the Kubernetes namespace of the objects. It is required in a
	// ClusterProviderConfig. In a ProviderConfig it defaults to the config's own, and
	// can be another only with kubeconfigSecretRef.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Labels are what the server's ruleSelector wants, such as release:
	// kube-prometheus-stack. They are put on the objects that the provider creates.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// KubeconfigSecretRef selects the kubeconfig of another cluster that holds the
	// objects, such as one with a central Thanos Ruler. It must embed its credentials.
	// +optional
	KubeconfigSecretRef *SecretKeyRef `json:"kubeconfigSecretRef,omitempty"`
}

// A ConfigSecret is the Secret from which a plain Alertmanager gets its configuration.
//
// +kubebuilder:validation:XValidation:rule="has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__) && self.name == oldSelf.name && self.key == oldSelf.key && has(self.kubeconfigSecretRef) == has(oldSelf.kubeconfigSecretRef)",message="cannot name another Secret or key, since the routes would stay behind; create a new config"
type ConfigSecret struct {
	// Namespace is required in a ClusterProviderConfig. In a ProviderConfig it defaults
	// to the config's own, and can be another only with kubeconfigSecretRef.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name is the Secret's name. The provider creates the Secret if there is none.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Key holds the configuration. The Secret's other keys are its template files.
	// +kubebuilder:default=alertmanager.yaml
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +optional
	Key string `json:"key,omitempty"`

	// MountPath is the folder in which the Alertmanager finds the Secret's keys as files.
	// The default, /etc/alertmanager/config, is right under prometheus-operator.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/[-._/a-zA-Z0-9]*$`
	// +optional
	MountPath string `json:"mountPath,omitempty"`

	// KubeconfigSecretRef selects the kubeconfig of another cluster that holds the
	// Secret. It must embed its credentials.
	// +optional
	KubeconfigSecretRef *SecretKeyRef `json:"kubeconfigSecretRef,omitempty"`
}

// kubeconfigs lists the Secrets with which the config reaches objects in other clusters.
func (s *ProviderConfigSpec) kubeconfigs() (refs []SecretRef) {
	if o := s.Ruler.Objects; o != nil && o.KubeconfigSecretRef != nil {
		refs = append(refs, o.KubeconfigSecretRef.SecretRef)
	}
	if a := s.Alertmanager; a != nil && a.ConfigSecret != nil && a.ConfigSecret.KubeconfigSecretRef != nil {
		refs = append(refs, a.ConfigSecret.KubeconfigSecretRef.SecretRef)
	}
	return refs
}
