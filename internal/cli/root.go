// Package cli is the commands of kubectl slo: their flags, their output and
// their exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/provider-slo/provider-slo/internal/buildinfo"
)

// The exit codes.
const (
	// ExitFound means that the command worked, and found something wrong.
	ExitFound = 1
	// ExitFailed means that the command could not do its work.
	ExitFailed = 2
	// ExitChanges is what plan --exit-code gives if applying would write.
	ExitChanges = 3
)

// An exitError ends a command that has said all there is to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// An app is what all commands share.
type app struct {
	genericiooptions.IOStreams
	kube   *genericclioptions.ConfigFlags
	output format
}

// Run runs one command line, and gives its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	a := &app{IOStreams: streams, kube: genericclioptions.NewConfigFlags(true)}
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitError](err); ok || err == nil {
		return int(code)
	}
	a.note("error: %v", err)
	return ExitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-slo",
		Short: "Check, convert and look into provider-slo's SLOs, rules and routes",
		Long: `Check, convert and look into provider-slo's SLOs, rules and routes.

A FILE is a YAML or JSON file, a folder of them, or - for standard input.
The exit code is 0 if all is well, 1 if the command found something wrong, and
2 if it could not do its work.`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl slo"},
		Version:       buildinfo.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	// Here --cluster is a name in ownership marks, not an entry of the kubeconfig.
	a.kube.ClusterName = nil
	a.kubeFlags(root)
	root.PersistentFlags().VarP(&a.output, "output", "o",
		"Output format: json, yaml, or by default the form for people")
	completeWith(root, "output", func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return formatsOf(cmd), cobra.ShellCompDirectiveNoFileComp
	})
	root.PersistentPreRunE = a.checkOutput

	addGroup(root, "files", "Commands that need no cluster:", a.renderCommand(), a.validateCommand(),
		a.testCommand(), a.convertCommand())
	addGroup(root, "backends", "Commands that reach the backends:", a.planCommand(), a.holdersCommand(),
		a.releaseCommand(), a.whyCommand(), a.drillCommand(), a.backtestCommand())
	addGroup(root, "figures", "Commands that show how the SLOs are doing:", a.listCommand(), a.reportCommand(),
		a.gateCommand(), a.uiCommand())
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		root.AddCommand(cmd)
	}
}
