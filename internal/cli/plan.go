package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/fleet/plan"
)

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE...",
		Short: "Show what applying would change in the backends, and for which clusters",
		Long: `Show what applying would change in the backends, for which clusters, which SLOs'
pages would change receiver, and the limits left. It writes nothing.

The exit code is 1 if an object would not become Ready.`,
		Example: `  # Before an upgrade, with every changed line
  helm template shop ./chart | kubectl slo plan -n shop --diff -

  # Before an uninstall
  helm get manifest -n shop shop | kubectl slo plan -n shop --delete -`,
	}
	options := backendFlags(cmd)
	diff := cmd.Flags().Bool("diff", false, "Show the lines that would change")
	remove := cmd.Flags().Bool("delete", false, "Plan the deletion of the files' objects")
	exitCode := cmd.Flags().Bool("exit-code", false, "Exit with 3 if anything would be written")
	return takesFiles(cmd, func(ctx context.Context, files []string) error {
		b, problems, err := a.load(ctx, files, false)
		if err := cmp.Or(err, a.report(problems)); err != nil {
			return err
		}
		c, err := a.connect(*options)
		if err != nil {
			return err
		}
		defer c.Close()
		p, err := plan.Make(ctx, c, b, *remove, a.progress)
		if a.progress(""); err != nil {
			return err
		}
		err = cmp.Or(a.print(p, func() string {
			return planText(p, *diff)
		}), a.report(p.Problems), foundIf(p.Blocked() > 0))
		if err == nil && *exitCode && len(p.Writes) > 0 {
			return exitError(ExitChanges)
		}
		return err
	})
}
