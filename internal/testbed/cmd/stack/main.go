// Command stack is behind make demo, make ui, make up and make down.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-slo/provider-slo/internal/testbed"
	"github.com/provider-slo/provider-slo/internal/testbed/demo"
)

func main() {
	log.SetLogger(logr.Discard())
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(os.Args) > 1 && os.Args[1] == "outage" {
		return outage(ctx, os.Args[2:])
	}
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	d := daemon{work: filepath.Join(root, ".work")}
	commands := map[string]func(context.Context) error{
		"demo": d.demo, "ui": d.ui, "up": d.up, "serve": d.serve, "down": d.down,
	}
	if len(os.Args) != 2 || commands[os.Args[1]] == nil {
		return errors.New("usage: stack demo|ui|up|down")
	}
	return commands[os.Args[1]](ctx)
}

func (d daemon) demo(ctx context.Context) error {
	fmt.Println("Starting two Kubernetes clusters, eu and us, and one Cortex")
	s, err := testbed.Start(ctx, testbed.Options{Dir: filepath.Join(d.work, "demo"), Progress: os.Stdout})
	if err != nil {
		return err
	}
	defer s.Stop()
	return demo.Run(ctx, s, os.Stdout)
}
