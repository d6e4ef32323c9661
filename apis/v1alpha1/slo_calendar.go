package v1alpha1

// A Calendar gives an SLO a new error budget for each period.
type Calendar struct {
	// Period is Day, Week, Month, Quarter or Year. A week begins on Monday, and
	// every period at midnight, unless start says otherwise.
	// +kubebuilder:validation:Enum=Day;Week;Month;Quarter;Year
	Period string `json:"period"`

	// TimeZone is a name of the IANA database, such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// Count makes the budget last this many periods, up to a year in all. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=366
	// +optional
	Count int `json:"count,omitempty"`

	// Start is the local time at which any one period begins, such as
	// 2026-04-01T00:00 for a year from April to March.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Start string `json:"start,omitempty"`
}
