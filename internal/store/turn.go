package store

import (
	"context"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// TakeTurn waits until no other caller has the turn of this name, and keeps it until done
// is called. A team's objects take turns at using its quota, or many that are created at
// once would each find room.
func (s *documents[A, S, D, C]) TakeTurn(ctx context.Context, name string) (done func(), _ error) {
	s.mu.Lock()
	if s.turns == nil {
		s.turns = map[string]chan struct{}{}
	}
	if s.turns[name] == nil {
		s.turns[name] = make(chan struct{}, 1)
	}
	turn := s.turns[name]
	s.mu.Unlock()
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return func() {}, problem.Errorf(problem.ErrUnavailable,
			"ran out of time behind the other new objects of %s; this is retried", name)
	}
}
