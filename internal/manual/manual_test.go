package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

const root = "../.."

var (
	code    = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	heading = regexp.MustCompile(`(?m)^(#+) (.*)$`)
	link    = regexp.MustCompile(`\]\(([^):]*)\)`)
	// notInAnchor is what GitHub leaves out of a heading's anchor.
	notInAnchor = regexp.MustCompile(`[^\w\- ]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func prose(t *testing.T, path string) string { return code.ReplaceAllString(read(t, path), "") }

// headings gives the level and the text of each.
func headings(t *testing.T, path string) [][]string {
	return heading.FindAllStringSubmatch(prose(t, path), -1)
}

func TestReferencePagesHaveOneShape(t *testing.T) {
	t.Parallel()
	sections, err := Sections()
	if err != nil {
		t.Fatal(err)
	}
	for name := range sections {
		path := filepath.Join(root, "docs", name)
		var got []string
		for _, h := range headings(t, path) {
			if h[1] == "##" {
				got = append(got, h[2])
			}
		}
		if diff := cmp.Diff([]string{"Example", "Behaviour", "Deletion", "Fields", "Status"}, got); diff != "" {
			t.Errorf("the sections of %s:\n%s", name, diff)
		}

		docs, problems := input.Parse(name, []byte(code.FindStringSubmatch(read(t, path))[2]))
		set, found, err := manifest.Load(t.Context(), docs, admission.Options{Namespace: "default"})
		if err != nil {
			t.Fatal(err)
		}
		problems = slices.Concat(problems, found, set.Check(t.Context(), ""))
		if problems.Failed() || len(set.Items) == 0 {
			t.Errorf("the example of %s is not valid: %v", name, problems)
		}
	}
}

func TestLinksLeadSomewhereAndToEveryPage(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	readme := filepath.Join(root, "README.md")
	reached := map[string]bool{readme: true}
	for queue := []string{readme}; len(queue) > 0; queue = queue[1:] {
		page := queue[0]
		for _, l := range link.FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, _ := strings.Cut(l[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, l[1])
				continue
			}
			if anchor != "" && !slices.ContainsFunc(headings(t, target), func(h []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[2]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s links to %s, which has no such heading", page, l[1])
			}
			if filepath.Ext(target) == ".md" && !reached[target] {
				reached[target], queue = true, append(queue, target)
			}
		}
	}
	for _, page := range pages {
		if !reached[page] {
			t.Errorf("no link leads from the README to %s", page)
		}
	}
}

func TestTheRunbookCoversTheProvidersAlerts(t *testing.T) {
	t.Parallel()
	runbook := read(t, filepath.Join(root, "docs", "runbook.md"))
	alerts := regexp.MustCompile(`- alert: (\w+)`).
		FindAllStringSubmatch(read(t, filepath.Join(root, "examples", "monitoring", "alerts.yaml")), -1)
	for _, a := range alerts {
		if !strings.Contains(runbook, "### "+a[1]+"\n") {
			t.Errorf("the runbook has no section on %s", a[1])
		}
	}
	if len(alerts) == 0 {
		t.Error("found no alerts")
	}
}
