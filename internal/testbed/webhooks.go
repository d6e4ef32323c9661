package testbed

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Webhooks receive an Alertmanager's notifications, at any path.
type Webhooks struct {
	*httptest.Server

	mu       sync.Mutex
	received map[string][]Alert
	first    map[string]time.Time
}

// NewWebhooks starts a server on loopback.
func NewWebhooks() *Webhooks {
	h := unstartedWebhooks()
	h.Start()
	return h
}

// NewWebhooksAt starts a server at a given port on loopback.
func NewWebhooksAt(ctx context.Context, port int) (*Webhooks, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	h := unstartedWebhooks()
	err, h.Listener = h.Listener.Close(), listener
	h.Start()
	return h, err
}

func unstartedWebhooks() *Webhooks {
	h := &Webhooks{received: map[string][]Alert{}, first: map[string]time.Time{}}
	h.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Alerts []Alert `json:"alerts"`
		}
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.first[r.URL.Path].IsZero() {
			h.first[r.URL.Path] = time.Now()
		}
		h.received[r.URL.Path] = append(h.received[r.URL.Path], message.Alerts...)
	}))
	return h
}

// Paths lists those that have received an alert with all of the labels.
func (h *Webhooks) Paths(labels map[string]string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var out []string
	for path, alerts := range h.received {
		if slices.ContainsFunc(alerts, func(a Alert) bool { return a.has(labels) }) {
			out = append(out, path)
		}
	}
	slices.Sort(out)
	return out
}

// Received lists the alerts with all of the labels that have arrived at a path, oldest first.
func (h *Webhooks) Received(path string, labels map[string]string) []Alert {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.received[path]), func(a Alert) bool { return !a.has(labels) })
}

// FirstArrival gives the time of the first notification at a path.
func (h *Webhooks) FirstArrival(path string) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.first[path]
}

func (a Alert) has(labels map[string]string) bool {
	for name, value := range labels {
		if a.Labels[name] != value {
			return false
		}
	}
	return true
}
