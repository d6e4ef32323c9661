package converge

import (
	"context"
	"errors"
	"fmt"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

const (
	// mostRounds bounds the decisions of one pass that have writes. A move takes two: one
	// to join the new group, and one to leave the old. A move between parts can take two more.
	mostRounds = 6
	// mostFullGroups bounds the further rounds in which a group turns out to be full. Objects
	// that are created together all try the same part first, and then the next.
	mostFullGroups = 100
)

// Write makes the outcome's writes, and any that follow from them. It returns the Err
// of the last outcome.
func (p *Pass) Write(ctx context.Context) error {
	var endTurn func()
	for round := 1; p.Writes(); round++ {
		if p.UsesQuota && endTurn == nil {
			endTurn = p.takeTurn(ctx)
			defer endTurn()
			if !p.Writes() {
				break
			}
		}
		// Each later decision must know what the earlier ones found the object to hold.
		p.Record(p.object)
		p.before, _ = p.object.DeepCopyObject().(desired.Object)
		if round > mostRounds+min(p.fullGroups, mostFullGroups) {
			p.input.Err = problem.Errorf(problem.ErrConflict, "the backend changed during every write; this is retried")
		} else {
			p.input.Err = p.send(ctx)
		}
		p.decide(ctx)
	}
	return p.Err
}

// takeTurn waits for the team's other objects that use its quota, and decides again on
// what they have written.
func (p *Pass) takeTurn(ctx context.Context) (done func()) {
	if team := p.object.GetNamespace(); p.rules != nil {
		done, p.input.Err = p.rules.TakeTurn(ctx, team)
	} else {
		done, p.input.Err = p.tree.TakeTurn(ctx, team)
		p.treeRead = new(p.tree.Read(ctx, p.tree.Address, p.tree.Recently()))
	}
	p.decide(ctx)
	return done
}

// send makes the writes of one outcome. One refused group does not keep the others out.
func (p *Pass) send(ctx context.Context) error {
	if p.SaveFirst && p.opts.SaveStatus != nil {
		if err := p.opts.SaveStatus(ctx); err != nil {
			return fmt.Errorf("cannot save where the object's content goes: %w", err)
		}
	}
	if c := p.TreeWrite; c != nil {
		read, err := p.tree.Ensure(ctx, p.tree.Address, *c)
		if err != nil && !problem.IsLasting(err) {
			return err
		}
		p.treeRead = new(afterWrite(*p.treeRead, read, c.Summary(), err))
	}
	for _, w := range p.GroupWrites {
		read, err := p.rules.Ensure(ctx, w.Address, w.Claim)
		// An object whose new rules are in place is Ready, even if it cannot leave the old.
		if err != nil && !problem.IsLasting(err) && len(w.Claim.Wants) > 0 {
			return err
		}
		if errors.As(err, new(*rules.FullError)) {
			p.fullGroups++
		}
		p.groupReads[w.Address] = afterWrite(p.groupReads[w.Address], read, w.Claim.Summary(), err)
	}
	return nil
}

// afterWrite gives the read to decide on after a claim has been sent.
func afterWrite[D any](before, after observed.Read[D], claim string, err error) observed.Read[D] {
	if after.Began.IsZero() {
		after = before
	}
	if err != nil {
		after.Refusal = &observed.Refusal{Claim: claim, Err: err}
	}
	return after
}
