package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// waiting creates a fleet while the cluster's provider is stopped, so that the
// time to create it counts for neither side.
func (b *bench) waiting(ctx context.Context, c *testbed.Cluster, name string, size int) (*fleet, error) {
	c.Provider.Kill()
	f, err := b.newFleet(ctx, c, name, size)
	if err != nil {
		return nil, err
	}
	return f, f.create(ctx)
}

func (b *bench) thousand(ctx context.Context) (*fleet, error) {
	floor, err := b.baseline(ctx, true)
	if err != nil {
		return nil, err
	}
	bare, err := b.baseline(ctx, false)
	if err != nil {
		return nil, err
	}
	f, err := b.waiting(ctx, b.EU, "thousand", 1000)
	if err != nil {
		return nil, err
	}
	took, err := f.untilReady(ctx, f.StartProvider)
	if err != nil {
		return nil, err
	}
	b.perSLO = took / 1000
	fmt.Printf("1,000 SLOs turn Ready in %.1f s: %.2f times the %.1f s of a client that does nothing\n", took.Seconds(),
		took.Seconds()/floor.Seconds(), floor.Seconds())
	fmt.Printf("That is %.2f times the %.1f s of one that is not even asked to create\n", took.Seconds()/bare.Seconds(),
		bare.Seconds())
	return f, nil
}

func (b *bench) baseline(ctx context.Context, create bool) (time.Duration, error) {
	f, err := b.waiting(ctx, b.US, fmt.Sprint("baseline-", create), 1000)
	if err != nil {
		return 0, err
	}
	running, stop := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	took, err := f.untilReady(running, func(context.Context) error {
		go func() {
			defer close(ended)
			stop(f.runBaseline(running, nothing(create)))
		}()
		return nil
	})
	err = errors.Join(err, context.Cause(running))
	stop(nil)
	if err != nil {
		return 0, err
	}
	<-ended
	return took, nil
}

// tenThousand starts on new servers, as thousand does: the old ruler is busy
// evaluating the rules of the other parts.
func (b *bench) tenThousand(ctx context.Context) error {
	b.Stop()
	if err := b.start(ctx); err != nil {
		return err
	}
	f, err := b.waiting(ctx, b.US, storeOnly, 10000)
	if err != nil {
		return err
	}
	took, err := f.untilReady(ctx, f.StartProvider)
	if err != nil {
		return err
	}
	fmt.Printf("10,000 SLOs turn Ready in %.0f s", took.Seconds())
	if b.perSLO > 0 {
		fmt.Printf(": each takes %.2f times as long as one of 1,000", took.Seconds()/10000/b.perSLO.Seconds())
	}
	fmt.Println()
	if err := f.polls(ctx, 3); err != nil {
		return err
	}
	return f.memory(f.size)
}

func (f *fleet) memory(total int) error {
	peak, err := f.Provider.PeakMemory()
	if err == nil {
		fmt.Printf("With %d SLOs, the provider's resident memory peaks at %d MB\n", total, peak/1e6)
	}
	return err
}
