package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render --cluster NAME FILE...",
		Short: "Print the Prometheus rule file that manifests give",
		Long: `Print the Prometheus rule file that manifests give, without ownership marks.
A provider config among the files supplies the cluster's name and label, and the
default ruler namespace.`,
		Example: `  # See an SLO's rules
  kubectl slo render --cluster eu slo.yaml

  # Give a chart's rules to promtool
  helm template ./chart | kubectl slo render --cluster eu - > rules.yaml
  promtool check rules rules.yaml`,
	}
	cluster := cmd.Flags().String("cluster", "", "The cluster's name, as in the provider config")
	return takesFiles(cmd, func(ctx context.Context, files []string) error {
		b, problems, err := a.load(ctx, files, true)
		if err != nil {
			return err
		}
		groups, found := b.Rules(ctx, manifest.Assumptions{Cluster: *cluster})
		if err := a.report(append(problems, found...)); err != nil {
			return err
		}
		text, err := ruleFile(groups)
		if err != nil {
			return err
		}
		asJSON, err := kyaml.YAMLToJSON(text)
		if err != nil {
			return fmt.Errorf("cannot write JSON: %w", err)
		}
		return a.printFile(json.RawMessage(asJSON), func() string { return string(text) })
	})
}

// ruleFile writes the groups as one file. That has no namespaces, so they go
// in comments, and in front of a name that several groups have.
func ruleFile(groups []*manifest.Group) ([]byte, error) {
	uses := map[string]int{}
	for _, g := range groups {
		uses[g.Group.Name]++
	}
	list := make([]rules.Group, len(groups))
	taken := map[string]int{}
	for i, g := range groups {
		if list[i] = g.Group; uses[g.Group.Name] > 1 {
			list[i].Name = g.Address.Namespace + "/" + g.Address.Group
		}
		// Two configs can have the same address, in different tenants.
		if taken[list[i].Name]++; taken[list[i].Name] > 1 {
			list[i].Name += "/" + strconv.Itoa(taken[list[i].Name])
		}
	}
	var root yaml.Node
	if err := root.Encode(map[string][]rules.Group{"groups": list}); err != nil {
		return nil, fmt.Errorf("cannot write the rules: %w", err)
	}
	for i, n := range (input.Doc{Node: &root}).At("groups").Content {
		n.HeadComment = "ruler namespace: " + groups[i].Address.Namespace
	}
	var out bytes.Buffer
	err := writeYAML(&out, &root)
	return out.Bytes(), err
}
