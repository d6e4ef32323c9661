package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/provider-slo/provider-slo/internal/testbed"
	"github.com/provider-slo/provider-slo/internal/testbed/shop"
)

// ui runs kubectl slo ui on the sample shop, until it is interrupted.
func (d daemon) ui(ctx context.Context) error {
	fmt.Println("Starting two Kubernetes clusters, eu and us, and one Cortex")
	s, err := testbed.Start(ctx, testbed.Options{Dir: filepath.Join(d.work, "ui"), Progress: os.Stdout})
	if err != nil {
		return err
	}
	defer s.Stop()
	fmt.Println("Opening a sample shop, with a month of made-up traffic")
	if _, err := shop.Open(ctx, s); err != nil {
		return err
	}
	fmt.Printf("In another terminal, try:\n  export KUBECONFIG=%s\n  bin/kubectl-slo list --wide\n"+
		"  bin/kubectl-slo report\n", s.Kubeconfig)
	cmd := exec.CommandContext(ctx, s.Program("kubectl-slo"), "ui", "--kubeconfig="+s.Kubeconfig)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}
