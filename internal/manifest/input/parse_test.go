package input

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Name   string            `yaml:"name"`
	Target float64           `yaml:"target"`
	On     bool              `yaml:"enabled"`
	Labels map[string]string `yaml:"labels"`
	Tags   []string          `yaml:"tags"`
}

const clean = "name: a\ntarget: 99.9\nenabled: true\nlabels:\n  tier: \"2\"\n  team: a\n"

func decodeAll(text string) ([]sample, Problems) {
	docs, problems := Parse("f.yaml", []byte(text))
	out := make([]sample, len(docs))
	for i, d := range docs {
		problems = append(problems, d.Decode("", &out[i], Error)...)
	}
	return out, problems
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := []sample{{Name: "a", Target: 99.9, On: true, Labels: map[string]string{"tier": "2", "team": "a"}}}
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"empty documents": "---\n# Source: chart/templates/a.yaml\n---\n{}\n---\n" + clean + "---\n...\n",
		"quoted number":   strings.Replace(clean, "99.9", `"99.9"`, 1),
		"unquoted text":   strings.Replace(clean, `"2"`, "2", 1),
		"YAML 1.1 truth":  strings.Replace(clean, "true", "yes", 1),
		"anchors": "name: &n a\ntarget: 99.9\nenabled: true\nlabels:\n  <<: [{tier: '2', team: b}, {tier: " +
			"'3'}]\n  team: *n\n",
		"List": `{"kind": "List", "items": [{"name": "a", "target": 99.9, "enabled": true, "labels": {"tier": ` +
			`"2", "team": "a"}}]}`,
		"bare list": "- " + strings.ReplaceAll(clean, "\n", "\n  "),
	} {
		got, problems := decodeAll(text)
		if diff := cmp.Diff(want, got); diff != "" || len(problems) > 0 {
			t.Errorf("%s: %v\n%s", name, problems, diff)
		}
	}
}

func TestProblemsNameTheLineAndTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for name, c := range map[string]struct{ text, want string }{
		"decimal comma": {
			"name: a\ntarget: 99,9\n", `f.yaml:2: error: target: is "99,9"; write the number with a dot, as 99.9`,
		},
		"comma in flow": {
			"\n{name: a, target: 99,9}", "f.yaml:2: error: 9: is not a known field; if it is the end of a number",
		},
		"per cent sign": {"target: 99.9%", `f.yaml:1: error: target: is "99.9%"`},
		"not a number":  {"target: .nan", `f.yaml:1: error: target: is ".nan"`},
		"misspelt": {
			"name: a\n\ntraget: 1\n", "f.yaml:3: error: traget: is not a known field; did you mean target?",
		},
		"scalar for a list": {"tags: a", "f.yaml:1: error: tags: is a single value, but must be a list"},
		"Helm value": {
			"name: a\ntarget: {{ .Values.target }}\n", "f.yaml:2: error: is an unrendered Helm template",
		},
		"Helm in quotes": {"name: \"{{ .Release.Name }}\"\n", "f.yaml:1: error: is an unrendered Helm template"},
		"Helm block": {
			"name: a\n{{- if .enabled }}\ntarget: 1\n{{- end }}\n",
			"If the {{ in line 2 is Helm's, this is an unrendered Helm template",
		},
		"Helm after text": {
			"name: |\n  {{- range .Alerts }}\n\n\ntarget: 1\n{{- if .enabled }}\nenabled: true\n",
			"If the {{ in line 6 is Helm's",
		},
		"template in text": {
			"name: |\n  {{- range .Alerts }}\n  {{- end }}\nlabels:\n\ta: b\n",
			"f.yaml:5: error: is not valid YAML (found character that cannot start any token)",
		},
		"repeated key":       {"name: a\nname: b\n", `f.yaml:2: error: repeats the key "name" of line 1`},
		"tab":                {"labels:\n\ta: b\n", "f.yaml:2: error: is not valid YAML"},
		"Latin-1":            {"name: caf\xe9 x\n", "save it as UTF-8"},
		"plain text":         {"My SLOs\n---\nname: a\n", "f.yaml:1: error: is plain text"},
		"too large":          {strings.Repeat("#", MaxBytes+1), "is over the limit of 16 MiB"},
		"too deep":           {"a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "limit of 100 levels"},
		"far too deep":       {"a: " + strings.Repeat("[", 1<<20), "limit of 100 levels"},
		"too wide":           {"{" + strings.Repeat("a: b, ", MaxKeys+1) + "}", "limit of 5000 keys"},
		"alias that repeats": {bomb, "once its aliases are written out"},
		"too many values": {
			"a: [" + strings.Repeat("1,", MaxValues), "limit of 2000000 values, counting one for each",
		},
		"too many items": {
			"a:\n" + strings.Repeat("-\n", MaxValues) + "]", "limit of 2000000 values, counting one for each",
		},
		"alias in itself": {"a: &a [*a]\n", "limit of 100 levels"},
	} {
		if _, problems := decodeAll(c.text); len(problems) != 1 || !strings.Contains(problems[0].String(), c.want) {
			t.Errorf("%s: got %v, want %q", name, problems, c.want)
		}
	}
}

