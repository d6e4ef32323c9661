package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/release"
)

func (a *app) holdersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "holders",
		Short: "List every share in the backends, and the clusters that hold it",
		Long: `List every share in the backends, and the clusters that hold it. The marks are in
the backends, so any cluster shows all others, dead ones included.`,
		Example: `  # Who holds what
  kubectl slo holders

  # What a destroyed cluster has left behind
  kubectl slo holders --cluster us`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	s := selectionFlags(cmd)
	cluster := cmd.Flags().String("cluster", "", "List only the shares that name this cluster")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		c, err := a.connect(*s.ClusterOptions)
		if err != nil {
			return err
		}
		defer c.Close()
		configs, err := a.configs(ctx, c, s)
		if err != nil {
			return err
		}
		var local holders.Local
		if objects, err := c.Objects(ctx, ""); err == nil {
			local = holders.NewLocal(objects)
		} else {
			a.note("warning: orphans are not shown: %v", err)
		}
		survey, err := holders.Read(ctx, c, configs, a.progress)
		a.progress("")
		for _, err := range survey.Unreadable {
			a.note("warning: one group's holders are not shown: %v", err)
		}
		listing := survey.List(configs, local)
		if err != nil && len(listing.Shares) == 0 {
			return err
		}
		if *cluster != "" {
			listing = listing.Of(*cluster)
		}
		return cmp.Or(a.print(listing, func() string { return holdersText(listing) }), err)
	}
	return cmd
}

func (a *app) releaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release --cluster NAME [[KIND/]OBJECT]",
		Short: "Remove a dead cluster's name everywhere, or one orphan's",
		Long: `Remove a dead cluster's name everywhere, or one orphan's, under the config's lock.
What only that cluster held goes with it; all else stays. OBJECT is an external
name in the current namespace. Objects that exist in this cluster are left alone.`,
		Example: `  # See what would go, then do it
  kubectl slo release --cluster us --dry-run
  kubectl slo release --cluster us

  # Free an orphan's rules for an object with adopt: true
  kubectl slo release --cluster eu -n shop rulegroup/payments --keep`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	s := selectionFlags(cmd)
	var r release.Release
	cmd.Flags().StringVar(&r.Cluster, "cluster", "", "The cluster's name in the marks, as holders shows it")
	cmd.Flags().BoolVar(&r.Keep, "keep", false, "Leave the content in place, unmarked")
	cmd.Flags().BoolVar(&r.DryRun, "dry-run", false, "Show what would be released, and write nothing")
	cmd.Flags().DurationVar(&s.Timing.WriteWindow, "write-window", s.Timing.WriteWindow,
		"The providers' --write-window")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if r.Cluster == "" || s.Timing.WriteWindow <= 0 {
			return errors.New(
				"give --cluster, and a --write-window above 0; kubectl slo holders shows the clusters' names")
		}
		if r.Namespace, r.LateWriteLimit, s.Locks = a.namespace(), s.Timing.LateWriteLimit(), !r.DryRun; len(args) > 0 {
			// An empty variable in a script must not widen this to the whole cluster.
			if r.Object = args[0]; r.Object == "" {
				return errors.New("OBJECT is empty; give a name, or leave it out for the whole cluster")
			}
		}
		c, err := a.connect(*s.ClusterOptions)
		if err != nil {
			return err
		}
		defer c.Close()
		configs, err := a.configs(ctx, c, s)
		if err != nil {
			return err
		}
		namespace := ""
		if r.Object != "" {
			namespace = r.Namespace
		}
		r.Local = func(ctx context.Context) (holders.Local, error) {
			objects, err := c.Objects(ctx, namespace)
			return holders.NewLocal(objects), err
		}
		outcome, err := r.Run(ctx, c, configs, a.progress)
		if a.progress(""); err != nil && len(outcome.Released) == 0 {
			return err
		}
		return cmp.Or(a.print(outcome, func() string {
			return releaseText(outcome)
		}), err, foundIf(outcome.Returned || len(outcome.Released) == 0))
	}
	return cmd
}
