package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/backtest"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// replayed is an SLO for backtest, from a file or from the cluster.
type replayed struct {
	spec   slo.Spec
	around backtest.Surroundings
	config connect.Config
}

// filesAndNames takes an argument for an SLO's name unless it is a file, or looks like one.
func filesAndNames(args []string) (files, names []string) {
	for _, arg := range args {
		_, err := os.Stat(arg)
		isPath := arg == "-" || arg == "" || filepath.IsAbs(arg) || strings.HasPrefix(arg, ".") ||
			strings.HasSuffix(arg, "/") || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(arg))
		if errors.Is(err, fs.ErrNotExist) && !isPath {
			names = append(names, arg)
		} else {
			files = append(files, arg)
		}
	}
	return files, names
}

func (a *app) liveSubjects(ctx context.Context, c *connect.Cluster, names []string) ([]replayed, error) {
	var out []replayed
	for _, name := range names {
		var found why.Question
		if err := a.findSLO(ctx, c, name, &found); err != nil {
			return nil, fmt.Errorf("there is no file %q, and %w", name, err)
		}
		in := desired.Input{Config: found.Config.Spec, Catalog: found.Catalog}
		wanted, err := kinds.Want(ctx, found.SLO, new(in))
		switch {
		case err != nil:
			return nil, fmt.Errorf("the SLO %s gives no rules: %w", name, err)
		case len(wanted.Parts) == 0:
			return nil, fmt.Errorf("the SLO %s only observes, so it has no indicator; use a cluster that holds it",
				name)
		}
		around, err := backtest.SurroundingsOf(ctx, found.SLO, in)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		out = append(out, replayed{*wanted.Parts[0].SLO, around, found.Config})
	}
	return out, nil
}

func (a *app) fileSubjects(ctx context.Context, c *connect.Cluster, b *manifest.Set) ([]replayed, error) {
	objects := manifest.Objects[desired.Object](b)
	for _, o := range objects {
		// A group has no bearing on the figures, so it need not be there.
		manifest.Relax(o)
	}
	catalog := manifest.NewCatalog(objects)
	var out []replayed
	for _, it := range b.Items {
		o, ok := it.Object.(*v1alpha1.ServiceLevelObjective)
		if !ok || desired.OnlyObserves(o) {
			continue
		}
		cfg, err := configOf(ctx, c, b, o)
		if err != nil {
			return nil, err
		}
		in := desired.Input{Config: cfg.Spec, Catalog: catalog}
		wanted, err := kinds.Want(ctx, o, new(in))
		if err != nil {
			return nil, a.report(input.Problems{it.Problem(input.Error, err)})
		}
		around, err := backtest.SurroundingsOf(ctx, o, in)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.Name, err)
		}
		out = append(out, replayed{*wanted.Parts[0].SLO, around, cfg})
	}
	if len(out) == 0 {
		return nil, a.report(input.Problems{{Severity: input.Error,
			Message: "the files have no ServiceLevelObjective with an indicator"}})
	}
	return out, nil
}

// configOf gives an object's config from the files, or else from the cluster.
func configOf(ctx context.Context, c *connect.Cluster, b *manifest.Set, o desired.Object) (connect.Config, error) {
	name, err := manifest.ConfigName(o)
	if err != nil {
		return connect.Config{}, err
	}
	if cfg, ok := b.Config(name); ok {
		return connect.NewConfig(cfg, b.Secrets(c.Secret)), nil
	}
	return c.Config(ctx, o)
}
