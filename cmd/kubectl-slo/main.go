// Command kubectl-slo is the kubectl plugin of provider-slo.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // Kubeconfigs may use OIDC.

	"github.com/provider-slo/provider-slo/internal/cli"
)

// cleanUpTime is how long a command has to end by itself after a signal, and to
// give back a lock. Parsing and reading from a pipe cannot be interrupted, so
// main then ends the program. A lock that is still held expires by itself.
const cleanUpTime = 500 * time.Millisecond

func main() {
	tuneGarbageCollector()
	args := os.Args[1:]
	// kubectl asks a program of this name for a plugin's completions.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{"__complete"}, args...)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		// A second signal ends the program at once.
		stop()
		time.Sleep(cleanUpTime)
		cli.AwaitCleanUp()
		// The message may never be written if standard error is a full pipe.
		time.AfterFunc(cleanUpTime/10, func() { os.Exit(cli.ExitFailed) })
		fmt.Fprintf(os.Stderr, "error: %v\n", context.Cause(ctx))
		os.Exit(cli.ExitFailed)
	})
	os.Exit(cli.Run(ctx, args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
