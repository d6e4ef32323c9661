package grafana

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
)

// A Rule is an imported rule, as it was sent.
type Rule struct {
	Record        string            `yaml:"record,omitempty"`
	Alert         string            `yaml:"alert,omitempty"`
	Expr          string            `yaml:"expr"`
	For           *model.Duration   `yaml:"for,omitempty"`
	KeepFiringFor *model.Duration   `yaml:"keep_firing_for,omitempty"`
	Labels        map[string]string `yaml:"labels,omitempty"`
	Annotations   map[string]string `yaml:"annotations,omitempty"`
}

// A ruleGroup has the fields that a read returns. Grafana accepts a query offset, and does not
// return it.
type ruleGroup struct {
	Name     string         `yaml:"name"`
	Interval model.Duration `yaml:"interval"`
	Rules    []Rule         `yaml:"rules"`
}

type postedGroup struct {
	ruleGroup   `yaml:",inline"`
	Limit       int               `yaml:"limit"`
	Labels      map[string]string `yaml:"labels"`
	QueryOffset *model.Duration   `yaml:"query_offset"`
}

type groupKey struct{ folder, name string }

type storedGroup struct {
	ruleGroup
	// hidden is set for rules that are not provisioned, like those made in the UI. The import API
	// can overwrite them, but cannot read or delete them.
	hidden      bool
	dataSource  string
	folderUID   string
	queryOffset *model.Duration
	// restarts counts the writes that changed an alert's query or position.
	restarts int
}

// A GroupState is what the server records about a group besides its rules.
type GroupState struct {
	Rules       []Rule
	DataSource  string
	QueryOffset *model.Duration
	// Restarts counts the writes on which Grafana would have resolved an alert
	// of the group, because its query or position changed.
	Restarts int
}

// Group returns a group, whether or not the import API shows it.
func (o *Org) Group(folder, name string) (GroupState, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	g, ok := o.groups[groupKey{folder, name}]
	return GroupState{Rules: g.Rules, DataSource: g.dataSource, QueryOffset: g.queryOffset, Restarts: g.restarts}, ok
}

func (s *Server) serveRules() {
	for _, prefix := range []string{"/api/convert/prometheus/config/v1/rules", "/api/convert/api/prom/rules"} {
		s.handle("GET "+prefix, (*Org).listGroups)
		s.handle("GET "+prefix+"/{folder}", (*Org).listGroups)
		s.handle("GET "+prefix+"/{folder}/{group}", (*Org).getGroup)
		s.handle("POST "+prefix+"/{folder}", (*Org).postGroup)
		s.handle("DELETE "+prefix+"/{folder}", (*Org).deleteGroups)
		s.handle("DELETE "+prefix+"/{folder}/{group}", (*Org).deleteGroups)
	}
	s.handle("GET /api/prometheus/grafana/api/v1/rules", (*Org).ruleHealth)
}

func asYAML[T any](v T) reply {
	body, err := yaml.Marshal(v)
	if err != nil {
		return plainError(http.StatusInternalServerError, err.Error())
	}
	return reply{status: http.StatusOK, contentType: "text/yaml", body: body}
}

func ruleSuccess() reply { return asJSON(http.StatusAccepted, map[string]string{"status": "success"}) }

// groupNotFound has an empty body, as in Grafana, so a client cannot tell it from the reply to a
// wrong path.
func groupNotFound() reply { return reply{status: http.StatusNotFound} }

func (o *Org) sortedGroups() []groupKey {
	return slices.SortedFunc(maps.Keys(o.groups), func(a, b groupKey) int {
		return cmp.Or(cmp.Compare(a.folder, b.folder), cmp.Compare(a.name, b.name))
	})
}

// selected lists the imported groups under the request's path. The caller holds mu.
func (o *Org) selected(r *http.Request) []groupKey {
	folder, name := r.PathValue("folder"), r.PathValue("group")
	return slices.DeleteFunc(o.sortedGroups(), func(k groupKey) bool {
		return o.groups[k].hidden || folder != "" && k.folder != folder || name != "" && k.name != name
	})
}

func (o *Org) listGroups(r *http.Request) reply {
	o.mu.Lock()
	defer o.mu.Unlock()
	out := map[string][]ruleGroup{}
	for _, k := range o.selected(r) {
		// Grafana lists a folder by what follows the last slash in its title.
		out[path.Base(k.folder)] = append(out[path.Base(k.folder)], o.groups[k].ruleGroup)
	}
	if len(out) == 0 && r.PathValue("folder") != "" {
		return groupNotFound()
	}
	return asYAML(out)
}

func (o *Org) getGroup(r *http.Request) reply {
	o.mu.Lock()
	defer o.mu.Unlock()
	keys := o.selected(r)
	if len(keys) == 0 {
		return groupNotFound()
	}
	return asYAML(o.groups[keys[0]].ruleGroup)
}

