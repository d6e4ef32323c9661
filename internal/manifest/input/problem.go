package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Severity says whether a Problem stops the work.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Problem is something wrong at one place in a file. Its Message gives the fix.
type Problem struct {
	File     string   `json:"file"`
	Line     int      `json:"line,omitempty"`
	Field    string   `json:"field,omitempty"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// String has the form that editors and CI systems turn into links.
func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	parts := []string{place, string(p.Severity), p.Field, p.Message}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// Problems is a list of problems.
type Problems []Problem

// Count counts the problems of one severity.
func (ps Problems) Count(s Severity) int {
	n := 0
	for _, p := range ps {
		if p.Severity == s {
			n++
		}
	}
	return n
}

// Failed reports whether any problem is an error.
func (ps Problems) Failed() bool { return ps.Count(Error) > 0 }

// Sorted lists each problem once, by file and line. The result is never nil.
func (ps Problems) Sorted() Problems {
	out := append(Problems{}, ps...)
	slices.SortFunc(out, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Field, b.Field),
			cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(out)
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// Nearest gives the known name that a name is most likely a misspelling of, if any.
func Nearest(name string, known []string) string {
	best, least := "", min(len(name)/3+1, 3)+1
	fold := func(s string) string { return strings.ToLower(withoutSeparators.Replace(s)) }
	for _, k := range slices.Sorted(slices.Values(known)) {
		if len(name) > 2*len(k) {
			continue
		}
		if d := levenshtein.ComputeDistance(fold(name), fold(k)); d < least {
			best, least = k, d
		}
	}
	return best
}

// Suggest gives the advice for a name that is not among the known ones.
func Suggest(name string, known []string) string {
	switch best := Nearest(name, known); {
	case strings.ContainsFunc(best, func(r rune) bool { return !unicode.IsPrint(r) }):
		// The two names would look the same.
		return fmt.Sprintf("did you mean %q?", best)
	case best != "":
		return "did you mean " + best + "?"
	case len(known) == 0:
		return "remove it"
	default:
		return "remove it, or use one of " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
	}
}
