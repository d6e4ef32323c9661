package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A rendering is what render has read from its flags and files.
type rendering struct {
	set *manifest.Set
	// problems are those that reading the files gave.
	problems             input.Problems
	cluster, templateDir string
	// clusterLabel is nil unless its flag is given, since "" is a value.
	clusterLabel *string
	flavor       string
	labels       map[string]string
}

func (r rendering) assumptions() manifest.Assumptions {
	return manifest.Assumptions{Cluster: r.cluster, ClusterLabel: r.clusterLabel, Flavor: v1alpha1.Flavor(r.flavor)}
}

// renderFormats has the values of --format.
var renderFormats = map[string]func(*app, context.Context, rendering) error{
	"rules":          (*app).renderRules,
	"prometheusrule": (*app).renderPrometheusRules,
	"alertmanager":   (*app).renderAlertmanager,
}

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [--cluster NAME] FILE...",
		Short: "Print the rules or the Alertmanager configuration that manifests give",
		Long: `Print the file that manifests give, without ownership marks: by default their
Prometheus rule file, with --format prometheusrule the same as PrometheusRule objects,
and with --format alertmanager their alertmanager.yml, which has a placeholder for
each value from a Secret. A provider config among the files supplies the cluster's
name and label, the ruler's flavor, and where the rules go.`,
		Example: `  # See an SLO's rules
  kubectl slo render --cluster eu slo.yaml

  # Give a chart's rules to promtool
  helm template ./chart | kubectl slo render --cluster eu - > rules.yaml
  promtool check rules rules.yaml

  # Use only the generator, with kube-prometheus-stack
  kubectl slo render --format prometheusrule --cluster-label "" \
    --label release=kube-prometheus-stack slo.yaml | kubectl -n monitoring apply -f -

  # Ask amtool where an alert would go
  kubectl slo render --format alertmanager routing/ > alertmanager.yml
  amtool config routes test --config.file alertmanager.yml team=payments`,
	}
	var r rendering
	formats := slices.Sorted(maps.Keys(renderFormats))
	cmd.Flags().StringVar(&r.cluster, "cluster", "", "The cluster's name, as in the provider config")
	clusterLabel := cmd.Flags().String("cluster-label", "cluster",
		`The label that tells the clusters' series apart, or "" if they have none, as in a cluster's own Prometheus`)
	cmd.Flags().StringVar(&r.flavor, "flavor", "",
		"The kind of ruler, as in the provider config, such as VictoriaMetrics")
	cmd.Flags().StringToStringVar(&r.labels, "label", nil,
		"With --format prometheusrule, a label for the objects, as in release=kube-prometheus-stack")
	format := cmd.Flags().String("format", "rules", "What to print: "+strings.Join(formats, ", "))
	cmd.Flags().StringVar(&r.templateDir, "template-dir", "",
		"With --format alertmanager, also write the template files into this folder")
	completeWith(cmd, "format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return takesFiles(cmd, func(ctx context.Context, files []string) (err error) {
		render := renderFormats[*format]
		switch {
		case render == nil:
			return fmt.Errorf("--format is %q; use one of %s", *format, strings.Join(formats, ", "))
		case r.templateDir != "" && *format != "alertmanager":
			return errors.New("--template-dir needs --format alertmanager")
		case len(r.labels) > 0 && *format != "prometheusrule":
			return errors.New("--label needs --format prometheusrule")
		case r.flavor != "" && drivers.Ruler(r.flavor).Name != r.flavor:
			return fmt.Errorf("--flavor is %q; use one of %s", r.flavor, strings.Join(drivers.Flavors(), ", "))
		case slices.Contains([]string{rules.SLOLabel, "severity", "alertname", "le"}, *clusterLabel) ||
			strings.HasPrefix(*clusterLabel, "__"):
			return fmt.Errorf("--cluster-label is %q, which is reserved; name the label that holds the cluster's name",
				*clusterLabel)
		case cmd.Flags().Changed("cluster-label"):
			r.clusterLabel = clusterLabel
		}
		if r.set, r.problems, err = a.load(ctx, files, true); err != nil {
			return err
		}
		return render(a, ctx, r)
	})
}

func (a *app) renderRules(ctx context.Context, r rendering) error {
	assume := r.assumptions()
	assume.Packed = true
	groups, found := r.set.Rules(ctx, assume)
	if err := a.report(append(r.problems, found...)); err != nil {
		return err
	}
	return a.printRuleFile(ctx, groups)
}

// printRuleFile prints the groups as one file, a few at a time: the YAML library
// needs many times a document's size in memory.
func (a *app) printRuleFile(ctx context.Context, groups []*manifest.Group) error {
	if len(groups) == 0 {
		return a.printFile(map[string][]rules.Group{"groups": {}}, func() string { return "groups: []\n" })
	}
	start, between, end, encode := "groups:\n", "", "", groupAsYAML
	if a.output == formatJSON {
		start, between, end, encode = "{\n  \"groups\": [\n    ", ",\n    ", "\n  ]\n}\n", groupAsJSON
	}
	type encoded struct {
		text []byte
		err  error
	}
	out := bufio.NewWriter(a.Out)
	before := start
	for chunk := range slices.Chunk(withUniqueNames(groups), manifest.ChunkSize) {
		for _, e := range manifest.InParallel(chunk, func(g *manifest.Group) (e encoded) {
			if g, e.err = g.Unpacked(); e.err == nil {
				e.text, e.err = encode(g)
			}
			return e
		}) {
			if err := cmp.Or(context.Cause(ctx), e.err); err != nil {
				return err
			}
			if _, err := fmt.Fprintf(out, "%s%s", before, e.text); err != nil {
				return err
			}
			before = between
		}
	}
	_, err := out.WriteString(end)
	return cmp.Or(err, out.Flush())
}

// withUniqueNames puts the namespace in front of a name that several groups
// have, since a rule file has no namespaces. It changes the groups.
func withUniqueNames(groups []*manifest.Group) []*manifest.Group {
	uses, taken := map[string]int{}, map[string]int{}
	for _, g := range groups {
		uses[g.Group.Name]++
	}
	for _, g := range groups {
		name := g.Group.Name
		if uses[name] > 1 {
			name = g.Address.Namespace + "/" + g.Address.Group
		}
		// Two configs can have the same address, in different tenants.
		if taken[name]++; taken[name] > 1 {
			name += "/" + strconv.Itoa(taken[name])
		}
		g.Group.Name = name
	}
	return groups
}

// groupAsYAML gives a group as an item of a rule file's list, below a comment with its namespace.
func groupAsYAML(g *manifest.Group) ([]byte, error) {
	text, err := encodeYAML(map[string][]rules.Group{"groups": {g.Group}})
	namespace := g.Address.Namespace
	if strings.ContainsAny(namespace, "\u2028\u2029") {
		// In YAML these characters would end the comment.
		namespace = strconv.Quote(namespace)
	}
	return fmt.Appendf(nil, "  # ruler namespace: %s\n%s", namespace, bytes.TrimPrefix(text, []byte("groups:\n"))), err
}

func groupAsJSON(g *manifest.Group) ([]byte, error) {
	text, err := encodeYAML(g.Group)
	if err == nil {
		text, err = kyaml.YAMLToJSON(text)
	}
	var out bytes.Buffer
	if err == nil {
		err = json.Indent(&out, text, "    ", "  ")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s as JSON: %w", g.Address, err)
	}
	return out.Bytes(), nil
}
