package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on one file.
const (
	MaxBytes = 16 << 20
	MaxDepth = 100
	// MaxKeys bounds one mapping.
	MaxKeys = 5000
	// MaxValues bounds a file with its aliases written out, as does MaxBytes.
	MaxValues = 2_000_000
	// MaxObjectValues bounds one object. By default, etcd stores objects of up to
	// 1.5 MiB, and real ones have over ten bytes for each value.
	MaxObjectValues = 200_000
)

const helmFix = "is an unrendered Helm template; render it first, as in: helm template CHART | kubectl slo COMMAND -"

var (
	tooDeep = fmt.Sprintf("is nested beyond the limit of %d levels; flatten it", MaxDepth)

	syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// helmValue matches a template action that only a Helm chart has. helmLine also matches any
	// action that stands in place of a YAML key or value.
	helmValue = regexp.MustCompile(`\{\{[^}\n]*(\.(Values|Release|Chart)\.|\binclude ")`)
	helmLine  = regexp.MustCompile(`(?m)^\{\{|^[ \t]*\{\{-|^[ \t-]*[\w./-]+:[ \t]+\{\{|` + helmValue.String())

	// freeTextFields are the fields in which a template may be meant as text.
	freeTextFields = []string{"annotations", "description", "settings", "receivers", "template", "data", "stringData"}
)

// Parse splits a file into documents. Empty documents are dropped, lists are
// replaced by their items, and aliases by what they stand for.
func Parse(file string, data []byte) ([]Doc, Problems) { return new(Usage).Parse(file, data, 0) }

// Usage counts the values and bytes of a file with its aliases written out. YAML texts that are
// embedded in the same file share one Usage, so together they get the limits of one file.
type Usage struct{ values, bytes int }

// Parse is like the function Parse, and adds linesBefore to every line number.
func (u *Usage) Parse(file string, data []byte, linesBefore int) ([]Doc, Problems) {
	if len(data) > MaxBytes {
		return nil, Problems{
			{File: file, Severity: Error, Message: fmt.Sprintf("is over the limit of %d MiB; split it", MaxBytes>>20)},
		}
	}
	if countSeparators(data) > MaxValues {
		return nil, Problems{{File: file, Severity: Error, Message: fmt.Sprintf(
			"is over the limit of %d values, counting one for each comma, bracket, key and list item, "+
				"in text too; split it",
			MaxValues)}}
	}
	p := parser{Usage: u, file: file, linesBefore: linesBefore}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for !p.problems.Failed() {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return p.docs, p.problems
		}
		if err != nil {
			return nil, Problems{syntaxProblem(file, data, linesBefore, err)}
		}
		for _, n := range root.Content {
			if n = p.expand(n, 0, false); !p.problems.Failed() {
				p.split(n)
			}
		}
	}
	return nil, p.problems
}

// countSeparators estimates the number of values before parsing, since the YAML
// library builds a whole document, at over 150 bytes a value, before it returns.
// A document has at most two values for each separator. Those in text count too.
func countSeparators(data []byte) (count int) {
	for i, c := range data {
		switch c {
		case ',', '[', '{':
			count++
		case '-', ':', '?':
			// These separate values only before white space, which may be outside ASCII.
			if i+1 == len(data) || data[i+1] <= ' ' || data[i+1] > '~' {
				count++
			}
		}
	}
	return count
}

func syntaxProblem(file string, data []byte, linesBefore int, err error) Problem {
	p := Problem{File: file, Severity: Error}
	cause := err.Error()
	if m := syntaxError.FindStringSubmatch(cause); m != nil {
		p.Line, _ = strconv.Atoi(m[1]) // Some errors have no line.
		cause = cause[len(m[0]):]
	}
	switch {
	case strings.Contains(cause, "max depth"):
		p.Message = tooDeep
	case strings.Contains(cause, "UTF-") || strings.Contains(cause, "control characters") ||
		strings.Contains(cause, "Unicode"):
		p.Message = "is not plain text in UTF-8 (" + cause + "); save it as UTF-8"
	case strings.Contains(cause, "anchor"):
		p.Message = "is not valid YAML (" + cause +
			"); define it with & before its first use, or put text that starts with * in quotes"
	default:
		// The parser leaves out the line number if the error is in the first line.
		p.Line = max(p.Line, 1)
		p.Message = "is not valid YAML (" + cause + "); around this line, check the quotes, and look for tabs and " +
			"no-break spaces in the indentation and after colons"
		if line := nearestHelmLine(data, p.Line); line > 0 {
			p.Message += fmt.Sprintf(". If the {{ in line %d is Helm's, this %s", line+linesBefore, helmFix)
		}
	}
	if p.Line > 0 {
		p.Line += linesBefore
	}
	return p
}

