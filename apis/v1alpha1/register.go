// Package v1alpha1 holds the kinds of slo.m.crossplane.io.
//
// +kubebuilder:object:generate=true
// +groupName=slo.m.crossplane.io
// +versionName=v1alpha1
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind here.
var GroupVersion = schema.GroupVersion{Group: "slo.m.crossplane.io", Version: "v1alpha1"}

// knownTypes has an empty object and an empty list of every kind.
var knownTypes []runtime.Object

// register is called by the file of each kind.
func register(object, list runtime.Object) { knownTypes = append(knownTypes, object, list) }

// AddToScheme registers the kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, knownTypes...)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
