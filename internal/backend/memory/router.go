package memory

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/prometheus/alertmanager/api/v2/models"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// RouterOptions configure a Router.
type RouterOptions struct {
	Capabilities backend.Capabilities
	// Config is the initial content. Its Dialect chooses which server is imitated.
	// A Grafana always has a root, and gets a new organisation's if there is none.
	Config routing.Config
}

// A Router implements backend.Router.
type Router struct {
	capabilities backend.Capabilities
	dialect      routing.Dialect

	mu sync.Mutex
	// config keeps each secret in its integration's Secrets.
	config routing.Config
	// versions counts the versions that have been given out.
	versions   int
	onAlerts   func(label, value string) (models.GettableAlerts, error)
	onSilences func() (models.GettableSilences, error)
}

// NewRouter returns a Router.
func NewRouter(o RouterOptions) *Router {
	r := &Router{capabilities: o.Capabilities, dialect: cmp.Or(o.Config.Dialect, routing.Alertmanager)}
	r.Replace(o.Config)
	return r
}

// Replace sets the whole content without any check. An empty Config wipes it.
func (r *Router) Replace(c routing.Config) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.config = copyConfig(c)
	r.config.Dialect, r.config.Version = r.dialect, r.nextVersion()
	if r.dialect != routing.Grafana {
		numbered(r.config.Inhibitions)
	}
	if r.dialect == routing.Grafana && c.Root == nil {
		r.config.Root = &routing.Route{Receiver: grafanaDefault, GroupBy: []string{"grafana_folder", "alertname"}}
		r.config.Receivers = put(r.config.Receivers, routing.Receiver{Name: grafanaDefault}, receiverName)
	}
}

