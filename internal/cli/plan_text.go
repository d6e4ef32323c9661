package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/provider-slo/provider-slo/internal/fleet/plan"
)

// planText gives the plan for people, with each write's lines if diff is set.
func planText(p plan.Plan, diff bool) string {
	var out strings.Builder
	var heldUp, others []string
	for _, o := range p.Objects {
		if line := fmt.Sprintf("%s: %s: %s", o.Object, o.State, o.Reason); o.Blocked() {
			heldUp = append(heldUp, line)
		} else if o.Reason != "" {
			others = append(others, line)
		}
	}
	section(&out, "Objects that would be held up", heldUp)
	for i, w := range p.Writes {
		if i == 0 || w.Backend != p.Writes[i-1].Backend {
			fmt.Fprintf(&out, "%s\n", w.Backend)
		}
		out.WriteString(writeText(w, diff))
		last := i == len(p.Writes)-1 || w.Backend != p.Writes[i+1].Backend
		if at := slices.IndexFunc(p.Room, func(r plan.Room) bool {
			return r.Backend == w.Backend
		}); last && at >= 0 && p.Room[at].GroupsLeft != nil {
			fmt.Fprintf(&out, "  Room for %d more groups.\n", *p.Room[at].GroupsLeft)
		} else if last && at >= 0 {
			out.WriteString("  No limit on groups is known; set spec.ruler.limits to plan within it.\n")
		}
		if last {
			out.WriteString("\n")
		}
	}

	names := func(list []string) string { return cmp.Or(strings.Join(list, ", "), "nobody") }
	var lines []string
	for _, r := range p.Reroutes {
		line := fmt.Sprintf("%s in %s: %s -> %s", r.SLO, names(r.Clusters), names(r.From), names(r.To))
		if r.New {
			line = fmt.Sprintf("%s in %s: new, to %s", r.SLO, names(r.Clusters), names(r.To))
		}
		lines = append(lines, line)
	}
	section(&out, "Pages that change receiver", lines)
	section(&out, "Objects", others)
	section(&out, "Notes", p.Notes)
	return out.String() + planSummary(p)
}

func section(out *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "%s\n  %s\n\n", title, strings.Join(lines, "\n  "))
	}
}

func writeText(w plan.Write, diff bool) string {
	var out strings.Builder
	switch {
	case w.Group == "":
		fmt.Fprintf(&out, "  %s the routing configuration\n", w.Action)
	case w.Action == plan.Delete:
		fmt.Fprintf(&out, "  Delete group %s/%s\n", w.Namespace, w.Group)
	case w.RulesLeft == nil:
		fmt.Fprintf(&out, "  %s group %s/%s (rules: %d)\n", w.Action, w.Namespace, w.Group, w.Rules)
	default:
		fmt.Fprintf(&out, "  %s group %s/%s (rules: %d, room for %d more)\n", w.Action, w.Namespace, w.Group, w.Rules,
			*w.RulesLeft)
	}
	for _, line := range w.Changes {
		fmt.Fprintf(&out, "    %s\n", line)
	}
	if len(w.Affects) > 0 {
		fmt.Fprintf(&out, "    This also changes it for: %s\n", strings.Join(w.Affects, ", "))
	}
	if len(w.Owners) > 0 {
		fmt.Fprintf(&out, "    Other owners that it affects: %s\n", strings.Join(w.Owners, ", "))
	}
	if len(w.SharedWith) > 0 {
		fmt.Fprintf(&out, "    Shared with, and unchanged for: %s\n", strings.Join(w.SharedWith, ", "))
	}
	if diff {
		for line := range strings.Lines(udiff.Unified("now", "planned", w.Before, w.After)) {
			out.WriteString("      " + line)
		}
	}
	return out.String()
}

func planSummary(p plan.Plan) string {
	actions := map[string]int{}
	for _, w := range p.Writes {
		actions[w.Action]++
	}
	text := fmt.Sprintf("Plan: %d to create, %d to update, %d to delete.", actions[plan.Create], actions[plan.Update],
		actions[plan.Delete])
	if len(p.Writes) == 0 {
		text = "No changes in the backends."
	}
	if n := p.Blocked(); n > 0 {
		text += fmt.Sprintf(" Objects that would be held up: %d.", n)
	}
	return text + "\n"
}
