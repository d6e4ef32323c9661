package grafana

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// An Org is one organisation. Its exported methods let tests inspect and change what the HTTP API
// does not expose.
type Org struct {
	ID   int64
	opts Options

	config     atomic.Pointer[config]
	writes     atomic.Int64
	collisions atomic.Int64

	mu     sync.Mutex
	groups map[groupKey]storedGroup
}

// A config is all of an organisation's notification settings. Grafana keeps
// them in one database row. Nothing in it is changed in place.
type config struct {
	trees map[string]tree
	// emptyReceivers are the receivers without integrations.
	emptyReceivers []string
	integrations   []Integration
	// usedByRules are the contact points that alert rules send to directly, without a routing
	// tree.
	usedByRules []string
	timings     map[string]muteTiming
	templates   map[string]template
	inhibitions map[string]inhibitionSpec
}

const defaultTree = "user-defined"

func newOrg(id int64, o Options) *Org {
	org := &Org{ID: id, opts: o}
	org.Wipe()
	return org
}

// Wipe returns the organisation to the state of a new one.
func (o *Org) Wipe() {
	c := &config{trees: map[string]tree{}, timings: map[string]muteTiming{}, templates: map[string]template{}}
	c.inhibitions = map[string]inhibitionSpec{}
	c.resetTree(o.opts.Mode)
	o.config.Store(c)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.groups = map[groupKey]storedGroup{}
}

// Mode gives the Grafana release that the server behaves like.
func (o *Org) Mode() Mode { return o.opts.Mode }

// Writes counts the requests that asked for a change, whatever their outcome.
func (o *Org) Writes() int { return int(o.writes.Load()) }

// Collide makes the next n changes to the notification settings fail, as they
// do when another request changes any of the settings at the same time.
func (o *Org) Collide(n int) { o.collisions.Store(int64(n)) }

// update changes a copy of the settings, and saves it if the change succeeds
// and no other request has saved since.
func (o *Org) update(change func(*config) reply) reply {
	old := o.config.Load()
	next := &config{
		trees: maps.Clone(old.trees), emptyReceivers: slices.Clone(old.emptyReceivers),
		integrations: slices.Clone(old.integrations),
		timings:      maps.Clone(old.timings), templates: maps.Clone(old.templates),
		usedByRules: slices.Clone(old.usedByRules), inhibitions: maps.Clone(old.inhibitions),
	}
	r := change(next)
	if r.failed() {
		return r
	}
	// The default integration has no UID until the first save.
	for i := range next.integrations {
		next.integrations[i].UID = cmp.Or(next.integrations[i].UID, newUID())
	}
	// Grafana writes to its database here, so other requests can run in between.
	runtime.Gosched()
	if o.collisions.Add(-1) < 0 && o.config.CompareAndSwap(old, next) {
		return r
	}
	if o.opts.Mode == Current {
		return errorWithID(http.StatusConflict, "alertmanager.versionConflict",
			"The configuration was changed by another request")
	}
	return plainError(http.StatusInternalServerError, "failed to save the alertmanager configuration")
}

// Namespace is the organisation's name in the paths under /apis.
func (o *Org) Namespace() string {
	switch {
	case o.ID != 1:
		return "org-" + strconv.FormatInt(o.ID, 10)
	case o.opts.Stack != 0:
		return "stacks-" + strconv.Itoa(o.opts.Stack)
	}
	return "default"
}

func (o *Org) describe(*http.Request) reply {
	return asJSON(http.StatusOK, struct {
		ID int64 `json:"id"`
	}{o.ID})
}

func (o *Org) frontendSettings(*http.Request) reply {
	return asJSON(http.StatusOK, struct {
		Namespace string            `json:"namespace"`
		BuildInfo map[string]string `json:"buildInfo"`
	}{o.Namespace(), map[string]string{"version": o.opts.Mode.String()}})
}

// version is a hash of content, so undoing a change restores it.
func version[T any](content T) string {
	h := fnv.New64a()
	_ = json.NewEncoder(h).Encode(content) // All content was decoded from JSON.
	return fmt.Sprintf("%016x", h.Sum64())
}

// provenanceOf gives the provenance that a write sets. The header disables provenance with any
// value.
func provenanceOf(r *http.Request) string {
	if _, present := r.Header["X-Disable-Provenance"]; present {
		return ""
	}
	return "api"
}

// removesProvenance reports whether a write would remove a provenance. Grafana allows that only
// for a deletion.
func removesProvenance(stored, wanted string) bool { return stored != "" && wanted == "" }

func invalidProvenance() reply {
	return errorWithID(http.StatusForbidden, "invalidProvenance",
		"Resource with provenance status 'api' cannot be managed via API that handles resources with provenance "+
			"status ''")
}

// stale reports whether a version was given, and is not the stored one.
func stale(given, stored string) bool { return given != "" && given != stored }

func conflict(given, stored string) reply {
	return errorWithID(http.StatusConflict, "conflict",
		fmt.Sprintf("Provided version '%s' does not match current version '%s'", given, stored))
}
