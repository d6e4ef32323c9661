// Package alertmanager is the client for the configuration API of Mimir's and
// Cortex's Alertmanager.
package alertmanager

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

const path = "/api/v1/alerts"

// Driver is the Alertmanager of Mimir or Cortex.
var Driver = backend.Driver[backend.Router]{
	Name: string(routing.Alertmanager), Capabilities: capabilities, Open: open,
}

var capabilities = backend.Capabilities{CutAnswersParse: true}

// A router talks to one tenant, and implements backend.Router.
type router struct {
	*Running
	http   *httpclient.Client
	silent []string
}

func open(s backend.Server) (backend.Router, error) {
	h, err := httpclient.New("alertmanager", s.URL, s.Tenant, s.Access)
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimRight(cmp.Or(s.PathPrefix, "/alertmanager"), "/")
	return &router{Running: NewRunning(h, prefix), http: h, silent: s.SilentIntegrations}, nil
}

func (c *router) Capabilities() backend.Capabilities { return capabilities }

func (c *router) List(ctx context.Context) (backend.Listing[routing.Address, routing.Config], error) {
	return backend.ListOne(ctx, c.Read, routing.Address{Dialect: routing.Alertmanager})
}

// Close drops the idle connections.
func (c *router) Close() { c.http.Close() }

// An envelope is what the API gives and takes.
type envelope struct {
	Templates map[string]quoted `yaml:"template_files"`
	// Config is a whole alertmanager.yml.
	Config *quoted `yaml:"alertmanager_config"`
}

func (e envelope) file() File {
	f := File{Config: string(*e.Config), Templates: map[string]string{}}
	for name, text := range e.Templates {
		f.Templates[name] = string(text)
	}
	return f
}

func envelopeOf(f File) envelope {
	e := envelope{Config: new(quoted(f.Config)), Templates: map[string]quoted{}}
	for name, text := range f.Templates {
		e.Templates[name] = quoted(text)
	}
	return e
}

// quoted text survives YAML whatever white space it starts with.
type quoted string

func (q quoted) MarshalYAML() (any, error) { return text(string(q)), nil }

// emptyReads is how often a configuration must read as empty to be believed.
// Cortex's file storage gives that answer during another's write, and a write
// based on it would wipe the tenant.
const emptyReads = 4

// Read implements backend.Router. The Version is the answer's whole body.
func (c *router) Read(ctx context.Context, _ routing.Address) (routing.Config, error) {
	for attempt := 1; ; attempt++ {
		r, err := c.http.Do(ctx, http.MethodGet, path, nil)
		var e envelope
		switch {
		case err != nil:
			return routing.Config{}, err
		// A wrong path gives 404 too, so only these words mean that nothing is there.
		case r.Status == http.StatusNotFound && bytes.Contains(r.Body, []byte("alertmanager storage object not found")):
			return routing.Config{Dialect: routing.Alertmanager}, nil
		case r.Status != http.StatusOK:
			return routing.Config{}, unexpected(c.http.Quote(r))
		case yaml.Unmarshal(r.Body, &e) != nil || e.Config == nil:
			// The body is not quoted, since it may be a configuration after all.
			return routing.Config{}, unexpected("200 OK without alertmanager_config")
		case *e.Config == "" && attempt < emptyReads:
			select {
			case <-ctx.Done(): // The next request reports it.
			case <-time.After(time.Duration(attempt) * 40 * time.Millisecond):
			}
			continue
		}
		config, err := e.file().Read()
		if err != nil {
			return routing.Config{}, err
		}
		config.Version, config.SilentIntegrations = string(r.Body), c.silent
		return config, nil
	}
}

func unexpected(answer string) error {
	return problem.Errorf(problem.ErrUnavailable,
		"the answer is not an Alertmanager's (%s); "+
			"check spec.alertmanager.url, and that its configuration API is enabled", answer)
}

// Write implements backend.Router. The API has no conditional write.
func (c *router) Write(ctx context.Context, _ routing.Address, change routing.Change) error {
	e := envelope{Config: new(quoted)}
	if yaml.Unmarshal([]byte(change.Base.Version), &e) != nil {
		return problem.Errorf(problem.ErrConflict, "the change is not based on a read of this Alertmanager")
	}
	edited, secrets, err := e.file().edit(change)
	if err != nil {
		return err
	}
	body, err := yaml.Marshal(envelopeOf(edited))
	if err != nil {
		return problem.Errorf(problem.ErrRejected, "cannot write the templates as YAML; correct them in the tenant")
	}

	r, err := c.http.Send(ctx, httpclient.Request{
		Method: http.MethodPost, Path: path, Body: body, Secrets: secrets,
		Header: http.Header{"Content-Type": {"application/yaml"}},
	})
	switch {
	case err != nil || r.Status == http.StatusCreated:
		return err
	case r.Status == http.StatusBadRequest || r.Status == http.StatusRequestEntityTooLarge:
		return problem.Errorf(problem.ErrRejected,
			"the Alertmanager refuses it (%s); correct the object, which may have a setting or a label name that "+
				"this server's version or flags do not allow", c.http.Quote(r))
	}
	return unexpected(c.http.Quote(r))
}
