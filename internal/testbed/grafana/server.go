// Package grafana is a stand-in for Grafana's alerting APIs, written from their
// documented behaviour. It stores and validates; it evaluates no rule and sends
// no notification. docs/grafana-stand-in.md lists what it imitates.
package grafana

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// A Mode is the release that the stand-in behaves like.
type Mode int

const (
	// Current is Grafana 13.2: routing trees at v1beta1, and rule import.
	Current Mode = iota
	// Middle is Grafana 12.3: one routing tree at v0alpha1, and rule import.
	Middle
	// Old is Grafana 11.4: the provisioning API only.
	Old
)

// Modes lists every mode.
func Modes() []Mode { return []Mode{Current, Middle, Old} }

func (m Mode) String() string { return [...]string{"13.2.0", "12.3.0", "11.4.0"}[m] }

// AdminUser is the name, and also the password, of the user who has access to all organisations.
const AdminUser = "admin"

// Options configure a Server.
type Options struct {
	Mode Mode
	// Anonymous lets a request without credentials act as AdminUser.
	Anonymous bool
	// DefaultDataSource serves imported rules whose request names none.
	DefaultDataSource string
	// NoRecordingRules refuses to import them.
	NoRecordingRules bool
	// RuleQuota is the most rules in an organisation, or zero.
	RuleQuota int
	// Stack makes the first organisation's namespace stacks-<Stack>, as on Grafana Cloud.
	Stack int
}

// A Server is an http.Handler. It creates an organisation when that is first used.
type Server struct {
	opts Options
	mux  *http.ServeMux

	mu     sync.Mutex
	orgs   map[int64]*Org
	tokens map[string]account
}

// A Role is what a service account may do.
type Role string

// The roles.
const (
	Admin  Role = "Admin"
	Viewer Role = "Viewer"
)

type account struct {
	org  int64
	role Role
}

// New returns an empty server.
func New(o Options) *Server {
	s := &Server{opts: o, mux: http.NewServeMux(), orgs: map[int64]*Org{}, tokens: map[string]account{}}
	s.mux.HandleFunc("GET /api/health", func(w http.ResponseWriter, _ *http.Request) {
		asJSON(http.StatusOK, map[string]string{"database": "ok", "version": o.Mode.String()}).send(w)
	})
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		plainError(http.StatusNotFound, "Not found").send(w)
	})
	s.handle("POST /api/orgs", func(*Org, *http.Request) reply {
		return asJSON(http.StatusOK, map[string]int64{"orgId": s.NewOrg().ID})
	})
	s.handle("GET /api/org", (*Org).describe)
	s.handle("GET /api/frontend/settings", (*Org).frontendSettings)
	s.servePolicies()
	s.serveContactPoints()
	s.serveMuteTimings()
	s.serveTemplates()
	if o.Mode != Old {
		s.serveRoutingTrees()
		s.serveRules()
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Org returns an organisation.
func (s *Server) Org(id int64) *Org {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.org(id)
}

// NewOrg returns an organisation that nothing has used. Its ID is above 1.
func (s *Server) NewOrg() *Org {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := int64(2)
	for s.orgs[id] != nil {
		id++
	}
	return s.org(id)
}

func (s *Server) org(id int64) *Org {
	if s.orgs[id] == nil {
		s.orgs[id] = newOrg(id, s.opts)
	}
	return s.orgs[id]
}

// Token issues a service account's token.
func (s *Server) Token(org int64, role Role) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := "glsa_" + rand.Text()
	s.tokens[token] = account{org: org, role: role}
	return token
}

// A handler answers an authenticated request.
type handler func(*Org, *http.Request) reply

func (s *Server) handle(pattern string, h handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		who, ok := s.authenticate(r)
		writes := r.Method != http.MethodGet
		switch {
		case !ok:
			plainError(http.StatusUnauthorized, "Unauthorized").send(w)
		case writes && who.role != Admin:
			plainError(
				http.StatusForbidden, "You'll need additional permissions to perform this action. "+
					"Permissions needed: alert.provisioning:write").send(w)
		default:
			org := s.Org(who.org)
			if writes {
				org.writes.Add(1)
			}
			h(org, r).send(w)
		}
	})
}

func (s *Server) authenticate(r *http.Request) (account, bool) {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		// A token belongs to one organisation, whatever the request asks for.
		s.mu.Lock()
		defer s.mu.Unlock()
		who, known := s.tokens[token]
		return who, known
	}
	who := account{org: 1, role: Admin}
	if id, err := strconv.ParseInt(r.Header.Get("X-Grafana-Org-Id"), 10, 64); err == nil && id > 0 {
		who.org = id
	}
	if user, password, ok := r.BasicAuth(); ok {
		return who, user == AdminUser && password == AdminUser
	}
	return who, s.opts.Anonymous
}
