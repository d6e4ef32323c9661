package testbed

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// A Target is a service that is scraped. It exports http_requests_total for any number of jobs.
type Target struct {
	server *httptest.Server

	mu   sync.Mutex
	jobs map[string]*job
}

// A job counts its good and failed requests.
type job struct {
	count, perSecond [2]float64
	counted          time.Time
}

func (j *job) advance() {
	now := time.Now()
	for i := range j.count {
		j.count[i] += j.perSecond[i] * now.Sub(j.counted).Seconds()
	}
	j.counted = now
}

func newTarget() *Target {
	t := &Target{jobs: map[string]*job{}}
	t.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		t.mu.Lock()
		defer t.mu.Unlock()
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		for name, j := range t.jobs {
			j.advance()
			for i, code := range []string{"200", "500"} {
				_, _ = fmt.Fprintf(w, "http_requests_total{job=%q,code=%q} %.0f\n", name, code, j.count[i])
			}
		}
	}))
	return t
}

// Serve sets how many of a job's requests succeed and fail each second from now on.
func (t *Target) Serve(name string, good, failed float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.jobs[name] == nil {
		t.jobs[name] = &job{counted: time.Now()}
	}
	t.jobs[name].advance()
	t.jobs[name].perSecond = [2]float64{good, failed}
}
