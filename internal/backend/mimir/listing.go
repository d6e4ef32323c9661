package mimir

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A listing is every group of a tenant.
type listing struct {
	backend.Listing[rules.Address, rules.Group]
	// known is optional, and gives the caller's copy of a group.
	known func(rules.Address) rules.Group
	// dropsLineBreak is the Ruler's.
	dropsLineBreak bool
}

var errNoListing = errors.New("it is not a map of namespaces to groups")

// decode reads a map of namespaces to groups. It does so one group at a time,
// because YAML's syntax tree is many times the size of its text, and so that a
// group that does not parse hides no other.
//
// It fails with errIncomplete if a part is empty, as during another's write. The
// listing is then usable unless Documents is nil, and has each group without rules
// as unreadable.
func (l *listing) decode(body io.Reader) error {
	l.Documents, l.Unreadable = nil, nil
	var incomplete error
	for p := range pieces(body) {
		var document yaml.Node
		err := yaml.Unmarshal(repairIndentation(slices.Concat(p.key, p.item), l.dropsLineBreak), &document)
		if err != nil {
			err = l.addUnparsed(p, err)
		} else if len(document.Content) > 0 {
			err = l.addNamespaces(document.Content[0])
		}
		if errors.Is(err, errNoRules) {
			incomplete = errIncomplete
		} else if err != nil {
			l.Documents = nil
			return err
		}
	}
	if l.Documents == nil {
		return errIncomplete
	}
	return incomplete
}

// addNamespaces walks the nodes itself, since decoding them into a map would take
// a namespace called << for YAML's merge key.
func (l *listing) addNamespaces(top *yaml.Node) (err error) {
	if top.Kind != yaml.MappingNode {
		return errNoListing
	}
	l.start()
	for pair := range slices.Chunk(top.Content, 2) {
		var namespace string
		switch key, groups := pair[0], pair[1]; {
		case groups.ShortTag() == "!!null":
			return errIncomplete
		case key.Decode(&namespace) != nil || groups.Kind != yaml.SequenceNode:
			return errNoListing
		}
		for _, node := range pair[1].Content {
			if e := l.addGroup(namespace, node); errors.Is(e, errNoRules) {
				err = e
			} else if e != nil {
				return e
			}
		}
	}
	return err
}

func (l *listing) start() {
	if l.Documents == nil {
		l.Documents = map[rules.Address]rules.Group{}
	}
}

var errNoRules = errors.New("it has no rules")

type named struct {
	Name string `yaml:"name"`
}

func (l *listing) addGroup(namespace string, node *yaml.Node) error {
	var g rules.Group
	err := node.Decode(&g)
	if err != nil {
		var n named
		if node.Decode(&n) != nil || n.Name == "" {
			return errNoListing
		}
		l.addUnreadable(rules.Address{Namespace: namespace, Group: n.Name}, err)
		return nil
	}
	a := rules.Address{Namespace: namespace, Group: g.Name}
	switch {
	case g.Name == "":
		// Nothing tells which group this is, so any could be taken for absent.
		return errIncomplete
	case !g.Exists():
		l.addUnreadable(a, errNoRules)
		return errNoRules
	case l.known != nil:
		if old := l.known(a); reflect.DeepEqual(old, g) {
			g = old
		}
	}
	l.Documents[a] = g
	return nil
}

// addUnparsed finds the address of a group that is not valid YAML. Rulers print
// the name on a group's first line.
func (l *listing) addUnparsed(p piece, cause error) error {
	if len(p.key) > 0 && !bytes.HasSuffix(p.item, []byte("\n")) {
		// The answer has been cut, so further groups may be missing.
		return errIncomplete
	}
	firstLine, _, _ := bytes.Cut(p.item, []byte("\n"))
	var document yaml.Node
	if yaml.Unmarshal(slices.Concat(p.key, firstLine), &document) != nil || len(p.key) == 0 {
		return errNoListing
	}
	var a rules.Address
	var groups []named
	pair := document.Content[0].Content
	if len(pair) != 2 || pair[0].Decode(&a.Namespace) != nil || pair[1].Decode(&groups) != nil || len(groups) != 1 {
		return errNoListing
	}
	if a.Group = groups[0].Name; a.Group == "" {
		return errNoListing
	}
	l.start()
	l.addUnreadable(a, cause)
	return nil
}

func (l *listing) addUnreadable(a rules.Address, cause error) {
	if l.Unreadable == nil {
		l.Unreadable = map[rules.Address]error{}
	}
	l.Unreadable[a] = unreadable(cause)
}

func unreadable(cause error) error {
	return problem.Errorf(problem.ErrUnavailable, "the ruler gives the group in a form that cannot be decoded (%s), "+
		"so it is left alone; upload it again with no white space at the start of a value, or delete it",
		strings.Join(strings.Fields(cause.Error()), " "))
}

// A piece is a part of a listing that is a YAML document by itself.
type piece struct {
	// key is the text of a namespace, and item that of one of its groups.
	key, item []byte
}

// pieces cuts the block YAML that rulers print into single groups. All that belongs
// to a key or an item is indented further, so the indentation alone says where
// the next begins. Other forms stay in one piece. A piece is valid until the next.
func pieces(body io.Reader) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		var p piece
		// dash is how the namespace's items begin.
		var dash []byte
		// longKey is set between the ? and the : of a long or multi-line key.
		longKey := false
		cut := func() bool {
			more := len(p.key)+len(p.item) == 0 || yield(p)
			p.item = p.item[:0]
			return more
		}
		for line := range lines(body) {
			if longKey && line[0] != ':' {
				p.key = append(p.key, line...)
				continue
			} else if longKey {
				// The first item shares its line with the colon.
				p.key, line[0], longKey = append(p.key, ":\n"...), ' ', false
			}
			text := bytes.TrimLeft(line, " ")
			unindented := len(text) == len(line)
			switch {
			case dash != nil && bytes.HasPrefix(line, dash):
				if !cut() {
					return
				}
			case bytes.HasPrefix(line, []byte("? ")),
				unindented && bytes.HasSuffix(line, []byte(":\n")) && !bytes.ContainsAny(line[:1], ":-#"):
				if !cut() {
					return
				}
				p.key, dash, longKey = line, nil, bytes.HasPrefix(line, []byte("? "))
				continue
			case p.key != nil && len(p.item) == 0 && bytes.HasPrefix(text, []byte("- ")):
				dash = line[:len(line)-len(text)+2]
			case unindented && len(bytes.TrimSpace(line)) > 0:
				// A key of another form has its own items.
				dash = nil
			}
			p.item = append(p.item, line...)
		}
		cut()
	}
}

// lineBreaks are the characters at which the rulers' YAML printer ends a line.
const lineBreaks = "\n\u2028\u2029"

// lines gives each line with its line break. The body is in memory, so reading it
// cannot fail.
func lines(body io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for r, rest := bufio.NewReader(body), []byte(nil); ; {
			if len(rest) == 0 {
				rest, _ = r.ReadBytes('\n')
			}
			end := len(rest)
			for _, separator := range []string{"\u2028", "\u2029"} {
				if i := bytes.Index(rest[:end], []byte(separator)); i >= 0 {
					end = i + len(separator)
				}
			}
			if end == 0 || !yield(rest[:end:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
