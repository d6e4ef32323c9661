package testbed

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestAProcessThatExitsByItselfIsRestarted(t *testing.T) {
	t.Parallel()
	s := &Stack{Options: Options{Dir: t.TempDir()}}
	// It exits once, when it is told to, and runs on after that.
	const script = `echo started; if [ -e done ]; then exec sleep 600; fi
		until [ -e exit ]; do sleep 0.01; done; touch done; exit 3`
	p, err := s.start("flaky", "/bin/sh", nil, "-c", script)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Kill()
	p.keepRunning()
	if err := s.write("exit", ""); err != nil {
		t.Fatal(err)
	}
	if err := p.await(t.Context(), func() error {
		if n := strings.Count(p.Log(), "started\n"); n != 2 {
			return fmt.Errorf("it has started %d times", n)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}

	// Kill returns only when no further start can follow.
	p.Kill()
	if err := s.Crashed(); err == nil || !strings.Contains(err.Error(), "flaky exited by itself (exit status 3);") {
		t.Errorf("got %v, want the one exit that was not asked for", err)
	}
}

func proxyTo(t *testing.T, h http.HandlerFunc) *Proxy {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	p, err := NewProxy(server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestWritesHasAWriteThatIsInFlight(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{})
	p := proxyTo(t, func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		// The slow answer is the fault under test.
		time.Sleep(50 * time.Millisecond)
		w.WriteHeader(http.StatusBadRequest)
	})
	go func() { _, _ = send(context.Background(), http.MethodPost, p.URL, nil, nil) }()
	<-arrived
	if got := p.Writes(); len(got) != 1 || got[0].Accepted() {
		t.Errorf("got %+v, want one refused write", got)
	}
}

func TestACutAnswerLooksWhole(t *testing.T) {
	t.Parallel()
	for framing, length := range map[Framing]int64{Unframed: -1, Reframed: 5} {
		p := proxyTo(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "a: 1\nb: 2\nc: 3\n") })
		happened := p.CutBefore("2", framing)
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, p.URL, nil)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if err != nil || string(body) != "a: 1\n" || resp.ContentLength != length || resp.TransferEncoding != nil {
			t.Errorf("%s: got %q, %v in %+v", framing, body, err, resp)
		}
		if body, err := send(t.Context(), http.MethodGet, p.URL, nil, nil); !happened() || len(body) != 15 {
			t.Errorf("%s: the next answer is %q, %v", framing, body, err)
		}
	}
}
