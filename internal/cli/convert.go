package cli

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	kvalidation "k8s.io/apimachinery/pkg/util/validation"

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
grafana-operator, AlertmanagerConfig and alertmanager.yml input, with the template
files beside it. Every manifest has passed validate.

What cannot carry over is named on standard error. It is a warning where the
meaning is kept. Where it is not, that SLO, rule file or tree is left out, and the
exit code is 1.`,
		Example: `  # Convert a folder
  kubectl slo convert slos/ > converted.yaml

  # Convert what runs in a cluster, with a budget for each cluster
  kubectl get servicelevelobjectives.pyrra.dev -A -o yaml | kubectl slo convert --scope Cluster -

  # Take over the tree that an Alertmanager tenant already has
  kubectl slo convert --adopt -n monitoring alertmanager.yml

  # Convert the operator's routing, for the provider config named central
  kubectl get alertmanagers,alertmanagerconfigs -A -o yaml | kubectl slo convert --config central -`,
	}
	var o convert.Options
	flags := cmd.Flags()
	scope := flags.String("scope", string(v1alpha1.ScopeFleet),
		"Fleet keeps selectors as written; Cluster confines each cluster's copy to its own series")
	flags.StringVar(&o.SlothPeriod, "sloth-period", "30d", "The window that Sloth was started with")
	flags.BoolVar(&o.Adopt, "adopt", false,
		"Let rules and routing objects take over what stands unmarked in their place in the backend")
	flags.BoolVar(&o.Lossy, "lossy", false, "Convert even where a part of the meaning is lost, with a warning")
	config := flags.String("config", "",
		"The ClusterProviderConfig that the objects are to use, or ProviderConfig/NAME for one in their namespace")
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
		var err error
		if o.Config, err = configReference(*config); err != nil {
			return err
		}
		templates, files := newTemplateFinder(files)
		o.FindTemplates = templates.find
		docs, problems := input.Read(files, a.In)
		result := convert.Convert(docs, o)
		result.Problems = slices.Concat(result.Problems, problems, templates.unused())
		manifests, err := a.validateConverted(ctx, &result)
		if err != nil {
			return err
		}
		return a.printConverted(result, manifests, o.Scope == v1alpha1.ScopeFleet && !flags.Changed("scope"))
	})
}

// configReference reads the value of --config, and gives nil for none.
func configReference(value string) (*xpv2.ProviderConfigReference, error) {
	if value == "" {
		return nil, nil
	}
	kind, name, hasKind := strings.Cut(value, "/")
	if !hasKind {
		kind, name = v1alpha1.ClusterProviderConfigKind, value
	}
	for _, known := range []string{v1alpha1.ClusterProviderConfigKind, v1alpha1.ProviderConfigKind} {
		if strings.EqualFold(kind, known) && len(kvalidation.IsDNS1123Subdomain(name)) == 0 {
			return &xpv2.ProviderConfigReference{Kind: known, Name: name}, nil
		}
	}
	return nil, fmt.Errorf("--config is %q; give a ClusterProviderConfig's name, or ProviderConfig/NAME", value)
}

// A converted is one object that convert has made.
type converted struct {
	convert.Object
	unit *convert.Unit
	// doc has the manifest under a made-up file name, by which problems are traced back.
	doc  input.Doc
	text []byte
	err  error
}

func (c *converted) encode() *converted {
	if c.doc.Node, c.err = c.Node(); c.err == nil {
		c.text, c.err = encodeYAML(c.doc.Node)
	}
	return c
}

// validateConverted validates the converted objects, and refuses the units that
// fail. It gives the YAML of each manifest that is left.
func (a *app) validateConverted(ctx context.Context, r *convert.Result) ([][]byte, error) {
	var all []*converted
	byFile := map[string]*converted{}
	for _, u := range r.Units {
		for _, o := range u.Objects {
			c := &converted{Object: o, unit: u, doc: input.Doc{File: "manifest " + strconv.Itoa(len(all)+1)}}
			all, byFile[c.doc.File] = append(all, c), c
		}
	}
	problems, err := a.check(ctx, all)
	if err != nil {
		return nil, err
	}
	refused := map[*convert.Unit]bool{}
	for _, p := range problems {
		c := byFile[p.File]
		r.Problems = append(r.Problems, c.Trace(p))
		if p.Severity == input.Error {
			refused[c.unit] = true
		}
	}
	r.Refused += len(refused)
	r.Units = slices.DeleteFunc(r.Units, func(u *convert.Unit) bool { return refused[u] })
	var manifests [][]byte
	for _, c := range all {
		if !refused[c.unit] {
			manifests = append(manifests, c.text)
		}
	}
	return manifests, nil
}

// check encodes the objects, and gives the problems that validate would find in them.
func (a *app) check(ctx context.Context, all []*converted) (input.Problems, error) {
	options := admission.Options{Namespace: a.namespace()}
	set, problems, err := manifest.Load(ctx, nil, options)
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(all, manifest.ChunkSize) {
		var docs []input.Doc
		for _, c := range manifest.InParallel(chunk, (*converted).encode) {
			if c.err != nil {
				return nil, c.err
			}
			docs = append(docs, c.doc)
		}
		found, err := set.Add(ctx, docs, options)
		if err != nil {
			return nil, err
		}
		problems = append(problems, found...)
		// The nodes are ten times the size of the text. Later checks would use
		// them only for line numbers, and a problem gets its source's line instead.
		for _, d := range docs {
			d.Node.Content = nil
		}
	}
	problems = append(problems, set.Check(ctx, "")...)
	return problems, context.Cause(ctx)
}

func (a *app) printConverted(r convert.Result, manifests [][]byte, scopeAssumed bool) error {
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
	text := func() string { return string(bytes.Join(manifests, []byte("---\n"))) }
	if err := a.printFile(list, text); err != nil {
		return err
	}

	if len(manifests) == 0 && !r.Problems.Failed() {
		r.Problems = append(r.Problems,
			input.Problem{Severity: input.Error, Message: "the files have no SLO, rules or routing to convert"})
	}
	found := a.report(r.Problems)
	if scoped && scopeAssumed {
		a.note("Selectors are kept as written (scope: Fleet). If each cluster ran these against its own Prometheus, " +
			"use --scope Cluster.")
	}
	summary := "Wrote " + count(len(manifests), "manifest")
	if r.Refused > 0 {
		summary += "; refused " + count(r.Refused, "source")
	}
	a.note("%s.", summary)
	return found
}
