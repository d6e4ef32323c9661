package testbed

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
)

// ServeUI runs kubectl slo ui in a cluster until ctx ends, and gives the URL that it prints.
func (c *Cluster) ServeUI(ctx context.Context, args ...string) (*url.URL, error) {
	cmd := exec.CommandContext(ctx, c.stack.Program("kubectl-slo"),
		append([]string{"ui", "--no-browser", "--kubeconfig=" + c.stack.Kubeconfig, "--context=" + c.Name}, args...)...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("kubectl slo ui has ended (%w): %s", cmd.Wait(), &complaints)
	}
	go cmd.Wait() //nolint:errcheck // It ends by being killed.
	return url.Parse(strings.TrimSpace(line))
}