func (o *Org) deleteGroups(r *http.Request) reply {
	o.mu.Lock()
	defer o.mu.Unlock()
	keys := o.selected(r)
	if len(keys) == 0 {
		return groupNotFound()
	}
	for _, k := range keys {
		delete(o.groups, k)
	}
	return ruleSuccess()
}

// schedulerInterval is how often Grafana's scheduler runs. Every group's interval must be a
// multiple of it.
const schedulerInterval = model.Duration(10 * time.Second)

func (o *Org) groupRefusalReason(g postedGroup) string {
	switch {
	case g.Name == "":
		return "rule group name must not be empty"
	case g.Limit != 0:
		return "limit is not supported"
	}
	for _, r := range g.Rules {
		switch {
		case (r.Record == "") == (r.Alert == ""):
			return "a rule must have one of alert and record"
		case r.Record != "" && o.opts.NoRecordingRules:
			return "Cannot import recording rules: Feature not enabled"
		}
	}
	return ""
}

func (o *Org) postGroup(r *http.Request) reply {
	var in postedGroup
	if yaml.NewDecoder(r.Body).Decode(&in) != nil {
		return undecodable()
	}
	dataSource := cmp.Or(r.Header.Get("X-Grafana-Alerting-Datasource-UID"), o.opts.DefaultDataSource)
	if dataSource == "" {
		return plainError(http.StatusBadRequest, "Missing datasource UID header: X-Grafana-Alerting-Datasource-UID")
	}
	if reason := o.groupRefusalReason(in); reason != "" {
		return plainError(http.StatusBadRequest, reason)
	}
	if in.Interval%schedulerInterval != 0 {
		return plainError(http.StatusInternalServerError, fmt.Sprintf("invalid alert rule: interval (%s) should be "+
			"non-zero and divided exactly by scheduler interval: %s", in.Interval, schedulerInterval))
	}
	in.Interval = cmp.Or(in.Interval, model.Duration(time.Minute))
	for i, rule := range in.Rules {
		if len(in.Labels) > 0 {
			in.Rules[i].Labels = maps.Clone(in.Labels)
			maps.Copy(in.Rules[i].Labels, rule.Labels)
		}
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	key := groupKey{r.PathValue("folder"), in.Name}
	old, total := o.groups[key], len(in.Rules)
	for k, g := range o.groups {
		if k != key {
			total += len(g.Rules)
		}
	}
	if o.opts.RuleQuota > 0 && total > o.opts.RuleQuota {
		return plainError(http.StatusInternalServerError, "quota has been exceeded")
	}
	if o.movedFolder(key.folder) {
		return groupNotFound()
	}
	next := storedGroup{
		ruleGroup: in.ruleGroup, hidden: provenanceOf(r) == "", dataSource: dataSource, restarts: old.restarts,
		queryOffset: in.QueryOffset, folderUID: o.folderUID(key.folder),
	}
	if restarts(old.Rules, in.Rules) {
		next.restarts++
	}
	o.groups[key] = next
	if len(in.Rules) == 0 {
		delete(o.groups, key)
	}
	return ruleSuccess()
}

// restarts reports whether an alert loses its state. Grafana knows an imported
// rule by its position in its group.
func restarts(before, after []Rule) bool {
	for i, r := range before {
		if r.Alert != "" && (i >= len(after) || after[i].Alert != r.Alert || after[i].Expr != r.Expr ||
			!maps.Equal(after[i].Labels, r.Labels)) {
			return true
		}
	}
	return false
}

// ruleHealth lists all rules, hidden ones included. None is ever evaluated.
func (o *Org) ruleHealth(r *http.Request) reply {
	type rule struct {
		Name           string            `json:"name"`
		Query          string            `json:"query"`
		Labels         map[string]string `json:"labels,omitempty"`
		Health         string            `json:"health"`
		LastEvaluation time.Time         `json:"lastEvaluation"`
	}
	type group struct {
		Name      string `json:"name"`
		File      string `json:"file"`
		FolderUID string `json:"folderUid"`
		Rules     []rule `json:"rules"`
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	groups := []group{}
	for _, k := range o.sortedGroups() {
		if names := r.URL.Query()["rule_group"]; names != nil && !slices.Contains(names, k.name) {
			continue
		}
		g := group{Name: k.name, File: k.folder, FolderUID: o.groups[k].folderUID}
		for _, stored := range o.groups[k].Rules {
			g.Rules = append(g.Rules, rule{
				Name: stored.Record + stored.Alert, Query: stored.Expr, Labels: stored.Labels, Health: "unknown",
			})
		}
		groups = append(groups, g)
	}
	return asJSON(http.StatusOK, struct {
		Status string             `json:"status"`
		Data   map[string][]group `json:"data"`
	}{"success", map[string][]group{"groups": groups}})
}
