// Package routing models the notification configuration of a Grafana
// organisation or an Alertmanager tenant: its tree of routes, its receivers, timings,
// inhibitions and templates. It keeps ownership marks in the tree, applies claims with
// package ownership, and says where an alert would go. It does no I/O.
package routing

import "github.com/prometheus/common/model"

// A Dialect is a kind of backend.
type Dialect string

// The dialects.
const (
	Grafana      Dialect = "Grafana"
	Alertmanager Dialect = "Alertmanager"
)

// A Config is a backend's notification configuration, as it was read.
type Config struct {
	Dialect Dialect
	// Root is nil where the backend has no configuration yet.
	Root        *Route
	Receivers   []Receiver
	Timings     []Timing
	Inhibitions []Inhibition
	Templates   []Template
	// Unsupported has the kinds of share that the backend would not take or not apply. Each
	// comes with the reason and the fix.
	Unsupported map[string]string
	// UnseenTemplates is set if the backend also loads template files that cannot be read.
	UnseenTemplates bool
	// SilentIntegrations are the types that the backend stores and never sends.
	SilentIntegrations []string
	// Version is what the backend's client needs to base a write on this read.
	// It may hold secrets.
	Version string
}

// A Route is a node of the tree. A zero field is unset.
type Route struct {
	Receiver string `json:"receiver,omitempty"`
	// Matchers are those of every form that the backend has, in any order.
	Matchers []Matcher `json:"matchers,omitempty"`
	Continue bool      `json:"continue,omitempty"`
	// GroupBy is nil to inherit. Only Alertmanager tells empty from nil.
	GroupBy        []string        `json:"groupBy,omitzero"`
	GroupWait      *model.Duration `json:"groupWait,omitempty"`
	GroupInterval  *model.Duration `json:"groupInterval,omitempty"`
	RepeatInterval *model.Duration `json:"repeatInterval,omitempty"`
	MuteTimings    []string        `json:"muteTimings,omitempty"`
	ActiveTimings  []string        `json:"activeTimings,omitempty"`
	Routes         []Route         `json:"routes,omitempty"`

	// Stored is the node as the backend gave it, without the routes under it,
	// and empty for a new node. A client writes it back as it is if it still
	// says the same as the fields (see SameNode). If not, it writes the fields,
	// and keeps from Stored the keys that it does not know. An earlier root's
	// Stored is kept in a mark, so it may be older than the client.
	Stored string `json:"stored,omitempty"`
}

// A Matcher tests one label.
type Matcher struct {
	Name string `json:"name"`
	// Op is =, !=, =~ or !~.
	Op    string `json:"op"`
	Value string `json:"value"`
}

// A Receiver is a contact point.
type Receiver struct {
	Name string `json:"name"`
	// Integrations are in no particular order.
	Integrations []Integration `json:"integrations,omitempty"`
}

// Settings are a JSON object, as encoding/json decodes one. Their shape is the
// backend's own, and differs for each type of integration.
type Settings = map[string]any

// Redacted is what Grafana gives in place of a secret setting.
const Redacted = "[REDACTED]"

// An Integration is one way of notifying somebody.
type Integration struct {
	Type string `json:"type"`
	// Settings that were read from Alertmanager hold secrets in clear: never
	// show them.
	Settings Settings `json:"settings,omitempty"`
	// Secrets are further settings, by dotted path. They are never read back;
	// Merged gives what to write.
	Secrets map[string]Secret `json:"secrets,omitempty"`
	// JSONSecrets lists the paths in Secrets whose values are JSON, not text,
	// because the setting is a number, a switch, a list or a map.
	JSONSecrets []string `json:"-"`
	// DisableResolveMessage is Grafana's. Alertmanager has a setting instead.
	DisableResolveMessage bool `json:"disableResolveMessage,omitempty"`
	// UID and Editable are Grafana's, on what was read. What the provider writes
	// is not editable.
	UID      string `json:"-"`
	Editable bool   `json:"-"`
	// Source is set if Grafana provisions it from elsewhere, such as a file.
	Source string `json:"-"`
}

// A Timing is a mute timing, which Alertmanager calls a time interval. Its JSON
// is that of both backends.
type Timing struct {
	Name      string     `json:"name" yaml:"name"`
	Intervals []Interval `json:"time_intervals" yaml:"time_intervals"`
	// Version is Grafana's, on what was read.
	Version string `json:"version,omitempty" yaml:"-"`
	// Source is set if Grafana provisions it from elsewhere, such as a file.
	Source string `json:"-" yaml:"-"`
}

// An Interval is the times that fit all of its fields.
type Interval struct {
	Times       []TimeRange `json:"times,omitempty" yaml:"times,omitempty"`
	Weekdays    []string    `json:"weekdays,omitempty" yaml:"weekdays,omitempty"`
	DaysOfMonth []string    `json:"days_of_month,omitempty" yaml:"days_of_month,omitempty"`
	Months      []string    `json:"months,omitempty" yaml:"months,omitempty"`
	Years       []string    `json:"years,omitempty" yaml:"years,omitempty"`
	Location    string      `json:"location,omitempty" yaml:"location,omitempty"`
}

// A TimeRange is part of a day.
type TimeRange struct {
	Start string `json:"start_time" yaml:"start_time"`
	End   string `json:"end_time" yaml:"end_time"`
}

// A Change is one write. A backend that cannot make it at once goes in the
// order of the fields, and stops at the first failure.
type Change struct {
	// Base is the read that the change is based on.
	Base Config
	// These create or replace whole objects, by name, and an inhibition by its ID.
	PutTemplates   []Template
	PutReceivers   []Receiver
	PutTimings     []Timing
	PutInhibitions []Inhibition
	// Root replaces the whole tree, unless it is nil.
	Root            *Route
	DeleteReceivers []string
	DeleteTimings   []string
	// DeleteInhibitions has IDs.
	DeleteInhibitions []string
	DeleteTemplates   []string
}

// Puts reports whether the change writes anything but the tree.
func (c Change) Puts() bool {
	return len(c.PutTemplates)+len(c.PutReceivers)+len(c.PutTimings)+len(c.PutInhibitions) > 0
}

// Empty reports whether the change does nothing.
func (c Change) Empty() bool {
	return c.Root == nil && !c.Puts() &&
		len(c.DeleteReceivers)+len(c.DeleteTimings)+len(c.DeleteInhibitions)+len(c.DeleteTemplates) == 0
}

// An Address locates a configuration within a tenant, which has only one.
type Address struct{ Dialect Dialect }

func (a Address) String() string { return "the " + string(a.Dialect) + " configuration" }
