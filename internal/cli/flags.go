package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// kubeFlags adds all of kubectl's connection flags, and shows the common ones.
func (a *app) kubeFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	a.kube.AddFlags(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, f.Name)
	})
	completeWith(root, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, err := a.kube.ToRawKubeConfigLoader().RawConfig()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

func completeWith(cmd *cobra.Command, flag string, f cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, f))
}

// takesFiles makes a command's arguments files, which -f may give too.
func takesFiles(cmd *cobra.Command, run func(ctx context.Context, files []string) error) *cobra.Command {
	flagged := cmd.Flags().StringArrayP("filename", "f", nil, "A FILE, as kubectl apply takes it")
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"},
		cobra.ShellCompDirectiveFilterFileExt)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files := slices.Concat(*flagged, args)
		if len(files) == 0 {
			return fmt.Errorf("give a file, a folder, or - for standard input; see %s --help", cmd.CommandPath())
		}
		return run(cmd.Context(), files)
	}
	return cmd
}

// namespace is where kubectl apply would put an object that names none.
func (a *app) namespace() string {
	if ns, _, err := a.kube.ToRawKubeConfigLoader().Namespace(); err == nil {
		return ns
	}
	return metav1.NamespaceDefault
}

// load reads and admits the provider's objects in the files.
func (a *app) load(ctx context.Context, files []string, lenient bool) (*manifest.Set, input.Problems, error) {
	docs, problems := input.Read(files, a.In)
	b, found, err := manifest.Load(ctx, docs, admission.Options{Namespace: a.namespace(), Lenient: lenient})
	if err != nil {
		return nil, nil, err
	}
	if problems = append(problems, found...); len(b.Items) == 0 && !problems.Failed() {
		problems = append(problems, input.Problem{
			Severity: input.Error,
			Message:  "the files have no object of slo.m.crossplane.io; check the paths and apiVersion",
		})
	}
	return b, problems, nil
}
