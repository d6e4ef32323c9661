package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// A Resource is a managed resource of any kind here.
//
// +kubebuilder:object:generate=false
type Resource interface {
	resource.ModernManaged
	// KindName returns the kind's name, even where TypeMeta is empty.
	KindName() string
	// DefaultExternalName is the external name of an object without one.
	DefaultExternalName() string
	// Links lists the references that the spec makes.
	Links() []Link
	// Related returns the part of the status that lists the object's relations.
	Related() *Relations
	GetLastHandledReconcileAt() string
}

// A Link is the three ways in which a spec can point at another object.
//
// +kubebuilder:object:generate=false
type Link struct {
	// Field is the plain field; the other two add Ref and Selector to it.
	Field string
	// OnlyRef is set if there are no other ways, and Field is that of the reference.
	OnlyRef bool
	Kind    string
	// Name is the plain field's value, and Default applies if no field is set.
	Name     string
	Default  string
	Ref      *xpv2.Reference
	Selector *xpv2.Selector
}

// Relations are the references to and from an object.
type Relations struct {
	// Uses lists the objects that this one refers to, as Kind/name.
	// +optional
	Uses []string `json:"uses,omitempty"`

	// Users lists the objects in this Kubernetes namespace that refer to this
	// one, as Kind/name. Its deletion waits for them.
	// +optional
	Users []string `json:"users,omitempty"`
}
