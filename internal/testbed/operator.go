package testbed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// An operator needs a kubelet to mount its files. This file stands in for both: it copies the
// selected objects to files, named as the operators name them, and has the server reload.

// files are the content of a folder, by name.
type files = map[string]string

// mirror keeps a folder of the stack equal to what a function gives, until the context ends.
func (s *Stack) mirror(ctx context.Context, folder, server string, wanted func(context.Context) (files, error)) {
	var written files
	for tick := time.Tick(500 * time.Millisecond); ctx.Err() == nil; <-tick {
		now, err := wanted(ctx)
		if err != nil || maps.Equal(now, written) {
			continue
		}
		for name := range written {
			if _, stays := now[name]; !stays {
				err = errors.Join(err, os.Remove(filepath.Join(s.Dir, folder, name)))
			}
		}
		for name, content := range now {
			// vmalert reloads in the background, and must never see half a file.
			file := filepath.Join(s.Dir, folder, name)
			err = errors.Join(err, s.write(folder+".new", content), os.MkdirAll(filepath.Dir(file), 0o700),
				os.Rename(filepath.Join(s.Dir, folder+".new"), file))
		}
		written = now
		_, reloadErr := send(ctx, http.MethodPost, server+"/-/reload", nil, nil)
		if err = errors.Join(err, reloadErr); err != nil {
			_ = s.write(folder+".log", err.Error())
		}
	}
}

// ruleFiles gives a file for each PrometheusRule that the cluster's server selects.
func (c *Cluster) ruleFiles(ctx context.Context, name func(*monitoringv1.PrometheusRule) string) (files, error) {
	var list monitoringv1.PrometheusRuleList
	if err := c.Client.List(ctx, &list); err != nil {
		return nil, err
	}
	out := files{}
	for _, o := range list.Items {
		if o.Namespace != MonitoringNamespace && o.Labels["release"] != MonitoringRelease {
			continue
		}
		for i := range o.Spec.Groups {
			o.Spec.Groups[i].PartialResponseStrategy = ""
		}
		text, err := yaml.Marshal(o.Spec)
		if err != nil {
			return nil, err
		}
		// An object that is too large, or has an invalid rule, is left out whole.
		_, invalid := rulefmt.Parse(text, false, model.UTF8Validation, parser.NewParser(parser.Options{}),
			slog.New(slog.DiscardHandler))
		if len(text) <= 512<<10 && len(invalid) == 0 {
			out[name(&o)] = string(text)
		}
	}
	return out, nil
}

func (c *Cluster) prometheusFiles(ctx context.Context) (files, error) {
	return c.ruleFiles(ctx, func(o *monitoringv1.PrometheusRule) string {
		return fmt.Sprintf("%s-%s-%s.yaml", o.Namespace, o.Name, o.UID)
	})
}

func (c *Cluster) vmalertFiles(ctx context.Context) (files, error) {
	out, err := c.ruleFiles(ctx, func(o *monitoringv1.PrometheusRule) string {
		// The operator gives all files this name, so that it does not tell a group's object.
		return filepath.Join(string(o.UID), "rules.yaml")
	})
	for name, text := range out {
		out[name] = strings.ReplaceAll(text, "\n  query_offset: ", "\n  eval_offset: ")
	}
	return out, err
}

const emptyAlertmanager = "route: {receiver: \"null\"}\nreceivers: [{name: \"null\"}]\n"

func (c *Cluster) alertmanagerFiles(ctx context.Context) (files, error) {
	var secret corev1.Secret
	err := c.Client.Get(ctx, client.ObjectKey{Namespace: MonitoringNamespace, Name: AlertmanagerSecret}, &secret)
	out := files{"alertmanager.yaml": emptyAlertmanager}
	for name, content := range secret.Data {
		out[name] = string(content)
	}
	// In a pod, the Secret's keys would be mounted there.
	out["alertmanager.yaml"] = strings.ReplaceAll(out["alertmanager.yaml"], "/etc/alertmanager/config/",
		filepath.Join(c.stack.Dir, "alertmanager-config")+"/")
	return out, client.IgnoreNotFound(err)
}