// OnAlerts sets what Alerts gives. By default there are none.
func (r *Router) OnAlerts(answer func(label, value string) (models.GettableAlerts, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onAlerts = answer
}

// OnSilences sets what Silences gives. By default there are none.
func (r *Router) OnSilences(answer func() (models.GettableSilences, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onSilences = answer
}

func (r *Router) nextVersion() string {
	r.versions++
	return strconv.Itoa(r.versions)
}

// Capabilities implements backend.Router.
func (r *Router) Capabilities() backend.Capabilities { return r.capabilities }

// Close does nothing, so the content outlives a store that closes its backend.
func (r *Router) Close() {}

// Alerts implements backend.Router.
func (r *Router) Alerts(ctx context.Context, label, value string) (models.GettableAlerts, error) {
	r.mu.Lock()
	answer := r.onAlerts
	r.mu.Unlock()
	if err := ended(ctx); err != nil || answer == nil {
		return nil, err
	}
	return answer(label, value)
}

// Silences implements backend.Router.
func (r *Router) Silences(ctx context.Context) (models.GettableSilences, error) {
	r.mu.Lock()
	answer := r.onSilences
	r.mu.Unlock()
	if err := ended(ctx); err != nil || answer == nil {
		return nil, err
	}
	return answer()
}

// List implements backend.Router.
func (r *Router) List(ctx context.Context) (backend.Listing[routing.Address, routing.Config], error) {
	return backend.ListOne(ctx, r.Read, routing.Address{Dialect: r.dialect})
}

// Read implements backend.Router. Grafana hides secrets, and Alertmanager does not.
func (r *Router) Read(ctx context.Context, _ routing.Address) (routing.Config, error) {
	if err := ended(ctx); err != nil {
		return routing.Config{}, err
	}
	return r.read(r.dialect == routing.Grafana), nil
}

// Unredacted gives the content with its secrets in clear, even in Grafana's dialect.
func (r *Router) Unredacted() routing.Config { return r.read(false) }

func (r *Router) read(hideSecrets bool) routing.Config {
	r.mu.Lock()
	c := copyConfig(r.config)
	r.mu.Unlock()
	for _, receiver := range c.Receivers {
		for i, in := range receiver.Integrations {
			if len(in.Secrets) == 0 {
				continue
			}
			if hideSecrets {
				in.Secrets = copyMap(in.Secrets, func(routing.Secret) routing.Secret { return routing.Redacted })
				in.JSONSecrets = nil
			}
			in.Settings, in.Secrets, in.JSONSecrets = in.Merged(), nil, nil
			receiver.Integrations[i] = in
		}
	}
	return c
}

// Write implements backend.Router.
func (r *Router) Write(ctx context.Context, _ routing.Address, c routing.Change) error {
	if err := ended(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.capabilities.ConditionalWrite && c.Base.Version != r.config.Version {
		return problem.Errorf(problem.ErrConflict, "the tree has changed since it was read; this is retried")
	}
	if r.dialect == routing.Grafana {
		return r.writeInSteps(c)
	}
	return r.writeWhole(c)
}

// writeWhole replaces the configuration as Alertmanager does. The result is made
// from the change's base, so whatever was written since that read is lost.
func (r *Router) writeWhole(c routing.Change) error {
	next := routing.Config{
		Dialect: r.dialect, Root: cmp.Or(c.Root, c.Base.Root), Version: r.config.Version,
		Receivers: slices.Clone(c.Base.Receivers), Timings: slices.Clone(c.Base.Timings),
		Inhibitions: slices.Clone(c.Base.Inhibitions), Templates: slices.Clone(c.Base.Templates),
		Unsupported: r.config.Unsupported, UnseenTemplates: r.config.UnseenTemplates,
	}
	for _, t := range c.PutTemplates {
		next.Templates = sortBy(put(next.Templates, t, templateName), templateName)
	}
	for _, in := range c.PutInhibitions {
		if in.ID == "" {
			in.ID = strconv.Itoa(len(next.Inhibitions))
		}
		next.Inhibitions = put(next.Inhibitions, in, inhibitionID)
	}
	next.Templates = remove(next.Templates, templateName, c.DeleteTemplates...)
	next.Inhibitions = numbered(remove(next.Inhibitions, inhibitionID, c.DeleteInhibitions...))
	for _, receiver := range c.PutReceivers {
		stored := routing.Receiver{Name: receiver.Name}
		for _, in := range receiver.Integrations {
			stored.Integrations = append(stored.Integrations, routing.Integration{Type: in.Type, Settings: in.Merged()})
		}
		next.Receivers = put(next.Receivers, stored, receiverName)
	}
	for _, t := range c.PutTimings {
		next.Timings = put(next.Timings, t, timingName)
	}
	next.Receivers = remove(next.Receivers, receiverName, c.DeleteReceivers...)
	next.Timings = remove(next.Timings, timingName, c.DeleteTimings...)
	if fault := treeFault(next); fault != "" {
		return problem.Errorf(problem.ErrRejected, "the Alertmanager refuses it (%s); correct the object", fault)
	}
	if !reflect.DeepEqual(next, r.config) {
		r.config = copyConfig(next)
		r.config.Version = r.nextVersion()
	}
	return nil
}

// treeFault says why a server would refuse a configuration's tree, or gives "".
func treeFault(c routing.Config) (fault string) {
	if c.Root == nil || c.Root.Receiver == "" {
		return "the root route must specify a default receiver"
	}
	receivers := map[string]bool{"": true}
	for _, r := range c.Receivers {
		receivers[r.Name] = true
	}
	c.Root.Walk(func(r routing.Route) {
		if !receivers[r.Receiver] {
			fault = fmt.Sprintf("undefined receiver %q used in route", r.Receiver)
		}
		for _, name := range slices.Concat(r.MuteTimings, r.ActiveTimings) {
			if _, ok := find(c.Timings, name, timingName); !ok {
				fault = fmt.Sprintf("undefined time interval %q used in route", name)
			}
		}
	})
	return fault
}

func receiverName(r routing.Receiver) string { return r.Name }

func timingName(t routing.Timing) string { return t.Name }

func templateName(t routing.Template) string { return t.Name }

func inhibitionID(in routing.Inhibition) string { return in.ID }

// numbered gives each inhibition its position as its ID, as an Alertmanager's client does.
func numbered(list []routing.Inhibition) []routing.Inhibition {
	for i := range list {
		list[i].ID = strconv.Itoa(i)
	}
	return list
}

func find[T any](list []T, name string, nameOf func(T) string) (item T, ok bool) {
	if i := slices.IndexFunc(list, func(o T) bool { return nameOf(o) == name }); i >= 0 {
		return list[i], true
	}
	return item, false
}

// put replaces the item of the same name, or appends it.
func put[T any](list []T, item T, nameOf func(T) string) []T {
	if i := slices.IndexFunc(list, func(o T) bool { return nameOf(o) == nameOf(item) }); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}

func remove[T any](list []T, nameOf func(T) string, names ...string) []T {
	if list = slices.DeleteFunc(list, func(o T) bool { return slices.Contains(names, nameOf(o)) }); len(list) == 0 {
		return nil
	}
	return list
}
