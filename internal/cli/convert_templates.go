package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/convert"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A templateFinder reads the template files that an alertmanager.yml names.
type templateFinder struct {
	// given has the template files among the command's arguments.
	given []string
	read  map[string]bool
}

// newTemplateFinder takes the template files out of a command's arguments, and gives the rest.
func newTemplateFinder(args []string) (_ *templateFinder, rest []string) {
	f := &templateFinder{read: map[string]bool{}}
	for _, arg := range args {
		if slices.Contains([]string{".tmpl", ".tpl", ".gotmpl"}, filepath.Ext(arg)) {
			f.given = append(f.given, filepath.Clean(arg))
		} else {
			rest = append(rest, arg)
		}
	}
	return f, rest
}

// find gives the files for one entry of a configuration's templates. The entry is usually a path
// on the server, so /etc/alertmanager/templates/*.tmpl is looked for as templates/*.tmpl and then
// as *.tmpl beside the configuration, and last among the arguments.
func (f *templateFinder) find(configFile, pattern string) (files []convert.TemplateFile, _ error) {
	var paths []string
	parts := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	for i := 0; i < len(parts) && len(paths) == 0 && configFile != input.Stdin; i++ {
		if i > 0 && parts[i] == "*" {
			// Without its folder, that would take in every file, with any secrets.
			break
		}
		matches, err := filepath.Glob(filepath.Join(globLiteral(filepath.Dir(configFile)), filepath.Join(parts[i:]...)))
		if err != nil {
			return nil, fmt.Errorf("is no file pattern (%w); correct it", err)
		}
		paths = slices.DeleteFunc(matches, func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || !info.Mode().IsRegular() || path == configFile
		})
	}
	if len(paths) == 0 {
		paths = slices.DeleteFunc(slices.Clone(f.given), func(path string) bool {
			matches, _ := filepath.Match(parts[len(parts)-1], filepath.Base(path))
			return !matches
		})
	}
	for _, path := range paths {
		text, err := readTemplate(path)
		if err != nil {
			return nil, fmt.Errorf("matches a file that cannot be read (%w); check it", err)
		}
		f.read[path], files = true, append(files, convert.TemplateFile{Path: filepath.ToSlash(path), Text: text})
	}
	return files, nil
}

// globLiteral gives a pattern that matches only this path.
var globLiteral = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace

func readTemplate(path string) (string, error) {
	file, err := os.Open(path) //nolint:gosec // The user's configuration names it.
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	text, err := io.ReadAll(io.LimitReader(file, rules.MaxTemplateBytes+1))
	if len(text) > rules.MaxTemplateBytes {
		return "", fmt.Errorf("%s is over the limit of %d KiB", path, rules.MaxTemplateBytes>>10)
	}
	return string(text), err
}

// unused warns of the arguments that no configuration has asked for.
func (f *templateFinder) unused() (problems input.Problems) {
	for _, path := range f.given {
		if !f.read[path] {
			problems = append(problems, input.Problem{
				File: path, Severity: input.Warning,
				Message: "is not among the templates of any alertmanager.yml in the input, and is left out",
			})
		}
	}
	return problems
}
