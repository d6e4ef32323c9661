package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// outage plays a failing service and its pager, for docs/tutorial.md. The service goes on
// until the page has come.
func outage(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("stack outage", flag.ContinueOnError)
	job := flags.String("job", "cart", "the service's job label")
	port := flags.Int("port", 9099, "the port on 127.0.0.1 at which to receive the page")
	if err := flags.Parse(args); err != nil {
		return err
	}
	stack := &testbed.Stack{RulerURL: os.Getenv("RULER_URL")}
	if stack.RulerURL == "" {
		return errors.New("RULER_URL is not set; run make up, and then . .work/env")
	}
	tenant, err := stack.Tenant(testbed.DefaultTenant)
	if err != nil {
		return err
	}
	hooks, err := testbed.NewWebhooksAt(ctx, *port)
	if err != nil {
		return err
	}
	defer hooks.Close()
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	// Feed stops with the context.
	if err := tenant.Feed(ctx,
		append(testbed.Requests(*job, "eu", 0, 100), testbed.Requests(*job, "us", 100, 0)...)...); err != nil {
		return err
	}
	fmt.Printf("Every request to %s fails in eu, and none in us. Waiting for a page at %s\n", *job, hooks.URL)
	page := map[string]string{"severity": "critical"}
	return testbed.Eventually(ctx, func() error {
		for _, path := range hooks.Paths(page) {
			alert := hooks.Received(path, page)[0]
			fmt.Printf("\nPAGE %s in %s\n%s\n", alert.Labels["alertname"], alert.Labels["cluster"],
				alert.Annotations["summary"])
			return nil
		}
		return errors.New("no page has come; ask kubectl slo why")
	})
}
