package v1alpha1

// Alerting configures an SLO's alerts.
type Alerting struct {
	// Name is the name of the page and ticket alerts, by default ErrorBudgetBurn.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// Labels go on every alert, as plain text. They override the SLO's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations go on every alert. They may hold Prometheus templates.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// MinErrors keeps a page or ticket from firing on fewer failed events than
	// this in its long window. Use it for services with little traffic.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinErrors int64 `json:"minErrors,omitempty"`

	// Page is the alert for a fast burn, with severity critical.
	// +optional
	Page BurnTier `json:"page,omitzero"`

	// Ticket is the alert for a slow burn, with severity warning.
	// +optional
	Ticket BurnTier `json:"ticket,omitzero"`

	// Absent is SLOMetricAbsent, with severity warning. It fires when the
	// indicator has had no series for two minutes.
	// +optional
	Absent Tier `json:"absent,omitzero"`

	// Exhausted is ErrorBudgetExhausted, with severity warning. It exists only
	// if this field is set; {} is enough.
	// +optional
	Exhausted *Tier `json:"exhausted,omitempty"`
}

// A Tier configures one alert.
type Tier struct {
	// Disabled leaves the alert out.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// Labels go on this alert, as plain text, and override those set elsewhere. Set severity
	// here.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations go on this alert, and override alerting.annotations.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// A BurnTier is an alert on how fast the budget is spent.
type BurnTier struct {
	Tier `json:",inline"`

	// Windows replace the default pairs of a short and a long window. The alert fires when the
	// condition of any pair holds.
	// +kubebuilder:validation:MaxItems=4
	// +optional
	Windows []BurnWindow `json:"windows,omitempty"`
}

// A BurnWindow is one condition of a burn alert.
type BurnWindow struct {
	// Short is the window over which the burn must still be going on.
	Short Duration `json:"short"`

	// Long is the window over which budgetPercent must have been spent.
	Long Duration `json:"long"`

	// BudgetPercent is a percentage of the whole error budget, such as 2.
	// +kubebuilder:validation:XValidation:rule="self > 0.0 && self <= 100.0",message="must be a percentage, such as 2"
	BudgetPercent float64 `json:"budgetPercent"`
}
