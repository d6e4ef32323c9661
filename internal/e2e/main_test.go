package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// stack serves all tests. Each keeps to its own tenant and Kubernetes namespace.
var stack *testbed.Stack

// unlimited lists the tests whose tenant has none of Mimir's limits.
var unlimited = []string{"TestRuleFiles", "TestTwentyWriters/lease", "TestTwentyWriters/etcd", "TestTwentyWriters/none"}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	if settings := os.Getenv(doomedEnv); settings != "" {
		return doomedWriter(settings)
	}
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	o := testbed.Options{Dir: filepath.Join(root, ".work", "e2e"), NoUsageRole: true}
	for _, test := range unlimited {
		o.Unlimited = append(o.Unlimited, nameOf(test))
	}
	if stack, err = testbed.Start(context.Background(), o); err != nil {
		return err
	}
	defer stack.Stop()
	m.Run()
	return stack.Crashed()
}
