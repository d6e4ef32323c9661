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

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	o := testbed.Options{Dir: filepath.Join(root, ".work", "e2e"), NoUsageRole: true}
	// This test's tenant has none of Mimir's limits.
	o.Unlimited = []string{nameOf("TestRuleFiles")}
	if stack, err = testbed.Start(context.Background(), o); err != nil {
		return err
	}
	defer stack.Stop()
	m.Run()
	return stack.Crashed()
}
