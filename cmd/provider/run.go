package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	crmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-slo/provider-slo/internal/buildinfo"
	"github.com/provider-slo/provider-slo/internal/controller"
	"github.com/provider-slo/provider-slo/internal/metrics"
)

func run(ctx context.Context, f flags) error {
	if f.timing.Poll <= 0 || f.timing.WriteWindow <= 0 || f.statePoll <= 0 || f.reconcileRate <= 0 {
		return errors.New("--poll, --write-window, --poll-state-metric and --max-reconcile-rate must be above zero")
	}
	if os.Getenv("GOGC") == "" {
		// Most of the heap is caches, and Go's default would reserve as much again.
		debug.SetGCPercent(25)
	}
	log := zap.New(zap.UseDevMode(f.debug))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	log.Info("Starting", "version", buildinfo.Version())

	mgr, err := newManager(f)
	if err != nil {
		return err
	}
	o := xpcontroller.DefaultOptions()
	o.Logger = logging.NewLogrLogger(log.WithName("provider-slo"))
	o.PollInterval, o.MaxConcurrentReconciles = f.timing.Poll, f.reconcileRate
	o.GlobalRateLimiter = ratelimiter.NewGlobal(f.reconcileRate)
	o.MetricOptions = &xpcontroller.MetricOptions{
		PollStateMetricInterval: f.statePoll, MRMetrics: managed.NewMRMetricRecorder(),
		MRStateMetrics: statemetrics.NewMRStateMetrics(),
	}
	crmetrics.Registry.MustRegister(metrics.Collectors()...)
	crmetrics.Registry.MustRegister(o.MetricOptions.MRMetrics, o.MetricOptions.MRStateMetrics)
	if err := controller.Setup(mgr, controller.Options{Options: o, Timing: f.timing, Log: log}); err != nil {
		return fmt.Errorf("cannot set up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

func managerOptions(f flags, scheme *runtime.Scheme) ctrl.Options {
	cache := controller.CacheOptions()
	cache.SyncPeriod = &f.sync
	return ctrl.Options{
		Scheme: scheme, Cache: cache,
		Metrics: server.Options{BindAddress: f.metricsAddress}, HealthProbeBindAddress: f.probeAddress,
		LeaderElection: f.leaderElection, LeaderElectionID: "crossplane-leader-election-provider-slo",
		LeaderElectionNamespace: os.Getenv("POD_NAMESPACE"), LeaderElectionReleaseOnCancel: true,
		// These are Crossplane's times. With the defaults, the provider exits as soon
		// as a busy API server takes 10 seconds to renew the Lease.
		LeaseDuration: new(60 * time.Second), RenewDeadline: new(50 * time.Second),
	}
}

func newManager(f flags) (ctrl.Manager, error) {
	cfg, err := ctrl.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot find a cluster; set KUBECONFIG: %w", err)
	}
	cfg.WarningHandlerWithContext = crlog.NewKubeAPIWarningLogger(crlog.KubeAPIWarningLoggerOptions{Deduplicate: true})
	scheme, err := controller.NewScheme()
	if err != nil {
		return nil, err
	}
	mgr, err := ctrl.NewManager(ratelimiter.LimitRESTConfig(cfg, f.reconcileRate), managerOptions(f, scheme))
	if err != nil {
		return nil, fmt.Errorf("cannot create the controller manager: %w", err)
	}
	// Neither probe asks a backend, since restarting the provider would not repair one.
	cacheFilled := func(r *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(r.Context()) {
			return errors.New("the cache has not been filled")
		}
		return nil
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("process", healthz.Ping), mgr.AddReadyzCheck("cache", cacheFilled))
}
