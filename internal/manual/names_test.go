package manual

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/provider-slo/provider-slo/internal/cli"
)

// found gives what the pattern's first group matches in the files, each with the name of one such file.
func found(t *testing.T, files, pattern string) map[string]string {
	t.Helper()
	out := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(root, files))
	for _, path := range paths {
		for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, path), -1) {
			out[m[1]] = filepath.Base(path)
		}
	}
	if len(out) == 0 {
		t.Fatalf("found no %s in %s", pattern, files)
	}
	return out
}

func help(t *testing.T, command ...string) string {
	t.Helper()
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	if cli.Run(t.Context(), append(command, "--help"), streams) != 0 {
		t.Errorf("kubectl slo %s: %s", command, errOut)
	}
	return out.String()
}

func TestTheManualUsesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	for line, page := range found(t, "docs/*.md", "kubectl slo ([a-z][^`|#\n]*)") {
		words := strings.Fields(line)
		text := help(t, words[0])
		for _, word := range words {
			flag, _, _ := strings.Cut(word, "=")
			if strings.HasPrefix(flag, "--") && !strings.Contains(text, flag+" ") {
				t.Errorf("%s has %q, but that command has no flag %s", page, line, flag)
			}
		}
	}
}

func TestThePluginsPageListsEveryCommand(t *testing.T) {
	t.Parallel()
	listed := found(t, "docs/kubectl-slo.md", "(?m)^\\| \\[`(\\w+)`\\]")
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(help(t), -1)
	for _, m := range commands {
		if name := m[1]; listed[name] == "" && name != "help" && name != "completion" {
			t.Errorf("kubectl-slo.md does not list %s", name)
		}
	}
	if len(commands) < len(listed) {
		t.Errorf("the help has %d commands, and the page %d", len(commands), len(listed))
	}
}

func TestNamesInTheCodeAreExplained(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ files, pattern, page string }{
		{"apis/v1alpha1/*.go", `xpv2\.Condition(?:Type|Reason) = "(\w+)"`, "conditions.md"},
		{"internal/metrics/metrics.go", `Name: "(\w+)"`, "operations.md"},
		{"cmd/provider/main.go", `\bset\.\w+\((?:&[\w.]+, )?"([\w-]+)"`, "operations.md"},
	} {
		page := read(t, filepath.Join(root, "docs", c.page))
		for name, file := range found(t, c.files, c.pattern) {
			if !strings.Contains(page, name+"`") && !strings.Contains(page, "## "+name+"\n") {
				t.Errorf("%s does not explain %s, from %s", c.page, name, file)
			}
		}
	}
}
