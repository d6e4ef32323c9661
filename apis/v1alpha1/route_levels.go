package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// A CRD's schema cannot be recursive, so each level that the API server checks
// has a type of its own. Code works on a RouteTree instead.

// A Route says where some alerts go, and has routes under it.
type Route struct {
	RouteFields `json:",inline"`

	// Routes are tried in order; the first that matches takes the alert.
	// +optional
	Routes []Route1 `json:"routes,omitempty"`
}

// Route1 is a route at depth 1.
type Route1 struct {
	RouteFields `json:",inline"`

	// Routes are tried in order; the first that matches takes the alert.
	// +optional
	Routes []Route2 `json:"routes,omitempty"`
}

// Route2 is a route at depth 2.
type Route2 struct {
	RouteFields `json:",inline"`

	// Routes are tried in order; the first that matches takes the alert.
	// +optional
	Routes []Route3 `json:"routes,omitempty"`
}

// Route3 is a route at depth 3.
type Route3 struct {
	RouteFields `json:",inline"`

	// Routes are tried in order; the first that matches takes the alert.
	// +optional
	Routes []Route4 `json:"routes,omitempty"`
}

// Route4 is a route at depth 4.
type Route4 struct {
	RouteFields `json:",inline"`

	// Routes are tried in order; the first that matches takes the alert.
	// +optional
	Routes []Route5 `json:"routes,omitempty"`
}

// Route5 is a route at depth 5.
type Route5 struct {
	RouteFields `json:",inline"`

	// Routes are tried in order; the first that matches takes the alert.
	// +optional
	Routes []Route6 `json:"routes,omitempty"`
}

// Route6 is a route at depth 6.
type Route6 struct {
	RouteFields `json:",inline"`

	// Routes have the same fields as this one. From this depth on they are
	// checked by the provider, not by the API server.
	// +kubebuilder:validation:items:Type=object
	// +optional
	Routes []apiextensionsv1.JSON `json:"routes,omitempty"`
}
