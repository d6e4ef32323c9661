// Command provider runs the provider-slo controllers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller"
)

type flags struct {
	debug          bool
	leaderElection bool
	reconcileRate  int
	metricsAddress string
	timing         rulestore.Timing
}

func main() {
	var f flags
	cmd := &cobra.Command{
		Use:          "provider",
		Short:        "Keep SLOs and rules in a ruler that many clusters share",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), f) },
	}
	set := cmd.Flags()
	set.BoolVarP(&f.debug, "debug", "d", false, "log every reconcile")
	set.BoolVarP(&f.leaderElection, "leader-election", "l", false, "run only while holding a Lease, so that replicas take turns")
	set.IntVar(&f.reconcileRate, "max-reconcile-rate", 100, "most reconciles a second, and at once for each kind")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", ":8080", "address of the metrics endpoint; 0 turns it off")
	set.DurationVar(&f.timing.Poll, "poll", time.Minute, "how often each tenant is read for drift, health and budgets")
	set.DurationVar(&f.timing.WriteWindow, "write-window", 5*time.Second,
		"longest time from reading a group to having written it; use the same value in all clusters")
	if cmd.ExecuteContext(ctrl.SetupSignalHandler()) != nil {
		os.Exit(1)
	}
}

func run(ctx context.Context, f flags) error {
	if f.timing.Poll <= 0 || f.timing.WriteWindow <= 0 || f.reconcileRate <= 0 {
		return errors.New("--poll, --write-window and --max-reconcile-rate must be above zero")
	}
	log := zap.New(zap.UseDevMode(f.debug))
	ctrl.SetLogger(log)

	cfg, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("cannot find a cluster; set KUBECONFIG: %w", err)
	}
	cfg.WarningHandlerWithContext = crlog.NewKubeAPIWarningLogger(crlog.KubeAPIWarningLoggerOptions{Deduplicate: true})
	scheme, err := controller.NewScheme()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ratelimiter.LimitRESTConfig(cfg, f.reconcileRate), ctrl.Options{
		Scheme:           scheme,
		Cache:            controller.CacheOptions(),
		Metrics:          metrics.Options{BindAddress: f.metricsAddress},
		LeaderElection:   f.leaderElection,
		LeaderElectionID: "crossplane-leader-election-provider-slo",
	})
	if err != nil {
		return fmt.Errorf("cannot create the controller manager: %w", err)
	}

	o := xpcontroller.DefaultOptions()
	o.Logger = logging.NewLogrLogger(log.WithName("provider-slo"))
	o.PollInterval, o.MaxConcurrentReconciles = f.timing.Poll, f.reconcileRate
	o.GlobalRateLimiter = ratelimiter.NewGlobal(f.reconcileRate)
	if err := controller.Setup(ctx, mgr, o, f.timing); err != nil {
		return fmt.Errorf("cannot set up the controllers; are the CRDs installed? %w", err)
	}
	return mgr.Start(ctx)
}
