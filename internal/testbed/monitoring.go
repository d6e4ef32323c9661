package testbed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/prometheus/prometheus/prompb"
	"golang.org/x/sync/errgroup"
)

const (
	// MonitoringNamespace has the Alertmanager's Secret in eu. The servers load all of its
	// PrometheusRules.
	MonitoringNamespace = "monitoring"
	// MonitoringRelease is the label release of the PrometheusRules that they load from other namespaces.
	MonitoringRelease = "kube-prometheus-stack"
	// AlertmanagerSecret has the configuration under the key alertmanager.yaml.
	AlertmanagerSecret = "alertmanager-main"
	// Retention is that of Prometheus and VictoriaMetrics.
	Retention = "45d"
)

// Monitoring is the servers that get their rules and routes from Kubernetes objects: Prometheus
// for eu, vmalert and VictoriaMetrics for us, and one Alertmanager that both notify.
type Monitoring struct {
	PrometheusURL, VictoriaMetricsURL, VMAlertURL, AlertmanagerURL string
	// Target is scraped by Prometheus and by VictoriaMetrics.
	Target *Target
}

const scrapeConfig = `global:
  scrape_interval: 2s
  external_labels: {cluster: %s}
%s
scrape_configs:
  - {job_name: target, honor_labels: true, static_configs: [{targets: [%q]}]}
`

const prometheusRules = `  evaluation_interval: 5s
rule_files: [prometheus-rules/*.yaml]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}`

// StartMonitoring adds those servers to a running stack, and the kind PrometheusRule to its clusters.
func (s *Stack) StartMonitoring(ctx context.Context) (*Monitoring, error) {
	m := &Monitoring{Target: newTarget()}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.mu.Lock()
	s.cleanups = append(s.cleanups, stop, m.Target.server.Close)
	s.mu.Unlock()

	target, alertmanager := m.Target.server.Listener.Addr().String(), "127.0.0.1:"+freePort()
	m.AlertmanagerURL = "http://" + alertmanager
	if err := errors.Join(
		s.write("prometheus.yaml", fmt.Sprintf(scrapeConfig, "eu", fmt.Sprintf(prometheusRules, alertmanager), target)),
		s.write("victoria-metrics.yaml", fmt.Sprintf(scrapeConfig, "us", "", target)),
		s.write(filepath.Join("alertmanager-config", "alertmanager.yaml"), emptyAlertmanager),
		os.MkdirAll(filepath.Join(s.Dir, "prometheus-rules"), 0o700),
		os.MkdirAll(filepath.Join(s.Dir, "vmalert-rules"), 0o700),
	); err != nil {
		return nil, err
	}

	g, ctx := errgroup.WithContext(ctx)
	for _, c := range s.Clusters() {
		g.Go(func() error { return c.prepareMonitoring(ctx) })
	}
	g.Go(func() error {
		return s.serve(ctx, "alertmanager", m.AlertmanagerURL+"/-/ready", "--web.listen-address="+alertmanager,
			"--config.file=alertmanager-config/alertmanager.yaml", "--storage.path=alertmanager",
			"--cluster.listen-address=")
	})
	g.Go(func() error {
		address := "127.0.0.1:" + freePort()
		m.PrometheusURL = "http://" + address
		return s.serve(ctx, "prometheus", m.PrometheusURL+"/-/ready", "--web.listen-address="+address,
			"--config.file=prometheus.yaml", "--storage.tsdb.path=prometheus", "--web.enable-lifecycle",
			"--storage.tsdb.retention.time="+Retention, "--web.enable-remote-write-receiver",
			"--rules.alert.resend-delay=5s", "--log.level=warn")
	})
	g.Go(func() (err error) {
		m.VictoriaMetricsURL, err = s.startVictoriaMetrics(ctx, "-promscrape.config=victoria-metrics.yaml")
		if err != nil {
			return err
		}
		address := "127.0.0.1:" + freePort()
		m.VMAlertURL = "http://" + address
		return s.serve(ctx, "vmalert", m.VMAlertURL+"/health", "-httpListenAddr="+address,
			"-rule=vmalert-rules/*/*.yaml", "-datasource.url="+m.VictoriaMetricsURL,
			"-remoteWrite.url="+m.VictoriaMetricsURL, "-notifier.url="+m.AlertmanagerURL,
			"-evaluationInterval=5s", "-rule.evalDelay=3s", "-remoteWrite.flushInterval=1s", "-loggerLevel=WARN")
	})
	if err := g.Wait(); err != nil {
		return nil, err
	}

	go s.mirror(life, "prometheus-rules", m.PrometheusURL, s.EU.prometheusFiles)
	go s.mirror(life, "vmalert-rules", m.VMAlertURL, s.US.vmalertFiles)
	go s.mirror(life, "alertmanager-config", m.AlertmanagerURL, s.EU.alertmanagerFiles)
	s.say("Prometheus, VictoriaMetrics, vmalert and Alertmanager are up")
	return m, nil
}

