package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/drill"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
)

// maxDrillTime bounds how long the alert of a killed drill goes on.
const maxDrillTime = time.Hour

// uncleaned is held for reading while a command has something in a backend that it
// must remove before the program ends.
var uncleaned sync.RWMutex

// AwaitCleanUp returns once no command has anything left to remove, and keeps all from
// writing more. Call it before ending a program whose context has been cancelled.
func AwaitCleanUp() { uncleaned.Lock() }

func (a *app) drillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drill NAME [--yes]",
		Short: "Send one marked test page down an SLO's real path",
		Long: `Have the ruler fire one alert with the labels of the SLO's page and drill="true",
follow it to the Alertmanager and its receivers, and report each step's time.
Whoever is on call is really notified, so the command asks first.

The rule is removed at the end, and on an interrupt. If the command is killed, the
alert ends by itself after --timeout. The exit code is 1 if a link is broken.`,
		Example: `  # Does a page for checkout reach anybody?
  kubectl slo drill checkout -n shop`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	options, flags := backendFlags(cmd), cmd.Flags()
	yes := flags.BoolP("yes", "y", false, "Do not ask")
	timeout := flags.Duration("timeout", 10*time.Minute, "When to give up, and when the alert ends by itself")
	flags.DurationVar(&options.Timing.WriteWindow, "write-window", options.Timing.WriteWindow,
		"The providers' --write-window")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if *timeout <= 0 || *timeout > maxDrillTime || options.Timing.WriteWindow <= 0 {
			return errors.New("give a --timeout above 0 and of at most 1h, and a --write-window above 0")
		}
		options.Locks = true
		c, err := a.connect(*options)
		if err != nil {
			return err
		}
		defer c.Close()
		var q why.Question
		if err := a.findSLO(ctx, c, args[0], &q); err != nil {
			return err
		}
		d, err := drill.Prepare(ctx, q)
		if err != nil {
			return err
		}
		audience, err := d.Audience(ctx)
		if err == nil && !*yes {
			err = a.confirmDrill(desired.ExternalName(q.SLO), audience)
		}
		if err != nil {
			return err
		}
		return a.runDrill(ctx, d, *timeout)
	}
	return cmd
}

func (a *app) confirmDrill(slo string, audience []string) error {
	_, _ = fmt.Fprintf(a.ErrOut, "This sends a real page for %s, which by today's routes notifies %s. Go on? [y/N] ",
		slo, cmp.Or(desired.List(audience), "nobody"))
	line, _ := bufio.NewReader(a.In).ReadString('\n') // No answer is a no.
	if answer := strings.ToLower(strings.TrimSpace(line)); answer != "y" && answer != "yes" {
		return errors.New("nothing was sent; answer y, or give --yes")
	}
	return nil
}

func (a *app) runDrill(ctx context.Context, d *drill.Drill, timeout time.Duration) error {
	uncleaned.RLock()
	report, err := d.Run(ctx, timeout, a.progress)
	// The report is printed before an interrupt may end the program.
	defer uncleaned.RUnlock()
	if a.progress(""); err != nil {
		return err
	}
	var unfinished error
	if report.Inconclusive {
		unfinished = exitError(ExitFailed)
	}
	return cmp.Or(a.print(report, func() string { return drillText(report) }), foundIf(report.Cause != ""), unfinished)
}

// drillText gives a line for each step, and the conclusion.
func drillText(r drill.Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Drill for SLO %s at %s\n\n", r.SLO, r.Started.Format(time.RFC3339))
	for _, s := range r.Steps {
		fmt.Fprintf(&out, "  %6.1fs  %-12s  %-8s  %s\n", s.Seconds, s.Name, s.Status, s.Detail)
	}
	fmt.Fprintf(&out, "\n%s\n", r.Summary)
	for _, w := range r.Warnings {
		fmt.Fprintf(&out, "Warning: %s.\n", w)
	}
	return out.String()
}
