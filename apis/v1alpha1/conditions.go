package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// TypeEvaluating says whether the ruler runs the rules and finds data.
const TypeEvaluating xpv2.ConditionType = "Evaluating"

// TypeRouted says which receivers an SLO's page would reach.
const TypeRouted xpv2.ConditionType = "Routed"

// TypeWithinBudget says whether an SLO has error budget left.
const TypeWithinBudget xpv2.ConditionType = "WithinBudget"

// Reasons for Ready to be false.
const (
	// ReasonInvalid means that the spec must be corrected.
	ReasonInvalid xpv2.ConditionReason = "Invalid"
	// ReasonWaiting means that something else is in the way, or is missing.
	ReasonWaiting xpv2.ConditionReason = "Waiting"
	// ReasonConflict means that another cluster uses this cluster's name.
	ReasonConflict xpv2.ConditionReason = "Conflict"
	// ReasonRejected means that the backend refuses the content.
	ReasonRejected xpv2.ConditionReason = "Rejected"
	// ReasonInUse means that a deletion waits for the object's users.
	ReasonInUse xpv2.ConditionReason = "InUse"
)

// Reasons for Ready to be unknown.
const (
	// ReasonUnreachable means that the backend or the lock gave no usable answer.
	ReasonUnreachable xpv2.ConditionReason = "Unreachable"
	// ReasonUnauthorized means that the backend refuses the credentials.
	ReasonUnauthorized xpv2.ConditionReason = "Unauthorized"
	// ReasonConfigError means that the provider config or its Secrets are unusable.
	ReasonConfigError xpv2.ConditionReason = "ConfigError"
	// ReasonContended means that other writers changed the document during every attempt.
	ReasonContended xpv2.ConditionReason = "Contended"
	// ReasonKubernetesError means that a request to this cluster's API server failed.
	ReasonKubernetesError xpv2.ConditionReason = "KubernetesError"
)

// Reasons for UpToDate to be false.
const (
	// ReasonSuperseded means that another version is live.
	ReasonSuperseded xpv2.ConditionReason = "Superseded"
	// ReasonNoRoom means that the group cannot hold this version beside the live one.
	ReasonNoRoom xpv2.ConditionReason = "NoRoom"
)

// Reasons for Evaluating.
const (
	// ReasonHealthy means that every rule's last evaluation succeeded.
	ReasonHealthy xpv2.ConditionReason = "Healthy"
	// ReasonNotLoaded means that the ruler has not run the stored rules yet.
	ReasonNotLoaded xpv2.ConditionReason = "NotLoaded"
	// ReasonFailing means that a rule's last evaluation failed.
	ReasonFailing xpv2.ConditionReason = "Failing"
	// ReasonNoData means that an SLO's indicator selects no series.
	ReasonNoData xpv2.ConditionReason = "NoData"
	// ReasonShortRetention means that the rules are healthy, but the server keeps its series
	// for less than the SLO's window.
	ReasonShortRetention xpv2.ConditionReason = "ShortRetention"
)

// Reasons for Routed.
const (
	// ReasonReceived means that the page reaches a receiver that sends it on.
	ReasonReceived xpv2.ConditionReason = "Received"
	// ReasonNoReceiver means that nobody would be notified of the page.
	ReasonNoReceiver xpv2.ConditionReason = "NoReceiver"
	// ReasonOtherBackend means that the ruler does not notify the config's routing backend.
	ReasonOtherBackend xpv2.ConditionReason = "OtherBackend"
	// ReasonNoPage means that the SLO has no page to route.
	ReasonNoPage xpv2.ConditionReason = "NoPage"
)

// Reasons for WithinBudget. While it is unknown, it has the reason of Evaluating or of Ready.
const (
	// ReasonBudgetLeft means that the SLO meets its target over its window.
	ReasonBudgetLeft xpv2.ConditionReason = "BudgetLeft"
	// ReasonBudgetSpent means that it does not.
	ReasonBudgetSpent xpv2.ConditionReason = "BudgetSpent"
)
