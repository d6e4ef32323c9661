// Command scale measures the provider with thousands of SLOs, on the local stack.
// It is behind make bench.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// storeOnly is the tenant whose rules Cortex does not evaluate: two cores cannot
// run 70,000 rules beside everything else.
const storeOnly = "ten-thousand"

// A bench is one run. Its ratios compare figures of the same run.
type bench struct {
	*testbed.Stack
	// perSLO is the time that each of 1,000 took to turn Ready.
	perSLO time.Duration
}

func main() {
	parts := flag.String("parts", "thousand,idle,edits,batches,routes,ten-thousand",
		"what to measure; idle and edits need thousand")
	flag.Parse()
	log.SetLogger(logr.Discard())
	if err := run(strings.Split(*parts, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// start runs the provider and the ruler at their default pace.
func (b *bench) start(ctx context.Context) error {
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	s, err := testbed.Start(ctx, testbed.Options{
		Dir: filepath.Join(root, ".work", "scale"), ProviderArgs: []string{"--poll=1m"},
		CortexArgs: []string{
			"-ruler.poll-interval=1m", "-ruler.evaluation-interval=1m", "-ruler.disabled-tenants=" + storeOnly,
		},
		Unlimited: []string{"hundred", "thousand", "one-group", storeOnly},
	})
	if err == nil {
		b.Stack = s
	}
	return err
}

func run(parts []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Hour)
	defer cancel()
	b := &bench{}
	if err := b.start(ctx); err != nil {
		return err
	}
	defer func() { b.Stop() }()

	var thousand *fleet
	steps := map[string]func() error{
		"thousand":     func() (err error) { thousand, err = b.thousand(ctx); return err },
		"idle":         func() error { return b.idle(ctx, thousand) },
		"edits":        func() error { return b.edits(ctx, thousand) },
		"batches":      func() error { return b.batches(ctx) },
		"routes":       func() error { return b.routes(ctx) },
		"ten-thousand": func() error { return b.tenThousand(ctx) },
	}
	for _, part := range parts {
		if steps[part] == nil || thousand == nil && (part == "idle" || part == "edits") {
			return fmt.Errorf("cannot measure %q here; see -help", part)
		}
		if err := steps[part](); err != nil {
			return fmt.Errorf("cannot measure %s: %w", part, err)
		}
	}
	return nil
}
