// Command kubectl-slo is the kubectl plugin of provider-slo.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // Kubeconfigs may use OIDC.

	"github.com/provider-slo/provider-slo/internal/cli"
)

func main() {
	args := os.Args[1:]
	// kubectl asks a program of this name for a plugin's completions.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{"__complete"}, args...)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once, even while it waits for input.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
