// Command provider runs the provider-slo controllers.
package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/provider-slo/provider-slo/internal/buildinfo"
	"github.com/provider-slo/provider-slo/internal/store"
)

type flags struct {
	debug          bool
	leaderElection bool
	reconcileRate  int
	metricsAddress string
	probeAddress   string
	sync           time.Duration
	statePoll      time.Duration
	timing         store.Timing
}

func main() {
	var f flags
	cmd := &cobra.Command{
		Use:          "provider",
		Short:        "Keep SLOs, rules and notification routing in backends that many clusters share",
		Version:      buildinfo.Version(),
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), f) },
	}
	set := cmd.Flags()
	set.BoolVarP(&f.debug, "debug", "d", false, "log every reconcile, as text instead of JSON")
	set.BoolVarP(&f.leaderElection, "leader-election", "l", os.Getenv("LEADER_ELECTION") == "true",
		"run only while holding a Lease, so that replicas take turns; also LEADER_ELECTION=true")
	set.IntVar(&f.reconcileRate, "max-reconcile-rate", 100,
		"most reconciles a second; half as many of one kind run at once against one backend")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", ":8080", "address of /metrics; 0 turns it off")
	set.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081",
		"address of /healthz and /readyz; 0 turns them off")
	set.DurationVarP(&f.sync, "sync", "s", time.Hour, "how often the cache of Kubernetes objects is replayed")
	set.DurationVar(&f.statePoll, "poll-state-metric", 30*time.Second,
		"how often the objects that exist, are Ready and are Synced are counted")
	set.DurationVar(&f.timing.Poll, "poll", time.Minute, "how often each tenant is read for drift, health and budgets")
	set.DurationVar(&f.timing.WriteWindow, "write-window", 5*time.Second,
		"longest time from reading a document to having written it; use the same value in all clusters")
	set.Bool("enable-management-policies", true,
		"has no effect, since they are always on; accepted so that providers can share a runtime config")
	if cmd.ExecuteContext(ctrl.SetupSignalHandler()) != nil {
		os.Exit(1)
	}
}
