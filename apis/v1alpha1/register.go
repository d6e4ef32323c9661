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

// The kinds' names.
const (
	ServiceLevelObjectiveKind = "ServiceLevelObjective"
	RuleGroupKind             = "RuleGroup"
	RuleNamespaceKind         = "RuleNamespace"
	NotificationPolicyKind    = "NotificationPolicy"
	NotificationRouteKind     = "NotificationRoute"
	ContactPointKind          = "ContactPoint"
	MuteTimingKind            = "MuteTiming"
	ProviderConfigKind        = "ProviderConfig"
	ClusterProviderConfigKind = "ClusterProviderConfig"
	ProviderConfigUsageKind   = "ProviderConfigUsage"
)

// AddToScheme registers the kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&ServiceLevelObjective{}, &ServiceLevelObjectiveList{},
		&RuleGroup{}, &RuleGroupList{},
		&RuleNamespace{}, &RuleNamespaceList{},
		&NotificationPolicy{}, &NotificationPolicyList{},
		&NotificationRoute{}, &NotificationRouteList{},
		&ContactPoint{}, &ContactPointList{},
		&MuteTiming{}, &MuteTimingList{},
		&ProviderConfig{}, &ProviderConfigList{},
		&ClusterProviderConfig{}, &ClusterProviderConfigList{},
		&ProviderConfigUsage{}, &ProviderConfigUsageList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
