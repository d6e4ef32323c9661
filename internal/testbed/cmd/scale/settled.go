package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// idle watches two whole polls of 100 and of 1,000 settled SLOs.
func (b *bench) idle(ctx context.Context, thousand *fleet) error {
	hundred, err := b.newFleet(ctx, b.EU, "hundred", 100)
	if err != nil {
		return err
	}
	if _, err := hundred.untilReady(ctx, hundred.create); err != nil {
		return err
	}
	// Evaluating changes until the ruler has loaded the rules, and run each twice.
	if err := hundred.polls(ctx, 4); err != nil {
		return err
	}
	etcd, err := clientv3.NewFromURL(b.EtcdURL)
	if err != nil {
		return err
	}
	defer etcd.Close() //nolint:errcheck // It has only read.
	before, err := etcd.Get(ctx, "revision")
	if err != nil {
		return err
	}

	lines := make([]string, 2)
	var both errgroup.Group
	for i, f := range []*fleet{hundred, thousand} {
		both.Go(func() error {
			err := f.polls(ctx, 1)
			reads, writes := f.proxy.AllReads(), len(f.proxy.Writes())
			err = errors.Join(err, f.polls(ctx, 2))
			lines[i] = fmt.Sprintf("Idle, %d SLOs cost %.1f backend reads a poll, and %d writes", f.size,
				float64(f.proxy.AllReads()-reads)/2, len(f.proxy.Writes())-writes)
			return err
		})
	}
	if err := both.Wait(); err != nil {
		return err
	}
	changed, err := etcd.Get(ctx, "/"+b.EU.Name+"/", clientv3.WithPrefix(), clientv3.WithKeysOnly(),
		clientv3.WithMinModRev(before.Header.Revision+1))
	if err != nil {
		return err
	}
	stored := 0
	for _, kv := range changed.Kvs {
		// The API server renews a Lease of its own.
		if !strings.Contains(string(kv.Key), "/leases/") {
			stored++
		}
	}
	fmt.Printf("%s\nMeanwhile, %d Kubernetes objects other than Leases were written\n", strings.Join(lines, "\n"),
		stored)
	return thousand.memory(hundred.size + thousand.size)
}

// edits times changes from the call to Kubernetes until the ruler has stored them.
func (b *bench) edits(ctx context.Context, f *fleet) error {
	if err := f.edit(ctx, 0, "An edit"); err != nil {
		return err
	}
	hung, err := b.newFleet(ctx, b.EU, "hung", 300)
	if err != nil {
		return err
	}
	hung.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	if err := hung.create(ctx); err != nil {
		return err
	}
	return f.edit(ctx, 100, "While the backend of 300 other SLOs hangs, an edit")
}

func (f *fleet) edit(ctx context.Context, first int, subject string) error {
	stored := make(chan string, 100)
	f.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if backend.ServeHTTP(w, r); r.Method == http.MethodPost {
			stored <- r.URL.Path
		}
	})
	defer f.proxy.Intercept(nil)
	times := make([]time.Duration, 100)
	for i := range times {
		// Together they span a poll.
		time.Sleep(600 * time.Millisecond)
		o, start := f.slo(first+i), time.Now()
		if err := f.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType,
			[]byte(`{"spec": {"forProvider": {"target": 99}}}`))); err != nil {
			return err
		}
		for path := ""; path != listPath+"/"+o.Name; {
			select {
			case path = <-stored:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	fmt.Printf("%s reaches the ruler in %d ms at the median, and %d ms at the 95th percentile\n", subject,
		times[49].Milliseconds(), times[94].Milliseconds())
	return nil
}
