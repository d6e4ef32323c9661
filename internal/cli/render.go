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
}

// renderFormats has the values of --format.
var renderFormats = map[string]func(*app, context.Context, rendering) error{
	"rules":        (*app).renderRules,
	"alertmanager": (*app).renderAlertmanager,
}

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [--cluster NAME] FILE...",
		Short: "Print the rule file or the Alertmanager configuration that manifests give",
		Long: `Print the file that manifests give, without ownership marks: by default their
Prometheus rules, and with --format alertmanager their alertmanager.yml, which has
a placeholder for each value from a Secret. A provider config among the files
supplies the cluster's name and label, and the default ruler namespace.`,
		Example: `  # See an SLO's rules
  kubectl slo render --cluster eu slo.yaml

  # Give a chart's rules to promtool
  helm template ./chart | kubectl slo render --cluster eu - > rules.yaml
  promtool check rules rules.yaml

  # Ask amtool where an alert would go
  kubectl slo render --format alertmanager routing/ > alertmanager.yml
  amtool config routes test --config.file alertmanager.yml team=payments`,
	}
	var r rendering
	formats := slices.Sorted(maps.Keys(renderFormats))
	cmd.Flags().StringVar(&r.cluster, "cluster", "", "The cluster's name, as in the provider config")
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
		}
		if r.set, r.problems, err = a.load(ctx, files, true); err != nil {
			return err
		}
		return render(a, ctx, r)
	})
}

func (a *app) renderRules(ctx context.Context, r rendering) error {
	groups, found := r.set.Rules(ctx, manifest.Assumptions{Cluster: r.cluster, Packed: true})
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