// nearestHelmLine gives the line that looks like part of a Helm template and is nearest to the
// given line, or 0. It is only a hint, since notification templates look the same.
func nearestHelmLine(data []byte, to int) (nearest int) {
	line := 0
	for text := range bytes.Lines(data) {
		if line++; nearest > 0 && line-to >= max(to-nearest, nearest-to) {
			break
		}
		if bytes.Contains(text, []byte("{{")) && helmLine.Match(text) {
			nearest = line
		}
	}
	return nearest
}

type parser struct {
	*Usage
	file        string
	docs        []Doc
	problems    Problems
	linesBefore int
	// aliasDepth is how many aliases lead to the node that is being expanded.
	aliasDepth int
	stopped    bool
}

func (p *parser) report(s Severity, n *yaml.Node, message string) {
	p.problems = append(p.problems, Problem{File: p.file, Line: n.Line, Severity: s, Message: message})
	p.stopped = p.stopped || s == Error
}

// expand gives a tree without its aliases, merge keys and comments. It changes
// the tree in place, and copies only what an alias stands for.
func (p *parser) expand(n *yaml.Node, depth int, inFreeText bool) *yaml.Node {
	p.values, p.bytes = p.values+1, p.bytes+len(n.Value)
	out := n
	if p.aliasDepth > 0 {
		out = new(*n)
		out.Content = slices.Clone(n.Content)
	} else {
		n.Line += p.linesBefore
		n.Anchor, n.HeadComment, n.LineComment, n.FootComment = "", "", "", ""
	}
	switch {
	case p.stopped:
	case depth > MaxDepth:
		p.report(Error, n, tooDeep)
	case p.values > MaxValues || p.bytes > MaxBytes:
		p.report(Error, n,
			fmt.Sprintf("is over the limit of %d values or %d MiB once its aliases are written out; split it",
				MaxValues, MaxBytes>>20))
	case n.Kind == yaml.AliasNode:
		p.aliasDepth++
		out = p.expand(n.Alias, depth+1, inFreeText)
		p.aliasDepth--
	case n.Kind == yaml.MappingNode:
		out.Content = p.entries(n, depth, inFreeText)
	case n.Kind == yaml.SequenceNode:
		for i := 0; i < len(n.Content) && !p.stopped; i++ {
			out.Content[i] = p.expand(n.Content[i], depth+1, inFreeText)
		}
	case !strings.Contains(n.Value, "{{") || !helmValue.MatchString(n.Value):
	case inFreeText:
		p.report(Warning, n, "looks like an unrendered Helm template, and is kept as it stands; "+
			"if it is one, render it with helm template")
	default:
		p.report(Error, n, helmFix)
	}
	return out
}

func (p *parser) entries(n *yaml.Node, depth int, inFreeText bool) []*yaml.Node {
	if len(n.Content) > 2*MaxKeys {
		p.report(Error, n, fmt.Sprintf("has a mapping over the limit of %d keys; split it", MaxKeys))
	}
	var out, merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i < len(n.Content) && !p.stopped; i += 2 {
		key := p.expand(n.Content[i], depth+1, inFreeText)
		value := p.expand(n.Content[i+1], depth+1, inFreeText || slices.Contains(freeTextFields, key.Value))
		switch first, twice := lines[key.Value]; {
		case p.stopped:
		case key.Kind != yaml.ScalarNode:
			// YAML reads {{ x }} as a mapping whose key is a mapping.
			p.report(Error, key, helmFix+". If it is text, put it in quotes")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case twice:
			p.report(Error, key, fmt.Sprintf(
				"repeats the key %q of line %d; remove one, or put --- between two documents", key.Value, first))
		default:
			lines[key.Value] = key.Line
			out = append(out, key, value)
		}
	}
	for _, m := range merged {
		if m.Kind != yaml.MappingNode && !p.stopped {
			p.report(Error, m, "is merged with <<, but is no mapping; point << at an anchor on a mapping")
		}
		for key, value := range Entries(m) {
			if _, set := lines[key.Value]; !set {
				lines[key.Value] = key.Line
				out = append(out, key, value)
			}
		}
	}
	return out
}

func (p *parser) split(n *yaml.Node) {
	d := Doc{File: p.file, Node: n}
	switch items := d.At("items"); {
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			p.split(item)
		}
	case items != nil && strings.HasSuffix(d.Text("kind"), "List"):
		p.split(items)
	case n.Kind == yaml.MappingNode:
		if len(n.Content) > 0 {
			p.docs = append(p.docs, d)
		}
	case !IsNull(n):
		p.report(Error, n,
			"is plain text where a document should start; write key: value pairs, or make it a comment with #")
	}
}