func TestTemplatesInFreeTextAreKept(t *testing.T) {
	docs, problems := Parse("f.yaml", []byte("annotations:\n  a: '{{ $labels.job }}'\n  b: '{{ .Values.A }}'\n"))
	if len(docs) != 1 || docs[0].Text("annotations.b") != "{{ .Values.A }}" || len(problems) != 1 ||
		problems[0].Line != 3 || problems.Failed() {
		t.Errorf("got %d documents and %v, want one with a warning at line 3", len(docs), problems)
	}
}

func TestASuggestionShowsInvisibleCharacters(t *testing.T) {
	if got, want := Suggest("Catch All", []string{"Catch\u00a0All"}), `did you mean "Catch\u00a0All"?`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLinesOfFields(t *testing.T) {
	docs, _ := Parse("f.yaml", []byte("\nm:\n  a: 1\n  a.b/c: 2\nl:\n- x: 1\n- x: 2\n  y: 3\n"))
	for field, want := range map[string]int{
		"": 2, "m.a": 3, "m.a.b/c": 4, "m[a.b/c]": 4, "l[1].y": 8, "l[1].absent": 7, "l[9]": 5, "l[-1]": 5,
	} {
		if got := docs[0].Problem(Error, field, "").Line; got != want {
			t.Errorf("%q is at line %d, want %d", field, got, want)
		}
	}
}

func TestReadWalksFolders(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.yaml", "deep/b.YML", "README.md", ".git/c.yaml", "._a.yaml"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("name: "+name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	docs, problems := Read([]string{dir, filepath.Join(dir, "a.yaml"), "-", "absent.yaml"},
		strings.NewReader("name: piped"))
	var got []string
	for _, d := range docs {
		got = append(got, d.Text("name"))
	}
	if diff := cmp.Diff([]string{"a.yaml", "deep/b.YML", "piped"}, got); diff != "" {
		t.Error(diff)
	}
	if len(problems) != 1 || problems[0].File != "absent.yaml" {
		t.Errorf("got %v, want one problem about absent.yaml", problems)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add("kind: List\nitems:\n- &a {name: x, tags: [a]}\n- <<: *a\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, problems := decodeAll(text)
		for _, p := range problems {
			if p.File == "" || p.Message == "" {
				t.Errorf("incomplete problem %+v", p)
			}
		}
	})
}

func TestProblemsOfOneDocumentAreCapped(t *testing.T) {
	_, problems := decodeAll("tags: [" + strings.Repeat("[], ", 10*MaxProblems) + "]")
	if len(problems) != MaxProblems+1 || !strings.Contains(problems[MaxProblems].Message, "has over 200 problems") {
		t.Errorf("got %d problems, the last being %v", len(problems), problems[len(problems)-1])
	}
}
