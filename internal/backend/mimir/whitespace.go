package mimir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Rulers print YAML with go-yaml, which is wrong about a value of several lines
// that starts with white space (https://github.com/grafana/mimir/issues/6763).
// Cortex prints "\n\nup" as an annotation, and "  up\n  > 0" as an expression, like this:
//
//	- expr: |4-
//	      up
//	      > 0
//	  annotations:
//	    text: |4-
//
//	        up
//
// The annotation has lost its first line break. The expression is indented by two
// spaces where its header says four, so a parser takes two from each line. Writing
// these values back as they parse would change somebody else's rule. Newer versions
// of go-yaml keep the line break, so the same annotation from another server may
// mean "\nup".

var (
	// blockHeader matches a line that begins a literal block. Its groups are all that
	// stands before the key, and the header's indentation, if it states one.
	blockHeader = regexp.MustCompile(`^( *(?:(?:: +)?- )?)(?:.*:|\?) \|([1-9]?)[+-]?[\n\x{2028}\x{2029}]$`)
	// statedIndentation is a quick test for text that may need repair.
	statedIndentation = regexp.MustCompile(` \|[1-9]`)
)

// repairIndentation gives YAML that parses to the values that the ruler has stored.
// dropsLineBreak says how to take a block whose first line is empty.
//
// One thing cannot be recovered. A value that starts with a line break and then a
// space is printed just like the same value without that line break, both in the
// ruler's answers and in the files that it runs. It reads as the latter.
func repairIndentation(text []byte, dropsLineBreak bool) []byte {
	if !statedIndentation.Match(text) {
		return text
	}
	var out []byte
	// keyColumn is that of the key whose block is being copied, or -1 outside a block.
	keyColumn := -1
	all := slices.Collect(lines(bytes.NewReader(text)))
	for i, line := range all {
		if keyColumn >= 0 && (indentation(line) > keyColumn || len(bytes.TrimSpace(line)) == 0) {
			out = append(out, line...)
			continue
		}
		keyColumn = -1
		m := blockHeader.FindSubmatchIndex(line)
		if m != nil {
			keyColumn = m[3]
		}
		if m == nil || m[4] == m[5] {
			out = append(out, line...)
			continue
		}
		// The printer indents to the next multiple of the number that it states.
		stated := int(line[m[4]] - '0')
		actual := stated - keyColumn%stated
		header := bytes.TrimRight(line, lineBreaks)
		lineBreak := line[len(header):]
		out = fmt.Appendf(out, "%s%d%s\n", header[:m[4]], actual, header[m[5]:])
		// Only a value that starts with a space or a line break gets such a header. If
		// the block starts with neither, the header's line break was the value's.
		var first []byte
		if i+1 < len(all) {
			first = all[i+1]
		}
		startsWithBreak := len(first) > 0 && len(bytes.TrimRight(first, lineBreaks)) == 0
		startsWithSpace := indentation(first) > keyColumn+actual
		if lineBreak[0] != '\n' || !startsWithSpace && (!startsWithBreak || dropsLineBreak) {
			out = append(out, lineBreak...)
		}
	}
	return out
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

// encode gives a group as YAML in flow style, which has no blocks, and so avoids the
// same fault in our own copy of go-yaml.
func encode(g rules.Group) ([]byte, error) {
	text, err := yaml.Marshal(struct {
		Group rules.Group `yaml:"group,flow"`
	}{g})
	return bytes.TrimPrefix(text, []byte("group: ")), err
}

// checkWhiteSpace refuses a group with a rule that cannot be written back unchanged.
func (c *Ruler) checkWhiteSpace(ctx context.Context, a rules.Address, g rules.Group) error {
	for _, r := range g.Rules {
		values := valuesOf(r)
		for _, field := range slices.Sorted(maps.Keys(values)) {
			var reason string
			if !rulerCanLoad(field, values[field]) {
				reason = "has several lines and starts with white space, which the ruler cannot load"
			} else if unsure, err := c.mayLackLineBreak(ctx, a, r, field); err != nil {
				return err
			} else if unsure {
				reason = "starts with empty lines, and this ruler's answers do not show how many"
			}
			if reason != "" {
				return problem.Errorf(problem.ErrRejected, "the group's rule %q, which %s, cannot be written back "+
					"unchanged, so nothing is written: its %s %s; remove the white space at the start of that value, "+
					"or use another group", r.Name(), r.Ownership(), field, reason)
			}
		}
	}
	return nil
}

// valuesOf gives a rule's values that have several lines and start with white
// space, by their names in a message.
func valuesOf(r rules.Rule) map[string]string {
	values := map[string]string{}
	add := func(kind, name, value string) {
		if strings.Contains(value, "\n") && strings.TrimLeft(value, " \t\n") != value {
			values[kind+name] = value
		}
	}
	add("expr", "", r.Expr)
	for name, value := range r.Labels {
		add("label ", name, value)
	}
	for name, value := range r.Annotations {
		add("annotation ", name, value)
	}
	return values
}

// rulerCanLoad makes the test that Cortex makes before it stores a group, which is
// to print and parse it.
func rulerCanLoad(field, value string) bool {
	probe := rules.Rule{Annotations: map[string]string{"text": value}}
	if field == "expr" {
		probe = rules.Rule{Expr: value}
	}
	printed, err := yaml.Marshal(rules.Group{Rules: []rules.Rule{probe}})
	return err == nil && yaml.Unmarshal(printed, &rules.Group{}) == nil
}

// mayLackLineBreak reports whether a hand-made value was read from an answer that
// could also mean the same value after one more line break. A marked rule is not
// checked, since its holder would put the line break back.
func (c *Ruler) mayLackLineBreak(ctx context.Context, a rules.Address, r rules.Rule, field string) (bool, error) {
	value := valuesOf(r)[field]
	if c.dropsLineBreak || value[0] != '\n' || r.Marked() {
		return false, nil
	}
	other, err := c.readGroup(ctx, a, true)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return slices.ContainsFunc(other.Rules, func(o rules.Rule) bool {
		return o.Name() == r.Name() && valuesOf(o)[field] == "\n"+value
	}), err
}
