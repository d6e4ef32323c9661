package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/provider-slo/provider-slo/internal/alerttest"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
)

type testResults struct {
	Passed bool               `json:"passed"`
	Tests  []alerttest.Result `json:"tests"`
}

type outageResults struct {
	Passed bool               `json:"passed"`
	SLOs   []alerttest.Outage `json:"slos"`
}

func (r testResults) text(verbose bool) string {
	var out strings.Builder
	failed := 0
	for _, t := range r.Tests {
		switch {
		case len(t.Failures) > 0:
			failed++
			fmt.Fprintf(&out, "FAIL  %s\n%s\n", t.Name, indent(failureText(t)))
		case verbose:
			fmt.Fprintf(&out, "ok    %s\n%s\n", t.Name, indent(timelineText(t.Timeline)))
		default:
			fmt.Fprintf(&out, "ok    %s\n", t.Name)
		}
	}
	if failed > 0 {
		return fmt.Sprintf("%s%d of %s failed.\n", &out, failed, count(len(r.Tests), "test"))
	}
	return fmt.Sprintf("%s%s passed.\n", &out, count(len(r.Tests), "test"))
}

func failureText(t alerttest.Result) string {
	var out strings.Builder
	for _, f := range t.Failures {
		fmt.Fprintf(&out, "%s:%d: %s.\n%s\n\n", t.File, f.Line, f.Message, linkText(f.Link))
	}
	return out.String() + timelineText(t.Timeline)
}

func linkText(l why.Link) string {
	return fmt.Sprintf("The broken link is the %s: %s.", l.Name, l.Detail)
}

// mostEvents is how many lines of a timeline are printed. JSON has them all.
const mostEvents = 60

func timelineText(events []alerttest.Event) string {
	if len(events) == 0 {
		return "No alert fires.\n"
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for i, e := range events {
		if hidden := len(events) - mostEvents; i == mostEvents/2 && hidden > 0 {
			_, _ = fmt.Fprintf(table, "...\t%s, which -o json shows\n", count(hidden, "more event"))
		} else if i > mostEvents/2 && i < mostEvents/2+hidden {
			continue
		} else {
			_, _ = fmt.Fprintf(table, "%s\t%s\n", e.After, e.Text)
		}
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	return out.String()
}

func indent(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString("      ")
		}
		out.WriteString(line)
	}
	return out.String()
}

func (r outageResults) text(verbose bool) string {
	var out, details strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "SLO\tPAGES\tAFTER")
	silent := 0
	for _, o := range r.SLOs {
		for _, p := range o.Paged {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", o.SLO, p.Receiver, p.After)
		}
		if o.Note != "" {
			fmt.Fprintf(&details, "\nFor %s, %s.\n", o.SLO, o.Note)
		}
		if o.Link != nil {
			silent++
			_, _ = fmt.Fprintf(table, "%s\tnobody\t-\n", o.SLO)
			fmt.Fprintf(&details, "\n%s pages nobody.\n%s", o.SLO, indent(outageText(o)))
		} else if verbose {
			fmt.Fprintf(&details, "\n%s\n%s", o.SLO, indent(timelineText(o.Timeline)))
		}
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	if silent > 0 {
		return fmt.Sprintf("%s%s\n%d of %s would page nobody.\n", &out, &details, silent, count(len(r.SLOs), "SLO"))
	}
	return fmt.Sprintf("%s%s\nEvery SLO pages somebody.\n", &out, &details)
}

func outageText(o alerttest.Outage) string {
	return linkText(*o.Link) + "\n\n" + timelineText(o.Timeline)
}

func (r testResults) cases() (cases []junitCase) {
	for _, t := range r.Tests {
		c := junitCase{Name: t.Name, File: t.File, Seconds: t.Took.Seconds()}
		if len(t.Failures) > 0 {
			first := t.Failures[0]
			c.Failure = &junitFailure{Message: first.Message, Type: first.Link.Cause, Text: failureText(t)}
		}
		cases = append(cases, c)
	}
	return cases
}

func (r outageResults) cases() (cases []junitCase) {
	for _, o := range r.SLOs {
		c := junitCase{Name: "An outage of " + o.SLO + " pages somebody", File: o.File, Seconds: o.Took.Seconds()}
		if o.Link != nil {
			c.Failure = &junitFailure{Message: o.SLO + " pages nobody", Type: o.Link.Cause, Text: outageText(o)}
		}
		cases = append(cases, c)
	}
	return cases
}
