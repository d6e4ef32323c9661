package testbed

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Tenant is one tenant of the stack's Cortex, with short forms of the ruler's
// methods for tests.
type Tenant struct {
	backend.Ruler
	Name string
	url  string
	// dir is where Cortex keeps the tenant's groups.
	dir string
	// log is the path of Cortex's log.
	log string
}

// Tenant returns a tenant. Cortex creates it on first use.
func (s *Stack) Tenant(name string) (*Tenant, error) {
	r, err := mimir.Cortex.Open(backend.Server{Identity: backend.Identity{URL: s.RulerURL, Tenant: name}})
	return &Tenant{
		Ruler: r, Name: name, url: s.RulerURL,
		dir: filepath.Join(s.rulesDir(), name), log: filepath.Join(s.Dir, "cortex.log"),
	}, err
}

// Get reads a group, and fails with problem.ErrAbsent if there is none.
func (t *Tenant) Get(ctx context.Context, a rules.Address) (rules.Group, error) {
	g, err := t.Read(ctx, a)
	if err == nil && !g.Exists() {
		return rules.Group{}, problem.Errorf(problem.ErrAbsent, "there is no %s", a)
	}
	return g, err
}

// List reads every group, and fails if one is unreadable.
func (t *Tenant) List(ctx context.Context) (map[rules.Address]rules.Group, error) {
	all, err := t.Ruler.List(ctx)
	return all.Documents, errors.Join(append(slices.Collect(maps.Values(all.Unreadable)), err)...)
}

// Set replaces a group.
func (t *Tenant) Set(ctx context.Context, namespace string, g rules.Group) error {
	return t.Write(ctx, rules.Address{Namespace: namespace, Group: g.Name}, g)
}

// Delete removes a group.
func (t *Tenant) Delete(ctx context.Context, a rules.Address) error {
	return t.Write(ctx, a, rules.Group{})
}

// Query evaluates an instant vector now.
func (t *Tenant) Query(ctx context.Context, expr string) (model.Vector, error) {
	return t.Ruler.Query(ctx, expr, time.Time{})
}

// Upload sends a group's YAML as it is, without any of the provider's code.
func (t *Tenant) Upload(ctx context.Context, namespace, group string) error {
	_, err := t.send(ctx, http.MethodPost, "/api/v1/rules/"+url.PathEscape(namespace), []byte(group))
	return err
}

// CheckNoRestart fails if an alert has become active anew, unless Cortex itself is the cause. Its
// storage on disk rewrites a file in place, and a ruler that reads it just then drops the group
// for one poll. Cortex logs that.
func (t *Tenant) CheckNoRestart(before, now Alert) error {
	if now.ActiveAt.Equal(before.ActiveAt) {
		return nil
	}
	log, err := os.ReadFile(t.log)
	if err != nil || strings.Contains(string(log), `loaded rule group, requested: user=\"`+t.Name+`\"`) {
		return err
	}
	return fmt.Errorf("the alert %v restarted at %s", now.Labels, now.ActiveAt)
}

// File gives the path of the file in which Cortex keeps a group.
func (t *Tenant) File(a rules.Address) string {
	encode := base64.URLEncoding.EncodeToString
	return filepath.Join(t.dir, encode([]byte(a.Namespace)), encode([]byte(a.Group)))
}
