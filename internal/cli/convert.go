package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/convert"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

func (a *app) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Print manifests for Pyrra, Sloth, OpenSLO, rule, grafana-operator and Alertmanager files",
		Long: `Print manifests for Pyrra, Sloth, OpenSLO, PrometheusRule, rule-file,
grafana-operator and Alertmanager input. Every manifest has passed validate.

What cannot carry over is named on standard error. It is a warning where the
meaning is kept. Where it is not, that SLO, rule file or tree is left out, and the
exit code is 1.`,
		Example: `  # Convert a folder
  kubectl slo convert slos/ > converted.yaml

  # Convert what runs in a cluster, with a budget for each cluster
  kubectl get servicelevelobjectives.pyrra.dev -A -o yaml | kubectl slo convert --scope Cluster -

  # Take over the tree that an Alertmanager tenant already has
  kubectl slo convert --adopt -n monitoring alertmanager.yml`,
	}
	var o convert.Options
	flags := cmd.Flags()
	scope := flags.String("scope", string(v1alpha1.ScopeFleet), "Fleet keeps selectors as written; Cluster confines each cluster's copy to its own series")
	flags.StringVar(&o.SlothPeriod, "sloth-period", "30d", "The window that Sloth was started with")
	flags.BoolVar(&o.Adopt, "adopt", false, "Let rules, trees, receivers and time intervals take over their unmarked namesakes in the backend")
	flags.BoolVar(&o.Lossy, "lossy", false, "Convert even where a part of the meaning is lost, with a warning")
	scopes := []string{string(v1alpha1.ScopeFleet), string(v1alpha1.ScopeCluster)}
	completeWith(cmd, "scope", cobra.FixedCompletions(scopes, cobra.ShellCompDirectiveNoFileComp))

	return takesFiles(cmd, func(ctx context.Context, files []string) error {
		if !slices.Contains(scopes, *scope) {
			return fmt.Errorf("--scope is %q; use Fleet or Cluster", *scope)
		}
		if _, err := model.ParseDuration(o.SlothPeriod); err != nil {
			return fmt.Errorf("--sloth-period is %q; write a duration such as 28d", o.SlothPeriod)
		}
		o.Scope, o.Namespace = v1alpha1.Scope(*scope), *a.kube.Namespace
		docs, problems := input.Read(files, a.In)
		result := convert.Convert(docs, o)
		result.Problems = append(result.Problems, problems...)
		nodes, err := a.screen(ctx, &result)
		if err != nil {
			return err
		}
		return a.printConverted(result, nodes, o.Scope == v1alpha1.ScopeFleet && !flags.Changed("scope"))
	})
}

// screen validates the converted objects, refuses the units that fail, and gives
// the others' manifests.
func (a *app) screen(ctx context.Context, r *convert.Result) ([]*yaml.Node, error) {
	type made struct {
		convert.Object
		unit *convert.Unit
	}
	var all []made
	var docs []input.Doc
	origin := map[string]made{}
	for _, u := range r.Units {
		for _, o := range u.Objects {
			n, err := o.Node()
			if err != nil {
				return nil, err
			}
			name := "manifest " + strconv.Itoa(len(all)+1)
			origin[name] = made{o, u}
			all, docs = append(all, origin[name]), append(docs, input.Doc{File: name, Node: n})
		}
	}
	b, problems, err := manifest.Load(ctx, docs, admission.Options{Namespace: a.namespace()})
	if err != nil {
		return nil, err
	}
	refused := map[*convert.Unit]bool{}
	for _, p := range append(problems, b.Check(ctx, "")...) {
		o := origin[p.File]
		r.Problems = append(r.Problems, o.Trace(p))
		if p.Severity == input.Error {
			refused[o.unit] = true
		}
	}
	r.Refused += len(refused)
	r.Units = slices.DeleteFunc(r.Units, func(u *convert.Unit) bool { return refused[u] })
	var nodes []*yaml.Node
	for i, o := range all {
		if !refused[o.unit] {
			nodes = append(nodes, docs[i].Node)
		}
	}
	return nodes, nil
}

func (a *app) printConverted(r convert.Result, nodes []*yaml.Node, scopeAssumed bool) error {
	list := struct {
		APIVersion string             `json:"apiVersion"`
		Kind       string             `json:"kind"`
		Items      []convert.Manifest `json:"items"`
	}{APIVersion: "v1", Kind: "List", Items: []convert.Manifest{}}
	scoped := false
	for _, u := range r.Units {
		for _, o := range u.Objects {
			list.Items = append(list.Items, o.Manifest)
			_, isRules := o.Manifest.(v1alpha1.RuleResource)
			scoped = scoped || isRules
		}
	}
	var text strings.Builder
	if err := writeYAML(&text, nodes...); err != nil {
		return err
	}
	if err := a.printFile(list, text.String); err != nil {
		return err
	}

	if len(nodes) == 0 && !r.Problems.Failed() {
		r.Problems = append(r.Problems, input.Problem{Severity: input.Error, Message: "the files have no SLO, rules or routing to convert"})
	}
	found := a.report(r.Problems)
	if scoped && scopeAssumed {
		a.note("Selectors are kept as written (scope: Fleet). If each cluster ran these against its own Prometheus, use --scope Cluster.")
	}
	summary := "Wrote " + count(len(nodes), "manifest")
	if r.Refused > 0 {
		summary += "; refused " + count(r.Refused, "source")
	}
	a.note("%s.", summary)
	return found
}