// serve starts a program, and waits until a URL answers.
func (s *Stack) serve(ctx context.Context, program, ready string, args ...string) error {
	p, err := s.start(program, program, nil, args...)
	if err != nil {
		return err
	}
	return p.await(ctx, func() error { return healthy(ctx, ready) })
}

func (s *Stack) startVictoriaMetrics(ctx context.Context, args ...string) (url string, _ error) {
	address := "127.0.0.1:" + freePort()
	url = "http://" + address
	return url, s.serve(ctx, "victoria-metrics", url+"/health", append(args, "-httpListenAddr="+address,
		"-storageDataPath=victoria-metrics", "-retentionPeriod="+Retention, "-search.latencyOffset=3s",
		"-memory.allowedBytes=256MiB", "-loggerLevel=WARN")...)
}

// PrometheusRuleCRD is the file with the kind's definition, relative to the repository.
const PrometheusRuleCRD = ".work/prometheusrules.yaml"

// InstallPrometheusRules adds the kind, and the role that the provider needs for it.
func (c *Cluster) InstallPrometheusRules(ctx context.Context) error {
	_, err := c.Kubectl(ctx, "", "apply", "--server-side", "-f", PrometheusRuleCRD, "-f", "cluster/prometheus.yaml")
	if err == nil {
		_, err = c.Kubectl(ctx, "", "wait", "--for=condition=Established", "--timeout=2m", "-f", PrometheusRuleCRD)
	}
	return err
}

// The shipped binding is for the packaged provider's account. This one is for bin/provider.
const monitoringNamespace = `apiVersion: v1
kind: Namespace
metadata: {name: ` + MonitoringNamespace + `}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: provider-slo-prometheusrules, namespace: ` + MonitoringNamespace + `}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: provider-slo-prometheusrules}
subjects: [{kind: User, name: ` + ProviderUser + `}]
`

func (c *Cluster) prepareMonitoring(ctx context.Context) error {
	if err := c.InstallPrometheusRules(ctx); err != nil {
		return err
	}
	_, err := c.Kubectl(ctx, monitoringNamespace, "apply", "-f", "-")
	return err
}

// A VictoriaMetrics is a stack that has nothing else.
type VictoriaMetrics struct {
	*Stack
	URL string
}

// StartVictoriaMetrics starts one for a test that writes and queries the past.
func StartVictoriaMetrics(ctx context.Context, o Options) (_ *VictoriaMetrics, err error) {
	v := &VictoriaMetrics{}
	v.Stack, err = start(ctx, o, func(s *Stack, ctx context.Context) (err error) {
		// Its cache takes the past to be final, and a test may fold more clusters than fit in 16 KiB.
		v.URL, err = s.startVictoriaMetrics(ctx, "-search.disableCache", "-search.maxQueryLen=128KiB")
		return err
	})
	return v, err
}

// Write stores samples, and returns once queries see them.
func (v *VictoriaMetrics) Write(ctx context.Context, series []prompb.TimeSeries) error {
	if err := remoteWrite(ctx, v.URL+"/api/v1/write", nil, series); err != nil {
		return err
	}
	_, err := send(ctx, http.MethodGet, v.URL+"/internal/force_flush", nil, nil)
	return err
}
