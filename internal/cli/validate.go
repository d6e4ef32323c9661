package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

type validation struct {
	Valid    bool           `json:"valid"`
	Objects  int            `json:"objects"`
	Skipped  int            `json:"skipped"`
	Problems input.Problems `json:"problems"`
}

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Apply the API server's and the controllers' checks to manifests",
		Long: `Apply the API server's and the controllers' checks to manifests, and report the
file, line, field and fix of each problem. Documents of other kinds are skipped.`,
		Example: `  # Check a folder
  kubectl slo validate slos/

  # Check a chart as cluster eu would get it, and fail on warnings too
  helm template ./chart | kubectl slo validate --cluster eu --strict -`,
	}
	cluster := cmd.Flags().String("cluster", "", "Check the rules for the cluster of this name")
	strict := cmd.Flags().Bool("strict", false, "Fail on warnings too")
	return takesFiles(cmd, func(ctx context.Context, files []string) error {
		b, problems, err := a.load(ctx, files, false)
		if err != nil {
			return err
		}
		problems = append(problems, b.Check(ctx, *cluster)...).Sorted()
		v := validation{
			Valid: !problems.Failed() && (!*strict || len(problems) == 0), Objects: len(b.Items), Skipped: b.Skipped,
			Problems: problems,
		}
		if err := a.print(v, v.text); err != nil {
			return err
		}
		return foundIf(!v.Valid)
	})
}

func (v validation) text() string {
	var out strings.Builder
	for _, p := range v.Problems {
		fmt.Fprintln(&out, p)
	}
	if v.Valid {
		fmt.Fprintf(&out, "Valid: %s", count(v.Objects, "object"))
	} else {
		fmt.Fprintf(&out, "Not valid: %s", count(v.Problems.Count(input.Error), "error"))
	}
	if n := v.Problems.Count(input.Warning); n > 0 {
		fmt.Fprintf(&out, ", %s", count(n, "warning"))
	}
	if v.Skipped > 0 {
		fmt.Fprintf(&out, "; skipped %s of other kinds", count(v.Skipped, "document"))
	}
	return out.String() + ".\n"
}
