package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

func (a *app) whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why NAME [--at TIME]",
		Short: "Follow one SLO from its data to its receiver, and name the broken link",
		Long: `Follow one SLO from data to rule, burn rate, alert, route, timing, silence and
receiver, and name the link that keeps its page from arriving.

The exit code is 1 if a link is broken. A burn rate below the threshold is none.`,
		Example: `  # Why is nobody paged?
  kubectl slo why checkout -n shop

  # Why was nobody paged last night?
  kubectl slo why checkout -n shop --at 2026-03-01T02:30Z`,
		Args: cobra.ExactArgs(1),
	}
	options := backendFlags(cmd)
	at := cmd.Flags().String("at", "", "A time in the past, or how long ago")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if c, err := a.connect(*options); err == nil && len(args) == 0 {
			objects, _ := c.Objects(cmd.Context(), a.namespace()) // Without a cluster there is nothing to offer.
			names = sloNames(objects)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q := why.Question{At: time.Now(), Past: *at != ""}
		var err error
		if q.Past {
			if q.At, err = moment("at", *at, q.At); err != nil {
				return err
			}
		}
		c, err := a.connect(*options)
		if err != nil {
			return err
		}
		defer c.Close()
		if err := a.findSLO(cmd.Context(), c, args[0], &q); err != nil {
			return err
		}
		answer := why.Ask(cmd.Context(), q, a.progress)
		a.progress("")
		var unseen error
		if answer.Inconclusive {
			unseen = exitError(ExitFailed)
		}
		return cmp.Or(a.print(answer, func() string { return whyText(answer) }), foundIf(answer.Broken()), unseen)
	}
	return cmd
}

func sloNames(objects []desired.Object) []string {
	var names []string
	for _, o := range objects {
		if o.KindName() == v1alpha1.ServiceLevelObjectiveKind {
			names = append(names, o.GetName())
		}
	}
	return names
}

// findSLO takes an object's name, or the slo label that an alert shows.
func (a *app) findSLO(ctx context.Context, c *connect.Cluster, name string, q *why.Question) error {
	namespace := a.namespace()
	if prefix, rest, ok := strings.Cut(name, "/"); ok && prefix == "slo" {
		name = rest
	} else if ok && *a.kube.Namespace == "" {
		namespace = prefix
	}
	objects, err := c.Objects(ctx, namespace)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if o, ok := o.(*v1alpha1.ServiceLevelObjective); ok &&
			(o.Name == name || q.SLO == nil && desired.ExternalName(o) == name) {
			q.SLO = o
		}
	}
	if names := sloNames(objects); q.SLO == nil {
		fix := "check --namespace and --context"
		if len(names) > 0 {
			fix = strings.TrimPrefix(input.Suggest(name, names), "remove it, or ")
		}
		return fmt.Errorf("namespace %q has no SLO %q; %s", namespace, name, fix)
	}
	q.Cluster, q.Catalog = c, manifest.NewCatalog(objects)
	q.Config, err = c.Config(ctx, q.SLO)
	return err
}

// whyText gives a line for each link, and the conclusion.
func whyText(a why.Answer) string {
	var out, unseen strings.Builder
	fmt.Fprintf(&out, "SLO %s at %s\n\n", a.SLO, a.At.Format(time.RFC3339))
	for _, l := range a.Links {
		fmt.Fprintf(&out, "  %-9s  %-8s  %s\n", l.Name, l.Status, l.Detail)
		if l.Unseen != "" {
			fmt.Fprintf(&unseen, "  %-9s  %s\n", l.Name, l.Unseen)
		}
	}
	if unseen.Len() > 0 {
		fmt.Fprintf(&out, "\nWhat cannot be seen for a past time:\n%s", &unseen)
	}
	return out.String() + "\n" + a.Summary + "\n"
}
